use crate::ir::{Op, Scalar, StmtKind, walk};
use crate::opt::{Optimized, explain, optimize, partly_checked, tune};
use crate::testing::Case;
use crate::testing::fixture::{kernel, launch};
use crate::verify::Verified;

/// A kernel with `n` in `%0` and the input's length in `%1`. Each `read X` in its text checks the
/// index `X` and loads there, and each `small` is a `bool` that depends on what was last loaded.
fn reading(body: &str) -> Verified {
    let first = 2 + body.matches(" = ").count();
    let mut parts = body.split("read ");
    let mut text = format!(
        "%0 u32 = arg p2 0  %1 u32 = len p0  {}",
        parts.next().unwrap()
    );
    for (at, part) in parts.enumerate() {
        let (index, rest) = part.split_once(char::is_whitespace).unwrap();
        let [fits, loaded, small] = [0, 1, 2].map(|offset| format!("%{}", first + 3 * at + offset));
        text += &format!(
            "{fits} bool = lt {index} %1  check {fits} msg1({index})
             {loaded} u32 = load m0 u32[{index}]  {small} bool = lt {loaded} 5u32
             store m1 u32[0u32] {loaded}  {}",
            rest.replace("small", &small).replace("loaded", &loaded)
        );
    }
    kernel(&text)
}

fn checks(kernel: &Verified) -> usize {
    let mut count = 0;
    walk(&kernel.body, &mut |stmt| {
        count += usize::from(matches!(stmt.kind, StmtKind::Check(..)));
    });
    count
}

/// The shortest input for which a launch with this `n` runs a variant that has no check. No such
/// launch of the original faults, whether the data are all small or all large.
fn least_unchecked_len(body: &str, n: u32) -> Option<usize> {
    let kernel = reading(body);
    let (precondition, unchecked) = optimize(kernel.clone()).unchecked?;
    if checks(&unchecked) > 0 {
        return None;
    }
    let case = |data: u32, len: usize| Case {
        kernel: kernel.clone(),
        launch: launch(&vec![data; len], n),
    };
    let least = (0..64).find(|len| case(0, *len).meets(&precondition))?;
    for data in [0, 9] {
        assert!(case(data, least).expected().1.is_ok(), "{least} of {data}");
    }
    Some(least)
}

const SEARCH: &str = "%2 u32 = and %0 255u32  set $1 %2
    loop '0 { %3 u32 = get $0  %4 u32 = get $1  %5 bool = ge %3 %4  if %5 { break '0 }
        %6 u32 = add %3 %4  %7 u32 = shr %6 1u32  read %7
        if small { %8 u32 = add %7 1u32  set $0 %8 } else { set $1 %7 } }";

#[test]
fn a_search_stays_in_its_interval() {
    assert_eq!(least_unchecked_len(SEARCH, 10), Some(10));
    let growing = SEARCH.replace("set $1 %7", "%9 u32 = add %7 2u32  set $1 %9");
    assert_eq!(least_unchecked_len(&growing, 10), None);
}

#[test]
fn a_conditional_count_is_at_most_the_iteration() {
    let counting = "loop '0 { %2 u32 = get $0  %3 bool = ge %2 %0  if %3 { break '0 }
        %4 u32 = add %2 1u32  set $0 %4  %5 u32 = get $1  read %5
        if small { %6 u32 = add %5 1u32  set $1 %6 } }";
    assert_eq!(least_unchecked_len(counting, 10), Some(10));
    let by_two = counting.replace("%5 1u32", "%5 2u32");
    assert_eq!(least_unchecked_len(&by_two, 10), Some(19));
    let by_data = counting.replace("%5 1u32", "%5 loaded");
    assert_eq!(least_unchecked_len(&by_data, 10), None);
}

#[test]
fn a_walk_down_stops_at_zero() {
    let walking = "set $0 %0
        loop '0 { %2 u32 = get $0  %3 bool = gt %2 0u32  %4 u32 = sub %2 1u32
            if %3 { read %4 set $2 small } else { set $2 false }
            %5 bool = get $2  %6 bool = not %5  if %6 { break '0 }  set $0 %4 }
        %7 u32 = get $0  read %7 ";
    assert_eq!(least_unchecked_len(walking, 10), Some(11));
    let past_zero = walking.replace("set $2 false", "set $2 true");
    assert_eq!(least_unchecked_len(&past_zero, 10), None);
}

#[test]
fn a_halved_stride_is_at_most_the_first() {
    let halving = "set $0 %0
        loop '0 { %2 u32 = get $0  %3 bool = eq %2 0u32  if %3 { break '0 }
            read %2 %4 u32 = shr %2 1u32  set $0 %4 }";
    assert_eq!(least_unchecked_len(halving, 10), Some(11));
    assert_eq!(
        least_unchecked_len(&halving.replace("shr", "shl"), 10),
        None
    );
}

#[test]
fn a_probe_stays_below_its_mask_or_its_size() {
    let probing = |wrap: &str| {
        format!(
            "%2 u32 = sub %0 1u32
             loop '0 {{ %3 u32 = get $1  %4 bool = ge %3 40u32  if %4 {{ break '0 }}
                %5 u32 = add %3 1u32  set $1 %5  %6 u32 = get $0  read %6
                %7 u32 = add %6 3u32  {wrap}  set $0 %8 }}"
        )
    };
    for wrap in [
        "%8 u32 = and %7 %2",
        "%8 u32 = and %2 %7",
        "%9 u32 = max %0 1u32  %8 u32 = rem %7 %9",
        "%9 bool = ge %7 %0  %8 u32 = select %9 0u32 %7",
    ] {
        assert_eq!(least_unchecked_len(&probing(wrap), 16), Some(16), "{wrap}");
    }
}

#[test]
fn a_partner_by_xor_has_no_higher_bit() {
    let body = "%2 u32 = thread_id x  %3 u32 = xor %2 %0  read %3 ";
    assert_eq!(least_unchecked_len(body, 2), Some(4));
    assert_eq!(least_unchecked_len(body, 9), Some(12));
}

#[test]
fn a_shift_by_an_argument_is_a_product_or_a_quotient() {
    let body = |op: &str| format!("%2 u32 = thread_id x  %3 u32 = {op} %2 %0  read %3 ");
    assert_eq!(least_unchecked_len(&body("shl"), 3), Some(25));
    assert_eq!(least_unchecked_len(&body("shr"), 1), Some(2));
}

#[test]
fn an_offset_is_aligned_if_each_of_its_factors_is() {
    let aligned = |offset: &str| {
        let kernel = reading(&format!(
            "%2 u32 = thread_id x  read %2 %3 u32 = mul loaded %0  %4 u32 = add %3 {offset}
             %5 u32 = and %4 3u32  %6 bool = eq %5 0u32  check %6 msg0()"
        ));
        let (precondition, unchecked) = optimize(kernel.clone()).unchecked.unwrap();
        let meets = [8, 6].map(|n| {
            let (kernel, launch) = (kernel.clone(), launch(&[1; 4], n));
            Case { kernel, launch }.meets(&precondition)
        });
        (checks(&unchecked), meets)
    };
    assert_eq!(aligned("8u32"), (0, [true, false]));
    assert_eq!(aligned("%2"), (1, [true, true]));
}

#[test]
fn a_check_of_a_scaled_word_compares_words() {
    let wide_comparisons = |body: &str| {
        let tuned = tune(optimize(reading(body)).unchecked.unwrap().1.into_inner());
        let mut count = 0;
        walk(&tuned.body, &mut |stmt| {
            if let StmtKind::Let(_, Op::Compare(_, a, _)) = stmt.kind {
                count += usize::from(tuned.ty(a) == Scalar::U64);
            }
        });
        count
    };
    assert_eq!(wide_comparisons(SLICING), 0);
    let may_wrap = SLICING.replace("mul %3 8u64", "mul %3 8589934592u64");
    assert!(wide_comparisons(&may_wrap) > 0);
}

#[test]
fn a_neighbour_in_the_same_row_is_in_the_grid() {
    // Four threads, in rows of `n`.
    let body = |column: &str| {
        format!(
            "%2 u32 = thread_id x  %3 u32 = max %0 1u32  %4 u32 = div %2 %3  %5 u32 = mul %4 %3
             %6 u32 = {column}  %7 u32 = add %6 1u32  %8 bool = lt %7 %3
             if %8 {{ %9 u32 = add %2 1u32  read %9 }}"
        )
    };
    for column in ["rem %2 %3", "sub %2 %5"] {
        assert_eq!(least_unchecked_len(&body(column), 2), Some(4));
        assert_eq!(least_unchecked_len(&body(column), 3), Some(5));
    }
    assert_eq!(least_unchecked_len(&body("sub %2 %4"), 2), Some(5));
}

#[test]
fn no_invariant_relies_on_a_check_that_remains() {
    let chasing = "loop '0 { %2 u32 = get $0  read %2 if small { break '0 }
        %3 u32 = and loaded 4294967294u32  %4 bool = lt %3 %1  check %4 msg0()  set $0 %3 }";
    let Optimized { checked, unchecked } = optimize(reading(chasing));
    assert_eq!(checks(&unchecked.map_or(checked, |variant| variant.1)), 2);
}

/// `&input[input[t] * 8..][..8][t]`
const SLICING: &str = "%2 u32 = thread_id x  read %2 %3 u64 = cast loaded  %4 u64 = mul %3 8u64
    %5 u64 = cast %1  @2 %6 bool = le %4 %5  check %6 msg0()
    %7 u64 = sub %5 %4  %8 bool = le 8u64 %7  check %8 msg0()
    %9 u64 = cast %2  %10 u64 = add %4 %9  %11 bool = lt %10 %5  check %11 msg0()
    %12 u32 = load m0 u32[%10]  store m1 u32[%2] %12";

#[test]
fn a_term_that_cannot_hold_is_left_out() {
    let kernel = reading(SLICING);
    let (precondition, unchecked) = optimize(kernel.clone()).unchecked.unwrap();
    assert_eq!(checks(&unchecked), 2);
    let launch = launch(&[0; 8], 0);
    assert!(Case { kernel, launch }.meets(&precondition));
}

#[test]
fn a_launch_that_fails_a_term_loses_only_the_checks_that_needed_it() {
    let kernel = reading("%2 u32 = thread_id x  read %2 if small { read %0 }");
    let case = |len: usize, n: u32| Case {
        kernel: kernel.clone(),
        launch: launch(&vec![9; len], n),
    };
    let (usual, _) = optimize(kernel.clone()).unchecked.unwrap();
    assert!(case(4, 3).meets(&usual) && !case(4, 4).meets(&usual));

    let (precondition, variant) = partly_checked(kernel.clone(), &case(4, 4).inputs()).unwrap();
    assert_eq!(checks(&variant), 1);
    assert!(case(5, 99).meets(&precondition) && !case(3, 4).meets(&precondition));
    assert!(partly_checked(kernel.clone(), &case(3, 4).inputs()).is_none());
}

#[test]
fn an_explanation_names_each_term_and_each_check() {
    let Optimized { checked, unchecked } = optimize(reading(SLICING));
    let (precondition, unchecked) = unchecked.unwrap();
    let expected = "\
A launch of `k` runs the unchecked variant if:
  4 <= input.len()
  input.len() <= 2147483647
  output.len() <= 2147483647
These checks remain:
  k.rs:1: \"failed\": it depends on a value from memory, loaded from `input` at line 1
";
    assert_eq!(
        explain(&checked, Some((&precondition, &unchecked))),
        expected
    );
    assert_eq!(precondition.failure(&[4, 4]), None);
    assert_eq!(
        precondition.failure(&[3, 4]).unwrap(),
        "`4 <= input.len()` is false for input.len() = 3"
    );
}

#[test]
fn a_long_chain_of_selections_fits_on_a_small_stack() {
    let mut body = "%2 u32 = thread_id x".to_owned();
    for at in (2..2000).step_by(3) {
        let [test, next, chosen] = [at + 1, at + 2, at + 3];
        body += &format!(
            " %{test} bool = lt %{at} %0  %{next} u32 = add %{at} 1u32
              %{chosen} u32 = select %{test} %{next} %{at}"
        );
    }
    let kernel = reading(&format!("{body}  read %2000 "));
    let thread = std::thread::Builder::new().stack_size(512 << 10);
    let optimized = thread.spawn(|| optimize(kernel)).unwrap().join().unwrap();
    assert_eq!(checks(&optimized.checked), 1);
}

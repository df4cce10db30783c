//! That each rewrite happens, and that it declines where it must. `opt::tests` checks results.

use super::{next_tiles, tune};
use crate::ir::{Input, Op, StmtKind, walk};
use crate::opt::{optimize, simplify};
use crate::testing::fixture::{kernel, source};
use crate::text::print;
use crate::verify::{parse, verify};

/// The body of a kernel once it is tuned, as one line. With `is_small`, every length has a ceiling.
fn tuned(body: &str, is_small: bool) -> String {
    let mut kernel = optimize(kernel(body)).checked.into_inner();
    if is_small {
        let lens = kernel.signature.params.ids().take(2).map(Input::Len);
        kernel.ceilings.extend(lens.map(|len| (len, 1 << 20)));
    }
    let text = print(&tune(verify(kernel).unwrap().into_inner()));
    let words: Vec<_> = text
        .split_once("body")
        .unwrap()
        .1
        .split_whitespace()
        .collect();
    words.join(" ")
}

/// A loop of `bound` iterations, in which `%1` is the induction variable. `%0` is the argument.
fn counted(hint: &str, bound: &str, body: &str) -> String {
    format!(
        "%0 u32 = arg p2 0  set $0 0u32
         loop '0 finite {hint} {{
           %1 u32 = get $0  %2 bool = ge %1 {bound}  if %2 {{ break '0 }}
           %3 u32 = add %1 1u32  set $0 %3
           {body}
         }}"
    )
}

const COPY: &str = "%4 u32 = load m0 u32[%1]  store m1 u32[%1] %4";

#[test]
fn loops_are_unrolled_as_far_as_their_trips_and_hints_allow() {
    for (hint, bound, loops, stores) in [
        ("", "4u32", 0, 4),
        ("", "256u32", 1, 16),
        ("unroll full", "256u32", 0, 256),
        ("unroll full", "1000000u32", 1, 16),
        ("", "100u32", 1, 20),
        ("unroll 1", "4u32", 1, 1),
        ("unroll 3", "%0", 2, 4),
        ("unroll 3", "9u32", 1, 3),
    ] {
        let text = tuned(&counted(hint, bound, COPY), false);
        let counts = [" loop ", " store "].map(|word| text.matches(word).count());
        assert_eq!(counts, [loops, stores], "{hint} {bound}: {text}");
    }
}

#[test]
fn a_small_array_ends_in_registers_unless_selections_would_cost_more() {
    let in_memory = |len: u32, bound| {
        let fill = counted("", bound, "store m3 u32[%1] %0");
        let text = source(&format!(
            "{fill}  %4 u32 = load m3 u32[2u32]  store m1 u32[0u32] %4"
        ));
        let kernel = parse(&text.replace("private u32 4", &format!("private u32 {len}")));
        print(&tune(simplify(kernel.unwrap().into_inner()))).contains("load")
    };
    assert!(!in_memory(16, "16u32"));
    assert!(!in_memory(4, "%0"));
    assert!(in_memory(16, "%0"));
}

/// A loop from `%1` up to `%2`, which `bounds` defines from the argument `%0`.
fn between(bounds: &str, exit: &str) -> String {
    let body = format!(
        "%0 u32 = arg p2 0  %1 u32 = {bounds}  set $0 %1
         loop '0 finite {{
           %4 u32 = get $0  %5 bool = {exit} %4 %3  if %5 {{ break '0 }}
           %6 u32 = add %4 1u32  set $0 %6  store m1 u32[%4] %0
         }}"
    );
    tuned(&body, false)
}

#[test]
fn bounds_a_constant_apart_unroll_a_loop_which_stays_only_if_they_may_not_be() {
    let (small, any) = ("and %0 255u32", "mul %0 %0");
    let three = "%2 u32 = add %1 1u32  %3 u32 = add %2 2u32";
    let clamped = "%2 u32 = add %1 3u32  %3 u32 = min %2 %0";
    let unrelated = "%2 u32 = add %0 1u32  %3 u32 = add %2 2u32";
    for (start, end, exit, loops, stores) in [
        (small, three, "ge", 0, 3),
        (small, three, "gt", 0, 4),
        (any, three, "ge", 1, 4),
        (small, clamped, "ge", 1, 4),
        (any, unrelated, "ge", 1, 1),
    ] {
        let text = between(&format!("{start}  {end}"), exit);
        let counts = [" loop ", " store "].map(|word| text.matches(word).count());
        assert_eq!(counts, [loops, stores], "{text}");
    }
}

#[test]
fn a_loop_that_data_may_end_sooner_is_unrolled_up_to_its_constant_end() {
    let text = tuned(
        "set $0 3u32  loop '0 {
           %0 u32 = get $0  %1 bool = gt %0 0u32
           if %1 { %2 u32 = load m0 u32[%0]  %3 bool = gt %2 9u32  set $2 %3 } else { set $2 false }
           %4 bool = get $2  if %4 {} else { break '0 }
           store m1 u32[%0] %0  %5 u32 = sub %0 1u32  set $0 %5
         }",
        false,
    );
    let counts = [" loop ", " store "].map(|word| text.matches(word).count());
    assert_eq!(counts, [0, 3], "{text}");
}

#[test]
fn an_inclusive_range_is_unrolled_in_part_without_its_flag() {
    let text = tuned(
        "%0 u32 = arg p2 0  set $0 0u32  set $2 false  loop '0 finite {
           %1 u32 = get $0  %2 bool = get $2  %3 bool = gt %1 %0  %4 bool = or %2 %3
           if %4 { break '0 }
           %5 bool = eq %1 4294967295u32  set $2 %5  %6 u32 = add %1 1u32  set $0 %6
           %7 u32 = load m0 u32[%1]  store m1 u32[%1] %7
         }",
        false,
    );
    let counts = [" loop ", " break ", " store "].map(|word| text.matches(word).count());
    assert_eq!(counts, [2, 2, 17], "{text}");
}

/// The loads and stores that stay in a loop with this body.
fn left_in_loop(body: &str) -> [usize; 2] {
    let kernel = tune(simplify(
        kernel(&counted("unroll 1", "%0", body)).into_inner(),
    ));
    let mut counts = [0, 0];
    for stmt in &kernel.body {
        if let StmtKind::Loop(_, _, inner) = &stmt.kind {
            walk(inner, &mut |stmt| match stmt.kind {
                StmtKind::Let(_, Op::Load(_)) => counts[0] += 1,
                StmtKind::Store(..) => counts[1] += 1,
                _ => {}
            });
        }
    }
    counts
}

#[test]
fn an_invariant_scalar_stays_in_a_register_unless_another_access_may_reach_it() {
    let update = "%4 u32 = load m1 u32[%0]  %5 u32 = add %4 %1  store m1 u32[%0] %5";
    let even = "%4 u32 = mul %0 2u32  %5 u32 = load m1 u32[%4]  %6 u32 = add %5 %1
                store m1 u32[%4] %6  %7 u32 = mul %1 2u32";
    for (body, expected) in [
        (update.to_owned(), [0, 0]),
        (update.replace("m1", "m2"), [0, 0]),
        (
            format!("{update}  %6 bool = lt %5 9u32  check %6 msg0()"),
            [0, 0],
        ),
        (
            "%4 bool = gt %1 5u32  if %4 { store m1 u32[%0] %1 }".into(),
            [0, 0],
        ),
        (format!("{update}  store m2 u32[%1] %5"), [0, 1]),
        (
            format!("{update}  %6 u32 = load m1 u32[%1]  print msg1(%6)"),
            [1, 1],
        ),
        (format!("{update}  store m1 u32[%1] %5"), [1, 2]),
        (
            format!("{update}  %6 u32 = atomic add m1 u32[%1] 1u32"),
            [1, 1],
        ),
        (format!("{update}  barrier"), [1, 1]),
        (format!("{update}  fence device"), [1, 1]),
        (
            format!("{even}  %8 u32 = add %7 1u32  store m1 u32[%8] %1"),
            [0, 1],
        ),
        (
            format!("{even}  %8 u32 = add %7 2u32  store m1 u32[%8] %1"),
            [1, 2],
        ),
        (
            "%4 u32 = load m0 u32[%0]  barrier  store m1 u32[%1] %4".into(),
            [0, 1],
        ),
    ] {
        assert_eq!(left_in_loop(&body), expected, "{body}");
    }
}

#[test]
fn a_load_passes_a_store_only_if_they_are_apart_and_no_check_is_between() {
    let passes = |between: &str, load: &str| {
        let body = format!(
            "%0 u32 = arg p2 0  %1 bool = lt %0 9u32  store m1 u32[%0] %0  {between}
             %2 u32 = add %0 1u32  %3 u32 = mul %0 %0  %4 u32 = load {load}  store m2 u32[0u32] %4"
        );
        let text = tuned(&body, false);
        text.find("load") < text.find("store")
    };
    assert!(passes("", "m1 u32[%2]"));
    assert!(!passes("", "m1 u32[%3]"));
    assert!(!passes("check %1 msg0()", "m1 u32[%2]"));
    assert!(!passes("if %1 { return }", "m1 u32[%2]"));
    assert!(!passes("barrier", "m1 u32[%2]"));
}

#[test]
fn a_load_passes_a_store_that_is_a_stride_away_if_the_stride_cannot_be_zero() {
    let passes = |least: u32| {
        let body = format!(
            "%0 u32 = arg p2 0  %1 u32 = max %0 {least}u32  %2 u32 = thread_id x
             store m1 u32[%2] %0  %3 u32 = add %2 %1  %4 u32 = load m1 u32[%3]  store m2 u32[%2] %4"
        );
        let text = tuned(&body, false);
        text.find("load") < text.find("store")
    };
    assert!(passes(1));
    assert!(!passes(0));
}

#[test]
fn iterations_with_checks_make_their_first_loads_together() {
    let gather = "%4 u32 = load m0 u32[%1]  %5 bool = lt %4 %0  check %5 msg0()
                  %6 u32 = load m2 u32[%4]  store m1 u32[%1] %6";
    for bound in ["4u32", "%0"] {
        let text = tuned(&counted("", bound, gather), false);
        let (before, _) = text.split_once("check").unwrap();
        assert_eq!(before.matches("load").count(), 4, "{text}");
    }
}

#[test]
fn the_load_that_ends_a_loop_is_not_repeated_after_it() {
    let loads = |memory: &str, other_exit: &str| {
        let body = format!(
            "loop '0 {{
               %0 u32 = get $0  %1 u32 = load {memory} u32[%0]  %2 bool = eq %1 %0
               if %2 {{ break '0 }}
               set $0 %1  %3 bool = eq %1 7u32  {other_exit}
             }}
             %4 u32 = get $0  %5 u32 = load {memory} u32[%4]  store m2 u32[0u32] %5"
        );
        tuned(&body, false).matches("load").count()
    };
    assert_eq!(loads("m0", ""), 1);
    assert_eq!(loads("m0", "if %3 { break '0 }"), 2);
    assert_eq!(loads("m1", "store m1 u32[%1] %0"), 2);
}

#[test]
fn a_wide_check_is_solved_for_what_varies_unless_a_step_may_wrap() {
    let compares_words = |factor: u64, term: &str| {
        let body = format!(
            "%4 u32 = load m0 u32[%1]  %5 u64 = cast %4  %6 u64 = mul %5 {factor}u64
             %7 u64 = cast {term}  %8 u64 = add %6 %7  %9 u32 = len p1  %10 u64 = cast %9
             %11 bool = lt %8 %10  check %11 msg0()  store m1 u32[%8] %4"
        );
        let text = tuned(&counted("unroll 1", "%0", &body), true);
        !text.split_once("loop").unwrap().1.contains("u64 = mul")
    };
    assert!(compares_words(100, "%0"));
    assert!(!compares_words(100, "%1"));
    assert!(!compares_words(1 << 33, "%0"));
}

#[test]
fn arithmetic_that_only_a_message_needs_waits_for_the_fault() {
    let waits = |stored: &str| {
        let body = format!(
            "%0 u32 = arg p2 0  %1 u32 = mul %0 %0  %2 bool = lt %0 9u32  check %2 msg1(%1)
             store m1 u32[0u32] {stored}"
        );
        let text = tuned(&body, false);
        text.contains("if") && text.find("mul") > text.find("if")
    };
    assert!(waits("%0"));
    assert!(!waits("%1"));
}

#[test]
fn neighbours_under_conditions_share_an_index() {
    let text = tuned(
        "%0 u32 = arg p2 0  %1 bool = gt %0 0u32  %2 bool = lt %0 9u32
         if %1 { %3 u32 = sub %0 1u32  store m1 u32[%3] %0 }
         if %2 { %4 u32 = add %0 1u32  store m1 u32[%4] %0 }",
        true,
    );
    assert_eq!(text.matches("u64 = cast").count(), 1, "{text}");
    assert!(text.find("u64 = cast") < text.find("if"), "{text}");
}

#[test]
fn a_loop_is_unrolled_up_to_the_constant_in_a_min_but_not_in_a_max() {
    for (op, is_unrolled) in [("min", true), ("max", false)] {
        let bound = format!("%0 u32 = arg p2 0  %1 u32 = {op} %0 4u32  set $0 0u32");
        let text = tuned(
            &format!(
                "{bound} loop '0 finite {{
                   %2 u32 = get $0  %3 bool = ge %2 %1  if %3 {{ break '0 }}
                   %4 u32 = add %2 1u32  set $0 %4  store m1 u32[%2] %0
                 }}"
            ),
            false,
        );
        assert_eq!(!text.contains(" loop "), is_unrolled, "{text}");
        if is_unrolled {
            assert_eq!(text.matches(" store ").count(), 4, "{text}");
            assert!(text.matches(" if ").count() >= 4, "{text}");
        }
    }
}

#[test]
fn invariant_arithmetic_leaves_a_loop_and_a_division_that_does_so_cannot_fault() {
    for (op, is_guarded) in [("mul %0 %0", false), ("div 7u32 %0", true)] {
        let body = format!("%4 u32 = {op}  store m1 u32[%1] %4");
        let text = tuned(&counted("unroll 1", "%0", &body), false);
        assert!(text.find(&op[..4]) < text.find("loop"), "{text}");
        assert_eq!(text.contains("select"), is_guarded, "{text}");
    }
}

#[test]
fn an_index_is_narrowed_only_for_a_small_buffer() {
    let body = "%0 u32 = arg p2 0  %1 u64 = cast %0  %2 u64 = mul %1 %1  %3 u64 = add %2 %1
                store m1 u32[%3] %0";
    assert!(!tuned(body, true).contains("u64 = mul"));
    assert!(tuned(body, false).contains("u64 = mul"));
}

#[test]
fn a_neighbour_is_a_constant_away_unless_its_index_may_wrap() {
    let body = "%0 u32 = arg p2 0  %1 u32 = mul %0 %0  store m1 u32[%1] %0
                %2 u32 = sub %1 1u32  store m1 u32[%2] %0";
    let minus_one = format!("{}u64", u64::MAX);
    assert!(tuned(body, true).contains(&minus_one));
    assert!(!tuned(body, false).contains(&minus_one));
}

#[test]
fn checks_are_gathered_ahead_of_the_loads_that_they_do_not_need() {
    let pair = |second: &str| {
        let body = format!(
            "%0 u32 = arg p2 0  %1 u32 = len p0
             %2 bool = lt %0 %1  check %2 msg1(%0)  %3 u32 = load m0 u32[%0]
             %4 u32 = mul {second} 3u32
             %5 bool = lt %4 %1  check %5 msg1(%4)  %6 u32 = load m0 u32[%4]
             %7 u32 = add %3 %6  store m1 u32[0u32] %7"
        );
        let text = tuned(&body, false);
        text.rfind("check") < text.find("load")
    };
    assert!(pair("%0"));
    assert!(!pair("%3"));
}

#[test]
fn the_next_tile_is_loaded_early_unless_it_may_change_or_be_out_of_bounds() {
    let is_early = |load: &str| {
        let body = format!("{load}  store m2 u32[0u32] %4  barrier");
        let text = tuned(&counted("", "%0", &body), false);
        text.rfind("load") > text.find("barrier")
    };
    assert!(is_early("%4 u32 = load m0 u32[%1]"));
    assert!(!is_early("%4 u32 = load m1 u32[%1]"));
    assert!(!is_early(
        "%4 u32 = load m1 u32[0u32]  %5 bool = lt %1 %4  check %5 msg0()  %6 u32 = load m0 u32[%1]  store m2 u32[1u32] %6"
    ));
}

#[test]
fn the_next_tile_is_loaded_under_its_conditions_but_not_ahead_of_an_exit() {
    let is_early = |guarded: &str, after: &str| {
        let body = format!(
            "%4 bool = lt %1 9u32  %5 bool = gt %3 %0
             if %4 {{ {guarded}  %6 u32 = load m0 u32[%1]  store m2 u32[0u32] %6 }}
             barrier  {after}"
        );
        let text = print(&next_tiles(kernel(&counted("", "%0", &body)).into_inner()));
        text.rfind("load") > text.find("barrier")
    };
    assert!(is_early("", ""));
    assert!(!is_early("check %5 msg0()", ""));
    assert!(!is_early("", "if %5 { break '0 }"));
}

#[test]
fn a_load_after_a_barrier_starts_an_iteration_early_unless_a_check_precedes_it() {
    let is_early = |before: &str| {
        let body = format!(
            "%4 bool = lt %1 9u32  barrier  {before}
             %5 u32 = load m0 u32[%1]  store m2 u32[0u32] %5"
        );
        let text = print(&next_tiles(kernel(&counted("", "%0", &body)).into_inner()));
        text.find("load") < text.find("loop")
    };
    assert!(is_early(""));
    assert!(!is_early("check %4 msg0()"));
}

#[test]
fn a_counter_whose_step_is_loaded_predicts_no_load() {
    let body = "%0 u32 = arg p2 0  set $0 0u32
        loop '0 {
          %1 u32 = get $0  %2 bool = ge %1 %0  if %2 { break '0 }
          %3 u32 = load m0 u32[%1]  store m2 u32[0u32] %3  barrier
          load_wide (%4 u32 %5 u32) m1 u32[0u32]  %6 u32 = add %1 %4  set $0 %6
        }";
    let text = print(&next_tiles(kernel(body).into_inner()));
    assert!(text.find("load") > text.find("loop"));
}

#[test]
fn a_loop_with_a_barrier_is_unrolled_only_to_prefetch() {
    let barriers = |from: &str| {
        let body = format!("%4 u32 = load {from} u32[%1]  store m2 u32[0u32] %4  barrier");
        let text = tuned(&counted("", "%0", &body), false);
        text.matches("barrier").count()
    };
    assert_eq!([barriers("m0"), barriers("m1")], [5, 1]);
}

#[test]
fn the_upper_half_of_a_product_of_words_is_one_operation() {
    let is_one = |factor: &str, count: u32| {
        let body = format!(
            "%0 u32 = arg p2 0  %1 u64 = cast %0  %2 u64 = mul %1 {factor}
             %3 u64 = shr %2 {count}u32  %4 u32 = cast %3  store m1 u32[0u32] %4"
        );
        let text = tuned(&body, false);
        text.contains("mul_high") && !text.contains("u64")
    };
    assert!(is_one("3528531795u64", 32) && is_one("%1", 40));
    assert!(!is_one("4294967297u64", 32) && !is_one("%1", 31));
}

#[test]
fn a_signed_index_is_compared_in_32_bits_with_a_small_length() {
    let body = "%0 u32 = arg p2 0  %1 i32 = cast %0  %2 u64 = cast %1  %3 u32 = len p1
                %4 u64 = cast %3  %5 bool = lt %2 %4  check %5 msg0()";
    assert!(!tuned(body, true).contains("u64"));
    assert!(tuned(body, false).contains("u64"));
}

#[test]
fn wide_loads_of_the_next_tile_start_early_too() {
    let is_early = |from: &str| {
        let body = format!(
            "%4 u32 = shl %1 1u32  load_wide (%5 u32 %6 u32) {from} u32[%4]  store_wide m2 u32[0u32] (%5 %6)  barrier"
        );
        let text =
            print(&verify(next_tiles(kernel(&counted("", "%0", &body)).into_inner())).unwrap());
        text.rfind("load") > text.find("barrier")
    };
    assert!(is_early("m0"));
    assert!(!is_early("m1"));
}

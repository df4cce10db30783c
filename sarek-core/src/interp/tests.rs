use super::{Arg, Launch, Stop, run};
use crate::ids::Id;
use crate::ir::{
    Address, BinaryOp, Builder, CompareOp, Const, Memory, Op, Operand, Scalar, Span, StmtKind,
    Subnormals, UnaryOp,
};
use crate::testing::fixture::{kernel, launch, output, source};
use crate::verify::parse;

fn outcome(body: &str, mut launch: Launch) -> Result<Vec<u32>, String> {
    run(&kernel(body), &mut launch).map_err(|stop| stop.to_string())?;
    Ok(output(&launch))
}

#[track_caller]
fn stops(body: &str, why: &str) {
    assert_eq!(outcome(body, launch(&[1], 0)), Err(why.into()));
}

#[test]
fn threads_exchange_through_shared_memory() {
    let reverse = "%0 u32 = thread_id x  %1 u32 = load m0 u32[%0]  store m2 u32[%0] %1  barrier
        %2 u32 = sub 3u32 %0  %3 u32 = load m2 u32[%2]  store m1 u32[%0] %3";
    assert_eq!(
        outcome(reverse, launch(&[5, 6, 7, 8], 0)),
        Ok(vec![8, 7, 6, 5])
    );
}

#[test]
fn subgroup_operations_are_defined_in_partial_subgroups_of_every_width() {
    const THREADS: u32 = 70;
    for size in [8, 32, 64] {
        let lanes = |t: u32| t - t % size..THREADS.min(t - t % size + size);
        let from = |t: u32, lane: u32| match t - t % size + lane {
            other if lanes(t).contains(&other) => other,
            _ => t,
        };
        let odd_lanes = |t| lanes(t).filter(|other| other % 2 == 1 && other % size < 32);
        let cases: [(&str, &dyn Fn(u32) -> u32); 11] = [
            ("u32 = subgroup lane", &|t| t % size),
            ("u32 = subgroup id", &|t| t / size),
            ("u32 = subgroup count", &|_| THREADS.div_ceil(size)),
            ("u32 = subgroup threads", &|t| lanes(t).len() as u32),
            ("u32 = shuffle index %0 7u32", &|t| from(t, 7)),
            ("u32 = shuffle xor %0 10u32", &|t| from(t, (t % size) ^ 10)),
            ("u32 = shuffle down %0 3u32", &|t| from(t, t % size + 3)),
            ("u32 = shuffle up %0 3u32", &|t| {
                if t % size < 3 { t } else { t - 3 }
            }),
            ("bool = vote any %1", &|t| {
                lanes(t).any(|other| other > 60).into()
            }),
            ("bool = vote all %1", &|t| {
                lanes(t).all(|other| other > 60).into()
            }),
            ("u64 = vote ballot %3", &|t| {
                odd_lanes(t).map(|other| 1 << (other % size)).sum()
            }),
        ];
        for (op, expected) in cases {
            let text = source(&format!(
                "%0 u32 = thread_id x  %1 bool = gt %0 60u32  %2 u32 = and %0 1u32  %3 bool = eq %2 1u32
                %4 {op}  %5 u32 = cast %4  store m1 u32[%0] %5"
            ));
            let mut launch = launch(&[], 0);
            launch.subgroup_size = size;
            launch.args[1] = Arg::buffer(THREADS, vec![0; 4 * THREADS as usize]);
            run(
                &parse(&text.replace("4 1 1", "70 1 1")).unwrap(),
                &mut launch,
            )
            .unwrap();
            let expected: Vec<_> = (0..THREADS).map(expected).collect();
            assert_eq!(output(&launch), expected, "{op} in subgroups of {size}");
        }
    }
}

#[test]
fn a_wide_access_must_be_aligned_in_its_binding() {
    let store = |index: u32, view: u32| {
        let mut launch = launch(&[], 0);
        launch.view_offsets = vec![0, view];
        outcome(
            &format!("store_wide m1 u32[{index}u32] (7u32 8u32)"),
            launch,
        )
    };
    assert_eq!(store(2, 8), Ok(vec![0, 0, 7, 8]));
    assert_eq!(store(1, 4), Ok(vec![0, 7, 8, 0]));
    for refused in [store(1, 0), store(2, 4)] {
        assert_eq!(refused, Err("k.rs:1: a wide access is not aligned".into()));
    }
}

#[test]
fn a_subgroup_that_does_not_meet_is_an_error() {
    stops(
        "%0 u32 = thread_id x  %1 bool = eq %0 0u32  if %1 { %2 bool = vote any %1 }  barrier",
        "k.rs:1: not every thread of the subgroup reaches this operation",
    );
}

#[test]
fn each_thread_loops_with_fresh_locals() {
    let triangle = "%0 u32 = thread_id x
        loop '0 { %1 u32 = get $0  %2 bool = gt %1 %0  if %2 { break '0 } else {
            %3 u32 = get $1  %4 u32 = add %3 %1  set $1 %4  %5 u32 = add %1 1u32  set $0 %5 } }
        %6 u32 = get $1  store m1 u32[%0] %6";
    assert_eq!(outcome(triangle, launch(&[], 0)), Ok(vec![0, 1, 3, 6]));
}

#[test]
fn atomics_see_every_thread_of_every_block() {
    let body = "%0 u32 = block_id y  %1 u32 = atomic add m1 u32[0u32] %0
        %2 f32 = atomic float_add m1 u32[1u32] 0.5f32
        %3 i32 = atomic min m1 i32[2u32] -3i32
        %4 u32 = add %0 7u32  %5 u32 = compare_exchange m1 u32[3u32] 0u32 %4";
    let mut launch = launch(&[], 0);
    launch.grid = [2, 3, 1];
    let expected = vec![8 * (1 + 2), 12f32.to_bits(), -3i32 as u32, 7];
    assert_eq!(outcome(body, launch), Ok(expected));
}

#[test]
fn a_thread_that_waits_on_a_later_one_gives_way() {
    let body = "%0 u32 = thread_id x  %1 u32 = atomic add m1 u32[0u32] %0
        loop '0 { %2 u32 = atomic_load m1 u32[0u32]  %3 bool = eq %2 6u32  if %3 { break '0 } }";
    assert_eq!(outcome(body, launch(&[], 0)), Ok(vec![6, 0, 0, 0]));
}

#[test]
fn lowered_inputs_and_widened_accesses() {
    let body = "%0 u32 = dispatch_id x  %1 u32 = block_base x  store m1 u32[%0] %1
        %2 u32 = view_offset 0  %3 i32 = load m0 i8[%2]  store m1 i32[2u32] %3
        store m1 u8[13u32] 0x1234u32";
    let mut launch = launch(&[0xfe00], 0);
    (launch.grid, launch.block_base, launch.view_offsets) = ([7, 1, 1], [5, 0, 0], vec![1]);
    assert_eq!(outcome(body, launch), Ok(vec![5, 5, -2i32 as u32, 0x3400]));
}

#[test]
fn narrow_fields_of_an_argument_are_extended_by_their_sign() {
    let body = "%0 u32 = arg p2 0  store m1 u32[0u32] %0  %1 i32 = arg p2 1  store m1 i32[1u32] %1";
    let kernel = parse(&source(body).replace("value u32", "value (u8 i16)")).unwrap();
    let mut launch = launch(&[], 0xfffe_00ff);
    run(&kernel, &mut launch).unwrap();
    assert_eq!(output(&launch), [255, -2i32 as u32, 0, 0]);
}

#[test]
fn a_fault_has_its_message_and_what_was_printed() {
    let body = "%0 u32 = thread_id x  print msg1(%0)  %1 bool = lt %0 1u32  check %1 msg1(9u32)";
    let Err(Stop::Fault { fault, printed }) = run(&kernel(body), &mut launch(&[], 0)) else {
        panic!("the second thread faults");
    };
    assert_eq!(
        (&*fault.text, fault.location.line, &*fault.args),
        ("bad 9", 2, &[9][..])
    );
    assert!(printed.iter().map(|line| &line.text).eq(["bad 0", "bad 1"]));
}

#[test]
fn what_hardware_leaves_undefined_is_an_error() {
    stops(
        "@2 %0 u32 = load m0 u32[1u32]",
        "k.rs:3: an unchecked access to `input` at index 1 is out of bounds",
    );
    stops(
        "store m3 u32[18446744073709551615u64] 0u32",
        "k.rs:1: an unchecked access to `array` at index 18446744073709551615 is out of bounds",
    );
    let division = "k.rs:1: an unchecked division by zero or with overflow";
    stops("%0 u32 = div 1u32 0u32", division);
    stops("%0 i8 = rem -128i8 -1i8", division);
    stops("loop '0 { }", "the kernel did not end within 1000000 steps");
    stops(
        "%0 u32 = thread_id x  %1 bool = eq %0 0u32  if %1 { @1 barrier } else { @2 barrier }",
        "k.rs:2: not every thread of the block reaches this barrier",
    );
}

#[test]
fn only_strict_barriers_wait_for_a_thread_that_has_ended() {
    let body = kernel("%0 u32 = thread_id x  %1 bool = eq %0 2u32  if %1 { return }  barrier");
    let mut launch = launch(&[], 0);
    assert_eq!(run(&body, &mut launch), Ok(Vec::new()));
    launch.strict_barriers = true;
    assert!(matches!(
        run(&body, &mut launch),
        Err(Stop::DivergentBarrier(_))
    ));
}

#[test]
fn a_launch_that_does_not_fit_is_refused() {
    let mut short = launch(&[], 0);
    short.args[1] = Arg::buffer(4, vec![0; 15]);
    let wrong = "the argument for `output` is of the wrong kind or size";
    assert_eq!(outcome("", short), Err(wrong.into()));
    let missing = Launch::new([1; 3], Vec::new());
    assert_eq!(
        outcome("", missing),
        Err("the kernel takes 3 arguments, not 0".into())
    );
    let huge = parse(&source("").replace("private u32 4", "private u64 4000000000")).unwrap();
    assert!(matches!(
        run(&huge, &mut launch(&[], 0)),
        Err(Stop::BadLaunch(_))
    ));
}

/// Each pure operation that may have a quick instruction, with its result's type.
fn quick_operations(ty: Scalar, a: Operand, b: Operand) -> Vec<(Scalar, Op)> {
    use BinaryOp::{Add, And, Div, Mul, Or, Rem, Shl, Shr, Sub, Xor};
    let binary = |op| (ty, Op::Binary(op, a, b));
    let mut all = vec![(ty, Op::Select(false.into(), a, b))];
    all.extend([Add, Sub, Mul, Div].map(binary));
    all.extend(
        CompareOp::ALL
            .iter()
            .map(|op| (Scalar::Bool, Op::Compare(*op, a, b))),
    );
    all.extend(Scalar::ALL[1..].iter().map(|to| (*to, Op::Cast(a))));
    if ty.is_float() {
        all.push((ty, Op::Fma(a, b, a, Subnormals::Kept)));
    } else {
        let count = b.constant().unwrap().cast(Scalar::U32).into();
        all.extend([Shl, Shr].map(|op| (ty, Op::Binary(op, a, count))));
        all.extend([Rem, And, Or, Xor].map(binary));
        all.push((ty, Op::Unary(UnaryOp::Not, a)));
    }
    all
}

#[test]
fn quick_instructions_give_the_bits_that_folding_does() {
    for &ty in &Scalar::ALL[1..] {
        let numbers = [0, 1, 7, 33, -1, -100].map(|number| Const::number(ty, number));
        let values = [
            &numbers[..],
            &[Const::min(ty), Const::new(ty, 0x5a5a_5a5a_5a5a_5a5b)],
        ]
        .concat();
        let pairs = values
            .iter()
            .flat_map(|&a| values.iter().map(move |&b| (a, b)));
        let (mut b, mut expected) = (
            Builder::new(kernel("").into_inner(), Span::new(0)),
            Vec::new(),
        );
        b.kernel.signature.block = [1; 3];
        for (ty, op) in pairs.flat_map(|(x, y)| quick_operations(ty, x.into(), y.into())) {
            let Some(folded) = op.eval(ty, Operand::constant) else {
                continue;
            };
            let value = b.kernel.new_value(ty);
            b.push(StmtKind::Let(value, op));
            let bits = match ty {
                Scalar::Bool => value.into(),
                _ => b.bitcast(value.into(), ty.unsigned()),
            };
            let (bits, index) = (b.cast(bits, Scalar::U64), (expected.len() as u32).into());
            let (memory, ty) = (Memory::new(1), Scalar::U64);
            b.push(StmtKind::Store(Address { memory, ty, index }, bits));
            expected.push((op, folded));
        }
        let mut launch = launch(&[], 0);
        launch.args[1] = Arg::buffer(2 * expected.len() as u32, vec![0; 8 * expected.len()]);
        run(&crate::verify::verify(b.kernel).unwrap(), &mut launch).unwrap();
        for (bytes, (op, folded)) in launch.args[1].bytes().chunks(8).zip(expected) {
            let is_nan = |value: Const| value.ty().is_float() && value.float().is_nan();
            let bits = u64::from_le_bytes(bytes.try_into().unwrap());
            let both_nan = is_nan(folded) && is_nan(Const::new(folded.ty(), bits));
            assert!(
                bits == folded.bits() || both_nan,
                "{op:?} gave {bits:#x}, not {folded:?}"
            );
        }
    }
}

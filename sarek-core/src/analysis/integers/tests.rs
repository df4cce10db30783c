use super::{Integers, Interval};
use crate::ids::Id;
use crate::interp::Stop;
use crate::ir::{Builder, CompareOp, Const, Message, Piece, Span, StmtKind, Value};
use crate::testing::fixture::{kernel, seeds};
use crate::testing::{Case, Options, generate, nests};
use crate::transform::rewrite;
use crate::verify::verify;

/// The range of a value of a kernel that has these statements.
fn range(body: &str, value: usize) -> (i128, i128) {
    let Interval { low, high } = Integers::of(&kernel(body)).range(Value::new(value).into());
    (low, high)
}

#[test]
fn a_parameter_is_widened_and_then_narrowed() {
    let doubling = "set $0 1u32
        loop '0 { %0 u32 = get $0  %1 bool = ge %0 256u32  if %1 { break '0 }
                  %2 u32 = mul %0 2u32  set $0 %2 }";
    assert_eq!(range(doubling, 0), (1, 510));
    let unguarded = doubling.replace("ge %0", "eq %0");
    assert_eq!(range(&unguarded, 0), (0, u32::MAX.into()));
}

#[test]
fn a_conditional_count_is_bounded_by_the_iterations() {
    let counting = |limit: &str| {
        format!(
            "loop '0 {{ %0 u32 = get $0  %1 bool = ge %0 {limit}  if %1 {{ break '0 }}
                %2 u32 = add %0 1u32  set $0 %2  %3 u32 = load m0 u32[%0]  %4 bool = eq %3 0u32
                if %4 {{ %5 u32 = get $1  %6 u32 = add %5 3u32  set $1 %6 }} }}
             %7 u32 = get $1"
        )
    };
    assert_eq!(range(&counting("10u32"), 7), (0, 30));
    assert_eq!(range(&counting("2000000000u32"), 7), (0, u32::MAX.into()));
}

#[test]
fn a_flag_carries_the_conditions_of_the_only_edge_that_sets_it() {
    let body = |otherwise: &str| {
        format!(
            "%0 u32 = arg p2 0  %1 bool = lt %0 9u32
             if %1 {{ %2 u32 = load m0 u32[%0]  %3 bool = eq %2 0u32  set $2 %3 }}
             else {{ set $2 {otherwise} }}
             %4 bool = get $2  if %4 {{ %5 u32 = add %0 1u32 }}"
        )
    };
    assert_eq!(range(&body("false"), 5), (1, 9));
    assert_eq!(range(&body("true"), 5), (0, u32::MAX.into()));
}

#[test]
fn a_difference_is_positive_under_a_comparison_of_its_operands() {
    let body = "%0 u32 = arg p2 0  %1 u32 = len p0  %2 bool = lt %0 %1
        if %2 { %3 u32 = sub %1 %0 } else { %4 u32 = sub %1 %0 }";
    assert_eq!(range(body, 3).0, 1);
    assert_eq!(range(body, 4).0, 0);
}

#[test]
fn a_mask_that_is_zero_lowers_its_operand() {
    let body = "%0 u32 = arg p2 0  %1 u32 = and %0 255u32  %2 u32 = and %1 16u32
        %3 bool = eq %2 0u32  if %3 { %4 u32 = add %1 16u32 } else { %5 u32 = add %1 16u32 }";
    assert_eq!(range(body, 4), (16, 255));
    assert_eq!(range(body, 5), (16, 271));
}

#[test]
fn checks_count_only_where_they_are_trusted() {
    let kernel =
        kernel("%0 u32 = arg p2 0  %1 bool = lt %0 4u32  check %1 msg0()  %2 u32 = add %0 1u32");
    let sum = Value::new(2).into();
    assert_eq!(Integers::of(&kernel).range(sum), Interval::new(1, 4));
    assert_eq!(Integers::from_branches(&kernel).range(sum).low, 0);
}

/// Runs a kernel with a check of each integer's range after its definition.
fn assert_ranges_hold(seed: u64, mut case: Case) {
    let integers = Integers::of(&case.kernel);
    let mut kernel = case.kernel.into_inner();
    let message = kernel.messages.push(Message {
        pieces: vec![Piece::Text("outside its range".to_owned())],
        args: Vec::new(),
        span: Span::new(0),
    });
    let kernel = rewrite::replace(kernel, |b: &mut Builder, stmt| {
        let (&StmtKind::Let(value, _), true) =
            (stmt, stmt.defined().iter().all(|it| b.ty(*it).is_int()))
        else {
            return false;
        };
        let (ty, range) = (b.ty(value), integers.range(value.into()));
        if range == Interval::all(ty) {
            return false;
        }
        b.push(stmt.clone());
        for (op, end) in [(CompareOp::Ge, range.low), (CompareOp::Le, range.high)] {
            let test = b.compare(op, value.into(), Const::number(ty, end));
            b.push(StmtKind::Check(test, message, Vec::new()));
        }
        true
    });
    case.kernel = verify(kernel).unwrap();
    case.launch.step_limit = case.launch.step_limit.saturating_mul(5);
    if let Err(Stop::Fault { fault, .. }) = case.expected().1 {
        assert_ne!(fault.text, "outside its range", "seed {seed}");
    }
}

#[test]
fn every_integer_of_a_generated_kernel_stays_in_its_range() {
    for seed in 0..seeds() / 2 {
        assert_ranges_hold(seed, generate(seed, Options::default()));
        for case in nests(seed) {
            assert_ranges_hold(seed, case);
        }
    }
}

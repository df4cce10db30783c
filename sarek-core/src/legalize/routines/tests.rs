//! Checks the replacements against host Rust, and that the Vulkan pipeline leaves no routine.

use super::{casts, division};
use crate::interp::{self, Arg, Launch};
use crate::ir::{BinaryOp, Const, Kernel, Op, Scalar, StmtKind, UnaryOp, walk};
use crate::opt::divide;
use crate::testing::{Rng, Sweep};
use crate::transform;
use crate::verify::{self, Verified};

/// A kernel that loads two `u64`s as `%2` and `%3`, runs `body`, and stores `result` over the
/// first.
fn kernel(body: &str, result: &str) -> Verified {
    verify::parse(&format!(
        r#"kernel "k" block 1 1 1  param "x" slice write u64  memory "x" buffer p0 0
        spans "k.rs" 1  body {{ %0 u32 = block_id x  %1 u32 = xor %0 1u32
        %2 u64 = load m0 u64[%0]  %3 u64 = load m0 u64[%1]  {body}  store m0 u64[%0] {result} }}"#
    ))
    .unwrap()
}

fn apply(kernel: &Verified, x: u64, y: u64) -> u64 {
    let bytes = [x, y].map(u64::to_le_bytes).concat();
    let mut launch = Launch::new([1, 1, 1], vec![Arg::buffer(2, bytes)]);
    // Seven steps of a division.
    launch.step_limit = 200;
    interp::run(kernel, &mut launch).unwrap();
    u64::from_le_bytes(launch.args[0].bytes()[..8].try_into().unwrap())
}

/// Numbers of every length: the least, one more, the greatest and a random one.
fn numbers() -> Vec<u64> {
    let mut rng = Rng::new(3);
    let of_length = |top: u64| [top, top + 1, top | (top - 1), top | rng.bits() & (top - 1)];
    (0..64).map(|bit| 1 << bit).flat_map(of_length).collect()
}

fn count(kernel: &Kernel, is_counted: impl Fn(&StmtKind) -> bool) -> usize {
    let mut found = 0;
    walk(&kernel.body, &mut |stmt| {
        found += usize::from(is_counted(&stmt.kind))
    });
    found
}

/// Dividends at which the quotient by `y` changes, and the extremes.
fn dividends(y: u64, rng: &mut Rng) -> Vec<u64> {
    let multiples = [u64::MAX, i64::MAX as u64, rng.bits(), rng.bits() >> 24].map(|x| x - x % y);
    let around = multiples.into_iter().flat_map(|x| [x, x.wrapping_sub(1)]);
    around.chain([0, y, u64::MAX, 1 << 63]).collect()
}

fn divided(kernel: Verified) -> Verified {
    transform::run("division", kernel, |kernel| {
        division::wide_integers(divide::reduce(kernel, false))
    })
}

#[test]
fn wide_divisions_agree_with_the_host() {
    let lowered = |ty: &str, divisor: &str| {
        let body = format!(
            "%4 {ty} = cast %2  %5 {ty} = cast %3  %6 {ty} = div %4 {divisor}
            %7 {ty} = rem %4 {divisor}  %8 {ty} = mul %7 31{ty}  %9 {ty} = xor %6 %8  %10 u64 = cast %9"
        );
        divided(kernel(&body, "%10"))
    };
    let (mut rng, variable) = (Rng::new(1), ["u64", "i64"].map(|ty| lowered(ty, "%5")));
    for y in numbers().into_iter().chain([7, 10, 14, 1_000_000_007]) {
        let signed = if rng.one_in(2) { y.wrapping_neg() } else { y } as i64;
        let constant = [
            lowered("u64", &format!("{y}u64")),
            lowered("i64", &format!("{signed}i64")),
        ];
        for x in dividends(y, &mut rng) {
            for [as_unsigned, as_signed] in [&variable, &constant] {
                assert_eq!(
                    apply(as_unsigned, x, y),
                    (x / y) ^ (x % y).wrapping_mul(31),
                    "{x} / {y}"
                );
                if let Some(quotient) = (x as i64).checked_div(signed) {
                    let expected = quotient ^ (x as i64 % signed).wrapping_mul(31);
                    assert_eq!(
                        apply(as_signed, x, signed as u64) as i64,
                        expected,
                        "{x} / {signed}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_quotient_is_shared_only_where_it_is_in_scope() {
    let loops = |body: &str| {
        let lowered = divided(kernel(body, "%2"));
        count(&lowered, |stmt| matches!(stmt, StmtKind::Loop(..)))
    };
    assert_eq!(loops("%4 u64 = div %2 %3  %5 u64 = rem %2 %3"), 1);
    assert_eq!(
        loops("block '0 { %4 u64 = div %2 %3 }  %5 u64 = rem %2 %3"),
        2
    );
    assert_eq!(loops("%4 u64 = div %2 7u64  %5 u32 = div %0 %1"), 0);
}

#[test]
fn casts_from_f32_agree_with_the_host() {
    let mut rng = Rng::new(2);
    for ty in [Scalar::F64, Scalar::U64, Scalar::I64] {
        let last = if ty == Scalar::U64 { "cast" } else { "bitcast" };
        let body =
            format!("%4 u32 = cast %2  %5 f32 = bitcast %4  %6 {ty} = cast %5  %7 u64 = {last} %6");
        let lowered = transform::run("casts", kernel(&body, "%7"), casts::widen_f32);
        for sign_and_exponent in 0..512 {
            for fraction in [0, 1, (1 << 23) - 1, rng.bits() >> 41] {
                let bits = sign_and_exponent << 23 | fraction;
                let (x, found) = (f32::from_bits(bits as u32), apply(&lowered, bits, 0));
                let both_nan = ty.is_float() && x.is_nan() && f64::from_bits(found).is_nan();
                assert!(
                    both_nan || found == Const::from(x).cast(ty).bits(),
                    "{x} as {ty}"
                );
            }
        }
    }
}

fn is_routine(kernel: &Kernel, stmt: &StmtKind) -> bool {
    let &StmtKind::Let(value, op) = stmt else {
        return false;
    };
    let ty = kernel.values[value].ty;
    match op {
        Op::Binary(BinaryOp::Div, ..) if ty == Scalar::F32 => !kernel.fast_math,
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) | Op::Unary(UnaryOp::Sqrt, _) => {
            ty.size() == 8
        }
        Op::Cast(a) => kernel.ty(a) == Scalar::F32 && ty.size() == 8,
        _ => false,
    }
}

#[test]
fn no_operation_needs_a_routine_once_it_is_lowered() {
    let routines = |kernel: &Kernel| count(kernel, |stmt| is_routine(kernel, stmt));
    let mut before = 0;
    for ty in Scalar::ALL {
        for fast_math in [false, true] {
            let source = transform::run("fast_math", Sweep::new(ty, 0).case.kernel, |kernel| {
                Kernel {
                    fast_math,
                    ..kernel
                }
            });
            before += routines(&source);
            let lowered = crate::pipeline::lower(&source, &crate::target::Target::VULKAN).kernel;
            assert_eq!(routines(&lowered), 0, "{ty}");
        }
    }
    assert!(before > 0);
}

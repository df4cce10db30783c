//! Hides the integer idioms that NVIDIA's Vulkan driver gets wrong in any shader.
//!
//! | Idiom | What the driver does |
//! |---|---|
//! | a swap of two bytes | leaves the result undefined |
//! | a test that a sum fits an `i8` or an `i16` | finds that it always does |
//! | a test that a product fits its factors' type | fails to build |
//! | an `i32` widened, and then shifted left by 31 | multiplies it by `i32::MIN` |
//!
//! An index's sums and products are left alone, so that the driver still folds them into its
//! addressing.

use super::hidden_zero;
use crate::ids::IdMap;
use crate::ir::math::Math;
use crate::ir::{BinaryOp, CompareOp, Const, Kernel, Op, Operand, Scalar, StmtKind, Value, walk};
use crate::transform::rewrite;

/// The part that an operand may play in an idiom.
#[derive(Clone, Copy, Default)]
struct IdiomRole {
    /// The sum, or the product of two variables, from which it follows, by casts and constants
    /// alone.
    origin: Option<(BinaryOp, Value)>,
    /// Whether one of those constants moves the least `i8` or `i16` to zero.
    is_biased: bool,
    /// Bit `n` is set if constants have doubled some earlier value `n` times to give this one.
    doublings: u32,
}

/// Mixes a zero that no driver can see into one operand of each idiom. That is a count or a
/// constant where possible, so that a loop pays a register and no instruction.
pub(crate) fn integer_idioms(kernel: Kernel) -> Kernel {
    let mut roles = kernel.values.side_table(IdiomRole::default());
    let mut hidden = kernel.values.side_table(None);
    let mut is_needed = false;
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Let(value, op) = stmt.kind
            && !kernel.values[value].ty.is_float()
        {
            roles[value] = role(&roles, value, op);
            hidden[value] = operand_to_hide(&roles, value, kernel.values[value].ty, op);
            is_needed |= hidden[value].is_some();
        }
    });
    if !is_needed {
        return kernel;
    }
    let mut zero = None;
    rewrite::statements(kernel, |b, stmt| {
        // This goes before the first statement.
        let zero = *zero.get_or_insert_with(|| {
            let zero = hidden_zero(b);
            rewrite::name(b, zero, "zero")
        });
        if let StmtKind::Let(value, Op::Binary(_, x, y) | Op::Compare(_, x, y)) = stmt {
            let operand = if hidden[*value]? == Side::Left { x } else { y };
            let zero = b.cast(zero, b.ty(*operand));
            *operand = b.xor(*operand, zero);
        }
        None
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Left,
    Right,
}

fn role_of(roles: &IdMap<Value, IdiomRole>, a: Operand) -> IdiomRole {
    a.value().map_or(IdiomRole::default(), |a| roles[a])
}

fn role(roles: &IdMap<Value, IdiomRole>, value: Value, op: Op) -> IdiomRole {
    match op {
        Op::Cast(a) | Op::Bitcast(a) => role_of(roles, a),
        Op::Binary(op @ (BinaryOp::Add | BinaryOp::Mul), Operand::Value(_), Operand::Value(_)) => {
            IdiomRole {
                origin: Some((op, value)),
                ..IdiomRole::default()
            }
        }
        Op::Binary(op, a, Operand::Const(c)) | Op::Binary(op, Operand::Const(c), a) => {
            let (before, c) = (role_of(roles, a), c.signed());
            let moves = matches!(op, BinaryOp::Add | BinaryOp::Sub);
            let count = match op {
                BinaryOp::Shl => Some(c as u32),
                BinaryOp::Mul if (c as i64).count_ones() == 1 => Some(c.trailing_zeros()),
                _ => None,
            };
            let doublings = count.and_then(|count| (before.doublings | 1).checked_shl(count));
            IdiomRole {
                origin: before.origin.or(moves.then_some((BinaryOp::Add, value))),
                is_biased: before.is_biased || moves && matches!(c.unsigned_abs(), 0x80 | 0x8000),
                doublings: doublings.unwrap_or(0),
            }
        }
        _ => IdiomRole::default(),
    }
}

fn operand_to_hide(
    roles: &IdMap<Value, IdiomRole>,
    value: Value,
    ty: Scalar,
    op: Op,
) -> Option<Side> {
    let is_wide = ty.is_int() && ty.bits() == 64;
    match op {
        Op::Binary(BinaryOp::Shr, _, count) if count == 8u32.into() => Some(Side::Right),
        // A variable count may be 31 once the driver has unrolled a loop.
        Op::Binary(BinaryOp::Shl, Operand::Value(_), Operand::Value(_)) if is_wide => {
            Some(Side::Right)
        }
        Op::Binary(_, x, _) if is_wide && roles[value].doublings >> 31 == 1 => Some(match x {
            Operand::Const(_) => Side::Left,
            Operand::Value(_) => Side::Right,
        }),
        Op::Compare(op, x, y) if tests_fit(roles, op, x, y) => Some(Side::Right),
        Op::Compare(op, x, y) if tests_fit(roles, op, y, x) => Some(Side::Left),
        _ => None,
    }
}

/// Whether comparing `a` with `other` may be a test that a sum or a product fits a narrower type.
fn tests_fit(roles: &IdMap<Value, IdiomRole>, op: CompareOp, a: Operand, other: Operand) -> bool {
    let role = role_of(roles, a);
    match (role.origin, other.constant().map(Const::signed)) {
        (None, _) => false,
        (origin, None) => {
            matches!(op, CompareOp::Eq | CompareOp::Ne) && role_of(roles, other).origin == origin
        }
        (Some((BinaryOp::Mul, _)), _) | (_, Some(-0x81 | -0x80 | -0x8001 | -0x8000)) => true,
        (_, Some(bound)) => role.is_biased && matches!(bound, 0 | 0xff | 0x100 | 0xffff | 0x1_0000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::transform;
    use crate::{text, verify};

    /// How many operands are hidden in `body`, which has two `i32`s and an `i64` to start from.
    fn hidden(body: &str) -> usize {
        let source = format!(
            r#"kernel "k" block 1 1 1  param "a" value i32  param "b" value i32  spans "k.rs" 1
            body {{ %0 i32 = arg p0 0  %1 i32 = arg p1 0  %2 i64 = cast %0  {body} }}"#
        );
        let kernel = transform::run("idioms", verify::parse(&source).unwrap(), integer_idioms);
        text::print(&kernel).matches("= xor").count()
    }

    #[test]
    fn each_idiom_is_hidden_once() {
        for body in [
            "%3 i32 = shr %0 8u32",
            "%3 i64 = shl %2 31u32",
            "%3 i64 = mul 65536i64 %2  %4 i64 = shl %3 15u32",
            "%3 i32 = shl %0 31u32  %4 i64 = cast %3  %5 i64 = shl %4 31u32",
            "%3 i64 = add %2 -257i64  %4 i64 = shl %3 48u32  %5 i64 = shr %4 48u32  %6 bool = eq %3 %5",
            "%3 u32 = cast %1  %4 i64 = shl %2 %3",
            "%3 i64 = mul %2 %2  %4 i64 = shr %3 32u32  %5 bool = ne %4 0i64",
            "%3 i32 = add %0 %1  %4 bool = lt %3 -128i32  %5 bool = gt %3 127i32",
            "%3 i32 = add %0 %1  %4 i32 = add %3 32768i32  %5 u32 = cast %4  %6 bool = lt 65535u32 %5",
            "%3 i32 = add %0 %1  %4 i32 = shl %3 24u32  %5 i32 = shr %4 24u32  %6 bool = ne %5 %3",
        ] {
            assert_eq!(hidden(body), 1, "{body}");
        }
    }

    #[test]
    fn the_arithmetic_of_indices_is_left_alone() {
        let body = "%3 i32 = add %0 %1  %4 i32 = add %3 128i32  %5 bool = lt %4 %1
            %6 bool = lt %3 256i32  %7 i64 = shl %2 5u32  %8 i64 = sub %7 %2  %9 i64 = mul %8 %2";
        assert_eq!(hidden(body), 0);
    }
}

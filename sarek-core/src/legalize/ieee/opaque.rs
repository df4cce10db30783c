//! Keeps a driver from rewriting float arithmetic, by passing each operand through an integer
//! operation with a zero that is known only at run time.
//!
//! ```text
//! a * b + 0.0   =>   hide(hide(a) * hide(b)) + hide(0.0),   where hide(x) = from_bits(x.to_bits() ^ zero)
//! ```
//!
//! The driver then sees no constant to fold, no product to fuse into a sum, and no chain to
//! regroup. Mesa's lavapipe 22.3 folds `x + 0.0`, `x * 0.0` and `x - x`, and Metal fuses.

use super::{FloatFaults, compare_bits};
use crate::ir::math::Encoding;
use crate::ir::{BinaryOp, Builder, Kernel, Op, Operand, StmtKind};
use crate::legalize::workarounds::hidden_zero;
use crate::transform::rewrite;

/// Hides the operands of arithmetic that the driver rewrites, and compares bits where it ignores
/// NaNs. It follows the last simplification, so it also covers the arithmetic of other lowerings.
pub(crate) fn hide_operands(kernel: Kernel, faults: FloatFaults) -> Kernel {
    let mut zero = None;
    rewrite::statements(kernel, |b, stmt| {
        // This goes before the first statement.
        let zero = *zero.get_or_insert_with(|| hidden_zero(b));
        let StmtKind::Let(value, op) = stmt else {
            return None;
        };
        match op {
            Op::Compare(op, x, y) if faults.of(b.ty(*x)).ignores_nan => {
                return Some(compare_bits(b, *op, *x, *y));
            }
            _ if !faults.of(b.ty(*value)).rewrites => {}
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), x, y) => {
                // The two sides of `x - x` must not look alike.
                let other = if *op == BinaryOp::Sub {
                    BinaryOp::Or
                } else {
                    BinaryOp::Xor
                };
                *x = hide(b, *x, BinaryOp::Xor, zero);
                *y = hide(b, *y, other, zero);
            }
            // No rule joins an `fma` with the operation that gives its addend.
            Op::Fma(x, y, z, _) => {
                *x = hide(b, *x, BinaryOp::Xor, zero);
                *y = hide(b, *y, BinaryOp::Xor, zero);
                if z.constant().is_some() {
                    *z = hide(b, *z, BinaryOp::Xor, zero);
                }
            }
            _ => {}
        }
        None
    })
}

/// `a`, after `op` with `zero` on its bits. A constant other than zero is harmless as it is.
fn hide(b: &mut Builder, a: Operand, op: BinaryOp, zero: Operand) -> Operand {
    if a.constant().is_some_and(|constant| constant.float() != 0.0) {
        return a;
    }
    let f = Encoding::of(b.ty(a));
    let bits = b.bitcast(a, f.uint);
    let zero = b.cast(zero, f.uint);
    let bits = b.binary(op, bits, zero);
    b.bitcast(bits, f.float)
}

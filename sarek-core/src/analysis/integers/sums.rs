//! Writes an index as a polynomial in SSA values, so that two indices can be subtracted.
//!
//! With `%3 = mul %row %n` and `%4 = add %3 1`, the index `%4` is `row * n + 1`, up to wrapping.

use super::{Atom, Poly, Ssa};
use crate::ids::Id;
use crate::ir::{BinaryOp, Input, Kernel, Memory, Op, Operand, ParamKind, Space, Value};
use crate::layout;

/// How many operations deep an index is taken apart at once.
const MAX_DEPTH: u32 = 24;

/// Whether every index into `memory` of scalars of this size is below 2^31.
pub(crate) fn is_small(kernel: &Kernel, memory: Memory, size: u32) -> bool {
    let Space::Buffer { param, .. } = kernel.memories[memory].space else {
        return true;
    };
    let info = &kernel.signature.params[param];
    let each = match info.kind {
        ParamKind::Soa(_) => 1,
        _ => layout::size_of(&info.ty).div_ceil(size.into()),
    };
    let len = kernel.ceilings.get(&Input::Len(param));
    len.is_some_and(|len| u64::from(*len).saturating_mul(each) <= 1 << 31)
}

impl Ssa {
    /// The value that an atom of a sum stands for.
    pub(crate) fn value(atom: Atom) -> Value {
        Value::new(atom as usize - 1)
    }

    /// A polynomial in values that an integer equals but for wrapping.
    pub(crate) fn sum(&self, operand: Operand) -> Poly {
        self.within(operand, MAX_DEPTH)
    }

    fn within(&self, operand: Operand, depth: u32) -> Poly {
        let value = match operand {
            Operand::Const(constant) => return Poly::constant(constant.signed()),
            Operand::Value(value) => value,
        };
        if let Some(sum) = self.sums.borrow().get(&value) {
            return sum.clone();
        }
        let sum = match self.op(operand).filter(|_| depth > 0) {
            Some(Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b)) => {
                let a = self.within(a, depth - 1);
                let b = self.within(b, depth - 1);
                match op {
                    BinaryOp::Add => a.add(&b),
                    BinaryOp::Sub => a.sub(&b),
                    _ => a.mul(&b),
                }
            }
            Some(Op::Binary(BinaryOp::Shl, a, Operand::Const(count))) => {
                let factor = Poly::constant(1 << (count.bits() % u64::from(self.ty(a).bits())));
                self.within(a, depth - 1).mul(&factor)
            }
            Some(Op::Cast(a))
                if self.ty(a).is_int() && self.ty(a).size() >= self.ty(operand).size() =>
            {
                Some(self.within(a, depth - 1))
            }
            _ => None,
        };
        let sum = sum.unwrap_or_else(|| Poly::atom(value.index() as Atom + 1));
        self.sums.borrow_mut().insert(value, sum.clone());
        sum
    }
}

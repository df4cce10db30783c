//! Addressing modes: splits an index into the register that an address is computed from, and a
//! constant that the access itself adds, as in `[%in0+16]`. It also finds the stride from one
//! address to the next.
//!
//! A constant leaves a sum that may wrap only if the address wraps with it.

use crate::analysis::{Ssa, is_small};
use crate::collections::MapEach;
use crate::ir::{Address, BinaryOp, Kernel, Op, Operand, Scalar, Space, Value};

/// The largest offset that is taken out, in bytes. The hardware's field has 24 bits.
const MAX_OFFSET: u64 = 1 << 22;

pub(super) struct Places<'k> {
    kernel: &'k Kernel,
    ssa: Ssa,
}

impl<'k> Places<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let ssa = Ssa::of(kernel);
        Self { kernel, ssa }
    }

    /// An index, and the bytes from the scalar that it counts to the one at `at`.
    pub fn split(&self, at: &Address) -> (Operand, i64) {
        // Shared addresses have 32 bits, and all others 64.
        let is_shared = matches!(self.kernel.memories[at.memory].space, Space::Shared(..));
        let (mut index, mut bytes) = (at.index, 0i64);
        while let Some(op) = self.ssa.op(index) {
            let is_long = self.kernel.ty(index) == Scalar::U64;
            match op {
                Op::Binary(BinaryOp::Add, rest, Operand::Const(step)) if is_long || is_shared => {
                    let step = if is_long {
                        step.bits() as i64
                    } else {
                        (step.bits() as i32).into()
                    };
                    let sum = bytes.saturating_add(step.saturating_mul(at.ty.size().into()));
                    if sum.unsigned_abs() > MAX_OFFSET {
                        break;
                    }
                    (index, bytes) = (rest, sum);
                }
                Op::Cast(word) if is_long && self.kernel.ty(word) == Scalar::U32 => index = word,
                _ => break,
            }
        }
        (index, bytes)
    }

    /// A value and a factor, whose product as an `i32` is the distance from the index `from` to
    /// that of `at`. Both are in bounds, so in a small buffer the distance cannot be anything else.
    pub fn stride(&mut self, from: Operand, at: &Address) -> Option<(Value, i32)> {
        let (kernel, (to, offset)) = (self.kernel, self.split(at));
        let are_words = [from, to].map_each(|index| kernel.ty(index)) == [Scalar::U32; 2];
        if offset != 0 || !are_words || !is_small(kernel, at.memory, at.ty.size()) {
            return None;
        }
        let distance = self.ssa.sum(to).sub(&self.ssa.sum(from))?;
        let &[(monomial, factor)] = distance.terms() else {
            return None;
        };
        let value = Ssa::value(monomial.top()?);
        (monomial.atoms().count() == 1).then_some((value, factor as i32))
    }
}

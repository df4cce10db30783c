//! Splits an index into the register that an address is computed from, and a constant that the
//! access itself can add.
//!
//! Never takes a constant out of a sum that may wrap, unless the address wraps with it.

use crate::ids::IdMap;
use crate::ir::{Address, BinaryOp, Kernel, Op, Operand, Scalar, Space, StmtKind, Value, walk};

/// The largest offset that is taken out, in bytes. The hardware's field has 24 bits.
const MAX_OFFSET: u64 = 1 << 22;

pub(super) struct Places<'k> {
    kernel: &'k Kernel,
    ops: IdMap<Value, Option<Op>>,
}

impl<'k> Places<'k> {
    pub fn of(kernel: &'k Kernel) -> Self {
        let mut ops = kernel.values.map(|_| None);
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let(value, op) = stmt.kind {
                ops[value] = Some(op);
            }
        });
        Self { kernel, ops }
    }

    /// An index, and the bytes from the scalar that it counts to the one at `at`.
    pub fn split(&self, at: &Address) -> (Operand, i64) {
        // Shared addresses have 32 bits, and all others 64.
        let is_shared = matches!(self.kernel.memories[at.memory].space, Space::Shared(..));
        let (mut index, mut bytes) = (at.index, 0i64);
        while let Some(op) = index.value().and_then(|value| self.ops[value]) {
            let is_long = self.kernel.ty(index) == Scalar::U64;
            match op {
                Op::Binary(BinaryOp::Add, rest, Operand::Const(step)) if is_long || is_shared => {
                    let step = match is_long {
                        true => step.bits() as i64,
                        false => (step.bits() as i32).into(),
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
}

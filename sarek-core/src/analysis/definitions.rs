//! Each value's operation, and the range that it has wherever it is.
//!
//! Never follows a local, and never learns from a condition.

use super::Interval;
use crate::ids::IdMap;
use crate::ir::{Kernel, Op, Operand, StmtKind, Value, walk};

pub(crate) struct Definitions(IdMap<Value, Option<(Op, Interval)>>);

impl Definitions {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let mut all = Self(kernel.values.map(|_| None));
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let(value, op) = stmt.kind {
                let range = match kernel.values[value].ty {
                    ty if ty.is_int() => Interval::of_op(kernel, ty, op, |a| all.range(a)),
                    _ => Interval::new(0, 1),
                };
                all.0[value] = Some((op, range));
            }
        });
        all
    }

    /// `None` for a constant, and for a value that the kernel has gained since.
    pub(crate) fn op(&self, operand: Operand) -> Option<Op> {
        Some((*self.0.get(operand.value()?)?)?.0)
    }

    /// The range of an integer or a `bool` that the kernel had from the start.
    pub(crate) fn range(&self, operand: Operand) -> Interval {
        match operand {
            Operand::Const(constant) => Interval::new(constant.int(), constant.int()),
            Operand::Value(value) => self.0[value].expect("the value is defined").1,
        }
    }
}

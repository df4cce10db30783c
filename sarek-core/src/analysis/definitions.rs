//! Maps each SSA value to its operation, and to an interval that holds wherever the value is in
//! scope.
//!
//! The intervals are flow-insensitive: they ignore conditions, and a local may hold anything. For
//! better ones see [`Ranges`](super::Ranges).

use super::Interval;
use crate::ids::IdMap;
use crate::ir::{Kernel, Op, Operand, StmtKind, Value, walk};

pub(crate) struct Definitions(IdMap<Value, (Option<Op>, Interval)>);

impl Definitions {
    pub(crate) fn of(kernel: &Kernel) -> Self {
        let mut all = Self(kernel.values.map(|value| (None, Interval::all(value.ty))));
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let(value, op) = stmt.kind {
                let ty = kernel.values[value].ty;
                if ty.is_int() {
                    all.0[value].1 = Interval::of_op(kernel, ty, op, &|a| all.range(a));
                }
                all.0[value].0 = Some(op);
            }
        });
        all
    }

    /// `None` for a constant, a part of a wide load, and a value that the kernel has gained since.
    #[inline(never)]
    pub(crate) fn op(&self, operand: Operand) -> Option<Op> {
        self.0.get(operand.value()?)?.0
    }

    /// The range of an integer or a `bool` that the kernel had from the start.
    #[inline(never)]
    pub(crate) fn range(&self, operand: Operand) -> Interval {
        match operand {
            Operand::Const(constant) => Interval::new(constant.int(), constant.int()),
            Operand::Value(value) => self.0[value].1,
        }
    }
}

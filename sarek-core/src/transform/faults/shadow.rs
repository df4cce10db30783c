//! Makes the skeleton's own computations safe for a thread that has skipped their checks.
//!
//! The skeleton has its own copy of each local and private array that it reads, its accesses test
//! their index, and its divisions test their divisor. A live thread gets the results that it would
//! have got, or else faults before it uses them. Live and dead threads run the same code, so they
//! agree.

use crate::ids::IdMap;
use crate::ir::{
    Address, BinaryOp, Builder, CompareOp, Const, Kernel, Local, LoopHints, Memory, Op, Operand,
    Scalar, Space, StmtKind, Value,
};
use crate::transform::guards::{in_bounds, safe_divisor};

pub(super) struct Shadows {
    locals: IdMap<Local, Option<Local>>,
    arrays: IdMap<Memory, Option<Memory>>,
}

impl Shadows {
    pub(super) fn new(kernel: &Kernel) -> Self {
        Self {
            locals: kernel.locals.side_table(None),
            arrays: kernel.memories.side_table(None),
        }
    }

    pub(super) fn define(&mut self, b: &mut Builder, value: Value, op: Op) {
        let ty = b.ty(value);
        let op = match op {
            Op::Get(local) => Op::Get(self.local(b, local)),
            Op::Load(at) => {
                let (at, result) = (self.address(b, at), b.local(ty, None));
                let inside = in_bounds(b, at);
                b.when(inside, |b| {
                    let loaded = b.op(ty, Op::Load(at));
                    b.set(result, loaded);
                });
                Op::Get(result)
            }
            Op::Binary(op @ (BinaryOp::Div | BinaryOp::Rem), x, y) if ty.is_int() => {
                Op::Binary(op, x, safe_divisor(b, x, y))
            }
            _ => op,
        };
        b.push(StmtKind::Let(value, op));
    }

    pub(super) fn set(&mut self, b: &mut Builder, local: Local, value: Operand) {
        let shadow = self.local(b, local);
        b.set(shadow, value);
    }

    pub(super) fn store(&mut self, b: &mut Builder, at: Address, value: Operand) {
        let at = self.address(b, at);
        let inside = in_bounds(b, at);
        b.when(inside, |b| b.push(StmtKind::Store(at, value)));
    }

    /// Zeroes the skeleton's arrays, in which a dead thread may read what nothing wrote.
    pub(super) fn clear_arrays(&self, b: &mut Builder) {
        for &memory in self.arrays.values().flatten() {
            let Space::Private(ty, len) = b.kernel.memories[memory].space else {
                unreachable!("only private arrays have shadows");
            };
            let counter = b.local(Scalar::U32, None);
            b.repeat(LoopHints::FINITE, |b, label| {
                let index = b.get(counter);
                let done = b.compare(CompareOp::Ge, index, len);
                b.break_if(done, label);
                b.push(StmtKind::Store(
                    Address { memory, ty, index },
                    Const::zero(ty).into(),
                ));
                let next = b.binary(BinaryOp::Add, index, 1u32);
                b.set(counter, next);
            });
        }
    }

    fn local(&mut self, b: &mut Builder, local: Local) -> Local {
        let locals = &mut b.kernel.locals;
        *self.locals[local].get_or_insert_with(|| locals.push(locals[local].clone()))
    }

    fn address(&mut self, b: &mut Builder, mut at: Address) -> Address {
        if b.kernel.is_private(at.memory) {
            let memories = &mut b.kernel.memories;
            let copy = || memories.push(memories[at.memory].clone());
            at.memory = *self.arrays[at.memory].get_or_insert_with(copy);
        }
        at
    }
}

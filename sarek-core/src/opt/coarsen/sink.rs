//! Sinks a store that ends both arms of an `if` to after the `if`. Lanes that take different arms can
//! then still share one wide store.
//!
//! ```text
//! if c { y[i] = a } else { y[i] = b }   =>   if c { v = a } else { v = b }  y[i] = v
//! ```

use std::mem::take;

use crate::analysis::Ssa;
use crate::collections::SortedSet;
use crate::ir::{Address, Body, Builder, Kernel, Operand, StmtKind, Value, walk};

/// How many operations deep two indices are compared.
const MAX_DEPTH: u32 = 6;

pub(super) fn stores(kernel: Kernel) -> Kernel {
    let ssa = Ssa::of(&kernel);
    let (b, body) = Builder::rebuild(kernel);
    let copies = Vec::new();
    let mut sinker = Sinker { b, ssa, copies };
    sinker.b.kernel.body = sinker.list(body);
    sinker.b.kernel
}

struct Sinker {
    b: Builder,
    ssa: Ssa,
    /// Each index that has been computed again, with the index that it was copied from.
    copies: Vec<(Operand, Operand)>,
}

impl Sinker {
    fn list(&mut self, body: Body) -> Body {
        self.b.open();
        for mut stmt in body {
            for inner in stmt.kind.bodies_mut() {
                *inner = self.list(take(inner));
            }
            self.b.span = stmt.span;
            let StmtKind::If(_, then, otherwise) = &mut stmt.kind else {
                self.b.push(stmt.kind);
                continue;
            };
            let Some(at) = self.common_store(then, otherwise) else {
                self.b.push(stmt.kind);
                continue;
            };
            let stored = self.b.local(at.ty, None);
            let mut inside = SortedSet::new();
            for arm in [then, otherwise] {
                walk(arm, &mut |inner| {
                    inside.extend(inner.kind.defined().iter().copied())
                });
                let Some(StmtKind::Store(_, operand)) = arm.pop().map(|last| last.kind) else {
                    unreachable!("both arms end in a store");
                };
                arm.append(&mut self.b.body(|b| {
                    let operand = b.cast(operand, at.ty);
                    b.set(stored, operand);
                }));
            }
            self.b.push(stmt.kind);
            let index = self.compute(at.index, &inside);
            self.copies.push((index, at.index));
            let value = self.b.get(stored);
            self.b.push(StmtKind::Store(Address { index, ..at }, value));
        }
        self.b.close()
    }

    /// The address that both arms end by storing to, with an index that the kernel had from the start.
    fn common_store(&self, then: &Body, otherwise: &Body) -> Option<Address> {
        let (&StmtKind::Store(a, _), &StmtKind::Store(b, _)) =
            (&then.last()?.kind, &otherwise.last()?.kind)
        else {
            return None;
        };
        let original = |index| {
            let copy = self.copies.iter().find(|(copy, _)| *copy == index);
            copy.map_or(index, |(_, original)| *original)
        };
        let index = original(a.index);
        let is_same = (a.memory, a.ty) == (b.memory, b.ty)
            && self.are_equal(index, original(b.index), MAX_DEPTH);
        is_same.then_some(Address { index, ..a })
    }

    /// Whether two operands, one from each arm, are the same arithmetic on values from before the `if`.
    fn are_equal(&self, a: Operand, b: Operand, depth: u32) -> bool {
        if a == b {
            return true;
        }
        let (Some(mut first), Some(second)) = (self.ssa.op(a), self.ssa.op(b)) else {
            return false;
        };
        if depth == 0 || !first.is_speculatable() || self.ssa.ty(a) != self.ssa.ty(b) {
            return false;
        }
        let mut others = Vec::new();
        second.for_each_operand(|other| others.push(other));
        let mut others = others.into_iter();
        first.for_each_operand_mut(|own| {
            if let Some(other) = others
                .next()
                .filter(|it| self.are_equal(*own, *it, depth - 1))
            {
                *own = other;
            }
        });
        first == second
    }

    /// An operand of an arm, computed again from the values before the `if`.
    fn compute(&mut self, operand: Operand, inside: &SortedSet<Value>) -> Operand {
        let is_inside = operand.value().is_some_and(|value| inside.contains(&value));
        let Some(mut op) = self.ssa.op(operand).filter(|_| is_inside) else {
            return operand;
        };
        op.for_each_operand_mut(|inner| *inner = self.compute(*inner, inside));
        self.b.op(self.ssa.ty(operand), op)
    }
}

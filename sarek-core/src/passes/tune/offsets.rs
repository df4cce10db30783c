//! Writes an index that is a constant away from an earlier one as just that, which a GPU adds for
//! nothing as it makes the access.
//!
//! The earlier access was in bounds, so its index did not wrap, and the distance holds exactly in 64
//! bits. Never moves an access.

use std::collections::BTreeMap;
use std::mem::take;

use super::is_small;
use crate::analysis::{Atom, Definitions, Poly};
use crate::ids::Id;
use crate::ir::{
    Address, BinaryOp, Body, Builder, Const, Kernel, Op, Operand, Scalar, Space, Span, Value,
};

/// How many operations deep an index is taken apart at once.
const MAX_DEPTH: u32 = 24;

/// The furthest that an index is from the one that it is written from.
const MAX_DISTANCE: i128 = 1 << 20;

pub(super) fn run(mut kernel: Kernel) -> Kernel {
    let (definitions, body) = (Definitions::of(&kernel), take(&mut kernel.body));
    let mut offsets = Offsets {
        b: Builder::new(kernel, Span::new(0)),
        definitions,
        sums: BTreeMap::new(),
        anchors: BTreeMap::new(),
    };
    offsets.b.kernel.body = offsets.list(body);
    offsets.b.kernel
}

/// An index's type, whether it is into a buffer, and its sum without the constant term.
type Key = (Scalar, bool, Poly);

struct Offsets {
    b: Builder,
    definitions: Definitions,
    sums: BTreeMap<Value, Poly>,
    /// The first index in scope of each kind, and its constant term.
    anchors: BTreeMap<Key, (Operand, i128)>,
}

impl Offsets {
    fn list(&mut self, body: Body) -> Body {
        let mut own = Vec::new();
        self.b.open();
        for mut stmt in body {
            for inner in stmt.kind.bodies_mut() {
                *inner = self.list(take(inner));
            }
            self.b.span = stmt.span;
            if let Some(at) = stmt.kind.address_mut() {
                own.extend(self.rewrite(at));
            }
            self.b.kernel.body.push(stmt);
        }
        for key in &own {
            self.anchors.remove(key);
        }
        self.b.close()
    }

    /// Returns the key if this index is the first of its kind.
    fn rewrite(&mut self, at: &mut Address) -> Option<Key> {
        let (kernel, ty) = (&self.b.kernel, self.b.ty(at.index));
        let is_buffer = matches!(kernel.memories[at.memory].space, Space::Buffer { .. });
        if at.index.constant().is_some()
            || (ty == Scalar::U32 && !is_small(kernel, at.memory, at.ty.size()))
        {
            return None;
        }
        let sum = self.sum(at.index, MAX_DEPTH);
        let offset = sum.offset();
        let key = (ty, is_buffer, sum.plus(-offset));
        let Some(&(anchor, start)) = self.anchors.get(&key) else {
            // Only a buffer's address has more bits than a narrowed index.
            if is_buffer {
                at.index = self.b.cast(at.index, Scalar::U64);
            }
            self.anchors.insert(key.clone(), (at.index, offset));
            return Some(key);
        };
        if (offset - start).abs() <= MAX_DISTANCE {
            let distance = Const::number(self.b.ty(anchor), offset - start);
            at.index = self.b.binary(BinaryOp::Add, anchor, distance);
        }
        None
    }

    /// A polynomial in values that an integer equals but for wrapping.
    fn sum(&mut self, operand: Operand, depth: u32) -> Poly {
        let value = match operand {
            Operand::Const(constant) => return Poly::constant(constant.centred()),
            Operand::Value(value) => value,
        };
        if let Some(sum) = self.sums.get(&value) {
            return sum.clone();
        }
        let ty = self.b.ty(value);
        let sum = match self.definitions.op(operand).filter(|_| depth > 0) {
            Some(Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul), a, b)) => {
                let (a, b) = (self.sum(a, depth - 1), self.sum(b, depth - 1));
                match op {
                    BinaryOp::Add => a.add(&b),
                    BinaryOp::Sub => a.sub(&b),
                    _ => a.mul(&b),
                }
            }
            Some(Op::Binary(BinaryOp::Shl, a, Operand::Const(count))) => {
                let factor = Poly::constant(1 << (count.bits() % u64::from(ty.bits())));
                self.sum(a, depth - 1).mul(&factor)
            }
            Some(Op::Cast(a)) if self.b.ty(a).is_int() && self.b.ty(a).size() >= ty.size() => {
                Some(self.sum(a, depth - 1))
            }
            _ => None,
        };
        let sum = sum.unwrap_or_else(|| Poly::atom(value.index() as Atom + 1));
        self.sums.insert(value, sum.clone());
        sum
    }
}

//! Writes an index that is a constant away from an earlier one as that index plus the constant,
//! which a GPU adds for nothing as it makes the access. So `a[(i + 1) * 4]` after `a[i * 4]`
//! becomes `a[first + 4]`.
//!
//! The earlier access was in bounds, so its index did not wrap, and the distance holds exactly in
//! 64 bits.
//!
//! If that access is under a condition, as in a filter that tests its borders, the greatest of the
//! indices is computed ahead of the `if` instead. It may be out of bounds, but it is a little above
//! any of the others that is in bounds, so it does not wrap either.

use std::mem::take;

use crate::analysis::{Poly, Ssa, is_small};
use crate::collections::SortedMap;
use crate::ir::{
    Address, BinaryOp, Body, Builder, Const, Kernel, Op, Operand, Scalar, Space, Stmt, StmtKind,
    Value, walk,
};

/// The furthest that an index is from the one that it is written from.
const MAX_DISTANCE: i128 = 1 << 20;

/// How many operations deep an index is computed again.
const MAX_DEPTH: u32 = 8;

pub(super) fn run(kernel: Kernel) -> Kernel {
    let ssa = Ssa::of(&kernel);
    let mut families = SortedMap::new();
    walk(&kernel.body, &mut |stmt| {
        let at = stmt.kind.address();
        if let Some((key, offset)) = at.and_then(|at| split(&kernel, &ssa, at)) {
            let family = families.get_or_insert_with(key, || Family::one(offset));
            family.least = family.least.min(offset);
            family.greatest = family.greatest.max(offset);
        }
    });
    let (b, body) = Builder::rebuild(kernel);
    let anchors = SortedMap::new();
    let mut offsets = Offsets {
        b,
        ssa,
        families,
        anchors,
    };
    offsets.b.kernel.body = offsets.list(body);
    offsets.b.kernel
}

/// An index's type, whether it is into a buffer, and its sum without the constant term.
type AnchorKey = (Scalar, bool, Poly);

/// An index's key and its constant term, if it may be written from another.
fn split(kernel: &Kernel, ssa: &Ssa, at: &Address) -> Option<(AnchorKey, i128)> {
    let ty = kernel.ty(at.index);
    let is_buffer = matches!(kernel.memories[at.memory].space, Space::Buffer { .. });
    if at.index.constant().is_some()
        || (ty == Scalar::U32 && !is_small(kernel, at.memory, at.ty.size()))
    {
        return None;
    }
    let sum = ssa.sum(at.index);
    let offset = sum.offset();
    Some(((ty, is_buffer, sum.plus(-offset)), offset))
}

/// The constant terms of all indices that have one key.
#[derive(Clone, Copy)]
struct Family {
    least: i128,
    greatest: i128,
}

impl Family {
    fn one(offset: i128) -> Self {
        Self {
            least: offset,
            greatest: offset,
        }
    }
}

struct Offsets {
    b: Builder,
    ssa: Ssa,
    families: SortedMap<AnchorKey, Family>,
    /// The first index in scope of each kind, and its constant term.
    anchors: SortedMap<AnchorKey, (Operand, i128)>,
}

impl Offsets {
    fn list(&mut self, body: Body) -> Body {
        let mut own = Vec::new();
        self.b.open();
        for mut stmt in body {
            if let StmtKind::If(_, then, otherwise) = &stmt.kind {
                self.b.span = stmt.span;
                own.append(&mut self.anchor_ahead(then));
                own.append(&mut self.anchor_ahead(otherwise));
            }
            for inner in stmt.kind.bodies_mut() {
                *inner = self.list(take(inner));
            }
            self.b.span = stmt.span;
            stmt.kind
                .for_each_address_mut(&mut |at| own.extend(self.rewrite(at)));
            self.b.kernel.body.push(stmt);
        }
        for key in &own {
            self.anchors.remove(key);
        }
        self.b.close()
    }

    /// Computes an anchor for each index into a buffer in an `if`'s arm that has neighbours outside
    /// the arm, and returns their keys.
    fn anchor_ahead(&mut self, arm: &[Stmt]) -> Vec<AnchorKey> {
        let mut inside = SortedMap::new();
        let mut found: SortedMap<AnchorKey, (Operand, i128, Family)> = SortedMap::new();
        walk(arm, &mut |stmt| {
            if let StmtKind::Let(value, op) = stmt.kind {
                inside.insert(value, op);
            }
            if let Some(at) = stmt.kind.address()
                && let Some((key, offset)) = split(&self.b.kernel, &self.ssa, at)
            {
                let own = found.get_or_insert_with(key, || (at.index, offset, Family::one(offset)));
                own.2.least = own.2.least.min(offset);
                own.2.greatest = own.2.greatest.max(offset);
            }
        });
        let mut keys = Vec::new();
        for (key, (index, offset, own)) in found {
            let all = self.families[&key];
            let spread = all.greatest - all.least;
            if !key.1
                || self.anchors.contains_key(&key)
                || spread == own.greatest - own.least
                || spread > MAX_DISTANCE
            {
                continue;
            }
            if let Some(index) = recompute(&mut self.b, &inside, index, MAX_DEPTH) {
                let distance = Const::number(key.0, all.greatest - offset);
                let greatest = self.b.binary(BinaryOp::Add, index, distance);
                let anchor = self.b.cast(greatest, Scalar::U64);
                self.anchors.insert(key.clone(), (anchor, all.greatest));
                keys.push(key);
            }
        }
        keys
    }

    /// Returns the key if this index is the first of its kind.
    fn rewrite(&mut self, at: &mut Address) -> Option<AnchorKey> {
        let (key, offset) = split(&self.b.kernel, &self.ssa, at)?;
        let Some(&(anchor, start)) = self.anchors.get(&key) else {
            // Only a buffer's address has more bits than a narrowed index.
            if key.1 {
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
}

/// An operand, computed ahead of the operations `inside`, if those that it needs are arithmetic.
fn recompute(
    b: &mut Builder,
    inside: &SortedMap<Value, Op>,
    operand: Operand,
    depth: u32,
) -> Option<Operand> {
    let Some(&(mut op)) = operand.value().and_then(|value| inside.get(&value)) else {
        return Some(operand);
    };
    let mut is_possible = op.is_speculatable() && depth > 0;
    op.for_each_operand_mut(|a| {
        let ahead = is_possible.then(|| recompute(b, inside, *a, depth - 1));
        match ahead.flatten() {
            Some(ahead) => *a = ahead,
            None => is_possible = false,
        }
    });
    is_possible.then(|| b.op(b.ty(operand), op))
}

//! Writes an index that is a constant away from an earlier one as that index plus the constant,
//! which a GPU adds for nothing as it makes the access. So `a[(i + 1) * 4]` after `a[i * 4]`
//! becomes `a[first + 4]`.
//!
//! The earlier access was in bounds, so its index did not wrap, and the distance holds exactly in
//! 64 bits.

use std::mem::take;

use crate::analysis::{Poly, Sums, is_small};
use crate::collections::SortedMap;
use crate::ir::{Address, BinaryOp, Body, Builder, Const, Kernel, Operand, Scalar, Space};

/// The furthest that an index is from the one that it is written from.
const MAX_DISTANCE: i128 = 1 << 20;

pub(super) fn run(kernel: Kernel) -> Kernel {
    let sums = Sums::of(&kernel);
    let (b, body) = Builder::rebuild(kernel);
    let anchors = SortedMap::new();
    let mut offsets = Offsets { b, sums, anchors };
    offsets.b.kernel.body = offsets.list(body);
    offsets.b.kernel
}

/// An index's type, whether it is into a buffer, and its sum without the constant term.
type AnchorKey = (Scalar, bool, Poly);

struct Offsets {
    b: Builder,
    sums: Sums,
    /// The first index in scope of each kind, and its constant term.
    anchors: SortedMap<AnchorKey, (Operand, i128)>,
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
            stmt.kind
                .for_each_address_mut(&mut |at| own.extend(self.rewrite(at)));
            self.b.kernel.body.push(stmt);
        }
        for key in &own {
            self.anchors.remove(key);
        }
        self.b.close()
    }

    /// Returns the key if this index is the first of its kind.
    fn rewrite(&mut self, at: &mut Address) -> Option<AnchorKey> {
        let (kernel, ty) = (&self.b.kernel, self.b.ty(at.index));
        let is_buffer = matches!(kernel.memories[at.memory].space, Space::Buffer { .. });
        if at.index.constant().is_some()
            || (ty == Scalar::U32 && !is_small(kernel, at.memory, at.ty.size()))
        {
            return None;
        }
        let sum = self.sums.sum(kernel, at.index);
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
}

//! Superword-level parallelism for 16-bit floats. It follows [`vectorize`](crate::opt::vectorize),
//! which takes loaded words apart and puts stored ones together.
//!
//! From each word that is put together, the pass walks up both sides' operations while they are
//! alike, and does each two at once. With `a` and `b` loaded as words:
//!
//! ```text
//! (a.low + b.low) | (a.high + b.high) << 16   =>   pairwise add a b
//! ```
//!
//! It also drops the shifts and masks that an instruction does for itself. Statements change in
//! place and keep every bit that is read, so the definitions that were collected beforehand stay true.

use super::LOW;
use crate::analysis::Ssa;
use crate::collections::HashedMap;
use crate::ir::math::Math;
use crate::ir::{BinaryOp, Builder, Kernel, Op, Operand, Scalar, Side, StmtKind};
use crate::opt::remove_dead_code;
use crate::transform::rewrite;

/// The longest chain of operations that is paired.
const MAX_DEPTH: u32 = 64;

pub(crate) fn pair(kernel: Kernel) -> Kernel {
    let sides = Sides(Ssa::of(&kernel));
    let mut kernel = rewrite::statements(kernel, |b, stmt| {
        match stmt {
            StmtKind::Let(_, op) => *op = sides.improved(b, *op).unwrap_or(*op),
            StmtKind::Store(at, a) if at.ty == Scalar::U16 => *a = sides.unmasked(*a),
            _ => {}
        }
        None
    });
    remove_dead_code(&mut kernel);
    kernel
}

struct Sides(Ssa);

/// The word that has been made for each two sides.
type Joined = HashedMap<(Operand, Operand), Operand>;

impl Sides {
    fn improved(&self, b: &mut Builder, op: Op) -> Option<Op> {
        match op {
            Op::Unpack(half, Side::Low, a) => {
                let (word, side) = self.locate(a);
                Some(Op::Unpack(half, side, word))
            }
            // Each is masked where it is made, so nothing reads its high side yet.
            Op::Pairwise(half, operator, x, y) => Some(Op::Pairwise(
                half,
                operator,
                self.unmasked(x),
                self.unmasked(y),
            )),
            Op::Binary(BinaryOp::And, a, mask) if mask == LOW.into() && self.is_low_only(a) => {
                self.0.op(a)
            }
            Op::Binary(BinaryOp::Or, x, y) => {
                let (low, high) = self.assembled(x, y).or_else(|| self.assembled(y, x))?;
                if let Some(word) = self.whole([low, high]) {
                    return Some(Op::Bitcast(word));
                }
                self.both(b, [low, high], 0, &mut Joined::default())
            }
            _ => None,
        }
    }

    /// If `low | shifted` puts a word together, the words whose low sides it takes.
    fn assembled(&self, low: Operand, shifted: Operand) -> Option<(Operand, Operand)> {
        let Op::Binary(BinaryOp::Shl, high, count) = self.0.op(shifted)? else {
            return None;
        };
        (count == 16u32.into() && self.is_low_only(low)).then_some((low, high))
    }

    /// Whether `a` is a `u32` whose high side is zero.
    fn is_low_only(&self, a: Operand) -> bool {
        self.unmasked(a) != a
            || matches!(self.0.op(a), Some(Op::Pack(_, _, high)) if high == 0f32.into())
    }

    /// A word with the same low side as `a`.
    fn unmasked(&self, mut a: Operand) -> Operand {
        while let Some(Op::Binary(BinaryOp::And, word, mask)) = self.0.op(a)
            && mask == LOW.into()
        {
            a = word;
        }
        a
    }

    /// Where the low side of the `u32` `a` comes from.
    fn locate(&self, a: Operand) -> (Operand, Side) {
        let a = self.unmasked(a);
        match self.0.op(a) {
            Some(Op::Binary(BinaryOp::Shr, word, count)) if count == 16u32.into() => {
                (word, Side::High)
            }
            _ => (a, Side::Low),
        }
    }

    /// One operation that computes the low sides of both words, if theirs are alike.
    fn both(
        &self,
        b: &mut Builder,
        [low, high]: [Operand; 2],
        depth: u32,
        joined: &mut Joined,
    ) -> Option<Op> {
        let (low, high) = (self.unmasked(low), self.unmasked(high));
        if low == high || depth == MAX_DEPTH {
            return None;
        }
        match (self.0.op(low)?, self.0.op(high)?) {
            (Op::Pack(half, x, _), Op::Pack(other, y, _)) if half == other => {
                Some(Op::Pack(half, x, y))
            }
            (Op::Pairwise(half, op, x0, y0), Op::Pairwise(other, other_op, x1, y1))
                if (half, op) == (other, other_op) =>
            {
                let x = self.join(b, [x0, x1], depth + 1, joined);
                let y = self.join(b, [y0, y1], depth + 1, joined);
                Some(Op::Pairwise(half, op, x, y))
            }
            _ => None,
        }
    }

    /// The word that these two were taken from, as its low and its high side.
    fn whole(&self, [low, high]: [Operand; 2]) -> Option<Operand> {
        let (word, side) = self.locate(low);
        (side == Side::Low && self.locate(high) == (word, Side::High)).then_some(word)
    }

    /// The word that is made of the low sides of these two.
    fn join(
        &self,
        b: &mut Builder,
        [low, high]: [Operand; 2],
        depth: u32,
        joined: &mut Joined,
    ) -> Operand {
        if let Some(word) = self.whole([low, high]) {
            return word;
        }
        if let Some(&word) = joined.get(&(low, high)) {
            return word;
        }
        let word = match self.both(b, [low, high], depth, joined) {
            Some(op) => b.op(Scalar::U32, op),
            None => {
                let (low, high) = (b.and(low, LOW), b.shl(high, 16u32));
                b.or(low, high)
            }
        };
        *joined.get_or_insert_with((low, high), || word)
    }
}

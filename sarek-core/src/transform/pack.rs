//! Builds one wide access for several neighbouring scalars. Four `u8`s become one `u32`, with
//! shifts and masks to take them apart. The caller sees to alignment and bounds.

use crate::collections::CollectVec;
use crate::ir::math::Math;
use crate::ir::{Address, Builder, Const, Operand, Scalar, StmtKind};

/// The most bytes in one access, and what every binding and shared array is aligned to.
pub(crate) const MAX_BYTES: u32 = 16;

/// The scalars of one size in an aligned run of 4, 8 or 16 bytes.
pub(crate) struct Run {
    /// The first scalar, which may be one that nothing wants.
    pub start: Address,
    /// How many scalars the run has room for.
    pub len: u32,
    /// The position and type of each that is wanted.
    pub parts: Vec<(u32, Scalar)>,
}

impl Run {
    /// The address of the words that hold the run, and how many scalars each of those holds.
    fn words(&self, b: &mut Builder) -> (Address, u32) {
        let own = self.parts[0].1;
        let ty = match own.size() {
            1 | 2 => Scalar::U32,
            _ if self.parts.iter().all(|part| part.1 == own) => own,
            _ => own.unsigned(),
        };
        let per_word = ty.size() / own.size();
        let index = match per_word {
            1 => self.start.index,
            _ => b.shr(self.start.index, per_word.trailing_zeros()),
        };
        (
            Address {
                ty,
                index,
                ..self.start
            },
            per_word,
        )
    }

    /// Reads each part, as its [widened](Scalar::widened) type.
    pub fn load(&self, b: &mut Builder) -> Vec<Operand> {
        let (at, per_word) = self.words(b);
        let word = |_| b.kernel.new_value(at.ty);
        let words: Vec<_> = (0..self.len / per_word).map(word).collect_vec();
        b.push(StmtKind::LoadWide(words.clone(), at));
        let part = |&(position, ty): &(u32, Scalar)| {
            let word = b.bitcast(words[(position / per_word) as usize].into(), ty.widened());
            let below = position % per_word * ty.bits();
            if per_word == 1 {
                word
            } else if ty.is_signed() {
                let top = b.shl(word, 32 - ty.bits() - below);
                b.shr(top, 32 - ty.bits())
            } else {
                let low = b.shr(word, below);
                b.and(low, Const::max(ty).bits() as u32)
            }
        };
        self.parts.iter().map(part).collect_vec()
    }

    /// Writes one operand to each part. The parts fill the run, in order.
    pub fn store(&self, b: &mut Builder, operands: &[Operand]) {
        let (at, per_word) = self.words(b);
        let narrow = self.parts[0].1.unsigned();
        let word = |operands: &[Operand]| {
            if let [whole] = *operands {
                return b.bitcast(whole, at.ty);
            }
            let parts = operands.iter().rev().map(|&operand| {
                let bits = b.cast(operand, Scalar::U32);
                b.and(bits, Const::max(narrow).bits() as u32)
            });
            let parts: Vec<_> = parts.collect_vec();
            parts[1..].iter().fold(parts[0], |above, &part| {
                let above = b.shl(above, narrow.bits());
                b.or(above, part)
            })
        };
        let words = operands.chunks(per_word as usize).map(word).collect_vec();
        b.push(StmtKind::StoreWide(at, words));
    }
}

//! Multiplies with `mma.sync`, 16 rows by 8 columns by 32 bytes of `k` at a time. `ldmatrix` reads four
//! matrices of 8 lines by 16 bytes, of which each thread names one line.

use super::consumer::{Left, Part, Staged};
use super::{define, vector};
use crate::collections::CollectVec;
use crate::ir::math::Math;
use crate::ir::{Axis, Builder, Const, Input, Operand, Scalar, StmtKind};

/// Reads 16 rows or columns by 32 bytes of `k`.
struct Reader {
    staged: Staged,
    /// The address of the thread's line, at the first `k` of the panels.
    address: Operand,
}

impl Reader {
    /// The tensor cores want the halves of a left factor's rows first, and of a right factor's `k` first.
    fn new(b: &mut Builder, staged: Staged, side: usize, first_outer: Operand) -> Self {
        let panels = staged.panels;
        let thread = b.input(Input::ThreadId(Axis::X));
        let halves = [3u32, 4].map(|bit| {
            let shifted = b.shr(thread, bit);
            b.and(shifted, 1u32)
        });
        let (outer, depth) = (
            b.mul(halves[side], 8u32),
            b.mul(halves[1 - side], 16 / panels.size),
        );
        let outer = b.add(first_outer, outer);
        let [line, byte] = panels.locate(b, outer, depth);
        let own = b.and(thread, 7u32);
        let line = b.add(line, own);
        let address = panels.advance(b, staged.start, [line, byte]);
        Self { staged, address }
    }

    fn read(&self, b: &mut Builder, outer: u32, depth: u32) -> Vec<Operand> {
        let Staged { panels, first, .. } = self.staged;
        let distance = panels.locate(b, outer, first + depth);
        let address = panels.advance(b, self.address, distance);
        let transposes = if panels.is_k_major { "" } else { ".trans" };
        let text = format!(
            "ldmatrix.sync.aligned.m8n8.x4{transposes}.shared.b16 {}, [#4];",
            vector(0..4)
        );
        define(b, text, &[Scalar::U32; 4], &[address])
    }
}

pub(super) fn multiply(b: &mut Builder, part: &Part) {
    let (format, n) = (part.product.format, part.product.shape[1]);
    let (sum_type, factor_type) = part.type_names();
    let text = format!(
        "mma.sync.aligned.m16n8k{}.row.col.{sum_type}.{factor_type}.{factor_type}.{sum_type} {}, {}, {}, {};",
        format.depth_step(),
        vector(0..4),
        vector(4..8),
        vector(8..10),
        vector(10..14),
    );
    let right = Reader::new(b, part.right, 1, 0u32.into());
    for depth in (0..part.depth).step_by(format.depth_step() as usize) {
        let left = (0..part.bands()).map(|band| match part.left {
            Left::Registers(fragment, first) => {
                part.held_words(b, fragment, band, first + depth).to_vec()
            }
            Left::Staged(staged) => {
                let row = b.mul(part.warp, 16u32);
                let row = b.add(row, band * part.band_pitch());
                Reader::new(b, staged, 0, row).read(b, 0, depth)
            }
        });
        let left = left.collect_vec();
        for column in (0..n).step_by(16) {
            let words = right.read(b, column, depth);
            for (nth, right) in (column / 8..).zip(words.chunks(2)) {
                for (band, left) in (0..).zip(&left) {
                    let sums = part.sums(b, band, nth);
                    let before = sums.map(|at| match part.accumulates || depth > 0 {
                        true => b.load(at),
                        false => Const::zero(at.ty).into(),
                    });
                    let operands = [left, right, &before].concat();
                    for (at, after) in
                        sums.into_iter()
                            .zip(define(b, &text, &[format.sum(); 4], &operands))
                    {
                        b.push(StmtKind::Store(at, after));
                    }
                }
            }
        }
    }
}

//! A product as plain loops, in which each thread adds up the terms of its own entries in order of k.
//!
//! A chunk's entries are converted to the type of the sum once, as they go to shared memory. The left
//! factor's chunk is row-major. In the right factor's, each row lists the columns by the thread that
//! holds them, so a thread reads neighbours along both axes that it walks:
//!
//! ```text
//! column    0 1 8 9 ..  2 3 10 11 ..  4 5 12 13 ..  6 7 14 15 ..
//! ```
//!
//! A thread takes [`TERMS`] terms at a time, and keeps those of a few rows in registers while it goes along
//! its columns. For a GPU that is unrolled, so the sums stay in registers. For the CPU it is a short loop that
//! rustc vectorises.
//!
//! **Subnormals.** A driver that flushes them in `fma` would need a [guard](crate::legalize::ieee) on every
//! term. Instead, each entry is tested once as it is staged, and each sum as the product starts. Until the
//! block has met a tiny number, every product and sum is *coarse* in the guard's sense, and needs none.

use super::products::{Limits, Multiplier, Scratch};
use super::staging::{Held, Piece, Position, Source, by_axis, contiguous_axis};
use super::{counted, entry, for_each, layout_of, stepped};
use crate::collections::{CollectVec, MapEach};
use crate::ir::math::{Math, shifted};
use crate::ir::{
    Address, Axis, Builder, Const, Half, Input, LoopHints, MemoryInfo, Op, Operand, Product,
    Scalar, Side, Space, StmtKind, Subnormals, TileFormat, TileLayout, Window,
};
use crate::target::Target;

/// The terms that a thread adds to a sum at a time.
const TERMS: u32 = 4;

/// The words that follow a line of a chunk, so that threads read different banks.
const PADDING: u32 = 4;

/// The bits of 2^-40. A product of two numbers that are no smaller is coarse.
const LEAST_SAFE: u32 = (127 - 40) << 23;

#[derive(Clone, Copy)]
pub(super) struct Loops {
    product: Product,
    layout: TileLayout,
    /// A chunk's rows of the left factor, and its length along k.
    chunk: [u32; 2],
    /// Whether the sums are in registers, so that only constants may index them.
    is_unrolled: bool,
    /// The `fma` that adds a term, if any does. Only in `F32` does that change the result.
    fma: Option<Subnormals>,
    /// A shared word that says whether the block has met a tiny number, if that matters.
    met_tiny: Option<Address>,
}

impl Loops {
    /// Chooses the largest chunk within the limits. It has all the rows, unless not even one group of terms
    /// then fits.
    pub fn plan(
        b: &mut Builder,
        product: &Product,
        target: &Target,
        limits: Limits,
        scratch: &mut Scratch,
    ) -> Self {
        let [m, n, _] = product.shape;
        let (is_gpu, faults) = (target.simt.is_some(), target.driver.floats.f32);
        let is_exact = product.format == TileFormat::F32;
        let is_guarded = is_exact && faults.flushes_fma && !b.kernel.fast_math;
        let fma = if is_exact && !is_guarded {
            Some(Subnormals::Kept)
        } else {
            let is_fast = is_gpu && !faults.splits_fma && product.format.sum().is_float();
            (is_exact || is_fast).then_some(Subnormals::MayFlush)
        };
        let mut loops = Self {
            product: *product,
            layout: layout_of(b, [m, n]),
            chunk: [m, TERMS],
            is_unrolled: is_gpu,
            fma,
            met_tiny: is_guarded.then(|| scratch.flag(b)),
        };
        if loops.words() > limits.words {
            loops.chunk[0] = b.kernel.signature.block[0] / 2;
        }
        let rows = loops.chunk[0];
        let words = |depth| Self::words_of([rows, n, depth]);
        loops.chunk[1] = limits.depth(product, TERMS, &words);
        loops
    }

    /// The words from one row of each factor's chunk to the next.
    fn pitches(n: u32, depth: u32) -> [u32; 2] {
        [depth + PADDING, n + 5 * PADDING]
    }

    fn words_of([rows, n, depth]: [u32; 3]) -> u32 {
        let [left, right] = Self::pitches(n, depth);
        rows * left + depth * right
    }

    fn pitch(&self, side: usize) -> u32 {
        Self::pitches(self.product.shape[1], self.chunk[1])[side]
    }

    /// The words from a factor's first to the entry in this row and column.
    fn distance(&self, b: &mut Builder, side: usize, [row, column]: [Operand; 2]) -> Operand {
        let above = b.mul(row, self.pitch(side));
        if side == 0 {
            return b.add(above, column);
        }
        let (pair, member) = (b.shr(column, 1u32), b.and(column, 1u32));
        let (thread, nth_pair) = (b.and(pair, 3u32), b.shr(pair, 2u32));
        let others = b.mul(thread, self.layout.held()[1] + PADDING);
        let own = b.mul(nth_pair, 2u32);
        let before = b.add(others, own);
        let before = b.add(before, member);
        b.add(above, before)
    }

    fn place(&self, b: &mut Builder, stage: Address, side: usize, position: Position) -> Address {
        let first = shifted(b, stage, side as u32 * self.chunk[0] * self.pitch(0));
        [position.origin, position.offset]
            .into_iter()
            .fold(first, |at, part| {
                let distance = self.distance(b, side, part);
                shifted(b, at, distance)
            })
    }

    /// Runs `body` for each number below `count`: unrolled on a GPU, and in a loop on the CPU.
    fn each(&self, b: &mut Builder, count: u32, body: &mut dyn FnMut(&mut Builder, Operand)) {
        for_each(b, count, self.is_unrolled, body);
    }

    fn put_entry(&self, b: &mut Builder, at: Address, value: Operand) {
        let number = widen(b, self.product.format, value);
        let bits = b.bitcast(number, Scalar::U32);
        b.push(StmtKind::Store(at, bits));
    }

    /// Sets the flag if any of these `f32`s' bits is tiny, and not zero.
    fn test(&self, b: &mut Builder, numbers: &[Operand]) {
        let Some(flag) = self.met_tiny else { return };
        let least = numbers.iter().fold(u32::MAX.into(), |least, &bits| {
            let doubled = b.shl(bits, 1u32);
            let below = b.sub(doubled, 1u32);
            b.at_most(least, below)
        });
        let is_tiny = b.lt(least, 2 * LEAST_SAFE - 1);
        b.when(is_tiny, |b| {
            b.push(StmtKind::AtomicStore(flag, 1u32.into()))
        });
    }

    fn put_pieces(&self, b: &mut Builder, stage: Address, side: usize, pieces: &[Piece]) {
        let axis = contiguous_axis(&self.product.factors[side]);
        for piece in pieces {
            let entries = piece.entries(b, self.product.format.scalar());
            b.when(piece.is_inside, |b| {
                for (nth, value) in (0u32..).zip(entries) {
                    let mut position = piece.position;
                    position.offset[axis] = b.add(position.offset[axis], nth);
                    let at = self.place(b, stage, side, position);
                    self.put_entry(b, at, value);
                }
            });
        }
        let words = pieces.iter().flat_map(|piece| &piece.words);
        self.test(b, &words.copied().collect_vec());
    }

    fn put_held(&self, b: &mut Builder, stage: Address, side: usize, held: &Held) {
        let layout = held.layout;
        let origin = [0, 1].map_each(|axis| layout.origin(b, axis));
        self.each(b, layout.held()[1], &mut |b, column| {
            let position = layout.position(b, 1, column);
            let has_column = held.has(b, 1, position);
            let mut numbers = Vec::new();
            self.each(b, layout.held()[0], &mut |b, row| {
                let position = layout.position(b, 0, row);
                let has_row = held.has(b, 0, position);
                let is_inside = b.and(has_row, has_column);
                let value = held.entry(b, [row, column]);
                numbers.extend(self.met_tiny.map(|_| b.bitcast(value, Scalar::U32)));
                b.when(is_inside, |b| {
                    let offset = [layout.offset(b, 0, row), layout.offset(b, 1, column)];
                    let position = held.in_chunk(b, Position { origin, offset });
                    let at = self.place(b, stage, side, position);
                    self.put_entry(b, at, value);
                });
            });
            self.test(b, &numbers);
        });
    }

    /// For the CPU, where each thread takes whole lines along the axis that has the smaller stride.
    fn put_window(&self, b: &mut Builder, stage: Address, side: usize, window: &Window) {
        let ([rows, depth], threads) = (self.chunk, b.kernel.signature.block[0]);
        let shape = [[rows, depth], [depth, self.product.shape[1]]][side];
        let is_row_major = b.le(window.stride[1], window.stride[0]);
        let arranged = |b: &mut Builder, pair: [Operand; 2]| {
            [0, 1].map_each(|axis| b.select(is_row_major, pair[axis], pair[1 - axis]))
        };
        let [lines, len] = arranged(b, shape.map_each(Operand::from));
        let thread = b.input(Input::ThreadId(Axis::X));
        let end = b.add(lines, threads - 1);
        let ahead = b.sub(end, thread);
        let own_lines = b.div(ahead, threads);
        counted(b, own_lines, LoopHints::FINITE, &mut |b, nth| {
            let before = b.mul(nth, threads);
            let line = b.add(before, thread);
            counted(b, len, LoopHints::FINITE, &mut |b, along| {
                let origin = arranged(b, by_axis(1, line, along));
                let value = read(b, window, origin);
                let distance = self.distance(b, side, origin);
                let at = shifted(b, stage, side as u32 * rows * self.pitch(0));
                let at = shifted(b, at, distance);
                self.put_entry(b, at, value);
            });
        });
    }

    fn add_term(&self, b: &mut Builder, [left, right, sum]: [Operand; 3]) -> Operand {
        if let Some(subnormals) = self.fma {
            return b.op(Scalar::F32, Op::Fma(left, right, sum, subnormals));
        }
        let term = b.mul(left, right);
        b.add(sum, term)
    }

    fn add_terms(&self, b: &mut Builder, stage: Address, first_row: u32) {
        let (ty, layout) = (self.product.format.sum(), self.layout);
        let rows = layout.held()[0] * self.chunk[0] / self.product.shape[0];
        let first_nth = first_row / self.chunk[0] * rows;
        let group = 1
            << rows
                .trailing_zeros()
                .min(if self.is_unrolled { 3 } else { 1 });
        let zero = Operand::from(0u32);
        let [left, right] = [0, 1].map_each(|side| {
            let origin = by_axis(1 - side, layout.origin(b, side), zero);
            let offset = [zero; 2];
            self.place(b, stage, side, Position { origin, offset })
        });
        // The numbers that follow `at` in steps of `pitch`. The CPU's indices are wide, so that they cannot wrap.
        let index = if self.is_unrolled {
            Scalar::U32
        } else {
            Scalar::U64
        };
        let terms = |b: &mut Builder, mut at: Address, by: Operand, pitch: u32| {
            at.index = b.cast(at.index, index);
            let at = shifted(b, at, by);
            [0, 1, 2, 3].map_each(|term: u32| {
                let at = shifted(b, at, term * pitch);
                let bits = b.load(at);
                b.bitcast(bits, ty)
            })
        };
        counted(
            b,
            self.chunk[1] / TERMS,
            LoopHints::ROLLED,
            &mut |b, step| {
                let (before, above) = (b.mul(step, TERMS), b.mul(step, TERMS * self.pitch(1)));
                let (left, right) = (shifted(b, left, before), shifted(b, right, above));
                self.each(b, rows / group, &mut |b, nth_group| {
                    let first = b.mul(nth_group, group);
                    let rows = (0..group).map(|row| {
                        let nth = b.add(first, row);
                        let offset = layout.offset(b, 0, nth);
                        let above = b.mul(offset, self.pitch(0));
                        let nth = b.add(nth, first_nth);
                        let mut sums = entry(b, self.product.sum, layout, nth, 0u32);
                        sums.index = b.cast(sums.index, index);
                        (sums, terms(b, left, above, 1))
                    });
                    let rows = rows.collect_vec();
                    self.each(b, layout.held()[1], &mut |b, column| {
                        let rights = terms(b, right, column, self.pitch(1));
                        for &(sums, lefts) in &rows {
                            let at = shifted(b, sums, column);
                            let mut sum = b.load(at);
                            for (left, right) in lefts.into_iter().zip(rights) {
                                sum = self.add_term(b, [left, right, sum]);
                            }
                            b.push(StmtKind::Store(at, sum));
                        }
                    });
                });
            },
        );
    }

    /// Guards take so many registers that the sums would be spilled on the usual path too. So this path copies
    /// the sums to memory, and loops over them.
    fn add_guarded_terms(&self, b: &mut Builder, stage: Address, first_row: u32) {
        let len = self.layout.fragment_len();
        let memory = b.kernel.memories.push(MemoryInfo {
            name: "guarded_sums".into(),
            space: Space::Private(Scalar::F32, len),
        });
        let (own, index) = (self.product.sum, 0u32.into());
        let sum = Address {
            memory,
            index,
            ..own
        };
        let copy = |b: &mut Builder, from: Address, to: Address| {
            for nth in 0..len {
                let (from, to) = (shifted(b, from, nth), shifted(b, to, nth));
                let value = b.load(from);
                b.push(StmtKind::Store(to, value));
            }
        };
        let guarded = Self {
            product: Product {
                sum,
                ..self.product
            },
            is_unrolled: false,
            fma: Some(Subnormals::Kept),
            ..*self
        };
        copy(b, own, sum);
        guarded.add_terms(b, stage, first_row);
        copy(b, sum, own);
    }
}

impl Multiplier for Loops {
    fn chunk(&self) -> [u32; 2] {
        self.chunk
    }

    fn words(&self) -> u32 {
        Self::words_of([self.chunk[0], self.product.shape[1], self.chunk[1]])
    }

    fn start(&self, b: &mut Builder) {
        if self.met_tiny.is_some() {
            let sums = (0..self.layout.fragment_len()).map(|nth| {
                let at = shifted(b, self.product.sum, nth);
                let sum = b.load(at);
                b.bitcast(sum, Scalar::U32)
            });
            let sums = sums.collect_vec();
            self.test(b, &sums);
        }
    }

    fn put(&self, b: &mut Builder, stage: Address, side: usize, source: &Source) {
        match source {
            Source::Window(window) => self.put_window(b, stage, side, window),
            Source::Pieces(pieces) => self.put_pieces(b, stage, side, pieces),
            Source::Held(held) => self.put_held(b, stage, side, held),
        }
    }

    fn multiply(&self, b: &mut Builder, stage: Address, first_row: u32) {
        let Some(flag) = self.met_tiny else {
            return self.add_terms(b, stage, first_row);
        };
        let met_tiny = b.op(Scalar::U32, Op::AtomicLoad(flag));
        let is_safe = b.equal(met_tiny, 0u32);
        b.branch(
            is_safe,
            |b| self.add_terms(b, stage, first_row),
            |b| self.add_guarded_terms(b, stage, first_row),
        );
    }
}

/// An entry of a window, or zero beyond the window's extents.
fn read(b: &mut Builder, window: &Window, position: [Operand; 2]) -> Operand {
    let value = b.local(window.at.ty, None);
    b.set(value, Const::zero(window.at.ty));
    let [has_row, has_column] = [0, 1].map_each(|axis| b.lt(position[axis], window.extent[axis]));
    let exists = b.and(has_row, has_column);
    b.when(exists, |b| {
        let row = stepped(b, window.at, window, 0, position[0]);
        let at = stepped(b, row, window, 1, position[1]);
        let loaded = b.load(at);
        b.set(value, loaded);
    });
    b.get(value)
}

/// An entry as the type of the sum.
fn widen(b: &mut Builder, format: TileFormat, entry: Operand) -> Operand {
    let unpack = |b: &mut Builder, half, bits| b.op(Scalar::F32, Op::Unpack(half, Side::Low, bits));
    match format {
        TileFormat::F32 => entry,
        TileFormat::I8 | TileFormat::U8 => b.cast(entry, format.sum()),
        TileFormat::Tf32 => {
            let bits = b.bitcast(entry, Scalar::U32);
            let kept = b.and(bits, !0x1fffu32);
            b.bitcast(kept, Scalar::F32)
        }
        TileFormat::F16 | TileFormat::Bf16 => {
            let bits = b.cast(entry, Scalar::U32);
            unpack(b, format.half().expect("both are halves"), bits)
        }
        // It is the upper byte of an `f16`.
        TileFormat::E5m2 => {
            let bits = b.cast(entry, Scalar::U32);
            let bits = b.shl(bits, 8u32);
            unpack(b, Half::F16, bits)
        }
        // With its fields aligned to those of an `f16`, the exponent's bias is 8 too large.
        TileFormat::E4m3 => {
            let bits = b.cast(entry, Scalar::U32);
            let magnitude = b.and(bits, 0x7fu32);
            let sign = b.xor(bits, magnitude);
            let (high, low) = (b.shl(sign, 8u32), b.shl(magnitude, 7u32));
            let bits = b.or(high, low);
            let small = unpack(b, Half::F16, bits);
            let number = b.mul(small, 256f32);
            let is_nan = b.equal(magnitude, 0x7fu32);
            b.select(is_nan, f32::NAN, number)
        }
    }
}

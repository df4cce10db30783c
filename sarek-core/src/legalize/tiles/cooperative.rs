//! A product on [cooperative matrices](crate::ir::MatrixType).
//!
//! The sum is cut into matrices, which are dealt in turn to a grid of subgroups. That grid is as square as
//! it can be, since a subgroup loads a matrix of a factor for each of its rows and each of its columns:
//!
//! ```text
//! 0 1 0 1     the subgroup that accumulates each matrix
//! 2 3 2 3
//! ```
//!
//! A chunk keeps its source's order in shared memory, with 16 bytes after each line to avoid bank conflicts.
//! Every access to it is 16 bytes wide, since under Vulkan an array has one type. 8-bit floats become `f16`s
//! on the way.
//!
//! No language says which thread holds which entry of a matrix. So the [`Accumulators`] start from zero,
//! and at the end they go through shared memory a *slab* at a time, to be added to the threads' fragments.

use super::products::{Limits, Multiplier};
use super::staging::{Held, Piece, Position, Source, by_axis, contiguous_axis};
use super::transfers::{exchange, join};
use super::{entry, for_each, layout_of, load_wide};
use crate::collections::{CollectVec, MapEach};
use crate::ir::math::{Math, shifted};
use crate::ir::{
    Address, Axis, BinaryOp, Builder, Const, Entry, Input, Local, MatrixType, Op, Operand, Order,
    PIECE_BYTES, Product, Scalar, StmtKind, SubgroupInput, TileFormat,
};
use crate::target::TileSupport;

const PIECE_WORDS: u32 = PIECE_BYTES / 4;

/// An `E4m3` becomes an `f16` that is 2^8 times too small, so a sum is this many times too small.
const E4M3_SCALE: f32 = 65536.0;

/// How a sum's matrices are dealt to the subgroups.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Dealing {
    /// The left factor of one product of matrices.
    ty: MatrixType,
    /// The rows and columns of subgroups.
    subgroups: [u32; 2],
    /// The rows and columns of matrices that each subgroup has.
    each: [u32; 2],
    is_e4m3: bool,
}

/// The matrices of one sum.
#[derive(Clone)]
pub(super) struct Accumulators {
    pub dealing: Dealing,
    /// The fragment that they are added to.
    pub sum: Address,
    /// The subgroup's matrices, row by row.
    matrices: Vec<Local>,
}

fn divisors(number: u32) -> impl DoubleEndedIterator<Item = u32> {
    (1..=number).filter(move |divisor| number.is_multiple_of(*divisor))
}

/// Declares this many matrices, and fills them with zeros.
fn zeros(b: &mut Builder, ty: MatrixType, count: u32) -> Vec<Local> {
    let fill = Op::MatrixFill(ty, Const::zero(ty.entry.scalar()).into());
    let matrices = (0..count).map(|_| {
        let (matrix, zeros) = (
            b.local(Scalar::U32, Some(ty.role.name())),
            b.op(Scalar::U32, fill),
        );
        b.set(matrix, zeros);
        matrix
    });
    matrices.collect_vec()
}

impl Dealing {
    /// There is none if the target has no matrices for the product, or if its least chunk or slab takes
    /// more shared memory than `words`.
    pub fn of(product: &Product, threads: u32, support: &TileSupport, words: u32) -> Option<Self> {
        let ty = support.matrix(match product.format {
            TileFormat::F16 | TileFormat::E4m3 | TileFormat::E5m2 => Entry::F16,
            TileFormat::Bf16 => Entry::Bf16,
            TileFormat::I8 => Entry::I8,
            TileFormat::F32 | TileFormat::Tf32 | TileFormat::U8 => return None,
        })?;
        let lanes = support.subgroup_size?;
        let count = threads / lanes;
        let [down, across] =
            [0, 1].map_each(|axis| product.shape[axis] / u32::from(ty.shape[axis]));
        let dealings = divisors(count).filter_map(|columns| {
            let rows = count / columns;
            (down.is_multiple_of(rows) && across.is_multiple_of(columns)).then_some(Self {
                ty,
                subgroups: [rows, columns],
                each: [down / rows, across / columns],
                is_e4m3: product.format == TileFormat::E4m3,
            })
        });
        let loads = |it: &Self| it.each[0] * it.side(0) + it.each[1] * it.side(1);
        let dealing = dealings.min_by_key(loads)?;
        let has_whole_pieces = |side: usize| {
            let line = ty.product()[side].extent()[contiguous_axis(&product.factors[side])];
            (line * ty.entry.scalar().size()).is_multiple_of(PIECE_BYTES)
        };
        let suits = threads.is_multiple_of(lanes)
            && has_whole_pieces(0)
            && has_whole_pieces(1)
            && dealing.slab_words([1, 1]) <= words
            && dealing.chunk_words(product, product.format.depth_step()) <= words;
        suits.then_some(dealing)
    }

    /// lavapipe emulates matrices of this size, and takes minutes to compile a few hundred products.
    fn is_emulated(self) -> bool {
        self.ty.shape == [8; 3]
    }

    /// A matrix's m, n or k.
    fn side(self, axis: usize) -> u32 {
        self.ty.shape[axis].into()
    }

    /// The rows or columns from one of a subgroup's matrices to its next.
    fn period(self, axis: usize) -> u32 {
        self.subgroups[axis] * self.side(axis)
    }

    /// The first row and column of the subgroup's first matrix.
    fn origin(self, b: &mut Builder) -> [Operand; 2] {
        let id = b.input(Input::Subgroup(SubgroupInput::Id));
        let row = b.div(id, self.subgroups[1]);
        // The first remainder changes nothing, and shows a driver that addresses do not wrap.
        [(row, 0), (id, 1)].map_each(|(number, axis)| {
            let number = b.binary(BinaryOp::Rem, number, self.subgroups[axis]);
            b.mul(number, self.side(axis))
        })
    }

    /// The words in a slab that has these rows and columns of each subgroup's matrices.
    fn slab_words(self, [rows, columns]: [u32; 2]) -> u32 {
        rows * self.period(0) * (columns * self.period(1) + PIECE_WORDS)
    }

    /// The lines of a factor's chunk, and the words from one to the next.
    fn lines(self, product: &Product, side: usize, depth: u32) -> [u32; 2] {
        let shape = by_axis(1 - side, product.shape[side], depth);
        let axis = contiguous_axis(&product.factors[side]);
        let line_bytes = shape[axis] * self.ty.entry.scalar().size();
        [shape[1 - axis], line_bytes / 4 + PIECE_WORDS]
    }

    fn chunk_words(self, product: &Product, depth: u32) -> u32 {
        let words = |side| self.lines(product, side, depth).iter().product::<u32>();
        words(0) + words(1)
    }
}

impl Accumulators {
    pub fn zeros(b: &mut Builder, dealing: Dealing, sum: Address) -> Self {
        let matrices = zeros(
            b,
            dealing.ty.product()[2],
            dealing.each[0] * dealing.each[1],
        );
        Self {
            dealing,
            sum,
            matrices,
        }
    }

    fn matrix(&self, [row, column]: [u32; 2]) -> Local {
        self.matrices[(row * self.dealing.each[1] + column) as usize]
    }

    /// Adds the product of a column of matrices and a row of them.
    fn add(&self, b: &mut Builder, [lefts, rights]: &[Vec<Operand>; 2]) {
        for (row, &left) in (0..).zip(lefts) {
            for (column, &right) in (0..).zip(rights) {
                let matrix = self.matrix([row, column]);
                let before = b.get(matrix);
                let after = Op::MatrixMulAdd(self.dealing.ty, left, right, before);
                let after = b.op(Scalar::U32, after);
                b.set(matrix, after);
            }
        }
    }

    /// The rows and columns of each subgroup's matrices in a slab, and the slab's words. It is as tall as
    /// `most` words allow, since each thread has entries in few rows, and as wide as the `free` words do.
    pub fn slab(&self, free: u32, most: u32) -> ([u32; 2], u32) {
        let dealing = self.dealing;
        let rows = divisors(dealing.each[0]).rfind(|&rows| dealing.slab_words([rows, 1]) <= most);
        let rows = rows.unwrap_or(1);
        let fits = |columns: &u32| dealing.slab_words([rows, *columns]) <= free;
        let slab = [rows, divisors(dealing.each[1]).rfind(fits).unwrap_or(1)];
        (slab, dealing.slab_words(slab))
    }

    /// Adds the matrices to the fragments.
    pub fn finish(&self, b: &mut Builder, words: Address, slab: [u32; 2]) {
        let dealing = self.dealing;
        let shape = [0, 1].map_each(|axis| slab[axis] * dealing.period(axis));
        let pitch = shape[1] + PIECE_WORDS;
        let [row, column] = dealing.origin(b);
        let above = b.mul(row, pitch);
        let own = b.add(above, column);
        let own = shifted(b, words, own);
        for down in 0..dealing.each[0] / slab[0] {
            for across in 0..dealing.each[1] / slab[1] {
                b.push(StmtKind::Barrier);
                for nth in 0..slab[0] * slab[1] {
                    let (i, j) = (nth / slab[1], nth % slab[1]);
                    let matrix = b.get(self.matrix([down * slab[0] + i, across * slab[1] + j]));
                    let at = shifted(
                        b,
                        own,
                        i * dealing.period(0) * pitch + j * dealing.period(1),
                    );
                    let (ty, order) = (dealing.ty.product()[2], Order::RowMajor);
                    b.push(StmtKind::MatrixStore(ty, order, at, pitch.into(), matrix));
                }
                b.push(StmtKind::Barrier);
                self.add_slab(b, words, [down * shape[0], across * shape[1]], shape);
            }
        }
    }

    /// Adds the entries that the thread holds, of the slab that starts at this row and column.
    fn add_slab(&self, b: &mut Builder, words: Address, first: [u32; 2], shape: [u32; 2]) {
        let tile = [0, 1].map_each(|axis| self.dealing.each[axis] * self.dealing.period(axis));
        let (layout, band) = (layout_of(b, tile), b.kernel.signature.block[0] / 2);
        let column = layout.origin(b, 1);
        let (piece, within) = (b.and(column, PIECE_WORDS), b.and(column, 2u32));
        let is_upper = b.unequal(within, 0u32);
        for nth_row in 2 * (first[0] / band)..2 * (first[0] + shape[0]).div_ceil(band) {
            let row = layout.position(b, 0, nth_row.into());
            let row = b.sub(row, first[0]);
            let is_inside = match shape[0].is_multiple_of(band) {
                true => true.into(),
                false => b.lt(row, shape[0]),
            };
            b.when(is_inside, |b| {
                let above = b.mul(row, shape[1] + PIECE_WORDS);
                let before = b.add(above, piece);
                let start = shifted(b, words, before);
                for pair in 0..shape[1] / 8 {
                    let at = shifted(b, start, 8 * pair);
                    let piece = load_wide(b, at, PIECE_WORDS);
                    for member in 0..2 {
                        let bits = b.select(is_upper, piece[member + 2], piece[member]);
                        let mut term = b.bitcast(bits, self.sum.ty);
                        if self.dealing.is_e4m3 {
                            term = b.mul(term, E4M3_SCALE);
                        }
                        let nth_column = first[1] / 4 + 2 * pair + member as u32;
                        let at = entry(b, self.sum, layout, nth_row, nth_column);
                        let before = b.load(at);
                        let after = b.add(before, term);
                        b.push(StmtKind::Store(at, after));
                    }
                }
            });
        }
    }
}

pub(super) struct Cooperative {
    product: Product,
    accumulators: Accumulators,
    /// A chunk's length along k.
    depth: u32,
    /// In a loop, the matrices of each step are multiplied while the next step's are loaded, even across chunks.
    /// These hold them meanwhile, and start as zeros.
    carried: Option<[Vec<Local>; 2]>,
}

impl Cooperative {
    pub fn plan(
        b: &mut Builder,
        product: &Product,
        accumulators: Accumulators,
        limits: Limits,
        may_carry: bool,
    ) -> Self {
        let dealing = accumulators.dealing;
        let words = |depth| dealing.chunk_words(product, depth);
        let factor = |side: usize| zeros(b, dealing.ty.product()[side], dealing.each[side]);
        Self {
            product: *product,
            carried: (may_carry && !dealing.is_emulated()).then(|| [0, 1].map_each(factor)),
            depth: limits.depth(product, product.format.depth_step(), &words),
            accumulators,
        }
    }

    fn lines(&self, side: usize) -> [u32; 2] {
        (self.accumulators.dealing).lines(&self.product, side, self.depth)
    }

    /// The address of the piece that starts at this position.
    fn place(&self, b: &mut Builder, stage: Address, side: usize, position: Position) -> Address {
        let axis = contiguous_axis(&self.product.factors[side]);
        let per_word = 4 / self.accumulators.dealing.ty.entry.scalar().size();
        let first = shifted(
            b,
            stage,
            side as u32 * self.lines(0).iter().product::<u32>(),
        );
        [position.origin, position.offset]
            .into_iter()
            .fold(first, |at, part| {
                let above = b.mul(part[1 - axis], self.lines(side)[1]);
                // An origin may be negative.
                let along = b.cast(part[axis], Scalar::I32);
                let before = b.shr(along, per_word.ilog2());
                let at = shifted(b, at, above);
                shifted(b, at, before)
            })
    }

    /// Two entries as a word of 16-bit floats.
    fn word(&self, b: &mut Builder, [low, high]: [Operand; 2]) -> Operand {
        const BOTH: u32 = 0x0001_0001;
        let pair = join(b, low, high);
        match self.product.format {
            TileFormat::E5m2 => b.shl(pair, 8u32),
            // The fields move to those of an `f16`, whose bias is larger: see `E4M3_SCALE`.
            TileFormat::E4m3 => {
                let (signs, magnitudes) = (b.and(pair, 0x80 * BOTH), b.and(pair, 0x7f * BOTH));
                // Only a NaN carries, into what becomes the exponent's top bit.
                let carried = b.add(magnitudes, BOTH);
                let nans = b.and(carried, 0x80 * BOTH);
                let magnitudes = b.or(magnitudes, nans);
                let (signs, magnitudes) = (b.shl(signs, 8u32), b.shl(magnitudes, 7u32));
                b.or(signs, magnitudes)
            }
            _ => pair,
        }
    }

    /// The subgroup's matrices of both factors, for one step along k.
    fn load(&self, b: &mut Builder, stage: Address, step: Operand) -> [Vec<Operand>; 2] {
        let dealing = self.accumulators.dealing;
        let (origin, term) = (dealing.origin(b), b.mul(step, dealing.side(2)));
        [0, 1].map_each(|side| {
            let axis = contiguous_axis(&self.product.factors[side]);
            let order = [Order::ColumnMajor, Order::RowMajor][axis];
            let (ty, pitch) = (dealing.ty.product()[side], self.lines(side)[1]);
            let matrices = (0..dealing.each[side]).map(|nth| {
                let position = Position {
                    origin: by_axis(1 - side, origin[side], 0u32.into()),
                    offset: by_axis(1 - side, (nth * dealing.period(side)).into(), term),
                };
                let at = self.place(b, stage, side, position);
                b.op(Scalar::U32, Op::MatrixLoad(ty, order, at, pitch.into()))
            });
            matrices.collect_vec()
        })
    }

    fn put_piece(&self, b: &mut Builder, stage: Address, side: usize, piece: &Piece) {
        let words = if matches!(self.product.format, TileFormat::E4m3 | TileFormat::E5m2) {
            let entries = piece.entries(b, Scalar::U8);
            let pairs = entries.chunks(2);
            pairs.map(|it| self.word(b, [it[0], it[1]])).collect_vec()
        } else {
            piece.words.clone()
        };
        let first = self.place(b, stage, side, piece.position);
        b.when(piece.is_inside, |b| {
            for (nth, words) in (0u32..).zip(words.chunks(PIECE_WORDS as usize)) {
                let at = shifted(b, first, nth * PIECE_WORDS);
                b.push(StmtKind::StoreWide(at, words.to_vec()));
            }
        });
    }

    /// Four neighbouring threads hold two rows of 16 columns. They exchange entries so that each has a piece:
    /// half a row of 16-bit floats, or for the first two threads a row of bytes.
    fn held_piece(&self, b: &mut Builder, held: &Held, [band, block]: [u32; 2]) -> Vec<Operand> {
        let pair = |b: &mut Builder, row: u32, half: u32| {
            let nth = |member: u32| [2 * band + row, 4 * block + 2 * half + member];
            [0, 1].map_each(|member| held.entry(b, nth(member).map_each(Operand::from)))
        };
        if self.product.format != TileFormat::I8 {
            let words = [(0, 0), (1, 0), (0, 1), (1, 1)].map_each(|(row, half)| {
                let pair = pair(b, row, half);
                self.word(b, pair)
            });
            return exchange(b, words.to_vec(), 0..2);
        }
        let rows = [0, 1].map_each(|row| {
            let [low, high] = [0, 1].map_each(|half| {
                let bytes = pair(b, row, half).map_each(|byte| b.cast(byte, Scalar::U8));
                let [low, high] = bytes.map_each(|byte| b.cast(byte, Scalar::U32));
                let high = b.shl(high, 8u32);
                b.or(low, high)
            });
            join(b, low, high)
        });
        let words = exchange(b, [rows, rows].concat(), 0..2);
        let word = |(first, below): (usize, u32)| {
            let [low, high] = [first, first + 1].map_each(|at| b.shr(words[at], below));
            join(b, low, high)
        };
        [(0, 0), (2, 0), (0, 16), (2, 16)].map_each(word).to_vec()
    }

    fn put_held(&self, b: &mut Builder, stage: Address, side: usize, held: &Held) {
        let layout = held.layout;
        let thread = b.input(Input::ThreadId(Axis::X));
        let (nth_row, half) = (b.and(thread, 1u32), b.and(thread, 2u32));
        let origin = [layout.position(b, 0, nth_row), b.mul(half, 4u32)];
        let has_piece = match self.product.format {
            TileFormat::I8 => b.equal(half, 0u32),
            _ => true.into(),
        };
        for block in 0..layout.held()[1] / 4 {
            let has_block = held.has(b, 1, (16 * block).into());
            b.when(has_block, |b| {
                for band in 0..layout.held()[0] / 2 {
                    let words = self.held_piece(b, held, [band, block]);
                    let offset = [layout.offset(b, 0, (2 * band).into()), (16 * block).into()];
                    let row = b.add(origin[0], offset[0]);
                    let has_row = held.has(b, 0, row);
                    let is_inside = b.and(has_row, has_piece);
                    let position = held.in_chunk(b, Position { origin, offset });
                    let at = self.place(b, stage, side, position);
                    b.when(is_inside, |b| b.push(StmtKind::StoreWide(at, words)));
                }
            });
        }
    }
}

impl Multiplier for Cooperative {
    fn chunk(&self) -> [u32; 2] {
        [self.product.shape[0], self.depth]
    }

    fn words(&self) -> u32 {
        (self.accumulators.dealing).chunk_words(&self.product, self.depth)
    }

    fn put(&self, b: &mut Builder, stage: Address, side: usize, source: &Source) {
        match source {
            Source::Pieces(pieces) => pieces
                .iter()
                .for_each(|it| self.put_piece(b, stage, side, it)),
            Source::Held(held) => self.put_held(b, stage, side, held),
            Source::Window(_) => unreachable!("a GPU fetches its windows"),
        }
    }

    fn multiply(&self, b: &mut Builder, stage: Address, _: u32) {
        let dealing = self.accumulators.dealing;
        let steps = self.depth / dealing.side(2);
        for_each(b, steps, !dealing.is_emulated(), &mut |b, step| {
            let factors = self.load(b, stage, step);
            let Some(carried) = &self.carried else {
                return self.accumulators.add(b, &factors);
            };
            self.finish(b);
            for (&local, &matrix) in carried.iter().flatten().zip(factors.iter().flatten()) {
                b.set(local, matrix);
            }
        });
    }

    fn finish(&self, b: &mut Builder) {
        if let Some(carried) = &self.carried {
            let get = |locals: &Vec<Local>| locals.iter().map(|it| b.get(*it)).collect_vec();
            let factors = carried.each_ref().map_each(get);
            self.accumulators.add(b, &factors);
        }
    }
}

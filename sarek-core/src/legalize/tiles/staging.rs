//! Reads one *chunk* of a factor, on its way to shared memory.
//!
//! On a GPU, a window's chunk is cut into *pieces* of up to 16 bytes along its contiguous axis, and the
//! threads take the pieces in turn. [`fetch`] only loads them into registers, so that the caller can
//! multiply while they are in flight. Whatever lies beyond the window's extents is zero:
//!
//! ```text
//! if the aligned windows fill their chunks { a wide load for each piece }
//! else if a window starts and ends with whole pieces { a wide load for each piece that exists }
//! else { a load for each entry that exists }
//! ```

use super::{entry, layout_of, load_wide, stepped, wide_address};
use crate::collections::{CollectVec, MapEach};
use crate::ir::math::{Math, shifted};
use crate::ir::{
    Address, Axis, Builder, Factor, Input, Local, Operand, Order, PIECE_BYTES, Product, Scalar,
    TileLayout, Window,
};

/// The part of a factor that is in shared memory at one time.
#[derive(Clone, Copy)]
pub(super) struct Chunk {
    /// Its first row and column in the factor.
    pub first: [Operand; 2],
    pub shape: [u32; 2],
}

/// A row and a column in a chunk, as the sum of two parts. A map to addresses is applied to each part, so
/// that one thread's addresses differ by constants. The parts never carry into each other below 8.
#[derive(Clone, Copy)]
pub(super) struct Position {
    pub origin: [Operand; 2],
    pub offset: [Operand; 2],
}

/// Neighbouring entries of a window.
pub(super) struct Piece {
    /// That of its first entry.
    pub position: Position,
    /// The entries' bits, as `u32`s.
    pub words: Vec<Operand>,
    /// Whether it lies in the chunk. The last pieces may be fewer than the threads.
    pub is_inside: Operand,
}

/// A chunk of a factor that is held in fragments. Its axes are those of the fragments' own tile.
pub(super) struct Held {
    fragment: Address,
    pub layout: TileLayout,
    chunk: Chunk,
    is_transposed: bool,
}

pub(super) enum Source {
    /// The chunk's part of a window, which is still to be read.
    Window(Window),
    /// The thread's pieces of that part.
    Pieces(Vec<Piece>),
    Held(Held),
}

/// The axis along which a factor's entries are neighbours, or are taken to be.
pub(super) fn contiguous_axis(factor: &Factor) -> usize {
    match factor {
        Factor::Window(window) => usize::from(window.order() != Some(Order::ColumnMajor)),
        Factor::Held(_) => 1,
        Factor::Transposed(_) => 0,
    }
}

/// The rows and the columns that have `along` on the contiguous `axis`, and `line` on the other.
pub(super) fn by_axis<T>(axis: usize, line: T, along: T) -> [T; 2] {
    match axis {
        0 => [along, line],
        _ => [line, along],
    }
}

impl Source {
    pub fn of(b: &mut Builder, product: &Product, side: usize, mut chunk: Chunk) -> Self {
        let mut shape = product.factor_shape(side);
        let (fragment, is_transposed) = match product.factors[side] {
            Factor::Window(window) => return Self::Window(clipped(b, window, shape, chunk)),
            Factor::Held(fragment) => (fragment, false),
            Factor::Transposed(fragment) => (fragment, true),
        };
        if is_transposed {
            shape.reverse();
            chunk.first.reverse();
            chunk.shape.reverse();
        }
        Self::Held(Held {
            fragment,
            layout: layout_of(b, shape),
            chunk,
            is_transposed,
        })
    }
}

/// The part of a window of this shape that lies in a chunk.
fn clipped(b: &mut Builder, mut window: Window, shape: [u32; 2], chunk: Chunk) -> Window {
    for axis in (0..2).filter(|&axis| chunk.shape[axis] < shape[axis]) {
        let first = chunk.first[axis];
        window.at = stepped(b, window.at, &window, axis, first);
        let end = b.at_least(window.extent[axis], first);
        let left = b.sub(end, first);
        window.extent[axis] = b.at_most(left, chunk.shape[axis]);
    }
    window
}

impl Held {
    /// The entry in the thread's `nth` row and column.
    pub fn entry(&self, b: &mut Builder, nth: [Operand; 2]) -> Operand {
        let at = entry(b, self.fragment, self.layout, nth[0], nth[1]);
        b.load(at)
    }

    /// Whether the chunk has this row of the tile, for axis 0, or this column.
    pub fn has(&self, b: &mut Builder, axis: usize, position: Operand) -> Operand {
        if self.chunk.shape[axis] == self.layout.shape()[axis] {
            return true.into();
        }
        let within = b.sub(position, self.chunk.first[axis]);
        b.lt(within, self.chunk.shape[axis])
    }

    /// Where a position in the tile lies in the factor's chunk. Its origin may wrap below zero.
    pub fn in_chunk(&self, b: &mut Builder, mut position: Position) -> Position {
        for (origin, first) in position.origin.iter_mut().zip(self.chunk.first) {
            *origin = b.sub(*origin, first);
        }
        if self.is_transposed {
            position.origin.reverse();
            position.offset.reverse();
        }
        position
    }
}

/// Starts the loads of the thread's pieces of each window, which covers a chunk of this shape. Addresses are
/// computed as `index`es.
pub(super) fn fetch(b: &mut Builder, sources: &mut [Source; 2], chunks: [Chunk; 2], index: Scalar) {
    let fetchers = [0, 1].map_each(|side| match sources[side] {
        Source::Window(window) => Some(Fetcher::new(b, window, chunks[side].shape, index)),
        _ => None,
    });
    let (aligned, others): (Vec<_>, Vec<_>) = fetchers
        .iter()
        .flatten()
        .partition(|it| it.window.is_aligned);
    let are_full = aligned.iter().fold(true.into(), |all, fetcher| {
        let is_full = fetcher.is_full(b);
        b.and(all, is_full)
    });
    let at_edge = |b: &mut Builder| {
        for fetcher in &aligned {
            let is_whole = fetcher.is_whole(b);
            b.branch(
                is_whole,
                |b| fetcher.by_pieces(b, false),
                |b| fetcher.by_entries(b),
            );
        }
    };
    b.branch(
        are_full,
        |b| aligned.iter().for_each(|it| it.by_pieces(b, true)),
        at_edge,
    );
    others.iter().for_each(|it| it.by_entries(b));
    for (source, fetcher) in sources.iter_mut().zip(fetchers) {
        if let Some(fetcher) = fetcher {
            *source = Source::Pieces(fetcher.pieces(b));
        }
    }
}

/// Eight threads store to shared memory together, and each line there is followed by 16 bytes. So if a line
/// has fewer pieces than that, they take lines that are `across` apart, which lie in different banks.
fn spread(b: &mut Builder, line: Operand, across: u32) -> Operand {
    if across >= 8 {
        return line;
    }
    let together = 8 / across;
    let (group, within) = (b.and(line, !7u32), b.and(line, 7u32));
    let (member, turn) = (b.and(within, together - 1), b.shr(within, together.ilog2()));
    let apart = b.mul(member, across);
    let within = b.add(apart, turn);
    b.add(group, within)
}

/// One of a thread's pieces, by its distance from the first.
struct Slot {
    line: u32,
    along: u32,
    words: Vec<Local>,
}

struct Fetcher {
    window: Window,
    shape: [u32; 2],
    /// The contiguous axis.
    axis: usize,
    /// The entries in a piece.
    len: u32,
    /// The lines from one of a thread's pieces to its next.
    down: u32,
    /// The position of the thread's first piece.
    line: Operand,
    along: Operand,
    slots: Vec<Slot>,
}

impl Fetcher {
    fn new(b: &mut Builder, mut window: Window, shape: [u32; 2], index: Scalar) -> Self {
        window.at.index = b.cast(window.at.index, index);
        let axis = contiguous_axis(&Factor::Window(window));
        let (threads, size) = (b.kernel.signature.block[0], window.at.ty.size());
        let (lines, line_len) = (shape[1 - axis], shape[axis]);
        let len = (PIECE_BYTES / size).min(1 << line_len.trailing_zeros());
        // The threads form a grid, whose width is a power of two and whose height is a multiple of 8.
        let across = 1u32 << ((line_len / len) | (threads / 8)).trailing_zeros();
        let down = threads / across;
        let thread = b.input(Input::ThreadId(Axis::X));
        let (line, piece) = (b.shr(thread, across.ilog2()), b.and(thread, across - 1));
        let mut slots = Vec::new();
        for line in (0..lines).step_by(down as usize) {
            for along in (0..line_len).step_by((across * len) as usize) {
                let words = (0..len * size / 4).map(|_| b.local(Scalar::U32, Some("fetched")));
                let words = words.collect_vec();
                slots.push(Slot { line, along, words });
            }
        }
        let (line, along) = (spread(b, line, across), b.mul(piece, len));
        Self {
            window,
            shape,
            axis,
            len,
            down,
            line,
            along,
            slots,
        }
    }

    fn pieces(&self, b: &mut Builder) -> Vec<Piece> {
        let piece = |slot: &Slot| Piece {
            position: Position {
                origin: by_axis(self.axis, self.line, self.along),
                offset: by_axis(self.axis, slot.line, slot.along).map_each(Operand::from),
            },
            words: slot.words.iter().map(|word| b.get(*word)).collect_vec(),
            is_inside: self.is_inside(b, slot),
        };
        self.slots.iter().map(piece).collect_vec()
    }

    fn is_inside(&self, b: &mut Builder, slot: &Slot) -> Operand {
        let lines = self.shape[1 - self.axis] - slot.line;
        if lines >= self.down {
            true.into()
        } else {
            b.lt(self.line, lines)
        }
    }

    fn starts_piece(&self, b: &mut Builder, entry: Operand) -> Operand {
        let entry = b.cast(entry, Scalar::U32);
        let excess = b.and(entry, self.len - 1);
        b.equal(excess, 0u32)
    }

    /// Whether an aligned window starts and ends with whole pieces.
    fn is_whole(&self, b: &mut Builder) -> Operand {
        let ends = [self.window.at.index, self.window.extent[self.axis]];
        let [starts, ends] = ends.map_each(|entry| self.starts_piece(b, entry));
        b.and(starts, ends)
    }

    /// Whether it also fills the chunk.
    fn is_full(&self, b: &mut Builder) -> Operand {
        let starts = self.starts_piece(b, self.window.at.index);
        (0..2).fold(starts, |all, axis| {
            let fills = b.equal(self.window.extent[axis], self.shape[axis]);
            b.and(all, fills)
        })
    }

    fn clear(&self, b: &mut Builder) {
        for &word in self.slots.iter().flat_map(|slot| &slot.words) {
            b.set(word, 0u32);
        }
    }

    /// How many lines, and how many entries along one, exist from the thread's first piece on.
    fn left(&self, b: &mut Builder) -> [Operand; 2] {
        [(1 - self.axis, self.line), (self.axis, self.along)].map_each(|(axis, first)| {
            let left = b.sub(self.window.extent[axis], first);
            b.cast(left, Scalar::I32)
        })
    }

    /// The address that is these lines and these entries from `at`.
    fn moved(&self, b: &mut Builder, at: Address, window: &Window, by: [Operand; 2]) -> Address {
        let [lines, entries] =
            [(1 - self.axis, by[0]), (self.axis, by[1])].map_each(|(axis, steps)| {
                let [steps, stride] =
                    [steps, window.stride[axis]].map_each(|a| b.cast(a, b.ty(at.index)));
                b.mul(steps, stride)
            });
        let distance = b.add(lines, entries);
        shifted(b, at, distance)
    }

    fn by_pieces(&self, b: &mut Builder, is_full: bool) {
        self.clear(b);
        let shift = (4 / self.window.at.ty.size()).ilog2();
        let mut words = self.window;
        words.at = wide_address(b, words.at);
        words.stride[1 - self.axis] = b.shr(words.stride[1 - self.axis], shift);
        let along = b.shr(self.along, shift);
        let first = self.moved(b, words.at, &words, [self.line, along]);
        let [lines, entries] = self.left(b);
        for slot in &self.slots {
            let has_line = b.gt(lines, slot.line as i32);
            let has_entries = b.gt(entries, slot.along as i32);
            let exists = b.and(has_line, has_entries);
            let exists = if is_full {
                self.is_inside(b, slot)
            } else {
                exists
            };
            b.when(exists, |b| {
                let by = [slot.line, slot.along >> shift].map_each(Operand::from);
                let at = self.moved(b, first, &words, by);
                let values = load_wide(b, at, slot.words.len() as u32);
                for (&word, value) in slot.words.iter().zip(values) {
                    let bits = b.bitcast(value, Scalar::U32);
                    b.set(word, bits);
                }
            });
        }
    }

    fn by_entries(&self, b: &mut Builder) {
        self.clear(b);
        let (window, ty) = (&self.window, self.window.at.ty);
        let first = self.moved(b, window.at, window, [self.line, self.along]);
        let [lines, entries] = self.left(b);
        for slot in &self.slots {
            let has_line = b.gt(lines, slot.line as i32);
            b.when(has_line, |b| {
                let start = self.moved(b, first, window, [slot.line.into(), 0u32.into()]);
                for nth in 0..self.len {
                    let exists = b.gt(entries, (slot.along + nth) as i32);
                    b.when(exists, |b| {
                        let by = [0, slot.along + nth].map_each(Operand::from);
                        let at = self.moved(b, start, window, by);
                        let value = b.load(at);
                        let bits = b.bitcast(value, ty.unsigned());
                        let bits = b.cast(bits, Scalar::U32);
                        let bits = b.shl(bits, nth * ty.bits() % 32);
                        let word = slot.words[(nth * ty.size() / 4) as usize];
                        let before = b.get(word);
                        let after = b.or(before, bits);
                        b.set(word, after);
                    });
                }
            });
        }
    }
}

impl Piece {
    /// Its entries, as scalars of this type.
    pub fn entries(&self, b: &mut Builder, ty: Scalar) -> Vec<Operand> {
        let mut entries = Vec::new();
        for &word in &self.words {
            for below in (0..32).step_by(ty.bits() as usize) {
                let bits = b.shr(word, below as u32);
                let bits = b.cast(bits, ty.unsigned());
                entries.push(b.bitcast(bits, ty));
            }
        }
        entries
    }
}

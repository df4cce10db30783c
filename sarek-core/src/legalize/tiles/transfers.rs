//! Loads and stores of tiles, as ordinary accesses that are clipped to the window.
//!
//! A GPU gets straight-line code, so that the fragment can stay in registers. In an aligned row-major
//! window a thread moves *runs* of neighbouring entries, each in one wide access:
//!
//! ```text
//! if start % run == 0 && columns % run == 0 { each run, if it exists } else { each entry, if it exists }
//! ```
//!
//! The [layout](TileLayout) gives a thread runs of two entries, and the four threads of a row then cover
//! only half of a 32-byte sector of 16-bit entries. So those threads first exchange pairs by shuffles, as in
//! a transposition. A load does the same in reverse, so one thread makes both accesses to an entry
//! that is stored and then loaded through the same window.

use super::{counted, entry, layout_of, load_wide, stepped, wide_address};
use crate::collections::CollectVec;
use crate::ir::math::{Math, shifted};
use crate::ir::{
    Address, Axis, Builder, Input, Local, LoopHints, Op, Operand, Order, Scalar, ShuffleOp,
    StmtKind, TileLayout, TileOp, Window,
};
use crate::target::Target;

pub(super) fn lower(b: &mut Builder, op: &TileOp, target: &Target) {
    let has_shuffles = target.simt.map(|_| target.tiles.subgroup_size.is_some());
    match (*op, has_shuffles) {
        (
            TileOp::Load {
                shape,
                to,
                from,
                fill,
            },
            None,
        ) => {
            load_in_loops(b, layout_of(b, shape), to, &from, fill);
        }
        (TileOp::Store { shape, to, from }, None) => {
            store_in_loops(b, layout_of(b, shape), &to, from);
        }
        (
            TileOp::Load {
                shape,
                to,
                from,
                fill,
            },
            Some(has_shuffles),
        ) => {
            Transfer::new(b, shape, from, has_shuffles).load(b, to, fill);
        }
        (TileOp::Store { shape, to, from }, Some(has_shuffles)) => {
            Transfer::new(b, shape, to, has_shuffles).store(b, from);
        }
        (TileOp::Product(_), _) => unreachable!("a product is no transfer"),
    }
}

fn load_in_loops(b: &mut Builder, layout: TileLayout, to: Address, from: &Window, fill: Operand) {
    for_each_entry(b, layout, from, to, &mut |b, held, exists, at| {
        let read = |b: &mut Builder| {
            let value = b.load(at);
            b.push(StmtKind::Store(held, value));
        };
        b.branch(exists, read, |b| b.push(StmtKind::Store(held, fill)));
    });
}

fn store_in_loops(b: &mut Builder, layout: TileLayout, to: &Window, from: Address) {
    let writes = is_writer(b, layout);
    b.when(writes, |b| {
        for_each_entry(b, layout, to, from, &mut |b, held, exists, at| {
            b.when(exists, |b| {
                let value = b.load(held);
                b.push(StmtKind::Store(at, value));
            });
        });
    });
}

/// Appends loops whose body gets an entry of the fragment, whether the window has that entry, and where.
fn for_each_entry(
    b: &mut Builder,
    layout: TileLayout,
    window: &Window,
    fragment: Address,
    body: &mut dyn FnMut(&mut Builder, Address, Operand, Address),
) {
    let [rows, columns] = layout.held();
    counted(b, rows, LoopHints::FINITE, &mut |b, nth_row| {
        let row = layout.position(b, 0, nth_row);
        let has_row = b.lt(row, window.extent[0]);
        let row = stepped(b, window.at, window, 0, row);
        counted(b, columns, LoopHints::FINITE, &mut |b, nth_column| {
            let column = layout.position(b, 1, nth_column);
            let has_column = b.lt(column, window.extent[1]);
            let exists = b.and(has_row, has_column);
            let held = entry(b, fragment, layout, nth_row, nth_column);
            let at = stepped(b, row, window, 1, column);
            body(b, held, exists, at);
        });
    });
}

/// Whether the thread is the first of those that hold the same entries.
fn is_writer(b: &mut Builder, layout: TileLayout) -> Operand {
    let [rows, columns] = layout.shape();
    let replicas = (if rows == 1 { !3 } else { 0 }) | (if columns == 1 { 3 } else { 0u32 });
    let thread = b.input(Input::ThreadId(Axis::X));
    let replica = b.and(thread, replicas);
    b.equal(replica, 0u32)
}

/// Makes a *word* of two neighbouring 16-bit entries.
pub(super) fn join(b: &mut Builder, low: Operand, high: Operand) -> Operand {
    let (low, high) = (b.cast(low, Scalar::U16), b.cast(high, Scalar::U16));
    let (low, high) = (b.cast(low, Scalar::U32), b.cast(high, Scalar::U32));
    let high = b.shl(high, 16u32);
    b.or(low, high)
}

/// One load or store on a GPU. It moves *cells*: words if the entries have 16 bits, or else entries.
struct Transfer {
    layout: TileLayout,
    window: Window,
    /// The entries in a cell.
    per_cell: u32,
    /// How many times neighbouring threads exchange cells. Each round doubles the length of a run.
    rounds: u32,
}

/// What to do with each cell of each of a thread's rows.
enum Cells<'a> {
    ReadInto(&'a [Vec<Local>], Operand),
    Write(&'a [Vec<Operand>]),
}

impl Transfer {
    fn new(b: &Builder, shape: [u32; 2], window: Window, has_shuffles: bool) -> Self {
        let has_words = window.at.ty.size() == 2 && shape[1] > 1;
        let rounds = match has_words && has_shuffles && shape[0] > 1 {
            false => 0,
            true if shape[1].is_multiple_of(32) => 2,
            true => 1,
        };
        Self {
            layout: layout_of(b, shape),
            window,
            per_cell: 1 + u32::from(has_words),
            rounds,
        }
    }

    fn cell(&self, b: &mut Builder, entries: &[Operand]) -> Operand {
        match *entries {
            [low, high] => join(b, low, high),
            _ => entries[0],
        }
    }

    fn entries(&self, b: &mut Builder, cell: Operand) -> Vec<Operand> {
        if self.per_cell == 1 {
            return vec![cell];
        }
        let high = b.shr(cell, 16u32);
        vec![
            b.cast(cell, self.window.at.ty),
            b.cast(high, self.window.at.ty),
        ]
    }

    fn load(&self, b: &mut Builder, fragment: Address, fill: Operand) {
        let [rows, columns] = self.layout.held();
        let filled = self.cell(b, &[fill; 2][..self.per_cell as usize]);
        let ty = b.ty(filled);
        let mut row_of_cells = || {
            (0..columns / self.per_cell)
                .map(|_| b.local(ty, None))
                .collect_vec()
        };
        let cells = (0..rows).map(|_| row_of_cells()).collect_vec();
        for &cell in cells.iter().flatten() {
            b.set(cell, filled);
        }
        self.either_way(b, &Cells::ReadInto(&cells, fill));
        for (row, cells) in (0u32..).zip(&cells) {
            for (first, &cell) in (0u32..).step_by(self.per_cell as usize).zip(cells) {
                let cell = b.get(cell);
                for (column, value) in (first..).zip(self.entries(b, cell)) {
                    let at = entry(b, fragment, self.layout, row, column);
                    b.push(StmtKind::Store(at, value));
                }
            }
        }
    }

    fn store(&self, b: &mut Builder, fragment: Address) {
        let [rows, columns] = self.layout.held();
        let mut cells = Vec::new();
        for row in 0..rows {
            let entries = (0..columns).map(|column| {
                let at = entry(b, fragment, self.layout, row, column);
                b.load(at)
            });
            let entries = entries.collect_vec();
            let groups = entries.chunks(self.per_cell as usize);
            cells.push(groups.map(|entries| self.cell(b, entries)).collect_vec());
        }
        self.either_way(b, &Cells::Write(&cells));
    }

    /// Moves runs where the window allows that, and single entries elsewhere.
    fn either_way(&self, b: &mut Builder, cells: &Cells) {
        let Window { at, extent, .. } = self.window;
        let has_runs = self.window.is_aligned
            && at.ty.size() > 1
            && self.window.order() == Some(Order::RowMajor)
            && self.layout.shape()[1] > 1;
        if !has_runs {
            return self.by_entries(b, cells);
        }
        let run = 2u32 << self.rounds;
        let start = b.cast(at.index, Scalar::U32);
        let both = b.or(start, extent[1]);
        let excess = b.and(both, run - 1);
        let is_whole = b.equal(excess, 0u32);
        let by_runs = |b: &mut Builder| self.by_runs(b, cells);
        b.branch(is_whole, by_runs, |b| self.by_entries(b, cells));
    }

    /// Calls `body` for each of the thread's rows, where the window has that row. It gets the row's
    /// number, the address of `first_column` there, and how many columns exist from that one on.
    fn for_each_row(
        &self,
        b: &mut Builder,
        first_column: Operand,
        is_store: bool,
        body: &mut dyn FnMut(&mut Builder, usize, Address, Operand),
    ) {
        let window = &self.window;
        let [columns, first] = [window.extent[1], first_column].map(|a| b.cast(a, Scalar::I32));
        let columns_left = b.sub(columns, first);
        let takes_part = if is_store {
            is_writer(b, self.layout)
        } else {
            true.into()
        };
        // A row's first access then needs no test, and ptxas reuses its address for the others.
        let has_columns = b.gt(columns_left, 0i32);
        let takes_part = b.and(takes_part, has_columns);
        for nth in 0..self.layout.held()[0] {
            let row = self.layout.position(b, 0, nth.into());
            let exists = b.lt(row, window.extent[0]);
            let exists = b.and(exists, takes_part);
            b.when(exists, |b| {
                let start = stepped(b, window.at, window, 0, row);
                let start = stepped(b, start, window, 1, first_column);
                body(b, nth as usize, start, columns_left);
            });
        }
    }

    fn by_entries(&self, b: &mut Builder, cells: &Cells) {
        let first_column = self.layout.origin(b, 1);
        let is_store = matches!(cells, Cells::Write(_));
        self.for_each_row(b, first_column, is_store, &mut |b, row, start, left| {
            for nth in 0..self.layout.held()[1] {
                let (cell, side) = (
                    (nth / self.per_cell) as usize,
                    (nth % self.per_cell) as usize,
                );
                let offset = self.layout.offset(b, 1, nth.into());
                let signed = b.cast(offset, Scalar::I32);
                let exists = b.gt(left, signed);
                b.when(exists, |b| {
                    let at = stepped(b, start, &self.window, 1, offset);
                    match *cells {
                        Cells::Write(cells) => {
                            let value = self.entries(b, cells[row][cell])[side];
                            b.push(StmtKind::Store(at, value));
                        }
                        Cells::ReadInto(cells, fill) => {
                            // The entry after this one is not read yet.
                            let before = b.get(cells[row][cell]);
                            let mut entries = self.entries(b, before);
                            entries[side..].fill(fill);
                            entries[side] = b.load(at);
                            let after = self.cell(b, &entries);
                            b.set(cells[row][cell], after);
                        }
                    }
                });
            }
        });
    }

    fn by_runs(&self, b: &mut Builder, cells: &Cells) {
        let run = 2u32 << self.rounds;
        let cells_in_run = (run / self.per_cell) as usize;
        let thread = b.input(Input::ThreadId(Axis::X));
        let member = b.and(thread, 3u32);
        let block = b.and(member, (1u32 << self.rounds) - 1);
        let part = b.shr(member, self.rounds);
        let (block, part) = (b.mul(block, 8u32), b.mul(part, run));
        let first_column = b.add(block, part);

        let exchanged = match *cells {
            Cells::Write(rows) => {
                let exchanged = |row: &Vec<Operand>| exchange(b, row.clone(), 0..self.rounds);
                rows.iter().map(exchanged).collect_vec()
            }
            Cells::ReadInto(..) => Vec::new(),
        };
        let is_store = matches!(cells, Cells::Write(_));
        self.for_each_row(b, first_column, is_store, &mut |b, row, start, left| {
            let start = wide_address(b, start);
            for nth in 0..self.layout.held()[1] / run {
                let exists = b.gt(left, (4 * run * nth) as i32);
                let numbers = nth as usize * cells_in_run..(nth as usize + 1) * cells_in_run;
                b.when(exists, |b| {
                    let at = shifted(b, start, 4 * numbers.start as u32);
                    let Cells::ReadInto(cells, _) = *cells else {
                        let values = exchanged[row][numbers].to_vec();
                        return b.push(StmtKind::StoreWide(at, values));
                    };
                    let values = load_wide(b, at, cells_in_run as u32);
                    for (&cell, value) in cells[row][numbers].iter().zip(values) {
                        b.set(cell, value);
                    }
                });
            }
        });
        if let Cells::ReadInto(rows, _) = *cells {
            for row in rows {
                let read = row.iter().map(|cell| b.get(*cell)).collect_vec();
                for (cell, value) in row.iter().zip(exchange(b, read, (0..self.rounds).rev())) {
                    b.set(*cell, value);
                }
            }
        }
    }
}

/// In round `r`, a thread whose bit `r` is clear trades each word whose number has that bit set, for
/// the word before it of the thread that has the bit. Each round is its own inverse.
pub(super) fn exchange(
    b: &mut Builder,
    mut words: Vec<Operand>,
    rounds: impl Iterator<Item = u32>,
) -> Vec<Operand> {
    for round in rounds {
        let bit = 1u32 << round;
        let thread = b.input(Input::ThreadId(Axis::X));
        let own = b.and(thread, bit);
        let is_upper = b.unequal(own, 0u32);
        for low in (0..words.len()).filter(|at| at & bit as usize == 0) {
            let high = low + bit as usize;
            let sent = b.select(is_upper, words[low], words[high]);
            let got = b.op(Scalar::U32, Op::Shuffle(ShuffleOp::Xor, sent, bit.into()));
            words[low] = b.select(is_upper, got, words[low]);
            words[high] = b.select(is_upper, words[high], got);
        }
    }
    words
}

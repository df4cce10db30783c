//! Finds what lives from one segment of a routine to the next, and allocates carriers for it.
//!
//! A *cell* is a value, a local or an element of a short array that only this routine names. A segment
//! starts by reading its live cells from their carriers, and writes those that it has changed before it jumps.
//! So two cells can share a carrier unless both are live at the start of one segment, and 150 temporaries
//! that each outlive one call need one carrier. Allocation is greedy graph colouring.

use std::ops::Range;

use super::bits::Bits;
use super::segments::{Segments, Target};
use super::{Var, for_each_read};
use crate::collections::{HashedMap, SortedMap};
use crate::ir::{
    Builder, Kernel, Label, Local, Notes, Op, Operand, Scalar, Space, Stmt, StmtKind, walk,
};

/// An array of more scalars is one cell, which has no carrier and which no write ends the life of.
const SHORT_ARRAY: u32 = 32;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub var: Var,
    /// Its index, in an array.
    pub element: u32,
    /// `None` for a long array.
    pub ty: Option<Scalar>,
    pub carrier: Option<Local>,
}

/// What one segment does with the cells.
struct Effects {
    read: Bits,
    written: Bits,
    /// Each segment that it may jump to, with the cells that it has surely written by then.
    exits: Vec<(usize, Bits)>,
    /// The cells whose values at its start may be read, by it or later.
    live: Bits,
    /// The cells that may have been written before its start.
    defined: Bits,
}

pub(super) struct Liveness {
    cells: Vec<Cell>,
    segments: Vec<Effects>,
}

impl Liveness {
    /// `exclusive` has the locals and the memories that no other code names.
    pub fn of(kernel: &Kernel, notes: &Notes, segments: &Segments, exclusive: &[Var]) -> Self {
        let mut cells = Vec::new();
        let mut ranges = HashedMap::default();
        let storage = exclusive.iter().filter(|var| !matches!(var, Var::Value(_)));
        for &var in storage.chain(&crossing_values(segments, notes)) {
            let (ty, len) = match var {
                Var::Value(value) => (Some(kernel.values[value].ty), 1),
                Var::Local(local) => (Some(kernel.locals[local].ty), 1),
                Var::Memory(memory) => match kernel.memories[memory].space {
                    Space::Private(ty, len) if len <= SHORT_ARRAY => (Some(ty), len),
                    Space::Private(..) => (None, 1),
                    _ => continue,
                },
            };
            ranges.get_or_insert_with(var, || {
                let start = cells.len();
                cells.extend((0..len).map(|element| Cell {
                    var,
                    element,
                    ty,
                    carrier: None,
                }));
                start..cells.len()
            });
        }
        let none = Bits::empty(cells.len());
        let effects = segments.list.iter().map(|segment| {
            let mut scan = Scan {
                notes,
                segments,
                cells: &cells,
                ranges: &ranges,
                at_labels: SortedMap::new(),
                effects: Effects {
                    read: none.clone(),
                    written: none.clone(),
                    exits: Vec::new(),
                    live: none.clone(),
                    defined: none.clone(),
                },
            };
            scan.list(&segment.body, &mut none.clone());
            scan.effects
        });
        let segments = effects.collect();
        let mut liveness = Self { cells, segments };
        while liveness.propagate() {}
        liveness
    }

    /// One round of both dataflow problems. Returns whether any set grew.
    fn propagate(&mut self) -> bool {
        let segments = &mut self.segments;
        let mut grew = false;
        let mut add = |set: &mut Bits, mut more: Bits| {
            more.union(set);
            grew |= more != *set;
            *set = more;
        };
        for from in (0..segments.len()).rev() {
            for exit in 0..segments[from].exits.len() {
                let (to, killed) = &segments[from].exits[exit];
                let mut live = segments[*to].live.clone();
                live.subtract(killed);
                add(&mut segments[from].live, live);
            }
        }
        for from in 0..segments.len() {
            for exit in 0..segments[from].exits.len() {
                let mut defined = segments[from].defined.clone();
                defined.union(&segments[from].written);
                let to = segments[from].exits[exit].0;
                add(&mut segments[to].defined, defined);
            }
        }
        grew
    }

    /// Leaves each cell whose value from before the routine may be read to stay where it is.
    pub fn release_live_on_entry(&mut self) {
        let released = self.segments[0].live.clone();
        for segment in &mut self.segments {
            segment.live.subtract(&released);
        }
    }

    /// The cells that bring a value to the start of a segment.
    fn carried(&self, segment: usize) -> Bits {
        let mut carried = self.segments[segment].live.clone();
        carried.intersect(&self.segments[segment].defined);
        carried
    }

    /// Gives a carrier to each cell that needs one. Those of the segments `first` choose first, and
    /// so get as few as possible.
    pub fn allocate(&mut self, b: &mut Builder, first: &[usize], shares_carriers: bool) {
        let count = self.segments.len();
        let carried: Vec<_> = (0..count).map(|at| self.carried(at).members()).collect();
        let mut starts = vec![Vec::new(); self.cells.len()];
        for (segment, cells) in carried.iter().enumerate() {
            cells.iter().for_each(|cell| starts[*cell].push(segment));
        }
        // Each carrier, with the segments at whose start it is taken.
        let mut carriers: Vec<(Local, Scalar, Bits)> = Vec::new();
        for segment in first.iter().copied().chain(0..count) {
            for &at in &carried[segment] {
                let cell = &mut self.cells[at];
                let (Some(ty), None) = (cell.ty, cell.carrier) else {
                    continue;
                };
                let fits = |(_, holds, taken): &(Local, Scalar, Bits)| {
                    shares_carriers
                        && *holds == ty
                        && !starts[at].iter().any(|it| taken.contains(*it))
                };
                let chosen = carriers.iter().position(fits).unwrap_or_else(|| {
                    carriers.push((b.local(ty, Some("carrier")), ty, Bits::empty(count)));
                    carriers.len() - 1
                });
                let (carrier, _, taken) = &mut carriers[chosen];
                starts[at].iter().for_each(|&it| taken.insert(it..it + 1));
                cell.carrier = Some(*carrier);
            }
        }
    }

    fn cells_in(&self, set: &Bits) -> impl Iterator<Item = Cell> {
        set.members().into_iter().map(|at| self.cells[at])
    }

    /// The carriers that hold something at the start of a segment.
    pub fn carriers_at(&self, segment: usize) -> Vec<Local> {
        let carried = self.carried(segment);
        self.cells_in(&carried)
            .filter_map(|it| it.carrier)
            .collect()
    }

    /// The long arrays that do.
    pub fn long_arrays_at(&self, segment: usize) -> Vec<Var> {
        let carried = self.carried(segment);
        let long = self.cells_in(&carried).filter(|it| it.ty.is_none());
        long.map(|it| it.var).collect()
    }

    /// The cells that a segment needs at its start. One that nothing can have written has no carrier.
    pub fn inputs(&self, segment: usize) -> Vec<Cell> {
        let effects = &self.segments[segment];
        let mut needed = effects.read.clone();
        needed.union(&effects.written);
        needed.intersect(&effects.live);
        let inputs = needed.members().into_iter().map(|at| Cell {
            carrier: (self.cells[at].carrier).filter(|_| effects.defined.contains(at)),
            ..self.cells[at]
        });
        inputs.collect()
    }

    /// The cells that one segment may have changed, and that another needs.
    pub fn outputs(&self, from: usize, to: usize) -> Vec<Cell> {
        let mut changed = self.carried(to);
        changed.intersect(&self.segments[from].written);
        self.cells_in(&changed).collect()
    }
}

/// The values that one segment defines and another reads.
fn crossing_values(segments: &Segments, notes: &Notes) -> Vec<Var> {
    let mut homes = HashedMap::default();
    let mut crossing = Vec::new();
    // A value is defined no later than in the first segment that reads it.
    for (at, segment) in segments.list.iter().enumerate() {
        walk(&segment.body, &mut |stmt| {
            for_each_read(&stmt.kind, notes, &mut |value| {
                if homes.get(&value).is_some_and(|home| *home != at) {
                    crossing.push(Var::Value(value));
                }
            });
            for &value in stmt.kind.defined() {
                homes.get_or_insert_with(value, || at);
            }
        });
    }
    crossing
}

/// Definite assignment within one segment. A read of a cell that may be unassigned makes it live.
struct Scan<'a> {
    notes: &'a Notes,
    segments: &'a Segments,
    cells: &'a [Cell],
    ranges: &'a HashedMap<Var, Range<usize>>,
    /// What is assigned at every jump so far to each label.
    at_labels: SortedMap<Label, Bits>,
    effects: Effects,
}

impl Scan<'_> {
    /// Returns whether control may reach the end of `body`.
    fn list(&mut self, body: &[Stmt], assigned: &mut Bits) -> bool {
        let mut goes_on = true;
        for Stmt { kind, .. } in body {
            self.accesses(kind, assigned);
            match kind {
                StmtKind::If(_, then, otherwise) => {
                    let mut other = assigned.clone();
                    match (self.list(then, assigned), self.list(otherwise, &mut other)) {
                        (true, true) => assigned.intersect(&other),
                        (true, false) => {}
                        (false, reaches_end) => {
                            *assigned = other;
                            goes_on &= reaches_end;
                        }
                    }
                }
                StmtKind::Block(label, inner) | StmtKind::Loop(label, _, inner) => {
                    let falls = self.list(inner, assigned) && matches!(kind, StmtKind::Block(..));
                    match self.at_labels.remove(label) {
                        Some(left) if falls => assigned.intersect(&left),
                        Some(left) => *assigned = left,
                        None => goes_on &= falls,
                    }
                }
                StmtKind::Break(label) => {
                    match self.segments.targets.get(label) {
                        Some(Target::Segment(to)) => {
                            self.effects.exits.push((*to, assigned.clone()))
                        }
                        Some(Target::End(_)) => {}
                        None => (self
                            .at_labels
                            .get_or_insert_with(*label, || assigned.clone()))
                        .intersect(assigned),
                    }
                    return false;
                }
                StmtKind::Return => return false,
                _ => {}
            }
        }
        goes_on
    }

    fn accesses(&mut self, stmt: &StmtKind, assigned: &mut Bits) {
        for_each_read(stmt, self.notes, &mut |value| {
            self.read(self.whole(Var::Value(value)), assigned);
        });
        if let Some(address) = stmt.address() {
            let array = self.whole(Var::Memory(address.memory));
            let element = self.element(&array, address.index);
            let reached = element.clone().unwrap_or(array);
            match (stmt, element) {
                (StmtKind::Let(_, Op::Load(_)), _) => self.read(reached, assigned),
                (StmtKind::Store(..), Some(element)) => self.assign(element, assigned),
                (StmtKind::Store(..), None) => self.effects.written.insert(reached),
                _ => {
                    self.read(reached.clone(), assigned);
                    self.effects.written.insert(reached);
                }
            }
        }
        match stmt {
            StmtKind::Let(_, Op::Get(local)) => self.read(self.whole(Var::Local(*local)), assigned),
            StmtKind::Set(local, _) => self.assign(self.whole(Var::Local(*local)), assigned),
            _ => {}
        }
        for &value in stmt.defined() {
            self.assign(self.whole(Var::Value(value)), assigned);
        }
    }

    fn whole(&self, var: Var) -> Range<usize> {
        self.ranges.get(&var).cloned().unwrap_or(0..0)
    }

    /// The one cell of a short array that an index is known to reach.
    fn element(&self, array: &Range<usize>, index: Operand) -> Option<Range<usize>> {
        let at = array.clone().nth(index.constant()?.bits() as usize)?;
        self.cells[at].ty.map(|_| at..at + 1)
    }

    fn read(&mut self, cells: Range<usize>, assigned: &Bits) {
        self.effects.read.insert(cells.clone());
        for at in cells.filter(|at| !assigned.contains(*at)) {
            self.effects.live.insert(at..at + 1);
        }
    }

    fn assign(&mut self, cells: Range<usize>, assigned: &mut Bits) {
        self.effects.written.insert(cells.clone());
        assigned.insert(cells);
    }
}

//! Emits a region's state machine: its loop, the tests of `state`, and a copy of each segment.

use super::liveness::Cell;
use super::segments::{End, Target};
use super::{Lowerer, Routine, Stacked, Var};
use crate::collections::{HashedMap, SortedMap};
use crate::ir::{
    Address, BinaryOp, Builder, CompareOp, Const, Label, Local, LoopHints, Notes, Op, Operand,
    Scalar, Stmt, StmtKind, Unroll, Value,
};

/// The most tests of `state` side by side. More segments are reached through a tree of ranges.
const FAN_OUT: usize = 4;

/// Appends the machine that runs `region`, which may reach these functions.
pub(super) fn emit(lowerer: &mut Lowerer, region: &Routine, functions: &[usize]) {
    let mut states = Vec::new();
    let mut entries = SortedMap::new();
    let mut finite = true;
    let called = functions
        .iter()
        .map(|id| (Some(*id), &lowerer.routines[id]));
    for (id, routine) in [(None, region)].into_iter().chain(called) {
        let first = states.len();
        entries.extend(id.map(|id| (id, first)));
        states.extend((0..routine.segments.list.len()).map(|segment| State {
            routine,
            first,
            segment,
        }));
        finite &= routine.segments.is_finite;
        if let Some(stack) = &routine.stack {
            lowerer.b.set(stack.level, 0u32);
        }
    }
    let b = &mut lowerer.b;
    let exit = b.kernel.labels.push(None);
    b.set(lowerer.state, 0u32);
    b.open();
    let mut machine = Machine {
        b,
        notes: lowerer.notes,
        stacked: &lowerer.stacked,
        state: lowerer.state,
        link: lowerer.link,
        entries,
        exit,
        end: exit,
        values: HashedMap::default(),
        labels: SortedMap::new(),
    };
    machine.dispatch(&states);
    let body = b.close();
    let unroll = Unroll::By(1);
    b.push(StmtKind::Loop(exit, LoopHints { finite, unroll }, body));
}

/// One segment of a routine.
#[derive(Clone, Copy)]
struct State<'a> {
    routine: &'a Routine,
    /// The number of the routine's first state.
    first: usize,
    segment: usize,
}

struct Machine<'a> {
    b: &'a mut Builder,
    notes: &'a mut Notes,
    stacked: &'a SortedMap<Var, Stacked>,
    state: Local,
    link: Local,
    /// The first state of each function.
    entries: SortedMap<usize, usize>,
    /// The machine's loop.
    exit: Label,
    /// The block around the current segment.
    end: Label,
    /// What stands for each value and label in the current segment.
    values: HashedMap<Value, Operand>,
    labels: SortedMap<Label, Label>,
}

impl Machine<'_> {
    /// Runs whichever of these states is next, and then any later one that it jumps to.
    fn dispatch(&mut self, states: &[State]) {
        let span = self.b.span;
        for group in states.chunks(states.len().div_ceil(FAN_OUT)) {
            let number = (group[0].first + group[0].segment) as u32;
            let state = self.b.get(self.state);
            let is_next = if let [_] = group {
                self.b.compare(CompareOp::Eq, state, number)
            } else {
                let offset = self.b.binary(BinaryOp::Sub, state, number);
                self.b.compare(CompareOp::Lt, offset, group.len() as u32)
            };
            self.b.open();
            match group {
                [only] => self.segment(*only),
                _ => self.dispatch(group),
            }
            let body = self.b.close();
            self.b.span = span;
            self.b.push(StmtKind::If(is_next, body, Vec::new()));
        }
    }

    fn segment(&mut self, state: State) {
        self.values = HashedMap::default();
        self.labels.clear();
        self.end = self.b.kernel.labels.push(None);
        self.b.open();
        for (carrier, stacked) in saved_across(state.routine, state.segment) {
            let saved = self.load(stacked, self.b.kernel.locals[carrier].ty);
            self.b.set(carrier, saved);
        }
        for cell in state.routine.liveness.inputs(state.segment) {
            self.take(cell);
        }
        self.copy(state, &state.routine.segments.list[state.segment].body);
        let body = self.b.close();
        self.b.push(StmtKind::Block(self.end, body));
    }

    /// Moves a cell out of its carrier.
    fn take(&mut self, cell: Cell) {
        let Some(ty) = cell.ty else { return };
        let held = (cell.carrier).map_or(Const::zero(ty).into(), |it| self.b.get(it));
        match cell.var {
            Var::Value(value) => _ = self.values.get_or_insert_with(value, || held),
            Var::Local(local) => self.b.set(local, held),
            Var::Memory(memory) => {
                let index = cell.element.into();
                (self.b).push(StmtKind::Store(Address { memory, ty, index }, held));
            }
        }
    }

    /// Moves a cell into its carrier.
    fn put(&mut self, cell: Cell) {
        let (Some(ty), Some(carrier)) = (cell.ty, cell.carrier) else {
            return;
        };
        let held = match cell.var {
            Var::Value(value) => self.renamed(value.into()),
            Var::Local(local) => self.b.get(local),
            Var::Memory(memory) => {
                let index = cell.element.into();
                self.b.load(Address { memory, ty, index })
            }
        };
        self.b.set(carrier, held);
    }

    fn jump(&mut self, from: State, target: Target) {
        let routine = from.routine;
        match target {
            Target::End(End::Exit) => return self.b.push(StmtKind::Break(self.exit)),
            Target::End(End::Return) => {}
            Target::Segment(to) => {
                for cell in routine.liveness.outputs(from.segment, to) {
                    self.put(cell);
                }
                for (carrier, stacked) in saved_across(routine, to) {
                    let held = self.b.get(carrier);
                    self.store(stacked, held);
                }
                let mut next = from.first + to;
                if let Some(callee) = routine.segments.list[to].callee {
                    self.b.set(self.link, next as u32);
                    next = self.entries[&callee];
                }
                self.b.set(self.state, next as u32);
            }
        }
        self.b.push(StmtKind::Break(self.end));
    }

    fn renamed(&self, operand: Operand) -> Operand {
        let known = operand.value().and_then(|value| self.values.get(&value));
        known.copied().unwrap_or(operand)
    }

    /// Appends part of a segment, with values and labels of its own.
    fn copy(&mut self, state: State, body: &[Stmt]) {
        for Stmt { kind, span } in body {
            self.b.span = *span;
            let nested = |machine: &mut Self, label: Option<Label>, inner: &[Stmt]| {
                let fresh = label.map(|label| {
                    let fresh = machine.b.kernel.labels.push(None);
                    machine.labels.insert(label, fresh);
                    fresh
                });
                machine.b.open();
                machine.copy(state, inner);
                machine.b.span = *span;
                (fresh.unwrap_or(machine.end), machine.b.close())
            };
            let copied = match kind {
                StmtKind::If(test, then, otherwise) => {
                    let (_, then) = nested(self, None, then);
                    let (_, otherwise) = nested(self, None, otherwise);
                    StmtKind::If(self.renamed(*test), then, otherwise)
                }
                StmtKind::Block(label, inner) => {
                    let (label, inner) = nested(self, Some(*label), inner);
                    StmtKind::Block(label, inner)
                }
                StmtKind::Loop(label, hints, inner) => {
                    let (label, inner) = nested(self, Some(*label), inner);
                    StmtKind::Loop(label, *hints, inner)
                }
                StmtKind::Break(label) => match state.routine.segments.targets.get(label) {
                    Some(target) => return self.jump(state, *target),
                    None => StmtKind::Break(*self.labels.get(label).unwrap_or(label)),
                },
                _ => {
                    self.simple(kind.clone());
                    continue;
                }
            };
            self.b.push(copied);
        }
    }

    /// Appends a statement that holds no others.
    fn simple(&mut self, mut stmt: StmtKind) {
        stmt.for_each_operand_mut(|operand| *operand = self.renamed(*operand));
        let on_stack = |var| self.stacked.get(&var).copied();
        if let StmtKind::Set(local, value) = stmt
            && let Some(stacked) = on_stack(Var::Local(local))
        {
            return self.store(stacked, value);
        } else if let StmtKind::Let(value, Op::Get(local)) = stmt
            && let Some(stacked) = on_stack(Var::Local(local))
        {
            let loaded = self.load(stacked, self.b.ty(value));
            self.values.get_or_insert_with(value, || loaded);
            return;
        }
        if let Some(address) = stmt.address_mut()
            && let Some(stacked) = on_stack(Var::Memory(address.memory))
        {
            let start = self.frame_start(stacked);
            let start = self.b.cast(start, self.b.ty(address.index));
            address.index = self.b.binary(BinaryOp::Add, start, address.index);
        }
        for value in stmt.defined_mut() {
            let fresh = self.b.kernel.values[*value].clone();
            let fresh = self.b.kernel.values.push(fresh);
            if let Some(mut note) = self.notes.overflows.get(value).cloned() {
                let guards = note.guards.iter_mut().map(|guard| &mut guard.0);
                for operand in guards.chain(&mut note.operands) {
                    *operand = self.renamed(*operand);
                }
                self.notes.overflows.insert(fresh, note);
            }
            self.values.get_or_insert_with(*value, || fresh.into());
            *value = fresh;
        }
        self.b.push(stmt);
    }

    fn frame_start(&mut self, stacked: Stacked) -> Operand {
        let level = self.b.get(stacked.level);
        self.b.binary(BinaryOp::Mul, level, stacked.len)
    }

    fn in_frame(&mut self, stacked: Stacked, ty: Scalar) -> Address {
        Address {
            memory: stacked.memory,
            ty: ty.stored(),
            index: self.frame_start(stacked),
        }
    }

    fn load(&mut self, stacked: Stacked, ty: Scalar) -> Operand {
        let address = self.in_frame(stacked, ty);
        let stored = self.b.load(address);
        match ty {
            Scalar::Bool => self.b.compare(CompareOp::Ne, stored, 0u8),
            _ => stored,
        }
    }

    fn store(&mut self, stacked: Stacked, value: Operand) {
        let address = self.in_frame(stacked, self.b.ty(value));
        let stored = self.b.cast(value, address.ty);
        self.b.push(StmtKind::Store(address, stored));
    }
}

/// The carriers that the call before a segment may overwrite, and where each is kept meanwhile.
fn saved_across(routine: &Routine, segment: usize) -> Vec<(Local, Stacked)> {
    let is_reentered = routine.segments.list[segment].is_reentered;
    let Some(stack) = routine.stack.as_ref().filter(|_| is_reentered) else {
        return Vec::new();
    };
    let carriers = routine.liveness.carriers_at(segment).into_iter();
    let saved = carriers.map(|carrier| {
        let stacked = Stacked {
            level: stack.level,
            memory: stack.saved[&carrier],
            len: 1,
        };
        (carrier, stacked)
    });
    saved.collect()
}

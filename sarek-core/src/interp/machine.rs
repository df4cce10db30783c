//! Schedules threads, and steps each through the program. Never sees the statement tree.

use std::collections::VecDeque;

use super::memory::{Cell, Memories, bits_of};
use super::program::{Inst, Program};
use super::subgroup::Subgroup;
use super::{Launch, Printed, Record, Stop};
use crate::ids::{Id, IdMap};
use crate::ir::{
    Address, Const, Input, Kernel, Local, Location, MessageId, Op, Operand, ParamId, ParamKind,
    Scalar, Span, StmtKind, SubgroupInput, Value,
};
use crate::layout::{Leaf, field_type, leaves};

/// Trips round a loop before a thread gives way, so that one which waits on another lets it run.
const TRIPS_PER_TURN: u32 = 4096;

#[derive(Default)]
pub(super) struct Thread {
    id: [u32; 3],
    subgroup: u32,
    pub(super) lane: u32,
    /// Trips round loops since all the other threads last had a turn.
    trips: u32,
    /// The next instruction.
    pc: usize,
    pub(super) values: IdMap<Value, Const>,
    locals: IdMap<Local, Const>,
    private: Vec<u8>,
}

impl Thread {
    pub(super) fn read(&self, operand: Operand) -> Const {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Const(constant) => constant,
        }
    }
}

/// Why a thread's turn ended.
enum Pause {
    Ended,
    AtBarrier,
    InSubgroup,
    GaveWay,
}

pub(super) struct Machine<'a> {
    kernel: &'a Kernel,
    program: &'a Program<'a>,
    memories: Memories<'a>,
    /// What each [`Input::Arg`] gives.
    args: IdMap<ParamId, Vec<Const>>,
    block: [u32; 3],
    steps_left: u64,
    printed: Printed,
    /// Threads that have ended, kept for their allocations.
    spare: Vec<Thread>,
}

fn field(bytes: &[u8], leaf: Leaf) -> Const {
    let bits = bits_of(&bytes[leaf.offset as usize..][..leaf.ty.size() as usize]);
    Const::new(leaf.ty.stored(), bits).cast(field_type(leaf.ty))
}

/// Every position from `start` to before `end`, with x changing fastest.
fn positions(start: [u32; 3], end: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    let along = move |axis: usize| start[axis]..end[axis];
    let any = (0..3).all(|axis| !along(axis).is_empty());
    let rows = along(2).take_while(move |_| any);
    let rows = rows.flat_map(move |z| along(1).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| along(0).map(move |x| [x, y, z]))
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        kernel: &'a Kernel,
        program: &'a Program<'a>,
        launch: &'a mut Launch,
    ) -> Result<Self, Stop> {
        let params = kernel.signature.params.values().zip(&launch.args);
        let args = params.map(|(param, arg)| match param.kind {
            ParamKind::Value => {
                let leaves = leaves(&param.ty).into_iter();
                leaves.map(|leaf| field(arg.bytes(), leaf)).collect()
            }
            _ => Vec::new(),
        });
        Ok(Self {
            kernel,
            program,
            args: args.collect(),
            block: [0; 3],
            steps_left: launch.step_limit,
            memories: Memories::new(kernel, launch)?,
            printed: Printed::new(),
            spare: Vec::new(),
        })
    }

    pub(super) fn run_grid(mut self) -> Result<Printed, Stop> {
        let launch = &*self.memories.launch;
        for block in positions(launch.block_base, launch.grid) {
            self.block = block;
            self.run_block()?;
        }
        Ok(self.printed)
    }

    fn run_block(&mut self) -> Result<(), Stop> {
        self.memories.reset_shared();
        let mut unstarted = positions([0; 3], self.kernel.signature.block).zip(0..);
        let ids = 0..self.subgroup_count();
        let mut subgroups: Vec<_> = ids.map(|id| Subgroup::new(self.threads_in(id))).collect();
        // A subgroup that has met goes on before any other thread does.
        let (mut met, mut ready, mut waiting) = (Vec::new(), VecDeque::new(), Vec::new());
        loop {
            let next = met.pop();
            let next = next.or_else(|| unstarted.next().map(|(id, number)| self.start(id, number)));
            if let Some(mut thread) = next.or_else(|| ready.pop_front()) {
                let subgroup = &mut subgroups[thread.subgroup as usize];
                match self.take_turn(&mut thread)? {
                    Pause::GaveWay => ready.push_back(thread),
                    Pause::AtBarrier => waiting.push(thread),
                    Pause::InSubgroup => subgroup.waiting.push(thread),
                    Pause::Ended => {
                        subgroup.live -= 1;
                        self.spare.push(thread);
                    }
                }
                if subgroup.is_gathered() {
                    self.meet(subgroup)?;
                    met.extend(subgroup.waiting.drain(..).rev());
                }
                continue;
            }
            if let Some(stuck) = subgroups.iter().find_map(|each| each.waiting.first()) {
                return Err(Stop::DivergentSubgroup(self.paused_at(stuck)));
            }
            let Some(first) = waiting.first() else {
                return Ok(());
            };
            if !self.are_together(&waiting, self.kernel.signature.block_size() as u32) {
                return Err(Stop::DivergentBarrier(self.paused_at(first)));
            }
            ready.extend(waiting.drain(..));
        }
    }

    /// Whether the waiting threads of a group that started with `threads` may go on.
    fn are_together(&self, waiting: &[Thread], threads: u32) -> bool {
        let abandoned = self.memories.launch.strict_barriers && waiting.len() < threads as usize;
        !abandoned && waiting.iter().all(|thread| thread.pc == waiting[0].pc)
    }

    fn meet(&self, subgroup: &mut Subgroup) -> Result<(), Stop> {
        let first = &subgroup.waiting[0];
        if !self.are_together(&subgroup.waiting, subgroup.threads) {
            return Err(Stop::DivergentSubgroup(self.paused_at(first)));
        }
        let (Inst::Do(&StmtKind::Let(value, op)), _) = self.program[first.pc - 1] else {
            unreachable!("only an operation waits for a subgroup");
        };
        subgroup.exchange(value, op);
        Ok(())
    }

    fn paused_at(&self, thread: &Thread) -> Location {
        self.location(self.program[thread.pc - 1].1)
    }

    fn subgroup_count(&self) -> u32 {
        (self.kernel.signature.block_size() as u32).div_ceil(self.memories.launch.subgroup_size)
    }

    fn threads_in(&self, subgroup: u32) -> u32 {
        let size = self.memories.launch.subgroup_size;
        size.min(self.kernel.signature.block_size() as u32 - subgroup * size)
    }

    /// The thread that has this id, and this position in its block.
    fn start(&mut self, id: [u32; 3], number: u32) -> Thread {
        let mut thread = self.spare.pop().unwrap_or_else(|| Thread {
            values: self.kernel.values.map(|value| Const::zero(value.ty)),
            locals: self.kernel.locals.map(|local| Const::zero(local.ty)),
            ..Thread::default()
        });
        let size = self.memories.launch.subgroup_size;
        (thread.id, thread.pc, thread.trips) = (id, 0, 0);
        (thread.subgroup, thread.lane) = (number / size, number % size);
        for local in thread.locals.values_mut() {
            *local = Const::zero(local.ty());
        }
        self.memories.reset_private(&mut thread.private);
        thread
    }

    fn take_turn(&mut self, thread: &mut Thread) -> Result<Pause, Stop> {
        while self.steps_left > 0 {
            self.steps_left -= 1;
            let (ref inst, span) = self.program[thread.pc];
            thread.pc += 1;
            match *inst {
                Inst::Do(StmtKind::Return) => return Ok(Pause::Ended),
                Inst::Do(StmtKind::Barrier) => {
                    thread.trips = 0;
                    return Ok(Pause::AtBarrier);
                }
                Inst::Do(StmtKind::Let(_, Op::Shuffle(..) | Op::Vote(..))) => {
                    return Ok(Pause::InSubgroup);
                }
                Inst::Do(stmt) => self.execute(thread, stmt, span)?,
                Inst::JumpUnless(test, _) if thread.read(test).is_true() => {}
                Inst::Jump(to) | Inst::JumpUnless(_, to) => thread.pc = to,
                Inst::Repeat(to) => {
                    thread.pc = to;
                    thread.trips = (thread.trips + 1) % TRIPS_PER_TURN;
                    if thread.trips == 0 {
                        return Ok(Pause::GaveWay);
                    }
                }
            }
        }
        Err(Stop::StepLimit(self.memories.launch.step_limit))
    }

    fn execute(&mut self, thread: &mut Thread, stmt: &StmtKind, span: Span) -> Result<(), Stop> {
        match stmt {
            StmtKind::Let(value, op) => {
                let ty = thread.values[*value].ty();
                thread.values[*value] = self.evaluate(thread, op, ty, span)?;
            }
            StmtKind::Set(local, a) => thread.locals[*local] = thread.read(*a),
            StmtKind::Store(at, a) | StmtKind::AtomicStore(at, a) => {
                let value = thread.read(*a);
                self.cell(thread, at, span)?.set(value);
            }
            StmtKind::LoadWide(values, at) => {
                for (at, value) in self.scalars(thread, at, values.len(), span)?.zip(values) {
                    thread.values[*value] = self.cell(thread, &at, span)?.get(at.ty);
                }
            }
            StmtKind::StoreWide(at, operands) => {
                for (at, a) in self
                    .scalars(thread, at, operands.len(), span)?
                    .zip(operands)
                {
                    let value = thread.read(*a);
                    self.cell(thread, &at, span)?.set(value);
                }
            }
            // Every access takes effect at once.
            StmtKind::Fence(_) => {}
            StmtKind::Check(test, ..) if thread.read(*test).is_true() => {}
            StmtKind::Check(_, message, args) => {
                let fault = self.record(thread, *message, args);
                let printed = std::mem::take(&mut self.printed);
                return Err(Stop::Fault { fault, printed });
            }
            StmtKind::Print(message, args) => {
                self.printed.push(self.record(thread, *message, args));
            }
            _ => unreachable!("control flow is the scheduler's"),
        }
        Ok(())
    }

    fn evaluate(
        &mut self,
        thread: &mut Thread,
        op: &Op,
        ty: Scalar,
        span: Span,
    ) -> Result<Const, Stop> {
        Ok(match op {
            Op::Input(input) => self.input(thread, *input),
            Op::Get(local) => thread.locals[*local],
            Op::Load(at) | Op::AtomicLoad(at) => {
                let value = self.cell(thread, at, span)?.get(at.ty);
                if ty == at.ty { value } else { value.cast(ty) }
            }
            Op::Atomic(op, at, a) => {
                let a = thread.read(*a);
                let cell = self.cell(thread, at, span)?;
                let before = cell.get(ty);
                let combined = op.combiner().and_then(|op| op.eval(before, a));
                cell.set(combined.unwrap_or(a));
                before
            }
            Op::CompareExchange(at, expected, new) => {
                let (expected, new) = (thread.read(*expected), thread.read(*new));
                let cell = self.cell(thread, at, span)?;
                let before = cell.get(ty);
                if before == expected {
                    cell.set(new);
                }
                before
            }
            _ => match op.eval(ty, |operand| Some(thread.read(operand))) {
                Some(result) => result,
                None => return Err(Stop::BadDivision(self.location(span))),
            },
        })
    }

    fn input(&self, thread: &Thread, input: Input) -> Const {
        let launch = &*self.memories.launch;
        Const::from(match input {
            Input::Arg(param, leaf) => return self.args[param][leaf as usize],
            Input::ThreadId(axis) => thread.id[axis as usize],
            Input::BlockId(axis) => self.block[axis as usize],
            Input::GridDim(axis) => launch.grid[axis as usize],
            Input::Subgroup(SubgroupInput::Lane) => thread.lane,
            Input::Subgroup(SubgroupInput::Size) => launch.subgroup_size,
            Input::Subgroup(SubgroupInput::Id) => thread.subgroup,
            Input::Subgroup(SubgroupInput::Count) => self.subgroup_count(),
            Input::Subgroup(SubgroupInput::Threads) => self.threads_in(thread.subgroup),
            Input::Len(param) => launch.args[param.index()].len(),
            Input::DispatchId(axis) => self.block[axis as usize] - launch.block_base[axis as usize],
            Input::BlockBase(axis) => launch.block_base[axis as usize],
            Input::ViewOffset(binding) => *launch.view_offsets.get(binding as usize).unwrap_or(&0),
        })
    }

    /// The address of each scalar of a wide access.
    fn scalars(
        &self,
        thread: &Thread,
        &at: &Address,
        count: usize,
        span: Span,
    ) -> Result<impl Iterator<Item = Address> + use<>, Stop> {
        let (first, size) = (thread.read(at.index).bits(), u64::from(at.ty.size()));
        let start = u64::from(self.memories.view_offset(at.memory));
        if !start
            .wrapping_add(first.wrapping_mul(size))
            .is_multiple_of(size * count as u64)
        {
            return Err(Stop::Misaligned(self.location(span)));
        }
        Ok((0..count as u64).map(move |step| Address {
            index: first.saturating_add(step).into(),
            ..at
        }))
    }

    fn cell<'m>(
        &'m mut self,
        thread: &'m mut Thread,
        at: &Address,
        span: Span,
    ) -> Result<Cell<'m>, Stop> {
        let (kernel, index) = (self.kernel, thread.read(at.index).bits());
        let cell = self
            .memories
            .cell(&mut thread.private, at.memory, at.ty, index);
        cell.ok_or_else(|| Stop::OutOfBounds {
            location: kernel.spans[span].clone(),
            memory: kernel.memories[at.memory].name.clone(),
            index,
        })
    }

    fn record(&self, thread: &Thread, message: MessageId, args: &[Operand]) -> Record {
        let info = &self.kernel.messages[message];
        let bits =
            |(arg, ty): (&Operand, &Scalar)| Const::new(*ty, thread.read(*arg).bits()).bits();
        let args: Vec<_> = args.iter().zip(&info.args).map(bits).collect();
        Record {
            message,
            text: info.render(&args),
            location: self.location(info.span),
            args,
        }
    }

    fn location(&self, span: Span) -> Location {
        self.kernel.spans[span].clone()
    }
}

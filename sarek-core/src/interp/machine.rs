//! Schedules threads, and steps each through the program. Never sees the statement tree.

use std::collections::VecDeque;

use super::memory::{Cell, Memories, bits_of};
use super::program::{Inst, Program};
use super::{Launch, Printed, Record, Stop};
use crate::ids::{Id, IdMap};
use crate::ir::{
    Address, Const, Input, Kernel, Local, Location, MessageId, Op, Operand, ParamId, ParamKind,
    Scalar, Span, StmtKind, Value,
};
use crate::layout::{Leaf, field_type, leaves};

/// Trips round a loop before a thread gives way, so that one which waits on another lets it run.
const TRIPS_PER_TURN: u32 = 4096;

struct Thread {
    id: [u32; 3],
    /// The next instruction.
    pc: usize,
    values: IdMap<Value, Const>,
    locals: IdMap<Local, Const>,
    private: Vec<u8>,
}

impl Thread {
    fn read(&self, operand: Operand) -> Const {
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
        let mut unstarted = positions([0; 3], self.kernel.signature.block);
        let (mut ready, mut waiting) = (VecDeque::new(), Vec::new());
        let mut any_ended = false;
        loop {
            let started = unstarted.next().map(|id| self.start(id));
            if let Some(mut thread) = started.or_else(|| ready.pop_front()) {
                match self.take_turn(&mut thread)? {
                    Pause::GaveWay => ready.push_back(thread),
                    Pause::AtBarrier => waiting.push(thread),
                    Pause::Ended => {
                        any_ended = true;
                        self.spare.push(thread);
                    }
                }
                continue;
            }
            let Some(pc) = waiting.first().map(|thread| thread.pc) else {
                return Ok(());
            };
            let abandoned = any_ended && self.memories.launch.strict_barriers;
            if abandoned || waiting.iter().any(|thread| thread.pc != pc) {
                let (_, barrier) = self.program[pc - 1];
                return Err(Stop::DivergentBarrier(self.location(barrier)));
            }
            ready.extend(waiting.drain(..));
        }
    }

    fn start(&mut self, id: [u32; 3]) -> Thread {
        let mut thread = self.spare.pop().unwrap_or_else(|| Thread {
            id,
            pc: 0,
            values: self.kernel.values.map(|value| Const::zero(value.ty)),
            locals: self.kernel.locals.map(|local| Const::zero(local.ty)),
            private: Vec::new(),
        });
        (thread.id, thread.pc) = (id, 0);
        for local in thread.locals.values_mut() {
            *local = Const::zero(local.ty());
        }
        self.memories.reset_private(&mut thread.private);
        thread
    }

    fn take_turn(&mut self, thread: &mut Thread) -> Result<Pause, Stop> {
        let mut trips = 0;
        while self.steps_left > 0 {
            self.steps_left -= 1;
            let (ref inst, span) = self.program[thread.pc];
            thread.pc += 1;
            match *inst {
                Inst::Do(StmtKind::Return) => return Ok(Pause::Ended),
                Inst::Do(StmtKind::Barrier) => return Ok(Pause::AtBarrier),
                Inst::Do(stmt) => self.execute(thread, stmt, span)?,
                Inst::JumpUnless(test, _) if thread.read(test).is_true() => {}
                Inst::Jump(to) | Inst::JumpUnless(_, to) => thread.pc = to,
                Inst::Repeat(to) => {
                    thread.pc = to;
                    trips += 1;
                    if trips == TRIPS_PER_TURN {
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
            Input::Len(param) => launch.args[param.index()].len(),
            Input::DispatchId(axis) => self.block[axis as usize] - launch.block_base[axis as usize],
            Input::BlockBase(axis) => launch.block_base[axis as usize],
            Input::ViewOffset(binding) => *launch.view_offsets.get(binding as usize).unwrap_or(&0),
        })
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

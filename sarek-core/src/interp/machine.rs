//! The scheduler: runs a launch's blocks in order, and gives a block's threads turns between
//! barriers. It stops the launch if threads wait at different barriers, or if all that can run only
//! spin.

use std::collections::VecDeque;

use super::inst::{Inst, Reg};
use super::memory::{Memories, UNWRITTEN, bits_of};
use super::program::Program;
use super::subgroup::Subgroup;
use super::{Event, Launch, Printed, Stop, Watcher};
use crate::collections::MapEach;
use crate::ids::{Id, IdMap};
use crate::ir::{Const, Input, Kernel, Location, Memory, Op, Span, SubgroupInput};
use crate::layout::{field_type, leaves};

pub(super) struct Thread {
    /// Its position in its block.
    pub(super) number: u32,
    pub(super) lane: u32,
    /// Iterations of loops since all the other threads last had a turn.
    pub(super) iterations: u32,
    /// The next instruction.
    pub(super) pc: usize,
    pub(super) registers: Box<[u64]>,
    /// The machine's changes, `pc` and the registers when it last gave way, and whether the turn
    /// before left them the same.
    last_turn: Option<Box<(State, bool)>>,
}

type State = (u64, usize, Box<[u64]>);

/// Why a thread's turn ended.
pub(super) enum Pause {
    Ended,
    AtBarrier,
    InSubgroup,
    /// At the end of an iteration of the loop that has this span.
    GaveWay(Span),
}

pub(super) struct Machine<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) program: &'a Program<'a>,
    pub(super) memories: Memories<'a>,
    pub(super) watcher: Option<&'a mut dyn Watcher>,
    /// Whether the watcher sees the accesses to each memory.
    pub(super) is_watched: IdMap<Memory, bool>,
    pub(super) steps_left: u64,
    pub(super) step_limit: u64,
    pub(super) printed: Printed,
    /// Counts the prints, and whatever else may change what a thread sees.
    pub(super) changes: u64,
    grid: [u32; 3],
    block_base: [u32; 3],
    subgroup_size: u32,
    strict_barriers: bool,
    threads: u32,
    block: [u32; 3],
    /// The registers as a thread starts, but for `own_inputs`.
    first_registers: Box<[u64]>,
    /// The inputs that differ between threads.
    own_inputs: Box<[(Input, Reg)]>,
    /// The registers of threads that have ended.
    spare: Vec<Box<[u64]>>,
}

/// The bits of an input that is the same for every thread, if it is one.
fn common_input(kernel: &Kernel, launch: &Launch, input: Input) -> Option<u64> {
    Some(u64::from(match input {
        Input::Arg(param, at) => {
            let leaf = leaves(&kernel.signature.params[param].ty)[at as usize];
            let bytes = &launch.args[param.index()].bytes()[leaf.offset as usize..];
            let bits = bits_of(&bytes[..leaf.ty.size() as usize]);
            return Some(
                Const::new(leaf.ty.stored(), bits)
                    .cast(field_type(leaf.ty))
                    .bits(),
            );
        }
        Input::GridDim(axis) => launch.grid[axis as usize],
        Input::Len(param) => launch.args[param.index()].len(),
        Input::BlockBase(axis) => launch.block_base[axis as usize],
        Input::ViewOffset(binding) => *launch.view_offsets.get(binding as usize).unwrap_or(&0),
        Input::ThreadId(_) | Input::BlockId(_) | Input::Subgroup(_) | Input::DispatchId(_) => {
            return None;
        }
    }))
}

impl<'a> Machine<'a> {
    pub(super) fn new(
        program: &'a Program<'a>,
        launch: &'a mut Launch,
        watcher: Option<&'a mut dyn Watcher>,
    ) -> Result<Self, Stop> {
        let (kernel, code) = (program.kernel(), &program.code);
        let mut known = code.constants.entries().to_vec();
        let mut own_inputs = Vec::new();
        for (&input, &at) in code.inputs.iter() {
            match common_input(kernel, launch, input) {
                Some(bits) => known.push((bits, at)),
                None => own_inputs.push((input, at)),
            }
        }
        let is_watched = |memory: Memory| {
            let can_race = !kernel.is_read_only(memory) && !kernel.is_private(memory);
            watcher.is_some() && can_race && memory.index() < program.own_memories
        };
        let mut machine = Self {
            kernel,
            program,
            is_watched: kernel.memories.ids().map(is_watched).collect(),
            watcher,
            steps_left: launch.step_limit,
            step_limit: launch.step_limit,
            printed: Printed::new(),
            changes: 0,
            grid: launch.grid,
            block_base: launch.block_base,
            subgroup_size: launch.subgroup_size,
            strict_barriers: launch.strict_barriers,
            threads: kernel.signature.block_size() as u32,
            block: [0; 3],
            own_inputs: own_inputs.into(),
            spare: Vec::new(),
            // This comes first, since it refuses a kernel that has too many registers.
            memories: Memories::new(program, launch)?,
            first_registers: vec![0; code.registers].into(),
        };
        machine.first_registers[kernel.locals.len()..code.variables]
            .fill(u64::from_le_bytes([UNWRITTEN; 8]));
        for (bits, at) in known {
            machine.first_registers[at] = bits;
        }
        Ok(machine)
    }

    pub(super) fn run_grid(&mut self) -> Result<(), Stop> {
        let [xs, ys, zs] = [0, 1, 2].map_each(|axis| self.block_base[axis]..self.grid[axis]);
        if xs.is_empty() || ys.is_empty() {
            return Ok(());
        }
        for z in zs {
            for y in ys.clone() {
                for x in xs.clone() {
                    self.block = [x, y, z];
                    self.run_block()?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn tell(&mut self, event: Event<'_>) {
        if let Some(watcher) = &mut self.watcher {
            watcher.event(event);
        }
    }

    fn run_block(&mut self) -> Result<(), Stop> {
        self.memories.reset_shared();
        self.tell(Event::Block);
        let ids = 0..self.threads.div_ceil(self.subgroup_size);
        let mut subgroups: Box<[_]> = ids.map(|id| Subgroup::new(self.threads_in(id))).collect();
        // A subgroup that has met goes on before any other thread does.
        let mut met = Vec::new();
        let mut ready = VecDeque::new();
        let mut waiting = Vec::new();
        let (mut started, mut is_halted) = (0, false);
        loop {
            let next = match met.pop() {
                None if started < self.threads => {
                    started += 1;
                    Some(self.start(started - 1))
                }
                None if !is_halted => ready.pop_front(),
                next => next,
            };
            if let Some(mut thread) = next {
                let subgroup = &mut subgroups[(thread.number / self.subgroup_size) as usize];
                match self.take_turn(&mut thread) {
                    Ok(Pause::GaveWay(span)) => {
                        let is_last = met.is_empty() && started == self.threads;
                        if self.watcher.is_some() && self.spins(&mut thread, &ready) && is_last {
                            return Err(Stop::Stuck(self.kernel.spans[span].clone()));
                        }
                        ready.push_back(thread);
                    }
                    Ok(Pause::AtBarrier) => waiting.push(thread),
                    Ok(Pause::InSubgroup) => subgroup.waiting.push(thread),
                    Ok(Pause::Ended) => {
                        subgroup.live -= 1;
                        self.spare.push(thread.registers);
                    }
                    Err(Stop::Halted) => is_halted = true,
                    Err(stop) => return Err(if is_halted { Stop::Halted } else { stop }),
                }
                if subgroup.is_gathered() {
                    self.meet(subgroup)?;
                    met.extend(subgroup.waiting.drain(..).rev());
                }
                continue;
            }
            if is_halted {
                return Err(Stop::Halted);
            }
            if let Some(stuck) = subgroups.iter().find_map(|each| each.waiting.first()) {
                return Err(Stop::DivergentSubgroup(self.location(stuck.pc)));
            }
            let Some(&Thread { pc, .. }) = waiting.first() else {
                return Ok(());
            };
            if !self.are_together(&waiting, self.threads) {
                return Err(Stop::DivergentBarrier(self.location(pc)));
            }
            let span = self.program.code.spans[pc - 1];
            if span.index() < self.program.own_spans {
                self.tell(Event::Barrier(span));
            }
            self.changes += 1;
            ready.extend(waiting.drain(..));
        }
    }

    /// Whether a thread that gives way, and all the `others`, would repeat their last turns for
    /// ever.
    fn spins(&self, thread: &mut Thread, others: &VecDeque<Thread>) -> bool {
        let state = (self.changes, thread.pc, thread.registers.clone());
        let repeats = thread
            .last_turn
            .as_ref()
            .is_some_and(|last| last.0 == state);
        thread.last_turn = Some(Box::new((state, repeats)));
        let spins = |other: &Thread| matches!(other.last_turn.as_deref(), Some(((changes, ..), true)) if *changes == self.changes);
        repeats && others.iter().all(spins)
    }

    /// Whether the waiting threads of a group that started with `threads` may go on.
    fn are_together(&self, waiting: &[Thread], threads: u32) -> bool {
        let abandoned = self.strict_barriers && waiting.len() < threads as usize;
        !abandoned && waiting.iter().all(|thread| thread.pc == waiting[0].pc)
    }

    fn meet(&mut self, subgroup: &mut Subgroup) -> Result<(), Stop> {
        let (program, pc) = (self.program, subgroup.waiting[0].pc);
        if !self.are_together(&subgroup.waiting, subgroup.threads) {
            return Err(Stop::DivergentSubgroup(self.location(pc)));
        }
        let Inst::Meet(to, op) = &program.code.insts[pc - 1] else {
            unreachable!("only an operation waits for a subgroup");
        };
        if let Op::Shuffle(_, a, _) = **op
            && self.kernel.ty(a).is_float()
        {
            for thread in &subgroup.waiting {
                self.tell(Event::Float(program.read(&thread.registers, a)));
            }
        }
        subgroup.exchange(program, *to, **op);
        self.changes += 1;
        Ok(())
    }

    /// Where the instruction before `pc` comes from.
    #[inline(never)]
    pub(super) fn location(&self, pc: usize) -> Location {
        self.kernel.spans[self.program.code.spans[pc - 1]].clone()
    }

    fn threads_in(&self, subgroup: u32) -> u32 {
        (self.subgroup_size).min(self.threads - subgroup * self.subgroup_size)
    }

    /// The thread that has this position in its block.
    fn start(&mut self, number: u32) -> Thread {
        let size = self.subgroup_size;
        let variables = self.program.code.variables;
        let mut registers = match self.spare.pop() {
            Some(mut used) => {
                used[..variables].copy_from_slice(&self.first_registers[..variables]);
                used
            }
            None => self.first_registers.clone(),
        };
        let [width, height, _] = self.kernel.signature.block;
        let id = [
            number % width,
            number / width % height,
            number / width / height,
        ];
        for &(input, at) in &self.own_inputs {
            registers[at] = match input {
                Input::ThreadId(axis) => id[axis as usize],
                Input::BlockId(axis) => self.block[axis as usize],
                Input::DispatchId(axis) => {
                    self.block[axis as usize] - self.block_base[axis as usize]
                }
                Input::Subgroup(SubgroupInput::Lane) => number % size,
                Input::Subgroup(SubgroupInput::Size) => size,
                Input::Subgroup(SubgroupInput::Id) => number / size,
                Input::Subgroup(SubgroupInput::Count) => self.threads.div_ceil(size),
                Input::Subgroup(SubgroupInput::Threads) => self.threads_in(number / size),
                _ => unreachable!("the others are the same for every thread"),
            } as u64;
        }
        Thread {
            number,
            lane: number % size,
            iterations: 0,
            pc: 0,
            registers,
            last_turn: None,
        }
    }
}

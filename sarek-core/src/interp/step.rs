//! The dispatch loop: runs one thread's bytecode until the thread ends, waits or gives way.

use super::inst::{Element, Inst};
use super::machine::{Machine, Pause, Thread};
use super::memory::Cell;
use super::{Access, AccessKind, Event, Record, Stop};
use crate::collections::CollectVec;
use crate::ir::{
    Address, AtomicOp, Const, Kernel, Memory, MessageId, Op, Operand, Overflow, PIECE_BYTES,
    Scalar, Span, StmtKind,
};

/// Iterations of a loop before a thread gives way, so that one which waits on another lets it run.
const ITERATIONS_PER_TURN: u32 = 4096;

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn take_turn(&mut self, thread: &mut Thread) -> Result<Pause, Stop> {
        macro_rules! on_f32 {
            ($to:ident, |$($x:ident),*| $result:expr) => {{
                $(let $x = f32::from_bits(thread.registers[$x] as u32);)*
                thread.registers[$to] = f32::to_bits($result) as u64;
            }};
        }
        let insts = &self.program.code.insts[..];
        while self.steps_left > 0 {
            self.steps_left -= 1;
            let (inst, r) = (&insts[thread.pc], &mut *thread.registers);
            thread.pc += 1;
            match *inst {
                Inst::Move(to, a) => r[to] = r[a],
                Inst::Truncate(to, a, mask) => r[to] = r[a] & mask,
                Inst::Add(to, a, b, mask) => r[to] = r[a].wrapping_add(r[b]) & mask,
                Inst::Sub(to, a, b, mask) => r[to] = r[a].wrapping_sub(r[b]) & mask,
                Inst::Mul(to, a, b, mask) => r[to] = r[a].wrapping_mul(r[b]) & mask,
                Inst::And(to, a, b) => r[to] = r[a] & r[b],
                Inst::Or(to, a, b) => r[to] = r[a] | r[b],
                Inst::Xor(to, a, b) => r[to] = r[a] ^ r[b],
                Inst::Shl(to, a, count, mask) => r[to] = r[a] << count & mask,
                Inst::Shr(to, a, count) => r[to] = r[a] >> count,
                Inst::Div(to, a, divisor) => r[to] = r[a] / divisor,
                Inst::Rem(to, a, divisor) => r[to] = r[a] % divisor,
                Inst::Equal(to, a, b) => r[to] = (r[a] == r[b]) as u64,
                Inst::Unequal(to, a, b) => r[to] = (r[a] != r[b]) as u64,
                Inst::Less(to, a, b, sign) => r[to] = (r[a] ^ sign < r[b] ^ sign) as u64,
                Inst::AtMost(to, a, b, sign) => r[to] = (r[a] ^ sign <= r[b] ^ sign) as u64,
                Inst::Select(to, test, a, b) => r[to] = r[if r[test] != 0 { a } else { b }],
                Inst::AddF32(to, a, b) => on_f32!(to, |a, b| a + b),
                Inst::SubF32(to, a, b) => on_f32!(to, |a, b| a - b),
                Inst::MulF32(to, a, b) => on_f32!(to, |a, b| a * b),
                Inst::FmaF32(to, a, b, c) => on_f32!(to, |a, b, c| a.mul_add(b, c)),
                Inst::LoadPrivate(to, at, mask) if r[at.index] < at.len => {
                    r[to] = r[at.first + r[at.index] as usize] & mask;
                }
                Inst::StorePrivate(at, a) if r[at.index] < at.len => {
                    r[at.first + r[at.index] as usize] = r[a];
                }
                Inst::LoadPrivate(_, Element { memory, index, .. }, _)
                | Inst::StorePrivate(Element { memory, index, .. }, _) => {
                    let span = self.program.code.spans[thread.pc - 1];
                    return Err(Stop::out_of_bounds(self.kernel, span, memory, r[index]));
                }
                Inst::Load(to, at) => {
                    let scalar = (at.memory, at.ty, r[at.index]);
                    thread.registers[to] = self.cell(thread, scalar, at.kind)?.get();
                }
                Inst::Store(at, a) => {
                    let scalar = (at.memory, at.ty, r[at.index]);
                    let bits = r[a];
                    self.cell(thread, scalar, at.kind)?.set(bits);
                }
                Inst::Overflow {
                    operands: (a, b),
                    bound,
                    subtracts,
                    ref note,
                } => {
                    if r[a] | r[b] >= bound || (subtracts && r[a] < r[b]) {
                        self.check_overflow(thread, note)?;
                    }
                }
                Inst::Check(test, _) | Inst::JumpUnless(test, _) if r[test] != 0 => {}
                Inst::Check(_, ref stmt) | Inst::Do(ref stmt) => self.execute(thread, stmt)?,
                Inst::Jump(to) | Inst::JumpUnless(_, to) => thread.pc = to,
                Inst::Repeat(to) => {
                    let end = thread.pc - 1;
                    thread.pc = to;
                    thread.iterations = (thread.iterations + 1) % ITERATIONS_PER_TURN;
                    if thread.iterations == 0 {
                        return Ok(Pause::GaveWay(self.program.code.spans[end]));
                    }
                }
                Inst::Barrier => {
                    thread.iterations = 0;
                    return Ok(Pause::AtBarrier);
                }
                Inst::Meet(..) => return Ok(Pause::InSubgroup),
                Inst::Return => return Ok(Pause::Ended),
            }
        }
        Err(Stop::StepLimit(self.step_limit))
    }

    fn read(&self, thread: &Thread, operand: Operand) -> Const {
        self.program.read(&thread.registers, operand)
    }

    fn check_overflow(&self, thread: &Thread, note: &Overflow) -> Result<(), Stop> {
        let a = self.read(thread, note.operands[0]);
        let b = self.read(thread, note.operands[1]);
        let holds = |&(test, wanted): &(Operand, bool)| self.read(thread, test).is_true() == wanted;
        if note.op.overflows(a, b) && note.guards.iter().all(holds) {
            return Err(Stop::Overflow(self.location(thread.pc), note.op));
        }
        Ok(())
    }

    #[inline(never)]
    fn execute(&mut self, thread: &mut Thread, stmt: &StmtKind) -> Result<(), Stop> {
        let values = &self.program.code.values;
        match *stmt {
            StmtKind::Let(value, ref op) => {
                let result = self.evaluate(thread, op, self.kernel.values[value].ty)?;
                thread.registers[values[value]] = result.bits();
            }
            StmtKind::AtomicStore(at, a) => {
                let at = self.scalar(thread, at, 0);
                let value = self.read(thread, a);
                self.cell(thread, at, AccessKind::AtomicWrite)?
                    .set(value.bits());
            }
            StmtKind::LoadWide(ref all, at) => {
                self.check_alignment(thread, at, all.len())?;
                for (step, value) in (0..).zip(all) {
                    let at = self.scalar(thread, at, step);
                    thread.registers[values[*value]] =
                        self.load(thread, at, AccessKind::Read)?.bits();
                }
            }
            StmtKind::StoreWide(at, ref all) => {
                self.check_alignment(thread, at, all.len())?;
                for (step, a) in (0..).zip(all) {
                    let at = self.scalar(thread, at, step);
                    let value = self.read(thread, *a);
                    self.cell(thread, at, AccessKind::Write)?.set(value.bits());
                }
            }
            StmtKind::CopyAsync(to, from) => {
                for step in 0..u64::from(PIECE_BYTES / to.ty.size()) {
                    let to = self.scalar(thread, to, step);
                    let from = self.scalar(thread, from, step);
                    let value = self.load(thread, from, AccessKind::Read)?;
                    self.cell(thread, to, AccessKind::Copy)?.set(value.bits());
                }
            }
            // Every access takes effect at once, so these three matter only to a watcher.
            StmtKind::Fence(scope) => self.tell(Event::Fence(thread.number, scope)),
            StmtKind::CommitCopies => self.tell(Event::CommitCopies(thread.number)),
            StmtKind::WaitCopies(left) => self.tell(Event::WaitCopies(thread.number, left)),
            StmtKind::Check(_, message, ref args) => {
                let fault = self.record(message, self.arguments(thread, message, args));
                let printed = std::mem::take(&mut self.printed);
                return Err(Stop::Fault { fault, printed });
            }
            StmtKind::Print(message, ref args) => {
                let args = self.arguments(thread, message, args);
                self.changes += 1;
                match &mut self.watcher {
                    Some(watcher) => watcher.event(Event::Print(message, &args)),
                    None => self.printed.push(self.record(message, args)),
                }
            }
            _ => unreachable!("the other statements have instructions of their own"),
        }
        Ok(())
    }

    fn evaluate(&mut self, thread: &mut Thread, op: &Op, ty: Scalar) -> Result<Const, Stop> {
        Ok(match *op {
            Op::Load(at) => self
                .load(thread, self.scalar(thread, at, 0), AccessKind::Read)?
                .cast(ty),
            Op::AtomicLoad(at) => {
                let at = self.scalar(thread, at, 0);
                self.load(thread, at, AccessKind::AtomicRead)?.cast(ty)
            }
            Op::Atomic(op, at, a) => {
                let at = self.scalar(thread, at, 0);
                let a = self.read(thread, a);
                if op == AtomicOp::FloatAdd {
                    self.tell(Event::Float(a));
                }
                let cell = self.cell(thread, at, AccessKind::AtomicUpdate)?;
                let before = Const::new(ty, cell.get());
                let combined = op.combiner().and_then(|op| op.eval(before, a));
                let sum = op.half().map(|half| half.add(before, a));
                let after = combined.or(sum).unwrap_or(a);
                cell.set(after.bits());
                self.changes += u64::from(after != before);
                before
            }
            Op::CompareExchange(at, expected, new) => {
                let (expected, new) = (self.read(thread, expected), self.read(thread, new));
                let at = self.scalar(thread, at, 0);
                let before = self.load(thread, at, AccessKind::AtomicRead)?.cast(ty);
                if before == expected {
                    self.cell(thread, at, AccessKind::AtomicUpdate)?
                        .set(new.bits());
                    self.changes += u64::from(new != before);
                }
                before
            }
            Op::Unary(op, a) => op.eval(self.read(thread, a)),
            _ => match op.eval(ty, |operand| Some(self.read(thread, operand))) {
                Some(result) => result,
                None => return Err(Stop::BadDivision(self.location(thread.pc))),
            },
        })
    }

    /// The scalar that is `step` after an address.
    fn scalar(&self, thread: &Thread, at: Address, step: u64) -> At {
        let first = self.read(thread, at.index).bits();
        (at.memory, at.ty, first.saturating_add(step))
    }

    fn check_alignment(&self, thread: &Thread, at: Address, count: usize) -> Result<(), Stop> {
        let first = self.read(thread, at.index).bits();
        let size = u64::from(at.ty.size());
        let start = u64::from(self.memories.view_offset(at.memory));
        let offset = start.wrapping_add(first.wrapping_mul(size));
        if offset.is_multiple_of(size * count as u64) {
            Ok(())
        } else {
            Err(Stop::Misaligned(self.location(thread.pc)))
        }
    }

    fn load(&mut self, thread: &mut Thread, at: At, kind: AccessKind) -> Result<Const, Stop> {
        Ok(Const::new(at.1, self.cell(thread, at, kind)?.get()))
    }

    fn cell<'m>(
        &'m mut self,
        thread: &'m mut Thread,
        (memory, ty, index): At,
        kind: AccessKind,
    ) -> Result<Cell<'m>, Stop> {
        let kernel = self.kernel;
        let span = self.program.code.spans[thread.pc - 1];
        let Some(cell) = self.memories.cell(&mut thread.registers, memory, ty, index) else {
            return Err(Stop::out_of_bounds(kernel, span, memory, index));
        };
        if self.is_watched[memory]
            && let Some(watcher) = &mut self.watcher
        {
            // An update counts its own change, since a spin may be made of those that make none.
            use AccessKind::{AtomicWrite, Copy, MatrixWrite, Write};
            self.changes += matches!(kind, Write | AtomicWrite | MatrixWrite | Copy) as u64;
            let thread = thread.number;
            let offset = index * ty.size() as u64;
            let access = Access {
                thread,
                kind,
                memory,
                offset,
                span,
            };
            if watcher.access(access).is_break() {
                return Err(Stop::Halted);
            }
        }
        Ok(cell)
    }

    fn arguments(&self, thread: &Thread, message: MessageId, args: &[Operand]) -> Vec<u64> {
        let typed = args.iter().zip(&self.kernel.messages[message].args);
        let bits = typed.map(|(arg, ty)| Const::new(*ty, self.read(thread, *arg).bits()).bits());
        bits.collect_vec()
    }

    fn record(&self, message: MessageId, args: Vec<u64>) -> Record {
        let info = &self.kernel.messages[message];
        Record {
            message,
            text: info.render(&args),
            location: self.kernel.spans[info.span].clone(),
            args,
        }
    }
}

/// A memory, the type as which it is reached, and an index.
type At = (Memory, Scalar, u64);

impl Stop {
    fn out_of_bounds(kernel: &Kernel, span: Span, memory: Memory, index: u64) -> Self {
        Self::OutOfBounds {
            location: kernel.spans[span].clone(),
            memory: kernel.memories[memory].name.clone(),
            index,
        }
    }
}

//! Compiles the statement tree to bytecode with jumps, so that a thread's place is one number, and
//! gives every scalar a register.
//!
//! Unused arithmetic is left out. Every access, check and division that can stop the launch stays.

use std::borrow::Cow;

use super::AccessKind;
use super::inst::{Element, Inst, Place, Reg, mask};
use crate::analysis::{has_matrices, has_tiles};
use crate::collections::{HashedMap, SortedMap};
use crate::ids::{Id, IdMap};
use crate::ir::{
    Address, Const, Input, Kernel, Label, Memory, Notes, Op, Operand, Overflow, OverflowOp, Scalar,
    Space, Span, Stmt, StmtKind, TileOp, Value, walk_mut,
};
use crate::legalize::matrices;
use crate::legalize::tiles;
use crate::target::Target;
use crate::verify::Verified;

/// A kernel that is ready to run.
pub struct Program<'k> {
    pub(super) kernel: Cow<'k, Kernel>,
    pub(super) code: Code,
    /// How many spans and memories the kernel had as it was given. A watcher is told nothing of the barriers
    /// at later spans, or of later memories: those are inside tile operations.
    pub(super) own_spans: usize,
    pub(super) own_memories: usize,
}

pub(super) struct Code {
    /// The last is a `Return`.
    pub insts: Vec<Inst>,
    pub spans: Vec<Span>,
    /// The locals have the first registers, and the private arrays follow up to here.
    pub variables: Reg,
    pub arrays: IdMap<Memory, Reg>,
    pub values: IdMap<Value, Reg>,
    pub constants: HashedMap<u64, Reg>,
    pub inputs: SortedMap<Input, Reg>,
    pub registers: usize,
}

impl<'k> Program<'k> {
    /// Prepares a kernel, which stops at the overflows in its notes. Those must be its own.
    pub fn new(kernel: Cow<'k, Verified>, notes: &Notes) -> Self {
        let mut kernel = match kernel {
            Cow::Borrowed(kernel) => Cow::Borrowed(&**kernel),
            Cow::Owned(kernel) => Cow::Owned(kernel.into_inner()),
        };
        let (own_spans, own_memories) = (kernel.spans.len(), kernel.memories.len());
        let mut kinds = Vec::new();
        if has_tiles(&kernel) || has_matrices(&kernel) {
            let marked = with_group_spans(kernel.into_owned(), &mut kinds);
            kernel = Cow::Owned(matrices::emulate(tiles::lower(marked, &Target::HOST)));
        }
        let mut end = kernel.locals.len();
        let arrays = kernel.memories.map(|memory| {
            let first = end;
            if let Space::Private(_, len) = memory.space {
                end = end.saturating_add(len as usize);
            }
            first
        });
        let mut flat = Flat {
            kernel: &kernel,
            notes,
            own_spans,
            kinds,
            is_used: kernel.values.side_table(false),
            breaks: kernel.labels.map(|_| Vec::new()),
            code: Code {
                insts: Vec::new(),
                spans: Vec::new(),
                variables: end,
                arrays,
                values: kernel.values.side_table(0),
                constants: HashedMap::default(),
                inputs: SortedMap::new(),
                registers: end,
            },
        };
        flat.find_uses(&kernel.body);
        flat.body(&kernel.body);
        flat.push(Inst::Return, Span::new(0));
        let code = flat.code;
        Self {
            kernel,
            code,
            own_spans,
            own_memories,
        }
    }

    /// The kernel that events refer to. It has no matrices or tiles, and more spans and memories in
    /// their place.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// An operand, in a thread that has these registers.
    pub(super) fn read(&self, registers: &[u64], operand: Operand) -> Const {
        match operand {
            Operand::Value(value) => Const::new(
                self.kernel.values[value].ty,
                registers[self.code.values[value]],
            ),
            Operand::Const(constant) => constant,
        }
    }
}

/// Gives a new span to each tile operation, and to each matrix's load and store, by which the statements
/// that replace it are known. `kinds` gets the kind of each one's accesses.
fn with_group_spans(mut kernel: Kernel, kinds: &mut Vec<AccessKind>) -> Kernel {
    walk_mut(&mut kernel.body, &mut |stmt| {
        kinds.push(match &stmt.kind {
            StmtKind::Let(_, Op::MatrixLoad(..)) => AccessKind::MatrixRead,
            StmtKind::MatrixStore(..) => AccessKind::MatrixWrite,
            StmtKind::Tile(op) => match **op {
                TileOp::Load { .. } => AccessKind::TileRead,
                TileOp::Store { .. } => AccessKind::TileWrite,
                TileOp::Product(_) => AccessKind::FactorRead,
            },
            _ => return,
        });
        stmt.span = kernel.spans.push(kernel.spans[stmt.span].clone());
    });
    kernel
}

struct Flat<'a> {
    kernel: &'a Kernel,
    notes: &'a Notes,
    own_spans: usize,
    /// What [`with_group_spans`] says of each span after those.
    kinds: Vec<AccessKind>,
    is_used: IdMap<Value, bool>,
    /// The jumps that wait for each label's end.
    breaks: IdMap<Label, Vec<usize>>,
    code: Code,
}

impl Flat<'_> {
    fn is_dead(&self, stmt: &StmtKind) -> bool {
        matches!(stmt, StmtKind::Let(value, op)
            if !self.is_used[*value] && (matches!(op, Op::Get(_)) || op.is_speculatable()))
    }

    fn find_uses(&mut self, body: &[Stmt]) {
        for Stmt { kind, .. } in body.iter().rev() {
            for inner in kind.bodies() {
                self.find_uses(inner);
            }
            let is_dead = self.is_dead(kind);
            let is_used = &mut self.is_used;
            let mut note = |operand| {
                if let Operand::Value(value) = operand {
                    is_used[value] = true;
                }
            };
            if let StmtKind::Let(value, _) = kind
                && let Some(overflow) = self.notes.overflows.get(value)
            {
                overflow.operands.into_iter().for_each(&mut note);
                overflow.guards.iter().for_each(|guard| note(guard.0));
            }
            if !is_dead {
                kind.for_each_operand(note);
            }
        }
    }

    fn push(&mut self, inst: Inst, span: Span) -> usize {
        self.code.insts.push(inst);
        self.code.spans.push(span);
        self.code.insts.len() - 1
    }

    /// Points an earlier jump at the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.code.insts.len();
        if let Inst::Jump(to) | Inst::JumpUnless(_, to) = &mut self.code.insts[jump] {
            *to = here;
        }
    }

    fn reg(&mut self, operand: Operand) -> Reg {
        let code = &mut self.code;
        let next = || take(&mut code.registers);
        match operand {
            Operand::Value(value) => code.values[value],
            Operand::Const(known) => *code.constants.get_or_insert_with(known.bits(), next),
        }
    }

    fn body(&mut self, body: &[Stmt]) {
        for &Stmt { ref kind, span } in body {
            match kind {
                StmtKind::If(test, then, otherwise) => {
                    let test = self.reg(*test);
                    let mut skip = self.push(Inst::JumpUnless(test, 0), span);
                    if let ([], [only]) = (&then[..], &otherwise[..])
                        && let StmtKind::Break(label) = only.kind
                    {
                        self.breaks[label].push(skip);
                        continue;
                    }
                    self.body(then);
                    if !otherwise.is_empty() {
                        let skip_else = self.push(Inst::Jump(0), span);
                        self.land(std::mem::replace(&mut skip, skip_else));
                        self.body(otherwise);
                    }
                    self.land(skip);
                }
                StmtKind::Block(label, inner) | StmtKind::Loop(label, _, inner) => {
                    let start = self.code.insts.len();
                    self.body(inner);
                    if matches!(kind, StmtKind::Loop(..)) {
                        self.push(Inst::Repeat(start), span);
                    }
                    for jump in std::mem::take(&mut self.breaks[*label]) {
                        self.land(jump);
                    }
                }
                StmtKind::Break(label) => {
                    let jump = self.push(Inst::Jump(0), span);
                    self.breaks[*label].push(jump);
                }
                _ => self.simple(kind, span),
            }
        }
    }

    fn simple(&mut self, stmt: &StmtKind, span: Span) {
        if let StmtKind::Let(value, op) = *stmt {
            if let Some(note) = self.notes.overflows.get(&value) {
                self.overflow(note);
            }
            if self.is_dead(stmt) {
                return;
            } else if let Some(same) = self.holder(self.kernel.values[value].ty, op) {
                return self.code.values[value] = same;
            }
        }
        for &value in stmt.defined() {
            self.code.values[value] = take(&mut self.code.registers);
        }
        let inst = self.quick(stmt, span);
        self.push(inst.unwrap_or_else(|| Inst::Do(stmt.clone().into())), span);
    }

    /// The register that already holds an operation's result.
    fn holder(&mut self, ty: Scalar, op: Op) -> Option<Reg> {
        let keeps_bits = |from: Scalar| {
            let extends = from.size() < ty.size() && !from.is_signed();
            !from.is_float() && ty.is_int() && (extends || from.size() == ty.size())
        };
        match op {
            Op::Input(input) => {
                let next = || take(&mut self.code.registers);
                Some(*self.code.inputs.get_or_insert_with(input, next))
            }
            Op::Cast(a) if keeps_bits(self.kernel.ty(a)) => Some(self.reg(a)),
            Op::Bitcast(a) | Op::Uniform(_, a) => Some(self.reg(a)),
            _ => None,
        }
    }

    fn quick(&mut self, stmt: &StmtKind, span: Span) -> Option<Inst> {
        let (read, write) = match span.index().checked_sub(self.own_spans) {
            Some(nth) => (self.kinds[nth], self.kinds[nth]),
            None => (AccessKind::Read, AccessKind::Write),
        };
        Some(match *stmt {
            StmtKind::Return => Inst::Return,
            StmtKind::Barrier => Inst::Barrier,
            StmtKind::Set(local, a) => Inst::Move(local.index(), self.reg(a)),
            StmtKind::Check(test, ..) => Inst::Check(self.reg(test), stmt.clone().into()),
            StmtKind::Store(at, a) => match self.element(at) {
                Some(element) => Inst::StorePrivate(element, self.reg(a)),
                None => Inst::Store(self.place(at, write), self.reg(a)),
            },
            StmtKind::Let(value, op) => {
                let to = self.code.values[value];
                let ty = self.kernel.values[value].ty;
                match op {
                    Op::Get(local) => Inst::Move(to, local.index()),
                    Op::Shuffle(..) | Op::Vote(..) => Inst::Meet(to, op.into()),
                    Op::Load(at) if ty == at.ty || !ty.is_signed() => match self.element(at) {
                        Some(element) => Inst::LoadPrivate(to, element, mask(at.ty)),
                        None => Inst::Load(to, self.place(at, read)),
                    },
                    _ => {
                        let mut first = None;
                        op.for_each_operand(|operand| first = first.or(Some(operand)));
                        let first = self.kernel.ty(first?);
                        Inst::quick((to, ty), (op, first), &mut |operand| self.reg(operand))?
                    }
                }
            }
            _ => return None,
        })
    }

    fn element(&mut self, Address { memory, index, .. }: Address) -> Option<Element> {
        let Space::Private(_, len) = self.kernel.memories[memory].space else {
            return None;
        };
        Some(Element {
            memory,
            first: self.code.arrays[memory],
            len: len.into(),
            index: self.reg(index),
        })
    }

    fn place(&mut self, Address { memory, ty, index }: Address, kind: AccessKind) -> Place {
        let index = self.reg(index);
        Place {
            memory,
            ty,
            index,
            kind,
        }
    }

    fn overflow(&mut self, note: &Overflow) {
        let [a, b] = note.operands;
        let bits = self.kernel.ty(note.operands[0]).bits();
        let (a, bound) = match note.op {
            OverflowOp::Add | OverflowOp::Sub | OverflowOp::Neg => (a, 1 << (bits - 2)),
            OverflowOp::Mul => (a, 1 << (bits / 2 - 1)),
            OverflowOp::Shl | OverflowOp::Shr => (b, bits.into()),
            OverflowOp::Pow => (a, 0),
        };
        let inst = Inst::Overflow {
            operands: (self.reg(a), self.reg(b)),
            bound,
            subtracts: note.op == OverflowOp::Sub,
            note: note.clone().into(),
        };
        self.push(inst, note.span);
    }
}

/// The next register, given how many are taken.
fn take(registers: &mut usize) -> Reg {
    std::mem::replace(registers, registers.saturating_add(1))
}

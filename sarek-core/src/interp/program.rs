//! Flattens the statement tree into a list with jumps, so that a thread's place is one number.
//!
//! Never looks inside an operation.

use crate::ids::{Id, IdMap};
use crate::ir::{Kernel, Label, Operand, Span, Stmt, StmtKind};

pub(super) enum Inst<'k> {
    /// A statement that has no others inside it, and is no `Break`.
    Do(&'k StmtKind),
    Jump(usize),
    JumpUnless(Operand, usize),
    /// A jump back to the start of a loop.
    Repeat(usize),
}

pub(super) type Program<'k> = Vec<(Inst<'k>, Span)>;

/// The kernel's instructions, of which the last is a `Return`.
pub(super) fn flatten(kernel: &Kernel) -> Program<'_> {
    let mut flat = Flat {
        program: Vec::new(),
        breaks: kernel.labels.map(|_| Vec::new()),
    };
    flat.body(&kernel.body);
    flat.push(Inst::Do(&StmtKind::Return), Span::new(0));
    flat.program
}

struct Flat<'k> {
    program: Program<'k>,
    /// The jumps that wait for each label's end.
    breaks: IdMap<Label, Vec<usize>>,
}

impl<'k> Flat<'k> {
    fn push(&mut self, inst: Inst<'k>, span: Span) -> usize {
        self.program.push((inst, span));
        self.program.len() - 1
    }

    /// Points an earlier jump at the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.program.len();
        if let Inst::Jump(to) | Inst::JumpUnless(_, to) = &mut self.program[jump].0 {
            *to = here;
        }
    }

    fn body(&mut self, body: &'k [Stmt]) {
        for &Stmt { ref kind, span } in body {
            match kind {
                StmtKind::If(test, then, otherwise) => {
                    let mut skip = self.push(Inst::JumpUnless(*test, 0), span);
                    self.body(then);
                    if !otherwise.is_empty() {
                        let skip_else = self.push(Inst::Jump(0), span);
                        self.land(std::mem::replace(&mut skip, skip_else));
                        self.body(otherwise);
                    }
                    self.land(skip);
                }
                StmtKind::Block(label, inner) | StmtKind::Loop(label, _, inner) => {
                    let start = self.program.len();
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
                _ => drop(self.push(Inst::Do(kind), span)),
            }
        }
    }
}

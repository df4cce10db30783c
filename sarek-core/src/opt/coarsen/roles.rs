//! A backward slice that finds what each value is used for: an index, a branch, or a loop's exit.
//! Coarsening reorders and guards only such values, and leaves a kernel's data alone.

use crate::ids::IdMap;
use crate::ir::{Kernel, Local, Op, Operand, Stmt, StmtKind, Value, contains};

/// The value is part of an index.
pub(super) const INDEX: u8 = 1;

/// It decides an `if` or a check.
pub(super) const BRANCH: u8 = 2;

/// It decides when a loop ends.
pub(super) const EXIT: u8 = 4;

/// The union of the roles that each value of `body` has. The slice stops at loads.
pub(super) fn of(kernel: &Kernel, body: &[Stmt]) -> IdMap<Value, u8> {
    let mut slice = Slice {
        values: kernel.values.side_table(0),
        locals: kernel.locals.side_table(0),
        changed: true,
    };
    while std::mem::take(&mut slice.changed) {
        slice.list(body, false);
    }
    slice.values
}

struct Slice {
    values: IdMap<Value, u8>,
    locals: IdMap<Local, u8>,
    /// Whether a local has gained a role in this round.
    changed: bool,
}

impl Slice {
    fn mark(&mut self, operand: Operand, roles: u8) {
        if let Operand::Value(value) = operand {
            self.values[value] |= roles;
        }
    }

    /// `is_loop` says whether the list is a loop's own body.
    fn list(&mut self, body: &[Stmt], is_loop: bool) {
        for Stmt { kind, .. } in body.iter().rev() {
            for inner in kind.bodies() {
                self.list(inner, matches!(kind, StmtKind::Loop(..)));
            }
            if let Some(at) = kind.address() {
                self.mark(at.index, INDEX);
                continue;
            }
            match *kind {
                StmtKind::Let(value, Op::Get(local)) => {
                    self.changed |= self.values[value] & !self.locals[local] != 0;
                    self.locals[local] |= self.values[value];
                }
                StmtKind::Let(value, op) => {
                    op.for_each_operand(|operand| self.mark(operand, self.values[value]));
                }
                StmtKind::Set(local, operand) => self.mark(operand, self.locals[local]),
                StmtKind::If(test, ..) => {
                    let exits =
                        is_loop && kind.bodies().any(|arm| contains(arm, StmtKind::is_jump));
                    self.mark(test, if exits { BRANCH | EXIT } else { BRANCH });
                }
                StmtKind::Check(test, ..) => self.mark(test, BRANCH),
                _ => {}
            }
        }
    }
}

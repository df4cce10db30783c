//! Checks scopes and control flow: each value is defined once and used only in scope, each `break`
//! is inside its label, and nothing follows a jump in its list.

use super::types::Types;
use super::{Checked, ensure};
use crate::ids::{Id, IdMap};
use crate::ir::{Kernel, Label, Operand, Stmt, StmtKind, Value};

pub(super) fn check(kernel: &Kernel, max_depth: usize) -> Checked {
    let mut scopes = Scopes {
        kernel,
        types: Types::new(kernel),
        values: kernel.values.side_table(Visibility::Ahead),
        labels: kernel.labels.side_table(Visibility::Ahead),
        max_depth,
    };
    scopes.body(&kernel.body, 0)
}

/// Where a definition's scope lies, seen from the current statement.
#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Ahead,
    Open,
    Closed,
}

struct Scopes<'a> {
    kernel: &'a Kernel,
    types: Types<'a>,
    values: IdMap<Value, Visibility>,
    labels: IdMap<Label, Visibility>,
    max_depth: usize,
}

impl Scopes<'_> {
    fn body(&mut self, body: &[Stmt], depth: usize) -> Checked {
        let mut rest = body;
        while let [stmt, others @ ..] = rest {
            rest = others;
            let location = self.kernel.spans.get(stmt.span);
            let location = location.ok_or("a statement has no such span")?;
            if let Err(rule) = self.enter(&stmt.kind, rest.is_empty(), depth) {
                let stmt = crate::text::headline(self.kernel, &stmt.kind);
                return Err(format!("{location}: `{stmt}`: {rule}"));
            }
            for inner in stmt.kind.bodies() {
                self.body(inner, depth + 1)?;
            }
            if let StmtKind::Block(label, _) | StmtKind::Loop(label, ..) = stmt.kind {
                self.labels[label] = Visibility::Closed;
            }
        }
        for stmt in body {
            for &value in stmt.kind.defined() {
                self.values[value] = Visibility::Closed;
            }
        }
        Ok(())
    }

    /// Checks a statement without those inside it, and opens the scope of what it defines.
    fn enter(&mut self, stmt: &StmtKind, is_last: bool, depth: usize) -> Checked {
        ensure!(
            depth <= self.max_depth,
            "control flow nests more than {} deep",
            self.max_depth
        );
        let mut hidden = None;
        stmt.for_each_operand(|operand| {
            if let Operand::Value(value) = operand
                && self.values.get(value) != Some(&Visibility::Open)
            {
                hidden = Some(value);
            }
        });
        if let Some(value) = hidden {
            return Err(format!("%{} is not in scope", value.index()));
        }
        for &value in stmt.defined() {
            define(&mut self.values, value, "value")?;
        }
        match *stmt {
            StmtKind::Block(label, _) | StmtKind::Loop(label, ..) => {
                define(&mut self.labels, label, "label")?;
            }
            StmtKind::Break(label) => ensure!(
                self.labels.get(label) == Some(&Visibility::Open),
                "the label does not enclose it"
            ),
            _ => {}
        }
        ensure!(is_last || !stmt.is_jump(), "a statement follows it");
        self.types.stmt(stmt)
    }
}

fn define<K: Id>(scopes: &mut IdMap<K, Visibility>, id: K, what: &str) -> Checked {
    match scopes.get(id) {
        None => return Err(format!("no such {what}")),
        Some(Visibility::Ahead) => scopes[id] = Visibility::Open,
        Some(Visibility::Open | Visibility::Closed) => {
            return Err(format!("the {what} is defined twice"));
        }
    }
    Ok(())
}

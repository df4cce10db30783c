//! Finds the places that a closure uses.
//!
//! `|| *r` borrows what `r` points to when the closure is made. It does not borrow `r`, which may
//! be pointed elsewhere before the call.

use sarek_core::ids::IdMap;

use super::{Adjustment, Meaning, Node};
use crate::ast::{Closure, Expr, ExprKind, ItemKind, NodeId, Pat, PatKind, Stmt, VarId};
use crate::resolve::Program;
use crate::types::Head;

/// A variable, and the way from it to a place.
#[derive(Clone)]
pub struct Part {
    pub var: VarId,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Field(usize),
    Deref,
}

/// The places that a closure without `move` reads, borrows or assigns.
pub(super) fn uses(program: &Program, closure: &Closure, nodes: &IdMap<NodeId, Node>) -> Vec<Part> {
    let mut uses = Uses {
        program,
        nodes,
        found: Vec::new(),
    };
    if !closure.is_move {
        uses.expr(&closure.body);
    }
    uses.found
}

struct Uses<'n> {
    program: &'n Program,
    nodes: &'n IdMap<NodeId, Node>,
    found: Vec<Part>,
}

impl Uses<'_> {
    /// What `expr` names before it is borrowed or unsized, if a variable leads to that.
    fn part(&self, expr: &Expr) -> Option<Part> {
        let part = match (&expr.kind, &self.nodes[expr.id].meaning) {
            (ExprKind::Var(var), _) => Part {
                var: *var,
                steps: Vec::new(),
            },
            (ExprKind::Field(base, _), Meaning::Field(at)) => self.part(base)?.field(*at as usize),
            (ExprKind::Deref(pointer), _) => self.part(pointer)?.then(Step::Deref),
            _ => return None,
        };
        Some(self.peeled(expr.id, part))
    }

    /// The place behind the references that an expression or a pattern sees through.
    fn peeled(&self, id: NodeId, mut part: Part) -> Part {
        let steps = self.nodes[id].adjustments.iter();
        let derefs = steps.take_while(|step| **step == Adjustment::Deref);
        part.steps.extend(derefs.map(|_| Step::Deref));
        part
    }

    fn expr(&mut self, expr: &Expr) {
        if let Some(part) = self.part(expr) {
            return self.found.push(part);
        }
        let (subject, pats): (Option<&Expr>, Vec<_>) = match &expr.kind {
            ExprKind::Closure(inner) if inner.is_move => {
                // It copies each reference that it looks through.
                let start = self.found.len();
                self.expr(&inner.body);
                for Part { steps, .. } in &mut self.found[start..] {
                    steps.truncate(
                        steps
                            .iter()
                            .take_while(|step| **step != Step::Deref)
                            .count(),
                    );
                }
                return;
            }
            ExprKind::Block(stmts, tail) => {
                stmts.iter().for_each(|stmt| self.stmt(stmt));
                return tail.iter().for_each(|tail| self.expr(tail));
            }
            ExprKind::Let(pat, value) => (Some(value), vec![pat]),
            ExprKind::Match(value, arms) => {
                (Some(value), arms.iter().map(|arm| &arm.pat).collect())
            }
            _ => (None, Vec::new()),
        };
        for child in expr.children() {
            match subject.is_some_and(|subject| subject.id == child.id) {
                true => self.matched(child, &pats),
                false => self.expr(child),
            }
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Expr(expr) => self.expr(expr),
            Stmt::Let {
                pat,
                ty: _,
                init,
                otherwise,
            } => {
                init.iter().for_each(|init| self.matched(init, &[pat]));
                otherwise.iter().for_each(|otherwise| self.expr(otherwise));
            }
        }
    }

    fn matched(&mut self, value: &Expr, pats: &[&Pat]) {
        let is_converted = !self.nodes[value.id].adjustments.is_empty();
        match self.part(value).filter(|_| !is_converted) {
            Some(part) => pats.iter().for_each(|pat| self.pat(pat, &part)),
            None => self.expr(value),
        }
    }

    fn pat(&mut self, pat: &Pat, part: &Part) {
        let (node, part) = (&self.nodes[pat.id], &self.peeled(pat.id, part.clone()));
        let structure = match node.ty.head {
            Head::Adt(def) if matches!(&self.program.item(def).kind, ItemKind::Adt(adt) if !adt.is_enum) => {
                Some(def)
            }
            _ => None,
        };
        match (&pat.kind, structure) {
            (PatKind::Ref(_, inner), _) => self.pat(inner, &part.clone().then(Step::Deref)),
            (PatKind::Wild, _) => {}
            (PatKind::Or(cases), _) => cases.iter().for_each(|case| self.pat(case, part)),
            (PatKind::Tuple(fields), _) | (PatKind::TupleStruct(_, fields), Some(_)) => {
                let len = structure.map_or(node.ty.args().len(), |def| {
                    self.program.fields(def)[0].len()
                });
                for (at, field) in fields.positions(len) {
                    self.pat(field, &part.clone().field(at));
                }
            }
            (PatKind::Struct(_, fields), Some(def)) => {
                for (name, field) in fields {
                    if let Some(at) = self.program.field_position(def, 0, name) {
                        self.pat(field, &part.clone().field(at));
                    }
                }
            }
            _ => self.found.push(part.clone()),
        }
    }
}

impl Part {
    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    fn field(self, at: usize) -> Self {
        self.then(Step::Field(at))
    }
}

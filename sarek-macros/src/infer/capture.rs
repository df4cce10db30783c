//! Finds the references that a closure only looks through.
//!
//! `|| *r` borrows what `r` points to when the closure is made. It does not borrow `r`, which may
//! be pointed elsewhere before the call.

use sarek_core::ids::IdMap;

use super::{Adjustment, Meaning, Node};
use crate::ast::{Closure, Expr, ExprKind, ItemKind, NodeId, Pat, PatKind, Stmt, VarId};
use crate::resolve::Program;
use crate::types::Head;

/// A variable, and the positions of the fields that lead to a part of it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub var: VarId,
    pub fields: Vec<usize>,
}

/// The parts of captured variables that the closure dereferences, and uses in no other way.
pub(super) fn reborrowed(
    program: &Program,
    closure: &Closure,
    nodes: &IdMap<NodeId, Node>,
) -> Vec<Part> {
    let mut uses = Uses {
        program,
        nodes,
        followed: Vec::new(),
        held: Vec::new(),
    };
    if !closure.is_move {
        uses.expr(&closure.body);
    }
    let Uses {
        mut followed, held, ..
    } = uses;
    followed.sort();
    followed.dedup();
    followed.retain(|part| {
        let covers = |whole: &Part| whole.var == part.var && part.fields.starts_with(&whole.fields);
        closure.captures.contains(&part.var) && !held.iter().any(covers)
    });
    followed
}

struct Uses<'n> {
    program: &'n Program,
    nodes: &'n IdMap<NodeId, Node>,
    /// References that are dereferenced.
    followed: Vec<Part>,
    /// Parts that are read, borrowed or assigned themselves.
    held: Vec<Part>,
}

impl Uses<'_> {
    /// What `expr` names before its own adjustments, if that is part of a variable.
    fn part(&self, expr: &Expr) -> Option<Part> {
        match (&expr.kind, &self.nodes[expr.id].meaning) {
            (ExprKind::Var(var), _) => Some(Part {
                var: *var,
                fields: Vec::new(),
            }),
            (ExprKind::Field(base, _), Meaning::Field(at)) => {
                Some(self.unadjusted(base)?.field(*at as usize))
            }
            _ => None,
        }
    }

    fn unadjusted(&self, expr: &Expr) -> Option<Part> {
        self.part(expr)
            .filter(|_| self.nodes[expr.id].adjustments.is_empty())
    }

    fn expr(&mut self, expr: &Expr) {
        if let Some(part) = self.part(expr) {
            return match self.nodes[expr.id].adjustments.first() {
                Some(Adjustment::Deref) => self.followed.push(part),
                _ => self.held.push(part),
            };
        }
        let (subject, pats): (Option<&Expr>, Vec<_>) = match &expr.kind {
            ExprKind::Deref(pointer) => match self.unadjusted(pointer) {
                Some(part) => return self.followed.push(part),
                None => (None, Vec::new()),
            },
            ExprKind::Closure(inner) if inner.is_move => {
                // It copies each reference that it looks through.
                let start = self.followed.len();
                self.expr(&inner.body);
                return self.held.extend(self.followed.drain(start..));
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
        match self.unadjusted(value) {
            Some(part) => pats.iter().for_each(|pat| self.pat(pat, &part)),
            None => self.expr(value),
        }
    }

    fn pat(&mut self, pat: &Pat, part: &Part) {
        let node = &self.nodes[pat.id];
        let structure = match node.ty.head {
            Head::Adt(def) if matches!(&self.program.item(def).kind, ItemKind::Adt(adt) if !adt.is_enum) => {
                Some(def)
            }
            _ => None,
        };
        match (&pat.kind, structure) {
            _ if !node.adjustments.is_empty() => self.followed.push(part.clone()),
            (PatKind::Ref(..), _) => self.followed.push(part.clone()),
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
            _ => self.held.push(part.clone()),
        }
    }
}

impl Part {
    fn field(mut self, at: usize) -> Self {
        self.fields.push(at);
        self
    }
}

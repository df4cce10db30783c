//! Parses assignments, and desugars those that destructure, as rustc does:
//!
//! ```text
//! (a, b.x) = value;    =>    { let (part0, part1) = value; a = part0; b.x = part1; }
//! ```

use super::Parser;
use super::pat::member_name;
use crate::syntax::Site;
use crate::syntax::ast::{Expr, ExprKind, Pat, PatKind, Sequence, Stmt};

impl Parser<'_> {
    pub(super) fn assignment(&mut self, assign: &syn::ExprAssign) -> Expr {
        let left = &assign.left;
        let value = self.boxed(&assign.right);
        let site = Site::from(assign.eq_token.span);
        if !destructures(left) {
            let place = self.boxed(left);
            let site = place.site.to(value.site);
            return self.make(ExprKind::Assign(place, value), site);
        }
        let mut stmts = Vec::new();
        let pat = self.assignee(left, site, &mut stmts);
        stmts.insert(0, Stmt::bind(pat, value));
        self.make(ExprKind::Block(stmts, None), site)
    }

    /// The pattern for a left side. Adds the assignments of its parts to `stmts`.
    fn assignee(&mut self, left: &syn::Expr, site: Site, stmts: &mut Vec<Stmt>) -> Pat {
        let kind = match left {
            syn::Expr::Group(inner) => return self.assignee(&inner.expr, site, stmts),
            syn::Expr::Paren(inner) if matches!(*inner.expr, syn::Expr::Range(_)) => {
                PatKind::Tuple(self.assignees([&*inner.expr], site, stmts))
            }
            syn::Expr::Paren(inner) => return self.assignee(&inner.expr, site, stmts),
            syn::Expr::Infer(_) => PatKind::Wild,
            syn::Expr::Tuple(tuple) => PatKind::Tuple(self.assignees(&tuple.elems, site, stmts)),
            syn::Expr::Array(array) => PatKind::Slice(self.assignees(&array.elems, site, stmts)),
            syn::Expr::Call(call) => match self.expr(&call.func).kind {
                ExprKind::Path(path) => {
                    PatKind::TupleStruct(path, self.assignees(&call.args, site, stmts))
                }
                _ => PatKind::Wild,
            },
            syn::Expr::Struct(value) => {
                let path = self.path(value.qself.as_ref(), &value.path);
                let fields = value.fields.iter().map(|field| {
                    let pat = self.assignee(&field.expr, site, stmts);
                    (member_name(&field.member), pat)
                });
                PatKind::Struct(path, fields.collect())
            }
            _ => {
                let place = self.boxed(left);
                let site = place.site;
                let (var, pat) = self.hidden_var("part", site);
                let part = Box::new(self.make(ExprKind::Var(var), site));
                stmts.push(Stmt::Expr(self.make(ExprKind::Assign(place, part), site)));
                return pat;
            }
        };
        self.make_pat(kind, site)
    }

    fn assignees<'a>(
        &mut self,
        parts: impl IntoIterator<Item = &'a syn::Expr>,
        site: Site,
        stmts: &mut Vec<Stmt>,
    ) -> Sequence {
        let mut sequence = Sequence::default();
        for part in parts {
            match part {
                syn::Expr::Range(_) => {
                    sequence.rest = Some(Box::new(self.make_pat(PatKind::Wild, site)))
                }
                _ => sequence.push(self.assignee(part, site, stmts)),
            }
        }
        sequence
    }
}

fn destructures(left: &syn::Expr) -> bool {
    use syn::Expr::*;
    match left {
        Group(inner) => destructures(&inner.expr),
        Paren(inner) => matches!(*inner.expr, Range(_)) || destructures(&inner.expr),
        _ => matches!(left, Infer(_) | Tuple(_) | Array(_) | Call(_) | Struct(_)),
    }
}

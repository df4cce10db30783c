//! Infers blocks, branches, loops and jumps, and tracks whether code diverges, which gives a block
//! such as `{ return; }` the type `!`.

use super::{Expectation, FnCtxt, Resolution};
use crate::syntax::ast::{Arm, Expr, ExprKind, LabelId, Let, PatKind, Stmt};
use crate::typeck::{Head, Ty};

impl FnCtxt<'_> {
    pub(super) fn control(&mut self, expr: &Expr, expect: Expectation) -> Ty {
        match &expr.kind {
            ExprKind::Block(stmts, tail) => self.block(stmts, tail.as_deref(), expect),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                self.coerced(left, &Ty::BOOL);
                self.perhaps(|fcx| fcx.coerced(right, &Ty::BOOL));
                Ty::BOOL
            }
            ExprKind::Let(pat, value) => {
                let ty = self.plain(value);
                self.pat(pat, &ty);
                Ty::BOOL
            }
            ExprKind::If(test, then, otherwise) => {
                self.coerced(test, &Ty::BOOL);
                let mut merge = self.start_merge(expect);
                self.perhaps(|fcx| fcx.merge_expr(&mut merge, then));
                match otherwise {
                    Some(otherwise) => self.perhaps(|fcx| fcx.merge_expr(&mut merge, otherwise)),
                    None => self.merge_unit(&mut merge, expr),
                }
                merge.finish()
            }
            ExprKind::Match(value, arms) => self.arms(value, arms, expect),
            ExprKind::Labelled(label, block) => self.labelled(*label, expect, |fcx| {
                // A cast's hint reaches the block's last expression, but no `break`.
                let ty = match expect {
                    Expectation::CastTo(_) => fcx.expr(block, expect),
                    _ => fcx.expr(block, Expectation::Ty(&fcx.labels[label].expected())),
                };
                fcx.leave(*label, |fcx, merge| fcx.merge(merge, block, &ty));
            }),
            ExprKind::Loop(label, body) => {
                self.labelled(*label, expect, |fcx| fcx.coerced(body, &Ty::UNIT))
            }
            ExprKind::While(label, test, body) => {
                self.labelled(*label, Expectation::Ty(&Ty::UNIT), |fcx| {
                    fcx.coerced(test, &Ty::BOOL);
                    fcx.coerced(body, &Ty::UNIT);
                });
                Ty::UNIT
            }
            ExprKind::For(label, pat, items, body) => {
                let source = self.plain(items);
                let iterator =
                    self.project(items.site, ("IntoIterator", "IntoIter"), [source.clone()]);
                let item = self.project(items.site, ("Iterator", "Item"), [iterator.clone()]);
                self.solver.solve();
                self.nodes[expr.id].resolution = Resolution::For(source, iterator);
                self.pat(pat, &item);
                self.labelled(*label, Expectation::Ty(&Ty::UNIT), |fcx| {
                    fcx.coerced(body, &Ty::UNIT)
                });
                Ty::UNIT
            }
            ExprKind::Break(label, Some(value)) => {
                let ty = self.expr(value, Expectation::Ty(&self.labels[label].expected()));
                self.leave(*label, |fcx, merge| fcx.merge(merge, value, &ty));
                Ty::NEVER
            }
            ExprKind::Break(label, None) => {
                self.leave(*label, |fcx, merge| fcx.merge_unit(merge, expr));
                Ty::NEVER
            }
            ExprKind::Return(value) => {
                let output = self.output.clone();
                match value {
                    Some(value) => self.coerced(value, &output),
                    None => self.equate(expr.site, &Ty::UNIT, &output),
                }
                Ty::NEVER
            }
            ExprKind::Try(value) => self.question_mark(expr, value, expect),
            _ => Ty::NEVER,
        }
    }

    /// Infers code that may not run, so that what follows is reached even if that code diverges.
    pub(super) fn perhaps(&mut self, fcx: impl FnOnce(&mut Self)) {
        let diverges = std::mem::take(&mut self.diverges);
        fcx(self);
        self.diverges = diverges;
    }

    fn labelled(
        &mut self,
        label: LabelId,
        expect: Expectation,
        inside: impl FnOnce(&mut Self),
    ) -> Ty {
        let merge = self.start_merge(expect);
        self.labels.insert(label, merge);
        self.perhaps(inside);
        self.labels
            .remove(&label)
            .map_or(Ty::ERROR, super::CoerceMany::finish)
    }

    fn leave(&mut self, label: LabelId, add: impl FnOnce(&mut Self, &mut super::CoerceMany)) {
        if let Some(mut merge) = self.labels.remove(&label) {
            add(self, &mut merge);
            self.labels.insert(label, merge);
        }
    }

    fn block(&mut self, stmts: &[Stmt], tail: Option<&Expr>, expect: Expectation) -> Ty {
        let diverged = std::mem::take(&mut self.diverges);
        for stmt in stmts {
            match stmt {
                Stmt::Expr(expr) => drop(self.plain(expr)),
                Stmt::Let(local) => self.local(local),
            }
        }
        let ty = match (tail, expect) {
            (Some(tail), Expectation::Ty(_)) => {
                let mut merge = self.start_merge(expect);
                self.merge_expr(&mut merge, tail);
                merge.finish()
            }
            (Some(tail), _) => self.expr(tail, expect),
            (None, _) if self.diverges => Ty::NEVER,
            (None, _) => Ty::UNIT,
        };
        self.diverges |= diverged;
        ty
    }

    fn local(&mut self, local: &Let) {
        let declared = local.ty.as_ref().map(|ty| self.written(ty));
        let ty = declared.unwrap_or_else(|| self.fresh());
        match &local.init {
            // A `ref` binding borrows the place itself, so the place is not coerced.
            Some(init) if local.pat.explicit_borrow().is_some() => {
                let found = self.expr(init, Expectation::Ty(&ty));
                self.equate(init.site, &found, &ty);
            }
            Some(init) => {
                self.coerced(init, &ty);
                // No bound can wait for the type of a new variable.
                if local.ty.is_none() {
                    self.maybe_bounded.remove(&super::expr::tail(init).id);
                }
            }
            None => {}
        }
        self.pat(&local.pat, &ty);
        if let Some(block) = &local.otherwise {
            self.perhaps(|fcx| drop(fcx.plain(block)));
        }
    }

    fn arms(&mut self, value: &Expr, arms: &[Arm], expect: Expectation) -> Ty {
        let mut ty = self.plain(value);
        // A `!` takes whichever type the patterns have.
        let is_open = |arm: &Arm| matches!(arm.pat.kind, PatKind::Wild | PatKind::Bind { .. });
        if self.solver.shallow(&ty).head == Head::Never && !arms.iter().all(is_open) {
            ty = self.fresh();
        }
        for arm in arms {
            self.pat(&arm.pat, &ty);
        }
        let mut merge = self.start_merge(expect);
        for Arm { guard, body, .. } in arms {
            self.perhaps(|fcx| {
                if let Some(guard) = guard {
                    fcx.coerced(guard, &Ty::BOOL);
                }
                fcx.merge_expr(&mut merge, body);
            });
        }
        merge.finish()
    }

    fn question_mark(&mut self, expr: &Expr, value: &Expr, expect: Expectation) -> Ty {
        let ty = self.plain(value);
        let ty = self.solver.structurally_resolve(&ty);
        let is_a = |name| matches!(ty.head, Head::Adt(def) if self.tcx.is_library_item(def, name));
        if is_a("ControlFlow") {
            let (stop, value) = (ty.args()[0].clone(), ty.args()[1].clone());
            let returned = Ty::new(ty.head, [stop.clone(), self.fresh()]);
            self.equate(expr.site, &returned, &self.output.clone());
            self.nodes[expr.id].resolution = Resolution::Try(stop.clone(), stop);
            self.diverging.push((value.clone(), expr.site));
            return value;
        } else if !is_a("Option") && !is_a("Result") {
            let problem = "is not an `Option`, a `Result` or a `ControlFlow`";
            return self.unsuitable(expr.site, &ty, problem);
        }
        let returned: Vec<_> = ty.args().iter().map(|_| self.fresh()).collect();
        let output = self.output.clone();
        self.equate(expr.site, &Ty::new(ty.head, &returned[..]), &output);
        // The error goes through `From`, so the function's error type need not be the operand's.
        if let ([_, from], [_, to]) = (ty.args(), &returned[..]) {
            self.require(expr, "From", [to.clone(), from.clone()]);
            self.nodes[expr.id].resolution = Resolution::Try(to.clone(), from.clone());
        }
        // `?` is a `match` with a `return` in one arm.
        if !matches!(expect, Expectation::Ty(ty) if self.solver.is_evident(ty)) {
            self.diverging.push((ty.inner().clone(), expr.site));
        }
        ty.inner().clone()
    }
}

//! Coercions: from `!`, from `&mut T` to `&T`, through nested references and `Deref`, from an array to a
//! slice, to a `dyn` type, and to a function pointer.
//!
//! Each is recorded as [`Adjustment`]s of the expression. `&[u8; 4]` to `&[u8]` is `Deref`,
//! `Unsize`, `Borrow`. [`CoerceMany`] finds the common type of several branches.

use super::deref::MAX_DEREFS;
use super::{Adjustment, Expectation, FnCtxt};
use crate::syntax::Site;
use crate::syntax::ast::{Expr, NodeId};
use crate::typeck::{Head, Ty};

/// The one type of several expressions, such as the arms of a `match`.
pub(super) struct CoerceMany {
    ty: Ty,
    /// The expressions so far that give a value.
    merged: Vec<NodeId>,
    gives_value: bool,
}

impl CoerceMany {
    pub(super) fn expected(&self) -> Ty {
        self.ty.clone()
    }

    pub(super) fn finish(self) -> Ty {
        if self.gives_value { self.ty } else { Ty::NEVER }
    }
}

impl FnCtxt<'_> {
    /// Infers `expr`, and converts it to `target`.
    pub(super) fn coerced(&mut self, expr: &Expr, target: &Ty) {
        let ty = self.expr(expr, Expectation::Ty(target));
        self.coerce(expr, &ty, target);
    }

    /// Converts `expr`, which has been inferred as `ty`, to `target`.
    pub(super) fn coerce(&mut self, expr: &Expr, ty: &Ty, target: &Ty) {
        match self.coercion(expr.site, ty, target) {
            Some(steps) => self.nodes[expr.id].adjustments.extend(steps),
            None => self.mismatch(expr.site, ty, target),
        }
    }

    fn coercion(&mut self, site: Site, from: &Ty, to: &Ty) -> Option<Vec<Adjustment>> {
        if self.solver.shallow(from).head == Head::Never {
            self.diverging.push((to.clone(), site));
        }
        let to = self.solver.shallow(to);
        let from = if to.is_ref() || to.head == Head::FnPtr {
            self.solver.structurally_resolve(from)
        } else {
            self.solver.shallow(from)
        };
        let mutable = match (from.head, to.head) {
            (Head::Never, head) => {
                if matches!(head, Head::Var(_)) {
                    self.adapt_by_coercion([&from, &to], site);
                }
                return Some(Vec::new());
            }
            (Head::Ref(from), Head::Ref(to)) if from || !to => to,
            (Head::FnDef(_) | Head::Ctor(..) | Head::Closure(..), Head::FnPtr) => {
                self.adapt_by_coercion([&from, &to], site);
                let pointer = self.pointer_to(&from)?;
                return (self.solver.unify(&pointer, &to)).then(|| vec![Adjustment::Reify]);
            }
            _ => return self.solver.unify(&from, &to).then(Vec::new),
        };
        let mut target = self.solver.shallow(from.inner());
        let wanted = self.solver.shallow(to.inner());
        let mut steps = vec![Adjustment::Deref];
        if target.head == Head::Array && wanted.head == Head::Slice {
            target = Ty::new(Head::Slice, [target.inner().clone()]);
            steps.push(Adjustment::Unsize);
        }
        if let Head::Dyn(..) = wanted.head
            && !self.solver.unify(&target, &wanted)
        {
            // An upcast needs no step, since the value keeps the type that was erased.
            if !matches!(target.head, Head::Dyn(..)) {
                steps.push(Adjustment::Erase);
            }
            self.solver.site = site;
            for bound in self.tcx.object_bounds(&wanted, &target) {
                self.solver.require_for_inference(bound);
            }
            target = wanted.clone();
        }
        while !self.solver.unify(&target, &wanted) {
            let (next, step) = self
                .deref_step(&target)
                .filter(|_| steps.len() <= MAX_DEREFS)?;
            target = next;
            steps.push(step);
        }
        if steps.len() > 1 {
            self.adapt_by_coercion([from.inner(), to.inner()], site);
        }
        if steps.len() > 1 || from.head != to.head {
            self.adapt_by_coercion([&from, &to], site);
        }
        steps.push(Adjustment::Borrow(mutable));
        Some(steps)
    }

    /// The function pointer that a function, a constructor or a closure can become.
    fn pointer_to(&mut self, ty: &Ty) -> Option<Ty> {
        let ty = self.solver.shallow(ty);
        let (inputs, output) = self.solver.call_signature(&ty)?;
        Some(Ty::new(Head::FnPtr, [inputs, output]))
    }

    pub(super) fn start_merge(&mut self, expect: Expectation) -> CoerceMany {
        // Branches that give functions may have to meet in a pointer.
        let is_open = |ty: &Ty| {
            let head = self.solver.shallow(ty).head;
            matches!(
                head,
                Head::Var(_) | Head::FnDef(_) | Head::Ctor(..) | Head::Closure(..)
            )
        };
        let ty = match expect {
            Expectation::Ty(ty) if !is_open(ty) => ty.clone(),
            _ => self.fresh(),
        };
        CoerceMany {
            ty,
            merged: Vec::new(),
            gives_value: false,
        }
    }

    /// Adds an expression that has been inferred as `ty`.
    pub(super) fn merge(&mut self, merge: &mut CoerceMany, expr: &Expr, ty: &Ty) {
        if self.solver.shallow(ty).head == Head::Never {
            self.diverging.push((merge.ty.clone(), expr.site));
            return;
        }
        if let Some(steps) = self.coercion(expr.site, ty, &merge.ty) {
            self.nodes[expr.id].adjustments.extend(steps);
        } else if let Some(steps) = merge
            .gives_value
            .then(|| self.coercion(expr.site, &merge.ty, ty))
            .flatten()
        {
            // The earlier ones can convert to this one's type instead.
            merge
                .merged
                .iter()
                .for_each(|earlier| self.nodes[*earlier].adjustments.extend(&steps));
            merge.ty = ty.clone();
        } else if merge.gives_value
            && let Some(pointer) = self.pointer_to(ty)
            && let Some(steps) = self.coercion(expr.site, &merge.ty, &pointer)
        {
            // Two different functions meet in a pointer.
            for id in merge.merged.iter().chain([&expr.id]) {
                self.nodes[*id].adjustments.extend(&steps);
            }
            merge.ty = pointer;
        } else {
            self.mismatch(expr.site, ty, &merge.ty);
        }
        merge.merged.push(expr.id);
        merge.gives_value = true;
    }

    /// Infers an expression and adds it.
    pub(super) fn merge_expr(&mut self, merge: &mut CoerceMany, expr: &Expr) {
        let ty = self.expr(expr, Expectation::Ty(&merge.expected()));
        self.merge(merge, expr, &ty);
    }

    /// Adds the `()` of a missing `else`, or of a `break` without a value.
    pub(super) fn merge_unit(&mut self, merge: &mut CoerceMany, at: &Expr) {
        self.equate(at.site, &Ty::UNIT, &merge.ty);
        merge.gives_value = true;
    }

    /// Follows references from `expr`, which has type `ty`, to what they lead to.
    pub(super) fn dereferenced(&mut self, expr: &Expr, ty: &Ty) -> Ty {
        let mut ty = self.solver.structurally_resolve(ty);
        while ty.is_ref() {
            self.nodes[expr.id].adjustments.push(Adjustment::Deref);
            ty = self.solver.structurally_resolve(ty.inner());
        }
        ty
    }
}

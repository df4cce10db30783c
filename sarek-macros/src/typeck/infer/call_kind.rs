//! Decides whether a call goes through `Fn`, `FnMut` or `FnOnce`.
//!
//! The kind shows when the callee is `Copy` and has state: `FnMut` changes the callee, and `FnOnce`
//! changes a copy. A generic callee's kind comes from its bounds. A closure's comes from its body,
//! unless rustc finds a bound that waits for the closure's type:
//!
//! ```text
//! let mut next = move || { n += 1; n };           FnMut: calls give 1, 2
//! let mut next = once(move || { n += 1; n });     only FnOnce, by the bound of `once`: 1, 1
//! ```
//!
//! Which bounds rustc finds depends on the details of its inference. So if any goal waits for a type
//! where a closure is written, a call that would show the closure's kind is refused.

use super::capture::Captures;
use super::{FnCtxt, Resolution, UseKind};
use crate::db::Res;
use crate::ids::DefId;
use crate::syntax::Builtin;
use crate::syntax::ast::{Expr, ExprKind};
use crate::typeck::{Head, Solver, Ty, TyCtxt};

impl FnCtxt<'_> {
    /// Refuses each call whose kind is not certain, and would matter.
    pub(super) fn check_call_kinds(&mut self, closures: &Captures) {
        if self.owner.in_library() {
            return;
        }
        for expr in self.body.value.descendants() {
            let (ExprKind::Call(place, _), Resolution::Call(callee)) =
                (&expr.kind, self.nodes[expr.id].resolution.clone())
            else {
                continue;
            };
            let used = self.tcx.call_use(self.owner, closures, &callee);
            let message = match (callee.head, used) {
                (_, None) => {
                    "Sarek cannot tell whether this is `Fn`, `FnMut` or `FnOnce`; write the bound on the callee's own type"
                }
                (Head::Closure(_, id), Some(used))
                    if self.maybe_bounded.contains(&id)
                        && self.shows_kind(expr, place, &callee, used) =>
                {
                    "Sarek cannot tell whether a bound makes this closure `FnMut` or `FnOnce`; give the closure a `let` of its own, and pass that variable on"
                }
                _ => continue,
            };
            self.error(expr.site, message);
        }
    }

    /// Whether `place` goes through an overloaded index or `Deref`, which is mutable only for an `FnMut`.
    fn calls_index(&self, place: &Expr) -> bool {
        match (&place.kind, &self.nodes[place.id].resolution) {
            _ if self.nodes[place.id].has_overloaded_deref() => true,
            (_, Resolution::Index(base, index))
                if !matches!(base.head, Head::Array | Head::Slice) || *index != Ty::USIZE =>
            {
                true
            }
            (ExprKind::Index(base, _) | ExprKind::Field(base, _) | ExprKind::Deref(base), _) => {
                self.calls_index(base)
            }
            _ => false,
        }
    }

    /// Whether it would show if `call` used `closure`, which is at `place`, otherwise than as `used`.
    fn shows_kind(&mut self, call: &Expr, place: &Expr, closure: &Ty, used: UseKind) -> bool {
        use ExprKind::{Assign, Deref, Field, Index, Var};
        let is_place = matches!(place.kind, Var(_) | Field(..) | Index(..) | Deref(_));
        if !is_place && self.nodes[place.id].adjustments.is_empty() || used == UseKind::Move {
            return false;
        }
        // A consumed callee is read before the arguments run, and when a closure around it is made.
        let holds_call = |outer: &Expr| outer.descendants().iter().any(|it| it.id == call.id);
        let is_captured = self.closures.values().any(|it| holds_call(&it.body));
        let meanwhile = if is_captured { &self.body.value } else { call };
        let is_replaced = meanwhile.descendants().iter().any(|expr| {
            matches!(&expr.kind, Assign(target, _)
                if self.nodes[target.id].ty.mentions(&|head| head == closure.head))
        });
        is_replaced
            || self.calls_index(place)
            || used == UseKind::Mutable && self.solver.copy_conditions(closure).is_some()
    }
}

impl TyCtxt {
    /// How a call in the body of `owner` uses a callee of type `ty`. `None` if no bound says so.
    pub fn call_use(&self, owner: DefId, closures: &Captures, ty: &Ty) -> Option<UseKind> {
        let mut subjects = vec![(owner, ty.clone())];
        match ty.head {
            Head::Closure(_, id) => return closures.get(&id).map(|own| own.call),
            Head::Projection(def) | Head::Opaque(def) => {
                subjects.push((def, Ty::new(ty.head, self.identity_args(def))))
            }
            Head::Dyn(def, _) if !def.in_library() => {
                subjects = vec![(def, Ty::leaf(Head::Param(0)))]
            }
            Head::Dyn(_, flags) => return Some(flags.call),
            Head::Param(_) => {}
            _ => return Some(UseKind::Shared),
        }
        self.bounded_call(subjects)
    }

    /// The least demanding call that the bounds of each item allow on the type beside it, supertraits
    /// included.
    fn bounded_call(&self, mut subjects: Vec<(DefId, Ty)>) -> Option<UseKind> {
        let mut allowed = Vec::new();
        let mut next = 0;
        while let Some((item, subject)) = subjects.get(next).cloned() {
            next += 1;
            for def in self.ancestors(item) {
                for (ty, bound) in &self.item(def).generics.bounds {
                    let call = match self.resolve_exactly(def, bound).0 {
                        Res::Def(it) if self.def(it).builtin == Some(Builtin::Call) => {
                            UseKind::Shared
                        }
                        Res::CallTrait { is_once: false } => UseKind::Mutable,
                        Res::CallTrait { is_once: true } => UseKind::Move,
                        _ => continue,
                    };
                    let bounded = self.lower_ty(def, ty);
                    allowed.extend(self.is_same(item, &bounded, &subject).then_some(call));
                }
                for bound in self.bounds(def).iter() {
                    let supertraits = (bound.item, Ty::leaf(Head::Param(0)));
                    if !subjects.contains(&supertraits)
                        && self.is_same(item, &bound.args[0], &subject)
                    {
                        subjects.push(supertraits);
                    }
                }
            }
        }
        allowed.into_iter().min()
    }

    /// Whether `written` means `ty` inside `item`, as `I::Item` means `F` if `I: Iterator<Item = F>`.
    fn is_same(&self, item: DefId, written: &Ty, ty: &Ty) -> bool {
        if written == ty || item.in_library() || !matches!(written.head, Head::Projection(_)) {
            return written == ty;
        }
        let mut solver = Solver::inside(self, item);
        let normal = solver.normalize(written);
        solver.solve();
        solver.resolve(&normal) == *ty
    }
}

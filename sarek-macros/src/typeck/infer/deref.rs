//! One step of autoderef: through a reference, or through a `Deref` that device code proves.
//!
//! The solver's proof cannot be undone by an `impl` that it does not see, so rustc can take the same
//! step. That rustc does not stop before the step is confirmed by whoever takes it:
//!
//! | Syntax | Why rustc does not stop at the type before the step |
//! |---|---|
//! | a method | the probe of `expand::confirm::autoderef`, as for references |
//! | a field | a device type's fields are all known, and none has the name |
//! | an index | a check that the type has no `Index` |
//! | a coercion | the type differs from the wanted type |

use super::{Adjustment, FnCtxt};
use crate::ids::DefId;
use crate::typeck::{EvalResult, Head, Predicate, Ty};

/// rustc's own limit is higher. A type can be its own target.
pub(super) const MAX_DEREFS: usize = 32;

impl FnCtxt<'_> {
    /// Whether device code proves that `ty`, which is no reference, implements `Deref`.
    pub(super) fn has_deref(&mut self, ty: &Ty) -> bool {
        let may_have_one =
            |def: DefId| !def.in_library() || self.tcx.is_library_item(def, "ManuallyDrop");
        if self.owner.in_library() || !ty.head.adt().is_some_and(may_have_one) && !ty.is_abstract()
        {
            return false;
        }
        let goal = Predicate::holds(self.tcx.library_item("Deref"), [ty.clone()]);
        let answer = self.solver.evaluate(|solver| {
            solver.require(goal);
            true
        });
        answer == EvalResult::Yes
    }

    /// What `*value` is for a value of type `ty`, and the step that leads there.
    pub(super) fn deref_step(&mut self, ty: &Ty) -> Option<(Ty, Adjustment)> {
        if ty.is_ref() {
            return Some((
                self.solver.structurally_resolve(ty.inner()),
                Adjustment::Deref,
            ));
        }
        if !self.has_deref(ty) {
            return None;
        }
        let target = self.project(self.solver.site, ("Deref", "Target"), [ty.clone()]);
        let target = self.solver.structurally_resolve(&target);
        // rustc reborrows a `&mut` target through `deref_mut`, where no adjustment here says so.
        let is_usable = !matches!(target.head, Head::Var(_) | Head::Ref(true));
        is_usable.then_some((target, Adjustment::OverloadedDeref))
    }
}

//! Function pointers and `&dyn`, by devirtualisation.
//!
//! Both are references whose referents carry their real types. A reference's place lists all that it may point
//! to, so a call through one is a branch for each type, to a static call:
//!
//! ```text
//! let f: fn(u32) -> u32 = if c { double } else { half };      if c { which = 0 } else { which = 1 }
//! f(x)                                                        if which == 0 { double(x) } else { half(x) }
//! ```

use sarek_core::ir::{BinaryOp, Label};

use super::value::{Place, Referent, Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::typeck::{Head, Solver, Ty};

/// The iterator methods that have a default and are in std's vtables. The others need a sized `Self`, so they
/// reach an object through `next`.
const VIRTUAL_ITERATOR_METHODS: &[&str] = &["size_hint", "nth", "nth_back", "len"];

impl IrGen<'_> {
    /// A place of the type `real`, as a place of a `dyn` type.
    pub(super) fn erase(&mut self, place: Place, real: &Ty) -> Flow<Place> {
        if place.window.is_some() {
            return self.refuse_part();
        }
        Ok(Place::among(place.referents.into_iter().map(|referent| {
            Referent {
                value: Value::new(ValueKind::Erased(real.clone(), referent.value.clone())),
                ..referent
            }
        })))
    }

    /// Each real type that an erased place may have, with its referents of that type.
    pub(super) fn by_real_type(&self, place: &Place) -> Vec<(Ty, Place)> {
        let mut groups: Vec<(Ty, Place)> = Vec::new();
        for referent in &place.referents {
            let ValueKind::Erased(real, value) = referent.value.kind() else {
                continue;
            };
            let referent = Referent {
                value: value.clone(),
                ..referent.clone()
            };
            match groups.iter_mut().find(|(ty, _)| ty == real) {
                Some((_, group)) => group.referents.push(referent),
                None => groups.push((real.clone(), Place::among([referent]))),
            }
        }
        groups
    }

    /// What `call` gives for whichever real type an erased place has.
    fn devirtualize(
        &mut self,
        place: &Place,
        output: Ty,
        call: impl Fn(&mut Self, &Ty, Place) -> Flow<Value>,
    ) -> Flow<Value> {
        let mut groups = self.by_real_type(place);
        let call = |cx: &mut Self, real: &Ty, mut group: Place| {
            if let [only] = &mut group.referents[..] {
                only.guard = true.into();
            }
            cx.counted(|cx| call(cx, real, group))
        };
        let Some((last, otherwise)) = groups.pop() else {
            return self.unreachable();
        };
        self.labelled(output, None, |cx, done| {
            for (real, group) in groups {
                let guards = group.referents.iter().map(|referent| referent.guard);
                let is_this = guards.reduce(|a, b| cx.b.binary(BinaryOp::Or, a, b));
                cx.case(done, |cx, other| {
                    cx.leave_unless(is_this.ok_or(Failed)?, other)?;
                    call(cx, &real, group)
                })?;
            }
            call(cx, &last, otherwise)
        })
    }

    /// Calls a function pointer or a `dyn Fn`, which is at `callee`.
    pub(super) fn call_erased(
        &mut self,
        ty: &Ty,
        callee: &Place,
        args: &[Value],
        none: Option<Label>,
    ) -> Flow<Value> {
        let (target, output) = if ty.head == Head::FnPtr {
            (self.deref(callee), ty.args()[1].clone())
        } else {
            let item = self.tcx.library_member("Fn", "Output");
            let bounds = self.tcx.elaborate(self.tcx.object_bounds(ty, ty));
            let output = bounds.into_iter().find(|bound| bound.item == item);
            let output = output.and_then(|bound| bound.value).ok_or(Failed)?;
            (callee.clone(), self.normalize(output))
        };
        let value = self.devirtualize(&target, output, |cx, real, place| {
            cx.call_value(real, &place, args.to_vec(), None)
        })?;
        self.or_none(value, none)
    }

    /// Whether a call of a trait's method goes through the vtable of its `Self`.
    pub(super) fn is_virtual(&self, method: DefId, generics: &[Ty]) -> bool {
        let tcx = self.tcx;
        let Some(object) = generics
            .first()
            .filter(|ty| matches!(ty.head, Head::Dyn(..)))
        else {
            return false;
        };
        let Some(owner) = tcx.trait_of(method) else {
            return false;
        };
        let is_iterator_default = owner.in_library()
            && tcx.def(owner).name.ends_with("Iterator")
            && tcx.has_body(method)
            && !VIRTUAL_ITERATOR_METHODS.contains(&&*tcx.def(method).name);
        let trait_args = &generics[..tcx.parent_count(method)];
        let bounds = tcx.elaborate(tcx.object_bounds(object, object));
        let mut bounds = bounds.iter().filter(|bound| bound.item == owner);
        !is_iterator_default
            && bounds.any(|bound| {
                let mut solver = Solver::concrete(tcx, self.site());
                let promised = bound.map(|ty| solver.normalize(ty));
                solver.solve();
                solver.unify_all(&promised.args, trait_args)
            })
    }

    pub(super) fn call_virtual(
        &mut self,
        method: DefId,
        generics: &[Ty],
        args: &[Value],
        none: Option<Label>,
    ) -> Flow<Value> {
        let output = self.normalize(self.tcx.signature(method).output.subst(generics));
        let receiver = self.pointee(args.first().ok_or(Failed)?);
        let value = self.devirtualize(&receiver, output, |cx, real, place| {
            let generics = [std::slice::from_ref(real), &generics[1..]].concat();
            cx.call(
                method,
                generics,
                [&[place.pointer()], &args[1..]].concat(),
                None,
            )
        })?;
        self.or_none(value, none)
    }
}

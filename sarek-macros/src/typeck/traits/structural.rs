//! The traits that follow from a type's structure: the markers, such as `Copy` and `Sized`, and
//! what `#[derive]` implements.
//!
//! A goal on a tuple, an array or a deriving type becomes the same goal on its parts:
//!
//! ```text
//! #[derive(Eq)] struct V<T>(T, T);      V<f32>: Eq   =>   f32: Eq   =>   no
//! ```
//!
//! A marker has no method, so device code can use a type whose `impl Copy` it cannot see. Such a
//! goal is unknown: the solver notes it, and whoever relies on it has rustc confirm it.

use super::select::SelectError;
use crate::ids::DefId;
use crate::syntax::UNSEEN_MARKERS;
use crate::syntax::ast::{Root, TypeKind};
use crate::typeck::{Head, Predicate, Solver, Ty, VarKind};

/// std implements most traits for tuples of up to this many fields.
const MAX_TUPLE: usize = 12;

impl Solver<'_> {
    /// `Ok(false)` leaves the question to the `impl`s.
    pub(super) fn marker_holds(&mut self, marker: DefId, ty: &Ty) -> Result<bool, SelectError> {
        let name = self.tcx.def(marker).name.clone();
        let is_auto = matches!(&*name, "Send" | "Sync");
        let holds = match (ty.head, &*name) {
            (_, "Sized") => self.is_sized(ty),
            (_, name) if UNSEEN_MARKERS.contains(&name) => self.note_unknown(marker, ty),
            (Head::Adt(def), "Sync") if self.tcx.is_library_item(def, "Cell") => false,
            (Head::Adt(def), _) if is_auto && self.tcx.is_library_item(def, "PhantomData") => {
                self.require_of(marker, ty.args())
            }
            (Head::Adt(def), _) if is_auto && self.tcx.is_library_item(def, "RawPointer") => false,
            (Head::Prim(prim), "Eq") => !prim.scalar().is_float(),
            (Head::Var(_), "Eq") => self.var_kind(ty) == Some(VarKind::Int),
            (Head::Prim(_) | Head::Var(_) | Head::Never, _) => true,
            (Head::Str | Head::Slice | Head::Ref(true), "Copy") => false,
            (Head::Str, _) | (Head::Ref(false), "Copy") => true,
            (Head::Ref(false), "Send") => self.require_of(self.tcx.library_item("Sync"), ty.args()),
            (Head::Tuple | Head::Array | Head::Slice, "Display") => false,
            (Head::Tuple, "Eq" | "Debug") if ty.args().len() > MAX_TUPLE => false,
            (Head::Tuple, _) => self.require_of(marker, ty.args()),
            (Head::Ref(_) | Head::Array | Head::Slice, _) => {
                self.require_of(marker, &ty.args()[..1])
            }
            (Head::FnPtr, name) => name != "Display",
            (Head::FnDef(_) | Head::Ctor(..), _) => is_auto || &*name == "Copy",
            (Head::Closure(_, id), "Copy") if self.closure_fields.contains_key(&id) => {
                self.require_of(marker, &self.closure_fields[&id].clone())
            }
            // No `impl` can stand in where these fail, so they can only sway a method lookup.
            (Head::Closure(..), _) => is_auto || &*name == "Copy",
            (Head::Opaque(_), _) if is_auto => true,
            (Head::Adt(def), _) if is_auto => {
                let fields = self.tcx.fields(def);
                let fields: Vec<_> = (fields.iter().flatten())
                    .map(|field| self.instantiate(field, ty.args()))
                    .collect();
                self.require_of(marker, &fields)
            }
            (Head::Adt(def), _) if self.tcx.derives(def, &name) => {
                return Ok(self.derive_applies(marker, def, ty));
            }
            (Head::Adt(_), _) if self.has_impl_for(marker, ty.head) => return Ok(false),
            // The library has all of std's `impl`s of these two.
            (Head::Adt(def), "Copy" | "Eq") if def.in_library() => false,
            (Head::Adt(_), _) => self.note_unknown(marker, ty),
            // `Number` has all the markers but `Eq` as supertraits.
            (_, name) => name != "Eq" && self.is_primitive(ty),
        };
        holds.then_some(true).ok_or(SelectError::NoSolution)
    }

    /// `Clone`, `Default`, `Hash`, `PartialEq`, `PartialOrd` or `Ord`, where it holds field by field.
    pub(super) fn derivable_holds(&mut self, def: DefId, args: &[Ty]) -> Result<bool, SelectError> {
        let ty = self.shallow(&args[0]);
        let name = self.tcx.def(def).name.clone();
        let is_fieldwise = match ty.head {
            Head::Tuple => &*name == "Clone" || ty.args().len() <= MAX_TUPLE,
            Head::Adt(adt) => self.tcx.derives(adt, &name),
            Head::Closure(..) | Head::FnDef(_) | Head::Ctor(..) | Head::FnPtr => &*name == "Clone",
            _ => false,
        };
        if !is_fieldwise {
            return Ok(false);
        }
        if let Some(other) = args.get(1) {
            // A type that derives `PartialEq` may also be comparable with another type.
            let is_open = self.var_kind(other) == Some(VarKind::Any);
            if is_open && self.has_users_impl_for(def, ty.head) {
                return Err(SelectError::Ambiguous);
            }
            // By the orphan rule, only std compares two of its own types.
            let is_equal = if is_open || ty.head.is_local_adt() {
                self.choosing(|solver| solver.unify(other, &ty))
            } else {
                self.unify(other, &ty)
            };
            if !is_equal {
                return Ok(false);
            }
        }
        Ok(match ty.head {
            Head::Tuple => self.require_of(def, ty.args()),
            Head::Adt(adt) => self.derive_applies(def, adt, &ty),
            _ => true,
        })
    }

    /// Adds the bounds of the `impl` that `#[derive]` writes, unless they fail and leave the type to
    /// an `impl` of the user's.
    fn derive_applies(&mut self, derived: DefId, adt: DefId, ty: &Ty) -> bool {
        let require = |solver: &mut Self| {
            let bounded = solver.bounded_by_derive(derived, adt);
            let bounded: Vec<_> = (bounded.iter())
                .map(|part| solver.instantiate(part, ty.args()))
                .collect();
            solver.require_of(derived, &bounded)
        };
        (!self.has_users_impl_for(derived, ty.head) || self.may_hold(require)) && require(self)
    }

    /// A derive bounds each type parameter, and each associated type that a field writes as `T::Name`.
    /// It sees only syntax, and so misses `<T as Trait>::Name` and whatever is behind an alias.
    fn bounded_by_derive(&self, derived: DefId, adt: DefId) -> Vec<Ty> {
        let tcx = self.tcx;
        if tcx.is_enum(adt) && tcx.is_library_item(derived, "Default") {
            // The default variant has no fields.
            return Vec::new();
        }
        let mut bounded = tcx.type_params(adt);
        let Some(definition) = tcx.adt(adt).filter(|_| !bounded.is_empty()) else {
            return bounded;
        };
        let params = tcx.generics(adt);
        let fields = definition.variants.iter().flat_map(|it| &it.fields);
        let mut types: Vec<_> = fields.map(|(_, ty)| ty).collect();
        while let Some(ty) = types.pop() {
            types.extend(ty.children());
            if let TypeKind::Path(path) = &ty.kind
                && let (Root::Relative, [first, _, ..]) = (&path.root, &path.segments[..])
                && params.iter().any(|param| param.name == first.name)
            {
                bounded.push(tcx.lower_ty(adt, ty));
            }
        }
        bounded
    }

    /// Adds the goal that each of `types` implements a trait, whose other argument is `Self` too.
    fn require_of(&mut self, def: DefId, types: &[Ty]) -> bool {
        let arity = self.tcx.generics(def).len();
        for ty in types {
            self.require(Predicate::holds(def, vec![ty.clone(); arity]));
        }
        true
    }

    /// Whether the type is certain to be `Sized`.
    pub fn is_sized(&mut self, ty: &Ty) -> bool {
        let tcx = self.tcx;
        let ty = self.shallow(ty);
        let is_relaxed = match ty.head {
            Head::Slice | Head::Str | Head::Dyn(..) => return false,
            Head::Param(_) => self.maybe_unsized.contains(&ty),
            Head::Projection(def) => {
                let owner = tcx.def(def).parent;
                !tcx.item(def).generics.maybe_unsized.is_empty()
                    || owner.is_some_and(|owner| tcx.is_library_item(owner, "Index"))
            }
            _ => false,
        };
        // std's `Clone`, `Default` and `From` have `Sized` as a supertrait.
        let implies_sized = |bound: &Predicate| {
            ["Sized", "Clone", "Default", "From", "Into"]
                .iter()
                .any(|name| tcx.is_library_item(bound.item, name))
        };
        !is_relaxed || self.bounds_on(&ty).iter().any(implies_sized)
    }

    fn has_impl_for(&self, def: DefId, head: Head) -> bool {
        let impls = self.impls_of(def, head);
        (impls.iter()).any(|found| self.tcx.type_of(*found).head == head)
    }

    fn has_users_impl_for(&self, def: DefId, head: Head) -> bool {
        let tcx = self.tcx;
        tcx.local_impls().into_iter().any(|found| {
            self.sees(found)
                && tcx
                    .impl_trait_ref(found)
                    .is_some_and(|holds| holds.item == def && holds.args[0].head == head)
        })
    }
}

//! Lowers written types and bounds to [`Ty`]s and [`Predicate`]s, like rustc's `hir_ty_lowering`.
//!
//! Aliases are expanded, default arguments filled in and constants evaluated. `T::Item` becomes a
//! projection through whichever bound of `T` has an `Item`. A bound may give several predicates:
//!
//! ```text
//! I: Iterator<Item = u8>    =>    I: Iterator,  <I as Iterator>::Item == u8
//! ```

use super::{Head, Predicate, Ty, TyCtxt};
use crate::db::{Param, Res};
use crate::ids::DefId;
use crate::syntax::ast::{Path, Root, Segment, Type, TypeKind};
use crate::syntax::{DefKind, Site};

/// How many supertraits deep an associated type is looked for.
const MAX_SUPERTRAITS: usize = 32;

impl TyCtxt {
    /// The meaning of a type that stands in `owner`.
    pub fn lower_ty(&self, owner: DefId, ty: &Type) -> Ty {
        let lower_ty = |ty: &Type| self.lower_ty(owner, ty);
        match &ty.kind {
            TypeKind::Path(path) => self.lower_path(owner, path, 0, false),
            TypeKind::Prim(prim) => Ty::leaf(Head::Prim(*prim)),
            TypeKind::Tuple(fields) => Ty::tuple(fields.iter().map(lower_ty)),
            TypeKind::Array(element, len) => {
                Ty::new(Head::Array, [lower_ty(element), lower_ty(len)])
            }
            TypeKind::Slice(element) => Ty::new(Head::Slice, [lower_ty(element)]),
            TypeKind::Ref(mutable, target) => lower_ty(target).reference(*mutable),
            TypeKind::FnPtr(signature) => Ty::new(Head::FnPtr, signature.each_ref().map(lower_ty)),
            TypeKind::Dyn(traits) => self.lower_object(owner, traits, ty.site),
            TypeKind::Never => Ty::NEVER,
            TypeKind::Infer => Ty::leaf(Head::Hole),
            TypeKind::Opaque(def) => Ty::new(Head::Opaque(*def), self.identity_args(*def)),
            TypeKind::Number(value) => Ty::leaf(Head::Const(*value)),
            TypeKind::Const(def) => self.const_argument(*def, ty.site),
            TypeKind::Error => Ty::ERROR,
        }
    }

    /// The meaning of what is written for a generic parameter.
    pub fn lower_generic_arg(&self, owner: DefId, argument: &Type, param: &Param) -> Ty {
        if let (TypeKind::Const(def), Some(ty)) = (&argument.kind, self.const_param_type(param)) {
            self.expect_type(*def, ty);
        }
        self.lower_ty(owner, argument)
    }

    fn const_argument(&self, def: DefId, site: Site) -> Ty {
        let Some(value) = self.const_eval(def, &self.identity_args(def)) else {
            return Ty::ERROR;
        };
        match value.scalar.filter(|value| !value.ty().is_float()) {
            Some(value) => Ty::leaf(Head::Const(value.int())),
            None => self.not_a(def, site, "whole number"),
        }
    }

    fn not_a(&self, owner: DefId, site: Site, what: &str) -> Ty {
        self.delay_error(owner, site, format!("device code needs a {what} here"));
        Ty::ERROR
    }

    /// The type that a path names, less its last `unused` segments. In an expression, generic
    /// arguments that are left out are `inferred`, and elsewhere they take their defaults.
    pub fn lower_path(&self, owner: DefId, path: &Path, unused: usize, inferred: bool) -> Ty {
        let end = path.segments.len() - unused;
        let (mut ty, next) = match &path.root {
            Root::Type(ty, None) => (self.lower_ty(owner, ty), 0),
            Root::Type(ty, Some(named)) => {
                let Some(pred) = self.lower_trait_ref(owner, self.lower_ty(owner, ty), named)
                else {
                    return Ty::ERROR;
                };
                let found = self.associated_type(&pred, &path.segments[0].name, 0);
                let found = found.map(|it| self.with_own_arguments(owner, it, &path.segments[0]));
                (
                    found.unwrap_or_else(|| self.not_a(owner, path.site(), "type")),
                    1,
                )
            }
            _ => {
                let (res, rest) = self.resolve(owner, path);
                let next = path.segments.len() - rest;
                let segment = &path.segments[next.saturating_sub(1)];
                (self.lower_res(owner, &res, segment, inferred), next)
            }
        };
        let is_self = &*path.segments[0].name == "Self";
        for segment in path.segments.get(next..end).unwrap_or_default() {
            ty = match self.shorthand(owner, &ty, &segment.name, is_self) {
                Some(associated) => self.with_own_arguments(owner, associated, segment),
                None if ty == Ty::ERROR => ty,
                None => self.not_a(owner, path.site(), "type"),
            };
        }
        ty
    }

    /// A generic associated type takes its own arguments after its trait's.
    fn with_own_arguments(&self, owner: DefId, associated: Ty, segment: &Segment) -> Ty {
        match associated.head {
            Head::Projection(def) if !segment.args.is_empty() => {
                let args = self.arguments(owner, def, associated.args().to_vec(), segment, false);
                Ty::new(associated.head, args)
            }
            _ => associated,
        }
    }

    fn lower_res(&self, owner: DefId, res: &Res, segment: &Segment, inferred: bool) -> Ty {
        let site = Site::from(segment.ident.span());
        match *res {
            Res::Prim(prim) => Ty::leaf(Head::Prim(prim)),
            Res::Str => Ty::leaf(Head::Str),
            Res::Param(at) => Ty::leaf(Head::Param(at)),
            Res::SelfType(def) => self.type_of(def),
            Res::Def(def) => match self.def(def).kind {
                DefKind::Adt | DefKind::Alias => {
                    let args = self.arguments(owner, def, Vec::new(), segment, inferred);
                    let ty = self.type_of(def).subst(&args);
                    if ty.is_too_large(&|_| None) {
                        self.report_overflow(site, super::too_large());
                        return Ty::ERROR;
                    }
                    ty
                }
                DefKind::Const => self.const_argument(def, site),
                _ => self.not_a(owner, site, "type"),
            },
            Res::Variant(..) | Res::Number(_) | Res::Unlinked(..) | Res::CallTrait { .. } => {
                self.not_a(owner, site, "type")
            }
            Res::Error => Ty::ERROR,
        }
    }

    /// All of `def`'s generic arguments: those `known`, then those that `segment` gives.
    pub fn arguments(
        &self,
        owner: DefId,
        def: DefId,
        mut known: Vec<Ty>,
        segment: &Segment,
        inferred: bool,
    ) -> Vec<Ty> {
        let mut written = segment.args.iter();
        for param in self.generics(def).iter().skip(known.len()) {
            let (declarer, at) = param.declared;
            let default = || {
                let item = self.item(declarer);
                let default = item.generics.params[at]
                    .default
                    .as_ref()
                    .filter(|_| !inferred || !segment.args.is_empty())?;
                Some(
                    self.lower_generic_arg(declarer, default, param)
                        .subst(&known),
                )
            };
            let argument = written
                .next()
                .map(|argument| self.lower_generic_arg(owner, argument, param));
            known.push(argument.or_else(default).unwrap_or(Ty::leaf(Head::Hole)));
        }
        known
    }

    /// The trait that a path names.
    pub(super) fn trait_named(&self, owner: DefId, path: &Path) -> Option<DefId> {
        match self.resolve(owner, path) {
            (Res::Def(def), 0) if self.def(def).kind == DefKind::Trait => return Some(def),
            (Res::Error, _) => {}
            _ => drop(self.not_a(owner, path.site(), "trait")),
        }
        None
    }

    /// That `ty` implements the trait that `path` names.
    pub fn lower_trait_ref(&self, owner: DefId, ty: Ty, path: &Path) -> Option<Predicate> {
        let def = self.trait_named(owner, path)?;
        Some(Predicate::holds(
            def,
            self.arguments(owner, def, vec![ty], path.last(), false),
        ))
    }

    /// The same, and what the path says of associated types.
    pub(super) fn lower_bound(&self, owner: DefId, ty: Ty, path: &Path) -> Vec<Predicate> {
        let Some(holds) = self.lower_trait_ref(owner, ty, path) else {
            return Vec::new();
        };
        let mut preds = vec![holds];
        for (name, value) in &path.last().bindings {
            if let Some(found) = self.associated_type(&preds[0], name, 0)
                && let Head::Projection(item) = found.head
            {
                let args = found.args().to_vec();
                let value = Some(self.lower_ty(owner, value));
                preds.push(Predicate { item, args, value });
            } else {
                self.not_a(owner, value.site, "trait with this associated type");
            }
        }
        preds
    }

    /// The associated type of this name, of a trait that holds or of one of its supertraits.
    fn associated_type(&self, holds: &Predicate, name: &str, depth: usize) -> Option<Ty> {
        if let Some(member) = self
            .member(holds.item, name)
            .filter(|member| self.def(*member).kind == DefKind::Alias)
        {
            return Some(Ty::new(Head::Projection(member), holds.args.clone()));
        }
        let inherited =
            self.in_written_bounds(holds.item, &Ty::leaf(Head::Param(0)), name, depth)?;
        Some(inherited.subst(&holds.args))
    }

    /// Whether a trait or one of its supertraits has an associated type of this name.
    fn has_associated_type(&self, def: DefId, name: &str, depth: usize) -> bool {
        let item = self.item(def);
        let mut supertraits = item
            .generics
            .bounds
            .iter()
            .filter_map(|(_, path)| self.trait_named(def, path));
        self.member(def, name).is_some()
            || depth < MAX_SUPERTRAITS
                && supertraits.any(|def| self.has_associated_type(def, name, depth + 1))
    }

    /// Looks for `ty::name` in `def`'s own bounds. This converts only the bound that has it, since
    /// another may be the very one that mentions `ty::name`.
    fn in_written_bounds(&self, def: DefId, ty: &Ty, name: &str, depth: usize) -> Option<Ty> {
        let item = self.item(def);
        let mut bounds = item
            .generics
            .bounds
            .iter()
            .filter(|_| depth < MAX_SUPERTRAITS);
        bounds.find_map(|(bounded, bound)| {
            let TypeKind::Path(path) = &bounded.kind else {
                return None;
            };
            let is_param = path.segments.len() == 1 && matches!(path.root, Root::Relative);
            if !is_param
                || self.lower_ty(def, bounded) != *ty
                || !self.has_associated_type(self.trait_named(def, bound)?, name, 0)
            {
                return None;
            }
            self.associated_type(
                &self.lower_trait_ref(def, ty.clone(), bound)?,
                name,
                depth + 1,
            )
        })
    }

    /// `T::name` or `Self::name`, whose trait follows from the bounds or the `impl` around it.
    /// In `impl<T: Bound> Trait for T`, `T::name` is `Bound`'s and `Self::name` is `Trait`'s.
    fn shorthand(&self, owner: DefId, ty: &Ty, name: &str, is_self: bool) -> Option<Ty> {
        let of_own_trait = |def| {
            let own = match self.def(def).kind {
                DefKind::Trait => Predicate::holds(def, self.identity_args(def)),
                DefKind::Impl => self.impl_trait_ref(def)?,
                _ => return None,
            };
            (own.args[0] == *ty).then(|| self.associated_type(&own, name, 0))?
        };
        let own = || self.ancestors(owner).find_map(of_own_trait);
        let bounded = || {
            self.ancestors(owner)
                .find_map(|def| self.in_written_bounds(def, ty, name, 0))
        };
        if is_self {
            own().or_else(bounded)
        } else {
            bounded().or_else(own)
        }
    }
}

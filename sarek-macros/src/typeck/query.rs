//! The queries about an item's signature, under rustc's names: `type_of`, `predicates`,
//! `param_env`, `impl_trait_ref`, `const_eval`. Each is computed when first asked, and a cycle is
//! an error.

use std::cell::{Cell, RefCell};

use std::rc::Rc;

use super::ConstValue;
use super::{Goal, Head, Predicate, Ty, TyCtxt, TypeckResults};
use crate::db::{Memo, Param};
use crate::ids::DefId;
use crate::syntax::ast::ItemKind;
use crate::syntax::{DefKind, Prim, Site, unsupported};

/// How many definitions may be under way at once, each for the sake of the one before it.
const MAX_CHAIN: usize = 128;

/// How much of rustc's stack those may take, which leaves half of it for the last.
const CHAIN_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Queries {
    /// How many definitions are under way, and where on the stack the first began.
    chain: Cell<(usize, usize)>,

    bounds: Memo<DefId, Rc<[Predicate]>>,
    signatures: Memo<DefId, Option<Rc<Signature>>>,
    types: Memo<DefId, Ty>,
    fields: Memo<DefId, Rc<[Vec<Ty>]>>,
    traits: Memo<DefId, Option<Predicate>>,

    /// The unknown goals on which the choice of a user's `impl` rests, once every type is known.
    pub unconfirmed: RefCell<Vec<Goal>>,
    pub assumed_layouts: RefCell<Vec<AssumedLayout>>,
    pub bodies: Memo<DefId, Option<Rc<TypeckResults>>>,
    constants: Memo<(DefId, Vec<Ty>), Option<ConstValue>>,
}

impl Queries {
    /// The answers that concern the library alone.
    pub(super) fn into_library(mut self) -> Self {
        let keep = |def: &DefId| def.in_library();
        self.bounds.retain(keep);
        self.signatures.retain(keep);
        self.types.retain(keep);
        self.fields.retain(keep);
        self.traits.retain(keep);
        self.bodies.retain(keep);
        self.constants
            .retain(|(def, args)| keep(def) && !args.iter().any(Ty::is_local));
        self.unconfirmed.take();
        self.assumed_layouts.take();
        self
    }
}

/// What device code takes a type's size and alignment on the host to be, for rustc to confirm.
pub struct AssumedLayout {
    pub ty: Ty,
    pub size: u64,
    pub align: u64,
    pub site: Site,
}

pub struct Signature {
    pub inputs: Vec<Ty>,
    pub output: Ty,
}

impl TyCtxt {
    /// Works out something about a definition, which may need the same of another.
    pub fn with_depth_limit<T>(&self, def: DefId, work: impl FnOnce() -> Option<T>) -> Option<T> {
        let (length, start) = self.queries.chain.get();
        let here = (&raw const length).addr();
        let start = if length == 0 { here } else { start };
        if length == MAX_CHAIN || start.abs_diff(here) > CHAIN_BYTES {
            let message = format!(
                "a chain of constants or types that each need the next has at most {MAX_CHAIN}, \
                 or fewer if they nest deeply"
            );
            self.report_overflow(self.def(def).site(), message);
            return None;
        }
        self.queries.chain.set((length + 1, start));
        let answer = work();
        self.queries.chain.set((length, start));
        answer
    }

    /// How many of an item's generic parameters are its parent's.
    pub fn parent_count(&self, def: DefId) -> usize {
        self.def(def)
            .parent
            .map_or(0, |parent| self.generics(parent).len())
    }

    /// Each of an item's generic parameters, as its own argument.
    pub fn identity_args(&self, def: DefId) -> Vec<Ty> {
        (0..self.generics(def).len() as u32)
            .map(|at| Ty::leaf(Head::Param(at)))
            .collect()
    }

    /// Those of an item's generic parameters that are types.
    pub fn type_params(&self, def: DefId) -> Vec<Ty> {
        let params = self.generics(def);
        let all = params.iter().zip(self.identity_args(def));
        all.filter(|(param, _)| self.const_param_type(param).is_none())
            .map(|(_, ty)| ty)
            .collect()
    }

    /// The generic parameters in scope in an item that are `?Sized`.
    pub fn maybe_unsized(&self, def: DefId) -> Vec<Ty> {
        let mut relaxed = Vec::new();
        for def in self.ancestors(def) {
            let item = self.item(def);
            relaxed.extend((item.generics.maybe_unsized.iter()).map(|ty| self.lower_ty(def, ty)));
        }
        relaxed
    }

    /// The type of a const parameter, or `None` for a type parameter.
    pub fn const_param_type(&self, param: &Param) -> Option<Ty> {
        let (def, at) = param.declared;
        let item = self.item(def);
        let written = item.generics.params[at].const_ty.as_ref()?;
        let ty = self.lower_ty(def, written);
        if let Some(Prim::Char | Prim::U128 | Prim::I128) = ty.prim() {
            self.error(written.site, unsupported::CONST_PARAMETER);
            return Some(Ty::ERROR);
        }
        Some(ty)
    }

    /// The bounds written on the item itself. Code may assume those of a trait, an associated type
    /// and an `impl Trait`, and must prove those of any other item.
    pub fn bounds(&self, def: DefId) -> Rc<[Predicate]> {
        let bounds = self.queries.bounds.get(def, || {
            let item = self.item(def);
            let bounds = item.generics.bounds.iter();
            bounds
                .flat_map(|(ty, path)| self.lower_bound(def, self.lower_ty(def, ty), path))
                .collect()
        });
        bounds.unwrap_or_default()
    }

    /// What must hold to use an item.
    pub fn predicates(&self, id: DefId) -> Vec<Predicate> {
        let def = self.def(id);
        if def.kind == DefKind::Trait {
            return vec![Predicate::holds(id, self.identity_args(id))];
        }
        // An anonymous constant may stand in its parent's bounds, and may not use them.
        let parent = def.parent.filter(|_| !def.is_anonymous());
        let mut predicates = parent.map_or_else(Vec::new, |parent| self.predicates(parent));
        predicates.extend_from_slice(&self.bounds(id));
        predicates
    }

    /// What an item's body may assume: its predicates, and in a trait all of that trait's own bounds.
    pub fn param_env(&self, id: DefId) -> Vec<Predicate> {
        let mut assumed = self.predicates(id);
        if let Some(owner) = self.trait_of(id) {
            let bounds = self.bounds(owner);
            // The supertraits follow from the predicates.
            let others = bounds.iter().filter(|it| it.args[0].head != Head::Param(0));
            assumed.extend(others.cloned());
        }
        // A bound on primitive types alone follows from the `impl`s, and rustc infers nothing from it.
        assumed.retain(|bound| bound.args.iter().any(|arg| arg.prim().is_none()));
        self.elaborate(assumed)
    }

    /// The trait's method in whose result this `impl Trait` stands, if it is such a type.
    pub fn trait_method_of(&self, opaque: DefId) -> Option<DefId> {
        if self.def(opaque).kind != DefKind::Opaque {
            return None;
        }
        let mut around = self.ancestors(opaque);
        let function = around.find(|def| self.def(*def).kind == DefKind::Fn)?;
        self.trait_of(function).map(|_| function)
    }

    pub fn signature(&self, def: DefId) -> Rc<Signature> {
        let signature = self.queries.signatures.get(def, || {
            let ItemKind::Fn(function) = &self.item(def).kind else {
                return None;
            };
            let inputs = function
                .inputs
                .iter()
                .map(|ty| self.lower_ty(def, ty))
                .collect();
            let output = self.lower_ty(def, &function.output);
            Some(Rc::new(Signature { inputs, output }))
        });
        let error = || Signature {
            inputs: Vec::new(),
            output: Ty::ERROR,
        };
        signature.flatten().unwrap_or_else(|| Rc::new(error()))
    }

    /// A constant's type, an alias's meaning, an `impl`'s `Self`, or a struct or enum itself.
    pub fn type_of(&self, def: DefId) -> Ty {
        let ty = self.queries.types.get(def, || match &self.item(def).kind {
            ItemKind::Const(ty, _) | ItemKind::Alias(Some(ty)) | ItemKind::Impl(_, ty) => {
                let ty = self.with_depth_limit(def, || Some(self.lower_ty(def, ty)));
                ty.unwrap_or(Ty::ERROR)
            }
            ItemKind::Adt(_) => Ty::new(Head::Adt(def), self.identity_args(def)),
            _ => Ty::ERROR,
        });
        ty.unwrap_or_else(|| self.cycle(def))
    }

    /// The value of a constant item, for these generic arguments. `None` after an error.
    pub fn const_eval(&self, def: DefId, args: &[Ty]) -> Option<ConstValue> {
        let evaluate = || self.with_depth_limit(def, || (self.evaluator)(self, def, args));
        let value = self.queries.constants.get((def, args.to_vec()), evaluate);
        value.unwrap_or_else(|| {
            self.cycle(def);
            None
        })
    }

    /// Gives an anonymous constant the type that its position asks for.
    pub(super) fn expect_type(&self, def: DefId, ty: Ty) {
        self.queries.types.get(def, || ty);
    }

    pub fn cycle(&self, def: DefId) -> Ty {
        self.error(
            self.def(def).site(),
            "this item's definition depends on itself",
        );
        Ty::ERROR
    }

    /// The types of each variant's fields, in terms of the struct's or enum's own parameters.
    pub fn fields(&self, def: DefId) -> Rc<[Vec<Ty>]> {
        let fields = self.queries.fields.get(def, || {
            let adt = self.adt(def);
            let variants = adt.iter().flat_map(|adt| &adt.variants);
            let lower = |(_, ty): &(_, _)| self.lower_ty(def, ty);
            variants
                .map(|it| it.fields.iter().map(lower).collect())
                .collect()
        });
        fields.unwrap_or_default()
    }

    /// What an `impl` of a trait makes hold.
    pub fn impl_trait_ref(&self, def: DefId) -> Option<Predicate> {
        let implemented = self.queries.traits.get(def, || match &self.item(def).kind {
            ItemKind::Impl(Some(path), _) => {
                let holds = self.lower_trait_ref(def, self.type_of(def), path)?;
                self.refuse_higher_ranked(def, &holds.args);
                Some(holds)
            }
            _ => None,
        });
        implemented.flatten()
    }

    /// `preds`, and what their traits' supertraits add.
    pub fn elaborate(&self, mut preds: Vec<Predicate>) -> Vec<Predicate> {
        let mut next = 0;
        while let Some(pred) = preds.get(next).cloned() {
            next += 1;
            if pred.value.is_none() {
                let bounds = self.bounds(pred.item);
                for implied in bounds.iter().filter(|it| it.args[0].head == Head::Param(0)) {
                    let implied = implied.subst(&pred.args);
                    if !preds.contains(&implied) && preds.len() < MAX_IMPLIED {
                        preds.push(implied);
                    }
                }
            }
        }
        preds
    }

    /// The `drop` of a struct or an enum, if device code has its `impl` of `Drop`.
    pub fn destructor(&self, adt: DefId) -> Option<DefId> {
        if adt.in_library() || !self.links_to_std("std::ops::Drop") {
            return None;
        }
        let is_it = |holds: Predicate| {
            self.is_library_item(holds.item, "Drop") && holds.args[0].head == Head::Adt(adt)
        };
        let mut impls = self.local_impls().into_iter();
        self.member(
            impls.find(|id| self.impl_trait_ref(*id).is_some_and(is_it))?,
            "drop",
        )
    }

    /// Whether a struct or enum derives the trait of this name.
    pub fn derives(&self, def: DefId, name: &str) -> bool {
        let adt = self.adt(def);
        adt.is_some_and(|adt| adt.derives.iter().any(|derived| **derived == *name))
    }
}

/// Stops a cycle of supertraits, which rustc refuses.
const MAX_IMPLIED: usize = 1024;

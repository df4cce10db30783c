//! Infers patterns, with default binding modes: matching `Some(x)` against a `&Option<T>`
//! dereferences the scrutinee, and binds `x` as a `&T`.

use super::{Adjustment, Expectation, FnCtxt, NodeInfo, Resolution};
use crate::syntax::Site;
use crate::syntax::ast::{ExprKind, Lit, Pat, PatKind, Sequence, VarId};
use crate::typeck::{Head, Ty, TyCtxt, VarKind};

/// How a plain name binds: by value, or by a reference that is mutable or not.
type Mode = Option<bool>;

impl FnCtxt<'_> {
    pub(super) fn pat(&mut self, pat: &Pat, ty: &Ty) {
        self.pat_in(pat, ty, None);
    }

    /// A lower-case variant that a glob imports looks like a variable. If no glob imports it,
    /// rustc denies the variable. This runs last, since a pattern's type may be inferred late.
    pub(super) fn refuse_variant_name(&self, site: Site, var: VarId, ty: &Ty) {
        let var = &self.body.vars[var];
        let mut ty = self.solver.shallow(ty);
        while ty.is_ref() {
            ty = self.solver.shallow(ty.inner());
        }
        if let Head::Adt(def) = ty.head
            && !var.mutable
            && self.tcx.variant(def, &var.name).is_some()
        {
            let message = format!(
                "Sarek cannot tell this from a variable; write `{}::{}`",
                self.tcx.def(def).name,
                var.name
            );
            self.error(site, message);
        }
    }

    fn pat_in(&mut self, pat: &Pat, ty: &Ty, mut mode: Mode) {
        let mut ty = ty.clone();
        // A constant that is a reference is compared with the reference itself.
        let constant = match &pat.kind {
            PatKind::Value(value) if matches!(value.kind, ExprKind::Path(_)) => {
                Some(self.plain(value))
            }
            _ => None,
        };
        let is_reference = |ty: &Ty| self.solver.shallow(ty).is_ref();
        let sees_through_refs = match &pat.kind {
            PatKind::Wild | PatKind::Bind { .. } | PatKind::Ref(..) | PatKind::Or(_) => false,
            PatKind::Value(value) => {
                !matches!(value.kind, ExprKind::Lit(Lit::Str(_) | Lit::Bytes(_)))
                    && !constant.as_ref().is_some_and(is_reference)
            }
            _ => true,
        };
        if sees_through_refs {
            ty = self.solver.structurally_resolve(&ty);
            while let Head::Ref(mutable) = ty.head {
                self.adapt(&ty, pat.site);
                mode = Some(mutable && mode != Some(false));
                self.nodes[pat.id].adjustments.push(Adjustment::Deref);
                ty = self.solver.structurally_resolve(ty.inner());
            }
        }
        self.nodes[pat.id].ty = ty.clone();
        match &pat.kind {
            PatKind::Wild => {}
            PatKind::Bind { var, by_ref, inner } => {
                if by_ref.is_none() && inner.is_none() && !self.owner.in_library() {
                    self.plain_names.push((pat.site, *var, ty.clone()));
                }
                let bound = match by_ref.or(mode.filter(|_| !self.body.vars[*var].mutable)) {
                    Some(mutable) => {
                        self.nodes[pat.id].resolution = Resolution::ByRef;
                        ty.clone().reference(mutable)
                    }
                    None => ty.clone(),
                };
                self.equate(pat.site, &bound, &self.vars[*var].clone());
                if let Some(inner) = inner {
                    self.pat_in(inner, &ty, mode);
                }
            }
            // A byte string matches a slice as well as an array.
            PatKind::Value(value) if matches!(value.kind, ExprKind::Lit(Lit::Bytes(_))) => {
                self.coerced(value, &ty);
            }
            PatKind::Value(value) => {
                let found = constant.unwrap_or_else(|| self.expr(value, Expectation::Ty(&ty)));
                self.equate(pat.site, &found, &ty);
                self.pattern_value(value);
            }
            PatKind::Range {
                low,
                high,
                inclusive: _,
            } => {
                for bound in [low, high].into_iter().flatten() {
                    self.coerced(bound, &ty);
                    self.pattern_value(bound);
                }
            }
            PatKind::Tuple(fields) => {
                if fields.rest.is_none() && ty.head != Head::Error {
                    let tuple = Ty::tuple((0..fields.min_len()).map(|_| self.fresh()));
                    self.equate(pat.site, &tuple, &ty);
                }
                let ty = self.solver.shallow(&ty);
                self.positional(fields, &ty, 0, ty.args().len(), mode);
            }
            PatKind::TupleStruct(path, fields) => {
                let (found, variant) = self.tuple_struct_path(pat.id, path);
                self.equate(pat.site, &found, &ty);
                let len = match found.head {
                    Head::Adt(def) => self.tcx.fields(def)[variant as usize].len(),
                    _ => 0,
                };
                self.positional(fields, &found, variant, len, mode);
            }
            PatKind::Struct(path, fields) => {
                let (found, variant) = self.struct_path(pat.id, path);
                self.equate(pat.site, &found, &ty);
                for (name, field) in fields {
                    self.field_pat(field, &found, variant, name, mode);
                }
            }
            PatKind::Slice(elements) => self.slice_pat(pat, elements, &ty, mode),
            PatKind::Ref(mutable, inner) => {
                let target = self.fresh();
                self.equate(pat.site, &target.clone().reference(*mutable), &ty);
                self.pat_in(inner, &target, None);
            }
            PatKind::Or(cases) => {
                for case in cases {
                    self.pat_in(case, &ty, mode);
                }
            }
        }
    }

    fn positional(&mut self, fields: &Sequence, ty: &Ty, variant: u32, len: usize, mode: Mode) {
        for (at, field) in fields.positions(len) {
            self.field_pat(field, ty, variant, &at.to_string(), mode);
        }
    }

    fn field_pat(&mut self, pat: &Pat, ty: &Ty, variant: u32, name: &str, mode: Mode) {
        let field = self.find_field(ty, variant, name).map(|(_, field)| field);
        let field = field
            .unwrap_or_else(|| self.unsuitable(pat.site, ty, &format!("has no field `{name}`")));
        self.pat_in(pat, &field, mode);
    }

    fn slice_pat(&mut self, pat: &Pat, elements: &Sequence, ty: &Ty, mode: Mode) {
        let written = elements.min_len() as i128;
        if elements.rest.is_none()
            && (ty.head == Head::Array || self.solver.var_kind(ty) == Some(VarKind::Any))
        {
            let array = Ty::array(self.fresh(), written);
            self.equate(pat.site, &array, ty);
        }
        let ty = self.solver.resolve(ty);
        let (element, rest) = match (ty.head, ty.args().get(1).and_then(Ty::constant)) {
            (Head::Slice, _) => (ty.inner().clone(), ty.clone()),
            (Head::Array, Some(len)) => (
                ty.inner().clone(),
                Ty::array(ty.inner().clone(), len - written),
            ),
            _ => (
                self.unsuitable(pat.site, &ty, "is not an array of known length, or a slice"),
                Ty::ERROR,
            ),
        };
        for each in elements.before.iter().chain(&elements.after) {
            self.pat_in(each, &element, mode);
        }
        if let Some(each) = &elements.rest {
            self.pat_in(each, &rest, mode);
        }
    }
}

impl Pat {
    /// Whether it has a `ref mut` binding, so that what it matches is a mutable place.
    pub fn borrows_mutably(&self) -> bool {
        self.explicit_borrow() == Some(true)
    }

    /// If it has a `ref` binding, whether any is `ref mut`.
    pub(super) fn explicit_borrow(&self) -> Option<bool> {
        let own = match self.kind {
            PatKind::Bind { by_ref, .. } => by_ref,
            _ => None,
        };
        let inner = self.children().into_iter().map(Self::explicit_borrow);
        inner.fold(own, Option::max)
    }
}

impl TyCtxt {
    /// The patterns in a tuple or struct pattern, each with the position of its field.
    pub fn field_patterns<'a>(&self, pat: &'a Pat, node: &NodeInfo) -> Vec<(usize, &'a Pat)> {
        match (&pat.kind, node.ty.head, &node.resolution) {
            (PatKind::Tuple(fields), ..) => fields.positions(node.ty.args().len()).collect(),
            (PatKind::TupleStruct(_, fields), Head::Adt(def), Resolution::Variant(variant)) => {
                let len = self.fields(def)[*variant as usize].len();
                fields.positions(len).collect()
            }
            (PatKind::Struct(_, fields), Head::Adt(def), Resolution::Variant(variant)) => fields
                .iter()
                .filter_map(|(name, field)| {
                    Some((self.field_position(def, *variant, name)?, field))
                })
                .collect(),
            _ => Vec::new(),
        }
    }
}

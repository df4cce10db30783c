//! Infers paths in expressions and patterns. `db` resolves the start of a path, and what is left,
//! such as the `new` of `Vec3::new`, goes to method lookup.

use super::method::Found;
use super::{FnCtxt, Resolution};
use crate::db::Res;
use crate::ids::DefId;
use crate::syntax::DefKind;
use crate::syntax::ast::{NodeId, Path, Root, Segment, TypeKind, VariantShape};
use crate::typeck::{Head, Ty};

impl FnCtxt<'_> {
    pub(super) fn value_path(&mut self, node: NodeId, path: &Path) -> Ty {
        self.solver.site = path.site();
        let (ty, resolution) = self.value(path).unwrap_or((Ty::ERROR, Resolution::None));
        self.nodes[node].resolution = resolution;
        ty
    }

    fn value(&mut self, path: &Path) -> Option<(Ty, Resolution)> {
        let tcx = self.tcx;
        let last = path.last();
        let resolved = match &path.root {
            Root::Type(ty, Some(named)) if path.segments.len() == 1 => {
                let ty = tcx.lower_ty(self.owner, ty);
                let holds = tcx.lower_trait_ref(self.owner, ty, named)?;
                return self.trait_member(holds.item, &holds.args, last);
            }
            // `<_>::default` can only be a trait's member, and rustc refuses it if two traits have one.
            Root::Type(ty, None) if matches!(ty.kind, TypeKind::Infer) => {
                let mut traits = ["Clone", "Default", "From"]
                    .map(|name| tcx.library_item(name))
                    .into_iter();
                if let Some(only) = traits.find(|it| tcx.member(*it, &last.name).is_some()) {
                    let holes = vec![Ty::leaf(Head::Hole); tcx.generics(only).len()];
                    return self.trait_member(only, &holes, last);
                }
                None
            }
            Root::Type(..) => None,
            _ => Some(match tcx.resolve(self.owner, path) {
                (Res::Def(def), 0) => (Res::Def(tcx.namesake(def).unwrap_or(def)), 0),
                resolved => resolved,
            }),
        };
        match resolved {
            Some((Res::Error, _)) => None,
            Some((Res::Number(number), 0)) => {
                Some((Ty::scalar(number.ty()), Resolution::Number(number)))
            }
            Some((Res::Param(at), 0)) => {
                let ty = tcx.const_param_type(&tcx.generics(self.owner)[at as usize]);
                Some((
                    ty.unwrap_or_else(|| self.not_a_value(path)),
                    Resolution::Argument(Ty::leaf(Head::Param(at))),
                ))
            }
            Some((Res::Def(def), rest))
                if tcx.def(def).kind != DefKind::Adt && tcx.def(def).kind != DefKind::Alias =>
            {
                match (tcx.def(def).kind, rest) {
                    (DefKind::Fn | DefKind::Const, 0) => {
                        let args = self.item_arguments(def, Vec::new(), last);
                        Some(self.item_value(def, args))
                    }
                    (DefKind::Trait, 1) => {
                        let written = &path.segments[path.segments.len() - 2];
                        let unknown_self = vec![Ty::leaf(Head::Hole)];
                        let args = tcx.arguments(self.owner, def, unknown_self, written, true);
                        self.trait_member(def, &args, last)
                    }
                    (DefKind::Static, _) => {
                        tcx.error(path.site(), "device code cannot reach a `static` that can change; pass its value as an argument");
                        None
                    }
                    _ => Some((self.not_a_value(path), Resolution::None)),
                }
            }
            // An alias or an enum is no value, so rustc has found a plain item of that name.
            Some((Res::Def(def), 0)) if tcx.adt(def).is_none_or(|adt| adt.is_enum) => {
                Some((self.not_a_value(path), Resolution::None))
            }
            _ => match self.variant_path(path) {
                Some((ty, variant)) => self.constructor(path, &ty, variant),
                None if path.segments.len() == 1 && !matches!(path.root, Root::Type(..)) => {
                    Some((self.not_a_value(path), Resolution::None))
                }
                None => {
                    let ty = self.path_type(path, 1);
                    let Found { pick, args } = self.associated(&ty, last)?;
                    let def = pick.member;
                    // A path that sugar stands for is not among the written ones.
                    let written = &tcx.item(self.owner).paths;
                    let at = written
                        .iter()
                        .position(|other| std::ptr::eq(&**other, path));
                    self.path_picks.extend(at.map(|at| (at, pick)));
                    Some(self.item_value(def, args))
                }
            },
        }
    }

    fn not_a_value(&self, path: &Path) -> Ty {
        self.error(path.site(), "this is not a value in device code")
    }

    fn path_type(&mut self, path: &Path, unused: usize) -> Ty {
        let ty = self
            .solver
            .normalize(&self.tcx.lower_path(self.owner, path, unused, true));
        self.solver.structurally_resolve(&ty)
    }

    fn trait_member(
        &mut self,
        def: DefId,
        args: &[Ty],
        name: &Segment,
    ) -> Option<(Ty, Resolution)> {
        let args = args.iter().map(|arg| self.solver.normalize(arg)).collect();
        let member = self.tcx.member(def, &name.name);
        let Some(member) = member.or_else(|| self.tcx.class_member(def, &name.name)) else {
            let owner = &self.tcx.def(def).name;
            let message = format!("device code does not support `{owner}::{}`", name.name);
            self.error(name.ident.span(), message);
            return None;
        };
        let args = self.item_arguments(member, args, name);
        Some(self.item_value(member, args))
    }

    /// All of an item's generic arguments, given its parent's. Adds the goals that they must meet.
    pub(super) fn item_arguments(
        &mut self,
        def: DefId,
        inherited: Vec<Ty>,
        segment: &Segment,
    ) -> Vec<Ty> {
        let args = self
            .tcx
            .arguments(self.owner, def, inherited, segment, true);
        let args: Vec<_> = args.iter().map(|arg| self.solver.normalize(arg)).collect();
        self.solver.require_predicates(def, &args);
        args
    }

    fn item_value(&mut self, def: DefId, args: Vec<Ty>) -> (Ty, Resolution) {
        match self.tcx.def(def).kind {
            DefKind::Fn => (Ty::new(Head::FnDef(def), args), Resolution::None),
            _ => (
                self.solver.instantiate(&self.tcx.type_of(def), &args),
                Resolution::Item(def, args),
            ),
        }
    }

    fn constructor(&mut self, path: &Path, ty: &Ty, variant: u32) -> Option<(Ty, Resolution)> {
        let def = ty.head.adt()?;
        let adt = self.tcx.adt(def)?;
        Some(match adt.variants[variant as usize].shape {
            VariantShape::Unit => (ty.clone(), Resolution::Variant(variant)),
            VariantShape::Tuple => (
                Ty::new(Head::Ctor(def, variant), ty.args()),
                Resolution::Variant(variant),
            ),
            VariantShape::Named => (self.not_a_value(path), Resolution::None),
        })
    }

    /// The struct or the variant that a path names, if it names one.
    fn variant_path(&mut self, path: &Path) -> Option<(Ty, u32)> {
        let resolved =
            (!matches!(path.root, Root::Type(..))).then(|| self.tcx.resolve(self.owner, path));
        let (ty, variant) = match resolved {
            Some((Res::Variant(def, variant), 0)) => {
                // `Option::<T>::None` and `None::<T>` mean the same.
                let written = path.segments.iter().rfind(|it| !it.args.is_empty());
                let written = written.unwrap_or(path.last());
                let args = self
                    .tcx
                    .arguments(self.owner, def, Vec::new(), written, true);
                (
                    self.solver.normalize(&Ty::new(Head::Adt(def), args)),
                    variant,
                )
            }
            Some((Res::Def(_) | Res::SelfType(_), 0)) => (self.path_type(path, 0), 0),
            Some((_, 0)) => return None,
            _ => {
                let ty = self.path_type(path, 1);
                let def = ty.head.adt()?;
                (ty, self.tcx.variant(def, &path.last().name)?)
            }
        };
        let def = ty.head.adt()?;
        self.solver.require_predicates(def, ty.args());
        (self.tcx.fields(def).len() > variant as usize).then_some((ty, variant))
    }

    /// The struct that an associated type such as `Self::Output` stands for.
    fn associated_struct(&mut self, path: &Path) -> Option<(Ty, u32)> {
        let ty = (path.segments.len() > 1).then(|| self.path_type(path, 0))?;
        (!self.tcx.is_enum(ty.head.adt()?)).then_some((ty, 0))
    }

    /// The same as [`Self::struct_path`], for a pattern such as `Value(x)`. That path is a value, so
    /// rustc passes over an enum or an alias of its name.
    pub(super) fn tuple_struct_path(&mut self, node: NodeId, path: &Path) -> (Ty, u32) {
        let tcx = self.tcx;
        if !matches!(path.root, Root::Type(..))
            && let (Res::Def(def), 0) = tcx.resolve(self.owner, path)
            && (tcx.is_enum(def) || tcx.def(def).kind == DefKind::Alias)
        {
            let message = "Sarek takes this for the type of the same name; write `Enum::Variant`";
            return (self.error(path.site(), message), 0);
        }
        self.struct_path(node, path)
    }

    /// The type and the variant that a struct expression or a pattern names.
    pub(super) fn struct_path(&mut self, node: NodeId, path: &Path) -> (Ty, u32) {
        self.solver.site = path.site();
        let found = self.variant_path(path);
        let found = found.or_else(|| self.associated_struct(path));
        let (ty, variant) = found.unwrap_or_else(|| {
            let is_reported = matches!(path.root, Root::Relative | Root::Global)
                && matches!(self.tcx.resolve(self.owner, path).0, Res::Error);
            if !is_reported {
                let message = "this is not a struct or a variant in device code";
                self.error(path.site(), message);
            }
            (Ty::ERROR, 0)
        });
        self.nodes[node].resolution = Resolution::Variant(variant);
        (ty, variant)
    }
}

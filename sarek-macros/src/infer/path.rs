//! Infers paths that stand for values, structs and variants.

use super::{Infer, Meaning};
use crate::ast::{ItemKind, NodeId, Path, Root, Segment, Shape};
use crate::parse::skim::Kind;
use crate::resolve::{DefId, Res};
use crate::types::{Head, Ty};

impl Infer<'_> {
    pub(super) fn value_path(&mut self, node: NodeId, path: &Path) -> Ty {
        self.solver.site = path.site();
        let (ty, meaning) = self.value(path).unwrap_or((Ty::BROKEN, Meaning::None));
        self.nodes[node].meaning = meaning;
        ty
    }

    fn value(&mut self, path: &Path) -> Option<(Ty, Meaning)> {
        let (program, last) = (self.program, path.last());
        let resolved = match &path.root {
            Root::Type(ty, Some(named)) if path.segments.len() == 1 => {
                let ty = program.convert(self.owner, ty);
                let holds = program.convert_trait(self.owner, ty, named)?;
                return self.trait_member(holds.item, &holds.args, last);
            }
            Root::Type(..) => None,
            _ => Some(program.resolve(self.owner, path)),
        };
        match resolved {
            Some((Res::Broken, _)) => None,
            Some((Res::Number(number), 0)) => {
                Some((Ty::scalar(number.ty()), Meaning::Number(number)))
            }
            Some((Res::Param(at), 0)) => {
                let ty = program.const_param_type(&program.generics(self.owner)[at as usize]);
                Some((
                    ty.unwrap_or_else(|| self.not_a_value(path)),
                    Meaning::Argument(Ty::leaf(Head::Param(at))),
                ))
            }
            Some((Res::Def(def), rest))
                if program.def(def).kind != Kind::Adt && program.def(def).kind != Kind::Alias =>
            {
                match (program.def(def).kind, rest) {
                    (Kind::Fn | Kind::Const, 0) => {
                        let args = self.item_arguments(def, Vec::new(), last);
                        Some(self.item_value(def, args))
                    }
                    (Kind::Trait, 1) => {
                        let written = &path.segments[path.segments.len() - 2];
                        let args = program.arguments(
                            self.owner,
                            def,
                            vec![Ty::leaf(Head::Hole)],
                            written,
                            true,
                        );
                        self.trait_member(def, &args, last)
                    }
                    (Kind::Static, _) => {
                        program.error(path.site(), "device code cannot reach a `static`; make it a `const`, or pass it as an argument");
                        None
                    }
                    _ => Some((self.not_a_value(path), Meaning::None)),
                }
            }
            // An alias or an enum is no value, so rustc has found a plain item of that name.
            Some((Res::Def(def), 0)) if !matches!(&program.item(def).kind, ItemKind::Adt(adt) if !adt.is_enum) => {
                Some((self.not_a_value(path), Meaning::None))
            }
            _ => match self.variant_path(path) {
                Some((ty, variant)) => self.constructor(path, &ty, variant),
                None if path.segments.len() == 1 && !matches!(path.root, Root::Type(..)) => {
                    Some((self.not_a_value(path), Meaning::None))
                }
                None => {
                    let ty = self.path_type(path, 1);
                    let (def, args, lookup) = self.associated(&ty, last)?;
                    // A path that sugar stands for is not among the written ones.
                    let written = &program.item(self.owner).paths;
                    let at = written
                        .iter()
                        .position(|other| std::ptr::eq(&**other, path));
                    self.path_lookups.extend(at.map(|at| (at, lookup)));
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
            .normalize(&self.program.convert_path(self.owner, path, unused, true));
        self.solver.known(&ty)
    }

    fn trait_member(&mut self, def: DefId, args: &[Ty], name: &Segment) -> Option<(Ty, Meaning)> {
        let args = args.iter().map(|arg| self.solver.normalize(arg)).collect();
        let Some(member) = self.program.member(def, &name.name) else {
            self.error(
                name.ident.span(),
                format!(
                    "device code does not support `{}::{}`",
                    self.program.def(def).name,
                    name.name
                ),
            );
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
            .program
            .arguments(self.owner, def, inherited, segment, true);
        let args: Vec<_> = args.iter().map(|arg| self.solver.normalize(arg)).collect();
        self.solver.require_predicates(def, &args);
        args
    }

    fn item_value(&mut self, def: DefId, args: Vec<Ty>) -> (Ty, Meaning) {
        match self.program.def(def).kind {
            Kind::Fn => (Ty::new(Head::Fn(def), args), Meaning::None),
            _ => (
                self.solver.instantiate(&self.program.type_of(def), &args),
                Meaning::Item(def, args),
            ),
        }
    }

    fn constructor(&mut self, path: &Path, ty: &Ty, variant: u32) -> Option<(Ty, Meaning)> {
        let Head::Adt(def) = ty.head else {
            return None;
        };
        let ItemKind::Adt(adt) = &self.program.item(def).kind else {
            return None;
        };
        Some(match adt.variants[variant as usize].shape {
            Shape::Unit => (ty.clone(), Meaning::Variant(variant)),
            Shape::Tuple => (
                Ty::new(Head::Ctor(def, variant), ty.args()),
                Meaning::Variant(variant),
            ),
            Shape::Named => (self.not_a_value(path), Meaning::None),
        })
    }

    /// The struct or the variant that a path names, if it names one.
    fn variant_path(&mut self, path: &Path) -> Option<(Ty, u32)> {
        let resolved =
            (!matches!(path.root, Root::Type(..))).then(|| self.program.resolve(self.owner, path));
        let (ty, variant) = match resolved {
            Some((Res::Variant(def, variant), 0)) => {
                // `Option::<T>::None` and `None::<T>` mean the same.
                let written = path
                    .segments
                    .iter()
                    .rfind(|segment| !segment.args.is_empty())
                    .unwrap_or(path.last());
                let args = self
                    .program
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
                let Head::Adt(def) = ty.head else {
                    return None;
                };
                (ty, self.program.variant(def, &path.last().name)?)
            }
        };
        let Head::Adt(def) = ty.head else {
            return None;
        };
        self.solver.require_predicates(def, ty.args());
        (self.program.fields(def).len() > variant as usize).then_some((ty, variant))
    }

    /// The type and the variant that a struct expression or a pattern names.
    pub(super) fn struct_path(&mut self, node: NodeId, path: &Path) -> (Ty, u32) {
        self.solver.site = path.site();
        let (ty, variant) = self.variant_path(path).unwrap_or_else(|| {
            let is_reported = matches!(path.root, Root::Relative | Root::Global)
                && matches!(self.program.resolve(self.owner, path).0, Res::Broken);
            (
                if is_reported {
                    Ty::BROKEN
                } else {
                    self.error(
                        path.site(),
                        "this is not a struct or a variant in device code",
                    )
                },
                0,
            )
        });
        self.nodes[node].meaning = Meaning::Variant(variant);
        (ty, variant)
    }
}

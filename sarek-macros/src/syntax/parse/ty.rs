//! Parses types and paths, with rustc's desugarings.
//!
//! `impl Trait` is an anonymous generic parameter in an argument, and an opaque type in a result.
//! An expression in a type, such as the length in `[u8; N * 2]`, is an anonymous constant.

use std::rc::Rc;

use proc_macro2::{Ident, Span};

use super::Parser;
use crate::ids::{DefId, ScopeId};
use crate::syntax::ast::{self, GenericParam, ItemKind, Path, Root, Segment, Type, TypeKind};
use crate::syntax::{DefKind, Prim, Site, unsupported};

/// What `impl Trait` means where a type stands.
#[derive(Clone, Copy)]
pub(super) enum ImplTraitContext {
    Parameter,
    Return,
    Other,
}

fn plain_segment(ident: &Ident, scope: ScopeId) -> Segment {
    Segment {
        ident: ident.clone(),
        name: ast::name(ident),
        scope,
        args: Vec::new(),
        bindings: Vec::new(),
    }
}

fn has_only_lifetimes(list: &Option<syn::AngleBracketedGenericArguments>) -> bool {
    let mut arguments = list.iter().flat_map(|list| &list.args);
    arguments.all(|argument| matches!(argument, syn::GenericArgument::Lifetime(_)))
}

impl Parser<'_> {
    pub(super) fn ty(&mut self, ty: &syn::Type) -> Type {
        self.ty_at(ty, ImplTraitContext::Other)
    }

    pub(super) fn parameter_type(&mut self, ty: &syn::Type) -> Type {
        self.ty_at(ty, ImplTraitContext::Parameter)
    }

    pub(super) fn return_type(&mut self, ty: &syn::Type) -> Type {
        self.ty_at(ty, ImplTraitContext::Return)
    }

    fn ty_at(&mut self, ty: &syn::Type, position: ImplTraitContext) -> Type {
        let parsed = self.nested(ty, |parser| parser.ty_unlimited(ty, position));
        parsed.unwrap_or(Type::new(TypeKind::Error, Span::call_site()))
    }

    fn ty_unlimited(&mut self, ty: &syn::Type, position: ImplTraitContext) -> Type {
        let refuse = |message| Type::new(TypeKind::Error, self.refuse(ty, message));
        match ty {
            syn::Type::Group(inner) => self.ty_at(&inner.elem, position),
            syn::Type::Paren(inner) => self.ty_at(&inner.elem, position),
            syn::Type::Path(it) => {
                let path = self.path_at(it.qself.as_ref(), &it.path, position);
                Type::new(TypeKind::Path(path.clone()), path.site())
            }
            syn::Type::Tuple(it) => {
                let fields = it.elems.iter().map(|field| self.ty_at(field, position));
                Type::new(
                    TypeKind::Tuple(fields.collect()),
                    it.paren_token.span.join(),
                )
            }
            syn::Type::Array(it) => {
                let element = Box::new(self.ty_at(&it.elem, position));
                let len = Box::new(self.constant(&it.len, Some(Prim::Usize)));
                Type::new(TypeKind::Array(element, len), it.bracket_token.span.join())
            }
            syn::Type::Slice(it) => {
                let element = Box::new(self.ty_at(&it.elem, position));
                Type::new(TypeKind::Slice(element), it.bracket_token.span.join())
            }
            syn::Type::Reference(it) => {
                let target = Box::new(self.ty_at(&it.elem, position));
                let site = Site::from(it.and_token.span).to(target.site);
                Type::new(TypeKind::Ref(it.mutability.is_some(), target), site)
            }
            syn::Type::Never(it) => Type::new(TypeKind::Never, it.bang_token.span),
            syn::Type::Infer(it) => Type::new(TypeKind::Infer, it.underscore_token.span),
            syn::Type::ImplTrait(it) => match position {
                ImplTraitContext::Parameter => self.unnamed_param(it),
                ImplTraitContext::Return => {
                    Type::new(TypeKind::Opaque(self.opaque(it)), it.impl_token.span)
                }
                ImplTraitContext::Other => refuse("`impl Trait` belongs in a function's signature"),
            },
            syn::Type::TraitObject(it) => {
                let traits = it.bounds.iter().filter_map(|bound| match bound {
                    syn::TypeParamBound::Trait(bound) => {
                        Some(self.path_at(None, &bound.path, position))
                    }
                    _ => None,
                });
                Type::new(TypeKind::Dyn(traits.collect()), Site::of(it))
            }
            syn::Type::FnPtr(it) if it.unsafety.is_some() || it.abi.is_some() => {
                refuse("a function pointer in device code is neither `unsafe` nor `extern`")
            }
            syn::Type::FnPtr(it) => {
                let site = Site::of(it);
                let signature =
                    self.call_types(it.inputs.iter().map(|it| &it.ty), &it.output, site);
                Type::new(TypeKind::FnPtr(signature.into()), site)
            }
            syn::Type::Ptr(_) => refuse(unsupported::RAW_POINTERS),
            _ => refuse("device code does not support this type; write the type out in full"),
        }
    }

    /// `impl Trait` in a parameter's type is a generic parameter without a name.
    fn unnamed_param(&mut self, bounds: &syn::TypeImplTrait) -> Type {
        let name = format!("__impl{}", self.generics.params.len());
        let ty = self.named_type(&[Ident::new(&name, bounds.impl_token.span)]);
        self.generics.params.push(GenericParam {
            name: name.into(),
            const_ty: None,
            default: None,
        });
        self.bounds_at(&ty, &bounds.bounds, ImplTraitContext::Parameter);
        ty
    }

    fn opaque(&mut self, bounds: &syn::TypeImplTrait) -> DefId {
        self.db
            .declare_anonymous(DefKind::Opaque, self.owner, self.scope, &|owner| {
                let mut parser = Parser::new(self.db, owner, self.scope);
                let itself = Type::new(TypeKind::Opaque(owner), bounds.impl_token.span);
                parser.bounds_at(&itself, &bounds.bounds, ImplTraitContext::Return);
                parser.finish(ItemKind::Alias(None))
            })
    }

    /// A constant in a type. Without `ty`, it takes whatever type it has by itself.
    pub(super) fn constant(&mut self, value: &syn::Expr, ty: Option<Prim>) -> Type {
        let kind = match value {
            syn::Expr::Group(inner) => return self.constant(&inner.expr, ty),
            syn::Expr::Infer(_) => TypeKind::Infer,
            syn::Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Int(int),
                ..
            }) if int.base10_parse::<u64>().is_ok() => {
                TypeKind::Number(int.base10_parse().unwrap_or_default())
            }
            syn::Expr::Path(path) if path.qself.is_none() && path.path.segments.len() == 1 => {
                TypeKind::Path(self.path(None, &path.path))
            }
            syn::Expr::Block(block) => match &block.block.stmts[..] {
                [syn::Stmt::Expr(inner, None)] if block.label.is_none() => {
                    return self.constant(inner, ty);
                }
                _ => TypeKind::Const(self.anon_const(value, ty)),
            },
            _ => TypeKind::Const(self.anon_const(value, ty)),
        };
        Type {
            kind,
            site: Site::of(value),
        }
    }

    pub(super) fn anon_const(&mut self, value: &syn::Expr, ty: Option<Prim>) -> DefId {
        self.db
            .declare_anonymous(DefKind::Const, self.owner, self.scope, &|owner| {
                let mut parser = Parser::new(self.db, owner, self.scope);
                let value = parser.expr(value);
                let ty = Type::new(ty.map_or(TypeKind::Infer, TypeKind::Prim), value.site);
                let body = parser.body(Vec::new(), value);
                parser.finish(ItemKind::Const(ty, Some(body)))
            })
    }

    /// The type that a path of plain names stands for, such as `T` or `Self::Item`.
    pub(super) fn named_type(&self, idents: &[Ident]) -> Type {
        let path = self.plain_path(Root::Relative, idents);
        Type::new(TypeKind::Path(path.clone()), path.site())
    }

    /// `Self::Name<T>`, for the associated type that is declared as `Name<T>`.
    pub(super) fn own_associated_type(&self, name: &Ident, generics: &syn::Generics) -> Type {
        let params = generics.params.iter().filter_map(|param| match param {
            syn::GenericParam::Type(syn::TypeParam { ident, .. })
            | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => Some(ident),
            syn::GenericParam::Lifetime(_) => None,
        });
        let own = Segment {
            args: params
                .map(|param| self.named_type(std::slice::from_ref(param)))
                .collect(),
            ..plain_segment(name, self.scope)
        };
        let path = Path {
            scope: self.scope,
            root: Root::Relative,
            segments: vec![
                plain_segment(&Ident::new("Self", name.span()), self.scope),
                own,
            ],
        };
        Type::new(TypeKind::Path(Rc::new(path)), name.span())
    }

    /// A path that is not among the item's written ones.
    pub(super) fn plain_path(&self, root: Root, idents: &[Ident]) -> Rc<Path> {
        let scope = self.scope;
        let segments = idents.iter().map(|it| plain_segment(it, scope)).collect();
        Rc::new(Path {
            scope,
            root,
            segments,
        })
    }

    pub(super) fn path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path) -> Rc<Path> {
        self.path_at(qself, path, ImplTraitContext::Other)
    }

    pub(super) fn path_at(
        &mut self,
        qself: Option<&syn::QSelf>,
        path: &syn::Path,
        position: ImplTraitContext,
    ) -> Rc<Path> {
        let mut segments: Vec<_> = path
            .segments
            .iter()
            .map(|segment| self.segment(segment, position))
            .collect();
        let mut root = if path.leading_colon.is_some() {
            Root::Global
        } else {
            Root::Relative
        };
        if let Some(qself) = qself {
            let rest = segments.split_off(qself.position);
            let named_trait = (qself.position > 0).then(|| self.record(root, segments));
            (root, segments) = (Root::Type(self.ty(&qself.ty), named_trait), rest);
        }
        self.record(root, segments)
    }

    fn record(&mut self, root: Root, segments: Vec<Segment>) -> Rc<Path> {
        let path = Rc::new(Path {
            scope: self.scope,
            root,
            segments,
        });
        self.paths.push(path.clone());
        path
    }

    fn segment(&mut self, segment: &syn::PathSegment, position: ImplTraitContext) -> Segment {
        match &segment.arguments {
            syn::PathArguments::None => plain_segment(&segment.ident, self.scope),
            syn::PathArguments::AngleBracketed(args) => {
                self.segment_at(&segment.ident, Some(args), position)
            }
            // `Fn(A, B) -> C` is `Fn<(A, B), Output = C>`.
            syn::PathArguments::Parenthesized(call) => {
                let inputs = call.inputs.iter().map(|input| &input.ty);
                let site = call.paren_token.span.join().into();
                let [inputs, output] = self.call_types(inputs, &call.output, site);
                Segment {
                    args: vec![inputs],
                    bindings: vec![("Output".into(), output)],
                    ..plain_segment(&segment.ident, self.scope)
                }
            }
        }
    }

    /// The tuple of a call's inputs, and its output.
    fn call_types<'t>(
        &mut self,
        inputs: impl Iterator<Item = &'t syn::Type>,
        output: &syn::ReturnType,
        site: Site,
    ) -> [Type; 2] {
        let inputs = inputs.map(|input| self.ty(input)).collect();
        let output = match output {
            syn::ReturnType::Default => Type::new(TypeKind::Tuple(Vec::new()), site),
            syn::ReturnType::Type(_, ty) => self.ty(ty),
        };
        [Type::new(TypeKind::Tuple(inputs), site), output]
    }

    pub(super) fn method_segment(
        &mut self,
        ident: &Ident,
        args: Option<&syn::AngleBracketedGenericArguments>,
    ) -> Segment {
        self.segment_at(ident, args, ImplTraitContext::Other)
    }

    fn segment_at(
        &mut self,
        ident: &Ident,
        args: Option<&syn::AngleBracketedGenericArguments>,
        position: ImplTraitContext,
    ) -> Segment {
        let mut segment = plain_segment(ident, self.scope);
        for argument in args.into_iter().flat_map(|args| &args.args) {
            match argument {
                syn::GenericArgument::Type(syn::Type::Ptr(pointer)) if ident == "PhantomData" => {
                    segment.args.push(self.phantom_pointer(pointer));
                }
                syn::GenericArgument::Type(ty) => segment.args.push(self.ty_at(ty, position)),
                syn::GenericArgument::AssocType(binding)
                    if has_only_lifetimes(&binding.generics) =>
                {
                    let ty = self.ty_at(&binding.ty, position);
                    segment.bindings.push((ast::name(&binding.ident), ty));
                }
                _ => segment.args.extend(self.generic_argument(argument)),
            }
        }
        segment
    }

    /// The `*const T` of `PhantomData<*const T>`, as a type of the library's that has no value.
    fn phantom_pointer(&mut self, pointer: &syn::TypePtr) -> Type {
        let is_mutable = matches!(pointer.mutability, syn::PointerMutability::Mut(_));
        let target = Box::new(self.ty(&pointer.elem));
        let site = target.site;
        let name = Segment {
            args: vec![Type::new(TypeKind::Ref(is_mutable, target), site)],
            ..plain_segment(&Ident::new("RawPointer", site.start), self.scope)
        };
        let path = Path {
            scope: self.scope,
            root: Root::Library,
            segments: vec![name],
        };
        Type::new(TypeKind::Path(Rc::new(path)), site)
    }

    /// `None` for a lifetime.
    pub(super) fn generic_argument(&mut self, argument: &syn::GenericArgument) -> Option<Type> {
        Some(match argument {
            syn::GenericArgument::Lifetime(_) => return None,
            syn::GenericArgument::Type(ty) => self.ty(ty),
            syn::GenericArgument::Const(value) => self.constant(value, None),
            _ => {
                let site = self.refuse(
                    argument,
                    "device code cannot bound an associated type here; name the type with a generic parameter, and bound that",
                );
                Type::new(TypeKind::Error, site)
            }
        })
    }
}

//! Parses items: signatures, generics and data types.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;

use super::Collector;
use super::Parser;
use super::ty::ImplTraitContext;
use crate::ids::{DefId, ScopeId};
use crate::syntax::ast::{
    self, GenericParam, Item, ItemKind, Root, Type, TypeKind, Var, VariantShape,
};
use crate::syntax::attribute::{arguments, inline_hint, is_std_derive};
use crate::syntax::{Builtin, DefKind, KernelOptions, Prim, RawItem, unsupported};

type Bounds = Punctuated<syn::TypeParamBound, syn::Token![+]>;

/// Parses the item that `owner` declares.
pub fn item(db: &dyn Collector, owner: DefId, scope: ScopeId, raw: &RawItem) -> Item {
    let mut parser = Parser::new(db, owner, scope);
    if !owner.in_library() {
        // A member is an item of its own, which `#[cfg(test)]` may leave to the host.
        let has_members = matches!(raw.kind, DefKind::Trait | DefKind::Impl);
        let own = raw.keyword_position()..raw.tokens.len() - usize::from(has_members);
        parser.refuse_conditional(raw.tokens[own].iter().cloned().collect());
    }
    let kind = parser.item(raw).unwrap_or_else(|error| {
        db.report(error.into());
        ItemKind::Error
    });
    parser.finish(kind)
}

/// Parses the attribute's numbers and then each list of instances, as the fields of
/// one tuple type that belongs to `kernel`.
pub fn kernel_arguments(
    db: &dyn Collector,
    kernel: DefId,
    scope: ScopeId,
    options: &KernelOptions,
) -> DefId {
    db.declare_anonymous(DefKind::Alias, kernel, scope, &|owner| {
        let mut parser = Parser::new(db, owner, scope);
        let instances = options.instances.iter().flat_map(|list| &list.arguments);
        let extents = &options.block;
        parser.refuse_conditional(quote!(#(#extents)* #(#instances)*));
        let tuple = |fields| Type::new(TypeKind::Tuple(fields), Span::call_site());
        let mut lists = Vec::new();
        for numbers in options.numbers() {
            lists.push(tuple(
                numbers.iter().map(|it| parser.constant(it, None)).collect(),
            ));
        }
        for list in &options.instances {
            let args = list
                .arguments
                .iter()
                .filter_map(|it| parser.generic_argument(it));
            lists.push(tuple(args.collect()));
        }
        parser.finish(ItemKind::Alias(Some(tuple(lists))))
    })
}

/// A trait's path without the bounds on its associated types, and those bounds.
fn without_constraints(path: &syn::Path) -> (syn::Path, Vec<syn::Constraint>) {
    let (mut path, mut constraints) = (path.clone(), Vec::new());
    if let Some(syn::PathArguments::AngleBracketed(list)) =
        path.segments.last_mut().map(|last| &mut last.arguments)
    {
        for argument in std::mem::take(&mut list.args) {
            match argument {
                syn::GenericArgument::Constraint(it) if it.generics.is_none() => {
                    constraints.push(it)
                }
                _ => list.args.push(argument),
            }
        }
    }
    (path, constraints)
}

fn repr(attrs: &[syn::Attribute]) -> ast::Repr {
    let mut repr = ast::Repr::default();
    let attrs = attrs.iter().filter(|attr| attr.path().is_ident("repr"));
    for hint in attrs.flat_map(|attr| arguments(&attr.meta)) {
        let number = hint
            .require_list()
            .and_then(|list| list.parse_args::<syn::LitInt>());
        let number = number.and_then(|number| number.base10_parse()).ok();
        match &*hint.path().get_ident().map(ast::name).unwrap_or_default() {
            "C" => repr.is_c = true,
            "packed" => repr.packed = number.or(Some(1)),
            "align" => repr.align = repr.align.max(number),
            name => repr.int = repr.int.or(Prim::named(name)),
        }
    }
    repr
}

impl Parser<'_> {
    fn item(&mut self, raw: &RawItem) -> syn::Result<ItemKind> {
        Ok(match raw.kind {
            DefKind::Fn => {
                let (signature, block, attrs) = match raw.braces() {
                    Some(_) => {
                        let function: syn::ItemFn = syn::parse2(raw.stream())?;
                        (function.sig, Some(function.block), function.attrs)
                    }
                    None => (
                        syn::parse2::<syn::ForeignItemFn>(raw.stream())?.sig,
                        None,
                        Vec::new(),
                    ),
                };
                ItemKind::Fn(self.function(&signature, block.as_deref(), inline_hint(&attrs)))
            }
            DefKind::Const => {
                let rest = raw.without_visibility().into_iter().skip(1);
                let item: syn::TraitItemConst = syn::parse2(quote!(const #(#rest)*))?;
                let ty = self.ty(&item.ty);
                let body = item.default.map(|(_, value)| {
                    let value = self.expr(&value);
                    self.body(Vec::new(), value)
                });
                ItemKind::Const(ty, body)
            }
            DefKind::Adt => ItemKind::Adt(self.adt(&syn::parse2(raw.stream())?).into()),
            DefKind::Alias => {
                let item: syn::TraitItemType = syn::parse2(raw.without_visibility())?;
                self.generics(&item.generics);
                let itself = self.own_associated_type(&item.ident, &item.generics);
                self.bounds(&itself, &item.bounds);
                ItemKind::Alias(item.default.map(|(_, ty)| self.ty(&ty)))
            }
            DefKind::Trait => {
                let item: syn::ItemTrait = syn::parse2(raw.with_contents(TokenStream::new()))?;
                self.generics.params.push(GenericParam {
                    name: "Self".into(),
                    const_ty: None,
                    default: None,
                });
                let itself = self.named_type(&[Ident::new("Self", item.ident.span())]);
                self.bounds(&itself, &item.supertraits);
                self.generics.maybe_unsized.push(itself);
                self.generics(&item.generics);
                ItemKind::Trait
            }
            DefKind::Impl => {
                let item: syn::ItemImpl = syn::parse2(raw.with_contents(TokenStream::new()))?;
                self.generics(&item.generics);
                let implemented = item.trait_.map(|(path, _)| self.path(None, &path));
                ItemKind::Impl(implemented, self.ty(&item.self_ty))
            }
            DefKind::Static | DefKind::Opaque | DefKind::Use | DefKind::Mod | DefKind::Other => {
                ItemKind::Error
            }
        })
    }

    fn generics(&mut self, generics: &syn::Generics) {
        for param in &generics.params {
            let (ident, const_ty, default) = match param {
                syn::GenericParam::Lifetime(_) => continue,
                syn::GenericParam::Type(it) => {
                    let itself = self.named_type(std::slice::from_ref(&it.ident));
                    self.bounds(&itself, &it.bounds);
                    let default = it.default.as_ref().map(|(_, ty)| self.ty(ty));
                    (&it.ident, None, default)
                }
                syn::GenericParam::Const(it) => {
                    let default = it.default.as_ref();
                    let default = default.map(|(_, value)| self.constant(value, None));
                    (&it.ident, Some(self.ty(&it.ty)), default)
                }
            };
            self.generics.params.push(GenericParam {
                name: ast::name(ident),
                const_ty,
                default,
            });
        }
        for predicate in generics
            .where_clause
            .iter()
            .flat_map(|clause| &clause.predicates)
        {
            if let syn::WherePredicate::Type(predicate) = predicate {
                let bounded = self.ty(&predicate.bounded_ty);
                self.bounds(&bounded, &predicate.bounds);
            }
        }
    }

    fn bounds(&mut self, ty: &Type, bounds: &Bounds) {
        self.bounds_at(ty, bounds, ImplTraitContext::Other);
    }

    /// The bounds of an `impl Trait` can hold another, which means the same as it does.
    pub(super) fn bounds_at(&mut self, ty: &Type, bounds: &Bounds, position: ImplTraitContext) {
        for bound in bounds {
            match bound {
                syn::TypeParamBound::Trait(bound) if bound.maybe.is_some() => {
                    self.generics.maybe_unsized.push(ty.clone());
                }
                syn::TypeParamBound::Trait(bound) => {
                    // `I: Iterator<Item: Copy>` also bounds `<I as Iterator>::Item`.
                    let (plain, constraints) = without_constraints(&bound.path);
                    let path = self.path_at(None, &plain, position);
                    self.generics.bounds.push((ty.clone(), path.clone()));
                    for constraint in constraints {
                        let root = Root::Type(ty.clone(), Some(path.clone()));
                        let associated = self.plain_path(root, &[constraint.ident]);
                        let associated = Type::new(TypeKind::Path(associated), path.site());
                        self.bounds(&associated, &constraint.bounds);
                    }
                }
                _ => {}
            }
        }
    }

    fn function(
        &mut self,
        signature: &syn::Signature,
        block: Option<&syn::Block>,
        inline: ast::Inline,
    ) -> ast::Function {
        if let Some(keyword) = &signature.asyncness {
            self.refuse(keyword, unsupported::ASYNC);
        }
        self.generics(&signature.generics);
        let mut params = Vec::new();
        let mut types = Vec::new();
        for input in &signature.inputs {
            let (pat, ty) = match input {
                syn::FnArg::Receiver(receiver) => self.receiver(receiver),
                syn::FnArg::Typed(it) => (self.irrefutable(&it.pat), self.parameter_type(&it.ty)),
            };
            params.push(pat);
            types.push(ty);
        }
        let output = match &signature.output {
            syn::ReturnType::Default => {
                Type::new(TypeKind::Tuple(Vec::new()), signature.ident.span())
            }
            syn::ReturnType::Type(_, ty) => self.return_type(ty),
        };
        let body = block.map(|block| {
            let value = self.block(block);
            self.body(params, value)
        });
        ast::Function {
            inputs: types,
            output,
            inline,
            has_self: signature.receiver().is_some(),
            body,
        }
    }

    fn receiver(&mut self, receiver: &syn::Receiver) -> (ast::Pat, Type) {
        let span = receiver.self_token.span;
        let itself = self.named_type(&[Ident::new("Self", span)]);
        let ty = match &receiver.kind {
            syn::ReceiverKind::Reference(_, _, mutable) => {
                Type::new(TypeKind::Ref(mutable.is_some(), Box::new(itself)), span)
            }
            syn::ReceiverKind::Typed(_, ty) => self.ty(ty),
            _ => itself,
        };
        let is_mutable = receiver.mutability.is_some();
        let var = self.vars.push(Var::new("self", is_mutable));
        self.declare_var("self".into(), span, var);
        (self.binding(var, span.into()), ty)
    }

    fn adt(&mut self, input: &syn::DeriveInput) -> ast::Adt {
        self.generics(&input.generics);
        let listed_in = |attrs: &[syn::Attribute], name: &str| -> Vec<syn::Path> {
            let attrs = attrs.iter().filter(|attr| {
                attr.path()
                    .segments
                    .last()
                    .is_some_and(|last| last.ident == name)
            });
            let metas = attrs.flat_map(|attr| arguments(&attr.meta));
            metas.map(|meta| meta.path().clone()).collect()
        };
        let listed = |name| listed_in(&input.attrs, name);
        let name_of = |path: &syn::Path| ast::name(&path.segments[path.segments.len() - 1].ident);
        let repr = repr(&input.attrs);
        let wide = listed("repr")
            .into_iter()
            .find(|path| name_of(path).ends_with("128"));
        let derives: Vec<_> = listed("derive").into_iter().filter(is_std_derive).collect();
        let counts = |path: &&syn::Path| Builtin::named(&name_of(path)).is_some();
        for path in derives.iter().filter(counts) {
            self.assume_std_macro(path);
        }
        let first_to_derive = |name: &str| {
            let is_it = |path: &syn::Path| is_std_derive(path) && *name_of(path) == *name;
            let mut attrs = input.attrs.chunks(1);
            attrs.position(|attr| listed_in(attr, "derive").iter().any(is_it))
        };
        let clones_by_copying = input.generics.type_params().next().is_none()
            && first_to_derive("Copy").is_some_and(|copy| Some(copy) <= first_to_derive("Clone"));
        let first_foreign = (input.attrs.chunks(1))
            .position(|attr| !listed_in(attr, "derive").iter().all(is_std_derive));
        let may_clone_by_copying = input.generics.type_params().next().is_none()
            && first_to_derive("Copy").is_none()
            && first_foreign.is_some_and(|foreign| Some(foreign) <= first_to_derive("Clone"));
        let variants = match &input.data {
            syn::Data::Struct(data) => vec![self.variant(&input.ident, &data.fields)],
            syn::Data::Enum(data) => {
                let variants = data.variants.iter();
                variants
                    .map(|it| self.enum_variant(it, repr.int, wide.as_ref()))
                    .collect()
            }
            syn::Data::Union(_) => Vec::new(),
        };
        ast::Adt {
            is_enum: matches!(input.data, syn::Data::Enum(_)),
            variants,
            derives: derives.iter().map(name_of).collect(),
            clones_by_copying,
            may_clone_by_copying,
            repr,
        }
    }

    /// `wide` is the enum's `repr`, if that has 128 bits.
    fn enum_variant(
        &mut self,
        variant: &syn::Variant,
        repr: Option<Prim>,
        wide: Option<&syn::Path>,
    ) -> ast::Variant {
        let discriminant = variant.discriminant.as_ref().map(|(_, value)| {
            if let Some(wide) = wide {
                let message =
                    "a discriminant in device code has at most 64 bits; use a narrower `repr`";
                self.refuse(wide, message);
            }
            self.anon_const(value, repr.or(Some(Prim::Isize)))
        });
        ast::Variant {
            discriminant,
            is_default: variant.attrs.iter().any(|it| it.path().is_ident("default")),
            restricted: Vec::new(),
            ..self.variant(&variant.ident, &variant.fields)
        }
    }

    fn variant(&mut self, ident: &Ident, fields: &syn::Fields) -> ast::Variant {
        let shape = match fields {
            syn::Fields::Unit => VariantShape::Unit,
            syn::Fields::Unnamed(_) => VariantShape::Tuple,
            syn::Fields::Named(_) => VariantShape::Named,
        };
        let mut restricted = Vec::new();
        let fields = fields.iter().enumerate().map(|(at, field)| {
            let name = field
                .ident
                .as_ref()
                .map_or_else(|| at.to_string().into(), ast::name);
            if !matches!(field.vis, syn::Visibility::Public(_)) {
                restricted.push((ast::Name::clone(&name), field.vis.to_token_stream()));
            }
            (name, self.ty(&field.ty))
        });
        ast::Variant {
            name: ast::name(ident),
            shape,
            fields: fields.collect(),
            restricted,
            discriminant: None,
            is_default: false,
        }
    }
}

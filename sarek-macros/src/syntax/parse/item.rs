//! Parses items: signatures, generics and data types.

use proc_macro2::{Ident, Span, TokenStream};
use quote::ToTokens;
use syn::punctuated::Punctuated;

use super::Collector;
use super::Parser;
use crate::ids::{DefId, ScopeId};
use crate::syntax::ast::{
    self, GenericParam, Item, ItemKind, PatKind, Type, TypeKind, Var, VariantShape,
};
use crate::syntax::{Builtin, DefKind, KernelOptions, Prim, RawItem, std_paths};

const STD_DERIVES: &[&str] = &[
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
];

/// Parses the item that `owner` declares.
pub fn item(db: &dyn Collector, owner: DefId, scope: ScopeId, raw: &RawItem) -> Item {
    let mut parser = Parser::new(db, owner, scope);
    let kind = parser.item(raw).unwrap_or_else(|error| {
        db.report(error.into());
        ItemKind::Error
    });
    parser.finish(kind)
}

/// Parses the block's extents and then each list of instances, as the fields of one tuple type
/// that belongs to `kernel`.
pub fn kernel_arguments(
    db: &dyn Collector,
    kernel: DefId,
    scope: ScopeId,
    options: &KernelOptions,
) -> DefId {
    db.declare_anonymous(DefKind::Alias, kernel, scope, &|owner| {
        let mut parser = Parser::new(db, owner, scope);
        let tuple = |fields| Type {
            kind: TypeKind::Tuple(fields),
            site: Span::call_site().into(),
        };
        let block = options
            .block
            .iter()
            .map(|extent| parser.constant(extent, None));
        let mut lists = vec![tuple(block.collect())];
        for (_, arguments) in &options.instances {
            lists.push(tuple(
                arguments
                    .iter()
                    .filter_map(|argument| parser.generic_argument(argument))
                    .collect(),
            ));
        }
        parser.finish(ItemKind::Alias(Some(tuple(lists))))
    })
}

impl Parser<'_> {
    fn item(&mut self, raw: &RawItem) -> syn::Result<ItemKind> {
        Ok(match raw.kind {
            DefKind::Fn => {
                let (signature, block) = match raw.braces() {
                    Some(_) => {
                        let function: syn::ItemFn = syn::parse2(raw.stream())?;
                        (function.sig, Some(function.block))
                    }
                    None => (syn::parse2::<syn::ForeignItemFn>(raw.stream())?.sig, None),
                };
                ItemKind::Fn(self.function(&signature, block.as_deref()))
            }
            DefKind::Const => {
                let item: syn::TraitItemConst = syn::parse2(raw.without_visibility())?;
                let ty = self.ty(&item.ty);
                let body = item.default.map(|(_, value)| {
                    let value = self.expr(&value);
                    self.body(Vec::new(), value)
                });
                ItemKind::Const(ty, body)
            }
            DefKind::Adt => ItemKind::Adt(self.adt(&syn::parse2(raw.stream())?)),
            DefKind::Alias => {
                let item: syn::TraitItemType = syn::parse2(raw.without_visibility())?;
                self.generics(&item.generics);
                let itself = self.named_type(&[Ident::new("Self", item.ident.span()), item.ident]);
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
                syn::GenericParam::Type(syn::TypeParam {
                    attrs,
                    ident,
                    colon_token: _,
                    bounds,
                    default,
                }) => {
                    self.attributes(attrs);
                    let itself = self.named_type(std::slice::from_ref(ident));
                    self.bounds(&itself, bounds);
                    (ident, None, default.as_ref().map(|(_, ty)| self.ty(ty)))
                }
                syn::GenericParam::Const(syn::ConstParam {
                    attrs,
                    ident,
                    ty,
                    default,
                    ..
                }) => {
                    self.attributes(attrs);
                    let default = default
                        .as_ref()
                        .map(|(_, value)| self.constant(value, None));
                    (ident, Some(self.ty(ty)), default)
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
                self.attributes(&predicate.attrs);
                let bounded = self.ty(&predicate.bounded_ty);
                self.bounds(&bounded, &predicate.bounds);
            }
        }
    }

    pub(super) fn bounds(
        &mut self,
        ty: &Type,
        bounds: &Punctuated<syn::TypeParamBound, syn::Token![+]>,
    ) {
        for bound in bounds {
            match bound {
                syn::TypeParamBound::Trait(bound) if bound.maybe.is_some() => {
                    self.generics.maybe_unsized.push(ty.clone());
                }
                syn::TypeParamBound::Trait(bound) => {
                    let path = self.path(None, &bound.path);
                    self.generics.bounds.push((ty.clone(), path));
                }
                _ => {}
            }
        }
    }

    fn function(
        &mut self,
        signature: &syn::Signature,
        block: Option<&syn::Block>,
    ) -> ast::Function {
        let syn::Signature {
            constness: _,
            asyncness,
            safety,
            abi,
            fn_token: _,
            ident,
            generics,
            paren_token: _,
            inputs,
            variadic: _,
            output,
        } = signature;
        if let Some(keyword) = asyncness {
            self.refuse(keyword, "device code cannot be `async`");
        }
        if let syn::Safety::Unsafe(keyword) = safety {
            self.refuse(
                keyword,
                "device code cannot be `unsafe`; remove the keyword",
            );
        }
        if let Some(abi) = abi {
            self.refuse(abi, "device code has no ABI; remove `extern`");
        }
        self.generics(generics);
        let (mut params, mut types) = (Vec::new(), Vec::new());
        for input in inputs {
            let (pat, ty) = match input {
                syn::FnArg::Receiver(receiver) => self.receiver(receiver),
                syn::FnArg::Typed(syn::PatType {
                    attrs,
                    pat,
                    colon_token: _,
                    ty,
                }) => {
                    self.attributes(attrs);
                    (self.irrefutable(pat), self.parameter_type(ty))
                }
            };
            params.push(pat);
            types.push(ty);
        }
        let output = match output {
            syn::ReturnType::Default => Type {
                kind: TypeKind::Tuple(Vec::new()),
                site: ident.span().into(),
            },
            syn::ReturnType::Type(_, ty) => self.return_type(ty),
        };
        let body = block.map(|block| {
            let value = self.block(block);
            self.body(params, value)
        });
        ast::Function {
            inputs: types,
            output,
            has_self: signature.receiver().is_some(),
            body,
        }
    }

    fn receiver(&mut self, receiver: &syn::Receiver) -> (ast::Pat, Type) {
        let syn::Receiver {
            attrs,
            mutability,
            self_token,
            kind,
        } = receiver;
        self.attributes(attrs);
        let span = self_token.span;
        let itself = self.named_type(&[Ident::new("Self", span)]);
        let ty = match kind {
            syn::ReceiverKind::Reference(_, _, mutable) => Type {
                kind: TypeKind::Ref(mutable.is_some(), Box::new(itself)),
                site: span.into(),
            },
            syn::ReceiverKind::Typed(_, ty) => self.ty(ty),
            _ => itself,
        };
        let var = self.vars.push(Var::new("self", mutability.is_some()));
        self.declare_var("self".into(), span, var);
        (
            self.make_pat(
                PatKind::Bind {
                    var,
                    by_ref: None,
                    inner: None,
                },
                span,
            ),
            ty,
        )
    }

    fn adt(&mut self, input: &syn::DeriveInput) -> ast::Adt {
        self.generics(&input.generics);
        let listed_in = |attrs: &[syn::Attribute], name: &str| -> Vec<syn::Path> {
            let attrs = attrs.iter().filter(|attr| attr.path().is_ident(name));
            let list = Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
            let metas = attrs
                .filter_map(|attr| attr.parse_args_with(list).ok())
                .flatten();
            metas.map(|meta| meta.path().clone()).collect()
        };
        let listed = |name| listed_in(&input.attrs, name);
        let name_of = |path: &syn::Path| ast::name(&path.segments[path.segments.len() - 1].ident);
        let repr = listed("repr")
            .iter()
            .find_map(|path| Prim::named(&name_of(path)));
        let wide = listed("repr")
            .into_iter()
            .find(|path| name_of(path).ends_with("128"));
        // A longer path that is not std's names some other crate's derive.
        let is_std = |path: &syn::Path| {
            let root = ast::name(&path.segments[0].ident);
            (path.segments.len() == 1 || std_paths::is_std(&root))
                && STD_DERIVES.contains(&&*name_of(path))
        };
        let (derives, foreign): (Vec<_>, Vec<_>) = listed("derive").into_iter().partition(is_std);
        let counts = |path: &&syn::Path| Builtin::named(&name_of(path)).is_some();
        for path in derives.iter().filter(counts) {
            self.assume_std_macro(path);
        }
        let first_to_derive = |name: &str| {
            let is_it = |path: &syn::Path| is_std(path) && *name_of(path) == *name;
            let mut attrs = input.attrs.chunks(1);
            attrs.position(|attr| listed_in(attr, "derive").iter().any(is_it))
        };
        let clones_by_copying = input.generics.type_params().next().is_none()
            && first_to_derive("Copy").is_some_and(|copy| Some(copy) <= first_to_derive("Clone"));
        let variants = match &input.data {
            syn::Data::Struct(data) => vec![self.variant(&input.ident, &data.fields)],
            syn::Data::Enum(data) => data
                .variants
                .iter()
                .map(|variant| {
                    let syn::Variant {
                        attrs,
                        ident,
                        fields,
                        discriminant,
                    } = variant;
                    self.attributes(attrs);
                    if let (Some(wide), Some(_)) = (&wide, discriminant) {
                        self.refuse(wide, "a discriminant in device code has at most 64 bits; use a narrower `repr`");
                    }
                    let repr = repr.unwrap_or(Prim::Isize);
                    ast::Variant {
                        discriminant: discriminant
                            .as_ref()
                            .map(|(_, value)| self.anon_const(value, Some(repr))),
                        is_default: attrs.iter().any(|attr| attr.path().is_ident("default")),
                        restricted: Vec::new(),
                        ..self.variant(ident, fields)
                    }
                })
                .collect(),
            syn::Data::Union(_) => Vec::new(),
        };
        ast::Adt {
            is_enum: matches!(input.data, syn::Data::Enum(_)),
            variants,
            derives: derives.iter().map(name_of).collect(),
            clones_by_copying,
            has_foreign_derive: !foreign.is_empty(),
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
            self.attributes(&field.attrs);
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

//! The host's type for a kernel's parameter, and how a `#[device]` struct that borrows is passed.
//!
//! A kernel's `&[T]` is a `&Slice<T>` on the host. So a struct with a slice among its fields gets a
//! *twin* with the host's types, which `sarek::OnHost` names:
//!
//! ```text
//! struct Csr<'a> { starts: &'a [u32], scale: f32 }   =>   struct CsrOnHost<'a> { starts: &'a Slice<u32>, scale: f32 }
//! ```
//!
//! All of this follows from syntax. Each `impl` has bounds on the fields, so a struct that can be no
//! parameter just lacks the traits.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Data, DeriveInput, Fields, GenericArgument, PathArguments, PathSegment, Type};

use super::sarek;

/// A type that holds device memory, as the host has it.
pub struct HostType {
    pub tokens: TokenStream,
    /// The element of the slice or the array in it.
    pub element: Option<Type>,
    /// A type whose `Choose` says whether the host's type is another.
    chooser: TokenStream,
}

impl HostType {
    /// `None` for plain data, which is the same on both sides. `at` is its field's position.
    pub fn of(ty: &Type, at: usize) -> Option<Self> {
        let sarek = sarek();
        let differs = quote!(#sarek::__private::Differs);
        let path = match plain(ty) {
            Type::Reference(reference) => {
                let Type::Slice(slice) = plain(&reference.elem) else {
                    return None;
                };
                let atomic = atomic_contents(&slice.elem);
                let element = atomic.clone().unwrap_or_else(|| (*slice.elem).clone());
                let lifetime = &reference.lifetime;
                let is_mutable = atomic.is_some() || reference.mutability.is_some();
                let mutability = is_mutable.then(|| quote!(mut));
                return Some(Self {
                    tokens: quote!(&#lifetime #mutability #sarek::Slice<#element>),
                    element: Some(element),
                    chooser: differs,
                });
            }
            Type::Path(path) => path,
            _ => return None,
        };
        let last = path.path.segments.last()?;
        let borrows = arguments(last).any(|it| matches!(it, GenericArgument::Lifetime(_)));
        match (&*last.ident.to_string(), first_type(last)) {
            ("Option", Some(payload)) => {
                let payload = Self::of(payload, at)?;
                let tokens = &payload.tokens;
                let tokens = quote!(::core::option::Option<#tokens>);
                Some(Self { tokens, ..payload })
            }
            ("Array" | "ArrayMut", Some(element)) => Some(match atomic_contents(element) {
                Some(element) => {
                    let lifetime = arguments(last).next().filter(|_| borrows).into_iter();
                    let rank = arguments(last).last();
                    Self {
                        tokens: quote!(#sarek::ArrayMut<#(#lifetime,)* #element, #rank>),
                        element: Some(element),
                        chooser: differs,
                    }
                }
                None => Self {
                    tokens: ty.to_token_stream(),
                    element: Some(element.clone()),
                    chooser: quote!(()),
                },
            }),
            _ => borrows.then(|| Self {
                tokens: quote!(<#ty as #sarek::__private::Passed<#at>>::As),
                element: None,
                chooser: ty.to_token_stream(),
            }),
        }
    }
}

pub fn plain(ty: &Type) -> &Type {
    match ty {
        Type::Group(inner) => plain(&inner.elem),
        Type::Paren(inner) => plain(&inner.elem),
        _ => ty,
    }
}

fn arguments(segment: &PathSegment) -> impl Iterator<Item = &GenericArgument> {
    let list = match &segment.arguments {
        PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    };
    list.into_iter().flatten()
}

fn first_type(segment: &PathSegment) -> Option<&Type> {
    arguments(segment).find_map(|argument| match argument {
        GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

/// The `T` of `Atomic<T>`, or the `[T; N]` of `[Atomic<T>; N]`.
pub fn atomic_contents(ty: &Type) -> Option<Type> {
    match plain(ty) {
        Type::Array(array) => {
            let mut array = array.clone();
            *array.elem = atomic_contents(&array.elem)?;
            Some(Type::Array(array))
        }
        Type::Path(path) => {
            let last = path.path.segments.last();
            first_type(last.filter(|last| last.ident == "Atomic")?).cloned()
        }
        _ => None,
    }
}

/// The same tokens, with each lifetime as `'_`.
pub fn elided(tokens: TokenStream) -> TokenStream {
    let mut is_lifetime = false;
    let elide = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (std::mem::replace(&mut is_lifetime, is_quote), token) {
            (true, token) => Ident::new("_", token.span()).into(),
            (_, TokenTree::Group(group)) => {
                let mut new = Group::new(group.delimiter(), elided(group.stream()));
                new.set_span(group.span());
                new.into()
            }
            (_, token) => token,
        }
    };
    tokens.into_iter().map(elide).collect::<TokenStream>()
}

pub fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        token => token.to_string() == name,
    })
}

/// Makes a struct that borrows device memory an argument. Gives nothing for any other item.
pub fn derive(item: &DeriveInput) -> TokenStream {
    let Data::Struct(syn::DataStruct { fields, .. }) = &item.data else {
        return TokenStream::new();
    };
    let hosts = fields.iter().enumerate();
    let hosts = Vec::from_iter(hosts.map(|(at, field)| HostType::of(&field.ty, at)));
    let is_passable = |(field, host): (&syn::Field, &Option<HostType>)| {
        let tokens = field.ty.to_token_stream();
        let is_data =
            || !mentions(tokens.clone(), "'") && super::element::may_be_element(&field.ty);
        // `Self` would mean the twin, and rustc rejects a false bound on a type that is `'static`.
        let is_special = ["Self", "static"]
            .iter()
            .any(|it| mentions(tokens.clone(), it));
        (host.is_some() || is_data()) && !is_special
    };
    let generics = &item.generics;
    let clause = &generics.where_clause;
    let borrows = generics.lifetimes().next().is_some();
    let may_be_unsized = mentions(quote!(#generics #clause), "?");
    if !borrows || may_be_unsized || !fields.iter().zip(&hosts).all(is_passable) {
        return TokenStream::new();
    }

    let sarek = sarek();
    let private = quote!(#sarek::__private);
    let (name, visibility) = (&item.ident, &item.vis);
    let twin = format_ident!("{name}OnHost");
    let own_types: Vec<_> = fields.iter().map(|it| it.ty.to_token_stream()).collect();
    let host_types: Vec<_> = (hosts.iter().zip(&own_types))
        .map(|(host, own)| host.as_ref().map_or(own, |host| &host.tokens).clone())
        .collect();
    let own = Struct::new(item, name, Vec::new());
    let nested = hosts.iter().enumerate().filter_map(|(at, host)| {
        let HostType { chooser, .. } = host.as_ref().filter(|host| host.element.is_none())?;
        Some(quote!(#chooser: #private::Passed<#at>))
    });
    let twin = Struct::new(item, &twin, nested.collect());
    let declaration = twin.declaration(fields, &host_types);
    let arguments = [
        own.argument(fields, &own_types),
        twin.argument(fields, &host_types),
    ];

    let choosers = hosts.iter().flatten().map(|host| &host.chooser);
    let choosers = choosers.fold(quote!(()), |rest, chooser| quote!((#chooser, #rest)));
    let Struct {
        ty, params, bounds, ..
    } = &own;
    let (twin_ty, twin_bounds) = (&twin.ty, &twin.bounds);
    // The choice is a parameter, since an associated type cannot name a private field's type.
    quote! {
        #[allow(deprecated, dead_code, missing_docs, unreachable_pub, private_bounds, private_interfaces, clippy::all, clippy::pedantic)]
        const _: () = {
            #visibility #declaration
            #(#arguments)*
            impl<#params __Same, __Twin, __Chosen> #private::Choose<__Same, __Twin> for #ty
            where
                #(#bounds,)*
                #choosers: #private::Choose<__Same, __Twin, Chosen = __Chosen>,
            {
                type Chosen = __Chosen;
            }
            impl<#params> #sarek::Parameter for #ty where #(#twin_bounds,)* {
                type OnHost = #twin_ty;
            }
        };
    }
}

/// A struct or its twin.
struct Struct<'a> {
    name: &'a Ident,
    ty: TokenStream,
    /// The generic parameters without defaults, each with its comma.
    params: TokenStream,
    bounds: Vec<TokenStream>,
}

impl<'a> Struct<'a> {
    fn new(item: &DeriveInput, name: &'a Ident, mut bounds: Vec<TokenStream>) -> Self {
        let (generics, arguments, clause) = item.generics.split_for_impl();
        let generics: syn::Generics = syn::parse_quote!(#generics);
        let params = generics.params.iter();
        let predicates = clause.into_iter().flat_map(|clause| &clause.predicates);
        bounds.extend(predicates.map(ToTokens::to_token_stream));
        Self {
            name,
            ty: quote!(#name #arguments),
            params: quote!(#(#params,)*),
            bounds,
        }
    }

    fn declaration(&self, fields: &Fields, types: &[TokenStream]) -> TokenStream {
        let Self {
            name,
            params,
            bounds,
            ..
        } = self;
        let visibilities = fields.iter().map(|field| &field.vis);
        let members = fields.members();
        // Braces cannot number their fields.
        match fields {
            Fields::Named(_) => {
                quote!(struct #name<#params> where #(#bounds,)* { #(#visibilities #members: #types,)* })
            }
            _ => quote!(struct #name<#params>(#(#visibilities #types,)*) where #(#bounds,)*;),
        }
    }

    /// The `impl` of `Argument`, whose kind lists the fields' kinds.
    fn argument(&self, fields: &Fields, types: &[TokenStream]) -> TokenStream {
        let sarek = sarek();
        let private = quote!(#sarek::__private);
        let Self {
            ty, params, bounds, ..
        } = self;
        let kinds = Vec::from_iter((0..types.len()).map(|at| format_ident!("__Kind{at}")));
        let members = fields.members();
        quote! {
            impl<#params #(#kinds,)*> #sarek::Argument<#private::Composite<(#(#kinds,)*)>> for #ty
            where
                #(#bounds,)*
                #(#types: #sarek::Argument<#kinds>,)*
            {
                fn put(self, __sarek_parts: &mut #private::Parts<'_>) {
                    #(#sarek::Argument::<#kinds>::put(self.#members, __sarek_parts);)*
                }
                fn put_absent(__sarek_parts: &mut #private::Parts<'_>) {
                    #(<#types as #sarek::Argument<#kinds>>::put_absent(__sarek_parts);)*
                }
            }
        }
    }
}

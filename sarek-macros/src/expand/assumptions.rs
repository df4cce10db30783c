//! Has rustc confirm what the macro had to assume, since a wrong guess would change a result.

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sarek_core::ir::Scalar;

use super::sarek;
use crate::ast::ItemKind;
use crate::link::Home;
use crate::parse::skim::Kind;
use crate::resolve::{DefId, Link, Program, Res, Route, std_paths};
use crate::types::Head;

/// Items that fail to compile if an assumption is wrong. They stand where the unit's items do.
pub fn checks(home: &Home) -> TokenStream {
    let program = &home.program;
    let items: Vec<_> = program
        .contents(home.unit)
        .into_iter()
        .map(|def| program.item(def))
        .collect();
    let identities = identities(home, items.iter().flat_map(|item| &item.macros));
    let mut bindings: Vec<_> = items.iter().flat_map(|item| &item.bindings).collect();
    bindings.sort_by_cached_key(ToString::to_string);
    bindings.dedup_by_key(|name| name.to_string());
    let constants = home
        .linked
        .iter()
        .filter_map(|(route, link)| constant(program, route, link));
    let types = program
        .top_level(home.unit)
        .into_iter()
        .filter_map(|def| data_type(program, def));
    // `name @ _` is an error if the name is a constant's.
    quote! {
        #[allow(unused, deprecated, non_snake_case, non_camel_case_types, drop_bounds, clippy::all, clippy::pedantic)]
        const _: () = {
            #identities
            #(let #bindings @ _ = ();)*
            #(#constants)*
            #(#types)*
        };
    }
}

/// That each name of std or of Sarek means the real item.
///
/// A name that a glob imports and an outer scope also has is ambiguous, unless both are one item.
fn identities<'a>(home: &Home, macros: impl Iterator<Item = &'a syn::Path>) -> TokenStream {
    let mut assumed: Vec<(TokenStream, Span, String)> = Vec::new();
    for (route, link) in &home.linked {
        if let Link::Std(path) = link
            && !std_paths::is_std(&route.names()[0])
        {
            assumed.push((
                route.to_token_stream(),
                route.idents[0].span(),
                path.clone(),
            ));
        }
    }
    for path in macros.filter(|path| !std_paths::is_std(&path.segments[0].ident.to_string())) {
        let last = &path.segments[path.segments.len() - 1].ident;
        let real = format!("std::{last}");
        // `panic!` is std's in one crate and core's in another.
        if last != "panic" && assumed.iter().all(|(_, _, other)| *other != real) {
            assumed.push((path.to_token_stream(), last.span(), real));
        }
    }
    let sarek = sarek();
    let checks = assumed.iter().map(|(written, span, real)| {
        let alias = Ident::new(
            &format!("device_code_takes_this_for_{}", real.replace("::", "_")),
            span.resolved_at(Span::call_site()),
        );
        let real = real.split("::").map(|name| format_ident!("{name}"));
        quote! {{
            use #written as #alias;
            {
                mod real {
                    pub use #sarek::__private #(::#real)* as #alias;
                }
                use real::*;
                use #alias as _;
            }
        }}
    });
    checks.collect()
}

/// That a scalar constant from outside has the value that we computed.
fn constant(program: &Program, route: &Route, link: &Link) -> Option<TokenStream> {
    let Res::Def(def) = program.follow(link) else {
        return None;
    };
    let prim = (program.def(def).kind == Kind::Const)
        .then(|| program.type_of(def).prim())
        .flatten()?;
    let value = program
        .evaluate(def, &[])?
        .scalar()
        .filter(|value| !value.ty().is_float() || !value.float().is_nan())?;
    let found = if prim.scalar().is_float() {
        quote!(#route.to_bits())
    } else {
        quote!(#route)
    };
    let expected = Literal::i128_suffixed(if value.ty() == Scalar::F64 {
        value.bits().into()
    } else {
        value.int()
    });
    let message = format!(
        "`{}` is not the `#[device]` constant of that name: add `#[device]` to its definition",
        route.key()
    );
    Some(
        quote_spanned!(route.idents[0].span().resolved_at(Span::call_site())=> ::core::assert!(#found as ::core::primitive::i128 == #expected, #message);),
    )
}

/// That a struct or an enum has no `Drop`, and no inherent method elsewhere that rustc would
/// prefer to a method of one of its traits.
fn data_type(program: &Program, def: DefId) -> Option<TokenStream> {
    let raw = program
        .def(def)
        .raw
        .clone()
        .filter(|raw| raw.kind == Kind::Adt)?;
    let item: syn::DeriveInput = syn::parse2(raw.stream()).ok()?;
    let (name, (generics, arguments, clause)) = (&item.ident, item.generics.split_for_impl());
    let span = name.span().resolved_at(Span::call_site());
    let methods = trait_methods(program, def)
        .into_iter()
        .map(|method| Ident::new_raw(&method, span));
    let methods: Vec<_> = methods.collect();
    let no_drop = quote_spanned! {span=>
        trait DeviceTypesCannotImplementDrop {}
        impl<T: ::core::ops::Drop> DeviceTypesCannotImplementDrop for T {}
        impl #generics DeviceTypesCannotImplementDrop for #name #arguments #clause {}
    };
    if methods.is_empty() {
        return Some(quote!({ #no_drop }));
    }
    // With no other trait in scope, `Type::name` is the probe's unless it is inherent. The module
    // gets the type through a trait, since it cannot name one that is inside a function.
    let any_arguments = item.generics.params.iter().map(|param| match param {
        syn::GenericParam::Lifetime(_) => Some(quote!('static)),
        _ => None,
    });
    let subject = any_arguments
        .collect::<Option<Vec<_>>>()
        .map(|lifetimes| quote!(#name<#(#lifetimes),*>));
    let probe = match subject {
        Some(subject) => {
            let probes = quote_spanned!(span=> #(let _: DefinedInADeviceModule = <<() as Subject>::Type>::#methods;)*);
            quote! {
                #[no_implicit_prelude]
                mod probe {
                    struct DefinedInADeviceModule;
                    pub(super) trait Subject { type Type; }
                    trait Probe { #(const #methods: DefinedInADeviceModule = DefinedInADeviceModule;)* }
                    impl<T> Probe for T {}
                    fn probe() { #probes }
                }
                impl probe::Subject for () { type Type = #subject; }
            }
        }
        None => TokenStream::new(),
    };
    Some(quote!({ #no_drop #probe }))
}

/// The names of the methods that a type has through traits, and not also as inherent ones.
fn trait_methods(program: &Program, def: DefId) -> Vec<String> {
    let ItemKind::Adt(adt) = &program.item(def).kind else {
        return Vec::new();
    };
    let derived = adt
        .derives
        .iter()
        .filter(|name| ["Clone", "Default", "PartialEq", "PartialOrd", "Ord"].contains(&&***name));
    let mut traits: Vec<_> = derived.map(|name| program.library_item(name)).collect();
    let mut inherent = Vec::new();
    for block in program.impls() {
        if !program.def(block).in_library && program.type_of(block).head == Head::Adt(def) {
            match program.implemented(block) {
                Some(holds) => traits.push(holds.item),
                None => inherent.extend(
                    program
                        .members(block)
                        .iter()
                        .map(|member| program.def(*member).name.clone()),
                ),
            }
        }
    }
    let members = traits
        .into_iter()
        .flat_map(|owner| program.members(owner).to_vec())
        .map(|member| program.def(member));
    let mut names: Vec<_> = members
        .filter(|member| member.kind != Kind::Alias && !inherent.contains(&member.name))
        .map(|member| member.name.to_string())
        .collect();
    names.sort();
    names.dedup();
    names
}

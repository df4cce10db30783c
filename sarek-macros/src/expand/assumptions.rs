//! Has rustc confirm what the macro had to assume, since a wrong guess would change a result.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sarek_core::ir::Scalar;

use super::{hiding, inherent, rivals, sarek};
use crate::ast::Root;
use crate::link::{Home, Marked};
use crate::parse::skim::Kind;
use crate::resolve::{Link, Program, Res, Route, std_paths};
use crate::types::Prim;

/// Items that fail to compile if an assumption is wrong. They stand where the unit's items do.
pub fn checks(home: &Home, marked: Marked) -> TokenStream {
    let program = &home.program;
    let items: Vec<_> = program
        .contents(home.unit)
        .into_iter()
        .map(|def| program.item(def))
        .collect();
    let identities = identities(home, items.iter().flat_map(|item| &item.assumed.macros));
    let primitives = primitives(home);
    let mut bindings: Vec<_> = items
        .iter()
        .flat_map(|item| &item.assumed.bindings)
        .map(|(name, _)| name)
        .collect();
    bindings.sort_by_cached_key(ToString::to_string);
    bindings.dedup_by_key(|name| name.to_string());
    let constants = home
        .linked
        .iter()
        .filter_map(|(route, link)| constant(program, route, link));
    let types = program
        .top_level(home.unit)
        .into_iter()
        .filter_map(|def| Some((def, program.def(def).raw.clone()?)));
    let types: Vec<(_, syn::DeriveInput)> = types
        .filter(|(_, raw)| raw.kind == Kind::Adt)
        .filter_map(|(def, raw)| Some((def, syn::parse2(raw.stream()).ok()?)))
        .collect();
    let (no_drops, inherent) = (
        types.iter().map(|(_, item)| no_drop(item)),
        inherent::checks(home, &types, marked),
    );
    let (hiding, rivals) = (hiding::checks(home), rivals::checks(home));
    // `name @ _` is an error if the name is a constant's.
    quote! {
        #[allow(unused, deprecated, nonstandard_style, non_local_definitions, drop_bounds, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = {
            #identities
            #primitives
            #(let #bindings @ _ = ();)*
            #(#constants)*
            #(#no_drops)*
            #inherent
            #hiding
            #rivals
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
        let real = match last.to_string().starts_with(char::is_uppercase) {
            true => format!("std::prelude::v1::{last}"),
            false => format!("std::{last}"),
        };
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

/// That no alias or import has taken the name of a primitive type.
fn primitives(home: &Home) -> TokenStream {
    let (program, mut names) = (&home.program, BTreeMap::new());
    for def in program.contents(home.unit) {
        for path in &program.item(def).paths {
            let first = &path.segments[0];
            if matches!(path.root, Root::Relative)
                && !names.contains_key(&first.name)
                && Prim::named(&first.name).is_some()
                && matches!(program.resolve(def, path).0, Res::Prim(_))
            {
                names.insert(first.name.clone(), first.ident.clone());
            }
        }
    }
    let checks = names.values().map(|name| {
        quote_spanned! {name.span().resolved_at(Span::call_site())=>
            let _: DeviceCodeTakesThisFor<::core::primitive::#name> = DeviceCodeTakesThisFor::<#name>(::core::option::Option::None);
        }
    });
    quote!({
        struct DeviceCodeTakesThisFor<T>(::core::option::Option<T>);
        #(#checks)*
    })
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

/// That a struct or an enum does not implement `Drop`, which device code would not run.
fn no_drop(item: &syn::DeriveInput) -> TokenStream {
    let (name, (generics, arguments, clause)) = (&item.ident, item.generics.split_for_impl());
    quote_spanned! {name.span().resolved_at(Span::call_site())=> {
        trait DeviceTypesCannotImplementDrop {}
        impl<T: ::core::ops::Drop> DeviceTypesCannotImplementDrop for T {}
        impl #generics DeviceTypesCannotImplementDrop for #name #arguments #clause {}
    }}
}

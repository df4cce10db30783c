//! Has rustc confirm that each path that leaves a unit denotes the item that it was taken for.
//!
//! Every check imports two paths under one name. rustc finds a name ambiguous if a macro's output
//! declares it and an outer block does too, unless both declarations are the same item:
//!
//! ```text
//! { use written::path as x; { expanded! { use real::path as x; } use x as _; } }
//! ```
//!
//! The real path of a library item starts at `sarek::__private`. That of a device item is its
//! unique alias, which its [`Witness`] or the written path's own modules bring into scope.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::sarek;
use crate::db::{Link, Res};
use crate::ids::DefId;
use crate::link::{self, Export, LocalUnit, Witness};
use crate::syntax::{DefKind, ModPath, std_paths};

/// The namespaces in which both paths must have an item. In any other, two items must be the same
/// only if both exist.
#[derive(Clone, Copy, Default)]
struct Namespaces {
    types: bool,
    values: bool,
}

impl Namespaces {
    fn of(kind: DefKind) -> Self {
        let values = matches!(kind, DefKind::Fn | DefKind::Const);
        Self {
            types: !values,
            values,
        }
    }

    /// Items that `name` falls back to where an import lacks a namespace. They equal no other item.
    fn fallbacks(self, name: &Ident) -> TokenStream {
        let types = self.types.then(|| quote!(enum #name {}));
        let values = self.values.then(|| quote!(fn #name() {}));
        quote!(#types #values)
    }
}

/// That `written` and `real` are one item.
struct Comparison {
    written: TokenStream,
    real: TokenStream,
    /// Ends the name that rustc's error shows.
    label: String,
    span: Span,
    namespaces: Namespaces,
    /// Imports for `real` alone, each in a block inside that of the one before.
    imports: Vec<TokenStream>,
}

impl Comparison {
    fn new(written: &ModPath, real: TokenStream, label: &str) -> Self {
        Self {
            written: written.to_token_stream(),
            real,
            label: label.replace("::", "_"),
            span: written.idents[0].span(),
            namespaces: Namespaces::default(),
            imports: Vec::new(),
        }
    }

    /// With the library's item that has this canonical path.
    fn with_library(written: &ModPath, path: &str) -> Self {
        let (sarek, names) = (sarek(), path.split("::").map(|it| format_ident!("{it}")));
        Self::new(written, quote!(#sarek::__private #(::#names)*), path)
    }
}

impl ToTokens for Comparison {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (sarek, written, real) = (sarek(), &self.written, &self.real);
        let span = self.span.resolved_at(Span::call_site());
        let [name, found, meant] = [
            &format!("device_code_takes_this_for_{}", self.label),
            "__sarek_found",
            "__sarek_meant",
        ]
        .map(|name| Ident::new(name, span));
        // `real` has every namespace that is asked for, except that a constructor may be private.
        let constructor = Namespaces {
            types: false,
            values: self.namespaces.types && self.namespaces.values,
        };
        let fallbacks = [
            self.namespaces.fallbacks(&found),
            constructor.fallbacks(&meant),
        ];
        let innermost = quote_spanned! {span=>
            use #real as #meant;
            { #sarek::__private::expanded! { use #meant as #name; } use #name as _; }
        };
        let imports = self.imports.iter().rev();
        let inner = imports.fold(innermost, |inner, imports| quote!(#imports { #inner }));
        tokens.extend(quote_spanned! {span=> {
            #(#fallbacks)*
            { use #written as #found; use #found as #name; { #inner } }
        }});
    }
}

/// The checks of one unit's paths and macros.
pub fn checks(local: &LocalUnit) -> TokenStream {
    let tcx = &local.tcx;
    let (mut checks, mut constructed) = (BTreeMap::new(), Vec::new());
    for def in tcx.contents(local.unit) {
        let assumed = &tcx.item(def).assumed;
        for (written, scope) in &assumed.macros {
            let path = tcx.seen_from_outside(*scope, written);
            let name = &written.idents[written.idents.len() - 1];
            checks
                .entry(format!("{} {name}!", path.key()))
                .or_insert_with(|| std_macro(&path, name));
        }
        for path in &assumed.values {
            if let (Res::Def(value), 0) = tcx.resolve(def, path) {
                constructed.push(value);
            }
        }
    }
    let linked = local.linked.iter().map(|(path, link)| match link {
        // `use f16` is ambiguous between a glob's `f16` and Rust's unstable primitive type.
        Link::Std(real) if path.key() == "f16" && real == "half::f16" => {
            let sarek = sarek();
            same_type(&path.idents[0], &quote!(#sarek::__private::half::f16))
        }
        Link::Item(unit, _) if local.constants.contains_key(unit) => {
            local.constants[unit].check(path)
        }
        _ => linked_item(local, path, link, &constructed).to_token_stream(),
    });
    let unlinked = tcx.unlinked_assumptions(local.unit);
    let primitives = unlinked.primitives.values().map(primitive);
    let globbed = unlinked.globbed.values().map(|path| {
        let name = &path.idents[path.idents.len() - 1];
        let module = ModPath::lone(&Ident::new("self", name.span()));
        let written = module.join(std::slice::from_ref(name));
        Comparison::new(
            &written,
            path.to_token_stream(),
            &path.key().replace('$', ""),
        )
    });
    let checks = checks.values();
    quote!(#(#checks)* #(#linked)* #(#primitives)* #(#globbed)*)
}

/// That a witness that has a name of the user's is the item that has this unique alias.
pub fn export(witness: &Export, second: &Ident, kind: DefKind) -> Option<TokenStream> {
    let check = Comparison {
        written: witness.unconfirmed()?,
        namespaces: Namespaces::of(kind),
        ..Comparison::new(
            &ModPath::lone(second),
            second.to_token_stream(),
            "the_item_that_is_reexported",
        )
    };
    let condition = witness.condition().map(|it| quote!(#[cfg(#it)]));
    Some(quote! {
        #condition
        #[allow(unused, deprecated, nonstandard_style, unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = #check;
    })
}

/// `constructed` holds the items that the unit uses as values.
fn linked_item(
    local: &LocalUnit,
    path: &ModPath,
    link: &Link,
    constructed: &[DefId],
) -> Option<Comparison> {
    let comparison = match link {
        Link::Std(real) => Comparison::with_library(path, real),
        Link::Item(unit, name) => {
            device_item(local, path, link, &link::unique_alias(unit, name), name)
        }
        Link::Missing | Link::NotInGlob => return None,
    };
    let namespaces = match local.tcx.follow(link) {
        Res::Def(def) => {
            let mut namespaces = Namespaces::of(local.tcx.def(def).kind);
            namespaces.values |= constructed.contains(&def);
            namespaces
        }
        _ => Namespaces::of(DefKind::Const),
    };
    Some(Comparison {
        namespaces,
        ..comparison
    })
}

fn device_item(
    local: &LocalUnit,
    path: &ModPath,
    link: &Link,
    second: &str,
    name: &str,
) -> Comparison {
    let span = path.idents[0].span();
    let second = Ident::new(second, span.resolved_at(Span::call_site()));
    let written = link::importable(path);
    let (mut modules, mut imports) = (Vec::from_iter(link::module_of(path)), Vec::new());
    match local.witness(link, path) {
        Some(Witness::Item(path)) => imports.push(quote!(use #path as #second;)),
        Some(Witness::Module(path)) => modules.push(path),
        // An editor has no witnesses, and would report a missing unique alias that rustc finds.
        None if !link::is_compiling() => imports.push(quote!(use #written as #second;)),
        None => {}
    }
    // One module's glob could hide the first name of the next, so each has an alias first.
    let (mut aliases, mut globs) = (TokenStream::new(), TokenStream::new());
    for (at, module) in modules.iter().enumerate() {
        let last = module.idents[module.idents.len() - 1].to_string();
        if ["self", "super", "crate", "$crate"].contains(&&*last) {
            globs.extend(quote!(use #module::*;));
        } else {
            let alias = format_ident!("__sarek_module_{at}");
            aliases.extend(quote!(use #module as #alias;));
            globs.extend(quote!(use #alias::*;));
        }
    }
    imports.extend([aliases, globs]);
    let label = format!("the_device_item_{name}_but_an_item_without_device_hides_it");
    Comparison {
        imports,
        ..Comparison::new(&written, second.to_token_stream(), &label)
    }
}

/// That `path` is std's macro or derive of this name.
fn std_macro(path: &ModPath, name: &Ident) -> TokenStream {
    let real = if name.to_string().starts_with(char::is_uppercase) {
        format!("std::prelude::v1::{name}")
    } else {
        format!("std::{name}")
    };
    let origin = link::imported_as(path).unwrap_or(path.clone());
    if path.key() == "cfg" {
        // A `use` would also find the built-in attribute of this name, so a call shows the ambiguity.
        let sarek = sarek();
        quote!({ #sarek::__private::expanded! { use ::core::cfg as #path; } let _ = #path!(all()); })
    } else if name != "panic" {
        Comparison::with_library(path, &real).to_token_stream()
    } else if origin.idents.len() == 1 {
        prelude_panic(path)
    } else if origin.idents[0] == "core" {
        Comparison::new(path, quote!(::core::panic), &real).to_token_stream()
    } else {
        Comparison::with_library(path, &real).to_token_stream()
    }
}

/// The prelude has std's `panic!` in one crate and core's in another, so neither can be compared
/// with it. An import beside a call is ambiguous if a `macro_rules!` has that name, and a macro from
/// `#[macro_use] extern crate` at least has to diverge.
fn prelude_panic(path: &ModPath) -> TokenStream {
    quote! {{
        enum DeviceCodeTakesThisForStdPanic {}
        fn diverges() -> DeviceCodeTakesThisForStdPanic { #path!("") }
        fn is_not_a_macro_rules() { use ::core::panic; #path!("") }
    }}
}

/// That `written` names the type `real`.
fn same_type(written: &Ident, real: &TokenStream) -> TokenStream {
    let span = written.span().resolved_at(Span::call_site());
    quote_spanned! {span=> {
        struct DeviceCodeTakesThisFor<T: ?::core::marker::Sized>(::core::marker::PhantomData<T>);
        let _: DeviceCodeTakesThisFor<#real> = DeviceCodeTakesThisFor::<#written>(::core::marker::PhantomData);
    }}
}

/// That a primitive type's name is not that of an alias, or in `f32::MAX` that of a user's module.
fn primitive(path: &ModPath) -> TokenStream {
    let (first, rest) = (&path.idents[0], &path.idents[1..]);
    let (lone, span) = (
        ModPath::lone(first),
        first.span().resolved_at(Span::call_site()),
    );
    if std_paths::is_std(&first.to_string()) {
        let real = quote!(::core #(::#rest)*);
        return Comparison::new(path, real, &path.key()).to_token_stream();
    }
    let is_type = same_type(first, &quote_spanned!(span=> ::core::primitive::#first));
    let is_module = (!rest.is_empty()).then(|| match link::imported_as(&lone) {
        Some(import) if import.idents[0] == "core" => {
            Comparison::new(&lone, quote!(::core::#first), &lone.key())
        }
        Some(_) => Comparison::with_library(&lone, &format!("std::{first}")),
        None => Comparison::new(&lone, quote!(::core::primitive::#first), &lone.key()),
    });
    quote!(#is_type #is_module)
}

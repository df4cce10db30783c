//! Expands `#[device]`: the item as the user wrote it, and a macro that answers for it.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Mutex;

use proc_macro2::{Span, TokenStream};
use quote::quote;

use super::errors::Errors;
use super::{assumptions, sarek};
use crate::diagnostic::{Diagnostic, Site};
use crate::element;
use crate::link::{self, Home, Marked, Payload, Request};
use crate::parse::skim::{self, Kind, RawItem};
use crate::parse::unroll::for_host;

/// An item of one of these names would hide std's macro wherever the item is in scope.
const STD_MACROS: &[&str] = &[
    "assert",
    "assert_eq",
    "assert_ne",
    "cfg",
    "column",
    "compile_error",
    "concat",
    "dbg",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "env",
    "eprint",
    "eprintln",
    "file",
    "format",
    "format_args",
    "include",
    "include_bytes",
    "include_str",
    "line",
    "matches",
    "module_path",
    "option_env",
    "panic",
    "print",
    "println",
    "stringify",
    "thread_local",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
];

pub fn start(request: &Request) -> syn::Result<TokenStream> {
    let items = skim::items(request.item.clone());
    let refuse = |site: Site, message: &str| {
        let (error, item) = (
            Diagnostic::new(site, message).to_compile_error(),
            for_host(request.item.clone()),
        );
        Ok(quote!(#error #item))
    };
    let [item] = &items[..] else {
        return refuse(Span::call_site().into(), "`#[device]` goes on one item");
    };
    let site = item
        .ident
        .as_ref()
        .map_or(Span::call_site(), |ident| ident.span())
        .into();
    match item.kind {
        _ if !request.arguments.is_empty() => refuse(
            Site::of(&request.arguments),
            "`#[device]` takes no arguments",
        ),
        Kind::Fn if is_method(item) => refuse(
            site,
            "a method cannot be marked by itself; put its `impl` and its type in a `#[device] mod`",
        ),
        Kind::Fn | Kind::Const | Kind::Adt | Kind::Alias => {
            let misplaced = super::misplaced_attributes(&request.item);
            let (item, rest) = (for_host(request.item.clone()), resume(request));
            Ok(quote!(#misplaced #item #rest))
        }
        Kind::Mod if item.braces().is_some() => Ok(item.with_contents(module(item))),
        Kind::Mod => refuse(
            site,
            "a `#[device] mod` must be written inline, between braces",
        ),
        Kind::Impl | Kind::Trait => refuse(
            Span::call_site().into(),
            "an `impl` cannot be found from its type's name; put it, its type and its trait in a `#[device] mod`",
        ),
        Kind::Static => refuse(
            site,
            "device code cannot reach a `static`; make it a `const`, or pass it as an argument",
        ),
        _ => refuse(
            site,
            "`#[device]` goes on a `fn`, `const`, `struct`, `enum`, `type` or inline `mod`",
        ),
    }
}

fn is_method(item: &RawItem) -> bool {
    let signature = syn::parse2::<syn::ItemFn>(item.with_contents(TokenStream::new()));
    signature.is_ok_and(|function| function.sig.receiver().is_some())
}

/// The contents of a marked module. Its callbacks run inside it, where its own imports apply.
fn module(module: &RawItem) -> TokenStream {
    let (mut kept, mut unit) = (TokenStream::new(), TokenStream::new());
    for mut member in module.members() {
        if member.has_attribute("kernel") {
            kept.extend(member.stream());
            continue;
        }
        member.remove_attribute("device");
        match member.kind {
            // A module inside is a unit of its own.
            Kind::Mod if member.braces().is_some() && !member.has_attribute("cfg") => {
                let (sarek, member) = (sarek(), member.stream());
                kept.extend(quote!(#[#sarek::device] #member));
            }
            Kind::Mod | Kind::Other => kept.extend(member.stream()),
            _ => {
                kept.extend((!waits(&member)).then(|| for_host(member.stream())));
                unit.extend(member.stream());
            }
        }
    }
    kept.extend(super::misplaced_attributes(&unit));
    kept.extend(resume(&Request {
        marked: Marked::Module,
        arguments: TokenStream::new(),
        item: unit,
        answers: Vec::new(),
    }));
    kept
}

/// Whether an item is written out only in the last round, so that an error can be planted in it.
/// Any other is written at once, and a copy of it takes the error.
fn waits(item: &RawItem) -> bool {
    matches!(item.kind, Kind::Impl | Kind::Trait)
}

pub fn resume(request: &Request) -> TokenStream {
    let items = skim::items(request.item.clone());
    let mut home = Home::new(request, items.clone());
    if let Err(calls) = super::check(&mut home, request) {
        return calls;
    }

    let program = &home.program;
    let named: Vec<_> = program
        .top_level(home.unit)
        .into_iter()
        .filter_map(|def| program.def(def).raw.clone())
        .collect();
    let (clashing, named): (Vec<_>, Vec<_>) = named
        .into_iter()
        .partition(|item| STD_MACROS.contains(&&*item.name()));
    for item in clashing
        .iter()
        .filter(|item| item.public || request.marked == Marked::Device)
    {
        let message = format!(
            "a device item also defines a macro of its name, which would hide std's `{}!`; rename it",
            item.name()
        );
        program.error(Site::of(&item.ident), message);
    }
    let checks = (!program.has_errors()).then(|| assumptions::checks(&home, request.marked));
    let id = unit_id(request);
    let units = (!program.has_errors()).then(|| {
        let own = Payload::new(&id, request.item.clone(), &program.links(home.unit));
        [own]
            .into_iter()
            .chain(home.dependencies.values().cloned())
            .collect::<Vec<_>>()
    });
    let errors = Errors::take(&home);
    let mut expansion: TokenStream = [errors.certain()].into_iter().chain(checks).collect();
    for item in &items {
        match (errors.plant(item.stream()).map(for_host), waits(item)) {
            (planted, true) => expansion.extend(planted.unwrap_or_else(|| for_host(item.stream()))),
            (Some(copy), false) => {
                expansion.extend(quote!(#[allow(unused)] const _: () = { #copy };))
            }
            (None, false) => {}
        }
    }
    for item in &named {
        expansion.extend(
            item.ident
                .as_ref()
                .map(|name| link::export(&id, name, &item.visibility(), units.as_deref())),
        );
        if item.kind == Kind::Adt {
            expansion
                .extend(syn::parse2(item.stream()).map(|input| element::derive(&input, &sarek())));
        }
    }
    expansion
}

/// A name for the unit that no other has, in this crate or another, and that the next build of the
/// same source gives again.
fn unit_id(request: &Request) -> String {
    static EXPANSIONS: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());
    let mut hasher = DefaultHasher::new();
    for variable in [
        "CARGO_MANIFEST_DIR",
        "CARGO_PKG_VERSION",
        "CARGO_CRATE_NAME",
    ] {
        std::env::var_os(variable).hash(&mut hasher);
    }
    let span = request
        .item
        .clone()
        .into_iter()
        .last()
        .map_or(Span::call_site(), |token| token.span());
    (span.file(), span.start().line, span.start().column).hash(&mut hasher);
    // One `macro_rules!` can write many items from the same place.
    let mut expansions = EXPANSIONS
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner);
    let count = expansions.entry(hasher.finish()).or_default();
    *count += 1;
    format!("{:016x}_{count}", hasher.finish())
}

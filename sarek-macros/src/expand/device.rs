//! Expands `#[device]`: the item as the user wrote it, and a macro that answers for it.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::confirm::{self, copies};
use super::errors::Errors;
use super::{assumptions, element, host, identity, sarek, stages};
use crate::link::{self, Export, LocalUnit, Payload, Request, Stage, UnitKind};
use crate::syntax::unroll::for_host;
use crate::syntax::{
    DefKind, Diagnostic, RawItem, Site, helper_attributes, std_paths, unsupported,
};
use crate::typeck::TyCtxt;

/// Each item's macro holds its whole module. rustc takes about a gigabyte for this many tokens.
const MAX_COPIED_TOKENS: usize = 10_000_000;

/// A module with no more items than this is not worth counting.
const FEW_ITEMS: usize = 32;

pub fn start(request: &Request) -> TokenStream {
    let items = RawItem::split(request.item.clone());
    let refuse = |site: Site, message: &str| {
        let (error, item) = (
            Diagnostic::new(site, message).to_compile_error(),
            for_host(request.item.clone()),
        );
        quote!(#error #item)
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
        DefKind::Fn if is_method(item) => refuse(
            site,
            "a method cannot be marked by itself; put `#[device]` on its `impl`",
        ),
        DefKind::Mod if item.braces().is_some() => {
            let error = helper_attributes(item)
                .err()
                .map(|error| error.to_compile_error());
            let contents =
                link::module_contents(item).unwrap_or_else(|error| error.to_compile_error());
            let request = Request::new(
                UnitKind::Module,
                Stage::Expanding(0),
                TokenStream::new(),
                contents,
            );
            // Its callbacks run inside it, where its own imports apply.
            let item = item.with_contents(stages::expand_device(&request, 0));
            quote!(#error #item)
        }
        DefKind::Mod => refuse(
            site,
            &format!(
                "an attribute cannot see a module's file; write `mod {0} {{ include!(\"{0}.rs\"); }}`",
                item.name()
            ),
        ),
        DefKind::Static => refuse(
            site,
            "device code cannot reach a `static` that can change; pass its value as an argument",
        ),
        DefKind::Other if item.keyword().to_string() == "union" => {
            refuse(site, unsupported::UNIONS)
        }
        DefKind::Use | DefKind::Other if !is_macro(item) => refuse(
            site,
            "`#[device]` goes on a `fn`, `const`, `static`, `struct`, `enum`, `type`, `trait`, `impl`, `mod` or macro",
        ),
        _ => stages::expand_device(request, 0),
    }
}

/// Whether the item defines or calls a macro.
fn is_macro(item: &RawItem) -> bool {
    syn::parse2::<syn::ItemMacro>(item.stream()).is_ok()
}

fn is_method(item: &RawItem) -> bool {
    let signature = syn::parse2::<syn::ItemFn>(item.with_contents(TokenStream::new()));
    signature.is_ok_and(|function| function.sig.receiver().is_some())
}

/// Starts to link a unit whose macros have been expanded, perhaps with an `error`.
pub fn link(kind: UnitKind, items: TokenStream, error: Option<Diagnostic>) -> TokenStream {
    let stray = (kind == UnitKind::Device).then(|| stray_impl(&RawItem::split(items.clone())));
    let stray = stray.flatten();
    // In an editor, tokens may have no positions, and so no group.
    if stray.is_some() && !link::is_compiling() {
        return RawItem::split(items)
            .iter()
            .filter(|item| waits(item))
            .map(|item| for_host(item.stream()))
            .collect();
    }
    resume(&Request {
        error: error.or(stray),
        ..Request::new(kind, Stage::Linking, TokenStream::new(), items)
    })
}

/// The error for an `impl` that no user of a type or a trait would learn of.
fn stray_impl(items: &[RawItem]) -> Option<Diagnostic> {
    let is_named =
        |item: &RawItem| matches!(item.kind, DefKind::Adt | DefKind::Alias | DefKind::Trait);
    let stray = items
        .iter()
        .find(|item| item.kind == DefKind::Impl && !item.is_host_impl(&[]));
    let message = "a `#[device] impl` stands beside its `#[device]` type or trait; if a macro writes it, mark that macro and its call instead";
    let stray = stray.filter(|_| !items.iter().any(is_named))?;
    Some(Diagnostic::new(stray.keyword().span(), message))
}

/// Whether an item is written out only in the last round, so that an error or a check can be planted
/// in it. Any other is written at once, and a copy of it takes those.
pub fn waits(item: &RawItem) -> bool {
    matches!(item.kind, DefKind::Impl | DefKind::Trait)
}

/// Whether rustc can hold a copy of `units` for each of a module's items. Reports it if not.
fn fits(tcx: &TyCtxt, items: usize, units: &[Payload]) -> bool {
    fn count(tokens: TokenStream) -> usize {
        let counts = tokens.into_iter().map(|token| match token {
            TokenTree::Group(group) => 1 + count(group.stream()),
            _ => 1,
        });
        counts.sum()
    }
    if items <= FEW_ITEMS {
        return true;
    }
    let tokens = count(quote!(#(#units)*));
    if items * tokens > MAX_COPIED_TOKENS {
        let message = format!(
            "this module has {items} items, and {tokens} tokens with what it uses, and their \
             product is at most {MAX_COPIED_TOKENS}; split it into smaller modules"
        );
        tcx.error(Span::call_site(), message);
    }
    !tcx.has_errors()
}

pub fn resume(request: &Request) -> TokenStream {
    let items = RawItem::split(request.item.clone());
    let mut local = LocalUnit::new(request, items.clone());
    if let Err(calls) = super::check(&mut local, request) {
        return calls;
    }

    let tcx = &local.tcx;
    let named: Vec<_> = tcx
        .top_level(local.unit)
        .into_iter()
        .filter_map(|def| tcx.def(def).raw.clone())
        .collect();
    let (clashing, named): (Vec<_>, Vec<_>) = named
        .into_iter()
        .partition(|item| std_paths::MACROS.contains(&&*item.name()));
    for item in clashing
        .iter()
        .filter(|item| item.public || request.kind == UnitKind::Device)
    {
        let message = format!(
            "a device item also defines a macro of its name, which would hide std's `{}!`; rename it",
            item.name()
        );
        tcx.error(Site::of(&item.ident), message);
    }
    let id = link::unit_id(&request.item);
    tcx.name_unit(local.unit, &id);
    let checks = (!tcx.has_errors()).then(|| assumptions::checks(&local));
    let declare = |request: &Request| {
        Some(LocalUnit::new(
            request,
            RawItem::split(request.item.clone()),
        ))
    };
    let confirmation = (!tcx.has_errors()).then(|| confirm::confirm(&local, request, declare));
    let units = (!tcx.has_errors()).then(|| {
        let (links, is_module) = (tcx.links(local.unit), tcx.is_module(local.unit));
        let own = Payload::new(&id, request.item.clone(), &links, is_module);
        [own]
            .into_iter()
            .chain(local.dependencies.values().cloned())
            .collect::<Vec<_>>()
    });
    let units = units.filter(|units| fits(tcx, named.len(), units));
    let confirmation = confirmation.filter(|_| !tcx.has_errors());
    let mut expansion = match confirmation {
        Some(confirmation) => with_checks(&local, &items, confirmation),
        None => with_errors(&Errors::take(&local), &items),
    };
    expansion.extend(checks);
    for item in &named {
        let (Some(name), visibility) = (&item.ident, item.visibility()) else {
            continue;
        };
        let witness = Export::find(name, &visibility);
        let (witness, units) = (witness.as_ref(), units.as_deref());
        expansion.extend(link::export(&id, name, &visibility, witness, units));
        let second = format_ident!("{}", link::unique_alias(&id, &item.name()));
        // rustc finds a lone name ambiguous if it hides a glob's, and `self::` does not reach a block.
        let (path, confirmation) = if request.kind == UnitKind::Module || link::is_in_module(item) {
            (
                quote!(self::#name),
                quote!(#[allow(unused_imports, deprecated)] use self::#second as _;),
            )
        } else {
            (quote!(#name), TokenStream::new())
        };
        expansion.extend(quote! {
            #[doc(hidden)]
            #[allow(unused_imports, unreachable_pub, deprecated)]
            #visibility use #path as #second;
            #confirmation
        });
        expansion.extend(witness.and_then(|witness| identity::export(witness, &second, item.kind)));
        if item.kind == DefKind::Adt
            && let Ok(input) = syn::parse2(item.stream())
        {
            expansion.extend([element::derive(&input, &sarek()), host::derive(&input)]);
        }
    }
    expansion
}

/// The items that have waited, and the checks of every item's lookups.
fn with_checks(
    local: &LocalUnit,
    items: &[RawItem],
    confirmation: confirm::Confirmation,
) -> TokenStream {
    let edited = confirmation
        .edited
        .map(|request| RawItem::split(request.item));
    let mut expansion = confirmation.items;
    for (at, item) in items.iter().enumerate() {
        let copy = edited.as_ref().map_or(item, |edited| &edited[at]);
        let written = match local.tcx.declared_from(local.unit, at) {
            Some(def) if waits(item) => Some(copies::container(&local.tcx, def, item, copy)),
            None if waits(item) => Some(item.stream()),
            None => None,
            Some(_) => edited.as_ref().and_then(|_| copies::top_level(item, copy)),
        };
        expansion.extend(written.map(for_host));
    }
    expansion
}

/// The items that have waited, and the errors.
fn with_errors(errors: &Errors, items: &[RawItem]) -> TokenStream {
    let mut expansion = errors.certain();
    for item in items {
        let written = match errors.plant(item.stream()) {
            planted if waits(item) => Some(planted.unwrap_or_else(|| item.stream())),
            planted => planted.map(copies::beside),
        };
        expansion.extend(written.map(for_host));
    }
    expansion
}

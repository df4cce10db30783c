//! The two stages before a unit is linked: its macros are expanded, and the items that need each
//! other are joined into one unit.
//!
//! The host gets an item as the user wrote it wherever it can, so rustc expands those macros itself.
//! But an `impl` or a trait takes checks among its members, so the host gets Sarek's expansion of it.
//!
//! A module's items are written in their order, up to the first that has a question for rustc. So a
//! macro's name is asked about where it is used, among the same `macro_rules!` definitions.

use proc_macro2::TokenStream;
use quote::quote;

use super::device::{self, waits};
use super::{kernel, sarek};
use crate::link::{self, Group, Request, Stage, UnitKind};
use crate::syntax::macros::Expander;
use crate::syntax::unroll::for_host;
use crate::syntax::{DefKind, RawItem};

/// Expands a kernel's macros, and goes on to compile it.
pub fn expand_kernel(request: &Request) -> syn::Result<TokenStream> {
    let items = RawItem::split(request.item.clone());
    let mut expander = Expander::new(&items, &request.answers, link::this_crate());
    let expanded = items.first().and_then(|item| expander.item(item, true));
    if !expander.questions.is_empty() {
        return Ok(request.ask_for_expansion(&expander.questions, 0));
    }
    let function = expanded.map(|items| items.iter().map(RawItem::stream).collect());
    let next = Request {
        error: expander.error,
        ..Request::new(
            request.kind,
            Stage::Linking,
            request.arguments.clone(),
            function.unwrap_or(request.item.clone()),
        )
    };
    kernel::start(&next, request)
}

/// Expands a device item or a module's contents. Earlier rounds have written `written` of the items.
pub fn expand_device(request: &Request, written: usize) -> TokenStream {
    let members = RawItem::split(request.item.clone());
    let mut expander = Expander::new(&members, &request.answers, link::this_crate());
    let (mut host, mut unit) = (TokenStream::new(), TokenStream::new());
    let mut first_waiting = None;
    // Whether an item that is not written yet may define macros.
    let mut is_blocked = false;
    for (at, member) in members.iter().enumerate() {
        let for_host = if is_blocked {
            host_form(member)
        } else {
            expand_member(&mut expander, member, request.kind, &mut unit)
        };
        if !expander.questions.is_empty() {
            first_waiting = first_waiting.or(Some(at));
            is_blocked |= matches!(member.kind, DefKind::Mod | DefKind::Other);
        }
        // A macro's path may need any of the imports.
        let is_due = match member.kind {
            DefKind::Use => request.answers.is_empty(),
            _ => at >= written && first_waiting.is_none(),
        };
        host.extend(is_due.then_some(for_host));
    }
    if let Some(written) = first_waiting {
        host.extend(request.ask_for_expansion(&expander.questions, written));
        return host;
    }
    host.extend(super::misplaced_attributes(&unit));
    let group = members.first().filter(|_| request.kind == UnitKind::Device);
    host.extend(match group.and_then(Group::of) {
        Some(group) => {
            let error = expander.error.map(|error| error.to_compile_error());
            let joining = group.join(unit);
            quote!(#error #joining)
        }
        None => device::link(request.kind, unit, expander.error),
    });
    host
}

/// Goes on with the items of a group, once each has handed over its own.
pub fn join(request: &Request) -> TokenStream {
    let (marker, unit) = Group::joined(request);
    let rest = device::link(UnitKind::Device, unit, None);
    quote!(#marker #rest)
}

/// Adds the device code that `member` expands to to `unit`, and returns what the host gets now.
fn expand_member(
    expander: &mut Expander,
    member: &RawItem,
    kind: UnitKind,
    unit: &mut TokenStream,
) -> TokenStream {
    let is_alone = kind == UnitKind::Device;
    if !(expander.is_device_code(member) || is_alone && waits(member)) {
        expander.pass(member);
        return host_form(member);
    }
    let expanded = expander.item(member, is_alone || member.has_attribute("device"));
    let allow = expanded.is_some().then(|| {
        quote! {
            #[allow(
                unused_braces, unused_parens, non_shorthand_field_patterns, nonstandard_style,
                redundant_semicolons, clippy::all, clippy::pedantic, clippy::nursery
            )]
        }
    });
    let items = expanded.unwrap_or_else(|| vec![member.clone()]);
    let is_device_code = |item: &RawItem| {
        (item.kind != DefKind::Other || item.union_name().is_some())
            && (member.kind != DefKind::Other || expander.is_device_code(item))
    };
    let is_ours = |item: &RawItem| {
        is_device_code(item) && waits(item)
            || item.kind == DefKind::Mod
            || item.has_attribute("device")
    };
    let runs_expansion =
        waits(member) || member.kind == DefKind::Other && items.iter().any(is_ours);
    let mut host = TokenStream::new();
    for item in &items {
        let mut unmarked = item.clone();
        unmarked.remove_attribute("device");
        if is_device_code(item) && waits(item) {
            unit.extend(allow.clone());
        } else if runs_expansion {
            host.extend(allow.clone().filter(|_| item.kind != DefKind::Other));
            host.extend(host_form(item));
        }
        unit.extend(is_device_code(item).then(|| unmarked.stream()));
    }
    if runs_expansion {
        host
    } else {
        host_form(member)
    }
}

/// An item as rustc gets it.
fn host_form(item: &RawItem) -> TokenStream {
    if item.has_attribute("kernel") {
        return item.stream();
    }
    let is_marked = item.has_attribute("device");
    let mut item = item.clone();
    item.remove_attribute("device");
    match item.kind {
        // A module inside is a unit of its own.
        DefKind::Mod if item.braces().is_some() && (is_marked || !item.has_attribute("cfg")) => {
            let (sarek, module) = (sarek(), item.stream());
            quote!(#[#sarek::device] #module)
        }
        DefKind::Mod => item.stream(),
        _ if item.macro_name().is_some() => link::answering_macro(&item),
        _ => for_host(item.stream()),
    }
}

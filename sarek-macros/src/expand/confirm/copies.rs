//! Writes edited bodies where rustc checks their types and never runs them.
//!
//! The host runs the user's own tokens. An edited body needs the same generic parameters and the
//! same `Self`, so where its copy stands depends on the item:
//!
//! | Item | Its copy |
//! |---|---|
//! | at the top of a unit | the same item, inside a `const _` |
//! | a member of a trait, or of an inherent `impl` | the member's [proxy](super::proxies) |
//! | a member of a trait's `impl`, which can have no others | a dead branch in the member itself |

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::{allow_lints, proxies, support};
use crate::ids::DefId;
use crate::syntax::ast::{ItemKind, Type, TypeKind};
use crate::syntax::{DefKind, RawItem};
use crate::typeck::TyCtxt;

/// A block that holds an edited body. What follows a `loop {}` is not borrow-checked.
pub fn dead_block(edited: &dyn quote::ToTokens) -> TokenStream {
    let allow = allow_lints();
    let support = support(Span::call_site());
    quote!({ #allow { use #support::{Place as _, Shared as _}; loop {}; #edited } })
}

/// The copy of a function, a constant or a type at the top of a unit, if it has been edited.
pub fn top_level(original: &RawItem, edited: &RawItem) -> Option<TokenStream> {
    let copy = match edited.kind {
        _ if !differ(original, edited) => return None,
        DefKind::Fn => {
            // An attribute such as `no_mangle` may stand only once.
            let mut function = edited.clone();
            function.tokens.drain(..2 * edited.attributes().count());
            function.with_contents(dead_block(&edited.braces()))
        }
        DefKind::Const => with_dead_value(original, edited),
        _ => edited.stream(),
    };
    Some(beside(copy))
}

/// A copy of an item that takes no name and gets no lints.
pub fn beside(copy: TokenStream) -> TokenStream {
    let allow = allow_lints();
    quote!(#allow const _: () = { #copy };)
}

/// A trait or an `impl`, with its proxies and the copies of its members.
pub fn container(tcx: &TyCtxt, def: DefId, original: &RawItem, edited: &RawItem) -> TokenStream {
    let is_trait_impl = tcx.impl_trait_ref(def).is_some();
    let allow = allow_lints();
    let mut contents = TokenStream::new();
    for (member, copy) in std::iter::zip(original.members(), edited.members()) {
        let id = tcx
            .member(def, &member.name())
            .filter(|_| !member.has_attribute("cfg"));
        let is_edited = differ(&member, &copy);
        match id {
            Some(id) if is_trait_impl && is_edited => {
                contents.extend(in_place(tcx, id, &member, &copy))
            }
            Some(id) if !is_trait_impl && member.kind != DefKind::Alias => {
                let proxy = if is_edited {
                    edited_proxy(tcx, id, &member, &copy)
                } else {
                    proxies::are_needed(tcx, def)
                        .then(|| proxies::forwarding(tcx, id, &member))
                        .flatten()
                };
                contents.extend(member.stream());
                contents.extend(proxy.map(|proxy| quote!(#[doc(hidden)] #allow #proxy)));
            }
            _ => contents.extend(copy.stream()),
        }
    }
    edited.with_contents(contents)
}

fn edited_proxy(
    tcx: &TyCtxt,
    id: DefId,
    original: &RawItem,
    edited: &RawItem,
) -> Option<TokenStream> {
    match edited.kind {
        DefKind::Fn if edited.braces().is_some() => {
            let signature = proxies::signature(tcx, id, edited)?;
            let body = dead_block(&edited.braces());
            let visibility = edited.visibility();
            Some(quote!(#visibility #signature #body))
        }
        DefKind::Const if value(edited).is_some() => {
            let item: syn::TraitItemConst = syn::parse2(edited.without_visibility()).ok()?;
            let proxy = format_ident!("{}", proxies::name(tcx, id));
            let ty = item.ty;
            let visibility = edited.visibility();
            let value = dead_value(original, edited)?;
            Some(quote!(#visibility const #proxy: #ty = #value;))
        }
        _ => proxies::forwarding(tcx, id, edited),
    }
}

/// A member of a trait's `impl`, which runs its original body.
fn in_place(tcx: &TyCtxt, id: DefId, original: &RawItem, edited: &RawItem) -> TokenStream {
    match (&tcx.item(id).kind, original.braces(), edited.braces()) {
        (ItemKind::Fn(function), Some(body), Some(copy)) => {
            // Two copies of a closure have two types, and `impl Trait` stands for one.
            let dead = if is_opaque(&function.output) {
                dead_block(&quote!(let _ = || { #copy };))
            } else {
                dead_block(&quote!(return { #copy };))
            };
            let allow = allow_lints();
            let statements = body.stream();
            edited.with_contents(quote!(#allow if false #dead; { #statements }))
        }
        (ItemKind::Const(..), ..) => with_dead_value(original, edited),
        _ => edited.stream(),
    }
}

fn is_opaque(ty: &Type) -> bool {
    matches!(ty.kind, TypeKind::Opaque(_)) || ty.children().into_iter().any(is_opaque)
}

/// The edited constant, which has the original's value.
fn with_dead_value(original: &RawItem, edited: &RawItem) -> TokenStream {
    match (value(edited), dead_value(original, edited)) {
        (Some((head, _)), Some(value)) => {
            let allow = allow_lints();
            quote!(#allow #(#head)* = #value;)
        }
        _ => edited.stream(),
    }
}

/// The original's value, with the edited one in a dead branch.
fn dead_value(original: &RawItem, edited: &RawItem) -> Option<TokenStream> {
    let ((_, value), (_, copy)) = (value(original)?, value(edited)?);
    let dead = dead_block(&quote!((#(#copy)*)));
    Some(quote!(if false #dead else { #(#value)* }))
}

/// A constant's tokens before its `=`, and those between that and its `;`.
fn value(constant: &RawItem) -> Option<(&[TokenTree], &[TokenTree])> {
    let is_equals =
        |token: &TokenTree| matches!(token, TokenTree::Punct(punct) if punct.as_char() == '=');
    let (_, tokens) = constant.tokens.split_last()?;
    let at = tokens.iter().position(is_equals)?;
    Some((&tokens[..at], &tokens[at + 1..]))
}

fn differ(original: &RawItem, edited: &RawItem) -> bool {
    original.stream().to_string() != edited.stream().to_string()
}

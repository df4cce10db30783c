//! Has rustc confirm that the picked member is a candidate: its trait is in scope, and its `impl`
//! applies.
//!
//! Each member of a device trait, and of an inherent `impl` with bounds, has a hidden *proxy* with
//! the same signature and a unique name. A copy of the call uses that name, which has no other
//! candidate:
//!
//! ```text
//! trait Shape { fn area(&self) -> f32;  fn area_in_device_code_3fa2(&self) -> f32 { … } }
//! shape.area()   =>   shape.area_in_device_code_3fa2()
//! ```

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::{generated_at, refuse};
use crate::db::InScope;
use crate::ids::DefId;
use crate::link;
use crate::syntax::{DefKind, RawItem};
use crate::typeck::{Head, Pick, PickKind, Ty, TyCtxt};

/// The name to use in a copy of the call, unless the member is certain to be a candidate.
pub fn name_for(tcx: &TyCtxt, pick: &Pick) -> Option<Ident> {
    let container = tcx.def(pick.member).parent?;
    let has_bounds = |id: DefId| !tcx.bounds(id).is_empty();
    let is_certain = match pick.kind {
        _ if container.in_library() => true,
        PickKind::Bound => true,
        PickKind::Inherent => !has_bounds(container),
        PickKind::Trait(id) => {
            let implements = |block: &DefId| {
                tcx.impl_trait_ref(*block)
                    .is_some_and(|holds| holds.item == id)
            };
            let users = tcx.local_impls().into_iter();
            pick.in_scope == InScope::Certain && !users.filter(implements).any(has_bounds)
        }
    };
    if is_certain {
        return None;
    } else if !tcx.is_block_local(container) {
        return Some(Ident::new(
            &name(tcx, pick.member),
            generated_at(pick.name.span()),
        ));
    }
    // An item in a body has no proxies, so only a proof will do.
    if pick.in_scope != InScope::Certain || !pick.is_proved {
        let why = "Sarek cannot tell whether this method's `impl` applies here";
        refuse(tcx, pick, why);
    }
    None
}

/// The name of a member's proxy.
pub fn name(tcx: &TyCtxt, member: DefId) -> String {
    let member = tcx.def(member);
    let container = member.parent.expect("a member has a container");
    let unit = tcx.unit_id(member.unit).unwrap_or_default();
    let place = link::place_of(&unit);
    let position = tcx.position_in_unit(container).unwrap_or_default();
    format!("{}_in_device_code_{place}_{position}", member.name)
}

/// Whether other units may call this container's members by their proxies' names.
pub fn are_needed(tcx: &TyCtxt, container: DefId) -> bool {
    tcx.def(container).kind == DefKind::Trait || !tcx.bounds(container).is_empty()
}

/// A proxy that stands for the member itself, since it has no body to check.
pub fn forwarding(tcx: &TyCtxt, member: DefId, raw: &RawItem) -> Option<TokenStream> {
    let container = tcx.def(member).parent?;
    let proxy = format_ident!("{}", name(tcx, member));
    let own = &raw.ident;
    let visibility = raw.visibility();
    let owner = match tcx
        .def(container)
        .raw
        .as_ref()
        .filter(|raw| raw.kind == DefKind::Trait)
    {
        Some(declaration) => {
            let item: syn::ItemTrait =
                syn::parse2(declaration.with_contents(TokenStream::new())).ok()?;
            let name = &item.ident;
            let (_, arguments, _) = item.generics.split_for_impl();
            quote!(<Self as #name #arguments>)
        }
        None => quote!(Self),
    };
    if raw.kind == DefKind::Const {
        let ty = syn::parse2::<syn::TraitItemConst>(raw.without_visibility())
            .ok()?
            .ty;
        return Some(quote!(#visibility const #proxy: #ty = #owner::#own;));
    }
    let mut signature = signature(tcx, member, raw)?;
    let mut arguments = Vec::new();
    for (at, input) in signature.inputs.iter_mut().enumerate() {
        arguments.push(match input {
            syn::FnArg::Receiver(syn::Receiver { self_token, .. }) => quote!(#self_token),
            syn::FnArg::Typed(typed) => {
                let argument = format_ident!("__sarek_argument_{at}");
                *typed.pat = syn::Pat::Verbatim(quote!(#argument));
                quote!(#argument)
            }
        });
    }
    let generics = signature
        .generics
        .params
        .iter()
        .filter_map(|param| match param {
            syn::GenericParam::Type(syn::TypeParam { ident, .. })
            | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => Some(ident),
            syn::GenericParam::Lifetime(_) => None,
        });
    Some(quote!(#visibility #signature { #owner::#own::<#(#generics),*>(#(#arguments),*) }))
}

/// The signature of a function's proxy.
pub fn signature(tcx: &TyCtxt, member: DefId, raw: &RawItem) -> Option<syn::Signature> {
    let mut signature = match raw.braces() {
        Some(_) => {
            syn::parse2::<syn::ItemFn>(raw.with_contents(TokenStream::new()))
                .ok()?
                .sig
        }
        None => syn::parse2::<syn::ForeignItemFn>(raw.stream()).ok()?.sig,
    };
    signature.ident = format_ident!("{}", name(tcx, member));
    // Only a required method may take or return a `Self` that could be unsized.
    let types = tcx.signature(member);
    if raw.braces().is_none() && types.inputs.iter().chain([&types.output]).any(holds_self) {
        let clause = signature.generics.make_where_clause();
        clause
            .predicates
            .push(syn::parse_quote!(Self: ::core::marker::Sized));
    }
    Some(signature)
}

/// Whether a type in a trait holds a `Self` by value.
fn holds_self(ty: &Ty) -> bool {
    ty.head == Head::Param(0) || ty.head == Head::Tuple && ty.args().iter().any(holds_self)
}

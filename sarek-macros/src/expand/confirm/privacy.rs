//! Has rustc confirm that a member or a field without a plain `pub` is visible where it is used.
//!
//! If it were not, rustc would look further: at traits, and through `Deref`. For each restricted
//! visibility that a unit has, it files an empty struct of that visibility in the
//! [registry](super::registry). To name that type where it is not visible is an error.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use super::registry::key;
use super::{generated_at, support};
use crate::ids::{DefId, UnitId};
use crate::link::LocalUnit;
use crate::syntax::DefKind;
use crate::syntax::ast::Name;
use crate::typeck::{Pick, PickKind, TyCtxt};

/// The structs that stand for the unit's visibilities.
pub fn markers(local: &LocalUnit) -> TokenStream {
    let tcx = &local.tcx;
    let mut visibilities = Vec::new();
    for id in tcx
        .contents(local.unit)
        .into_iter()
        .filter(|id| !tcx.is_block_local(*id))
    {
        let def = tcx.def(id);
        if def.kind == DefKind::Adt {
            let fields = restricted_fields(tcx, id).into_iter();
            visibilities.extend(fields.map(|(_, visibility)| visibility));
        } else if def.kind == DefKind::Impl && def.name.is_empty() {
            let members = tcx.members(id);
            visibilities.extend(members.iter().filter_map(|it| restriction(tcx, *it)));
        }
    }
    let distinct: BTreeMap<_, _> = visibilities
        .into_iter()
        .map(|tokens| (text(&tokens), tokens))
        .collect();
    let support = support(Span::call_site());
    let markers = distinct.iter().map(|(text, visibility)| {
        let key = key(tcx, local.unit, text, Span::call_site());
        quote! {{
            #visibility struct TheMemberThatDeviceCodeTakes;
            impl #support::Entry<TheMemberThatDeviceCodeTakes, ()> for #key {
                type Type = TheMemberThatDeviceCodeTakes;
            }
        }}
    });
    markers.collect()
}

/// The check for an inherent member that `owner` uses.
pub fn member(tcx: &TyCtxt, owner: DefId, pick: &Pick) -> Option<TokenStream> {
    let visibility = restriction(tcx, pick.member).filter(|_| pick.kind == PickKind::Inherent)?;
    check(tcx, owner, pick.member, &visibility, pick.name.span())
}

/// The check for a field of the struct `def` that `owner` uses.
pub fn field(
    tcx: &TyCtxt,
    owner: DefId,
    def: DefId,
    name: &str,
    span: Span,
) -> Option<TokenStream> {
    let fields = restricted_fields(tcx, def);
    let (_, visibility) = fields.iter().find(|(field, _)| **field == *name)?;
    check(tcx, owner, def, visibility, span)
}

fn check(
    tcx: &TyCtxt,
    owner: DefId,
    used: DefId,
    visibility: &TokenStream,
    span: Span,
) -> Option<TokenStream> {
    let unit: UnitId = tcx.def(used).unit;
    if unit == tcx.def(owner).unit || used.in_library() {
        return None;
    } else if tcx.is_block_local(used) {
        let message = "this is declared in the body of another item, and Sarek cannot tell whether it is visible here; make it `pub`";
        tcx.error(span, message);
        return None;
    }
    let span = generated_at(span);
    let support = support(span);
    let key = key(tcx, unit, text(visibility), span);
    Some(quote_spanned!(span=> let _: <#key as #support::Entry<_, ()>>::Type;))
}

/// A member's visibility, unless that is a plain `pub`.
fn restriction(tcx: &TyCtxt, member: DefId) -> Option<TokenStream> {
    let def = tcx.def(member);
    def.raw
        .as_ref()
        .filter(|raw| !raw.is_unrestricted())
        .map(|raw| raw.visibility())
}

fn restricted_fields(tcx: &TyCtxt, def: DefId) -> Vec<(Name, TokenStream)> {
    let adt = tcx.adt(def);
    let variants = adt.iter().flat_map(|adt| &adt.variants);
    variants.flat_map(|it| it.restricted.clone()).collect()
}

/// A visibility as text that no type's name can equal.
fn text(visibility: &TokenStream) -> String {
    format!("({visibility})").replace(' ', "")
}

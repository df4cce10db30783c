//! Has rustc confirm that a member or a field without a plain `pub` is visible where it is used.
//!
//! If it were not, rustc would look further: at traits, and through `Deref`. For each restricted
//! visibility that a unit has, it files an empty struct of that visibility in the
//! [registry](super::registry). To name that type where it is not visible is an error.

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use super::registry::key;
use super::{generated_at, parts};
use crate::ast::{ItemKind, Name};
use crate::infer::{Lookup, Origin};
use crate::link::Home;
use crate::parse::skim::Kind;
use crate::resolve::{DefId, Program, UnitId};
use crate::types::{Head, Ty};

/// The structs that stand for the unit's visibilities.
pub fn markers(home: &Home) -> TokenStream {
    let (program, mut visibilities) = (&home.program, Vec::new());
    for id in program
        .contents(home.unit)
        .into_iter()
        .filter(|id| !program.is_in_a_body(*id))
    {
        let def = program.def(id);
        if def.kind == Kind::Adt {
            visibilities.extend(
                restricted_fields(program, id)
                    .into_iter()
                    .map(|(_, visibility)| visibility),
            );
        } else if def.kind == Kind::Impl && def.name.is_empty() {
            visibilities.extend(
                program
                    .members(id)
                    .iter()
                    .filter_map(|member| restriction(program, *member)),
            );
        }
    }
    let distinct: BTreeMap<_, _> = visibilities
        .into_iter()
        .map(|tokens| (text(&tokens), tokens))
        .collect();
    let parts = parts(Span::call_site());
    let markers = distinct.iter().map(|(text, visibility)| {
        let key = key(program, home.unit, text, Span::call_site());
        quote! {{
            #visibility struct TheMemberThatDeviceCodeTakes;
            impl #parts::Entry<TheMemberThatDeviceCodeTakes, ()> for #key {
                type Type = TheMemberThatDeviceCodeTakes;
            }
        }}
    });
    markers.collect()
}

/// The check for an inherent member that `owner` uses.
pub fn member(program: &Program, owner: DefId, lookup: &Lookup) -> Option<TokenStream> {
    let visibility =
        restriction(program, lookup.member).filter(|_| lookup.origin == Origin::Inherent)?;
    check(
        program,
        owner,
        lookup.member,
        &visibility,
        lookup.name.span(),
    )
}

/// The check for a field of `ty`, or of what it points to, that `owner` uses.
pub fn field(
    program: &Program,
    owner: DefId,
    ty: &Ty,
    name: &str,
    span: Span,
) -> Option<TokenStream> {
    match ty.head {
        Head::Ref(_) => field(program, owner, ty.inner(), name, span),
        Head::Adt(def) => {
            let fields = restricted_fields(program, def);
            let (_, visibility) = fields.iter().find(|(field, _)| **field == *name)?;
            check(program, owner, def, visibility, span)
        }
        _ => None,
    }
}

fn check(
    program: &Program,
    owner: DefId,
    used: DefId,
    visibility: &TokenStream,
    span: Span,
) -> Option<TokenStream> {
    let unit: UnitId = program.def(used).unit;
    if unit == program.def(owner).unit || program.def(used).in_library {
        return None;
    } else if program.is_in_a_body(used) {
        let message = "this is declared in the body of another item, and Sarek cannot tell whether it is visible here; make it `pub`";
        program.error(span, message);
        return None;
    }
    let span = generated_at(span);
    let (parts, key) = (parts(span), key(program, unit, text(visibility), span));
    Some(quote_spanned!(span=> let _: <#key as #parts::Entry<_, ()>>::Type;))
}

/// A member's visibility, unless that is a plain `pub`.
fn restriction(program: &Program, member: DefId) -> Option<TokenStream> {
    let def = program.def(member);
    def.raw
        .as_ref()
        .filter(|raw| !raw.is_unrestricted())
        .map(|raw| raw.visibility())
}

fn restricted_fields(program: &Program, def: DefId) -> Vec<(Name, TokenStream)> {
    match &program.item(def).kind {
        ItemKind::Adt(adt) => adt
            .variants
            .iter()
            .flat_map(|variant| variant.restricted.clone())
            .collect(),
        _ => Vec::new(),
    }
}

/// A visibility as text that no type's name can equal.
fn text(visibility: &TokenStream) -> String {
    format!("({visibility})").replace(' ', "")
}

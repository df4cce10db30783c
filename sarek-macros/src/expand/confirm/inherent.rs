//! Has rustc confirm that no inherent member wins over the trait member that lookup chose.
//!
//! In a module with no trait in scope but a probe that every type implements, `Type::name` is the
//! probe's constant unless the type has an inherent `name`:
//!
//! ```text
//! trait Probe { const area: Absent<Self> = Absent::NEW; }
//! impl<T: ?Sized> Probe for T {}
//! no_inherent_member::<Shape<u32>, _>(<Shape<_>>::area);   // takes only an `Absent`
//! ```
//!
//! The probe needs some instance of the type. For a type whose bounds may admit none that has a name,
//! its own module *reserves* the names of its traits' members: it defines each as a private inherent
//! constant, so that an inherent member elsewhere is a duplicate.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};

use super::registry::{AnyInstance, TypePrinter, own_types};
use super::{generated_at, refuse, support};
use crate::ids::DefId;
use crate::link::LocalUnit;
use crate::syntax::DefKind;
use crate::syntax::ast::{self, Name};
use crate::typeck::{Head, InStd, Inherent, Pick, PickKind, TyCtxt};

const DERIVABLE: &[&str] = &["Clone", "Default", "Hash", "PartialEq", "PartialOrd", "Ord"];

/// The check for one lookup, if it needs any.
pub fn check(tcx: &TyCtxt, pick: &Pick) -> Option<TokenStream> {
    let PickKind::Trait(owner) = pick.kind else {
        return None;
    };
    let ty = &pick.subject;
    let name = ast::name(&pick.name);
    let printer = TypePrinter {
        tcx,
        span: generated_at(pick.name.span()),
    };
    let instances = match ty.head {
        _ if pick.inherent == Inherent::ForAnotherReceiver => return None,
        Head::Adt(def) if !def.in_library() => users_instances(printer, pick, def)?,
        Head::Dyn(def, _) if !def.in_library() => {
            let why = format!("Sarek cannot tell whether this `dyn` type has its own `{name}`");
            refuse(tcx, pick, &why);
            return None;
        }
        _ if tcx.std_inherent(ty, &name) == InStd::Stable => {
            let why = format!(
                "std gives this type its own `{name}`, which rustc may prefer and device code lacks"
            );
            refuse(tcx, pick, &why);
            return None;
        }
        // A later std may have more members than the table of names.
        Head::Prim(_) | Head::Str | Head::Slice | Head::Array | Head::Adt(_)
            if !owner.in_library() =>
        {
            printer.any_instance(ty)?
        }
        _ => return None,
    };
    Some(probe(pick, &instances))
}

/// The instances of a user's type to probe. `None` if there is no need, or the call is refused.
fn users_instances(printer: TypePrinter, pick: &Pick, def: DefId) -> Option<AnyInstance> {
    let tcx = printer.tcx;
    let name = ast::name(&pick.name);
    let instances = match pick.inherent {
        // Every inherent `impl` of such a type is in the same body.
        Inherent::NoneKnown if tcx.is_block_local(def) => return None,
        Inherent::NoneKnown if reserved(tcx, def).contains(&name) => return None,
        Inherent::NoneKnown => printer.any_instance(&pick.subject),
        _ => printer
            .exact(&pick.subject)
            .filter(|_| pick.is_settled)
            .map(|exact| AnyInstance {
                pattern: exact.clone(),
                instance: exact,
            }),
    };
    if instances.is_none() {
        let ty = &tcx.def(def).name;
        let why =
            format!("Sarek cannot tell whether rustc prefers an inherent `{ty}::{name}` here");
        refuse(tcx, pick, &why);
    }
    instances
}

fn probe(pick: &Pick, AnyInstance { pattern, instance }: &AnyInstance) -> TokenStream {
    let span = generated_at(pick.name.span());
    let name = Ident::new_raw(&ast::name(&pick.name), span);
    let support = support(span);
    quote_spanned! {span=> {
        #[no_implicit_prelude]
        mod probe {
            trait Probe {
                const #name: #support::Absent<Self> = #support::Absent::NEW;
            }
            impl<T: ?::core::marker::Sized> Probe for T {}
            fn probe() {
                #support::no_inherent_member::<#instance, _>(<#pattern>::#name);
            }
        }
    }}
}

/// The names that the module of a type with bounds reserves: those of the members of each trait that
/// it implements there, unless it has such an inherent member there too.
fn reserved(tcx: &TyCtxt, def: DefId) -> BTreeSet<Name> {
    let unit = tcx.def(def).unit;
    if !tcx.is_module(unit) || tcx.is_block_local(def) || tcx.bounds(def).is_empty() {
        return BTreeSet::new();
    }
    let mut impls = tcx.local_impls();
    impls.retain(|id| tcx.def(*id).unit == unit && tcx.type_of(*id).head == Head::Adt(def));
    let written = impls
        .iter()
        .filter_map(|id| Some(tcx.impl_trait_ref(*id)?.item));
    let derived = DERIVABLE.iter().filter(|name| tcx.derives(def, name));
    let names = |container: DefId| {
        let members = tcx
            .members(container)
            .to_vec()
            .into_iter()
            .map(|id| tcx.def(id));
        members
            .filter(|member| member.kind != DefKind::Alias)
            .map(|member| member.name.clone())
    };
    let traits = written.chain(derived.map(|name| tcx.library_item(name)));
    let inherent = impls.iter().filter(|id| tcx.impl_trait_ref(**id).is_none());
    let taken: BTreeSet<_> = inherent.copied().flat_map(names).collect();
    traits
        .flat_map(names)
        .filter(|name| !taken.contains(name))
        .collect()
}

/// The constants that reserve names for the unit's own types.
pub fn reservations(local: &LocalUnit) -> TokenStream {
    let reserve = |(def, item): (DefId, syn::DeriveInput)| {
        let span = generated_at(item.ident.span());
        let names = reserved(&local.tcx, def);
        let constants = names.iter().map(|name| Ident::new_raw(name, span));
        let name = &item.ident;
        let (generics, arguments, clause) = item.generics.split_for_impl();
        (!names.is_empty()).then(|| {
            quote! {{
                mod move_it_into_the_device_module {
                    use super::*;
                    impl #generics super::#name #arguments #clause {
                        #(const #constants: () = ();)*
                    }
                }
            }}
        })
    };
    own_types(local).into_iter().filter_map(reserve).collect()
}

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

use super::registry::{AnyInstance, Namer, own_types};
use super::{generated_at, parts, refuse};
use crate::ast::{self, ItemKind, Name};
use crate::infer::{Inherent, Lookup, Origin};
use crate::link::Home;
use crate::parse::skim::Kind;
use crate::resolve::std_names::InStd;
use crate::resolve::{DefId, Program};
use crate::types::Head;

const DERIVABLE: &[&str] = &["Clone", "Default", "PartialEq", "PartialOrd", "Ord"];

/// The check for one lookup, if it needs any.
pub fn check(program: &Program, lookup: &Lookup) -> Option<TokenStream> {
    let Origin::Trait(owner) = lookup.origin else {
        return None;
    };
    let (ty, name) = (&lookup.subject, ast::name(&lookup.name));
    let namer = Namer {
        program,
        span: generated_at(lookup.name.span()),
    };
    let instances = match ty.head {
        _ if lookup.inherent == Inherent::ForAnotherReceiver => return None,
        Head::Adt(def) if !program.def(def).in_library => users_instances(namer, lookup, def)?,
        _ if program.std_inherent(ty, &name) == InStd::Stable => {
            let why = format!(
                "std gives this type its own `{name}`, which rustc may prefer and device code lacks"
            );
            refuse(program, lookup, &why);
            return None;
        }
        // A later std may have more members than the table of names.
        Head::Prim(_) | Head::Str | Head::Slice | Head::Array | Head::Adt(_)
            if !program.def(owner).in_library =>
        {
            namer.any_instance(ty)?
        }
        _ => return None,
    };
    Some(probe(lookup, &instances))
}

/// The instances of a user's type to probe. `None` if there is no need, or the call is refused.
fn users_instances(namer: Namer, lookup: &Lookup, def: DefId) -> Option<AnyInstance> {
    let (program, name) = (namer.program, ast::name(&lookup.name));
    let instances = match lookup.inherent {
        // Every inherent `impl` of such a type is in the same body.
        Inherent::NotInSight if program.is_in_a_body(def) && !has_foreign_derive(program, def) => {
            return None;
        }
        Inherent::NotInSight if reserved(program, def).contains(&name) => return None,
        Inherent::NotInSight => namer.any_instance(&lookup.subject),
        _ => namer
            .exact(&lookup.subject)
            .filter(|_| lookup.is_settled)
            .map(|exact| AnyInstance {
                pattern: exact.clone(),
                instance: exact,
            }),
    };
    if instances.is_none() {
        let ty = &program.def(def).name;
        let why =
            format!("Sarek cannot tell whether rustc prefers an inherent `{ty}::{name}` here");
        refuse(program, lookup, &why);
    }
    instances
}

fn has_foreign_derive(program: &Program, def: DefId) -> bool {
    matches!(&program.item(def).kind, ItemKind::Adt(adt) if adt.has_foreign_derive)
}

fn probe(lookup: &Lookup, AnyInstance { pattern, instance }: &AnyInstance) -> TokenStream {
    let span = generated_at(lookup.name.span());
    let (name, parts) = (Ident::new_raw(&ast::name(&lookup.name), span), parts(span));
    quote_spanned! {span=> {
        #[no_implicit_prelude]
        mod probe {
            trait Probe {
                const #name: #parts::Absent<Self> = #parts::Absent::NEW;
            }
            impl<T: ?::core::marker::Sized> Probe for T {}
            fn probe() {
                #parts::no_inherent_member::<#instance, _>(<#pattern>::#name);
            }
        }
    }}
}

/// The names that the module of a type with bounds reserves: those of the members of each trait that
/// it implements there, unless it has such an inherent member there too.
fn reserved(program: &Program, def: DefId) -> BTreeSet<Name> {
    let unit = program.def(def).unit;
    if !program.is_module(unit) || program.is_in_a_body(def) || program.bounds(def).is_empty() {
        return BTreeSet::new();
    }
    let mut impls = program.impls();
    impls.retain(|id| program.def(*id).unit == unit && program.type_of(*id).head == Head::Adt(def));
    let written = impls
        .iter()
        .filter_map(|id| Some(program.implemented(*id)?.item));
    let derived = DERIVABLE.iter().filter(|name| program.derives(def, name));
    let names = |container: DefId| {
        let members = program
            .members(container)
            .to_vec()
            .into_iter()
            .map(|id| program.def(id));
        members
            .filter(|member| member.kind != Kind::Alias)
            .map(|member| member.name.clone())
    };
    let traits = written.chain(derived.map(|name| program.library_item(name)));
    let inherent = impls
        .iter()
        .filter(|id| program.implemented(**id).is_none());
    let taken: BTreeSet<_> = inherent.copied().flat_map(names).collect();
    traits
        .flat_map(names)
        .filter(|name| !taken.contains(name))
        .collect()
}

/// The constants that reserve names for the unit's own types.
pub fn reservations(home: &Home) -> TokenStream {
    let reserve = |(def, item): (DefId, syn::DeriveInput)| {
        let (span, names) = (
            generated_at(item.ident.span()),
            reserved(&home.program, def),
        );
        let constants = names.iter().map(|name| Ident::new_raw(name, span));
        let (name, (generics, arguments, clause)) = (&item.ident, item.generics.split_for_impl());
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
    own_types(home).into_iter().filter_map(reserve).collect()
}

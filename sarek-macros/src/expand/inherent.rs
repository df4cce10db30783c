//! Has rustc confirm that no inherent method, out of the macro's sight, wins over a trait's.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

use crate::ast::{ExprKind, ItemKind, Name};
use crate::infer::Meaning;
use crate::link::{Home, Marked};
use crate::parse::skim::Kind;
use crate::resolve::{DefId, Program};
use crate::types::{Head, Ty};

const DERIVABLE: &[&str] = &["Clone", "Default", "PartialEq", "PartialOrd", "Ord"];

/// The checks for the unit's own `types`, and for other types that it implements a trait for.
pub fn checks(home: &Home, types: &[(DefId, syn::DeriveInput)], marked: Marked) -> TokenStream {
    let (program, mut checks) = (&home.program, TokenStream::new());
    let blocks = program
        .impls()
        .into_iter()
        .filter(|block| program.def(*block).unit == home.unit);
    let implemented: Vec<_> = blocks
        .filter_map(|block| Some((block, program.implemented(block)?)))
        .collect();
    for (def, item) in types {
        let derived = DERIVABLE
            .iter()
            .filter(|name| program.derives(*def, name))
            .map(|name| program.library_item(name));
        let written = implemented
            .iter()
            .filter(|(_, holds)| holds.args[0].head == Head::Adt(*def))
            .map(|(_, holds)| holds.item);
        let names = assumed_absent(
            program,
            &program.type_of(*def),
            derived.chain(written),
            item.ident.span(),
        );
        match marked {
            _ if names.is_empty() => {}
            Marked::Module => checks.extend(reserve(item, &names)),
            _ => checks.extend(any_instance(item).map(|ty| probe(&ty, &names))),
        }
    }
    for (block, holds) in &implemented {
        let is_own = types
            .iter()
            .any(|(def, _)| holds.args[0].head == Head::Adt(*def));
        let header = program
            .def(*block)
            .raw
            .as_ref()
            .map(|raw| syn::parse2::<syn::ItemImpl>(raw.with_contents(TokenStream::new())));
        if let Some(Ok(header)) = header.filter(|_| !is_own)
            && header.generics.params.is_empty()
            && !holds.args[0].is_ref()
        {
            let names = assumed_absent(
                program,
                &holds.args[0],
                [holds.item].into_iter(),
                header.impl_token.span,
            );
            checks.extend(probe(&header.self_ty, &names));
        }
    }
    checks.extend(called_on_std_types(home));
    checks
}

/// The checks for calls of a user's trait on a number or a slice, which a generic `impl` may serve.
fn called_on_std_types(home: &Home) -> TokenStream {
    let (program, mut called) = (&home.program, BTreeMap::new());
    for typed in home.functions() {
        for expr in typed.body().value.descendants() {
            if let (ExprKind::Method(_, name, _), Meaning::Item(method, args)) =
                (&expr.kind, &typed.nodes[expr.id].meaning)
                && program
                    .def(*method)
                    .parent
                    .map(|owner| program.def(owner))
                    .is_some_and(|owner| owner.kind == Kind::Trait && !owner.in_library)
                && matches!(args[0].head, Head::Prim(_) | Head::Slice)
            {
                called.insert((args[0].clone(), *method), name.ident.span());
            }
        }
    }
    let check = |((ty, method), span): ((Ty, DefId), Span)| {
        let name = Ident::new_raw(
            &program.def(method).name,
            span.resolved_at(Span::call_site()),
        );
        let written = match ty.head {
            Head::Slice => quote!([()]),
            _ => {
                let prim = Ident::new(&ty.display(program, None), Span::call_site());
                quote!(::core::primitive::#prim)
            }
        };
        let absent = assumed_absent(program, &ty, program.def(method).parent.into_iter(), span);
        absent.contains(&name).then(|| probe(&written, &[name]))
    };
    called.into_iter().filter_map(check).collect()
}

/// The members of `traits` that `ty` is not known to have an inherent item for.
fn assumed_absent(
    program: &Program,
    ty: &Ty,
    traits: impl Iterator<Item = DefId>,
    span: Span,
) -> Vec<Ident> {
    let members = traits
        .flat_map(|owner| program.members(owner).to_vec())
        .map(|member| program.def(member));
    let names: BTreeSet<Name> = members
        .filter(|member| member.kind != Kind::Alias)
        .filter(|member| !(member.in_library && member.name.starts_with("__")))
        .map(|member| member.name.clone())
        .collect();
    let is_for_ty = |(container, _): &(DefId, DefId)| {
        let own = matches!(program.item(*container).kind, ItemKind::Impl(..))
            .then(|| program.type_of(*container).head);
        own.is_some_and(|own| {
            own == ty.head
                || matches!(
                    (own, ty.head),
                    (Head::Param(_), Head::Prim(_)) | (Head::Slice, Head::Array)
                )
        })
    };
    let is_users = matches!(ty.head, Head::Adt(def) if !program.def(def).in_library);
    let is_known = |name: &Name| {
        if is_users {
            program.declared_members(name)
        } else {
            program.members_named(name)
        }
        .iter()
        .any(is_for_ty)
    };
    names
        .iter()
        .filter(|name| !is_known(name))
        .map(|name| Ident::new_raw(name, span.resolved_at(Span::call_site())))
        .collect()
}

/// Defines each name as an inherent item that nothing can see, so that another is a duplicate.
fn reserve(item: &syn::DeriveInput, names: &[Ident]) -> TokenStream {
    let (name, (generics, arguments, clause)) = (&item.ident, item.generics.split_for_impl());
    quote! {{
        mod move_it_into_the_device_module {
            use super::*;
            impl #generics super::#name #arguments #clause {
                #(const #names: () = ();)*
            }
        }
    }}
}

/// The type with some choice of its arguments, if one is sure to meet its bounds.
fn any_instance(item: &syn::DeriveInput) -> Option<TokenStream> {
    let arguments = item.generics.params.iter().map(|param| match param {
        syn::GenericParam::Lifetime(_) => Some(quote!('static)),
        syn::GenericParam::Type(param)
            if param.bounds.is_empty() && item.generics.where_clause.is_none() =>
        {
            Some(quote!(()))
        }
        _ => None,
    });
    let (name, arguments) = (&item.ident, arguments.collect::<Option<Vec<_>>>()?);
    Some(quote!(#name<#(#arguments),*>))
}

/// With no other trait in scope, `Type::name` is the probe's unless it is inherent. The module
/// gets the type through a trait, since it cannot name one that is inside a function.
fn probe(ty: &dyn ToTokens, names: &[Ident]) -> TokenStream {
    let probes = names.iter().map(|name| quote_spanned!(name.span()=> let _: MethodOfADeviceModule = <<() as Subject>::Type>::#name;));
    quote! {{
        #[no_implicit_prelude]
        mod probe {
            struct MethodOfADeviceModule;
            pub(super) trait Subject {
                type Type: ?::core::marker::Sized;
            }
            trait Probe {
                #(const #names: MethodOfADeviceModule = MethodOfADeviceModule;)*
            }
            impl<T: ?::core::marker::Sized> Probe for T {}
            fn probe() {
                #(#probes)*
            }
        }
        impl probe::Subject for () {
            type Type = #ty;
        }
    }}
}

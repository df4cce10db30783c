//! Has rustc confirm what the macro had to assume, since a wrong guess would change a result.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::{confirm, hiding, identity};
use crate::link::LocalUnit;

/// Items that fail to compile if an assumption is wrong. They stand where the unit's items do.
pub fn checks(local: &LocalUnit) -> TokenStream {
    let tcx = &local.tcx;
    let items: Vec<_> = tcx
        .contents(local.unit)
        .into_iter()
        .map(|def| tcx.item(def))
        .collect();
    let identities = identity::checks(local);
    let editions = items.iter().flat_map(|item| &item.assumed.editions);
    let editions = editions.copied().map(edition);
    let mut bindings: Vec<_> = items
        .iter()
        .flat_map(|item| &item.assumed.bindings)
        .map(|(name, _)| name)
        .collect();
    bindings.sort_by_cached_key(ToString::to_string);
    bindings.dedup_by_key(|name| name.to_string());
    let types = confirm::own_types(local);
    let undropped = types
        .iter()
        .filter(|(def, _)| tcx.destructor(*def).is_none());
    let no_drops = undropped.map(|(_, item)| no_drop(item));
    let hiding = hiding::checks(local);
    // `name @ _` is an error if the name is a constant's.
    quote! {
        #[allow(unused, deprecated, nonstandard_style, unused_qualifications, non_local_definitions, drop_bounds, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = {
            #identities
            #(#editions)*
            #({ let #bindings @ _ = (); })*
            #(#no_drops)*
            #hiding
        };
    }
}

/// That code whose meaning changed with the 2021 edition is not written in an earlier one.
///
/// rustc takes the edition of `into_iter` from the span of that name. Before 2021, it gives references.
pub(super) fn edition(span: Span) -> TokenStream {
    let method = Ident::new("into_iter", span);
    let item = Ident::new("item", span.resolved_at(Span::call_site()));
    quote! {{
        #[diagnostic::on_unimplemented(
            message = "this means something else before the 2021 edition, whose rules device code follows",
            label = "write `IntoIterator::into_iter(x)` or `panic!(\"{{}}\", x)`, or change the edition"
        )]
        trait Edition2021 {}
        #[diagnostic::do_not_recommend]
        impl Edition2021 for ::core::primitive::u8 {}
        fn check(_: impl Edition2021) {
            for #item in [0u8].#method() { check(#item); }
        }
    }}
}

/// That a struct or an enum has no `impl` of `Drop` out of device code's sight.
fn no_drop(item: &syn::DeriveInput) -> TokenStream {
    let (name, (generics, arguments, clause)) = (&item.ident, item.generics.split_for_impl());
    quote_spanned! {name.span().resolved_at(Span::call_site())=> {
        trait DeviceTypesCannotImplementDrop {}
        impl<T: ::core::ops::Drop> DeviceTypesCannotImplementDrop for T {}
        impl #generics DeviceTypesCannotImplementDrop for #name #arguments #clause {}
    }}
}

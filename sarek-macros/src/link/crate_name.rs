//! Finds the name by which the user's crate knows `sarek`.

use proc_macro_crate::FoundCrate;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// The name of the `sarek` crate, which the user's manifest may have changed.
pub fn sarek_name() -> String {
    match proc_macro_crate::crate_name("sarek") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "sarek".into(),
    }
}

/// The path of that crate.
pub fn sarek() -> TokenStream {
    let name = Ident::new(&sarek_name(), Span::call_site());
    quote!(::#name)
}

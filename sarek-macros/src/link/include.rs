//! Reads the file of a device module that is written `mod name { include!("name.rs"); }`.
//!
//! Stable Rust allows no attribute macro on `mod name;`. The host gets the tokens that are read here,
//! so it cannot differ from device code. A procedural macro cannot make positions in another file, so
//! every token has that of the file's name.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;

use crate::syntax::{Diagnostic, RawItem, prepare};

/// What stands between a module's braces, or in the file that is all that it includes.
pub fn module_contents(module: &RawItem) -> Result<TokenStream, Diagnostic> {
    let contents = module.braces().map(|it| it.stream()).unwrap_or_default();
    let is_include = matches!(contents.clone().into_iter().next(), Some(TokenTree::Ident(it)) if it == "include");
    let call = is_include.then(|| syn::parse2::<syn::ItemMacro>(contents.clone()).ok());
    let Some(name) = call
        .flatten()
        .and_then(|call| call.mac.parse_body::<syn::LitStr>().ok())
    else {
        return Ok(contents);
    };
    let Some(outer) = name.span().local_file() else {
        return Ok(contents);
    };
    let refuse =
        |why: String| Diagnostic::new(name.span(), format!("Sarek cannot read this file: {why}"));
    let text = std::fs::read_to_string(outer.with_file_name(name.value()));
    let text = text.map_err(|error| refuse(error.to_string()))?;
    let tokens = text
        .parse::<TokenStream>()
        .map_err(|error| refuse(error.to_string()))?;
    let tokens = prepare(placed(tokens, name.span()))?;
    let sarek = super::sarek();
    // This has cargo build the crate again when the file changes.
    Ok(
        quote!(#tokens #sarek::__private::expanded! { const _: &[::core::primitive::u8] = ::core::include_bytes!(#name); }),
    )
}

fn placed(tokens: TokenStream, span: Span) -> TokenStream {
    let place = |mut token| {
        if let TokenTree::Group(group) = &token {
            token = proc_macro2::Group::new(group.delimiter(), placed(group.stream(), span)).into();
        }
        token.set_span(span);
        token
    };
    tokens.into_iter().map(place).collect()
}

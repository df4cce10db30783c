//! Compile errors, and the source ranges that they point at.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};

use crate::ids::DefId;

/// A stretch of the user's source. Stable Rust cannot join two spans into one.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub start: Span,
    pub end: Span,
}

impl Site {
    /// All of `node`. This prints the node, so keep it to paths that end in an error.
    pub fn of(node: &dyn ToTokens) -> Self {
        let mut spans = node.to_token_stream().into_iter().map(|token| token.span());
        let start = spans.next().unwrap_or_else(Span::call_site);
        let end = spans.last().unwrap_or(start);
        Self { start, end }
    }

    /// From the start of this site to the end of `other`.
    pub fn to(self, other: impl Into<Self>) -> Self {
        let end = other.into().end;
        Self { end, ..self }
    }
}

impl From<Span> for Site {
    fn from(span: Span) -> Self {
        Self {
            start: span,
            end: span,
        }
    }
}

/// One error.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub site: Site,
    pub message: String,
    /// The function that the error is in, if rustc probably objects to it as well. Then the user
    /// should see rustc's message alone, and ours only if rustc has none.
    pub delayed_in: Option<DefId>,
}

impl Diagnostic {
    pub fn new(site: impl Into<Site>, message: impl Into<String>) -> Self {
        Self {
            site: site.into(),
            message: message.into(),
            delayed_in: None,
        }
    }

    /// An item that makes rustc report the error.
    pub fn to_compile_error(&self) -> TokenStream {
        let message = &self.message;
        let path = quote_spanned!(self.site.start=> ::core::compile_error!);
        quote_spanned!(self.site.end=> #path { #message })
    }
}

impl From<syn::Error> for Diagnostic {
    fn from(error: syn::Error) -> Self {
        Self::new(error.span(), error.to_string())
    }
}

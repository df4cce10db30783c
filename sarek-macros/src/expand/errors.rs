//! Turns diagnostics into tokens that make rustc report them.

use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use crate::diagnostic::Diagnostic;
use crate::link::Home;
use crate::parse::skim::Kind;

/// The errors of one expansion.
pub struct Errors {
    certain: Vec<Diagnostic>,
    /// Those that rustc probably has a message of its own for, each with its function's body.
    doubted: Vec<(Span, Diagnostic)>,
}

impl Errors {
    pub fn take(home: &Home) -> Self {
        let (mut certain, mut doubted, mut seen) =
            (Vec::new(), Vec::new(), std::collections::BTreeSet::new());
        let program = &home.program;
        for error in program.take_errors() {
            let start = error.site.start.start();
            if !seen.insert((start.line, start.column, error.message.clone())) {
                continue;
            }
            let owners = std::iter::successors(error.doubted_in, |def| program.def(*def).parent)
                .map(|def| program.def(def));
            let function = owners
                .filter(|def| def.unit == home.unit)
                .find(|def| def.kind == Kind::Fn);
            match function.and_then(|function| Some(function.raw.as_ref()?.braces()?.span())) {
                Some(body) => doubted.push((body, error)),
                None => certain.push(error),
            }
        }
        // A doubted error may only follow from a certain one.
        doubted.retain(|_| certain.is_empty());
        Self { certain, doubted }
    }

    pub fn has_doubted(&self) -> bool {
        !self.doubted.is_empty()
    }

    /// Items that report the certain errors.
    pub fn certain(&self) -> TokenStream {
        self.certain
            .iter()
            .map(Diagnostic::to_compile_error)
            .collect()
    }

    /// The user's tokens, with each doubted error planted in its function.
    pub fn plant(&self, tokens: TokenStream) -> TokenStream {
        if !self.has_doubted() {
            return tokens;
        }
        let plant = |token| {
            let TokenTree::Group(group) = token else {
                return token;
            };
            let is_here = |body: &Span| {
                group.delimiter() == Delimiter::Brace
                    && (body.start(), body.end()) == (group.span().start(), group.span().end())
            };
            let planted = self
                .doubted
                .iter()
                .filter(|(body, _)| is_here(body))
                .map(|(_, error)| last_resort(error));
            let contents = self.plant(group.stream());
            let mut replacement = Group::new(group.delimiter(), quote!(#(#planted)* #contents));
            replacement.set_span(group.span());
            replacement.into()
        };
        tokens.into_iter().map(plant).collect()
    }
}

/// A statement that is an error only in a function that has no other.
///
/// The literal falls back to `i32`, which lacks the trait. But in a function with a type error,
/// rustc gives literals no fallback and says nothing of them.
fn last_resort(error: &Diagnostic) -> TokenStream {
    let message = error.message.replace('{', "{{").replace('}', "}}");
    let mut literal = Literal::u8_unsuffixed(0);
    literal.set_span(error.site.start);
    let call = quote_spanned!(error.site.start=> in_device_code(#literal));
    quote! {{
        #[diagnostic::on_unimplemented(message = #message, label = "here")]
        trait Supported: ::core::marker::Copy {}
        #[diagnostic::do_not_recommend]
        impl Supported for ::core::primitive::u8 {}
        #[diagnostic::do_not_recommend]
        impl Supported for ::core::primitive::u16 {}
        const fn in_device_code(_: impl Supported) {}
        #call;
    }}
}

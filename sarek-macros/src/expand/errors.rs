//! Turns diagnostics into tokens that make rustc report them.
//!
//! Most become a `compile_error!`. But a type error that Sarek finds is probably rustc's too, and
//! rustc words it better. Such an error is *delayed*: it is planted in the function as a statement
//! that fails only if the function has no other error ([`last_resort`]).

use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use crate::link::LocalUnit;
use crate::syntax::{DefKind, Diagnostic, RawItem, unsupported};

/// The errors of one expansion.
pub struct Errors {
    certain: Vec<Diagnostic>,
    /// Those that rustc probably has a message of its own for, each with its [`anchor`].
    delayed: Vec<(Span, Diagnostic)>,
}

impl Errors {
    pub fn take(local: &LocalUnit) -> Self {
        let (mut certain, mut delayed, mut seen) =
            (Vec::new(), Vec::new(), std::collections::BTreeSet::new());
        let tcx = &local.tcx;
        for error in tcx.take_errors() {
            let start = error.site.start.start();
            let place = (!unsupported::ALL.contains(&&*error.message))
                .then_some((start.line, start.column));
            if !seen.insert((place, error.message.clone())) {
                continue;
            }
            let owners = std::iter::successors(error.delayed_in, |def| tcx.def(*def).parent)
                .map(|def| tcx.def(def));
            match owners
                .filter(|def| def.unit == local.unit)
                .find_map(|def| anchor(def.raw.as_ref()?))
                // All the tokens of an included file have one position.
                .filter(|anchor| !anchor.source_text().is_some_and(|it| it.starts_with('"')))
            {
                Some(body) => delayed.push((body, error)),
                None => certain.push(error),
            }
        }
        // A delayed error may only follow from a certain one.
        delayed.retain(|_| certain.is_empty());
        Self { certain, delayed }
    }

    fn has_delayed(&self) -> bool {
        !self.delayed.is_empty()
    }

    /// Items that report the certain errors.
    pub fn certain(&self) -> TokenStream {
        self.certain
            .iter()
            .map(Diagnostic::to_compile_error)
            .collect()
    }

    /// The user's tokens with the doubted errors planted in them, if any belongs there.
    pub fn plant(&self, tokens: TokenStream) -> Option<TokenStream> {
        let (mut tokens, mut planted) = (tokens.into_iter().filter(|_| self.has_delayed()), false);
        let mut result = TokenStream::new();
        while let Some(token) = tokens.next() {
            let is_here = |anchor: &Span| {
                (anchor.start(), anchor.end()) == (token.span().start(), token.span().end())
            };
            let errors: TokenStream = self
                .delayed
                .iter()
                .filter(|(anchor, _)| is_here(anchor))
                .map(|(_, error)| last_resort(error))
                .collect();
            planted |= !errors.is_empty();
            result.extend(match &token {
                TokenTree::Group(group) => {
                    let inner = self
                        .plant(group.stream())
                        .inspect(|_| planted = true)
                        .unwrap_or(group.stream());
                    let errors = (group.delimiter() == Delimiter::Brace).then_some(errors);
                    let mut replacement = Group::new(group.delimiter(), quote!(#errors #inner));
                    replacement.set_span(group.span());
                    quote!(#replacement)
                }
                _ if !errors.is_empty() && is_punct(&token, '=') => {
                    let value = tokens.by_ref().take_while(|token| !is_punct(token, ';'));
                    quote!(= { #errors #(#value)* };)
                }
                _ => quote!(#token),
            });
        }
        planted.then_some(result)
    }
}

/// Where an item takes a planted error: a function's body, or a constant's `=`.
fn anchor(item: &RawItem) -> Option<Span> {
    match item.kind {
        DefKind::Fn => item.braces().map(Group::span),
        DefKind::Const => item
            .tokens
            .iter()
            .find(|token| is_punct(token, '='))
            .map(TokenTree::span),
        _ => None,
    }
}

fn is_punct(token: &TokenTree, symbol: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == symbol)
}

/// A statement that is an error only in a function that has no other.
///
/// The literal falls back to `i32`, which leads to a type that lacks the trait. But in a function with a type error,
/// rustc gives literals no fallback and says nothing of them.
fn last_resort(error: &Diagnostic) -> TokenStream {
    let message = error.message.replace('{', "{{").replace('}', "}}");
    let mut literal = Literal::u8_unsuffixed(0);
    literal.set_span(error.site.start);
    let call = quote_spanned!(error.site.start=> in_device_code(#literal));
    let sarek = super::sarek();
    quote! {{
        #[diagnostic::on_unimplemented(message = #message, label = "here")]
        trait Supported {}
        #[diagnostic::do_not_recommend]
        impl Supported for () {}
        const fn in_device_code(_: impl #sarek::__private::confirm::Fallback<Code: Supported>) {}
        #call;
    }}
}

//! Has rustc confirm the type of each literal that took it from the only `impl` that fitted.
//!
//! With another `impl` outside any device module, rustc would give the literal `i32` or `f64`.

use proc_macro2::{Group, Ident, LineColumn, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use super::sarek;
use crate::link::Home;
use crate::types::Prim;

/// Where each such literal starts, with the type that it was given.
pub struct Literals(Vec<(LineColumn, Prim)>);

impl Literals {
    /// Those in `tokens`, which are the unit's.
    pub fn of(home: &Home, tokens: &TokenStream) -> Self {
        let functions = home.functions();
        let chosen = functions.iter().flat_map(|typed| &typed.chosen_literals);
        let mut literals: Vec<_> = chosen.map(|(span, prim)| (span.start(), *prim)).collect();
        if !literals.is_empty() {
            // A macro may repeat one token, with another type or where no call can stand.
            let mut starts = Vec::new();
            literal_starts(tokens, &mut starts);
            starts.sort();
            literals.retain(|(start, _)| {
                starts.partition_point(|other| other <= start)
                    - starts.partition_point(|other| other < start)
                    == 1
            });
            literals.sort_by_key(|(start, _)| *start);
        }
        Self(literals)
    }

    /// The user's tokens with each of the literals inside a call that checks its type, if they have any.
    pub fn plant(&self, tokens: &TokenStream) -> Option<TokenStream> {
        if self.0.is_empty() {
            return None;
        }
        let (mut result, mut changed) = (Vec::new(), false);
        for token in tokens.clone() {
            let planted = match &token {
                TokenTree::Literal(_) => self.checked(&token),
                TokenTree::Group(group) => self.plant(&group.stream()).map(|inner| {
                    let mut planted = Group::new(group.delimiter(), inner);
                    planted.set_span(group.span());
                    // `assert!` shows its condition's text, so the original stays the one that runs.
                    match take_assert(&mut result) {
                        Some(call) => quote!(if false { #call #planted } else { #call #group }),
                        None => quote!(#planted),
                    }
                }),
                _ => None,
            };
            changed |= planted.is_some();
            result.extend(planted.unwrap_or(token.into()));
        }
        changed.then(|| result.into_iter().collect())
    }

    fn checked(&self, literal: &TokenTree) -> Option<TokenStream> {
        let start = literal.span().start();
        let at = self
            .0
            .binary_search_by_key(&start, |(start, _)| *start)
            .ok()?;
        let span = literal.span().resolved_at(Span::call_site());
        let (sarek, ty) = (sarek(), Ident::new(self.0[at].1.name(), span));
        let path = sarek.into_iter().map(|mut token| {
            token.set_span(span);
            token
        });
        Some(
            quote_spanned!(span=> #(#path)*::__private::literal::<::core::primitive::#ty, _>(#literal)),
        )
    }
}

fn literal_starts(tokens: &TokenStream, starts: &mut Vec<LineColumn>) {
    for token in tokens.clone() {
        match token {
            TokenTree::Literal(literal) => starts.push(literal.span().start()),
            TokenTree::Group(group) => literal_starts(&group.stream(), starts),
            _ => {}
        }
    }
}

/// Removes an `assert!` that `tokens` end in, unless it ends a longer path.
fn take_assert(tokens: &mut Vec<TokenTree>) -> Option<TokenStream> {
    let last: Vec<_> = tokens
        .iter()
        .rev()
        .take(3)
        .map(ToString::to_string)
        .collect();
    let last: Vec<_> = last.iter().map(String::as_str).collect();
    matches!(last[..], ["!", "assert" | "debug_assert", ref before @ ..] if before != [":"])
        .then(|| tokens.drain(tokens.len() - 2..).collect())
}

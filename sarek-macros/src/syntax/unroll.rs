//! Removes `#[unroll]` from the tokens that rustc gets, since rustc does not know the attribute,
//! and reports an `#[unroll]` that is not on a loop. `parse` reads its meaning.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::{Diagnostic, Site};

/// The tokens as rustc must see them, with no `#[unroll]`.
pub fn for_host(tokens: TokenStream) -> TokenStream {
    strip(&tokens, &mut |_, _| {}).unwrap_or(tokens)
}

/// An error for each `#[unroll]` that is not on a loop.
pub fn misplaced(tokens: &TokenStream) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    strip(tokens, &mut |site, rest| {
        if !starts_loop(rest) {
            let message = "`#[unroll]` goes directly before a `for`, `while` or `loop`";
            errors.push(Diagnostic::new(site, message));
        }
    });
    errors
}

/// Removes each `#[unroll]`, and tells `found` of it and of what follows. `None` if there is none.
fn strip(tokens: &TokenStream, found: &mut dyn FnMut(Site, &[TokenTree])) -> Option<TokenStream> {
    // rustc prints tokens far faster than an unoptimised macro walks them.
    if !tokens.to_string().contains("unroll") {
        return None;
    }
    let (trees, mut kept): (Vec<_>, Vec<_>) = (tokens.clone().into_iter().collect(), Vec::new());
    let mut rest = &trees[..];
    while let [first, others @ ..] = rest {
        rest = others;
        match (first, others) {
            (TokenTree::Punct(hash), [TokenTree::Group(attribute), after @ ..])
                if hash.as_char() == '#' && is_unroll(attribute) =>
            {
                found(Site::from(hash.span()).to(attribute.span()), after);
                rest = after;
            }
            (TokenTree::Group(group), _) => kept.push(match strip(&group.stream(), found) {
                Some(inner) => {
                    let mut stripped = Group::new(group.delimiter(), inner);
                    stripped.set_span(group.span());
                    stripped.into()
                }
                None => first.clone(),
            }),
            _ => kept.push(first.clone()),
        }
    }
    Some(kept.into_iter().collect())
}

fn is_unroll(attribute: &Group) -> bool {
    let meta = syn::parse2::<syn::Meta>(attribute.stream());
    attribute.delimiter() == Delimiter::Bracket
        && meta.is_ok_and(|meta| meta.path().is_ident("unroll"))
}

/// Whether a loop comes first, after any attributes and its label.
fn starts_loop(tokens: &[TokenTree]) -> bool {
    match tokens {
        [TokenTree::Ident(keyword), ..] => ["for", "loop", "while"].iter().any(|it| keyword == it),
        [TokenTree::Punct(punct), _, rest @ ..] if "#'".contains(punct.as_char()) => {
            starts_loop(rest)
        }
        [TokenTree::Punct(colon), rest @ ..] => colon.as_char() == ':' && starts_loop(rest),
        [TokenTree::Group(group), rest @ ..] if group.delimiter() == Delimiter::None => {
            let opened = group
                .stream()
                .into_iter()
                .chain(rest.iter().take(2).cloned());
            starts_loop(&opened.collect::<Vec<_>>())
        }
        _ => false,
    }
}

//! Finds the attributes whose effect depends on the build's configuration, which a macro cannot
//! evaluate.
//!
//! The search is over tokens, so it misses no position that Rust allows an attribute in. A
//! `cfg_attr` passes only if nothing that it may apply is read by the front end.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::{Meta, Token};

use super::raw_item::punct;
use super::{CFG_REFUSAL, Diagnostic, ast};

/// The attributes that change what device code means. `derive` and `repr` do so only with some
/// arguments.
const MEANINGFUL: &[&str] = &["cfg", "default", "each", "shared", "soa", "test", "unroll"];

/// The arguments of an attribute such as `derive(A, B)`.
pub fn arguments(meta: &Meta) -> Vec<Meta> {
    let list = meta.require_list().ok();
    let parser = Punctuated::<Meta, Token![,]>::parse_terminated;
    let arguments = list.and_then(|list| list.parse_args_with(parser).ok());
    arguments.into_iter().flatten().collect()
}

/// Whether the attribute's path ends in `name`.
pub fn is_named(meta: &Meta, name: &str) -> bool {
    let last = meta.path().segments.last();
    last.is_some_and(|last| *ast::name(&last.ident) == *name)
}

/// The attributes that `attribute` may apply, if it is a `cfg_attr`.
pub fn may_apply(attribute: TokenStream) -> Vec<Meta> {
    let tokens: Vec<_> = attribute.into_iter().collect();
    let [TokenTree::Ident(name), TokenTree::Group(list)] = &tokens[..] else {
        return Vec::new();
    };
    if name != "cfg_attr" {
        return Vec::new();
    }
    let tokens: Vec<_> = list.stream().into_iter().collect();
    let mut applied = Vec::new();
    // The condition comes first, and need not parse as an attribute.
    for part in tokens.split(|it| punct(Some(it)) == Some(',')).skip(1) {
        let part: TokenStream = part.iter().cloned().collect();
        applied.extend(may_apply(part.clone()));
        applied.extend(syn::parse2(part));
    }
    applied
}

/// Whether `attribute` is a `cfg_attr` that may change what device code means.
pub fn may_change_meaning(attribute: &Group) -> bool {
    may_apply(attribute.stream()).iter().any(|meta| {
        // `Copy` changes the derived `clone`. Any other derive is only missing in device code.
        MEANINGFUL.iter().any(|name| is_named(meta, name))
            || is_named(meta, "derive") && arguments(meta).iter().any(|it| is_named(it, "Copy"))
    })
}

/// Adds an error for each `cfg` in `tokens`, at any depth, and for each `cfg_attr` that matters.
pub fn refuse_inside(tokens: TokenStream, errors: &mut Vec<Diagnostic>) {
    let mut follows_hash = false;
    for token in tokens {
        match (&token, std::mem::take(&mut follows_hash)) {
            (TokenTree::Punct(it), follows) => {
                follows_hash = it.as_char() == '#' || follows && it.as_char() == '!';
            }
            (TokenTree::Group(it), true) if it.delimiter() == Delimiter::Bracket => {
                let name = it.stream().into_iter().next();
                if name.is_some_and(|name| name.to_string() == "cfg") || may_change_meaning(it) {
                    errors.push(Diagnostic::new(it.span(), CFG_REFUSAL));
                }
            }
            (TokenTree::Group(group), _) => refuse_inside(group.stream(), errors),
            _ => {}
        }
    }
}

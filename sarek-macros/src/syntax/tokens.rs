//! Normalises an attribute's tokens, so that they keep their meaning when taken apart and
//! re-emitted.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::parse::Parser;

use super::macros::{is_block_like, is_keyword};
use super::nesting::Nesting;
use super::raw_item::punct;
use super::{Diagnostic, std_paths};

/// The raw spellings of the attributes that change what code means.
const RAW_ATTRIBUTES: &[&str] = &["r#cfg", "r#cfg_attr", "r#default", "r#derive", "r#repr"];

/// The tokens of text that Sarek wrote. proc-macro2 would lex it twice, once unoptimised.
pub fn lex(text: &str) -> TokenStream {
    let tokens = if proc_macro::is_available() {
        text.parse::<proc_macro::TokenStream>().ok().map(Into::into)
    } else {
        text.parse().ok()
    };
    tokens.expect("Sarek's own text is made of tokens")
}

/// Refuses tokens that nest too deeply, spells attributes plainly, and replaces with parentheses the
/// invisible groups that hold an operator expression.
///
/// `macro_rules!` wraps each fragment in one, and rustc ignores those that a procedural macro
/// hands back, so that `$sum * 2` would change its meaning. The arguments and the rules of a user's
/// macro stay as they are, since a rule can tell a fragment from parentheses. rustc still sees the
/// fragments in a group that nothing has taken apart.
pub fn prepare(tokens: TokenStream) -> Result<TokenStream, Diagnostic> {
    let is_users = |name: &str| {
        let definition = format!("macro_rules!{name}");
        !std_paths::MACROS.contains(&name)
            || tokens.to_string().replace(' ', "").contains(&definition)
    };
    let rewritten = rewrite(&tokens, Nesting::default(), &is_users)?;
    Ok(rewritten.unwrap_or(tokens))
}

/// The same for tokens that Sarek's own expansion has put together, in all of which rustc would
/// ignore invisible groups.
pub fn prepare_expansion(tokens: TokenStream) -> Result<TokenStream, Diagnostic> {
    Ok(rewrite(&tokens, Nesting::default(), &|_| false)?.unwrap_or(tokens))
}

/// The name of the macro that a group after these tokens belongs to. Empty if that is a fragment.
fn macro_before(tokens: &[TokenTree]) -> Option<String> {
    match tokens {
        [.., TokenTree::Ident(keyword), _, _] if keyword == "macro_rules" => Some(String::new()),
        [.., name, bang] if punct(Some(bang)) == Some('!') => match name {
            TokenTree::Ident(name) => Some(name.to_string()).filter(|name| !is_keyword(name)),
            TokenTree::Group(name) => (name.delimiter() == Delimiter::None).then(String::new),
            _ => None,
        },
        _ => None,
    }
}

/// `None` if nothing changes. `keeps` says of a macro's name whether its group stays as it is.
fn rewrite(
    tokens: &TokenStream,
    mut nesting: Nesting,
    keeps: &dyn Fn(&str) -> bool,
) -> Result<Option<TokenStream>, Diagnostic> {
    let mut trees: Vec<TokenTree> = tokens.clone().into_iter().collect();
    let mut changed = false;
    for at in 0..trees.len() {
        nesting.step(&trees[at], trees.get(at + 1))?;
        let TokenTree::Group(group) = &trees[at] else {
            continue;
        };
        let mut inner = rewrite(&group.stream(), nesting.inside(), keeps)?;
        if inner.is_some() && macro_before(&trees[..at]).is_some_and(|name| keeps(&name)) {
            // Removing that attribute takes the group apart.
            if group.to_string().contains("unroll") {
                let message = "`#[unroll]` cannot stand in a macro beside another macro's fragments; move the loop out";
                return Err(Diagnostic::new(group.span(), message));
            }
            continue;
        }
        if group.delimiter() == Delimiter::Bracket && opens_attribute(&trees[..at]) {
            inner = plain(&inner.clone().unwrap_or_else(|| group.stream())).or(inner);
        }
        let is_statement = statement(&trees, at).is_some();
        changed |= is_statement;
        let reveal = group.delimiter() == Delimiter::None
            && !is_statement
            && needs_parens(group, trees.get(at + 1));
        if inner.is_some() || reveal {
            // rustc does not call parentheses needless if a macro wrote them.
            let (delimiter, span) = if reveal {
                (
                    Delimiter::Parenthesis,
                    group.span().resolved_at(Span::call_site()),
                )
            } else {
                (group.delimiter(), group.span())
            };
            let mut replacement = Group::new(delimiter, inner.unwrap_or_else(|| group.stream()));
            replacement.set_span(span);
            trees[at] = replacement.into();
            changed = true;
        }
    }
    let open = |at| statement(&trees, at).unwrap_or_else(|| trees[at].clone().into());
    Ok(changed.then(|| (0..trees.len()).map(open).collect()))
}

/// The tokens of a fragment that can be a statement by itself: a `let`, or an expression such as an
/// `if`. In its group, syn would read it as an expression that needs a `;`.
fn statement(trees: &[TokenTree], at: usize) -> Option<TokenStream> {
    let TokenTree::Group(group) = &trees[at] else {
        return None;
    };
    let tokens = (group.delimiter() == Delimiter::None).then(|| group.stream())?;
    let is_statement = match (tokens.clone().into_iter().next()?, trees.get(at + 1)) {
        (TokenTree::Ident(first), _) if first == "let" => true,
        (_, Some(TokenTree::Ident(next))) if next == "else" => false,
        (_, None) => false,
        _ => syn::parse2(tokens.clone()).is_ok_and(|expr| is_block_like(&expr)),
    };
    is_statement.then_some(tokens)
}

/// Whether the tokens end in `#` or `#!`.
fn opens_attribute(before: &[TokenTree]) -> bool {
    let mut marks = before.iter().rev().map(|token| punct(Some(token)));
    matches!(
        (marks.next().flatten(), marks.next().flatten()),
        (Some('#'), _) | (Some('!'), Some('#'))
    )
}

/// An attribute's contents in the one spelling that the later stages read: without the invisible
/// group of a `#[$meta]`, and with `cfg` for `r#cfg`. `None` if nothing changes.
fn plain(tokens: &TokenStream) -> Option<TokenStream> {
    let respell = |token: &TokenTree| -> Option<TokenStream> {
        let token: TokenTree = match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                return plain(&group.stream()).or_else(|| Some(group.stream()));
            }
            TokenTree::Group(group) => {
                let mut replacement = Group::new(group.delimiter(), plain(&group.stream())?);
                replacement.set_span(group.span());
                replacement.into()
            }
            TokenTree::Ident(ident) if RAW_ATTRIBUTES.iter().any(|raw| ident == raw) => {
                ident.unraw().into()
            }
            _ => return None,
        };
        Some(token.into())
    };
    let mut changed = false;
    let respelt = tokens.clone().into_iter().map(|token| {
        let replacement = respell(&token);
        changed |= replacement.is_some();
        replacement.unwrap_or_else(|| token.into())
    });
    let respelt = respelt.collect();
    changed.then_some(respelt)
}

fn needs_parens(group: &Group, next: Option<&TokenTree>) -> bool {
    use syn::Expr::*;
    match syn::parse2(group.stream()) {
        // A negative literal may be a const argument or a range's bound, which take no parentheses.
        Ok(Unary(unary)) if matches!(*unary.expr, Lit(_)) => matches!(
            next,
            Some(TokenTree::Punct(dot)) if dot.as_char() == '.' && dot.spacing() == proc_macro2::Spacing::Alone
        ),
        Ok(Binary(_) | Unary(_) | Cast(_) | Reference(_) | Range(_) | Closure(_) | Struct(_)) => {
            true
        }
        Ok(Assign(_) | Return(_) | Break(_)) => match next {
            Some(TokenTree::Punct(punct)) => !";,#'".contains(punct.as_char()),
            Some(TokenTree::Ident(keyword)) => keyword == "as",
            _ => false,
        },
        // `(s.f)()` calls a field, and `s.f()` a method.
        Ok(Field(_)) => {
            matches!(next, Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis)
        }
        Ok(_) => false,
        // `x @ $p` binds every alternative of `$p`, and `&$p` is no `&mut` if `$p` is `mut x`.
        Err(_) => match syn::Pat::parse_multi_with_leading_vert.parse2(group.stream()) {
            Ok(syn::Pat::Or(_)) => true,
            Ok(syn::Pat::Ident(it)) => it.mutability.is_some() && it.subpat.is_none(),
            _ => false,
        },
    }
}

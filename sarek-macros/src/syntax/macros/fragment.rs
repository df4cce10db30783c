//! Fragment specifiers such as `expr`: which tokens may begin a fragment, and where it ends.
//!
//! rustc chooses a macro's rule by the first question alone. Once a fragment has begun, a failure
//! to parse it is an error, and no later rule is tried.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{ParseStream, Parser};

use super::tree::{Tree, group, is_keyword};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Block,
    Expr,
    Expr2021,
    Ident,
    Item,
    Lifetime,
    Literal,
    Meta,
    Pat,
    PatParam,
    Path,
    Stmt,
    Tt,
    Ty,
    Vis,
}

const PATH_KEYWORDS: &[&str] = &["Self", "crate", "self", "super"];

#[rustfmt::skip]
const BEGINS_EXPR: &[&str] = &[
    "!", "#", "&", "&&", "*", "-", "..", "...", "..=", "::", "<", "<<", "|", "||", "async", "box",
    "break", "continue", "do", "false", "for", "if", "loop", "match", "move", "return", "static",
    "true", "try", "unsafe", "while", "yield",
];

#[rustfmt::skip]
const BEGINS_TYPE: &[&str] = &[
    "!", "&", "&&", "*", "::", "<", "<<", "?", "_", "dyn", "extern", "fn", "for", "impl", "typeof",
    "unsafe",
];

const BEGINS_PATTERN: &[&str] = &["&", "&&", "-", "..", "...", "::", "<", "<<"];

impl Kind {
    /// The kind of any specifier but `pat`, which depends on the edition.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "block" => Self::Block,
            "expr" => Self::Expr,
            "expr_2021" => Self::Expr2021,
            "ident" => Self::Ident,
            "item" => Self::Item,
            "lifetime" => Self::Lifetime,
            "literal" => Self::Literal,
            "meta" => Self::Meta,
            "pat_param" => Self::PatParam,
            "path" => Self::Path,
            "stmt" => Self::Stmt,
            "tt" => Self::Tt,
            "ty" => Self::Ty,
            "vis" => Self::Vis,
            _ => return None,
        })
    }

    /// Whether another macro that is given such a fragment sees its tokens.
    pub fn is_transparent(self) -> bool {
        matches!(self, Self::Ident | Self::Lifetime | Self::Tt)
    }

    /// Whether such a fragment may begin with `tree`. `None` if that depends on the macro's edition,
    /// or on the kind of a fragment that rustc matched.
    pub fn may_begin_with(self, tree: &Tree) -> Option<bool> {
        use Kind::*;
        let token = match tree {
            _ if matches!(self, Tt | Item | Stmt) => return Some(true),
            Tree::Token(token) => token,
            Tree::Group(delimiter, ..) => {
                return Some(match self {
                    Expr | Expr2021 => true,
                    Block => *delimiter == Delimiter::Brace,
                    Ty | Vis | Pat | PatParam => *delimiter != Delimiter::Brace,
                    _ => false,
                });
            }
            Tree::Fragment(kind, _, contents) => {
                let is_expr = matches!((*kind)?, Expr | Expr2021 | Literal);
                return Some(match (self, (*kind)?) {
                    (Vis, _) => true,
                    (Ident | Lifetime, _) => false,
                    (Literal, _) => is_expr && is_literal(contents),
                    (Ty, kind) => matches!(kind, Ty | Path),
                    (Block, kind) => is_expr || matches!(kind, Block | Stmt),
                    (Expr | Expr2021, kind) => is_expr || matches!(kind, Block | Path),
                    (Pat | PatParam, kind) => !matches!(kind, Block | Item | Stmt | Vis),
                    (_, kind) => !matches!(kind, Block | Item | Vis),
                });
            }
        };
        let text = &*token.text;
        let is_name = token.is_word() && (!is_keyword(text) || PATH_KEYWORDS.contains(&text));
        let begins_type = is_name || token.is_lifetime() || BEGINS_TYPE.contains(&text);
        Some(match self {
            Expr if ["_", "const"].contains(&text) => return None,
            Pat | PatParam if text == "..=" => return None,
            Expr | Expr2021 => {
                is_name || token.is_literal() || token.is_lifetime() || BEGINS_EXPR.contains(&text)
            }
            Ident => token.is_word() && text != "_",
            Lifetime => token.is_lifetime(),
            Literal => token.is_literal() || ["-", "false", "true"].contains(&text),
            Meta | Path => token.is_word() || text == "::",
            Pat if text == "|" => true,
            Pat | PatParam => {
                token.is_word() || token.is_literal() || BEGINS_PATTERN.contains(&text)
            }
            Ty => begins_type,
            Vis => begins_type || token.is_word() || text == ",",
            Block | Item | Stmt | Tt => false,
        })
    }

    /// How many of `trees` the fragment at their start takes. `None` if it does not parse.
    pub fn extent(self, trees: &[Tree]) -> Option<usize> {
        let ends = |tree: &Tree| [";", "=>"].contains(&tree.text());
        match (self, trees) {
            (Self::Tt | Self::Block, _) => Some(1),
            (Self::Ident | Self::Lifetime, [Tree::Token(_), ..]) => Some(1),
            (Self::Ident | Self::Lifetime, _) => None,
            (Self::Literal, [first, ..]) => Some(1 + usize::from(first.text() == "-"))
                .filter(|len| trees.get(..*len).is_some_and(is_literal)),
            (Self::Vis, _) => Some(visibility_len(trees)),
            (Self::Item | Self::Stmt | Self::Meta, [Tree::Fragment(kind, ..), ..])
                if kind.is_none_or(|kind| kind == self || kind == Self::Item) =>
            {
                Some(1)
            }
            // Long lists are mostly made of single trees.
            (_, [Tree::Group(..) | Tree::Fragment(..), next, ..]) if next.text() == "," => Some(1),
            (_, [Tree::Token(token), next, ..]) if token.is_literal() && next.text() == "," => {
                Some(1)
            }
            _ => {
                let end = trees.iter().position(ends).map_or(trees.len(), |at| at + 1);
                // A path is parsed as a type, which could go on as a macro's call.
                let bang = trees[..end]
                    .iter()
                    .position(|it| self == Self::Path && it.text() == "!");
                self.parsed_len(&trees[..bang.unwrap_or(end)])
            }
        }
    }

    /// Has syn parse an outline of the trees, in which groups and fragments have stand-ins for contents.
    fn parsed_len(self, trees: &[Tree]) -> Option<usize> {
        let mut outline = Vec::new();
        let mut starts = Vec::new();
        let visibility = |at: usize| at > 0 && visibility_len(&trees[at - 1..]) == 2;
        for (at, tree) in trees.iter().enumerate() {
            starts.push(outline.len());
            match tree {
                Tree::Token(token) => token.write(token.first.clone(), &mut outline),
                Tree::Group(..) if visibility(at) => outline.extend(quote!((crate))),
                Tree::Group(Delimiter::Bracket, ..) => outline.extend(quote!([x])),
                Tree::Group(delimiter, ..) => {
                    outline.push(group(*delimiter, Span::call_site(), TokenStream::new()));
                }
                Tree::Fragment(kind, ..) => outline.extend(match kind {
                    Some(Self::Block) => quote!({}),
                    Some(Self::Expr | Self::Expr2021 | Self::Literal) => quote!(0),
                    Some(Self::Item) => quote!(
                        enum X {}
                    ),
                    Some(Self::Vis) => quote!(pub(crate)),
                    _ => quote!(x),
                }),
            }
        }
        let len = outline.len();
        starts.push(len);
        let rest = |input: ParseStream| {
            self.skip(input)?;
            Ok(input.parse::<TokenStream>()?.into_iter().count())
        };
        let left = rest.parse2(outline.into_iter().collect()).ok()?;
        let taken = starts.binary_search(&(len - left)).ok()?;
        (!self.may_end_elsewhere(trees, taken)).then_some(taken)
    }

    /// Whether rustc may end the fragment at another tree than syn, which took `taken` of them.
    fn may_end_elsewhere(self, trees: &[Tree], taken: usize) -> bool {
        let (inside, next) = (&trees[..taken], trees.get(taken));
        let next_text = next.map_or("", Tree::text);
        let is_group = |tree: Option<&Tree>, wanted| matches!(tree, Some(Tree::Group(found, ..)) if *found == wanted);
        // rustc takes no `_` as an optional operand.
        let skips_operand = |pair: &[Tree]| {
            let is_label = matches!(&pair[0], Tree::Token(token) if token.is_lifetime());
            pair[1].text() == "_"
                && (is_label || ["..", "..=", "break", "return", "yield"].contains(&pair[0].text()))
        };
        // rustc goes on through `Name(A) -> B` in any type, and through `name::(A)` in any path.
        next_text == "::"
            || match self {
                Self::Path | Self::Ty => {
                    let is_dyn_star =
                        |pair: &[Tree]| pair[0].text() == "dyn" && pair[1].text() == "*";
                    is_group(next, Delimiter::Parenthesis)
                        || self == Self::Ty
                            && (next_text == "+" || inside.windows(2).any(is_dyn_star))
                }
                Self::Pat | Self::PatParam => {
                    next_text.starts_with("..") || is_group(next, Delimiter::Brace)
                }
                Self::Expr | Self::Expr2021 => inside.windows(2).any(skips_operand),
                // After a prefix operator, rustc still ends a statement at a block.
                Self::Stmt => {
                    inside.windows(2).any(skips_operand)
                        || ["!", "&", "&&", "*", "-"].contains(&trees[0].text())
                            && is_group(trees.get(1), Delimiter::Brace)
                }
                _ => false,
            }
    }

    fn skip(self, input: ParseStream) -> syn::Result<()> {
        match self {
            Self::Item => drop(input.parse::<syn::Item>()?),
            Self::Meta => drop(input.parse::<syn::Meta>()?),
            Self::Pat => drop(syn::Pat::parse_multi_with_leading_vert(input)?),
            Self::PatParam => drop(syn::Pat::parse_single(input)?),
            Self::Path => drop(syn::Type::without_plus(input)?),
            Self::Ty => drop(input.parse::<syn::Type>()?),
            Self::Stmt => skip_statement(input)?,
            _ => drop(input.parse::<syn::Expr>()?),
        }
        Ok(())
    }
}

/// Parses a statement without its semicolon.
fn skip_statement(input: ParseStream) -> syn::Result<()> {
    let item = input.fork().parse::<syn::Item>();
    if item.is_ok_and(|item| !matches!(item, syn::Item::Macro(call) if call.ident.is_none())) {
        return input.parse::<syn::Item>().map(drop);
    }
    syn::Attribute::parse_outer(input)?;
    if input.parse::<Option<syn::Token![let]>>()?.is_none() {
        if !input.peek(syn::Token![;]) {
            return syn::Expr::parse_with_earlier_boundary_rule(input).map(drop);
        }
        return input.parse::<TokenTree>().map(drop);
    }
    syn::Pat::parse_single(input)?;
    if input.parse::<Option<syn::Token![:]>>()?.is_some() {
        input.parse::<syn::Type>()?;
    }
    if input.parse::<Option<syn::Token![=]>>()?.is_some() {
        input.parse::<syn::Expr>()?;
    }
    if input.parse::<Option<syn::Token![else]>>()?.is_some() {
        input.parse::<syn::Block>()?;
    }
    Ok(())
}

/// Whether the trees are a literal, perhaps negated.
fn is_literal(trees: &[Tree]) -> bool {
    match trees {
        [Tree::Token(token)] => token.is_literal() || ["false", "true"].contains(&&*token.text),
        [Tree::Fragment(.., contents)] => is_literal(contents),
        [minus, _] => minus.text() == "-" && is_literal(&trees[1..]),
        _ => false,
    }
}

fn visibility_len(trees: &[Tree]) -> usize {
    match trees {
        [Tree::Fragment(Some(Kind::Vis), ..), ..] => 1,
        [Tree::Fragment(None, _, contents), ..] => {
            usize::from(visibility_len(contents) == contents.len())
        }
        [first, Tree::Group(Delimiter::Parenthesis, _, inside), ..] if first.text() == "pub" => {
            let is_restriction = match &inside[..] {
                [only] => ["crate", "self", "super"].contains(&only.text()),
                [first, ..] => first.text() == "in",
                [] => false,
            };
            1 + usize::from(is_restriction)
        }
        [first, ..] => usize::from(first.text() == "pub"),
        [] => 0,
    }
}

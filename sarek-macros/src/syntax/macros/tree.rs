//! Token trees as `macro_rules!` sees them: `<<=` and `'a` are one token each, a forwarded fragment
//! is opaque, and every name has a syntax context.

use std::rc::Rc;

use proc_macro2::{Delimiter, Group, Punct, Spacing, Span, TokenStream, TokenTree};

use super::fragment::Kind;
use super::hygiene::Context;

#[rustfmt::skip]
const OPERATORS: &[&str] = &[
    "!=", "%=", "&&", "&=", "*=", "+=", "-=", "->", "..", "...", "..=", "/=", "::", "<-", "<<",
    "<<=", "<=", "==", "=>", ">=", ">>", ">>=", "^=", "|=", "||",
];

#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "_", "Self", "abstract", "as", "async", "await", "become", "box", "break", "const", "continue",
    "crate", "do", "dyn", "else", "enum", "extern", "false", "final", "fn", "for", "if", "impl", "in",
    "let", "loop", "macro", "match", "mod", "move", "mut", "override", "priv", "pub", "ref", "return",
    "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof", "unsafe", "unsized",
    "use", "virtual", "where", "while", "yield",
];

pub fn is_keyword(word: &str) -> bool {
    KEYWORDS.binary_search(&word).is_ok()
}

pub type Trees = Rc<[Tree]>;

#[derive(Clone)]
pub enum Tree {
    Token(Token),
    Group(Delimiter, Span, Trees),
    /// What a matcher such as `$e:expr` took. One that rustc matched has no known kind.
    Fragment(Option<Kind>, Span, Trees),
}

#[derive(Clone)]
pub struct Token {
    /// The token itself, an operator's first character, or a lifetime's name.
    pub first: TokenTree,
    pub text: Rc<str>,
    pub context: Context,
}

impl Token {
    pub fn is_lifetime(&self) -> bool {
        self.text.starts_with('\'') && matches!(self.first, TokenTree::Ident(_))
    }

    /// Whether it is an identifier or a keyword.
    pub fn is_word(&self) -> bool {
        matches!(self.first, TokenTree::Ident(_)) && !self.is_lifetime()
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.first, TokenTree::Literal(_))
    }

    /// Writes the token, with `first` for its own.
    pub fn write(&self, first: TokenTree, tokens: &mut Vec<TokenTree>) {
        let punct = |symbol, is_joint| {
            let spacing = if is_joint {
                Spacing::Joint
            } else {
                Spacing::Alone
            };
            let mut punct = Punct::new(symbol, spacing);
            punct.set_span(self.first.span());
            TokenTree::Punct(punct)
        };
        if let TokenTree::Punct(_) = first {
            let symbols = self.text.char_indices();
            tokens.extend(symbols.map(|(at, symbol)| punct(symbol, at + 1 < self.text.len())));
        } else {
            tokens.extend(self.is_lifetime().then(|| punct('\'', true)));
            tokens.push(first);
        }
    }
}

impl Tree {
    /// The trees of tokens that no macro of the unit has written.
    pub fn read(tokens: TokenStream) -> Trees {
        let mut trees = Vec::new();
        let mut follows_joint = false;
        for token in tokens {
            let is_joint = matches!(&token, TokenTree::Punct(it) if it.spacing() == Spacing::Joint);
            let continues = std::mem::replace(&mut follows_joint, is_joint);
            if let TokenTree::Group(group) = &token {
                let contents = Self::read(group.stream());
                trees.push(match group.delimiter() {
                    Delimiter::None if matches!(&contents[..], [Self::Token(it)] if it.is_lifetime()) => contents[0].clone(),
                    Delimiter::None => Self::Fragment(None, group.span(), contents),
                    delimiter => Self::Group(delimiter, group.span(), contents),
                });
                continue;
            }
            let text = token.to_string();
            if continues && let Some(Self::Token(last)) = trees.last_mut() {
                let glued = format!("{}{text}", last.text);
                if &*last.text == "'" {
                    (last.first, last.text) = (token, glued.into());
                    continue;
                } else if OPERATORS.contains(&&*glued) {
                    last.text = glued.into();
                    continue;
                }
            }
            trees.push(Self::Token(Token {
                first: token,
                text: text.into(),
                context: Context::ROOT,
            }));
        }
        trees.into()
    }

    /// A token's text. Empty for any other tree.
    pub fn text(&self) -> &str {
        match self {
            Self::Token(token) => &token.text,
            _ => "",
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Token(token) => token.first.span(),
            Self::Group(_, span, _) | Self::Fragment(_, span, _) => *span,
        }
    }
}

/// Calls `visit` with every token in `trees`, at any depth.
pub fn each_token(trees: &[Tree], visit: &mut dyn FnMut(&Token)) {
    for tree in trees {
        match tree {
            Tree::Token(token) => visit(token),
            Tree::Group(.., contents) | Tree::Fragment(.., contents) => each_token(contents, visit),
        }
    }
}

pub fn group(delimiter: Delimiter, span: Span, contents: TokenStream) -> TokenTree {
    let mut group = Group::new(delimiter, contents);
    group.set_span(span);
    group.into()
}

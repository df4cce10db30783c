//! Carries through syn what its tokens cannot hold.
//!
//! syn parses each expansion, but knows no syntax contexts and no kinds of fragment. So a name with
//! a context, and the arguments of a macro call, are each replaced by a *handle*: an identifier
//! that indexes a table. [`Handles::restore`] turns the handles back into plain tokens.
//!
//! ```text
//! let t = inner!($e, t);      =>      let __sarek_handle_0 = __sarek_handle_1!(__sarek_handle_2);
//! ```

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::quote;

use super::fragment::Kind;
use super::hygiene::{Class, Context, Scopes};
use super::tree::{Token, Tree, Trees, group, is_keyword};
use crate::syntax::ast::{self, Name};

const PREFIX: &str = "__sarek_handle_";

enum Entry {
    Name(Ident, Context),
    Variable(Ident, Class),
    Arguments(Trees),
}

#[derive(Default)]
pub struct Handles {
    entries: Vec<Entry>,
    /// Each other crate's `$crate`, by the name that stands for it until the end.
    pub crates: Vec<(Ident, Ident)>,
}

impl Handles {
    fn add(&mut self, entry: Entry, span: Span) -> Ident {
        self.entries.push(entry);
        Ident::new(&format!("{PREFIX}{}", self.entries.len() - 1), span)
    }

    fn entry(&self, ident: &Ident) -> Option<&Entry> {
        let text = ident.to_string();
        self.entries
            .get(text.strip_prefix(PREFIX)?.parse::<usize>().ok()?)
    }

    /// The identifier that was written, and its context.
    pub fn read(&self, ident: &Ident) -> (Ident, Context) {
        match self.entry(ident) {
            Some(Entry::Name(name, context)) => (name.clone(), *context),
            _ => (ident.clone(), Context::ROOT),
        }
    }

    pub fn name(&self, ident: &Ident) -> Name {
        ast::name(&self.read(ident).0)
    }

    /// Makes `ident` name a variable or a label of this class, whatever that is called in the end.
    pub fn bind(&mut self, ident: &mut Ident, class: Class) {
        let entry = Entry::Variable(self.read(ident).0, class);
        *ident = self.add(entry, ident.span());
    }

    /// What stands between the delimiters of a macro's call or definition.
    pub fn arguments(&self, tokens: &TokenStream) -> Trees {
        if let Some(TokenTree::Ident(first)) = tokens.clone().into_iter().next()
            && let Some(Entry::Arguments(trees)) = self.entry(&first)
        {
            return trees.clone();
        }
        Tree::read(tokens.clone())
    }

    /// The tokens for syn to parse.
    pub fn lower(&mut self, trees: &[Tree]) -> TokenStream {
        let mut tokens = Vec::new();
        for (at, tree) in trees.iter().enumerate() {
            let next = trees.get(at + 1).map(Tree::text);
            match tree {
                Tree::Token(token) => {
                    let first = match &token.first {
                        TokenTree::Ident(name) if is_hygienic(token, next) => self
                            .add(Entry::Name(name.clone(), token.context), name.span())
                            .into(),
                        other => other.clone(),
                    };
                    token.write(first, &mut tokens);
                }
                Tree::Group(delimiter, span, inner) if opens_macro(&trees[..at]) => {
                    let handle = self.add(Entry::Arguments(inner.clone()), *span);
                    tokens.push(group(*delimiter, *span, quote!(#handle)));
                }
                Tree::Group(delimiter, span, inner) => {
                    tokens.push(group(*delimiter, *span, self.lower(inner)));
                }
                Tree::Fragment(kind, span, inner) => {
                    let contents = self.lower(inner);
                    let is_open = *kind == Some(Kind::Stmt)
                        && next != Some(";")
                        && (next.is_some() || inner[0].text() == "let");
                    tokens.extend(fragment(*kind, *span, inner, contents));
                    tokens.extend(is_open.then(|| quote!(;)).into_iter().flatten());
                }
            }
        }
        tokens.into_iter().collect()
    }

    /// The same tokens with no handles, and with the names that `scopes` has given its variables.
    pub fn restore(&self, tokens: TokenStream, scopes: &Scopes) -> TokenStream {
        let mut restored = Vec::new();
        for token in tokens {
            match token {
                TokenTree::Group(it) => {
                    restored.push(group(
                        it.delimiter(),
                        it.span(),
                        self.restore(it.stream(), scopes),
                    ));
                }
                TokenTree::Ident(ident) => match self.entry(&ident) {
                    Some(Entry::Arguments(trees)) => restored.extend(self.plain(trees)),
                    Some(Entry::Name(name, _)) => restored.push(name.clone().into()),
                    Some(Entry::Variable(name, class)) => {
                        let renamed = scopes
                            .new_name(class)
                            .map(|it| Ident::new(&it, name.span()));
                        restored.push(renamed.unwrap_or_else(|| name.clone()).into());
                    }
                    None => restored.push(self.root(ident).into()),
                },
                other => restored.push(other),
            }
        }
        restored.into_iter().collect()
    }

    /// The real `$crate`, if `ident` stands for one.
    pub fn root(&self, ident: Ident) -> Ident {
        let found = self.crates.iter().find(|(name, _)| *name == ident);
        found.map_or(ident, |(_, root)| root.clone())
    }

    /// The tokens of `trees`, without their contexts.
    pub fn plain(&self, trees: &[Tree]) -> TokenStream {
        let mut tokens = Vec::new();
        for tree in trees {
            match tree {
                Tree::Token(token) => match token.first.clone() {
                    TokenTree::Ident(ident) => token.write(self.root(ident).into(), &mut tokens),
                    other => token.write(other, &mut tokens),
                },
                Tree::Group(delimiter, span, inner) => {
                    tokens.push(group(*delimiter, *span, self.plain(inner)))
                }
                Tree::Fragment(kind, span, inner) => {
                    tokens.extend(fragment(*kind, *span, inner, self.plain(inner)))
                }
            }
        }
        tokens.into_iter().collect()
    }
}

/// Whether the name may be a variable's or a label's that a macro wrote.
fn is_hygienic(token: &Token, next: Option<&str>) -> bool {
    let word = token.text.trim_start_matches('\'');
    let is_weak_keyword =
        word == "macro_rules" || word == "raw" && matches!(next, Some("const" | "mut"));
    token.context != Context::ROOT && !is_keyword(word) && !is_weak_keyword && word != "$crate"
}

/// Whether a group that follows these trees is a macro's arguments or its rules.
fn opens_macro(before: &[Tree]) -> bool {
    match before {
        [.., keyword, bang, _] if keyword.text() == "macro_rules" => bang.text() == "!",
        [.., Tree::Token(name), bang] => {
            bang.text() == "!" && name.is_word() && !is_keyword(&name.text)
        }
        [.., Tree::Fragment(Some(Kind::Path), ..), bang] => bang.text() == "!",
        _ => false,
    }
}

/// A fragment's `contents`, in an invisible group if precedence could split them.
fn fragment(kind: Option<Kind>, span: Span, trees: &[Tree], contents: TokenStream) -> TokenStream {
    use Kind::*;
    let is_whole = matches!(trees, [Tree::Token(_) | Tree::Fragment(..)]);
    if is_whole || matches!(kind, Some(Block | Item | Meta | Path | Stmt | Vis)) {
        contents
    } else {
        group(Delimiter::None, span, contents).into()
    }
}

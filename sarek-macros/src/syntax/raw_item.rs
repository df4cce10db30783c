//! Splits tokens into items without parsing them, much like rust-analyzer's item tree.
//!
//! A kernel uses little of the library and of the modules that it names, and users build this crate
//! unoptimised. So a [`RawItem`] records only an item's kind, name and tokens, and `parse` runs on
//! it once a query needs more.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};

use super::ast::{self, Name};
use super::std_paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefKind {
    Fn,
    /// A constant, or a `static` that never changes, which is the same to device code.
    Const,
    /// Any other `static`.
    Static,
    Adt,
    Alias,
    /// The type behind one `impl Trait` in a return type.
    Opaque,
    Trait,
    Impl,
    Use,
    Mod,
    Other,
}

/// One item, not parsed yet.
#[derive(Clone)]
pub struct RawItem {
    pub kind: DefKind,
    /// Its name. For an `impl`, the last segment of its trait's path.
    pub ident: Option<Ident>,
    /// Whether it has a `pub` of any kind.
    pub public: bool,
    pub tokens: Vec<TokenTree>,
}

impl RawItem {
    /// The items in `stream`. An inner attribute counts as an item of kind [`DefKind::Other`].
    pub fn split(stream: TokenStream) -> Vec<Self> {
        let mut tokens = Vec::new();
        flatten(stream, &mut tokens);
        let mut items = Vec::new();
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            let item = first_item(rest);
            rest = &rest[item.tokens.len()..];
            items.push(item);
        }
        items
    }

    pub fn name(&self) -> Name {
        self.ident.as_ref().map(ast::name).unwrap_or_default()
    }

    pub fn stream(&self) -> TokenStream {
        self.tokens.iter().cloned().collect()
    }

    /// The contents of each of its attributes.
    pub fn attributes(&self) -> impl Iterator<Item = &Group> {
        self.tokens.chunks(2).map_while(|pair| match pair {
            [TokenTree::Punct(_), TokenTree::Group(group)] => Some(group),
            _ => None,
        })
    }

    /// The same, followed by the inner attributes between its braces.
    pub fn all_attributes(&self) -> Vec<Group> {
        let mut attributes: Vec<_> = self.attributes().cloned().collect();
        let mut inside = self.braces().into_iter().flat_map(Group::stream);
        while punct(inside.next().as_ref()) == Some('#')
            && punct(inside.next().as_ref()) == Some('!')
            && let Some(TokenTree::Group(attribute)) = inside.next()
        {
            attributes.push(attribute);
        }
        attributes
    }

    pub fn has_attribute(&self, name: &str) -> bool {
        self.attributes().any(|attribute| is_named(attribute, name))
    }

    pub fn remove_attribute(&mut self, name: &str) {
        let found = self
            .attributes()
            .position(|attribute| is_named(attribute, name));
        found.map(|at| self.tokens.drain(2 * at..2 * at + 2));
    }

    /// Whether it has `#[test]` or `#[cfg(test)]`.
    pub fn is_for_tests(&self) -> bool {
        let mut attributes = self
            .attributes()
            .map(|it| it.stream().to_string().replace(' ', ""));
        attributes.any(|text| text == "test" || text == "cfg(test)")
    }

    /// Whether it is an `impl` that device code leaves to the host. `own_traits` are defined beside it.
    pub fn is_host_impl(&self, own_traits: &[Name]) -> bool {
        let name = self.name();
        let needs_host = || {
            std_paths::OFTEN_HOST_TRAITS.contains(&&*name) && self.tokens.iter().any(has_host_word)
        };
        self.kind == DefKind::Impl
            && (std_paths::HOST_TRAITS.contains(&&*name) || needs_host())
            && !own_traits.contains(&name)
    }

    /// The name that it defines, if it is a `macro_rules!`.
    pub fn macro_name(&self) -> Option<Name> {
        match self.tokens.get(self.keyword_position()..)? {
            [TokenTree::Ident(keyword), _, TokenTree::Ident(name), ..]
                if keyword == "macro_rules" =>
            {
                Some(ast::name(name))
            }
            _ => None,
        }
    }

    /// The name that it defines, if it is a union.
    pub fn union_name(&self) -> Option<Name> {
        match self.tokens.get(self.keyword_position()..)? {
            [TokenTree::Ident(keyword), TokenTree::Ident(name), ..] if keyword == "union" => {
                Some(ast::name(name))
            }
            _ => None,
        }
    }

    /// What follows its attributes, up to its keyword if it has a `pub`.
    pub fn visibility(&self) -> TokenStream {
        let mut rest = self
            .tokens
            .iter()
            .skip(2 * self.attributes().count())
            .cloned();
        let keyword = rest.next().filter(|_| self.public);
        let restriction = rest
            .next()
            .filter(|token| self.public && matches!(token, TokenTree::Group(_)));
        keyword.into_iter().chain(restriction).collect()
    }

    /// Its first keyword after any `pub`.
    pub fn keyword(&self) -> &TokenTree {
        &self.tokens[self.keyword_position()]
    }

    /// How many tokens its attributes and its visibility take.
    pub fn keyword_position(&self) -> usize {
        2 * self.attributes().count() + self.visibility().into_iter().count()
    }

    pub fn is_unit_struct(&self) -> bool {
        self.kind == DefKind::Adt
            && punct(self.tokens.get(self.keyword_position() + 2)) == Some(';')
    }

    /// The item from its keyword on, which is how a trait would declare it.
    pub fn without_visibility(&self) -> TokenStream {
        self.tokens[self.keyword_position()..]
            .iter()
            .cloned()
            .collect()
    }

    /// Whether it has a plain `pub`.
    pub fn is_unrestricted(&self) -> bool {
        self.visibility().into_iter().count() == 1
    }

    /// Whether it is a `const fn`.
    pub fn is_const_fn(&self) -> bool {
        let words = self.tokens.iter().map(ToString::to_string);
        self.kind == DefKind::Fn
            && words
                .take_while(|word| word != "fn")
                .any(|word| word == "const")
    }

    /// Whether a block anywhere inside it has an `impl`, or calls a macro that may write one.
    pub fn may_hold_impl(&self) -> bool {
        self.tokens.iter().any(may_hold_impl)
    }

    /// The braces that end it.
    pub fn braces(&self) -> Option<&Group> {
        self.tokens.last().and_then(braces)
    }

    /// The items inside a `mod`, an `impl` or a trait.
    pub fn members(&self) -> Vec<Self> {
        self.braces()
            .map_or_else(Vec::new, |group| Self::split(group.stream()))
    }

    /// The item, with `contents` between its braces.
    pub fn with_contents(&self, contents: TokenStream) -> TokenStream {
        let Some(old) = self.braces() else {
            return self.stream();
        };
        let mut new = Group::new(Delimiter::Brace, contents);
        new.set_span(old.span());
        let head = self.tokens[..self.tokens.len() - 1].iter().cloned();
        head.chain([new.into()]).collect()
    }
}

fn has_host_word(token: &TokenTree) -> bool {
    match token {
        TokenTree::Group(group) => group.stream().into_iter().any(|it| has_host_word(&it)),
        TokenTree::Ident(word) => std_paths::HOST_WORDS.iter().any(|it| word == it),
        _ => false,
    }
}

fn may_hold_impl(token: &TokenTree) -> bool {
    let TokenTree::Group(group) = token else {
        return false;
    };
    let mut tokens = Vec::new();
    flatten(group.stream(), &mut tokens);
    let is_suspect = |at: usize| match &tokens[at..] {
        // `impl Trait` as a type follows some punctuation other than `;`, or `mut`, or a lifetime.
        [TokenTree::Ident(word), ..] if word == "impl" => {
            group.delimiter() == Delimiter::Brace
                && tokens[..at].last().is_none_or(|before| match before {
                    TokenTree::Ident(word) => word == "unsafe",
                    _ => matches!(punct(Some(before)), None | Some(';')),
                })
        }
        [name @ TokenTree::Ident(word), bang, TokenTree::Group(_), ..]
            if punct(Some(bang)) == Some('!') =>
        {
            let is_keyword = syn::parse2::<Ident>(name.clone().into()).is_err();
            !is_keyword
                && word != "cfg"
                && !std_paths::EXPRESSION_MACROS.iter().any(|it| word == it)
        }
        _ => may_hold_impl(&tokens[at]),
    };
    (0..tokens.len()).any(is_suspect)
}

/// Whether an attribute's path ends in `name`.
fn is_named(attribute: &Group, name: &str) -> bool {
    let path = attribute.stream().into_iter().take_while(|token| {
        matches!(token, TokenTree::Ident(_)) || punct(Some(token)) == Some(':')
    });
    path.last().is_some_and(|last| last.to_string() == name)
}

fn braces(token: &TokenTree) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => Some(group),
        _ => None,
    }
}

pub(super) fn punct(token: Option<&TokenTree>) -> Option<char> {
    match token {
        Some(TokenTree::Punct(punct)) => Some(punct.as_char()),
        _ => None,
    }
}

/// Opens invisible groups, in which `macro_rules!` may deliver any part of an item.
fn flatten(stream: TokenStream, tokens: &mut Vec<TokenTree>) {
    for token in stream {
        match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
                flatten(group.stream(), tokens);
            }
            token => tokens.push(token),
        }
    }
}

/// Whether what follows an `extern` is `fn`, perhaps after an ABI.
fn starts_function(tokens: &[TokenTree]) -> bool {
    let mut words = tokens
        .iter()
        .skip_while(|it| matches!(it, TokenTree::Literal(_)));
    matches!(words.next(), Some(TokenTree::Ident(word)) if word == "fn")
}

fn first_item(tokens: &[TokenTree]) -> RawItem {
    let mut kind = DefKind::Other;
    let mut public = false;
    let mut keyword = 0;
    let is_inner_attribute =
        punct(tokens.first()) == Some('#') && punct(tokens.get(1)) == Some('!');
    let mut len = is_inner_attribute.then_some(3);
    for (at, token) in tokens.iter().enumerate().filter(|_| !is_inner_attribute) {
        let TokenTree::Ident(ident) = token else {
            continue;
        };
        kind = match &*ident.to_string() {
            "pub" => {
                public = true;
                continue;
            }
            "unsafe" | "async" => continue,
            "extern" if starts_function(&tokens[at + 1..]) => continue,
            "const" if punct(tokens.get(at + 2)) != Some(':') => continue,
            "fn" => DefKind::Fn,
            "const" => DefKind::Const,
            "static" => DefKind::Static,
            "struct" | "enum" => DefKind::Adt,
            "type" => DefKind::Alias,
            "trait" => DefKind::Trait,
            "impl" => DefKind::Impl,
            "use" => DefKind::Use,
            "mod" => DefKind::Mod,
            _ => DefKind::Other,
        };
        keyword = at;
        break;
    }
    let ends_in_braces = !matches!(
        kind,
        DefKind::Const | DefKind::Static | DefKind::Alias | DefKind::Use
    );
    let ends_at = |at: &usize| {
        // Braces before `>` or `,` are a const argument.
        let closes = || !matches!(punct(tokens.get(at + 1)), Some('>' | ','));
        punct(tokens.get(*at)) == Some(';')
            || ends_in_braces && braces(&tokens[*at]).is_some() && closes()
    };
    len = len.or_else(|| (keyword..tokens.len()).find(ends_at).map(|end| end + 1));
    let tokens = &tokens[..len.map_or(tokens.len(), |len| len.min(tokens.len()))];
    if kind == DefKind::Static && !may_change(&tokens[keyword + 1..]) {
        kind = DefKind::Const;
    }
    let ident = match (kind, tokens.get(keyword + 1)) {
        (DefKind::Static, Some(TokenTree::Ident(word))) if word == "mut" => {
            syn::parse2(tokens.get(keyword + 2).cloned().into_iter().collect()).ok()
        }
        (DefKind::Impl, _) => implemented_trait(&tokens[keyword + 1..]),
        (DefKind::Use | DefKind::Other, _) => None,
        (_, Some(TokenTree::Ident(ident))) => Some(ident.clone()),
        _ => None,
    };
    RawItem {
        kind,
        ident,
        public,
        tokens: tokens.to_vec(),
    }
}

/// Whether a `static` is `mut`, or has one of std's types with interior mutability. Device code
/// refuses those types in a constant too.
fn may_change(declaration: &[TokenTree]) -> bool {
    const SHARED: &[&str] = &[
        "Lazy", "LazyLock", "Mutex", "Once", "OnceCell", "OnceLock", "RwLock",
    ];
    let is_shared = |word: &str| word.starts_with("Atomic") || SHARED.contains(&word);
    let mut header = declaration
        .iter()
        .take_while(|token| punct(Some(token)) != Some('='));
    header
        .next()
        .is_some_and(|first| first.to_string() == "mut")
        || header.any(|token| {
            token
                .to_string()
                .split(|c: char| !c.is_alphanumeric())
                .any(is_shared)
        })
}

/// The last name outside angle brackets before `for`.
fn implemented_trait(header: &[TokenTree]) -> Option<Ident> {
    let mut depth = 0;
    let mut last = None;
    let mut in_arrow = false;
    for token in header {
        match token {
            TokenTree::Punct(punct) => {
                match punct.as_char() {
                    '<' => depth += 1,
                    '>' if !in_arrow => depth -= 1,
                    _ => {}
                }
                in_arrow = punct.as_char() == '-' && punct.spacing() == Spacing::Joint;
            }
            TokenTree::Ident(ident) if depth == 0 => match &*ident.to_string() {
                "for" => return last,
                "where" => return None,
                _ => last = Some(ident.clone()),
            },
            _ => {}
        }
    }
    None
}

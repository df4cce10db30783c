//! Expands `macro_rules!` macros and applies `cfg`, so that the later stages see plain Rust.
//!
//! An attribute gets its item unexpanded, and stable Rust gives it no way to have rustc expand a
//! call. So this is an expander of its own, which follows rustc's:
//!
//! | Step | Where |
//! |---|---|
//! | walk the item, with its scopes | `items`, `visit`, `cfg` |
//! | find the macro that a call names | `calls` |
//! | match the call against each rule, and transcribe | `rules`, `matcher`, `fragment`, on the tokens of `tree` |
//! | keep the macro's variables apart from the caller's | `hygiene`, `handles` |
//!
//! Two things are never guessed: the rules of a macro from outside the unit, and whether a `cfg`
//! predicate holds. Each is a [`Question`], which `link` puts to rustc before expansion starts again.
//! Calls of std's macros stay, for `parse`.

mod calls;
mod cfg;
mod fragment;
mod handles;
mod hygiene;
mod items;
mod matcher;
mod rules;
mod tree;
mod visit;

use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::quote;

pub use calls::{escape_rules, map_tokens};
pub use hygiene::written_name;
pub(super) use items::is_block_like;
pub(super) use tree::is_keyword;

use super::ast::Name;
use super::raw_item::punct;
use super::{DefKind, Diagnostic, ModPath, RawItem, std_paths};
use crate::syntax::tokens::prepare_expansion;
use handles::Handles;
use hygiene::{Class, Scopes};
use rules::Rules;

/// What only rustc can say.
pub enum Question {
    /// The rules of the macro that this path names.
    Macro(ModPath),
    /// Whether this predicate holds.
    Cfg(TokenStream),
}

/// What is known of the crate being compiled.
#[derive(Clone, Copy)]
pub struct Crate {
    /// Whether its `macro_rules!` of this name is device code, as far as its source shows.
    pub is_marked: fn(&str) -> Option<bool>,
    pub is_before_2021: bool,
}

/// Expands the items of one unit, in their order.
pub struct Expander<'e> {
    answers: &'e [(String, Group)],
    krate: Crate,
    /// The traits that the unit defines.
    traits: Vec<Name>,
    /// The open questions, by key. While there are any, the output is incomplete.
    pub questions: BTreeMap<String, Question>,
    /// The first error, unless an open question may have caused it.
    pub error: Option<Diagnostic>,
    has_failed: bool,
    scopes: Scopes,
    handles: Handles,
    /// The macros from outside the unit, by key.
    learnt: BTreeMap<String, Rc<Rules>>,
    /// How many `#[macro_use]` modules have been passed. Each may give a macro's name a new meaning.
    macro_modules: usize,
    /// The names that the blocks around this point import.
    imported: Vec<Name>,
    /// The variables that must keep their names, each with the token that mentions it.
    pinned: Vec<(Class, Span)>,
    /// The definitions of macros that stay in the present item's output.
    defined: Vec<syn::Macro>,
    /// Where the present pattern's variables start in `scopes`, and whether it is refutable.
    pattern: (usize, bool),
    /// Whether only the host runs the present code, so that it may call any macro.
    is_for_host: bool,
    depth: usize,
    /// How many tokens the macros have written.
    written: usize,
}

impl<'e> Expander<'e> {
    pub fn new(items: &[RawItem], answers: &'e [(String, Group)], krate: Crate) -> Self {
        let traits = items.iter().filter(|item| item.kind == DefKind::Trait);
        Self {
            answers,
            krate,
            traits: traits.map(RawItem::name).collect(),
            questions: BTreeMap::new(),
            error: None,
            has_failed: false,
            scopes: Scopes::default(),
            handles: Handles::default(),
            learnt: BTreeMap::new(),
            macro_modules: 0,
            imported: Vec::new(),
            pinned: Vec::new(),
            defined: Vec::new(),
            pattern: (0, false),
            is_for_host: false,
            depth: 0,
            written: 0,
        }
    }

    /// Whether the item is device code, or a macro's definition or call that may write some.
    pub fn is_device_code(&self, item: &RawItem) -> bool {
        let is_inner_attribute = item.kind == DefKind::Other
            && punct(item.tokens.get(1)) == Some('!')
            && punct(item.tokens.first()) == Some('#');
        item.kind != DefKind::Mod
            && !is_inner_attribute
            && !item.has_attribute("kernel")
            && !item.is_for_tests()
            && !item.is_host_impl(&self.traits)
    }

    /// Notes an item that is left to the host.
    pub fn pass(&mut self, item: &RawItem) {
        let mut attributes = item
            .all_attributes()
            .into_iter()
            .map(|it| it.stream().to_string());
        if attributes.any(|text| !text.starts_with("doc") && text.contains("macro_use")) {
            self.macro_modules += 1;
            self.scopes.leave(0);
        } else if let Some(name) = item.macro_name() {
            // One for tests may take another macro's place, so rustc has to say which one a call names.
            self.macro_modules += 1;
            self.scopes.forget(&name);
        }
    }

    /// What the item becomes, or `None` if that is the item itself. `is_marked` says whether it has a
    /// `#[device]` of its own, which makes device code of the macro that it calls.
    pub fn item(&mut self, item: &RawItem, is_marked: bool) -> Option<Vec<RawItem>> {
        if !self.has_work(&item.tokens) {
            return None;
        }
        let mut items = vec![
            syn::parse2(item.stream())
                .map_err(|error| self.fail(error.into()))
                .ok()?,
        ];
        self.items(&mut items, is_marked);
        let tokens = self.handles.restore(quote!(#(#items)*), &self.scopes);
        for (class, span) in std::mem::take(&mut self.pinned) {
            if self.scopes.new_name(&class).is_some() {
                let message = "a macro and its caller both have a variable of this name, which Sarek cannot keep apart here; rename one";
                self.fail(Diagnostic::new(span, message));
            }
        }
        for definition in std::mem::take(&mut self.defined) {
            self.refuse_mixed_contexts(&definition);
        }
        self.scopes.forget_names();
        let tokens = prepare_expansion(tokens)
            .map_err(|error| self.fail(error))
            .ok()?;
        (!self.has_failed).then(|| RawItem::split(tokens))
    }

    /// Whether the tokens hold a `cfg`, or define or call a macro that is not std's.
    fn has_work(&self, tokens: &[TokenTree]) -> bool {
        (0..tokens.len()).any(|at| match &tokens[at..] {
            [TokenTree::Group(group), rest @ ..] => {
                group.delimiter() == Delimiter::None && punct(rest.first()) == Some('!')
                    || self.has_work(&Vec::from_iter(group.stream()))
            }
            [TokenTree::Ident(name), bang, next, ..]
                if punct(Some(bang)) == Some('!') && punct(Some(next)).is_none() =>
            {
                let name = super::ast::name(name);
                let is_stds =
                    std_paths::MACROS.contains(&&*name) && self.scopes.rules(&name).is_none();
                &*name == "cfg" || !is_stds && !tree::is_keyword(&name)
            }
            [TokenTree::Ident(name), TokenTree::Group(_), ..] => {
                at == 0 && (name == "cfg" || name == "cfg_attr")
            }
            _ => false,
        })
    }

    /// The answer that has this key. Without one, notes the question.
    fn answer(&mut self, key: String, question: impl FnOnce() -> Question) -> Option<TokenStream> {
        let found = self.answers.iter().find(|(known, _)| *known == key);
        if found.is_none() && self.error.is_none() {
            self.questions.entry(key).or_insert_with(question);
        }
        found.map(|(_, answer)| answer.stream())
    }

    fn fail(&mut self, error: Diagnostic) {
        if !std::mem::replace(&mut self.has_failed, true) && self.questions.is_empty() {
            self.error = Some(error);
        }
    }

    /// Runs `visit`, and then forgets what it declared.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let len = self.scopes.len();
        visit(self);
        self.scopes.leave(len);
    }

    fn for_host(&mut self, is_for_host: bool, visit: impl FnOnce(&mut Self)) {
        let outer = self.is_for_host;
        self.is_for_host |= is_for_host;
        visit(self);
        self.is_for_host = outer;
    }
}

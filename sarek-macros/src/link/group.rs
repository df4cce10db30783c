//! Joins the marked items of one scope that need each other, such as a type and its `impl`s.
//!
//! No path leads from a type to its `impl`s, and they all name the type. So such items form one unit,
//! as if a `#[device] mod` held them. They are found in the source text, as a strongly connected
//! component of the graph in which an item leads to each item that it mentions, and a type or a trait
//! to each `impl` whose header mentions it.
//!
//! Each member defines a macro that hands over its tokens, and the first member calls them all:
//!
//! ```text
//! #[device] struct Spring;      =>   macro part_0 { [struct Spring;] }   part_0! { {part_1} {resume} }
//! #[device] impl Spring {..}    =>   macro part_1 { [impl Spring {..}] }
//! ```
//!
//! The text only chooses the members. Their tokens come from rustc, and they share a scope, so a path
//! means the same in each. If the text misleads, a part's macro or the group's marker is missing,
//! which is an error.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{format_ident, quote, quote_spanned};

use super::callback::{Request, Stage, UnitKind, answering_rule};
use super::outline::{Outline, words};
use super::scope_items::{ScopeItem, scope_items};
use super::{hash, sarek, source};
use crate::syntax::parse::hygiene;
use crate::syntax::{DefKind, RawItem, lex};

/// A group, as one of its members sees it.
pub struct Group {
    /// Ends the names of its macros.
    id: u64,
    /// For each member, the `cfg` predicates under which it is device code.
    conditions: Vec<Vec<String>>,
    position: usize,
    /// The member's own keyword. Tokens take their edition from the macro that writes them.
    keyword: Ident,
}

impl Group {
    /// The group of a marked item, unless the item is a unit by itself.
    pub fn of(item: &RawItem) -> Option<Self> {
        let is_word = |token: &&TokenTree| matches!(token, TokenTree::Ident(_));
        let TokenTree::Ident(keyword) = item.tokens[item.keyword_position()..]
            .iter()
            .find(is_word)?
        else {
            return None;
        };
        // A documentation test is searched by its words, of which a name is the rarest.
        let name = item.ident.as_ref().filter(|_| item.kind != DefKind::Impl);
        // A procedural macro gives the tokens that it writes the positions of others.
        let is_there =
            |(file, at): &(Rc<Outline>, usize)| file.text[*at..].starts_with(&keyword.to_string());
        let (file, offset) = match source::position(keyword.span()) {
            None => source::locate(name.unwrap_or(keyword))?,
            found => found.filter(is_there)?,
        };
        let scope = file.scope_at(offset)?;
        if file.scopes[scope].header.is_macro {
            return None;
        }
        let graph = Graph::cached(&file, scope);
        let own = graph
            .items
            .iter()
            .position(|it| it.extent.contains(&offset))?;
        let [needed, needing] = graph.edges.each_ref().map(|edges| reached(edges, own));
        let members: Vec<_> = needed.intersection(&needing).copied().collect();
        (members.len() > 1).then_some(Self {
            // Each expansion of a macro that writes the items has a group of its own.
            id: hash((&file.text, scope, members[0], hygiene(keyword.span()))),
            conditions: members
                .iter()
                .map(|at| graph.items[*at].conditions.clone())
                .collect(),
            position: members.iter().position(|at| *at == own)?,
            keyword: keyword.clone(),
        })
    }

    /// What a member with this device code expands to.
    pub fn join(&self, items: TokenStream) -> TokenStream {
        let part = |at: usize| format_ident!("__sarek_part_{at}_{:x}", self.id);
        let predicate = |conditions: &Vec<String>| lex(&format!("all({})", conditions.join(", ")));
        let marker = format_ident!("__sarek_group_{:x}", self.id);
        let own = part(self.position);
        let hidden = format_ident!("{own}_macro");
        let rule = answering_rule(None, quote!([#items]));
        let mut expansion = quote_spanned! {self.keyword.span()=>
            #[allow(clippy::crate_in_macro_def)]
            macro_rules! #hidden { #rule }
        };
        expansion.extend(quote!(#[allow(unused_imports)] use {#hidden as #own, #marker as _};));
        let earlier = &self.conditions[..self.position];
        if earlier.iter().any(Vec::is_empty) {
            return expansion;
        }
        let sarek = sarek();
        let parts: Vec<_> = (0..self.conditions.len()).map(part).collect();
        let earlier = earlier.iter().map(predicate);
        let predicates = self.conditions.iter().map(predicate);
        let request = Request::new(
            UnitKind::Device,
            Stage::Joining,
            quote!(#marker),
            TokenStream::new(),
        );
        let state = request.state(Stage::Joining, parts.iter().map(Ident::to_string).collect());
        let (first, rest) = (&parts[0], &parts[1..]);
        quote! {
            #expansion
            #[cfg(not(any(#(#earlier),*)))]
            #sarek::__private::expanded! {
                #(#[cfg(not(#predicates))] use #sarek::__private::no_answer as #parts;)*
                #first! { #({ #rest })* #state }
            }
        }
    }

    /// The group's marker, and the items of all its members.
    pub fn joined(request: &Request) -> (TokenStream, TokenStream) {
        let marker = &request.arguments;
        let items = request.answers.iter().map(|(_, answer)| answer.stream());
        (
            quote!(#[allow(dead_code, nonstandard_style)] enum #marker {}),
            items.collect(),
        )
    }
}

/// The marked items of a scope. Empty if none is an `impl`, a trait or a macro's call.
#[derive(Default)]
struct Graph {
    items: Vec<ScopeItem>,
    /// The items that each needs, and then the items that need each.
    edges: [Vec<BTreeSet<usize>>; 2],
}

impl Graph {
    /// Most expansions in a row are in the same scope.
    fn cached(file: &Rc<Outline>, scope: usize) -> Rc<Self> {
        type Cached = (Rc<Outline>, usize, Rc<Graph>);
        thread_local!(static LAST: RefCell<Option<Cached>> = const { RefCell::new(None) });
        LAST.with_borrow_mut(|last| {
            last.take_if(|(known, at, _)| !Rc::ptr_eq(known, file) || *at != scope);
            let new = || (file.clone(), scope, Rc::new(Self::new(file, scope)));
            last.get_or_insert_with(new).2.clone()
        })
    }

    fn new(file: &Outline, scope: usize) -> Self {
        let all = scope_items(file, scope).into_iter();
        let (macros, mut items): (Vec<_>, Vec<_>) = all.partition(|it| it.keyword == "macro_rules");
        items.retain(|item| item.is_marked && item.keyword != "mod");
        if !items
            .iter()
            .any(|it| ["impl", "trait", "!"].contains(&it.keyword))
        {
            return Self::default();
        }
        // The words of a text, and of the scope's macros that it calls.
        let mentions = |range: std::ops::Range<usize>| {
            let mut waiting = words(&file.text[range]);
            let mut found = BTreeSet::new();
            while let Some(word) = waiting.pop() {
                let called = macros.iter().filter(|it| it.name == word);
                if found.insert(word) {
                    waiting.extend(called.flat_map(|it| words(&file.text[it.extent.clone()])));
                }
            }
            found
        };
        let mut named = BTreeMap::<&str, Vec<usize>>::new();
        let mut methods = named.clone();
        for (at, item) in items.iter().enumerate() {
            let own = words(&file.text[item.extent.clone()]);
            let names = match item.keyword {
                "impl" => Vec::new(),
                // A call may define any type that it names.
                "!" => Vec::from_iter(
                    own.iter()
                        .copied()
                        .filter(|it| it.starts_with(char::is_uppercase)),
                ),
                _ => vec![&*item.name],
            };
            names
                .into_iter()
                .for_each(|name| named.entry(name).or_default().push(at));
            for pair in own
                .windows(2)
                .filter(|pair| item.keyword == "trait" && pair[0] == "fn")
            {
                methods.entry(pair[1]).or_default().push(at);
            }
        }
        let mut edges = vec![BTreeSet::<usize>::new(); items.len()];
        for (at, item) in items.iter().enumerate() {
            for word in mentions(item.extent.clone()) {
                edges[at].extend(
                    named
                        .get(word)
                        .into_iter()
                        .chain(methods.get(word))
                        .flatten(),
                );
            }
            let header = match item.keyword {
                "impl" => item.extent.start..item.braces,
                "!" => item.extent.clone(),
                _ => continue,
            };
            for owner in mentions(header)
                .into_iter()
                .filter_map(|it| named.get(it))
                .flatten()
            {
                edges[*owner].insert(at);
            }
        }
        let mut reversed = vec![BTreeSet::new(); items.len()];
        for (from, needed) in edges.iter().enumerate() {
            for to in needed {
                reversed[*to].insert(from);
            }
        }
        let edges = [edges, reversed];
        Self { items, edges }
    }
}

/// `start`, and every item that `edges` lead to from there.
fn reached(edges: &[BTreeSet<usize>], start: usize) -> BTreeSet<usize> {
    let (mut found, mut waiting) = (BTreeSet::new(), vec![start]);
    while let Some(next) = waiting.pop() {
        if found.insert(next) {
            waiting.extend(&edges[next]);
        }
    }
    found
}

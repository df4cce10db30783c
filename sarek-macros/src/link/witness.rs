//! Finds a path to a device item that all of the item's users can write: its *witness*.
//!
//! A plain item that hides a device item leaves the item's macro in scope. So a user has rustc
//! compare the path that it wrote with the witness, which the macro hands over.
//!
//! ```text
//! mod a { #[device] pub fn f() {} }    pub use a::*;         // `crate`, for the unique alias in it
//! mod b { #[device] pub fn g() {} }    pub use b::g as h;    // `crate::h`
//! ```
//!
//! The search follows re-exports outwards from the item, and keeps the path that reaches furthest.
//! Nothing can hide a [unique alias](super::unique_alias), and rustc confirms any other witness where
//! the item is defined, so a mistake here refuses a program and never changes a result.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;

use super::id::crate_id;
use super::modules::{ModulePath, Tree, Visibility, tree};
use super::payload::text;
use super::source::{self, Placement};
use crate::syntax::{ModPath, ast, lex};

/// A witness, as its item's own expansion knows it.
#[derive(Clone)]
pub struct Export {
    module: ModulePath,
    /// The item's name in that module. Without one, the module has the item's unique alias.
    name: Option<String>,
    reach: Visibility,
    /// The `cfg` predicates under which the path exists.
    conditions: Vec<String>,
}

/// A witness, as a user of the item knows it.
#[derive(Clone)]
pub enum Witness {
    /// A module that has the item's unique alias.
    Module(ModPath),
    Item(ModPath),
}

impl Export {
    /// The witness of the item that has this name and visibility, if the source shows one.
    pub fn find(name: &Ident, visibility: &TokenStream) -> Option<Self> {
        let tree = tree();
        let span = name.span();
        let name = ast::name(name);
        let home = tree.module_at(span)?;
        let has_name = match source::placement(span) {
            Placement::InModule => true,
            Placement::InMacroCall => tree.sources(&home, &name).is_empty(),
            Placement::Elsewhere => false,
        };
        let start = Binding {
            reach: Visibility::of(&visibility.to_string(), &home),
            module: home.clone(),
            name: has_name.then(|| name.to_string()),
            has_alias: true,
            conditions: Vec::new(),
        };
        widest(tree, start, &home, &mut Vec::new())
    }

    /// The predicate under which the witness exists, unless it always does.
    pub fn condition(&self) -> Option<TokenStream> {
        let all = self.conditions.join(", ");
        (!all.is_empty()).then(|| lex(&format!("all({all})")))
    }

    /// The witness's path, if rustc has to confirm it.
    pub fn unconfirmed(&self) -> Option<TokenStream> {
        let names = self.names();
        self.name.is_some().then(|| quote!(crate #(::#names)*))
    }

    fn names(&self) -> Vec<Ident> {
        let names = self.module.iter().chain(&self.name);
        names
            .map(|name| Ident::new_raw(name, Span::call_site()))
            .collect()
    }

    /// What a `macro_rules!` hands over for [`Witness::read`]: `"reach" is_item $crate names...`.
    pub(super) fn write(&self) -> TokenStream {
        let reach = match &self.reach {
            Visibility::Public => String::new(),
            Visibility::Within(path) => [&[crate_id()], &path[..]].concat().join(" "),
        };
        let is_item = self.name.is_some();
        let names = self.names();
        quote!(#reach #is_item $crate #(#names)*)
    }
}

impl Witness {
    /// Reads what [`Export::write`] wrote, unless the witness is private to other code than `user`'s.
    pub(super) fn read(tokens: TokenStream, user: Span) -> Option<Self> {
        let mut tokens = tokens.into_iter();
        let reach = text(&tokens.next()?);
        let mut reach = reach.split_whitespace().map(String::from);
        if let Some(owner) = reach.next() {
            let reach = Visibility::Within(reach.collect());
            let module = || tree().module_at(user).unwrap_or_default();
            if owner != crate_id() || !reach.covers(&module()) {
                return None;
            }
        }
        let is_item = tokens.next()?.to_string() == "true";
        let idents = tokens.filter_map(|token| match token {
            TokenTree::Ident(ident) => Some(ident),
            _ => None,
        });
        let path = ModPath {
            global: false,
            idents: idents.collect(),
        };
        Some(if is_item {
            Self::Item(path)
        } else {
            Self::Module(path)
        })
    }
}

/// What one module has of an item.
#[derive(Clone, PartialEq)]
struct Binding {
    module: ModulePath,
    /// The name that means the item there, if any does.
    name: Option<String>,
    has_alias: bool,
    reach: Visibility,
    conditions: Vec<String>,
}

/// The path to `start`'s item that reaches furthest around `home`. `open` holds the modules whose
/// own paths are being searched for.
fn widest(
    tree: &Tree,
    start: Binding,
    home: &[String],
    open: &mut Vec<ModulePath>,
) -> Option<Export> {
    let limit = start.reach.narrowness();
    let mut best = None::<Export>;
    let rank = |path: &Export| (path.reach.narrowness(), path.conditions.len());
    let mut bindings = vec![start];
    for at in 0.. {
        let Some(binding) = bindings.get(at).cloned() else {
            break;
        };
        let found = path_to(tree, &binding.module, home, open).map(|module| Export {
            module: module.module.into_iter().chain(module.name).collect(),
            name: binding.name.clone().filter(|_| !binding.has_alias),
            reach: module.reach.and(&binding.reach),
            conditions: [module.conditions, binding.conditions.clone()].concat(),
        });
        let found = found.filter(|path| path.reach.covers(home));
        best = best.into_iter().chain(found).min_by_key(rank);
        if best.as_ref().is_some_and(|path| rank(path) == (limit, 0)) {
            break;
        }
        for next in reexports(tree, &binding) {
            let is_as_good = |known: &Binding| {
                (&known.module, &known.name) == (&next.module, &next.name)
                    && known.reach.narrowness() <= next.reach.narrowness()
                    && known.conditions.len() <= next.conditions.len()
            };
            if !bindings.iter().any(is_as_good) {
                bindings.push(next);
            }
        }
    }
    best
}

/// The path to a module that reaches furthest around `home`.
fn path_to(
    tree: &Tree,
    module: &[String],
    home: &[String],
    open: &mut Vec<ModulePath>,
) -> Option<Export> {
    let Some((name, parent)) = module.split_last() else {
        return Some(Export {
            module: Vec::new(),
            name: None,
            reach: Visibility::Public,
            conditions: Vec::new(),
        });
    };
    if open.iter().any(|other| other == module) {
        return None;
    }
    let start = Binding {
        module: parent.to_vec(),
        name: Some(name.clone()),
        has_alias: false,
        reach: tree.modules.get(module)?.reach.clone(),
        conditions: Vec::new(),
    };
    open.push(module.to_vec());
    let found = widest(tree, start, home, open);
    open.pop();
    found
}

/// The bindings that a `pub use` of any kind makes of `binding`.
fn reexports(tree: &Tree, binding: &Binding) -> Vec<Binding> {
    let mut found = Vec::new();
    let name = binding.name.as_deref();
    let modules = tree.modules.iter();
    for (path, module) in modules.filter(|(path, _)| binding.reach.covers(path)) {
        let private = Visibility::Within(path.clone());
        for declaration in module.uses.iter().filter(|it| it.reach != private) {
            for leaf in declaration.leaves(name.unwrap_or("*")) {
                if leaf.names.as_ref().is_some_and(|it| Some(&*it.0) != name)
                    || tree.resolve(path, &leaf.module).as_ref() != Some(&binding.module)
                {
                    continue;
                }
                // A glob brings in no name that the module declares, or that another glob has too.
                let is_alone =
                    |name: &&str| tree.sources(path, name) == tree.sources(&binding.module, name);
                let (name, has_alias) = match &leaf.names {
                    Some((_, bound)) => (Some(&**bound).filter(|bound| *bound != "_"), false),
                    None => (name.filter(is_alone), binding.has_alias),
                };
                found.extend((name.is_some() || has_alias).then(|| Binding {
                    module: path.clone(),
                    name: name.map(String::from),
                    has_alias,
                    reach: declaration.reach.and(&binding.reach),
                    conditions: [&binding.conditions[..], &declaration.conditions].concat(),
                }));
            }
        }
    }
    found
}

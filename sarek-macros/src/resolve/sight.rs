//! What is in sight of a body: which units it may draw on, which traits are in scope there, and
//! which members it has the right to name.
//!
//! A macro sees the imports inside its own item and none outside, and does not know which module it
//! is in. So some answers are guesses, which `expand::confirm` has rustc check.

use std::collections::BTreeSet;
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::{DefId, Import, Link, Program, Res, ScopeId, UnitId, std_paths};
use crate::parse::skim::Kind;

/// Whether rustc lets a body use a trait's methods, or a member of an `impl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Certain,
    Likely,
    Unknown,
    Unlikely,
}

impl Program {
    /// The unit itself, and all that its paths lead to, however indirectly.
    ///
    /// A body is inferred again by each expansion that uses it. With only these units to draw on, it
    /// gets the answer that was confirmed where it is defined.
    pub fn reachable(&self, unit: UnitId) -> Rc<BTreeSet<UnitId>> {
        let reachable = self.queries.reachable.get(unit, || {
            let units = self.units.borrow();
            let (mut found, mut unvisited) = (BTreeSet::from([unit]), vec![unit]);
            while let Some(next) = unvisited.pop() {
                for link in units[next].links.values() {
                    if let Link::Item(id, _) = link
                        && let Some((other, _)) =
                            units.iter().find(|(_, it)| it.id.as_ref() == Some(id))
                        && found.insert(other)
                    {
                        unvisited.push(other);
                    }
                }
            }
            Rc::new(found)
        });
        reachable.unwrap_or_default()
    }

    /// Whether the item, or the `impl` or trait that holds it, stands inside a body.
    pub fn is_in_a_body(&self, def: DefId) -> bool {
        self.scope(self.def(def).scope).parent.is_some()
    }

    /// Whether `owner` may name a member of an `impl` that has no trait.
    pub fn member_sight(&self, owner: DefId, member: DefId) -> Sight {
        let member = self.def(member);
        let is_unrestricted = |raw: &crate::parse::skim::RawItem| raw.is_unrestricted();
        if member.unit == self.def(owner).unit || member.raw.as_ref().is_some_and(is_unrestricted) {
            Sight::Certain
        } else if member.is_public() {
            Sight::Likely
        } else if self.enters_by_a_module(self.def(owner).unit, member.unit) {
            Sight::Unlikely
        } else {
            Sight::Unknown
        }
    }

    /// Whether `from` names an item of `to` through a module's name, as code outside `to` must.
    fn enters_by_a_module(&self, from: UnitId, to: UnitId) -> bool {
        let id = self.unit_id(to);
        self.links(from).iter().any(|(path, link)| {
            let module = path.rsplit("::").nth(1);
            matches!(link, Link::Item(unit, _) if Some(unit) == id.as_ref())
                && module.is_some_and(|module| !["self", "super"].contains(&module))
        })
    }

    /// Whether a trait is in scope in the block `scope` of `owner`.
    pub fn trait_sight(&self, owner: DefId, scope: ScopeId, id: DefId) -> Sight {
        let def = self.def(id);
        let mut ancestors = std::iter::successors(Some(owner), |def| self.def(*def).parent);
        let is_implemented_here = ancestors.any(|outer| {
            self.def(outer).kind == Kind::Impl
                && self
                    .implemented(outer)
                    .is_some_and(|holds| holds.item == id)
        });
        if is_implemented_here || self.around(scope).any(|outer| outer == def.scope) {
            return Sight::Certain;
        } else if self.is_in_a_body(id) {
            return Sight::Unlikely;
        }
        let unit = self.scope(scope).unit;
        let mut sight = if def.in_library && std_paths::in_prelude(&def.name).is_some() {
            Sight::Likely
        } else if self.is_module(unit) {
            Sight::Unlikely
        } else {
            Sight::Unknown
        };
        for outer in self.around(scope) {
            for import in &self.scope(outer).imports {
                match self.import_sight(outer, import, id) {
                    Sight::Certain => return Sight::Certain,
                    Sight::Likely => sight = Sight::Likely,
                    Sight::Unknown if sight == Sight::Unlikely => sight = Sight::Unknown,
                    Sight::Unknown | Sight::Unlikely => {}
                }
            }
        }
        sight
    }

    /// The imports of each block around `scope`, innermost first, as they can be written outside the
    /// body. Those that start at one of the body's own items are left out.
    pub fn block_imports(&self, scope: ScopeId) -> Vec<Vec<TokenStream>> {
        let blocks: Vec<_> = self
            .around(scope)
            .map(|id| self.scope(id))
            .filter(|block| block.parent.is_some())
            .collect();
        let written = |import: &Import| {
            let (route, first) = (&import.route, &import.route.names()[0]);
            let name = import.name.as_ref().map(|name| match &**name {
                "_" => quote!(_),
                name => Ident::new_raw(name, route.idents[0].span()).into_token_stream(),
            });
            let is_own = blocks.iter().any(|block| block.items.contains_key(first));
            (!is_own).then(|| match name {
                Some(name) => quote!(use #route as #name;),
                None => quote!(use #route::*;),
            })
        };
        let imports = blocks
            .iter()
            .map(|block| block.imports.iter().filter_map(written).collect());
        imports.collect()
    }

    /// Whether one import brings a trait into scope.
    fn import_sight(&self, scope: ScopeId, import: &Import, id: DefId) -> Sight {
        let (def, mut names) = (self.def(id), import.route.names());
        let is_glob = import.name.is_none();
        if is_glob {
            names.push(def.name.clone());
        }
        let has_its_name = names.last() == Some(&def.name);
        if std_paths::is_known_module(&names) {
            return match def.in_library && has_its_name && std_paths::canonical(&names).is_some() {
                true => Sight::Certain,
                false => Sight::Unlikely,
            };
        }
        match (is_glob, has_its_name) {
            (true, _) if !import.route.names_a_type() => Sight::Unknown,
            (false, true) => match self.imported(scope, &import.route, 0) {
                (Res::Def(other), 0) if other != id => Sight::Unlikely,
                _ => Sight::Likely,
            },
            _ => Sight::Unlikely,
        }
    }
}

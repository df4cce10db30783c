//! Decides whether a body can use a trait's methods, or a private member of an `impl`.
//!
//! A macro sees the imports inside its own item and none outside, and does not know which module it
//! is in. So the answer is an [`InScope`] with a degree of certainty. Method lookup ranks its
//! candidates by it, and `expand::confirm` has rustc check the winner.

use std::collections::BTreeSet;
use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::{DefDb, Link, Res};
use crate::ids::{DefId, ScopeId, Table, UnitId};
use crate::syntax::{Import, std_paths};

/// Whether rustc lets a body use a trait's methods, or a member of an `impl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InScope {
    Certain,
    Likely,
    Unknown,
    Unlikely,
}

impl DefDb {
    /// The unit itself, and all that its paths lead to, however indirectly.
    ///
    /// A body is inferred again by each expansion that uses it. With only these units to draw on, it
    /// gets the answer that was confirmed where it is defined.
    pub fn reachable(&self, unit: UnitId) -> Rc<BTreeSet<UnitId>> {
        let reachable = self.reachable.get(unit, || {
            let units = self.units.borrow();
            let mut found = BTreeSet::from([unit]);
            let mut unvisited = vec![unit];
            while let Some(next) = unvisited.pop() {
                for link in units[next].links.values() {
                    if let Link::Item(id, _) = link
                        && let Some(at) =
                            units.local.iter().position(|it| it.id.as_ref() == Some(id))
                        && let other = Table::<_, ()>::id(false, at)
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
    pub fn is_block_local(&self, def: DefId) -> bool {
        self.scope(self.def(def).scope).parent.is_some()
    }

    /// Whether `owner` may name a member of an `impl` that has no trait.
    pub fn member_in_scope(&self, owner: DefId, member: DefId) -> InScope {
        let member = self.def(member);

        if member.unit == self.def(owner).unit || member.is_unrestricted() {
            InScope::Certain
        } else if member.is_public() {
            InScope::Likely
        } else if self.enters_by_a_module(self.def(owner).unit, member.unit) {
            InScope::Unlikely
        } else {
            InScope::Unknown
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
    pub fn trait_in_scope(&self, owner: DefId, scope: ScopeId, id: DefId) -> InScope {
        let def = self.def(id);
        let mut ancestors = self.ancestors(owner);
        let is_implemented_here = ancestors.any(|outer| self.implemented_trait(outer) == Some(id));
        if is_implemented_here || self.around(scope).any(|outer| outer == def.scope) {
            return InScope::Certain;
        } else if self.is_block_local(id) {
            return InScope::Unlikely;
        }
        let unit = self.scope(scope).unit;
        let mut in_scope = if def.in_library && std_paths::in_prelude(&def.name).is_some() {
            InScope::Likely
        } else if self.is_module(unit) {
            InScope::Unlikely
        } else {
            InScope::Unknown
        };
        for outer in self.around(scope) {
            for import in &self.scope(outer).imports {
                match self.import_in_scope(outer, import, id) {
                    InScope::Certain => return InScope::Certain,
                    InScope::Likely => in_scope = InScope::Likely,
                    InScope::Unknown if in_scope == InScope::Unlikely => {
                        in_scope = InScope::Unknown
                    }
                    InScope::Unknown | InScope::Unlikely => {}
                }
            }
        }
        in_scope
    }

    /// The imports of each block around `scope`, innermost first, as they can be written outside the
    /// body. Those that start at one of the body's own items are left out. Beside a glob, an empty
    /// enum stands in for each of the block's types, which hides the glob's item of that name.
    pub fn block_imports(&self, scope: ScopeId) -> Vec<Vec<TokenStream>> {
        let blocks: Vec<_> = self
            .around(scope)
            .map(|id| self.scope(id))
            .filter(|block| block.parent.is_some())
            .collect();
        let written = |import: &Import| {
            let path = &import.path;
            let first = &import.path.names()[0];
            let name = import.name.as_ref().map(|name| match &**name {
                "_" => quote!(_),
                name => Ident::new_raw(name, path.idents[0].span()).into_token_stream(),
            });
            let is_own = blocks.iter().any(|block| block.items.contains_key(first));
            (!is_own).then(|| match name {
                Some(name) => quote!(use #path as #name;),
                None => quote!(use #path::*;),
            })
        };
        let stand_in = |def: &DefId| {
            let name = Ident::new_raw(&self.def(*def).name, Span::call_site());
            quote!(enum #name {})
        };
        let imports = blocks.iter().map(|block| {
            let has_glob = block.imports.iter().any(|import| import.name.is_none());
            let types = block
                .items
                .values()
                .filter(|def| has_glob && !self.is_value(**def));
            let imports = block.imports.iter().filter_map(written);
            imports.chain(types.map(stand_in)).collect()
        });
        imports.collect()
    }

    /// Whether one import brings a trait into scope.
    fn import_in_scope(&self, scope: ScopeId, import: &Import, id: DefId) -> InScope {
        let def = self.def(id);
        let mut names = import.path.names();
        let is_glob = import.name.is_none();
        if is_glob
            && self
                .scope(scope)
                .items
                .get(&def.name)
                .is_some_and(|own| !self.is_value(*own))
        {
            return InScope::Unlikely;
        } else if is_glob {
            names.push(def.name.clone());
        }
        let has_its_name = names.last() == Some(&def.name);
        if std_paths::is_known_module(&names) {
            return if !def.in_library || !has_its_name || std_paths::canonical(&names).is_none() {
                InScope::Unlikely
            } else if is_glob && self.scope(scope).imports_name(&def.name) {
                // A named import hides the glob's trait, unless it imports only a value.
                InScope::Unknown
            } else if is_glob && self.scope(scope).parent.is_none() {
                // So does an item that device code leaves to the host, such as a module.
                InScope::Likely
            } else {
                InScope::Certain
            };
        }
        match (is_glob, has_its_name) {
            (true, _) if !import.path.names_a_type() => InScope::Unknown,
            (false, true) => match self.imported(scope, &import.path, 0) {
                (Res::Def(other), 0) if other != id => InScope::Unlikely,
                _ => InScope::Likely,
            },
            _ => InScope::Unlikely,
        }
    }
}

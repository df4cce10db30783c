//! Collects definitions: gives each raw item a [`DefId`] and enters it in its scope.
//!
//! What only the host uses is left out: `#[cfg(test)]` and `#[test]` items, and `impl`s of traits
//! such as `Display`.

use std::rc::Rc;

use super::{Def, DefDb, Links, Scope, Unit};
use crate::ids::{DefId, ScopeId, UnitId};
use crate::syntax::ast::Item;
use crate::syntax::parse::{self, Collector};
use crate::syntax::{
    DefKind, Diagnostic, KernelOptions, RawItem, Site, has_foreign_derive, imports, unsupported,
};

impl DefDb {
    /// Declares what one attribute marks.
    pub fn declare_unit(&self, id: Rc<str>, items: Vec<RawItem>, links: Links) -> UnitId {
        let root = self.scopes.borrow().next_id(false);
        let unit = Unit {
            links,
            ..Unit::new(Some(id), root)
        };
        let unit = self.units.borrow_mut().push(false, unit);
        self.declare_scope(None, unit, items);
        unit
    }

    /// Declares a kernel, which no path can name.
    pub fn declare_kernel(&self, unit: UnitId, raw: RawItem) -> DefId {
        let root = self.units.borrow()[unit].root;
        self.declare(DefKind::Fn, root, unit, None, Some(raw))
    }

    /// Declares the alias that holds the arguments of a kernel's attribute.
    pub fn declare_kernel_arguments(&self, kernel: DefId, options: &KernelOptions) -> DefId {
        parse::kernel_arguments(self, kernel, self.def(kernel).scope, options)
    }

    fn declare_scope(&self, parent: Option<ScopeId>, unit: UnitId, items: Vec<RawItem>) -> ScopeId {
        let id = self.scopes.borrow().next_id(false);
        let mut scope = Scope::new(parent, unit);
        scope.written = vec![None; items.len()];
        let own_traits = items.iter().filter(|raw| raw.kind == DefKind::Trait);
        let own_traits: Vec<_> = own_traits.map(RawItem::name).collect();
        for (position, raw) in items.into_iter().enumerate() {
            let name = raw.name();
            scope.unions.extend(
                (raw.kind == DefKind::Other)
                    .then(|| raw.union_name())
                    .flatten(),
            );
            if raw.is_host_impl(&own_traits)
                || matches!(raw.kind, DefKind::Mod | DefKind::Other)
                || !self.is_configured(&raw, parent.is_some())
            {
                continue;
            }
            if raw.kind == DefKind::Use {
                let declaration = syn::parse2(raw.stream());
                scope.imports.extend(declaration.iter().flat_map(imports));
            } else if raw.kind == DefKind::Impl || &*name != "_" {
                let def = self.declare(raw.kind, id, unit, None, Some(raw));
                scope.written[position] = Some(def);
                if self.def(def).kind == DefKind::Impl {
                    self.impls.borrow_mut().push(def);
                } else if !self.enter(&mut scope, def) {
                    let message = format!("two device items here are named `{name}`; rename one");
                    self.error(self.def(def).site(), message);
                }
            }
        }
        self.scopes.borrow_mut().push(false, Rc::new(scope))
    }

    /// Gives a definition its name in a scope, unless that is taken. A type and a function can share one.
    fn enter(&self, scope: &mut Scope, def: DefId) -> bool {
        let name = self.def(def).name.clone();
        let Some(other) = scope.items.insert(name.clone(), def) else {
            return true;
        };
        let (function, ty) = if self.is_value(def) {
            (def, other)
        } else {
            (other, def)
        };
        scope.items.insert(name.clone(), ty);
        self.def(function).kind == DefKind::Fn
            && !self.is_value(ty)
            && scope.namesakes.insert(name, function).is_none()
    }

    /// Whether the item is always compiled. One for tests alone is left to the host, unless it
    /// `may_hide` another item that device code would then use. Any other `cfg` has been applied.
    fn is_configured(&self, raw: &RawItem, may_hide: bool) -> bool {
        if may_hide && raw.is_for_tests() {
            let message =
                "a `#[test]` function exists only in test builds; move it out of the body";
            self.error(Site::of(&raw.attributes().next()), message);
        }
        !raw.is_for_tests()
    }

    pub(super) fn declare_members(&self, id: DefId, container: &Def) -> Rc<[DefId]> {
        let is_trait_impl = container.kind == DefKind::Impl && !container.name.is_empty();
        let mut declared = Vec::new();
        for raw in container.raw.iter().flat_map(RawItem::members) {
            if raw.kind == DefKind::Other && raw.tokens[0].to_string() != "#" {
                let message = "device code cannot call this macro; write the items out";
                self.error(Site::of(&raw.stream()), message);
            } else if raw.kind != DefKind::Other && self.is_configured(&raw, is_trait_impl) {
                let Def { scope, unit, .. } = *container;
                declared.push(self.declare(raw.kind, scope, unit, Some(id), Some(raw)));
            }
        }
        declared.into()
    }

    fn declare(
        &self,
        kind: DefKind,
        scope: ScopeId,
        unit: UnitId,
        parent: Option<DefId>,
        raw: Option<RawItem>,
    ) -> DefId {
        let name = raw.as_ref().map(RawItem::name).unwrap_or_default();
        let is_container = kind == DefKind::Trait || kind == DefKind::Impl && name.is_empty();
        let def = Rc::new(Def {
            raw,
            ..Def::new(kind, name, scope, unit, parent)
        });
        let id = self.defs.borrow_mut().push(unit.in_library(), def);
        if is_container {
            self.containers.borrow_mut().push(id);
        }
        id
    }
}

impl Collector for DefDb {
    fn report(&self, diagnostic: Diagnostic) {
        Self::report(self, diagnostic)
    }

    fn declare_block(&self, parent: ScopeId, items: Vec<RawItem>) -> ScopeId {
        let unit = self.scope(parent).unit;
        assert!(!unit.in_library(), "the library has no items in its bodies");
        let is_type = |kind| matches!(kind, DefKind::Adt | DefKind::Trait);
        let blocks = self.around(parent).map(|id| self.scope(id));
        let sees_local_type = items.iter().any(|item| is_type(item.kind))
            || (blocks.filter(|scope| scope.parent.is_some()))
                .any(|scope| scope.items.values().any(|def| is_type(self.def(*def).kind)));
        for item in &items {
            let message = match item.kind {
                DefKind::Mod => {
                    "a module cannot stand inside device code; move it out and mark it `#[device]`"
                }
                DefKind::Impl if &*item.name() == "Drop" && item.is_host_impl(&[]) => {
                    unsupported::DROP
                }
                DefKind::Adt if has_foreign_derive(item) => {
                    "Sarek cannot see the items that another crate's derive adds to a body; declare the type outside the body"
                }
                DefKind::Other if item.union_name().is_some() => unsupported::UNIONS,
                DefKind::Other => "device code cannot hold this item; move it outside",
                _ if sees_local_type && item.may_hold_impl() => {
                    "Sarek does not look inside this item for `impl`s of the body's own types; write each `impl` beside its type"
                }
                _ => continue,
            };
            self.error(Site::of(&item.stream()), message);
        }
        let block = self.declare_scope(Some(parent), unit, items);
        self.refuse_globs_of_own_items(block);
        block
    }

    fn declare_anonymous(
        &self,
        kind: DefKind,
        parent: DefId,
        scope: ScopeId,
        parse: &dyn Fn(DefId) -> Item,
    ) -> DefId {
        let id = self.declare(kind, scope, self.def(parent).unit, Some(parent), None);
        self.def(id).item.get_or_init(|| Rc::new(parse(id)));
        id
    }

    fn may_name_constant(&self, scope: ScopeId, name: &str, or_import: bool) -> bool {
        let is_constant = |def: &DefId| {
            let def = self.def(*def);
            def.kind == DefKind::Const || def.raw.as_ref().is_some_and(RawItem::is_unit_struct)
        };
        self.around(scope).map(|id| self.scope(id)).any(|scope| {
            scope.items.get(name).is_some_and(is_constant)
                || or_import && scope.parent.is_some() && scope.imports_name(name)
        })
    }
}

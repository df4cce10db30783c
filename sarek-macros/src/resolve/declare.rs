//! Enters skimmed items into scopes, leaving out what only the host uses.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use sarek_core::ids::Id;

use super::{Builtin, Def, DefId, Links, Program, Route, Scope, ScopeId, Unit, UnitId};
use crate::ast::{self, Item, Name};
use crate::diagnostic::Site;
use crate::parse::skim::{CFG_REFUSAL, Kind, RawItem};

/// Traits that device code never calls, so that a `#[device] mod` may implement them freely.
const HOST_TRAITS: &[&str] = &[
    "AsMut",
    "AsRef",
    "Binary",
    "Borrow",
    "BorrowMut",
    "Debug",
    "Deref",
    "DerefMut",
    "Deserialize",
    "Display",
    "Drop",
    "Error",
    "Extend",
    "FromIterator",
    "FromStr",
    "Hash",
    "LowerExp",
    "LowerHex",
    "Pod",
    "Send",
    "Serialize",
    "Sync",
    "UpperHex",
    "Zeroable",
];

/// One leaf of a `use` declaration.
pub struct Import {
    /// The name that it binds, or `None` for a glob.
    pub name: Option<Name>,
    pub route: Route,
}

/// The leaves of a `use` declaration.
pub fn imports(declaration: &syn::ItemUse) -> Vec<Import> {
    fn collect(tree: &syn::UseTree, mut route: Route, imports: &mut Vec<Import>) {
        let mut leaf = |ident: &Ident, rename: Option<&Ident>| {
            let mut route = route.clone();
            route
                .idents
                .extend((ident != "self").then(|| ident.clone()));
            if let Some(name) = rename.or(route.idents.last()).map(ast::name) {
                imports.push(Import {
                    name: Some(name),
                    route,
                });
            }
        };
        match tree {
            syn::UseTree::Name(name) => leaf(&name.ident, None),
            syn::UseTree::Rename(rename) => leaf(&rename.ident, Some(&rename.rename)),
            syn::UseTree::Glob(_) => imports.push(Import { name: None, route }),
            syn::UseTree::Path(path) => {
                route.idents.push(path.ident.clone());
                collect(&path.tree, route, imports);
            }
            syn::UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|tree| collect(tree, route.clone(), imports)),
        }
    }
    let mut imports = Vec::new();
    let root = Route {
        global: declaration.leading_colon.is_some(),
        idents: Vec::new(),
    };
    collect(&declaration.tree, root, &mut imports);
    imports.retain(|import| !import.route.idents.is_empty());
    imports
}

/// Whether an attribute is a `cfg_attr` that may apply the attribute `name(...)`.
fn may_apply(attribute: &Group, name: &str) -> bool {
    fn applies(tokens: TokenStream, name: &str) -> bool {
        let tokens: Vec<_> = tokens.into_iter().collect();
        tokens.windows(2).any(|pair| match pair {
            [TokenTree::Ident(path), TokenTree::Group(list)] => {
                path == name || path == "cfg_attr" && applies(list.stream(), name)
            }
            _ => false,
        })
    }
    let first = attribute.stream().into_iter().next();
    first.is_some_and(|path| path.to_string() == "cfg_attr") && applies(attribute.stream(), name)
}

/// Whether the item is an enum with a written discriminant, whose type a `repr` would decide.
fn has_discriminants(raw: &RawItem) -> bool {
    let item = syn::parse2::<syn::ItemEnum>(raw.stream());
    item.is_ok_and(|item| item.variants.iter().any(|it| it.discriminant.is_some()))
}

impl Program {
    /// Declares what one attribute marks, or with no `id` a file of the library.
    pub fn declare_unit(&self, id: Option<Rc<str>>, items: Vec<RawItem>, links: Links) -> UnitId {
        let root = ScopeId::new(self.scopes.borrow().len());
        let unit = self.units.borrow_mut().push(Unit {
            id,
            root,
            links,
            assumed: Default::default(),
            is_module: false,
        });
        self.declare_scope(None, unit, items);
        unit
    }

    /// Declares a kernel, which no path can name.
    pub fn declare_kernel(&self, unit: UnitId, raw: RawItem) -> DefId {
        let root = self.units.borrow()[unit].root;
        self.declare(Kind::Fn, root, unit, None, Some(raw))
    }

    /// Declares the items in a block.
    pub fn declare_block(&self, parent: ScopeId, items: Vec<RawItem>) -> ScopeId {
        for item in &items {
            let message = match item.kind {
                Kind::Mod => {
                    "a module cannot stand inside device code; move it out and mark it `#[device]`"
                }
                Kind::Impl if &*item.name() == "Drop" => {
                    "device types cannot implement `Drop`; call a method instead"
                }
                Kind::Other => "device code cannot hold this item; move it outside",
                _ => continue,
            };
            self.error(Site::of(&item.stream()), message);
        }
        self.declare_scope(Some(parent), self.scope(parent).unit, items)
    }

    fn declare_scope(&self, parent: Option<ScopeId>, unit: UnitId, items: Vec<RawItem>) -> ScopeId {
        let id = ScopeId::new(self.scopes.borrow().len());
        let mut scope = Scope {
            parent,
            unit,
            items: BTreeMap::new(),
            imports: Vec::new(),
            written: vec![None; items.len()],
        };
        let own_traits = items.iter().filter(|raw| raw.kind == Kind::Trait);
        let own_traits: Vec<_> = own_traits.map(RawItem::name).collect();
        for (position, raw) in items.into_iter().enumerate() {
            let name = raw.name();
            let host_only = raw.kind == Kind::Impl
                && HOST_TRAITS.contains(&&*name)
                && !own_traits.contains(&name);
            if host_only
                || matches!(raw.kind, Kind::Mod | Kind::Other)
                || !self.is_configured(&raw, parent.is_some())
            {
                continue;
            }
            match raw.kind {
                Kind::Use => scope
                    .imports
                    .extend(syn::parse2(raw.stream()).iter().flat_map(imports)),
                Kind::Impl => {
                    let def = self.declare(raw.kind, id, unit, None, Some(raw));
                    scope.written[position] = Some(def);
                    self.impls.borrow_mut().push(def);
                }
                _ if &*name == "_" => {}
                _ => {
                    let def = self.declare(raw.kind, id, unit, None, Some(raw));
                    scope.written[position] = Some(def);
                    if scope.items.insert(name.clone(), def).is_some() {
                        let message =
                            format!("two device items here are named `{name}`; rename one");
                        self.error(self.def(def).site(), message);
                    }
                }
            }
        }
        self.scopes.borrow_mut().push(Rc::new(scope))
    }

    /// Whether the item is always compiled. One for tests alone is left to the host, unless it
    /// `may_hide` another item that device code would then use.
    fn is_configured(&self, raw: &RawItem, may_hide: bool) -> bool {
        for attribute in &raw.all_attributes() {
            let mut tokens = attribute.stream().into_iter();
            if may_apply(attribute, "cfg") || may_apply(attribute, "repr") && has_discriminants(raw)
            {
                self.error(attribute.span(), CFG_REFUSAL);
            }
            if tokens.next().is_some_and(|name| name.to_string() == "cfg") {
                if tokens
                    .next()
                    .is_none_or(|condition| may_hide || condition.to_string() != "(test)")
                {
                    self.error(attribute.span(), CFG_REFUSAL);
                }
                return false;
            }
        }
        true
    }

    pub(super) fn declare_members(&self, id: DefId, container: &Def) -> Rc<[DefId]> {
        let members = container
            .raw
            .as_ref()
            .map(RawItem::members)
            .unwrap_or_default();
        let is_trait_impl = container.kind == Kind::Impl && !container.name.is_empty();
        let mut declared = Vec::new();
        for raw in members {
            if raw.kind == Kind::Other && raw.tokens[0].to_string() != "#" {
                let message =
                    "an attribute cannot see what this macro expands to; write the items out";
                self.error(Site::of(&raw.stream()), message);
            } else if raw.kind != Kind::Other && self.is_configured(&raw, is_trait_impl) {
                declared.push(self.declare(
                    raw.kind,
                    container.scope,
                    container.unit,
                    Some(id),
                    Some(raw),
                ));
            }
        }
        declared.into()
    }

    /// Declares an unnamed part of `parent`, which `parse` parses at once.
    pub fn declare_parsed(
        &self,
        kind: Kind,
        parent: DefId,
        scope: ScopeId,
        parse: impl FnOnce(DefId) -> Item,
    ) -> DefId {
        let id = self.declare(kind, scope, self.def(parent).unit, Some(parent), None);
        self.def(id).item.get_or_init(|| Rc::new(parse(id)));
        id
    }

    fn declare(
        &self,
        kind: Kind,
        scope: ScopeId,
        unit: UnitId,
        parent: Option<DefId>,
        raw: Option<RawItem>,
    ) -> DefId {
        let name = raw.as_ref().map(RawItem::name).unwrap_or_default();
        let in_library = self.units.borrow()[unit].id.is_none();
        let builtin = Builtin::named(&name).filter(|_| in_library && kind == Kind::Trait);
        let is_container = kind == Kind::Trait || kind == Kind::Impl && name.is_empty();
        let (item, members) = (OnceCell::new(), OnceCell::new());
        let def = Def {
            kind,
            name,
            scope,
            unit,
            in_library,
            parent,
            builtin,
            raw,
            item,
            members,
        };
        let id = self.defs.borrow_mut().push(Rc::new(def));
        if is_container {
            self.containers.borrow_mut().push(id);
        }
        id
    }
}

//! The item database: every definition that one expansion knows, and name resolution among them.
//!
//! A *unit* is what one attribute marks, or one file of the kernel library. It has a root scope,
//! and a scope for each block that declares items. A path that leaves its unit is resolved by a
//! [`Link`], which the `link` layer supplies.
//!
//! Declaring a unit only records its items' names. An item is parsed at the first [`DefDb::item`].

mod collect;
mod glob;
mod library;
mod memo;
mod resolve;
mod visibility;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

pub use memo::Memo;
pub use resolve::Res;
pub use visibility::InScope;

use crate::ids::{DefId, ScopeId, Table, UnitId};
use crate::syntax::ast::{Adt, Item, ItemKind, Name};
use crate::syntax::{Builtin, DefKind, Diagnostic, Import, ModPath, RawItem, Site, parse};

/// The library, and what the current expansion has declared and reported so far.
#[derive(Default)]
pub struct DefDb {
    defs: RefCell<Table<DefId, Rc<Def>>>,
    scopes: RefCell<Table<ScopeId, Rc<Scope>>>,
    units: RefCell<Table<UnitId, Unit>>,
    /// The user's `impl`s.
    impls: RefCell<Vec<DefId>>,
    /// The user's traits and inherent `impl`s.
    containers: RefCell<Vec<DefId>>,
    library: library::LibraryIndex,
    errors: RefCell<Vec<Diagnostic>>,
    /// Whether there has been an error, after which the queries may hold wrong answers.
    tainted: Cell<bool>,
    /// Set if rustc or another expansion reports the error that stops this one.
    given_up: Cell<bool>,
    /// Whether types have passed a limit. What goes wrong after that follows from it.
    overflowed: Cell<bool>,
    generics: Memo<DefId, Rc<[Param]>>,
    reachable: Memo<UnitId, Rc<BTreeSet<UnitId>>>,
}

/// A generic parameter.
#[derive(Clone)]
pub struct Param {
    pub name: Name,
    /// The item that declares it, and its position among that item's own.
    pub declared: (DefId, usize),
}

pub struct Def {
    pub kind: DefKind,
    /// For an `impl`, its trait's name as written.
    pub name: Name,
    pub scope: ScopeId,
    pub unit: UnitId,
    pub in_library: bool,
    /// The item whose generic parameters it shares.
    pub parent: Option<DefId>,
    pub builtin: Option<Builtin>,
    /// Its tokens, if the user wrote it as an item.
    pub raw: Option<RawItem>,
    library: Option<library::LibraryItem>,
    item: OnceCell<Rc<Item>>,
    members: OnceCell<Rc<[DefId]>>,
}

impl Def {
    fn new(kind: DefKind, name: Name, scope: ScopeId, unit: UnitId, parent: Option<DefId>) -> Self {
        Self {
            kind,
            name,
            scope,
            unit,
            in_library: unit.in_library(),
            parent,
            builtin: None,
            raw: None,
            library: None,
            item: OnceCell::new(),
            members: OnceCell::new(),
        }
    }

    /// Whether it is a constant in a type, an opaque type, or the arguments of `#[kernel]`.
    pub fn is_anonymous(&self) -> bool {
        self.raw.is_none() && self.library.is_none()
    }

    /// Whether it has a `pub` of any kind.
    pub fn is_public(&self) -> bool {
        self.raw.as_ref().is_some_and(|raw| raw.public) || self.is_unrestricted()
    }

    /// Whether it has a plain `pub`.
    pub fn is_unrestricted(&self) -> bool {
        self.library.is_some_and(|item| item.is_public)
            || self.raw.as_ref().is_some_and(RawItem::is_unrestricted)
    }

    /// Where its name stands. The library's items are attributed to the macro's call.
    pub fn site(&self) -> Site {
        let Some(raw) = &self.raw else {
            return proc_macro2::Span::call_site().into();
        };
        let name = raw.ident.as_ref().map(|ident| ident.span());
        name.unwrap_or(raw.tokens[0].span()).into()
    }
}

struct Scope {
    parent: Option<ScopeId>,
    unit: UnitId,
    items: BTreeMap<Name, DefId>,
    /// The functions that have the name of a type among `items`.
    namesakes: BTreeMap<Name, DefId>,
    /// A union is left to the host, and is an error only where device code names it.
    unions: Vec<Name>,
    imports: Vec<Import>,
    /// What each item declares, in the order of writing.
    written: Vec<Option<DefId>>,
}

impl Scope {
    fn new(parent: Option<ScopeId>, unit: UnitId) -> Self {
        Self {
            parent,
            unit,
            items: BTreeMap::new(),
            namesakes: BTreeMap::new(),
            unions: Vec::new(),
            imports: Vec::new(),
            written: Vec::new(),
        }
    }

    /// Whether it has an item or an import of this name.
    fn declares(&self, name: &str) -> bool {
        self.items.contains_key(name) || self.imports_name(name)
    }

    fn imports_name(&self, name: &str) -> bool {
        let is_named = |import: &Import| import.name.as_deref() == Some(name);
        self.imports.iter().any(is_named)
    }
}

struct Unit {
    /// The id that payloads know it by. The library's files have none.
    id: Option<Rc<str>>,
    root: ScopeId,
    links: Links,
    /// Whether it is a whole module, so that every import in scope is among its tokens.
    is_module: bool,
    assumed: Unlinked,
}

impl Unit {
    fn new(id: Option<Rc<str>>, root: ScopeId) -> Self {
        Self {
            id,
            root,
            links: Links::new(),
            is_module: false,
            assumed: Unlinked::default(),
        }
    }
}

/// The paths of a unit that were resolved without a link, for rustc to confirm. Keyed by [`ModPath::key`].
#[derive(Clone, Default)]
pub struct Unlinked {
    /// Those that were taken to start with a primitive type.
    pub primitives: BTreeMap<String, ModPath>,
    /// The items that a glob at the top of a device module was taken to bring in.
    pub globbed: BTreeMap<String, ModPath>,
    /// The imports such as `noise::noise` that were taken not to hide the module that they start with.
    pub not_modules: BTreeMap<String, ModPath>,
}

/// What each path that leaves a unit names, keyed by [`ModPath::key`], or for a name that a glob
/// in a body may bring in, by `module::*::name`.
pub type Links = BTreeMap<String, Link>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// The item of this name, in the unit with this id.
    Item(Rc<str>, Name),
    /// Something that the library stands in for, by its canonical path.
    Std(String),
    /// Not device code. The error has been reported.
    Missing,
    /// The glob does not bring this name in.
    NotInGlob,
}

impl DefDb {
    /// What is known of the library alone, unless an error may have spoilt it.
    pub fn into_library(mut self) -> Option<Self> {
        self.defs.get_mut().local.clear();
        self.scopes.get_mut().local.clear();
        self.units.get_mut().local.clear();
        self.impls.get_mut().clear();
        self.containers.get_mut().clear();
        self.generics.retain(|def| def.in_library());
        self.reachable.retain(|unit| unit.in_library());
        (!self.tainted.get()).then_some(self)
    }

    pub fn def(&self, def: DefId) -> Rc<Def> {
        self.defs.borrow()[def].clone()
    }

    pub fn item(&self, id: DefId) -> Rc<Item> {
        let def = self.def(id);
        let parse = || {
            let lexed = def.library.map(|item| item.lex());
            let raw = def.raw.as_ref().or(lexed.as_ref());
            let raw = raw.expect("an anonymous definition is parsed where it is declared");
            Rc::new(parse::item(self, id, def.scope, raw))
        };
        def.item.get_or_init(parse).clone()
    }

    /// The function that stands beside this type or trait and has its name, which a value's path means.
    pub fn namesake(&self, id: DefId) -> Option<DefId> {
        let def = self.def(id);
        self.scope(def.scope).namesakes.get(&def.name).copied()
    }

    /// The trait that `id` is a member of.
    pub fn trait_of(&self, id: DefId) -> Option<DefId> {
        let def = self.def(id);
        def.parent
            .filter(|parent| !def.is_anonymous() && self.def(*parent).kind == DefKind::Trait)
    }

    /// A definition and its parents, innermost first.
    pub fn ancestors(&self, def: DefId) -> impl Iterator<Item = DefId> {
        std::iter::successors(Some(def), |def| self.def(*def).parent)
    }

    /// An item's generic parameters, its parent's first. A trait's start with `Self`.
    pub fn generics(&self, def: DefId) -> Rc<[Param]> {
        let params = self.generics.get(def, || {
            let parent = self.def(def).parent;
            let mut params = parent.map_or_else(Vec::new, |parent| self.generics(parent).to_vec());
            for (at, param) in self.item(def).generics.params.iter().enumerate() {
                let name = param.name.clone();
                let declared = (def, at);
                params.push(Param { name, declared });
            }
            params.into()
        });
        params.unwrap_or_default()
    }

    /// The definition of a struct or an enum. `None` for any other item, or after an error.
    pub fn adt(&self, id: DefId) -> Option<Rc<Adt>> {
        if self.def(id).kind != DefKind::Adt {
            return None;
        }
        match &self.item(id).kind {
            ItemKind::Adt(adt) => Some(adt.clone()),
            _ => None,
        }
    }

    pub fn is_enum(&self, id: DefId) -> bool {
        self.adt(id).is_some_and(|adt| adt.is_enum)
    }

    /// The items of an `impl` or a trait.
    pub fn members(&self, id: DefId) -> Rc<[DefId]> {
        let def = self.def(id);
        let declare = || match def.library {
            Some(_) => self.declare_library_members(id, &def),
            None => self.declare_members(id, &def),
        };
        def.members.get_or_init(declare).clone()
    }

    /// The member of an `impl` or a trait that has this name.
    pub fn member(&self, container: DefId, name: &str) -> Option<DefId> {
        let members = self.members(container);
        let defs = self.defs.borrow();
        let is_named = |member: &DefId| *defs[*member].name == *name;
        members.iter().copied().find(is_named)
    }

    /// The user's `impl`s that have been declared so far.
    pub fn local_impls(&self) -> Vec<DefId> {
        self.impls.borrow().clone()
    }

    /// Every trait and `impl` without a trait that has a member of this name, with that member.
    pub fn members_named(&self, name: &str) -> Vec<(DefId, DefId)> {
        let containers = self.containers.borrow().clone().into_iter();
        let local = containers.filter_map(|id| Some((id, self.member(id, name)?)));
        let library = self.library.members.get(name).into_iter().flatten();
        local.chain(library.copied()).collect()
    }

    /// Everything in a unit, parsed: also its members, and the items inside its bodies.
    pub fn contents(&self, unit: UnitId) -> Vec<DefId> {
        let mut contents = Vec::new();
        // Parsing one definition declares more of them.
        for position in 0.. {
            let id = Table::<_, ()>::id(unit.in_library(), position);
            if id == self.defs.borrow().next_id(unit.in_library()) {
                break;
            }
            let def = self.def(id);
            if def.unit == unit {
                self.item(id);
                if matches!(def.kind, DefKind::Impl | DefKind::Trait) {
                    self.members(id);
                }
                contents.push(id);
            }
        }
        contents
    }

    /// The items at the top of a unit, by name.
    pub fn top_level(&self, unit: UnitId) -> Vec<DefId> {
        self.root(unit).items.values().copied().collect()
    }

    pub fn links(&self, unit: UnitId) -> Links {
        self.units.borrow()[unit].links.clone()
    }

    /// Whether any unit names the item of std that has this canonical path.
    pub fn links_to_std(&self, path: &str) -> bool {
        let units = self.units.borrow();
        let mut links = units.local.iter().flat_map(|unit| unit.links.values());
        links.any(|link| matches!(link, Link::Std(linked) if linked == path))
    }

    pub fn unlinked_assumptions(&self, unit: UnitId) -> Unlinked {
        self.units.borrow()[unit].assumed.clone()
    }

    /// The id that payloads know a unit by.
    pub fn unit_id(&self, unit: UnitId) -> Option<Rc<str>> {
        self.units.borrow()[unit].id.clone()
    }

    /// Gives the unit being expanded the id that payloads will know it by.
    pub fn name_unit(&self, unit: UnitId, id: &str) {
        self.units.borrow_mut()[unit].id = Some(id.into());
    }

    /// Where an item stands among the unit's own, which is the same in every expansion.
    pub fn position_in_unit(&self, id: DefId) -> Option<usize> {
        let root = self.root(self.def(id).unit);
        root.written.iter().position(|def| *def == Some(id))
    }

    /// The definition of the item at this position, unless device code leaves that item to the host.
    pub fn declared_from(&self, unit: UnitId, position: usize) -> Option<DefId> {
        self.root(unit).written[position]
    }

    pub fn is_module(&self, unit: UnitId) -> bool {
        self.units.borrow()[unit].is_module
    }

    /// Notes that a unit is a whole module.
    pub fn declare_module(&self, unit: UnitId) {
        self.units.borrow_mut()[unit].is_module = true;
    }

    pub fn link(&self, unit: UnitId, key: String, link: Link) {
        self.units.borrow_mut()[unit].links.insert(key, link);
    }

    fn root(&self, unit: UnitId) -> Rc<Scope> {
        self.scope(self.units.borrow()[unit].root)
    }

    fn scope(&self, scope: ScopeId) -> Rc<Scope> {
        self.scopes.borrow()[scope].clone()
    }

    pub fn report(&self, diagnostic: Diagnostic) {
        self.tainted.set(true);
        if !self.has_overflowed() {
            self.errors.borrow_mut().push(diagnostic);
        }
    }

    /// Reports an error that all later ones would follow from, such as a limit that types have passed.
    pub fn report_overflow(&self, site: Site, message: String) {
        self.error(site, message);
        self.overflowed.set(true);
    }

    pub fn has_overflowed(&self) -> bool {
        self.overflowed.get()
    }

    pub fn error(&self, site: impl Into<Site>, message: impl Into<String>) {
        self.report(Diagnostic::new(site, message));
    }

    /// Reports an error in `owner` that rustc probably reports too.
    pub fn delay_error(&self, owner: DefId, site: impl Into<Site>, message: impl Into<String>) {
        if owner.in_library() {
            return self.error(self.def(owner).site(), message);
        }
        self.report(Diagnostic {
            delayed_in: Some(owner),
            ..Diagnostic::new(site, message)
        });
    }

    pub fn has_errors(&self) -> bool {
        self.given_up.get() || !self.errors.borrow().is_empty()
    }

    /// Whether an error's message quotes this name.
    pub fn errors_mention(&self, name: &str) -> bool {
        let quoted = format!("{name}`");
        self.errors
            .borrow()
            .iter()
            .any(|error| error.message.contains(&quoted))
    }

    pub fn give_up(&self) {
        self.tainted.set(true);
        self.given_up.set(true);
    }

    pub fn take_errors(&self) -> Vec<Diagnostic> {
        self.errors.take()
    }
}

//! Finds what the start of a path names. The rest, such as a method's name, needs types.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use sarek_core::ir::Const;

use super::{DefId, Import, Link, Program, ScopeId, UnitId, std_paths};
use crate::ast::{self, ItemKind, Path, Root};
use crate::parse::skim::{Kind, RawItem};
use crate::types::Prim;

/// How many imports one name may pass through.
pub(super) const MAX_IMPORTS: usize = 16;

/// A path without its generic arguments.
#[derive(Clone, Debug)]
pub struct Route {
    pub global: bool,
    pub idents: Vec<Ident>,
}

impl Route {
    pub fn of(path: &Path) -> Self {
        let idents = path.segments.iter().map(|segment| segment.ident.clone());
        Self {
            global: matches!(path.root, Root::Global),
            idents: idents.collect(),
        }
    }

    pub fn lone(name: &Ident) -> Self {
        Self {
            global: false,
            idents: vec![name.clone()],
        }
    }

    /// All but its last name.
    pub fn parent(&self) -> Self {
        Self {
            global: self.global,
            idents: self.idents[..self.idents.len() - 1].to_vec(),
        }
    }

    pub fn names(&self) -> Vec<ast::Name> {
        self.idents.iter().map(ast::name).collect()
    }

    /// How many times it starts with `super::`, and what follows.
    pub fn without_supers(&self) -> (usize, Self) {
        let supers = self.idents[..self.idents.len() - 1]
            .iter()
            .take_while(|ident| *ident == "super")
            .count();
        (
            supers,
            Self {
                global: self.global,
                idents: self.idents[supers..].to_vec(),
            },
        )
    }

    pub fn key(&self) -> String {
        let prefix = if self.global { "::" } else { "" };
        format!("{prefix}{}", self.names().join("::"))
    }

    /// The part that names an item: modules are lower case, and a type is not.
    pub(super) fn head(&self) -> Self {
        let is_item = |name: &ast::Name| {
            name.starts_with(char::is_uppercase) || std_paths::HALF.contains(&&**name)
        };
        let len = self
            .names()
            .iter()
            .position(is_item)
            .map_or(self.idents.len(), |at| at + 1);
        Self {
            global: self.global,
            idents: self.idents[..len].to_vec(),
        }
    }

    pub(super) fn names_a_type(&self) -> bool {
        self.names()
            .last()
            .is_some_and(|name| name.starts_with(char::is_uppercase))
    }

    pub fn join(&self, rest: &[Ident]) -> Self {
        Self {
            global: self.global,
            idents: [&self.idents, rest].concat(),
        }
    }
}

impl ToTokens for Route {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (root, idents) = (self.global.then(|| quote!(::)), &self.idents);
        tokens.extend(quote!(#root #(#idents)::*));
    }
}

/// What the start of a path names.
#[derive(Clone, Debug)]
pub enum Res {
    Def(DefId),
    /// An enum, and the position of one of its variants.
    Variant(DefId, u32),
    /// A generic parameter, by position.
    Param(u32),
    /// `Self` in an `impl` or in a struct's or enum's own definition.
    SelfType(DefId),
    Prim(Prim),
    Str,
    /// One of std's mathematical constants.
    Number(Const),
    /// Something outside the unit that has no link yet, and the key that its link will have.
    Unlinked(Route, String),
    /// Something whose error has been reported.
    Broken,
}

/// What a path's start names, and how many segments follow that.
pub(super) type Resolved = (Res, usize);

impl Program {
    /// Resolves a path that stands in `owner` and has no `<Type>::` at its root.
    pub fn resolve(&self, owner: DefId, path: &Path) -> Resolved {
        let (first, rest) = (&path.segments[0].name, path.segments.len() - 1);
        let (res, rest) = match path.root {
            Root::Library => (Res::Def(self.library_item(first)), rest),
            Root::Global => self.outside(self.scope(path.scope).unit, &Route::of(path)),
            Root::Relative | Root::Type(..) => match self.generic(owner, first) {
                Some(res) if !self.is_hidden_in_body(owner, path.scope, first) => (res, rest),
                _ => self.lexical(path.scope, &Route::of(path), 0),
            },
        };
        let next = path
            .segments
            .len()
            .checked_sub(rest)
            .and_then(|at| path.segments.get(at));
        self.with_variant((res, rest), next.map(|segment| &*segment.name))
    }

    /// Takes `next` as well, if it is a variant of the enum that was resolved.
    fn with_variant(&self, (res, rest): Resolved, next: Option<&str>) -> Resolved {
        match (&res, next) {
            (Res::Def(def), Some(name)) => match self.variant(*def, name) {
                Some(variant) => (Res::Variant(*def, variant), rest - 1),
                None => (res, rest),
            },
            _ => (res, rest),
        }
    }

    /// The position of the variant of this name, if `def` is an enum that has one.
    pub fn variant(&self, def: DefId, name: &str) -> Option<u32> {
        if self.def(def).kind != Kind::Adt {
            return None;
        }
        let ItemKind::Adt(adt @ ast::Adt { is_enum: true, .. }) = &self.item(def).kind else {
            return None;
        };
        adt.variants
            .iter()
            .position(|variant| *variant.name == *name)
            .map(|at| at as u32)
    }

    pub(super) fn generic(&self, owner: DefId, name: &str) -> Option<Res> {
        if let Some(at) = self
            .generics(owner)
            .iter()
            .rposition(|param| *param.name == *name)
        {
            return Some(Res::Param(at as u32));
        }
        let mut ancestors = std::iter::successors(Some(owner), |def| self.def(*def).parent);
        let container = ancestors
            .find(|def| name == "Self" && matches!(self.def(*def).kind, Kind::Impl | Kind::Adt));
        container.map(Res::SelfType)
    }

    /// Whether a block of `owner`'s body, from `scope` outwards, has an item or an import of this
    /// name, which hides a generic parameter.
    fn is_hidden_in_body(&self, owner: DefId, scope: ScopeId, name: &str) -> bool {
        let ancestors = std::iter::successors(Some(owner), |def| self.def(*def).parent);
        let outside = ancestors.last().map(|item| self.def(item).scope);
        self.around(scope)
            .take_while(|scope| Some(*scope) != outside)
            .any(|scope| self.scope(scope).declares(name) || self.globs_variant(scope, name))
    }

    /// Whether a lone name in a pattern could be a constant or a unit struct that the unit declares,
    /// or with `or_import` anything that a body imports.
    pub fn may_name_constant(&self, scope: ScopeId, name: &str, or_import: bool) -> bool {
        let is_constant = |def: &DefId| {
            let def = self.def(*def);
            def.kind == Kind::Const || def.raw.as_ref().is_some_and(RawItem::is_unit_struct)
        };
        self.around(scope).map(|id| self.scope(id)).any(|scope| {
            let is_named = |import: &Import| import.name.as_deref() == Some(name);
            scope.items.get(name).is_some_and(is_constant)
                || or_import && scope.parent.is_some() && scope.imports.iter().any(is_named)
        })
    }

    fn lexical(&self, id: ScopeId, route: &Route, hops: usize) -> Resolved {
        let scope = self.scope(id);
        let (first, rest) = (ast::name(&route.idents[0]), &route.idents[1..]);
        if route.global || hops > MAX_IMPORTS {
            return self.outside(scope.unit, route);
        }
        if &*first == "self" && !rest.is_empty() {
            let root = self.units.borrow()[scope.unit].root;
            let own = self.scope(root).items.get(&ast::name(&rest[0])).copied();
            return own.map_or_else(
                || self.outside(scope.unit, route),
                |def| (Res::Def(def), rest.len() - 1),
            );
        }
        // A function or constant does not hide the module or crate of its name.
        let fits = |def: &&DefId| {
            rest.is_empty() || !matches!(self.def(**def).kind, Kind::Fn | Kind::Const)
        };
        if let Some(def) = scope.items.get(&first).filter(fits) {
            return (Res::Def(*def), rest.len());
        }
        for import in scope
            .imports
            .iter()
            .filter(|import| import.name.as_ref() == Some(&first))
        {
            let expanded = import.route.join(rest);
            if import.route.global || ast::name(&expanded.idents[0]) != first {
                return self.imported(id, &expanded, hops);
            } else if rest.is_empty() {
                return self.outside(scope.unit, &expanded);
            }
        }
        for glob in scope.imports.iter().filter(|import| import.name.is_none()) {
            if let Some(found) = self.globbed(id, &glob.route, route, hops) {
                if scope.parent.is_none() && !matches!(found.0, Res::Unlinked(..)) {
                    let route = glob.route.join(&route.idents[..1]);
                    let assumed = &mut self.units.borrow_mut()[scope.unit].assumed;
                    assumed.globbed.entry(route.key()).or_insert(route);
                }
                return found;
            }
        }
        match scope.parent {
            Some(parent) => self.lexical(parent, route, hops),
            None => self.outside(scope.unit, route),
        }
    }

    pub(super) fn imported(&self, scope: ScopeId, route: &Route, hops: usize) -> Resolved {
        let (res, rest) = self.lexical(scope, route, hops + 1);
        let next = route.idents.get(route.idents.len() - rest).map(ast::name);
        self.with_variant((res, rest), next.as_deref())
    }

    pub(super) fn outside(&self, unit: UnitId, route: &Route) -> Resolved {
        let names = route.names();
        if let Some(found) = primitive(&names) {
            let assumed = &mut self.units.borrow_mut()[unit].assumed;
            assumed
                .primitives
                .entry(route.key())
                .or_insert(route.clone());
            return found;
        }
        if ["i128", "u128", "char"].contains(&&*names[0]) {
            let message = format!(
                "device code has no `{}`; its types are `bool`, floats, and integers of up to 64 bits",
                names[0]
            );
            self.error(route.idents[0].span(), message);
            return (Res::Broken, 0);
        }
        let head = route.head();
        let rest = names.len() - head.idents.len();
        if self.units.borrow()[unit].id.is_none() {
            return (self.library_res(&head.key()), rest);
        }
        let key = head.key();
        let link = self.units.borrow()[unit].links.get(&key).cloned();
        (
            link.map_or(Res::Unlinked(head, key), |link| self.follow(&link)),
            rest,
        )
    }

    pub fn follow(&self, link: &Link) -> Res {
        match link {
            Link::Std(path) => self.library_res(path),
            Link::Item(id, name) => {
                let units = self.units.borrow();
                let unit = units.values().find(|unit| unit.id.as_ref() == Some(id));
                let def = unit.and_then(|unit| self.scope(unit.root).items.get(name).copied());
                def.map_or(Res::Broken, Res::Def)
            }
            Link::Missing | Link::NotInGlob => Res::Broken,
        }
    }

    fn library_res(&self, path: &str) -> Res {
        if let Some(number) = std_paths::constant(path) {
            return Res::Number(number);
        }
        let name = &std_paths::library_name(path);
        match std_paths::enum_of(name) {
            Some(owner) => {
                self.with_variant((Res::Def(self.library_item(owner)), 1), Some(name))
                    .0
            }
            None => Res::Def(self.library_item(name)),
        }
    }
}

/// A primitive type, also through the old module of its name as in `std::f32::MAX`.
pub(super) fn primitive(names: &[ast::Name]) -> Option<Resolved> {
    let skipped = usize::from(std_paths::is_std(&names[0]));
    let (name, rest) = names[skipped..].split_first()?;
    if rest.first().is_some_and(|next| &**next == "consts") {
        return None;
    }
    let res = if &**name == "str" {
        Res::Str
    } else {
        Res::Prim(Prim::named(name)?)
    };
    Some((res, rest.len()))
}

//! Resolves the start of a path, as rustc's late resolver does.
//!
//! The first name is looked up among the generic parameters, then in each enclosing scope (items,
//! named imports, globs), and last outside the unit. The result is a [`Res`] and the number of
//! segments left. `Vec3::new` gives the struct and one segment, since finding `new` needs types.

use sarek_core::ir::Const;

use super::{DefDb, Link};
use crate::ids::{DefId, ScopeId, UnitId};
use crate::syntax::ast::{self, ItemKind, Path, Root};
use crate::syntax::{DefKind, Import, ModPath, Prim, std_paths, unsupported};

/// How many imports one name may pass through.
pub(super) const MAX_IMPORTS: usize = 16;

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
    /// `FnMut` or `FnOnce`, which [`DefDb::resolve`] turns into the library's `Fn`.
    CallTrait {
        is_once: bool,
    },
    /// One of std's mathematical constants.
    Number(Const),
    /// Something outside the unit that has no link yet, and the key that its link will have.
    Unlinked(ModPath, String),
    /// Something whose error has been reported.
    Error,
}

/// What a path's start names, and how many segments follow that.
pub(super) type Resolved = (Res, usize);

impl DefDb {
    /// Resolves a path that stands in `owner` and has no `<Type>::` at its root.
    pub fn resolve(&self, owner: DefId, path: &Path) -> Resolved {
        match self.resolve_exactly(owner, path) {
            (Res::CallTrait { .. }, rest) => (Res::Def(self.library_item("Fn")), rest),
            resolved => resolved,
        }
    }

    /// The same, but tells the three call traits apart.
    pub fn resolve_exactly(&self, owner: DefId, path: &Path) -> Resolved {
        let first = &path.segments[0].name;
        let rest = path.segments.len() - 1;
        let (res, rest) = match path.root {
            Root::Library => (Res::Def(self.library_item(first)), rest),
            Root::Global => self.outside(self.scope(path.scope).unit, &ModPath::of(path)),
            Root::Relative | Root::Type(..) => match self.generic(owner, first) {
                Some(res) if !self.is_hidden_in_body(owner, path) => (res, rest),
                _ if owner.in_library() => self.resolve_in_library(path),
                _ => self.lexical(path.scope, &ModPath::of(path), 0),
            },
        };
        if !owner.in_library() {
            self.refuse_type_past_module(path, &res);
        }
        let next = path.segments.get(path.segments.len().wrapping_sub(rest));
        self.with_variant((res, rest), next.map(|segment| &*segment.name))
    }

    /// The library has no imports and no links. Its identifiers may be an earlier expansion's, so only
    /// their names are read.
    fn resolve_in_library(&self, path: &Path) -> Resolved {
        let names: Vec<_> = path.segments.iter().map(|it| it.name.clone()).collect();
        if let Some(def) = self.scope(path.scope).items.get(&names[0]) {
            return (Res::Def(*def), names.len() - 1);
        }
        primitive(&names).unwrap_or_else(|| {
            let (head, rest) = names.split_at(ModPath::head_len(&names));
            (self.library_res(&head.join("::")), rest.len())
        })
    }

    /// The trait that `def` implements, if it is an `impl` of one.
    pub fn implemented_trait(&self, def: DefId) -> Option<DefId> {
        let ItemKind::Impl(Some(path), _) = &self.item(def).kind else {
            return None;
        };
        match self.resolve(def, path) {
            (Res::Def(found), 0) => Some(found),
            _ => None,
        }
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
        let adt = self.adt(def).filter(|adt| adt.is_enum)?;
        let at = adt.variants.iter().position(|it| *it.name == *name)?;
        Some(at as u32)
    }

    pub(super) fn generic(&self, owner: DefId, name: &str) -> Option<Res> {
        let params = self.generics(owner);
        if let Some(at) = params.iter().rposition(|param| *param.name == *name) {
            return Some(Res::Param(at as u32));
        }
        let mut ancestors = self.ancestors(owner);
        let container = ancestors.find(|def| {
            name == "Self" && matches!(self.def(*def).kind, DefKind::Impl | DefKind::Adt)
        });
        container.map(Res::SelfType)
    }

    /// Whether a block of `owner`'s body, around `path`, has an item or an import of the path's
    /// first name, which hides a generic parameter.
    fn is_hidden_in_body(&self, owner: DefId, path: &Path) -> bool {
        let name = &path.segments[0].name;
        let hides = |scope: ScopeId| match self.scope(scope).items.get(name) {
            Some(def) if path.segments.len() == 1 || !self.is_value(*def) => true,
            _ => self.scope(scope).imports_name(name) || self.globs_variant(scope, name),
        };
        let ancestors = self.ancestors(owner);
        let outside = ancestors.last().map(|item| self.def(item).scope);
        self.around(path.scope)
            .take_while(|scope| Some(*scope) != outside)
            .any(hides)
    }

    /// Whether it is a function or a constant, which hides no type or module of its name.
    pub(super) fn is_value(&self, def: DefId) -> bool {
        matches!(self.def(def).kind, DefKind::Fn | DefKind::Const)
    }

    fn lexical(&self, id: ScopeId, path: &ModPath, hops: usize) -> Resolved {
        let scope = self.scope(id);
        let first = ast::name(&path.idents[0]);
        let rest = &path.idents[1..];
        if path.global || hops > MAX_IMPORTS {
            return self.outside(scope.unit, path);
        }
        if &*first == "self" && !rest.is_empty() {
            let root = self.root(scope.unit);
            // Any other unit may stand in a block, whose items `self::` does not reach.
            let own = root
                .items
                .get(&ast::name(&rest[0]))
                .copied()
                .filter(|_| self.is_module(scope.unit));
            return own.map_or_else(
                || self.outside(scope.unit, path),
                |def| (Res::Def(def), rest.len() - 1),
            );
        }
        let fits = |def: &&DefId| rest.is_empty() || !self.is_value(**def);
        if let Some(def) = scope.items.get(&first).filter(fits) {
            return (Res::Def(*def), rest.len());
        }
        if scope.unions.contains(&first) {
            self.error(path.idents[0].span(), unsupported::UNIONS);
            return (Res::Error, 0);
        }
        let is_named = |import: &&Import| import.name.as_ref() == Some(&first);
        for import in scope.imports.iter().filter(is_named) {
            if let Some(found) = self.through_import(id, import, path, hops) {
                return found;
            }
        }
        for glob in scope.imports.iter().filter(|import| import.name.is_none()) {
            if let Some(found) = self.globbed(id, &glob.path, path, hops) {
                if scope.parent.is_none() && !matches!(found.0, Res::Unlinked(..)) {
                    let path = glob.path.join(&path.idents[..1]);
                    let assumed = &mut self.units.borrow_mut()[scope.unit].assumed;
                    assumed.globbed.entry(path.key()).or_insert(path);
                }
                return found;
            }
        }
        match scope.parent {
            Some(parent) => self.lexical(parent, path, hops),
            None => self.outside(scope.unit, path),
        }
    }

    /// Refuses a lone name of a type, if an import written `{self}` has that name and was taken for a
    /// module's. It may be a lower-case enum's.
    fn refuse_type_past_module(&self, path: &Path, res: &Res) {
        let [segment] = &path.segments[..] else {
            return;
        };
        let may_be_enum = |import: &Import| {
            import.types_only
                && import.name.as_ref() == Some(&segment.name)
                && !import.path.names_a_type()
                && !std_paths::is_known_module(&import.path.names())
        };
        let is_type = match res {
            Res::Def(def) => !self.is_value(*def),
            _ => matches!(res, Res::Prim(_) | Res::Str),
        };
        let mut scopes = self.around(path.scope);
        if is_type && scopes.any(|scope| self.scope(scope).imports.iter().any(may_be_enum)) {
            let message = "Sarek takes a lower-case name that `{self}` imports for a module; give the enum a capital";
            self.error(segment.ident.span(), message);
        }
    }

    /// What a named import of the scope `id` makes of `path`, unless the import is in another
    /// namespace than the path's first name.
    fn through_import(
        &self,
        id: ScopeId,
        import: &Import,
        path: &ModPath,
        hops: usize,
    ) -> Option<Resolved> {
        let scope = self.scope(id);
        let rest = &path.idents[1..];
        // A path of one name is never a module.
        if import.types_only && rest.is_empty() && !import.path.names_a_type() {
            return None;
        }
        let expanded = import.path.join(rest);
        let found = match (import.starts_with_itself(), scope.parent, rest) {
            (false, ..) => self.imported(id, &expanded, hops),
            (true, Some(parent), []) => self.imported(parent, &expanded, hops),
            (true, None, []) => self.outside(scope.unit, &expanded),
            (true, Some(parent), _) if import.path.idents.len() > 1 => {
                let imported = self.seen_from_outside(parent, &import.path);
                let assumed = &mut self.units.borrow_mut()[scope.unit].assumed;
                assumed.not_modules.insert(imported.key(), imported);
                return None;
            }
            (true, ..) => return None,
        };
        match found {
            (Res::Def(def), 0)
                if import.types_only
                    && rest.is_empty()
                    && (self.is_value(def) || self.namesake(def).is_some()) =>
            {
                let message = "`{self}` imports only a type, and a device constant or function there has the same name; rename that item";
                self.error(path.idents[0].span(), message);
                Some((Res::Error, 0))
            }
            _ => Some(found),
        }
    }

    pub(super) fn imported(&self, scope: ScopeId, path: &ModPath, hops: usize) -> Resolved {
        let (res, rest) = self.lexical(scope, path, hops + 1);
        let next = path.idents.get(path.idents.len() - rest).map(ast::name);
        self.with_variant((res, rest), next.as_deref())
    }

    pub(super) fn outside(&self, unit: UnitId, path: &ModPath) -> Resolved {
        let names = path.names();
        if let Some(found) = primitive(&names) {
            let primitives = &mut self.units.borrow_mut()[unit].assumed.primitives;
            primitives.entry(path.key()).or_insert(path.clone());
            return found;
        }
        let head = path.head();
        let rest = names.len() - head.idents.len();

        let key = head.key();
        let link = self.units.borrow()[unit].links.get(&key).cloned();
        let res = link.map_or(Res::Unlinked(head, key), |link| self.follow(&link));
        (res, rest)
    }

    pub fn follow(&self, link: &Link) -> Res {
        match link {
            Link::Std(path) => self.library_res(path),
            Link::Item(id, name) => {
                let units = self.units.borrow();
                let unit = units.local.iter().find(|unit| unit.id.as_ref() == Some(id));
                let def = unit.and_then(|unit| self.scope(unit.root).items.get(name).copied());
                def.map_or(Res::Error, Res::Def)
            }
            Link::Missing | Link::NotInGlob => Res::Error,
        }
    }

    fn library_res(&self, path: &str) -> Res {
        if let Some(number) = std_paths::constant(path) {
            return Res::Number(number);
        }
        let mut names = path.rsplit("::");
        let (name, module) = (names.next().unwrap_or(path), names.next());
        if name == "FnMut" || name == "FnOnce" {
            let is_once = name == "FnOnce";
            return Res::CallTrait { is_once };
        }
        let owner = match module {
            Some(module) => module.starts_with(char::is_uppercase).then_some(module),
            None => std_paths::enum_of(name),
        };
        let def = module.and_then(|module| self.find_library_item(&format!("{module}_{name}")));
        let def = def.unwrap_or_else(|| self.library_item(owner.unwrap_or(name)));
        let variant = owner.and_then(|_| self.variant(def, name));
        variant.map_or(Res::Def(def), |variant| Res::Variant(def, variant))
    }
}

/// A primitive type, also through the old module of its name as in `std::f32::MAX`.
pub(super) fn primitive(names: &[ast::Name]) -> Option<Resolved> {
    let skipped = usize::from(std_paths::is_std(&names[0]));
    let (name, rest) = names[skipped..].split_first()?;
    // Those modules have types too, such as `std::str::Chars`.
    let is_type =
        |next: &str| next.starts_with(char::is_uppercase) && next.contains(char::is_lowercase);
    if rest
        .first()
        .is_some_and(|next| &**next == "consts" || is_type(next))
    {
        return None;
    }
    let res = match &**name {
        "str" => Res::Str,
        name => Res::Prim(Prim::named(name)?),
    };
    Some((res, rest.len()))
}

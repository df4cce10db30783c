//! Resolves names through glob imports.
//!
//! The variants of an enum and the items of std's modules are known, but a macro cannot list a
//! user's module. For `use helpers::*` inside a body, `link` guesses which names the glob brings
//! in, and `expand::hiding` has rustc confirm that it brings in no other name that the body uses.

use super::resolve::{MAX_IMPORTS, Resolved, primitive};
use super::{DefDb, Link, Res};
use crate::ids::{DefId, ScopeId};
use crate::syntax::ast::{self, Path};
use crate::syntax::{ModPath, std_paths};

impl DefDb {
    /// What `use glob::*` makes of `path`, if it brings in its first name.
    pub(super) fn globbed(
        &self,
        scope: ScopeId,
        glob: &ModPath,
        path: &ModPath,
        hops: usize,
    ) -> Option<Resolved> {
        let name = ast::name(&path.idents[0]);
        let rest = path.idents.len() - 1;
        if ast::name(&glob.idents[0]) == name {
            return None;
        } else if glob.names_a_type() {
            // The enum of a device module's glob may be the host's, so it is linked only if need be.
            let is_in_body = self.scope(scope).parent.is_some();
            if !is_in_body && !name.starts_with(char::is_uppercase) || hops > 0 {
                return None;
            }
            return match self.imported(scope, glob, hops) {
                (Res::Def(def), 0) => Some((Res::Variant(def, self.variant(def, &name)?), rest)),
                (unlinked @ Res::Unlinked(..), _) => Some((unlinked, 0)),
                _ => None,
            };
        }
        let unit = self.scope(scope).unit;
        let glob = self.seen_from_outside(scope, glob);
        let whole = glob.join(&path.idents);
        if std_paths::is_known_module(&glob.names()) {
            return std_paths::canonical(&whole.head().names()).map(|_| self.outside(unit, &whole));
        }
        // At the top of a module the callbacks see the glob, but from outside a body they cannot.
        let mut outer = self.around(self.scope(scope).parent?);
        if path.head().idents.len() > 1
            || primitive(&path.names()).is_some()
            || outer.any(|outer| self.scope(outer).declares(&name))
        {
            return None;
        }
        let key = format!("{}::*::{name}", glob.key());
        let link = self.units.borrow()[unit].links.get(&key).cloned();
        let res = match link {
            Some(Link::NotInGlob) => return None,
            Some(link) => self.follow(&link),
            None => Res::Unlinked(whole.head(), key),
        };
        Some((res, rest))
    }

    /// Whether a block imports all of an enum that has a variant of this name.
    pub(super) fn globs_variant(&self, block: ScopeId, name: &str) -> bool {
        let imports = &self.scope(block).imports;
        let mut globs = imports
            .iter()
            .filter(|it| it.name.is_none() && it.path.names_a_type());
        globs.any(|glob| match self.imported(block, &glob.path, 0) {
            (Res::Def(def), 0) => self.variant(def, name).is_some(),
            _ => false,
        })
    }

    /// Whether such a glob stands between a use in `from` and a variable of `to`.
    pub fn variant_hides(&self, from: ScopeId, to: ScopeId, name: &str) -> bool {
        let mut blocks = self.blocks_around(from).take_while(|block| *block != to);
        blocks.any(|block| self.globs_variant(block, name))
    }

    /// A path of a glob or a macro, without the names that the body around it imports.
    pub fn seen_from_outside(&self, scope: ScopeId, glob: &ModPath) -> ModPath {
        let expand = |(scope, path): &(ScopeId, ModPath)| {
            let first = Some(ast::name(&path.idents[0])).filter(|_| !path.global)?;
            self.blocks_around(*scope).find_map(|id| {
                let block = self.scope(id);
                let mut imports = block.imports.iter();
                let import = imports.find(|import| import.name.as_ref() == Some(&first))?;
                // The import's own path means what it means where the import stands.
                let home = if import.starts_with_itself() {
                    block.parent?
                } else {
                    id
                };
                Some((home, import.path.join(&path.idents[1..])))
            })
        };
        let paths = std::iter::successors(Some((scope, glob.clone())), expand);
        let last = paths.take(MAX_IMPORTS).last();
        last.map_or_else(|| glob.clone(), |(_, path)| path)
    }

    /// Refuses a glob that looks like a module's, but starts at a type that the body declares.
    pub(super) fn refuse_globs_of_own_items(&self, block: ScopeId) {
        let imports = &self.scope(block).imports;
        for glob in imports
            .iter()
            .filter(|it| it.name.is_none() && !it.path.names_a_type())
        {
            let path = self.seen_from_outside(block, &glob.path);
            let first = ast::name(&path.idents[0]);
            let mut items = self
                .blocks_around(block)
                .filter_map(|id| self.scope(id).items.get(&first).copied());
            if !path.global && items.any(|def| !self.is_value(def)) {
                let message =
                    "Sarek takes a lower-case name here for a module; give the enum a capital";
                self.error(glob.path.idents[0].span(), message);
            }
        }
    }

    /// A scope and those around it, innermost first.
    pub(super) fn around(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |scope| self.scope(*scope).parent)
    }

    /// The same, but for the unit's own.
    fn blocks_around(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        self.around(scope)
            .filter(|scope| self.scope(*scope).parent.is_some())
    }

    /// The globs of modules that stand between a use in `from` and a variable of `to`, or that are
    /// in scope in `from` at all if there is no `to`.
    pub fn globs_between(&self, from: ScopeId, to: Option<ScopeId>) -> Vec<ModPath> {
        let mut globs = Vec::new();
        for block in self.blocks_around(from).take_while(|it| Some(*it) != to) {
            for import in &self.scope(block).imports {
                if import.name.is_none() && !import.path.names_a_type() {
                    globs.push(self.seen_from_outside(block, &import.path));
                }
            }
        }
        globs
    }

    /// The globs of modules that are taken not to bring in the first name of a path in `owner`, and
    /// whether that name is the item's own, which nothing outside it can use.
    pub fn globs_passed(&self, owner: DefId, path: &Path) -> (Vec<ModPath>, bool) {
        let written = ModPath::of(path);
        let name = &path.segments[0].name;
        let is_home = |block: &ScopeId| {
            let scope = self.scope(*block);
            let mut globs = scope.imports.iter().filter(|import| import.name.is_none());
            scope.declares(name)
                || globs.any(|glob| self.globbed(*block, &glob.path, &written, 0).is_some())
        };
        let home = self.blocks_around(path.scope).find(is_home);
        let is_own = home.is_some() || self.generic(owner, name).is_some();
        (self.globs_between(path.scope, home), is_own)
    }
}

//! The module tree of the crate being compiled, read from its files.
//!
//! Starts at the file on rustc's command line and follows each `mod` and `include!`. Like an
//! [`Outline`], the tree misses what other macros write, so it only proposes paths for rustc to confirm.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use proc_macro2::{Ident, Span};

use super::invocation::root_file;
use super::outline::{Header, Outline};
use super::source;
use crate::syntax::{ModPath, ast, imports};

/// The names that lead from the crate's root to a module.
pub type ModulePath = Vec<String>;

/// How many imports or files one look-up may pass through.
const MAX_DEPTH: usize = 32;

/// Where a name can be used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Visibility {
    Public,
    Within(ModulePath),
}

impl Visibility {
    /// The reach of a visibility, such as `pub(super)`, that is written in `module`.
    pub fn of(visibility: &str, module: &[String]) -> Self {
        let words = visibility.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '#');
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        if words == ["pub"] {
            return Self::Public;
        }
        let mut path = module.to_vec();
        for word in words {
            match word {
                "pub" | "in" | "self" => {}
                "crate" => path.clear(),
                "super" => drop(path.pop()),
                name => path.push(name.trim_start_matches("r#").into()),
            }
        }
        Self::Within(path)
    }

    pub fn covers(&self, module: &[String]) -> bool {
        match self {
            Self::Public => true,
            Self::Within(path) => module.starts_with(path),
        }
    }

    /// Orders reaches that cover one module, widest first.
    pub fn narrowness(&self) -> usize {
        match self {
            Self::Public => 0,
            Self::Within(path) => 1 + path.len(),
        }
    }

    /// The narrower of two reaches that cover one module.
    pub fn and(&self, other: &Self) -> Self {
        std::cmp::max_by_key(self, other, |reach| reach.narrowness()).clone()
    }
}

/// Modules that `#[cfg]` chooses between have one path, and count as one module.
#[derive(Default)]
pub struct Tree {
    pub modules: BTreeMap<ModulePath, Module>,
    /// The modules that each file is the body of.
    files: BTreeMap<PathBuf, Vec<ModulePath>>,
    /// Whether any `macro_rules!` of each name is device code.
    macros: BTreeMap<String, bool>,
    /// For each name of a member of a marked trait, the names of those traits.
    traits: BTreeMap<String, Vec<String>>,
}

pub struct Module {
    /// The reach of its name in its parent.
    pub reach: Visibility,
    /// The names of its items, other than modules.
    items: Vec<String>,
    pub uses: Vec<ModuleUse>,
    /// Each file that has a part of its items, with the offset at which that part starts.
    pub bodies: Vec<(PathBuf, usize)>,
}

/// A `use` declaration, which is parsed only if a look-up needs it.
pub struct ModuleUse {
    text: String,
    pub reach: Visibility,
    /// The `cfg` predicates under which it exists.
    pub conditions: Vec<String>,
    leaves: std::sync::OnceLock<Vec<Leaf>>,
}

/// `use module::name as bound`, or with no names `use module::*`.
pub struct Leaf {
    pub module: Vec<String>,
    pub names: Option<(String, String)>,
}

impl ModuleUse {
    /// Its leaves, unless it has no glob and never mentions `name`.
    pub fn leaves(&self, name: &str) -> &[Leaf] {
        if !self.text.contains('*') && !self.text.contains(name) {
            return &[];
        }
        self.leaves.get_or_init(|| {
            let found = syn::parse_str(&self.text).map(|item| imports(&item));
            let own = found.into_iter().flatten().filter(|it| !it.path.global);
            let leaves = own.map(|import| {
                let names = import.path.names();
                let mut module: Vec<_> = names.iter().map(|it| it.to_string()).collect();
                let names = import
                    .name
                    .and_then(|bound| Some((module.pop()?, bound.to_string())));
                Leaf { module, names }
            });
            leaves.collect()
        })
    }
}

/// The tree of the crate being compiled. rustc compiles one crate in a process.
pub fn tree() -> &'static Tree {
    static TREE: LazyLock<Tree> = LazyLock::new(|| {
        let mut tree = Tree::default();
        if let Some(root) = root_file() {
            tree.declare(&[], Visibility::Public);
            tree.read_file(root, &[], root.parent().unwrap_or(root), &[], false);
        }
        tree
    });
    &TREE
}

/// Whether a `macro_rules!` of this name is device code. `None` if the crate seems to have none.
pub fn is_marked_macro(name: &str) -> Option<bool> {
    tree().macros.get(name).copied()
}

/// One module's part of a file.
struct ModuleBody<'a> {
    outline: &'a Outline,
    file: &'a Path,
    scope: usize,
    path: &'a [String],
    /// Where its modules' files are.
    folder: &'a Path,
    /// What a `#[path]` in it is relative to.
    base: &'a Path,
    conditions: &'a [String],
}

impl Tree {
    fn declare(&mut self, path: &[String], reach: Visibility) {
        let module = self.modules.entry(path.to_vec()).or_insert(Module {
            reach: reach.clone(),
            items: Vec::new(),
            uses: Vec::new(),
            bodies: Vec::new(),
        });
        module.reach = module.reach.and(&reach);
    }

    fn read_file(
        &mut self,
        file: &Path,
        path: &[String],
        folder: &Path,
        conditions: &[String],
        is_marked: bool,
    ) {
        let (Ok(text), Ok(canonical)) = (std::fs::read_to_string(file), file.canonicalize()) else {
            return;
        };
        let modules = self.files.entry(canonical).or_default();
        if modules.iter().any(|module| path.starts_with(module)) {
            return;
        }
        modules.push(path.to_vec());
        let outline = &Outline::new(text);
        self.read_marks(outline, is_marked);
        self.read_body(&ModuleBody {
            outline,
            file,
            scope: 0,
            path,
            folder,
            base: file.parent().unwrap_or(file),
            conditions,
        });
    }

    /// Notes the file's macros and traits. `is_marked` makes all of them device code.
    fn read_marks(&mut self, outline: &Outline, is_marked: bool) {
        for scope in &outline.scopes {
            let start = scope.extent.0;
            let is_marked = || {
                let mut around = outline.around(start);
                is_marked
                    || scope.header.is_device
                    || around.any(|it| it.module.is_some() && it.header.is_device)
            };
            let before = &outline.text[..start];
            if scope.header.defines_macro {
                let name = before.rsplit('!').next().unwrap_or_default().trim();
                *self.macros.entry(name.into()).or_default() |= is_marked();
            } else if scope.header.keyword == "trait" && is_marked() {
                let mut siblings = scope
                    .parent
                    .iter()
                    .flat_map(|at| &outline.scopes[*at].items);
                let own = siblings.rfind(|item| item.offset < start);
                for member in &scope.items {
                    let traits = self.traits.entry(member.name.clone()).or_default();
                    traits.extend(own.map(|item| item.name.clone()));
                }
            }
        }
    }

    /// The names of the marked traits that have a member of this name.
    pub fn traits_with(&self, member: &str) -> &[String] {
        self.traits.get(member).map_or(&[], Vec::as_slice)
    }

    fn read_body(&mut self, body: &ModuleBody) {
        let outline = body.outline;
        let scope = &body.outline.scopes[body.scope];
        let reach = |header: &Header| Visibility::of(outline.visibility(header), body.path);
        let conditions = |attributes: &[String]| {
            let own = scope.attributes.iter().chain(attributes);
            let own = own.filter_map(|attribute| condition(attribute));
            Vec::from_iter(body.conditions.iter().cloned().chain(own))
        };
        let all = scope.items.iter();
        let (children, items): (Vec<_>, Vec<_>) =
            all.partition(|item| item.header.keyword == "mod");
        if let Some(module) = self.modules.get_mut(body.path) {
            module.bodies.push((body.file.into(), scope.extent.0));
            module.items.extend(items.iter().map(|it| it.name.clone()));
            module
                .uses
                .extend(scope.uses.iter().map(|declaration| ModuleUse {
                    text: declaration.text.clone(),
                    reach: reach(&declaration.header),
                    conditions: conditions(&declaration.attributes),
                    leaves: std::sync::OnceLock::new(),
                }));
        }
        for call in &outline.scopes {
            if call.parent == Some(body.scope)
                && let Some(name) = outline.included(call)
            {
                let file = body.file.with_file_name(name);
                let folder = file.parent().unwrap_or(&file);
                self.read_file(
                    &file,
                    body.path,
                    folder,
                    &conditions(&call.attributes),
                    scope.header.is_device,
                );
            }
        }
        for child in children {
            let path = &[body.path, std::slice::from_ref(&child.name)].concat();
            let conditions = &conditions(&child.attributes);
            self.declare(path, reach(&child.header));
            let moved = child.attributes.iter().find(|it| it.starts_with("path"));
            let moved = moved.and_then(|it| Some(body.base.join(it.split('"').nth(1)?)));
            let folder = &body.folder.join(&child.name);
            match (child.body, &moved) {
                (Some(scope), _) => {
                    let folder = moved.as_ref().unwrap_or(folder);
                    self.read_body(&ModuleBody {
                        outline,
                        file: body.file,
                        scope,
                        path,
                        folder,
                        base: folder,
                        conditions,
                    });
                }
                (None, Some(file)) => {
                    self.read_file(file, path, file.parent().unwrap_or(file), conditions, false);
                }
                (None, None) => {
                    for file in [folder.with_extension("rs"), folder.join("mod.rs")] {
                        self.read_file(&file, path, folder, conditions, false);
                    }
                }
            }
        }
    }

    /// The innermost module around `span` that a path can name.
    pub fn module_at(&self, span: Span) -> Option<ModulePath> {
        let [file] = &self.files.get(&span.local_file()?.canonicalize().ok()?)?[..] else {
            return None;
        };
        let path = [file.clone(), source::modules_around(span)?].concat();
        self.modules.contains_key(&path).then_some(path)
    }

    /// The path of the import that a glob in the module around `name` passes on.
    pub fn import_at(&self, name: &Ident) -> Option<ModPath> {
        let span = name.span();
        let name = ast::name(name);
        let source = self.sources(&self.module_at(span)?, &name).pop()?;
        self.leaves(&source, &name).find_map(|leaf| {
            let names = leaf.module.iter().chain([&leaf.names.as_ref()?.0]);
            Some(ModPath {
                global: false,
                idents: names.map(|name| Ident::new(name, span)).collect(),
            })
        })
    }

    /// The module that `names` leads to, where it is written in `from`.
    pub fn resolve(&self, from: &[String], names: &[String]) -> Option<ModulePath> {
        self.resolve_avoiding(from, names, &mut Vec::new())
    }

    fn resolve_avoiding(
        &self,
        from: &[String],
        names: &[String],
        tried: &mut Vec<ModulePath>,
    ) -> Option<ModulePath> {
        names
            .iter()
            .try_fold(from.to_vec(), |module, name| match &**name {
                "crate" => Some(Vec::new()),
                "self" => Some(module),
                "super" => Some(module.split_last()?.1.to_vec()),
                _ => self.submodule(&module, name, tried),
            })
    }

    /// The module that `name` means in `module`. `tried` holds the imports already followed.
    fn submodule(
        &self,
        module: &[String],
        name: &str,
        tried: &mut Vec<ModulePath>,
    ) -> Option<ModulePath> {
        let child = [module, &[name.into()]].concat();
        if self.modules.contains_key(&child) {
            return Some(child);
        } else if tried.len() >= MAX_DEPTH || tried.contains(&child) {
            return None;
        }
        tried.push(child);
        let (named, globs): (Vec<_>, Vec<_>) = self
            .leaves(module, name)
            .partition(|leaf| leaf.names.is_some());
        named.into_iter().chain(globs).find_map(|leaf| {
            let original = leaf.names.as_ref().map_or(name, |(original, _)| original);
            let names = [&leaf.module[..], &[original.into()]].concat();
            self.resolve_avoiding(module, &names, tried)
        })
    }

    /// A module's globs, and its imports that bind `name`.
    fn leaves(&self, module: &[String], name: &str) -> impl Iterator<Item = &Leaf> {
        let uses = self.modules.get(module).into_iter().flat_map(|it| &it.uses);
        uses.flat_map(move |declaration| declaration.leaves(name))
            .filter(move |leaf| leaf.names.as_ref().is_none_or(|(_, bound)| bound == name))
    }

    /// Whether an item or an import of `module` has this name, and so hides a glob's.
    pub fn declares(&self, module: &[String], name: &str) -> bool {
        let items = self.modules.get(module).map(|module| &module.items);
        items.is_some_and(|items| items.iter().any(|item| item == name))
            || self.leaves(module, name).any(|leaf| leaf.names.is_some())
    }

    /// Whether a path that is written in `from` leads to an item of this crate, within `depth` imports.
    pub fn leads_to_item(&self, from: &[String], path: &[String], depth: usize) -> bool {
        let Some((name, modules)) = path.split_last() else {
            return false;
        };
        let sources = self
            .resolve(from, modules)
            .map(|it| self.sources(&it, name));
        sources.iter().flatten().any(|source| {
            let follow = |leaf: &Leaf| {
                leaf.names.as_ref().is_some_and(|(original, _)| {
                    let path = [&leaf.module[..], std::slice::from_ref(original)].concat();
                    depth > 0 && self.leads_to_item(source, &path, depth - 1)
                })
            };
            self.modules[source].items.contains(name) || self.leaves(source, name).any(follow)
        })
    }

    /// The modules that declare `name`, among `module` and those that its globs lead to.
    pub fn sources(&self, module: &[String], name: &str) -> Vec<ModulePath> {
        let mut seen = vec![module.to_vec()];
        let mut sources = Vec::new();
        for at in 0.. {
            let Some(module) = seen.get(at).cloned() else {
                break;
            };
            if self.declares(&module, name) {
                sources.push(module);
                continue;
            }
            for glob in self.leaves(&module, name) {
                let next = self.resolve(&module, &glob.module);
                seen.extend(next.filter(|next| !seen.contains(next)));
            }
        }
        sources
    }
}

/// The predicate under which an item with this attribute is certainly what it seems.
fn condition(attribute: &str) -> Option<String> {
    let (name, arguments) = attribute.split_once('(')?;
    match name.trim() {
        "cfg" => Some(format!("all({arguments}")),
        "cfg_attr" if arguments.contains("path") || arguments.contains(" cfg(") => {
            Some("any()".into())
        }
        _ => None,
    }
}

//! Paths without generic arguments, and the imports that a `use` declaration makes.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::ast::{self, Name, Path, Root};
use super::std_paths;

/// A path without its generic arguments.
#[derive(Clone, Debug)]
pub struct ModPath {
    pub global: bool,
    pub idents: Vec<Ident>,
}

impl ModPath {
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
        self.with(&self.idents[..self.idents.len() - 1])
    }

    /// Other names from the same root.
    pub fn with(&self, idents: &[Ident]) -> Self {
        Self {
            global: self.global,
            idents: idents.to_vec(),
        }
    }

    pub fn names(&self) -> Vec<ast::Name> {
        self.idents.iter().map(ast::name).collect()
    }

    /// How many times it starts with `super::`, and what follows.
    pub fn without_supers(&self) -> (usize, Self) {
        let modules = self.idents[..self.idents.len() - 1].iter();
        let supers = modules.take_while(|ident| *ident == "super").count();
        (supers, self.with(&self.idents[supers..]))
    }

    pub fn key(&self) -> String {
        let prefix = if self.global { "::" } else { "" };
        format!("{prefix}{}", self.names().join("::"))
    }

    /// How many of a path's names lead to an item: modules are lower case, and a type is not.
    pub fn head_len(names: &[Name]) -> usize {
        let is_item =
            |name: &Name| name.starts_with(char::is_uppercase) || std_paths::is_small_float(name);
        names
            .iter()
            .position(is_item)
            .map_or(names.len(), |at| at + 1)
    }

    /// The part that names an item.
    pub fn head(&self) -> Self {
        self.with(&self.idents[..Self::head_len(&self.names())])
    }

    pub fn names_a_type(&self) -> bool {
        self.names()
            .last()
            .is_some_and(|name| name.starts_with(char::is_uppercase))
    }

    pub fn join(&self, rest: &[Ident]) -> Self {
        self.with(&[&self.idents, rest].concat())
    }
}

impl ToTokens for ModPath {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let root = self.global.then(|| quote!(::));
        let idents = &self.idents;
        tokens.extend(quote!(#root #(#idents)::*));
    }
}

/// One leaf of a `use` declaration.
pub struct Import {
    /// The name that it binds, or `None` for a glob.
    pub name: Option<Name>,
    pub path: ModPath,
    /// Whether it is written `a::b::{self}`, which imports no function or constant `b`.
    pub types_only: bool,
}

impl Import {
    /// Whether its path starts with the name that it binds, as in `use noise::noise`. That first
    /// name is then an outer scope's.
    pub fn starts_with_itself(&self) -> bool {
        !self.path.global && self.name == Some(ast::name(&self.path.idents[0]))
    }
}

/// The leaves of a `use` declaration.
pub fn imports(declaration: &syn::ItemUse) -> Vec<Import> {
    fn collect(tree: &syn::UseTree, mut path: ModPath, imports: &mut Vec<Import>) {
        let mut leaf = |ident: &Ident, rename: Option<&Ident>| {
            let mut path = path.clone();
            path.idents.extend((ident != "self").then(|| ident.clone()));
            if let Some(name) = rename.or(path.idents.last()).map(ast::name) {
                imports.push(Import {
                    name: Some(name),
                    path,
                    types_only: ident == "self",
                });
            }
        };
        match tree {
            syn::UseTree::Name(name) => leaf(&name.ident, None),
            syn::UseTree::Rename(rename) => leaf(&rename.ident, Some(&rename.rename)),
            syn::UseTree::Glob(_) => imports.push(Import {
                name: None,
                path,
                types_only: false,
            }),
            syn::UseTree::Path(prefix) => {
                path.idents.push(prefix.ident.clone());
                collect(&prefix.tree, path, imports);
            }
            syn::UseTree::Group(group) => {
                for tree in &group.items {
                    collect(tree, path.clone(), imports);
                }
            }
        }
    }
    let mut imports = Vec::new();
    let root = ModPath {
        global: declaration.leading_colon.is_some(),
        idents: Vec::new(),
    };
    collect(&declaration.tree, root, &mut imports);
    imports.retain(|import| !import.path.idents.is_empty());
    imports
}

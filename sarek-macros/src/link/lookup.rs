//! Finds the definition that a path seems to name, in the crate's source text.
//!
//! The search goes through the scopes of one file, and then through the [module tree](super::modules).
//! It knows no namespaces and no visibility, so rustc has to confirm whatever is made of the result.

use std::rc::Rc;

use proc_macro2::{Ident, Span};

use super::modules::{ModulePath, tree};
use super::outline::{Outline, tokens};
use super::source;
use crate::syntax::{ModPath, std_paths};

/// How many imports one name may pass through.
const MAX_IMPORTS: usize = 16;

/// A position in the source.
#[derive(Clone)]
pub struct Place {
    file: Rc<Outline>,
    offset: usize,
    module: Option<ModulePath>,
}

pub enum Target {
    Item(Found),
    /// Something of std's, by its path.
    Std(Vec<String>),
}

#[derive(Clone)]
pub struct Found {
    /// Where its name stands.
    pub place: Place,
    pub name: String,
    pub keyword: &'static str,
    /// Whether it, or a module around it, has an attribute that could be `#[device]`.
    pub is_marked: bool,
}

impl Found {
    pub fn is(&self, other: &Self) -> bool {
        self.place.offset == other.place.offset && self.place.file.text == other.place.file.text
    }

    /// The rest of a function, a constant or an alias.
    pub fn text_after_name(&self) -> &str {
        let text = &self.place.file.text[self.place.offset..];
        let mut tokens = tokens(text);
        let start = tokens.next().map_or(0, |(_, name)| name.len());
        let last = if self.keyword == "fn" { "}" } else { ";" };
        let mut depth = 0;
        let end = tokens.find(|(_, token)| {
            depth += i32::from(matches!(*token, "(" | "[" | "{"))
                - i32::from(matches!(*token, ")" | "]" | "}"));
            depth == 0 && *token == last
        });
        end.map_or("", |(at, _)| &text[start..=at])
    }
}

impl Place {
    pub fn of(name: &Ident) -> Option<Self> {
        // A name from an included file has the position of the `include!`.
        let (file, offset) = source::locate(name).or_else(|| source::position(name.span()))?;
        let module = tree().module_at(name.span());
        Some(Self {
            file,
            offset,
            module,
        })
    }

    /// The paths that the blocks and the module around it import `as _`, as if written at `span`.
    pub fn unnamed_imports(&self, span: Span) -> Vec<ModPath> {
        let mut paths = Vec::new();
        for scope in self.file.around(self.offset) {
            let imports = source::imports_of(scope, "_", span).filter(|it| it.name.is_some());
            paths.extend(imports.map(|import| import.path));
            if scope.module.is_some() {
                break;
            }
        }
        paths
    }

    /// What the path of these names means here.
    pub fn find(&self, names: &[String]) -> Option<Target> {
        self.find_within(names, MAX_IMPORTS)
    }

    fn find_within(&self, names: &[String], imports: usize) -> Option<Target> {
        let imports = imports.checked_sub(1)?;
        let (first, rest) = names.split_first()?;
        if std_paths::is_std(first) {
            return Some(Target::Std(names.to_vec()));
        }
        let scopes = self.file.around(self.offset);
        for scope in scopes.filter(|scope| !["impl", "trait"].contains(&scope.header.keyword)) {
            let named: Vec<_> = scope.items.iter().filter(|it| it.name == *first).collect();
            let mut imported = source::imports_of(scope, first, Span::call_site());
            if let ([item], []) = (&named[..], rest) {
                let mut around = self.file.around(item.offset);
                return Some(Target::Item(Found {
                    place: Self {
                        offset: item.offset,
                        ..self.clone()
                    },
                    name: item.name.clone(),
                    keyword: item.header.keyword,
                    is_marked: item.header.is_marked
                        || around.any(|it| it.module.is_some() && it.header.is_marked),
                }));
            } else if !named.is_empty() && rest.is_empty() {
                return None;
            } else if let Some(import) =
                imported.find(|it| it.name.is_some() && !it.starts_with_itself())
            {
                let path = import.path.names().into_iter().map(|it| it.to_string());
                return self
                    .find_within(&Vec::from_iter(path.chain(rest.iter().cloned())), imports);
            } else if scope.module.is_some() {
                break;
            }
        }
        let (last, modules) = names.split_last()?;
        let module = tree().resolve(self.module.as_ref()?, modules)?;
        let home = tree().sources(&module, last).pop()?;
        let (path, offset) = tree().modules[&home].bodies.first()?;
        let place = Self {
            file: source::read_file(path.clone())?,
            offset: *offset,
            module: Some(home),
        };
        place.find_within(std::slice::from_ref(last), imports)
    }
}

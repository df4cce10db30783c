//! Guesses whether a path names an item of std or of Sarek's prelude, which the library implements.
//!
//! Such an item has no callback macro, and calling a missing macro is an error, so this has to be
//! decided before asking. The guess goes by the path's own names and by the imports in its file
//! (`source`). `expand::identity` has rustc confirm it.

use super::modules;
use super::source::{self, SourceHint};
use crate::syntax::ast::Name;
use crate::syntax::{ModPath, std_paths, unsupported};

pub enum Guess {
    /// By its canonical path.
    Std(String),
    /// Something else of std's.
    Unsupported(String),
    /// A device item, or nothing that device code can use.
    Ask(SourceHint),
}

/// Names of std's prelude that device code cannot use, with their paths.
const HOST_ONLY: &[&str] = &["std::vec::Vec", "std::boxed::Box", "std::string::String"];

pub fn guess(path: &ModPath) -> Guess {
    let (supers, written) = path.without_supers();
    let written = written.names();
    let from_root = |names: &[Name]| match canonical(names) {
        Some(path) => Some(Guess::Std(path)),
        None => (std_paths::is_std(&names[0]) || &*names[0] == "alloc")
            .then(|| Guess::Unsupported(names.join("::"))),
    };
    if let Some(guess) = from_root(&written).filter(|_| written.len() > 1 && supers == 0) {
        return guess;
    }
    let hint = if path.global {
        SourceHint::Unseen {
            globs: Vec::new(),
            all: false,
        }
    } else {
        source::hint(path)
    };
    let by_own_name = || {
        let last = written.last()?;
        let is_lone = written.len() == 1;
        let is_sareks = is_lone
            || written
                .iter()
                .any(|name| ["prelude", "half"].contains(&&**name));
        let host_only = HOST_ONLY
            .iter()
            .find(|path| is_lone && path.rsplit("::").next() == Some(last));
        let known = std_paths::of_sarek(last)
            .filter(|_| is_sareks)
            .or_else(|| std_paths::from_prelude(&written))
            .or_else(|| std_paths::in_prelude(last).filter(|_| is_lone));
        known
            .map(Guess::Std)
            .or(host_only.map(|path| Guess::Unsupported((*path).into())))
    };
    let guess = match &hint {
        SourceHint::Defined(_) => None,
        SourceHint::Imported { path, .. } => {
            let names = [&path.names(), &written[1..]].concat();
            let reexported =
                || std_paths::of_sarek(names.last()?).filter(|_| !is_own(path, &names));
            from_root(&names).or_else(|| reexported().map(Guess::Std))
        }
        // A glob of the user's may bring in a type that is named like one of Sarek's.
        SourceHint::Unseen { globs, .. }
            if written[0].starts_with(char::is_uppercase)
                && std_paths::of_sarek(&written[0]).is_some()
                && !globs.iter().all(|glob| std_paths::is_known_module(glob))
                && is_own(path, &written[..1]) =>
        {
            None
        }
        SourceHint::Unseen { globs, .. } => {
            let globbed = globs
                .iter()
                .find_map(|glob| canonical(&[&glob[..], &written].concat()));
            globbed
                .map(Guess::Std)
                .or_else(|| by_own_name().filter(|_| supers == 0))
                .or_else(|| {
                    let has_own_glob = globs.iter().any(|glob| !std_paths::is_known_module(glob));
                    let import = (has_own_glob && supers == 0)
                        .then(|| modules::tree().import_at(&path.idents[0]))??;
                    canonical(&[&import.names(), &written[1..]].concat()).map(Guess::Std)
                })
        }
        SourceHint::NoSource if supers > 0 => None,
        SourceHint::NoSource => by_own_name().or_else(|| by_name(path).map(Guess::Std)),
    };
    // The hint is about the first name, which in a longer path is only a module's.
    guess.unwrap_or(Guess::Ask(if path.idents.len() == 1 {
        hint
    } else {
        SourceHint::NoSource
    }))
}

/// Whether `names`, which `import` starts, are of an item of the user's crate, such as its own `Array`.
fn is_own(import: &ModPath, names: &[Name]) -> bool {
    const MAX_REEXPORTS: usize = 4;
    if std::env::var("CARGO_CRATE_NAME").is_ok_and(|name| name == "sarek") {
        return false;
    }
    let names = Vec::from_iter(names.iter().map(|name| name.to_string()));
    let tree = modules::tree();
    let from = tree.module_at(import.idents[0].span());
    from.is_some_and(|from| tree.leads_to_item(&from, &names, MAX_REEXPORTS))
}

/// The canonical path for a path from a crate's root, whatever the manifest calls Sarek.
fn canonical(names: &[Name]) -> Option<String> {
    let renamed = || {
        std_paths::from_prelude(&names[1..])
            .filter(|_| *names[0] == *super::invocation::sarek_name())
    };
    std_paths::canonical(names).or_else(renamed)
}

/// Whether a glob in a body seems not to bring in a name. `path` is the glob's module, and that name.
pub fn glob_lacks(path: &ModPath) -> bool {
    let ([.., module, name], names) = (&path.idents[..], path.names()) else {
        return false;
    };
    if let Some(has) = source::module_has(&module.to_string(), name) {
        return !has;
    } else if names.len() == 2 && std_paths::is_prelude_module(&names[0]) {
        return std_paths::from_prelude(&names).is_none();
    }
    match guess(&ModPath::lone(name)) {
        Guess::Std(_) | Guess::Unsupported(_) => true,
        Guess::Ask(SourceHint::Defined(definition)) => definition.is_in_scope(),
        Guess::Ask(SourceHint::Imported { is_in_scope, .. }) => is_in_scope,
        Guess::Ask(_) => false,
    }
}

/// The guess of last resort, from the path's own names.
pub fn by_name(path: &ModPath) -> Option<String> {
    let names = path.names();
    let is_users = matches!(source::hint(path), SourceHint::Defined(_));
    std_paths::ending_in(&names).filter(|_| !is_users)
}

/// The error for an item of std that device code cannot use.
pub fn unsupported(path: &str) -> String {
    match path.split("::").find_map(unsupported::for_std_name) {
        Some(message) => message.into(),
        None => {
            format!("device code cannot use `{path}`; write what it needs as a `#[device]` item")
        }
    }
}

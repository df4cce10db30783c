//! Guesses whether a path names something that the library stands in for.
//!
//! Such an item has no macro to ask, and asking about it is an error. A guess is never trusted:
//! the expansion has rustc confirm it.

use super::source::{self, Hint};
use crate::ast::Name;
use crate::resolve::{Route, std_paths};

pub enum Guess {
    /// By its canonical path.
    Std(String),
    /// Something else of std's.
    Unsupported(String),
    /// A device item, or nothing that device code can use.
    Ask(Hint),
}

/// Names of std's prelude that device code cannot use, with their paths.
const HOST_ONLY: &[&str] = &["std::vec::Vec", "std::boxed::Box", "std::string::String"];

pub fn guess(route: &Route) -> Guess {
    let (supers, written) = route.without_supers();
    let written = written.names();
    let from_root = |names: &[Name]| match canonical(names) {
        Some(path) => Some(Guess::Std(path)),
        None => (std_paths::is_std(&names[0]) || &*names[0] == "alloc")
            .then(|| Guess::Unsupported(names.join("::"))),
    };
    if let Some(guess) = from_root(&written).filter(|_| written.len() > 1 && supers == 0) {
        return guess;
    }
    let hint = if route.global {
        Hint::Unseen {
            globs: Vec::new(),
            all: false,
        }
    } else {
        source::hint(route)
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
        let known = std_paths::sareks(last)
            .filter(|_| is_sareks)
            .or_else(|| std_paths::from_prelude(&written))
            .or_else(|| std_paths::in_prelude(last).filter(|_| is_lone));
        known
            .map(Guess::Std)
            .or(host_only.map(|path| Guess::Unsupported((*path).into())))
    };
    let guess = match &hint {
        Hint::Defined(_) => None,
        Hint::Imported { route, .. } => {
            let names = [&route.names(), &written[1..]].concat();
            from_root(&names).or_else(|| std_paths::sareks(names.last()?).map(Guess::Std))
        }
        Hint::Unseen { globs, .. } => {
            let globbed = globs
                .iter()
                .find_map(|glob| canonical(&[&glob[..], &written].concat()));
            globbed
                .map(Guess::Std)
                .or_else(|| by_own_name().filter(|_| supers == 0))
        }
        Hint::NoSource if supers > 0 => None,
        Hint::NoSource => by_own_name().or_else(|| by_name(route).map(Guess::Std)),
    };
    // The hint is about the first name, which in a longer path is only a module's.
    guess.unwrap_or(Guess::Ask(if route.idents.len() == 1 {
        hint
    } else {
        Hint::NoSource
    }))
}

/// The canonical path for a path from a crate's root, whatever the manifest calls Sarek.
fn canonical(names: &[Name]) -> Option<String> {
    let renamed = || {
        std_paths::from_prelude(&names[1..]).filter(|_| *names[0] == *crate::expand::sarek_name())
    };
    std_paths::canonical(names).or_else(renamed)
}

/// Whether a glob in a body seems not to bring in a name. `route` is the glob's module, and that name.
pub fn glob_lacks(route: &Route) -> bool {
    let ([.., module, name], names) = (&route.idents[..], route.names()) else {
        return false;
    };
    if let Some(has) = source::module_has(&module.to_string(), name) {
        return !has;
    } else if names.len() == 2 && std_paths::is_prelude_module(&names[0]) {
        return std_paths::from_prelude(&names).is_none();
    }
    match guess(&Route::lone(name)) {
        Guess::Std(_) | Guess::Unsupported(_) => true,
        Guess::Ask(Hint::Defined(definition)) => definition.is_in_sight(),
        Guess::Ask(hint) => matches!(
            hint,
            Hint::Imported {
                is_in_sight: true,
                ..
            }
        ),
    }
}

/// The guess of last resort, from the path's own names.
pub fn by_name(route: &Route) -> Option<String> {
    let names = route.names();
    let is_users = matches!(source::hint(route), Hint::Defined(_));
    std_paths::ending_in(&names).filter(|_| !is_users)
}

/// The error for an item of std that device code cannot use.
pub fn unsupported(path: &str) -> String {
    let allocates = ["vec", "boxed", "string", "collections", "rc"]
        .iter()
        .any(|module| path.split("::").any(|name| name == *module));
    match allocates {
        true => "kernels cannot allocate; use an array such as `[f32; 16]`".into(),
        false => {
            format!("device code cannot use `{path}`; write what it needs as a `#[device]` item")
        }
    }
}

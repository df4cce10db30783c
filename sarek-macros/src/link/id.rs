//! Unique names for units and for their items' aliases. They are hashed from source positions, so
//! the next build of the same source gives the same names.

use std::collections::BTreeMap;
use std::env::var_os;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Span, TokenStream};

/// A hash that every expansion agrees on.
pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A name for the unit that no other has, in this crate or another. Only its last part depends on
/// where the source is checked out.
pub fn unit_id(items: &TokenStream) -> String {
    static EXPANSIONS: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());
    let last = items.clone().into_iter().last();
    let span = last.map_or(Span::call_site(), |token| token.span());
    let file = span.file();
    let start = span.start();
    let near: Vec<_> = Path::new(&file).iter().rev().take(2).collect();
    let place = hash((near, start.line, start.column, var_os("CARGO_PKG_NAME")));
    let build = [
        "CARGO_MANIFEST_DIR",
        "CARGO_PKG_VERSION",
        "CARGO_CRATE_NAME",
    ]
    .map(var_os);
    // A package's library and binary share those variables, and may share a file.
    let origin = hash((place, &file, build, crate_id()));
    // One `macro_rules!` can write many items from the same place.
    let mut expansions = EXPANSIONS.lock().unwrap_or_else(PoisonError::into_inner);
    let count = expansions.entry(origin).or_default();
    *count += 1;
    format!("{:08x}_{count}_{origin:016x}", place as u32)
}

/// A name for the crate being compiled.
pub fn crate_id() -> String {
    format!("{:016x}", hash(super::invocation::root_file()))
}

/// Another name that a device item has where it is defined. A glob brings it along, and no user's
/// item can hide it. rustc shows it if it is out of scope, so it says what to do then.
pub fn unique_alias(unit: &str, name: &str) -> String {
    format!(
        "name_{name}_through_the_module_that_defines_it_{}",
        place_of(unit)
    )
}

/// The part of a unit's id that errors may show, since it is the same in every checkout.
pub fn place_of(unit: &str) -> &str {
    unit.rsplit_once('_').map_or(unit, |(place, _)| place)
}

//! The names of all of std's methods and associated constants, whether the library has them or not.
//!
//! Method lookup needs them to notice that rustc may prefer a method that device code lacks.
//! `std_names.txt` has a line for each type and trait, with a `?` after each unstable name. Sarek's
//! own number traits are there too. `tests/std_names.rs` writes it from std's documentation.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{Head, Ty, TyCtxt};
use crate::syntax::std_paths;

/// The line for std's iterators and its other small types, which the library does not mirror by name.
const OTHER_TYPES: &str = "other";

static MEMBERS: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("std_names.txt").lines();
    lines.filter_map(|line| line.split_once(':')).collect()
});

/// What std has under a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InStd {
    Absent,
    /// rustc passes it over if anything else fits, but a later release may not.
    Unstable,
    Stable,
}

/// Whether the type or trait called `owner` has a member called `name`.
pub fn member(owner: &str, name: &str) -> InStd {
    let mut members = MEMBERS
        .get(owner)
        .into_iter()
        .flat_map(|line| line.split(' '));
    match members.find(|member| member.strip_suffix('?').unwrap_or(member) == name) {
        None => InStd::Absent,
        Some(member) if member.ends_with('?') => InStd::Unstable,
        Some(_) => InStd::Stable,
    }
}

impl TyCtxt {
    /// Whether std gives a type, with some generic arguments, an inherent member called `name`.
    pub fn std_inherent(&self, ty: &Ty, name: &str) -> InStd {
        match ty.head {
            Head::Prim(prim) => member(prim.name(), name),
            Head::Str => member("str", name),
            Head::Slice => member("slice", name),
            Head::Array => member("array", name),
            Head::Adt(def)
                if def.in_library() && std_paths::of_sarek(&self.def(def).name).is_none() =>
            {
                let own = &self.def(def).name;
                let is_listed = MEMBERS.contains_key(&**own);
                member(if is_listed { own } else { OTHER_TYPES }, name)
            }
            _ => InStd::Absent,
        }
    }
}

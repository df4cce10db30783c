//! Loads the library on demand: std's methods, written once in the kernel language.
//!
//! A file is loaded when one of its public items or methods is named. So an `impl` of a trait
//! stands in the file of that trait, or of a type that it is for.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use super::{DefDb, Links};
use crate::ids::{DefId, UnitId};
use crate::syntax::{RawItem, lex};

/// The name and the text of each file. Files joined by `+` are loaded as one.
macro_rules! files {
    ($($name:literal $(+ $more:literal)?)*) => {
        &[$(($name, concat!(
            include_str!(concat!("../../library/", $name, ".rs")),
            $(include_str!(concat!("../../library/", $more, ".rs")))?
        ))),*]
    };
}

const FILES: &[(&str, &str)] = files!(
    "array" "array_lengths" "ascii" "atomic" "block" "bytes" "classes" "cmp" "convert" "copy_async"
    "device" "float" "float_math" "float_rem" "half" "int" "int_checked"
    "iter/array" "iter/chain" "iter/chunks" "iter/copied" "iter/cycle" "iter/double_ended"
    "iter/enumerate" "iter/exact_size" "iter/filter" "iter/flatten" "iter/fuse" "iter/inspect"
    "iter/into_iterator" "iter/iterator" "iter/loops" "iter/map" "iter/option" "iter/peekable"
    "iter/prefix" "iter/properties" "iter/series" "iter/skip" "iter/slice" "iter/sources"
    "iter/step_by" "iter/sum" "iter/take" "iter/zip"
    "range" + "iter/range"
    "matrix" "math/encoding" "math/exp" "math/hyperbolic" "math/log" "math/pairs" "math/polynomials"
    "math/power" "math/trig" "math/trig_inverse" "mem" "ops" "option" "phantom" "result" "reverse" "slice"
    "slice_index" "slice_len" "subgroup" "wrapping"
    "half_bf16" + "half_methods"
    "half_f16" + "half_methods"
);

/// The files that declare each name: their public items, and the members of their traits and of
/// their `impl`s without a trait.
static INDEX: LazyLock<BTreeMap<&str, Vec<usize>>> = LazyLock::new(|| {
    let mut index = BTreeMap::<_, Vec<_>>::new();
    for (file, (_, source)) in FILES.iter().enumerate() {
        let mut is_unlisted = false;
        for line in source.lines() {
            let declaration = match line.as_bytes() {
                [b'p' | b't', ..] => {
                    is_unlisted = false;
                    line
                }
                [b'i', ..] => {
                    // The methods of `f16`, `bf16` and matrices have common names, and come with their type.
                    is_unlisted = line.contains(" for ")
                        || line.contains("> Matrix")
                        || line.ends_with("f16 {")
                        || line == "impl Half {";
                    continue;
                }
                [b' ', b' ', b' ', b' ', b'p' | b'f' | b'c', ..] if !is_unlisted => &line[4..],
                _ => continue,
            };
            let mut words = declaration
                .split([' ', '(', '<', ':', ';'])
                .skip_while(|word| *word == "pub");
            if let Some("fn" | "const" | "struct" | "enum" | "trait") = words.next() {
                index
                    .entry(words.next().unwrap_or_default())
                    .or_default()
                    .push(file);
            }
        }
    }
    index
});

/// The files that one expansion has loaded.
#[derive(Default)]
pub struct Loaded(RefCell<BTreeMap<usize, UnitId>>);

impl DefDb {
    fn load_library_file(&self, file: usize) -> UnitId {
        let loaded = self.library.0.borrow().get(&file).copied();
        loaded.unwrap_or_else(|| {
            let tokens = lex(FILES[file].1);
            let unit = self.declare_unit(None, RawItem::split(tokens), Links::new());
            self.library.0.borrow_mut().insert(file, unit);
            unit
        })
    }

    /// Loads the files that have an item or a method of this name.
    pub(super) fn load_library_for(&self, name: &str) {
        for file in INDEX.get(name).into_iter().flatten() {
            self.load_library_file(*file);
        }
    }

    /// The library's item of this name.
    pub fn library_item(&self, name: &str) -> DefId {
        let mut files = INDEX.get(name).into_iter().flatten();
        let found = files.find_map(|file| {
            let unit = self.load_library_file(*file);
            let root = self.units.borrow()[unit].root;
            self.scope(root).items.get(name).copied()
        });
        found.unwrap_or_else(|| panic!("the library has no `{name}`"))
    }

    /// The member of one of the library's traits.
    pub fn library_member(&self, container: &str, name: &str) -> DefId {
        let found = self.member(self.library_item(container), name);
        found.unwrap_or_else(|| panic!("the library has no `{container}::{name}`"))
    }

    /// Whether `def` is the library's item of this name.
    pub fn is_library_item(&self, def: DefId, name: &str) -> bool {
        let def = self.def(def);
        def.in_library && *def.name == *name
    }

    /// Loads every file, and gives its name with its unit.
    #[cfg(test)]
    pub fn load_library(&self) -> Vec<(&'static str, UnitId)> {
        (0..FILES.len())
            .map(|file| (FILES[file].0, self.load_library_file(file)))
            .collect()
    }
}

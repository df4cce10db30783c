//! Loads the library on demand: std's methods, written once in the kernel language.
//!
//! A file is loaded when one of its public items or methods is named. So an `impl` of a trait
//! stands in the file of that trait, or of a type that it is for.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use sarek_core::ir::{BinaryOp, UnaryOp};

use super::{DefId, Links, Program, UnitId};
use crate::parse::{lex, skim};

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

impl Program {
    fn load_library_file(&self, file: usize) -> UnitId {
        let loaded = self.library.0.borrow().get(&file).copied();
        loaded.unwrap_or_else(|| {
            let tokens = lex(FILES[file].1);
            let unit = self.declare_unit(None, skim::items(tokens), Links::new());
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

/// A trait of the library that holds for some types without an `impl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// It has no methods on the device, and rustc has checked it.
    Marker,
    Class(Class),
    /// `Self` holds every value of the argument's type, and is another type.
    Widens,
    Unary(UnaryOp),
    Binary(BinaryOp),
    Assign(BinaryOp),
    /// `Fn`, which stands for `FnMut` and `FnOnce` too.
    Call,
    /// It holds field by field, for tuples and where it is derived.
    Derivable,
}

/// A set of primitive types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Primitive,
    Number,
    Integer,
    Signed,
    Unsigned,
    Float,
}

/// Each operator's trait, and that trait's method.
const OPERATORS: &[(BinaryOp, &str, &str)] = &[
    (BinaryOp::Add, "Add", "add"),
    (BinaryOp::Sub, "Sub", "sub"),
    (BinaryOp::Mul, "Mul", "mul"),
    (BinaryOp::Div, "Div", "div"),
    (BinaryOp::Rem, "Rem", "rem"),
    (BinaryOp::And, "BitAnd", "bitand"),
    (BinaryOp::Or, "BitOr", "bitor"),
    (BinaryOp::Xor, "BitXor", "bitxor"),
    (BinaryOp::Shl, "Shl", "shl"),
    (BinaryOp::Shr, "Shr", "shr"),
];

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        let operator = |name: &str| {
            OPERATORS
                .iter()
                .find(|operator| operator.1 == name)
                .map(|operator| operator.0)
        };
        Some(match name {
            "Copy" | "Debug" | "Display" | "Eq" | "Send" | "Sized" | "Sync" => Self::Marker,
            "Primitive" => Self::Class(Class::Primitive),
            "Number" => Self::Class(Class::Number),
            "Integer" => Self::Class(Class::Integer),
            "Signed" => Self::Class(Class::Signed),
            "Unsigned" => Self::Class(Class::Unsigned),
            "Float" => Self::Class(Class::Float),
            "Widens" => Self::Widens,
            "Neg" => Self::Unary(UnaryOp::Neg),
            "Not" => Self::Unary(UnaryOp::Not),
            "Fn" => Self::Call,
            "Clone" | "Default" | "Ord" | "PartialEq" | "PartialOrd" => Self::Derivable,
            _ => match name.strip_suffix("Assign") {
                Some(name) => Self::Assign(operator(name)?),
                None => Self::Binary(operator(name)?),
            },
        })
    }

    /// The names of an operator's trait and of its method.
    pub fn operator_names(self) -> (String, String) {
        let row = |op| {
            OPERATORS
                .iter()
                .find(|operator| operator.0 == op)
                .expect("Rust has this operator")
        };
        match self {
            Self::Binary(op) => (row(op).1.into(), row(op).2.into()),
            Self::Assign(op) => (
                format!("{}Assign", row(op).1),
                format!("{}_assign", row(op).2),
            ),
            Self::Unary(UnaryOp::Neg) => ("Neg".into(), "neg".into()),
            _ => ("Not".into(), "not".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::parse::skim::Kind;
    use crate::resolve::Program;

    #[test]
    fn every_function_and_constant_has_sound_types() {
        let program = Program::default();
        let mut checked = 0;
        let mut errors = Vec::new();
        for def in program
            .load_library()
            .into_iter()
            .flat_map(|(_, unit)| program.contents(unit))
        {
            let item = program.def(def);
            if matches!(item.kind, Kind::Fn | Kind::Const)
                && item.raw.is_some()
                && program.has_body(def)
            {
                checked += usize::from(program.typed(def).is_some());
            }
            let found = program.take_errors().into_iter();
            errors.extend(found.map(|error| {
                format!(
                    "{} (line {}): {}",
                    item.name,
                    error.site.start.start().line,
                    error.message
                )
            }));
        }
        assert_eq!(errors, [""; 0]);
        assert!(checked > 400, "only {checked} bodies were found");
    }
}

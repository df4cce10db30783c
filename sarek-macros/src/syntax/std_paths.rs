//! The table of the items of std, Sarek's prelude and `half` that the kernel library implements.
//!
//! Each has one *canonical path*, such as `std::cmp::max` or `prelude::block::sum`. The same path
//! leads from `sarek::__private` to the real item, so that rustc can confirm that the user meant
//! it.

use sarek_core::ir::Const;

use super::ast::Name;

pub const HALF: &[&str] = &["f16", "bf16"];
const FLOAT8: &[&str] = &["f8e4m3", "f8e5m2"];

#[rustfmt::skip]
const SAREK: &[&str] = &[
    "Array", "ArrayMut", "Tile", "TileFactor", "TileInput", "TileView", "TransposedTile",
    "Atomic", "Dim3", "Float", "Integer", "MatrixA", "MatrixB", "MatrixC", "MatrixInput", "Number",
    "barrier", "block_dim", "block_fence", "block_id", "commit_copies", "copy_async",
    "device_fence", "dp4a", "erf", "global_id", "grid_dim", "native_cos", "native_exp2",
    "native_log2", "native_rsqrt", "native_sin", "shared", "thread_id", "wait_copies",
];

/// The modules of Sarek's prelude, each with the functions that it has beside [`FOLDS`].
#[rustfmt::skip]
const MODULES: &[(&str, &[&str])] = &[
    ("block", &["broadcast"]),
    ("subgroup", &["ballot", "count", "id", "lane", "shuffle", "shuffle_down", "shuffle_up",
        "shuffle_xor", "size"]),
];

#[rustfmt::skip]
const FOLDS: &[&str] = &[
    "all", "any", "exclusive_scan", "exclusive_sum", "inclusive_scan", "inclusive_sum", "max",
    "min", "reduce", "sum",
];

/// Each module, with its items that are in std's prelude and then those that are not.
#[rustfmt::skip]
const STD: &[(&str, &[&str], &[&str])] = &[
    ("array", &[], &["from_fn"]),
    ("clone", &["Clone"], &[]),
    ("cmp", &["Eq", "Ord", "PartialEq", "PartialOrd"], &["Ordering", "Reverse", "max", "max_by",
        "max_by_key", "min", "min_by", "min_by_key"]),
    ("cmp::Ordering", &[], &["Equal", "Greater", "Less"]),
    ("convert", &["AsMut", "AsRef", "From", "Into", "TryFrom", "TryInto"], &["identity"]),
    ("default", &["Default"], &[]),
    ("fmt", &[], &["Debug", "Display"]),
    ("hash", &[], &["Hasher"]),
    ("iter", &["DoubleEndedIterator", "ExactSizeIterator", "Extend", "FromIterator", "IntoIterator",
        "Iterator"], &["Product", "Sum", "empty", "from_fn", "once", "repeat", "repeat_with", "successors", "zip"]),
    ("marker", &["Copy", "Send", "Sized", "Sync", "Unpin"], &["PhantomData"]),
    ("mem", &["align_of", "align_of_val", "drop", "size_of", "size_of_val"], &["replace", "swap", "take"]),
    ("num", &[], &["Wrapping"]),
    ("ops", &["Drop", "Fn", "FnMut", "FnOnce"], &["Add", "AddAssign", "BitAnd", "BitAndAssign", "BitOr",
        "BitOrAssign", "BitXor", "BitXorAssign", "ControlFlow", "Deref", "DerefMut", "Div", "DivAssign",
        "Index", "IndexMut", "Mul", "MulAssign", "Neg", "Not", "Range", "RangeFrom", "RangeFull", "RangeInclusive", "RangeTo",
        "RangeToInclusive", "Rem", "RemAssign", "Shl", "ShlAssign", "Shr", "ShrAssign", "Sub",
        "SubAssign"]),
    ("option", &["Option"], &[]),
    ("option::Option", &["None", "Some"], &[]),
    ("result", &["Result"], &[]),
    ("result::Result", &["Err", "Ok"], &[]),
];

/// More items of each module. Programs often have their own items of these names, so only a path or an
/// import leads to one, and never the name alone.
#[rustfmt::skip]
const BY_PATH: &[(&str, &[&str])] = &[
    ("array", &["TryFromSliceError", "from_mut", "from_ref", "repeat"]),
    ("borrow", &["Borrow", "BorrowMut"]),
    ("cell", &["Cell"]),
    ("char", &["CharTryFromError", "TryFromCharError"]),
    ("convert", &["Infallible"]),
    ("error", &["Error"]),
    ("fmt", &["Binary", "LowerExp", "LowerHex", "Octal", "UpperExp", "UpperHex"]),
    ("hash", &["BuildHasher", "BuildHasherDefault", "Hash"]),
    ("hint", &["assert_unchecked", "black_box", "cold_path", "select_unpredictable", "spin_loop",
        "unreachable_unchecked"]),
    ("iter", &["FusedIterator", "chain", "once_with", "repeat_n"]),
    ("mem", &["Discriminant", "ManuallyDrop", "discriminant", "forget"]),
    ("num", &["FpCategory", "IntErrorKind", "NonZero", "NonZeroI128", "NonZeroI16", "NonZeroI32",
        "NonZeroI64", "NonZeroI8", "NonZeroIsize", "NonZeroU128", "NonZeroU16", "NonZeroU32",
        "NonZeroU64", "NonZeroU8", "NonZeroUsize", "ParseIntError", "Saturating", "TryFromIntError"]),
    ("num::FpCategory", &["Infinite", "Nan", "Normal", "Subnormal", "Zero"]),
    ("ops", &["Bound", "RangeBounds"]),
    ("ops::Bound", &["Excluded", "Included", "Unbounded"]),
    ("ops::ControlFlow", &["Break", "Continue"]),
    ("slice", &["GetDisjointMutError", "from_mut", "from_ref"]),
    ("str", &["FromStr", "Utf8Error"]),
];

/// The same for iterators, whose generic parameters in the library may not be std's.
#[rustfmt::skip]
const ITERATORS: &[(&str, &[&str])] = &[
    ("array", &["IntoIter"]),
    ("iter", &["Chain", "Cloned", "Copied", "Cycle", "Empty", "Enumerate", "Filter", "FilterMap",
        "FlatMap", "Flatten", "FromFn", "Fuse", "Inspect", "Map", "MapWhile", "Once", "OnceWith",
        "Peekable", "Repeat", "RepeatN", "RepeatWith", "Rev", "Scan", "Skip", "SkipWhile", "StepBy",
        "Successors", "Take", "TakeWhile", "Zip"]),
    ("option", &["IntoIter", "Iter", "IterMut"]),
    ("result", &["IntoIter", "Iter", "IterMut"]),
    ("slice", &["Chunks", "ChunksExact", "ChunksExactMut", "ChunksMut", "Iter", "IterMut", "RChunks",
        "RChunksExact", "RChunksExactMut", "RChunksMut", "Split", "SplitMut", "Windows"]),
    ("str", &["Bytes", "CharIndices", "Chars", "Lines"]),
];

/// Traits that programs often implement for the host's sake. Such an `impl` is left to the host if it has
/// one of [`HOST_WORDS`].
#[rustfmt::skip]
pub const OFTEN_HOST_TRAITS: &[&str] = &[
    "AsMut", "AsRef", "Borrow", "BorrowMut", "Drop", "Extend", "FromIterator", "Hash", "Write",
];

#[rustfmt::skip]
pub const HOST_WORDS: &[&str] = &[
    "Box", "OsStr", "Path", "String", "Vec", "dyn", "fmt", "format", "io", "to_string", "to_vec",
    "unsafe", "vec",
];

/// Traits that device code never calls, so that a `#[device] mod` may implement them freely.
#[rustfmt::skip]
pub const HOST_TRAITS: &[&str] = &[
    "Binary", "Debug", "Deserialize", "Display", "Error", "FromStr", "LowerExp", "LowerHex",
    "Octal", "Pod", "Pointer", "RefUnwindSafe", "Send", "Serialize", "Sync", "Unpin", "UnwindSafe",
    "UpperExp", "UpperHex", "Zeroable",
];

/// The macros of std's prelude.
#[rustfmt::skip]
pub const MACROS: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "cfg", "column", "compile_error", "concat", "dbg",
    "debug_assert", "debug_assert_eq", "debug_assert_ne", "env", "eprint", "eprintln", "file",
    "format", "format_args", "include", "include_bytes", "include_str", "line", "matches",
    "module_path", "option_env", "panic", "print", "println", "stringify", "thread_local", "todo",
    "unimplemented", "unreachable", "vec", "write", "writeln",
];

/// Those that device code can call, apart from `cfg!`.
#[rustfmt::skip]
pub const EXPRESSION_MACROS: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "concat", "debug_assert", "debug_assert_eq", "debug_assert_ne",
    "matches", "panic", "print", "println", "stringify", "todo", "unimplemented", "unreachable",
];

macro_rules! constants {
    ($($name:ident)*) => {
        &[$((stringify!($name), std::f32::consts::$name, std::f64::consts::$name)),*]
    };
}

const CONSTANTS: &[(&str, f32, f64)] = constants!(
    E FRAC_1_PI FRAC_1_SQRT_2 FRAC_2_PI FRAC_2_SQRT_PI FRAC_PI_2 FRAC_PI_3 FRAC_PI_4 FRAC_PI_6
    FRAC_PI_8 LN_10 LN_2 LOG10_2 LOG10_E LOG2_10 LOG2_E PI SQRT_2 TAU
);

/// Whether this is the name of a float type that is a struct, although it has no capital.
pub fn is_small_float(name: &str) -> bool {
    HALF.contains(&name) || FLOAT8.contains(&name)
}

pub fn is_std(name: &str) -> bool {
    name == "std" || name == "core"
}

/// Whether every item of this module that device code can use is listed here.
pub fn is_known_module(names: &[Name]) -> bool {
    is_std(&names[0]) || ["sarek", "half"].contains(&&*names[0])
}

/// The canonical path for a path that starts at a crate's root.
pub fn canonical(names: &[Name]) -> Option<String> {
    let (last, modules) = names.split_last()?;
    let (root, modules) = modules.split_first()?;
    if !is_std(root) {
        return from_prelude(&names[1..]).filter(|_| is_known_module(names));
    }
    let module = modules.join("::");
    let path = format!("std::{module}::{last}");
    let lists = |(name, prelude, rest): &(&str, &[&str], &[&str])| {
        *name == module && (prelude.contains(&&**last) || rest.contains(&&**last))
    };
    let has = |(name, items): &(&str, &[&str])| *name == module && items.contains(&&**last);
    (STD.iter().any(lists) || BY_PATH.iter().chain(ITERATORS).any(has) || constant(&path).is_some())
        .then_some(path)
}

/// The canonical path for a path that starts at the root or in the prelude of Sarek or `half`.
pub fn from_prelude(names: &[Name]) -> Option<String> {
    match names {
        [name] => of_sarek(name),
        [first, rest @ ..] if &**first == "prelude" => from_prelude(rest),
        [module, name] => {
            let (_, own) = MODULES.iter().find(|known| *known.0 == **module)?;
            (own.contains(&&**name) || FOLDS.contains(&&**name))
                .then(|| format!("prelude::{module}::{name}"))
        }
        _ => None,
    }
}

/// Whether Sarek's prelude has a module of this name.
pub fn is_prelude_module(name: &str) -> bool {
    MODULES.iter().any(|module| module.0 == name)
}

/// The canonical path of the item of Sarek or `half` that has this name.
pub fn of_sarek(name: &str) -> Option<String> {
    let module = [("prelude", SAREK), ("prelude", FLOAT8), ("half", HALF)]
        .into_iter()
        .find(|(_, names)| names.contains(&name));
    module.map(|(module, _)| format!("{module}::{name}"))
}

/// The canonical path of the item of std's prelude that has this name.
pub fn in_prelude(name: &str) -> Option<String> {
    let module = STD.iter().find(|(_, prelude, _)| prelude.contains(&name));
    module.map(|(module, ..)| format!("std::{module}::{name}"))
}

/// The canonical path that ends as `names` does. A constant that could be either is `f32`'s.
pub fn ending_in(names: &[Name]) -> Option<String> {
    let last = names.last()?;
    let end = format!("::{}", names.join("::"));
    let lists = |(_, prelude, rest): &&(&str, &[&str], &[&str])| {
        prelude.contains(&&**last) || rest.contains(&&**last)
    };
    let modules = STD.iter().filter(lists).map(|(module, ..)| *module);
    let modules = modules.chain(["f32::consts", "f64::consts"]);
    let mut paths = modules.filter_map(|module| {
        let path = format!("std::{module}::{last}");
        canonical(&Vec::from_iter(path.split("::").map(Name::from)))
    });
    paths.find(|path| path.ends_with(&end))
}

/// The canonical path of the library's type or trait of this name, unless it is an iterator.
pub fn of_library_item(name: &Name) -> Option<String> {
    let by_path = || {
        let (module, _) = BY_PATH.iter().find(|(_, items)| items.contains(&&**name))?;
        Some(format!("std::{module}::{name}"))
    };
    let guessable = of_sarek(name).or_else(|| ending_in(std::slice::from_ref(name)));
    guessable.or_else(by_path)
}

/// The value of one of the mathematical constants, given its canonical path.
pub fn constant(path: &str) -> Option<Const> {
    let (module, name) = path.rsplit_once("::consts::")?;
    let (_, single, double) = CONSTANTS.iter().find(|constant| constant.0 == name)?;
    match module {
        "std::f32" => Some((*single).into()),
        "std::f64" => Some((*double).into()),
        _ => None,
    }
}

/// How a user names the library's item, if it is in Sarek's prelude.
pub fn prelude_name(library_name: &str) -> Option<String> {
    let names: Vec<_> = library_name.splitn(2, '_').map(Name::from).collect();
    let path = of_sarek(library_name).or_else(|| from_prelude(&names))?;
    path.strip_prefix("prelude::").map(String::from)
}

/// The library's enum that has this variant, if the library writes the variant's name alone.
pub fn enum_of(variant: &str) -> Option<&'static str> {
    let module = STD.iter().find(|(module, prelude, rest)| {
        module.contains("::") && (prelude.contains(&variant) || rest.contains(&variant))
    });
    module?.0.rsplit("::").next()
}

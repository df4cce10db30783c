//! Keeps `src/typeck/std_names.txt` equal to the member names in std's documentation.
//!
//! `UPDATE_EXPECT=1 cargo test -p sarek-macros --test std_names` writes the file anew.

#[path = "../../tests/common/skips.rs"]
mod skips;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Each release of std has more names.
const PINNED_FOR: &str = "rustc 1.95.";

const PRIMITIVES: &str =
    "bool char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 str slice array";

/// The modules whose structs, enums and traits device code has some of.
const MODULES: &str = "array borrow cell clone cmp convert default fmt hash iter marker mem num ops option result slice str";

/// The types that have a line of their own. Those of [`ITERATOR_MODULES`] share the line `other`.
const TYPES: &str = "Bound BuildHasherDefault Cell ControlFlow Discriminant ManuallyDrop NonZero Option Ordering \
    ParseIntError PhantomData Range RangeFrom RangeFull RangeInclusive RangeTo RangeToInclusive Result Reverse \
    Saturating Wrapping";

const ITERATOR_MODULES: &str = "array iter option result slice str";

/// Each of Sarek's number traits, with those of std's traits that it adds as supertraits.
const NUMBER_TRAITS: [(&str, &str); 3] = [
    (
        "Number",
        "Clone Debug Default PartialEq PartialOrd Sum Product Add Sub Mul Div Rem AddAssign \
         SubAssign MulAssign DivAssign RemAssign",
    ),
    ("Float", "Neg From"),
    (
        "Integer",
        "Ord Not BitAnd BitOr BitXor Shl Shr BitAndAssign BitOrAssign BitXorAssign ShlAssign ShrAssign",
    ),
];

type Table = BTreeMap<String, BTreeSet<String>>;

#[test]
fn the_table_has_every_name_of_std() {
    let docs = PathBuf::from(rustc(&["--print", "sysroot"])).join("share/doc/rust/html/std");
    if !rustc(&["--version"]).starts_with(PINNED_FOR) || !docs.exists() {
        let why = format!("the names are those in the `rust-docs` component of {PINNED_FOR}x");
        return skips::skip_unless_required("rust-docs", why);
    }
    let mut table = of_std(&docs);
    add_number_traits(&mut table);
    let lines = table.iter().map(|(owner, names)| {
        let names: String = names.iter().flat_map(|name| [" ", name]).collect();
        format!("{owner}:{names}\n")
    });
    expect_test::expect_file!["../src/typeck/std_names.txt"].assert_eq(&lines.collect::<String>());
}

fn rustc(arguments: &[&str]) -> String {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let output = Command::new(rustc).args(arguments).output().unwrap();
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

fn of_std(docs: &Path) -> Table {
    let mut table = Table::new();
    let mut read = |owner: &str, page: PathBuf, sections: &[&str]| {
        let page = fs::read_to_string(page).unwrap();
        let names = sections.iter().flat_map(|section| members(&page, section));
        table.entry(owner.into()).or_default().extend(names);
    };
    for name in PRIMITIVES.split(' ') {
        read(
            name,
            docs.join(format!("primitive.{name}.html")),
            &["implementations"],
        );
    }
    for module in MODULES.split(' ') {
        for entry in fs::read_dir(docs.join(module)).unwrap() {
            let page = entry.unwrap().path();
            let file = page.file_name().unwrap().to_str().unwrap().to_owned();
            match file.split('.').collect::<Vec<_>>()[..] {
                ["trait", name, _] => read(
                    name,
                    page,
                    &[
                        "required-associated-consts",
                        "provided-associated-consts",
                        "required-methods",
                        "provided-methods",
                    ],
                ),
                ["struct" | "enum", name, _] if lists(TYPES, name) => {
                    read(name, page, &["implementations"])
                }
                ["struct", ..] if lists(ITERATOR_MODULES, module) => {
                    read("other", page, &["implementations"])
                }
                _ => {}
            }
        }
    }
    // A name is unstable only if every member that has it is.
    for names in table.values_mut() {
        let all = names.clone();
        names.retain(|name| {
            name.strip_suffix('?')
                .is_none_or(|stable| !all.contains(stable))
        });
    }
    table
}

/// The members in one section of a page, with a `?` after each unstable name.
fn members(page: &str, section: &str) -> Vec<String> {
    let Some((_, rest)) = page.split_once(&format!("<h2 id=\"{section}\"")) else {
        return Vec::new();
    };
    let section = rest.split("<h2 id=\"").next().unwrap();
    let member = |item: &str| {
        let (kind, name) = item.split('"').next()?.split_once('.')?;
        let header = item.split("class=\"docblock\"").next()?;
        let mark = if header.contains("stab unstable") {
            "?"
        } else {
            ""
        };
        lists("method tymethod associatedconstant", kind)
            .then(|| format!("{}{mark}", name.split('-').next().unwrap()))
    };
    section.split("<section id=\"").filter_map(member).collect()
}

fn add_number_traits(table: &mut Table) {
    let source = include_str!("../../src/number/mod.rs");
    let (number, rest) = source.split_once("macro_rules! numbers").unwrap();
    let element = include_str!("../../sarek-rt/src/element/mod.rs");
    let (_, element) = element.split_once("trait Element").unwrap();
    let number = &format!("{number}{}", element.split_once("\n}").unwrap().0)[..];
    let (_, rest) = rest.split_once("trait Float").unwrap();
    let (float, integer) = rest.split_once("trait Integer").unwrap();
    for ((name, supertraits), text) in NUMBER_TRAITS.into_iter().zip([number, float, integer]) {
        let words: Vec<_> = text
            .split(|c: char| c.is_whitespace() || "(:)".contains(c))
            .collect();
        let is_member = |pair: &&[&str]| {
            lists("fn const", pair[0]) && !pair[1].starts_with('$')
                || pair[1].starts_with("from_")
                || pair[1].starts_with("to_")
        };
        let own = words
            .windows(2)
            .filter(is_member)
            .map(|pair| pair[1].to_owned());
        let inherited = supertraits
            .split_whitespace()
            .flat_map(|name| table[name].clone());
        let names = own.chain(inherited).collect();
        table.insert(name.into(), names);
    }
}

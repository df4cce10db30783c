//! Declares the kernel library: std's types and methods, written once in the kernel language.
//!
//! Users build this crate unoptimised, where even lexing the library would cost more than most
//! kernels do. But its files are formatted by rustfmt, so an item starts on a line of its own with a
//! known indentation. [`split`] finds the items and their names from that alone, and each is lexed
//! and parsed when a query first needs it.
//!
//! A `pub` item or a trait can be named from every file, and any other item from its own.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::LazyLock;

use super::{Def, DefDb, Scope, Unit};
use crate::ids::{DefId, ScopeId, UnitId};
use crate::syntax::ast::Name;
use crate::syntax::{Builtin, DefKind, RawItem, lex, std_paths};

/// The name and the text of each file. Files joined by `+` are loaded as one.
macro_rules! files {
    ($($name:literal $(+ $more:literal)*)*) => {
        &[$(($name, concat!(
            include_str!(concat!("../../library/", $name, ".rs")),
            $(include_str!(concat!("../../library/", $more, ".rs")),)*
        ))),*]
    };
}

const FILES: &[(&str, &str)] = files!(
    "array" "array_lengths" "ascii" "atomic" "block" "borrow" "bound" "bytes" "cell" "char" "classes" "cmp"
    "control_flow" "convert" "copy_async" "deref" "device" "float" "float_math" "float_rem" "half" "hash"
    "hash_impls" "hint" "int" "int_carrying" "int_checked" "int_nonzero" "int_parse" "int_strict"
    "iter/array" "iter/chain" "iter/char_range" "iter/chunks" "iter/collect" "iter/copied" "iter/cycle" "iter/double_ended"
    "iter/enumerate" "iter/exact_size" "iter/filter" "iter/flatten" "iter/fuse" "iter/inspect"
    "iter/into_iterator" "iter/iterator" "iter/loops" "iter/map" "iter/option" "iter/peekable"
    "iter/prefix" "iter/properties" "iter/series" "iter/skip" "iter/slice" "iter/sources"
    "iter/split" "iter/step_by" "iter/sum" "iter/take" "iter/zip"
    "range" + "iter/range"
    "matrix" "math/encoding" "math/erf" "math/exp" "math/hyperbolic" "math/log" "math/pairs" "math/polynomials"
    "math/power" "math/trig" "math/trig_inverse" "mem" "ops" "option" "phantom" "result" "reverse" "slice"
    "slice_index" "slice_len" "slice_parts" "str" "str_chars" "str_search" "subgroup" "wide"
    "wrapping" + "wrapper_ops"
    "saturating" + "wrapper_ops"
    "shaped" + "shaped_mut" + "tile_view"
    "tile" + "tile_ops" + "tile_reduce"
    "float8_e4m3" + "float8"
    "float8_e5m2" + "float8"
    "half_bf16" + "half_methods" + "half_float"
    "half_f16" + "half_methods" + "half_float"
);

/// The top-level items of each file. An expansion can need two databases, and they share these.
static ITEMS: LazyLock<Vec<Vec<LibraryItem>>> =
    LazyLock::new(|| FILES.iter().map(|(_, source)| split(source, 0)).collect());

/// The library's definitions, by name.
#[derive(Default)]
pub struct LibraryIndex {
    items: BTreeMap<&'static str, DefId>,
    /// The members of traits and of inherent `impl`s, each after its container.
    pub(super) members: BTreeMap<&'static str, Vec<(DefId, DefId)>>,
    /// The `impl`s of each trait.
    impls: BTreeMap<&'static str, Vec<DefId>>,
}

/// The source of one of the library's items.
#[derive(Clone, Copy)]
pub struct LibraryItem {
    kind: DefKind,
    /// For an `impl`, its trait's name.
    name: &'static str,
    pub(super) is_public: bool,
    /// The struct or enum that an `impl` is for, if it is for a single one.
    self_adt: Option<&'static str>,
    /// For an `impl` of a trait, the first byte of its type, such as `&` or `[`.
    self_start: u8,
    /// For a trait or an `impl`, the text before its braces.
    text: &'static str,
    /// The text from those braces on.
    members: &'static str,
}

impl LibraryItem {
    /// `None` for a `use`, which is there only for the files that rustc compiles too.
    fn new(text: &'static str, declaration: &'static str) -> Option<Self> {
        let private = declaration.strip_prefix("pub ");
        let (keyword, rest) = split_word(private.unwrap_or(declaration));
        let mut item = Self {
            kind: match keyword {
                "fn" => DefKind::Fn,
                "const" => DefKind::Const,
                "struct" | "enum" => DefKind::Adt,
                "type" => DefKind::Alias,
                "trait" => DefKind::Trait,
                "impl" => DefKind::Impl,
                _ => return None,
            },
            name: split_word(rest).0,
            is_public: private.is_some(),
            self_adt: None,
            self_start: 0,
            text,
            members: "",
        };
        if matches!(item.kind, DefKind::Trait | DefKind::Impl) {
            (item.text, item.members) = text.split_at(text.find('{')?);
        }
        if item.kind == DefKind::Impl {
            let (first, rest) = split_word(after_generics(rest));
            (item.name, item.self_adt) = match split_word(after_generics(rest)) {
                ("for", rest) => {
                    item.self_start = rest.trim_ascii_start().as_bytes()[0];
                    (first, Some(split_word(rest).0))
                }
                _ => ("", Some(first)),
            };
        }
        Some(item)
    }

    pub(super) fn lex(&self) -> RawItem {
        let braces = if self.members.is_empty() { "" } else { "{}" };
        RawItem::split(lex(&[self.text, braces].concat())).remove(0)
    }
}

/// The word that starts `text` after any spaces, and the rest.
fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    let mut len = 0;
    let bytes = text.as_bytes();
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_', ..] = bytes[len..] {
        len += 1;
    }
    text.split_at(len)
}

/// What follows the `<...>` that starts `text`, if one does.
fn after_generics(text: &str) -> &str {
    let mut depth = 0;
    let bytes = text.as_bytes();
    for at in 0..bytes.len() {
        match bytes[at] {
            b'<' => depth += 1,
            _ if depth == 0 => return &text[at..],
            b'>' if bytes[at - 1] != b'-' => depth -= 1,
            _ => {}
        }
    }
    ""
}

/// The items of `source` that start at the column `indent`, without the comments between them.
fn split(source: &'static str, indent: usize) -> Vec<LibraryItem> {
    // Where each item's attributes start, where its declaration does, and where it ends.
    let mut extents: Vec<[usize; 3]> = Vec::new();
    let mut start = 0;
    let mut attributes = None;
    for line in source.split_inclusive('\n') {
        let end = start + line.len();
        let code = line.trim_ascii_start();
        let column = line.len() - code.len();
        match code.as_bytes() {
            [] | [b'/', b'/', ..] => {}
            _ if column < indent => {}
            [b'#', ..] if column == indent => attributes = attributes.or(Some(start)),
            [b'a'..=b'v', ..] if column == indent => {
                extents.push([attributes.take().unwrap_or(start), start + indent, end])
            }
            _ => {
                if let Some([.., last]) = extents.last_mut() {
                    *last = end;
                }
            }
        }
        start = end;
    }
    let item = |[start, declaration, end]: [usize; 3]| {
        LibraryItem::new(&source[start..end], &source[declaration..end])
    };
    extents.into_iter().filter_map(item).collect()
}

impl DefDb {
    /// A database that holds the library, and nothing else yet.
    pub fn with_library() -> Self {
        let mut db = Self::default();
        let files = &*ITEMS;
        let adts = files
            .iter()
            .flatten()
            .filter(|item| item.kind == DefKind::Adt);
        let adts: BTreeSet<_> = adts.map(|item| item.name).collect();
        for items in files {
            let root = db.scopes.get_mut().next_id(true);
            let unit = db.units.get_mut().push(true, Unit::new(None, root));
            let mut scope = Scope::new(None, unit);
            // A file that another is appended to names its type with an alias, as in `type Half = f16;`.
            let mut aliases = items.iter().filter(|item| item.kind == DefKind::Alias);
            let alias = aliases.find(|item| !item.is_public).map(|alias| {
                let meaning = alias.text.split_once('=').unwrap_or_default().1;
                (alias.name, split_word(meaning).0)
            });
            for mut item in items.iter().copied() {
                let named = alias.filter(|(name, _)| Some(*name) == item.self_adt);
                let self_adt = named.map(|(_, meaning)| meaning).or(item.self_adt);
                item.self_adt = self_adt.filter(|name| adts.contains(name));
                let id = db.declare_library_item(item, root, unit, None);
                db.index_library_item(id, item);
                if item.kind != DefKind::Impl {
                    scope.items.insert(Name::from(item.name), id);
                }
                if item.is_public || item.kind == DefKind::Trait {
                    db.library.items.entry(item.name).or_insert(id);
                }
            }
            db.scopes.get_mut().push(true, Rc::new(scope));
        }
        db
    }

    fn declare_library_item(
        &self,
        item: LibraryItem,
        scope: ScopeId,
        unit: UnitId,
        parent: Option<DefId>,
    ) -> DefId {
        let def = Def {
            library: Some(item),
            builtin: (item.kind == DefKind::Trait)
                .then(|| Builtin::named(item.name))
                .flatten(),
            ..Def::new(item.kind, item.name.into(), scope, unit, parent)
        };
        self.defs.borrow_mut().push(true, Rc::new(def))
    }

    /// Files an `impl` under its trait, or the members of any other container under their names.
    fn index_library_item(&mut self, id: DefId, item: LibraryItem) {
        if item.kind == DefKind::Impl && !item.name.is_empty() {
            self.library.impls.entry(item.name).or_default().push(id);
        } else if !item.members.is_empty() {
            for member in self.members(id).iter() {
                let name = self.def(*member).library.map_or("", |item| item.name);
                let named = self.library.members.entry(name).or_default();
                named.push((id, *member));
            }
        }
    }

    pub(super) fn declare_library_members(&self, id: DefId, container: &Def) -> Rc<[DefId]> {
        let members = split(container.library.map_or("", |item| item.members), 4);
        let declare =
            |member| self.declare_library_item(member, container.scope, container.unit, Some(id));
        members.into_iter().map(declare).collect()
    }

    /// The library's `impl`s of a trait.
    pub fn library_impls(&self, of: DefId) -> &[DefId] {
        let impls = self.library.impls.get(&*self.def(of).name);
        impls.filter(|_| of.in_library()).map_or(&[], Vec::as_slice)
    }

    /// Whether a trait or an `impl` may be for the struct or enum `adt`, or without that for some other
    /// type. This rules out most of the library's `impl`s before they are parsed.
    pub fn may_be_for(&self, container: DefId, adt: Option<DefId>) -> bool {
        match &self.def(container).library {
            Some(LibraryItem {
                self_adt: Some(name),
                ..
            }) => adt.is_some_and(|adt| self.is_library_item(adt, name)),
            _ => true,
        }
    }

    /// Whether one of the library's `impl`s of a trait may be for a type that is written with this first
    /// byte, which is `None` for a name.
    pub fn may_start_with(&self, id: DefId, start: Option<u8>) -> bool {
        let own = self.def(id).library.map_or(0, |item| item.self_start);
        own.is_ascii_alphabetic() || Some(own) == start
    }

    /// The library's item of this name, if there is one.
    pub(super) fn find_library_item(&self, name: &str) -> Option<DefId> {
        self.library.items.get(name).copied()
    }

    /// The library's item of this name.
    pub fn library_item(&self, name: &str) -> DefId {
        let found = self.find_library_item(name);
        found.unwrap_or_else(|| panic!("the library has no `{name}`"))
    }

    /// The member of one of the library's traits.
    pub fn library_member(&self, container: &str, name: &str) -> DefId {
        let found = self.member(self.library_item(container), name);
        found.unwrap_or_else(|| panic!("the library has no `{container}::{name}`"))
    }

    /// Whether `def` is the library's item of this name.
    pub fn is_library_item(&self, def: DefId, name: &str) -> bool {
        def.in_library() && *self.def(def).name == *name
    }

    /// Whether `def` is `f16` or `bf16`.
    pub fn is_half(&self, def: DefId) -> bool {
        def.in_library() && std_paths::HALF.contains(&&*self.def(def).name)
    }

    /// The name of each file, with its unit.
    #[cfg(test)]
    pub fn library_files(&self) -> impl Iterator<Item = (&'static str, UnitId)> {
        FILES
            .iter()
            .map(|file| file.0)
            .zip((0..).map(sarek_core::ids::Id::new))
    }
}

#[cfg(test)]
mod tests {
    use super::{FILES, LibraryItem, split};
    use crate::syntax::{DefKind, RawItem, lex};

    fn assert_same(found: Vec<LibraryItem>, mut expected: Vec<RawItem>) {
        expected.retain(|raw| raw.kind != DefKind::Use);
        let names: Vec<_> = expected.iter().map(|raw| raw.name().to_string()).collect();
        assert_eq!(Vec::from_iter(found.iter().map(|item| item.name)), names);
        for (item, raw) in found.iter().zip(expected) {
            assert_eq!((item.kind, item.is_public), (raw.kind, raw.public));
            let skipped = |raw: &RawItem| raw.without_visibility().to_string();
            if item.members.is_empty() {
                assert_eq!(skipped(&item.lex()), skipped(&raw));
            } else {
                assert_same(split(item.members, 4), raw.members());
            }
        }
    }

    #[test]
    fn lines_and_tokens_give_the_same_items() {
        for (_, source) in FILES {
            let mut expected = RawItem::split(lex(source));
            expected.retain(|raw| raw.kind != DefKind::Other);
            assert_same(split(source, 0), expected);
        }
    }
}

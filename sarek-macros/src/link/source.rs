//! Finds where a name comes from, by reading the file that it is in.
//!
//! Nothing else tells `use std::f64::consts::PI` from a `#[device] const PI`. The result is only a
//! [`SourceHint`]: it decides which question rustc is asked, or it refuses a program.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use proc_macro2::{Ident, Span};

use super::doctest;
use super::outline::{Outline, OutlineItem, OutlineScope, UseDecl};
use crate::syntax::ast::{self, Name};
use crate::syntax::{Import, ModPath, RawItem, imports, std_paths};

/// Where a path's first name comes from, as far as its file shows.
pub enum SourceHint {
    /// An editor, or a generated file.
    NoSource,
    Defined(Definition),
    /// A `use`, which is `contested` if a glob could bring in a macro of the same name.
    Imported {
        path: ModPath,
        contested: bool,
        /// Whether it is the only one, and in this module.
        is_in_scope: bool,
        /// Whether its path means the same here: it is in scope, or `use super::*` leads to it.
        is_valid_here: bool,
    },
    /// Neither. It may come from one of the `globs`, or from anywhere unless they are `all` there is.
    Unseen {
        globs: Vec<Vec<Name>>,
        all: bool,
    },
}

pub struct Definition {
    file: String,
    /// Where it is, once for each `cfg`. Empty if it is in an outer module, and so may not be meant.
    lines: Vec<usize>,
    /// Whether it certainly has `#[device]`.
    pub is_device: bool,
    /// Whether it certainly lacks `#[device]`.
    pub is_plain: bool,
    /// Whether `self::` certainly reaches it.
    pub is_in_module: bool,
}

impl Definition {
    /// Whether it needs no import.
    pub fn is_in_scope(&self) -> bool {
        !self.lines.is_empty()
    }

    /// Whether this certainly is not the item whose own name stands at `span`.
    pub fn excludes(&self, span: Span) -> bool {
        !self.lines.is_empty()
            && (self.file != span.file() || !self.lines.contains(&span.start().line))
    }
}

pub fn hint(path: &ModPath) -> SourceHint {
    let first = &path.without_supers().1.idents[0];
    let found = read(first.span()).and_then(|file| {
        let offset = offset(&file, first.span(), &ast::name(first))?;
        Some(hint_at(path, &file, offset))
    });
    found.unwrap_or(SourceHint::NoSource)
}

/// The path by which a lone name is imported, if that path means the same where the name stands.
pub fn import(name: &Ident) -> Option<ModPath> {
    let (file, offset) = locate(name)?;
    match hint_at(&ModPath::lone(name), &file, offset) {
        SourceHint::Imported {
            path,
            is_valid_here,
            ..
        } => is_valid_here.then_some(path),
        _ => None,
    }
}

/// The file or the documentation test that a word stands in, and its offset there.
pub fn locate(word: &Ident) -> Option<(Rc<Outline>, usize)> {
    let in_file = read(word.span())
        .and_then(|file| Some((file.clone(), offset(&file, word.span(), &ast::name(word))?)));
    in_file.or_else(|| {
        doctest::around(word).map(|(text, offset)| (Rc::new(Outline::new(text)), offset))
    })
}

/// The file that a token stands in, and its offset there.
pub fn position(span: Span) -> Option<(Rc<Outline>, usize)> {
    let file = read(span)?;
    offset(&file, span, "").map(|offset| (file, offset))
}

fn hint_at(path: &ModPath, file: &Outline, offset: usize) -> SourceHint {
    let (supers, path) = path.without_supers();
    let span = path.idents[0].span();
    let name = ast::name(&path.idents[0]);
    let mut scopes = file
        .around(offset)
        .filter(|scope| !["impl", "trait"].contains(&scope.header.keyword));
    for _ in 0..supers {
        scopes.find(|scope| scope.header.keyword == "mod");
    }
    let in_macro = scopes.clone().any(|scope| scope.header.is_macro);
    let mut globs = Vec::new();
    let mut in_own_module = true;
    let mut all = !in_macro;
    // Whether the scopes passed so far can hold no item from an attribute, a derive or an `extern` block.
    let mut is_foreseen = true;
    // Whether each module passed so far has `use super::*`.
    let mut inherits = true;
    for (depth, scope) in scopes.clone().enumerate() {
        // A module's name is apart from a function's, and a kernel's from both.
        let is_meant = |item: &&OutlineItem| {
            *item.name == *name
                && !item.header.is_kernel
                && (item.header.keyword == "mod") == (path.idents.len() > 1)
        };
        let items: Vec<_> = scope.items.iter().filter(is_meant).collect();
        if !items.is_empty() {
            let is_certain = in_own_module && !in_macro;
            let may_be_marked = |scope: &OutlineScope| scope.header.is_marked || scope.calls_macros;
            return SourceHint::Defined(Definition {
                file: span.file(),
                lines: items
                    .iter()
                    .filter(|_| in_own_module)
                    .map(|item| item.line)
                    .collect(),
                is_device: is_certain && items.iter().all(|item| item.header.is_device),
                is_plain: is_certain
                    && !items.iter().any(|item| item.header.is_marked)
                    && !scopes.clone().skip(depth).any(may_be_marked),
                is_in_module: is_certain
                    && all
                    && is_foreseen
                    && globs.is_empty()
                    && (scope.parent.is_none() || scope.header.keyword == "mod"),
            });
        }
        let (named, unnamed): (Vec<_>, Vec<_>) = imports_of(scope, &name, span)
            .map(|import| from_root(import, scopes.clone(), span))
            .partition(|import| import.name.is_some());
        globs.extend(unnamed.iter().map(|glob| glob.path.names()));
        if let [first, others @ ..] = &named[..] {
            let has_rival = globs.iter().any(|glob| !std_paths::is_known_module(glob));
            let is_in_scope = in_own_module && others.is_empty();
            let is_relative = ["self", "super"].contains(&&*first.path.names()[0]);
            let is_inherited = inherits && !is_relative && others.is_empty();
            return SourceHint::Imported {
                path: first.path.clone(),
                is_valid_here: is_in_scope || is_inherited,
                contested: has_rival && is_in_scope,
                is_in_scope,
            };
        }
        all &= !scope.calls_macros;
        is_foreseen &= !scope.has_extern
            && !scope.header.may_be_rewritten()
            && !scope.items.iter().any(|item| {
                item.header.may_be_rewritten() || ["struct", "enum"].contains(&item.header.keyword)
            });
        // Past a module, only `use super::*` would bring a name in.
        if scope.header.keyword == "mod"
            && !globs
                .iter()
                .any(|glob| matches!(&*glob[0], "super" | "crate"))
        {
            break;
        }
        inherits &=
            scope.header.keyword != "mod" || unnamed.iter().any(|glob| glob.path.key() == "super");
        in_own_module &= scope.header.keyword != "mod";
    }
    SourceHint::Unseen { globs, all }
}

/// What holds a token, apart from modules.
#[derive(PartialEq, Eq)]
pub enum Placement {
    InModule,
    InMacroCall,
    /// A function, a macro's definition, or text that cannot be read.
    Elsewhere,
}

pub fn placement(span: Span) -> Placement {
    let found = with_scopes(span, |scopes| {
        let others: Vec<_> = scopes.iter().filter(|it| it.module.is_none()).collect();
        match others[..] {
            [] => Placement::InModule,
            [call] if call.header.is_macro && !call.header.defines_macro => Placement::InMacroCall,
            _ => Placement::Elsewhere,
        }
    });
    found.unwrap_or(Placement::Elsewhere)
}

/// Whether an item seems to stand directly in a module: the innermost braces around it are a
/// module's, or it is a `pub` item of a macro that a module calls with the item's name.
pub fn is_in_module(item: &RawItem) -> bool {
    let is_named_by_module =
        |name: &Ident| item.public && placement(name.span()) == Placement::InMacroCall;
    // A procedural macro gives the tokens that it writes the positions of others.
    let keyword = item.keyword();
    if keyword.span().source_text() != Some(keyword.to_string()) {
        return false;
    }
    let found = with_scopes(keyword.span(), |scopes| match scopes {
        [.., rules, _] if rules.header.defines_macro => item.ident.iter().any(is_named_by_module),
        [.., innermost] => innermost.header.keyword == "mod",
        [] => true,
    });
    found.unwrap_or(false)
}

/// The inline modules around a token, from the top of its file to the first scope of another kind.
pub fn modules_around(span: Span) -> Option<Vec<String>> {
    with_scopes(span, |scopes| {
        scopes.iter().map_while(|it| it.module.clone()).collect()
    })
}

/// Calls `f` with the scopes around a token, outermost first and without the file's own.
fn with_scopes<T>(span: Span, f: impl FnOnce(&[&OutlineScope]) -> T) -> Option<T> {
    let (file, offset) = position(span)?;
    let mut scopes: Vec<_> = file.around(offset).collect();
    scopes.pop();
    scopes.reverse();
    Some(f(&scopes))
}

/// Whether a module has an item of this name, if the name's file shows that.
pub fn module_has(module: &str, name: &Ident) -> Option<bool> {
    let file = read(name.span())?;
    let name = ast::name(name);
    let scopes = file.scopes.iter();
    let mut modules = scopes.filter(|scope| scope.module.as_deref() == Some(module));
    let scope = modules.next().filter(|_| modules.next().is_none())?;
    let is_public = |declaration: &UseDecl| declaration.header.visibility.is_some();
    match scope.items.iter().any(|item| *item.name == *name) {
        false if scope.calls_macros || scope.uses.iter().any(is_public) => None,
        found => Some(found),
    }
}

/// A scope's globs and its imports of `name`, as if they were written at `span`.
pub fn imports_of(scope: &OutlineScope, name: &str, span: Span) -> impl Iterator<Item = Import> {
    let texts = scope.uses.iter().map(|declaration| &declaration.text);
    let relevant = texts.filter(move |text| text.contains('*') || text.contains(name));
    let found = relevant
        .filter_map(|text| syn::parse_str(text).ok())
        .flat_map(|item| imports(&item));
    found
        .filter(move |import| import.name.as_deref().is_none_or(|bound| bound == name))
        .map(move |mut import| {
            for ident in &mut import.path.idents {
                ident.set_span(span);
            }
            import
        })
}

/// Puts `sarek::` before an import from a module of Sarek's prelude, such as `subgroup::sum`, unless
/// one of `scopes` has a module of that name of its own.
fn from_root<'a>(
    mut import: Import,
    mut scopes: impl Iterator<Item = &'a OutlineScope>,
    span: Span,
) -> Import {
    let names = import.path.names();
    let is_own = |scope: &OutlineScope| {
        let is_module =
            |item: &OutlineItem| *item.name == *names[0] && item.header.keyword == "mod";
        let is_users = |other: Import| {
            other.name.is_some() && !std_paths::is_known_module(&other.path.names())
        };
        scope.items.iter().any(is_module) || imports_of(scope, &names[0], span).any(is_users)
    };
    let fits = match import.name {
        Some(_) => names.len() == 2 && std_paths::from_prelude(&names).is_some(),
        None => names.len() == 1 && std_paths::is_prelude_module(&names[0]),
    };
    if fits && !scopes.any(is_own) {
        import.path.idents.insert(0, Ident::new("sarek", span));
    }
    import
}

/// The file that `span` is in.
fn read(span: Span) -> Option<Rc<Outline>> {
    read_file(span.local_file().filter(|path| !doctest::is_in(path))?)
}

/// Most expansions in a row read the same file.
pub fn read_file(path: PathBuf) -> Option<Rc<Outline>> {
    type Version = (PathBuf, SystemTime);
    thread_local!(static LAST: RefCell<Option<(Version, Rc<Outline>)>> = const { RefCell::new(None) });
    let version = (
        path.canonicalize().ok()?,
        path.metadata().ok()?.modified().ok()?,
    );
    LAST.with_borrow_mut(|last| {
        if last.as_ref().is_none_or(|(known, _)| *known != version) {
            let text = std::fs::read_to_string(path).ok()?;
            *last = Some((version, Rc::new(Outline::new(text))));
        }
        last.as_ref().map(|(_, file)| file.clone())
    })
}

/// Where `span` starts, if `name` really stands there.
fn offset(file: &Outline, span: Span, name: &str) -> Option<usize> {
    let start = *file.line_starts.get(span.start().line.checked_sub(1)?)?;
    let mut columns = file.text[start..].char_indices();
    let offset = start + columns.nth(span.start().column)?.0;
    let rest = &file.text[offset..];
    let rest = rest.strip_prefix("r#").unwrap_or(rest);
    rest.starts_with(name).then_some(offset)
}

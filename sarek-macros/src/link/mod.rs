//! Linking: learns what the paths that leave a unit name, although a macro sees only its own item.
//!
//! # Method
//!
//! This is the *macro callback* technique, or continuation-passing style for macros. Beside each
//! device item, `#[device]` defines a `macro_rules!` of the same name. Macros have their own
//! namespace, so every `use` that imports the item imports its macro too, and rustc does the name
//! resolution. The macro hands over a [`Payload`]: the tokens of the item's unit, and of all the
//! units that it depends on.
//!
//! # Example
//!
//! ```text
//! #[device] fn half(x: f32) -> f32 { x / 2.0 }
//! #[kernel] fn k(#[each] y: &mut f32) { *y = half(*y) * PI }
//!
//! round 1   `#[kernel]` finds two unlinked paths. The file has `use std::f32::consts::PI`, so `guess`
//!           links `PI` to the library. For `half` it expands to   half! { {resume} <the kernel> }
//! rustc     expands that to                                       resume! { <the kernel> [half <payload>] }
//! round 2   `resume!` declares the payload's units, links `half`, and compiles the kernel.
//! ```
//!
//! # Soundness
//!
//! A link can be wrong in two ways. A guess about std rests on reading the source file, which other
//! macros may change. And the macro that answers may belong to a device item that a plain item
//! hides, since functions and macros are resolved separately. So no link is trusted: for each one,
//! `expand::identity` has rustc confirm that the written path and a path known to be right name the
//! same item. For a device item that path is its [`unique_alias`], or a [`Witness`]. A wrong link
//! is then a compile error.
//!
//! A payload carries its unit's links, which were confirmed where the unit is defined. So its paths
//! mean the same in every crate that uses it.

mod callback;
mod constant;
mod doctest;
mod group;
mod guess;
mod id;
mod include;
pub mod invocation;
mod lookup;
mod modules;
mod outline;
mod payload;
mod questions;
mod scope_items;
mod source;
mod traits;
mod witness;

use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};

pub use callback::{Request, Stage, UnitKind, export};
pub use constant::Constant;
pub use group::Group;
pub use id::{hash, place_of, unique_alias, unit_id};
pub use include::module_contents;
pub use invocation::{is_compiling, sarek};
pub use payload::Payload;
pub use questions::{answering_macro, this_crate};
pub use source::is_in_module;
pub use witness::{Export, Witness};

use crate::db::{Link, Links, Res};
use crate::ids::{DefId, UnitId};
use crate::syntax::ast::{ItemKind, Root};
use crate::syntax::{ModPath, RawItem, Site, std_paths};
use crate::typeck::TyCtxt;
use guess::Guess;
use payload::Answer;
use source::SourceHint;

/// The id of the unit being expanded, until it has a lasting one.
const LOCAL: &str = "home";

/// The unit being expanded, among the units that it has learnt of.
pub struct LocalUnit {
    pub tcx: TyCtxt,
    pub unit: UnitId,
    /// Each path that leaves the unit, as it is first written, with what it names.
    pub linked: Vec<(ModPath, Link)>,
    /// The units that it can reach, by id.
    pub dependencies: BTreeMap<Rc<str>, Payload>,
    /// The constants without a mark that it uses, by the ids of their units.
    pub constants: BTreeMap<Rc<str>, Constant>,
    /// What each device item that has answered says of its witness.
    witnesses: Vec<(Link, TokenStream)>,
}

impl LocalUnit {
    pub fn new(request: &Request, items: Vec<RawItem>) -> Self {
        let mut dependencies = BTreeMap::new();
        let mut witnesses = Vec::new();
        for (_, answer) in &request.answers {
            if let Answer::Item {
                name,
                witness,
                units,
            } = Answer::read(answer)
            {
                witnesses.push((Link::Item(units[0].id.clone(), name), witness));
                dependencies.extend(units.into_iter().map(|unit| (unit.id.clone(), unit)));
            }
        }
        let tcx = TyCtxt::new(crate::irgen::eval_const);
        if let Some(error) = &request.error {
            tcx.report_overflow(error.site, error.message.clone());
        }
        for unit in dependencies.values() {
            unit.declare(&tcx);
        }
        let unit = tcx.declare_unit(LOCAL.into(), items, Links::new());
        if request.kind == UnitKind::Module {
            tcx.declare_module(unit);
        }
        Self {
            tcx,
            unit,
            linked: Vec::new(),
            dependencies,
            constants: BTreeMap::new(),
            witnesses,
        }
    }

    /// The witness of a linked device item, if the unit can name it.
    pub fn witness(&self, link: &Link, written: &ModPath) -> Option<Witness> {
        let (_, tokens) = self.witnesses.iter().find(|(item, _)| item == link)?;
        Witness::read(tokens.clone(), written.idents.last()?.span())
    }

    /// Links every path that it can, and returns those that have yet to be asked about.
    pub fn link(&mut self, request: &Request) -> Vec<ModPath> {
        loop {
            let mut has_linked = false;
            let mut wanted = BTreeMap::new();
            for (key, (owner, paths)) in self.unlinked() {
                let path = &paths[0];
                let decided = if key != path.key() && guess::glob_lacks(path) {
                    Ok(Link::NotInGlob)
                } else {
                    self.decide(request, owner, path)
                };
                match decided {
                    Ok(link) => {
                        self.tcx.link(self.unit, key, link.clone());
                        self.linked
                            .extend(paths.into_iter().map(|path| (path, link.clone())));
                        has_linked = true;
                    }
                    Err(paths) => wanted.extend(paths.into_iter().map(|path| (path.key(), path))),
                }
            }
            // An enum that has just been linked may bring in variants, through a glob.
            if !has_linked {
                self.link_traits(request);
                return wanted.into_values().collect();
            }
        }
    }

    /// The first use of each path without a link, and the item that it is in. Every use of a `$crate`
    /// path is listed, since two of them may start at different crates.
    fn unlinked(&self) -> BTreeMap<String, (DefId, Vec<ModPath>)> {
        let mut paths = BTreeMap::new();
        for def in self.tcx.contents(self.unit) {
            for path in &self.tcx.item(def).paths {
                if !matches!(path.root, Root::Type(..))
                    && let (Res::Unlinked(path, key), _) = self.tcx.resolve(def, path)
                {
                    let (_, uses) = paths.entry(key).or_insert((def, Vec::new()));
                    if uses.is_empty() || path.idents[0] == "$crate" {
                        uses.push(path);
                    }
                }
            }
        }
        paths
    }

    fn link_constant(&mut self, constant: Constant) -> Link {
        let unit = constant.payload();
        let id = unit.id.clone();
        self.dependencies.entry(id.clone()).or_insert_with(|| {
            unit.declare(&self.tcx);
            unit
        });
        self.constants.insert(id.clone(), constant);
        Link::Item(id, Constant::NAME.into())
    }

    /// Whether `path` is used in the `impl` of another path, whose error is the one to report.
    fn is_in_a_refused_impl(&self, owner: DefId, path: &ModPath) -> bool {
        self.tcx.ancestors(owner).any(|outer| {
            let ItemKind::Impl(Some(implemented), _) = &self.tcx.item(outer).kind else {
                return false;
            };
            match self.tcx.resolve(outer, implemented).0 {
                Res::Unlinked(other, _) => {
                    other.key() != path.key()
                        && matches!(guess::guess(&other), Guess::Unsupported(_))
                }
                found => matches!(found, Res::Error),
            }
        })
    }

    /// What `path` names, or the paths to ask about first.
    fn decide(
        &mut self,
        request: &Request,
        owner: DefId,
        path: &ModPath,
    ) -> Result<Link, Vec<ModPath>> {
        let guess = guess::guess(path);
        if let Guess::Ask(_) = guess
            && request.answer(&importable(path).key()).is_none()
            && let Some(constant) = Constant::find(path)
        {
            return Ok(self.link_constant(constant));
        }
        let refuse = |message: String| {
            self.tcx.error(Site::of(path), message);
            Ok(Link::Missing)
        };
        let hint = match guess {
            Guess::Std(path) => return Ok(Link::Std(path)),
            Guess::Unsupported(_) if self.is_in_a_refused_impl(owner, path) => {
                return Ok(Link::Missing);
            }
            Guess::Unsupported(path) => return refuse(guess::unsupported(&path)),
            Guess::Ask(hint) => hint,
        };
        let questions = match &hint {
            // A kernel can ask without harm, and so reports all such names at once.
            SourceHint::Defined(definition)
                if definition.is_plain && request.kind != UnitKind::Kernel =>
            {
                return refuse(not_device_code(path));
            }
            SourceHint::Unseen { globs, all: true }
                if globs.iter().all(|glob| std_paths::is_known_module(glob)) =>
            {
                let message = format!(
                    "Sarek cannot find `{}`; if it is device code, name it by its path",
                    path.key()
                );
                self.tcx.delay_error(owner, Site::of(path), message);
                return Ok(Link::Missing);
            }
            SourceHint::Imported {
                path: imported,
                contested: true,
                ..
            } => vec![path.clone(), imported.clone()],
            _ => vec![importable(path)],
        };
        let answer = |path: &ModPath| request.answer(&path.key());
        let links = questions.iter().map(|path| answer(path).map(Answer::link));
        let Some(links) = links.collect::<Option<Vec<_>>>() else {
            let open = questions.iter().filter(|path| answer(path).is_none());
            return Err(open.cloned().collect());
        };
        // Functions and macros have separate namespaces, so a plain item can hide a device item
        // and leave its macro in scope.
        let is_hidden = |link: &Link| match (self.tcx.follow(link), &hint) {
            (Res::Def(def), SourceHint::Defined(definition)) => {
                definition.excludes(self.tcx.def(def).site().start)
            }
            _ => false,
        };
        match &links[..] {
            [Some(Link::Missing), ..] => {
                self.tcx.give_up();
                Ok(Link::Missing)
            }
            [Some(link), rest @ ..]
                if rest.iter().all(|other| other.as_ref() == Some(link)) && !is_hidden(link) =>
            {
                Ok(link.clone())
            }
            _ => guess::by_name(path)
                .map_or_else(|| refuse(not_device_code(path)), |path| Ok(Link::Std(path))),
        }
    }
}

/// The same path, as a `use` can have it. rustc finds a lone name ambiguous there if it is that of an
/// attribute's item, and hides a glob's.
pub fn importable(path: &ModPath) -> ModPath {
    let is_own = || matches!(source::hint(path), SourceHint::Defined(it) if it.is_in_module);
    if path.idents.len() == 1 && is_own() {
        ModPath::lone(&Ident::new("self", path.idents[0].span())).join(&path.idents)
    } else {
        path.clone()
    }
}

/// The path by which a lone name is imported, as far as the crate's files show.
pub fn imported_as(path: &ModPath) -> Option<ModPath> {
    let [name] = &path.idents[..] else {
        return None;
    };
    match source::hint(path) {
        SourceHint::Imported { path, .. } => Some(path),
        _ => modules::tree().import_at(name),
    }
}

/// The module that `path` takes its item from, which may have the item's unique alias.
pub fn module_of(path: &ModPath) -> Option<ModPath> {
    let whole = match &path.idents[..] {
        [name] => source::import(name)?,
        _ => path.clone(),
    };
    (whole.idents.len() > 1).then(|| whole.parent())
}

/// The error for a path that has no macro.
fn not_device_code(path: &ModPath) -> String {
    let selves = path.idents.iter().take_while(|it| *it == "self").count();
    let written = path.with(&path.idents[selves..]);
    let key = written.key();
    if written.idents.len() == 1
        && matches!(source::hint(&written), SourceHint::Defined(definition) if definition.is_device)
    {
        return format!(
            "`{key}` has an error of its own, or it and this item need each other; then put both in one `#[device] mod`"
        );
    }
    let origin = imported_as(&written)
        .unwrap_or(written)
        .names()
        .swap_remove(0);
    if invocation::is_dependency(&origin) {
        return format!(
            "`{key}` is not device code, since the crate `{origin}` does not mark it; write what the kernel needs of it as a `#[device]` item"
        );
    }
    let is_type_like = key.starts_with(char::is_uppercase) && key.contains(char::is_lowercase);
    let variant = if is_type_like {
        ", or if it is a variant, name it through its enum"
    } else {
        ""
    };
    format!("`{key}` is not device code: add `#[device]` to its definition{variant}")
}

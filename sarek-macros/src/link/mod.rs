//! Learns what the paths that leave a unit name, since a macro sees only its own item.
//!
//! Each device item defines a macro of its own name, which hands over the item's [`Payload`]. An
//! expansion that meets a path that it does not know calls that macro, which calls us back.
//!
//! Never parses an expression, and never infers a type.

mod callback;
mod doctest;
mod guess;
mod id;
mod modules;
mod outline;
mod payload;
mod source;
mod witness;

use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::{Ident, TokenStream};

pub use callback::{Marked, Request, export};
pub use id::{hash, place_of, second_name, unit_id};
pub use modules::is_compiling;
pub use payload::Payload;
pub use source::is_in_module;
pub use witness::{Export, Witness};

use crate::ast::Root;
use crate::diagnostic::Site;
use crate::parse::skim::RawItem;
use crate::resolve::{DefId, Link, Links, Program, Res, Route, UnitId, std_paths};
use guess::Guess;
use payload::Answer;
use source::Hint;

/// The id of the unit being expanded, until it has a lasting one.
const HOME: &str = "home";

/// The unit being expanded, among the units that it has learnt of.
pub struct Home {
    pub program: Program,
    pub unit: UnitId,
    /// Each path that leaves the unit, as it is first written, with what it names.
    pub linked: Vec<(Route, Link)>,
    /// The units that it can reach, by id.
    pub dependencies: BTreeMap<Rc<str>, Payload>,
    /// What each device item that has answered says of its witness.
    witnesses: Vec<(Link, TokenStream)>,
}

impl Home {
    pub fn new(request: &Request, items: Vec<RawItem>) -> Self {
        let (mut dependencies, mut witnesses) = (BTreeMap::new(), Vec::new());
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
        let program = Program::default();
        dependencies
            .values()
            .for_each(|unit| unit.declare(&program));
        let unit = program.declare_unit(Some(HOME.into()), items, Links::new());
        if request.marked == Marked::Module {
            program.declare_module(unit);
        }
        Self {
            program,
            unit,
            linked: Vec::new(),
            dependencies,
            witnesses,
        }
    }

    /// The witness of a linked device item, if the unit can name it.
    pub fn witness(&self, link: &Link, written: &Route) -> Option<Witness> {
        let (_, tokens) = self.witnesses.iter().find(|(item, _)| item == link)?;
        Witness::read(
            tokens.clone(),
            written.idents[written.idents.len() - 1].span(),
        )
    }

    /// Links every path that it can, and returns those that have yet to be asked about.
    pub fn link(&mut self, request: &Request) -> Vec<Route> {
        loop {
            let (mut has_linked, mut wanted) = (false, BTreeMap::new());
            for (key, (owner, route)) in self.unlinked() {
                let decided = match key != route.key() && guess::glob_lacks(&route) {
                    true => Ok(Link::NotInGlob),
                    false => self.decide(request, owner, &route),
                };
                match decided {
                    Ok(link) => {
                        self.program.link(self.unit, key, link.clone());
                        self.linked.push((route, link));
                        has_linked = true;
                    }
                    Err(routes) => {
                        wanted.extend(routes.into_iter().map(|route| (route.key(), route)))
                    }
                }
            }
            // An enum that has just been linked may bring in variants, through a glob.
            if !has_linked {
                return wanted.into_values().collect();
            }
        }
    }

    /// The first use of each path without a link, and the item that it is in.
    fn unlinked(&self) -> BTreeMap<String, (DefId, Route)> {
        let mut routes = BTreeMap::new();
        for def in self.program.contents(self.unit) {
            for path in self
                .program
                .item(def)
                .paths
                .iter()
                .filter(|path| !matches!(path.root, Root::Type(..)))
            {
                if let (Res::Unlinked(route, key), _) = self.program.resolve(def, path) {
                    routes.entry(key).or_insert((def, route));
                }
            }
        }
        routes
    }

    /// What `route` names, or the paths to ask about first.
    fn decide(&self, request: &Request, owner: DefId, route: &Route) -> Result<Link, Vec<Route>> {
        let refuse = |message: String| {
            self.program.error(Site::of(route), message);
            Ok(Link::Missing)
        };
        let hint = match guess::guess(route) {
            Guess::Std(path) => return Ok(Link::Std(path)),
            Guess::Unsupported(path) => return refuse(guess::unsupported(&path)),
            Guess::Ask(hint) => hint,
        };
        let questions = match &hint {
            // A kernel can ask without harm, and so reports all such names at once.
            Hint::Defined(definition)
                if definition.is_plain && request.marked != Marked::Kernel =>
            {
                return refuse(not_device_code(route));
            }
            Hint::Unseen { globs, all: true }
                if globs.iter().all(|glob| std_paths::is_known_module(glob)) =>
            {
                let message = format!(
                    "Sarek cannot find `{}`; if it is device code, name it by its path",
                    route.key()
                );
                self.program.doubt(owner, Site::of(route), message);
                return Ok(Link::Missing);
            }
            Hint::Imported {
                route: imported,
                contested: true,
                ..
            } => vec![route.clone(), imported.clone()],
            _ => vec![importable(route)],
        };
        let answer = |route: &Route| {
            request
                .answers
                .iter()
                .find(|(key, _)| *key == route.key())
                .map(|(_, answer)| Answer::read(answer))
        };
        let Some(links) = questions
            .iter()
            .map(|route| answer(route).map(Answer::link))
            .collect::<Option<Vec<_>>>()
        else {
            return Err(questions
                .into_iter()
                .filter(|route| answer(route).is_none())
                .collect());
        };
        // Functions and macros have separate namespaces, so a plain item can hide a device item
        // and leave its macro in sight.
        let is_hidden = |link: &Link| match (self.program.follow(link), &hint) {
            (Res::Def(def), Hint::Defined(definition)) => {
                definition.excludes(self.program.def(def).site().start)
            }
            _ => false,
        };
        match &links[..] {
            [Some(Link::Missing), ..] => {
                self.program.give_up();
                Ok(Link::Missing)
            }
            [Some(link), rest @ ..]
                if rest.iter().all(|other| other.as_ref() == Some(link)) && !is_hidden(link) =>
            {
                Ok(link.clone())
            }
            _ => guess::by_name(route).map_or_else(
                || refuse(not_device_code(route)),
                |path| Ok(Link::Std(path)),
            ),
        }
    }
}

/// The same path, as a `use` can have it. rustc finds a lone name ambiguous there if it is that of an
/// attribute's item, and hides a glob's.
pub fn importable(route: &Route) -> Route {
    let is_own = || matches!(source::hint(route), Hint::Defined(it) if it.is_in_module);
    if route.idents.len() == 1 && is_own() {
        Route::lone(&Ident::new("self", route.idents[0].span())).join(&route.idents)
    } else {
        route.clone()
    }
}

/// The path by which a lone name is imported, as far as the crate's files show.
pub fn imported_as(route: &Route) -> Option<Route> {
    let [name] = &route.idents[..] else {
        return None;
    };
    match source::hint(route) {
        Hint::Imported { route, .. } => Some(route),
        _ => modules::tree().import_at(name),
    }
}

/// The module that `route` takes its item from, which may have the item's second name.
pub fn module_of(route: &Route) -> Option<Route> {
    let whole = match &route.idents[..] {
        [name] => source::import(name)?,
        _ => route.clone(),
    };
    (whole.idents.len() > 1).then(|| whole.parent())
}

/// The error for a path that has no macro.
fn not_device_code(route: &Route) -> String {
    let written = Route {
        global: route.global,
        idents: route
            .idents
            .iter()
            .skip_while(|ident| *ident == "self")
            .cloned()
            .collect(),
    };
    let key = written.key();
    if written.idents.len() == 1
        && matches!(source::hint(&written), Hint::Defined(definition) if definition.is_device)
    {
        return format!(
            "`{key}` and this item need each other; put both in one `#[device] mod`, and note that device code cannot recurse"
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

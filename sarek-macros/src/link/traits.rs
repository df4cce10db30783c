//! Finds the device traits whose methods a unit calls without naming them.
//!
//! A method call has no path, so it leads to no unit. If a call then finds no method, the source is
//! searched for a marked trait that has the method and seems to be in scope. That trait's name is
//! linked like any other path, and the unit is checked again.

use proc_macro2::Ident;

use super::lookup::{Place, Target};
use super::modules::tree;
use super::{LocalUnit, Request};
use crate::syntax::ModPath;
use crate::syntax::ast::{ExprKind, Segment};

impl LocalUnit {
    /// The traits to ask about, now that the unit has errors.
    pub fn wanted_traits(&self, request: &Request) -> Vec<ModPath> {
        let mut traits = self.unnamed_traits(&|method| self.tcx.errors_mention(&method.name));
        traits.retain(|path| request.answer(&path.key()).is_none());
        traits
    }

    /// Links the traits that an earlier round asked about.
    pub(super) fn link_traits(&mut self, request: &Request) {
        let links = self.tcx.links(self.unit);
        if request
            .answers
            .iter()
            .all(|(key, _)| links.contains_key(key))
        {
            return;
        }
        for path in self.unnamed_traits(&|_| true) {
            if let Some(link) = request.answer(&path.key()).and_then(|answer| answer.link()) {
                self.tcx.link(self.unit, path.key(), link.clone());
                self.linked.push((path, link));
            }
        }
    }

    /// The marked traits of other units that have a member of which `is_wanted` accepts a use.
    fn unnamed_traits(&self, is_wanted: &dyn Fn(&Segment) -> bool) -> Vec<ModPath> {
        let tcx = &self.tcx;
        let mut known: Vec<_> = tcx.links(self.unit).into_keys().collect();
        known.extend(
            tcx.top_level(self.unit)
                .iter()
                .map(|def| tcx.def(*def).name.to_string()),
        );
        let mut found = Vec::new();
        for def in tcx.contents(self.unit) {
            let item = tcx.item(def);
            let exprs = item
                .body()
                .into_iter()
                .flat_map(|body| body.value.descendants());
            let members = exprs.filter_map(|expr| match &expr.kind {
                ExprKind::Method(_, method, _) => Some(method),
                ExprKind::Path(path) => Some(path.last()),
                _ => None,
            });
            for member in members.filter(|member| is_wanted(member)) {
                for name in tree().traits_with(&member.name) {
                    if let Some(path) = in_scope(name, &member.ident)
                        && !known.contains(&path.key())
                    {
                        known.push(path.key());
                        found.push(path);
                    }
                }
            }
        }
        found
    }
}

/// A path to the marked trait of this name, if the trait seems to be in scope where `method` stands.
fn in_scope(name: &str, method: &Ident) -> Option<ModPath> {
    let place = Place::of(method)?;
    let lone = ModPath::lone(&Ident::new(name, method.span()));
    let mut paths = [lone]
        .into_iter()
        .chain(place.unnamed_imports(method.span()));
    paths.find(|path| {
        let names = Vec::from_iter(path.names().iter().map(ToString::to_string));
        matches!(place.find(&names), Some(Target::Item(it)) if it.is_marked && it.name == name)
    })
}

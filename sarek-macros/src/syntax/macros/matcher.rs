//! Matches a call's arguments against one rule.
//!
//! Like rustc's matcher, this follows every way through the repetitions at once, as an NFA does.
//! rustc rejects a call for which two ways remain at a fragment or at the end, so in a valid
//! program at most one way reaches the end.

use std::collections::BTreeMap;

use super::fragment::Kind;
use super::rules::{Part, Repetition, Variable};
use super::tree::Tree;

const IN_DOUBT: &str = "Sarek cannot tell which rule of the macro this call takes, since that depends \
    on the macro's edition or on a fragment from a macro outside device code; give the macro one rule \
    without `tt`, or mark the outer macro and its call with `#[device]`";

/// What the metavariables of a rule have matched.
#[derive(Default)]
pub struct Bindings {
    /// How many repetitions each stands in.
    depths: BTreeMap<Variable, usize>,
    /// By the positions in those repetitions.
    trees: BTreeMap<(Variable, Vec<usize>), Tree>,
    /// How often each repeats, by the positions in the repetitions further out.
    counts: BTreeMap<(Variable, Vec<usize>), usize>,
}

impl Bindings {
    /// `None` if the rule has no such metavariable.
    pub fn get(&self, name: &Variable, iteration: &[usize]) -> Result<Option<&Tree>, &'static str> {
        let Some(depth) = self.depths.get(name) else {
            return Ok(None);
        };
        let key = iteration
            .get(..*depth)
            .map(|at| (name.clone(), at.to_vec()));
        let tree = key.and_then(|key| self.trees.get(&key));
        tree.map(Some)
            .ok_or("a metavariable of this macro still repeats where it is used")
    }

    /// `None` if the metavariable does not repeat at this depth.
    pub fn count(&self, name: &Variable, iteration: &[usize]) -> Option<usize> {
        self.counts
            .get(&(name.clone(), iteration.to_vec()))
            .copied()
    }
}

/// One way through the matcher so far.
#[derive(Clone, Copy)]
struct Way {
    /// How many trees of the innermost group it has taken.
    taken: usize,
    /// Its last entry in [`Matcher::log`].
    last: Option<usize>,
}

struct Entry<'m> {
    previous: Option<usize>,
    iteration: Vec<usize>,
    event: Event<'m>,
}

enum Event<'m> {
    Matched(&'m Variable, Tree),
    Repeated(&'m Repetition, usize),
}

pub struct Matcher<'m> {
    /// What all ways have bound, as linked lists that share their beginnings.
    log: Vec<Entry<'m>>,
    iteration: Vec<usize>,
    /// If so, a valid call matches it, which settles every doubt.
    is_only_rule: bool,
}

impl<'m> Matcher<'m> {
    /// `None` if the next rule is to be tried.
    pub fn run(
        parts: &'m [Part],
        input: &[Tree],
        is_only_rule: bool,
    ) -> Result<Option<Bindings>, &'static str> {
        let mut matcher = Self {
            log: Vec::new(),
            iteration: Vec::new(),
            is_only_rule,
        };
        let mut last = match matcher.whole(parts, input, None)?[..] {
            [] => return Ok(None),
            [way] => way.last,
            _ => return Err("this call matches a rule of the macro in two ways"),
        };
        let mut bindings = Bindings::default();
        depths(parts, 0, &mut bindings.depths);
        while let Some(entry) = last.map(|at| &matcher.log[at]) {
            let key = |name: &Variable| (name.clone(), entry.iteration.clone());
            match &entry.event {
                Event::Matched(name, tree) => drop(bindings.trees.insert(key(name), tree.clone())),
                Event::Repeated(repetition, count) => {
                    let names = repetition.variables.iter();
                    bindings
                        .counts
                        .extend(names.map(|name| (key(name), *count)));
                }
            }
            last = entry.previous;
        }
        Ok(Some(bindings))
    }

    /// The ways in which `parts` take all of `input`.
    fn whole(
        &mut self,
        parts: &'m [Part],
        input: &[Tree],
        last: Option<usize>,
    ) -> Result<Vec<Way>, &'static str> {
        let mut ways = self.sequence(parts, input, vec![Way { taken: 0, last }])?;
        ways.retain(|way| way.taken == input.len());
        Ok(ways)
    }

    fn sequence(
        &mut self,
        parts: &'m [Part],
        input: &[Tree],
        mut ways: Vec<Way>,
    ) -> Result<Vec<Way>, &'static str> {
        for part in parts {
            for way in std::mem::take(&mut ways) {
                self.step(part, input, way, &mut ways)?;
            }
        }
        Ok(ways)
    }

    /// Adds the ways in which `way` goes on through `part`.
    fn step(
        &mut self,
        part: &'m Part,
        input: &[Tree],
        way: Way,
        ways: &mut Vec<Way>,
    ) -> Result<(), &'static str> {
        let rest = &input[way.taken..];
        match (part, rest.first()) {
            (Part::Repetition(repetition), _) => self.repeat(repetition, input, way, ways)?,
            (Part::Fragment(name, kind), Some(_)) => {
                if let Some((len, tree)) = self.fragment(*kind, rest)? {
                    ways.push(self.record(way, len, Event::Matched(name, tree)));
                }
            }
            (Part::Tree(expected), _) => ways.extend(past(expected, input, way)),
            (Part::Group(expected, _, parts), Some(Tree::Group(found, _, inner)))
                if expected == found =>
            {
                let inside = self.whole(parts, inner, way.last)?.into_iter();
                let taken = way.taken + 1;
                ways.extend(inside.map(|way| Way { taken, ..way }));
            }
            _ => {}
        }
        // The host's macro may be handed such a fragment's bare tokens.
        let Some(Tree::Fragment(None, _, bare)) = rest.first() else {
            return Ok(());
        };
        let could_differ = match (part, bare.first()) {
            (Part::Fragment(_, Kind::Tt), _) => bare.len() != 1,
            (Part::Tree(_) | Part::Group(..), None | Some(Tree::Fragment(..))) => true,
            (Part::Tree(expected), Some(first)) => expected.text() == first.text(),
            (Part::Group(..), Some(Tree::Group(..))) => true,
            _ => false,
        };
        if could_differ { Err(IN_DOUBT) } else { Ok(()) }
    }

    fn repeat(
        &mut self,
        repetition: &'m Repetition,
        input: &[Tree],
        start: Way,
        ways: &mut Vec<Way>,
    ) -> Result<(), &'static str> {
        let mut open = vec![start];
        for count in 0..=input.len() + 1 {
            if count > 0 || !repetition.at_least_once {
                for way in &open {
                    ways.push(self.record(*way, 0, Event::Repeated(repetition, count)));
                }
            }
            if let Some(separator) = repetition.separator.as_ref().filter(|_| count > 0) {
                open = open
                    .iter()
                    .filter_map(|way| past(separator, input, *way))
                    .collect();
            }
            if open.is_empty() || count == 1 && repetition.at_most_once {
                break;
            }
            self.iteration.push(count);
            open = self.sequence(&repetition.parts, input, open)?;
            self.iteration.pop();
            if open.len() > input.len() + 1 {
                return Err("this call matches a rule of the macro in too many ways");
            }
        }
        Ok(())
    }

    /// The fragment at the start of `trees`, and how many of them it takes.
    fn fragment(&self, kind: Kind, trees: &[Tree]) -> Result<Option<(usize, Tree)>, &'static str> {
        let len = match kind.may_begin_with(&trees[0]) {
            Some(false) => None,
            Some(true) => Some(
                kind.extent(trees)
                    .ok_or("Sarek cannot tell where a fragment of this call ends; put a rule that fits the call first")?,
            ),
            None if self.is_only_rule => kind.extent(trees),
            None => return Err(IN_DOUBT),
        };
        let Some(len) = len else {
            return Ok(None);
        };
        let taken = &trees[..len];
        let tree = match taken {
            [tree] if kind.is_transparent() => tree.clone(),
            [same @ Tree::Fragment(known, ..)] if *known == Some(kind) => same.clone(),
            _ => Tree::Fragment(Some(kind), trees[0].span(), taken.into()),
        };
        Ok(Some((len, tree)))
    }

    fn record(&mut self, way: Way, len: usize, event: Event<'m>) -> Way {
        self.log.push(Entry {
            previous: way.last,
            iteration: self.iteration.clone(),
            event,
        });
        Way {
            taken: way.taken + len,
            last: Some(self.log.len() - 1),
        }
    }
}

/// The way after the token `expected`, if that comes next.
fn past(expected: &Tree, input: &[Tree], way: Way) -> Option<Way> {
    let is_next = !expected.text().is_empty() && input.get(way.taken)?.text() == expected.text();
    is_next.then_some(Way {
        taken: way.taken + 1,
        ..way
    })
}

fn depths(parts: &[Part], depth: usize, found: &mut BTreeMap<Variable, usize>) {
    for part in parts {
        match part {
            Part::Fragment(name, _) => drop(found.insert(name.clone(), depth)),
            Part::Group(.., parts) => depths(parts, depth, found),
            Part::Repetition(repetition) => depths(&repetition.parts, depth + 1, found),
            Part::Tree(_) | Part::Variable(..) => {}
        }
    }
}

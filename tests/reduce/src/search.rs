//! Delta debugging: finds how a case fails, and tries each edit on ever shorter runs of statements. An edit
//! is kept if the case still fails in the same way.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use anyhow::{Result, ensure};

use crate::case::{Case, Output};
use crate::edit::{self, Edit};
use crate::oracle::{Oracle, Trace};

/// Each edit, and the most statements that it is tried on at once.
const EDITS: [(Edit, usize); 9] = [
    (Edit::Decide, usize::MAX),
    (Edit::Erase, usize::MAX),
    (Edit::Forward(0), 8),
    (Edit::Unwrap(0), 1),
    (Edit::Unwrap(1), 1),
    (Edit::Forward(1), 1),
    (Edit::Forward(2), 1),
    (Edit::Expose, 1),
    (Edit::Fold, 1),
];

/// What a device gives, or why it gives nothing.
pub type Answer = Result<Output, String>;

/// A case that fails.
pub struct Failure {
    pub case: Case,
    pub expected: Output,
    pub found: Answer,
}

pub struct Search<'a> {
    pub device: &'a mut dyn FnMut(&Case) -> Result<Answer>,
    /// Is shown each failure that is smaller than the last.
    pub save: &'a mut dyn FnMut(&Failure) -> Result<()>,
    pub deadline: Instant,
}

impl Search<'_> {
    /// The smallest failure found, if `case` fails at all.
    pub fn run(&mut self, case: &Case) -> Result<Option<Failure>> {
        let Some(mut best) = self.first_failure(case)? else {
            return Ok(None);
        };
        (self.save)(&best)?;
        self.drop_calls(&mut best)?;
        let mut tried = Tried::default();
        while self.edit_everywhere(&mut best, &mut tried)? {}
        Ok(Some(best))
    }

    fn test(&mut self, case: Case, oracle: &Oracle) -> Result<Option<Failure>> {
        let Some(expected) = oracle.expect(&case) else {
            return Ok(None);
        };
        let found = (self.device)(&case)?;
        Ok((found.as_ref() != Ok(&expected)).then_some(Failure {
            case,
            expected,
            found,
        }))
    }

    /// Keeps `case` if it fails as `best` does.
    fn attempt(&mut self, best: &mut Failure, case: Case, oracle: &Oracle) -> Result<bool> {
        match self.test(case, oracle)? {
            Some(failure) if failure.found.as_ref().err() == best.found.as_ref().err() => {
                *best = failure;
                (self.save)(best).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    /// A launch reports one fault, so each call that has one runs alone.
    fn first_failure(&mut self, case: &Case) -> Result<Option<Failure>> {
        let oracle = Oracle::of(case);
        let mut launches = vec![case.calls.clone()];
        if oracle.expect(case).is_none_or(|all| all.has_faulted()) {
            launches[0].clear();
            for &call in &case.calls {
                match oracle.expect(&with_calls(case, vec![call])) {
                    Some(output) if output.has_faulted() => launches.push(vec![call]),
                    Some(_) => launches[0].push(call),
                    None => {}
                }
            }
        }
        launches.retain(|calls| !calls.is_empty());
        ensure!(!launches.is_empty(), "Vulkan promises no call's result");
        for calls in launches {
            if let Some(failure) = self.test(with_calls(case, calls), &oracle)? {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    fn drop_calls(&mut self, best: &mut Failure) -> Result<()> {
        let oracle = Oracle::of(&best.case);
        for len in halvings(best.case.calls.len()) {
            let mut start = 0;
            while start < best.case.calls.len() && Instant::now() < self.deadline {
                let mut calls = best.case.calls.clone();
                calls.drain(start..calls.len().min(start + len));
                if calls.is_empty()
                    || !self.attempt(best, with_calls(&best.case, calls), &oracle)?
                {
                    start += len;
                }
            }
        }
        Ok(())
    }

    /// Tries each edit on ever shorter runs of statements, and says whether any was kept.
    fn edit_everywhere(&mut self, best: &mut Failure, tried: &mut Tried) -> Result<bool> {
        let (before, mut trace) = (edit::weight(&best.case), Trace::of(&best.case));
        let size = |best: &Failure| edit::statements(&best.case.kernel.body);
        for len in halvings(size(best)) {
            for (edit, _) in EDITS.into_iter().filter(|(_, most)| len <= *most) {
                let mut end = size(best);
                while end > 0 && Instant::now() < self.deadline {
                    let start = end.saturating_sub(len);
                    let edited = edit::apply(&best.case, &trace, edit, start..end)
                        .filter(|case| edit::weight(case) < edit::weight(&best.case))
                        .filter(|case| tried.is_new(case));
                    if let Some((oracle, case)) = edited.map(|case| (Oracle::of(&case), case))
                        && self.attempt(best, case, &oracle)?
                    {
                        trace = Trace::of(&best.case);
                    }
                    end = start.min(size(best));
                }
            }
        }
        Ok(edit::weight(&best.case) < before)
    }
}

#[derive(Default)]
struct Tried(RandomState, HashSet<u64>);

impl Tried {
    fn is_new(&mut self, case: &Case) -> bool {
        (self.1).insert(self.0.hash_one((&case.kernel.body, &case.pool)))
    }
}

fn with_calls(case: &Case, calls: Vec<[u64; 4]>) -> Case {
    Case {
        calls,
        ..case.clone()
    }
}

fn halvings(len: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(len), |len| (*len > 1).then(|| len.div_ceil(2)))
}

#[cfg(test)]
mod tests;

//! Expands the or-patterns in a pattern into the alternatives that rustc tries, in rustc's order.
//!
//! An or-pattern is expanded if it binds variables, since each case finds them in another place. It is
//! also expanded if a guard follows and two cases may match one value, since the guard then runs for
//! each case that matches:
//!
//! ```text
//! 0..=9 | 5..=20 if guard    =>    0..=9 if guard, then 5..=20 if guard
//! 0..=4 | 5..=20 if guard          stays one test
//! ```
//!
//! Several or-patterns multiply out like nested loops. The outermost loop is the or-pattern that rustc
//! meets first, as it tests variants and lengths breadth first.

use std::collections::VecDeque;

use sarek_core::ir::{Const, Scalar};

use super::pattern::Guard;
use super::{Flow, IrGen};
use crate::syntax::ast::{Expr, NodeId, Pat, PatKind};
use crate::typeck::Head;

/// How many alternatives one pattern may have.
const MAX_ALTERNATIVES: usize = 64;

/// For each or-pattern that is expanded, the position of one of its cases.
pub(super) type Alternative = Vec<(NodeId, usize)>;

/// An or-pattern, with the patterns around it that test a variant or a length.
struct OrPattern<'a> {
    pat: &'a Pat,
    tests: Vec<NodeId>,
}

/// A superset of the values that a pattern matches.
enum ValueSet {
    /// The scalars whose [`rank`] is in this inclusive range.
    Range(i128, i128),
    /// The values whose parts are all among these. With no parts, that is every value.
    Product(Vec<(Key, ValueSet)>),
    Union(Vec<ValueSet>),
}

#[derive(PartialEq)]
enum Key {
    /// An enum's variant, or a slice's length.
    Shape,
    Field(usize),
    FromEnd(usize),
}

impl ValueSet {
    const ALL: Self = Self::Product(Vec::new());

    fn may_meet(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Union(cases), other) | (other, Self::Union(cases)) => {
                cases.iter().any(|case| case.may_meet(other))
            }
            (Self::Range(low, high), Self::Range(other_low, other_high)) => {
                low <= other_high && other_low <= high
            }
            (Self::Product(parts), Self::Product(others)) => parts.iter().all(|(key, part)| {
                let mut twins = others.iter().filter(|(other, _)| other == key);
                twins.all(|(_, twin)| part.may_meet(twin))
            }),
            _ => true,
        }
    }

    /// Whether some or-pattern in it may have two cases that match one value.
    fn has_overlap(&self) -> bool {
        match self {
            Self::Range(..) => false,
            Self::Product(parts) => parts.iter().any(|(_, part)| part.has_overlap()),
            Self::Union(cases) => cases.iter().enumerate().any(|(at, case)| {
                case.has_overlap() || cases[..at].iter().any(|earlier| earlier.may_meet(case))
            }),
        }
    }
}

impl IrGen<'_> {
    pub(super) fn alternatives(
        &mut self,
        pat: &Pat,
        guard: Option<Guard>,
    ) -> Flow<Vec<Alternative>> {
        let mut alternatives = vec![Alternative::new()];
        let mut overlapping: Vec<OrPattern> = Vec::new();
        for choice in self.choices(pat) {
            let overlaps = guard.is_some() && self.values(choice.pat)?.has_overlap();
            let binds = !choice.pat.vars().is_empty();
            if !overlaps && !binds {
                continue;
            }
            let mut own = Vec::new();
            for (at, case) in choice.pat.children().into_iter().enumerate() {
                let guard = guard.map(|guard| Guard {
                    is_first: guard.is_first && at == 0,
                    ..guard
                });
                for mut alternative in self.alternatives(case, guard)? {
                    alternative.push((choice.pat.id, at));
                    own.push(alternative);
                }
            }
            if alternatives.len() * own.len() > MAX_ALTERNATIVES {
                return self.refuse_alternatives(pat, "are too many");
            }
            let extended = |alternative: &Alternative| -> Vec<_> {
                own.iter()
                    .map(|more| [&alternative[..], more].concat())
                    .collect()
            };
            alternatives = alternatives.iter().flat_map(extended).collect();
            if overlaps {
                // An earlier arm can make rustc test either of two unrelated variants first.
                let is_unordered = |earlier: &OrPattern| {
                    !choice.tests.starts_with(&earlier.tests)
                        && (binds || !earlier.pat.vars().is_empty())
                };
                let is_first = guard.is_some_and(|guard| guard.is_first);
                if !is_first && overlapping.iter().any(is_unordered) {
                    return self.refuse_alternatives(pat, "reach the guard in no fixed order");
                }
                overlapping.push(choice);
            }
        }
        Ok(alternatives)
    }

    pub(super) fn refuse_alternatives<T>(&mut self, pat: &Pat, problem: &str) -> Flow<T> {
        self.at(pat.site);
        self.error(format!(
            "split this pattern into several arms: its alternatives {problem}"
        ))
    }

    /// The outermost or-patterns in `pat`, in the order that rustc meets them.
    fn choices<'a>(&self, pat: &'a Pat) -> Vec<OrPattern<'a>> {
        let mut found = Vec::new();
        // The patterns that each test uncovers, which wait for those of all earlier tests.
        let mut uncovered = VecDeque::from([(vec![pat], Vec::new())]);
        while let Some((mut pending, tests)) = uncovered.pop_front() {
            while let Some(pat) = pending.pop() {
                let mut inner = pat.children();
                if let PatKind::Slice(elements) = &pat.kind {
                    // rustc takes the elements after a `..` from the last one back.
                    let start = inner.len() - elements.after.len();
                    inner[start..].reverse();
                }
                inner.reverse();
                if let PatKind::Or(_) = pat.kind {
                    let tests = tests.clone();
                    found.push(OrPattern { pat, tests });
                } else if self.tests_shape(pat) {
                    uncovered.push_back((inner, [&tests[..], &[pat.id]].concat()));
                } else {
                    pending.extend(inner);
                }
            }
        }
        found
    }

    /// Whether the pattern tests a variant or a length, before the patterns inside it.
    fn tests_shape(&self, pat: &Pat) -> bool {
        match &pat.kind {
            PatKind::Slice(elements) => {
                let is_open = elements.rest.is_some() && elements.min_len() == 0;
                self.node(pat.id).ty.head == Head::Slice && !is_open
            }
            _ => self.tested_variant(pat.id).is_some(),
        }
    }

    fn values(&mut self, pat: &Pat) -> Flow<ValueSet> {
        let shape =
            |low: usize, high: usize| (Key::Shape, ValueSet::Range(low as i128, high as i128));
        let variant = |variant: Option<u32>| variant.map(|at| shape(at as usize, at as usize));
        let node = self.node(pat.id).clone();
        Ok(match &pat.kind {
            PatKind::Wild | PatKind::Bind { inner: None, .. } => ValueSet::ALL,
            PatKind::Bind {
                inner: Some(inner), ..
            }
            | PatKind::Ref(_, inner) => self.values(inner)?,
            PatKind::Or(cases) => {
                let cases = cases.iter().map(|case| self.values(case));
                ValueSet::Union(cases.collect::<Flow<_>>()?)
            }
            PatKind::Value(value) if node.ty.prim().is_none() => {
                ValueSet::Product(variant(self.tested_variant(value.id)).into_iter().collect())
            }
            PatKind::Value(value) => match self.rank_of(Some(value))? {
                Some(rank) => ValueSet::Range(rank, rank),
                None => ValueSet::ALL,
            },
            PatKind::Range {
                low,
                high,
                inclusive,
            } => {
                let low = self.rank_of(low.as_deref())?;
                let high = self.rank_of(high.as_deref())?;
                let high = high.map(|high| high - i128::from(!inclusive));
                ValueSet::Range(low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX))
            }
            PatKind::Tuple(_) | PatKind::TupleStruct(..) | PatKind::Struct(..) => {
                let mut parts = Vec::from_iter(variant(self.tested_variant(pat.id)));
                for (at, field) in self.tcx.field_patterns(pat, &node) {
                    parts.push((Key::Field(at), self.values(field)?));
                }
                ValueSet::Product(parts)
            }
            PatKind::Slice(elements) => {
                let least = elements.min_len();
                let most = elements.rest.as_ref().map_or(least, |_| usize::MAX);
                let mut parts = vec![shape(least, most)];
                for (at, element) in elements.before.iter().enumerate() {
                    parts.push((Key::Field(at), self.values(element)?));
                }
                for (at, element) in elements.after.iter().rev().enumerate() {
                    parts.push((Key::FromEnd(at), self.values(element)?));
                }
                ValueSet::Product(parts)
            }
        })
    }

    /// The [`rank`] of a literal or a constant in a pattern. A 128-bit integer has none.
    fn rank_of(&mut self, value: Option<&Expr>) -> Flow<Option<i128>> {
        let value = value.map(|value| self.expr(value)).transpose()?;
        Ok(value.and_then(|value| value.scalar()).map(rank))
    }
}

/// An integer that orders the scalars of one type as `<` does, with no gaps between them.
fn rank(value: Const) -> i128 {
    let sign = match value.ty() {
        Scalar::F32 => 1 << 31,
        Scalar::F64 => 1 << 63,
        _ => return value.int(),
    };
    let magnitude = i128::from(value.bits() & !sign);
    if value.bits() & sign == 0 {
        magnitude
    } else {
        -magnitude
    }
}

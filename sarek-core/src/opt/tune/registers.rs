//! Keeps a small private array in registers though a few of its indices are not constants. Each such
//! access becomes a comparison and a selection for each element in its interval, and `simplify` does the rest.
//!
//! ```text
//! a[j] = x   =>   a[0] = if j == 0 { x } else { a[0] };  a[1] = if j == 1 { x } else { a[1] };  ...
//! ```
//!
//! Otherwise one such access would leave the whole array in memory, where threads with different
//! indices are served one after another.

use std::ops::RangeInclusive;

use crate::analysis::{Integers, has_matrices};
use crate::ids::IdMap;
use crate::ir::math::Math;
use crate::ir::{Address, Const, Kernel, Memory, Op, Space, Stmt, StmtKind, contains};
use crate::opt::simplify;
use crate::transform::rewrite;

/// The longest array that is considered.
const MAX_LEN: u32 = 32;

/// How many selections an access to memory is worth.
const SELECTIONS_PER_ACCESS: f64 = 8.0;

/// How many iterations a loop is taken to have.
const ITERATIONS: f64 = 8.0;

/// The most selections that one array adds to a kernel.
const MAX_SELECTIONS: u32 = 1024;

#[derive(Clone, Copy, Default)]
struct Tally {
    /// The accesses that run.
    accesses: f64,
    /// The selections that would run.
    selections: f64,
    /// The selections that would be written.
    written: u32,
}

pub(super) fn run(kernel: Kernel) -> Kernel {
    let mut tallies = kernel.memories.side_table(Tally::default());
    let is_candidate = |stmt: &StmtKind| {
        let at = stmt.address().filter(|at| at.index.constant().is_none());
        at.is_some_and(|at| length(&kernel, at.memory).is_some())
    };
    // A selection of a matrix is a selection of all its registers.
    if !contains(&kernel.body, is_candidate) || has_matrices(&kernel) {
        return kernel;
    }
    let integers = Integers::of(&kernel);
    count(&kernel, &integers, &kernel.body, 1.0, &mut tallies);
    let pays = tallies.map(|tally| {
        (1..=MAX_SELECTIONS).contains(&tally.written)
            && tally.selections <= SELECTIONS_PER_ACCESS * tally.accesses
    });
    if !pays.values().any(|pays| *pays) {
        return kernel;
    }
    simplify(rewrite::replace(kernel, |b, stmt| {
        let dynamic = |at: &&Address| pays[at.memory] && at.index.constant().is_none();
        let Some(&at) = stmt.address().filter(dynamic) else {
            return false;
        };
        let mut result = None;
        let len = length(&b.kernel, at.memory).expect("only small arrays are counted");
        for position in positions(&integers, &at, len) {
            let index = Const::number(b.ty(at.index), position.into()).into();
            let element = Address { index, ..at };
            let (is_chosen, held) = (b.equal(at.index, index), b.load(element));
            if let StmtKind::Store(_, value) = *stmt {
                let after = b.select(is_chosen, value, held);
                b.push(StmtKind::Store(element, after));
            } else {
                result = Some(result.map_or(held, |other| b.select(is_chosen, held, other)));
            }
        }
        if let Some(result) = result {
            b.push(StmtKind::Let(stmt.defined()[0], Op::Bitcast(result)));
        }
        true
    }))
}

fn length(kernel: &Kernel, memory: Memory) -> Option<u32> {
    match kernel.memories[memory].space {
        Space::Private(_, len @ 1..=MAX_LEN) => Some(len),
        _ => None,
    }
}

/// The elements that an access may reach, and at least one.
fn positions(integers: &Integers, at: &Address, len: u32) -> RangeInclusive<u32> {
    let (range, last) = (integers.range(at.index), i128::from(len - 1));
    range.low.min(last) as u32..=range.high.min(last) as u32
}

fn count(
    kernel: &Kernel,
    integers: &Integers,
    body: &[Stmt],
    weight: f64,
    tallies: &mut IdMap<Memory, Tally>,
) {
    for Stmt { kind, .. } in body {
        if let Some(at) = kind.address()
            && let Some(len) = length(kernel, at.memory)
        {
            let tally = &mut tallies[at.memory];
            tally.accesses += weight;
            if !matches!(kind, StmtKind::Let(_, Op::Load(_)) | StmtKind::Store(..)) {
                tally.selections = f64::INFINITY;
            } else if at.index.constant().is_none() {
                let reach = positions(integers, at, len).count() as u32;
                tally.selections += weight * f64::from(reach);
                tally.written += reach;
            }
        }
        let times = if let StmtKind::Loop(..) = kind {
            ITERATIONS
        } else {
            1.0
        };
        for inner in kind.bodies() {
            count(kernel, integers, inner, weight * times, tallies);
        }
    }
}

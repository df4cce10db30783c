//! Keeps a small private array in registers though a few of its indices are not constants. Each such
//! access becomes a comparison and a selection for every element, and `simplify` does the rest.
//!
//! ```text
//! a[j] = x   =>   a[0] = if j == 0 { x } else { a[0] };  a[1] = if j == 1 { x } else { a[1] };  ...
//! ```
//!
//! Otherwise one such access would leave the whole array in memory, where threads with different
//! indices are served one after another.

use crate::analysis::has_matrices;
use crate::ids::IdMap;
use crate::ir::math::Math;
use crate::ir::{Address, Const, Kernel, Memory, Op, Space, Stmt, StmtKind};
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
    count(&kernel, &kernel.body, 1.0, &mut tallies);
    let pays = tallies.map(|tally| {
        (1..=MAX_SELECTIONS).contains(&tally.written)
            && tally.selections <= SELECTIONS_PER_ACCESS * tally.accesses
    });
    // A selection of a matrix is a selection of all its registers.
    if !pays.values().any(|pays| *pays) || has_matrices(&kernel) {
        return kernel;
    }
    simplify(rewrite::replace(kernel, |b, stmt| {
        let dynamic = |at: &&Address| pays[at.memory] && at.index.constant().is_none();
        let Some(&at) = stmt.address().filter(dynamic) else {
            return false;
        };
        let mut result = None;
        for position in 0..length(&b.kernel, at.memory).expect("only small arrays are counted") {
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

fn count(kernel: &Kernel, body: &[Stmt], weight: f64, tallies: &mut IdMap<Memory, Tally>) {
    for Stmt { kind, .. } in body {
        if let Some(at) = kind.address()
            && let Some(len) = length(kernel, at.memory)
        {
            let tally = &mut tallies[at.memory];
            tally.accesses += weight;
            if !matches!(kind, StmtKind::Let(_, Op::Load(_)) | StmtKind::Store(..)) {
                tally.selections = f64::INFINITY;
            } else if at.index.constant().is_none() {
                tally.selections += weight * f64::from(len);
                tally.written += len;
            }
        }
        let times = if let StmtKind::Loop(..) = kind {
            ITERATIONS
        } else {
            1.0
        };
        for inner in kind.bodies() {
            count(kernel, inner, weight * times, tallies);
        }
    }
}

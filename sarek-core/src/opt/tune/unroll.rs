//! Full unrolling: replaces a loop with a copy of its body for each iteration.
//!
//! The trip count comes from running the loop in the [partial evaluator](super::fold), until an
//! exit is certain. An exit that depends on data stays in each copy. The count may follow from:
//!
//! | | Example |
//! |---|---|
//! | constants | `0..9`; `while j > 0 && a[j - 1] > x` from a constant `j` |
//! | the interval of a bound | `0..n.min(4)`, whose four copies keep their exits |
//! | the [distance](super::distances) between the bounds | `i - 1..=i + 1`, `(i..i + 4).rev()` |
//!
//! A distance decides comparisons only if no sum wraps. Unless intervals show that, the copies run
//! behind a test, and the loop stays for the threads that fail it.

use super::batch::append_iterations;
use super::budget::Budget;
use super::distances::Distances;
use super::fold::{Folder, Known, Side, compare};
use super::loops::{self, ExitSlice, Loop};
use super::steady::Steady;
use crate::analysis::{Integers, Interval};
use crate::collections::{CollectVec, SortedMap, SortedSet};
use crate::ids::IdMap;
use crate::ir::math::Math;
use crate::ir::{
    Body, Builder, CompareOp, Const, Kernel, Local, LoopHints, Memory, Op, Operand, Scalar, Space,
    Stmt, StmtKind, Unroll, Value, size, walk,
};
use crate::transform::copy::append;

/// The most scalars in an array that is worth keeping in registers.
const MAX_REGISTERS: u32 = 192;

/// The most copies that all keep their exits, unless the user or an array asks for more.
const MAX_UNCERTAIN: usize = 8;

/// Unrolls inner loops first, and says whether it found any.
pub(super) fn run(kernel: Kernel, budget: &mut Budget) -> (Kernel, bool) {
    let indexing = indexing_locals(&kernel);
    let integers = Integers::from_branches(&kernel);
    loops::rewrite(kernel, &mut |b, found| {
        // A loop that only starts an inner loop's counter afresh does not move the index.
        let counts = |stmt: &Stmt| match stmt.kind {
            StmtKind::Set(local, Operand::Value(_)) => indexing.contains(&local),
            _ => false,
        };
        let (hint, indexes_array) = (found.hints.unroll, found.body.iter().any(counts));
        let most = budget.max_iterations(hint, found.body, indexes_array);
        let slice = ExitSlice::of(found.body);
        let steady = Steady::of(&b.kernel, &integers, found, &slice, false);
        if most == 0 || steady.and_then(|steady| steady.iterations(found)) > Some(most) {
            return false;
        }
        let uncertain = if indexes_array || hint != Unroll::Auto {
            most
        } else {
            most.min(MAX_UNCERTAIN)
        };
        let limits = Limits { most, uncertain };
        for may_guess in [false, true] {
            let distances = Distances::of(&b.kernel, &integers, found, &slice, may_guess);
            if may_guess && distances.guessed.is_empty() {
                break;
            }
            if let Some(run) = Run::of(&b.kernel, &integers, found, distances, limits) {
                *budget.left(hint) -= (run.iterations.len() - 1) * size(found.body);
                run.append(b, &integers, found);
                return true;
            }
        }
        false
    })
}

/// Appends a loop's iterations, if constants end it within `most` of them.
pub(super) fn by_constants(b: &mut Builder, integers: &Integers, found: Loop, most: usize) -> bool {
    let limits = Limits { most, uncertain: 0 };
    let run = Run::of(&b.kernel, integers, found, Distances::default(), limits);
    run.map(|run| run.append(b, integers, found)).is_some()
}

#[derive(Clone, Copy)]
struct Limits {
    /// The most whole iterations.
    most: usize,
    /// The most that only a bound's interval ends.
    uncertain: usize,
}

/// All that a loop runs.
struct Run {
    /// The last ends in a jump.
    iterations: Vec<Body>,
    distances: Distances,
    /// The values of the anchor for which the iterations are right.
    anchors: Interval,
}

impl Run {
    fn of(
        kernel: &Kernel,
        integers: &Integers,
        found: Loop,
        distances: Distances,
        limits: Limits,
    ) -> Option<Self> {
        let mut locals = SortedMap::new();
        for (&local, &start) in found.entry.iter() {
            let mut known = distances.known.iter();
            let known = match start {
                Operand::Const(constant) => Some(Known::Const(constant)),
                Operand::Value(start) => known.find(|each| each.0 == start).map(|each| each.1),
            };
            locals.extend(known.map(|known| (local, known)));
        }
        let ty = distances.anchor.map(|anchor| kernel.values[anchor].ty);
        let ty = ty.unwrap_or(Scalar::U64);
        let mut judge = Judge {
            integers,
            ty,
            anchors: Interval::all(ty),
            uncertain: limits.uncertain as i128,
            nears_bound: false,
        };
        let mut iterations = Vec::new();
        while iterations.len() <= limits.most {
            let mut oracle = |_, op, a, b| judge.decide(op, a, b);
            let mut folder = Folder::new(kernel, &distances.known, locals, &mut oracle);
            let mut iteration = Body::new();
            let completes = folder.list(found.body, &mut iteration);
            let has_decided = folder.has_decided;
            locals = folder.locals;
            iterations.push(iteration);
            if !completes {
                let anchors = judge.anchors;
                return (anchors.low <= anchors.high).then_some(Self {
                    iterations,
                    distances,
                    anchors,
                });
            }
            if !std::mem::take(&mut judge.nears_bound) && !has_decided {
                break;
            }
        }
        None
    }

    fn append(&self, b: &mut Builder, integers: &Integers, found: Loop) {
        let applies = self.test(b, integers);
        let copies = b.body(|b| append_iterations(b, &self.iterations.iter().collect_vec()));
        let block = StmtKind::Block(found.label, copies);
        let Some(applies) = applies else {
            return b.push(block);
        };
        let hints = LoopHints {
            unroll: Unroll::By(1),
            ..found.hints
        };
        let rolled = [StmtKind::Loop(found.label, hints, found.body.to_vec()).at(b.span)];
        b.branch(applies, |b| b.push(block), |b| append(b, &rolled));
    }

    /// Whether all that was assumed holds, unless that needs no test.
    fn test(&self, b: &mut Builder, integers: &Integers) -> Option<Operand> {
        let anchor = Operand::from(self.distances.anchor?);
        let (ty, range) = (b.ty(anchor), integers.range(anchor));
        let mut tests = Vec::new();
        if range.low < self.anchors.low {
            tests.push(b.ge(anchor, Const::number(ty, self.anchors.low)));
        }
        if range.high > self.anchors.high {
            tests.push(b.le(anchor, Const::number(ty, self.anchors.high)));
        }
        for &(value, known) in &self.distances.guessed {
            let expected = match known {
                Known::Const(constant) => constant.into(),
                Known::Offset(offset) => b.add(anchor, Const::number(ty, offset)),
            };
            tests.push(b.equal(value.into(), expected));
        }
        tests.into_iter().reduce(|all, test| b.and(all, test))
    }
}

/// Decides comparisons for the partial evaluator, and keeps what it assumes of the anchor.
struct Judge<'a> {
    integers: &'a Integers,
    /// The anchor's type.
    ty: Scalar,
    anchors: Interval,
    uncertain: i128,
    /// Whether a constant was compared with a number whose interval it will soon pass.
    nears_bound: bool,
}

impl Judge<'_> {
    fn decide(&mut self, op: CompareOp, a: Side, b: Side) -> Option<bool> {
        let all = Interval::all(self.ty);
        match (a.offset, b.offset, b.operand.constant()) {
            _ if a.operand.constant().is_some() => self.decide(op.swapped(), b, a),
            (Some(a), Some(b), _) => {
                if a != b {
                    self.assume(a, all);
                    self.assume(b, all);
                }
                Some(compare(op, a, b))
            }
            // Iterators compare with the end of the type, which a real range is far from.
            (Some(a), _, Some(end)) if end.int() >= all.high - (all.high >> 8) => {
                self.assume(a, Interval::new(all.low, end.int() - 1));
                Some(compare(op, 0, 1))
            }
            (_, _, Some(number)) if self.integers.op(a.operand).is_some() => {
                let (range, number) = (self.integers.range(a.operand), number.int());
                self.nears_bound |= (0..=self.uncertain).contains(&(range.high - number));
                range.compare(op, Interval::new(number, number))
            }
            _ => None,
        }
    }

    /// Assumes that the anchor plus `offset` is within `range`, before any wrapping.
    fn assume(&mut self, offset: i128, range: Interval) {
        self.anchors.low = self.anchors.low.max(range.low - offset);
        self.anchors.high = self.anchors.high.min(range.high - offset);
    }
}

/// The locals from which a small private array's indices follow, if they follow from nothing else
/// but constants.
fn indexing_locals(kernel: &Kernel) -> SortedSet<Local> {
    let is_small = |space: &Space| matches!(space, Space::Private(_, len) if *len <= MAX_REGISTERS);
    let mut indices: IdMap<Memory, Option<Vec<Operand>>> = kernel
        .memories
        .map(|memory| is_small(&memory.space).then(Vec::new));
    if indices.values().all(Option::is_none) {
        return SortedSet::new();
    }
    let mut ops: IdMap<Value, Option<Op>> = kernel.values.side_table(None);
    let mut sets: IdMap<Local, Vec<Operand>> = kernel.locals.map(|_| Vec::new());
    walk(&kernel.body, &mut |stmt| {
        match stmt.kind {
            StmtKind::Let(value, op) => ops[value] = Some(op),
            StmtKind::Set(local, value) => sets[local].push(value),
            _ => {}
        }
        if let Some(at) = stmt.kind.address()
            && let Some(indices) = &mut indices[at.memory]
        {
            indices.push(at.index);
        }
    });
    let sources = |indices: &Vec<Operand>| {
        let (mut pending, mut values, mut locals) =
            (indices.clone(), SortedSet::new(), SortedSet::new());
        while let Some(operand) = pending.pop() {
            match operand
                .value()
                .filter(|value| values.insert(*value))
                .and_then(|value| ops[value])
            {
                Some(Op::Get(local)) if locals.insert(local) => pending.extend(&sets[local]),
                Some(Op::Input(_)) => return None,
                Some(op) if op.is_convergent() => return None,
                Some(op)
                    if op.address().is_some_and(|at| {
                        !matches!(kernel.memories[at.memory].space, Space::Constant(..))
                    }) =>
                {
                    return None;
                }
                Some(op) => op.for_each_operand(|a| pending.push(a)),
                None => {}
            }
        }
        Some(locals)
    };
    indices
        .values()
        .flatten()
        .filter_map(sources)
        .flatten()
        .collect()
}

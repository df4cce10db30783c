//! Puts runs of float arithmetic behind a [guard], and computes them in software when it fails.
//!
//! A *region* is a run of pure statements, with up to [`MAX_OPERATIONS`] that the driver may flush.
//! They share one branch and one copy of the [software `fma`](fma), which a loop applies to each in
//! turn. For `a = fma(x, y, a); c = fma(x, z, c)`, in a loop that accumulates `a` and `c`:
//!
//! ```text
//! a1 = fma(x, y, a); c1 = fma(x, z, c)
//! if |x| < 2^-40 || |y| < 2^-40 || |z| < 2^-40 || met_tiny {
//!     if the finer test fails {
//!         for step in 0..2 { [a1, c1][step] = software_fma(x, [y, z][step], [a, c][step]) }
//!         met_tiny |= a result may not be coarse
//!     }
//! }
//! ```
//!
//! Both tests leave out `a` and `c`, which are coarse until the thread sets `met_tiny`. The
//! guard may read a result of its own region. That result may be wrong, but the first wrong
//! operation has right operands, and those fail the guard.
//!
//! A region with more than [`MAX_SAVED_ADDENDS`] accumulators branches first, and then runs one
//! path or the other, so that each accumulator takes one register.

use std::mem::take;

use super::guard::{self, FloatFacts, Need, Terms};
use super::{FloatFaults, fma};
use crate::collections::{CollectVec, MapEach, SortedMap, SortedSet};
use crate::ir::math::{Encoding, Math};
use crate::ir::{
    BinaryOp, Body, Builder, Kernel, Local, LoopHints, Op, Operand, Scalar, Span, StmtKind,
    UnaryOp, Value,
};

/// The most guarded operations in a region: one step of a matrix product with 8 x 8 sums to a
/// thread. A longer region keeps more operands in registers, and its software path is slower.
const MAX_OPERATIONS: usize = 64;

/// The most addends that are kept in registers beside their sums, so that a region can compute
/// before it branches.
const MAX_SAVED_ADDENDS: usize = 8;

/// The most statements of any kind in a region.
const MAX_STATEMENTS: usize = 256;

/// Guards every addition, subtraction, multiplication and `fma` that the driver may flush.
pub(crate) fn guard_arithmetic(kernel: Kernel, faults: FloatFaults) -> Kernel {
    let facts = FloatFacts::of(&kernel, faults);
    let (mut b, body) = Builder::rebuild(kernel);
    let met_tiny = b.local(Scalar::Bool, Some("met_tiny"));
    Pass { facts, met_tiny }.append(&mut b, body);
    b.kernel
}

struct Pass {
    facts: FloatFacts,
    /// Whether the thread has computed a result in software that may not be coarse.
    met_tiny: Local,
}

/// The needs that a region's guard tests.
#[derive(Default)]
struct Tested {
    always: Vec<(Operand, Need)>,
    /// Those that are sure to be met until the thread sets `met_tiny`.
    after_tiny: Vec<(Operand, Need)>,
}

/// A pure statement of a region.
#[derive(Clone, Copy)]
struct Member {
    value: Value,
    op: Op,
    span: Span,
}

#[derive(Default)]
struct Region {
    /// The guarded operations, and the statements that depend on them, in order.
    members: Vec<Member>,
    values: SortedSet<Value>,
    /// The guarded operations, which all have one type.
    operations: Vec<(Value, Terms)>,
    /// Assignments and stores that came among the members, and will follow them.
    deferred: Body,
}

impl Region {
    fn defines(&self, operand: Operand) -> bool {
        operand
            .value()
            .is_some_and(|value| self.values.contains(&value))
    }

    fn guards(&self, operand: Operand) -> bool {
        self.operations
            .iter()
            .any(|(value, _)| operand == (*value).into())
    }

    /// How many operations add to a value from before the region, as an accumulator does.
    fn outer_addends(&self) -> usize {
        let is_outer = |addend: &Operand| addend.value().is_some() && !self.defines(*addend);
        self.operations
            .iter()
            .map(|each| each.1.addend)
            .filter(is_outer)
            .count()
    }

    fn add(&mut self, member: Member) {
        self.values.insert(member.value);
        self.members.push(member);
    }

    /// Whether an operation that reads nothing of the region may run before all of it.
    fn may_follow(&self, op: Op) -> bool {
        let mut deferred = self.deferred.iter().map(|stmt| &stmt.kind);
        match op {
            Op::Get(local) => {
                !deferred.any(|stmt| matches!(*stmt, StmtKind::Set(to, _) if to == local))
            }
            Op::Load(at) => {
                !deferred.any(|stmt| stmt.address().is_some_and(|to| to.memory == at.memory))
            }
            _ => op.address().is_none() && !op.is_convergent(),
        }
    }

    /// The members that `operands` depend on, and the other members.
    fn split(&self, operands: impl Iterator<Item = Operand>) -> (Vec<Member>, Vec<Member>) {
        let mut needed = SortedSet::new();
        needed.extend(operands.filter_map(Operand::value));
        for member in self.members.iter().rev() {
            if needed.contains(&member.value) {
                member.op.for_each_operand(|a| needed.extend(a.value()));
            }
        }
        self.members
            .iter()
            .partition(|member| needed.contains(&member.value))
    }
}

/// Whether an operation is safe on any operands, and stays short when it is lowered.
fn is_repeatable(op: Op) -> bool {
    let is_long = matches!(
        op,
        Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..) | Op::Unary(UnaryOp::Sqrt, _)
    );
    op.is_speculatable() && !is_long
}

/// What stands for each member's value in one copy of a region.
#[derive(Default)]
struct ValueMap(SortedMap<Value, Operand>);

impl ValueMap {
    fn get(&self, operand: Operand) -> Operand {
        let copy = operand.value().and_then(|value| self.0.get(&value));
        copy.copied().unwrap_or(operand)
    }

    /// Appends a copy of each member that has none yet.
    fn append(&mut self, b: &mut Builder, members: &[Member]) {
        for &Member { value, op, span } in members {
            if !self.0.contains_key(&value) {
                let mut op = op;
                op.for_each_operand_mut(|a| *a = self.get(*a));
                b.span = span;
                self.0.insert(value, b.op(b.ty(value), op));
            }
        }
    }
}

impl Pass {
    /// Appends `body`, with each of its regions behind a guard.
    fn append(&self, b: &mut Builder, body: Body) {
        let mut region = Region::default();
        for mut stmt in body {
            let (span, mut reads_region) = (stmt.span, false);
            stmt.kind
                .for_each_operand(|a| reads_region |= region.defines(a));
            let has_room = region.members.len() < MAX_STATEMENTS;
            match stmt.kind {
                StmtKind::Let(value, op) if self.facts.guarded[value].is_some() => {
                    let first = region.operations.first();
                    if first.is_some_and(|(first, _)| b.ty(*first) != b.ty(value))
                        || region.operations.len() == MAX_OPERATIONS
                        || !has_room
                    {
                        self.close(b, take(&mut region));
                    }
                    region
                        .operations
                        .extend(self.facts.guarded[value].map(|terms| (value, terms)));
                    region.add(Member { value, op, span });
                }
                StmtKind::Let(value, op) if reads_region && has_room && is_repeatable(op) => {
                    region.add(Member { value, op, span });
                }
                StmtKind::Let(_, op) if !reads_region && region.may_follow(op) => {
                    b.kernel.body.push(stmt);
                }
                StmtKind::Set(..) | StmtKind::Store(..) if !region.members.is_empty() => {
                    region.deferred.push(stmt);
                }
                _ => {
                    self.close(b, take(&mut region));
                    for inner in stmt.kind.bodies_mut() {
                        *inner = b.body(|b| self.append(b, take(inner)));
                    }
                    b.kernel.body.push(stmt);
                }
            }
        }
        self.close(b, region);
    }

    /// Appends a region's guard and both of its paths, and then defines its values.
    fn close(&self, b: &mut Builder, mut region: Region) {
        let Some(&first) = region.members.first() else {
            return;
        };
        let f = Encoding::of(b.ty(first.value));
        let (inside, after) = region.split(region.operations.iter().map(|each| each.0.into()));
        let results: SortedMap<_, _> = (inside.iter())
            .map(|member| (member.value, b.local(b.ty(member.value), None)))
            .collect();
        let keep_results = |b: &mut Builder, mut copies: ValueMap| {
            copies.append(b, &inside);
            for member in &inside {
                b.set(results[&member.value], copies.get(member.value.into()));
            }
        };

        let needs = self.needs(f, &region);
        let mut native = ValueMap::default();
        native.append(b, &region.split(needs.iter().map(|each| each.0)).0);
        b.span = first.span;
        let tested = self.sort(&needs, &native);
        let may_fail = self.quick_test(b, f, &tested);
        let software = |b: &mut Builder| {
            let computed = self.in_software(b, f, &region, &inside);
            keep_results(b, computed);
        };
        if region.outer_addends() <= MAX_SAVED_ADDENDS {
            keep_results(b, native);
            b.when(may_fail, |b| {
                let fails = self.finer_test(b, f, &tested);
                b.when(fails, software);
            });
        } else {
            let fails = b.local(Scalar::Bool, Some("may_flush"));
            b.set(fails, false);
            b.when(may_fail, |b| {
                let is_unmet = self.finer_test(b, f, &tested);
                b.set(fails, is_unmet);
            });
            let fails = b.get(fails);
            b.branch(fails, software, |b| keep_results(b, native));
        }
        for Member { value, span, .. } in inside {
            b.span = span;
            b.push(StmtKind::Let(value, Op::Get(results[&value])));
        }
        for Member { value, op, span } in after {
            b.span = span;
            b.push(StmtKind::Let(value, op));
        }
        b.kernel.body.append(&mut region.deferred);
    }

    /// What the region's operations need, less what their own results are sure to meet.
    fn needs(&self, f: Encoding, region: &Region) -> Vec<(Operand, Need)> {
        let mut needs = Vec::new();
        for (operand, need) in region.operations.iter().flat_map(|each| each.1.needs(f)) {
            let operand = self.facts.unsigned(operand);
            let is_met = need <= Need::Coarse && region.guards(operand);
            if !is_met && !needs.contains(&(operand, need)) {
                needs.push((operand, need));
            }
        }
        needs
    }

    /// Sorts needs by when they are tested, with each operand as it is in the `native` copy.
    fn sort(&self, needs: &[(Operand, Need)], native: &ValueMap) -> Tested {
        let mut tested = Tested::default();
        for &(operand, need) in needs {
            let list = if need <= Need::Coarse && self.facts.is_coarse(operand) {
                &mut tested.after_tiny
            } else {
                &mut tested.always
            };
            list.push((native.get(operand), need));
        }
        tested
    }

    /// Whether the finer test must run.
    fn quick_test(&self, b: &mut Builder, f: Encoding, tested: &Tested) -> Operand {
        let is_small = guard::any_is_small(b, f, &tested.always);
        if tested.after_tiny.is_empty() {
            return is_small;
        }
        let met_tiny = b.get(self.met_tiny);
        b.or(is_small, met_tiny)
    }

    /// Whether the region must run in software. Every zero comes here, so this too leaves out the
    /// accumulators for as long as it can.
    fn finer_test(&self, b: &mut Builder, f: Encoding, tested: &Tested) -> Operand {
        let is_unmet = guard::any_is_unmet(b, f, &tested.always);
        if tested.after_tiny.is_empty() {
            return is_unmet;
        }
        let fails = b.local(Scalar::Bool, None);
        b.set(fails, is_unmet);
        let met_tiny = b.get(self.met_tiny);
        b.when(met_tiny, |b| {
            let has_fine_sum = guard::any_is_unmet(b, f, &tested.after_tiny);
            let either = b.or(is_unmet, has_fine_sum);
            b.set(fails, either);
        });
        b.get(fails)
    }

    /// Computes the guarded operations one after another, and returns their results.
    ///
    /// Each operation has a local for its result. If its addend comes from outside the region, the
    /// local holds that until then, so an accumulator needs no second register.
    fn in_software(
        &self,
        b: &mut Builder,
        f: Encoding,
        region: &Region,
        members: &[Member],
    ) -> ValueMap {
        let operations = &region.operations;
        let slots: Vec<_> = operations
            .iter()
            .map(|_| b.local(f.float, None))
            .collect_vec();
        let mut operands = Vec::new();
        for (&(value, terms), &slot) in operations.iter().zip(&slots) {
            let mut addend = terms.addend;
            if addend.value().is_some() && !region.defines(addend) {
                let first = self.exactly(b, f, addend, &ValueMap::default());
                b.set(slot, first);
                addend = value.into();
            }
            operands.push([terms.factors[0], terms.factors[1], addend]);
        }
        let read_slots = |b: &mut Builder| {
            let pairs = operations.iter().zip(&slots);
            ValueMap(pairs.map(|(each, slot)| (each.0, b.get(*slot))).collect())
        };
        let compute = |b: &mut Builder, step: Operand| {
            let mut copies = read_slots(b);
            copies.append(b, members);
            let chosen = [0, 1, 2].map_each(|position| {
                let mut chosen = self.exactly(b, f, operands[0][position], &copies);
                for (later, pair) in (1u32..).zip(operands.windows(2)) {
                    if pair[0][position] != pair[1][position] {
                        let next = self.exactly(b, f, pair[1][position], &copies);
                        let is_reached = b.ge(step, later);
                        chosen = b.select(is_reached, next, chosen);
                    }
                }
                chosen
            });
            let result = fma::in_integers(b, chosen);
            for (position, &slot) in (0u32..).zip(&slots) {
                let (is_due, held) = (b.equal(step, position), b.get(slot));
                let held = b.select(is_due, result, held);
                b.set(slot, held);
            }
            let is_tiny = guard::any_is_unmet(b, f, &[(result, Need::Coarse)]);
            let met_tiny = b.get(self.met_tiny);
            let met_tiny = b.or(met_tiny, is_tiny);
            b.set(self.met_tiny, met_tiny);
        };
        count_to(b, operations.len() as u32, compute);
        read_slots(b)
    }

    /// An operand's copy, with any negation done on its bits.
    fn exactly(
        &self,
        b: &mut Builder,
        f: Encoding,
        operand: Operand,
        copies: &ValueMap,
    ) -> Operand {
        let unsigned = self.facts.unsigned(operand);
        if unsigned == operand {
            return copies.get(operand);
        }
        let bits = b.bitcast(copies.get(unsigned), f.uint);
        let bits = b.xor(bits, f.int(f.sign));
        b.bitcast(bits, f.float)
    }
}

/// Appends one copy of `body`, which runs for each step from 0 to `steps - 1`.
fn count_to(b: &mut Builder, steps: u32, body: impl FnOnce(&mut Builder, Operand)) {
    if steps == 1 {
        return body(b, 0u32.into());
    }
    let counter = b.local(Scalar::U32, Some("step"));
    b.set(counter, 0u32);
    b.repeat(LoopHints::ROLLED, |b, done| {
        let step = b.get(counter);
        body(b, step);
        let next = b.add(step, 1u32);
        b.set(counter, next);
        let is_last = b.equal(next, steps);
        b.break_if(is_last, done);
    });
}

//! Solves a 64-bit check for the word that it tests, so that the check is one 32-bit comparison.
//!
//! ```text
//! check id * 128 + t < len   =>   check id < max(len - t + 127, 0) / 128
//! ```
//!
//! The threshold leaves its loop, or is a constant. The new test is exact: it is built only if
//! ranges show that no sum in the old one wraps. The check's message keeps its 64-bit arguments,
//! which [`sink`](super::sink) moves to the way to a fault.

use crate::analysis::{Integers, Interval};
use crate::ir::math::Math;
use crate::ir::{
    BinaryOp, Builder, CompareOp, Const, Input, Kernel, Op, Operand, Scalar, StmtKind, Value,
};
use crate::opt::bounds::has_checks;
use crate::opt::{licm, simplify};
use crate::transform::rewrite;

/// How many operations deep a side of a comparison is taken apart.
const MAX_DEPTH: u32 = 4;

/// No term is further from zero than this, so their sum fits in an `i64`.
const MAX_TERM: i128 = 1 << 56;

pub(super) fn run(kernel: Kernel) -> Kernel {
    if !has_checks(&kernel.body) {
        return kernel;
    }
    let integers = Integers::of(&kernel);
    let mut has_changed = false;
    let kernel = rewrite::statements(kernel, |b, stmt| {
        if let StmtKind::Check(test, ..) = stmt
            && let Some(room) = Room::of(&integers, *test)
            && let Some(narrow) = room.test(b)
        {
            *test = narrow;
            has_changed = true;
        }
        None
    });
    if has_changed {
        simplify(licm::invariants(kernel))
    } else {
        kernel
    }
}

/// A sum that is not negative exactly if a test holds.
struct Room<'a> {
    integers: &'a Integers,
    test: Value,
    constant: i128,
    /// Values and their factors. These cost nothing to keep from one iteration to the next.
    steady: Vec<(Operand, i128)>,
    others: Vec<(Operand, i128)>,
}

impl<'a> Room<'a> {
    fn of(integers: &'a Integers, test: Operand) -> Option<Self> {
        let (low, gap, high) = match integers.op(test)? {
            Op::Compare(CompareOp::Lt, a, b) | Op::Compare(CompareOp::Gt, b, a) => (a, 1, b),
            Op::Compare(CompareOp::Le, a, b) | Op::Compare(CompareOp::Ge, b, a) => (a, 0, b),
            _ => return None,
        };
        if integers.ty(low) != Scalar::U64 {
            return None;
        }
        let mut room = Self {
            integers,
            test: test.value()?,
            constant: -gap,
            steady: Vec::new(),
            others: Vec::new(),
        };
        room.add(high, 1, MAX_DEPTH)?;
        room.add(low, -1, MAX_DEPTH)?;
        Some(room)
    }

    fn range(&self, operand: Operand) -> Interval {
        self.integers.range_at(self.test, operand)
    }

    fn add(&mut self, operand: Operand, factor: i128, depth: u32) -> Option<()> {
        if factor.abs() > MAX_TERM || self.range(operand).high * factor.abs() > MAX_TERM {
            return None;
        }
        let Operand::Value(value) = operand else {
            self.constant += operand.constant()?.int() * factor;
            return Some(());
        };
        // An operation on terms that are this small can wrap only below zero, and would then have a
        // range that is too large.
        match self.integers.op(operand).filter(|_| depth > 0) {
            _ if self.is_steady(value) => self.steady.push((operand, factor)),
            Some(Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b)) => {
                let sign = if op == BinaryOp::Add { 1 } else { -1 };
                self.add(a, factor, depth - 1)?;
                self.add(b, sign * factor, depth - 1)?;
            }
            Some(Op::Binary(BinaryOp::Mul, a, Operand::Const(by))) => {
                self.add(a, factor * by.int(), depth - 1)?;
            }
            Some(Op::Binary(BinaryOp::Shl, a, Operand::Const(count))) => {
                self.add(a, factor << (count.bits() % 64), depth - 1)?;
            }
            _ => self.others.push((operand, factor)),
        }
        Some(())
    }

    /// Whether a value is a length or an id, or comes from before the test's loop.
    fn is_steady(&self, value: Value) -> bool {
        let integers = self.integers;
        if let Some(Op::Cast(word)) = integers.op(value.into())
            && let Some(Op::Input(Input::Len(_) | Input::ThreadId(_) | Input::BlockId(_))) =
                integers.op(word)
        {
            return true;
        }
        let head = integers.loop_around(self.test);
        head.is_some_and(|head| integers.is_in_scope(value.into(), head.steps.start))
    }

    /// The test on a word, if the sum is `steady - factor * word`.
    fn test(&self, b: &mut Builder) -> Option<Operand> {
        let &[(word, factor)] = &self.others[..] else {
            return None;
        };
        let factor = -factor;
        let mut most = self.constant + factor;
        for &(value, times) in &self.steady {
            most += self.range(value).times(Interval::new(times, times)).high;
        }
        let word_max = i128::from(u32::MAX);
        if factor < 2 || self.range(word).high > word_max || most / factor > word_max {
            return None;
        }
        let number = |value| Const::number(Scalar::I64, value);
        let mut sum = number(self.constant + factor).into();
        for &(value, times) in &self.steady {
            let value = b.cast(value, Scalar::I64);
            let term = b.mul(value, number(times));
            sum = b.add(term, sum);
        }
        let sum = b.at_least(sum, number(0));
        let sum = b.cast(sum, Scalar::U64);
        let threshold = b.div(sum, Const::number(Scalar::U64, factor));
        let (word, threshold) = (b.cast(word, Scalar::U32), b.cast(threshold, Scalar::U32));
        Some(b.lt(word, threshold))
    }
}

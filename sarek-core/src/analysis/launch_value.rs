//! Integers that depend only on a launch's arguments, in a form that the host can evaluate.
//!
//! ```text
//! %0 u64 = arg p2 0;  %1 u64 = mul %0 3u64;  %2 u32 = cast %1      %2 is such a value
//! ```

use super::Ssa;
use crate::ids::Id;
use crate::ir::{Builder, Const, Input, Op, Operand, Scalar, Value};

/// The most operations that a value may take.
const MAX_STEPS: usize = 16;

/// A pure function of a launch's lengths and by-value arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaunchValue {
    /// Each step defines the value that has its position as number.
    steps: Vec<(Scalar, Op)>,
    result: Operand,
}

impl LaunchValue {
    /// What computes `operand`, if that is such a function and is short.
    pub(crate) fn of(ssa: &Ssa, operand: Operand) -> Option<Self> {
        let mut steps = Vec::new();
        let result = gather(ssa, operand, &mut steps, MAX_STEPS)?;
        Some(Self { steps, result })
    }

    /// Appends the operations that compute it.
    pub(crate) fn emit(&self, b: &mut Builder) -> Operand {
        let mut values = Vec::new();
        let known = |values: &[Operand], a: Operand| a.value().map_or(a, |a| values[a.index()]);
        for &(ty, mut op) in &self.steps {
            op.for_each_operand_mut(|a| *a = known(&values, *a));
            values.push(b.op(ty, op));
        }
        known(&values, self.result)
    }

    /// Its bits, given each input's. It has none if it divides by zero.
    pub fn evaluate(&self, read: &dyn Fn(Input) -> u64) -> Option<u64> {
        let mut values = [None; MAX_STEPS];
        let known = |values: &[Option<Const>], operand| match operand {
            Operand::Const(constant) => Some(constant),
            Operand::Value(value) => values[value.index()],
        };
        for (position, &(ty, op)) in self.steps.iter().enumerate() {
            values[position] = match op {
                Op::Input(input) => Some(Const::new(ty, read(input))),
                _ => op.eval(ty, |operand| known(&values, operand)),
            };
        }
        known(&values, self.result).map(Const::bits)
    }
}

/// Appends the steps that compute `operand`, and gives what stands for it among them.
fn gather(
    ssa: &Ssa,
    operand: Operand,
    steps: &mut Vec<(Scalar, Op)>,
    depth: usize,
) -> Option<Operand> {
    if operand.constant().is_some() {
        return Some(operand);
    }
    let mut op = ssa.op(operand).filter(|_| depth > 0)?;
    let mut is_known = matches!(
        op,
        Op::Input(Input::Arg(..) | Input::Len(_))
            | Op::Unary(..)
            | Op::Binary(..)
            | Op::Compare(..)
            | Op::Select(..)
            | Op::Cast(_)
            | Op::Bitcast(_)
    ) && !ssa.ty(operand).is_float();
    op.for_each_operand_mut(|input| {
        match is_known.then(|| gather(ssa, *input, steps, depth - 1)) {
            Some(Some(step)) => *input = step,
            _ => is_known = false,
        }
    });
    if !is_known || steps.len() == MAX_STEPS {
        return None;
    }
    steps.push((ssa.ty(operand), op));
    Some(Value::new(steps.len() - 1).into())
}

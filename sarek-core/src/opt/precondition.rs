//! The condition under which a launch may run a kernel's unchecked variant, and its wording.

use super::KnownInputs;
use crate::analysis::Ssa;
use crate::collections::CollectVec;
use crate::ids::Id;
use crate::ir::{
    BinaryOp, CompareOp, Const, Input, Kernel, Op, Operand, Scalar, StmtKind, UnaryOp,
};
use crate::verify::{self, Verified};
use crate::{layout, text};

/// A condition on a launch's grid, lengths and arguments. It is held as a kernel of straight-line
/// arithmetic, with one check for each of its terms.
#[derive(Clone, Debug)]
pub struct Precondition(pub(super) Verified);

impl Precondition {
    /// The precondition as text.
    pub fn print(&self) -> String {
        text::print(&self.0)
    }

    /// Reads what [`Precondition::print`] wrote.
    pub fn parse(text: &str) -> Result<Self, verify::ParseError> {
        verify::parse(text).map(Self)
    }

    /// The inputs that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.0.body.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Let(_, Op::Input(input)) => Some(input),
            _ => None,
        })
    }

    /// Whether it holds, given the bits of each of its [inputs](Precondition::inputs) in order.
    /// Once `scratch` has grown, this allocates nothing.
    pub fn holds(&self, inputs: &[u64], scratch: &mut Vec<Const>) -> bool {
        self.false_term(inputs, scratch).is_none()
    }

    /// Whether it reads only known inputs, and holds for them.
    pub(super) fn always_holds(&self, known: &KnownInputs) -> bool {
        let bits = self.inputs().map(|input| known.get(&input).copied());
        let bits: Option<Vec<u64>> = bits.collect();
        bits.is_some_and(|bits| self.holds(&bits, &mut Vec::new()))
    }

    /// Each term in the names of the kernel's parameters, such as `n * n <= a.len()`.
    pub fn terms(&self) -> Vec<String> {
        let mut wording = Wording::new(&self.0);
        let tests = self.0.body.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Check(test, ..) => Some(test),
            _ => None,
        });
        tests.map(|test| wording.term(test)).collect_vec()
    }

    /// Says why it does not [hold](Precondition::holds) for these inputs, as in
    /// "`n <= y.len()` is false for n = 9, y.len() = 4".
    pub fn failure(&self, inputs: &[u64]) -> Option<String> {
        let mut values = Vec::new();
        let test = self.false_term(inputs, &mut values)?;
        let mut wording = Wording::new(&self.0);
        let mut text = format!("`{}` is false", wording.term(test));
        for (at, (name, input)) in wording.inputs.iter().enumerate() {
            let separator = if at == 0 { " for" } else { "," };
            text += &format!("{separator} {name} = {}", values[*input].int());
        }
        Some(text)
    }

    /// The test of the first term that fails. `values` gets each value that comes before it.
    fn false_term(&self, inputs: &[u64], values: &mut Vec<Const>) -> Option<Operand> {
        let kernel: &Kernel = &self.0;
        let mut inputs = inputs.iter();
        values.resize(kernel.values.len(), false.into());
        for stmt in &kernel.body {
            let known = |a: Operand| a.constant().or(a.value().map(|a| values[a.index()]));
            match stmt.kind {
                StmtKind::Let(value, op) => {
                    let ty = kernel.values[value].ty;
                    let result = match op {
                        Op::Input(_) => inputs.next().map(|bits| Const::new(ty, *bits)),
                        _ => op.eval(ty, known),
                    };
                    let Some(result) = result else {
                        return Some(false.into());
                    };
                    values[value.index()] = result;
                }
                StmtKind::Check(test, ..) if known(test) == Some(true.into()) => {}
                StmtKind::Check(test, ..) => return Some(test),
                _ => return Some(false.into()),
            }
        }
        None
    }
}

/// How tightly an expression binds, as in Rust.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Either,
    Both,
    Comparison,
    Bits,
    Sum,
    Product,
    Atom,
}

/// How many operations of a term are spelled. Its values may be shared, so there can be very many.
const MAX_OPERATIONS: u32 = 200;

/// Spells terms as Rust, but without their casts between integers.
struct Wording<'k> {
    kernel: &'k Kernel,
    ssa: Ssa,
    operations_left: u32,
    /// The name of each input that has been spelled, and its value's number.
    inputs: Vec<(String, usize)>,
}

impl<'k> Wording<'k> {
    fn new(kernel: &'k Kernel) -> Self {
        Self {
            kernel,
            ssa: Ssa::of(kernel),
            operations_left: 0,
            inputs: Vec::new(),
        }
    }

    fn term(&mut self, test: Operand) -> String {
        self.operations_left = MAX_OPERATIONS;
        match self.ssa.op(test) {
            Some(Op::Compare(CompareOp::Le, Operand::Const(least), a)) => {
                match (least.int(), self.ssa.op(a)) {
                    (0, _) => self.is_natural(a, Binding::Either),
                    (1, Some(Op::Cast(flag))) if self.ssa.ty(flag) == Scalar::Bool => {
                        self.spell(flag, Binding::Either)
                    }
                    _ => self.spell(test, Binding::Either),
                }
            }
            // A signed argument is compared with its ceiling as an unsigned one.
            Some(Op::Compare(CompareOp::Le, a, Operand::Const(most)))
                if !most.ty().is_signed() && self.ssa.op(a).is_some_and(is_cast) =>
            {
                format!("0 <= {}", self.spell(test, Binding::Either))
            }
            _ => self.spell(test, Binding::Either),
        }
    }

    /// Says that a number is not negative. A maximum is not if either of its operands is not.
    fn is_natural(&mut self, number: Operand, context: Binding) -> String {
        let (a, b, symbol, binding) = match self.ssa.op(number) {
            Some(Op::Binary(BinaryOp::Max, a, b)) => (a, b, "||", Binding::Either),
            Some(Op::Binary(BinaryOp::Min, a, b)) => (a, b, "&&", Binding::Both),
            Some(Op::Binary(BinaryOp::Sub, a, b)) => {
                let [a, b] = [a, b].map(|side| self.spell(side, Binding::Bits));
                return format!("{b} <= {a}");
            }
            _ => return format!("0 <= {}", self.spell(number, Binding::Bits)),
        };
        let [a, b] = [a, b].map(|side| self.is_natural(side, binding));
        bracketed(format!("{a} {symbol} {b}"), binding, context)
    }

    fn spell(&mut self, operand: Operand, context: Binding) -> String {
        let value = match operand {
            Operand::Const(constant) if constant.ty() == Scalar::Bool => {
                return constant.is_true().to_string();
            }
            Operand::Const(constant) => return constant.int().to_string(),
            Operand::Value(value) => value,
        };
        self.operations_left = self.operations_left.saturating_sub(1);
        let (name, operands) = match self.ssa.op(operand).filter(|_| self.operations_left > 0) {
            Some(Op::Input(input)) => {
                let entry = (self.name(input), value.index());
                if !self.inputs.contains(&entry) {
                    self.inputs.push(entry.clone());
                }
                return entry.0;
            }
            Some(Op::Cast(a) | Op::Bitcast(a)) => return self.spell(a, context),
            Some(Op::Compare(op, a, b)) => {
                let [a, b] = [a, b].map(|side| self.spell(side, Binding::Bits));
                let text = format!("{a} {} {b}", op.symbol());
                return bracketed(text, Binding::Comparison, context);
            }
            Some(Op::Binary(BinaryOp::Sub, Operand::Const(zero), a)) if zero.int() == 0 => {
                return self.negated(a, context);
            }
            // A quotient that is rounded down has a correction taken off it.
            Some(Op::Binary(BinaryOp::Sub, quotient, correction))
                if self.is_correction(correction) =>
            {
                return self.spell(quotient, context);
            }
            Some(Op::Binary(op, a, b)) => match infix(op, self.ssa.ty(a)) {
                Some((symbol, binding, [left, right])) => {
                    let (a, b) = (self.spell(a, left), self.spell(b, right));
                    return bracketed(format!("{a} {symbol} {b}"), binding, context);
                }
                None => (op.name(), vec![a, b]),
            },
            Some(Op::Unary(UnaryOp::Neg, a)) => return self.negated(a, context),
            Some(Op::Unary(UnaryOp::Not, a)) => {
                return format!("!{}", self.spell(a, Binding::Atom));
            }
            Some(Op::Unary(op, a)) => (op.name(), vec![a]),
            Some(Op::Select(test, a, b)) => ("select", vec![test, a, b]),
            _ => return "...".to_owned(),
        };
        let operands = operands.into_iter().map(|a| self.spell(a, Binding::Either));
        format!("{name}({})", operands.collect_vec().join(", "))
    }

    fn is_correction(&self, operand: Operand) -> bool {
        let Some(Op::Cast(test)) = self.ssa.op(operand) else {
            return false;
        };
        matches!(self.ssa.op(test), Some(Op::Compare(_, a, _)) if self.ssa.ty(a) == Scalar::I64)
    }

    fn negated(&mut self, number: Operand, context: Binding) -> String {
        match self.ssa.op(number) {
            Some(Op::Binary(op @ (BinaryOp::Min | BinaryOp::Max), a, b)) => {
                let name = if op == BinaryOp::Min { "max" } else { "min" };
                let [a, b] = [a, b].map(|side| self.negated(side, Binding::Either));
                format!("{name}({a}, {b})")
            }
            Some(Op::Binary(BinaryOp::Sub, a, b)) if !self.is_correction(b) => {
                let (b, a) = (self.spell(b, Binding::Sum), self.spell(a, Binding::Product));
                bracketed(format!("{b} - {a}"), Binding::Sum, context)
            }
            _ => format!("-{}", self.spell(number, Binding::Atom)),
        }
    }

    fn name(&self, input: Input) -> String {
        let params = &self.kernel.signature.params;
        match input {
            Input::Len(param) => format!("{}.len()", params[param].name),
            Input::Arg(param, _) if layout::leaf_count(&params[param].ty) == 1 => {
                params[param].name.clone()
            }
            Input::Arg(param, leaf) => format!("{}.{leaf}", params[param].name),
            Input::GridDim(axis) => format!("grid_dim().{}", ["x", "y", "z"][axis as usize]),
            other => format!("{other:?}"),
        }
    }
}

fn is_cast(op: Op) -> bool {
    matches!(op, Op::Cast(_))
}

/// An operator's symbol, how it binds, and how its operands must.
fn infix(op: BinaryOp, ty: Scalar) -> Option<(&'static str, Binding, [Binding; 2])> {
    use Binding::*;
    Some(match op {
        BinaryOp::Or if ty == Scalar::Bool => ("||", Either, [Either; 2]),
        BinaryOp::And if ty == Scalar::Bool => ("&&", Both, [Both; 2]),
        BinaryOp::Add => ("+", Sum, [Sum; 2]),
        BinaryOp::Sub => ("-", Sum, [Sum, Product]),
        BinaryOp::Mul => ("*", Product, [Product, Atom]),
        BinaryOp::Div => ("/", Product, [Product, Atom]),
        BinaryOp::Rem => ("%", Product, [Product, Atom]),
        BinaryOp::And => ("&", Bits, [Atom; 2]),
        BinaryOp::Or => ("|", Bits, [Atom; 2]),
        BinaryOp::Xor => ("^", Bits, [Atom; 2]),
        BinaryOp::Shl => ("<<", Bits, [Atom; 2]),
        BinaryOp::Shr => (">>", Bits, [Atom; 2]),
        _ => return None,
    })
}

fn bracketed(text: String, binding: Binding, context: Binding) -> String {
    if binding < context {
        format!("({text})")
    } else {
        text
    }
}

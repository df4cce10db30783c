//! What an atom's own operation says of it: `a / b` is a `q` with `q * b <= a < q * b + b`.
//!
//! A true bound can still be far from any value that the program means. `i / d` is at most `i`, but
//! a buffer that it indexes is seldom as long as that. A condition that came from such a *loose*
//! bound would fail in ordinary launches, so loose bounds serve only in proofs that add none.

use super::divisions::Division;
use super::model::{Conditional, Meaning, Model};
use crate::analysis::{Atom, Poly};
use crate::ir::{BinaryOp, Const, Input, Op, Operand, Scalar, UnaryOp};

/// A constant bound that is further from zero than this is not what keeps an index in range.
const MAX_DELIBERATE: i128 = 1 << 24;

/// The constant that bounds an atom from below, or else from above, unless that is loose.
pub(super) fn constant_bound(model: &Model, atom: Atom, from_below: bool) -> Option<i128> {
    let range = model.range(&Poly::atom(atom));
    let bound = if from_below { range.low } else { range.high };
    let is_loose = match *model.meaning(atom) {
        _ if bound == 0 => false,
        Meaning::Value(value) => match model.integers.op(value.into()) {
            // These depend on the device, and a program sizes its buffers for the one that it has.
            Some(Op::Input(Input::Subgroup(_))) => !from_below,
            Some(Op::Load(_)) => true,
            // The count is usually large where the operand is small.
            Some(Op::Binary(BinaryOp::Shl | BinaryOp::Shr, a, Operand::Value(_))) => {
                !from_below && a.value().is_some()
            }
            _ => bound == Const::max(model.integers.ty(value.into())).int(),
        },
        Meaning::Input(Input::ThreadId(_)) | Meaning::Quotient(_) | Meaning::Remainder(_) => false,
        _ => !from_below,
    };
    (!is_loose && bound.abs() < MAX_DELIBERATE).then_some(bound)
}

/// The facts that an atom's operation gives, with the loose ones if `loose`.
pub(super) fn facts(model: &mut Model, atom: Atom, loose: bool) -> Vec<Conditional> {
    let mut bounds = Bounds {
        itself: Poly::atom(atom),
        facts: Vec::new(),
    };
    match *model.meaning(atom) {
        Meaning::Input(Input::BlockId(axis)) => {
            bounds.at_most(model.input(Input::GridDim(axis)).plus(-1).into());
        }
        Meaning::Quotient(at) | Meaning::Remainder(at) => {
            let Division {
                dividend,
                floors,
                quotient,
                ..
            } = model.divisions.all[at];
            let poly = model.divisions.all[at].divisor.clone();
            let needs = vec![poly.clone()];
            let divisor = Conditional { poly, needs };
            match (atom == quotient, floors) {
                (true, true) => drop(bounds.quotient(model.exact(dividend), divisor)),
                (true, false) => bounds.truncated(natural(model, dividend), divisor, loose),
                (false, _) => bounds.remainder(natural(model, dividend), divisor, loose || floors),
            }
        }
        Meaning::Value(value) => match model.integers.op(value.into()) {
            Some(Op::Binary(op, a, b)) => bounds.binary(model, op, a, b, loose),
            Some(Op::Cast(a)) if model.is_widening(a, model.integers.ty(value.into())) => {
                bounds.at_most(natural(model, a));
                bounds.at_least(natural(model, a));
            }
            _ => {}
        },
        _ => {}
    }
    // To know that an unsigned atom is natural is no news.
    bounds.facts.retain(|fact| model.range(&fact.poly).low < 0);
    bounds.facts
}

/// The exact form of an integer, which must not be negative.
pub(super) fn natural(model: &mut Model, operand: Operand) -> Conditional {
    let mut form = model.exact(operand);
    form.needs.push(form.poly.clone());
    form
}

struct Bounds {
    itself: Poly,
    facts: Vec<Conditional>,
}

impl Bounds {
    fn add(&mut self, poly: Option<Poly>, needs: Vec<Poly>) {
        self.facts
            .extend(poly.map(|poly| Conditional { poly, needs }));
    }

    fn at_most(&mut self, bound: Conditional) {
        self.add(bound.poly.sub(&self.itself), bound.needs);
    }

    fn at_least(&mut self, bound: Conditional) {
        self.add(self.itself.sub(&bound.poly), bound.needs);
    }

    /// The atom is a quotient, rounded down, by a positive divisor.
    fn quotient(&mut self, dividend: Conditional, divisor: Conditional) -> Option<()> {
        let remainder = dividend.poly.sub(&self.itself.mul(&divisor.poly)?)?;
        let needs = [dividend.needs, divisor.needs].concat();
        self.add(divisor.poly.plus(-1).sub(&remainder), needs.clone());
        self.add(Some(remainder), needs);
        Some(())
    }

    /// The atom is a quotient of natural numbers.
    fn truncated(&mut self, dividend: Conditional, divisor: Conditional, loose: bool) {
        let needs = [&dividend.needs[..], &divisor.needs].concat();
        if divisor.poly.as_constant().is_none() {
            self.add(Some(self.itself.clone()), needs.clone());
            if loose {
                self.add(dividend.poly.sub(&self.itself), needs);
            }
        }
        self.quotient(dividend, divisor);
    }

    /// The atom is a remainder. Each fact needs only one of the operands to be natural.
    fn remainder(&mut self, dividend: Conditional, divisor: Conditional, loose: bool) {
        if divisor.poly.as_constant().is_none() {
            let most = divisor.poly.plus(-1);
            self.add(most.sub(&self.itself), divisor.needs.clone());
            self.add(most.add(&self.itself), divisor.needs);
        }
        self.add(Some(self.itself.clone()), dividend.needs.clone());
        if loose {
            self.at_most(dividend);
        }
    }

    fn binary(&mut self, model: &mut Model, op: BinaryOp, a: Operand, b: Operand, loose: bool) {
        let ty = model.integers.ty(a);
        match op {
            BinaryOp::Div => self.truncated(natural(model, a), natural(model, b), loose),
            BinaryOp::Shr => match model.power(b, ty) {
                Some(power) => {
                    if ty == Scalar::U32 && is_scrambled(model, a) {
                        let most = Poly::constant(u32::MAX.into());
                        let room = self.itself.mul(&power).and_then(|all| most.sub(&all));
                        self.add(room, Vec::new());
                    }
                    self.quotient(model.exact(a), power.into());
                }
                None if loose => self.at_most(natural(model, a)),
                None => {}
            },
            BinaryOp::Rem => self.remainder(natural(model, a), natural(model, b), loose),
            BinaryOp::And if loose || model.is_fixed(a) || model.is_fixed(b) => {
                for operand in [b, a] {
                    if operand.value().is_some() {
                        self.at_most(natural(model, operand));
                    }
                }
            }
            // Where both operands vary, the mask is usually written as one less than a power of two.
            BinaryOp::And => {
                for operand in [b, a] {
                    if let Some(Op::Binary(BinaryOp::Sub, ..)) = model.integers.op(operand) {
                        self.at_most(natural(model, operand));
                    }
                }
            }
            BinaryOp::Or | BinaryOp::Xor => {
                let (a, b) = (natural(model, a), natural(model, b));
                let needs = [a.needs, b.needs].concat();
                let sum = a.poly.add(&b.poly);
                self.add(sum.and_then(|sum| sum.sub(&self.itself)), needs.clone());
                if op == BinaryOp::Or {
                    self.add(self.itself.sub(&a.poly), needs.clone());
                    self.add(self.itself.sub(&b.poly), needs);
                }
            }
            BinaryOp::Min => {
                self.at_most(model.exact(a));
                self.at_most(model.exact(b));
            }
            BinaryOp::Max => {
                let (a, b) = (model.exact(a), model.exact(b));
                // The greater of `k` and `-k` is a magnitude.
                if a.poly == b.poly.clone().negated() {
                    self.add(Some(self.itself.clone()), [&a.needs[..], &b.needs].concat());
                }
                self.at_least(a);
                self.at_least(b);
            }
            _ => {}
        }
    }
}

/// Whether an integer is made to fill all of its bits, as a hash or a reversed index is.
fn is_scrambled(model: &Model, operand: Operand) -> bool {
    match model.integers.op(operand) {
        Some(Op::Unary(UnaryOp::ReverseBits, _)) => true,
        Some(Op::Binary(BinaryOp::Mul, _, Operand::Const(factor))) => factor.int() > MAX_DELIBERATE,
        _ => false,
    }
}

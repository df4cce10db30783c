//! Decides when flushing cannot change a sum, a product or a fused multiply-add.
//!
//! Each of those is `x * y + z` for some [`Terms`]. Call a float *coarse* if it is a whole multiple
//! of the least normal number, 2^-126 for `f32`, or is not finite. A coarse float is not subnormal,
//! and rounding keeps a number coarse. So the instruction is right, and its result is coarse, if:
//!
//! - `x` and `y` are not subnormal, and `x * y` and `z` are coarse. A float has 24 significant
//!   bits, so that holds if `x * y` is zero or at least 2^-80, and `z` is zero or at least 2^-103;
//!   or
//! - `x` and `y` are not subnormal, and `z` is a constant of at least 2^-76, as in a polynomial. A
//!   product that is large enough to cancel such a `z` is coarse itself.
//!
//! In a chain of sums, such as a dot product, only the factors are therefore tested.

use super::FloatFaults;
use crate::ids::IdMap;
use crate::ir::math::{Encoding, Math};
use crate::ir::{
    BinaryOp, Builder, Const, Kernel, Local, Op, Operand, Scalar, StmtKind, Subnormals, UnaryOp,
    Value, walk,
};

/// An operation as `factors[0] * factors[1] + addend`.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    pub factors: [Operand; 2],
    pub addend: Operand,
}

/// What an operand must be for its operation to be right, from the weakest need to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    NotSubnormal,
    Coarse,
    /// Not subnormal, and giving a coarse product. It is the factor at this position.
    Factor(usize),
}

impl Need {
    /// The bits of a magnitude from which on an operand meets the need, whatever the others are.
    fn enough(self, f: Encoding) -> u64 {
        let exponent = match self {
            Self::NotSubnormal => 1,
            Self::Coarse => 1 + f.fraction_bits,
            Self::Factor(_) => f.bias.div_ceil(2) + f.fraction_bits,
        };
        u64::from(exponent) * f.unit
    }
}

/// The bits of a constant's magnitude.
fn size(operand: Operand) -> Option<u64> {
    let constant = operand.constant()?;
    Some(constant.bits() & !Encoding::of(constant.ty()).sign)
}

impl Terms {
    /// The terms of an operation on `ty`, if the driver flushes it.
    fn of(faults: FloatFaults, ty: Scalar, op: Op) -> Option<Self> {
        let faults = faults.of(ty);
        let negated = |constant| Operand::from(UnaryOp::Neg.eval(constant));
        let (one, zero) = (Const::number(ty, 1), Const::zero(ty));
        let (factors, addend) = match op {
            Op::Fma(x, y, z, Subnormals::Kept) if faults.flushes_fma => ([x, y], z),
            Op::Binary(BinaryOp::Mul, x, y) if faults.flushes_mul => ([x, y], negated(zero)),
            Op::Binary(op, x, y) if faults.flushes_add => match (op, y) {
                (BinaryOp::Add, Operand::Const(_)) => ([x, one.into()], y),
                (BinaryOp::Sub, Operand::Const(y)) => ([x, one.into()], negated(y)),
                (BinaryOp::Add, _) => ([y, one.into()], x),
                (BinaryOp::Sub, _) => ([y, negated(one)], x),
                _ => return None,
            },
            _ => return None,
        };
        Some(Self { factors, addend })
    }

    /// What each operand must be. It is empty if the operation is always right.
    pub fn needs(self, f: Encoding) -> Vec<(Operand, Need)> {
        let Self { factors, addend } = self;
        let [x, y] = factors;
        let large = u64::from(2 * f.fraction_bits + 5) * f.unit;
        if size(addend).is_some_and(|size| size >= large) {
            // A subnormal times this is less than a quarter of the addend's last place.
            let modest = f.unit..=f.one + u64::from(f.fraction_bits) * f.unit;
            let is_modest = |factor| size(factor).is_some_and(|size| modest.contains(&size));
            if is_modest(x) || is_modest(y) {
                return Vec::new();
            }
            return vec![(x, Need::NotSubnormal), (y, Need::NotSubnormal)];
        }
        let mut needs = if size(y) == Some(f.one) {
            vec![(x, Need::Coarse)]
        } else {
            vec![(x, Need::Factor(0)), (y, Need::Factor(1))]
        };
        if size(addend) != Some(0) {
            needs.push((addend, Need::Coarse));
        }
        needs
    }
}

/// What is known of a kernel's floats.
pub(super) struct FloatFacts {
    /// The terms of each operation that needs a guard.
    pub guarded: IdMap<Value, Option<Terms>>,
    /// The operand of each negation.
    pub negates: IdMap<Value, Option<Operand>>,
    /// The values that are coarse as long as every guarded result so far has been.
    coarse: IdMap<Value, bool>,
}

impl FloatFacts {
    pub fn of(kernel: &Kernel, faults: FloatFaults) -> Self {
        let mut facts = Self {
            guarded: kernel.values.side_table(None),
            negates: kernel.values.side_table(None),
            coarse: kernel.values.side_table(false),
        };
        // Every local starts as zero. Assume that it stays coarse, until a store says otherwise.
        let mut coarse_locals: IdMap<Local, bool> = kernel.locals.map(|local| local.ty.is_float());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            walk(&kernel.body, &mut |stmt| match stmt.kind {
                StmtKind::Let(value, op) if kernel.values[value].ty.is_float() => {
                    let ty = kernel.values[value].ty;
                    let terms = Terms::of(faults, ty, op);
                    let has_needs = |terms: &Terms| !terms.needs(Encoding::of(ty)).is_empty();
                    facts.guarded[value] = terms.filter(has_needs);
                    facts.coarse[value] = match op {
                        Op::Get(local) => coarse_locals[local],
                        Op::Select(_, x, y) => facts.is_coarse(x) && facts.is_coarse(y),
                        Op::Cast(a) => kernel.ty(a).is_int(),
                        Op::Unary(UnaryOp::Neg, a) => {
                            facts.negates[value] = Some(a);
                            facts.is_coarse(a)
                        }
                        _ => terms.is_some(),
                    };
                }
                StmtKind::Set(local, a) if coarse_locals[local] && !facts.is_coarse(a) => {
                    coarse_locals[local] = false;
                    changed = true;
                }
                _ => {}
            });
        }
        facts
    }

    pub fn is_coarse(&self, operand: Operand) -> bool {
        match operand {
            Operand::Value(value) => self.coarse[value],
            Operand::Const(constant) => {
                let enough = Need::Coarse.enough(Encoding::of(constant.ty()));
                size(operand).is_some_and(|size| size == 0 || size >= enough)
            }
        }
    }

    /// The operand without its negation, which a GPU applies for free while nothing reads its bits.
    pub fn unsigned(&self, operand: Operand) -> Operand {
        let negated = operand.value().and_then(|value| self.negates[value]);
        negated.unwrap_or(operand)
    }
}

/// The quick test: whether any operand is small, or zero. It takes one instruction for each.
pub(super) fn any_is_small(b: &mut Builder, f: Encoding, needs: &[(Operand, Need)]) -> Operand {
    let mut any = false.into();
    for &(operand, need) in needs {
        let is_stronger = |other: &(Operand, Need)| other.0 == operand && other.1 > need;
        if !needs.iter().any(is_stronger) {
            let size = b.unary(UnaryOp::Abs, operand);
            let is_small = b.lt(size, Const::new(f.float, need.enough(f)));
            any = b.or(any, is_small);
        }
    }
    any
}

/// The finer test: whether a need may be unmet. It accepts zeros, and a small factor beside a large
/// one.
pub(super) fn any_is_unmet(b: &mut Builder, f: Encoding, needs: &[(Operand, Need)]) -> Operand {
    // One less than the least magnitude among the operands with a need, leaving out zeros.
    let mut least = |wanted: Need| {
        let operands = needs.iter().filter(|(_, need)| *need == wanted);
        operands.fold(f.int(f.sign - 1), |least, &(operand, _)| {
            let bits = b.bitcast(operand, f.uint);
            let magnitude = f.magnitude(b, bits);
            let below = b.sub(magnitude, f.int(1));
            b.at_most(least, below)
        })
    };
    let (normal, addend) = (least(Need::NotSubnormal), least(Need::Coarse));
    let (x, y) = (least(Need::Factor(0)), least(Need::Factor(1)));

    let factor = b.at_most(x, y);
    let normal = b.at_most(normal, factor);
    let has_subnormal = b.lt(normal, f.int(f.unit - 1));
    let has_fine_addend = b.lt(addend, f.int(Need::Coarse.enough(f) - 1));
    // Adding the bits adds the exponents, and the fractions carry at most one into that sum.
    let product = b.add(x, y);
    let has_fine_product = b.lt(product, f.int(2 * Need::Factor(0).enough(f) + f.unit));
    let has_fine_term = b.or(has_fine_addend, has_fine_product);
    b.or(has_subnormal, has_fine_term)
}

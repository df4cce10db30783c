//! Interval arithmetic on the IR's integers: `[0, 255] + [1, 1]` is `[1, 256]`.
//!
//! A result that wraps for only some of its operands gets the whole range of its type.

use crate::ir::{
    BinaryOp, CompareOp, Input, Kernel, MAX_SUBGROUP_SIZE, Op, Operand, Scalar, SubgroupInput,
    UnaryOp,
};

/// Both ends are included, and are numbers of the value's own type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    #[inline(always)]
    pub(crate) fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    /// Every value of an integer type, or of `bool`.
    #[inline(never)]
    pub(crate) fn all(ty: Scalar) -> Self {
        let bits = if let Scalar::Bool = ty { 1 } else { ty.bits() };
        let low = if ty.is_signed() { -1 << (bits - 1) } else { 0 };
        Self {
            low,
            high: low + (1 << bits) - 1,
        }
    }

    pub(crate) fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// The least interval that holds both.
    pub(crate) fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The products of the two intervals' values, which saturate.
    #[inline(never)]
    pub(crate) fn times(self, other: Self) -> Self {
        let by = |end: i128| {
            let a = end.saturating_mul(other.low);
            let b = end.saturating_mul(other.high);
            Self::new(a.min(b), a.max(b))
        };
        by(self.low).hull(by(self.high))
    }

    /// The values that are in both, if any is.
    pub(crate) fn meet(self, other: Self) -> Option<Self> {
        let both = Self::new(self.low.max(other.low), self.high.min(other.high));
        if both.low <= both.high {
            Some(both)
        } else {
            None
        }
    }

    /// The result of comparing any value of this with any of `other`, if it is always the same.
    pub(crate) fn compare(self, op: CompareOp, other: Self) -> Option<bool> {
        match op {
            CompareOp::Lt if self.high < other.low => Some(true),
            CompareOp::Lt if self.low >= other.high => Some(false),
            CompareOp::Lt => None,
            CompareOp::Eq => self.meet(other).is_none().then_some(false),
            CompareOp::Gt => other.compare(CompareOp::Lt, self),
            CompareOp::Ne | CompareOp::Le | CompareOp::Ge => {
                self.compare(op.negated(), other).map(|holds| !holds)
            }
        }
    }

    /// What an operation of the integer type `ty` can give, if its operands are within `of` them.
    pub(crate) fn of_op(kernel: &Kernel, ty: Scalar, op: Op, of: &dyn Fn(Operand) -> Self) -> Self {
        let exact = match op {
            Op::Input(Input::ThreadId(axis)) => Some(Self::new(
                0,
                i128::from(kernel.signature.block[axis as usize]) - 1,
            )),
            Op::Input(Input::Subgroup(which)) => {
                let threads = i128::from(kernel.signature.block_size());
                let lanes = threads.min(MAX_SUBGROUP_SIZE.into());
                Some(match which {
                    SubgroupInput::Lane => Self::new(0, lanes - 1),
                    SubgroupInput::Size => Self::new(1, MAX_SUBGROUP_SIZE.into()),
                    SubgroupInput::Id => Self::new(0, threads - 1),
                    SubgroupInput::Count => Self::new(1, threads),
                    SubgroupInput::Threads => Self::new(1, lanes),
                })
            }
            Op::Input(input) => {
                let ceiling = |input| kernel.ceilings.get(&input).copied().map(i128::from);
                let blocks = |axis| ceiling(Input::GridDim(axis)).unwrap_or(u32::MAX.into());
                match input {
                    Input::GridDim(axis) => Some(Self::new(1, blocks(axis).max(1))),
                    Input::BlockId(axis) => Some(Self::new(0, blocks(axis).max(1) - 1)),
                    _ => ceiling(input).map(|high| Self::new(0, high)),
                }
            }
            Op::Cast(a) if !kernel.ty(a).is_float() => Some(of(a)),
            Op::Load(at) => Some(Self::all(at.ty)),
            Op::Unary(UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros, a) => {
                Some(Self::new(0, kernel.ty(a).bits().into()))
            }
            Op::Unary(UnaryOp::Neg, a) => Some(Self::new(-of(a).high, -of(a).low)),
            Op::Select(_, a, b) => Some(of(a).hull(of(b))),
            Op::Binary(op, a, b) => of(a).binary(op, of(b), ty.bits()),
            _ => None,
        };
        exact.map_or_else(|| Self::all(ty), |exact| exact.wrapped(ty))
    }

    /// What these numbers become in an integer type.
    #[inline(never)]
    pub(crate) fn wrapped(self, ty: Scalar) -> Self {
        let all = Self::all(ty);
        if self.is_within(all) {
            return self;
        }
        // An end that is further out may have saturated.
        if !self.is_within(Self::new(-1 << 100, 1 << 100)) {
            return all;
        }
        let turns = (self.low - all.low) >> ty.bits() << ty.bits();
        let moved = Self::new(self.low - turns, self.high - turns);
        if moved.is_within(all) { moved } else { all }
    }

    /// Bounds on a value of this interval for which `value op other` holds.
    #[inline(never)]
    pub(crate) fn given(self, op: CompareOp, other: Self) -> Self {
        let Self { low, high } = self;
        let is_one_value = other.low == other.high;
        match op {
            CompareOp::Lt => Self::new(low, other.high - 1),
            CompareOp::Le => Self::new(low, other.high),
            CompareOp::Gt => Self::new(other.low + 1, high),
            CompareOp::Ge => Self::new(other.low, high),
            CompareOp::Eq => other,
            CompareOp::Ne if is_one_value && other.low == low => Self::new(low + 1, high),
            CompareOp::Ne if is_one_value && other.low == high => Self::new(low, high - 1),
            CompareOp::Ne => self,
        }
    }

    /// The most that `x | y` and `x ^ y` can be, for `x` from zero to `a` and `y` from zero to `b`:
    /// the lesser can only set the bits up to its highest.
    pub(crate) fn most_bits(a: i128, b: i128) -> i128 {
        a.max(b) | i128::MAX >> (a.min(b).leading_zeros().max(1) - 1)
    }

    /// The results before any wrapping.
    pub(crate) fn binary(self, op: BinaryOp, other: Self, bits: u32) -> Option<Self> {
        let (a, b) = (self, other);
        let natural = a.low >= 0 && b.low >= 0;
        let is_count = b.high < bits.into();
        Some(match op {
            BinaryOp::Add => Self::new(a.low + b.low, a.high + b.high),
            BinaryOp::Sub => Self::new(a.low - b.high, a.high - b.low),
            BinaryOp::Min => Self::new(a.low.min(b.low), a.high.min(b.high)),
            BinaryOp::Max => Self::new(a.low.max(b.low), a.high.max(b.high)),
            BinaryOp::And if a.low >= 0 || b.low >= 0 => {
                let masks = [a, b].into_iter().filter(|mask| mask.low >= 0);
                Self::new(0, masks.map(|mask| mask.high).min()?)
            }
            BinaryOp::Mul => a.times(b),
            BinaryOp::Shr if a.low < 0 && b.low >= 0 && is_count => {
                Self::new(a.low >> b.low, (a.high >> b.low).max(a.high >> b.high))
            }
            BinaryOp::Div if a.low < 0 && b.low > 0 => {
                Self::new(a.low / b.low, (a.high / b.low).max(a.high / b.high))
            }
            BinaryOp::Rem if a.low < 0 && b.low > 0 => {
                Self::new(a.low.max(1 - b.high), a.high.clamp(0, b.high - 1))
            }
            _ if !natural => return None,
            // An earlier check excludes a divisor of zero.
            BinaryOp::Div if b.high > 0 => Self::new(a.low / b.high, a.high / b.low.max(1)),
            BinaryOp::Rem if b.high > 0 => Self::new(0, a.high.min(b.high - 1)),
            BinaryOp::Or => Self::new(a.low.max(b.low), Self::most_bits(a.high, b.high)),
            BinaryOp::Xor => Self::new(0, Self::most_bits(a.high, b.high)),
            BinaryOp::Shl if is_count => Self::new(a.low << b.low, a.high << b.high),
            BinaryOp::Shr if is_count => Self::new(a.low >> b.high, a.high >> b.low),
            BinaryOp::Shr => Self::new(0, a.high),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Interval;
    use crate::ir::{BinaryOp, CompareOp, Const, Scalar};

    /// Intervals of an 8-bit type, between each two of some values at the edges.
    fn samples(ty: Scalar) -> Vec<Interval> {
        let ends = [-128, -3, -1, 0, 1, 2, 7, 8, 9, 16, 127, 128, 255];
        let intervals = ends
            .into_iter()
            .flat_map(|low| ends.map(|high| Interval::new(low, high)));
        intervals
            .filter(|each| each.low <= each.high && each.is_within(Interval::all(ty)))
            .collect()
    }

    /// The values at and near both ends, and some between.
    fn members(interval: Interval, ty: Scalar) -> impl Iterator<Item = Const> + Clone {
        let Interval { low, high } = interval;
        let values = [
            low,
            low + 1,
            (2 * low + high) / 3,
            (low + high) / 2,
            high - 1,
            high,
        ];
        values
            .into_iter()
            .filter(move |value| (low..=high).contains(value))
            .map(move |value| Const::number(ty, value))
    }

    #[test]
    fn every_result_is_within_its_interval() {
        for ty in [Scalar::U8, Scalar::I8] {
            for (a, b) in samples(ty)
                .into_iter()
                .flat_map(|a| samples(ty).into_iter().map(move |b| (a, b)))
            {
                let pairs = members(a, ty).flat_map(|x| members(b, ty).map(move |y| (x, y)));
                for op in BinaryOp::ALL {
                    let Some(claimed) = a.binary(*op, b, 8).map(|claimed| claimed.wrapped(ty))
                    else {
                        continue;
                    };
                    for result in pairs.clone().filter_map(|(x, y)| op.eval(x, y)) {
                        assert!(
                            (claimed.low..=claimed.high).contains(&result.int()),
                            "{a:?} {op:?} {b:?}"
                        );
                    }
                }
                for op in CompareOp::ALL {
                    let Interval { low, high } = a.given(*op, b);
                    let mut passing = pairs.clone().filter(|(x, y)| op.eval(*x, *y));
                    assert!(passing.all(|(x, _)| (low..=high).contains(&x.int())));
                    let holds = |claimed| pairs.clone().all(|(x, y)| op.eval(x, y) == claimed);
                    assert!(a.compare(*op, b).is_none_or(holds), "{a:?} {op:?} {b:?}");
                }
            }
        }
    }
}

//! The abstract domain of coarsening: a value whose lanes differ from lane 0 by known constants.
//!
//! With four neighbouring lanes, `3 * i + 1` has the offsets `[0, 3, 6, 9]`, and `i / 2` has
//! `[0, 0, 1, 1]`. Offsets hold in the type's wrapping arithmetic, so sums and constant multiples
//! keep them. Any other operation needs a *window*: the lanes differ only in their low bits, and
//! those bits are known.

use crate::ir::{BinaryOp, Const, Scalar};

/// The most logical threads that one hardware thread runs.
pub(super) const MAX_LANES: usize = 16;

/// No offset is larger, so that arithmetic on offsets cannot overflow.
const MAX_OFFSET: i64 = 1 << 24;

/// The low bits of an integer, as far as they are known: a congruence modulo a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LowBits {
    pub count: u32,
    pub value: u64,
}

impl LowBits {
    pub const UNKNOWN: Self = Self { count: 0, value: 0 };

    /// More bits than this are never kept.
    const MAX_COUNT: u32 = 8;

    pub fn new(count: u32, value: u64) -> Self {
        let count = count.min(Self::MAX_COUNT);
        let value = value & ((1 << count) - 1);
        Self { count, value }
    }

    /// How many trailing bits are known to be zero.
    pub fn zeros(self) -> u32 {
        self.value.trailing_zeros().min(self.count)
    }

    /// How many trailing bits are known to be one.
    pub fn ones(self) -> u32 {
        self.value.trailing_ones()
    }

    /// What holds for both.
    pub fn join(self, other: Self) -> Self {
        let same = (self.value ^ other.value).trailing_zeros();
        Self::new(self.count.min(other.count).min(same), self.value)
    }

    /// The low bits of `a op b`. `shift` is `b` as a count, if it is a constant.
    pub fn binary(op: BinaryOp, a: Self, b: Self, shift: Option<u32>) -> Self {
        let both = a.count.min(b.count);
        match (op, shift) {
            (BinaryOp::Add, _) => Self::new(both, a.value + b.value),
            (BinaryOp::Sub, _) => Self::new(both, a.value.wrapping_sub(b.value)),
            (BinaryOp::Mul, _) => {
                let count = (a.count + b.zeros()).min(b.count + a.zeros());
                Self::new(count, a.value * b.value)
            }
            (BinaryOp::And, _) => Self::new(both.max(a.zeros()).max(b.zeros()), a.value & b.value),
            (BinaryOp::Or, _) => Self::new(both, a.value | b.value),
            (BinaryOp::Xor, _) => Self::new(both, a.value ^ b.value),
            (BinaryOp::Shl, Some(by)) => Self::new(a.count + by, a.value << by),
            (BinaryOp::Shl, None) => Self::new(a.zeros(), 0),
            (BinaryOp::Shr, Some(by)) => Self::new(a.count.saturating_sub(by), a.value >> by),
            (BinaryOp::Rem, _) => Self::new(a.count.min(b.zeros()), a.value),
            (BinaryOp::Min | BinaryOp::Max, _) => a.join(b),
            _ => Self::UNKNOWN,
        }
    }
}

/// A value of which each lane is lane 0 plus a constant. Only an integer has other offsets than zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Affine {
    /// Each lane's distance from lane 0, as a signed number. An entry past the last lane is zero.
    pub offsets: [i64; MAX_LANES],
    /// The low bits of lane 0.
    pub low: LowBits,
    /// Roughly how wide a range the value sweeps along a row of the grid. It says how rarely the
    /// lanes straddle a bound, and nothing but speed depends on it.
    pub period: u64,
}

impl Affine {
    /// A value that is the same in all lanes.
    pub const UNIFORM: Self = Self {
        offsets: [0; MAX_LANES],
        low: LowBits::UNKNOWN,
        period: 0,
    };

    pub fn constant(constant: Const) -> Self {
        let count = if constant.ty().is_int() { u32::MAX } else { 0 };
        Self {
            low: LowBits::new(count, constant.bits()),
            ..Self::UNIFORM
        }
    }

    /// A multiple of `lanes` in lane 0, and one more in each later lane.
    pub fn consecutive(lanes: u32, period: u64) -> Self {
        let mut offsets = [0; MAX_LANES];
        for lane in 0..lanes {
            offsets[lane as usize] = lane.into();
        }
        Self {
            offsets,
            low: LowBits::new(lanes.ilog2(), 0),
            period,
        }
    }

    pub fn is_uniform(&self) -> bool {
        self.offsets == [0; MAX_LANES]
    }

    /// The least and the greatest offset.
    pub fn extremes(&self) -> [i64; 2] {
        let widen = |[least, most]: [i64; 2], offset: &i64| [least.min(*offset), most.max(*offset)];
        self.offsets.iter().fold([0, 0], widen)
    }

    /// How many values lie from the least lane to the greatest.
    pub fn span(&self) -> u64 {
        let [least, most] = self.extremes();
        (most - least) as u64 + 1
    }

    /// The fewest low bits outside which all lanes are equal, if those bits are known. The top bit
    /// of `ty` is never among them, so no lane has wrapped or changed its sign.
    pub fn window(&self, ty: Scalar) -> Option<u32> {
        let [least, most] = self.extremes();
        (0..=self.low.count.min(ty.bits() - 1)).find(|&bits| {
            let first = self.low_part(bits);
            first + least >= 0 && first + most < 1 << bits
        })
    }

    /// The low `bits` of lane 0, which must be known.
    pub fn low_part(&self, bits: u32) -> i64 {
        LowBits::new(bits, self.low.value).value as i64
    }
}

/// The offsets that `offset` gives for each lane, wrapped to `ty`, unless one is too large.
pub(super) fn offsets(ty: Scalar, offset: &dyn Fn(usize) -> i64) -> Option<[i64; MAX_LANES]> {
    let mut offsets = [0; MAX_LANES];
    for (lane, own) in offsets.iter_mut().enumerate() {
        *own = Const::new(ty, offset(lane) as u64).signed() as i64;
        if own.unsigned_abs() > MAX_OFFSET as u64 {
            return None;
        }
    }
    Some(offsets)
}

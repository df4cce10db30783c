//! The 16-bit floats. The IR has no type for them: they are bits, which [`Op::Unpack`] and
//! [`Op::Pack`] convert to and from `f32`. `a + b` on two `f16`s is what the `half` crate does:
//!
//! ```text
//! %2 f32 = unpack f16 low %0
//! %3 f32 = unpack f16 low %1
//! %4 f32 = add %2 %3
//! %5 u32 = pack f16 %4 0.0f32
//! ```
//!
//! The conversions here define those operations, and give the `half` crate's bits. They round to
//! nearest with ties to even, and keep subnormals. A NaN becomes quiet, and keeps its sign and as
//! much of its payload as fits.
//!
//! [`Op::Unpack`]: super::Op::Unpack
//! [`Op::Pack`]: super::Op::Pack

use super::Const;
use super::op::operators;

operators! {
    /// A format of 16-bit floats.
    Half {
        /// IEEE 754's binary16.
        F16 = "f16",
        /// The upper 16 bits of an `f32`.
        Bf16 = "bf16",
    }

    /// The lower or the upper 16 bits of a `u32`.
    Side {
        Low = "low",
        High = "high",
    }
}

impl Side {
    /// The position of the side's lowest bit.
    pub(crate) fn shift(self) -> u32 {
        16 * self as u32
    }
}

impl Half {
    /// The `f32` that equals one side of the `u32` `word`.
    pub(crate) fn unpack(self, side: Side, word: Const) -> Const {
        let bits = (word.bits() as u32 >> side.shift()) & 0xffff;
        let magnitude = bits & 0x7fff;
        let wide = match (self, magnitude) {
            (Self::Bf16, ..=0x7f80) => magnitude << 16,
            (Self::Bf16, _) => magnitude << 16 | 0x0040_0000,
            (Self::F16, ..0x0400) => (magnitude as f32 / (1 << 24) as f32).to_bits(),
            (Self::F16, ..0x7c00) => (magnitude << 13) + ((127 - 15) << 23),
            (Self::F16, 0x7c00) => 0x7f80_0000,
            (Self::F16, _) => magnitude << 13 | 0x7fc0_0000,
        };
        f32::from_bits((bits & 0x8000) << 16 | wide).into()
    }

    /// The `u32` whose sides are nearest to these `f32`s.
    pub(crate) fn pack(self, low: Const, high: Const) -> Const {
        (self.nearest(low.bits() as u32) | self.nearest(high.bits() as u32) << 16).into()
    }

    /// The sum of two integers' low sides, as an integer of their type.
    pub(crate) fn add(self, a: Const, b: Const) -> Const {
        let number = |bits| f32::from_bits(self.unpack(Side::Low, bits).bits() as u32);
        Const::new(
            a.ty(),
            self.nearest((number(a) + number(b)).to_bits()).into(),
        )
    }

    fn nearest(self, bits: u32) -> u32 {
        let magnitude = bits & 0x7fff_ffff;
        let value = f32::from_bits(magnitude);
        let rounded = |bits: u32, dropped: u32| {
            (f64::from(bits) / f64::from(1 << dropped)).round_ties_even() as u32
        };
        let narrow = match self {
            Self::Bf16 if value.is_nan() => magnitude >> 16 | 0x0040,
            Self::Bf16 => rounded(magnitude, 16),
            Self::F16 if value.is_nan() => (magnitude >> 13) & 0x03ff | 0x7e00,
            Self::F16 => match magnitude.checked_sub((127 - 15) << 23) {
                Some(rebiased @ 0x0080_0000..) => rounded(rebiased, 13).min(0x7c00),
                _ => (value * (1 << 24) as f32).round_ties_even() as u32,
            },
        };
        (bits >> 16) & 0x8000 | narrow
    }
}

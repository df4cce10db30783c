//! `half::f16`, with the results that the `half` crate gives. Arithmetic is done in `f32`.

#[derive(Clone, Copy, Default)]
pub struct f16(u16);

fn pack_f16(value: f32) -> u32;
fn unpack_f16(bits: u32) -> f32;

impl f16 {
    pub const DIGITS: u32 = 3;
    pub const EPSILON: Self = Self(0x1400);
    pub const INFINITY: Self = Self(0x7c00);
    pub const MANTISSA_DIGITS: u32 = 11;
    pub const MAX: Self = Self(0x7bff);
    pub const MAX_10_EXP: i32 = 4;
    pub const MAX_EXP: i32 = 16;
    pub const MIN: Self = Self(0xfbff);
    pub const MIN_10_EXP: i32 = -4;
    pub const MIN_EXP: i32 = -13;
    pub const MIN_POSITIVE: Self = Self(0x0400);
    pub const NAN: Self = Self(0x7e00);
    pub const NEG_INFINITY: Self = Self(0xfc00);
    pub const RADIX: u32 = 2;
    pub const MIN_POSITIVE_SUBNORMAL: Self = Self(0x0001);
    pub const MAX_SUBNORMAL: Self = Self(0x03ff);
    pub const ONE: Self = Self(0x3c00);
    pub const ZERO: Self = Self(0x0000);
    pub const NEG_ZERO: Self = Self(0x8000);
    pub const NEG_ONE: Self = Self(0xbc00);
    pub const E: Self = Self(0x4170);
    pub const PI: Self = Self(0x4248);
    pub const FRAC_1_PI: Self = Self(0x3518);
    pub const FRAC_1_SQRT_2: Self = Self(0x39a8);
    pub const FRAC_2_PI: Self = Self(0x3918);
    pub const FRAC_2_SQRT_PI: Self = Self(0x3c83);
    pub const FRAC_PI_2: Self = Self(0x3e48);
    pub const FRAC_PI_3: Self = Self(0x3c30);
    pub const FRAC_PI_4: Self = Self(0x3a48);
    pub const FRAC_PI_6: Self = Self(0x3830);
    pub const FRAC_PI_8: Self = Self(0x3648);
    pub const LN_10: Self = Self(0x409b);
    pub const LN_2: Self = Self(0x398c);
    pub const LOG10_E: Self = Self(0x36f3);
    pub const LOG10_2: Self = Self(0x34d1);
    pub const LOG2_E: Self = Self(0x3dc5);
    pub const LOG2_10: Self = Self(0x42a5);
    pub const SQRT_2: Self = Self(0x3da8);

    pub fn from_f32(value: f32) -> Self {
        Self(pack_f16(value) as u16)
    }

    /// Rounds twice, as `half` does on x86 processors that have F16C.
    pub fn from_f64(value: f64) -> Self {
        Self::from_f32(value as f32)
    }

    pub fn from_f64_const(value: f64) -> Self {
        Self(half_of_high_word(value, 10, 15))
    }

    pub fn to_f32(self) -> f32 {
        unpack_f16(self.0 as u32)
    }

    pub fn to_f64(self) -> f64 {
        self.to_f32() as f64
    }
}

type Half = f16;

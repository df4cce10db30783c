//! `half::bf16`, with the results that the `half` crate gives. Arithmetic is done in `f32`.

#[derive(Clone, Copy, Default)]
pub struct bf16(u16);

fn pack_bf16(value: f32) -> u32;
fn unpack_bf16(bits: u32) -> f32;

impl bf16 {
    pub const DIGITS: u32 = 2;
    pub const EPSILON: Self = Self(0x3c00);
    pub const INFINITY: Self = Self(0x7f80);
    pub const MANTISSA_DIGITS: u32 = 8;
    pub const MAX: Self = Self(0x7f7f);
    pub const MAX_10_EXP: i32 = 38;
    pub const MAX_EXP: i32 = 128;
    pub const MIN: Self = Self(0xff7f);
    pub const MIN_10_EXP: i32 = -37;
    pub const MIN_EXP: i32 = -125;
    pub const MIN_POSITIVE: Self = Self(0x0080);
    pub const NAN: Self = Self(0x7fc0);
    pub const NEG_INFINITY: Self = Self(0xff80);
    pub const RADIX: u32 = 2;
    pub const MIN_POSITIVE_SUBNORMAL: Self = Self(0x0001);
    pub const MAX_SUBNORMAL: Self = Self(0x007f);
    pub const ONE: Self = Self(0x3f80);
    pub const ZERO: Self = Self(0x0000);
    pub const NEG_ZERO: Self = Self(0x8000);
    pub const NEG_ONE: Self = Self(0xbf80);
    pub const E: Self = Self(0x402e);
    pub const PI: Self = Self(0x4049);
    pub const FRAC_1_PI: Self = Self(0x3ea3);
    pub const FRAC_1_SQRT_2: Self = Self(0x3f35);
    pub const FRAC_2_PI: Self = Self(0x3f23);
    pub const FRAC_2_SQRT_PI: Self = Self(0x3f90);
    pub const FRAC_PI_2: Self = Self(0x3fc9);
    pub const FRAC_PI_3: Self = Self(0x3f86);
    pub const FRAC_PI_4: Self = Self(0x3f49);
    pub const FRAC_PI_6: Self = Self(0x3f06);
    pub const FRAC_PI_8: Self = Self(0x3ec9);
    pub const LN_10: Self = Self(0x4013);
    pub const LN_2: Self = Self(0x3f31);
    pub const LOG10_E: Self = Self(0x3ede);
    pub const LOG10_2: Self = Self(0x3e9a);
    pub const LOG2_E: Self = Self(0x3fb9);
    pub const LOG2_10: Self = Self(0x4055);
    pub const SQRT_2: Self = Self(0x3fb5);

    pub fn from_f32(value: f32) -> Self {
        Self(pack_bf16(value) as u16)
    }

    pub fn from_f64(value: f64) -> Self {
        Self(half_of_high_word(value, 7, 127))
    }

    pub fn to_f32(self) -> f32 {
        unpack_bf16(self.0 as u32)
    }

    pub fn to_f64(self) -> f64 {
        // A subnormal is one as an `f32` too, which a driver may flush.
        let magnitude = self.0 as u32 & 0x7fff;
        let small = magnitude as f64 * f64::from_bits((1023 - 133) << 52);
        if magnitude >= 0x0080 {
            self.to_f32() as f64
        } else if self.is_sign_negative() {
            -small
        } else {
            small
        }
    }

    pub fn from_f64_const(value: f64) -> Self {
        Self::from_f64(value)
    }
}

type Half = bf16;

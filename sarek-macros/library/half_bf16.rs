//! `half::bf16`, with the results that the `half` crate gives. Arithmetic is done in `f32`.

#[derive(Clone, Copy, Default)]
pub struct bf16(u16);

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
        let bits = value.to_bits();
        Self(if value.is_nan() {
            (bits >> 16) | 0x0040
        } else {
            shifted_to_nearest(bits, 16)
        } as u16)
    }

    /// Ignores the low 32 bits, as `half` does.
    pub fn from_f64(value: f64) -> Self {
        Self(narrowed_to_half(
            (value.to_bits() >> 32) as u32,
            value.is_nan(),
            20,
            7,
            1023 - 127,
        ))
    }

    pub fn to_f32(self) -> f32 {
        let quiet: u32 = if self.is_nan() { 0x0040 } else { 0 };
        f32::from_bits((self.0 as u32 | quiet) << 16)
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
    pub fn from_f32_const(value: f32) -> Self {
        Self::from_f32(value)
    }
    pub fn to_f32_const(self) -> f32 {
        self.to_f32()
    }
    pub fn to_f64_const(self) -> f64 {
        self.to_f64()
    }

    pub fn from_bits(bits: u16) -> Self {
        Self(bits)
    }
    pub fn to_bits(self) -> u16 {
        self.0
    }
    pub fn from_le_bytes(bytes: [u8; 2]) -> Self {
        Self(u16::from_le_bytes(bytes))
    }
    pub fn to_le_bytes(self) -> [u8; 2] {
        self.0.to_le_bytes()
    }
    pub fn from_be_bytes(bytes: [u8; 2]) -> Self {
        Self(u16::from_be_bytes(bytes))
    }
    pub fn to_be_bytes(self) -> [u8; 2] {
        self.0.to_be_bytes()
    }
    pub fn from_ne_bytes(bytes: [u8; 2]) -> Self {
        Self(u16::from_ne_bytes(bytes))
    }
    pub fn to_ne_bytes(self) -> [u8; 2] {
        self.0.to_ne_bytes()
    }

    pub fn is_nan(self) -> bool {
        self.0 & 0x7fff > 0x7f80
    }
    pub fn is_infinite(self) -> bool {
        self.0 & 0x7fff == 0x7f80
    }
    pub fn is_finite(self) -> bool {
        self.0 & 0x7fff < 0x7f80
    }
    pub fn is_normal(self) -> bool {
        self.is_finite() && self.0 & 0x7fff >= 0x0080
    }
    pub fn is_sign_positive(self) -> bool {
        self.0 < 0x8000
    }
    pub fn is_sign_negative(self) -> bool {
        self.0 >= 0x8000
    }
    pub fn copysign(self, sign: Self) -> Self {
        Self((self.0 & 0x7fff) | (sign.0 & 0x8000))
    }
    pub fn signum(self) -> Self {
        if self.is_nan() {
            self
        } else {
            Self::ONE.copysign(self)
        }
    }
    pub fn min(self, other: Self) -> Self {
        if self.is_nan() || other < self {
            other
        } else {
            self
        }
    }
    pub fn max(self, other: Self) -> Self {
        if self.is_nan() || other > self {
            other
        } else {
            self
        }
    }
    pub fn total_cmp(&self, other: &Self) -> Ordering {
        total_half_rank(self.0).cmp(&total_half_rank(other.0))
    }

    pub fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max);
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

fn are_ordered(a: &bf16, b: &bf16) -> bool {
    !a.is_nan() && !b.is_nan()
}

impl PartialEq for bf16 {
    fn eq(&self, other: &Self) -> bool {
        are_ordered(self, other) && half_rank(self.0) == half_rank(other.0)
    }
}

impl PartialOrd for bf16 {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if are_ordered(self, other) {
            Some(half_rank(self.0).cmp(&half_rank(other.0)))
        } else {
            None
        }
    }

    fn lt(&self, other: &Self) -> bool {
        are_ordered(self, other) && half_rank(self.0) < half_rank(other.0)
    }
    fn le(&self, other: &Self) -> bool {
        are_ordered(self, other) && half_rank(self.0) <= half_rank(other.0)
    }
    fn gt(&self, other: &Self) -> bool {
        are_ordered(self, other) && half_rank(self.0) > half_rank(other.0)
    }
    fn ge(&self, other: &Self) -> bool {
        are_ordered(self, other) && half_rank(self.0) >= half_rank(other.0)
    }
}

impl From<bf16> for f32 {
    fn from(x: bf16) -> f32 {
        x.to_f32()
    }
}
impl From<bf16> for f64 {
    fn from(x: bf16) -> f64 {
        x.to_f64()
    }
}
impl From<i8> for bf16 {
    fn from(x: i8) -> bf16 {
        bf16::from_f32(x as f32)
    }
}
impl From<u8> for bf16 {
    fn from(x: u8) -> bf16 {
        bf16::from_f32(x as f32)
    }
}

impl Neg for bf16 {
    type Output = bf16;
    fn neg(self) -> bf16 {
        bf16(self.0 ^ 0x8000)
    }
}
impl Neg for &bf16 {
    type Output = bf16;
    fn neg(self) -> bf16 {
        -*self
    }
}

impl Add<bf16> for bf16 {
    type Output = bf16;
    fn add(self, b: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() + b.to_f32())
    }
}
impl Add<&bf16> for bf16 {
    type Output = bf16;
    fn add(self, b: &bf16) -> bf16 {
        self + *b
    }
}
impl Add<bf16> for &bf16 {
    type Output = bf16;
    fn add(self, b: bf16) -> bf16 {
        *self + b
    }
}
impl Add<&bf16> for &bf16 {
    type Output = bf16;
    fn add(self, b: &bf16) -> bf16 {
        *self + *b
    }
}
impl AddAssign<bf16> for bf16 {
    fn add_assign(&mut self, b: bf16) {
        *self = *self + b;
    }
}
impl AddAssign<&bf16> for bf16 {
    fn add_assign(&mut self, b: &bf16) {
        *self = *self + b;
    }
}

impl Sub<bf16> for bf16 {
    type Output = bf16;
    fn sub(self, b: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() - b.to_f32())
    }
}
impl Sub<&bf16> for bf16 {
    type Output = bf16;
    fn sub(self, b: &bf16) -> bf16 {
        self - *b
    }
}
impl Sub<bf16> for &bf16 {
    type Output = bf16;
    fn sub(self, b: bf16) -> bf16 {
        *self - b
    }
}
impl Sub<&bf16> for &bf16 {
    type Output = bf16;
    fn sub(self, b: &bf16) -> bf16 {
        *self - *b
    }
}
impl SubAssign<bf16> for bf16 {
    fn sub_assign(&mut self, b: bf16) {
        *self = *self - b;
    }
}
impl SubAssign<&bf16> for bf16 {
    fn sub_assign(&mut self, b: &bf16) {
        *self = *self - b;
    }
}

impl Mul<bf16> for bf16 {
    type Output = bf16;
    fn mul(self, b: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() * b.to_f32())
    }
}
impl Mul<&bf16> for bf16 {
    type Output = bf16;
    fn mul(self, b: &bf16) -> bf16 {
        self * *b
    }
}
impl Mul<bf16> for &bf16 {
    type Output = bf16;
    fn mul(self, b: bf16) -> bf16 {
        *self * b
    }
}
impl Mul<&bf16> for &bf16 {
    type Output = bf16;
    fn mul(self, b: &bf16) -> bf16 {
        *self * *b
    }
}
impl MulAssign<bf16> for bf16 {
    fn mul_assign(&mut self, b: bf16) {
        *self = *self * b;
    }
}
impl MulAssign<&bf16> for bf16 {
    fn mul_assign(&mut self, b: &bf16) {
        *self = *self * b;
    }
}

impl Div<bf16> for bf16 {
    type Output = bf16;
    fn div(self, b: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() / b.to_f32())
    }
}
impl Div<&bf16> for bf16 {
    type Output = bf16;
    fn div(self, b: &bf16) -> bf16 {
        self / *b
    }
}
impl Div<bf16> for &bf16 {
    type Output = bf16;
    fn div(self, b: bf16) -> bf16 {
        *self / b
    }
}
impl Div<&bf16> for &bf16 {
    type Output = bf16;
    fn div(self, b: &bf16) -> bf16 {
        *self / *b
    }
}
impl DivAssign<bf16> for bf16 {
    fn div_assign(&mut self, b: bf16) {
        *self = *self / b;
    }
}
impl DivAssign<&bf16> for bf16 {
    fn div_assign(&mut self, b: &bf16) {
        *self = *self / b;
    }
}

impl Rem<bf16> for bf16 {
    type Output = bf16;
    fn rem(self, b: bf16) -> bf16 {
        bf16::from_f32(self.to_f32() % b.to_f32())
    }
}
impl Rem<&bf16> for bf16 {
    type Output = bf16;
    fn rem(self, b: &bf16) -> bf16 {
        self % *b
    }
}
impl Rem<bf16> for &bf16 {
    type Output = bf16;
    fn rem(self, b: bf16) -> bf16 {
        *self % b
    }
}
impl Rem<&bf16> for &bf16 {
    type Output = bf16;
    fn rem(self, b: &bf16) -> bf16 {
        *self % *b
    }
}
impl RemAssign<bf16> for bf16 {
    fn rem_assign(&mut self, b: bf16) {
        *self = *self % b;
    }
}
impl RemAssign<&bf16> for bf16 {
    fn rem_assign(&mut self, b: &bf16) {
        *self = *self % b;
    }
}

impl Sum<bf16> for bf16 {
    fn sum<I: Iterator<Item = bf16>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).sum::<f32>())
    }
}

impl Sum<&bf16> for bf16 {
    fn sum<I: Iterator<Item = &bf16>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).sum::<f32>())
    }
}

impl Product<bf16> for bf16 {
    fn product<I: Iterator<Item = bf16>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).product::<f32>())
    }
}

impl Product<&bf16> for bf16 {
    fn product<I: Iterator<Item = &bf16>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).product::<f32>())
    }
}

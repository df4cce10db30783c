//! `half::f16`, with the results that the `half` crate gives. Arithmetic is done in `f32`.

#[derive(Clone, Copy, Default)]
pub struct f16(u16);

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
        Self(narrowed_to_half(
            value.to_bits(),
            value.is_nan(),
            23,
            10,
            127 - 15,
        ))
    }

    /// Rounds twice, as `half` does on x86 processors that have F16C.
    pub fn from_f64(value: f64) -> Self {
        Self::from_f32(value as f32)
    }

    /// Ignores the low 32 bits, as `half` does.
    pub fn from_f64_const(value: f64) -> Self {
        Self(narrowed_to_half(
            (value.to_bits() >> 32) as u32,
            value.is_nan(),
            20,
            10,
            1023 - 15,
        ))
    }

    pub fn to_f32(self) -> f32 {
        let magnitude = self.0 as u32 & 0x7fff;
        let bits = if magnitude < 0x0400 {
            (magnitude as f32 * 5.9604645e-8).to_bits()
        } else if magnitude < 0x7c00 {
            (magnitude << 13) + ((127 - 15) << 23)
        } else {
            (magnitude << 13)
                | if self.is_nan() {
                    0x7fc0_0000
                } else {
                    0x7f80_0000
                }
        };
        f32::from_bits(((self.0 as u32 & 0x8000) << 16) | bits)
    }

    pub fn to_f64(self) -> f64 {
        self.to_f32() as f64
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
        self.0 & 0x7fff > 0x7c00
    }
    pub fn is_infinite(self) -> bool {
        self.0 & 0x7fff == 0x7c00
    }
    pub fn is_finite(self) -> bool {
        self.0 & 0x7fff < 0x7c00
    }
    pub fn is_normal(self) -> bool {
        self.is_finite() && self.0 & 0x7fff >= 0x0400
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

fn are_ordered(a: &f16, b: &f16) -> bool {
    !a.is_nan() && !b.is_nan()
}

impl PartialEq for f16 {
    fn eq(&self, other: &Self) -> bool {
        are_ordered(self, other) && half_rank(self.0) == half_rank(other.0)
    }
}

impl PartialOrd for f16 {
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

impl From<f16> for f32 {
    fn from(x: f16) -> f32 {
        x.to_f32()
    }
}
impl From<f16> for f64 {
    fn from(x: f16) -> f64 {
        x.to_f64()
    }
}
impl From<i8> for f16 {
    fn from(x: i8) -> f16 {
        f16::from_f32(x as f32)
    }
}
impl From<u8> for f16 {
    fn from(x: u8) -> f16 {
        f16::from_f32(x as f32)
    }
}

impl Neg for f16 {
    type Output = f16;
    fn neg(self) -> f16 {
        f16(self.0 ^ 0x8000)
    }
}
impl Neg for &f16 {
    type Output = f16;
    fn neg(self) -> f16 {
        -*self
    }
}

impl Add<f16> for f16 {
    type Output = f16;
    fn add(self, b: f16) -> f16 {
        f16::from_f32(self.to_f32() + b.to_f32())
    }
}
impl Add<&f16> for f16 {
    type Output = f16;
    fn add(self, b: &f16) -> f16 {
        self + *b
    }
}
impl Add<f16> for &f16 {
    type Output = f16;
    fn add(self, b: f16) -> f16 {
        *self + b
    }
}
impl Add<&f16> for &f16 {
    type Output = f16;
    fn add(self, b: &f16) -> f16 {
        *self + *b
    }
}
impl AddAssign<f16> for f16 {
    fn add_assign(&mut self, b: f16) {
        *self = *self + b;
    }
}
impl AddAssign<&f16> for f16 {
    fn add_assign(&mut self, b: &f16) {
        *self = *self + b;
    }
}

impl Sub<f16> for f16 {
    type Output = f16;
    fn sub(self, b: f16) -> f16 {
        f16::from_f32(self.to_f32() - b.to_f32())
    }
}
impl Sub<&f16> for f16 {
    type Output = f16;
    fn sub(self, b: &f16) -> f16 {
        self - *b
    }
}
impl Sub<f16> for &f16 {
    type Output = f16;
    fn sub(self, b: f16) -> f16 {
        *self - b
    }
}
impl Sub<&f16> for &f16 {
    type Output = f16;
    fn sub(self, b: &f16) -> f16 {
        *self - *b
    }
}
impl SubAssign<f16> for f16 {
    fn sub_assign(&mut self, b: f16) {
        *self = *self - b;
    }
}
impl SubAssign<&f16> for f16 {
    fn sub_assign(&mut self, b: &f16) {
        *self = *self - b;
    }
}

impl Mul<f16> for f16 {
    type Output = f16;
    fn mul(self, b: f16) -> f16 {
        f16::from_f32(self.to_f32() * b.to_f32())
    }
}
impl Mul<&f16> for f16 {
    type Output = f16;
    fn mul(self, b: &f16) -> f16 {
        self * *b
    }
}
impl Mul<f16> for &f16 {
    type Output = f16;
    fn mul(self, b: f16) -> f16 {
        *self * b
    }
}
impl Mul<&f16> for &f16 {
    type Output = f16;
    fn mul(self, b: &f16) -> f16 {
        *self * *b
    }
}
impl MulAssign<f16> for f16 {
    fn mul_assign(&mut self, b: f16) {
        *self = *self * b;
    }
}
impl MulAssign<&f16> for f16 {
    fn mul_assign(&mut self, b: &f16) {
        *self = *self * b;
    }
}

impl Div<f16> for f16 {
    type Output = f16;
    fn div(self, b: f16) -> f16 {
        f16::from_f32(self.to_f32() / b.to_f32())
    }
}
impl Div<&f16> for f16 {
    type Output = f16;
    fn div(self, b: &f16) -> f16 {
        self / *b
    }
}
impl Div<f16> for &f16 {
    type Output = f16;
    fn div(self, b: f16) -> f16 {
        *self / b
    }
}
impl Div<&f16> for &f16 {
    type Output = f16;
    fn div(self, b: &f16) -> f16 {
        *self / *b
    }
}
impl DivAssign<f16> for f16 {
    fn div_assign(&mut self, b: f16) {
        *self = *self / b;
    }
}
impl DivAssign<&f16> for f16 {
    fn div_assign(&mut self, b: &f16) {
        *self = *self / b;
    }
}

impl Rem<f16> for f16 {
    type Output = f16;
    fn rem(self, b: f16) -> f16 {
        f16::from_f32(self.to_f32() % b.to_f32())
    }
}
impl Rem<&f16> for f16 {
    type Output = f16;
    fn rem(self, b: &f16) -> f16 {
        self % *b
    }
}
impl Rem<f16> for &f16 {
    type Output = f16;
    fn rem(self, b: f16) -> f16 {
        *self % b
    }
}
impl Rem<&f16> for &f16 {
    type Output = f16;
    fn rem(self, b: &f16) -> f16 {
        *self % *b
    }
}
impl RemAssign<f16> for f16 {
    fn rem_assign(&mut self, b: f16) {
        *self = *self % b;
    }
}
impl RemAssign<&f16> for f16 {
    fn rem_assign(&mut self, b: &f16) {
        *self = *self % b;
    }
}

impl Sum<f16> for f16 {
    fn sum<I: Iterator<Item = f16>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).sum::<f32>())
    }
}

impl Sum<&f16> for f16 {
    fn sum<I: Iterator<Item = &f16>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).sum::<f32>())
    }
}

impl Product<f16> for f16 {
    fn product<I: Iterator<Item = f16>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).product::<f32>())
    }
}

impl Product<&f16> for f16 {
    fn product<I: Iterator<Item = &f16>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).product::<f32>())
    }
}

// What is the same for `f16` and `bf16`. It is appended to the file of each, which defines `Half`.

impl Half {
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
        self.0 & 0x7fff > Self::INFINITY.0
    }
    pub fn is_infinite(self) -> bool {
        self.0 & 0x7fff == Self::INFINITY.0
    }
    pub fn is_finite(self) -> bool {
        self.0 & 0x7fff < Self::INFINITY.0
    }
    pub fn is_normal(self) -> bool {
        self.is_finite() && self.0 & 0x7fff >= Self::MIN_POSITIVE.0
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

impl PartialEq for Half {
    fn eq(&self, other: &Self) -> bool {
        self.to_f32() == other.to_f32()
    }
}

impl PartialOrd for Half {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }
    fn lt(&self, other: &Self) -> bool {
        self.to_f32() < other.to_f32()
    }
    fn le(&self, other: &Self) -> bool {
        self.to_f32() <= other.to_f32()
    }
    fn gt(&self, other: &Self) -> bool {
        self.to_f32() > other.to_f32()
    }
    fn ge(&self, other: &Self) -> bool {
        self.to_f32() >= other.to_f32()
    }
}

impl From<Half> for f32 {
    fn from(x: Half) -> f32 {
        x.to_f32()
    }
}
impl From<Half> for f64 {
    fn from(x: Half) -> f64 {
        x.to_f64()
    }
}
impl From<i8> for Half {
    fn from(x: i8) -> Half {
        Half::from_f32(x as f32)
    }
}
impl From<u8> for Half {
    fn from(x: u8) -> Half {
        Half::from_f32(x as f32)
    }
}

impl Neg for Half {
    type Output = Half;
    fn neg(self) -> Half {
        Self(self.0 ^ 0x8000)
    }
}
impl Neg for &Half {
    type Output = Half;
    fn neg(self) -> Half {
        -*self
    }
}

impl Add<Half> for Half {
    type Output = Half;
    fn add(self, b: Half) -> Half {
        Half::from_f32(self.to_f32() + b.to_f32())
    }
}
impl Add<&Half> for Half {
    type Output = Half;
    fn add(self, b: &Half) -> Half {
        self + *b
    }
}
impl Add<Half> for &Half {
    type Output = Half;
    fn add(self, b: Half) -> Half {
        *self + b
    }
}
impl Add<&Half> for &Half {
    type Output = Half;
    fn add(self, b: &Half) -> Half {
        *self + *b
    }
}
impl AddAssign<Half> for Half {
    fn add_assign(&mut self, b: Half) {
        *self = *self + b;
    }
}
impl AddAssign<&Half> for Half {
    fn add_assign(&mut self, b: &Half) {
        *self = *self + b;
    }
}

impl Sub<Half> for Half {
    type Output = Half;
    fn sub(self, b: Half) -> Half {
        Half::from_f32(self.to_f32() - b.to_f32())
    }
}
impl Sub<&Half> for Half {
    type Output = Half;
    fn sub(self, b: &Half) -> Half {
        self - *b
    }
}
impl Sub<Half> for &Half {
    type Output = Half;
    fn sub(self, b: Half) -> Half {
        *self - b
    }
}
impl Sub<&Half> for &Half {
    type Output = Half;
    fn sub(self, b: &Half) -> Half {
        *self - *b
    }
}
impl SubAssign<Half> for Half {
    fn sub_assign(&mut self, b: Half) {
        *self = *self - b;
    }
}
impl SubAssign<&Half> for Half {
    fn sub_assign(&mut self, b: &Half) {
        *self = *self - b;
    }
}

impl Mul<Half> for Half {
    type Output = Half;
    fn mul(self, b: Half) -> Half {
        Half::from_f32(self.to_f32() * b.to_f32())
    }
}
impl Mul<&Half> for Half {
    type Output = Half;
    fn mul(self, b: &Half) -> Half {
        self * *b
    }
}
impl Mul<Half> for &Half {
    type Output = Half;
    fn mul(self, b: Half) -> Half {
        *self * b
    }
}
impl Mul<&Half> for &Half {
    type Output = Half;
    fn mul(self, b: &Half) -> Half {
        *self * *b
    }
}
impl MulAssign<Half> for Half {
    fn mul_assign(&mut self, b: Half) {
        *self = *self * b;
    }
}
impl MulAssign<&Half> for Half {
    fn mul_assign(&mut self, b: &Half) {
        *self = *self * b;
    }
}

impl Div<Half> for Half {
    type Output = Half;
    fn div(self, b: Half) -> Half {
        Half::from_f32(self.to_f32() / b.to_f32())
    }
}
impl Div<&Half> for Half {
    type Output = Half;
    fn div(self, b: &Half) -> Half {
        self / *b
    }
}
impl Div<Half> for &Half {
    type Output = Half;
    fn div(self, b: Half) -> Half {
        *self / b
    }
}
impl Div<&Half> for &Half {
    type Output = Half;
    fn div(self, b: &Half) -> Half {
        *self / *b
    }
}
impl DivAssign<Half> for Half {
    fn div_assign(&mut self, b: Half) {
        *self = *self / b;
    }
}
impl DivAssign<&Half> for Half {
    fn div_assign(&mut self, b: &Half) {
        *self = *self / b;
    }
}

impl Rem<Half> for Half {
    type Output = Half;
    fn rem(self, b: Half) -> Half {
        Half::from_f32(self.to_f32() % b.to_f32())
    }
}
impl Rem<&Half> for Half {
    type Output = Half;
    fn rem(self, b: &Half) -> Half {
        self % *b
    }
}
impl Rem<Half> for &Half {
    type Output = Half;
    fn rem(self, b: Half) -> Half {
        *self % b
    }
}
impl Rem<&Half> for &Half {
    type Output = Half;
    fn rem(self, b: &Half) -> Half {
        *self % *b
    }
}
impl RemAssign<Half> for Half {
    fn rem_assign(&mut self, b: Half) {
        *self = *self % b;
    }
}
impl RemAssign<&Half> for Half {
    fn rem_assign(&mut self, b: &Half) {
        *self = *self % b;
    }
}

impl Sum<Half> for Half {
    fn sum<I: Iterator<Item = Half>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).sum::<f32>())
    }
}

impl Sum<&Half> for Half {
    fn sum<I: Iterator<Item = &Half>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).sum::<f32>())
    }
}

impl Product<Half> for Half {
    fn product<I: Iterator<Item = Half>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).product::<f32>())
    }
}

impl Product<&Half> for Half {
    fn product<I: Iterator<Item = &Half>>(iter: I) -> Self {
        Self::from_f32(iter.map(|x| x.to_f32()).product::<f32>())
    }
}

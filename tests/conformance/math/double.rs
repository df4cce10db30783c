//! Double-double numbers: about 100 bits, with the range of an `f64`.

use std::ops::{Add, Div, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug)]
pub struct Double(pub f64, pub f64);

/// `x * 2^n`.
pub fn ldexp(x: f64, n: i32) -> f64 {
    let step = n.clamp(-1000, 1000);
    let x = x * f64::from_bits(((step + 1023) as u64) << 52);
    if step == n { x } else { ldexp(x, n - step) }
}

/// `floor(log2(|x|))`, for a finite `x` other than zero.
pub fn exponent(x: f64) -> i32 {
    match x.abs().to_bits() {
        bits if bits >> 52 == 0 => -1011 - bits.leading_zeros() as i32,
        bits => (bits >> 52) as i32 - 1023,
    }
}

impl Double {
    fn sum(a: f64, b: f64) -> Self {
        let sum = a + b;
        let part = sum - a;
        Self(sum, (a - (sum - part)) + (b - part))
    }

    pub fn ldexp(self, n: i32) -> Self {
        Self(ldexp(self.0, n), ldexp(self.1, n))
    }

    pub fn sqrt(self) -> Self {
        let root = Self::from(self.0.sqrt());
        if root.0 == 0.0 {
            root
        } else {
            root + (self - root * root) / (root + root)
        }
    }
}

impl From<f64> for Double {
    fn from(x: f64) -> Self {
        Self(x, 0.0)
    }
}

impl Neg for Double {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl<T: Into<Self>> Add<T> for Double {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        let (high, low) = (Self::sum(self.0, other.0), Self::sum(self.1, other.1));
        let partial = Self::sum(high.0, high.1 + low.0);
        Self::sum(partial.0, partial.1 + low.1)
    }
}

impl<T: Into<Self>> Sub<T> for Double {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(-other.into())
    }
}

impl<T: Into<Self>> Mul<T> for Double {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        let high = self.0 * other.0;
        Self::sum(
            high,
            self.0.mul_add(other.0, -high) + (self.0 * other.1 + self.1 * other.0),
        )
    }
}

impl<T: Into<Self>> Div<T> for Double {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = other.into();
        let high = self.0 / other.0;
        Self::sum(high, (self - other * high).0 / other.0)
    }
}

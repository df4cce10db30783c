//! The methods of floats whose results are exact.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

impl<T: Float> T {
    pub const INFINITY: T = 1.0 / 0.0;
    pub const NEG_INFINITY: T = -1.0 / 0.0;
    pub const NAN: T = T::by_width(bitcast(0x7fc0_0000u32), bitcast(0x7ff8_0000_0000_0000u64));
    pub const MIN_POSITIVE: T = T::by_width(1.17549435e-38, 2.2250738585072014e-308);
    pub const EPSILON: T = T::by_width(1.19209290e-7, 2.2204460492503131e-16);
    pub const RADIX: u32 = 2;
    pub const MANTISSA_DIGITS: u32 = if width::<T>() == 32 { 24 } else { 53 };
    pub const DIGITS: u32 = if width::<T>() == 32 { 6 } else { 15 };
    pub const MAX_EXP: i32 = if width::<T>() == 32 { 128 } else { 1024 };
    pub const MIN_EXP: i32 = 3 - T::MAX_EXP;
    pub const MAX_10_EXP: i32 = if width::<T>() == 32 { 38 } else { 308 };
    pub const MIN_10_EXP: i32 = 1 - T::MAX_10_EXP;

    fn by_width(single: f32, double: f64) -> T {
        if width::<T>() == 32 {
            single as T
        } else {
            double as T
        }
    }

    pub fn abs(self) -> T;
    pub fn sqrt(self) -> T;
    pub fn floor(self) -> T;
    pub fn ceil(self) -> T;
    pub fn trunc(self) -> T;
    pub fn round_ties_even(self) -> T;
    pub fn mul_add(self, factor: T, addend: T) -> T;

    /// Adding the float just below a half carries exactly the values from a half up.
    pub fn round(self) -> T {
        (self + T::by_width(0.49999997, 0.49999999999999994).copysign(self)).trunc()
    }

    pub fn fract(self) -> T {
        self - self.trunc()
    }
    pub fn recip(self) -> T {
        1.0 / self
    }
    pub fn signum(self) -> T {
        if self.is_nan() {
            T::NAN
        } else {
            T::ONE.copysign(self)
        }
    }
    pub fn to_radians(self) -> T {
        self * (std::f64::consts::PI as T / 180.0)
    }
    pub fn to_degrees(self) -> T {
        self * T::by_width(57.295779513082320876798, 180.0 / std::f64::consts::PI)
    }
    pub fn is_nan(self) -> bool {
        self != self
    }
    pub fn is_infinite(self) -> bool {
        self.abs() == T::INFINITY
    }
    pub fn is_finite(self) -> bool {
        self.abs() < T::INFINITY
    }
    pub fn is_normal(self) -> bool {
        self.abs() >= T::MIN_POSITIVE && self.is_finite()
    }
    pub fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    pub fn is_sign_negative(self) -> bool {
        if width::<T>() == 32 {
            bitcast::<T, i32>(self) < 0
        } else {
            bitcast::<T, i64>(self) < 0
        }
    }

    pub fn copysign(self, sign: T) -> T {
        if width::<T>() == 32 {
            with_sign::<T, u32>(self, sign)
        } else {
            with_sign::<T, u64>(self, sign)
        }
    }

    pub fn total_cmp(&self, other: &T) -> Ordering {
        if width::<T>() == 32 {
            total_key::<T, i32>(*self).cmp(&total_key(*other))
        } else {
            total_key::<T, i64>(*self).cmp(&total_key(*other))
        }
    }

    pub fn is_subnormal(self) -> bool {
        if width::<T>() == 32 {
            (bitcast::<T, u32>(self) << 1) - 1 < (1 << 24) - 1
        } else {
            (bitcast::<T, u64>(self) << 1) - 1 < (1 << 53) - 1
        }
    }

    pub fn classify(self) -> FpCategory {
        if self.is_nan() {
            FpCategory::Nan
        } else if self.is_infinite() {
            FpCategory::Infinite
        } else if self.is_subnormal() {
            FpCategory::Subnormal
        } else if self == 0.0 {
            FpCategory::Zero
        } else {
            FpCategory::Normal
        }
    }

    pub fn to_int_unchecked<I: Integer>(self) -> I {
        self as I
    }

    pub fn next_up(self) -> T {
        if width::<T>() == 32 {
            following::<T, i32>(self)
        } else {
            following::<T, i64>(self)
        }
    }
    pub fn next_down(self) -> T {
        -(-self).next_up()
    }

    pub fn clamp(self, min: T, max: T) -> T {
        assert!(
            min <= max,
            "min > max, or either was NaN. min = {min:?}, max = {max:?}"
        );
        let raised = if self < min { min } else { self };
        if raised > max { max } else { raised }
    }

    pub fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        if remainder < 0.0 {
            remainder + other.abs()
        } else {
            remainder
        }
    }

    pub fn div_euclid(self, other: T) -> T {
        let quotient = (self / other).trunc();
        if !(self % other < 0.0) {
            quotient
        } else if other > 0.0 {
            quotient - 1.0
        } else {
            quotient + 1.0
        }
    }

    pub fn midpoint(self, other: T) -> T {
        let fits = |value: T| value.abs() <= T::MAX / 2.0;
        if fits(self) && fits(other) {
            (self + other) / 2.0
        } else {
            self / 2.0 + other / 2.0
        }
    }
}

fn with_sign<T, U: Unsigned>(magnitude: T, sign: T) -> T {
    bitcast(bitcast::<T, U>(magnitude) & U::MAX >> 1 | bitcast::<T, U>(sign) & !(U::MAX >> 1))
}

/// An integer that is ordered as `total_cmp` orders the floats.
fn total_key<T, I: Signed>(value: T) -> I {
    let bits: I = bitcast(value);
    bits ^ (bits >> (I::BITS - 1) & I::MAX)
}

fn following<T: Float, I: Signed>(value: T) -> T {
    let bits: I = bitcast(value);
    if !(value < T::INFINITY) {
        value
    } else {
        bitcast(if bits == I::MIN {
            1
        } else if bits < 0 {
            bits - 1
        } else {
            bits + 1
        })
    }
}

impl f32 {
    pub fn to_bits(self) -> u32 {
        bitcast(self)
    }
    pub fn from_bits(bits: u32) -> f32 {
        bitcast(bits)
    }
}

impl f64 {
    pub fn to_bits(self) -> u64 {
        bitcast(self)
    }
    pub fn from_bits(bits: u64) -> f64 {
        bitcast(bits)
    }
}

//! The integer methods that return a plain number; `int_checked.rs` has the rest. Operators wrap,
//! as in release mode, and inside the library they do so on the `checked` device too.

/// The upper half of the product of two unsigned integers of at least 32 bits.
pub fn mul_high<T>(a: T, b: T) -> T;

// Each has the `checked` device fault here if the operation on integers would overflow.
pub fn must_fit_add<T, U>(a: T, b: U);
fn must_fit_neg<T>(a: T);
fn must_fit_pow<T>(base: T, exponent: u32);

impl<T: Integer> T {
    pub const BITS: u32 = width::<T>();

    pub fn min_value() -> T {
        T::MIN
    }
    pub fn max_value() -> T {
        T::MAX
    }
    pub fn count_ones(self) -> u32;
    pub fn leading_zeros(self) -> u32;
    pub fn trailing_zeros(self) -> u32;
    pub fn reverse_bits(self) -> T;
    pub fn count_zeros(self) -> u32 {
        (!self).count_ones()
    }
    pub fn leading_ones(self) -> u32 {
        (!self).leading_zeros()
    }
    pub fn trailing_ones(self) -> u32 {
        (!self).trailing_zeros()
    }
    pub fn rotate_left(self, count: u32) -> T {
        self << count | ((self as T::Unsigned) >> -count) as T
    }
    pub fn rotate_right(self, count: u32) -> T {
        self.rotate_left(-count)
    }
    pub fn to_le(self) -> T {
        self
    }
    pub fn to_be(self) -> T {
        self.swap_bytes()
    }
    pub fn from_le(value: T) -> T {
        value
    }
    pub fn from_be(value: T) -> T {
        value.swap_bytes()
    }

    pub fn swap_bytes(self) -> T {
        if T::BITS == 128 {
            return wide_swap_bytes(self);
        }
        let mut bits = self as T::Unsigned;
        if T::BITS >= 16 {
            let low = 0x00ff_00ff_00ff_00ffu64 as T::Unsigned;
            bits = (bits & low) << 8 | bits >> 8 & low;
        }
        if T::BITS >= 32 {
            let low = 0x0000_ffff_0000_ffffu64 as T::Unsigned;
            bits = (bits & low) << 16 | bits >> 16 & low;
        }
        (if T::BITS == 64 {
            bits.rotate_left(32)
        } else {
            bits
        }) as T
    }

    pub fn wrapping_add(self, other: T) -> T {
        self + other
    }
    pub fn wrapping_sub(self, other: T) -> T {
        self - other
    }
    pub fn wrapping_mul(self, other: T) -> T {
        self * other
    }
    pub fn wrapping_neg(self) -> T {
        -self
    }
    pub fn wrapping_shl(self, count: u32) -> T {
        self << count
    }
    pub fn wrapping_shr(self, count: u32) -> T {
        self >> count
    }
    pub fn wrapping_div(self, other: T) -> T {
        self / self.safe_divisor(other)
    }
    pub fn wrapping_rem(self, other: T) -> T {
        self % self.safe_divisor(other)
    }
    pub fn wrapping_div_euclid(self, other: T) -> T {
        self.div_euclid(self.safe_divisor(other))
    }
    pub fn wrapping_rem_euclid(self, other: T) -> T {
        self.rem_euclid(self.safe_divisor(other))
    }
    pub fn unbounded_shl(self, count: u32) -> T {
        if count < T::BITS { self << count } else { 0 }
    }
    pub fn unbounded_shr(self, count: u32) -> T {
        if count < T::BITS {
            self >> count
        } else {
            self >> (T::BITS - 1) >> 1
        }
    }

    fn overflows_dividing(self, other: T) -> bool {
        is_signed::<T>() && self == T::MIN && other == !0
    }

    /// `MIN / 1` is what `MIN / -1` wraps to.
    fn safe_divisor(self, other: T) -> T {
        if self.overflows_dividing(other) {
            1
        } else {
            other
        }
    }

    pub fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        if !is_signed::<T>() || self % other >= 0 {
            quotient
        } else if other > 0 {
            quotient - 1
        } else {
            quotient + 1
        }
    }

    pub fn rem_euclid(self, other: T) -> T {
        let remainder = self % other;
        if !is_signed::<T>() || remainder >= 0 {
            remainder
        } else if other > 0 {
            remainder + other
        } else {
            remainder - other
        }
    }

    pub fn pow(self, exponent: u32) -> T {
        must_fit_pow(self, exponent);
        self.wrapping_pow(exponent)
    }

    pub fn wrapping_pow(self, exponent: u32) -> T {
        match exponent {
            2 => self * self,
            3 => self * self * self,
            _ => {
                let (mut power, mut base, mut rest) = (1, self, exponent);
                while rest != 0 {
                    if rest & 1 == 1 {
                        power *= base;
                    }
                    base *= base;
                    rest >>= 1;
                }
                power
            }
        }
    }

    pub fn abs_diff(self, other: T) -> T::Unsigned {
        (self.max(other) - self.min(other)) as T::Unsigned
    }

    pub fn clamp(self, min: T, max: T) -> T {
        Ord::clamp(self, min, max)
    }

    /// Rounds toward zero.
    pub fn midpoint(self, other: T) -> T {
        let floor = ((self ^ other) >> 1) + (self & other);
        floor + ((floor < 0) as T & (self ^ other))
    }

    pub fn ilog2(self) -> u32 {
        assert!(self > 0, "argument of integer logarithm must be positive");
        T::BITS - 1 - self.leading_zeros()
    }

    pub fn ilog10(self) -> u32 {
        self.ilog(10)
    }

    pub fn ilog(self, base: T) -> u32 {
        assert!(base >= 2, "base of integer logarithm must be at least 2");
        assert!(self > 0, "argument of integer logarithm must be positive");
        let (mut rest, mut digits) = (self, 0);
        while rest >= base {
            rest /= base;
            digits += 1;
        }
        digits
    }

    pub fn isqrt(self) -> T {
        assert!(
            self >= 0,
            "argument of integer square root cannot be negative"
        );
        let mut root: T::Unsigned = 0;
        for bit in (0..T::BITS / 2).rev() {
            let candidate = root | 1 << bit;
            if candidate * candidate <= self as T::Unsigned {
                root = candidate;
            }
        }
        root as T
    }
}

impl<T: Signed> T {
    pub fn abs(self) -> T {
        must_fit_neg(self);
        self.wrapping_abs()
    }
    pub fn wrapping_abs(self) -> T {
        self.max(-self)
    }
    pub fn unsigned_abs(self) -> T::Unsigned {
        self.wrapping_abs() as T::Unsigned
    }
    pub fn signum(self) -> T {
        self.max(-1).min(1)
    }
    pub fn is_positive(self) -> bool {
        self > 0
    }
    pub fn is_negative(self) -> bool {
        self < 0
    }
    pub fn cast_unsigned(self) -> T::Unsigned {
        self as T::Unsigned
    }
    pub fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self + other as T
    }
    pub fn wrapping_sub_unsigned(self, other: T::Unsigned) -> T {
        self - other as T
    }
}

impl<T: Unsigned> T {
    pub fn cast_signed(self) -> T::Signed {
        self as T::Signed
    }
    pub fn wrapping_add_signed(self, other: T::Signed) -> T {
        self + other as T
    }
    pub fn wrapping_sub_signed(self, other: T::Signed) -> T {
        self - other as T
    }
    pub fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }
    pub fn next_power_of_two(self) -> T {
        self.round_up_to_power(true)
    }
    fn round_up_to_power(self, must_fit: bool) -> T {
        if self <= 1 {
            1
        } else {
            let ones = T::MAX >> (self - 1).leading_zeros();
            if must_fit {
                must_fit_add(ones, 1);
            }
            ones + 1
        }
    }
    pub fn is_multiple_of(self, other: T) -> bool {
        if other == 0 {
            self == 0
        } else {
            self % other == 0
        }
    }
    pub fn div_ceil(self, other: T) -> T {
        self / other + (self % other != 0) as T
    }

    pub fn next_multiple_of(self, other: T) -> T {
        let remainder = self % other;
        if remainder == 0 {
            self
        } else {
            let missing = other - remainder;
            must_fit_add(self, missing);
            self + missing
        }
    }
}

//! The methods of integers that say when a result does not fit, or saturate.

fn unless_overflowed<T>((value, overflowed): (T, bool)) -> Option<T> {
    if overflowed { None } else { Some(value) }
}

impl<T: Integer> T {
    pub fn overflowing_add(self, other: T) -> (T, bool) {
        (self + other, (self + other < self) != (other < 0))
    }
    pub fn overflowing_sub(self, other: T) -> (T, bool) {
        (self - other, (self - other > self) != (other < 0))
    }
    pub fn overflowing_neg(self) -> (T, bool) {
        T::overflowing_sub(0, self)
    }
    pub fn overflowing_div(self, other: T) -> (T, bool) {
        (self.wrapping_div(other), self.overflows_dividing(other))
    }
    pub fn overflowing_rem(self, other: T) -> (T, bool) {
        (self.wrapping_rem(other), self.overflows_dividing(other))
    }
    pub fn overflowing_div_euclid(self, other: T) -> (T, bool) {
        (
            self.wrapping_div_euclid(other),
            self.overflows_dividing(other),
        )
    }
    pub fn overflowing_rem_euclid(self, other: T) -> (T, bool) {
        (
            self.wrapping_rem_euclid(other),
            self.overflows_dividing(other),
        )
    }
    pub fn overflowing_shl(self, count: u32) -> (T, bool) {
        (self << count, count >= T::BITS)
    }
    pub fn overflowing_shr(self, count: u32) -> (T, bool) {
        (self >> count, count >= T::BITS)
    }

    pub fn overflowing_mul(self, other: T) -> (T, bool) {
        let low = self * other;
        if T::BITS < 32 {
            return (low, self as i32 * other as i32 != low as i32);
        }
        // The signed product's upper half follows from the unsigned one's.
        let sign = |value: T| -((value < 0) as T);
        let high = mul_high(self as T::Unsigned, other as T::Unsigned) as T
            - (sign(self) & other)
            - (sign(other) & self);
        (low, high != sign(low))
    }

    pub fn overflowing_pow(self, exponent: u32) -> (T, bool) {
        let (mut power, mut base, mut rest, mut overflowed): (T, T, u32, bool) =
            (1, self, exponent, false);
        while rest != 0 {
            if rest & 1 == 1 {
                let (product, lost) = power.overflowing_mul(base);
                (power, overflowed) = (product, overflowed | lost);
            }
            rest >>= 1;
            let (square, lost) = base.overflowing_mul(base);
            (base, overflowed) = (square, overflowed | lost & (rest != 0));
        }
        (power, overflowed)
    }

    fn can_divide(self, other: T) -> bool {
        other != 0 && !self.overflows_dividing(other)
    }

    pub fn checked_add(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_add(other))
    }
    pub fn checked_sub(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_sub(other))
    }
    pub fn checked_mul(self, other: T) -> Option<T> {
        unless_overflowed(self.overflowing_mul(other))
    }
    pub fn checked_neg(self) -> Option<T> {
        unless_overflowed(self.overflowing_neg())
    }
    pub fn checked_shl(self, count: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shl(count))
    }
    pub fn checked_shr(self, count: u32) -> Option<T> {
        unless_overflowed(self.overflowing_shr(count))
    }
    pub fn checked_pow(self, exponent: u32) -> Option<T> {
        unless_overflowed(self.overflowing_pow(exponent))
    }
    pub fn checked_div(self, other: T) -> Option<T> {
        if self.can_divide(other) {
            Some(self / other)
        } else {
            None
        }
    }
    pub fn checked_rem(self, other: T) -> Option<T> {
        if self.can_divide(other) {
            Some(self % other)
        } else {
            None
        }
    }
    pub fn checked_div_euclid(self, other: T) -> Option<T> {
        if self.can_divide(other) {
            Some(self.div_euclid(other))
        } else {
            None
        }
    }
    pub fn checked_rem_euclid(self, other: T) -> Option<T> {
        if self.can_divide(other) {
            Some(self.rem_euclid(other))
        } else {
            None
        }
    }
    pub fn checked_ilog2(self) -> Option<u32> {
        if self > 0 { Some(self.ilog2()) } else { None }
    }
    pub fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(10)
    }
    pub fn checked_ilog(self, base: T) -> Option<u32> {
        if self > 0 && base >= 2 {
            Some(self.ilog(base))
        } else {
            None
        }
    }

    /// The result, or if it overflowed the end of the range on the side that it went to.
    fn saturated((value, overflowed): (T, bool), downward: bool) -> T {
        if !overflowed {
            value
        } else if downward {
            T::MIN
        } else {
            T::MAX
        }
    }

    pub fn saturating_add(self, other: T) -> T {
        T::saturated(self.overflowing_add(other), other < 0)
    }
    pub fn saturating_sub(self, other: T) -> T {
        T::saturated(self.overflowing_sub(other), other > 0)
    }
    pub fn saturating_mul(self, other: T) -> T {
        T::saturated(self.overflowing_mul(other), (self < 0) != (other < 0))
    }
    pub fn saturating_div(self, other: T) -> T {
        T::saturated(self.overflowing_div(other), false)
    }
    pub fn saturating_pow(self, exponent: u32) -> T {
        T::saturated(
            self.overflowing_pow(exponent),
            self < 0 && exponent & 1 == 1,
        )
    }
}

impl<T: Signed> T {
    pub fn overflowing_abs(self) -> (T, bool) {
        (self.wrapping_abs(), self == T::MIN)
    }
    pub fn checked_abs(self) -> Option<T> {
        unless_overflowed(self.overflowing_abs())
    }
    pub fn saturating_abs(self) -> T {
        T::saturated(self.overflowing_abs(), false)
    }
    pub fn saturating_neg(self) -> T {
        T::saturated(self.overflowing_neg(), false)
    }
    pub fn checked_isqrt(self) -> Option<T> {
        if self >= 0 { Some(self.isqrt()) } else { None }
    }
    pub fn overflowing_add_unsigned(self, other: T::Unsigned) -> (T, bool) {
        (self + other as T, self + (other as T) < self)
    }
    pub fn overflowing_sub_unsigned(self, other: T::Unsigned) -> (T, bool) {
        (self - other as T, self - other as T > self)
    }
    pub fn checked_add_unsigned(self, other: T::Unsigned) -> Option<T> {
        unless_overflowed(self.overflowing_add_unsigned(other))
    }
    pub fn checked_sub_unsigned(self, other: T::Unsigned) -> Option<T> {
        unless_overflowed(self.overflowing_sub_unsigned(other))
    }
    pub fn saturating_add_unsigned(self, other: T::Unsigned) -> T {
        T::saturated(self.overflowing_add_unsigned(other), false)
    }
    pub fn saturating_sub_unsigned(self, other: T::Unsigned) -> T {
        T::saturated(self.overflowing_sub_unsigned(other), true)
    }
}

impl<T: Unsigned> T {
    pub fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        (
            self + other as T,
            (self + (other as T) < self) != (other < 0),
        )
    }
    pub fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        unless_overflowed(self.overflowing_add_signed(other))
    }
    pub fn saturating_add_signed(self, other: T::Signed) -> T {
        T::saturated(self.overflowing_add_signed(other), other < 0)
    }
    pub fn overflowing_sub_signed(self, other: T::Signed) -> (T, bool) {
        (self - other as T, (self < other as T) != (other < 0))
    }
    pub fn checked_sub_signed(self, other: T::Signed) -> Option<T> {
        unless_overflowed(self.overflowing_sub_signed(other))
    }
    pub fn saturating_sub_signed(self, other: T::Signed) -> T {
        T::saturated(self.overflowing_sub_signed(other), other > 0)
    }

    pub fn checked_signed_diff(self, other: T) -> Option<T::Signed> {
        let difference = (self - other) as T::Signed;
        unless_overflowed((difference, (difference < 0) != (self < other)))
    }

    pub fn checked_next_power_of_two(self) -> Option<T> {
        let power = self.round_up_to_power(false);
        unless_overflowed((power, power == 0))
    }

    pub fn checked_next_multiple_of(self, other: T) -> Option<T> {
        let remainder = self.checked_rem(other)?;
        if remainder == 0 {
            Some(self)
        } else {
            self.checked_add(other - remainder)
        }
    }
}

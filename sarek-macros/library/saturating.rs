//! `num::Saturating`.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Saturating<T>(pub T);

type Wrapper<T> = Saturating<T>;

impl<T: Integer> Saturating<T> {
    pub const MIN: Self = Self(T::MIN);
    pub const MAX: Self = Self(T::MAX);
    pub const BITS: u32 = T::BITS;

    pub fn count_ones(self) -> u32 {
        self.0.count_ones()
    }
    pub fn count_zeros(self) -> u32 {
        self.0.count_zeros()
    }
    pub fn leading_zeros(self) -> u32 {
        self.0.leading_zeros()
    }
    pub fn trailing_zeros(self) -> u32 {
        self.0.trailing_zeros()
    }
    pub fn rotate_left(self, count: u32) -> Self {
        Self(self.0.rotate_left(count))
    }
    pub fn rotate_right(self, count: u32) -> Self {
        Self(self.0.rotate_right(count))
    }
    pub fn swap_bytes(self) -> Self {
        Self(self.0.swap_bytes())
    }
    pub fn reverse_bits(self) -> Self {
        Self(self.0.reverse_bits())
    }
    pub fn to_be(self) -> Self {
        Self(self.0.to_be())
    }
    pub fn to_le(self) -> Self {
        Self(self.0.to_le())
    }
    pub fn from_be(value: Self) -> Self {
        value.to_be()
    }
    pub fn from_le(value: Self) -> Self {
        value
    }
    pub fn pow(self, exponent: u32) -> Self {
        Self(self.0.saturating_pow(exponent))
    }
    fn plus(self, other: T) -> Self {
        Self(self.0.saturating_add(other))
    }
    fn minus(self, other: T) -> Self {
        Self(self.0.saturating_sub(other))
    }
    fn times(self, other: T) -> Self {
        Self(self.0.saturating_mul(other))
    }
    fn over(self, other: T) -> Self {
        Self(self.0.saturating_div(other))
    }
    fn modulo(self, other: T) -> Self {
        Self(self.0 % other)
    }
}

impl<T: Signed> Saturating<T> {
    pub fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }
    pub fn signum(self) -> Self {
        Self(self.0.signum())
    }
    pub fn is_positive(self) -> bool {
        self.0 > 0
    }
    pub fn is_negative(self) -> bool {
        self.0 < 0
    }
}

impl<T: Unsigned> Saturating<T> {
    pub fn is_power_of_two(self) -> bool {
        self.0.is_power_of_two()
    }
}

impl<T: Signed> Neg for Saturating<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl<T: Signed> Neg for &Saturating<T> {
    type Output = Saturating<T>;

    fn neg(self) -> Saturating<T> {
        -*self
    }
}

impl<T: Unsigned, A: Operand<Saturating<T>>> Sum<A> for Saturating<T> {
    fn sum<I: Iterator<Item = A>>(iter: I) -> Self {
        iter.fold(Self(0), |sum, item| sum.plus(A::value(item).0))
    }
}

impl<T: Unsigned, A: Operand<Saturating<T>>> Product<A> for Saturating<T> {
    fn product<I: Iterator<Item = A>>(iter: I) -> Self {
        iter.fold(Self(1), |product, item| product.times(A::value(item).0))
    }
}

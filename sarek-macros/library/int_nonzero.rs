//! `num::NonZero`.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NonZero<T>(T);

pub type NonZeroU8 = NonZero<u8>;
pub type NonZeroU16 = NonZero<u16>;
pub type NonZeroU32 = NonZero<u32>;
pub type NonZeroU64 = NonZero<u64>;
pub type NonZeroU128 = NonZero<u128>;
pub type NonZeroUsize = NonZero<usize>;
pub type NonZeroI8 = NonZero<i8>;
pub type NonZeroI16 = NonZero<i16>;
pub type NonZeroI32 = NonZero<i32>;
pub type NonZeroI64 = NonZero<i64>;
pub type NonZeroI128 = NonZero<i128>;
pub type NonZeroIsize = NonZero<isize>;

impl<T: Integer> NonZero<T> {
    pub const MIN: Self = Self(if is_signed::<T>() { T::MIN } else { 1 });
    pub const MAX: Self = Self(T::MAX);
    pub const BITS: u32 = T::BITS;

    pub fn new(number: T) -> Option<Self> {
        if number != 0 {
            Some(Self(number))
        } else {
            None
        }
    }
    pub fn new_unchecked(number: T) -> Self {
        Self::new(number).expect("`NonZero::new_unchecked` needs a number that is not zero")
    }
    pub fn get(self) -> T {
        self.0
    }
    pub fn leading_zeros(self) -> u32 {
        self.0.leading_zeros()
    }
    pub fn trailing_zeros(self) -> u32 {
        self.0.trailing_zeros()
    }
    pub fn count_ones(self) -> NonZero<u32> {
        NonZero(self.0.count_ones())
    }
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        Some(Self(self.0.checked_mul(other.0)?))
    }
    pub fn saturating_mul(self, other: Self) -> Self {
        Self(self.0.saturating_mul(other.0))
    }
    pub fn checked_pow(self, exponent: u32) -> Option<Self> {
        Some(Self(self.0.checked_pow(exponent)?))
    }
    pub fn saturating_pow(self, exponent: u32) -> Self {
        Self(self.0.saturating_pow(exponent))
    }
}

impl<T: Unsigned> NonZero<T> {
    pub fn checked_add(self, other: T) -> Option<Self> {
        Some(Self(self.0.checked_add(other)?))
    }
    pub fn saturating_add(self, other: T) -> Self {
        Self(self.0.saturating_add(other))
    }
    pub fn checked_next_power_of_two(self) -> Option<Self> {
        Some(Self(self.0.checked_next_power_of_two()?))
    }
    pub fn div_ceil(self, other: Self) -> Self {
        Self(self.0.div_ceil(other.0))
    }
    pub fn midpoint(self, other: Self) -> Self {
        Self(self.0.midpoint(other.0))
    }
    pub fn isqrt(self) -> Self {
        Self(self.0.isqrt())
    }
    pub fn ilog2(self) -> u32 {
        self.0.ilog2()
    }
    pub fn ilog10(self) -> u32 {
        self.0.ilog10()
    }
    pub fn is_power_of_two(self) -> bool {
        self.0.is_power_of_two()
    }
    pub fn cast_signed(self) -> NonZero<T::Signed> {
        NonZero(self.0.cast_signed())
    }
}

impl<T: Signed> NonZero<T> {
    pub fn checked_abs(self) -> Option<Self> {
        Some(Self(self.0.checked_abs()?))
    }
    pub fn overflowing_abs(self) -> (Self, bool) {
        (self.wrapping_abs(), self.0 == T::MIN)
    }
    pub fn saturating_abs(self) -> Self {
        Self(self.0.saturating_abs())
    }
    pub fn wrapping_abs(self) -> Self {
        Self(self.0.wrapping_abs())
    }
    pub fn checked_neg(self) -> Option<Self> {
        Some(Self(self.0.checked_neg()?))
    }
    pub fn overflowing_neg(self) -> (Self, bool) {
        (self.wrapping_neg(), self.0 == T::MIN)
    }
    pub fn saturating_neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
    pub fn wrapping_neg(self) -> Self {
        Self(self.0.wrapping_neg())
    }
    pub fn abs(self) -> Self {
        Self(self.0.abs())
    }
    pub fn unsigned_abs(self) -> NonZero<T::Unsigned> {
        NonZero(self.0.unsigned_abs())
    }
    pub fn cast_unsigned(self) -> NonZero<T::Unsigned> {
        NonZero(self.0.cast_unsigned())
    }
    pub fn is_positive(self) -> bool {
        self.0 > 0
    }
    pub fn is_negative(self) -> bool {
        self.0 < 0
    }
}

impl<T: Signed> Neg for NonZero<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(Neg::neg(self.0))
    }
}

impl<T: Signed> Neg for &NonZero<T> {
    type Output = NonZero<T>;

    fn neg(self) -> NonZero<T> {
        -*self
    }
}

impl<T: Integer> BitOr for NonZero<T> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl<T: Integer> BitOr<T> for NonZero<T> {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other)
    }
}

impl<T: Integer> BitOr<NonZero<T>> for T {
    type Output = NonZero<T>;

    fn bitor(self, other: NonZero<T>) -> NonZero<T> {
        NonZero(self | other.0)
    }
}

impl<T: Integer> BitOrAssign for NonZero<T> {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl<T: Integer> BitOrAssign<T> for NonZero<T> {
    fn bitor_assign(&mut self, other: T) {
        self.0 |= other;
    }
}

impl<T: Unsigned> Div<NonZero<T>> for T {
    type Output = T;

    fn div(self, other: NonZero<T>) -> T {
        self / other.0
    }
}

impl<T: Unsigned> DivAssign<NonZero<T>> for T {
    fn div_assign(&mut self, other: NonZero<T>) {
        *self /= other.0;
    }
}

impl<T: Unsigned> Rem<NonZero<T>> for T {
    type Output = T;

    fn rem(self, other: NonZero<T>) -> T {
        self % other.0
    }
}

impl<T: Unsigned> RemAssign<NonZero<T>> for T {
    fn rem_assign(&mut self, other: NonZero<T>) {
        *self %= other.0;
    }
}

impl<T: Integer> From<NonZero<T>> for T {
    fn from(value: NonZero<T>) -> T {
        value.0
    }
}

impl<T: Integer, U: Integer + Widens<T>> From<NonZero<T>> for NonZero<U> {
    fn from(value: NonZero<T>) -> Self {
        Self(value.0 as U)
    }
}

impl<T: Integer> TryFrom<T> for NonZero<T> {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<Self, TryFromIntError> {
        Self::new(value).ok_or(TryFromIntError(()))
    }
}

impl<T: Integer, U: Narrows<T>> TryFrom<NonZero<T>> for NonZero<U> {
    type Error = TryFromIntError;

    fn try_from(value: NonZero<T>) -> Result<Self, TryFromIntError> {
        Ok(Self(narrowed(value.0)?))
    }
}

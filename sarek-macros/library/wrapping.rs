//! `num::Wrapping`, whose operators never report an overflow on the `checked` device.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Wrapping<T>(pub T);

type Wrapper<T> = Wrapping<T>;

/// A `T` or a `&T`, either of which std's operators take.
trait Operand<T> {
    fn value(self) -> T;
}

impl<T> Operand<T> for T {
    fn value(self) -> T {
        self
    }
}

impl<T> Operand<T> for &T {
    fn value(self) -> T {
        *self
    }
}

/// The right side of `+=` and its kin on the wrapper `W`, which may be a bare number.
trait Assigned<W> {
    fn wrapped(self) -> W;
}

impl<T: Integer> Wrapping<T> {
    pub fn reverse_bits(self) -> Self {
        Self(self.0.reverse_bits())
    }
    fn plus(self, other: T) -> Self {
        Self(self.0.wrapping_add(other))
    }
    fn minus(self, other: T) -> Self {
        Self(self.0.wrapping_sub(other))
    }
    fn times(self, other: T) -> Self {
        Self(self.0.wrapping_mul(other))
    }
    fn over(self, other: T) -> Self {
        Self(self.0.wrapping_div(other))
    }
    fn modulo(self, other: T) -> Self {
        Self(self.0.wrapping_rem(other))
    }
}

impl<T: Integer, R: Operand<usize>> Shl<R> for Wrapping<T> {
    type Output = Self;

    fn shl(self, count: R) -> Self {
        Self(self.0 << R::value(count))
    }
}

impl<T: Integer, R: Operand<usize>> Shl<R> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn shl(self, count: R) -> Wrapping<T> {
        Shl::shl(*self, count)
    }
}

impl<T: Integer, R: Operand<usize>> ShlAssign<R> for Wrapping<T> {
    fn shl_assign(&mut self, count: R) {
        *self = Shl::shl(*self, count);
    }
}

impl<T: Integer, R: Operand<usize>> Shr<R> for Wrapping<T> {
    type Output = Self;

    fn shr(self, count: R) -> Self {
        Self(self.0 >> R::value(count))
    }
}

impl<T: Integer, R: Operand<usize>> Shr<R> for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn shr(self, count: R) -> Wrapping<T> {
        Shr::shr(*self, count)
    }
}

impl<T: Integer, R: Operand<usize>> ShrAssign<R> for Wrapping<T> {
    fn shr_assign(&mut self, count: R) {
        *self = Shr::shr(*self, count);
    }
}

impl<T: Integer> Neg for Wrapping<T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<T: Integer> Neg for &Wrapping<T> {
    type Output = Wrapping<T>;

    fn neg(self) -> Wrapping<T> {
        -*self
    }
}

impl<T: Integer, A: Operand<Wrapping<T>>> Sum<A> for Wrapping<T> {
    fn sum<I: Iterator<Item = A>>(iter: I) -> Self {
        iter.fold(Self(0), |sum, item| sum.plus(A::value(item).0))
    }
}

impl<T: Integer, A: Operand<Wrapping<T>>> Product<A> for Wrapping<T> {
    fn product<I: Iterator<Item = A>>(iter: I) -> Self {
        iter.fold(Self(1), |product, item| product.times(A::value(item).0))
    }
}

//! `num::Wrapping`, whose operators never report an overflow on the `checked` device.

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wrapping<T>(pub T);

impl<T: Integer> Add for Wrapping<T> {
    type Output = Wrapping<T>;

    fn add(self, other: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 + other.0)
    }
}

impl<T: Integer> AddAssign for Wrapping<T> {
    fn add_assign(&mut self, other: Wrapping<T>) {
        *self = Add::add(*self, other);
    }
}

impl<T: Integer> AddAssign<T> for Wrapping<T> {
    fn add_assign(&mut self, other: T) {
        *self = Add::add(*self, Wrapping(other));
    }
}

impl<T: Integer> Sub for Wrapping<T> {
    type Output = Wrapping<T>;

    fn sub(self, other: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 - other.0)
    }
}

impl<T: Integer> SubAssign for Wrapping<T> {
    fn sub_assign(&mut self, other: Wrapping<T>) {
        *self = Sub::sub(*self, other);
    }
}

impl<T: Integer> SubAssign<T> for Wrapping<T> {
    fn sub_assign(&mut self, other: T) {
        *self = Sub::sub(*self, Wrapping(other));
    }
}

impl<T: Integer> Mul for Wrapping<T> {
    type Output = Wrapping<T>;

    fn mul(self, other: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 * other.0)
    }
}

impl<T: Integer> MulAssign for Wrapping<T> {
    fn mul_assign(&mut self, other: Wrapping<T>) {
        *self = Mul::mul(*self, other);
    }
}

impl<T: Integer> MulAssign<T> for Wrapping<T> {
    fn mul_assign(&mut self, other: T) {
        *self = Mul::mul(*self, Wrapping(other));
    }
}

impl<T: Integer> Div for Wrapping<T> {
    type Output = Wrapping<T>;

    fn div(self, other: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_div(other.0))
    }
}

impl<T: Integer> DivAssign for Wrapping<T> {
    fn div_assign(&mut self, other: Wrapping<T>) {
        *self = Div::div(*self, other);
    }
}

impl<T: Integer> DivAssign<T> for Wrapping<T> {
    fn div_assign(&mut self, other: T) {
        *self = Div::div(*self, Wrapping(other));
    }
}

impl<T: Integer> Rem for Wrapping<T> {
    type Output = Wrapping<T>;

    fn rem(self, other: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0.wrapping_rem(other.0))
    }
}

impl<T: Integer> RemAssign for Wrapping<T> {
    fn rem_assign(&mut self, other: Wrapping<T>) {
        *self = Rem::rem(*self, other);
    }
}

impl<T: Integer> RemAssign<T> for Wrapping<T> {
    fn rem_assign(&mut self, other: T) {
        *self = Rem::rem(*self, Wrapping(other));
    }
}

impl<T: Integer> BitAnd for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitand(self, other: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 & other.0)
    }
}

impl<T: Integer> BitAndAssign for Wrapping<T> {
    fn bitand_assign(&mut self, other: Wrapping<T>) {
        *self = BitAnd::bitand(*self, other);
    }
}

impl<T: Integer> BitAndAssign<T> for Wrapping<T> {
    fn bitand_assign(&mut self, other: T) {
        *self = BitAnd::bitand(*self, Wrapping(other));
    }
}

impl<T: Integer> BitOr for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitor(self, other: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 | other.0)
    }
}

impl<T: Integer> BitOrAssign for Wrapping<T> {
    fn bitor_assign(&mut self, other: Wrapping<T>) {
        *self = BitOr::bitor(*self, other);
    }
}

impl<T: Integer> BitOrAssign<T> for Wrapping<T> {
    fn bitor_assign(&mut self, other: T) {
        *self = BitOr::bitor(*self, Wrapping(other));
    }
}

impl<T: Integer> BitXor for Wrapping<T> {
    type Output = Wrapping<T>;

    fn bitxor(self, other: Wrapping<T>) -> Wrapping<T> {
        Wrapping(self.0 ^ other.0)
    }
}

impl<T: Integer> BitXorAssign for Wrapping<T> {
    fn bitxor_assign(&mut self, other: Wrapping<T>) {
        *self = BitXor::bitxor(*self, other);
    }
}

impl<T: Integer> BitXorAssign<T> for Wrapping<T> {
    fn bitxor_assign(&mut self, other: T) {
        *self = BitXor::bitxor(*self, Wrapping(other));
    }
}

impl<T: Integer> Shl<usize> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn shl(self, other: usize) -> Wrapping<T> {
        Wrapping(self.0 << other)
    }
}

impl<T: Integer> ShlAssign<usize> for Wrapping<T> {
    fn shl_assign(&mut self, other: usize) {
        *self = Shl::shl(*self, other);
    }
}

impl<T: Integer> Shr<usize> for Wrapping<T> {
    type Output = Wrapping<T>;

    fn shr(self, other: usize) -> Wrapping<T> {
        Wrapping(self.0 >> other)
    }
}

impl<T: Integer> ShrAssign<usize> for Wrapping<T> {
    fn shr_assign(&mut self, other: usize) {
        *self = Shr::shr(*self, other);
    }
}

impl<T: Integer> Neg for Wrapping<T> {
    type Output = Wrapping<T>;

    fn neg(self) -> Wrapping<T> {
        Wrapping(-self.0)
    }
}

impl<T: Integer> Not for Wrapping<T> {
    type Output = Wrapping<T>;

    fn not(self) -> Wrapping<T> {
        Wrapping(!self.0)
    }
}

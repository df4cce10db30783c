// The operators that `Wrapping` and `Saturating` share. It is appended to the file of each, which
// defines `Wrapper` and its arithmetic.

impl<T: Integer, R: Operand<Wrapper<T>>> Add<R> for Wrapper<T> {
    type Output = Self;

    fn add(self, other: R) -> Self {
        self.plus(R::value(other).0)
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Add<R> for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn add(self, other: R) -> Wrapper<T> {
        Add::add(*self, other)
    }
}

impl<T: Integer, R: Assigned<Wrapper<T>>> AddAssign<R> for Wrapper<T> {
    fn add_assign(&mut self, other: R) {
        *self = Add::add(*self, R::wrapped(other));
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Sub<R> for Wrapper<T> {
    type Output = Self;

    fn sub(self, other: R) -> Self {
        self.minus(R::value(other).0)
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Sub<R> for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn sub(self, other: R) -> Wrapper<T> {
        Sub::sub(*self, other)
    }
}

impl<T: Integer, R: Assigned<Wrapper<T>>> SubAssign<R> for Wrapper<T> {
    fn sub_assign(&mut self, other: R) {
        *self = Sub::sub(*self, R::wrapped(other));
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Mul<R> for Wrapper<T> {
    type Output = Self;

    fn mul(self, other: R) -> Self {
        self.times(R::value(other).0)
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Mul<R> for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn mul(self, other: R) -> Wrapper<T> {
        Mul::mul(*self, other)
    }
}

impl<T: Integer, R: Assigned<Wrapper<T>>> MulAssign<R> for Wrapper<T> {
    fn mul_assign(&mut self, other: R) {
        *self = Mul::mul(*self, R::wrapped(other));
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Div<R> for Wrapper<T> {
    type Output = Self;

    fn div(self, other: R) -> Self {
        self.over(R::value(other).0)
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Div<R> for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn div(self, other: R) -> Wrapper<T> {
        Div::div(*self, other)
    }
}

impl<T: Integer, R: Assigned<Wrapper<T>>> DivAssign<R> for Wrapper<T> {
    fn div_assign(&mut self, other: R) {
        *self = Div::div(*self, R::wrapped(other));
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Rem<R> for Wrapper<T> {
    type Output = Self;

    fn rem(self, other: R) -> Self {
        self.modulo(R::value(other).0)
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> Rem<R> for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn rem(self, other: R) -> Wrapper<T> {
        Rem::rem(*self, other)
    }
}

impl<T: Integer, R: Assigned<Wrapper<T>>> RemAssign<R> for Wrapper<T> {
    fn rem_assign(&mut self, other: R) {
        *self = Rem::rem(*self, R::wrapped(other));
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> BitAnd<R> for Wrapper<T> {
    type Output = Self;

    fn bitand(self, other: R) -> Self {
        Self(self.0 & R::value(other).0)
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> BitAnd<R> for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn bitand(self, other: R) -> Wrapper<T> {
        BitAnd::bitand(*self, other)
    }
}

impl<T: Integer, R: Assigned<Wrapper<T>>> BitAndAssign<R> for Wrapper<T> {
    fn bitand_assign(&mut self, other: R) {
        *self = BitAnd::bitand(*self, R::wrapped(other));
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> BitOr<R> for Wrapper<T> {
    type Output = Self;

    fn bitor(self, other: R) -> Self {
        Self(self.0 | R::value(other).0)
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> BitOr<R> for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn bitor(self, other: R) -> Wrapper<T> {
        BitOr::bitor(*self, other)
    }
}

impl<T: Integer, R: Assigned<Wrapper<T>>> BitOrAssign<R> for Wrapper<T> {
    fn bitor_assign(&mut self, other: R) {
        *self = BitOr::bitor(*self, R::wrapped(other));
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> BitXor<R> for Wrapper<T> {
    type Output = Self;

    fn bitxor(self, other: R) -> Self {
        Self(self.0 ^ R::value(other).0)
    }
}

impl<T: Integer, R: Operand<Wrapper<T>>> BitXor<R> for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn bitxor(self, other: R) -> Wrapper<T> {
        BitXor::bitxor(*self, other)
    }
}

impl<T: Integer, R: Assigned<Wrapper<T>>> BitXorAssign<R> for Wrapper<T> {
    fn bitxor_assign(&mut self, other: R) {
        *self = BitXor::bitxor(*self, R::wrapped(other));
    }
}

impl<T: Integer> Not for Wrapper<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl<T: Integer> Not for &Wrapper<T> {
    type Output = Wrapper<T>;

    fn not(self) -> Wrapper<T> {
        !*self
    }
}

impl<T: Integer> Assigned<Wrapper<T>> for Wrapper<T> {
    fn wrapped(self) -> Wrapper<T> {
        self
    }
}

impl<T: Integer> Assigned<Wrapper<T>> for T {
    fn wrapped(self) -> Wrapper<T> {
        Wrapper { 0: self }
    }
}

impl<T: Integer> Assigned<Wrapper<T>> for &Wrapper<T> {
    fn wrapped(self) -> Wrapper<T> {
        *self
    }
}

impl<T: Integer> Assigned<Wrapper<T>> for &T {
    fn wrapped(self) -> Wrapper<T> {
        Wrapper { 0: *self }
    }
}

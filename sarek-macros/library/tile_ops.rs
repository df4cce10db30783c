//! Arithmetic on tiles, entry by entry, with a tile or a number on the right.

impl<T: Number, const R: usize, const C: usize> Add for Tile<T, R, C> {
    type Output = Self;

    fn add(self, rhs: Self) -> Self {
        self.zip(rhs, |a, b| a + b)
    }
}

impl<T: Number, const R: usize, const C: usize> Add<T> for Tile<T, R, C> {
    type Output = Self;

    fn add(self, rhs: T) -> Self {
        self.map(|a| a + rhs)
    }
}

impl<T: Number, const R: usize, const C: usize> AddAssign for Tile<T, R, C> {
    fn add_assign(&mut self, rhs: Self) {
        *self = Self::zip(self, rhs, |a, b| a + b);
    }
}

impl<T: Number, const R: usize, const C: usize> AddAssign<T> for Tile<T, R, C> {
    fn add_assign(&mut self, rhs: T) {
        *self = Self::map(self, |a| a + rhs);
    }
}

impl<T: Number, const R: usize, const C: usize> Sub for Tile<T, R, C> {
    type Output = Self;

    fn sub(self, rhs: Self) -> Self {
        self.zip(rhs, |a, b| a - b)
    }
}

impl<T: Number, const R: usize, const C: usize> Sub<T> for Tile<T, R, C> {
    type Output = Self;

    fn sub(self, rhs: T) -> Self {
        self.map(|a| a - rhs)
    }
}

impl<T: Number, const R: usize, const C: usize> SubAssign for Tile<T, R, C> {
    fn sub_assign(&mut self, rhs: Self) {
        *self = Self::zip(self, rhs, |a, b| a - b);
    }
}

impl<T: Number, const R: usize, const C: usize> SubAssign<T> for Tile<T, R, C> {
    fn sub_assign(&mut self, rhs: T) {
        *self = Self::map(self, |a| a - rhs);
    }
}

impl<T: Number, const R: usize, const C: usize> Mul for Tile<T, R, C> {
    type Output = Self;

    fn mul(self, rhs: Self) -> Self {
        self.zip(rhs, |a, b| a * b)
    }
}

impl<T: Number, const R: usize, const C: usize> Mul<T> for Tile<T, R, C> {
    type Output = Self;

    fn mul(self, rhs: T) -> Self {
        self.map(|a| a * rhs)
    }
}

impl<T: Number, const R: usize, const C: usize> MulAssign for Tile<T, R, C> {
    fn mul_assign(&mut self, rhs: Self) {
        *self = Self::zip(self, rhs, |a, b| a * b);
    }
}

impl<T: Number, const R: usize, const C: usize> MulAssign<T> for Tile<T, R, C> {
    fn mul_assign(&mut self, rhs: T) {
        *self = Self::map(self, |a| a * rhs);
    }
}

impl<T: Number, const R: usize, const C: usize> Div for Tile<T, R, C> {
    type Output = Self;

    fn div(self, rhs: Self) -> Self {
        self.zip(rhs, |a, b| a / b)
    }
}

impl<T: Number, const R: usize, const C: usize> Div<T> for Tile<T, R, C> {
    type Output = Self;

    fn div(self, rhs: T) -> Self {
        self.map(|a| a / rhs)
    }
}

impl<T: Number, const R: usize, const C: usize> DivAssign for Tile<T, R, C> {
    fn div_assign(&mut self, rhs: Self) {
        *self = Self::zip(self, rhs, |a, b| a / b);
    }
}

impl<T: Number, const R: usize, const C: usize> DivAssign<T> for Tile<T, R, C> {
    fn div_assign(&mut self, rhs: T) {
        *self = Self::map(self, |a| a / rhs);
    }
}

impl<T: Neg<Output = T>, const R: usize, const C: usize> Neg for Tile<T, R, C> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|a| -a)
    }
}

//! Arithmetic on tiles, entry by entry. The right side is a tile of the same type, or a number.

use std::ops;

use super::Tile;
use crate::Number;

macro_rules! operators {
    ($($name:ident $method:ident $assign:ident $assign_method:ident;)*) => {$(
        impl<T: Number, const R: usize, const C: usize> ops::$name for Tile<T, R, C> {
            type Output = Self;

            #[track_caller]
            fn $method(self, rhs: Self) -> Self {
                self.zip(rhs, T::$method)
            }
        }

        impl<T: Number, const R: usize, const C: usize> ops::$name<T> for Tile<T, R, C> {
            type Output = Self;

            #[track_caller]
            fn $method(self, rhs: T) -> Self {
                self.map(|entry| entry.$method(rhs))
            }
        }

        impl<T: Number, const R: usize, const C: usize> ops::$assign for Tile<T, R, C> {
            #[track_caller]
            fn $assign_method(&mut self, rhs: Self) {
                *self = ops::$name::$method(*self, rhs);
            }
        }

        impl<T: Number, const R: usize, const C: usize> ops::$assign<T> for Tile<T, R, C> {
            #[track_caller]
            fn $assign_method(&mut self, rhs: T) {
                *self = ops::$name::$method(*self, rhs);
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign;
    Sub sub SubAssign sub_assign;
    Mul mul MulAssign mul_assign;
    Div div DivAssign div_assign;
}

impl<T: Copy + ops::Neg<Output = T>, const R: usize, const C: usize> ops::Neg for Tile<T, R, C> {
    type Output = Self;

    #[track_caller]
    fn neg(self) -> Self {
        self.map(T::neg)
    }
}

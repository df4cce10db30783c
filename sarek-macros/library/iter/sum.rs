//! Sums and products of iterators. They call the operators' methods, which the `checked` device
//! checks wherever they are called.

pub trait Sum<A = Self> {
    fn sum<I: Iterator<Item = A>>(iter: I) -> Self;
}

pub trait Product<A = Self> {
    fn product<I: Iterator<Item = A>>(iter: I) -> Self;
}

/// A sum of floats starts at negative zero, which changes no value that it is added to.
pub fn sum_by_folding<T: Number, I: Iterator<Item = T>>(iter: I) -> T {
    iter.fold(-T::ZERO, |sum, item| Add::add(sum, item))
}

impl<T: Number + Primitive> Sum for T {
    fn sum<I: Iterator<Item = T>>(iter: I) -> T {
        iter.__sum()
    }
}

impl<T: Number + Primitive> Sum<&T> for T {
    fn sum<I: Iterator<Item = &T>>(iter: I) -> T {
        iter.fold(-T::ZERO, |sum, item| Add::add(sum, *item))
    }
}

impl<T: Number + Primitive> Product for T {
    fn product<I: Iterator<Item = T>>(iter: I) -> T {
        iter.fold(T::ONE, |product, item| Mul::mul(product, item))
    }
}

impl<T: Number + Primitive> Product<&T> for T {
    fn product<I: Iterator<Item = &T>>(iter: I) -> T {
        iter.fold(T::ONE, |product, item| Mul::mul(product, *item))
    }
}

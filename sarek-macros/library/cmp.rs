//! Equality and order.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(i8)]
pub enum Ordering {
    Less = -1,
    Equal,
    Greater,
}

impl Ordering {
    pub fn is_eq(self) -> bool {
        matches!(self, Equal)
    }
    pub fn is_ne(self) -> bool {
        !self.is_eq()
    }
    pub fn is_lt(self) -> bool {
        matches!(self, Less)
    }
    pub fn is_gt(self) -> bool {
        matches!(self, Greater)
    }
    pub fn is_le(self) -> bool {
        !self.is_gt()
    }
    pub fn is_ge(self) -> bool {
        !self.is_lt()
    }

    pub fn reverse(self) -> Ordering {
        match self {
            Less => Greater,
            Equal => Equal,
            Greater => Less,
        }
    }

    pub fn then(self, other: Ordering) -> Ordering {
        if self.is_eq() { other } else { self }
    }
    pub fn then_with(self, other: impl Fn() -> Ordering) -> Ordering {
        if self.is_eq() { other() } else { self }
    }
}

pub trait PartialEq<Rhs = Self> {
    fn eq(&self, other: &Rhs) -> bool;
    fn ne(&self, other: &Rhs) -> bool {
        !Self::eq(self, other)
    }
}

pub trait Eq: PartialEq {}

pub trait PartialOrd<Rhs = Self>: PartialEq<Rhs> {
    fn partial_cmp(&self, other: &Rhs) -> Option<Ordering>;
    fn lt(&self, other: &Rhs) -> bool {
        matches!(Self::partial_cmp(self, other), Some(Less))
    }
    fn le(&self, other: &Rhs) -> bool {
        matches!(Self::partial_cmp(self, other), Some(Less | Equal))
    }
    fn gt(&self, other: &Rhs) -> bool {
        matches!(Self::partial_cmp(self, other), Some(Greater))
    }
    fn ge(&self, other: &Rhs) -> bool {
        matches!(Self::partial_cmp(self, other), Some(Greater | Equal))
    }
}

pub trait Ord: Eq + PartialOrd {
    fn cmp(&self, other: &Self) -> Ordering;
    fn max(self, other: Self) -> Self {
        if other < self { self } else { other }
    }
    fn min(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    fn clamp(self, min: Self, max: Self) -> Self {
        assert!(min <= max, "assertion failed: min <= max");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

pub fn max<T: Ord>(a: T, b: T) -> T {
    Ord::max(a, b)
}
pub fn min<T: Ord>(a: T, b: T) -> T {
    Ord::min(a, b)
}

pub fn max_by<T, F: Fn(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T {
    if order(&a, &b).is_gt() { a } else { b }
}
pub fn min_by<T, F: Fn(&T, &T) -> Ordering>(a: T, b: T, order: F) -> T {
    if order(&a, &b).is_gt() { b } else { a }
}
pub fn max_by_key<T, F: Fn(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { a } else { b }
}
pub fn min_by_key<T, F: Fn(&T) -> K, K: Ord>(a: T, b: T, mut key: F) -> T {
    if key(&b) < key(&a) { b } else { a }
}

impl<T: Primitive> PartialEq for T {
    fn eq(&self, other: &T) -> bool {
        *self == *other
    }
}

impl<T: Primitive> PartialOrd for T {
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        if is_floating::<T>() && (*self != *self || *other != *other) {
            None
        } else {
            Some(order_of(*self, *other))
        }
    }

    fn lt(&self, other: &T) -> bool {
        *self < *other
    }
    fn le(&self, other: &T) -> bool {
        *self <= *other
    }
    fn gt(&self, other: &T) -> bool {
        *self > *other
    }
    fn ge(&self, other: &T) -> bool {
        *self >= *other
    }
}

impl<T: Integer> Ord for T {
    fn cmp(&self, other: &T) -> Ordering {
        order_of(*self, *other)
    }
    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        self.max(min).min(max)
    }
}

impl Ord for bool {
    fn cmp(&self, other: &bool) -> Ordering {
        order_of(*self, *other)
    }
}

fn order_of<T: Primitive>(a: T, b: T) -> Ordering {
    if a < b {
        Less
    } else if a > b {
        Greater
    } else {
        Equal
    }
}

impl<A: PartialEq<B>, B> PartialEq<&B> for &A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }
    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&mut B> for &mut A {
    fn eq(&self, other: &&mut B) -> bool {
        **self == **other
    }
    fn ne(&self, other: &&mut B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&mut B> for &A {
    fn eq(&self, other: &&mut B) -> bool {
        **self == **other
    }
    fn ne(&self, other: &&mut B) -> bool {
        **self != **other
    }
}

impl<A: PartialEq<B>, B> PartialEq<&B> for &mut A {
    fn eq(&self, other: &&B) -> bool {
        **self == **other
    }
    fn ne(&self, other: &&B) -> bool {
        **self != **other
    }
}

impl<A: PartialOrd<B>, B> PartialOrd<&B> for &A {
    fn partial_cmp(&self, other: &&B) -> Option<Ordering> {
        A::partial_cmp(*self, *other)
    }
    fn lt(&self, other: &&B) -> bool {
        **self < **other
    }
    fn le(&self, other: &&B) -> bool {
        **self <= **other
    }
    fn gt(&self, other: &&B) -> bool {
        **self > **other
    }
    fn ge(&self, other: &&B) -> bool {
        **self >= **other
    }
}

impl<A: Ord> Ord for &A {
    fn cmp(&self, other: &&A) -> Ordering {
        A::cmp(*self, *other)
    }
}

impl<A: PartialOrd<B>, B> PartialOrd<&mut B> for &mut A {
    fn partial_cmp(&self, other: &&mut B) -> Option<Ordering> {
        A::partial_cmp(*self, *other)
    }
    fn lt(&self, other: &&mut B) -> bool {
        **self < **other
    }
    fn le(&self, other: &&mut B) -> bool {
        **self <= **other
    }
    fn gt(&self, other: &&mut B) -> bool {
        **self > **other
    }
    fn ge(&self, other: &&mut B) -> bool {
        **self >= **other
    }
}

impl<A: Ord> Ord for &mut A {
    fn cmp(&self, other: &&mut A) -> Ordering {
        A::cmp(*self, *other)
    }
}

impl<A: PartialEq<B>, B> PartialEq<[B]> for [A] {
    fn eq(&self, other: &[B]) -> bool {
        self.len() == other.len() && !self.iter().zip(other).any(|(a, b)| *a != *b)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for [A; N] {
    fn eq(&self, other: &[B; N]) -> bool {
        <[A] as PartialEq<[B]>>::eq(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B]> for [A; N] {
    fn eq(&self, other: &[B]) -> bool {
        <[A] as PartialEq<[B]>>::eq(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for [A] {
    fn eq(&self, other: &[B; N]) -> bool {
        <[A] as PartialEq<[B]>>::eq(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<&[B]> for [A; N] {
    fn eq(&self, other: &&[B]) -> bool {
        <[A] as PartialEq<[B]>>::eq(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<&mut [B]> for [A; N] {
    fn eq(&self, other: &&mut [B]) -> bool {
        <[A] as PartialEq<[B]>>::eq(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for &[A] {
    fn eq(&self, other: &[B; N]) -> bool {
        <[A] as PartialEq<[B]>>::eq(self, other)
    }
}

impl<A: PartialEq<B>, B, const N: usize> PartialEq<[B; N]> for &mut [A] {
    fn eq(&self, other: &[B; N]) -> bool {
        <[A] as PartialEq<[B]>>::eq(self, other)
    }
}

impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &[T]) -> Option<Ordering> {
        for (a, b) in self.iter().zip(other) {
            let order = T::partial_cmp(a, b);
            if !matches!(order, Some(Equal)) {
                return order;
            }
        }
        Some(order_of(self.len(), other.len()))
    }
}

impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &[T]) -> Ordering {
        for (a, b) in self.iter().zip(other) {
            let order = T::cmp(a, b);
            if order.is_ne() {
                return order;
            }
        }
        order_of(self.len(), other.len())
    }
}

impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &[T; N]) -> Option<Ordering> {
        <[T] as PartialOrd>::partial_cmp(self, other)
    }
}

impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &[T; N]) -> Ordering {
        <[T] as Ord>::cmp(self, other)
    }
}

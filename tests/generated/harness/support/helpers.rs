//! Generic functions over closures, references, arrays and slices.

#[sarek::device]
pub mod items {
    use core::ops::AddAssign;

    use crate::support::{Ring, mix};

    pub fn both<A, B, E: Default>(kept: Result<A, E>, needed: Option<B>) -> Result<A, E> {
        let kept = kept?;
        needed.map(|_| kept).ok_or(E::default())
    }

    pub trait Itself {
        fn itself(&mut self) -> &mut Self {
            self
        }
    }

    impl<T: Copy> Itself for T {}

    pub fn pick<T>(first: bool, a: T, b: T) -> T {
        if first { a } else { b }
    }

    pub fn square<T: Ring>(value: T) -> T {
        value * value
    }

    pub fn apply<A, B>(value: A, function: impl FnOnce(A) -> B) -> B {
        function(value)
    }

    pub fn twice<T, F: FnMut(T) -> T>(value: T, mut function: F) -> T {
        let once = function(value);
        apply(once, &mut function)
    }

    pub fn constantly<T: Copy>(value: T) -> impl Fn() -> T {
        move || value
    }

    pub fn longer<'a, T>(a: &'a [T], b: &'a [T]) -> &'a [T] {
        if a.len() > b.len() {
            return a;
        }
        b
    }

    pub fn cycled<'a, T: Copy>(mut a: &'a T, mut b: &'a T, mut c: &'a T, turns: u8) -> T {
        for _ in 0..turns {
            (a, b, c) = (b, c, a);
        }
        *a
    }

    pub fn nth_of<T: Copy, const N: usize>(array: [T; N], mut skipped: usize) -> T {
        let mut rest = &array[..];
        while let [_, tail @ ..] = rest
            && !tail.is_empty()
            && skipped > 0
        {
            (rest, skipped) = (tail, skipped - 1);
        }
        rest[0]
    }

    pub fn length<T, const N: usize>(_: [T; N]) -> usize {
        N
    }

    pub fn reversed<T: Copy, const N: usize>(array: [T; N]) -> [T; N] {
        let mut result = array;
        for at in 0..N {
            result[N - 1 - at] = array[at];
        }
        result
    }

    pub fn given<A, B>(kept: Option<A>, needed: Option<B>) -> Option<A> {
        needed?;
        kept
    }

    pub fn overwrite<T>(place: &mut T, value: T, wanted: bool) {
        if wanted {
            *place = value;
        }
    }

    /// In generic code, `+=` evaluates its left side first, even for a primitive type.
    pub fn accumulate<T: AddAssign>(all: &mut [T], value: T, h: &mut u64) {
        all[(mix(1, h), 0).1] += (mix(2, h), value).1;
    }

    pub fn shift<T: Copy>(slice: &mut [T], mut carried: T) {
        for element in slice {
            core::mem::swap(element, &mut carried);
        }
    }

    pub fn exchange<T>(slice: &mut [T], at: usize) {
        let (front, back) = slice.split_at_mut(at.min(slice.len()));
        if let ([first, ..], [.., last]) = (front, back) {
            core::mem::swap(first, last);
        }
    }
}

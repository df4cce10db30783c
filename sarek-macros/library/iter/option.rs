//! The iterator over at most one item, for `Option`, `Result` and `once`.

#[derive(Clone)]
pub struct OptionIter<T, const KIND: u8>(Option<T>);

// std has a type for each source, and a user's `impl`s can tell them apart.
pub type iter_Once<T> = OptionIter<T, 0>;
pub type iter_Empty<T> = OptionIter<T, 1>;
pub type option_IntoIter<T> = OptionIter<T, 2>;
pub type option_Iter<T> = OptionIter<&T, 3>;
pub type option_IterMut<T> = OptionIter<&mut T, 3>;
pub type result_IntoIter<T> = OptionIter<T, 4>;
pub type result_Iter<T> = OptionIter<&T, 5>;
pub type result_IterMut<T> = OptionIter<&mut T, 5>;

pub fn once<T>(value: T) -> iter_Once<T> {
    OptionIter(Some(value))
}

pub fn empty<T>() -> iter_Empty<T> {
    OptionIter(None)
}

impl<T, const KIND: u8> Iterator for OptionIter<T, KIND> {
    type Item = T;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | ONE_SHOT | SEALED | PURE;

    fn next(&mut self) -> Option<T> {
        self.0.take()
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.0.is_some() as usize)
    }
    fn nth(&mut self, n: usize) -> Option<T> {
        self.0.take().filter(|_| n == 0)
    }
    fn fold<B, F: Fn(B, T) -> B>(self, init: B, mut f: F) -> B {
        self.0.map_or(init, |item| f(init, item))
    }
}

impl<T, const KIND: u8> DoubleEndedIterator for OptionIter<T, KIND> {
    fn next_back(&mut self) -> Option<T> {
        self.0.take()
    }
    fn nth_back(&mut self, n: usize) -> Option<T> {
        Self::nth(self, n)
    }
}

impl<T, const KIND: u8> ExactSizeIterator for OptionIter<T, KIND> {}

//! The iterator over at most one item, for `Option`, `Result` and `once`.

#[derive(Clone)]
pub struct OptionIter<T>(Option<T>);

pub fn once<T>(value: T) -> OptionIter<T> {
    OptionIter(Some(value))
}

pub fn empty<T>() -> OptionIter<T> {
    OptionIter(None)
}

impl<T> Iterator for OptionIter<T> {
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

impl<T> DoubleEndedIterator for OptionIter<T> {
    fn next_back(&mut self) -> Option<T> {
        self.0.take()
    }
    fn nth_back(&mut self, n: usize) -> Option<T> {
        Self::nth(self, n)
    }
}

impl<T> ExactSizeIterator for OptionIter<T> {}

//! `Copied` and `Cloned`. Only `Copied` can pass over an item without making it.

#[derive(Clone, Default)]
pub struct Copied<I, Kind = ()>(I);

impl<T, I: Iterator<Item = &T>, Kind> Iterator for Copied<I, Kind> {
    type Item = T;

    const __PROPERTIES: u32 = I::__PROPERTIES;

    fn next(&mut self) -> Option<T> {
        Some(*self.0.next()?)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
    fn __pull(&mut self) -> Option<T> {
        Some(*self.0.__pull()?)
    }
    fn __item_at(&mut self, index: usize) -> T {
        *self.0.__item_at(index)
    }
    fn __advance(&mut self, n: usize) -> usize {
        self.0.__advance(n)
    }
    fn nth(&mut self, n: usize) -> Option<T> {
        Some(*self.0.nth(n)?)
    }
    fn fold<B, F: Fn(B, T) -> B>(self, init: B, mut f: F) -> B {
        self.0.fold(init, |folded, item| f(folded, *item))
    }
    fn count(self) -> usize {
        self.0.count()
    }
    fn last(self) -> Option<T> {
        Some(*self.0.last()?)
    }
}

impl<T, I: DoubleEndedIterator<Item = &T>, Kind> DoubleEndedIterator for Copied<I, Kind> {
    fn next_back(&mut self) -> Option<T> {
        Some(*self.0.next_back()?)
    }
    fn __pull_back(&mut self) -> Option<T> {
        Some(*self.0.__pull_back()?)
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        self.0.__advance_back(n)
    }
    fn rfold<B, F: Fn(B, T) -> B>(self, init: B, mut f: F) -> B {
        self.0.rfold(init, |folded, item| f(folded, *item))
    }
}

impl<T, I: ExactSizeIterator<Item = &T>, Kind> ExactSizeIterator for Copied<I, Kind> {
    fn len(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone, Default)]
pub struct Cloned<I>(I);

impl<T: Clone, I: Iterator<Item = &T>> Iterator for Cloned<I> {
    type Item = T;

    const __PROPERTIES: u32 = I::__PROPERTIES & !PURE;

    fn next(&mut self) -> Option<T> {
        Some(T::clone(self.0.next()?))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
    fn __pull(&mut self) -> Option<T> {
        Some(T::clone(self.0.__pull()?))
    }
    fn __item_at(&mut self, index: usize) -> T {
        T::clone(self.0.__item_at(index))
    }
    fn fold<B, F: Fn(B, T) -> B>(self, init: B, mut f: F) -> B {
        self.0.fold(init, |folded, item| f(folded, T::clone(item)))
    }
}

impl<T: Clone, I: DoubleEndedIterator<Item = &T>> DoubleEndedIterator for Cloned<I> {
    fn next_back(&mut self) -> Option<T> {
        Some(T::clone(self.0.next_back()?))
    }
    fn __pull_back(&mut self) -> Option<T> {
        Some(T::clone(self.0.__pull_back()?))
    }
    fn rfold<B, F: Fn(B, T) -> B>(self, init: B, mut f: F) -> B {
        self.0.rfold(init, |folded, item| f(folded, T::clone(item)))
    }
}

impl<T: Clone, I: ExactSizeIterator<Item = &T>> ExactSizeIterator for Cloned<I> {
    fn len(&self) -> usize {
        self.0.len()
    }
}

//! `Map`.

#[derive(Clone)]
pub struct Map<I, F> {
    iter: I,
    f: F,
}

impl<B, I: Iterator, F: Fn(I::Item) -> B> Iterator for Map<I, F> {
    type Item = B;

    const __PROPERTIES: u32 = I::__PROPERTIES & !PURE;

    fn next(&mut self) -> Option<B> {
        Some((self.f)(self.iter.next()?))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
    fn __pull(&mut self) -> Option<B> {
        Some((self.f)(self.iter.__pull()?))
    }
    fn __item_at(&mut self, index: usize) -> B {
        (self.f)(self.iter.__item_at(index))
    }

    /// Calls `f` in a loop over a copy of the iterator. Nothing uses what that loop leaves, so the
    /// optimiser removes it unless `f` has a side effect.
    fn __advance(&mut self, n: usize) -> usize {
        if !is::<I>(PURE) {
            return advance_singly(self, n);
        }
        for item in self.iter.take(n) {
            (self.f)(item);
        }
        self.iter.__advance(n)
    }

    fn fold<A, G: Fn(A, B) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.fold(init, |folded, item| g(folded, f(item)))
    }
}

impl<B, I: DoubleEndedIterator, F: Fn(I::Item) -> B> DoubleEndedIterator for Map<I, F> {
    fn next_back(&mut self) -> Option<B> {
        Some((self.f)(self.iter.next_back()?))
    }
    fn __pull_back(&mut self) -> Option<B> {
        Some((self.f)(self.iter.__pull_back()?))
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        if !is::<I>(PURE) {
            return advance_back_singly(self, n);
        }
        for item in Rev(self.iter).take(n) {
            (self.f)(item);
        }
        self.iter.__advance_back(n)
    }

    fn rfold<A, G: Fn(A, B) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.rfold(init, |folded, item| g(folded, f(item)))
    }
}

impl<B, I: ExactSizeIterator, F: Fn(I::Item) -> B> ExactSizeIterator for Map<I, F> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}

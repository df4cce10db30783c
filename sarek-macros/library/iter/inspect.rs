//! `Inspect`.

#[derive(Clone)]
pub struct Inspect<I, F> {
    iter: I,
    f: F,
}

fn shown<T>(item: T, mut f: impl Fn(&T)) -> T {
    f(&item);
    item
}

impl<I: Iterator, F: Fn(&I::Item)> Iterator for Inspect<I, F> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | SEALED);

    fn next(&mut self) -> Option<I::Item> {
        Some(shown(self.iter.next()?, &mut self.f))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
    fn __pull(&mut self) -> Option<I::Item> {
        Some(shown(self.iter.__pull()?, &mut self.f))
    }
    fn fold<B, G: Fn(B, I::Item) -> B>(self, init: B, mut g: G) -> B {
        let mut f = self.f;
        self.iter
            .fold(init, |folded, item| g(folded, shown(item, &mut f)))
    }
}

impl<I: DoubleEndedIterator, F: Fn(&I::Item)> DoubleEndedIterator for Inspect<I, F> {
    fn next_back(&mut self) -> Option<I::Item> {
        Some(shown(self.iter.next_back()?, &mut self.f))
    }
    fn __pull_back(&mut self) -> Option<I::Item> {
        Some(shown(self.iter.__pull_back()?, &mut self.f))
    }
    fn rfold<B, G: Fn(B, I::Item) -> B>(self, init: B, mut g: G) -> B {
        let mut f = self.f;
        self.iter
            .rfold(init, |folded, item| g(folded, shown(item, &mut f)))
    }
}

impl<I: ExactSizeIterator, F: Fn(&I::Item)> ExactSizeIterator for Inspect<I, F> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}

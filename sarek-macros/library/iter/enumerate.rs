//! `Enumerate`.

#[derive(Clone, Default)]
pub struct Enumerate<I> {
    iter: I,
    count: usize,
}

impl<I: Iterator> Iterator for Enumerate<I> {
    type Item = (usize, I::Item);

    const __PROPERTIES: u32 = I::__PROPERTIES & !ONE_SHOT;

    fn next(&mut self) -> Option<(usize, I::Item)> {
        let item = self.iter.next()?;
        self.count += 1;
        Some((self.count - 1, item))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.iter.size_hint()
    }
    fn __pull(&mut self) -> Option<(usize, I::Item)> {
        let item = self.iter.__pull()?;
        self.count += 1;
        Some((self.count - 1, item))
    }
    fn __item_at(&mut self, index: usize) -> (usize, I::Item) {
        (self.count + index, self.iter.__item_at(index))
    }
    fn __advance(&mut self, n: usize) -> usize {
        let missing = self.iter.__advance(n);
        self.count += n - missing;
        missing
    }
    fn nth(&mut self, n: usize) -> Option<(usize, I::Item)> {
        let item = self.iter.nth(n)?;
        self.count += n + 1;
        Some((self.count - 1, item))
    }
    fn fold<B, F: Fn(B, (usize, I::Item)) -> B>(self, init: B, mut f: F) -> B {
        let mut count = self.count;
        self.iter.fold(init, |folded, item| {
            count += 1;
            f(folded, (count - 1, item))
        })
    }
    fn count(self) -> usize {
        self.iter.count()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Enumerate<I> {
    fn next_back(&mut self) -> Option<(usize, I::Item)> {
        let item = self.iter.next_back()?;
        Some((self.count + self.iter.len(), item))
    }
    fn __pull_back(&mut self) -> Option<(usize, I::Item)> {
        let item = self.iter.__pull_back()?;
        Some((self.count + self.iter.len(), item))
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        self.iter.__advance_back(n)
    }
    fn nth_back(&mut self, n: usize) -> Option<(usize, I::Item)> {
        let item = self.iter.nth_back(n)?;
        Some((self.count + self.iter.len(), item))
    }
    fn rfold<B, F: Fn(B, (usize, I::Item)) -> B>(self, init: B, mut f: F) -> B {
        let mut count = self.count + self.iter.len();
        self.iter.rfold(init, |folded, item| {
            count -= 1;
            f(folded, (count, item))
        })
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Enumerate<I> {
    fn len(&self) -> usize {
        self.iter.len()
    }
}

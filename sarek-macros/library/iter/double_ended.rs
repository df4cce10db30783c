//! `DoubleEndedIterator`, and `Rev`, which swaps an iterator's ends.

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    /// `Iterator::__pull`, from the back.
    fn __pull_back(&mut self) -> Option<Self::Item> {
        Self::next_back(self)
    }

    /// `Iterator::__advance`, from the back.
    fn __advance_back(&mut self, n: usize) -> usize {
        let mut jumped = 0;
        if is::<Self>(PURE) {
            jumped = n.min(Self::size_hint(self).0);
            if jumped > 0 {
                Self::nth_back(self, jumped - 1);
            }
        }
        advance_back_singly(self, n - jumped)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        if Self::__advance_back(self, n) > 0 {
            return None;
        }
        Self::next_back(self)
    }

    fn rfold<B, F: Fn(B, Self::Item) -> B>(self, init: B, f: F) -> B {
        fold_in_loop(Pulled(Rev(self)), init, f)
    }

    fn try_rfold<B, F: Fn(B, Self::Item) -> R, R: Try<Output = B>>(&mut self, init: B, f: F) -> R {
        Rev(self).try_fold(init, f)
    }

    fn rfind<P: Fn(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        search(
            Rev(self),
            |item| if test(&item) { Some(item) } else { None },
        )
    }
}

/// `__advance_back`, by calls of `next_back`.
pub fn advance_back_singly<I: DoubleEndedIterator>(iter: &mut I, n: usize) -> usize {
    for passed in 0..n {
        if let Some(_) = I::next_back(iter) {
            continue;
        }
        return n - passed;
    }
    0
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(*self)
    }
    fn __pull_back(&mut self) -> Option<I::Item> {
        I::__pull_back(*self)
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        I::__advance_back(*self, n)
    }
    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        I::nth_back(*self, n)
    }
}

#[derive(Clone, Default)]
pub struct Rev<I>(I);

impl<I: DoubleEndedIterator> Iterator for Rev<I> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | TRUSTED_LEN | SEALED | PURE);

    fn next(&mut self) -> Option<I::Item> {
        self.0.next_back()
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
    fn __pull(&mut self) -> Option<I::Item> {
        self.0.__pull_back()
    }
    fn __advance(&mut self, n: usize) -> usize {
        self.0.__advance_back(n)
    }
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.0.nth_back(n)
    }
    fn fold<B, F: Fn(B, I::Item) -> B>(self, init: B, f: F) -> B {
        self.0.rfold(init, f)
    }
    fn find<P: Fn(&I::Item) -> bool>(&mut self, test: P) -> Option<I::Item> {
        self.0.rfind(test)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Rev<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.0.next()
    }
    fn __pull_back(&mut self) -> Option<I::Item> {
        self.0.__pull()
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        self.0.__advance(n)
    }
    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        self.0.nth(n)
    }
    fn rfold<B, F: Fn(B, I::Item) -> B>(self, init: B, f: F) -> B {
        self.0.fold(init, f)
    }
    fn rfind<P: Fn(&I::Item) -> bool>(&mut self, test: P) -> Option<I::Item> {
        self.0.find(test)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> ExactSizeIterator for Rev<I> {
    fn len(&self) -> usize {
        self.0.len()
    }
}

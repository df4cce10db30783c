//! `Take`.

#[derive(Clone)]
pub struct Take<I> {
    iter: I,
    n: usize,
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | TRUSTED_LEN | SEALED | PURE);

    fn next(&mut self) -> Option<I::Item> {
        if self.n == 0 {
            return None;
        }
        self.n -= 1;
        self.iter.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.iter.size_hint();
        (
            lower.min(self.n),
            Some(upper.unwrap_or(usize::MAX).min(self.n)),
        )
    }

    /// Unlike `next`, this does not count a `None` as an item.
    fn __pull(&mut self) -> Option<I::Item> {
        if self.n == 0 {
            return None;
        }
        let item = self.iter.__pull()?;
        self.n -= 1;
        Some(item)
    }

    fn __advance(&mut self, n: usize) -> usize {
        let allowed = n.min(self.n);
        let passed = allowed - self.iter.__advance(allowed);
        self.n -= passed;
        n - passed
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let left = self.n;
        if left == 0 {
            return None;
        }
        self.n = left.saturating_sub(n).saturating_sub(1);
        self.iter.nth(n.min(left - 1)).filter(|_| n < left)
    }

    fn fold<B, F: Fn(B, I::Item) -> B>(self, init: B, f: F) -> B {
        if is::<I>(RANDOM_ACCESS) {
            fold_by_index(self.iter, self.size_hint().0, init, f)
        } else {
            fold_in_loop(Pulled(self), init, f)
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> Take<I> {
    /// The number of items at the back of `iter` that are not taken.
    fn surplus(&self) -> usize {
        self.iter.len().saturating_sub(self.n)
    }

    /// Drops the surplus. `None` if no item can follow.
    fn drop_surplus(&mut self) -> Option<()> {
        if self.n == 0 {
            return None;
        }
        let surplus = self.surplus();
        if surplus > 0 {
            self.iter.nth_back(surplus - 1)?;
        }
        Some(())
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.n == 0 {
            return None;
        }
        let surplus = self.surplus();
        self.n -= 1;
        self.iter.nth_back(surplus)
    }

    fn __pull_back(&mut self) -> Option<I::Item> {
        self.drop_surplus()?;
        self.iter.__pull_back()
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let surplus = self.surplus();
        let wanted = surplus.saturating_add(n);
        let passed = wanted - self.iter.__advance_back(wanted) - surplus;
        self.n -= passed;
        n - passed
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let is_taken = n < self.n;
        let skipped = if is_taken {
            let skipped = self.surplus() + n;
            self.n -= n + 1;
            skipped
        } else {
            self.iter.len().checked_sub(1)?
        };
        self.iter.nth_back(skipped).filter(|_| is_taken)
    }

    fn rfold<B, F: Fn(B, I::Item) -> B>(mut self, init: B, f: F) -> B {
        if self.drop_surplus().is_none() {
            return init;
        }
        self.iter.rfold(init, f)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {}

impl<T: Clone> DoubleEndedIterator for Take<Repeat<T>> {
    fn next_back(&mut self) -> Option<T> {
        Self::next(self)
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        Self::__advance(self, n)
    }
    fn nth_back(&mut self, n: usize) -> Option<T> {
        Self::nth(self, n)
    }
}

impl<T: Clone> ExactSizeIterator for Take<Repeat<T>> {}

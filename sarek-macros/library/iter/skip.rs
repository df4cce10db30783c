//! `Skip`.

#[derive(Clone)]
pub struct Skip<I> {
    iter: I,
    /// The number of items that are yet to be skipped.
    n: usize,
}

impl<I: Iterator> Skip<I> {
    /// Drops the items to skip. `None` if the iterator ends among them.
    fn drop_skipped(&mut self) -> Option<()> {
        let n = replace(&mut self.n, 0);
        if n > 0 {
            self.iter.nth(n - 1)?;
        }
        Some(())
    }
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;

    const __PROPERTIES: u32 =
        I::__PROPERTIES & (FUSED | RANDOM_ACCESS | SEALED | PURE) | trusted_len_by_access::<I>();

    fn next(&mut self) -> Option<I::Item> {
        // Nothing can tell `nth(0)` from `next` on a sealed iterator, which saves a copy of its code.
        if is::<I>(SEALED) || self.n > 0 {
            self.iter.nth(replace(&mut self.n, 0))
        } else {
            self.iter.next()
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.iter.size_hint();
        (
            lower.saturating_sub(self.n),
            upper.map(|upper| upper.saturating_sub(self.n)),
        )
    }

    fn __pull(&mut self) -> Option<I::Item> {
        if is::<I>(PURE) {
            return Self::next(self);
        }
        self.drop_skipped()?;
        self.iter.__pull()
    }

    /// The skipped items are made along with the first item, so not at all if that is never made.
    fn __item_at(&mut self, index: usize) -> I::Item {
        if !is::<I>(PURE) && index == 0 {
            for skipped in 0..self.n {
                self.iter.__item_at(skipped);
            }
        }
        self.iter.__item_at(self.n + index)
    }

    fn __advance(&mut self, n: usize) -> usize {
        let wanted = self.n.saturating_add(n);
        let passed = wanted - self.iter.__advance(wanted);
        let missing = n - passed.saturating_sub(self.n);
        self.n = self.n.saturating_sub(passed);
        if passed == wanted && missing > 0 {
            // The sum saturated.
            self.iter.__advance(missing)
        } else {
            missing
        }
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        // The sum may saturate only if the iterator's length is known to fit in a `usize`.
        if !is::<I>(FOLD_ACCESS) && n > usize::MAX - self.n {
            self.drop_skipped()?;
        }
        self.iter.nth(replace(&mut self.n, 0).saturating_add(n))
    }

    fn fold<B, F: Fn(B, I::Item) -> B>(mut self, init: B, f: F) -> B {
        if self.drop_skipped().is_none() {
            return init;
        }
        self.iter.fold(init, f)
    }

    fn count(mut self) -> usize {
        self.drop_skipped().map_or(0, |()| self.iter.count())
    }

    fn last(mut self) -> Option<I::Item> {
        self.drop_skipped()?;
        self.iter.last()
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if Self::len(self) > 0 {
            self.iter.next_back()
        } else {
            None
        }
    }

    fn __pull_back(&mut self) -> Option<I::Item> {
        if Self::len(self) > 0 {
            self.iter.__pull_back()
        } else {
            None
        }
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let passed = n.min(Self::len(self));
        let missing = self.iter.__advance_back(passed);
        assert!(
            is::<I>(SEALED) || missing == 0,
            "ExactSizeIterator contract violation"
        );
        n - passed
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let last = Self::len(self).checked_sub(1)?;
        self.iter.nth_back(n.min(last)).filter(|_| n <= last)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {}

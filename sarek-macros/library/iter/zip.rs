//! `Zip`. As in std, two iterators with random access share one counter, and neither is asked for
//! an item that the other lacks. Any other pair steps `a` and then `b`, so `a` may lose an item.

#[derive(Clone)]
pub struct Zip<A, B> {
    a: A,
    b: B,
    /// The positions that are left, under random access.
    indices: Range<usize>,
}

pub fn zip<A: IntoIterator, B: IntoIterator>(a: A, b: B) -> Zip<A::IntoIter, B::IntoIter> {
    zip_iterators(A::into_iter(a), B::into_iter(b))
}

pub fn zip_iterators<A: Iterator, B: Iterator>(a: A, b: B) -> Zip<A, B> {
    let len = if is::<Zip<A, B>>(RANDOM_ACCESS) {
        a.size_hint().0.min(b.size_hint().0)
    } else {
        0
    };
    Zip {
        a,
        b,
        indices: 0..len,
    }
}

impl<A: Iterator, B: Iterator> Zip<A, B> {
    fn pair_at(&mut self, index: usize) -> (A::Item, B::Item) {
        (self.a.__item_at(index), self.b.__item_at(index))
    }
}

impl<A: Iterator, B: Iterator> Iterator for Zip<A, B> {
    type Item = (A::Item, B::Item);

    const __PROPERTIES: u32 = A::__PROPERTIES & B::__PROPERTIES & !ONE_SHOT;

    fn next(&mut self) -> Option<(A::Item, B::Item)> {
        if is::<Self>(RANDOM_ACCESS) {
            let index = self.indices.next()?;
            Some(self.pair_at(index))
        } else {
            Some((self.a.next()?, self.b.next()?))
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if is::<Self>(RANDOM_ACCESS) {
            return self.indices.size_hint();
        }
        let (a, b) = (self.a.size_hint(), self.b.size_hint());
        let upper = match (a.1, b.1) {
            (Some(a), Some(b)) => Some(a.min(b)),
            _ => a.1.or(b.1),
        };
        (a.0.min(b.0), upper)
    }

    fn __item_at(&mut self, index: usize) -> (A::Item, B::Item) {
        self.pair_at(self.indices.start + index)
    }

    fn __advance(&mut self, n: usize) -> usize {
        if is::<Self>(RANDOM_ACCESS) {
            if !is::<Self>(PURE) {
                // The optimiser removes this loop unless a closure in it has a side effect.
                for ahead in 0..n.min(self.indices.len()) {
                    Self::__item_at(self, ahead);
                }
            }
            return self.indices.__advance(n);
        }
        let mut jumped = 0;
        if is::<Self>(PURE) {
            jumped = n.min(Self::size_hint(self).0);
            self.a.__advance(jumped);
            self.b.__advance(jumped);
        }
        advance_singly(self, n - jumped)
    }

    fn fold<C, F: Fn(C, (A::Item, B::Item)) -> C>(self, init: C, f: F) -> C {
        if is::<Self>(FOLD_ACCESS) {
            fold_by_index(self, self.size_hint().0, init, f)
        } else if is::<Self>(TRUSTED_LEN) && !is::<Self>(PURE) {
            // Stops at the known length, before `a` loses an item.
            let len = self.size_hint().1.unwrap_or(usize::MAX);
            fold_in_loop(self.take(len), init, f)
        } else {
            fold_in_loop(self, init, f)
        }
    }
}

/// Drops items from the back of `iter` until at most `len` are left.
fn truncate<I: DoubleEndedIterator + ExactSizeIterator>(iter: &mut I, len: usize) {
    let excess = I::len(iter).saturating_sub(len);
    if !is::<I>(SEALED) {
        advance_back_singly(iter, excess);
    } else if excess > 0 {
        I::__advance_back(iter, excess);
    }
}

impl<A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator>
    Zip<A, B>
{
    /// Shortens the longer iterator, so that the last items of the two make a pair.
    fn align_ends(&mut self) {
        let len = self.a.len().min(self.b.len());
        truncate(&mut self.a, len);
        truncate(&mut self.b, len);
    }
}

impl<A: DoubleEndedIterator + ExactSizeIterator, B: DoubleEndedIterator + ExactSizeIterator>
    DoubleEndedIterator for Zip<A, B>
{
    fn next_back(&mut self) -> Option<(A::Item, B::Item)> {
        if is::<Self>(RANDOM_ACCESS) {
            let index = self.indices.next_back()?;
            if !is::<Self>(PURE) {
                self.align_ends();
            }
            return Some(self.pair_at(index));
        }
        self.align_ends();
        self.a.next_back().zip(self.b.next_back())
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        if !is::<Self>(PURE) {
            advance_back_singly(self, n)
        } else if is::<Self>(RANDOM_ACCESS) {
            self.indices.__advance_back(n)
        } else {
            self.align_ends();
            self.a.__advance_back(n);
            self.b.__advance_back(n)
        }
    }
}

impl<A: ExactSizeIterator, B: ExactSizeIterator> ExactSizeIterator for Zip<A, B> {}

//! `Fuse`. As in std, an iterator that is `FUSED` already is called even after it has ended.

#[derive(Clone, Default)]
pub struct Fuse<I> {
    iter: I,
    done: bool,
}

impl<I: Iterator> Fuse<I> {
    fn has_ended(&self) -> bool {
        !is::<I>(FUSED) && self.done
    }

    /// What `next` gives, unless an earlier call gave `None`.
    fn unless_ended(&mut self, mut next: impl Fn(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        if is::<I>(FUSED) {
            return next(&mut self.iter);
        }
        if !self.done
            && let Some(item) = next(&mut self.iter)
        {
            return Some(item);
        }
        self.done = true;
        None
    }
}

impl<I: Iterator> Iterator for Fuse<I> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & !ONE_SHOT | FUSED;

    fn next(&mut self) -> Option<I::Item> {
        self.unless_ended(I::next)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.has_ended() {
            exactly(0)
        } else {
            self.iter.size_hint()
        }
    }
    fn __pull(&mut self) -> Option<I::Item> {
        self.unless_ended(I::__pull)
    }
    fn __item_at(&mut self, index: usize) -> I::Item {
        self.iter.__item_at(index)
    }
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.unless_ended(|iter| I::nth(iter, n))
    }
    fn fold<B, F: Fn(B, I::Item) -> B>(self, init: B, f: F) -> B {
        if self.has_ended() {
            init
        } else {
            self.iter.fold(init, f)
        }
    }
    fn count(self) -> usize {
        if self.has_ended() {
            0
        } else {
            self.iter.count()
        }
    }
    fn last(self) -> Option<I::Item> {
        if self.has_ended() {
            None
        } else {
            self.iter.last()
        }
    }
    fn find<P: Fn(&I::Item) -> bool>(&mut self, test: P) -> Option<I::Item> {
        self.unless_ended(|iter| I::find(iter, test))
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Fuse<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.unless_ended(I::next_back)
    }
    fn __pull_back(&mut self) -> Option<I::Item> {
        self.unless_ended(I::__pull_back)
    }
    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        self.unless_ended(|iter| I::nth_back(iter, n))
    }
    fn rfold<B, F: Fn(B, I::Item) -> B>(self, init: B, f: F) -> B {
        if self.has_ended() {
            init
        } else {
            self.iter.rfold(init, f)
        }
    }
    fn rfind<P: Fn(&I::Item) -> bool>(&mut self, test: P) -> Option<I::Item> {
        self.unless_ended(|iter| I::rfind(iter, test))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Fuse<I> {
    fn len(&self) -> usize {
        if self.has_ended() { 0 } else { self.iter.len() }
    }
}

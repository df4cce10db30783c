//! The adapters that choose items by their position.

#[derive(Clone)]
pub struct Take<I> {
    iter: I,
    n: usize,
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.n == 0 {
            return None;
        }
        self.n -= 1;
        self.iter.next()
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let left = self.n;
        if left == 0 {
            return None;
        }
        self.n = left.saturating_sub(n).saturating_sub(1);
        self.iter.nth(n.min(left - 1)).filter(|_| n < left)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.n == 0 {
            return None;
        }
        let beyond = self.iter.len().saturating_sub(self.n);
        self.n -= 1;
        self.iter.nth_back(beyond)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {
    fn len(&self) -> usize {
        self.iter.len().min(self.n)
    }
}

#[derive(Clone)]
pub struct Skip<I> {
    iter: I,
    n: usize,
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.iter.nth(replace(&mut self.n, 0))
    }
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        self.iter.nth(replace(&mut self.n, 0).saturating_add(n))
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.iter.len() > self.n {
            self.iter.next_back()
        } else {
            None
        }
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {
    fn len(&self) -> usize {
        self.iter.len().saturating_sub(self.n)
    }
}

#[derive(Clone)]
pub struct StepBy<I> {
    iter: I,
    step: usize,
    started: bool,
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.iter
            .__next_by(self.step, replace(&mut self.started, true))
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        let (len, lead) = (self.iter.len(), self.iter.__lead(self.step, self.started));
        self.iter.nth_back(if len > lead {
            (len - lead - 1) % self.step
        } else {
            len
        })
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {
    fn len(&self) -> usize {
        self.iter
            .len()
            .saturating_sub(self.iter.__lead(self.step, self.started))
            .div_ceil(self.step)
    }
}

#[derive(Clone)]
pub struct Chain<A, B>(Option<A>, Option<B>);

/// The next item, and the end of the iterator once it has none.
pub fn next_or_end<I, T>(iter: &mut Option<I>, next: impl Fn(&mut I) -> Option<T>) -> Option<T> {
    let item = next(iter.as_mut()?);
    if item.is_none() {
        *iter = None;
    }
    item
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;

    fn next(&mut self) -> Option<A::Item> {
        next_or_end(&mut self.0, A::next).or_else(|| B::next(self.1.as_mut()?))
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator
    for Chain<A, B>
{
    fn next_back(&mut self) -> Option<A::Item> {
        next_or_end(&mut self.1, B::next_back).or_else(|| A::next_back(self.0.as_mut()?))
    }
}

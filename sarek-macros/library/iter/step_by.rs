//! `StepBy`. Over a `Range`, it steps as soon as it gives an item, which makes a plain counting
//! loop. Any other iterator is advanced only when the next item is wanted.

#[derive(Clone)]
pub struct StepBy<I> {
    iter: I,
    step: usize,
    /// Whether `iter` stands just after an item that was given. Stays `false` for a `Range`.
    started: bool,
}

impl<I: Iterator> StepBy<I> {
    /// How many items of `iter` come before the next one to give.
    fn lead(&self) -> usize {
        if self.started { self.step - 1 } else { 0 }
    }
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (SEALED | PURE) | trusted_len_by_access::<I>();

    fn next(&mut self) -> Option<I::Item> {
        if I::__IS_RANGE {
            return self.iter.__next_by(self.step);
        }
        let lead = self.lead();
        self.started = true;
        self.iter.nth(lead)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let stepped = |len: usize| len.saturating_sub(self.lead()).div_ceil(self.step);
        let (lower, upper) = self.iter.size_hint();
        (stepped(lower), upper.map(stepped))
    }

    fn __pull(&mut self) -> Option<I::Item> {
        if is::<I>(SEALED) || self.started {
            return Self::next(self);
        }
        self.started = true;
        self.iter.next()
    }

    fn nth(&mut self, mut n: usize) -> Option<I::Item> {
        if I::__IS_RANGE {
            self.iter.__advance(n.saturating_mul(self.step));
            return Self::next(self);
        }
        if !replace(&mut self.started, true) {
            let first = self.iter.next();
            if n == 0 {
                return first;
            }
            n -= 1;
        }
        // The item is `n + 1` steps on, and one call of `nth` can go `most` steps.
        let most = usize::MAX / self.step;
        loop {
            let item = self.iter.nth((n.min(most - 1) + 1) * self.step - 1)?;
            if n < most {
                return Some(item);
            }
            n -= most;
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> StepBy<I> {
    /// How many items of `iter` come after the last one to give.
    fn trail(&self) -> usize {
        let rest = self.iter.len() % self.step;
        if self.started {
            rest
        } else if rest == 0 {
            self.step - 1
        } else {
            rest - 1
        }
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.iter.nth_back(self.trail())
    }
    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        self.iter
            .nth_back(n.saturating_mul(self.step).saturating_add(self.trail()))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}

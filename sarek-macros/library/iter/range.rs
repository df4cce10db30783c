//! Counting through ranges.

/// Whether `high` is more than `usize::MAX` above `low`.
fn is_far<T: Integer>(low: T, high: T) -> bool {
    T::BITS > 64 && low <= high && (high - low) >> 64 != 0
}

/// How far `high` is above `low`, up to `usize::MAX`.
fn distance<T: Integer>(low: T, high: T) -> usize {
    if is_far(low, high) {
        usize::MAX
    } else {
        (high - low) as T::Unsigned as usize
    }
}

fn length<T: Integer>(range: &Range<T>) -> usize {
    // With `<=`, the test folds away for an unsigned range from zero.
    if range.start <= range.end {
        distance(range.start, range.end)
    } else {
        0
    }
}

impl<T: Integer> Iterator for Range<T> {
    type Item = T;

    const __PROPERTIES: u32 = if T::BITS > 64 {
        INDEXED & !RANDOM_ACCESS
    } else {
        INDEXED
    };
    const __IS_RANGE: bool = T::BITS <= 64;

    fn next(&mut self) -> Option<T> {
        let item = self.start;
        if item < self.end {
            self.start = item + 1;
            Some(item)
        } else {
            None
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if is_far(self.start, self.end) {
            (usize::MAX, None)
        } else {
            exactly(length(self))
        }
    }

    fn __item_at(&mut self, index: usize) -> T {
        self.start + index as T
    }

    fn __advance(&mut self, n: usize) -> usize {
        let passed = n.min(length(self));
        self.start += passed as T;
        n - passed
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        Self::__advance(self, n);
        if let Some(item) = Self::next(self) {
            return Some(item);
        }
        // This moves the start back if it was past the end.
        self.start = self.end;
        None
    }

    fn __next_by(&mut self, step: usize) -> Option<T> {
        let item = self.start;
        if item < self.end {
            // This saturates in a way that folds away wherever the range is known to be small.
            let step = step.min(distance(T::MIN, T::MAX)) as T;
            self.start = if item <= T::MAX - step {
                item + step
            } else {
                T::MAX
            };
            Some(item)
        } else {
            None
        }
    }

    fn __sum(self) -> T {
        if self.is_empty() {
            0
        } else {
            series(self.start, self.end - 1)
        }
    }
    fn count(self) -> usize {
        assert!(!is_far(self.start, self.end), "count overflowed usize");
        length(&self)
    }
    fn is_sorted(self) -> bool {
        true
    }
    fn last(mut self) -> Option<T> {
        self.next_back()
    }
    fn min(mut self) -> Option<T> {
        self.next()
    }
    fn max(mut self) -> Option<T> {
        self.next_back()
    }
}

impl<T: Integer> DoubleEndedIterator for Range<T> {
    fn next_back(&mut self) -> Option<T> {
        if self.start < self.end {
            self.end -= 1;
            Some(self.end)
        } else {
            None
        }
    }

    fn __advance_back(&mut self, n: usize) -> usize {
        let passed = n.min(length(self));
        self.end -= passed as T;
        n - passed
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        Self::__advance_back(self, n);
        if let Some(item) = Self::next_back(self) {
            return Some(item);
        }
        self.end = self.start;
        None
    }
}

/// The integers whose `Range` has `len` in std.
trait ExactRange: Integer {}

impl ExactRange for u8 {}
impl ExactRange for i8 {}
impl ExactRange for u16 {}
impl ExactRange for i16 {}
impl ExactRange for u32 {}
impl ExactRange for i32 {}
impl ExactRange for usize {}
impl ExactRange for isize {}

impl<T: ExactRange> ExactSizeIterator for Range<T> {
    fn len(&self) -> usize {
        length(self)
    }
}

impl<T: Integer> Iterator for RangeInclusive<T> {
    type Item = T;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | SEALED | PURE;

    fn next(&mut self) -> Option<T> {
        let item = self.start;
        if !self.exhausted && item <= self.end {
            self.exhausted = item == self.end;
            self.start = item + (item != self.end) as T;
            Some(item)
        } else {
            None
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.is_empty() {
            return exactly(0);
        }
        let room = distance(self.start, self.end);
        (room.saturating_add(1), room.checked_add(1))
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        if !self.is_empty() {
            let room = distance(self.start, self.end);
            self.exhausted = n > room;
            self.start += n.min(room) as T;
        }
        Self::next(self)
    }

    /// Nothing can look at a range that a `for` loop owns, so its start may pass its end. Wherever
    /// the end is known to be below the type's, the flag then folds away and leaves a plain counter.
    fn __next_in_loop(&mut self) -> Option<T> {
        let item = self.start;
        if !self.exhausted && item <= self.end {
            self.exhausted = item == T::MAX;
            self.start = item + 1;
            Some(item)
        } else {
            None
        }
    }

    fn fold<B, F: Fn(B, T) -> B>(self, init: B, f: F) -> B {
        fold_in_loop(self, init, f)
    }
    fn __sum(self) -> T {
        if self.is_empty() {
            0
        } else {
            series(self.start, self.end)
        }
    }
    fn count(self) -> usize {
        self.size_hint().1.expect("count overflowed usize")
    }
    fn is_sorted(self) -> bool {
        true
    }
    fn last(mut self) -> Option<T> {
        self.next_back()
    }
    fn min(mut self) -> Option<T> {
        self.next()
    }
    fn max(mut self) -> Option<T> {
        self.next_back()
    }
}

impl<T: Integer> DoubleEndedIterator for RangeInclusive<T> {
    fn next_back(&mut self) -> Option<T> {
        let item = self.end;
        if !self.exhausted && self.start <= item {
            self.exhausted = item == self.start;
            self.end = item - (item != self.start) as T;
            Some(item)
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        if !self.is_empty() {
            let room = distance(self.start, self.end);
            self.exhausted = n > room;
            self.end -= n.min(room) as T;
        }
        Self::next_back(self)
    }
}

/// The integers whose `RangeInclusive` has `len` in std.
trait ExactInclusiveRange: Integer {}

impl ExactInclusiveRange for u8 {}
impl ExactInclusiveRange for i8 {}
impl ExactInclusiveRange for u16 {}
impl ExactInclusiveRange for i16 {}

impl<T: ExactInclusiveRange> ExactSizeIterator for RangeInclusive<T> {}

impl<T: Integer> Iterator for RangeFrom<T> {
    type Item = T;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | SEALED | PURE;

    fn next(&mut self) -> Option<T> {
        Self::nth(self, 0)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        let start = self.start;
        let item = start + n as T;
        must_fit_add(start, n);
        must_fit_add(item, 1);
        self.start = item + 1;
        Some(item)
    }
}

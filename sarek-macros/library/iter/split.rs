//! The iterators that cut a slice where a closure says. `R` is the reference that they give.

impl<T> [T] {
    pub fn split<F: Fn(&T) -> bool>(&self, is_separator: F) -> Split<T, &[T], F> {
        Split {
            rest: self,
            is_separator,
            done: false,
        }
    }
    pub fn split_mut<F: Fn(&T) -> bool>(&mut self, is_separator: F) -> Split<T, &mut [T], F> {
        retype(self.split(is_separator))
    }
    pub fn rsplit<F: Fn(&T) -> bool>(&self, is_separator: F) -> RSplit<T, &[T], F> {
        RSplit(self.split(is_separator))
    }
    pub fn rsplit_mut<F: Fn(&T) -> bool>(&mut self, is_separator: F) -> RSplit<T, &mut [T], F> {
        retype(self.rsplit(is_separator))
    }
    pub fn splitn<F: Fn(&T) -> bool>(
        &self,
        count: usize,
        is_separator: F,
    ) -> SplitN<T, &[T], F, false> {
        SplitN {
            split: self.split(is_separator),
            count,
        }
    }
    pub fn splitn_mut<F: Fn(&T) -> bool>(
        &mut self,
        count: usize,
        is_separator: F,
    ) -> SplitN<T, &mut [T], F, false> {
        retype(self.splitn(count, is_separator))
    }
    pub fn rsplitn<F: Fn(&T) -> bool>(
        &self,
        count: usize,
        is_separator: F,
    ) -> SplitN<T, &[T], F, true> {
        retype(self.splitn(count, is_separator))
    }
    pub fn rsplitn_mut<F: Fn(&T) -> bool>(
        &mut self,
        count: usize,
        is_separator: F,
    ) -> SplitN<T, &mut [T], F, true> {
        retype(self.rsplitn(count, is_separator))
    }
    pub fn split_inclusive<F: Fn(&T) -> bool>(
        &self,
        is_separator: F,
    ) -> SplitInclusive<T, &[T], F> {
        SplitInclusive {
            rest: self,
            is_separator,
        }
    }
    pub fn split_inclusive_mut<F: Fn(&T) -> bool>(
        &mut self,
        is_separator: F,
    ) -> SplitInclusive<T, &mut [T], F> {
        retype(self.split_inclusive(is_separator))
    }
    pub fn chunk_by<F: Fn(&T, &T) -> bool>(&self, belong_together: F) -> ChunkBy<T, &[T], F> {
        ChunkBy {
            rest: self,
            belong_together,
        }
    }
    pub fn chunk_by_mut<F: Fn(&T, &T) -> bool>(
        &mut self,
        belong_together: F,
    ) -> ChunkBy<T, &mut [T], F> {
        retype(self.chunk_by(belong_together))
    }
}

pub struct Split<T, R, F> {
    rest: &[T],
    is_separator: F,
    done: bool,
}

impl<T, R, F: Fn(&T) -> bool> Iterator for Split<T, R, F> {
    type Item = R;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<R> {
        if self.done {
            return None;
        }
        let rest = self.rest;
        let len = rest
            .iter()
            .position(&mut self.is_separator)
            .unwrap_or(rest.len());
        self.done = len == rest.len();
        let taken = len + !self.done as usize;
        self.rest = window(rest, taken, rest.len() - taken);
        Some(retype(window(rest, 0, len)))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.done {
            exactly(0)
        } else {
            (1, Some(self.rest.len() + 1))
        }
    }
}

impl<T, R, F: Fn(&T) -> bool> DoubleEndedIterator for Split<T, R, F> {
    fn next_back(&mut self) -> Option<R> {
        if self.done {
            return None;
        }
        let rest = self.rest;
        let separator = rest.iter().rposition(&mut self.is_separator);
        let start = separator.map_or(0, |at| at + 1);
        self.done = separator.is_none();
        self.rest = window(rest, 0, separator.unwrap_or(0));
        Some(retype(window(rest, start, rest.len() - start)))
    }
}

pub type slice_Split<T, F> = Split<T, &[T], F>;
pub type slice_SplitMut<T, F> = Split<T, &mut [T], F>;

pub struct RSplit<T, R, F>(Split<T, R, F>);

impl<T, R, F: Fn(&T) -> bool> Iterator for RSplit<T, R, F> {
    type Item = R;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<R> {
        self.0.next_back()
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl<T, R, F: Fn(&T) -> bool> DoubleEndedIterator for RSplit<T, R, F> {
    fn next_back(&mut self) -> Option<R> {
        self.0.next()
    }
}

pub struct SplitN<T, R, F, const IS_FROM_END: bool> {
    split: Split<T, R, F>,
    count: usize,
}

impl<T, R, F: Fn(&T) -> bool, const IS_FROM_END: bool> Iterator for SplitN<T, R, F, IS_FROM_END> {
    type Item = R;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<R> {
        self.count = self.count.checked_sub(1)?;
        if self.count == 0 {
            (!self.split.done).then_some(retype(self.split.rest))
        } else if IS_FROM_END {
            self.split.next_back()
        } else {
            self.split.next()
        }
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.split.size_hint();
        (
            lower.min(self.count),
            upper.map(|upper| upper.min(self.count)),
        )
    }
}

pub struct SplitInclusive<T, R, F> {
    rest: &[T],
    is_separator: F,
}

impl<T, R, F: Fn(&T) -> bool> Iterator for SplitInclusive<T, R, F> {
    type Item = R;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<R> {
        let last = self.rest.len().checked_sub(1)?;
        let end = self.rest.iter().position(&mut self.is_separator);
        retype(self.rest.split_off(..=end.unwrap_or(last)))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rest.len().min(1), Some(self.rest.len()))
    }
}

impl<T, R, F: Fn(&T) -> bool> DoubleEndedIterator for SplitInclusive<T, R, F> {
    fn next_back(&mut self) -> Option<R> {
        let (_, others) = self.rest.split_last()?;
        let separator = others.iter().rposition(&mut self.is_separator);
        retype(self.rest.split_off(separator.map_or(0, |at| at + 1)..))
    }
}

pub struct ChunkBy<T, R, F> {
    rest: &[T],
    belong_together: F,
}

impl<T, R, F: Fn(&T, &T) -> bool> Iterator for ChunkBy<T, R, F> {
    type Item = R;

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<R> {
        let rest = self.rest;
        if rest.is_empty() {
            return None;
        }
        let mut len = 1;
        while len < rest.len() && (self.belong_together)(element(rest, len - 1), element(rest, len))
        {
            len += 1;
        }
        self.rest = window(rest, len, rest.len() - len);
        Some(retype(window(rest, 0, len)))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.rest.len().min(1), Some(self.rest.len()))
    }
    fn last(mut self) -> Option<R> {
        self.next_back()
    }
}

impl<T, R, F: Fn(&T, &T) -> bool> DoubleEndedIterator for ChunkBy<T, R, F> {
    fn next_back(&mut self) -> Option<R> {
        let rest = self.rest;
        let mut start = rest.len().checked_sub(1)?;
        while start > 0 && (self.belong_together)(element(rest, start - 1), element(rest, start)) {
            start -= 1;
        }
        self.rest = window(rest, 0, start);
        Some(retype(window(rest, start, rest.len() - start)))
    }
}

impl<T, F: Clone> Clone for Split<T, &[T], F> {
    fn clone(&self) -> Split<T, &[T], F> {
        Split {
            is_separator: F::clone(&self.is_separator),
            ..*self
        }
    }
}

impl<T, F: Clone> Clone for ChunkBy<T, &[T], F> {
    fn clone(&self) -> ChunkBy<T, &[T], F> {
        ChunkBy {
            belong_together: F::clone(&self.belong_together),
            ..*self
        }
    }
}

impl<T, F: Clone> Clone for RSplit<T, &[T], F> {
    fn clone(&self) -> Self {
        RSplit(Clone::clone(&self.0))
    }
}

impl<T, F: Clone> Clone for SplitInclusive<T, &[T], F> {
    fn clone(&self) -> Self {
        SplitInclusive {
            is_separator: F::clone(&self.is_separator),
            ..*self
        }
    }
}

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

//! Iterators over slices. `R` is the reference that each gives, shared or mutable.

impl<T> [T] {
    pub fn iter(&self) -> Iter<T, &T> {
        Iter {
            slice: self,
            indices: 0..self.len(),
        }
    }
    pub fn iter_mut(&mut self) -> Iter<T, &mut T> {
        retype(self.iter())
    }
    pub fn chunks_mut(&mut self, size: usize) -> Chunks<T, &mut [T]> {
        retype(self.chunks(size))
    }
    pub fn chunks_exact_mut(&mut self, size: usize) -> Chunks<T, &mut [T]> {
        retype(self.chunks_exact(size))
    }

    pub fn chunks(&self, size: usize) -> Chunks<T, &[T]> {
        assert!(size != 0, "chunk size must be non-zero");
        Chunks {
            slice: self,
            size,
            step: size,
            indices: 0..self.len().div_ceil(size),
        }
    }

    pub fn chunks_exact(&self, size: usize) -> Chunks<T, &[T]> {
        assert!(size != 0, "chunk size must be non-zero");
        Chunks {
            slice: self,
            size,
            step: size,
            indices: 0..self.len() / size,
        }
    }

    pub fn windows(&self, size: usize) -> Chunks<T, &[T]> {
        assert!(size != 0, "window size must be non-zero");
        Chunks {
            slice: self,
            size,
            step: 1,
            indices: 0..(self.len() + 1).saturating_sub(size),
        }
    }
}

#[derive(Clone)]
pub struct Iter<T, R> {
    slice: &[T],
    indices: Range<usize>,
}

impl<T, R> Iterator for Iter<T, R> {
    type Item = R;

    fn next(&mut self) -> Option<R> {
        Some(retype(element(self.slice, self.indices.next()?)))
    }
    fn nth(&mut self, n: usize) -> Option<R> {
        Some(retype(element(self.slice, self.indices.nth(n)?)))
    }
}

impl<T, R> DoubleEndedIterator for Iter<T, R> {
    fn next_back(&mut self) -> Option<R> {
        Some(retype(element(self.slice, self.indices.next_back()?)))
    }
    fn nth_back(&mut self, n: usize) -> Option<R> {
        Some(retype(element(self.slice, self.indices.nth_back(n)?)))
    }
}

impl<T, R> ExactSizeIterator for Iter<T, R> {
    fn len(&self) -> usize {
        self.indices.len()
    }
}

#[derive(Clone)]
pub struct Chunks<T, R> {
    slice: &[T],
    size: usize,
    step: usize,
    indices: Range<usize>,
}

impl<T, R> Chunks<T, R> {
    fn chunk(&self, index: usize) -> R {
        let start = index * self.step;
        retype(window(
            self.slice,
            start,
            self.size.min(self.slice.len() - start),
        ))
    }

    pub fn remainder(&self) -> &[T] {
        let len = self.slice.len() % self.size;
        window(self.slice, self.slice.len() - len, len)
    }
}

impl<T, R> Iterator for Chunks<T, R> {
    type Item = R;

    fn next(&mut self) -> Option<R> {
        let index = self.indices.next()?;
        Some(self.chunk(index))
    }
}

impl<T, R> DoubleEndedIterator for Chunks<T, R> {
    fn next_back(&mut self) -> Option<R> {
        let index = self.indices.next_back()?;
        Some(self.chunk(index))
    }
}

impl<T, R> ExactSizeIterator for Chunks<T, R> {
    fn len(&self) -> usize {
        self.indices.len()
    }
}

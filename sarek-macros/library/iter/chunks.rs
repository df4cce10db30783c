//! The iterator over a slice's chunks or windows. `R` is the reference that it gives, shared or
//! mutable.

impl<T> [T] {
    pub fn chunks(&self, size: usize) -> Chunks<T, &[T], ()> {
        assert!(size != 0, "chunk size must be non-zero");
        Chunks {
            slice: self,
            size,
            step: size,
            indices: 0..self.len().div_ceil(size),
        }
    }

    pub fn chunks_exact(&self, size: usize) -> Chunks<T, &[T], Exact> {
        assert!(size != 0, "chunk size must be non-zero");
        Chunks {
            slice: self,
            size,
            step: size,
            indices: 0..self.len() / size,
        }
    }

    pub fn windows(&self, size: usize) -> Chunks<T, &[T], Overlapping> {
        assert!(size != 0, "window size must be non-zero");
        Chunks {
            slice: self,
            size,
            step: 1,
            indices: 0..(self.len() + 1).saturating_sub(size),
        }
    }

    pub fn array_windows<const N: usize>(&self) -> Chunks<T, &[T; N], Overlapping> {
        retype(self.windows(N))
    }

    pub fn chunks_mut(&mut self, size: usize) -> Chunks<T, &mut [T], ()> {
        retype(self.chunks(size))
    }
    pub fn chunks_exact_mut(&mut self, size: usize) -> Chunks<T, &mut [T], Exact> {
        retype(self.chunks_exact(size))
    }

    pub fn rchunks(&self, size: usize) -> Chunks<T, &[T], FromEnd> {
        retype(self.chunks(size))
    }
    pub fn rchunks_mut(&mut self, size: usize) -> Chunks<T, &mut [T], FromEnd> {
        retype(self.chunks(size))
    }
    pub fn rchunks_exact(&self, size: usize) -> Chunks<T, &[T], ExactFromEnd> {
        retype(self.chunks_exact(size))
    }
    pub fn rchunks_exact_mut(&mut self, size: usize) -> Chunks<T, &mut [T], ExactFromEnd> {
        retype(self.chunks_exact(size))
    }
}

/// Which method made the iterator. Only the exact kinds have a remainder.
trait ChunkKind {
    const IS_FROM_END: bool = false;
}

struct Overlapping;
struct Exact;
struct FromEnd;
struct ExactFromEnd;

impl ChunkKind for () {}
impl ChunkKind for Overlapping {}
impl ChunkKind for Exact {}

impl ChunkKind for FromEnd {
    const IS_FROM_END: bool = true;
}

impl ChunkKind for ExactFromEnd {
    const IS_FROM_END: bool = true;
}

pub type slice_Chunks<T> = Chunks<T, &[T], ()>;
pub type slice_ChunksMut<T> = Chunks<T, &mut [T], ()>;
pub type slice_ChunksExact<T> = Chunks<T, &[T], Exact>;
pub type slice_ChunksExactMut<T> = Chunks<T, &mut [T], Exact>;
pub type slice_RChunks<T> = Chunks<T, &[T], FromEnd>;
pub type slice_RChunksMut<T> = Chunks<T, &mut [T], FromEnd>;
pub type slice_RChunksExact<T> = Chunks<T, &[T], ExactFromEnd>;
pub type slice_RChunksExactMut<T> = Chunks<T, &mut [T], ExactFromEnd>;
pub type slice_Windows<T> = Chunks<T, &[T], Overlapping>;

pub struct Chunks<T, R, Kind> {
    slice: &[T],
    size: usize,
    step: usize,
    indices: Range<usize>,
}

impl<T, R, Kind: ChunkKind> Chunks<T, R, Kind> {
    fn chunk_at(&self, index: usize) -> R {
        let passed = index * self.step;
        let rest = self.slice.len() - passed;
        let len = self.size.min(rest);
        let start = if Kind::IS_FROM_END {
            rest - len
        } else {
            passed
        };
        retype(window(self.slice, start, len))
    }
}

impl<T> Chunks<T, &[T], Exact> {
    pub fn remainder(&self) -> &[T] {
        let len = self.slice.len() % self.size;
        window(self.slice, self.slice.len() - len, len)
    }
}

impl<T> Chunks<T, &mut [T], Exact> {
    pub fn into_remainder(self) -> &mut [T] {
        retype(retype::<_, Chunks<T, &[T], Exact>>(self).remainder())
    }
}

impl<T> Chunks<T, &[T], ExactFromEnd> {
    pub fn remainder(&self) -> &[T] {
        window(self.slice, 0, self.slice.len() % self.size)
    }
}

impl<T> Chunks<T, &mut [T], ExactFromEnd> {
    pub fn into_remainder(self) -> &mut [T] {
        retype(retype::<_, Chunks<T, &[T], ExactFromEnd>>(self).remainder())
    }
}

impl<T, Chunk: ?Sized, Kind> Clone for Chunks<T, &Chunk, Kind> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, R, Kind: ChunkKind> Iterator for Chunks<T, R, Kind> {
    type Item = R;

    const __PROPERTIES: u32 = INDEXED;

    fn next(&mut self) -> Option<R> {
        let index = self.indices.next()?;
        Some(self.chunk_at(index))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
    fn __item_at(&mut self, index: usize) -> R {
        self.chunk_at(self.indices.start + index)
    }
    fn __advance(&mut self, n: usize) -> usize {
        self.indices.__advance(n)
    }
    fn nth(&mut self, n: usize) -> Option<R> {
        let index = self.indices.nth(n)?;
        Some(self.chunk_at(index))
    }
    fn count(self) -> usize {
        self.indices.count()
    }
    fn last(mut self) -> Option<R> {
        self.next_back()
    }
}

impl<T, R, Kind: ChunkKind> DoubleEndedIterator for Chunks<T, R, Kind> {
    fn next_back(&mut self) -> Option<R> {
        let index = self.indices.next_back()?;
        Some(self.chunk_at(index))
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        self.indices.__advance_back(n)
    }
    fn nth_back(&mut self, n: usize) -> Option<R> {
        let index = self.indices.nth_back(n)?;
        Some(self.chunk_at(index))
    }
}

impl<T, R, Kind: ChunkKind> ExactSizeIterator for Chunks<T, R, Kind> {}

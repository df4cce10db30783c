//! Parts of slices that may be missing, and parts whose length is a constant.

impl<T> [T] {
    pub fn split_at_checked(&self, mid: usize) -> Option<(&[T], &[T])> {
        Some((self.get(..mid)?, window(self, mid, self.len() - mid)))
    }
    pub fn split_at_mut_checked(&mut self, mid: usize) -> Option<(&mut [T], &mut [T])> {
        retype(self.split_at_checked(mid))
    }
    pub fn split_at_unchecked(&self, mid: usize) -> (&[T], &[T]) {
        self.split_at(mid)
    }
    pub fn split_at_mut_unchecked(&mut self, mid: usize) -> (&mut [T], &mut [T]) {
        retype(self.split_at_unchecked(mid))
    }
    pub fn as_array<const N: usize>(&self) -> Option<&[T; N]> {
        if self.len() == N {
            self.first_chunk()
        } else {
            None
        }
    }
    pub fn as_mut_array<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        retype(self.as_array::<N>())
    }
    pub fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        if N <= self.len() {
            Some(leading_array(self))
        } else {
            None
        }
    }
    pub fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        retype(self.first_chunk::<N>())
    }
    pub fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
        Some(self.split_last_chunk::<N>()?.1)
    }
    pub fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
        retype(self.last_chunk::<N>())
    }
    pub fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
        Some((self.first_chunk()?, window(self, N, self.len() - N)))
    }
    pub fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        retype(self.split_first_chunk::<N>())
    }
    pub fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        let mid = self.len().checked_sub(N)?;
        Some((window(self, 0, mid), leading_array(window(self, mid, N))))
    }
    pub fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> {
        retype(self.split_last_chunk::<N>())
    }

    pub fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
        assert!(N != 0, "chunk size must be non-zero");
        let (whole, rest) = self.split_at(self.len() / N * N);
        (chunked(whole), rest)
    }
    pub fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
        retype(self.as_chunks::<N>())
    }
    pub fn as_chunks_unchecked<const N: usize>(&self) -> &[[T; N]] {
        self.as_chunks().0
    }
    pub fn as_chunks_unchecked_mut<const N: usize>(&mut self) -> &mut [[T; N]] {
        retype(self.as_chunks_unchecked::<N>())
    }
    pub fn as_rchunks<const N: usize>(&self) -> (&[T], &[[T; N]]) {
        assert!(N != 0, "chunk size must be non-zero");
        let (rest, whole) = self.split_at(self.len() % N);
        (rest, chunked(whole))
    }
    pub fn as_rchunks_mut<const N: usize>(&mut self) -> (&mut [T], &mut [[T; N]]) {
        retype(self.as_rchunks::<N>())
    }

    pub fn split_off<R: OneSided>(self: &mut &[T], range: R) -> Option<&[T]> {
        let (front, back) = self.split_at_checked(R::middle(range)?)?;
        *self = if R::IS_FRONT { back } else { front };
        Some(if R::IS_FRONT { front } else { back })
    }
    pub fn split_off_mut<R: OneSided>(self: &mut &mut [T], range: R) -> Option<&mut [T]> {
        retype(<[T]>::split_off(retype(self), range))
    }
    pub fn split_off_first(self: &mut &[T]) -> Option<&T> {
        Some(element(self.split_off(..1)?, 0))
    }
    pub fn split_off_first_mut(self: &mut &mut [T]) -> Option<&mut T> {
        retype(<[T]>::split_off_first(retype(self)))
    }
    pub fn split_off_last(self: &mut &[T]) -> Option<&T> {
        Some(element(self.split_off(self.len() - 1..)?, 0))
    }
    pub fn split_off_last_mut(self: &mut &mut [T]) -> Option<&mut T> {
        retype(<[T]>::split_off_last(retype(self)))
    }

    pub fn get_disjoint_mut<I: Disjoint + SliceIndex<T>, const N: usize>(
        &mut self,
        indices: [I; N],
    ) -> Result<[&mut I::Output; N], GetDisjointMutError> {
        for (at, index) in indices.iter().enumerate() {
            let (start, end) = I::extent(*index)
                .filter(|(_, end)| *end <= self.len())
                .ok_or(GetDisjointMutError::IndexOutOfBounds)?;
            let overlaps =
                |other: &I| I::extent(*other).is_some_and(|other| start < other.1 && other.0 < end);
            if window(&indices, 0, at).iter().any(overlaps) {
                return Err(GetDisjointMutError::OverlappingIndices);
            }
        }
        Ok(self.get_disjoint_unchecked_mut(indices))
    }
    pub fn get_disjoint_unchecked_mut<I: Disjoint + SliceIndex<T>, const N: usize>(
        &mut self,
        indices: [I; N],
    ) -> [&mut I::Output; N] {
        retype(indices.map(|index| I::part(index, self)))
    }

    pub fn strip_prefix<P: Elements<T> + ?Sized>(&self, prefix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let (front, rest) = self.split_at_checked(P::elements(prefix).len())?;
        (*front == *P::elements(prefix)).then_some(rest)
    }

    pub fn strip_suffix<P: Elements<T> + ?Sized>(&self, suffix: &P) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let (rest, back) = self.split_at(self.len().checked_sub(P::elements(suffix).len())?);
        (*back == *P::elements(suffix)).then_some(rest)
    }
}

/// A slice or an array.
trait Elements<T> {
    fn elements(&self) -> &[T];
}

impl<T> Elements<T> for [T] {
    fn elements(&self) -> &[T] {
        self
    }
}

impl<T, const N: usize> Elements<T> for [T; N] {
    fn elements(&self) -> &[T] {
        self
    }
}

/// The slice as arrays of `N` elements. `N` divides its length.
fn chunked<T, const N: usize>(slice: &[T]) -> &[[T; N]];

/// The first `N` elements, which the slice has.
pub fn leading_array<T, const N: usize>(slice: &[T]) -> &[T; N];

pub fn slice_from_ref<T>(value: &T) -> &[T];

pub fn slice_from_mut<T>(value: &mut T) -> &mut [T] {
    retype(slice_from_ref::<T>(value))
}

/// A range that runs to one end of a slice.
trait OneSided {
    const IS_FRONT: bool = true;

    /// Where its other end is.
    fn middle(self) -> Option<usize>;
}

impl OneSided for RangeTo<usize> {
    fn middle(self) -> Option<usize> {
        Some(self.end)
    }
}

impl OneSided for RangeToInclusive<usize> {
    fn middle(self) -> Option<usize> {
        self.end.checked_add(1)
    }
}

impl OneSided for RangeFrom<usize> {
    const IS_FRONT: bool = false;

    fn middle(self) -> Option<usize> {
        Some(self.start)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GetDisjointMutError {
    IndexOutOfBounds,
    OverlappingIndices,
}

/// An index of `get_disjoint_mut`.
trait Disjoint {
    /// Its start and the index just past it, unless it fits in no slice.
    fn extent(self) -> Option<(usize, usize)>;
}

impl Disjoint for usize {
    fn extent(self) -> Option<(usize, usize)> {
        Some((self, self.checked_add(1)?))
    }
}

impl Disjoint for Range<usize> {
    fn extent(self) -> Option<(usize, usize)> {
        (self.start <= self.end).then_some((self.start, self.end))
    }
}

impl Disjoint for RangeInclusive<usize> {
    fn extent(self) -> Option<(usize, usize)> {
        (self.start <= self.end).then_some((self.start, self.end.checked_add(1)?))
    }
}

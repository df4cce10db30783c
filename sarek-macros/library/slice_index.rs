//! Indexing, and parts of slices.

pub trait Index<Idx> {
    type Output;
    fn index(&self, index: Idx) -> &Self::Output;
}

pub trait IndexMut<Idx>: Index<Idx> {
    fn index_mut(&mut self, index: Idx) -> &mut Self::Output;
}

impl<T, I: SliceIndex<T>> Index<I> for [T] {
    type Output = I::Output;

    fn index(&self, index: I) -> &I::Output {
        I::part(index, self)
    }
}

impl<T, I: SliceIndex<T>> IndexMut<I> for [T] {
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        retype(I::part(index, self))
    }
}

impl<T, I, const N: usize> Index<I> for [T; N]
where
    [T]: Index<I>,
{
    type Output = <[T] as Index<I>>::Output;

    fn index(&self, index: I) -> &Self::Output {
        <[T] as Index<I>>::index(self, index)
    }
}

impl<T, I, const N: usize> IndexMut<I> for [T; N]
where
    [T]: IndexMut<I>,
{
    fn index_mut(&mut self, index: I) -> &mut Self::Output {
        <[T] as IndexMut<I>>::index_mut(self, index)
    }
}

impl<T> [T] {
    pub fn get<I: SliceIndex<T>>(&self, index: I) -> Option<&I::Output> {
        I::try_part(index, self)
    }
    pub fn get_mut<I: SliceIndex<T>>(&mut self, index: I) -> Option<&mut I::Output> {
        Some(retype(I::try_part(index, self)?))
    }

    /// This keeps its bounds check, as every `unsafe` function of the library keeps its checks.
    pub fn get_unchecked<I: SliceIndex<T>>(&self, index: I) -> &I::Output {
        I::part(index, self)
    }
    pub fn get_unchecked_mut<I: SliceIndex<T>>(&mut self, index: I) -> &mut I::Output {
        retype(I::part(index, self))
    }
}

trait SliceIndex<T> {
    type Output;
    fn part(self, slice: &[T]) -> &Self::Output;
    fn try_part(self, slice: &[T]) -> Option<&Self::Output>;
}

impl<T> SliceIndex<T> for usize {
    type Output = T;

    fn part(self, slice: &[T]) -> &T {
        &slice[self]
    }
    fn try_part(self, slice: &[T]) -> Option<&T> {
        if self < slice.len() {
            Some(element(slice, self))
        } else {
            None
        }
    }
}

impl<T, R: Bounds> SliceIndex<T> for R {
    type Output = [T];

    fn part(self, slice: &[T]) -> &[T] {
        let ((start, end, inclusive), len) = (R::bounds(self, slice.len()), slice.len());
        assert!(
            start <= len,
            "range start index {start} out of range for slice of length {len}"
        );
        let end = checked_end(end, inclusive, len);
        let start = if R::is_exhausted(self) { end } else { start };
        assert!(
            start <= end,
            "slice index starts at {start} but ends at {end}"
        );
        window(slice, start, end - start)
    }

    fn try_part(self, slice: &[T]) -> Option<&[T]> {
        let (start, end, inclusive) = R::bounds(self, slice.len());
        let fits = if inclusive {
            end < slice.len()
        } else {
            end <= slice.len()
        };
        let end = end + inclusive as usize;
        let start = if R::is_exhausted(self) { end } else { start };
        if fits && start <= end {
            Some(window(slice, start, end - start))
        } else {
            None
        }
    }
}

impl<T> SliceIndex<T> for (Bound<usize>, Bound<usize>) {
    type Output = [T];

    fn part(self, slice: &[T]) -> &[T] {
        let (start, len) = checked_bounds(self, slice.len());
        window(slice, start, len)
    }

    fn try_part(self, slice: &[T]) -> Option<&[T]> {
        let start = match self.0 {
            Bound::Included(start) => start,
            Bound::Excluded(start) => start.checked_add(1)?,
            Bound::Unbounded => 0,
        };
        let end = match self.1 {
            Bound::Included(end) => end.checked_add(1)?,
            Bound::Excluded(end) => end,
            Bound::Unbounded => slice.len(),
        };
        slice.get(start..end)
    }
}

/// The start and the length of a part of a slice. Unlike a range, it reports a bad end before a bad start.
pub fn checked_bounds((start, end): (Bound<usize>, Bound<usize>), len: usize) -> (usize, usize) {
    let end = match end {
        Bound::Included(end) => checked_end(end, true, len),
        Bound::Excluded(end) => checked_end(end, false, len),
        Bound::Unbounded => len,
    };
    let (start, is_excluded) = match start {
        Bound::Included(start) => (start, false),
        Bound::Excluded(start) => (start, true),
        Bound::Unbounded => (0, false),
    };
    assert!(
        start <= len,
        "range start index {start} out of range for slice of length {len}"
    );
    assert!(
        start <= end,
        "slice index starts at {start} but ends at {end}"
    );
    assert!(
        start < end || !is_excluded,
        "range end index {end} out of range for slice of length {len}"
    );
    let start = start + is_excluded as usize;
    (start, end - start)
}

/// The index just past a range of a slice of `len` elements. Faults if the range ends outside it.
fn checked_end(end: usize, inclusive: bool, len: usize) -> usize {
    assert!(
        if inclusive { end < len } else { end <= len },
        "range end index {end} out of range for slice of length {len}"
    );
    end + inclusive as usize
}

trait Bounds {
    /// The start, the end, and whether the end is included.
    fn bounds(self, len: usize) -> (usize, usize, bool);

    /// Whether this is an inclusive range whose last item has been taken.
    fn is_exhausted(self) -> bool {
        false
    }
}

impl Bounds for Range<usize> {
    fn bounds(self, _: usize) -> (usize, usize, bool) {
        (self.start, self.end, false)
    }
}

impl Bounds for RangeInclusive<usize> {
    fn bounds(self, _: usize) -> (usize, usize, bool) {
        (self.start, self.end, true)
    }
    fn is_exhausted(self) -> bool {
        self.exhausted
    }
}

impl Bounds for RangeFrom<usize> {
    fn bounds(self, len: usize) -> (usize, usize, bool) {
        (self.start, len, false)
    }
}

impl Bounds for RangeTo<usize> {
    fn bounds(self, _: usize) -> (usize, usize, bool) {
        (0, self.end, false)
    }
}

impl Bounds for RangeToInclusive<usize> {
    fn bounds(self, _: usize) -> (usize, usize, bool) {
        (0, self.end, true)
    }
}

impl Bounds for RangeFull {
    fn bounds(self, len: usize) -> (usize, usize, bool) {
        (0, len, false)
    }
}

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
        retype(self.get(..N))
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
        retype(self.split_at_checked(N))
    }
    pub fn split_first_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T; N], &mut [T])> {
        retype(self.split_first_chunk::<N>())
    }
    pub fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
        let mid = self.len().checked_sub(N)?;
        Some(retype((window(self, 0, mid), window(self, mid, N))))
    }
    pub fn split_last_chunk_mut<const N: usize>(&mut self) -> Option<(&mut [T], &mut [T; N])> {
        retype(self.split_last_chunk::<N>())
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

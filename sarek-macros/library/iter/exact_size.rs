//! `ExactSizeIterator`.

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize {
        let (lower, upper) = Self::size_hint(self);
        if !is::<Self>(SEALED) {
            assert_eq!(upper, Some(lower));
        }
        lower
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(*self)
    }
}

//! A slice's length, and the unchecked intrinsics from which every other slice method is built.

/// The element at an index that is known to be in bounds.
pub fn element<T>(slice: &[T], index: usize) -> &T;

/// Part of the slice that is known to be in bounds.
pub fn window<T>(slice: &[T], start: usize, len: usize) -> &[T];

impl<T> [T] {
    pub fn len(&self) -> usize;
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

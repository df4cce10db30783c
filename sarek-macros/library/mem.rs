//! Making, copying and moving values.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PhantomData<T>;

pub trait Clone {
    fn clone(&self) -> Self;
}

impl<T: Primitive> Clone for T {
    fn clone(&self) -> T {
        *self
    }
}

// Rust has no bound here. Without it, `reference.clone()` would copy the reference where the
// target's own `Clone` is one that device code cannot see.
impl<T: Clone> Clone for &T {
    fn clone(&self) -> &T {
        *self
    }
}

impl<T> Clone for &[T] {
    fn clone(&self) -> &[T] {
        *self
    }
}

impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> [T; N] {
        from_fn(|i| T::clone(&self[i]))
    }
}

pub trait Default {
    fn default() -> Self;
}

impl<T: Primitive> Default for T {
    fn default() -> T {
        0u32 as T
    }
}

impl<T: Default, const N: usize> Default for [T; N] {
    fn default() -> [T; N] {
        from_fn(|_| T::default())
    }
}

/// Rust promises the size of only these types.
trait KnownSize {
    const SIZE: usize;
}

impl<T: Primitive> KnownSize for T {
    const SIZE: usize = width::<T>() as usize / 8;
}

impl<T: KnownSize, const N: usize> KnownSize for [T; N] {
    const SIZE: usize = N * T::SIZE;
}

pub fn size_of<T: KnownSize>() -> usize {
    T::SIZE
}

pub fn drop<T>(_: T) {}

pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = *place;
    *place = value;
    old
}

pub fn swap<T>(a: &mut T, b: &mut T) {
    *a = replace(b, *a);
}

pub fn take<T: Default>(place: &mut T) -> T {
    replace(place, T::default())
}

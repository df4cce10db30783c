//! Making, copying and moving values.

pub trait Clone {
    /// Whether `clone` is known to be a plain copy.
    const __IS_TRIVIAL: bool = false;

    fn clone(&self) -> Self;
    fn clone_from(&mut self, source: &Self) {
        *self = Self::clone(source);
    }
}

pub trait Copy: Clone {}

impl<T: Primitive> Clone for T {
    const __IS_TRIVIAL: bool = true;

    fn clone(&self) -> T {
        *self
    }
}

impl<T> Clone for &T {
    fn clone(&self) -> &T {
        *self
    }
}

impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> [T; N] {
        from_fn(|i| T::clone(&self[i]))
    }
    fn clone_from(&mut self, source: &[T; N]) {
        self.clone_from_slice(source)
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

impl<T: Default, const N: usize> Default for [T; N]
where
    [(); N]: FromOneTo32,
{
    fn default() -> [T; N] {
        from_fn(|_| T::default())
    }
}

impl<T> Default for [T; 0] {
    fn default() -> [T; 0] {
        []
    }
}

impl<T> Default for &[T] {
    fn default() -> &[T] {
        &[]
    }
}

impl<T> Default for &mut [T] {
    fn default() -> &mut [T] {
        &mut []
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

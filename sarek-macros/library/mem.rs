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

// `irgen/host_layout.rs` gives the host's numbers, which differ from the device's.
pub fn size_of<T>() -> usize;
pub fn align_of<T>() -> usize;
pub fn size_of_val<T: ?Sized>(value: &T) -> usize;
pub fn align_of_val<T: ?Sized>(value: &T) -> usize;

pub fn forget<T>(_: T) {}

/// A kernel never calls this, so `irgen` refuses a type whose `drop` does anything.
pub trait Drop {
    fn drop(&mut self);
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

/// Holds the variant's position, which is 0 for any other type than an enum.
pub struct Discriminant<T>(u32, PhantomData<T>);

fn variant_position<T>(value: &T) -> u32;

/// Hashes the discriminant of the variant at `position`, as the type that `T`'s `repr` gives it.
fn hash_discriminant<T, H>(position: u32, state: &mut H);

pub fn discriminant<T>(value: &T) -> Discriminant<T> {
    Discriminant(variant_position(value), PhantomData)
}

impl<T> Clone for Discriminant<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Discriminant<T> {}

impl<T> PartialEq for Discriminant<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Discriminant<T> {}

impl<T> Hash for Discriminant<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        hash_discriminant::<T, H>(self.0, state)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ManuallyDrop<T>(T);

impl<T> ManuallyDrop<T> {
    pub fn new(value: T) -> Self {
        Self(value)
    }
    pub fn into_inner(slot: Self) -> T {
        slot.0
    }
}

impl<T> Deref for ManuallyDrop<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for ManuallyDrop<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

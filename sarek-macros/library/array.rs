//! `array::from_fn`, and the methods that arrays have beyond those of slices.

/// A value whose parts are all about to be written.
pub fn uninitialized<T>() -> T;

pub fn from_fn<T, const N: usize, F: Fn(usize) -> T>(mut f: F) -> [T; N] {
    let mut array: [T; N] = uninitialized();
    for i in 0..N {
        *element(&mut array, i) = f(i);
    }
    array
}

pub fn array_repeat<T: Clone, const N: usize>(value: T) -> [T; N] {
    from_fn(|i| if i + 1 < N { T::clone(&value) } else { value })
}

pub fn array_from_ref<T>(value: &T) -> &[T; 1] {
    retype(slice_from_ref(value))
}

pub fn array_from_mut<T>(value: &mut T) -> &mut [T; 1] {
    retype(slice_from_mut(value))
}

impl<T, const N: usize> [T; N] {
    pub fn map<F: Fn(T) -> U, U>(self, mut f: F) -> [U; N] {
        from_fn(|i| f(*element(&self, i)))
    }
    pub fn each_ref(&self) -> [&T; N] {
        from_fn(|i| element(self, i))
    }
    pub fn each_mut(&mut self) -> [&mut T; N] {
        retype(self.each_ref())
    }
    pub fn as_slice(&self) -> &[T] {
        self
    }
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }
}

impl<T, const N: usize> [[T; N]] {
    pub fn as_flattened(&self) -> &[T];
    pub fn as_flattened_mut(&mut self) -> &mut [T] {
        retype(self.as_flattened())
    }
}

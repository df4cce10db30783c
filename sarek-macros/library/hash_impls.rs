//! `Hash` for the primitive types. `irgen/derived.rs` has it for tuples and derives.

/// An integer, with the method of `Hasher` that takes it.
trait Hashed: Integer + Bytes {
    fn write_to<H: Hasher>(self, state: &mut H);
}

impl Hashed for u8 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_u8(state, self)
    }
}

impl Hashed for u16 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_u16(state, self)
    }
}

impl Hashed for u32 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_u32(state, self)
    }
}

impl Hashed for u64 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_u64(state, self)
    }
}

impl Hashed for u128 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_u128(state, self)
    }
}

impl Hashed for usize {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_usize(state, self)
    }
}

impl Hashed for i8 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_i8(state, self)
    }
}

impl Hashed for i16 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_i16(state, self)
    }
}

impl Hashed for i32 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_i32(state, self)
    }
}

impl Hashed for i64 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_i64(state, self)
    }
}

impl Hashed for i128 {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_i128(state, self)
    }
}

impl Hashed for isize {
    fn write_to<H: Hasher>(self, state: &mut H) {
        H::write_isize(state, self)
    }
}

impl<T: Hashed> Hash for T {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::write_to(*self, state)
    }
    fn hash_slice<H: Hasher>(items: &[T], state: &mut H) {
        if T::BITS == 8 && !is_signed::<T>() {
            H::write(state, retype(items))
        } else {
            H::write(state, bytes_of(items))
        }
    }
}

/// What `copied_bytes` gives for a slice whose length is a constant.
fn bytes_of<T>(items: &[T]) -> &[u8];

pub fn copied_bytes<T: Integer, const BYTES: usize>(items: &[T]) -> [u8; BYTES] {
    let size = T::BITS as usize / 8;
    from_fn(|at| (*element(items, at / size) >> (at % size * 8)) as u8)
}

impl Hash for bool {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write_u8(state, *self as u8)
    }
}

impl Hash for char {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write_u32(state, *self as u32)
    }
}

impl Hash for str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write(state, self.as_bytes());
        H::write_u8(state, 0xff)
    }
}

impl<T: Hash> Hash for [T] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        H::write_usize(state, self.len());
        T::hash_slice(self, state)
    }
}

impl<T: Hash, const N: usize> Hash for [T; N] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        <[T] as Hash>::hash(self, state)
    }
}

impl<T: Hash + ?Sized> Hash for &T {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(*self, state)
    }
}

impl<T: Hash + ?Sized> Hash for &mut T {
    fn hash<H: Hasher>(&self, state: &mut H) {
        T::hash(*self, state)
    }
}

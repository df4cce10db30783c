//! `Hash`, `Hasher` and `BuildHasher`. Each type makes the same calls on a hasher as it does in std.

pub trait Hash {
    fn hash<H: Hasher>(&self, state: &mut H);
    fn hash_slice<H: Hasher>(items: &[Self], state: &mut H) {
        for item in items {
            Self::hash(item, state);
        }
    }
}

pub trait Hasher {
    fn finish(&self) -> u64;
    fn write(&mut self, bytes: &[u8]);
    fn write_u8(&mut self, number: u8) {
        Self::write(self, &number.to_ne_bytes())
    }
    fn write_u16(&mut self, number: u16) {
        Self::write(self, &number.to_ne_bytes())
    }
    fn write_u32(&mut self, number: u32) {
        Self::write(self, &number.to_ne_bytes())
    }
    fn write_u64(&mut self, number: u64) {
        Self::write(self, &number.to_ne_bytes())
    }
    fn write_u128(&mut self, number: u128) {
        Self::write(self, &number.to_ne_bytes())
    }
    fn write_usize(&mut self, number: usize) {
        Self::write(self, &number.to_ne_bytes())
    }
    fn write_i8(&mut self, number: i8) {
        Self::write_u8(self, number as u8)
    }
    fn write_i16(&mut self, number: i16) {
        Self::write_u16(self, number as u16)
    }
    fn write_i32(&mut self, number: i32) {
        Self::write_u32(self, number as u32)
    }
    fn write_i64(&mut self, number: i64) {
        Self::write_u64(self, number as u64)
    }
    fn write_i128(&mut self, number: i128) {
        Self::write_u128(self, number as u128)
    }
    fn write_isize(&mut self, number: isize) {
        Self::write_usize(self, number as usize)
    }
}

impl<H: Hasher + ?Sized> Hasher for &mut H {
    fn finish(&self) -> u64 {
        H::finish(*self)
    }
    fn write(&mut self, bytes: &[u8]) {
        H::write(*self, bytes)
    }
    fn write_u8(&mut self, number: u8) {
        H::write_u8(*self, number)
    }
    fn write_u16(&mut self, number: u16) {
        H::write_u16(*self, number)
    }
    fn write_u32(&mut self, number: u32) {
        H::write_u32(*self, number)
    }
    fn write_u64(&mut self, number: u64) {
        H::write_u64(*self, number)
    }
    fn write_u128(&mut self, number: u128) {
        H::write_u128(*self, number)
    }
    fn write_usize(&mut self, number: usize) {
        H::write_usize(*self, number)
    }
    fn write_i8(&mut self, number: i8) {
        H::write_i8(*self, number)
    }
    fn write_i16(&mut self, number: i16) {
        H::write_i16(*self, number)
    }
    fn write_i32(&mut self, number: i32) {
        H::write_i32(*self, number)
    }
    fn write_i64(&mut self, number: i64) {
        H::write_i64(*self, number)
    }
    fn write_i128(&mut self, number: i128) {
        H::write_i128(*self, number)
    }
    fn write_isize(&mut self, number: isize) {
        H::write_isize(*self, number)
    }
}

pub trait BuildHasher {
    type Hasher: Hasher;
    fn build_hasher(&self) -> Self::Hasher;
    fn hash_one<T: Hash>(&self, value: T) -> u64 {
        let mut state = Self::build_hasher(self);
        T::hash(&value, &mut state);
        Hasher::finish(&state)
    }
}

pub struct BuildHasherDefault<H>(PhantomData<H>);

impl<H> BuildHasherDefault<H> {
    pub fn new() -> Self {
        BuildHasherDefault(PhantomData)
    }
}

impl<H> Clone for BuildHasherDefault<H> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<H> Default for BuildHasherDefault<H> {
    fn default() -> Self {
        Self::new()
    }
}

impl<H> PartialEq for BuildHasherDefault<H> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<H> Eq for BuildHasherDefault<H> {}

impl<H: Default + Hasher> BuildHasher for BuildHasherDefault<H> {
    type Hasher = H;

    fn build_hasher(&self) -> H {
        H::default()
    }
}

//! Numbers as arrays of bytes. Every device is little-endian.

/// A number type, with the unsigned type and the array that hold its bits.
trait Bytes: Number {
    type Bits: Unsigned;
    type Array: Packed;
}

impl Bytes for u8 {
    type Bits = u8;
    type Array = [u8; 1];
}

impl Bytes for i8 {
    type Bits = u8;
    type Array = [u8; 1];
}

impl Bytes for u16 {
    type Bits = u16;
    type Array = [u8; 2];
}

impl Bytes for i16 {
    type Bits = u16;
    type Array = [u8; 2];
}

impl Bytes for u32 {
    type Bits = u32;
    type Array = [u8; 4];
}

impl Bytes for i32 {
    type Bits = u32;
    type Array = [u8; 4];
}

impl Bytes for f32 {
    type Bits = u32;
    type Array = [u8; 4];
}

impl Bytes for u64 {
    type Bits = u64;
    type Array = [u8; 8];
}

impl Bytes for i64 {
    type Bits = u64;
    type Array = [u8; 8];
}

impl Bytes for f64 {
    type Bits = u64;
    type Array = [u8; 8];
}

impl Bytes for usize {
    type Bits = u64;
    type Array = [u8; 8];
}

impl Bytes for isize {
    type Bits = u64;
    type Array = [u8; 8];
}

impl Bytes for u128 {
    type Bits = u128;
    type Array = [u8; 16];
}

impl Bytes for i128 {
    type Bits = u128;
    type Array = [u8; 16];
}

trait Packed {
    fn unpack<U: Unsigned>(bits: U) -> Self;
    fn pack<U: Unsigned>(self) -> U;
}

impl<const N: usize> Packed for [u8; N] {
    fn unpack<U: Unsigned>(bits: U) -> [u8; N] {
        from_fn(|i| (bits >> (8 * i)) as u8)
    }
    fn pack<U: Unsigned>(self) -> U {
        (0..N).fold(0, |bits, i| bits | (self[i] as U) << (8 * i))
    }
}

impl<T: Bytes> T {
    pub fn to_le_bytes(self) -> T::Array {
        Packed::unpack(bitcast::<T, T::Bits>(self))
    }
    pub fn to_ne_bytes(self) -> T::Array {
        self.to_le_bytes()
    }
    pub fn to_be_bytes(self) -> T::Array {
        Packed::unpack(bitcast::<T, T::Bits>(self).swap_bytes())
    }
    pub fn from_le_bytes(bytes: T::Array) -> T {
        bitcast(bytes.pack::<T::Bits>())
    }
    pub fn from_ne_bytes(bytes: T::Array) -> T {
        T::from_le_bytes(bytes)
    }
    pub fn from_be_bytes(bytes: T::Array) -> T {
        bitcast(bytes.pack::<T::Bits>().swap_bytes())
    }
}

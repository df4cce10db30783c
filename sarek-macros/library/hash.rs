//! `Hasher`, so that a hash function can implement it. Device code has no `Hash`.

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

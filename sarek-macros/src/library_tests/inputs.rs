//! Builds the values that cases start from. Like `probes.rs`, it is both a module and device code.

pub use std::cell::Cell;
pub use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};
pub use std::num::{NonZero, Saturating};
pub use std::ops::{Bound, ControlFlow, RangeBounds};

use super::probes::*;

/// A 128-bit number whose upper half is at an edge or is arbitrary, as the low bits of `upper` say.
pub fn wide(low: u64, upper: u64) -> u128 {
    let high = match upper & 7 {
        0 | 5 => 0,
        1 => 1,
        2 => u64::MAX >> 1,
        3 => 1 << 63,
        4 => u64::MAX,
        _ => (low ^ upper).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (upper % 5 * 12),
    };
    (high as u128) << 64 | low as u128
}

pub fn word(at: usize) -> &'static str {
    [
        Default::default(),
        "ab",
        "AB",
        " ab é\t",
        " \n",
        "abab\r\n\n\u{2003}c\r",
    ][at]
}

/// Shows each run of bytes that it is given.
#[derive(Default)]
pub struct Recorder;

impl Hasher for Recorder {
    fn finish(&self) -> u64 {
        7
    }
    fn write(&mut self, bytes: &[u8]) {
        bytes.show();
    }
}

/// Shows which method takes each number.
pub struct Typed;

impl Hasher for Typed {
    fn finish(&self) -> u64 {
        8
    }
    fn write(&mut self, bytes: &[u8]) {
        bytes.show();
    }
    fn write_u8(&mut self, number: u8) {
        seen("u8", number as u128);
    }
    fn write_u16(&mut self, number: u16) {
        seen("u16", number as u128);
    }
    fn write_u32(&mut self, number: u32) {
        seen("u32", number as u128);
    }
    fn write_u64(&mut self, number: u64) {
        seen("u64", number as u128);
    }
    fn write_u128(&mut self, number: u128) {
        seen("u128", number as u128);
    }
    fn write_usize(&mut self, number: usize) {
        seen("usize", number as u128);
    }
    fn write_i8(&mut self, number: i8) {
        seen("i8", number as u128);
    }
    fn write_i16(&mut self, number: i16) {
        seen("i16", number as u128);
    }
    fn write_i32(&mut self, number: i32) {
        seen("i32", number as u128);
    }
    fn write_i64(&mut self, number: i64) {
        seen("i64", number as u128);
    }
    fn write_i128(&mut self, number: i128) {
        seen("i128", number as u128);
    }
    fn write_isize(&mut self, number: isize) {
        seen("isize", number as u128);
    }
}

/// Hashes through a `&mut`, which has to pass on each method.
pub fn hashed<T: Hash>(value: T) -> u64 {
    let mut state = &mut Typed;
    T::hash(&value, &mut state);
    Hasher::finish(&state)
}

/// A collection that shows what it is given.
pub struct Bag(pub u32);

impl Default for Bag {
    fn default() -> Bag {
        Bag(seen("default", 0))
    }
}

impl Show for Bag {
    fn show(&self) {
        self.0.show();
    }
}

impl Extend<u32> for Bag {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, items: I) {
        let items = IntoIterator::into_iter(items);
        seen("extend", items.size_hint());
        items.for_each(|item| self.0 += seen("item", item));
    }
}

impl FromIterator<u32> for Bag {
    fn from_iter<I: IntoIterator<Item = u32>>(items: I) -> Bag {
        let mut items = IntoIterator::into_iter(items);
        let bag = Bag(items.next().unwrap_or(0));
        bag.show();
        changed(bag, |bag| bag.extend(items)).1
    }
}

impl Show for str {
    fn show(&self) {
        self.as_bytes().show();
    }
}

impl Show for char {
    fn show(&self) {
        (*self as u32).show();
    }
}

impl<T: Show> Show for Saturating<T> {
    fn show(&self) {
        self.0.show();
    }
}

impl<T: Show> Show for Bound<T> {
    fn show(&self) {
        match self {
            Bound::Included(value) => drop(seen("Included", value)),
            Bound::Excluded(value) => drop(seen("Excluded", value)),
            Bound::Unbounded => println!("Unbounded"),
        }
    }
}

/// `at`, as the kind of bound that `kind` chooses.
pub fn bound<T>(kind: usize, at: T) -> Bound<T> {
    match kind % 3 {
        0 => Bound::Included(at),
        1 => Bound::Excluded(at),
        _ => Bound::Unbounded,
    }
}

pub fn bounds_of<R: RangeBounds<Loud>>(range: R, item: u32) -> bool {
    (R::start_bound(&range), R::end_bound(&range)).show();
    R::contains(&range, &Loud(item))
}

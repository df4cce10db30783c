//! Programs that lean on std's traits and types. `sarek-macros` compares each function with std, so these
//! are about what only a whole expansion shows: the paths, rustc's confirmations, and buffers.

use std::cell::Cell;
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};
use std::num::{NonZeroU32, Saturating, Wrapping};

use sarek::prelude::*;

use crate::harness::{on_each_device, singles};

#[device]
mod tools {
    use std::hash::{Hash, Hasher};
    use std::{iter, slice};

    #[derive(Default)]
    pub struct Fnv(u64);

    impl Hasher for Fnv {
        fn finish(&self) -> u64 {
            self.0
        }
        fn write(&mut self, bytes: &[u8]) {
            for byte in bytes {
                self.0 = (self.0 ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
            }
        }
    }

    #[derive(Hash)]
    pub enum Key {
        Cell([u16; 3]),
        Named(&'static str, Bits),
    }

    pub struct Bits(pub f32);

    impl Hash for Bits {
        fn hash<H: Hasher>(&self, state: &mut H) {
            self.0.to_bits().hash(state);
        }
    }

    impl Drop for Bits {
        fn drop(&mut self) {
            #[cfg(any())]
            {
                self.0 = 0.0;
            }
        }
    }

    /// No kernel has one of these.
    #[allow(dead_code)]
    pub struct Wiped<'a>(pub &'a mut u32);

    impl Drop for Wiped<'_> {
        fn drop(&mut self) {
            *self.0 = 0;
        }
    }

    /// Only the host can run this.
    impl AsRef<[f32; 1]> for Bits {
        fn as_ref(&self) -> &[f32; 1] {
            // SAFETY: an array of one element has that element's layout.
            unsafe { &*(&raw const self.0).cast() }
        }
    }

    #[derive(Default)]
    pub struct Stack {
        items: [u32; 4],
        len: usize,
    }

    /// A function can have the name of a struct with braces.
    #[allow(non_snake_case)]
    pub fn Stack(items: impl IntoIterator<Item: Into<u32>>) -> Stack {
        items.into_iter().map(Into::into).collect()
    }

    impl FromIterator<u32> for Stack {
        fn from_iter<I: IntoIterator<Item = u32>>(items: I) -> Self {
            let mut stack = Self::default();
            for item in items {
                stack.items[stack.len] = item;
                stack.len += 1;
            }
            stack
        }
    }

    impl<'a> IntoIterator for &'a Stack {
        type Item = &'a u32;
        type IntoIter = iter::Rev<slice::Iter<'a, u32>>;

        fn into_iter(self) -> Self::IntoIter {
            self.items[..self.len].iter().rev()
        }
    }

    pub trait Family {
        type Of<T: Copy>: AsRef<[T]>;

        fn fill<T: Copy>(value: T) -> Self::Of<T>;
    }

    impl Family for Stack {
        type Of<T: Copy> = [T; 3];

        fn fill<T: Copy>(value: T) -> [T; 3] {
            [value; 3]
        }
    }

    pub fn total<F: Family>(value: u32) -> u32 {
        F::fill(value).as_ref().iter().sum()
    }
}
use tools::{Bits, Fnv, Key, Stack};

agree! {
    for singles([0u32, 1, 7, 300]) => fn hashes(x: u32) -> (u64, u64) {
        let key = if x > 1 { Key::Cell([x as u16, 2, 3]) } else { Key::Named("origin", Bits(x as f32)) };
        let mut state = Fnv::default();
        key.hash(&mut state);
        (state.finish(), BuildHasherDefault::<Fnv>::default().hash_one(x))
    }

    for singles([0u8, 3, 4, 5]) => fn collections(len: u8) -> (u32, u32) {
        let digits = (&Stack(0..len)).into_iter().fold(0, |all, digit| all * 10 + digit);
        (digits, tools::total::<Stack>(len.into()))
    }

    for singles([Wrapping(0u32), Wrapping(9), Wrapping(u32::MAX)]) => fn numbers(x: Wrapping<u32>) -> Result<Saturating<u8>, u32> {
        const SEVEN: NonZeroU32 = NonZeroU32::new(7).unwrap();
        let calls = Cell::new(x.0 % SEVEN);
        let count = |_: &u32| calls.replace(calls.get() + 1) % 2 == 0;
        let kept = (0..5).filter(count).count() as u8;
        let byte = u8::try_from((x * x).0).map_err(|_| calls.get())?;
        (x.0 > 0).then_some(Saturating(byte) * Saturating(kept + 1)).ok_or(calls.get())
    }

    for singles([0usize]) => fn layouts(extra: usize) -> [usize; 4] {
        #[allow(dead_code)]
        enum Local<T> { Full(T, bool), Short(u8), Empty }
        let bytes = [0u8; size_of::<Key>()];
        [bytes.len() + extra, size_of::<Option<Local<u32>>>(), align_of::<Local<&Stack>>(), size_of_val(&bytes[extra..])]
    }

    for singles(0..7usize) => fn parts_of_arrays(len: usize) -> (u32, usize) {
        struct Code { name: &'static str, table: &'static [u8], seed: [u8; 4] }
        const fn squares() -> [u8; 4] {
            let (mut all, mut at) = ([0; 4], 0);
            while at < 4 { all[at] = (at * at) as u8; at += 1; }
            all
        }
        const CODE: Code = Code { name: "one, two", table: &squares(), seed: squares() };
        let input = match len { 0 => &CODE.table[1..], 1 => &[1, 2], _ => &CODE.name.as_bytes()[..len] };
        let block = input.last_chunk().unwrap_or(&CODE.seed);
        let words = CODE.name[len..].split(',').map(|word| word.trim().len());
        (u32::from_le_bytes(*block), words.product())
    }

    for singles([3u32]) => fn own_method_named_like_stds(x: u32) -> u32 {
        Digit(x).borrow()
    }

    for singles([3u32, 4]) => fn messages(x: u32) -> u32 {
        assert_eq!(Wrapping(x)..Wrapping(9), Wrapping(3)..Wrapping(9));
        x
    }
}

#[device]
struct Digit(u32);

/// `Borrow::borrow` applies at an earlier step, but is not imported here.
#[device]
impl Digit {
    fn borrow(&mut self) -> u32 {
        self.0 += 10;
        self.0
    }
}

#[kernel(block = 1)]
fn swap_pairs(skip: usize, pairs: &mut [(u8, f32)]) {
    let (chunks, rest) = pairs[skip..].as_chunks_mut();
    for [first, second] in chunks {
        std::mem::swap(&mut first.1, &mut second.1);
    }
    assert_eq!(rest, [], "an odd number");
}

#[test]
fn chunks_of_a_buffer_start_anywhere() {
    on_each_device(|gpu| {
        let mut pairs = gpu.upload(&[0u8, 1, 2, 3, 4].map(|n| (n, f32::from(n))))?;
        swap_pairs::launch(gpu, Grid::blocks(1), 1, &mut pairs)?;
        assert_eq!(
            pairs.to_vec()?,
            [(0, 0.0), (1, 2.0), (2, 1.0), (3, 4.0), (4, 3.0)]
        );
        swap_pairs::launch(gpu, Grid::blocks(1), 0, &mut pairs)?;
        let fault = gpu.sync().unwrap_err().to_string();
        assert!(
            fault.ends_with("an odd number\n  left: ..\n right: []"),
            "{fault}"
        );
        Ok(())
    });
}

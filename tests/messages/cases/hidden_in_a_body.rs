#![allow(non_camel_case_types)]

use sarek::prelude::*;

#[kernel]
fn drops(#[each] y: &mut u32) {
    struct Guard<'a>(&'a mut u32);
    impl Drop for Guard<'_> {
        fn drop(&mut self) {
            *self.0 += 1;
        }
    }
    let _guard = Guard(y);
}

#[kernel]
fn import_hides_a_variable(#[each] y: &mut u32) {
    let max = |a: u32, _: u32| a;
    *y = max(*y, 1) + {
        use std::cmp::max;
        max(*y, 1)
    };
}

#[device]
enum Bits {
    _8,
    _16,
}

#[kernel]
fn variants_like_variables(#[each] bits: Bits, #[each] y: &mut u32) {
    use Bits::*;
    *y = match bits {
        _8 => 8,
        _16 => 16,
    };
}

#[kernel]
fn part_or_whole(#[each] y: &mut u32) {
    let [_, rest @ ..] = &[1, 2, 3];
    let pair = if *y > 1 { rest } else { &[7, 8] };
    *y = pair[0];
}

#[kernel]
fn part_among_wholes(#[each] y: &mut u32) {
    let [_, rest @ ..] = &[1, 2, 3];
    *y = [rest, &[7, 8]][*y as usize][0];
}

mod renamed_primitive {
    type u16 = u8;

    #[sarek::device]
    pub fn narrow(x: u32) -> u32 {
        x as u16 as u32
    }
}

#[device]
mod blanket {
    pub trait Escape: Sized {
        fn escape_ascii(self) -> Self {
            self
        }
    }

    impl<T> Escape for T {}

    pub fn escape(x: u8) {
        let _ = x.escape_ascii();
    }
}

#[device]
mod endless {
    pub struct Ones;

    impl Iterator for Ones {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            Some(1)
        }
    }

    impl ExactSizeIterator for Ones {}
}

#[kernel]
fn provided_len(#[each] y: &mut usize) {
    *y = endless::Ones.len();
}

fn main() {}

//! `char`, `&str` and byte strings, and `unsafe` code that only skips checks.
#![allow(
    clippy::undocumented_unsafe_blocks,
    reason = "the host passes only indices that are in bounds"
)]

use crate::harness::{on_each_device, on_host, pairs, singles};

const LETTERS: [char; 2] = ['é', '\u{10ffff}'];
const MAGIC: &[u8] = b"GIF";

#[sarek::device]
mod unchecked {
    pub struct Table(pub [u32; 4]);

    pub trait Lookup {
        unsafe fn at(&self, index: usize) -> u32;
    }

    impl Lookup for Table {
        unsafe fn at(&self, index: usize) -> u32 {
            unsafe { *self.0.get_unchecked(index) }
        }
    }
}

agree! {
    for pairs(['0', 'f', 'Z', 'é'], [0usize, 1]) => fn chars(c: char, at: usize) -> (char, Option<u32>, u8, bool) {
        let class = match c {
            '0'..='9' => 0,
            'a'..='z' | 'A'..='Z' => 1,
            _ => 2,
        };
        (c.to_ascii_uppercase(), c.to_digit(16), class, c == LETTERS[at])
    }

    for pairs([*b"GIF8", *b"PNG!", *b"none"], 0..5usize) => fn bytes(head: [u8; 4], len: usize) -> (u32, bool, u32) {
        let name = match &head[..len] {
            MAGIC => "gif",
            b"PNG!" | b"PN" => "png image",
            _ => "",
        };
        let hash = name.bytes().fold(7u32, |hash, byte| hash.wrapping_mul(31) ^ u32::from(byte));
        (hash, name == "gif", head[..len].last_chunk().map_or(1, |it| u32::from_be_bytes(*it)))
    }

    for singles(0..4usize) => fn unsafe_blocks(index: usize) -> u32 {
        use unchecked::{Lookup, Table};
        unsafe { Table([1, 20, 30, 40]).at(index).unchecked_add(1) }
    }
}

#[sarek::kernel(block = 1)]
fn peek(at: usize, y: &mut [u32]) {
    y[0] = unsafe { *y.get_unchecked(at) };
}

#[test]
fn unchecked_indexing_keeps_its_check() {
    let expected = on_host(|| vec![0u32; 2][9]).unwrap_err();
    on_each_device(|gpu| {
        let launched = peek::launch(gpu, sarek::Grid::blocks(1), 9, &mut gpu.zeros(2)?);
        let fault = launched.and_then(|()| gpu.sync()).unwrap_err().to_string();
        assert!(fault.contains(&expected), "{fault}");
        Ok(())
    });
}

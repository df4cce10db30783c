//! Fills memory with an element of any size, through a queue that can repeat only an aligned word.
//!
//! An element whose bytes repeat every four is one fill, with writes for an unaligned head and tail. Any
//! other element is written a few times from the host, and copies then double the filled part.

use crate::base::Result;
use crate::hal::{Bytes, Transfers};

/// About how much is written from the host, for copies on the device to spread.
const SEED_BYTES: u64 = 16 << 10;

/// Repeats `element` over `to`, which holds a whole number of them.
///
/// # Safety
///
/// `to` lies inside a live allocation of the queue's.
pub(crate) unsafe fn fill(queue: &mut dyn Transfers, to: Bytes, element: &[u8]) -> Result<()> {
    if to.len == 0 {
        return Ok(());
    }
    // SAFETY: the caller's contract is the same.
    unsafe {
        match as_word(element, to.offset) {
            Some(word) => repeat_word(queue, to, word),
            None => double(queue, to, element),
        }
    }
}

/// What every aligned word holds when `element` is repeated from `offset`, if all are the same.
fn as_word(element: &[u8], offset: u64) -> Option<[u8; 4]> {
    let byte = |at: usize| element[at % element.len()];
    let repeats = (0..element.len()).all(|at| byte(at) == byte(at + 4));
    repeats.then(|| [0, 1, 2, 3].map(|at| byte(at + (offset.wrapping_neg() % 4) as usize)))
}

unsafe fn repeat_word(queue: &mut dyn Transfers, to: Bytes, word: [u8; 4]) -> Result<()> {
    let head = (to.offset.wrapping_neg() % 4).min(to.len);
    let tail = (to.len - head) % 4;
    for edge in [to.part(0, head), to.part(to.len - tail, tail)] {
        if edge.len > 0 {
            let bytes = &word[(edge.offset % 4) as usize..][..edge.len as usize];
            // SAFETY: it is part of `to`.
            unsafe { queue.write(edge, bytes)? };
        }
    }
    let words = to.part(head, to.len - head - tail);
    if words.len > 0 {
        // SAFETY: these are the aligned words of `to`.
        unsafe { queue.fill(words, u32::from_ne_bytes(word))? };
    }
    Ok(())
}

/// Writes some elements, and then doubles the part that is done until it is the whole.
unsafe fn double(queue: &mut dyn Transfers, to: Bytes, element: &[u8]) -> Result<()> {
    let size = element.len() as u64;
    // A power of two keeps each copy as well aligned as the start.
    let count = SEED_BYTES.div_ceil(size).next_power_of_two();
    let mut done = to.len.min(count * size);
    // SAFETY: it is part of `to`.
    unsafe { queue.write(to.part(0, done), &element.repeat((done / size) as usize))? };
    while done < to.len {
        let len = done.min(to.len - done);
        // SAFETY: both are parts of `to`, one on each side of `done`.
        unsafe { queue.copy(to.part(done, len), to.part(0, len))? };
        done += len;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_element_that_tiles_a_word_is_filled_as_one() {
        assert_eq!(as_word(&[7], 3), Some([7; 4]));
        assert_eq!(as_word(&[1, 2], 2), Some([1, 2, 1, 2]));
        assert_eq!(as_word(&[1, 2, 3, 4], 1), Some([4, 1, 2, 3]));
        assert_eq!(as_word(&[0; 13], 13), Some([0; 4]));
        assert_eq!(as_word(&[1, 2, 1, 2, 1, 2], 6), Some([1, 2, 1, 2]));
        assert_eq!(as_word(&[1, 2, 3], 0), None);
        assert_eq!(as_word(&[1, 2, 3, 4, 1], 0), None);
        assert_eq!(as_word(&1u64.to_ne_bytes(), 0), None);
    }
}

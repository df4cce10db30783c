//! Memory that a worker lends to each block in turn. It only grows, so that a kernel allocates just
//! the first time that a worker runs it.

use std::cell::Cell;
use std::mem::MaybeUninit;
use std::{fmt, ptr};

#[derive(Default)]
pub(crate) struct Scratch {
    arrays: Vec<Vec<u64>>,
    frames: Cell<Vec<MaybeUninit<u8>>>,
}

/// Drops the values that have been made so far.
struct Made<T>(*mut T, usize);

impl<T> Drop for Made<T> {
    fn drop(&mut self) {
        // SAFETY: this many are initialised, and nothing else drops them.
        unsafe { ptr::slice_from_raw_parts_mut(self.0, self.1).drop_in_place() };
    }
}

impl Scratch {
    /// Array number `slot`, of at least `bytes` initialised bytes. Slots are first asked for in
    /// order. It moves only when it must grow.
    pub fn array(&mut self, slot: usize, bytes: usize) -> *mut u8 {
        if slot == self.arrays.len() {
            self.arrays.push(Vec::new());
        }
        let array = &mut self.arrays[slot];
        let words = bytes.div_ceil(8);
        if array.len() < words {
            *array = vec![0; words];
        }
        array.as_mut_ptr().cast()
    }

    /// Makes `count` values and lends them to `run`. They are then dropped where they lie.
    #[inline(always)]
    pub fn with_frames<T>(&self, count: u32, make: impl Fn(u32) -> T, run: impl FnOnce(&mut [T])) {
        let mut room = self.frames.take();
        let bytes = size_of::<T>().saturating_mul(count as usize);
        room.reserve(bytes.saturating_add(align_of::<T>()));
        let start = room.as_mut_ptr();
        let start = start.wrapping_add(start.addr().wrapping_neg() % align_of::<T>());
        let mut made = Made(start.cast::<T>(), 0);
        // SAFETY: the vector's spare capacity has aligned room for them all, and outlives `made`.
        unsafe {
            for index in 0..count {
                made.0.add(made.1).write(make(index));
                made.1 += 1;
            }
            run(std::slice::from_raw_parts_mut(made.0, made.1));
        }
        drop(made);
        self.frames.set(room);
    }
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scratch").finish_non_exhaustive()
    }
}

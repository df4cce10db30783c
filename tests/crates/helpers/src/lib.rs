//! Device items for another crate to use. This crate calls Sarek `gpu_kit`.
#![no_std]
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    unreachable_pub,
    unused_qualifications,
    clippy::pedantic
)]

use core::f32::consts::PI;

use gpu_kit::prelude::*;

/// Threads in a block.
#[device]
pub const WIDTH: usize = 8;

#[device]
const SALT: u32 = 0x9e37_79b9;

#[device]
fn stir(value: u32) -> u32 {
    (value ^ SALT).rotate_left(5)
}

/// Mixes a number's bits, through items that are private.
#[device]
#[must_use]
pub fn hash(value: u32) -> u32 {
    stir(stir(value))
}

/// The line on which [`at`] faults.
pub const LINE_OF_AT: u32 = line!() + 6;

/// An element, or a fault.
#[device]
#[must_use]
pub fn at(values: &[u32], index: usize) -> u32 {
    values[index]
}

/// Gives each thread the value of the thread opposite it in the block.
#[device]
pub fn mirror(value: &mut u32) {
    let (cells, thread) = (shared::<[u32; WIDTH]>(), thread_id().x);
    cells[thread] = *value;
    barrier();
    *value = cells[WIDTH - 1 - thread];
}

/// Round things.
#[device]
pub mod round {
    use super::PI;

    /// A circle, by its radius.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Circle(pub f32);

    impl Circle {
        /// Its area.
        #[must_use]
        pub fn area(self) -> f32 {
            PI * self.0 * self.0
        }
    }
}

/// Doubles each element.
#[kernel]
pub fn double(#[each] value: &mut u32) {
    *value *= 2;
}

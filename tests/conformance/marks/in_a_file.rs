//! A module that one mark makes device code.

use core::num::Wrapping;

const MULTIPLIER: u32 = 747_796_405;

macro_rules! advance {
    ($state:expr) => {
        $state = $state * Wrapping(MULTIPLIER) + Wrapping(super::INCREMENT)
    };
}

/// A linear congruential generator.
pub struct Generator(Wrapping<u32>);

impl Generator {
    pub fn new(seed: u32) -> Self {
        Self(Wrapping(seed))
    }

    pub fn next(&mut self) -> u32 {
        advance!(self.0);
        self.0.0.rotate_left(3)
    }
}

//! `y = a * x`, which moves as many bytes as a copy.

use sarek::prelude::*;

#[kernel]
pub fn scale(a: f32, #[each] x: f32, #[each] y: &mut f32) {
    *y = a * x;
}

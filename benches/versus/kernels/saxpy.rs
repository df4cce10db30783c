//! `y = a * x + y`.

use sarek::prelude::*;

#[kernel]
pub fn saxpy(a: f32, #[each] x: f32, #[each] y: &mut f32) {
    *y = a.mul_add(x, *y);
}

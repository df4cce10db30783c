//! A Walsh-Hadamard transform of 256 bytes in each block.

use crate::prelude::*;

#[kernel(block = 256)]
fn walsh(x: &[i8], out: &mut [i32]) {
    let data = shared::<[i32; 256]>();
    let t = thread_id().x;
    data[t] = x[global_id().x] as i32;
    let mut bit = 1;
    while bit < 256 {
        barrier();
        let (own, other) = (data[t], data[t ^ bit]);
        barrier();
        data[t] = if bit & t == 0 {
            own + other
        } else {
            other - own
        };
        bit <<= 1;
    }
    out[global_id().x] = data[t];
}

pub fn draft(scale: Scale) -> Draft {
    let n = 256 * scale.pick(3, 50_000);
    Draft::threads(walsh::compiled(), n)
        .input(n, |rng| rng.i8(..))
        .output::<i32>(n)
}

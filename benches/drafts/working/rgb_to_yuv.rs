//! Converts interleaved RGB bytes to three planes of YUV, in fixed point.

use crate::prelude::*;

#[kernel]
fn rgb_to_yuv(n: usize, rgb: &[u8], y: &mut [u8], u: &mut [u8], v: &mut [u8]) {
    let i = global_id().x;
    if i < n {
        let r = rgb[3 * i] as i32;
        let g = rgb[3 * i + 1] as i32;
        let b = rgb[3 * i + 2] as i32;
        y[i] = (((66 * r + 129 * g + 25 * b + 128) >> 8) + 16) as u8;
        u[i] = (((-38 * r - 74 * g + 112 * b + 128) >> 8) + 128) as u8;
        v[i] = (((112 * r - 94 * g - 18 * b + 128) >> 8) + 128) as u8;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let n = scale.pick(701, 6000 * 4000);
    Draft::threads(rgb_to_yuv::compiled(), n)
        .ints([n])
        .input(3 * n, |rng| rng.u8(..))
        .output::<u8>(n)
        .output::<u8>(n)
        .output::<u8>(n)
}

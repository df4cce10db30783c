//! Bilinear resizing of a 16-bit image, with positions in 256ths of a pixel.

use crate::prelude::*;

#[kernel(block = (32, 8))]
fn resize(
    width: usize,
    height: usize,
    new_width: usize,
    new_height: usize,
    image: &[u16],
    out: &mut [u16],
) {
    let x = global_id().x;
    let y = global_id().y;
    if x < new_width && y < new_height {
        let u = x * (width - 1) * 256 / new_width;
        let v = y * (height - 1) * 256 / new_height;
        let (right, down) = ((u % 256) as u32, (v % 256) as u32);
        let at = v / 256 * width + u / 256;
        let top = image[at] as u32 * (256 - right) + image[at + 1] as u32 * right;
        let bottom =
            image[at + width] as u32 * (256 - right) + image[at + width + 1] as u32 * right;
        out[y * new_width + x] = ((top * (256 - down) + bottom * down) >> 16) as u16;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (width, height, new_width, new_height) =
        scale.pick((15, 11, 41, 19), (1920, 1440, 5120, 3840));
    Draft::threads(resize::compiled(), (new_width, new_height))
        .ints([width, height, new_width, new_height])
        .input(width * height, |rng| rng.u16(..))
        .output::<u16>(new_width * new_height)
}

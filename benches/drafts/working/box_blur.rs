//! The mean of each 3 x 3 window of a grey image.

use crate::prelude::*;

#[kernel(block = (32, 8))]
fn box_blur(width: usize, height: usize, image: &[u8], out: &mut [u8]) {
    let x = global_id().x;
    let y = global_id().y;
    if x + 2 < width && y + 2 < height {
        let mut sum = 0;
        for row in y..y + 3 {
            for col in x..x + 3 {
                sum += image[row * width + col] as u32;
            }
        }
        out[(y + 1) * width + x + 1] = (sum / 9) as u8;
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (width, height) = scale.pick((45, 19), (7680, 4320));
    Draft::threads(box_blur::compiled(), (width, height))
        .ints([width, height])
        .input(width * height, |rng| rng.u8(..))
        .output::<u8>(width * height)
}

//! The strength of the edges in a grey image.

use crate::prelude::*;

#[kernel(block = (16, 16))]
fn sobel(width: i32, height: i32, image: &[u8], edges: &mut [i16]) {
    let x = global_id().x as i32;
    let y = global_id().y as i32;
    if x < 1 || y < 1 || x >= width - 1 || y >= height - 1 {
        return;
    }
    let mut gx = 0;
    let mut gy = 0;
    for dy in -1..=1 {
        for dx in -1..=1 {
            let pixel = image[((y + dy) * width + x + dx) as usize] as i32;
            gx += dx * (2 - dy * dy) * pixel;
            gy += dy * (2 - dx * dx) * pixel;
        }
    }
    edges[(y * width + x) as usize] = (i32::abs(gx) + i32::abs(gy)) as i16;
}

pub fn draft(scale: Scale) -> Draft {
    let (width, height) = scale.pick((37, 20), (6000, 4000));
    Draft::threads(sobel::compiled(), (width, height))
        .values([width as i32, height as i32])
        .input(width * height, |rng| rng.u8(..))
        .output::<i16>(width * height)
}

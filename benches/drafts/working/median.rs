//! The median of each 3 x 3 window of a 16-bit image, by insertion sort.

use crate::prelude::*;

#[kernel(block = (16, 16))]
fn median(width: i32, height: i32, image: &[u16], out: &mut [u16]) {
    let x = global_id().x as i32;
    let y = global_id().y as i32;
    if x >= width || y >= height {
        return;
    }
    let mut window = [0; 9];
    let mut count = 0;
    for dy in -1..=1 {
        for dx in -1..=1 {
            let row = (y + dy).max(0).min(height - 1);
            let col = (x + dx).max(0).min(width - 1);
            window[count] = image[(row * width + col) as usize];
            count += 1;
        }
    }
    for i in 1..9 {
        let value = window[i];
        let mut j = i;
        while j > 0 && window[j - 1] > value {
            window[j] = window[j - 1];
            j -= 1;
        }
        window[j] = value;
    }
    out[(y * width + x) as usize] = window[4];
}

pub fn draft(scale: Scale) -> Draft {
    let (width, height) = scale.pick((21, 18), (3840, 2160));
    Draft::threads(median::compiled(), (width, height))
        .values([width as i32, height as i32])
        .input(width * height, |rng| rng.u16(..))
        .output::<u16>(width * height)
}

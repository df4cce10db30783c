//! The diffusion coefficients of speckle-reducing anisotropic diffusion.

use crate::prelude::*;

#[kernel(block = (16, 16))]
fn srad(rows: usize, cols: usize, speckle: f32, image: &[f32], coefficients: &mut [f32]) {
    let x = global_id().x;
    let y = global_id().y;
    if x < cols && y < rows {
        let here = image[y * cols + x];
        let north = image[y.saturating_sub(1) * cols + x] - here;
        let south = image[(y + 1).min(rows - 1) * cols + x] - here;
        let west = image[y * cols + x.saturating_sub(1)] - here;
        let east = image[y * cols + (x + 1).min(cols - 1)] - here;
        let gradient = (north * north + south * south + west * west + east * east) / (here * here);
        let laplacian = (north + south + west + east) / here;
        let mean = 1.0 + 0.25 * laplacian;
        let variation = (0.5 * gradient - 0.0625 * laplacian * laplacian) / (mean * mean);
        let c = 1.0 / (1.0 + (variation - speckle) / (speckle * (1.0 + speckle)));
        coefficients[y * cols + x] = c.clamp(0.0, 1.0);
    }
}

pub fn draft(scale: Scale) -> Draft {
    let (rows, cols) = scale.pick((19, 37), (4000, 4500));
    Draft::threads(srad::compiled(), (cols, rows))
        .ints([rows, cols])
        .values([0.08f32])
        .input(rows * cols, |rng| 1.0 + 1.7 * rng.f32())
        .output::<f32>(rows * cols)
}

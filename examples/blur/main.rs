//! Blurs a PNG or JPEG through tiles of shared memory.

#[path = "../common/mod.rs"]
mod common;
mod files;
#[path = "../common/spinner.rs"]
mod spinner;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Parser;
use image::{DynamicImage, ImageBuffer, Rgba};
use sarek::prelude::*;

/// Red, green and blue, each multiplied by alpha so that hidden colours do not bleed, and alpha.
#[device]
type Pixel = [f32; 4];

/// A block writes this many pixels of each of its rows.
#[device]
const SPAN: usize = 32;

#[device]
const ROWS: usize = 8;

/// Blurs along rows, and writes each row as a column. Done twice, that blurs along both axes and
/// leaves the picture upright.
#[kernel(block = (SPAN, ROWS))]
fn blur_rows(
    width: usize,
    height: usize,
    weights: &[f32],
    src: &[Pixel],
    dst: &mut [Pixel],
    #[shared] tile: &mut [Pixel],
) {
    let (t, id) = (thread_id(), global_id());
    let radius = weights.len() / 2;
    let pitch = SPAN + 2 * radius;

    // The tile holds the block's pixels and `radius` more on each side. Edge pixels repeat.
    let row = id.y.min(height - 1);
    for i in (t.x..pitch).step_by(SPAN) {
        let column = (block_id().x * SPAN + i).saturating_sub(radius);
        tile[t.y * pitch + i] = src[row * width + column.min(width - 1)];
    }
    barrier();

    if id.x < width && id.y < height {
        let mut sum = [0.0; 4];
        for (i, weight) in weights.iter().enumerate() {
            let pixel = tile[t.y * pitch + t.x + i];
            for (total, channel) in sum.iter_mut().zip(pixel) {
                *total += weight * channel;
            }
        }
        dst[id.x * height + id.y] = sum;
    }
}

/// Applies a Gaussian blur to a PNG or JPEG, on the best device.
///
/// The result is turned upright if EXIF data asks for that, and keeps the input's grey or colour,
/// alpha, bit depth and ICC profile. A palette becomes RGB, and an animation becomes a still.
#[derive(Parser)]
struct Options {
    /// The picture to blur
    input: PathBuf,
    /// The .png, .jpg or .jpeg to write [default: INPUT's name with -blurred.png, in this folder]
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// The blur's standard deviation in pixels, from 0.1 to 32
    #[arg(short, long, default_value_t = 4.0, allow_negative_numbers = true)]
    sigma: f32,
    /// Replace the output if it exists
    #[arg(short, long)]
    force: bool,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let Options {
        input,
        output,
        sigma,
        force,
    } = Options::parse();
    // At 32 the tile takes 28 KiB, and most devices have at least 32 KiB of shared memory.
    ensure!(
        (0.1..=32.0).contains(&sigma),
        "--sigma must be from 0.1 to 32, not {sigma}"
    );
    let mut picture = files::read(&input)?;
    let path = output.unwrap_or_else(|| files::default_output(&input));
    let output = files::Output::new(&path, force, &picture)?;

    let gpu = Device::best()?;
    let start = Instant::now();
    picture.image = spinner::during("blurring", || blur(&gpu, &picture.image, &gaussian(sigma)))?;
    let (width, height) = (picture.image.width(), picture.image.height());
    let time = start.elapsed();
    println!("{gpu}: {width} x {height} pixels in {time:.2?}, with conversions and copies");

    spinner::during("writing", || output.write(&picture))?;
    println!("wrote {}", path.display());
    Ok(())
}

/// A bell curve that reaches three standard deviations each way, and sums to 1.
fn gaussian(sigma: f32) -> Vec<f32> {
    let radius = (3.0 * sigma).ceil() as i32;
    let curve = (-radius..=radius).map(|x| (-0.5 * (x as f32 / sigma).powi(2)).exp());
    let total: f32 = curve.clone().sum();
    curve.map(|weight| weight / total).collect()
}

/// Blurs in bands of rows, so that the picture need not fit the device. Gives 16-bit RGBA.
fn blur(gpu: &Device, image: &DynamicImage, weights: &[f32]) -> Result<DynamicImage> {
    /// A band fills at most the 128 MiB that every Vulkan device can bind.
    const BAND_PIXELS: u32 = 1 << 23;

    let (width, height) = (image.width(), image.height());
    let radius = weights.len() as u32 / 2;
    let rows = (BAND_PIXELS / width).saturating_sub(2 * radius).max(1);
    let weights = gpu.upload(weights)?;
    let mut samples = Vec::new();
    for top in (0..height).step_by(rows as usize) {
        // A band has a margin above and below, which is blurred wrongly and then dropped.
        let bottom = (top + rows).min(height);
        let first = top.saturating_sub(radius);
        let last = (bottom + radius).min(height);
        let band = image.crop_imm(0, first, width, last - first).into_rgba32f();
        let pixels: Vec<Pixel> = band.pixels().map(|pixel| premultiply(pixel.0)).collect();
        let blurred = blur_band(gpu, width as usize, &pixels, &weights)?;
        let kept = ((top - first) * width) as usize..((bottom - first) * width) as usize;
        samples.extend(
            blurred
                .view(kept)?
                .to_vec()?
                .into_iter()
                .flat_map(to_rgba16),
        );
    }
    let blurred = ImageBuffer::<Rgba<u16>, _>::from_raw(width, height, samples);
    Ok(blurred.expect("the bands cover the picture").into())
}

fn blur_band(
    gpu: &Device,
    width: usize,
    pixels: &[Pixel],
    weights: &Buffer<f32>,
) -> sarek::Result<Buffer<Pixel>> {
    let height = pixels.len() / width;
    let tile = ROWS * (SPAN + weights.len() - 1);
    let mut upright = gpu.upload(pixels)?;
    let mut turned = gpu.zeros::<Pixel>(pixels.len())?;
    let grid = Grid::threads((width, height));
    blur_rows::launch(
        gpu,
        grid,
        width,
        height,
        weights,
        &upright,
        &mut turned,
        tile,
    )?;
    let grid = Grid::threads((height, width));
    blur_rows::launch(
        gpu,
        grid,
        height,
        width,
        weights,
        &turned,
        &mut upright,
        tile,
    )?;
    Ok(upright)
}

fn premultiply([red, green, blue, alpha]: [f32; 4]) -> Pixel {
    [red * alpha, green * alpha, blue * alpha, alpha]
}

fn to_rgba16([red, green, blue, alpha]: Pixel) -> [u16; 4] {
    let scale = if alpha > 0.0 { 1.0 / alpha } else { 0.0 };
    [red * scale, green * scale, blue * scale, alpha].map(|value| (value * 65535.0).round() as u16)
}

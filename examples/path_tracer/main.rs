//! A path tracer in ordinary Rust: operators, enums, `Option`, iterators, and a random generator
//! from another crate. The host builds the scene with the same types that the kernels use.

#[path = "../common/mod.rs"]
mod common;
mod geometry;
mod optics;

use std::f32::consts::TAU;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::{Parser, value_parser};
use image::{ColorType, ImageFormat};
use indicatif::{ProgressBar, ProgressStyle};
use rng::Rng;
use sarek::prelude::*;

use geometry::Vec3;
use optics::{Camera, Material, Sphere, radiance};

/// Adds one more sample to each pixel.
#[kernel(block = (16, 8))]
fn trace(camera: Camera, size: (usize, usize), sample: u32, spheres: &[Sphere], film: &mut [Vec3]) {
    let (width, height) = size;
    let id = global_id();
    if id.x >= width || id.y >= height {
        return;
    }
    let pixel = id.y * width + id.x;
    let mut rng = Rng::new(sample.into(), pixel as u64);
    let x = 2.0 * (id.x as f32 + rng.unit()) - width as f32;
    let y = height as f32 - 2.0 * (id.y as f32 + rng.unit());
    let ray = camera.ray(x / height as f32, y / height as f32, &mut rng);
    film[pixel] += radiance(ray, spheres, &mut rng);
}

/// Averages each pixel's samples, and encodes them for a display.
#[kernel]
fn develop(samples: u32, #[each] total: Vec3, #[each] pixel: &mut [u8; 3]) {
    let Vec3 { x, y, z } = total / samples as f32;
    *pixel = [x, y, z].map(|light| (255.0 * light.powf(1.0 / 2.2)).round() as u8);
}

/// Renders glass, metal and matte spheres on the best device, and writes a PNG.
#[derive(Parser)]
struct Options {
    /// The PNG to write
    #[arg(short, long, default_value = "path_tracer.png")]
    output: PathBuf,
    /// The picture's width in pixels
    #[arg(long, default_value_t = 960, value_parser = value_parser!(u16).range(1..))]
    width: u16,
    /// The picture's height in pixels
    #[arg(long, default_value_t = 540, value_parser = value_parser!(u16).range(1..))]
    height: u16,
    /// How many paths each pixel averages; four times as many halve the noise
    #[arg(short, long, default_value_t = 64, value_parser = value_parser!(u32).range(1..))]
    samples: u32,
}

fn main() -> ExitCode {
    common::report(run())
}

fn run() -> Result<()> {
    let Options {
        output,
        width,
        height,
        samples,
    } = Options::parse();
    let size = (usize::from(width), usize::from(height));
    let camera = Camera::new(
        Vec3::new(0.0, 2.4, 9.5),
        Vec3::new(0.0, 0.7, 0.0),
        2.4,
        0.06,
    );

    let gpu = Device::best()?;
    let spheres = gpu.upload(&scene())?;
    let mut film = gpu.zeros::<Vec3>(size.0 * size.1)?;
    let mut pixels = gpu.zeros::<[u8; 3]>(film.len())?;

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} samples, {eta} left")?;
    let progress = ProgressBar::new(samples.into()).with_style(style);
    let start = Instant::now();
    for sample in 0..samples {
        trace::launch(
            &gpu,
            Grid::threads(size),
            camera,
            size,
            sample,
            &spheres,
            &mut film,
        )?;
        // A launch only queues work, so the bar would otherwise run ahead of the device.
        gpu.sync()?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    let time = start.elapsed();
    println!("{gpu}: {width} x {height} pixels of {samples} samples in {time:.2?}");

    develop::launch(&gpu, samples, &film, &mut pixels)?;
    image::save_buffer_with_format(
        &output,
        pixels.to_vec()?.as_flattened(),
        width.into(),
        height.into(),
        ColorType::Rgb8,
        ImageFormat::Png,
    )
    .with_context(|| format!("cannot write {}", output.display()))?;
    println!("wrote {}", output.display());
    Ok(())
}

/// Three large spheres in a ring of small ones, on a ground that is a sphere too.
fn scene() -> Vec<Sphere> {
    const GROUND: f32 = 200.0;
    const RING: usize = 20;

    let core = Vec3::new(0.0, -GROUND, 0.0);
    let resting = |x, z, radius, material| Sphere {
        centre: core + (GROUND + radius) * Vec3::new(x, GROUND, z).unit(),
        radius,
        material,
    };
    let glass = Material::Glass { index: 1.5 };
    let gold = Material::Metal {
        tint: Vec3::new(0.9, 0.7, 0.4),
        roughness: 0.03,
    };
    let mut spheres = vec![
        Sphere {
            centre: core,
            radius: GROUND,
            material: Material::Matte(0.45 * Vec3::ONE),
        },
        resting(-2.1, -0.3, 1.0, Material::Matte(Vec3::new(0.75, 0.12, 0.1))),
        resting(0.0, 0.3, 1.0, glass),
        resting(2.1, -0.3, 1.0, gold),
    ];

    let mut rng = Rng::new(3, 0);
    spheres.extend((0..RING).map(|i| {
        let angle = TAU * i as f32 / RING as f32;
        let hue = |shift: f32| 0.5 + 0.4 * (3.0 * angle + shift * TAU).cos();
        let colour = Vec3::new(hue(0.0), hue(1.0 / 3.0), hue(2.0 / 3.0));
        let material = match i % 5 {
            0 => Material::Lamp(2.5 * colour),
            1 => Material::Metal {
                tint: colour,
                roughness: rng.within(0.0..0.3),
            },
            3 => glass,
            _ => Material::Matte(colour),
        };
        let radius = rng.within(0.2..0.36);
        resting(3.9 * angle.cos(), 2.9 * angle.sin(), radius, material)
    }));
    spheres
}

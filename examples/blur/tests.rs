//! Takes each kind of ordinary picture through the example's reader and writer.

mod files;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use files::Output;
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ExtendedColorType, ImageBuffer, ImageEncoder, Rgba};

fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// What is written for the picture in `input`.
fn copy(input: &Path) -> Result<DynamicImage> {
    let picture = files::read(input)?;
    let output = input.with_file_name(files::default_output(input));
    Output::new(&output, true, &picture)?.write(&picture)?;
    Ok(image::open(output)?)
}

/// A black half to the left of a white one, with an EXIF orientation.
fn jpeg(orientation: u8) -> Vec<u8> {
    let pixels = [[0; 8], [255; 8]].concat().repeat(8);
    let mut bytes = Vec::new();
    let mut encoder = JpegEncoder::new(&mut bytes);
    let tag = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0";
    let exif = [&tag[..], &[orientation], &[0; 7]].concat();
    encoder.set_exif_metadata(exif).unwrap();
    let grey = ExtendedColorType::L8;
    encoder.write_image(&pixels, 16, 8, grey).unwrap();
    bytes
}

#[test]
fn grey_alpha_and_depth_are_kept() -> Result<()> {
    let pixel = |x, y| Rgba([x * 9001, y * 701, 3, 40_000].map(|value: u32| value as u16));
    let wide = DynamicImage::from(ImageBuffer::from_fn(5, 3, pixel));
    let kinds: [DynamicImage; 8] = [
        wide.to_luma8().into(),
        wide.to_luma16().into(),
        wide.to_luma_alpha8().into(),
        wide.to_luma_alpha16().into(),
        wide.to_rgb8().into(),
        wide.to_rgb16().into(),
        wide.to_rgba8().into(),
        wide,
    ];
    for image in kinds {
        let path = file("kind.png", &[]);
        image.save(&path)?;
        assert_eq!(copy(&path)?, image);
    }
    Ok(())
}

#[test]
fn a_palette_becomes_its_colours() -> Result<()> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_depth(png::BitDepth::One);
    encoder.set_palette(vec![1, 2, 3, 4, 5, 6]);
    encoder.set_trns(vec![77]);
    encoder.write_header()?.write_image_data(&[0b1000_0000])?;
    let copied = copy(&file("palette.png", &bytes))?;
    assert_eq!(copied.as_bytes(), [4, 5, 6, 255, 1, 2, 3, 77]);
    Ok(())
}

#[test]
fn a_photograph_is_turned_upright_whatever_its_name() -> Result<()> {
    for (orientation, size, starts_white) in [
        (1, (16, 8), false),
        (3, (16, 8), true),
        (6, (8, 16), false),
        (8, (8, 16), true),
    ] {
        let upright = copy(&file("photograph.png", &jpeg(orientation)))?.into_luma8();
        let found = (upright.dimensions(), upright[(0, 0)][0] > 128);
        assert_eq!(found, (size, starts_white), "{orientation}");
    }
    Ok(())
}

#[test]
fn a_refusal_names_its_cause() {
    let whole = jpeg(1);
    for (bytes, cause) in [
        (&[][..], "the file is empty"),
        (b"a,b\n1,2\n", "it is not a PNG or a JPEG"),
        (b"GIF89a\x01\0\x01\0", "it holds image/gif"),
        (&whole[..whole.len() - 4], "the JPEG is cut short"),
    ] {
        let error = format!("{:#}", copy(&file("bad.jpg", bytes)).unwrap_err());
        assert!(
            error.contains("bad.jpg") && error.contains(cause),
            "{error}"
        );
    }
}

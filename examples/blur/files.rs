//! Reads and writes PNG and JPEG files. It keeps the colour type and the ICC profile, and applies the
//! EXIF orientation.

use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use image::codecs::{jpeg::JpegEncoder, png::PngEncoder};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

/// A small file can claim any size, and the claim decides what is allocated.
const MAX_PIXELS: u64 = 1 << 30;

/// An upright picture, and how its file stored it.
pub struct Picture {
    pub image: DynamicImage,
    colour: ColorType,
    icc_profile: Option<Vec<u8>>,
}

/// Reads a PNG or JPEG, whatever its name ends in.
pub fn read(path: &Path) -> Result<Picture> {
    let picture = fs::read(path)
        .map_err(Into::into)
        .and_then(|bytes| decode(&bytes));
    picture.with_context(|| format!("cannot read {}", path.display()))
}

fn decode(bytes: &[u8]) -> Result<Picture> {
    ensure!(!bytes.is_empty(), "the file is empty");
    let format = match image::guess_format(bytes) {
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => format,
        Ok(other) => bail!(
            "it holds {}; convert it to PNG or JPEG",
            other.to_mime_type()
        ),
        Err(_) => bail!("it is not a PNG or a JPEG"),
    };
    ensure!(
        format != ImageFormat::Jpeg || !is_cut_short(bytes),
        "the JPEG is cut short"
    );
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    ensure!(
        u64::from(width) * u64::from(height) <= MAX_PIXELS,
        "it has {width} x {height} pixels, and the limit is {MAX_PIXELS} in all"
    );
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let colour = decoder.color_type();
    // A profile names its colour space at byte 16. CMYK is decoded to RGB, so its profile is dropped.
    let space: &[u8] = if colour.has_color() { b"RGB " } else { b"GRAY" };
    let icc_profile = decoder
        .icc_profile()?
        .filter(|profile| profile.get(16..20) == Some(space));
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(Picture {
        image,
        colour,
        icc_profile,
    })
}

/// Whether a JPEG lacks its end marker. The decoder would silently make up the missing part.
fn is_cut_short(jpeg: &[u8]) -> bool {
    // The segments before the first scan are skipped, since a thumbnail has an end marker too.
    let mut rest = &jpeg[2..];
    while let [0xff, 0xc0..=0xd9 | 0xdb..=0xfe, high, low, ..] = *rest {
        let len = usize::from(u16::from_be_bytes([high, low]));
        rest = rest.get(2 + len..).unwrap_or_default();
    }
    !rest.windows(2).any(|marker| marker == [0xff, 0xd9])
}

/// `photos/cat.jpg` gives `cat-blurred.png`.
pub fn default_output(input: &Path) -> PathBuf {
    let mut name = input.file_stem().unwrap_or_default().to_owned();
    name.push("-blurred.png");
    name.into()
}

/// A file that a picture may be written to.
pub struct Output<'a> {
    path: &'a Path,
    is_jpeg: bool,
    replace: bool,
}

impl<'a> Output<'a> {
    /// Refuses, before any work is done, a file that exists or that cannot hold the picture.
    pub fn new(path: &'a Path, replace: bool, picture: &Picture) -> Result<Self> {
        let name = path.display();
        let is_jpeg = match ImageFormat::from_path(path) {
            Ok(ImageFormat::Png) => false,
            Ok(ImageFormat::Jpeg) => true,
            _ => bail!("cannot write {name}: the name must end in .png, .jpg or .jpeg"),
        };
        ensure!(
            replace || !path.exists(),
            "{name} exists; pass --force to replace it"
        );
        ensure!(
            !(is_jpeg && picture.colour.has_alpha()),
            "cannot write {name}: the picture has alpha, which a JPEG cannot hold; write a .png"
        );
        Ok(Self {
            path,
            is_jpeg,
            replace,
        })
    }

    /// Encodes first, so that a failure to encode leaves an existing file as it was.
    pub fn write(&self, picture: &Picture) -> Result<()> {
        let write = || -> Result<()> {
            let mut bytes = Vec::new();
            if self.is_jpeg {
                let colour = if picture.colour.has_color() {
                    ColorType::Rgb8
                } else {
                    ColorType::L8
                };
                encode(
                    picture,
                    colour,
                    JpegEncoder::new_with_quality(&mut bytes, 92),
                )?;
            } else {
                encode(picture, picture.colour, PngEncoder::new(&mut bytes))?;
            }
            let create = if self.replace {
                File::create
            } else {
                File::create_new
            };
            Ok(create(self.path)?.write_all(&bytes)?)
        };
        write().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn encode(picture: &Picture, colour: ColorType, mut encoder: impl ImageEncoder) -> Result<()> {
    if let Some(profile) = &picture.icc_profile {
        encoder.set_icc_profile(profile.clone())?;
    }
    let image = &picture.image;
    let stored: DynamicImage = match colour {
        ColorType::L8 => image.to_luma8().into(),
        ColorType::La8 => image.to_luma_alpha8().into(),
        ColorType::Rgb8 => image.to_rgb8().into(),
        ColorType::Rgba8 => image.to_rgba8().into(),
        ColorType::L16 => image.to_luma16().into(),
        ColorType::La16 => image.to_luma_alpha16().into(),
        ColorType::Rgb16 => image.to_rgb16().into(),
        _ => image.to_rgba16().into(),
    };
    Ok(stored.write_with_encoder(encoder)?)
}

//! One picture file: knowing it by its content, and decoding it within the memory there is.

use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::Path;

use image::metadata::Orientation;
use image::{ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, RgbImage};

use super::tone::{is_deep, scientific_tiff};
use super::{Resample, Tone, resize_own};
use crate::files;
use crate::memory::{self, MemoryBudget, Permit};

const MOST_PIXELS: u64 = 250_000_000;

/// In the order that a manifest's bare names try them. The last three are known, but not read.
pub const EXTENSIONS: [&str; 16] = [
    "jpg", "png", "jpeg", "gif", "bmp", "webp", "tif", "tiff", "jfif", "pgm", "ppm", "pbm", "pnm", "heic",
    "heif", "avif",
];

pub fn has_picture_extension(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Whether the file is meant as a picture, by its name or else by its first bytes.
pub fn is_picture(path: &Path) -> bool {
    let starts_like_one = || {
        let mut start = [0; 16];
        let is_read =
            path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
        // BMP's mark is only "BM", with which a table may start as well.
        let is_text = start.iter().all(|&byte| byte >= b'\t' && byte.is_ascii());
        is_read && !is_text && image::guess_format(&start).is_ok_and(|format| format.reading_enabled())
    };
    has_picture_extension(path) || starts_like_one()
}

/// A decoded picture, not yet turned the way its EXIF tag says.
pub struct Opened<'a> {
    picture: RgbImage,
    orientation: Orientation,
    _memory: Permit<'a>,
}

impl Opened<'_> {
    fn is_sideways(&self) -> bool {
        use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
        matches!(self.orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH)
    }

    /// The upright picture at this size. It is turned after shrinking, when that is cheap.
    pub fn at_size(&mut self, (width, height): (u32, u32), resample: Resample) -> RgbImage {
        let size = if self.is_sideways() { (height, width) } else { (width, height) };
        let mut picture = DynamicImage::ImageRgb8(resize_own(&mut self.picture, size, resample));
        picture.apply_orientation(self.orientation);
        picture.into_rgb8()
    }
}

/// The upright picture in `path`, no longer on either side than `longest`.
pub fn open_upright(path: &Path, longest: u32, tone: Tone) -> Result<RgbImage, String> {
    let budget = MemoryBudget::new(memory::available());
    let mut opened = decode(&read(path)?, tone, &budget)?;
    let (width, height) = opened.picture.dimensions();
    let (width, height) = if opened.is_sideways() { (height, width) } else { (width, height) };
    let shrink = |side: u32| {
        (u64::from(side) * u64::from(longest) / u64::from(width.max(height).max(longest))).max(1) as u32
    };
    Ok(opened.at_size((shrink(width), shrink(height)), Resample::Smooth))
}

/// A picture's longest side, and whether it has more than 8 bits a value.
pub fn probe(path: &Path) -> Option<(u32, bool)> {
    let bytes = read(path).ok()?;
    // The same kind of reader as `decode` uses, since each kind compiles every decoder again.
    let reader = ImageReader::with_format(Cursor::new(&bytes[..]), image::guess_format(&bytes).ok()?);
    let ((width, height), colour) = match reader.into_decoder() {
        Ok(decoder) => (decoder.dimensions(), decoder.color_type()),
        Err(_) => {
            scientific_tiff(&bytes, memory::available()).map(|it| ((it.width(), it.height()), it.color()))?
        }
    };
    Some((width.max(height), is_deep(colour)))
}

/// The lowest and the highest value of a picture of more than 8 bits, in the units of [`Tone::range`].
pub fn value_range(path: &Path, budget: &MemoryBudget) -> Option<[f32; 2]> {
    let (picture, _, _memory) = decode_as_stored(&read(path).ok()?, budget).ok()?;
    let values = is_deep(picture.color()).then(|| picture.into_rgb32f())?;
    let finite = values.iter().filter(|value| value.is_finite());
    Some(finite.fold([f32::MAX, f32::MIN], |[low, high], &value| [low.min(value), high.max(value)]))
}

pub fn read(path: &Path) -> Result<Vec<u8>, String> {
    // A link to a pipe or a device would never end.
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => Err("not a file".into()),
        Ok(metadata) if metadata.len() > 1 << 26 && metadata.len() > memory::available() / 4 => {
            Err(TOO_LARGE.into())
        }
        _ => fs::read(path).map_err(|cause| files::reason(&cause)),
    }
}

const TOO_LARGE: &str = "too large for the free memory";

/// The error is a few words on why the picture cannot be used.
pub fn decode<'a>(bytes: &[u8], tone: Tone, budget: &'a MemoryBudget) -> Result<Opened<'a>, String> {
    let (picture, orientation, memory) = decode_as_stored(bytes, budget)?;
    Ok(Opened { picture: tone.apply(picture), orientation, _memory: memory })
}

fn decode_as_stored<'a>(
    bytes: &[u8],
    budget: &'a MemoryBudget,
) -> Result<(DynamicImage, Orientation, Permit<'a>), String> {
    let format = match image::guess_format(bytes) {
        _ if bytes.is_empty() => return Err("empty".into()),
        _ if bytes.get(4..8) == Some(b"ftyp") => return Err("HEIC or AVIF: convert it to JPEG".into()),
        Ok(ImageFormat::Jpeg) if is_cut_short(bytes) => return Err("damaged: it ends too early".into()),
        Ok(format) if format.reading_enabled() => format,
        _ => return Err("not a JPEG, PNG, GIF, BMP, WebP, TIFF or PGM".into()),
    };
    let damaged = |cause: image::ImageError| match cause {
        image::ImageError::Unsupported(cause) => format!("unsupported: {cause}"),
        _ => "damaged".to_owned(),
    };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(budget.total.max(1 << 26));
    reader.limits(limits);
    let mut decoder = match reader.into_decoder() {
        Ok(decoder) => decoder,
        Err(cause) => {
            // Its size is not known yet, so it waits until it has the whole budget.
            let memory = budget.borrow(budget.total).ok_or(TOO_LARGE)?;
            let picture = scientific_tiff(bytes, budget.total).ok_or_else(|| damaged(cause))?;
            return Ok((picture, Orientation::NoTransforms, memory));
        }
    };
    let pixels = u64::from(decoder.dimensions().0) * u64::from(decoder.dimensions().1);
    if pixels == 0 || pixels > MOST_PIXELS {
        return Err(format!("{} megapixels: the limit is {}", pixels / 1_000_000, MOST_PIXELS / 1_000_000));
    }
    // A progressive JPEG holds 16 bits a sample until its last scan; other formats need one copy.
    let copies = if format == ImageFormat::Jpeg { 3 } else { 2 };
    let converted = match decoder.color_type() {
        ColorType::Rgb8 => 0,
        colour if is_deep(colour) => 24 * pixels,
        _ => 8 * pixels,
    };
    let memory = budget.borrow(copies * decoder.total_bytes() + converted).ok_or(TOO_LARGE)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder).map_err(damaged)?, orientation, memory))
}

/// The JPEG decoder fills a missing end with grey and reports nothing.
fn is_cut_short(jpeg: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    // Step over the segments, since a thumbnail in one has an end of its own.
    let mut at = 2;
    while let Some(&[0xff, marker, high, low]) = jpeg.get(at..at + 4)
        && marker != START_OF_SCAN
    {
        at += if marker == 0xff { 1 } else { 2 + usize::from(u16::from_be_bytes([high, low])) };
    }
    memchr::memmem::rfind(jpeg.get(at..).unwrap_or_default(), &END_OF_IMAGE).is_none()
}

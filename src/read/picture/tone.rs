//! From any depth and transparency to 8-bit colour.

use std::io::Cursor;

use image::{DynamicImage, Rgb32FImage, RgbImage};
use serde::{Deserialize, Serialize};
use tiff::decoder::{Decoder, DecodingResult, Limits};

/// What shows through transparent pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Background {
    White,
    /// White, or black behind a drawing that is itself nearly white.
    #[default]
    Contrasting,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tone {
    pub background: Background,
    /// The values that become black and white in a picture of more than 8 bits. Whole numbers count
    /// as shares of 65,535. `None` is 0 to 1.
    pub range: Option<[f32; 2]>,
}

pub(super) fn is_deep(colour: image::ColorType) -> bool {
    colour.bytes_per_pixel() > colour.channel_count()
}

impl Tone {
    pub(super) fn apply(self, mut picture: DynamicImage) -> RgbImage {
        if let Some([low, high]) = self.range.filter(|_| is_deep(picture.color())) {
            let mut floats = picture.into_rgba32f();
            for value in floats.pixels_mut().flat_map(|pixel| &mut pixel.0[..3]) {
                *value = if value.is_finite() { (*value - low) / (high - low) } else { 0.0 };
            }
            picture = floats.into();
        }
        if !picture.color().has_alpha() {
            return picture.into_rgb8();
        }
        let picture = picture.into_rgba8();
        let (light, visible) = picture.pixels().fold((0, 0), |(light, visible), pixel| {
            let [red, green, blue, alpha] = pixel.0.map(u64::from);
            (light + (red + green + blue) * alpha, visible + 3 * alpha)
        });
        let behind =
            if self.background == Background::Contrasting && light > 230 * visible { 0 } else { 255 };
        RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
            let [red, green, blue, alpha] = picture.get_pixel(x, y).0.map(u32::from);
            [red, green, blue]
                .map(|value| ((value * alpha + behind * (255 - alpha) + 127) / 255) as u8)
                .into()
        })
    }
}

/// A grey TIFF of floats, or of signed or 32-bit whole numbers, which `image` does not read.
pub(super) fn scientific_tiff(bytes: &[u8], most_bytes: u64) -> Option<DynamicImage> {
    fn floats<T: Into<f64>>(values: Vec<T>, unit: f64) -> Vec<f32> {
        values.into_iter().flat_map(|value| [(value.into() / unit) as f32; 3]).collect()
    }
    const WHOLE: f64 = u16::MAX as f64;
    let mut decoder = Decoder::new(Cursor::new(bytes)).ok()?.with_limits(Limits::unlimited());
    let (width, height) = decoder.dimensions().ok()?;
    let fits = u64::from(width) * u64::from(height) <= most_bytes / 40 && width.min(height) > 0;
    if !fits || !matches!(decoder.colortype(), Ok(tiff::ColorType::Gray(_))) {
        return None;
    }
    let values = match decoder.read_image().ok()? {
        DecodingResult::F16(values) => floats(values, 1.0),
        DecodingResult::F32(values) => floats(values, 1.0),
        DecodingResult::F64(values) => floats(values, 1.0),
        DecodingResult::I8(values) => floats(values, WHOLE),
        DecodingResult::I16(values) => floats(values, WHOLE),
        DecodingResult::I32(values) => floats(values, WHOLE),
        DecodingResult::U32(values) => floats(values, WHOLE),
        _ => return None,
    };
    Rgb32FImage::from_raw(width, height, values).map(Into::into)
}

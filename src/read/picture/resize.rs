//! Resizing a picture.

use fast_image_resize::images::TypedImage;
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::RgbImage;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Resample {
    Smooth,
    Nearest,
}

/// Squeezes the whole picture to the new size.
pub fn resize(picture: &RgbImage, size: (u32, u32), resample: Resample) -> RgbImage {
    resize_own(&mut picture.clone(), size, resample)
}

/// `picture` is left as it is. Lending it as mutable gives it the type of the resizer's own halfway
/// picture, so that its kernels are compiled once and not twice, which saves 300 KB.
pub fn resize_own(picture: &mut RgbImage, (width, height): (u32, u32), resample: Resample) -> RgbImage {
    let mut resized = RgbImage::new(width, height);
    let algorithm = match resample {
        Resample::Smooth => ResizeAlg::Convolution(FilterType::Bilinear),
        Resample::Nearest => ResizeAlg::Nearest,
    };
    let source = TypedImage::<U8x3>::from_buffer(picture.width(), picture.height(), picture);
    let target = TypedImage::<U8x3>::from_buffer(width, height, &mut resized);
    let (source, mut target) = (source.expect("a whole picture"), target.expect("a whole picture"));
    let options = ResizeOptions::new().resize_alg(algorithm).use_alpha(false);
    Resizer::new().resize_typed(&source, &mut target, &options).expect("nothing is cropped");
    resized
}

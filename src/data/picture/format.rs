//! The size and form that a model wants its pictures in.

use std::fmt;
use std::path::PathBuf;

use fast_image_resize::images::TypedImage;
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::RgbImage;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::mobilenet;
use crate::Result;
use crate::data::{Builtin, DataSpec};
use crate::error::refuse;
use crate::text::counted;

const DEFAULT_SIDE: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Resample {
    Smooth,
    Nearest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Features {
    #[serde(rename = "pixels")]
    Pixels,
    /// Stored under the network's full name, so that a model file says which one it needs.
    #[serde(rename = "timm/mobilenetv4_conv_small.e2400_r224_in1k")]
    Mobilenet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PictureFormat {
    pub width: u32,
    pub height: u32,
    /// 1 for grey, 3 for red, green and blue.
    pub channels: u32,
    pub resample: Resample,
    pub features: Features,
}

impl PictureFormat {
    pub(crate) fn for_files(spec: &DataSpec, paths: &[PathBuf]) -> Result<Self> {
        let features = spec.features.unwrap_or(Features::Pixels);
        let (side, resample) = match (features, spec.builtin()) {
            (Features::Mobilenet, _) if spec.size.is_some_and(|size| size != mobilenet::SIDE) => {
                refuse!(
                    "--features mobilenet reads every picture at {0}×{0}; leave out --size",
                    mobilenet::SIDE
                )
            }
            (Features::Mobilenet, _) => (mobilenet::SIDE, Resample::Smooth),
            (_, Some(Builtin::CatsDogs)) => (spec.size.unwrap_or(100), Resample::Nearest),
            _ => (spec.size.unwrap_or_else(|| natural_side(paths)), Resample::Smooth),
        };
        Ok(Self {
            width: side,
            height: side,
            channels: 3,
            resample: spec.resample.unwrap_or(resample),
            features,
        })
    }

    pub(crate) fn is_sound(&self) -> bool {
        match self.features {
            Features::Pixels => {
                [self.width, self.height].iter().all(|side| (1..=4096).contains(side))
                    && matches!(self.channels, 1 | 3)
            }
            Features::Mobilenet => {
                (self.width, self.height, self.channels) == (mobilenet::SIDE, mobilenet::SIDE, 3)
            }
        }
    }

    pub fn features(&self) -> usize {
        match self.features {
            Features::Pixels => (self.width * self.height * self.channels) as usize,
            Features::Mobilenet => mobilenet::FEATURES,
        }
    }

    /// The memory that one sample takes.
    pub fn bytes(&self) -> usize {
        self.features() * if self.features == Features::Pixels { 1 } else { size_of::<f32>() }
    }

    pub(crate) fn activity(&self, pictures: usize) -> String {
        let verb = if self.features == Features::Pixels { "Reading" } else { "Finding the features of" };
        format!("{verb} {}", counted(pictures, "picture"))
    }

    /// Stored pixels as a picture.
    pub fn picture(&self, pixels: &[u8]) -> RgbImage {
        let colours = if self.channels == 1 {
            pixels.iter().flat_map(|&grey| [grey; 3]).collect()
        } else {
            pixels.to_vec()
        };
        RgbImage::from_raw(self.width, self.height, colours).expect("a sample fills its format")
    }

    /// Stores a picture that already has this size.
    pub(super) fn store(&self, picture: &RgbImage, pixels: &mut [u8]) {
        if self.channels == 1 {
            pixels.copy_from_slice(&image::imageops::grayscale(picture));
        } else {
            pixels.copy_from_slice(picture);
        }
    }

    pub(crate) fn convert_all(&self, from: &Self, pixels: &[u8]) -> Vec<u8> {
        let mut converted = vec![0; pixels.len() / from.bytes() * self.bytes()];
        converted.par_chunks_mut(self.bytes()).zip(pixels.par_chunks(from.bytes())).for_each(
            |(out, pixels)| {
                self.store(
                    &resize_own(&mut from.picture(pixels), (self.width, self.height), self.resample),
                    out,
                );
            },
        );
        converted
    }
}

impl fmt::Display for PictureFormat {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let colour = if self.channels == 1 { "grey" } else { "colour" };
        match self.features {
            Features::Pixels => write!(out, "{}×{} {colour} pixels", self.width, self.height),
            Features::Mobilenet => write!(out, "MobileNetV4 features"),
        }
    }
}

/// Pictures that are small already are not enlarged.
fn natural_side(paths: &[PathBuf]) -> u32 {
    let some = paths.iter().step_by(paths.len().div_ceil(8).max(1));
    let sides = some.filter_map(|path| super::file::longest_side(path));
    sides.max().unwrap_or(DEFAULT_SIDE).clamp(1, DEFAULT_SIDE)
}

/// Squeezes the whole picture to the new size.
pub fn resize(picture: &RgbImage, size: (u32, u32), resample: Resample) -> RgbImage {
    resize_own(&mut picture.clone(), size, resample)
}

/// `picture` is left as it is. Lending it as mutable gives it the type of the resizer's own halfway
/// picture, so that its kernels are compiled once and not twice, which saves 300 KB.
pub(super) fn resize_own(
    picture: &mut RgbImage,
    (width, height): (u32, u32),
    resample: Resample,
) -> RgbImage {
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

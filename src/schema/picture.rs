//! The size and form that a model wants its pictures in.

use std::fmt;

use image::RgbImage;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::model::backbone::{DINOV2, MOBILENET, Pretrained};
use crate::read::picture::{Resample, Tone, resize_own};
use crate::text::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Features {
    #[serde(rename = "pixels")]
    Pixels,
    /// Stored under the network's full name, so that a model file says which one it needs.
    #[serde(rename = "timm/mobilenetv4_conv_small.e2400_r224_in1k")]
    Mobilenet,
    #[serde(rename = "timm/vit_small_patch14_dinov2.lvd142m")]
    Dinov2,
}

impl Features {
    /// The network that finds them.
    pub fn pretrained(self) -> Option<&'static Pretrained> {
        match self {
            Self::Pixels => None,
            Self::Mobilenet => Some(&MOBILENET),
            Self::Dinov2 => Some(&DINOV2),
        }
    }

    /// The next better and slower kind, and after the best, pixels again.
    #[must_use]
    pub fn next(self) -> Self {
        Self::VARIANTS[(self as usize + 1) % Self::VARIANTS.len()]
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PictureFormat {
    pub width: u32,
    pub height: u32,
    /// 1 for grey, 3 for red, green and blue.
    pub channels: u32,
    pub resample: Resample,
    pub features: Features,
    #[serde(flatten)]
    pub tone: Tone,
}

impl PictureFormat {
    pub(crate) fn is_sound(&self) -> bool {
        match self.features.pretrained() {
            None => {
                [self.width, self.height].iter().all(|side| (1..=4096).contains(side))
                    && matches!(self.channels, 1 | 3)
            }
            Some(network) => (self.width, self.height, self.channels) == (network.side, network.side, 3),
        }
    }

    pub fn features(&self) -> usize {
        let pixels = (self.width * self.height * self.channels) as usize;
        self.features.pretrained().map_or(pixels, |network| network.features)
    }

    /// The memory that one sample takes.
    pub fn bytes(&self) -> usize {
        self.features() * if self.features == Features::Pixels { 1 } else { size_of::<f32>() }
    }

    pub(crate) fn activity(&self, pictures: usize) -> String {
        let pictures = counted(pictures, "picture");
        match self.features.pretrained() {
            Some(network) => format!("Finding the {} features of {pictures}", network.name),
            None => format!("Reading {pictures}"),
        }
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
    pub fn store(&self, picture: &RgbImage, pixels: &mut [u8]) {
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
            Features::Dinov2 => write!(out, "DINOv2 features"),
        }
    }
}

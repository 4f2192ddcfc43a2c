//! The features that timm's `MobileNetV4` conv small gives a picture: its classifier's input.
//!
//! The network is a chain of convolutions, each with batch norm folded in, then a mean over the
//! picture and one more layer.

pub mod layers;

use std::cell::RefCell;

use image::RgbImage;
use ndarray::{Array1, ArrayView1};
use safetensors::SafeTensors;

use self::layers::Block;
use super::catalogue::MOBILENET;
use super::input::normalise;
use crate::kernel;
use crate::kernel::conv::{Conv, FeatureMap, Shape};

const INPUT: Shape = Shape { side: MOBILENET.side as usize, channels: 3, is_sparse: false };
const LAST: Shape = Shape { side: 7, channels: 960, is_sparse: true };
/// The head takes each picture's mean as one pixel. Fetching its weights costs more than using them,
/// so it serves several pictures at once.
const POOLED: Shape = Shape { side: 3, ..LAST };
pub const BATCH: usize = POOLED.side.pow(2);

thread_local! {
    static MAPS: RefCell<[FeatureMap; 3]> = RefCell::default();
}

pub struct MobileNet {
    blocks: Vec<Block<Conv>>,
    head: Conv,
}

impl MobileNet {
    pub fn read(tensors: &SafeTensors) -> Option<Self> {
        let mut shape = INPUT;
        let blocks = layers::blocks(tensors, |filter| {
            let conv = Conv::new(filter, shape);
            shape = conv.output();
            conv
        })?;
        Some(Self { blocks, head: layers::head(tensors, |filter| Conv::new(filter, POOLED))? })
    }

    /// The mean over the picture of what the blocks make of it.
    pub fn pool(&self, picture: &RgbImage) -> Array1<f32> {
        MAPS.with_borrow_mut(|[trunk, latest, spare]| {
            let (mut trunk, mut latest, mut spare) = (trunk, latest, spare);
            let lines = trunk.pixels(INPUT).into_outer_iter_mut();
            let lines = lines.map(|line| line.into_slice().expect("a line is contiguous"));
            normalise(lines.zip(picture.chunks(3 * INPUT.side)));
            for block in &self.blocks {
                for (index, conv) in block.convs.iter().enumerate() {
                    if block.is_residual && index + 1 == block.convs.len() {
                        conv.apply(latest, trunk);
                    } else {
                        conv.apply(if index == 0 { trunk } else { latest }, spare);
                        (latest, spare) = (spare, latest);
                    }
                }
                if !block.is_residual {
                    (trunk, latest) = (latest, trunk);
                }
            }
            let mut mean = vec![0.0; LAST.channels];
            for pixel in trunk.pixels(LAST).outer_iter().flat_map(kernel::rows) {
                kernel::add_scaled(&mut mean, 1.0 / LAST.side.pow(2) as f32, pixel);
            }
            mean.into()
        })
    }

    /// The features of up to [`BATCH`] pictures.
    pub fn features(&self, pictures: &[ArrayView1<f32>]) -> Vec<Vec<f32>> {
        assert!(pictures.len() <= BATCH, "too many for one batch");
        MAPS.with_borrow_mut(|[means, features, _]| {
            let mut pixels = means.pixels(POOLED);
            pixels.fill(0.0);
            for (mut pixel, mean) in pixels.rows_mut().into_iter().zip(pictures) {
                pixel.assign(mean);
            }
            self.head.apply(means, features);
            let pixels = features.pixels(self.head.output());
            pixels.rows().into_iter().take(pictures.len()).map(|pixel| pixel.to_vec()).collect()
        })
    }
}

//! The features that timm's `MobileNetV4` conv small gives a picture: its classifier's input.
//!
//! The network is a chain of convolutions, each with batch norm folded in, then a mean over the
//! picture and one more layer.

mod layers;
mod weights;

use std::cell::RefCell;
use std::path::Path;

use image::RgbImage;
use ndarray::Array1;
use safetensors::SafeTensors;

use self::layers::{Block, INPUT, LAST, POOLED};
use crate::kernel;
use crate::kernel::conv::{Conv, FeatureMap};
use crate::progress::Progress;
use crate::{Error, Result};

pub const SIDE: u32 = INPUT.side as u32;
pub const FEATURES: usize = 1280;

/// The mean and deviation of each colour in `ImageNet`.
const COLOURS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

pub const BATCH: usize = POOLED.side.pow(2);

thread_local! {
    static MAPS: RefCell<[FeatureMap; 3]> = RefCell::default();
}

/// What all but the last layer make of a picture.
pub struct Pooled(Array1<f32>);

pub struct MobileNet {
    blocks: Vec<Block>,
    head: Conv,
}

impl MobileNet {
    /// Reads `file`, or else the hub's cache, downloading into it the first time.
    pub fn open(file: Option<&Path>, progress: &Progress) -> Result<Self> {
        let bytes = weights::read(file, progress)?;
        let layers = SafeTensors::deserialize(&bytes).ok().and_then(|tensors| layers::read(&tensors));
        let (blocks, head) =
            layers.ok_or_else(|| Error::Failed("the MobileNet weights lack a layer".into()))?;
        Ok(Self { blocks, head })
    }

    /// `picture` is [`SIDE`] pixels square.
    pub fn pool(&self, picture: &RgbImage) -> Pooled {
        MAPS.with_borrow_mut(|[trunk, latest, spare]| {
            let (mut trunk, mut latest, mut spare) = (trunk, latest, spare);
            normalise(picture, trunk);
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
            Pooled(mean.into())
        })
    }

    /// The features of up to [`BATCH`] pictures.
    pub fn features(&self, pictures: &[Pooled]) -> Vec<Vec<f32>> {
        assert!(pictures.len() <= BATCH, "too many for one batch");
        MAPS.with_borrow_mut(|[means, features, _]| {
            let mut pixels = means.pixels(POOLED);
            pixels.fill(0.0);
            for (mut pixel, Pooled(mean)) in pixels.rows_mut().into_iter().zip(pictures) {
                pixel.assign(mean);
            }
            self.head.apply(means, features);
            let pixels = features.pixels(self.head.output());
            pixels.rows().into_iter().take(pictures.len()).map(|pixel| pixel.to_vec()).collect()
        })
    }
}

fn normalise(picture: &RgbImage, map: &mut FeatureMap) {
    /// A run of whole pixels that is also a run of whole vectors.
    const RUN: usize = 3 * kernel::PAD;
    let scales: [f32; RUN] = std::array::from_fn(|place| 1.0 / (255.0 * COLOURS[place % 3].1));
    let shifts: [f32; RUN] = std::array::from_fn(|place| COLOURS[place % 3].0 / COLOURS[place % 3].1);
    let mut pixels = map.pixels(INPUT);
    kernel::vectorised(
        #[inline(always)]
        || {
            for (line, bytes) in pixels.outer_iter_mut().zip(picture.chunks(3 * INPUT.side)) {
                let line = line.into_slice().expect("a line is contiguous");
                for (colours, bytes) in
                    line.as_chunks_mut::<RUN>().0.iter_mut().zip(bytes.as_chunks::<RUN>().0)
                {
                    for place in 0..RUN {
                        colours[place] = f32::from(bytes[place]) * scales[place] - shifts[place];
                    }
                }
            }
        },
    );
}

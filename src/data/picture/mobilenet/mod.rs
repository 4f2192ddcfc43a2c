//! The features that timm's `MobileNetV4` conv small gives a picture: its classifier's input.
//!
//! The network is a chain of convolutions, each with batch norm folded in, then a mean over the
//! picture and one more layer. Activations are stored a pixel to a row, so that a 1×1 convolution
//! is a plain matrix product.

mod conv;
mod weights;

use std::cell::RefCell;
use std::path::Path;

use image::RgbImage;
use ndarray::Axis;
use safetensors::SafeTensors;

use self::conv::{Conv, Plane};
use crate::data::Progress;
use crate::{Error, Result};

pub const SIDE: u32 = 224;
pub const FEATURES: usize = 1280;
/// The way out for photos, as the screen and the summary offer it.
pub const OFFER: &str = "pretrained features do far better on photos (15 MB download)";
pub const SHORT_OFFER: &str = "pretrained features (15 MB download)";

/// The mean and deviation of each colour in `ImageNet`.
const COLOURS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

pub struct MobileNet {
    blocks: Vec<Block>,
    head: Conv,
}

struct Block {
    convs: Vec<Conv>,
    /// Whether the block's input is added to its output.
    is_residual: bool,
}

impl MobileNet {
    /// Reads `file`, or else the hub's cache, downloading into it the first time.
    pub fn open(file: Option<&Path>, progress: &Progress) -> Result<Self> {
        let bytes = weights::read(file, progress)?;
        let network = SafeTensors::deserialize(&bytes).ok().and_then(|tensors| Self::build(&tensors));
        network.ok_or_else(|| Error::Failed("the MobileNet weights lack a layer".into()))
    }

    fn build(tensors: &SafeTensors) -> Option<Self> {
        let plain = |conv: &str, norm: &str, stride| Conv::read(tensors, conv, norm, stride, true);
        let alone = |conv| Block { convs: vec![conv], is_residual: false };
        let mut blocks = vec![alone(plain("conv_stem", "bn1", 2)?)];
        for (stage, length) in [2, 2, 6, 6, 1].into_iter().enumerate() {
            for index in 0..length {
                let name = format!("blocks.{stage}.{index}");
                let stride = if index == 0 && stage < 4 { 2 } else { 1 };
                if let Some(conv) = plain(&format!("{name}.conv"), &format!("{name}.bn1"), stride) {
                    blocks.push(alone(conv));
                    continue;
                }
                // An inverted bottleneck, whose two depthwise parts are each optional.
                let parts = [
                    ("dw_start", 1, false),
                    ("pw_exp", 1, true),
                    ("dw_mid", stride, true),
                    ("pw_proj", 1, false),
                ];
                let read = |(part, stride, relu)| {
                    Conv::read(
                        tensors,
                        &format!("{name}.{part}.conv"),
                        &format!("{name}.{part}.bn"),
                        stride,
                        relu,
                    )
                };
                blocks.push(Block {
                    convs: parts.into_iter().filter_map(read).collect(),
                    is_residual: stride == 1,
                });
            }
        }
        Some(Self { blocks, head: plain("conv_head", "norm_head", 1)? })
    }

    /// `picture` is [`SIDE`] pixels square.
    pub fn features(&self, picture: &RgbImage) -> Vec<f32> {
        thread_local! {
            static PLANES: RefCell<[Plane; 4]> = RefCell::new(std::array::from_fn(|_| Plane::new()));
        }
        PLANES.with_borrow_mut(|[input, latest, spare, patches]| {
            let scales = COLOURS.map(|(mean, deviation)| (1.0 / (255.0 * deviation), mean / deviation));
            let colours = input.reshape(SIDE as usize, 3).into_slice().expect("rows are contiguous");
            // A run of whole pixels that is also a run of whole vectors.
            for (colours, bytes) in
                colours.as_chunks_mut::<48>().0.iter_mut().zip(picture.as_chunks::<48>().0)
            {
                *colours = std::array::from_fn(|place| {
                    f32::from(bytes[place]) * scales[place % 3].0 - scales[place % 3].1
                });
            }
            for block in &self.blocks {
                for (index, conv) in block.convs.iter().enumerate() {
                    let residual = (block.is_residual && index + 1 == block.convs.len()).then_some(&*input);
                    conv.apply(if index == 0 { input } else { latest }, spare, patches, residual);
                    std::mem::swap(latest, spare);
                }
                std::mem::swap(input, latest);
            }
            let mean = input.view().mean_axis(Axis(0)).expect("there are pixels");
            latest.reshape(1, mean.len()).assign(&mean);
            self.head.apply(latest, spare, patches, None);
            spare.view().row(0).to_vec()
        })
    }
}

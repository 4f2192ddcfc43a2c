//! A pretrained network of any architecture, ready for pictures.

use image::RgbImage;
use ndarray::Array1;
use safetensors::SafeTensors;

use super::catalogue::{Architecture, Pretrained};
use super::mobilenet::{self, MobileNet};
use super::vit::VisionTransformer;
use super::weights::{self, WeightsFrom};
use crate::progress::Progress;
use crate::{Error, Result};

/// What all but the last layer make of a picture.
pub struct Pooled(Array1<f32>);

pub struct Backbone(Layers);

enum Layers {
    MobileNet(MobileNet),
    VisionTransformer(VisionTransformer),
}

/// What `read` makes of a network's tensors. It gives `None` if it misses one.
pub fn read_layers<T>(
    pretrained: &Pretrained,
    from: WeightsFrom,
    progress: &Progress,
    read: impl FnOnce(&SafeTensors) -> Option<T>,
) -> Result<T> {
    let bytes = weights::read(pretrained, from, progress)?;
    let layers = SafeTensors::deserialize(&bytes).ok().and_then(|tensors| read(&tensors));
    layers.ok_or_else(|| Error::Failed(format!("the {} weights lack a layer", pretrained.name)))
}

impl Backbone {
    pub fn open(pretrained: &Pretrained, from: WeightsFrom, progress: &Progress) -> Result<Self> {
        let read = |tensors: &SafeTensors| match pretrained.architecture {
            Architecture::MobileNet => MobileNet::read(tensors).map(Layers::MobileNet),
            Architecture::VisionTransformer { heads } => {
                VisionTransformer::read(tensors, pretrained.side as usize, heads)
                    .map(Layers::VisionTransformer)
            }
        };
        read_layers(pretrained, from, progress, read).map(Self)
    }

    /// How many pictures are worth giving to [`Self::features`] together.
    pub fn batch(&self) -> usize {
        match self.0 {
            Layers::MobileNet(_) => mobilenet::BATCH,
            Layers::VisionTransformer(_) => 1,
        }
    }

    /// Nearly all of the work. `picture` has the network's own size.
    pub fn pool(&self, picture: &RgbImage) -> Pooled {
        Pooled(match &self.0 {
            Layers::MobileNet(network) => network.pool(picture),
            Layers::VisionTransformer(network) => network.class_token(picture),
        })
    }

    pub fn features(&self, pictures: &[Pooled]) -> Vec<Vec<f32>> {
        let pooled: Vec<_> = pictures.iter().map(|Pooled(pooled)| pooled.view()).collect();
        match &self.0 {
            Layers::MobileNet(network) => {
                pooled.chunks(mobilenet::BATCH).flat_map(|batch| network.features(batch)).collect()
            }
            Layers::VisionTransformer(network) => {
                pooled.into_iter().map(|token| network.features(token)).collect()
            }
        }
    }
}

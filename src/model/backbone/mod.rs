//! Pretrained networks that turn a picture into features.

mod catalogue;
mod input;
mod mobilenet;
mod network;
mod tensors;
mod vit;
mod weights;

pub use self::catalogue::{Architecture, DINOV2, MOBILENET, Pretrained};
pub(crate) use self::input::COLOURS;
pub(crate) use self::mobilenet::layers as mobilenet_layers;
pub(crate) use self::network::read_layers;
pub use self::network::{Backbone, Pooled};
pub(crate) use self::vit::layers as vit_layers;
pub use self::weights::WeightsFrom;

//! Pretrained networks that turn a picture into features.

mod catalogue;
mod input;
mod mobilenet;
mod network;
mod tensors;
mod vit;
mod weights;

pub use self::catalogue::{Architecture, DINOV2, MOBILENET, Pretrained};
pub use self::network::{Backbone, Pooled};
pub use self::weights::WeightsFrom;

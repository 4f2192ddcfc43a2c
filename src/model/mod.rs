//! Networks, losses and the two learning rules. Each formula stands at the top of its file.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]
#![expect(clippy::needless_pass_by_value, reason = "an array view is itself a reference")]

mod activation;
pub mod backbone;
pub mod backprop;
mod bins;
mod cnn;
mod dropout;
mod inputs;
mod layer;
mod loss;
mod loss_kernel;
mod merge;
mod network;
mod one_unit;
pub mod perceptron;
#[cfg(test)]
mod tests;

pub use activation::Activation;
pub use bins::{BinnedInput, Bins};
pub use cnn::{Augment, Augmentation, CnnBackprop, Convolutions};
pub use dropout::Dropout;
pub use inputs::{Form, Inputs, consecutive};
pub use layer::{Init, Layer, Order, Parameter};
pub use loss::{Label, Loss, LossStats, Prediction, TargetView, Threshold, probabilities};
pub use loss_kernel::loss_and_gradient;
pub use merge::merge;
pub use network::{Network, Scratch};

pub use crate::kernel::cnn::Shape;

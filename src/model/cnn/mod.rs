//! What a cnn has before its dense layers, and how that is trained.

mod augment;
mod backprop;
mod convolutions;
#[cfg(test)]
mod tests;

pub use augment::{Augment, Augmentation};
pub use backprop::CnnBackprop;
pub use convolutions::Convolutions;

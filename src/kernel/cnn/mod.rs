//! One layer of a cnn in training: a 3×3 convolution with padding, `ReLU` and 2×2 max pooling, done as
//! one step, and its derivatives. The four scores of a pooling window never leave the registers.

#![expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]

mod backward;
mod filters;
mod forward;
mod maps;
#[cfg(test)]
mod tests;

pub use backward::{FilterGradient, backward};
pub use filters::{Filters, TAPS};
pub use forward::{Pooled, forward};
pub use maps::{Maps, Shape};

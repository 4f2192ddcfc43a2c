//! What a convolution computes.

use ndarray::ArrayView4;

pub struct Filter<'a> {
    /// By output channel, input channel, line and column. One input channel makes it depthwise.
    pub weights: ArrayView4<'a, f32>,
    pub bias: Vec<f32>,
    pub stride: usize,
    pub finish: Finish,
}

/// What becomes of the sums.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finish {
    Store,
    Relu,
    /// They are added to what the output holds.
    Add,
}

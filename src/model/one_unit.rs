//! The gradient of a model that is one unit, vectorised along the samples.
//!
//! With one sample a row, a few inputs and a single score leave most of each vector empty. With one input
//! a row, the scores are `w Xᵀ + b` and the gradient is `Δᵀ X`, and every lane is in use.

use ndarray::{ArrayView2, Axis, aview_mut1, aview1, s};

use super::{Layer, LossStats, Network, TargetView, loss_and_gradient};
use crate::kernel::{self, Start};

/// The samples that are worked on together.
const BLOCK: usize = 512;

/// Whether a batch of this many rows is large enough to repay a transposed copy of the inputs.
pub fn suits(network: &Network, rows: usize) -> bool {
    network.outputs() == 1 && network.trainable().count() == 1 && rows >= 2 * BLOCK
}

/// Sets `gradient` to `scale ×` that of the summed cost of `rows`. `inputs` is as
/// [`super::Inputs::by_input`] gives it.
pub fn gradient(
    network: &Network,
    inputs: ArrayView2<f32>,
    (rows, targets): (&[u32], TargetView),
    scale: f32,
    gradient: &mut Layer,
) -> LossStats {
    let (layer, mut stats, mut memory) = (&network.layers[0], LossStats::default(), [0.0; BLOCK]);
    gradient.parts_mut().into_iter().for_each(|part| part.fill(0.0));
    for (inputs, rows) in inputs.axis_chunks_iter(Axis(1), BLOCK).zip(rows.chunks(BLOCK)) {
        let scores = &mut memory[..inputs.ncols()];
        scores.fill(layer.bias()[0]);
        kernel::matmul(layer.weights(), inputs, Start::Keep, aview_mut1(scores).insert_axis(Axis(0)));
        let (own, padding) = scores.split_at_mut(rows.len());
        stats +=
            loss_and_gradient((network.loss, 1), aview_mut1(own).insert_axis(Axis(1)), rows, targets, scale);
        padding.fill(0.0);
        let deltas = aview1(scores).insert_axis(Axis(0));
        kernel::matmul_nt(deltas, inputs, Start::Keep, gradient.padded.slice_mut(s![..1, ..]));
        gradient.bias_mut()[0] += kernel::sum(scores);
    }
    stats
}

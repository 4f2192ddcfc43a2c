//! The gradient of a model that is one unit, for the two shapes of table that suit matrix products badly.
//!
//! In a long, narrow table, a few inputs and a single score leave most of each vector empty. With one
//! input a row, the scores are `w Xᵀ + b` and the gradient is `Δᵀ X`, and every lane is in use.
//!
//! In a wide table, copying a row takes longer than multiplying it, so it is read where it is stored.

use ndarray::{ArrayView2, Axis, aview_mut1, aview1, s};

use super::{Inputs, Layer, LossStats, Network, TargetView, loss_and_gradient};
use crate::kernel::row_group::{self, GROUP};
use crate::kernel::{self, Start};

/// The samples of a narrow table that are worked on together.
const BLOCK: usize = 512;
/// The inputs from which a table counts as wide.
const WIDE: usize = 256;

/// Sets `gradient` to `scale ×` that of the summed cost of `rows`, if the model and the data suit.
pub fn gradient(
    network: &Network,
    inputs: &dyn Inputs,
    (rows, targets): (&[u32], TargetView),
    scale: f32,
    gradient: &mut Layer,
) -> Option<LossStats> {
    if network.outputs() > 1 || network.trainable().count() > 1 {
        return None;
    }
    let layer = &network.layers[0];
    let into_deltas = |scores: &mut [f32], rows: &[u32]| {
        loss_and_gradient((network.loss, 1), aview_mut1(scores).insert_axis(Axis(1)), rows, targets, scale)
    };
    if layer.inputs() >= WIDE && inputs.stored(rows[0]).is_some() {
        return Some(of_wide(layer, (inputs, rows), into_deltas, gradient));
    }
    // A small batch would not repay the transposed copy.
    let by_input = (rows.len() >= 2 * BLOCK).then(|| inputs.by_input(rows))??;
    Some(of_narrow(layer, (by_input, rows), into_deltas, gradient))
}

fn of_narrow(
    layer: &Layer,
    (inputs, rows): (ArrayView2<f32>, &[u32]),
    into_deltas: impl Fn(&mut [f32], &[u32]) -> LossStats,
    gradient: &mut Layer,
) -> LossStats {
    let (mut stats, mut memory) = (LossStats::default(), [0.0; BLOCK]);
    gradient.parts_mut().into_iter().for_each(|part| part.fill(0.0));
    for (inputs, rows) in inputs.axis_chunks_iter(Axis(1), BLOCK).zip(rows.chunks(BLOCK)) {
        let scores = &mut memory[..inputs.ncols()];
        scores.fill(layer.bias()[0]);
        kernel::matmul(layer.weights(), inputs, Start::Keep, aview_mut1(scores).insert_axis(Axis(0)));
        let (own, padding) = scores.split_at_mut(rows.len());
        stats += into_deltas(own, rows);
        padding.fill(0.0);
        let deltas = aview1(scores).insert_axis(Axis(0));
        kernel::matmul_nt(deltas, inputs, Start::Keep, gradient.padded.slice_mut(s![..1, ..]));
        gradient.bias_mut()[0] += kernel::sum(scores);
    }
    stats
}

fn of_wide(
    layer: &Layer,
    (inputs, rows): (&dyn Inputs, &[u32]),
    into_deltas: impl Fn(&mut [f32], &[u32]) -> LossStats,
    gradient: &mut Layer,
) -> LossStats {
    let (weights, mut stats) = (&layer.parts()[0][..layer.inputs()], LossStats::default());
    let [sum, bias] = gradient.parts_mut();
    sum.fill(0.0);
    bias.fill(0.0);
    for rows in rows.chunks(GROUP) {
        // The last row stands in for any that the group lacks, with a factor of zero.
        let group = std::array::from_fn(|place| {
            inputs.stored(rows[place.min(rows.len() - 1)]).expect("all rows are")
        });
        let mut scores = row_group::dots(weights, group).map(|dot| dot + layer.bias()[0]);
        stats += into_deltas(&mut scores[..rows.len()], rows);
        scores[rows.len()..].fill(0.0);
        row_group::add(&mut sum[..weights.len()], scores, group);
        bias[0] += scores.iter().sum::<f32>();
    }
    stats
}

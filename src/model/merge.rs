//! Several networks of one shape as a single network that gives the mean of their scores.
//!
//! Their hidden units stand side by side. Each reads only its own member's layer below, so the middle
//! layers are block-diagonal, and the output layer takes the mean.

use ndarray::s;

use super::{Init, Network};

/// `members` is not empty.
pub fn merge(members: &[&Network]) -> Network {
    let (first, count, last) = (members[0], members.len(), members[0].layers.len() - 1);
    let hidden = first.layers[..last].iter().map(|layer| count * layer.units());
    let sizes: Vec<usize> = [first.inputs()].into_iter().chain(hidden).chain([first.outputs()]).collect();
    let bins = first.bins.as_ref().map(|(bins, _)| (**bins).clone()).unwrap_or_default();
    let terms = first.words.as_ref().map_or(0, super::Layer::inputs);
    let mut merged =
        Network::new(first.loss, first.activation, &sizes, Init::Zeros, 0).with_encodings(bins, terms);
    for (place, member) in members.iter().enumerate() {
        for (index, (whole, part)) in merged.trainable_mut().zip(member.trainable()).enumerate() {
            // The bins and the words come after the layers, and are parts of the first.
            let depth = if index > last { 0 } else { index };
            let (top, share) =
                if depth == last { (0, 1.0 / count as f32) } else { (place * part.units(), 1.0) };
            let left = if depth == 0 { 0 } else { place * part.inputs() };
            whole
                .weights_mut()
                .slice_mut(s![top..top + part.units(), left..left + part.inputs()])
                .scaled_add(share, &part.weights());
            whole.bias_mut()[top..].iter_mut().zip(part.bias()).for_each(|(sum, bias)| *sum += share * bias);
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::model::{Activation, Loss};

    #[test]
    fn the_merged_scores_are_the_mean_of_the_members() {
        let inputs = Array2::from_shape_fn((4, 5), |(row, column)| (row * 5 + column) as f32 / 7.0 - 1.0);
        for sizes in [&[5, 3][..], &[5, 7, 1], &[5, 6, 20, 3]] {
            let members = [1, 2, 3]
                .map(|seed| Network::new(Loss::CrossEntropy, Activation::Tanh, sizes, Init::Uniform, seed));
            let scores =
                |network: &Network| network.map_scores(&inputs, &[0, 1, 2, 3], <[f32]>::to_vec).concat();
            let each = members.each_ref().map(scores);
            for (place, found) in scores(&merge(&members.each_ref())).into_iter().enumerate() {
                assert!(
                    (found - each.iter().map(|own| own[place]).sum::<f32>() / 3.0).abs() < 1e-5,
                    "{sizes:?}"
                );
            }
        }
    }
}

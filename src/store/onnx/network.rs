//! The trained network from its bins on, and what its scores mean.

use super::graph::{Graph, Tensor};
use super::proto::DataType;
use crate::model::{Activation, BinnedInput, Bins, Layer, Loss, Network};

/// The last layer's scores, given the inputs of the first dense layer.
pub fn scores<'g>(network: &Network, inputs: Tensor<'g>) -> Tensor<'g> {
    let first = &network.layers[0];
    let scores = match &network.bins {
        Some((bins, weights)) => scores_with_bins(first, bins, weights, inputs),
        None => inputs.dense(first.weights(), first.bias()),
    };
    let activation = match network.activation {
        Activation::Relu => "Relu",
        Activation::Tanh => "Tanh",
        Activation::Sigmoid => "Sigmoid",
    };
    let next =
        |scores: Tensor<'g>, layer: &Layer| scores.apply(activation).dense(layer.weights(), layer.bias());
    network.layers[1..].iter().fold(scores, next)
}

/// The first layer's scores, by the formulas of `model/bins.rs`.
fn scores_with_bins<'g>(first: &Layer, Bins(bins): &Bins, weights: &Layer, inputs: Tensor<'g>) -> Tensor<'g> {
    let graph = inputs.graph;
    let each_input = |field: fn(&BinnedInput) -> f32| graph.vector(bins.iter().map(field));
    let binned = inputs.columns(bins.iter().map(|each| each.input));
    let scaled = ((binned - each_input(|it| it.centre)) * each_input(|it| it.factor))
        .clip(-BinnedInput::LIMIT, BinnedInput::LIMIT);
    let softness = graph.scalar(BinnedInput::BOUND.powi(2));
    let clipped = scaled / (graph.scalar(1_f32) + scaled * scaled / softness).apply("Sqrt");

    // The dense layer reads each clipped number in the place of the number itself.
    let source =
        |input| bins.iter().position(|each| each.input == input).map_or(input, |at| first.inputs() + at);
    let inputs = graph.concat(&[inputs, clipped]).columns((0..first.inputs()).map(source));

    // Each bin, as its input and its upper edge. An input's first edge has weights, but no bin.
    let edges = bins
        .iter()
        .enumerate()
        .flat_map(|(index, each)| (0..each.edges.len()).map(move |edge| (index, edge)));
    let (rows, edges): (Vec<_>, Vec<_>) = edges.enumerate().filter(|(_, (_, edge))| *edge > 0).unzip();
    let each_bin = |field: fn(&BinnedInput, usize) -> f32| {
        graph.vector(edges.iter().map(|&(index, edge)| field(&bins[index], edge)))
    };
    let past =
        clipped.columns(edges.iter().map(|&(index, _)| index)) - each_bin(|it, edge| it.edges[edge - 1]);
    let shares = (past / each_bin(|it, edge| it.edges[edge] - it.edges[edge - 1])).clip(0_f32, 1_f32);
    let encoded = (shares - each_bin(|it, edge| it.means[edge])) * each_bin(|it, _| it.scale);
    let weights = weights.weights().select(ndarray::Axis(1), &rows);
    inputs.dense(first.weights(), first.bias()) + encoded.combine("MatMul", graph.constant(weights.t()))
}

/// Makes the graph's output of the last layer's `scores`, and gives its name.
pub fn output(graph: &Graph, network: &Network, scores: Tensor) -> String {
    let classes = network.outputs().max(2);
    // One unit scores the second class, against a constant for the first.
    let class_scores = |first: f32| match network.outputs() {
        1 => graph.node("Pad", &[scores, graph.vector([0_usize, 1, 0, 0]), graph.scalar(first)], &[]),
        _ => scores,
    };
    match network.loss {
        Loss::CrossEntropy => {
            graph.output("probabilities", class_scores(0.0).apply("Softmax"), DataType::Float, &[classes])
        }
        // A score of exactly zero means the second class, so the first scores a shade less.
        Loss::Perceptron => {
            graph.output("scores", class_scores(-f32::MIN_POSITIVE), DataType::Float, &[classes])
        }
        // In 64 bits, for amounts that lie far from zero.
        Loss::SquaredError { mean, deviation } => {
            let value =
                scores.reshape(&[]).cast(DataType::Double) * graph.scalar(deviation) + graph.scalar(mean);
            graph.output("value", value, DataType::Double, &[])
        }
    }
}

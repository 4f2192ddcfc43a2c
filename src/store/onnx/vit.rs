//! A vision transformer, from the same layers that `model/backbone/vit` runs.

use ndarray::{Array2, s};
use safetensors::SafeTensors;

use super::graph::{Attribute, Tensor};
use crate::kernel::transformer::LayerNorm;
use crate::model::backbone::vit_layers::{Block, Layers};

/// A row of weights for each output, and the biases.
type Dense = (Array2<f32>, Vec<f32>);

/// `colours` are standardised, and go by row, column and colour. `None` if a tensor is missing.
pub fn features<'g>(
    tensors: &SafeTensors,
    colours: Tensor<'g>,
    side: usize,
    heads: usize,
) -> Option<Tensor<'g>> {
    let layers: Layers<Dense> = Layers::read(tensors, side, |weights, bias| (weights.to_owned(), bias))?;
    let (graph, patch, across) = (colours.graph, layers.patch, side / layers.patch);
    let patches = colours
        .reshape(&[across, patch, across, 3 * patch])
        .transpose(&[0, 1, 3, 2, 4])
        .reshape(&[across * across, 3 * patch * patch]);
    // The class token has no patch, so a row of zeros stands for it.
    let embedded = dense(patches, &layers.embedding).combine("Pad", graph.vector([0_usize, 1, 0, 0, 0, 0]));
    let mut tokens = embedded + graph.constant(layers.first_tokens.view());
    for block in &layers.blocks {
        tokens =
            tokens + attention(norm(tokens, &block.attention_norm), block, layers.first_tokens.dim(), heads);
        let hidden = dense(norm(tokens, &block.mlp_norm), &block.expand).apply("Gelu");
        tokens = tokens + dense(hidden, &block.contract);
    }
    Some(norm(tokens.columns([0]), &layers.norm))
}

/// `softmax(Q Kᵀ / √width) V` for each head, and then the projection.
fn attention<'g>(
    tokens: Tensor<'g>,
    block: &Block<Dense>,
    (count, width): (usize, usize),
    heads: usize,
) -> Tensor<'g> {
    let (weights, bias) = &block.keys_values;
    let by_head =
        |all: Tensor<'g>, axes: &[usize]| all.reshape(&[count, heads, width / heads]).transpose(axes);
    let queries = by_head(dense(tokens, &block.queries), &[0, 2, 1, 3]);
    let keys = by_head(tokens.dense(weights.slice(s![..width, ..]), &bias[..width]), &[0, 2, 3, 1]);
    let values = by_head(tokens.dense(weights.slice(s![width.., ..]), &bias[width..]), &[0, 2, 1, 3]);
    let scores = queries.combine("MatMul", keys) / tokens.graph.scalar(((width / heads) as f32).sqrt());
    let mixed = scores.apply("Softmax").combine("MatMul", values);
    dense(mixed.transpose(&[0, 2, 1, 3]).reshape(&[count, width]), &block.projection)
}

fn dense<'g>(tokens: Tensor<'g>, (weights, bias): &Dense) -> Tensor<'g> {
    tokens.dense(weights.view(), bias)
}

fn norm<'g>(tokens: Tensor<'g>, norm: &LayerNorm) -> Tensor<'g> {
    let graph = tokens.graph;
    let [gamma, beta] = [&norm.gamma, &norm.beta].map(|values| graph.vector(values.iter().copied()));
    graph.node("LayerNormalization", &[tokens, gamma, beta], &[("epsilon", Attribute::Float(norm.epsilon))])
}

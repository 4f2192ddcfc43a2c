//! `MobileNetV4`, from the same list of layers that `model/backbone/mobilenet` runs.

use safetensors::SafeTensors;

use super::graph::Attribute::{Int, Ints};
use super::graph::{Graph, Tensor};
use crate::kernel::conv::{Filter, Finish};
use crate::model::backbone::mobilenet_layers::{blocks, head};

/// `colours` are standardised, and go by row, column and colour. `None` if a tensor is missing.
pub fn features<'g>(tensors: &SafeTensors, colours: Tensor<'g>) -> Option<Tensor<'g>> {
    let make = |filter: &Filter| Conv::new(colours.graph, filter);
    let mut maps = colours.transpose(&[0, 3, 1, 2]);
    for block in blocks(tensors, make)? {
        let output = block.convs.iter().fold(maps, |maps, conv| conv.apply(maps));
        maps = if block.is_residual { maps + output } else { output };
    }
    Some(head(tensors, make)?.apply(maps.apply("GlobalAveragePool")))
}

struct Conv<'g> {
    weights: Tensor<'g>,
    bias: Tensor<'g>,
    groups: usize,
    padding: usize,
    stride: usize,
    finish: Finish,
}

impl<'g> Conv<'g> {
    fn new(graph: &'g Graph, filter: &Filter) -> Self {
        let (outputs, inputs, size, _) = filter.weights.dim();
        Self {
            weights: graph.constant(filter.weights),
            bias: graph.vector(filter.bias.iter().copied()),
            // A depthwise convolution has a group for each channel.
            groups: if inputs == 1 { outputs } else { 1 },
            padding: size / 2,
            stride: filter.stride,
            finish: filter.finish,
        }
    }

    fn apply(&self, maps: Tensor<'g>) -> Tensor<'g> {
        let attributes = [
            ("group", Int(self.groups)),
            ("pads", Ints(&[self.padding; 4])),
            ("strides", Ints(&[self.stride; 2])),
        ];
        let sums = maps.graph.node("Conv", &[maps, self.weights, self.bias], &attributes);
        if self.finish == Finish::Relu { sums.apply("Relu") } else { sums }
    }
}

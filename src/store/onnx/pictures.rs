//! A picture as the inputs of the first dense layer: its pixels, a cnn's maps or pretrained features.

use super::graph::Attribute::Ints;
use super::graph::{Graph, Tensor};
use super::proto::DataType;
use super::{mobilenet, vit};
use crate::error::Result;
use crate::model::backbone::{Architecture, COLOURS, Pretrained, WeightsFrom, read_layers};
use crate::model::{Convolutions, Shape};
use crate::progress::Progress;
use crate::schema::{PictureFormat, Scaling};

/// Adds the input, and gives a row of scaled pixels or features for each picture.
pub fn features<'g>(
    graph: &'g Graph,
    format: &PictureFormat,
    scaling: &Scaling,
    weights: WeightsFrom,
    progress: &Progress,
) -> Result<Tensor<'g>> {
    let shape = [format.height, format.width, format.channels].map(|length| length as usize);
    let pixels = graph.input("image", DataType::Uint8, &shape).cast(DataType::Float);
    let features = match format.features.pretrained() {
        Some(pretrained) => backbone(pretrained, pixels, weights, progress)?,
        None => pixels,
    };
    let features = features.reshape(&[format.features()]);
    Ok(match scaling {
        Scaling::All { factor } => features * graph.scalar(*factor),
        Scaling::Each { centre, factor } => {
            (features - graph.vector(centre.iter().copied())) * graph.vector(factor.iter().copied())
        }
    })
}

fn backbone<'g>(
    pretrained: &Pretrained,
    pixels: Tensor<'g>,
    weights: WeightsFrom,
    progress: &Progress,
) -> Result<Tensor<'g>> {
    let graph = pixels.graph;
    let means = graph.vector(COLOURS.map(|(mean, _)| 255.0 * mean));
    let colours = (pixels - means) / graph.vector(COLOURS.map(|(_, deviation)| 255.0 * deviation));
    read_layers(pretrained, weights, progress, |tensors| match pretrained.architecture {
        Architecture::MobileNet => mobilenet::features(tensors, colours),
        Architecture::VisionTransformer { heads } => {
            vit::features(tensors, colours, pretrained.side as usize, heads)
        }
    })
}

/// What a cnn's convolutions make of rows of pixels, by the formula of `model/cnn/convolutions.rs`.
pub fn convolve<'g>(convolutions: &Convolutions, pixels: Tensor<'g>) -> Tensor<'g> {
    let (graph, shapes) = (pixels.graph, convolutions.shapes());
    let Shape { height, width, channels } = convolutions.picture;
    // ONNX has the channels before the rows, both in maps and in filters.
    let mut maps = pixels.reshape(&[height, width, channels]).transpose(&[0, 3, 1, 2]);
    for (layer, input) in convolutions.layers.iter().zip(&shapes) {
        let weights = layer.weights();
        let filters = weights.to_shape((layer.units(), 3, 3, input.channels)).expect("a filter is 3×3");
        let filters = graph.constant(filters.view().permuted_axes([0, 3, 1, 2]));
        let bias = graph.vector(layer.bias().iter().copied());
        let active = graph.node("Conv", &[maps, filters, bias], &[("pads", Ints(&[1; 4]))]).apply("Relu");
        maps =
            graph.node("MaxPool", &[active], &[("kernel_shape", Ints(&[2, 2])), ("strides", Ints(&[2, 2]))]);
    }
    maps.transpose(&[0, 2, 3, 1]).reshape(&[shapes[shapes.len() - 1].size()])
}

//! A stack of layers: `a₀ = x`, `aₗ = activation(Wₗ aₗ₋₁ + bₗ)`, and no activation after the last.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::{Activation, Inputs, Layer, ModelKind, Prediction, cost};
use crate::kernel::{self, aligned_zeros, padded};
use crate::random::{Purpose, generator};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Init {
    Zeros,
    Random,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network {
    pub kind: ModelKind,
    pub activation: Activation,
    /// Stored as tensors, beside the rest.
    #[serde(skip)]
    pub layers: Vec<Layer>,
}

/// Where each layer's numbers lie in a row of working memory.
#[derive(Clone, Debug)]
pub struct Scratch {
    pub(super) input: Range<usize>,
    pub(super) outputs: Vec<Range<usize>>,
    pub(super) width: usize,
}

impl Scratch {
    pub fn new(network: &Network) -> Self {
        let input = 0..padded(network.inputs());
        let mut width = input.end;
        let mut place = |layer: &Layer| {
            width += padded(layer.units());
            width - padded(layer.units())..width
        };
        let outputs = network.layers.iter().map(&mut place).collect();
        Self { input, outputs, width }
    }

    /// How many rows to work on together: enough to reuse the weights, few enough to stay cached.
    pub fn block_rows(&self) -> usize {
        ((1 << 15) / self.width).next_multiple_of(8).clamp(32, 128).min(self.rows_within(1 << 20))
    }

    /// The rows that this many floats hold, but at least the four of a tile.
    pub(super) fn rows_within(&self, floats: usize) -> usize {
        (floats / self.width / 4).max(1) * 4
    }

    /// The input of `rows`: where it lies if that will do, else as gathered into `block`.
    pub(super) fn input<'a>(
        &self,
        inputs: &'a dyn Inputs,
        rows: &[u32],
        block: ArrayView2<'a, f32>,
    ) -> ArrayView2<'a, f32> {
        inputs.in_place(rows).unwrap_or_else(|| columns(block, &self.input))
    }
}

pub(super) fn columns<S: ndarray::RawData>(
    matrix: ndarray::ArrayBase<S, ndarray::Ix2>,
    range: &Range<usize>,
) -> ndarray::ArrayBase<S, ndarray::Ix2> {
    matrix.slice_axis_move(Axis(1), range.clone().into())
}

impl Network {
    /// `sizes` runs from the number of inputs to the number of output units.
    pub fn new(kind: ModelKind, activation: Activation, sizes: &[usize], init: Init, seed: u64) -> Self {
        let make = |(index, pair): (usize, &[usize])| {
            let (inputs, units) = (pair[0], pair[1]);
            let mut layer = Layer::zeros(units, inputs, kind.order(units));
            let is_hidden = index + 2 < sizes.len();
            let deviation = match (kind, activation) {
                (ModelKind::Mlp, Activation::Relu) if is_hidden => (2.0 / inputs as f32).sqrt(),
                (ModelKind::Mlp, _) => (2.0 / (inputs + units) as f32).sqrt(),
                _ => 0.01,
            };
            if init == Init::Random {
                let mut generator = generator(seed, Purpose::Weights, index as u64);
                let mut draw = || deviation * Distribution::<f32>::sample(&StandardNormal, &mut generator);
                layer.weights_mut().mapv_inplace(|_| draw());
                if kind == ModelKind::Perceptron {
                    layer.bias_mut().fill_with(draw);
                }
            }
            layer
        };
        Self { kind, activation, layers: sizes.windows(2).enumerate().map(make).collect() }
    }

    pub fn inputs(&self) -> usize {
        self.layers[0].inputs()
    }

    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].units()
    }

    pub fn parameters(&self) -> usize {
        self.layers.iter().map(Layer::parameters).sum()
    }

    /// The same network with each layer lying as suits it, which also fixes the order of its sums.
    #[must_use]
    pub fn arranged(self) -> Self {
        let arrange = |layer: Layer| {
            let order = self.kind.order(layer.units());
            layer.in_order(order)
        };
        Self { layers: self.layers.into_iter().map(arrange).collect(), ..self }
    }

    /// The network with `first` in place of its first layer.
    #[must_use]
    pub fn with_first(&self, first: Layer) -> Self {
        Self { layers: [first].into_iter().chain(self.layers[1..].iter().cloned()).collect(), ..*self }
            .arranged()
    }

    /// The network of only the `free` inputs, with every other one fixed at its value in `held`.
    #[must_use]
    pub fn slice(&self, free: &[usize], held: &[f32]) -> Self {
        let (first, mut held) = (&self.layers[0], held.to_vec());
        for &input in free {
            held[input] = 0.0;
        }
        let bias = first.weights().dot(&ndarray::aview1(&held)) + ndarray::aview1(first.bias());
        self.with_first(Layer::new(
            first.weights().select(Axis(1), free).view(),
            &bias.to_vec(),
            first.order(),
        ))
    }

    /// Puts the first layer's scores for `rows` in `block`, and their inputs if those need gathering.
    pub(super) fn first_scores(
        &self,
        scratch: &Scratch,
        inputs: &dyn Inputs,
        rows: &[u32],
        block: ArrayViewMut2<f32>,
    ) {
        let (mut gathered, rest) = block.split_at(Axis(1), scratch.input.end);
        let input = inputs.in_place(rows).unwrap_or_else(|| {
            inputs.gather(rows, 0, gathered.view_mut());
            gathered.view()
        });
        self.layers[0].scores(scratch.input.clone(), input, columns(rest, &(0..scratch.outputs[0].len())));
    }

    /// From the first layer's scores in `block`, fills in every layer's output.
    pub(super) fn finish_forward(&self, scratch: &Scratch, mut block: ArrayViewMut2<f32>) {
        for (pair, places) in self.layers.windows(2).zip(scratch.outputs.windows(2)) {
            let (before, after) = block.view_mut().split_at(Axis(1), places[1].start);
            let mut hidden = columns(before, &places[0]);
            kernel::vectorised(
                #[inline(always)]
                || {
                    for row in kernel::rows_mut(hidden.view_mut()) {
                        self.activation.apply(row, pair[0].units());
                    }
                },
            );
            pair[1].scores(0..places[0].len(), hidden.view(), columns(after, &(0..places[1].len())));
        }
    }

    /// Runs `rows` through the network in parallel. `read` sees each block's place in `rows` and the
    /// padded output of `layer` for it.
    pub fn read_layer<T: Send>(
        &self,
        layer: usize,
        inputs: &dyn Inputs,
        rows: &[u32],
        read: impl Fn(Range<usize>, ArrayViewMut2<f32>) -> T + Sync,
    ) -> Vec<T> {
        let scratch = Scratch::new(self);
        let block_rows = scratch.block_rows().min(rows.len().max(1));
        let run = |memory: &mut Array2<f32>, (index, rows): (usize, &[u32])| {
            let mut block = memory.slice_axis_mut(Axis(0), (..rows.len()).into());
            self.first_scores(&scratch, inputs, rows, block.view_mut());
            self.finish_forward(&scratch, block.view_mut());
            read(index * block_rows..index * block_rows + rows.len(), columns(block, &scratch.outputs[layer]))
        };
        let fresh = || aligned_zeros(block_rows, scratch.width);
        let blocks_worth_a_thread = (1 << 21) / (block_rows * (self.parameters() + 256)) + 1;
        if rows.len() <= block_rows * blocks_worth_a_thread {
            let mut memory = fresh();
            return rows.chunks(block_rows).enumerate().map(|block| run(&mut memory, block)).collect();
        }
        rows.par_chunks(block_rows)
            .enumerate()
            .with_min_len(blocks_worth_a_thread)
            .map_init(fresh, run)
            .collect()
    }

    /// Applies `read` to the output scores of each of `rows`.
    pub fn map_scores<T: Send>(
        &self,
        inputs: &dyn Inputs,
        rows: &[u32],
        read: impl Fn(&[f32]) -> T + Sync,
    ) -> Vec<T> {
        let blocks = self.read_layer(self.layers.len() - 1, inputs, rows, |_, scores| {
            kernel::rows(scores.view()).map(|row| read(&row[..self.outputs()])).collect::<Vec<_>>()
        });
        blocks.into_iter().flatten().collect()
    }

    pub fn predictions(&self, inputs: &dyn Inputs, rows: &[u32]) -> Vec<Prediction> {
        self.map_scores(inputs, rows, |scores| cost::prediction(self.kind, scores))
    }
}

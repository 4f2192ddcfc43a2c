//! A stack of layers: `a₀ = x`, `aₗ = activation(Wₗ aₗ₋₁ + bₗ)`, and no activation after the last. The
//! bins of numbers and the words of a text add to the first layer's scores, with weights of their own.
//! In a cnn, `x` is what the convolutions make of the picture.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;

use super::{
    Activation, BinnedInput, Bins, Convolutions, Dropout, Init, Inputs, Layer, Loss, Order, Prediction,
    Threshold,
};
use crate::kernel::{self, aligned_zeros, padded};
use crate::random::{Purpose, generator};

#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub loss: Loss,
    pub activation: Activation,
    pub layers: Vec<Layer>,
    /// With an input for each of their edges.
    pub bins: Option<(Arc<Bins>, Layer)>,
    /// With an input for each term.
    pub words: Option<Layer>,
    /// What a picture goes through before the layers.
    pub convolutions: Option<Convolutions>,
    /// Without one, the likeliest class is predicted.
    pub threshold: Option<Threshold>,
}

/// Where each layer's numbers lie in a row of working memory.
#[derive(Clone, Debug)]
pub struct Scratch {
    pub(super) input: Range<usize>,
    pub(super) outputs: Vec<Range<usize>>,
    pub(super) width: usize,
    /// Whether the inputs are changed after they are gathered.
    clips: bool,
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
        Self { input, outputs, width, clips: network.bins.is_some() }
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
        inputs.in_place(rows).filter(|_| !self.clips).unwrap_or_else(|| columns(block, &self.input))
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
    pub fn new(loss: Loss, activation: Activation, sizes: &[usize], init: Init, seed: u64) -> Self {
        let make = |(index, pair): (usize, &[usize])| {
            let (inputs, units) = (pair[0], pair[1]);
            let mut layer = Layer::zeros(units, inputs, order(loss, units));
            let deviation = match activation {
                _ if sizes.len() == 2 => 0.01,
                Activation::Relu if index + 2 < sizes.len() => (2.0 / inputs as f32).sqrt(),
                _ => (2.0 / (inputs + units) as f32).sqrt(),
            };

            if init == Init::Random {
                let mut generator = generator(seed, Purpose::Weights, index as u64);
                let mut draw = || deviation * Distribution::<f32>::sample(&StandardNormal, &mut generator);
                layer.weights_mut().mapv_inplace(|_| draw());
                if loss == Loss::Perceptron {
                    layer.bias_mut().fill_with(draw);
                }
            }
            if init == Init::Uniform {
                let (mut generator, bound) =
                    (generator(seed, Purpose::Weights, index as u64), (inputs as f32).sqrt().recip());
                layer.weights_mut().mapv_inplace(|_| generator.random_range(-bound..bound));
                if index + 2 < sizes.len() {
                    layer.bias_mut().fill_with(|| generator.random_range(-bound..bound));
                }
            }
            layer
        };
        Self {
            loss,
            activation,
            layers: sizes.windows(2).enumerate().map(make).collect(),
            bins: None,
            words: None,
            convolutions: None,
            threshold: None,
        }
    }

    /// The network with these bins and this many terms as further inputs. Their weights start at zero.
    #[must_use]
    pub fn with_encodings(self, bins: Bins, terms: usize) -> Self {
        let (units, rows) = (self.layers[0].units(), bins.rows());
        let bins = (rows > 0).then(|| (Arc::new(bins), Layer::zeros(units, rows, Order::ByInput)));
        Self { bins, words: (terms > 0).then(|| Layer::zeros(units, terms, order(self.loss, units))), ..self }
    }

    /// The network with these before its first layer, which must take what they give.
    #[must_use]
    pub fn with_convolutions(mut self, convolutions: Convolutions) -> Self {
        // Passing back through this layer is quicker along its inputs.
        self.layers[0] = self.layers[0].clone().in_order(Order::ByUnit);
        Self { convolutions: Some(convolutions), ..self }
    }

    fn convolutional(&self) -> &[Layer] {
        self.convolutions.as_ref().map_or(&[], |convolutions| &convolutions.layers)
    }

    /// Everything that has weights: the layers, then the bins, the words and the convolutions.
    pub fn trainable(&self) -> impl Iterator<Item = &Layer> {
        let bins = self.bins.as_ref().map(|(_, weights)| weights);
        self.layers.iter().chain(bins).chain(&self.words).chain(self.convolutional())
    }

    pub fn trainable_mut(&mut self) -> impl Iterator<Item = &mut Layer> {
        let bins = self.bins.as_mut().map(|(_, weights)| weights);
        let convolutional = self.convolutions.iter_mut().flat_map(|convolutions| &mut convolutions.layers);
        self.layers.iter_mut().chain(bins).chain(&mut self.words).chain(convolutional)
    }

    /// A name for each of [`Self::trainable`].
    pub fn names(&self) -> Vec<String> {
        let extras = [self.bins.as_ref().map(|_| "bins"), self.words.as_ref().map(|_| "words")];
        (0..self.layers.len())
            .map(|index| format!("layers.{index}"))
            .chain(extras.into_iter().flatten().map(String::from))
            .chain((0..self.convolutional().len()).map(|index| format!("conv.{index}")))
            .collect()
    }

    /// Takes the weights of a network of the same shape, without allocating.
    pub fn copy_weights(&mut self, source: &Self) {
        self.trainable_mut().zip(source.trainable()).for_each(|(layer, source)| layer.clone_from(source));
    }

    /// Of the first dense layer.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs()
    }

    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].units()
    }

    pub fn parameter_count(&self) -> usize {
        let extras = self.trainable().skip(self.layers.len()).map(|layer| layer.weights().len());
        let filter_biases = self.convolutional().iter().map(Layer::units);
        self.layers.iter().map(Layer::parameter_count).chain(extras).chain(filter_biases).sum()
    }

    /// About how many multiplications one sample takes.
    pub fn work(&self) -> usize {
        let sparse_inputs = self.bins.as_ref().map_or(0, |(bins, _)| 4 * bins.0.len())
            + self.words.as_ref().map_or(0, |_| 64);
        self.layers.iter().map(Layer::parameter_count).sum::<usize>()
            + sparse_inputs * padded(self.layers[0].units())
            + self
                .convolutions
                .as_ref()
                .map_or(0, |convolutions| Convolutions::work_of(&convolutions.shapes()))
    }

    /// The network with `first` in place of its first layer, which lies as suits it.
    #[must_use]
    pub fn with_first(&self, first: Layer) -> Self {
        let order = order(self.loss, first.units());
        let layers = [first.in_order(order)].into_iter().chain(self.layers[1..].iter().cloned()).collect();
        Self {
            layers,
            bins: self.bins.clone(),
            words: self.words.clone(),
            convolutions: self.convolutions.clone(),
            ..*self
        }
    }

    /// The network of only the `free` inputs, with every other one fixed at its value in `held`, and no words.
    #[must_use]
    pub fn slice(&self, free: &[usize], held: &[f32]) -> Self {
        let (first, zeros) = (&self.layers[0], vec![0.0; self.layers[0].units()]);
        let bins = self.bins.as_ref().and_then(|(bins, weights)| {
            let own = |(first, each): (usize, &BinnedInput)| {
                let input = free.iter().position(|&input| input == each.input)?;
                Some((BinnedInput { input, ..each.clone() }, first..first + each.edges.len()))
            };
            let (own, rows): (Vec<_>, Vec<_>) = bins.places().filter_map(own).unzip();
            let rows: Vec<usize> = rows.into_iter().flatten().collect();
            (!own.is_empty()).then(|| {
                (
                    Arc::new(Bins(own)),
                    Layer::new(weights.weights().select(Axis(1), &rows).view(), &zeros, Order::ByInput),
                )
            })
        });
        let own = Layer::new(first.weights().select(Axis(1), free).view(), &zeros, first.order());
        let mut slice = Self {
            layers: [own].into_iter().chain(self.layers[1..].iter().cloned()).collect(),
            bins,
            words: None,
            convolutions: None,
            ..*self
        };
        let scores = |network: &Self, inputs: Vec<f32>| {
            let (scratch, inputs) =
                (Scratch::new(network), ndarray::Array1::from(inputs).insert_axis(Axis(0)));
            let mut block = aligned_zeros(1, scratch.width);
            network.first_scores(&scratch, network.running_sums().as_ref(), &inputs, &[0], block.view_mut());
            columns(block, &scratch.outputs[0])
        };
        let others =
            scores(self, held.to_vec()) - scores(&slice, free.iter().map(|&input| held[input]).collect());
        slice.layers[0].bias_mut().iter_mut().zip(&others).for_each(|(bias, others)| *bias = *others);
        slice
    }

    /// What the bins are looked up in, for as long as the weights stay as they are.
    pub(super) fn running_sums(&self) -> Option<Layer> {
        let (bins, weights) = self.bins.as_ref()?;
        let mut sums = weights.zeros_like();
        bins.running_sums(weights, &mut sums);
        Some(sums)
    }

    /// Puts the first layer's scores for `rows` in `block`, and their inputs if those need gathering.
    pub(super) fn first_scores(
        &self,
        scratch: &Scratch,
        sums: Option<&Layer>,
        inputs: &dyn Inputs,
        rows: &[u32],
        block: ArrayViewMut2<f32>,
    ) {
        let (mut gathered, rest) = block.split_at(Axis(1), scratch.input.end);
        let mut scores = columns(rest, &(0..scratch.outputs[0].len()));
        let input = inputs.in_place(rows).filter(|_| !scratch.clips).unwrap_or_else(|| {
            inputs.gather(rows, 0, gathered.view_mut());
            if let Some((bins, _)) = &self.bins {
                bins.clip(gathered.view_mut());
            }
            gathered.view()
        });
        self.layers[0].scores(scratch.input.clone(), input, scores.view_mut());
        if let Some(((bins, _), sums)) = self.bins.as_ref().zip(sums) {
            bins.add_scores(sums, input, scores.view_mut());
        }
        if let Some(words) = &self.words {
            let pairs = kernel::rows_mut(scores).zip(rows);
            kernel::vectorised(
                #[inline(always)]
                || {
                    for (scores, &row) in pairs {
                        words.add_sparse_scores(inputs.words(row), scores);
                    }
                },
            );
        }
    }

    /// From the first layer's scores for `rows` in `block`, fills in every layer's output.
    pub(super) fn finish_forward(
        &self,
        scratch: &Scratch,
        (rows, dropout): (&[u32], Dropout),
        mut block: ArrayViewMut2<f32>,
    ) {
        for (index, (pair, places)) in self.layers.windows(2).zip(scratch.outputs.windows(2)).enumerate() {
            let (before, after) = block.view_mut().split_at(Axis(1), places[1].start);
            let mut hidden = columns(before, &places[0]);
            kernel::vectorised(
                #[inline(always)]
                || {
                    for (outputs, &row) in kernel::rows_mut(hidden.view_mut()).zip(rows) {
                        self.activation.apply(outputs, pair[0].units());
                        dropout.apply(outputs, row, index);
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
        let (scratch, sums) = (Scratch::new(self), self.running_sums());
        let features = self.convolutions.as_ref().map(|convolutions| convolutions.features(inputs));
        let inputs = features.as_ref().map_or(inputs, |features| features);
        let block_rows = scratch.block_rows().min(rows.len().max(1));
        let run = |memory: &mut Array2<f32>, (index, rows): (usize, &[u32])| {
            let mut block = memory.slice_axis_mut(Axis(0), (..rows.len()).into());
            self.first_scores(&scratch, sums.as_ref(), inputs, rows, block.view_mut());
            self.finish_forward(&scratch, (rows, Dropout::default()), block.view_mut());
            read(index * block_rows..index * block_rows + rows.len(), columns(block, &scratch.outputs[layer]))
        };
        let fresh = || aligned_zeros(block_rows, scratch.width);
        let blocks_worth_a_thread = (1 << 21) / (block_rows * (self.work() + 256)) + 1;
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

    pub fn predict(&self, scores: &[f32]) -> Prediction {
        self.threshold.map_or_else(|| self.loss.predict(scores), |threshold| threshold.predict(scores[0]))
    }

    pub fn predictions(&self, inputs: &dyn Inputs, rows: &[u32]) -> Vec<Prediction> {
        self.map_scores(inputs, rows, |scores| self.predict(scores))
    }

    /// Whether it gives the probabilities of two classes, which is what a threshold needs.
    pub fn takes_threshold(&self) -> bool {
        self.loss == Loss::CrossEntropy && self.outputs() == 1
    }
}

/// The quicker order for a layer of this many units. A perceptron moves one unit at a time.
fn order(loss: Loss, units: usize) -> Order {
    if loss == Loss::Perceptron || units < kernel::PAD { Order::ByUnit } else { Order::ByInput }
}

//! The gradient of a batch's mean cost for a cnn.
//!
//! Each thread takes a part of the rows forwards through every layer and back again, and sums the
//! filters' gradient for them. The dense layers' gradients are then taken over all the rows at once.
//! The parts depend on the shapes alone, so every sum is taken in the same order on any number of threads.

use ndarray::{Array2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::augment::Augmentation;
use super::convolutions::{Activations, Convolutions};
use crate::kernel::cnn::{self, FilterGradient, Filters, Maps, Shape};
use crate::kernel::{self, PAD, Start, aligned_zeros};
use crate::model::backprop::{Batch, Plan, top};
use crate::model::network::{Network, columns};
use crate::model::{Form, Inputs, Layer, LossStats};

/// The most parts that are under way at once.
const MOST_PARTS: usize = 8;

pub struct CnnBackprop {
    plan: Plan,
    /// The dense layers' working memory.
    block: Array2<f32>,
    parts: Vec<Part>,
    gradient: Vec<Layer>,
}

/// Working memory for a few rows.
struct Part {
    shape: Shape,
    pictures: Array2<f32>,
    augmented: Vec<f32>,
    activations: Vec<Activations>,
    /// `∂cost/∂a` for what the dense layers read.
    feature_deltas: Array2<f32>,
    /// `∂cost/∂a` for each layer, of one picture.
    deltas: Vec<Maps>,
    gradient: Vec<FilterGradient>,
}

/// The dense layers' inputs, which the convolutions have put in the block already.
struct InBlock;

impl Inputs for InBlock {
    fn gather(&self, _: &[u32], _: usize, _: ArrayViewMut2<f32>) {}
}

/// How many parts there are, and the rows of each: enough to reuse the dense weights, unless the
/// pictures are large.
fn division(shapes: &[Shape], batch: usize) -> (usize, usize) {
    let floats = Convolutions::floats_of(shapes);
    let rows = batch.div_ceil(4).min(1 << ((1 << 19) / floats).clamp(1, 16).ilog2());
    let most_parts = ((1 << 24) / (floats * (rows + 1))).clamp(2, MOST_PARTS);
    (batch.div_ceil(rows).min(1 << most_parts.ilog2()), rows)
}

impl CnnBackprop {
    /// About how much working memory it takes, given the picture's shape and each layer's.
    pub fn bytes(shapes: &[Shape], batch: usize) -> usize {
        let (parts, rows) = division(shapes, batch);
        let weights: usize =
            shapes.windows(2).map(|pair| cnn::TAPS * pair[0].channels * pair[1].channels).sum();
        size_of::<f32>() * (parts * (rows + 1) * Convolutions::floats_of(shapes) + (parts + 2) * weights)
    }

    pub fn new(network: &Network, convolutions: &Convolutions, batch: usize) -> Self {
        let (shapes, filters) = (convolutions.shapes(), convolutions.filters());
        let ((parts, rows), plan) = (division(&shapes, batch), Plan::new(network, Form::Primal, true));
        let part = |_| Part {
            shape: shapes[0],
            pictures: aligned_zeros(rows, shapes[0].size()),
            augmented: vec![0.0; shapes[0].size()],
            activations: (0..rows).map(|_| Activations::new(&shapes)).collect(),
            feature_deltas: aligned_zeros(rows, network.inputs()),
            deltas: shapes[1..].iter().copied().map(Maps::features).collect(),
            gradient: filters.iter().map(FilterGradient::new).collect(),
        };
        Self {
            block: aligned_zeros(parts * rows, plan.width | PAD),
            parts: (0..parts).map(part).collect(),
            gradient: network.trainable().map(Layer::zeros_like).collect(),
            plan,
        }
    }

    /// The batch's stats, and the gradient of its mean cost.
    pub fn gradient(&mut self, batch: Batch, augmentation: Augmentation) -> (LossStats, &[Layer]) {
        let filters = batch.network.convolutions.as_ref().expect("the network is a cnn").filters();
        let (plan, scale) = (&self.plan, 1.0 / batch.rows.len() as f32);
        let part_rows = self.parts[0].activations.len();
        let (dense, convolutional) = self.gradient.split_at_mut(batch.network.layers.len());
        let mut stats = LossStats::default();
        for (index, rows) in batch.rows.chunks(self.block.nrows()).enumerate() {
            let mut block = top(&mut self.block, rows.len());
            let blocks = block.axis_chunks_iter_mut(Axis(0), part_rows).zip(rows.chunks(part_rows));
            let parts: Vec<_> = self.parts.iter_mut().zip(blocks).collect();
            let work = |(part, (mut block, rows)): (&mut Part, (ArrayViewMut2<f32>, &[u32]))| {
                if index == 0 {
                    part.gradient.iter_mut().for_each(FilterGradient::clear);
                }
                part.forward(&filters, Batch { rows, ..batch }, augmentation, block.view_mut());
                let stats = plan.propagate(
                    Batch { rows, inputs: &InBlock, ..batch },
                    block.view_mut(),
                    (&[], 0),
                    scale,
                );
                let deltas = columns(block.view(), &plan.deltas[0]);
                batch.network.layers[0].pass_back(deltas, top(&mut part.feature_deltas, rows.len()));
                part.backward(&filters, rows.len());
                stats
            };
            stats += parts.into_par_iter().map(work).collect::<Vec<_>>().into_iter().sum();
            let start = if index == 0 { Start::Zero } else { Start::Keep };
            for layer in dense.iter_mut().enumerate() {
                plan.accumulate(Batch { rows, inputs: &InBlock, ..batch }, (block.view(), &[]), start, layer);
            }
        }
        let (first, others) = self.parts.split_first_mut().expect("there are parts");
        for (index, (layer, sum)) in convolutional.iter_mut().zip(&mut first.gradient).enumerate() {
            for other in others.iter().take(batch.rows.len().div_ceil(part_rows) - 1) {
                sum.add(&other.gradient[index]);
            }
            sum.store(&filters[index], layer.weights_mut());
            layer.parts_mut()[1].copy_from_slice(sum.bias());
        }
        (stats, &self.gradient)
    }
}

impl Part {
    /// Puts the features of each of the batch's pictures at the start of its row of `block`.
    fn forward(
        &mut self,
        filters: &[Filters],
        batch: Batch,
        augmentation: Augmentation,
        block: ArrayViewMut2<f32>,
    ) {
        batch.inputs.gather(batch.rows, 0, top(&mut self.pictures, batch.rows.len()));
        let pictures = kernel::rows(self.pictures.view()).zip(batch.rows).zip(&mut self.activations);
        for (((mut picture, &row), activations), features) in pictures.zip(kernel::rows_mut(block)) {
            if augmentation.augment.is_on() {
                augmentation.apply(row, self.shape, picture, &mut self.augmented);
                picture = &self.augmented;
            }
            activations.forward(filters, picture).store(features);
        }
    }

    fn backward(&mut self, filters: &[Filters], rows: usize) {
        for (activations, features) in
            self.activations[..rows].iter().zip(kernel::rows(self.feature_deltas.view()))
        {
            self.deltas[filters.len() - 1].load(features);
            for (layer, gradient) in self.gradient.iter_mut().enumerate().rev() {
                let (below, own) = self.deltas.split_at_mut(layer);
                cnn::backward(
                    &filters[layer],
                    activations.around(layer),
                    (below.last_mut(), &own[0]),
                    gradient,
                );
            }
        }
    }
}

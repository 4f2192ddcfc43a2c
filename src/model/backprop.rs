//! The gradient of a batch's mean cost, by backpropagation.
//!
//! With one sample a row and `Δₗ = ∂cost/∂Zₗ`, `Δₗ₋₁ = (Δₗ Wₗ) ⊙ activation′`.
//!
//! Threads share a batch in one of two ways. With few weights each takes a shard of the rows, and
//! the shards' gradients are added. With many, each takes a band of the inputs, so that its weights
//! never leave its cache, and the bands' scores are added. Either division depends on the shapes
//! alone, so every sum is taken in the same order on any number of threads.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::network::columns;
use super::{
    Dropout, Form, Inputs, Layer, LossStats, Network, Scratch, TargetView, inputs, loss_and_gradient,
    one_unit,
};
use crate::kernel::{self, PAD, Start, aligned_zeros};

/// Multiplications that repay handing work to another thread.
const WORTH_A_THREAD: usize = 400_000;

/// What one call of [`Backprop::gradient`] works on.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub network: &'a Network,
    pub inputs: &'a dyn Inputs,
    pub rows: &'a [u32],
    pub targets: TargetView<'a>,
    pub dropout: Dropout,
}

pub struct Backprop {
    plan: Plan,
    shards: Vec<Shard>,
}

pub(super) struct Plan {
    form: Form,
    scratch: Scratch,
    /// Where each layer's `Δ` lies in a row. The last layer's replaces its scores.
    pub deltas: Vec<Range<usize>>,
    /// Of a row, with every `A` and `Δ`.
    pub width: usize,
    /// Whether threads share each block, instead of having a shard each.
    shares_blocks: bool,
    /// The bins' running sums, for the batch under way.
    sums: Option<Layer>,
}

/// A part of the batch, with working memory and a gradient of its own.
struct Shard {
    block: Array2<f32>,
    /// None, unless threads share the block.
    bands: Vec<Band>,
    gradient: Vec<Layer>,
    stats: LossStats,
}

/// Some of the inputs, and what they add to the first layer's scores.
pub(super) struct Band {
    range: Range<usize>,
    inputs: Array2<f32>,
    scores: Array2<f32>,
}

pub(super) fn top(matrix: &mut Array2<f32>, rows: usize) -> ArrayViewMut2<'_, f32> {
    matrix.slice_axis_mut(Axis(0), (..rows).into())
}

impl Backprop {
    pub fn new(network: &Network, form: Form, batch: usize) -> Self {
        let scratch = Scratch::new(network);
        let weights: usize = network.trainable().map(|layer| layer.padded.len()).sum();
        let products = network.layers.iter().map(|layer| layer.padded.len()).sum::<usize>();
        let has_encodings = network.trainable().count() > network.layers.len();
        // Fetching an input costs about four multiplications, and a row's loss a few hundred.
        let row_work = if has_encodings { network.work() } else { products } + 4 * scratch.input.len() + 400;
        // A shard's gradient must be added to the others', which only many rows repay.
        let fewest_rows = (WORTH_A_THREAD / row_work).max(if weights > 1 << 14 { 512 } else { 16 });
        let shards = 1 << (batch / fewest_rows).min((1 << 22) / weights).clamp(1, 16).ilog2();
        let shares_blocks = shards == 1 && batch * row_work >= 2 * WORTH_A_THREAD;
        let block_rows =
            if shares_blocks { scratch.rows_within(1 << 22).min(256) } else { scratch.block_rows() };
        let block_rows = block_rows.min(batch.div_ceil(shards));

        let plan = Plan::new(network, form, shares_blocks);
        let inputs = scratch.input.end;
        let bands = if shares_blocks && form == Form::Primal && inputs >= 256 && !has_encodings {
            (inputs / 400).next_power_of_two().clamp(2, 32)
        } else {
            0
        };
        let band_width = kernel::padded(inputs.div_ceil(bands.max(1)));
        // An odd number of cache lines to a row spreads a column over all of the cache.
        let band = |first: usize| Band {
            range: first..inputs.min(first + band_width),
            inputs: columns(
                aligned_zeros(block_rows, band_width | PAD),
                &(0..band_width.min(inputs - first)),
            ),
            scores: aligned_zeros(block_rows, scratch.outputs[0].len()),
        };
        let shard = |_| Shard {
            block: aligned_zeros(block_rows, plan.width | PAD),
            bands: (0..inputs).step_by(band_width).take(bands).map(band).collect(),
            gradient: network.trainable().map(Layer::zeros_like).collect(),
            stats: LossStats::default(),
        };
        let shards = (0..shards).map(shard).collect();
        Self { plan, shards }
    }

    /// The batch's stats, and the gradient of its mean cost.
    pub fn gradient(&mut self, batch: Batch) -> (LossStats, &[Layer]) {
        if let Some(((bins, weights), sums)) = batch.network.bins.as_ref().zip(self.plan.sums.as_mut()) {
            bins.running_sums(weights, sums);
        }
        let (plan, scale) = (&self.plan, 1.0 / batch.rows.len() as f32);
        let shard_rows = batch.rows.len().div_ceil(self.shards.len());
        let shards = &mut self.shards[..batch.rows.len().div_ceil(shard_rows)];
        let work = |(shard, rows): (&mut Shard, &[u32])| shard.work(plan, Batch { rows, ..batch }, scale);
        match shards {
            [only] => work((only, batch.rows)),
            _ => shards.par_iter_mut().zip(batch.rows.par_chunks(shard_rows)).for_each(work),
        }
        let (first, others) = shards.split_first_mut().expect("a batch has rows");
        for other in others {
            first.stats += other.stats;
            let parts = other.gradient.iter().flat_map(Layer::parts);
            for (sum, part) in first.gradient.iter_mut().flat_map(Layer::parts_mut).zip(parts) {
                kernel::vectorised(
                    #[inline(always)]
                    || kernel::add_scaled(sum, 1.0, part),
                );
            }
        }
        if let Some((bins, _)) = &batch.network.bins {
            bins.finish_gradient(&mut first.gradient[batch.network.layers.len()]);
        }
        (first.stats, &first.gradient)
    }
}

impl Shard {
    fn work(&mut self, plan: &Plan, batch: Batch, scale: f32) {
        let Batch { network, inputs, rows, targets, .. } = batch;
        if let Some(stats) =
            one_unit::gradient(network, inputs, (rows, targets), scale, &mut self.gradient[0])
        {
            self.stats = stats;
            return;
        }
        self.stats = LossStats::default();
        for (index, rows) in batch.rows.chunks(self.block.nrows()).enumerate() {
            let (batch, mut block) = (Batch { rows, ..batch }, top(&mut self.block, rows.len()));
            if plan.shares_blocks {
                self.bands.par_iter_mut().for_each(|band| band.score(batch));
                let part_rows = rows.len().div_ceil(2).next_multiple_of(4).min(32);
                let parts: Vec<_> = block
                    .axis_chunks_iter_mut(Axis(0), part_rows)
                    .zip(rows.chunks(part_rows))
                    .enumerate()
                    .collect();
                let propagate = |(part, (block, rows))| {
                    plan.propagate(Batch { rows, ..batch }, block, (&self.bands, part * part_rows), scale)
                };
                self.stats += parts.into_par_iter().map(propagate).collect::<Vec<_>>().into_iter().sum();
            } else {
                self.stats += plan.propagate(batch, block.view_mut(), (&[], 0), scale);
            }
            let start = if index == 0 { Start::Zero } else { Start::Keep };
            let (layers, encodings) = self.gradient.split_at_mut(batch.network.layers.len());
            let (block, bands) = (block.view(), &self.bands[..]);
            let mut of_layers = || {
                layers
                    .iter_mut()
                    .enumerate()
                    .for_each(|layer| plan.accumulate(batch, (block, bands), start, layer));
            };
            if plan.shares_blocks && !encodings.is_empty() {
                rayon::join(of_layers, || plan.accumulate_encodings(batch, block, start, encodings));
            } else {
                of_layers();
                plan.accumulate_encodings(batch, block, start, encodings);
            }
        }
    }
}

impl Band {
    fn score(&mut self, batch: Batch) {
        let mut inputs = top(&mut self.inputs, batch.rows.len());
        batch.inputs.gather(batch.rows, self.range.start, inputs.view_mut());
        batch.network.layers[0].scores(
            self.range.clone(),
            inputs.view(),
            top(&mut self.scores, batch.rows.len()),
        );
    }
}

impl Plan {
    pub fn new(network: &Network, form: Form, shares_blocks: bool) -> Self {
        let scratch = Scratch::new(network);
        let (mut deltas, mut width) = (scratch.outputs.clone(), scratch.width);
        for place in deltas.iter_mut().rev().skip(1) {
            *place = width..width + place.len();
            width = place.end;
        }
        Self { form, scratch, deltas, width, shares_blocks, sums: network.running_sums() }
    }

    /// Forwards, then backwards: leaves every `A` and `Δ` in `block`. If there are `bands`, they hold
    /// the first layer's scores for these rows from row `first` on.
    pub fn propagate(
        &self,
        batch: Batch,
        mut block: ArrayViewMut2<f32>,
        (bands, first): (&[Band], usize),
        scale: f32,
    ) -> LossStats {
        let network = batch.network;
        if bands.is_empty() {
            network.first_scores(
                &self.scratch,
                self.sums.as_ref(),
                batch.inputs,
                batch.rows,
                block.view_mut(),
            );
        }
        for (index, band) in bands.iter().enumerate() {
            let sums = kernel::rows_mut(columns(block.view_mut(), &self.scratch.outputs[0]));
            let pairs = sums.zip(kernel::rows(band.scores.slice_axis(Axis(0), (first..).into())));
            kernel::vectorised(
                #[inline(always)]
                || {
                    for (sum, part) in pairs {
                        if index == 0 {
                            sum.copy_from_slice(part);
                        } else {
                            kernel::add_scaled(sum, 1.0, part);
                        }
                    }
                },
            );
        }
        network.finish_forward(&self.scratch, (batch.rows, batch.dropout), block.view_mut());
        let scores = columns(block.view_mut(), &self.deltas[self.deltas.len() - 1]);
        let stats =
            loss_and_gradient((network.loss, network.outputs()), scores, batch.rows, batch.targets, scale);
        for (below, layer) in network.layers[1..].iter().enumerate().rev() {
            // Each `Δ` lies to the right of everything it is made from.
            let (known, rest) = block.view_mut().split_at(Axis(1), self.deltas[below].start);
            let mut deltas = columns(rest, &(0..self.deltas[below].len()));
            layer.pass_back(columns(known.view(), &self.deltas[below + 1]), deltas.view_mut());
            let outputs = columns(known.view(), &self.scratch.outputs[below]);
            kernel::vectorised(
                #[inline(always)]
                || {
                    for ((outputs, deltas), &row) in
                        kernel::rows(outputs).zip(kernel::rows_mut(deltas)).zip(batch.rows)
                    {
                        network.activation.chain(outputs, 1.0 - batch.dropout.rate, deltas);
                        batch.dropout.apply(deltas, row, below);
                    }
                },
            );
        }
        stats
    }

    /// Adds the block's share to the gradients of the bins and of the words.
    fn accumulate_encodings(
        &self,
        batch: Batch,
        block: ArrayView2<f32>,
        start: Start,
        gradients: &mut [Layer],
    ) {
        let deltas = columns(block, &self.deltas[0]);
        if matches!(start, Start::Zero) {
            gradients.iter_mut().for_each(|gradient| gradient.parts_mut()[0].fill(0.0));
        }
        if let Some((bins, _)) = &batch.network.bins {
            bins.add_gradient(columns(block, &self.scratch.input), deltas, &mut gradients[0]);
        }
        if let Some(gradient) = gradients.last_mut().filter(|_| batch.network.words.is_some()) {
            kernel::vectorised(
                #[inline(always)]
                || {
                    for (deltas, &row) in kernel::rows(deltas).zip(batch.rows) {
                        gradient.add_sparse_gradient(batch.inputs.words(row), deltas);
                    }
                },
            );
        }
    }

    /// Adds the block's share to one layer's gradient.
    pub fn accumulate(
        &self,
        batch: Batch,
        (block, bands): (ArrayView2<f32>, &[Band]),
        start: Start,
        (index, layer): (usize, &mut Layer),
    ) {
        let (deltas, order, axis) = (columns(block, &self.deltas[index]), layer.order(), layer.input_axis());
        layer.add_bias_gradient(deltas, start);
        let inputs = match (index, self.form) {
            (0, Form::Dual) => {
                return inputs::add_samples(layer.padded.view_mut(), start, deltas, batch.rows);
            }
            (0, Form::Primal) => self.scratch.input(batch.inputs, batch.rows, block),
            _ => columns(block, &self.scratch.outputs[index - 1]),
        };
        let strips: Vec<ArrayView2<f32>> = match index {
            0 if !bands.is_empty() => {
                bands.iter().map(|band| band.inputs.slice_axis(Axis(0), (..block.nrows()).into())).collect()
            }
            _ if self.shares_blocks && layer.padded.len() * block.nrows() >= 2 * WORTH_A_THREAD => {
                inputs.axis_chunks_iter(Axis(1), kernel::padded(inputs.ncols().div_ceil(8))).collect()
            }
            _ => return order.add_gradient(deltas, inputs, start, layer.padded.view_mut()),
        };
        let parts: Vec<_> = layer.padded.axis_chunks_iter_mut(axis, strips[0].ncols()).zip(strips).collect();
        parts
            .into_par_iter()
            .for_each(|(gradient, inputs)| order.add_gradient(deltas, inputs, start, gradient));
    }
}

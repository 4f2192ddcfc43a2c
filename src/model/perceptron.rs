//! Rosenblatt's rule. After each sample `x` with label `y` and prediction `ŷ`:
//!
//! - two classes: `w += rate (y − ŷ) x` and `b += rate (y − ŷ)`;
//! - more: the row of `y` gains `rate x` and the row of `ŷ` loses it, and their biases `rate`.

use ndarray::{Array2, Axis, aview_mut1, aview1};

use super::loss::perceptron_cost;
use super::{Form, Inputs, Layer, Loss, LossStats};
use crate::kernel::{self, Start, aligned_zeros};

pub struct Perceptron {
    form: Form,
    gathered: Array2<f32>,
    scores: Vec<f32>,
}

/// What one call of [`Perceptron::learn`] works on.
#[derive(Clone, Copy)]
pub struct PerceptronBatch<'a> {
    pub inputs: &'a dyn Inputs,
    pub rows: &'a [u32],
    /// The label of every row of the inputs.
    pub labels: &'a [u32],
    pub class_weights: &'a [f32],
    pub rate: f32,
    /// Whether to return after the first update.
    pub one_update: bool,
}

impl Perceptron {
    pub fn new(layer: &Layer, form: Form) -> Self {
        // Few rows, so that they leave the weights in the first cache.
        let rows = (1024 / layer.padded.ncols()).clamp(1, 32);
        Self { form, gathered: aligned_zeros(rows, layer.inputs()), scores: vec![0.0; layer.units()] }
    }

    /// Shows the rows to `layer` in order, adding each to `stats`: one at a time, so that the sum
    /// does not depend on where a pass was paused.
    pub fn learn(
        &mut self,
        layer: &mut Layer,
        mut words: Option<&mut Layer>,
        batch: PerceptronBatch,
        stats: &mut LossStats,
    ) {
        const FORESIGHT: usize = 3;
        let PerceptronBatch { inputs, labels, class_weights, rate, .. } = batch;
        let block_rows = self.gathered.nrows();
        for (index, rows) in batch.rows.chunks(block_rows).enumerate() {
            if let Some(coming) = batch.rows.chunks(block_rows).nth(index + FORESIGHT) {
                inputs.prefetch(coming);
            }
            let mut block = self.gathered.slice_axis_mut(Axis(0), (..rows.len()).into());
            let block = inputs.in_place(rows).unwrap_or_else(|| {
                inputs.gather(rows, 0, block.view_mut());
                block.view()
            });
            let stopped = kernel::vectorised(
                #[inline(always)]
                || {
                    for (input, &row) in kernel::rows(block).zip(rows) {
                        score(layer, input, &mut self.scores);
                        if let Some(words) = &words {
                            words.add_sparse_scores(inputs.words(row), &mut self.scores);
                        }
                        let class = Loss::Perceptron.class(&self.scores);
                        let label = labels[row as usize] as usize;
                        let weight = class_weights.get(label).copied().unwrap_or(1.0);
                        let cost = f64::from(weight * perceptron_cost(&self.scores, class, label));
                        *stats += LossStats { cost, mistakes: usize::from(class != label), samples: 1 };
                        if class != label {
                            correct(layer, self.form, (row, input), (class, label), rate * weight);
                            if let Some(words) = &mut words {
                                self.scores.fill(0.0);
                                moves(layer.units(), (class, label), rate * weight)
                                    .for_each(|(unit, amount)| self.scores[unit] = amount);
                                words.add_sparse_gradient(inputs.words(row), &self.scores);
                            }
                            if batch.one_update {
                                return true;
                            }
                        }
                    }
                    false
                },
            );
            if stopped {
                return;
            }
        }
    }
}

#[inline(always)]
fn score(layer: &Layer, input: &[f32], scores: &mut [f32]) {
    if let [score] = scores {
        *score = (kernel::precise_dot(layer.parts()[0], input) + f64::from(layer.bias()[0])) as f32;
    } else {
        let input = aview1(input).insert_axis(Axis(0));
        kernel::matmul_nt(
            input,
            layer.padded.view(),
            Start::Bias(layer.bias()),
            aview_mut1(scores).insert_axis(Axis(0)),
        );
    }
}

#[inline(always)]
fn correct(
    layer: &mut Layer,
    form: Form,
    (row, input): (u32, &[f32]),
    (class, label): (usize, usize),
    rate: f32,
) {
    let moves = moves(layer.units(), (class, label), rate);
    let [weights, bias] = layer.parts_mut();
    for (unit, amount) in moves {
        form.add_sample(&mut weights[unit * input.len()..][..input.len()], amount, row, input);
        bias[unit] += amount;
    }
}

/// Each unit that a mistake moves, and by what multiple of the sample.
#[inline(always)]
fn moves(units: usize, (class, label): (usize, usize), rate: f32) -> impl Iterator<Item = (usize, f32)> {
    let both = if units == 1 {
        [(0, if label == 1 { rate } else { -rate }); 2]
    } else {
        [(label, rate), (class, -rate)]
    };
    both.into_iter().take(units)
}

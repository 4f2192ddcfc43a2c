//! What a transformer does between its dense layers: layer norm, GELU and attention.

use std::f32::consts::FRAC_1_SQRT_2;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::math::exp;
use super::{PAD, Start, aligned_zeros, matmul, rows, rows_mut, vectorised};

/// Combines `term` of each value of a padded row, in as many lanes as a vector has.
#[inline(always)]
fn reduce(row: &[f32], start: f32, term: impl Fn(f32) -> f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
    let mut lanes = [start; PAD];
    for chunk in row.as_chunks::<PAD>().0 {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = combine(*lane, term(value));
        }
    }
    // Without this, the compiler vectorises the loop above to suit the few steps below.
    let lanes = std::hint::black_box(lanes);
    let quarters: [f32; 4] = std::array::from_fn(|i| {
        combine(combine(lanes[i], lanes[i + 4]), combine(lanes[i + 8], lanes[i + 12]))
    });
    combine(combine(quarters[0], quarters[2]), combine(quarters[1], quarters[3]))
}

/// `y = (x − mean) γ / √(variance + ε) + β`, over each row.
pub struct LayerNorm {
    pub gamma: Vec<f32>,
    pub beta: Vec<f32>,
    pub epsilon: f32,
}

impl LayerNorm {
    pub fn apply(&self, input: ArrayView2<f32>, out: ArrayViewMut2<f32>) {
        let width = self.gamma.len();
        assert!(width.is_multiple_of(PAD) && input.ncols() == width && out.dim() == input.dim());
        vectorised(
            #[inline(always)]
            || {
                for (row, out) in rows(input).zip(rows_mut(out)) {
                    let mean = reduce(row, 0.0, |x| x, |a, b| a + b) / width as f32;
                    let variance = reduce(row, 0.0, |x| (x - mean) * (x - mean), |a, b| a + b) / width as f32;
                    let gain = 1.0 / (variance + self.epsilon).sqrt();
                    for ((out, x), (gamma, beta)) in
                        out.iter_mut().zip(row).zip(self.gamma.iter().zip(&self.beta))
                    {
                        *out = (x - mean) * gain * gamma + beta;
                    }
                }
            },
        );
    }
}

/// `x Φ(x)`, with the normal distribution's tail by Abramowitz and Stegun's 7.1.26: within 1e-7.
pub fn gelu(values: ArrayViewMut2<f32>) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows_mut(values) {
                for x in row {
                    let t = 1.0 / (1.0 + 0.327_591_1 * FRAC_1_SQRT_2 * x.abs());
                    let series = 0.254_829_6
                        + t * (-0.284_496_74 + t * (1.421_413_8 + t * (-1.453_152_1 + t * 1.061_405_4)));
                    let tail = 0.5 * t * series * exp(-0.5 * *x * *x);
                    *x *= if *x > 0.0 { 1.0 - tail } else { tail };
                }
            }
        },
    );
}

/// `softmax(Q Kᵀ / √width) V` for each head, with the memory that it works in.
pub struct Attention {
    /// One head's keys, with a column for each token.
    keys: Array2<f32>,
    scores: Array2<f32>,
}

impl Attention {
    pub fn new(tokens: usize, head_width: usize) -> Self {
        Self { keys: aligned_zeros(head_width, tokens), scores: aligned_zeros(tokens, tokens) }
    }

    /// Each matrix has a row for a token, with its heads side by side. There may be fewer queries than keys.
    pub fn apply(&mut self, [queries, keys, values]: [ArrayView2<f32>; 3], mut out: ArrayViewMut2<f32>) {
        let (tokens, width) = (keys.nrows(), self.keys.nrows());
        let mut scores = self.scores.slice_mut(s![..queries.nrows(), ..]);
        for first in (0..queries.ncols()).step_by(width) {
            let head = s![.., first..first + width];
            self.keys.slice_mut(s![.., ..tokens]).assign(&keys.slice(head).t());
            matmul(queries.slice(head), self.keys.view(), Start::Zero, scores.view_mut());
            softmax(scores.view_mut(), tokens, 1.0 / (width as f32).sqrt());
            matmul(scores.slice(s![.., ..tokens]), values.slice(head), Start::Zero, out.slice_mut(head));
        }
    }
}

/// Of `scale` times the first `count` scores of each padded row.
fn softmax(scores: ArrayViewMut2<f32>, count: usize, scale: f32) {
    vectorised(
        #[inline(always)]
        || {
            for row in rows_mut(scores) {
                row[count..].fill(f32::MIN);
                let top = reduce(row, f32::MIN, |x| x, |a, b| if a > b { a } else { b });
                for chunk in row.as_chunks_mut::<PAD>().0 {
                    for score in chunk {
                        *score = exp((*score - top) * scale);
                    }
                }
                let share = 1.0 / reduce(row, 0.0, |x| x, |a, b| a + b);
                for score in row {
                    *score *= share;
                }
            }
        },
    );
}

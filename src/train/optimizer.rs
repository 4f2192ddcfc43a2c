//! From a gradient to a step. With `g = ∂cost/∂w + λ w` (no `λ` for a bias):
//!
//! - sgd: `w −= rate g`
//! - momentum: `m = 0.9 m + g`, `w −= rate m`
//! - adam: `m = 0.9 m + 0.1 g`, `v = 0.999 v + 0.001 g²`, `w −= rate m̂ / (√v̂ + 10⁻⁸)`, where
//!   `m̂ = m / (1 − 0.9ᵗ)` and `v̂ = v / (1 − 0.999ᵗ)` at update `t`
//!
//! Decoupled weight decay first multiplies each weight, and no bias, by `1 − rate × decay`.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::kernel;
use crate::model::{Layer, Network};

const MOMENTUM: f32 = 0.9;
const SQUARES_KEPT: f32 = 0.999;
const EPSILON: f32 = 1e-8;
/// The weights that one thread updates at a time.
const PART: usize = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Optimizer {
    Sgd,
    Momentum,
    Adam,
}

impl Optimizer {
    /// How many numbers it remembers for each weight.
    pub fn moments(self) -> usize {
        match self {
            Self::Sgd => 0,
            Self::Momentum => 1,
            Self::Adam => 2,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct OptimizerStep {
    optimizer: Optimizer,
    rate: f32,
    l2: f32,
    epsilon: f32,
    /// What decay leaves of each weight.
    kept: f32,
}

/// A memory that has faded to almost nothing becomes zero: subnormal numbers are slow.
#[inline(always)]
fn flushed(value: f32) -> f32 {
    if value.abs() < 1e-30 { 0.0 } else { value }
}

impl OptimizerStep {
    /// `number` counts the run's updates from 1.
    pub fn new(optimizer: Optimizer, rate: f64, (l2, decay): (f64, f64), number: u64) -> Self {
        let kept = (1.0 - rate * decay).max(0.0) as f32;
        let (mut rate, mut epsilon) = (rate, f64::from(EPSILON));
        if optimizer == Optimizer::Adam {
            // Both corrections fold into the rate and epsilon, which saves two divisions a weight.
            let correction = |kept: f32| 1.0 - f64::from(kept).powi(number.min(1 << 15) as i32);
            rate *= correction(SQUARES_KEPT).sqrt() / correction(MOMENTUM);
            epsilon *= correction(SQUARES_KEPT).sqrt();
        }
        Self { optimizer, rate: rate as f32, l2: l2 as f32, epsilon: epsilon as f32, kept }
    }

    /// `moments` holds [`Optimizer::moments`] layers for each of the network's.
    pub fn apply(self, network: &mut Network, gradient: &[Layer], moments: &mut [Layer]) {
        let count = self.optimizer.moments();
        for (index, (layer, gradient)) in network.trainable_mut().zip(gradient).enumerate() {
            let mut memories = moments[index * count..][..count].iter_mut().map(Layer::parts_mut);
            let [[first, first_bias], [second, second_bias]] =
                [memories.next(), memories.next()].map(Option::unwrap_or_default);
            let ([weights, bias], [gradient, bias_gradient]) = (layer.parts_mut(), gradient.parts());
            Self { l2: 0.0, kept: 1.0, ..self }.step(bias, bias_gradient, first_bias, second_bias);
            if weights.len() < 8 * PART {
                self.step(weights, gradient, first, second);
                continue;
            }
            let (mut first, mut second) = (first.chunks_mut(PART), second.chunks_mut(PART));
            let parts = weights.chunks_mut(PART).zip(gradient.chunks(PART));
            let parts: Vec<_> = parts.map(|part| (part, first.next(), second.next())).collect();
            parts.into_par_iter().for_each(|((weights, gradient), first, second)| {
                self.step(weights, gradient, first.unwrap_or_default(), second.unwrap_or_default());
            });
        }
    }

    fn step(self, weights: &mut [f32], gradient: &[f32], first: &mut [f32], second: &mut [f32]) {
        let Self { optimizer, rate, l2, epsilon, kept } = self;
        let pairs = weights.iter_mut().zip(gradient);

        kernel::vectorised(
            #[inline(always)]
            move || match optimizer {
                Optimizer::Sgd => {
                    for (weight, slope) in pairs {
                        *weight = flushed(kept * *weight - rate * (slope + l2 * *weight));
                    }
                }
                Optimizer::Momentum => {
                    for ((weight, slope), velocity) in pairs.zip(first) {
                        *velocity = flushed(MOMENTUM * *velocity + (slope + l2 * *weight));
                        *weight = flushed(kept * *weight - rate * *velocity);
                    }
                }
                Optimizer::Adam => {
                    for (((weight, slope), mean), square) in pairs.zip(first).zip(second) {
                        let slope = slope + l2 * *weight;
                        *mean = flushed(MOMENTUM * *mean + (1.0 - MOMENTUM) * slope);
                        *square = flushed(SQUARES_KEPT * *square + (1.0 - SQUARES_KEPT) * slope * slope);
                        *weight = flushed(kept * *weight - rate * *mean / (square.sqrt() + epsilon));
                    }
                }
            },
        );
    }
}

/// Moves `average` this share of the way to `network`.
pub(super) fn blend(average: &mut Network, network: &Network, share: f32) {
    let parts =
        average.trainable_mut().flat_map(Layer::parts_mut).zip(network.trainable().flat_map(Layer::parts));
    kernel::vectorised(
        #[inline(always)]
        || {
            for (means, weights) in parts {
                for (mean, weight) in means.iter_mut().zip(weights) {
                    *mean = flushed(*mean + share * (weight - *mean));
                }
            }
        },
    );
}

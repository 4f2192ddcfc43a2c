//! What a hidden unit does with its score `z`, and the slope there in terms of its output `a`.
//!
//! | | `a` | `da/dz` |
//! |---|---|---|
//! | relu | `max(z, 0)` | 1 if `a > 0`, else 0 |
//! | tanh | `2σ(2z) − 1` | `1 − a²` |
//! | sigmoid | `σ(z) = 1 / (1 + e⁻ᶻ)` | `a (1 − a)` |

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use crate::kernel::math::sigmoid;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Activation {
    Relu,
    Tanh,
    Sigmoid,
}

impl Activation {
    /// `scores` is a padded row of `units`.
    #[inline(always)]
    pub(super) fn apply(self, scores: &mut [f32], units: usize) {
        for score in &mut *scores {
            *score = match self {
                Self::Relu => score.max(0.0),
                Self::Tanh => 2.0 * sigmoid(2.0 * *score) - 1.0,
                Self::Sigmoid => sigmoid(*score),
            };
        }
        // The others leave zero as it is.
        if self == Self::Sigmoid {
            scores[units..].fill(0.0);
        }
    }

    /// Turns `∂cost/∂a` into `∂cost/∂z`. Dropout has divided the `outputs` that it left by `kept`.
    #[inline(always)]
    pub(super) fn chain(self, outputs: &[f32], kept: f32, deltas: &mut [f32]) {
        // A loop for each, because one that chooses for every unit is not vectorised.
        let pairs = deltas.iter_mut().zip(outputs.iter().map(|output| output * kept));
        match self {
            Self::Relu => {
                for (delta, output) in pairs {
                    *delta = f32::from_bits(delta.to_bits() & u32::from(output > 0.0).wrapping_neg());
                }
            }
            Self::Tanh => {
                for (delta, output) in pairs {
                    *delta *= 1.0 - output * output;
                }
            }
            Self::Sigmoid => {
                for (delta, output) in pairs {
                    *delta *= output * (1.0 - output);
                }
            }
        }
    }
}

//! Layers, activations, costs and the learning rules. Each formula stands at the top of its file.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]
#![expect(clippy::needless_pass_by_value, reason = "an array view is itself a reference")]

mod activation;
pub mod backprop;
pub mod cost;
mod inputs;
mod layer;
mod network;
pub mod perceptron;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

pub use activation::Activation;
pub use cost::{LossStats, Prediction};
pub use inputs::{Inputs, Space, consecutive};
pub use layer::{Layer, Order};
pub use network::{Init, Network, Scratch};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ModelKind {
    Perceptron,
    Logistic,
    Mlp,
}

impl ModelKind {
    /// The quicker order for a layer of this many units. A perceptron moves one unit at a time.
    pub fn order(self, units: usize) -> Order {
        if self == Self::Perceptron || units < crate::kernel::PAD { Order::ByUnit } else { Order::ByInput }
    }

    #[must_use]
    pub fn next(self) -> Self {
        match self {
            Self::Logistic => Self::Perceptron,
            Self::Perceptron => Self::Mlp,
            Self::Mlp => Self::Logistic,
        }
    }
}

/// Two classes share one output unit; more have one each.
pub fn output_units(classes: usize) -> usize {
    if classes == 2 { 1 } else { classes }
}

//! The complete, checked settings of a run.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::Optimizer;
use crate::model::{Activation, Augment, Convolutions, Init, Loss, Network, Shape};
use crate::schema::{Schema, Target, Task};

const MOST_LAYERS: usize = 16;
const MOST_UNITS: usize = 65_536;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ModelKind {
    Perceptron,
    Logistic,
    Mlp,
    Cnn,
    Linear,
}

impl ModelKind {
    /// The one task that it can do, if it cannot do both.
    pub fn task(self) -> Option<Task> {
        match self {
            Self::Perceptron | Self::Logistic => Some(Task::Classify),
            Self::Linear => Some(Task::Regress),
            Self::Mlp | Self::Cnn => None,
        }
    }

    pub fn has_hidden_layers(self) -> bool {
        matches!(self, Self::Mlp | Self::Cnn)
    }

    /// Whether it can do this task, from these inputs.
    pub fn suits(self, schema: &Schema) -> bool {
        self.task().is_none_or(|task| task == schema.task())
            && (self != Self::Cnn
                || schema.pixels().is_some_and(|shape| Convolutions::most_layers(shape) > 0))
    }

    pub fn one_layer(task: Task) -> Self {
        if task == Task::Regress { Self::Linear } else { Self::Logistic }
    }

    #[must_use]
    pub fn next(self, schema: &Schema) -> Self {
        match self {
            Self::Logistic => Self::Perceptron,
            Self::Perceptron | Self::Linear => Self::Mlp,
            Self::Mlp if Self::Cnn.suits(schema) => Self::Cnn,
            Self::Mlp | Self::Cnn => Self::one_layer(schema.task()),
        }
    }
}

/// How the rate moves over a run.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Schedule {
    #[default]
    Constant,
    /// Up from 0 over the first twentieth of the run, then down to 0 at its end.
    Linear,
}

impl Schedule {
    /// The share of the rate to use when this share of the run is done.
    pub fn factor(self, done: f64) -> f64 {
        const WARM_UP: f64 = 0.05;
        if self == Self::Constant {
            1.0
        } else {
            (done / WARM_UP).min((1.0 - done) / (1.0 - WARM_UP)).max(0.0)
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BatchSize {
    Full,
    #[serde(untagged)]
    Of(usize),
}

impl BatchSize {
    pub fn size(self, samples: usize) -> usize {
        match self {
            Self::Full => samples,
            Self::Of(size) => size.clamp(1, samples),
        }
    }
}

impl FromStr for BatchSize {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().parse() {
            Ok(size @ 1..) => Ok(Self::Of(size)),
            _ if text.trim().eq_ignore_ascii_case("full") => Ok(Self::Full),
            _ => Err("the batch must be a whole number from 1, or full"),
        }
    }
}

impl fmt::Display for BatchSize {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Full => out.write_str("full"),
            Self::Of(size) => size.fmt(out),
        }
    }
}

/// The units of each hidden layer, or the filters of each convolutional one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hidden(pub Vec<usize>);

impl FromStr for Hidden {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let sizes: Option<Vec<usize>> = text
            .split(',')
            .map(|size| size.trim().parse().ok().filter(|size| (1..=MOST_UNITS).contains(size)))
            .collect();
        let sizes = sizes.filter(|sizes| sizes.len() <= MOST_LAYERS);
        sizes
            .map(Self)
            .ok_or(format!("give up to {MOST_LAYERS} sizes from 1 to {MOST_UNITS}, such as 128,64"))
    }
}

impl fmt::Display for Hidden {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.iter().map(ToString::to_string).collect::<Vec<_>>().join(","))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub model: ModelKind,
    pub hidden: Hidden,
    pub activation: Activation,
    pub optimizer: Optimizer,
    pub batch: BatchSize,
    /// At the start of the run, as is `rate`.
    pub l2: f64,
    pub rate: f64,
    pub iterations: u64,
    pub init: Init,
    pub shuffle: bool,
    pub seed: u64,
    /// Whether each class counts equally, however many samples it has.
    pub balance: bool,
    #[serde(default)]
    pub schedule: Schedule,
    #[serde(default)]
    pub dropout: f64,
    /// Each update shrinks the weights by this times the rate, apart from the gradient.
    #[serde(default)]
    pub weight_decay: f64,
    /// The most bins for each number of a table.
    #[serde(default)]
    pub bins: usize,
    /// The model is a moving average of the weights over about this many iterations.
    #[serde(default)]
    pub average: f64,
    /// With a validation set, the iteration that does best on it is kept.
    #[serde(default)]
    pub validation_share: f64,
    /// The run ends after this many iterations without a better one. With 0 it never ends early.
    #[serde(default)]
    pub patience: u64,
    /// Empty unless the model is a cnn.
    #[serde(default)]
    pub conv: Hidden,
    #[serde(default)]
    pub augment: Augment,
    /// How many networks train side by side, each with its own validation set. The model is their mean.
    #[serde(default = "one")]
    pub ensemble: usize,
    /// For two classes: the rarer is predicted from this probability up. It has no part in training.
    #[serde(default)]
    pub threshold: Option<f64>,
}

fn one() -> usize {
    1
}

impl Settings {
    pub fn is_validated(&self) -> bool {
        self.validation_share > 0.0
    }

    /// The settings of one network that is shaped like the merged members of the ensemble.
    #[must_use]
    pub fn merged(&self) -> Self {
        let hidden = Hidden(self.hidden.0.iter().map(|units| units.saturating_mul(self.ensemble)).collect());
        Self { hidden, ensemble: 1, ..self.clone() }
    }

    /// For a cnn, the shape of the picture and of each convolutional layer's output. Otherwise empty.
    pub fn shapes(&self, schema: &Schema) -> Vec<Shape> {
        let picture = schema.pixels().filter(|_| !self.conv.0.is_empty());
        picture.map(|picture| Convolutions::shapes_of(picture, &self.conv.0)).unwrap_or_default()
    }

    /// Of the dense layers, from their inputs to the output units.
    pub fn sizes(&self, schema: &Schema) -> Vec<usize> {
        let inputs = self.shapes(schema).last().map_or(schema.features(), |shape| shape.size());
        [&[inputs], &self.hidden.0[..], &[schema.output_units()]].concat()
    }

    pub fn loss(&self, schema: &Schema) -> Loss {
        match &schema.target {
            Target::Value(label) => Loss::SquaredError { mean: label.centre, deviation: 1.0 / label.factor },
            Target::Classes(_) if self.model == ModelKind::Perceptron => Loss::Perceptron,
            Target::Classes(_) => Loss::CrossEntropy,
        }
    }

    /// The layers of these settings, without bins or words.
    pub fn network(&self, schema: &Schema, init: Init) -> Network {
        let dense = Network::new(self.loss(schema), self.activation, &self.sizes(schema), init, self.seed);
        match self.shapes(schema).first() {
            Some(&picture) => {
                dense.with_convolutions(Convolutions::new(picture, &self.conv.0, init, self.seed))
            }
            None => dense,
        }
    }
}

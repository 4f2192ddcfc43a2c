//! What a user has chosen, and the complete, checked settings that follow.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::Optimizer;
use crate::error::{Remedy, Result, refuse};
use crate::model::{Activation, Augment, Convolutions, Init, Loss, Network, Shape};
use crate::schema::{Schema, Target, Task};
use crate::text::grouped;

pub const MOST_ITERATIONS: u64 = 1_000_000_000;
const MOST_LAYERS: usize = 16;
const MOST_UNITS: usize = 65_536;
const MOST_BINS: usize = 256;
const MOST_MEMBERS: usize = 16;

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

/// What the user has chosen. `None` leaves a choice to the data's defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    /// Whether `auto` was asked for by name. For a user's own table it is the default anyway.
    pub auto: bool,
    pub model: Option<ModelKind>,
    pub conv: Option<Hidden>,
    pub augment: Option<Augment>,
    pub hidden: Option<Hidden>,
    pub activation: Option<Activation>,
    pub optimizer: Option<Optimizer>,
    pub batch: Option<BatchSize>,
    pub l2: Option<f64>,
    pub rate: Option<f64>,
    pub iterations: Option<u64>,
    pub init: Option<Init>,
    pub shuffle: Option<bool>,
    pub schedule: Option<Schedule>,
    pub dropout: Option<f64>,
    pub weight_decay: Option<f64>,
    pub bins: Option<usize>,
    pub average: Option<f64>,
    pub validation_share: Option<f64>,
    pub patience: Option<u64>,
    pub ensemble: Option<usize>,
    pub threshold: Option<f64>,
    pub seed: u64,
    pub balance: bool,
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

impl Overrides {
    /// Whether they name a cnn, or something that only a cnn has.
    pub fn is_for_cnn(&self) -> bool {
        self.model == Some(ModelKind::Cnn) || self.conv.is_some() || self.augment.is_some_and(Augment::is_on)
    }

    pub(super) fn is_for_mlp(&self) -> bool {
        self.hidden.is_some()
            || self.activation.is_some()
            || self.dropout.is_some_and(|dropout| dropout > 0.0)
    }

    pub(super) fn is_for_gradients(&self) -> bool {
        let is_set = |value: Option<f64>| value.is_some_and(|value| value > 0.0);
        self.optimizer.is_some()
            || self.batch.is_some()
            || self.l2.is_some()
            || self.schedule == Some(Schedule::Linear)
            || is_set(self.weight_decay)
            || is_set(self.average)
            || self.bins > Some(0)
            || self.ensemble > Some(1)
    }

    /// Everything that can be checked without the data.
    pub fn check(&self) -> Result<()> {
        type IsValid = fn(f64) -> bool;
        let rules: [(Option<f64>, IsValid, &str); 7] = [
            (
                self.threshold,
                |probability| (0.0..=1.0).contains(&probability),
                "the threshold must be a probability from 0 to 1, such as 0.2",
            ),
            (self.rate, |rate| rate > 0.0, "the learning rate must be a number above 0, such as 0.01"),
            (self.l2, |l2| l2 >= 0.0, "L2 must be a number from 0, such as 0.001"),
            (
                self.dropout,
                |share| (0.0..1.0).contains(&share),
                "the dropout must be at least 0 and below 1, such as 0.1",
            ),
            (
                self.weight_decay,
                |decay| decay >= 0.0,
                "the weight decay must be a number from 0, such as 0.05",
            ),
            (
                self.average,
                |length| length >= 0.0,
                "the iterations to average must be a number from 0, such as 2",
            ),
            (
                self.validation_share,
                |share| (0.0..1.0).contains(&share),
                "the validation share must be at least 0 and below 1, such as 0.1",
            ),
        ];
        for (value, is_valid, rule) in rules {
            if let Some(value) = value.filter(|&value| !(value.is_finite() && is_valid(value))) {
                refuse!("{rule}, not {value}");
            }
        }
        if self.iterations.is_some_and(|count| !(1..=MOST_ITERATIONS).contains(&count)) {
            refuse!("the iterations must be from 1 to {}", grouped(MOST_ITERATIONS));
        }
        if self.ensemble.is_some_and(|members| !(1..=MOST_MEMBERS).contains(&members)) {
            refuse!("an ensemble must have from 1 to {MOST_MEMBERS} members");
        }
        if self.bins > Some(MOST_BINS) {
            refuse!("the bins must be from 0 to {MOST_BINS}");
        }
        match self.model {
            Some(ModelKind::Perceptron) if self.is_for_gradients() => {
                refuse!(Remedy::UseLogistic => "the perceptron has no optimiser, batch, L2, schedule, decay, bins, average or ensemble")
            }
            Some(model) if model != ModelKind::Cnn && self.is_for_cnn() => {
                refuse!(Remedy::UseCnn => "the {model} model has no convolutions or augmentation")
            }
            Some(model) if !model.has_hidden_layers() && self.is_for_mlp() => {
                refuse!(Remedy::UseMlp => "a {model} model has no hidden layers, activation or dropout")
            }
            _ => Ok(()),
        }
    }
}

/// The overrides that give exactly these settings.
impl From<&Settings> for Overrides {
    fn from(settings: &Settings) -> Self {
        let (is_deep, is_cnn) = (settings.model.has_hidden_layers(), settings.model == ModelKind::Cnn);
        let has_gradients = settings.model != ModelKind::Perceptron;
        Self {
            auto: false,
            model: Some(settings.model),
            conv: is_cnn.then(|| settings.conv.clone()),
            augment: is_cnn.then_some(settings.augment),
            hidden: is_deep.then(|| settings.hidden.clone()),
            activation: is_deep.then_some(settings.activation),
            optimizer: has_gradients.then_some(settings.optimizer),
            batch: has_gradients.then_some(settings.batch),
            l2: has_gradients.then_some(settings.l2),
            rate: Some(settings.rate),
            iterations: Some(settings.iterations),
            init: Some(settings.init),
            shuffle: Some(settings.shuffle),
            schedule: has_gradients.then_some(settings.schedule),
            dropout: is_deep.then_some(settings.dropout),
            weight_decay: has_gradients.then_some(settings.weight_decay),
            bins: has_gradients.then_some(settings.bins),
            average: has_gradients.then_some(settings.average),
            validation_share: Some(settings.validation_share),
            patience: Some(settings.patience),
            ensemble: has_gradients.then_some(settings.ensemble),
            threshold: settings.threshold,
            seed: settings.seed,
            balance: settings.balance,
        }
    }
}

impl Settings {
    /// The overrides that leave all but the seed and the class weights to the defaults of `model`.
    pub fn usual_for(&self, model: ModelKind) -> Overrides {
        Overrides { model: Some(model), seed: self.seed, balance: self.balance, ..Overrides::default() }
    }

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

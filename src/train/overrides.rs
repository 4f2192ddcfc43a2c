//! The settings that a user has chosen, and what can be checked of them without the data.

use super::{BatchSize, Hidden, ModelKind, Optimizer, Schedule, Settings};
use crate::error::{Remedy, Result, refuse};
use crate::model::{Activation, Augment, Init};
use crate::text::grouped;

pub const MOST_ITERATIONS: u64 = 1_000_000_000;
const MOST_BINS: usize = 256;
const MOST_MEMBERS: usize = 16;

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
}

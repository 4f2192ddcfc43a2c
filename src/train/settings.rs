//! What a user has chosen, and the complete, checked settings that follow.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Hyperparameter, Optimizer, defaults};
use crate::Result;
use crate::data::{Dataset, memory};
use crate::error::refuse;
use crate::model::{Activation, Init, ModelKind, output_units};
use crate::text::counted;

pub const MOST_ITERATIONS: u64 = 1_000_000_000;
const MOST_LAYERS: usize = 16;
const MOST_UNITS: usize = 65_536;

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

/// The units of each hidden layer.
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

/// `None` leaves a choice to the data's defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    pub model: Option<ModelKind>,
    pub hidden: Option<Hidden>,
    pub activation: Option<Activation>,
    pub optimizer: Option<Optimizer>,
    pub batch: Option<BatchSize>,
    pub l2: Option<f64>,
    pub rate: Option<f64>,
    pub iterations: Option<u64>,
    pub init: Option<Init>,
    pub shuffle: Option<bool>,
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
}

pub fn check_rate(rate: f64) -> Result<f64> {
    if !(rate > 0.0 && rate.is_finite()) {
        refuse!("the learning rate must be a number above 0, such as 0.01, not {rate}");
    }
    Ok(rate)
}

pub(super) fn check_l2(l2: f64) -> Result<f64> {
    if !(l2 >= 0.0 && l2.is_finite()) {
        refuse!("L2 must be a number from 0, such as 0.001, not {l2}");
    }
    Ok(l2)
}

impl Overrides {
    fn is_for_mlp(&self) -> bool {
        self.hidden.is_some() || self.activation.is_some()
    }

    fn is_for_gradients(&self) -> bool {
        self.optimizer.is_some() || self.batch.is_some() || self.l2.is_some()
    }

    /// The model that was named, or that the other choices imply.
    pub(super) fn model_or(&self, usual: ModelKind) -> ModelKind {
        match (self.model, usual) {
            (Some(model), _) => model,
            _ if self.is_for_mlp() => ModelKind::Mlp,
            (_, ModelKind::Perceptron) if self.is_for_gradients() => ModelKind::Logistic,
            _ => usual,
        }
    }

    /// Everything that can be checked without the data.
    pub fn check(&self) -> Result<()> {
        self.rate.map(check_rate).transpose()?;
        self.l2.map(check_l2).transpose()?;
        if self.iterations.is_some_and(|count| !(1..=MOST_ITERATIONS).contains(&count)) {
            refuse!("the iterations must be from 1 to {}", crate::text::grouped(MOST_ITERATIONS));
        }
        match self.model {
            Some(ModelKind::Perceptron) if self.is_for_gradients() => {
                refuse!(
                    "the perceptron has no optimiser, batch or L2; leave them out, or use --model logistic"
                )
            }
            Some(model) if model != ModelKind::Mlp && self.is_for_mlp() => {
                refuse!(
                    "--model {model} has no hidden layers; leave out --hidden and --activation, or use --model mlp"
                )
            }
            _ => Ok(()),
        }
    }

    pub fn resolve(&self, data: &Dataset) -> Result<Settings> {
        self.check()?;
        let settings = defaults::fill(self, data);
        if settings.model == ModelKind::Mlp && settings.init == Init::Zeros {
            refuse!(
                "an mlp cannot learn from zeros, since its hidden units would all stay alike; leave out --init"
            );
        }
        let weights: usize = settings.sizes(data).windows(2).map(|pair| pair[0] * pair[1]).sum();
        // The weights, their gradient, the last good ones and a copy to show or save.
        let copies = 4 + settings.optimizer.moments() as u64;
        let what = format!("a model of {}", counted(weights, "weight"));
        memory::require(&what, 4 * copies * weights as u64, |_| "use a smaller --hidden or --size".into())?;
        Ok(settings)
    }
}

/// The choices that give exactly these settings.
impl From<&Settings> for Overrides {
    fn from(settings: &Settings) -> Self {
        let (is_mlp, has_gradients) =
            (settings.model == ModelKind::Mlp, settings.model != ModelKind::Perceptron);
        Self {
            model: Some(settings.model),
            hidden: is_mlp.then(|| settings.hidden.clone()),
            activation: is_mlp.then_some(settings.activation),
            optimizer: has_gradients.then_some(settings.optimizer),
            batch: has_gradients.then_some(settings.batch),
            l2: has_gradients.then_some(settings.l2),
            rate: Some(settings.rate),
            iterations: Some(settings.iterations),
            init: Some(settings.init),
            shuffle: Some(settings.shuffle),
            seed: settings.seed,
            balance: settings.balance,
        }
    }
}

impl Settings {
    /// The choices that leave all but the seed and the class weights to the defaults of `model`.
    pub fn usual_for(&self, model: ModelKind) -> Overrides {
        Overrides { model: Some(model), seed: self.seed, balance: self.balance, ..Overrides::default() }
    }

    pub fn knob(&mut self, knob: Hyperparameter) -> &mut f64 {
        match knob {
            Hyperparameter::Lr => &mut self.rate,
            Hyperparameter::L2 => &mut self.l2,
        }
    }

    /// From the inputs to the output units.
    pub fn sizes(&self, data: &Dataset) -> Vec<usize> {
        [&[data.features()], &self.hidden.0[..], &[output_units(data.classes.len())]].concat()
    }

    /// Each setting that this model has: its flag, without the dashes, and its value.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        let (is_mlp, has_gradients) = (self.model == ModelKind::Mlp, self.model != ModelKind::Perceptron);
        let all = [
            (true, "model", self.model.to_string()),
            (is_mlp, "hidden", self.hidden.to_string()),
            (is_mlp, "activation", self.activation.to_string()),
            (has_gradients, "optimizer", self.optimizer.to_string()),
            (has_gradients, "batch", self.batch.to_string()),
            (has_gradients, "l2", crate::text::exact(self.l2)),
            (true, "lr", crate::text::exact(self.rate)),
            (true, "iterations", self.iterations.to_string()),
            (true, "init", self.init.to_string()),
            (true, "seed", self.seed.to_string()),
        ];
        all.into_iter().filter(|(applies, ..)| *applies).map(|(_, flag, value)| (flag, value)).collect()
    }
}

//! A place in a run, and a setting changed there.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::{Overrides, Settings};
use crate::text::exact;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    /// Iterations finished.
    pub iteration: u64,
    /// Samples seen of the one after.
    pub sample: usize,
}

impl Position {
    pub fn after(iteration: u64) -> Self {
        Self { iteration, sample: 0 }
    }

    /// In iterations, with a fraction.
    pub fn elapsed(self, samples: usize) -> f64 {
        self.iteration as f64 + self.sample as f64 / samples as f64
    }

    /// The iteration that is under way, or else the last one finished.
    pub fn shown(self) -> u64 {
        self.iteration + u64::from(self.sample > 0)
    }
}

/// The settings that can change while a run goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Hyperparameter {
    Lr,
    L2,
    /// The length of the run that the schedule aims at. It is logged where that matters to the weights.
    Iterations,
}

impl Hyperparameter {
    pub fn of(self, settings: &Settings) -> f64 {
        match self {
            Self::Lr => settings.rate,
            Self::L2 => settings.l2,
            Self::Iterations => settings.iterations as f64,
        }
    }

    pub fn set(self, settings: &mut Settings, value: f64) {
        match self {
            Self::Lr => settings.rate = value,
            Self::L2 => settings.l2 = value,
            Self::Iterations => settings.iterations = value as u64,
        }
    }
}

/// Written `12:lr=0.2` for the start of iteration 12, or `12+40:lr=0.2` for 40 samples into it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub at: Position,
    #[serde(rename = "knob")]
    pub parameter: Hyperparameter,
    pub value: f64,
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let samples = if self.at.sample > 0 { format!("+{}", self.at.sample) } else { String::new() };
        write!(out, "{}{samples}:{}={}", self.at.iteration + 1, self.parameter, exact(self.value))
    }
}

impl FromStr for Change {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = || {
            let (place, setting) = text.split_once(':')?;
            let (iteration, sample) = place.split_once('+').unwrap_or((place, "0"));
            let at = Position {
                iteration: iteration.parse::<u64>().ok()?.checked_sub(1)?,
                sample: sample.parse().ok()?,
            };
            let (parameter, value) = setting.split_once('=')?;
            Some(Self { at, parameter: parameter.parse().ok()?, value: value.parse().ok()? })
        };
        let change = parse()
            .ok_or("write a change as ITERATION:lr=VALUE or ITERATION+SAMPLES:l2=VALUE, such as 12:lr=0.2")?;
        let mut alone = Overrides::default();
        match change.parameter {
            Hyperparameter::Lr => alone.rate = Some(change.value),
            Hyperparameter::L2 => alone.l2 = Some(change.value),
            Hyperparameter::Iterations => alone.iterations = Some(change.value as u64),
        }
        alone.check().map(|()| change).map_err(|cause| cause.to_string())
    }
}

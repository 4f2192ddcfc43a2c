//! Everything that a run is at one moment. With its data, that is enough to go on exactly.

use serde::{Deserialize, Serialize};

use super::{Change, History, Hyperparameter, Position, Settings};
use crate::model::{Form, Layer, LossStats, Network};

/// The iteration that has done best on the validation set.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Best {
    pub iteration: u64,
    /// The mean of [`crate::model::Loss::validation_loss`].
    pub loss: f64,
    pub stats: LossStats,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub settings: Settings,
    /// In order of position. Those still ahead take effect when the run reaches them.
    pub changes: Vec<Change>,
    pub position: Position,
    pub updates: u64,
    /// The iteration under way, so far.
    pub pass: LossStats,
    /// The last whole iteration.
    pub last_pass: Option<LossStats>,
    pub last_validation: Option<LossStats>,
    pub best: Option<Best>,
    /// The first iteration in which a perceptron made no mistake.
    pub converged_at: Option<u64>,
    pub diverged: bool,
    pub history: History,
    pub(crate) form: Form,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Weights {
    /// What the updates change, with its first layer in the state's form.
    pub network: Network,
    /// The optimiser's memory: its layers for each of the network's in turn.
    pub moments: Vec<Layer>,
    pub average: Option<Network>,
    /// The scored weights as they were at the best iteration, also in the state's form.
    pub best: Option<Network>,
}

impl Weights {
    pub fn layers(&self) -> impl Iterator<Item = &Layer> {
        [&self.network]
            .into_iter()
            .chain(&self.average)
            .chain(&self.best)
            .flat_map(Network::trainable)
            .chain(&self.moments)
    }

    pub fn bytes(&self) -> usize {
        self.layers().map(|layer| size_of_val(layer.parts()[0])).sum()
    }
}

impl State {
    /// The changes that have taken effect.
    pub fn changes_so_far(&self) -> impl DoubleEndedIterator<Item = &Change> {
        self.changes.iter().filter(|change| change.at <= self.position)
    }

    /// The value of `parameter` for the next update, before the schedule.
    pub fn current(&self, parameter: Hyperparameter) -> f64 {
        self.changes_so_far()
            .rfind(|change| change.parameter == parameter)
            .map_or(parameter.of(&self.settings), |change| change.value)
    }

    /// The settings with the changes so far made in them.
    pub fn current_settings(&self) -> Settings {
        Settings {
            rate: self.current(Hyperparameter::Lr),
            l2: self.current(Hyperparameter::L2),
            ..self.settings.clone()
        }
    }

    /// Whether validation has gone too long without improving. A change of settings gives it as long again.
    pub fn has_stopped_early(&self) -> bool {
        let changed = self.changes_so_far().next_back().map_or(0, |change| change.at.shown());
        let has_run_out = |best: Best| {
            self.position.iteration >= best.iteration.max(changed).saturating_add(self.settings.patience)
        };
        self.settings.patience > 0
            && self.position.iteration < self.settings.iterations
            && self.best.is_some_and(has_run_out)
    }

    pub fn is_finished(&self) -> bool {
        !self.diverged && (self.position.iteration >= self.settings.iterations || self.has_stopped_early())
    }

    /// Whether there are updates still to make.
    pub fn is_running(&self) -> bool {
        !self.diverged && !self.is_finished()
    }

    /// Once the run has ended, its best iteration on validation, whose weights are the model.
    pub fn kept_iteration(&self) -> Option<u64> {
        self.best.filter(|_| !self.is_running()).map(|best| best.iteration)
    }

    /// Whether a new rate would still change anything.
    pub fn is_learning(&self) -> bool {
        self.is_running() && self.converged_at.is_none()
    }

    /// Where the run stands, in a word.
    pub fn status(&self) -> &'static str {
        match (self.diverged, self.is_finished()) {
            (true, _) => "diverged",
            (_, true) => "finished",
            _ => "stopped",
        }
    }
}

//! Everything that a run is at one moment. With its data, that is enough to go on exactly.

use serde::{Deserialize, Serialize};

use super::{Change, History, Hyperparameter, Position, Settings};
use crate::model::{Layer, LossStats, Network, Space};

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
    /// The first iteration in which a perceptron made no mistake.
    pub converged_at: Option<u64>,
    pub diverged: bool,
    pub history: History,
    pub(crate) space: Space,
    /// With its first layer in `space`.
    pub(crate) network: Network,
    /// The optimiser's memory. Stored as tensors, beside the rest.
    #[serde(skip)]
    pub(crate) moments: Vec<Layer>,
}

impl State {
    /// The value of `knob` for the next update.
    pub fn current(&self, knob: Hyperparameter) -> f64 {
        let latest = self.changes.iter().rfind(|change| change.knob == knob && change.at <= self.position);
        latest.map_or(
            if knob == Hyperparameter::Lr { self.settings.rate } else { self.settings.l2 },
            |change| change.value,
        )
    }

    /// The settings with the changes so far made in them.
    pub fn current_settings(&self) -> Settings {
        Settings {
            rate: self.current(Hyperparameter::Lr),
            l2: self.current(Hyperparameter::L2),
            ..self.settings.clone()
        }
    }

    /// A copy without the weights, which is cheap to pass around.
    #[must_use]
    pub fn outline(&self) -> Self {
        Self {
            settings: self.settings.clone(),
            changes: self.changes.clone(),
            history: self.history.clone(),
            network: Network { layers: Vec::new(), ..self.network },
            moments: Vec::new(),
            ..*self
        }
    }

    pub fn is_finished(&self) -> bool {
        !self.diverged && self.position.iteration >= self.settings.iterations
    }

    /// Whether there are updates still to make.
    pub fn is_running(&self) -> bool {
        !self.diverged && !self.is_finished()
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

    /// The memory that its weights and the optimiser's take.
    pub fn bytes(&self) -> usize {
        self.network.layers.iter().chain(&self.moments).map(|layer| size_of_val(layer.parts()[0])).sum()
    }
}

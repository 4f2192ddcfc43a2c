//! One of a session's runs.

use std::path::Path;
use std::sync::Arc;

use super::Checkpointer;
use super::checkpointer::Extras;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::train::{Outcome, Position, RankKey, Settings, State, Trainer};

/// Accuracies, or for regression RMSEs.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scores {
    pub train: f64,
    pub validation: Option<f64>,
    pub test: Option<f64>,
}

impl Scores {
    pub fn of(outcome: &Outcome) -> Self {
        Self {
            train: outcome.train_score(),
            validation: outcome.validation_score(),
            test: outcome.test.metrics.score(),
        }
    }
}

/// A run without its weights.
#[derive(Clone, Debug)]
pub struct RunInfo {
    /// Counts the session's runs from 1.
    pub number: usize,
    /// The run that this one took over from.
    pub parent: Option<usize>,
    pub data: Arc<Dataset>,
    pub state: State,
    /// The samples that its weights are fitted to.
    pub samples: usize,
    pub scores: Scores,
    pub rank_key: RankKey,
}

pub struct Run {
    pub trainer: Trainer,
    pub checkpointer: Checkpointer,
    /// The simpler model to try once this run has finished.
    pub challenger: Option<Settings>,
    /// As it was when it was last evaluated.
    pub info: Arc<RunInfo>,
    /// With the place that it is of, and whether the run had ended there.
    outcome: Option<((Position, bool), Arc<Outcome>)>,
}

impl Run {
    pub fn new(trainer: Trainer, checkpointer: Checkpointer, challenger: Option<Settings>) -> Self {
        let (training, state) = (trainer.training(), trainer.state().clone());
        let (data, samples) = (training.data.clone(), training.samples());
        let info = RunInfo {
            number: 1,
            parent: None,
            data,
            state,
            samples,
            scores: Scores::default(),
            rank_key: RankKey::default(),
        };
        Self { trainer, checkpointer, challenger, info: Arc::new(info), outcome: None }
    }

    fn place(&self) -> (Position, bool) {
        (self.trainer.state().position, self.trainer.state().is_running())
    }

    pub(super) fn set_threshold(&mut self, probability: Option<f64>) {
        self.trainer.set_threshold(probability);
        self.challenger.iter_mut().for_each(|challenger| challenger.threshold = probability);
        self.outcome = None;
    }

    fn known_outcome(&self) -> Option<Arc<Outcome>> {
        self.outcome.as_ref().filter(|(place, _)| *place == self.place()).map(|(_, outcome)| outcome.clone())
    }

    /// Scores the run as it stands, unless that has been done, and brings `info` up to date.
    pub fn evaluate(&mut self) -> Arc<Outcome> {
        let outcome = self.known_outcome().unwrap_or_else(|| Arc::new(self.trainer.outcome()));
        self.outcome = Some((self.place(), outcome.clone()));
        let (state, info) = (self.trainer.state(), Arc::make_mut(&mut self.info));
        (info.state, info.scores, info.rank_key) =
            (state.clone(), Scores::of(&outcome), outcome.rank_key(state));
        outcome
    }

    /// `None` if there was nothing to save.
    pub(super) fn save(&mut self, out: Option<&Path>) -> Option<Result<()>> {
        let test_score = self.known_outcome().and_then(|outcome| outcome.test.metrics.score());
        self.checkpointer
            .save(&self.trainer, &Extras { test_score, out, challenger: self.challenger.as_ref() })
    }
}

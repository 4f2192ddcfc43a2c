//! One of a session's runs.

use std::path::PathBuf;
use std::sync::Arc;

use super::Checkpointer;
use super::checkpointer::Extras;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::store::runs::{OutRecord, SweepRecord};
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
    /// The name it is saved under.
    pub name: Option<String>,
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
    pub(super) is_resumed: bool,
    /// Of a resumed run: where its model is wanted, whatever the session's other runs do.
    pub out: Option<PathBuf>,
    /// The digest of the model that it last wrote there.
    pub written: Option<String>,
    /// Of a resumed run: the settings still to try in its sweep, and that sweep's best runs so far.
    pub(super) sweep: Option<(Vec<Settings>, Vec<Run>)>,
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
            name: checkpointer.name().map(str::to_owned),
            data,
            state,
            samples,
            scores: Scores::default(),
            rank_key: RankKey::default(),
        };
        let info = Arc::new(info);
        Self {
            trainer,
            checkpointer,
            challenger,
            is_resumed: false,
            out: None,
            written: None,
            sweep: None,
            info,
            outcome: None,
        }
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
    pub(super) fn save(&mut self, out: Option<PathBuf>, sweep: Option<SweepRecord>) -> Option<Result<()>> {
        let outcome = self.known_outcome();
        let scores = outcome.as_deref().map(Scores::of);
        let path = out.and_then(|path| std::path::absolute(path).ok()).filter(|path| path.to_str().is_some());
        let extras = Extras {
            scores: scores.map(|scores| [Some(scores.train), scores.validation, scores.test]),
            out: OutRecord { path, written: self.written.clone() },
            challenger: self.challenger.clone(),
            sweep,
        };
        let saved =
            self.checkpointer.save(&self.trainer, outcome.as_ref().map(|known| &known.network), extras);
        self.note_name();
        saved
    }

    /// Brings the name in `info` up to date.
    pub(super) fn note_name(&mut self) {
        if self.info.name.as_deref() != self.checkpointer.name() {
            Arc::make_mut(&mut self.info).name = self.checkpointer.name().map(str::to_owned);
        }
    }
}

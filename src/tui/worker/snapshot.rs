//! What a worker shows the screen.

use std::path::PathBuf;
use std::sync::Arc;

use perceptui::data::Dataset;
use perceptui::model::{LossStats, Network};
use perceptui::train::{Advice, Assessment, Outcome, RankKey, State};

use super::Pace;

/// The training samples that the scatter shows, and that stand for a larger set while it trains.
const MOST_SHOWN: usize = 2000;

/// What the keys set. The screen changes its own copy at once, ahead of the worker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Controls {
    pub rate: f64,
    pub iterations: u64,
    pub paused: bool,
    pub pace: Pace,
}

/// Some weights, and what they make of the data.
#[derive(Debug)]
pub struct Evaluation {
    pub data: Arc<Dataset>,
    pub network: Network,
    /// All of a small training set, or some of a large one.
    pub shown: Vec<u32>,
    pub of_shown: Assessment,
    /// Of the whole training set, if there was time.
    pub train: Option<LossStats>,
    pub test: Assessment,
    /// Of a paused or rewound run, whose test curve may have no point here.
    pub test_stats: Option<LossStats>,
    /// The test accuracy under the labels in the user's files, if corrections changed any.
    pub uncorrected_accuracy: Option<f64>,
}

impl Evaluation {
    pub fn new(data: &Arc<Dataset>, network: Network, whole: Option<(LossStats, Assessment)>) -> Self {
        let shown: Vec<u32> =
            data.train.iter().copied().step_by(data.train.len().div_ceil(MOST_SHOWN).max(1)).collect();
        let of_shown = Assessment::of(&network, data, &shown);
        let (train, test) = whole.map_or_else(
            || (None, Assessment::of(&network, data, &data.test)),
            |(train, test)| (Some(train), test),
        );
        let uncorrected_accuracy = Outcome::uncorrected_accuracy(&network, data);
        Self {
            data: data.clone(),
            uncorrected_accuracy,
            network,
            shown,
            of_shown,
            train,
            test,
            test_stats: None,
        }
    }

    pub fn train_accuracy(&self) -> f64 {
        self.train.map(|stats| stats.accuracy()).or(self.of_shown.confusion.accuracy()).unwrap_or(0.0)
    }

    pub fn is_train_accuracy_exact(&self) -> bool {
        self.train.is_some() || self.shown.len() == self.data.train.len()
    }
}

#[derive(Clone, Debug)]
pub struct RunInfo {
    /// Counts the experiment's runs from 1.
    pub number: usize,
    /// The run that this one took over from.
    pub parent: Option<usize>,
    pub data: Arc<Dataset>,
    /// Without its weights.
    pub state: State,
    pub train_accuracy: f64,
    pub test_accuracy: Option<f64>,
    pub rank_key: RankKey,
}

/// The moment in the run that the user has gone back to.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub iteration: u64,
    /// How far the replay has come. The rest describes the cursor only once that is there.
    pub reached: u64,
    pub pass: Option<LossStats>,
}

/// One update, for showing its arithmetic.
#[derive(Debug)]
pub struct Update {
    pub number: u64,
    pub samples: Vec<u32>,
    pub before: Network,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub commands_obeyed: u64,
    pub controls: Controls,
    pub runs: Vec<Arc<RunInfo>>,
    /// The place in `runs` of the one that the keys steer.
    pub current: usize,
    pub evaluation: Arc<Evaluation>,
    pub cursor: Option<Cursor>,
    pub update: Option<Arc<Update>>,
    pub advice: Option<Advice>,
    /// How many runs of a sweep are still to end.
    pub sweep_left: usize,
    /// Whether the worker will go on by itself.
    pub is_working: bool,
    /// Where `--out` wants the model.
    pub out: Option<PathBuf>,
    /// The latest thing to tell the user, numbered so that it is told once.
    pub message: (u64, String),
    /// Why the last save failed, for as long as none has succeeded.
    pub save_failure: Option<String>,
}

impl Snapshot {
    pub fn run(&self) -> &RunInfo {
        &self.runs[self.current]
    }
}

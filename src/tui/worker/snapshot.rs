//! What a worker shows the screen.

use std::path::PathBuf;
use std::sync::Arc;

use perceptui::model::{Convolutions, LossStats};
use perceptui::session::{Handover, RunInfo, Update};
use perceptui::train::Advice;

use super::{Evaluation, Pace};

/// What the keys set. The screen changes its own copy at once, ahead of the worker.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Controls {
    pub rate: f64,
    pub iterations: u64,
    pub paused: bool,
    pub pace: Pace,
}

/// The moment in the run that the user has gone back to.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    pub iteration: u64,
    /// How far the replay has come. The rest describes the cursor only once that is there.
    pub reached: u64,
    pub pass: Option<LossStats>,
}

#[derive(Clone, Debug)]
pub struct Snapshot {
    pub commands_obeyed: u64,
    pub controls: Controls,
    pub runs: Vec<Arc<RunInfo>>,
    /// The place in `runs` of the one that the keys steer.
    pub current: usize,
    pub evaluation: Arc<Evaluation>,
    /// Of a cnn in training. They are cheap to copy, so they do not wait for the next evaluation.
    pub convolutions: Option<Arc<Convolutions>>,
    /// Moments of a slow iteration that is under way, each with the stats of its pass so far.
    pub trail: Vec<(f64, LossStats)>,
    pub cursor: Option<Cursor>,
    pub update: Option<Arc<Update>>,
    pub advice: Option<Advice>,
    /// How many runs of a sweep are still to end.
    pub sweep_left: usize,
    /// Whether one layer is being tried after an `auto` run.
    pub is_challenging: bool,
    /// Whether the worker will go on by itself.
    pub is_working: bool,
    /// Why the worker has let go of its run, if it has.
    pub handover: Option<Handover>,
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

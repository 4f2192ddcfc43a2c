//! The screen. Keys become actions, actions change the [`app`], and [`view`] draws it. Training
//! happens in a [`worker`] for each experiment, and the screen never waits for one.

mod app;
mod event;
mod event_loop;
mod keymap;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod view;
mod widget;
mod worker;

use std::path::PathBuf;
use std::sync::Arc;

use perceptui::data::{DataSpec, Dataset};
use perceptui::error::LabelCandidate;
use perceptui::store::labelling::Labelling;
use perceptui::store::{Checkpointer, Model, Summary};
use perceptui::train::{Change, Overrides, Trainer, TrainingData};

pub use event_loop::run;
pub use terminal::{Images, allow_iterm, has_keyboard};

#[derive(Clone, Copy)]
pub struct Options {
    pub images: Images,
    pub paused: bool,
    pub ascii: bool,
    pub fps: u32,
    pub threads: usize,
    /// Whether runs that start on the screen are saved.
    pub saves: bool,
}

/// A run whose data is not loaded yet.
#[derive(Clone, Default)]
pub struct RunRequest {
    pub spec: DataSpec,
    pub overrides: Overrides,
    pub changes: Vec<Change>,
    pub out: Option<PathBuf>,
    /// A demo loads unseen, and is saved only once a key changes it.
    pub is_demo: bool,
}

impl RunRequest {
    pub fn start(&self, training: &Arc<TrainingData>) -> perceptui::Result<Trainer> {
        Ok(Trainer::new(training, self.overrides.resolve(&training.data)?, self.changes.clone()))
    }
}

/// What the screen opens with.
pub enum Start {
    Run {
        trainer: Box<Trainer>,
        checkpointer: Checkpointer,
        out: Option<PathBuf>,
    },
    Load(RunRequest),
    /// A table whose label the user must choose.
    Ask(RunRequest, Vec<LabelCandidate>),
    Review {
        model: Box<Model>,
        data: Box<Dataset>,
        labelling: Option<Labelling>,
    },
}

/// What is left to say once the screen has closed.
#[derive(Default)]
pub struct Exit {
    /// The current run of each experiment.
    pub summaries: Vec<Summary>,
    pub remarks: Vec<String>,
    pub failure: Option<anyhow::Error>,
}

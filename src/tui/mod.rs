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
use perceptui::store::{Keeper, Model, Summary};
use perceptui::train::{Change, Choices, Course, Trainer};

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
pub struct Plan {
    pub spec: DataSpec,
    pub choices: Choices,
    pub changes: Vec<Change>,
    pub out: Option<PathBuf>,
    /// A demo loads unseen, and is saved only once a key changes it.
    pub is_demo: bool,
}

impl Plan {
    pub fn start(&self, course: &Arc<Course>) -> perceptui::Result<Trainer> {
        Ok(Trainer::new(course, self.choices.resolve(&course.data)?, self.changes.clone()))
    }
}

/// What the screen opens with.
pub enum Opening {
    Run {
        trainer: Box<Trainer>,
        keeper: Keeper,
        out: Option<PathBuf>,
    },
    Load(Plan),
    /// A table whose label the user must choose.
    Ask(Plan, Vec<LabelCandidate>),
    Review {
        model: Box<Model>,
        data: Box<Dataset>,
        labelling: Option<Labelling>,
    },
}

/// What is left to say once the screen has closed.
#[derive(Default)]
pub struct Ending {
    /// The current run of each experiment.
    pub summaries: Vec<Summary>,
    pub remarks: Vec<String>,
    pub failure: Option<anyhow::Error>,
}

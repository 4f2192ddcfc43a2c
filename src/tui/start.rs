//! What the screen opens with, and what it leaves.

use std::path::PathBuf;

use perceptui::dataset::{DataSpec, Dataset};
use perceptui::error::LabelCandidate;
use perceptui::session::{Checkpointer, Run, Summary};
use perceptui::store::ModelFile;
use perceptui::store::labelling::Labelling;
use perceptui::train::{Change, Overrides, Plan, Trainer, TrainingData};

/// A run whose data is not loaded yet.
#[derive(Clone, Default)]
pub struct RunRequest {
    pub spec: DataSpec,
    pub overrides: Overrides,
    pub changes: Vec<Change>,
    pub out: Option<PathBuf>,
    /// A demo loads unseen, and is saved only once a key changes it.
    pub is_demo: bool,
    /// The name of a saved run to open, in place of a new one.
    pub saved: Option<String>,
}

impl RunRequest {
    pub fn start(&self, data: Dataset, saves: bool) -> perceptui::Result<Run> {
        let Plan { settings, challenger } = self.overrides.plan(&data)?;
        let trainer = Trainer::new(&TrainingData::new(data), settings, self.changes.clone());
        Ok(Run::new(trainer, Checkpointer::new(saves), challenger))
    }
}

pub enum Start {
    Run {
        run: Box<Run>,
        out: Option<PathBuf>,
    },
    Load(RunRequest),
    /// A table whose label the user must choose.
    Ask(RunRequest, Vec<LabelCandidate>),
    Review {
        model: Box<ModelFile>,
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

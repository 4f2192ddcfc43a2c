//! How a run ended, and what became of it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Checkpointer, Model};
use crate::data::Dataset;
use crate::train::{Outcome, State, Trainer};

#[derive(Clone, Debug)]
pub struct Summary {
    pub data: Arc<Dataset>,
    pub state: State,
    pub outcome: Outcome,
    /// The name it is saved under.
    pub name: Option<String>,
    /// Where its model was asked for, and whether it is there now.
    pub out: Option<(PathBuf, bool)>,
    /// The saves that failed.
    pub problems: Vec<String>,
}

impl Summary {
    /// Judges the run as it stands and saves it.
    pub fn conclude(mut trainer: Trainer, checkpointer: &mut Checkpointer) -> Self {
        let (outcome, data) = (trainer.outcome(), trainer.training().data.clone());
        let state = trainer.into_state();
        let saved =
            checkpointer.save(&state, outcome.network.clone(), &data, outcome.test.confusion.accuracy());
        let problems =
            saved.err().map(|cause| format!("the run was not saved: {cause}")).into_iter().collect();
        Self { data, state, outcome, name: checkpointer.name().map(str::to_owned), out: None, problems }
    }

    /// Writes the model, unless the run diverged or was interrupted.
    pub fn deliver(&mut self, path: &Path) {
        let model = self
            .state
            .is_finished()
            .then(|| Model::new(self.outcome.network.clone(), &self.state, &self.data));
        let written = model.map(|model| model.write(path));
        self.out = Some((path.to_owned(), matches!(written, Some(Ok(())))));
        self.problems.extend(written.and_then(Result::err).map(|cause| cause.to_string()));
    }
}

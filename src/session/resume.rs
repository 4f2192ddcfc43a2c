//! Taking a saved run up again.

use super::{Checkpointer, Run};
use crate::error::{Error, Result, refuse};
use crate::pipeline;
use crate::progress::Progress;
use crate::read::Source;
use crate::store::ModelFile;
use crate::store::runs::{Record, RunLock, Runs};
use crate::train::{Trainer, TrainingData, Weights};

/// A run that this process has locked and read, without its data.
pub struct SavedRun {
    lock: RunLock,
    model: ModelFile,
    pub record: Record,
    weights: Vec<Weights>,
}

impl SavedRun {
    /// The run of this name, or else the newest.
    pub fn open(name: Option<&str>) -> Result<Self> {
        let runs = Runs::of_user()?;
        let Some(name) = name.map(str::to_owned).or_else(|| Some(runs.names().into_iter().next()?.0)) else {
            refuse!("there are no saved runs; `perceptui train` makes one")
        };
        let lock = runs.open(&name)?;
        let (model, record, weights) = lock.read()?;
        Ok(Self { lock, model, record, weights })
    }

    pub fn name(&self) -> &str {
        &self.lock.name
    }

    /// The refusal to go on for this reason.
    pub fn cannot(&self, why: impl std::fmt::Display) -> Error {
        let name = self.name();
        Error::Input(format!(
            "cannot resume {name}: {why}. Its model still works: eval, predict and review take the name {name}"
        ))
    }

    /// Reads the data again, which must not have changed.
    pub fn load(self, saves: bool, progress: &Progress) -> Result<Run> {
        let (Record { spec, state, validation, .. }, provenance) = (&self.record, &self.model.provenance);
        if let Source::Path(path) = &spec.source
            && !path.exists()
        {
            return Err(
                self.cannot(format!("its data is no longer at {}; put it back there", path.display()))
            );
        }
        let data = pipeline::load_for_run(spec, &self.model.schema, provenance, progress).map_err(
            |cause| match spec.source {
                _ if !cause.is_bad_input() => cause,
                Source::Stdin => self.cannot("its table came from stdin, so pipe it in again"),
                _ => self.cannot(cause),
            },
        )?;
        if provenance.hashed().of_dataset(&data) != self.record.fingerprint {
            return Err(self.cannot(format!("{} has changed since the run began", spec.source)));
        }
        let training = TrainingData::with_validation(data, &state.settings, validation);
        let checkpointer = Checkpointer::resuming(self.lock, &self.record, saves);
        Ok(Run::new(
            Trainer::resume(&training, self.record.state, self.weights)?,
            checkpointer,
            self.record.challenger,
        ))
    }
}

//! Taking a saved run up again, from another process if need be.

use std::path::Path;
use std::sync::Arc;

use super::{Checkpointer, Run};
use crate::error::{Error, Result, refuse};
use crate::pipeline;
use crate::progress::Progress;
use crate::read::Source;
use crate::store::backup;
use crate::store::runs::{Activity, Holder, OutRecord, Record, RunLock, Runs, Saved};
use crate::train::{Trainer, TrainingData};

/// A run that has been read, without its data.
pub struct SavedRun {
    runs: Runs,
    pub name: String,
    /// This process's lock, or else the process that has the run open.
    hold: Result<RunLock, Holder>,
    saved: Saved,
}

impl SavedRun {
    pub fn open(name: &str) -> Result<Self> {
        let runs = Runs::of_user()?;
        let mut hold = runs.open(name)?;
        match hold.as_mut().map_err(|holder| holder.activity) {
            Ok(lock) => lock.publish(Activity::Loading, None),
            Err(Activity::Loading) => {
                refuse!(
                    "another perceptui is resuming {name}; wait until it is training, then resume again to take it over"
                )
            }
            Err(Activity::Searching) => refuse!(
                "the run {name} is the best so far of a search that is still going on; wait for it, or end it with `perceptui runs stop {name}`"
            ),
            Err(_) => {}
        }
        Ok(Self { saved: runs.read(name)?, runs, name: name.to_owned(), hold })
    }

    /// The name of the newest run that can be resumed. Each damaged one on the way is given to `pass_over`.
    pub fn newest(mut pass_over: impl FnMut(&str, Error)) -> Result<String> {
        let runs = Runs::of_user()?;
        runs.tidy();
        for name in runs.names() {
            if !runs.describe(&name).is_ok_and(|run| run.record.lacks_weights) {
                match runs.read(&name) {
                    Ok(_) => return Ok(name),
                    Err(cause) => pass_over(&name, cause),
                }
            }
        }
        refuse!("there are no saved runs to resume; `perceptui train` makes one")
    }

    pub fn record(&self) -> &Record {
        &self.saved.record
    }

    /// The process that the run is to be taken over from.
    pub fn holder(&self) -> Option<&Holder> {
        self.hold.as_ref().err()
    }

    /// The refusal to go on for this reason.
    pub fn cannot(&self, why: impl std::fmt::Display) -> Error {
        let name = &self.name;
        Error::Input(format!(
            "cannot resume {name}: {why}. Its model still works: eval, predict and review take the name {name}"
        ))
    }

    /// Reads the data again, which must not have changed. Only then is another process asked for the run,
    /// so that it trains meanwhile, and goes on training if the data cannot be had.
    pub fn load(mut self, saves: bool, progress: &Progress) -> Result<Run> {
        let training = self.load_data(progress)?;
        let lock = match self.hold {
            Ok(lock) => lock,
            Err(holder) => {
                let mut lock = self.runs.take_over(&self.name, &holder, progress)?;
                lock.publish(Activity::Loading, None);
                self.saved = self.runs.read(&self.name)?;
                lock
            }
        };
        let sweep = self.saved.record.sweep.clone();
        self.saved.record.is_pinned = true;
        let mut run = revive(lock, self.saved, &training, saves)?;
        // A leader that has been deleted or damaged since is out of the running.
        let leader = |name: &String| {
            let lock = self.runs.open(name).ok()?;
            let lock = lock.or_else(|holder| self.runs.take_over(name, &holder, progress)).ok()?;
            let mut run = revive(lock, self.runs.read(name).ok()?, &training, saves).ok()?;
            run.evaluate();
            Some(run)
        };
        run.sweep = sweep.map(|sweep| (sweep.waiting, sweep.leaders.iter().filter_map(leader).collect()));
        Ok(run)
    }

    fn load_data(&self, progress: &Progress) -> Result<Arc<TrainingData>> {
        let (Saved { model, record, .. }, spec) = (&self.saved, &self.saved.record.spec);
        if let Source::Path(path) = &spec.source
            && !path.exists()
        {
            return Err(
                self.cannot(format!("its data is no longer at {}; put it back there", path.display()))
            );
        }
        let data =
            pipeline::load_for_run(spec, &model.schema, &model.provenance, progress).map_err(|cause| {
                match spec.source {
                    _ if !cause.is_bad_input() => cause,
                    Source::Stdin => self.cannot("its table came from stdin, so pipe it in again"),
                    _ => self.cannot(cause),
                }
            })?;
        if model.provenance.hashed().of_dataset(&data) != record.keys.fingerprint {
            return Err(self.cannot(format!("{} has changed since the run began", spec.source)));
        }
        Ok(TrainingData::with_validation(data, &record.state.settings, &record.validation))
    }
}

fn revive(lock: RunLock, saved: Saved, training: &Arc<TrainingData>, saves: bool) -> Result<Run> {
    let Saved { record, members, .. } = saved;
    let checkpointer = Checkpointer::resuming(lock, &record, saves);
    let training = training.for_settings(&record.state.settings);
    let mut run =
        Run::new(Trainer::resume(&training, record.state, members)?, checkpointer, record.challenger);
    // A model that was written over this run's own is the one that the user wants there now.
    let OutRecord { path, written } = record.out;
    let is_superseded = |path: &Path| {
        written.as_ref().is_some_and(|own| backup::digest(path).is_some_and(|there| there != *own))
    };
    (run.is_resumed, run.out) = (true, path.filter(|path| !is_superseded(path)));
    run.written = written;
    Ok(run)
}

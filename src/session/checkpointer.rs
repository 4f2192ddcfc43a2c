//! Keeping one run saved while it goes on.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::dataset::{Bits, Hashed};
use crate::error::Result;
use crate::store::ModelFile;
use crate::store::runs::{Record, RunLock, Runs};
use crate::train::{Change, Position, Settings, State, Trainer};

/// Soon, so that a long run is listed and locked almost from its start.
const FIRST_SAVE: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Checkpointer {
    pub is_enabled: bool,
    /// Claimed at the first save, so that a run that is never saved takes no name.
    lock: Option<RunLock>,
    saved: Option<Revision>,
    next_try: Instant,
}

/// Differs whenever the state of one run does.
type Revision = (Position, u64, Vec<Change>, [bool; 2]);

fn revision(state: &State, challenger: Option<&Settings>) -> Revision {
    (state.position, state.settings.iterations, state.changes.clone(), [state.diverged, challenger.is_some()])
}

/// What is saved with a run beside the trainer.
pub(super) struct Extras<'a> {
    pub test_score: Option<f64>,
    pub out: Option<&'a Path>,
    pub challenger: Option<&'a Settings>,
}

impl Checkpointer {
    pub fn new(is_enabled: bool) -> Self {
        Self { is_enabled, lock: None, saved: None, next_try: Instant::now() + FIRST_SAVE }
    }

    /// For a run that was just read under `lock`.
    pub(super) fn resuming(lock: RunLock, record: &Record, is_enabled: bool) -> Self {
        Self {
            lock: Some(lock),
            saved: Some(revision(&record.state, record.challenger.as_ref())),
            ..Self::new(is_enabled)
        }
    }

    /// The run's name, once it has been saved.
    pub fn name(&self) -> Option<&str> {
        self.lock.as_ref().filter(|_| self.saved.is_some()).map(|lock| lock.name.as_str())
    }

    /// Whether it is time for a save in the middle of training.
    pub(super) fn is_due(&self) -> bool {
        self.is_enabled && Instant::now() >= self.next_try
    }

    /// `None` if there was nothing to save.
    pub(super) fn save(&mut self, trainer: &Trainer, extras: &Extras) -> Option<Result<()>> {
        let (state, training) = (trainer.state(), trainer.training());
        let revision = revision(state, extras.challenger);
        self.next_try = Instant::now() + INTERVAL;
        let is_behind =
            self.is_enabled && state.position > Position::default() && self.saved.as_ref() != Some(&revision);
        is_behind.then(|| {
            let data = &training.data;
            let lock = match &mut self.lock {
                Some(lock) => lock,
                none => none.insert(Runs::of_user()?.claim(&data.name)?),
            };
            // Each reads all of the data.
            let (model, fingerprint) = rayon::join(
                || ModelFile::new(trainer.network(), state, data),
                || Hashed::Values.of_dataset(data),
            );
            let record = Record {
                spec: data.spec.anchored(),
                fingerprint,
                test_score: extras.test_score,
                is_regression: data.is_regression(),
                out: extras
                    .out
                    .and_then(|path| std::path::absolute(path).ok())
                    .filter(|path| path.to_str().is_some()),
                validation: training.members().map(|member| Bits::of(&member.validation)).collect(),
                challenger: extras.challenger.cloned(),
                state: state.clone(),
            };
            lock.save(&model, &record, &trainer.members().map(Trainer::weights).collect::<Vec<_>>())?;
            self.saved = Some(revision);
            Ok(())
        })
    }
}

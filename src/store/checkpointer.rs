//! Keeping one run saved while it goes on.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::Model;
use super::runs::{Record, RunLock, Runs};
use crate::Result;
use crate::data::Dataset;
use crate::model::Network;
use crate::train::{Change, Position, State};

/// Soon, so that a long run is listed and locked almost from its start.
const FIRST_SAVE: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Checkpointer {
    pub is_enabled: bool,
    /// Claimed at the first save, so that a run that is never saved takes no name.
    lock: Option<RunLock>,
    saved: Option<Mark>,
    next_try: Instant,
    /// Where the run's model is wanted, for `resume` to know.
    out: Option<PathBuf>,
}

/// Differs whenever the state of one run does.
type Mark = (Position, u64, Vec<Change>, bool);

fn mark(state: &State) -> Mark {
    (state.position, state.settings.iterations, state.changes.clone(), state.diverged)
}

impl Checkpointer {
    pub fn new(is_enabled: bool) -> Self {
        Self { is_enabled, lock: None, saved: None, next_try: Instant::now() + FIRST_SAVE, out: None }
    }

    #[must_use]
    pub fn for_model_at(self, out: Option<&Path>) -> Self {
        Self { out: out.and_then(|path| std::path::absolute(path).ok()), ..self }
    }

    /// For a run that was just read from `slot`.
    pub fn resuming(lock: RunLock, state: &State, is_enabled: bool) -> Self {
        Self { lock: Some(lock), saved: Some(mark(state)), ..Self::new(is_enabled) }
    }

    /// The run's name, once it has been saved.
    pub fn name(&self) -> Option<&str> {
        self.lock.as_ref().filter(|_| self.saved.is_some()).map(|lock| lock.name.as_str())
    }

    /// Whether there is anything to save.
    pub fn is_behind(&self, state: &State) -> bool {
        self.is_enabled && state.position > Position::default() && self.saved != Some(mark(state))
    }

    /// Whether it is time for a save in the middle of training.
    pub fn is_due(&self) -> bool {
        self.is_enabled && Instant::now() >= self.next_try
    }

    /// `network` is the state's, with one weight a feature.
    pub fn save(
        &mut self,
        state: &State,
        network: Network,
        data: &Dataset,
        test_accuracy: Option<f64>,
    ) -> Result<()> {
        self.next_try = Instant::now() + INTERVAL;
        if !self.is_behind(state) {
            return Ok(());
        }
        let lock = match &mut self.lock {
            Some(lock) => lock,
            none => none.insert(Runs::of_user()?.claim(&data.name)?),
        };
        let (spec, out) = (data.spec.anchored(), self.out.clone().filter(|path| path.to_str().is_some()));
        // Each reads all of the data.
        let (model, fingerprint) = rayon::join(|| Model::new(network, state, data), || data.fingerprint());
        lock.save(&model, &Record { spec, fingerprint, test_accuracy, out, state })?;
        self.saved = Some(mark(state));
        Ok(())
    }
}

//! Keeping one run saved while it goes on.

use std::time::{Duration, Instant};

use super::runs::{Runs, Slot};
use crate::Result;
use crate::data::Dataset;
use crate::model::Network;
use crate::train::{Change, Position, State};

const INTERVAL: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Keeper {
    pub is_enabled: bool,
    /// Claimed at the first save, so that a run that is never saved takes no name.
    slot: Option<Slot>,
    saved: Option<Mark>,
    last_try: Instant,
}

/// Differs whenever the state of one run does.
type Mark = (Position, u64, Vec<Change>, bool);

fn mark(state: &State) -> Mark {
    (state.position, state.settings.iterations, state.changes.clone(), state.diverged)
}

impl Keeper {
    pub fn new(is_enabled: bool) -> Self {
        Self { is_enabled, slot: None, saved: None, last_try: Instant::now() }
    }

    /// For a run that was just read from `slot`.
    pub fn resuming(slot: Slot, state: &State, is_enabled: bool) -> Self {
        Self { slot: Some(slot), saved: Some(mark(state)), ..Self::new(is_enabled) }
    }

    /// The run's name, once it has been saved.
    pub fn name(&self) -> Option<&str> {
        self.slot.as_ref().filter(|_| self.saved.is_some()).map(|slot| slot.name.as_str())
    }

    /// Whether there is anything to save.
    pub fn is_behind(&self, state: &State) -> bool {
        self.is_enabled && state.position > Position::default() && self.saved != Some(mark(state))
    }

    /// Whether it is time for a save in the middle of training.
    pub fn is_due(&self) -> bool {
        self.is_enabled && self.last_try.elapsed() >= INTERVAL
    }

    /// `network` is the state's, with one weight a feature.
    pub fn save(
        &mut self,
        state: &State,
        network: Network,
        data: &Dataset,
        test_accuracy: Option<f64>,
    ) -> Result<()> {
        self.last_try = Instant::now();
        if !self.is_behind(state) {
            return Ok(());
        }
        let slot = match &mut self.slot {
            Some(slot) => slot,
            none => none.insert(Runs::of_user()?.claim(&data.name)?),
        };
        slot.save(state, network, data, test_accuracy)?;
        self.saved = Some(mark(state));
        Ok(())
    }
}

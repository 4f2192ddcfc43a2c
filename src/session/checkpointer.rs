//! Keeping one run saved while it goes on.

use std::time::{Duration, Instant};

use crate::dataset::Bits;
use crate::error::Result;
use crate::model::Network;
use crate::store::ModelFile;
use crate::store::runs::{Activity, DataKeys, OutRecord, Record, RunLock, Runs, SweepRecord};
use crate::train::{Change, Position, Settings, State, Trainer};

/// Soon, so that a long run is listed and locked almost from its start.
pub(super) const FIRST_SAVE: Duration = Duration::from_secs(2);
const INTERVAL: Duration = Duration::from_secs(30);

#[derive(Debug)]
pub struct Checkpointer {
    pub is_enabled: bool,
    /// Claimed at the first save, so that a run that is never saved takes no name.
    pub(super) lock: Option<RunLock>,
    weights: Keeping,
    /// Of the run's data, worked out at the first save.
    keys: Option<DataKeys>,
    /// What the file holds.
    saved: Option<(Revision, Extras)>,
    /// Whether the next save is made even if nothing has changed, or nothing has been learnt.
    is_forced: bool,
    next_try: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Keeping {
    Kept,
    Dropped,
    /// The user has chosen or resumed the run, so no sweep drops its weights.
    Pinned,
}

/// Differs whenever the state of one run does.
type Revision = (Position, Settings, Vec<Change>, bool);

fn revision(state: &State) -> Revision {
    (state.position, state.settings.clone(), state.changes.clone(), state.diverged)
}

/// What is saved with a run beside the trainer.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Extras {
    /// On the training, validation and test sets, if they have been worked out for these weights.
    pub scores: Option<[Option<f64>; 3]>,
    pub out: OutRecord,
    pub challenger: Option<Settings>,
    pub sweep: Option<SweepRecord>,
}

impl Extras {
    /// The same weights always have the same scores, so it only matters whether the file lacks them.
    fn adds_to(&self, saved: &Self) -> bool {
        (self.scores.is_some() && saved.scores.is_none())
            || (&self.out, &self.challenger, &self.sweep) != (&saved.out, &saved.challenger, &saved.sweep)
    }
}

impl Checkpointer {
    pub fn new(is_enabled: bool) -> Self {
        let next_try = Instant::now() + FIRST_SAVE;
        Self {
            is_enabled,
            lock: None,
            weights: Keeping::Kept,
            keys: None,
            saved: None,
            is_forced: false,
            next_try,
        }
    }

    /// For a run that was just read under `lock`.
    pub(super) fn resuming(lock: RunLock, record: &Record, is_enabled: bool) -> Self {
        let extras = Extras {
            scores: record.train_score.map(|train| [Some(train), record.validation_score, record.test_score]),
            out: record.out.clone(),
            challenger: record.challenger.clone(),
            sweep: record.sweep.clone(),
        };
        let saved = Some((revision(&record.state), extras));
        let weights = if record.is_pinned { Keeping::Pinned } else { Keeping::Kept };
        Self { lock: Some(lock), weights, saved, ..Self::new(is_enabled) }
    }

    /// The run's name, once it has been saved.
    pub fn name(&self) -> Option<&str> {
        self.lock.as_ref().filter(|_| self.saved.is_some()).map(|lock| lock.name.as_str())
    }

    /// Whether it is time for a save in the middle of training.
    pub(super) fn is_due(&self) -> bool {
        self.is_enabled && Instant::now() >= self.next_try
    }

    /// Makes the next save write the file, whatever that holds.
    pub(super) fn renew(&mut self) {
        self.is_forced = true;
    }

    /// From the next save on, the file holds only the run's settings, figures and curves.
    pub(super) fn drop_weights(&mut self) {
        if self.weights == Keeping::Kept {
            (self.weights, self.is_forced) = (Keeping::Dropped, true);
        }
    }

    pub(super) fn pin_weights(&mut self) {
        self.is_forced |= self.weights != Keeping::Pinned && self.saved.is_some();
        self.weights = Keeping::Pinned;
    }

    /// `network` is the trainer's, if that has been made already. Gives `None` if there was nothing to save.
    pub(super) fn save(
        &mut self,
        trainer: &Trainer,
        network: Option<&Network>,
        extras: Extras,
    ) -> Option<Result<()>> {
        let (state, revision) = (trainer.state(), revision(trainer.state()));
        self.next_try = Instant::now() + INTERVAL;
        let is_behind = match &self.saved {
            Some((saved, with)) => *saved != revision || extras.adds_to(with),
            None => state.position > Position::default() || extras.sweep.is_some(),
        };
        (self.is_enabled && (is_behind || self.is_forced)).then(|| {
            self.write(trainer, network, extras.clone())?;
            (self.saved, self.is_forced) = (Some((revision, extras)), false);
            Ok(())
        })
    }

    fn write(&mut self, trainer: &Trainer, network: Option<&Network>, extras: Extras) -> Result<()> {
        let (state, training) = (trainer.state(), trainer.training());
        let (data, lacks_weights) = (&training.data, self.weights == Keeping::Dropped);
        let lock = match &mut self.lock {
            Some(lock) => lock,
            none => {
                // So that the run is never listed as if nobody had it open.
                let lock = none.insert(Runs::of_user()?.claim(&data.name)?);
                lock.publish(if state.is_running() { Activity::Training } else { Activity::Idle }, None);
                lock
            }
        };
        let network = || network.cloned().unwrap_or_else(|| trainer.network());
        // Each reads all of the data.
        let (model, keys) = rayon::join(
            || (!lacks_weights).then(|| ModelFile::new(network(), state, data)),
            || self.keys.get_or_insert_with(|| DataKeys::of(data)).clone(),
        );
        let [train_score, validation_score, test_score] = extras.scores.unwrap_or_default();
        let members = training.members().filter(|_| !lacks_weights);
        let record = Record {
            spec: data.spec.anchored(),
            keys,
            train_score,
            validation_score,
            test_score,
            is_regression: data.is_regression(),
            out: extras.out,
            validation: members.map(|member| Bits::of(&member.validation)).collect(),
            challenger: extras.challenger,
            sweep: extras.sweep,
            lacks_weights,
            is_pinned: self.weights == Keeping::Pinned,
            state: state.clone(),
        };
        let weights: Vec<_> = trainer.members().map(Trainer::weights).collect();
        lock.save(&record, model.as_ref().map(|model| (model, &weights[..])))
    }
}

//! A session among other processes: telling them its progress, and letting go of its runs.

use std::time::{Duration, Instant};

use super::sweep::Kind;
use super::{Checkpointer, Handover, Mode, Session};
use crate::store::runs::{Activity, Request, RunLock};

/// How often a session looks for requests.
const ATTENTION: Duration = Duration::from_millis(250);

impl Session {
    /// Why the session has let go of its run, if it has. All that is left then is to close it.
    pub fn handover(&self) -> Option<Handover> {
        self.handover
    }

    /// Whether it is training towards something that will outlast the process: a saved run or a model.
    pub fn is_worth_finishing(&self) -> bool {
        let is_kept = self.out().is_some() || self.runs.iter().any(|run| run.checkpointer.is_enabled);
        matches!(self.mode, Mode::Training) && self.is_working() && is_kept
    }

    /// Ends the session with its run saved for another process to finish, if anything is left to train.
    pub fn detach(&mut self) {
        if self.handover.is_none() && self.run().trainer.state().is_running() {
            self.handover = Some(Handover::Detached);
        }
    }

    /// Saves the current run even if runs are not being saved, with all else that going on needs.
    pub(super) fn save_for_detaching(&mut self) {
        for place in self.sweep.as_ref().map(|sweep| self.leaders(sweep.first)).unwrap_or_default() {
            self.runs[place].checkpointer.is_enabled = true;
            self.save_run(place, None, None);
        }
        self.run_mut().checkpointer.renew();
        self.save_in_full(true);
    }

    /// Publishes the progress and obeys requests, if that is due. [`Self::step`] calls it, and a session
    /// at rest must too. Returns how soon to call it again, or `None` while no run is saved.
    pub fn attend(&mut self) -> Option<Duration> {
        if self.attended.elapsed() >= ATTENTION && self.handover.is_none() {
            self.attended = Instant::now();
            (0..self.runs.len()).for_each(|place| self.obey_request(place));
            self.publish();
        }
        self.runs.iter().any(|run| run.checkpointer.lock.is_some()).then_some(ATTENTION)
    }

    /// Whether the work under way is this run's. A challenger and a search's trials have no file of their own.
    fn is_active(&self, place: usize) -> bool {
        let stands_for_it = self.sweep.as_ref().is_some_and(|sweep| {
            !matches!(sweep.kind, Kind::List) && self.runs[place].info.number >= sweep.first
        });
        place == self.current || stands_for_it
    }

    fn obey_request(&mut self, place: usize) {
        let is_active = self.is_active(place);
        let is_swept = self.sweep.as_ref().is_some_and(|sweep| self.runs[place].info.number >= sweep.first);
        let checkpointer = &mut self.runs[place].checkpointer;
        match checkpointer.lock.as_ref().and_then(RunLock::request) {
            // A sweep may have moved on from the run that the user saw training.
            Some(Request::Stop) if is_active || is_swept => self.handover = Some(Handover::Stopped),
            Some(Request::TakeOver) if is_active => self.handover = Some(Handover::TakenOver),
            // It was saved when it was set aside. If the user comes back to it, it gets a new name.
            Some(_) => *checkpointer = Checkpointer::new(false),
            None => {}
        }
        self.runs[place].note_name();
    }

    pub(super) fn publish(&mut self) {
        let activity = match self.sweep.as_ref().map(|sweep| &sweep.kind) {
            _ if self.handover.is_some() => Activity::Closing,
            _ if !matches!(self.mode, Mode::Training) || !self.is_working() => Activity::Idle,
            Some(Kind::Search(_)) => Activity::Searching,
            _ => Activity::Training,
        };
        for place in 0..self.runs.len() {
            let is_concerned = self.is_active(place) || activity == Activity::Closing;
            let run = &mut self.runs[place];
            if let Some(lock) = &mut run.checkpointer.lock {
                let state = run.trainer.state();
                let progress = (state.position.shown(), state.settings.iterations);
                lock.publish(if is_concerned { activity } else { Activity::Idle }, Some(progress));
            }
        }
    }
}

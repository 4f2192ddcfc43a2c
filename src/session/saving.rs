//! What a session leaves on disk: its runs, and the models that were asked for.

use std::path::PathBuf;

use super::sweep::Kind;
use super::{Event, Handover, Mode, OutFile, Session, Summary};
use crate::store::runs::SweepRecord;
use crate::store::{ModelFile, backup};
use crate::train::Position;

impl Session {
    /// Saves the current run, with the model that it owes and the sweep that it is part of.
    pub(super) fn save(&mut self) {
        let sweep = self.sweep.as_ref().filter(|sweep| matches!(sweep.kind, Kind::List)).map(|sweep| {
            let leaders = self.leaders(sweep.first).into_iter();
            SweepRecord {
                waiting: sweep.waiting.iter().cloned().collect(),
                leaders: leaders.filter_map(|place| self.runs[place].info.name.clone()).collect(),
            }
        });
        self.save_run(self.current, self.destination(), sweep);
    }

    pub(super) fn save_run(&mut self, place: usize, out: Option<PathBuf>, sweep: Option<SweepRecord>) {
        let saved = self.runs[place].save(out, sweep);
        self.events.extend(saved.map(|saved| saved.map_or_else(Event::SaveFailed, |()| Event::Saved)));
    }

    /// Saves the current run as one that the user has chosen, whose weights stay.
    pub(super) fn save_in_full(&mut self, saves: bool) {
        let checkpointer = &mut self.run_mut().checkpointer;
        checkpointer.is_enabled |= saves;
        checkpointer.pin_weights();
        self.save();
    }

    /// Where the current run's model goes when it finishes. The first run to finish gets the place that
    /// was asked for. A later one may be worse, so it takes a command, unless labels have been corrected.
    fn destination(&self) -> Option<PathBuf> {
        let run = self.run();
        let is_owed = self.written.out.as_ref().is_none_or(|(number, _, corrections)| {
            let is_newer = run.info.number > *number && !run.is_resumed;
            run.info.number == *number || (is_newer && run.info.data.spec.corrections != *corrections)
        });
        run.out.clone().or_else(|| self.options.out.clone().filter(|_| is_owed))
    }

    pub(super) fn write_out(&mut self) {
        let (run, state) = (self.run(), self.run().trainer.state());
        let is_there = self.written_out() == Some((run.info.number, state.position))
            && self.written.threshold == state.settings.threshold;
        if let Some(path) =
            self.destination().filter(|_| state.is_finished() && run.challenger.is_none() && !is_there)
        {
            self.write(path);
        }
    }

    fn written_out(&self) -> Option<(usize, Position)> {
        self.written.out.as_ref().map(|&(number, position, _)| (number, position))
    }

    /// Writes the viewed weights as a model.
    pub(super) fn write(&mut self, path: PathBuf) {
        let (trainer, is_out) = (self.viewed(), self.out() == Some(&path));
        let (state, data) = (trainer.state(), trainer.training().data.clone());
        if state.diverged {
            return self.events.push(Event::Diverged);
        }
        let (position, model) = (state.position, ModelFile::new(trainer.network(), state, &data));
        let iteration = state.kept_iteration().unwrap_or(position.shown());
        let own: Vec<String> = self.written.digests.iter().chain(&self.run().written).cloned().collect();
        let backup::Replacement { digest, backup } = match backup::replace(&model, &path, &own) {
            Ok(replacement) => replacement,
            Err(cause) => return self.events.push(Event::Failed(cause)),
        };
        if is_out {
            self.written.threshold = model.settings.threshold;
            self.written.out = Some((self.run().info.number, position, data.spec.corrections.clone()));
        }
        if is_out || self.run().out.as_ref() == Some(&path) {
            self.run_mut().written = Some(digest.clone());
        }
        self.written.digests.push(digest);
        self.written.backups.extend(backup.clone().map(|backup| (path.clone(), backup)));
        self.events.push(Event::Wrote { path, iteration, is_out, backup });
    }

    /// Saves the current run, and says how things were left and what has happened since the last events.
    pub fn close(mut self) -> (Summary, Vec<Event>) {
        self.mode = Mode::Paused;
        match self.sweep.as_ref().map(|sweep| (&sweep.kind, sweep.first)) {
            // It is saved with its current run, to go on from there.
            Some((Kind::List, _)) => {}
            Some((Kind::Search(_), first)) => {
                self.switch_to(self.leaders(first).first().copied().unwrap_or(self.current));
            }
            _ => self.stop_sweep(),
        }
        // Scoring a large data set takes a while, and a signal may not wait for it.
        if self.run().trainer.training().samples() * self.run().trainer.weights().network.work() >= 1 << 32 {
            self.save();
        }
        self.run_mut().evaluate();
        // The threshold may have moved since the model was written.
        if self.written_out() == Some((self.run().info.number, self.run().trainer.state().position)) {
            self.write_out();
        }
        if self.handover == Some(Handover::Detached) {
            self.save_for_detaching();
        } else {
            self.save();
        }
        let (summary, written) = (Summary::of(self.run_mut()), self.written_out());
        let is_owed = self.destination() == self.options.out;
        let out = self.options.out.map(|path| match written {
            Some(written) if written == (summary.number, summary.state.position) => OutFile::Written(path),
            Some((number, at)) if !is_owed || self.handover.is_none() => {
                OutFile::HoldsAnother(path, number, at.iteration)
            }
            _ => OutFile::NotWritten(path),
        });
        let others = self.runs.iter().filter(|run| run.info.number != summary.number);
        let others = others.filter_map(|run| run.info.name.clone()).collect();
        (
            Summary { out, others, backups: self.written.backups, handover: self.handover, ..summary },
            self.events,
        )
    }
}

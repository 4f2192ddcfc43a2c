//! What follows when a run ends: its challenger, the next run of a sweep, or keeping the winner.

use std::collections::VecDeque;

use super::checkpointer::FIRST_SAVE;
use super::sweep::Kind;
use super::{Checkpointer, Event, Mode, Run, Session, Summary, Sweep};
use crate::train::{Checkpoints, Settings, Trainer};

/// A sweep keeps the weights of this many of its runs, and only the figures and curves of the rest.
const LEADERS: usize = 3;

impl Session {
    /// The current run has finished or diverged, or a search has dropped it.
    pub(super) fn ended(&mut self, is_dropped: bool) {
        self.run_mut().evaluate();
        let run = &mut self.runs[self.current];
        if let Some(challenger) = run.challenger.clone().filter(|_| run.trainer.state().is_finished()) {
            self.sweep = Some(Sweep::new(VecDeque::new(), Kind::Challenge, run.info.number));
            self.begin_next(challenger, false);
            // It is over in a moment, so it does not wait for a paused user.
            self.mode = Mode::Training;
            return;
        }
        let Some(mut sweep) = self.sweep.take() else {
            self.write_out();
            return self.save();
        };
        if matches!(sweep.kind, Kind::Challenge) {
            return self.settle_challenge(sweep.first);
        }
        let ranking = self.ranking(sweep.first);
        let best = ranking.first().copied().unwrap_or(self.current);
        if matches!(sweep.kind, Kind::Search(_)) {
            self.save_leader(best, sweep.first);
        } else {
            self.save_swept(&ranking);
        }
        self.events.push(Event::Swept {
            summary: Box::new(Summary::of(&mut self.runs[self.current])),
            was_dropped: is_dropped,
        });
        let (next, saves) = match &mut sweep.kind {
            Kind::Search(search) if search.is_out_of_time() => (None, false),
            Kind::Search(search) => (
                sweep.waiting.pop_front().or_else(|| search.next(&self.runs[best].trainer.state().settings)),
                false,
            ),
            _ => (sweep.waiting.pop_front(), self.options.saves),
        };
        if let Some(settings) = next {
            let is_long = sweep.started.elapsed() > FIRST_SAVE;
            self.sweep = Some(sweep);
            self.begin_next(settings, saves);
            // However short its runs are, a long sweep always has one that is listed and can be resumed.
            if is_long {
                self.save();
            }
            return;
        }
        self.keep(best, self.options.saves);
    }

    /// The places of the runs from number `first` on that have ended, the best first.
    fn ranking(&self, first: usize) -> Vec<usize> {
        let has_ended = |run: &Run| run.info.number >= first && !run.trainer.state().is_running();
        let mut places: Vec<usize> = (0..self.runs.len()).filter(|&at| has_ended(&self.runs[at])).collect();
        places.sort_by_key(|&place| std::cmp::Reverse(self.runs[place].info.rank_key));
        places
    }

    /// The places of the best runs so far of the sweep that began with run `first`.
    pub(super) fn leaders(&self, first: usize) -> Vec<usize> {
        self.ranking(first).into_iter().take(LEADERS).collect()
    }

    /// None of these runs is the winner yet, so none is saved as owing the model.
    fn save_swept(&mut self, ranking: &[usize]) {
        for (rank, &place) in ranking.iter().enumerate() {
            if rank >= LEADERS {
                self.runs[place].checkpointer.drop_weights();
            }
            self.save_run(place, None, None);
        }
    }

    /// A search makes many runs that nobody asked for, so it has one file, which holds the best so far.
    fn save_leader(&mut self, best: usize, first: usize) {
        let holder = self.runs.iter().position(|run| run.info.number >= first && run.checkpointer.is_enabled);
        if let Some(Ok([old, new])) = holder.map(|holder| self.runs.get_disjoint_mut([holder, best])) {
            std::mem::swap(&mut old.checkpointer, &mut new.checkpointer);
            new.checkpointer.renew();
            old.note_name();
        }
        self.save_run(best, self.options.out.clone(), None);
    }

    fn begin_next(&mut self, settings: Settings, saves: bool) {
        let trainer = self.viewed();
        let changes = if matches!(self.sweep, Some(Sweep { kind: Kind::List, .. })) {
            trainer.state().changes.clone()
        } else {
            Vec::new()
        };
        self.add(
            Run::new(Trainer::new(trainer.training(), settings, changes), Checkpointer::new(saves), None),
            None,
        );
    }

    /// Keeps the challenger if its validation loss is as low as that of the run numbered `first`.
    fn settle_challenge(&mut self, first: usize) {
        let Some(place) = self.runs.iter().position(|run| run.info.number == first) else { return };
        let outcomes = [place, self.current].map(|place| self.runs[place].evaluate());
        let [loss, challenger_loss] =
            outcomes.each_ref().map(|outcome| outcome.validation.map_or(f64::INFINITY, |(_, loss)| loss));
        let state = self.run().trainer.state();
        let won = state.is_finished() && challenger_loss <= loss;

        self.events.push(Event::Challenged { challenger: state.settings.model, won });
        let run = &mut self.runs[place];
        run.challenger = None;
        let (saves, is_saved, out) =
            (run.checkpointer.is_enabled, run.checkpointer.name().is_some(), run.out.take());
        let kept = if won { self.current } else { place };
        self.runs[kept].out = out;
        self.keep(kept, saves);
        // Until the winner is saved, the loser's file is what a kill would leave to go on from.
        if won && is_saved {
            self.save_run(place, None, None);
        }
    }

    /// Makes the winner of a sweep the current run.
    fn keep(&mut self, place: usize, saves: bool) {
        self.switch_to(place);
        self.write_out();
        // Saved anew, it is the run that `resume` takes.
        self.run_mut().checkpointer.renew();
        self.save_in_full(saves);
    }

    /// Ends any sweep. If that was a challenge, its first run becomes the current one again.
    pub(super) fn stop_sweep(&mut self) {
        let first =
            self.sweep.take().filter(|sweep| matches!(sweep.kind, Kind::Challenge)).map(|sweep| sweep.first);
        if let Some(place) = self.runs.iter().position(|run| Some(run.info.number) == first) {
            self.runs.remove(self.current);
            (self.current, self.checkpoints) = (place, Checkpoints::default());
        }
    }
}

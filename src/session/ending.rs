//! What follows when a run ends: its challenger, the next run of a sweep, or keeping the winner.

use std::collections::VecDeque;

use super::sweep::Kind;
use super::{Checkpointer, Event, Mode, Run, Session, Summary, Sweep};
use crate::train::{Checkpoints, Settings, Trainer};

impl Session {
    /// The current run has finished or diverged, or a search has dropped it.
    pub(super) fn ended(&mut self, is_dropped: bool) {
        self.run_mut().evaluate();
        let run = &mut self.runs[self.current];
        if let Some(challenger) = run.challenger.clone().filter(|_| run.trainer.state().is_finished()) {
            self.sweep =
                Some(Sweep { waiting: VecDeque::new(), kind: Kind::Challenge, first: run.info.number });
            self.begin_next(challenger, false);
            // It is over in a moment, so it does not wait for a paused user.
            self.mode = Mode::Training;
            return;
        }
        let Some(mut sweep) = self.sweep.take() else {
            self.save();
            return self.write_out();
        };
        if matches!(sweep.kind, Kind::Challenge) {
            return self.settle_challenge(sweep.first);
        }
        self.save();
        self.events.push(Event::Swept {
            summary: Box::new(Summary::of(&mut self.runs[self.current])),
            was_dropped: is_dropped,
        });
        let is_candidate = |&place: &usize| {
            self.runs[place].info.number >= sweep.first && !self.runs[place].trainer.state().is_running()
        };
        let best = (0..self.runs.len())
            .filter(is_candidate)
            .rev()
            .max_by_key(|&place| self.runs[place].info.rank_key)
            .unwrap_or(self.current);
        // A search makes many runs that nobody asked for, so only its winner is saved.
        let (next, saves) = match &mut sweep.kind {
            Kind::Search(search) if search.is_out_of_time() => (None, false),
            Kind::Search(search) => (
                sweep.waiting.pop_front().or_else(|| search.next(&self.runs[best].trainer.state().settings)),
                false,
            ),
            _ => (sweep.waiting.pop_front(), self.options.saves),
        };
        if let Some(settings) = next {
            self.sweep = Some(sweep);
            return self.begin_next(settings, saves);
        }
        self.keep(best, self.options.saves);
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
        let (run, out) = (&mut self.runs[place], self.options.out.as_deref());
        run.challenger = None;
        if won && run.checkpointer.name().is_some() {
            run.save(out);
        }
        let saves = run.checkpointer.is_enabled;
        self.keep(if won { self.current } else { place }, saves);
    }

    /// Makes the winner of a sweep the current run.
    fn keep(&mut self, place: usize, saves: bool) {
        self.switch_to(place);
        self.run_mut().checkpointer.is_enabled |= saves;
        self.save();
        self.write_out();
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

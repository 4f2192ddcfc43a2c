//! What a session shows of itself to the screen.

use std::sync::Arc;
use std::time::Instant;

use perceptui::train::{Advice, Knob};

use super::snapshot::Cursor;
use super::{Controls, Look, Pace, Session, Snapshot};

impl Session {
    /// The viewed weights, judged. Unless `at_rest`, an older look serves while a new one would
    /// take more than a few percent of the training's time.
    pub(super) fn look(&mut self, at_rest: bool) -> Arc<Look> {
        let mark = self.mark();
        let started = Instant::now();
        if let Some((look, of, next)) = &self.look {
            let is_fresh =
                *of == mark && (look.train.is_some() || !at_rest) && !self.viewed().state().diverged;
            if is_fresh || (!at_rest && of.0 == mark.0 && started < *next) {
                return look.clone();
            }
        }
        let trainer =
            self.rewind.as_mut().map_or(&mut self.runs[self.current].trainer, |rewind| &mut rewind.trainer);
        let data = trainer.course().data.clone();
        let look = Arc::new(if at_rest {
            let outcome = trainer.outcome();
            // The last point of a finished run's curve says as much.
            let test_tally = trainer.state().is_running().then(|| trainer.test_tally()).flatten();
            Look { test_tally, ..Look::new(&data, outcome.network, Some((outcome.train, outcome.test))) }
        } else {
            Look::new(&data, trainer.network(), None)
        });
        let has_spare_time = self.pace != Pace::UNLIMITED
            && !self.schedule.wait(&self.runs[self.current].trainer, self.pace, started).is_zero();
        self.look = Some((
            look.clone(),
            mark,
            Instant::now() + started.elapsed() * if has_spare_time { 6 } else { 40 },
        ));
        look
    }

    pub fn snapshot(&mut self) -> Snapshot {
        let is_working = self.is_working();
        // The first snapshot is made on the screen's thread, so it is a quick one and another follows.
        let is_first = self.look.is_none();
        let look = self.look(!is_working && !is_first);
        let newest = self.rewind.is_none().then_some(&*look);
        self.run().describe(newest);
        let cursor = self.rewind.as_ref().map(|rewind| Cursor {
            iteration: rewind.iteration,
            reached: rewind.trainer.state().position.iteration,
            pass: rewind.trainer.state().last_pass,
        });
        self.has_news = is_first;
        let (state, head) = (self.viewed().state(), self.runs[self.current].trainer.state());
        let advice = Advice::all(head, &look.data, look.train_accuracy(), &look.test.confusion);
        Snapshot {
            commands_obeyed: self.commands_obeyed,
            controls: Controls {
                rate: state.current(Knob::Lr),
                iterations: head.settings.iterations,
                paused: self.paused,
                pace: self.pace,
            },
            runs: self.runs.iter().map(|run| run.info.clone()).collect(),
            current: self.current,
            advice: advice.first().copied().filter(|_| cursor.is_none()),
            look,
            cursor,
            update: self.update.clone(),
            sweep_left: self.sweep.as_ref().map_or(0, |sweep| sweep.waiting.len() + 1),
            is_working,
            out: self.out.as_ref().map(|(path, _)| path.clone()),
            message: self.message.clone(),
            save_failure: self.save_failure.clone(),
        }
    }
}

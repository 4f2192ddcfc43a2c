//! What a session shows of itself to the screen.

use std::sync::Arc;
use std::time::Instant;

use perceptui::train::{Advice, Hyperparameter};

use super::snapshot::Cursor;
use super::{Controls, Evaluation, Pace, Session, Snapshot};

impl Session {
    /// The viewed weights, judged. Unless `at_rest`, an older look serves while a new one would
    /// take more than a few percent of the training's time.
    pub(super) fn evaluation(&mut self, at_rest: bool) -> Arc<Evaluation> {
        let mark = self.mark();
        let started = Instant::now();
        if let Some((evaluation, of, next)) = &self.evaluation {
            let is_fresh =
                *of == mark && (evaluation.train.is_some() || !at_rest) && !self.viewed().state().diverged;
            if is_fresh || (!at_rest && of.0 == mark.0 && started < *next) {
                return evaluation.clone();
            }
        }
        let trainer =
            self.rewind.as_mut().map_or(&mut self.runs[self.current].trainer, |rewind| &mut rewind.trainer);
        let data = trainer.training().data.clone();
        let evaluation = Arc::new(if at_rest {
            let outcome = trainer.outcome();
            // The last point of a finished run's curve says as much.
            let test_stats = trainer.state().is_running().then(|| trainer.test_stats()).flatten();
            Evaluation {
                test_stats,
                ..Evaluation::new(&data, outcome.network, Some((outcome.train, outcome.test)))
            }
        } else {
            Evaluation::new(&data, trainer.network(), None)
        });
        let has_spare_time = self.pace != Pace::UNLIMITED
            && !self.schedule.wait(&self.runs[self.current].trainer, self.pace, started).is_zero();
        self.evaluation = Some((
            evaluation.clone(),
            mark,
            Instant::now() + started.elapsed() * if has_spare_time { 6 } else { 40 },
        ));
        evaluation
    }

    pub fn snapshot(&mut self) -> Snapshot {
        let is_working = self.is_working();
        // The first snapshot is made on the screen's thread, so it is a quick one and another follows.
        let is_first = self.evaluation.is_none();
        let evaluation = self.evaluation(!is_working && !is_first);
        let newest = self.rewind.is_none().then_some(&*evaluation);
        self.run().describe(newest);
        let cursor = self.rewind.as_ref().map(|rewind| Cursor {
            iteration: rewind.iteration,
            reached: rewind.trainer.state().position.iteration,
            pass: rewind.trainer.state().last_pass,
        });
        self.has_news = is_first;
        let (state, head) = (self.viewed().state(), self.runs[self.current].trainer.state());
        let advice =
            Advice::all(head, &evaluation.data, evaluation.train_accuracy(), &evaluation.test.confusion);
        Snapshot {
            commands_obeyed: self.commands_obeyed,
            controls: Controls {
                rate: state.current(Hyperparameter::Lr),
                iterations: head.settings.iterations,
                paused: self.paused,
                pace: self.pace,
            },
            runs: self.runs.iter().map(|run| run.info.clone()).collect(),
            current: self.current,
            advice: advice.first().copied().filter(|_| cursor.is_none()),
            evaluation,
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

//! What a session leaves on disk: its runs, and the models that were asked for.

use std::path::PathBuf;

use super::{Event, Mode, OutFile, Session, Summary};
use crate::store::ModelFile;

impl Session {
    pub(super) fn save(&mut self) {
        let out =
            self.options.out.as_deref().filter(|_| {
                self.written.is_none_or(|(number, _)| number == self.runs[self.current].info.number)
            });
        self.events.extend(
            self.runs[self.current]
                .save(out)
                .map(|saved| saved.map_or_else(Event::SaveFailed, |()| Event::Saved)),
        );
    }

    /// Writes the first run that finishes to the place that was asked for. A later one may be worse, so
    /// it takes a command.
    pub(super) fn write_out(&mut self) {
        let (run, state) = (self.run(), self.run().trainer.state());
        let is_due = self.written.is_none_or(|(number, at)| number == run.info.number && at < state.position);
        if let Some(path) =
            self.options.out.clone().filter(|_| state.is_finished() && run.challenger.is_none() && is_due)
        {
            self.write(path);
        }
    }

    /// Writes the viewed weights as a model.
    pub(super) fn write(&mut self, path: PathBuf) {
        let (trainer, is_out) = (self.viewed(), self.out() == Some(&path));
        let (state, number) = (trainer.state(), self.run().info.number);
        let (position, written) = (
            state.position,
            (!state.diverged)
                .then(|| ModelFile::new(trainer.network(), state, &trainer.training().data).write(&path)),
        );
        if is_out && matches!(written, Some(Ok(()))) {
            self.written = Some((number, position));
        }
        self.events.push(written.map_or(Event::Diverged, |written| {
            written.map_or_else(Event::Failed, |()| Event::Wrote {
                path,
                iteration: position.shown(),
                is_out,
            })
        }));
    }

    /// Saves the current run, and says how things were left and what has happened since the last events.
    pub fn close(mut self) -> (Summary, Vec<Event>) {
        self.mode = Mode::Paused;
        self.stop_sweep();
        // Scoring a large data set takes a while, and a signal may not wait for it.
        if self.run().trainer.training().samples() * self.run().trainer.weights().network.work() < 1 << 32 {
            self.run_mut().evaluate();
        }
        self.save();
        let summary = Summary::of(self.run_mut());
        let out = self.options.out.map(|path| match self.written {
            Some(written) if written == (summary.number, summary.state.position) => OutFile::Written(path),
            Some((number, at)) => OutFile::HoldsAnother(path, number, at.iteration),
            None => OutFile::NotWritten(path),
        });
        let others = self
            .runs
            .iter()
            .filter(|run| run.info.number != summary.number)
            .filter_map(|run| run.checkpointer.name());
        (Summary { out, others: others.map(str::to_owned).collect(), ..summary }, self.events)
    }
}

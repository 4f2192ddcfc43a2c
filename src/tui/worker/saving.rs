//! What a session leaves on disk: its runs, and the models that were asked for.

use std::path::Path;

use perceptui::store::{Model, Summary};
use perceptui::train::Position;

use super::Session;
use super::run::Run;

impl Session {
    pub(super) fn save(&mut self) {
        if let Some(saved) = self.run().save() {
            self.save_failure = saved.err().map(|cause| format!("the run was not saved: {cause}"));
        }
    }

    /// Writes the first run that finishes to the place that `--out` names. A later one may be worse,
    /// so it takes a key.
    pub(super) fn deliver(&mut self) {
        let (state, mark) = (self.viewed().state(), self.mark());
        let is_due = |written: &Option<(usize, Position)>| {
            written.is_none_or(|(number, at)| number == mark.0 && at < mark.1)
        };
        if let Some((path, _)) =
            self.out.clone().filter(|(_, written)| state.is_finished() && is_due(written))
        {
            self.write(&path);
        }
    }

    /// Writes the viewed weights as a model, and says how that went.
    pub(super) fn write(&mut self, path: &Path) {
        let (trainer, mark) = (self.viewed(), self.mark());
        let (state, data) = (trainer.state(), &trainer.training().data);
        if state.diverged {
            return self.notify("a run that diverged is not written: - tries a lower rate");
        }
        let report = format!("wrote {} at iteration {}", path.display(), state.position.shown());
        if let Err(cause) = Model::new(trainer.network(), state, data).write(path) {
            return self.notify(cause.to_string());
        }
        match &mut self.out {
            Some((out, written)) if out == path => *written = Some(mark),
            _ => self.remarks.push(report.clone()),
        }
        self.notify(report);
    }

    /// Saves the current run, and says how things were left.
    pub fn close(mut self) -> (Summary, Vec<String>) {
        self.rewind = None;
        // Before the summary's figures, which take a while on large data.
        self.save();
        self.deliver();
        let Run { trainer, mut checkpointer, info } = self.runs.remove(self.current);
        let mut summary = Summary::conclude(trainer, &mut checkpointer);
        if let Some((path, written)) = self.out {
            let is_current = written == Some((info.number, summary.state.position));
            match written {
                Some((number, at)) if !is_current => self.remarks.push(format!(
                    "{} holds run {number} of this screen, at iteration {}, not the one above",
                    path.display(),
                    at.iteration
                )),
                _ => summary.out = Some((path, is_current)),
            }
        }
        let others: Vec<&str> = self.runs.iter().filter_map(|run| run.checkpointer.name()).collect();
        if !others.is_empty() {
            self.remarks.push(format!("also saved: {}", perceptui::text::some_of(others, 12)));
        }
        (summary, self.remarks)
    }
}

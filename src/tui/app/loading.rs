//! Opening data while the screen goes on.

use std::path::PathBuf;
use std::time::Duration;

use perceptui::Error;
use perceptui::data::{self, Stage};
use perceptui::store::{Checkpointer, corrections};
use perceptui::train::{Trainer, TrainingData};

use super::job::Job;
use super::{App, Experiment, Popup, Prompt};
use crate::tui::RunRequest;
use crate::tui::worker::{Command, Session, Worker};

pub struct Loading {
    pub request: RunRequest,
    /// The experiment that the run will join, if it is not to be a new one.
    joins: Option<usize>,
    /// Whether a sweep is to follow.
    pub(super) sweeps: bool,
    job: Job<Trainer>,
}

impl Loading {
    pub fn stage(&self) -> Option<Stage> {
        self.job.stage()
    }
}

impl App {
    pub(super) fn add_run(&mut self, trainer: Trainer, checkpointer: Checkpointer, out: Option<PathBuf>) {
        let session = Session::new(trainer, checkpointer, out, (self.options.paused, self.options.saves));
        let (worker, first) = Worker::start(session, &self.events, Duration::from_secs(1) / self.options.fps);
        self.experiments.push(Experiment::of_run(worker, first));
    }

    /// Starts to load, in place of anything else that the user had asked for.
    pub(super) fn load(&mut self, request: RunRequest, joins: Option<usize>) {
        self.cancel_loads();
        let own = request.clone();
        let job = Job::start(&self.events, self.options.threads, move |progress| {
            let spec = if own.is_demo { own.spec.clone() } else { corrections::attach(own.spec.clone())? };
            own.start(&TrainingData::new(data::load(&spec, progress)?))
        });
        self.loading.push(Loading { request, joins, sweeps: false, job });
    }

    /// Whether there were any.
    pub(super) fn cancel_loads(&mut self) -> bool {
        self.loading.extract_if(.., |loading| !loading.request.is_demo).count() > 0
    }

    /// Whether any ended.
    pub(super) fn finish_loads(&mut self) -> bool {
        let ended =
            self.loading.iter().enumerate().find_map(|(place, loading)| Some((place, loading.job.result()?)));
        let Some((place, result)) = ended else { return false };
        let Loading { request, joins, sweeps, .. } = self.loading.remove(place);
        match (result, joins.and_then(|place| self.experiments[place].live.as_mut())) {
            (Ok(trainer), Some(live)) => {
                let data = trainer.training().data.clone();
                live.worker.send(Command::Adopt(Box::new(trainer)));
                if sweeps {
                    live.worker.send(Command::Sweep);
                }
                self.notify(
                    data.notes[if data.spec.corrections.is_empty() { 0 } else { data.notes.len() - 1 }]
                        .clone(),
                );
            }
            (Ok(trainer), None) => {
                let notes = trainer.training().data.notes.clone();
                self.add_run(trainer, Checkpointer::new(self.options.saves && !request.is_demo), request.out);
                if !request.is_demo {
                    self.picked = Some(self.experiments.len() - 1);
                    if request.spec.builtin().is_none() && self.popup.is_none() {
                        self.popup = Some(Popup::Notice { title: "What was read", lines: notes });
                    }
                }
            }
            (Err(Error::NeedsLabel { candidates, .. }), _) => {
                self.popup = Some(Popup::Prompt(Prompt::label_column(request, &candidates)));
            }
            (Err(cause), _) => {
                self.popup =
                    Some(Popup::Notice { title: "That did not load", lines: vec![cause.to_string()] });
            }
        }
        self.finish_loads();
        true
    }
}

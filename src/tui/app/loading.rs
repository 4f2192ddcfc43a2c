//! Opening data while the screen goes on.

use std::path::PathBuf;
use std::time::Duration;

use perceptui::Error;
use perceptui::data::{self, Stage};
use perceptui::store::{Keeper, corrections};
use perceptui::train::{Course, Trainer};

use super::job::Job;
use super::{App, Experiment, Popup, Prompt};
use crate::tui::Plan;
use crate::tui::worker::{Command, Session, Worker};

pub struct Loading {
    pub plan: Plan,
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
    pub(super) fn add_run(&mut self, trainer: Trainer, keeper: Keeper, out: Option<PathBuf>) {
        let session = Session::new(trainer, keeper, out, (self.options.paused, self.options.saves));
        let (worker, first) = Worker::start(session, &self.events, Duration::from_secs(1) / self.options.fps);
        self.experiments.push(Experiment::of_run(worker, first));
    }

    /// Starts to load, in place of anything else that the user had asked for.
    pub(super) fn load(&mut self, plan: Plan, joins: Option<usize>) {
        self.cancel_loads();
        let own = plan.clone();
        let job = Job::start(&self.events, self.options.threads, move |progress| {
            let spec = if own.is_demo { own.spec.clone() } else { corrections::attach(own.spec.clone())? };
            own.start(&Course::new(data::load(&spec, progress)?))
        });
        self.loading.push(Loading { plan, joins, sweeps: false, job });
    }

    /// Whether there were any.
    pub(super) fn cancel_loads(&mut self) -> bool {
        self.loading.extract_if(.., |loading| !loading.plan.is_demo).count() > 0
    }

    /// Whether any ended.
    pub(super) fn finish_loads(&mut self) -> bool {
        let ended =
            self.loading.iter().enumerate().find_map(|(place, loading)| Some((place, loading.job.result()?)));
        let Some((place, result)) = ended else { return false };
        let Loading { plan, joins, sweeps, .. } = self.loading.remove(place);
        match (result, joins.and_then(|place| self.experiments[place].live.as_mut())) {
            (Ok(trainer), Some(live)) => {
                let data = trainer.course().data.clone();
                live.worker.send(Command::Adopt(Box::new(trainer)));
                if sweeps {
                    live.worker.send(Command::Sweep);
                }
                self.tell(
                    data.notes[if data.spec.corrections.is_empty() { 0 } else { data.notes.len() - 1 }]
                        .clone(),
                );
            }
            (Ok(trainer), None) => {
                let notes = trainer.course().data.notes.clone();
                self.add_run(trainer, Keeper::new(self.options.saves && !plan.is_demo), plan.out);
                if !plan.is_demo {
                    self.picked = Some(self.experiments.len() - 1);
                    if plan.spec.builtin().is_none() && self.popup.is_none() {
                        self.popup = Some(Popup::Notice { title: "What was read", lines: notes });
                    }
                }
            }
            (Err(Error::NeedsLabel { candidates, .. }), _) => {
                self.popup = Some(Popup::Prompt(Prompt::label_column(plan, &candidates)));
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

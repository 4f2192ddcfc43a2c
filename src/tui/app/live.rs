//! An experiment's worker, its newest snapshot, and the controls that run ahead of both.

use perceptui::ladder;
use perceptui::session::Command;
use perceptui::text::{exact, grouped};
use perceptui::train::{Hyperparameter, MOST_ITERATIONS, Plan, Settings};

use crate::tui::keymap::RunAction;
use crate::tui::worker::{Controls, Request, Snapshot, Worker};

/// The keys go no further, though any rate can be typed.
const RATES: std::ops::RangeInclusive<f64> = 1e-12..=1e38;

pub struct Live {
    pub worker: Worker,
    pub snapshot: Snapshot,
    /// The snapshot's, or the keys' where those are newer.
    pub controls: Controls,
    /// The settings of a run that has been asked for, until a snapshot shows it.
    starting: Option<Settings>,
}

impl Live {
    pub fn new(worker: Worker, snapshot: Snapshot) -> Self {
        Self { worker, controls: snapshot.controls, starting: None, snapshot }
    }

    /// Takes the worker's newest snapshot, if it has one, and gives back the one before.
    pub(super) fn fetch(&mut self) -> Option<Snapshot> {
        let snapshot = self.worker.fetch()?;
        if self.worker.has_answered(&snapshot) {
            (self.controls, self.starting) = (snapshot.controls, None);
        }
        Some(std::mem::replace(&mut self.snapshot, snapshot))
    }

    pub(super) fn settings(&self) -> Settings {
        let latest = self.starting.clone().unwrap_or_else(|| self.snapshot.run().state.current_settings());
        Settings { rate: self.controls.rate, iterations: self.controls.iterations, ..latest }
    }

    /// Whether a new rate would change the run on show, and not start another.
    pub(super) fn is_learning(&self) -> bool {
        self.snapshot.run().state.is_learning() || self.snapshot.cursor.is_some()
    }

    pub(super) fn start(&mut self, plan: Plan) {
        (self.controls.rate, self.controls.iterations) = (plan.settings.rate, plan.settings.iterations);
        self.starting = Some(plan.settings.clone());
        self.worker.send(Command::Start(Box::new(plan)));
    }

    /// The keys that only change a control. Returns what to tell the user.
    pub(super) fn control(&mut self, action: RunAction) -> Option<String> {
        use RunAction::{Iterations, Pace, Pause, Rate, StepIteration, StepUpdate};
        let (state, controls) = (&self.snapshot.run().state, &mut self.controls);
        // An unanswered command may have started another run.
        let has_ended =
            !state.is_running() && self.snapshot.cursor.is_none() && self.worker.has_answered(&self.snapshot);
        let (request, message) = match action {
            Pause | StepIteration | StepUpdate | Iterations(_) if has_ended && state.diverged => {
                return Some("The run has diverged. Press - to start again at a lower rate.".into());
            }
            Pause | StepIteration | StepUpdate if has_ended => {
                return Some("The run has finished. Press ] to carry it on, or r to restart it.".into());
            }
            Pause => {
                controls.paused = !controls.paused;
                (Command::Pause(controls.paused).into(), None)
            }
            StepIteration => (Command::StepIteration.into(), None),
            StepUpdate => (Command::StepUpdate.into(), None),
            Rate(up) => {
                let rate = ladder::step(controls.rate, up);
                if !RATES.contains(&rate) && (rate > *RATES.end()) == up {
                    return Some(format!("Rate {} is as far as the keys go.", exact(controls.rate)));
                }
                controls.rate = rate;
                (Command::Change(Hyperparameter::Lr, rate).into(), None)
            }
            Iterations(up) => {
                let least = if self.starting.is_some() { 1 } else { state.position.shown().max(1) };
                let iterations = (ladder::step(controls.iterations as f64, up) as u64)
                    .clamp(least, MOST_ITERATIONS.max(least));
                if iterations == controls.iterations {
                    return Some(format!(
                        "The count cannot go {} {}.",
                        if up { "above" } else { "below" },
                        grouped(iterations)
                    ));
                }
                controls.iterations = iterations;
                (
                    Command::Iterations(iterations).into(),
                    Some(format!("The run now ends at iteration {}.", grouped(iterations))),
                )
            }
            Pace(up) => {
                controls.pace = controls.pace.step(up);
                (Request::Pace(controls.pace), Some(format!("Speed {}", controls.pace)))
            }
            _ => return None,
        };
        controls.paused |= matches!(action, StepIteration | StepUpdate);
        self.worker.send(request);
        message
    }
}

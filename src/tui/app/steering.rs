//! The keys that steer a run, and those of the Dashboard, Network and Runs.

use perceptui::data::DataSpec;
use perceptui::data::picture::Features;
use perceptui::ladder;
use perceptui::text::{exact, grouped};
use perceptui::train::{Hyperparameter, MOST_ITERATIONS, Overrides, Settings};

use super::{App, Form, Live, Popup, Prompt, geometry};
use crate::tui::RunRequest;
use crate::tui::keymap::{Action, Move, RunAction, View};
use crate::tui::worker::Command;

/// The keys go no further, though any rate can be typed.
const RATES: std::ops::RangeInclusive<f64> = 1e-12..=1e38;

impl Live {
    fn settings(&self) -> Settings {
        let Self { snapshot, controls, .. } = self;
        let latest = self.starting.clone().unwrap_or_else(|| snapshot.run().state.current_settings());
        Settings { rate: controls.rate, iterations: controls.iterations, ..latest }
    }

    /// The keys that only change a control. Returns what to tell the user.
    fn control(&mut self, steer: RunAction) -> Option<String> {
        let state = &self.snapshot.run().state;
        let controls = &mut self.controls;
        // An unanswered command may have started another run.
        let has_ended =
            !state.is_running() && self.snapshot.cursor.is_none() && self.worker.has_answered(&self.snapshot);
        let (command, message) = match steer {
            RunAction::Pause
            | RunAction::StepIteration
            | RunAction::StepUpdate
            | RunAction::Iterations(_)
                if has_ended && state.diverged =>
            {
                return Some("the run has diverged: - starts again at a lower rate".into());
            }
            RunAction::Pause | RunAction::StepIteration | RunAction::StepUpdate if has_ended => {
                return Some("the run has finished: ] carries it on, r restarts it".into());
            }
            RunAction::Pause => {
                controls.paused = !controls.paused;
                (Command::Pause(controls.paused), None)
            }
            RunAction::StepIteration => (Command::StepIteration, None),
            RunAction::StepUpdate => (Command::StepUpdate, None),
            RunAction::Rate(up) => {
                let rate = ladder::step(controls.rate, up);
                if !RATES.contains(&rate) && (rate > *RATES.end()) == up {
                    return Some(format!("rate {} is as far as the keys go", exact(controls.rate)));
                }
                controls.rate = rate;
                (Command::Turn(Hyperparameter::Lr, rate), None)
            }
            RunAction::Iterations(up) => {
                let least = if self.starting.is_some() { 1 } else { state.position.shown().max(1) };
                let iterations = (ladder::step(controls.iterations as f64, up) as u64)
                    .clamp(least, MOST_ITERATIONS.max(least));
                if iterations == controls.iterations {
                    return Some(format!(
                        "the count cannot go {} {}",
                        if up { "above" } else { "below" },
                        grouped(iterations)
                    ));
                }
                controls.iterations = iterations;
                (
                    Command::Iterations(iterations),
                    Some(format!("the run ends at iteration {}", grouped(iterations))),
                )
            }
            RunAction::Pace(up) => {
                controls.pace = controls.pace.step(up);
                (Command::Pace(controls.pace), Some(format!("speed {}", controls.pace)))
            }
            _ => return None,
        };
        controls.paused |= matches!(steer, RunAction::StepIteration | RunAction::StepUpdate);
        self.worker.send(command);
        message
    }
}

impl App {
    pub(super) fn live(&mut self) -> Option<&mut Live> {
        self.experiment_mut()?.live.as_mut()
    }

    pub(super) fn send(&mut self, command: Command) {
        if let Some(live) = self.live() {
            live.worker.send(command);
        }
    }

    pub(super) fn steer(&mut self, steer: RunAction) {
        let Some(experiment) = self.experiment() else { return };
        let Some(live) = &experiment.live else {
            return self.notify("this is a saved model: d opens data to train on");
        };
        let (settings, data) = (live.settings(), experiment.evaluation.data.clone());
        let (is_sweeping, is_learning) = (
            live.snapshot.sweep_left > 0,
            live.snapshot.run().state.is_learning() || live.snapshot.cursor.is_some(),
        );
        let has_edits = experiment.review.has_edits();
        match steer {
            RunAction::Restart => {
                self.start((&settings).into(), &data.spec);
                self.notify("restarted from the first weights");
            }
            RunAction::NextModel => self.start(settings.usual_for(settings.model.next()), &data.spec),
            RunAction::Rate(up) if has_edits && !is_learning => {
                self.start(
                    Overrides { rate: Some(ladder::step(settings.rate, up)), ..(&settings).into() },
                    &data.spec,
                );
            }
            RunAction::Settings => self.popup = Some(Popup::Form(Box::new(Form::new(settings, data)))),
            RunAction::Sweep => {
                if has_edits && !is_sweeping {
                    self.start((&settings).into(), &data.spec);
                    self.loading.iter_mut().for_each(|loading| loading.sweeps = true);
                } else {
                    self.send(Command::Sweep);
                }
                self.picked = Some(self.shown());
                self.view = View::Runs;
            }
            RunAction::Pretrained if !data.has_files() => {
                self.notify("pretrained features are for photos: d opens a folder of them");
            }
            RunAction::Pretrained => {
                let features = if data.is_raw_photos() { Features::Mobilenet } else { Features::Pixels };
                self.start(settings.usual_for(settings.model), &data.spec.with_features(features));
            }
            RunAction::Write => {
                if self.view == View::Runs {
                    self.choose_marked_run();
                }
                let asked_for =
                    self.live().and_then(|live| Some(live.snapshot.out.as_ref()?.display().to_string()));
                self.popup = Some(Popup::Prompt(Prompt::write(
                    asked_for.unwrap_or(format!("{}.safetensors", data.name)),
                )));
            }
            _ => {
                if let Some(message) = self.live().and_then(|live| live.control(steer)) {
                    self.notify(message);
                }
            }
        }
        // Only the dashboard shows the controls, so elsewhere a key must say what it did.
        let is_unseen = self.view != View::Dashboard
            && self.message.is_none()
            && self.popup.is_none()
            && steer != RunAction::Sweep;
        if let Some(live) = self.live().filter(|_| is_unseen) {
            let activity = match steer {
                RunAction::StepIteration => "one iteration on",
                _ if live.controls.paused => "paused",
                _ => "training",
            };
            let message =
                format!("{} · rate {} · {activity}", live.settings().model, exact(live.controls.rate));
            self.notify(message);
        }
    }

    /// Starts a new run, loading the data again if it or its labels have changed.
    pub(super) fn start(&mut self, overrides: Overrides, spec: &DataSpec) {
        let Some(experiment) = self.experiment() else { return };
        let data = &experiment.evaluation.data;
        if *spec != data.spec || experiment.review.has_edits() {
            return self.load(
                RunRequest { spec: spec.clone(), overrides, ..RunRequest::default() },
                Some(self.shown()),
            );
        }
        match overrides.resolve(data) {
            Ok(settings) => {
                if let Some(live) = self.live() {
                    (live.controls.rate, live.controls.iterations) = (settings.rate, settings.iterations);
                    live.starting = Some(settings.clone());
                }
                self.send(Command::Start(settings));
            }
            Err(cause) => self.notify(cause.to_string()),
        }
    }

    /// Applies the form: to the run itself where that can be done, else as a new run.
    pub(super) fn apply(&mut self, overrides: Overrides, spec: &DataSpec) {
        let is_same_data = self
            .experiment()
            .is_some_and(|each| *spec == each.evaluation.data.spec && !each.review.has_edits());
        let Some(live) = self.live() else { return };
        let (now, state) = (Overrides::from(&live.settings()), &live.snapshot.run().state);
        let is_same_model = is_same_data
            && Overrides { rate: now.rate, l2: now.l2, iterations: now.iterations, ..overrides.clone() }
                == now;
        let can_go_on = overrides.iterations >= Some(state.position.shown()) && !state.diverged;
        let only_lengthens = (overrides.rate, overrides.l2) == (now.rate, now.l2);
        if overrides == now && is_same_data {
            return self.notify("nothing was changed");
        }
        if !(is_same_model
            && can_go_on
            && (only_lengthens || state.is_learning() || live.snapshot.cursor.is_some()))
        {
            return self.start(overrides, spec);
        }
        let turns =
            [(Hyperparameter::Lr, overrides.rate, now.rate), (Hyperparameter::L2, overrides.l2, now.l2)];
        let turns = turns
            .into_iter()
            .filter_map(|(knob, new, old)| Some(Command::Turn(knob, new.filter(|_| new != old)?)));
        let lengthening =
            overrides.iterations.filter(|_| overrides.iterations != now.iterations).map(Command::Iterations);
        turns.chain(lengthening).for_each(|command| live.worker.send(command));
    }

    pub(super) fn act_on_dashboard(&mut self, action: Action) {
        let Some(experiment) = self.experiment_mut() else { return };
        let is_rewound = experiment.live.as_ref().is_some_and(|live| live.snapshot.cursor.is_some());
        match (action, &mut experiment.projection) {
            (Action::Probe | Action::Back, Some(projection)) if projection.probe.is_some() => {
                projection.probe = None
            }
            (Action::Probe, Some(projection)) => projection.open_probe(),
            (Action::Move(step), Some(projection)) if projection.probe.is_some() => {
                projection.move_probe(step)
            }
            (Action::Enter, Some(projection)) => self.popup = Some(Popup::Prompt(Prompt::probe(projection))),
            (Action::NextColumn(axis), Some(projection)) => projection.next_column(axis),
            (Action::Probe | Action::NextColumn(_), None) => {
                self.notify("that is for the scatter, which needs a table with two numeric columns");
            }
            (Action::Move(_), _) if experiment.live.is_none() => {
                self.notify("this is a saved model: it has no past to go back to");
            }
            (Action::Move(step), _) => self.send(Command::Seek { forward: step == Move::Right }),
            (Action::Back, _) if is_rewound => self.send(Command::LeaveRewind),
            _ => self.go_home(),
        }
    }

    pub(super) fn act_in_network(&mut self, action: Action) {
        let area = self.screen.area;
        let (Action::Move(step), Some(experiment)) = (action, self.experiment_mut()) else {
            return self.go_home();
        };
        let pages = geometry::network_pages(area, experiment);
        let before = experiment.network_page.min(pages - 1);
        experiment.network_page = step.apply(before, pages, (1, 1));
        if experiment.network_page == before {
            self.notify("there are no more units that way");
        }
    }

    pub(super) fn act_in_runs(&mut self, action: Action) {
        let Some(experiment) = self.experiment_mut() else { return };
        let place = experiment.marked_place();
        match (action, &experiment.live) {
            (Action::Move(step), Some(Live { snapshot, .. })) => {
                let next = step.apply(place, snapshot.runs.len(), (1, 10));
                experiment.marked_run = Some(snapshot.runs[next].number);
                if next == place {
                    self.notify("there are no more runs that way: S sweeps the rate, m tries another model");
                }
            }
            (Action::Enter, Some(Live { snapshot, .. })) => {
                let (number, is_running) =
                    (snapshot.runs[place].number, snapshot.runs[place].state.is_running());
                self.choose_marked_run();
                self.send(Command::Pause(false));
                let more = if is_running { "it goes on" } else { "] carries it on" };
                self.notify(format!("run {number} is chosen: {more}, 2 reviews it, w writes it"));
            }
            _ => self.go_home(),
        }
    }

    fn choose_marked_run(&mut self) {
        self.picked = Some(self.shown());
        if let Some(number) = self.experiment().and_then(|each| each.marked_run) {
            self.send(Command::Choose(number));
        }
    }
}

//! The keys that steer a run, and those of the Dashboard, Network and Runs.

use perceptui::data::DataSpec;
use perceptui::data::picture::Features;
use perceptui::ladder;
use perceptui::text::{exact, grouped};
use perceptui::train::{Choices, Knob, MOST_ITERATIONS, Settings};

use super::{App, Form, Live, Popup, Prompt, geometry};
use crate::tui::Plan;
use crate::tui::keymap::{Action, Move, Steer, View};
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
    fn control(&mut self, steer: Steer) -> Option<String> {
        let state = &self.snapshot.run().state;
        let controls = &mut self.controls;
        // An unanswered command may have started another run.
        let has_ended =
            !state.is_running() && self.snapshot.cursor.is_none() && self.worker.has_answered(&self.snapshot);
        let (command, message) = match steer {
            Steer::Pause | Steer::StepIteration | Steer::StepUpdate | Steer::Iterations(_)
                if has_ended && state.diverged =>
            {
                return Some("the run has diverged: - starts again at a lower rate".into());
            }
            Steer::Pause | Steer::StepIteration | Steer::StepUpdate if has_ended => {
                return Some("the run has finished: ] carries it on, r restarts it".into());
            }
            Steer::Pause => {
                controls.paused = !controls.paused;
                (Command::Pause(controls.paused), None)
            }
            Steer::StepIteration => (Command::StepIteration, None),
            Steer::StepUpdate => (Command::StepUpdate, None),
            Steer::Rate(up) => {
                let rate = ladder::step(controls.rate, up);
                if !RATES.contains(&rate) && (rate > *RATES.end()) == up {
                    return Some(format!("rate {} is as far as the keys go", exact(controls.rate)));
                }
                controls.rate = rate;
                (Command::Turn(Knob::Lr, rate), None)
            }
            Steer::Iterations(up) => {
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
            Steer::Pace(up) => {
                controls.pace = controls.pace.step(up);
                (Command::Pace(controls.pace), Some(format!("speed {}", controls.pace)))
            }
            _ => return None,
        };
        controls.paused |= matches!(steer, Steer::StepIteration | Steer::StepUpdate);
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

    pub(super) fn steer(&mut self, steer: Steer) {
        let Some(experiment) = self.experiment() else { return };
        let Some(live) = &experiment.live else {
            return self.tell("this is a saved model: d opens data to train on");
        };
        let (settings, data) = (live.settings(), experiment.look.data.clone());
        let (is_sweeping, is_learning) = (
            live.snapshot.sweep_left > 0,
            live.snapshot.run().state.is_learning() || live.snapshot.cursor.is_some(),
        );
        let has_edits = experiment.review.has_edits();
        match steer {
            Steer::Restart => {
                self.start((&settings).into(), &data.spec);
                self.tell("restarted from the first weights");
            }
            Steer::NextModel => self.start(settings.usual_for(settings.model.next()), &data.spec),
            Steer::Rate(up) if has_edits && !is_learning => {
                self.start(
                    Choices { rate: Some(ladder::step(settings.rate, up)), ..(&settings).into() },
                    &data.spec,
                );
            }
            Steer::Settings => self.popup = Some(Popup::Form(Box::new(Form::new(settings, data)))),
            Steer::Sweep => {
                if has_edits && !is_sweeping {
                    self.start((&settings).into(), &data.spec);
                    self.loading.iter_mut().for_each(|loading| loading.sweeps = true);
                } else {
                    self.send(Command::Sweep);
                }
                self.picked = Some(self.shown());
                self.view = View::Runs;
            }
            Steer::Pretrained if !data.has_files() => {
                self.tell("pretrained features are for photos: d opens a folder of them");
            }
            Steer::Pretrained => {
                let features = if data.is_raw_photos() { Features::Mobilenet } else { Features::Pixels };
                self.start(settings.usual_for(settings.model), &data.spec.with_features(features));
            }
            Steer::Write => {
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
                    self.tell(message);
                }
            }
        }
        // Only the dashboard shows the controls, so elsewhere a key must say what it did.
        let is_unseen = self.view != View::Dashboard
            && self.message.is_none()
            && self.popup.is_none()
            && steer != Steer::Sweep;
        if let Some(live) = self.live().filter(|_| is_unseen) {
            let activity = match steer {
                Steer::StepIteration => "one iteration on",
                _ if live.controls.paused => "paused",
                _ => "training",
            };
            let message =
                format!("{} · rate {} · {activity}", live.settings().model, exact(live.controls.rate));
            self.tell(message);
        }
    }

    /// Starts a new run, loading the data again if it or its labels have changed.
    pub(super) fn start(&mut self, choices: Choices, spec: &DataSpec) {
        let Some(experiment) = self.experiment() else { return };
        let data = &experiment.look.data;
        if *spec != data.spec || experiment.review.has_edits() {
            return self.load(Plan { spec: spec.clone(), choices, ..Plan::default() }, Some(self.shown()));
        }
        match choices.resolve(data) {
            Ok(settings) => {
                if let Some(live) = self.live() {
                    (live.controls.rate, live.controls.iterations) = (settings.rate, settings.iterations);
                    live.starting = Some(settings.clone());
                }
                self.send(Command::Start(settings));
            }
            Err(cause) => self.tell(cause.to_string()),
        }
    }

    /// Applies the form: to the run itself where that can be done, else as a new run.
    pub(super) fn apply(&mut self, choices: Choices, spec: &DataSpec) {
        let is_same_data =
            self.experiment().is_some_and(|each| *spec == each.look.data.spec && !each.review.has_edits());
        let Some(live) = self.live() else { return };
        let (now, state) = (Choices::from(&live.settings()), &live.snapshot.run().state);
        let is_same_model = is_same_data
            && Choices { rate: now.rate, l2: now.l2, iterations: now.iterations, ..choices.clone() } == now;
        let can_go_on = choices.iterations >= Some(state.position.shown()) && !state.diverged;
        let only_lengthens = (choices.rate, choices.l2) == (now.rate, now.l2);
        if choices == now && is_same_data {
            return self.tell("nothing was changed");
        }
        if !(is_same_model
            && can_go_on
            && (only_lengthens || state.is_learning() || live.snapshot.cursor.is_some()))
        {
            return self.start(choices, spec);
        }
        let turns = [(Knob::Lr, choices.rate, now.rate), (Knob::L2, choices.l2, now.l2)];
        let turns = turns
            .into_iter()
            .filter_map(|(knob, new, old)| Some(Command::Turn(knob, new.filter(|_| new != old)?)));
        let lengthening =
            choices.iterations.filter(|_| choices.iterations != now.iterations).map(Command::Iterations);
        turns.chain(lengthening).for_each(|command| live.worker.send(command));
    }

    pub(super) fn act_on_dashboard(&mut self, action: Action) {
        let Some(experiment) = self.experiment_mut() else { return };
        let is_rewound = experiment.live.as_ref().is_some_and(|live| live.snapshot.cursor.is_some());
        match (action, &mut experiment.plane) {
            (Action::Probe | Action::Back, Some(plane)) if plane.probe.is_some() => plane.probe = None,
            (Action::Probe, Some(plane)) => plane.open_probe(),
            (Action::Move(step), Some(plane)) if plane.probe.is_some() => plane.move_probe(step),
            (Action::Enter, Some(plane)) => self.popup = Some(Popup::Prompt(Prompt::probe(plane))),
            (Action::NextColumn(axis), Some(plane)) => plane.next_column(axis),
            (Action::Probe | Action::NextColumn(_), None) => {
                self.tell("that is for the scatter, which needs a table with two numeric columns");
            }
            (Action::Move(_), _) if experiment.live.is_none() => {
                self.tell("this is a saved model: it has no past to go back to");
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
            self.tell("there are no more units that way");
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
                    self.tell("there are no more runs that way: S sweeps the rate, m tries another model");
                }
            }
            (Action::Enter, Some(Live { snapshot, .. })) => {
                let (number, is_running) =
                    (snapshot.runs[place].number, snapshot.runs[place].state.is_running());
                self.choose_marked_run();
                self.send(Command::Pause(false));
                let more = if is_running { "it goes on" } else { "] carries it on" };
                self.tell(format!("run {number} is chosen: {more}, 2 reviews it, w writes it"));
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

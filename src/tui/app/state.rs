//! The app: its experiments, the view on show, and whatever lies over that.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use perceptui::Error;
use perceptui::session::{Command, Run, Session, SessionOptions};
use strum::VariantArray;

use super::effect::Effect;
use super::gallery::Gallery;
use super::leaving::{self, Leaving};
use super::loading::{Loader, Loading};
use super::popup::Reply;
use super::prompt::Answer;
use super::recorder::Recorder;
use super::{Experiment, Popup, Prompt, review_keys, steering};
use crate::tui::event::Events;
use crate::tui::keymap::{self, Action, RunAction, Scope, View};
use crate::tui::terminal::Screen;
use crate::tui::worker::{Driver, Request, Worker};
use crate::tui::{Exit, Options, Start};
use crate::wording;

/// How long a message stays while the screen is changing anyway. An idle screen is left alone.
const MESSAGE_TIME: Duration = Duration::from_secs(4);

/// How every experiment's plots are drawn.
#[derive(Default)]
pub struct PlotOptions {
    pub log_scale: bool,
    pub shows_test_points: bool,
    pub has_bold_points: bool,
}

pub struct App {
    pub screen: Screen,
    pub view: View,
    pub experiments: Vec<Experiment>,
    pub popup: Option<Popup>,
    pub loader: Loader,
    pub gallery: Gallery,
    pub plots: PlotOptions,
    pub wants_to_quit: bool,
    /// The experiment that the user has picked, if they have.
    picked: Option<usize>,
    message: Option<(String, Instant)>,
    leaving: Leaving,
    recorder: Recorder,
    events: Events,
    options: Options,
}

impl App {
    pub fn new(events: Events, options: &Options, starts: Vec<Start>) -> Self {
        let recorder = Recorder::start(&events, options.corrections.clone());
        let mut app = Self {
            screen: Screen::default(),
            view: View::Dashboard,
            experiments: Vec::new(),
            popup: None,
            loader: Loader::new(&events, options, &recorder),
            gallery: Gallery::new(&events),
            plots: PlotOptions::default(),
            wants_to_quit: false,
            picked: None,
            message: None,
            leaving: Leaving::default(),
            recorder,
            events,
            options: options.clone(),
        };
        for start in starts {
            match start {
                Start::Run { run, out } => app.add_run(*run, out),
                Start::Load(request) => app.loader.load(request, None, false),
                Start::Ask(request, candidates) => {
                    app.popup = Some(Popup::prompt(Prompt::label_column(request, &candidates)));
                }
                Start::Review { model, data, labelling } => {
                    app.experiments.push(Experiment::of_model(*model, *data, &app.recorder, labelling));
                    app.view = View::Review;
                }
            }
        }
        app
    }

    fn add_run(&mut self, run: Run, out: Option<PathBuf>) {
        let session =
            Session::new(run, None, SessionOptions { saves: self.options.saves, out, report_every: None });
        let driver = Driver::new(session, self.options.paused);
        let (mut worker, first) =
            Worker::start(driver, &self.events, Duration::from_secs(1) / self.options.fps);
        if self.leaving.is_unattended {
            worker.send(Request::CarryOn);
        }
        self.experiments.push(Experiment::of_run(worker, first, &self.recorder));
    }

    /// The place of the experiment on show: the picked one, or else the first that suits the view.
    pub fn shown(&self) -> usize {
        let suits = |each: &Experiment| {
            self.view != View::Review || each.evaluation.data.schema.picture_format().is_some()
        };
        self.picked.or_else(|| self.experiments.iter().position(suits)).unwrap_or(0)
    }

    pub fn experiment(&self) -> Option<&Experiment> {
        self.experiments.get(self.shown())
    }

    /// The views that have something to show of this experiment.
    pub fn views(&self) -> &'static [View] {
        let has_threshold = self.experiment().is_some_and(|each| each.evaluation.ranking.is_some());
        &View::VARIANTS[..if has_threshold || self.view == View::Threshold { 5 } else { 4 }]
    }

    pub fn message(&self) -> Option<&str> {
        self.message.as_ref().map(|(text, _)| text.as_str())
    }

    fn notify(&mut self, text: impl Into<String>) {
        self.message = Some((text.into(), Instant::now()));
    }

    pub fn scope(&self) -> Scope {
        let has_probe = self.experiment().is_some_and(|each| each.dashboard.has_probe());
        if self.view == View::Dashboard && has_probe { Scope::Probe } else { Scope::In(self.view) }
    }

    /// Whether the run on show has come to rest, so that no further frame will follow by itself.
    pub fn is_at_rest(&self) -> bool {
        let live = self.experiment().and_then(|each| each.live.as_ref());
        !self.is_waiting() && live.is_none_or(|live| !live.snapshot.is_working)
    }

    /// Whether a progress bar is on show.
    pub fn is_waiting(&self) -> bool {
        let is_judging =
            self.view == View::Review && self.experiment().is_some_and(|each| each.review.judging.is_some());
        is_judging || self.loader.awaited().is_some()
    }

    /// Takes in what workers and jobs have left. Returns whether the screen may have changed.
    pub fn refresh(&mut self) -> bool {
        let mut has_changed = false;
        while let Some((loading, result)) = self.loader.take_finished() {
            self.take_in(loading, result);
            has_changed = true;
        }
        let (shown, mut messages) = (self.shown(), self.recorder.take_failures());
        for (place, experiment) in self.experiments.iter_mut().enumerate() {
            has_changed |= experiment.refresh(&self.recorder, &mut messages) && place == shown;
        }
        let retired =
            self.leaving.retire(&mut self.experiments, self.loader.awaited().and_then(|each| each.joins));
        self.wants_to_quit |= !retired.is_empty() && self.is_done();
        messages.extend(retired);
        if let Some((experiment, runs)) = self
            .experiments
            .get_mut(shown)
            .filter(|_| self.view == View::Runs)
            .zip(self.options.runs.as_ref())
        {
            has_changed |= experiment.runs.list(runs, &experiment.evaluation.data, &self.events);
        }
        if has_changed {
            self.message.take_if(|(_, since)| since.elapsed() > MESSAGE_TIME);
        }
        if let Some(message) = messages.pop() {
            self.notify(message);
            has_changed = true;
        }
        let workers = (&self.events, self.options.threads);
        if let Some(experiment) = self.experiments.get_mut(shown) {
            has_changed |= experiment.prepare(self.view, &self.screen, &mut self.gallery, workers);
        }
        for (place, experiment) in self.experiments.iter_mut().enumerate() {
            let view = (place == shown && !self.leaving.is_unattended).then_some(self.view);
            has_changed |= experiment.explain(view, workers);
        }
        has_changed
    }

    fn take_in(&mut self, Loading { request, joins, sweeps, .. }: Loading, result: perceptui::Result<Run>) {
        match (result, joins.and_then(|place| self.experiments[place].live.as_mut())) {
            (Ok(run), Some(live)) => {
                let data = run.info.data.clone();
                live.worker.send(Command::Adopt(Box::new(run)));
                if sweeps {
                    live.worker.send(Command::Sweep);
                }
                let note =
                    if data.spec.corrections.is_empty() { data.notes.first() } else { data.notes.last() };
                let opened = request.saved.map(|name| format!("Opened {name} as the current run."));
                self.notify(opened.or(note.map(wording::note)).unwrap_or_default());
            }
            (Ok(run), None) => {
                let notes = Popup::notes(&run.info.data);
                self.add_run(run, request.out);
                if !request.is_demo {
                    self.picked = Some(self.experiments.len() - 1);
                    if request.spec.builtin().is_none() && self.popup.is_none() {
                        self.popup = Some(notes);
                    }
                }
            }
            (Err(Error::NeedsLabel { candidates, .. }), _) => {
                self.popup = Some(Popup::prompt(Prompt::label_column(request, &candidates)));
            }
            (Err(cause), _) => {
                self.popup = Some(Popup::Notice {
                    title: "That did not load",
                    lines: vec![wording::error(&cause)],
                    scroll: 0,
                });
            }
        }
    }

    pub fn press(&mut self, key: KeyEvent) {
        // Keys can come faster than frames, and each must see what the last one did.
        self.refresh();
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        self.message = None;
        if is_control && key.code == KeyCode::Char('c') {
            self.wants_to_quit = true;
        } else if let Some(popup) = self.popup.take() {
            let shown = self.shown();
            match popup.press(
                key,
                self.screen.area,
                self.experiments.get(shown).map(|each| (&*each.evaluation.data, each.review.shows_training)),
            ) {
                Reply::Stay(popup) => self.popup = Some(popup),
                Reply::Close => {}
                Reply::PassOn => self.press(key),
                Reply::Answer(answer) => self.answer(answer),
            }
        } else if let Some(action) = keymap::action(key.code, self.scope()).filter(|_| !is_control) {
            self.act(action);
        } else {
            self.notify("That key does nothing here. Press ? for the keys.");
        }
    }

    fn answer(&mut self, answer: Answer) {
        let shown = self.shown();
        let effect = match (answer, self.experiments.get_mut(shown)) {
            (Answer::Load(request), _) => {
                self.view = View::Dashboard;
                return self.loader.load(*request, None, false);
            }
            (Answer::Keep(path), _) => return self.notify(format!("Left {} as it is.", path.display())),
            (_, None) => return,
            (Answer::Settings(chosen), Some(experiment)) => steering::apply(experiment, chosen.0, &chosen.1),
            (Answer::Label(sample, label), Some(Experiment { review, evaluation, live, .. })) => {
                review_keys::relabel(review, &evaluation.data, (sample, Some(&label)), live.is_some())
            }
            (Answer::GoTo(place), Some(Experiment { review, evaluation, .. })) => {
                return review.go_to(evaluation, place);
            }
            (Answer::Write(path), Some(experiment)) => {
                return experiment
                    .live
                    .iter_mut()
                    .for_each(|live| live.worker.send(Command::Write(path.clone())));
            }
            (Answer::Probe(point), Some(experiment)) => {
                return experiment
                    .dashboard
                    .projection
                    .iter_mut()
                    .for_each(|projection| projection.probe = Some(point));
            }
        };
        self.apply(effect);
    }

    fn act(&mut self, action: Action) {
        let (shown, count) = (self.shown(), self.experiments.len());
        match action {
            Action::Quit => self.wants_to_quit = true,
            Action::Detach if self.loader.awaited().is_some() => {
                self.notify("The data is still loading. Press D once it trains, or esc to cancel.");
            }
            Action::Detach => match leaving::detach(&mut self.experiments, shown) {
                Ok(()) => self.wants_to_quit = true,
                Err(problem) => self.notify(problem),
            },
            Action::Help => self.popup = Some(Popup::Help { scroll: 0 }),
            Action::OpenData => self.popup = Some(Popup::prompt(Prompt::data())),
            Action::Show(view) if view == self.view => self.notify(format!("This is the {view} view.")),
            Action::Show(view) if !self.views().contains(&view) => {
                self.notify("A threshold needs two classes and a model that gives probabilities.");
            }
            Action::Show(view) => self.show(view),
            Action::NextView(forward) => {
                let count = self.views().len();
                self.show(View::VARIANTS[(self.view as usize + if forward { 1 } else { count - 1 }) % count]);
            }
            Action::Back if self.loader.awaited().is_some() => self.apply(Effect::CancelLoading),
            _ if count == 0 => self.notify("There is no data yet. Press d to open some."),
            Action::NextExperiment if count == 1 => {
                self.notify("This is the only experiment. Press d to open another.");
            }
            Action::NextExperiment => self.picked = Some((shown + 1) % count),
            Action::Notes => self.popup = Some(Popup::notes(&self.experiments[shown].evaluation.data)),
            Action::TestPoints | Action::BoldPoints if self.experiments[shown].dashboard.show_scatter() => {
                self.plots.shows_test_points ^= action == Action::TestPoints;
                self.plots.has_bold_points ^= action == Action::BoldPoints;
            }
            Action::LogScale => self.plots.log_scale = !self.plots.log_scale,
            _ => {
                let experiment = &mut self.experiments[shown];
                let effect = match action {
                    Action::Run(action) => {
                        steering::press(experiment, action, self.view, self.loader.awaited_features(shown))
                    }
                    _ => experiment.press(action, self.view, &self.screen),
                };
                let is_sweep = action == Action::Run(RunAction::Sweep) && experiment.live.is_some();
                if is_sweep
                    || (self.view == View::Runs
                        && matches!(action, Action::Enter | Action::Run(RunAction::Write)))
                {
                    (self.picked, self.view) = (Some(shown), View::Runs);
                }
                self.apply(effect);
            }
        }
    }

    fn apply(&mut self, effect: Effect) {
        match effect {
            Effect::None => {}
            Effect::Notify(text) => self.notify(text),
            Effect::Open(popup) => self.popup = Some(popup),
            Effect::Reload { request, sweeps } => self.loader.load(*request, Some(self.shown()), sweeps),
            Effect::CancelLoading => {
                self.loader.cancel();
                self.notify("Cancelled the loading.");
            }
            Effect::GoHome
                if self.view == View::Dashboard
                    || self.experiment().is_some_and(|each| each.live.is_none()) =>
            {
                self.notify("Press q to quit.");
            }
            Effect::GoHome => self.show(View::Dashboard),
        }
    }

    fn show(&mut self, view: View) {
        self.view = view;
        let shown = self.shown();
        if let Some(experiment) = self.experiments.get_mut(shown) {
            experiment.review.forget_order_if_stale(&experiment.evaluation);
            experiment.runs.forget_listing();
        }
    }

    /// Lets the runs that are training go on at full pace with no screen. The others save and close.
    pub fn carry_on(&mut self) {
        (self.leaving.is_unattended, self.view) = (true, View::Dashboard);
        let lives = self.experiments.iter_mut().filter_map(|each| each.live.as_mut());
        lives.for_each(|live| live.worker.send(Request::CarryOn));
    }

    /// Whether no run is open, and none is on its way.
    pub fn is_done(&self) -> bool {
        self.loader.awaited().is_none() && self.experiments.iter().all(|each| each.live.is_none())
    }

    /// Stops every worker, and waits until all is saved.
    pub fn close(self) -> Exit {
        let mut exit = self.leaving.close(self.experiments);
        self.recorder.flush();
        exit.remarks.extend(self.recorder.take_failures());
        exit
    }
}

//! The screen's state, and how keys and news change it. Nothing here draws.

mod experiment;
mod form;
mod gallery;
pub mod geometry;
pub mod help;
mod inspecting;
mod job;
mod loading;
mod popup;
mod projection;
mod prompt;
mod review;
mod steering;

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use strum::VariantArray;

pub use self::experiment::{Experiment, Live};
pub use self::form::Form;
pub use self::gallery::{Gallery, ImageState};
pub use self::loading::Loading;
pub use self::popup::Popup;
pub use self::projection::Projection;
pub use self::prompt::{Line, Prompt};
pub use self::review::{Entry, Filter, Review, Sort};
use super::event::Events;
use super::keymap::{self, Action, Scope, View};
use super::terminal::Screen;
use super::{Exit, Options, Start};

/// How long a message stays while the screen is changing anyway. An idle screen is left alone.
const MESSAGE_TIME: Duration = Duration::from_secs(4);

pub struct App {
    pub screen: Screen,
    pub view: View,
    pub experiments: Vec<Experiment>,
    pub popup: Option<Popup>,
    pub loading: Vec<Loading>,
    pub gallery: Gallery,
    pub log_scale: bool,
    pub wants_to_quit: bool,
    /// The experiment that the user has picked, if they have.
    picked: Option<usize>,
    message: Option<(String, Instant)>,
    events: Events,
    options: Options,
}

impl App {
    pub fn new(events: Events, options: Options, starts: Vec<Start>) -> Self {
        let mut app = Self {
            screen: Screen::default(),
            view: View::Dashboard,
            experiments: Vec::new(),
            popup: None,
            loading: Vec::new(),
            gallery: Gallery::new(&events),
            log_scale: false,
            wants_to_quit: false,
            picked: None,
            message: None,
            events,
            options,
        };
        for start in starts {
            match start {
                Start::Run { trainer, checkpointer, out } => app.add_run(*trainer, checkpointer, out),
                Start::Load(request) => app.load(request, None),
                Start::Ask(request, candidates) => {
                    app.popup = Some(Popup::Prompt(Prompt::label_column(request, &candidates)));
                }
                Start::Review { model, data, labelling } => {
                    app.experiments.push(Experiment::of_model(*model, *data, labelling));
                    app.view = View::Review;
                }
            }
        }
        app
    }

    /// The place of the experiment on show: the picked one, or else the first that suits the view.
    pub fn shown(&self) -> usize {
        let suits =
            |each: &Experiment| self.view != View::Review || each.evaluation.data.picture_format().is_some();
        self.picked.or_else(|| self.experiments.iter().position(suits)).unwrap_or(0)
    }

    pub fn experiment(&self) -> Option<&Experiment> {
        self.experiments.get(self.shown())
    }

    fn experiment_mut(&mut self) -> Option<&mut Experiment> {
        let shown = self.shown();
        self.experiments.get_mut(shown)
    }

    pub fn message(&self) -> Option<&str> {
        self.message.as_ref().map(|(text, _)| text.as_str())
    }

    fn notify(&mut self, text: impl Into<String>) {
        self.message = Some((text.into(), Instant::now()));
    }

    pub fn scope(&self) -> Scope {
        let has_probe = self
            .experiment()
            .and_then(|each| each.projection.as_ref())
            .is_some_and(|projection| projection.probe.is_some());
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
        is_judging || self.loading.iter().any(|loading| !loading.request.is_demo)
    }

    /// Takes in what workers and jobs have left. Returns whether the screen may have changed.
    pub fn refresh(&mut self) -> bool {
        let mut has_changed = self.finish_loads();
        let shown = self.shown();
        let mut messages = Vec::new();
        for (place, experiment) in self.experiments.iter_mut().enumerate() {
            has_changed |= experiment.refresh(&mut messages) && place == shown;
        }
        if has_changed {
            self.message.take_if(|(_, since)| since.elapsed() > MESSAGE_TIME);
        }
        if let Some(message) = messages.pop() {
            self.notify(message);
            has_changed = true;
        }
        if let Some(experiment) = self.experiments.get_mut(shown).filter(|_| self.view == View::Review) {
            experiment.start_judging(&self.events, self.options.threads);
            experiment.review.ensure_order(&experiment.evaluation);
            let page = geometry::review_grid(&self.screen, &experiment.evaluation.data).page();
            has_changed |=
                self.gallery.want(experiment.review.wanted_pictures(&experiment.evaluation.data, page));
        }
        has_changed
    }

    pub fn press(&mut self, key: KeyEvent) {
        // Keys can come faster than frames, and each must see what the last one did.
        self.refresh();
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        self.message = None;
        if is_control && key.code == KeyCode::Char('c') {
            self.wants_to_quit = true;
        } else if let Some(popup) = self.popup.take() {
            self.press_in_popup(popup, key);
        } else if let Some(action) = keymap::action(key.code, self.scope()).filter(|_| !is_control) {
            self.act(action);
        } else {
            self.notify("that key does nothing here: ? lists the keys");
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Quit => self.wants_to_quit = true,
            Action::Help => self.popup = Some(Popup::Help { scroll: 0 }),
            Action::OpenData => self.popup = Some(Popup::Prompt(Prompt::data())),
            Action::Show(view) if view == self.view => self.notify(format!("this is the {view} view")),
            Action::Show(view) => self.show(view),
            Action::NextView(forward) => {
                let count = View::VARIANTS.len();
                self.show(View::VARIANTS[(self.view as usize + if forward { 1 } else { count - 1 }) % count]);
            }
            Action::Back if self.cancel_loads() => self.notify("loading was cancelled"),
            _ if self.experiments.is_empty() => self.notify("there is no data yet: d opens some"),
            Action::NextExperiment if self.experiments.len() == 1 => {
                self.notify("this is the only experiment: d opens another");
            }
            Action::NextExperiment => self.picked = Some((self.shown() + 1) % self.experiments.len()),
            Action::Run(steer) => self.steer(steer),
            Action::Review(inspect) => self.inspect(inspect),
            Action::LogScale => self.log_scale = !self.log_scale,
            Action::Back | Action::Enter | Action::Move(_) | Action::Probe | Action::NextColumn(_) => {
                match self.view {
                    View::Dashboard => self.act_on_dashboard(action),
                    View::Review => self.act_in_review(action),
                    View::Network => self.act_in_network(action),
                    View::Runs => self.act_in_runs(action),
                }
            }
        }
    }

    fn show(&mut self, view: View) {
        self.view = view;
        if let Some(experiment) = self.experiment_mut() {
            experiment.review.forget_order_if_stale(&experiment.evaluation);
        }
    }

    /// What Esc does when there is nothing to close.
    fn go_home(&mut self) {
        if self.view == View::Dashboard || self.experiment().is_some_and(|each| each.live.is_none()) {
            self.notify("q quits");
        } else {
            self.show(View::Dashboard);
        }
    }

    /// Stops every worker, and waits while each saves.
    pub fn close(self) -> Exit {
        let mut exit = Exit::default();
        let mut workers = Vec::new();
        for experiment in self.experiments {
            exit.remarks.extend(experiment.review.account());
            workers.extend(experiment.live.map(|live| live.worker.dismiss()));
        }
        for (summary, remarks) in workers.into_iter().filter_map(|worker| worker.join().ok().flatten()) {
            exit.summaries.push(summary);
            exit.remarks.extend(remarks);
        }
        exit
    }
}

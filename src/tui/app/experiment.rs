//! One data set and its runs, with what each view remembers of it.

use std::sync::Arc;

use perceptui::dataset::Dataset;
use perceptui::model::Convolutions;
use perceptui::store::ModelFile;
use perceptui::store::labelling::Labelling;

use super::cnn_layout::CnnLayout;
use super::dashboard::Dashboard;
use super::effect::Effect;
use super::network::NetworkView;
use super::recorder::Recorder;
use super::runs::RunsView;
use super::{Live, Review, geometry, review_keys};
use crate::tui::keymap::{Action, View};
use crate::tui::terminal::Screen;
use crate::tui::worker::{Evaluation, Snapshot, Worker};

pub struct Experiment {
    pub evaluation: Arc<Evaluation>,
    /// `None` for a saved model, which is only looked at.
    pub live: Option<Live>,
    pub dashboard: Dashboard,
    pub review: Review,
    pub network: NetworkView,
    pub runs: RunsView,
}

impl Experiment {
    fn new(evaluation: Arc<Evaluation>, live: Option<Live>, recorder: &Recorder) -> Self {
        Self {
            dashboard: live.as_ref().map(|_| Dashboard::of(&evaluation)).unwrap_or_default(),
            review: Review::new(&evaluation.data, recorder),
            network: NetworkView::default(),
            runs: RunsView::default(),
            evaluation,
            live,
        }
    }

    pub fn of_run(worker: Worker, snapshot: Snapshot, recorder: &Recorder) -> Self {
        Self::new(snapshot.evaluation.clone(), Some(Live::new(worker, snapshot)), recorder)
    }

    pub fn of_model(
        model: ModelFile,
        data: Dataset,
        recorder: &Recorder,
        labelling: Option<Labelling>,
    ) -> Self {
        let evaluation = Evaluation::of_model(&Arc::new(data), model.settings.model, model.network);
        let mut experiment = Self::new(Arc::new(evaluation), None, recorder);
        experiment.review.edits.recall(labelling);
        experiment
    }

    /// Takes in the worker's news and adds any message to `messages`. Returns whether there was any.
    pub(super) fn refresh(&mut self, recorder: &Recorder, messages: &mut Vec<String>) -> bool {
        let has_judged = self.review.finish_judging(messages);
        let Some((before, live)) = self.live.as_mut().and_then(|live| Some((live.fetch()?, live))) else {
            return has_judged;
        };
        let snapshot = &live.snapshot;
        messages.extend((snapshot.message.0 != before.message.0).then(|| snapshot.message.1.clone()));
        if snapshot.run().number != before.run().number {
            self.runs.unmark();
        }
        if !Arc::ptr_eq(&snapshot.evaluation.data, &self.evaluation.data) {
            (self.review, self.dashboard) =
                (Review::new(&snapshot.evaluation.data, recorder), Dashboard::of(&snapshot.evaluation));
            self.review.edits.recall(None);
            self.runs.forget_listing();
        }
        self.evaluation = snapshot.evaluation.clone();
        true
    }

    pub fn network_layout(&self, screen: &Screen) -> geometry::NetworkLayout {
        geometry::network(screen.area, &self.evaluation, self.dashboard.projection.is_some())
    }

    /// A cnn's newest filters, which may be newer than the evaluation.
    pub fn convolutions(&self) -> Option<&Convolutions> {
        let newest = self.live.as_ref().and_then(|live| live.snapshot.convolutions.as_deref());
        newest.or(self.evaluation.network.convolutions.as_ref())
    }

    fn network_pages(&self, screen: &Screen) -> usize {
        self.convolutions().map_or_else(
            || self.network_layout(screen).pages(),
            |convolutions| CnnLayout::new(geometry::bands(screen.area)[1], convolutions).pages(),
        )
    }

    /// Hands a key to the view that it is for.
    pub(super) fn press(&mut self, action: Action, view: View, screen: &Screen) -> Effect {
        match (view, &mut self.live) {
            (View::Review, live) => {
                review_keys::press(&mut self.review, action, &self.evaluation, screen, live.is_some())
            }
            (View::Network, _) => self.network.press(action, self.network_pages(screen)),
            (View::Dashboard, Some(live)) => self.dashboard.press(action, live),
            (View::Runs, Some(live)) => self.runs.press(action, live),
            (_, None) => Effect::GoHome,
        }
    }
}

//! One data set and its runs, with what each view remembers of it.

use std::sync::Arc;

use perceptui::dataset::Dataset;
use perceptui::model::Convolutions;
use perceptui::store::ModelFile;
use perceptui::store::labelling::Labelling;

use super::cnn_layout::CnnLayout;
use super::dashboard::Dashboard;
use super::effect::Effect;
use super::explainer::Explainer;
use super::gallery::Gallery;
use super::geometry::{NetworkLayout, UnitView};
use super::network::NetworkView;
use super::recorder::Recorder;
use super::runs::RunsView;
use super::threshold::ThresholdView;
use super::{Live, Review, geometry, review_keys};
use crate::tui::event::Events;
use crate::tui::keymap::{Action, View};
use crate::tui::terminal::Screen;
use crate::tui::worker::{Evaluation, Snapshot, Worker};
use perceptui::explain::{Contributions, Effort, Importance};

pub struct Experiment {
    pub evaluation: Arc<Evaluation>,
    /// `None` for a saved model, which is only looked at.
    pub live: Option<Live>,
    pub dashboard: Dashboard,
    pub review: Review,
    pub network: NetworkView,
    pub runs: RunsView,
    pub threshold: ThresholdView,
    pub importance: Explainer<(), Importance>,
    /// Of the sample that Review has enlarged.
    pub contributions: Explainer<u32, Contributions>,
}

impl Experiment {
    fn new(evaluation: Arc<Evaluation>, live: Option<Live>, recorder: &Recorder) -> Self {
        Self {
            dashboard: live.as_ref().map(|_| Dashboard::of(&evaluation)).unwrap_or_default(),
            review: Review::new(&evaluation.data, recorder),
            network: NetworkView::default(),
            runs: RunsView::default(),
            threshold: ThresholdView::default(),
            importance: Explainer::default(),
            contributions: Explainer::default(),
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
        let evaluation = Evaluation::of_model(&Arc::new(data), model);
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
        if live.worker.has_answered(snapshot) {
            self.threshold = ThresholdView::default();
        }
        if !Arc::ptr_eq(&snapshot.evaluation.data, &self.evaluation.data) {
            (self.review, self.dashboard) =
                (Review::new(&snapshot.evaluation.data, recorder), Dashboard::of(&snapshot.evaluation));
            (self.importance, self.contributions, self.network) = Default::default();
            self.review.edits.recall(None);
            self.runs.forget_listing();
        }
        self.evaluation = snapshot.evaluation.clone();
        true
    }

    /// Whether it is a table with more columns than a plot can show.
    pub fn has_importance(&self) -> bool {
        self.evaluation.data.schema.table().is_some_and(|table| table.columns.len() > 1 && !table.is_plane())
    }

    /// Chooses the samples that `view` shows, and asks for their pictures. Returns whether one has arrived.
    pub(super) fn prepare(
        &mut self,
        view: View,
        screen: &Screen,
        gallery: &mut Gallery,
        (events, threads): (&Events, usize),
    ) -> bool {
        if view == View::Network
            && let NetworkLayout { unit_view: UnitView::Examples, grid, .. } = self.network_layout(screen)
        {
            let Self { network, evaluation, .. } = self;
            network.choose_examples(evaluation);
            return gallery.want(network.wanted_pictures(&evaluation.data, grid), &evaluation.data);
        }
        if view != View::Review {
            return false;
        }
        let Self { review, evaluation, .. } = self;
        review.start_judging(&evaluation.data, events, threads);
        review.ensure_order(evaluation);
        let page = geometry::review_grid(screen, &evaluation.data).page();
        let has_pictures = gallery.want(review.wanted_pictures(&evaluation.data, page), &evaluation.data);
        let subject = review.heat_subject(evaluation);
        review.heat.want(subject, evaluation, gallery, (events, threads)) || has_pictures
    }

    /// Keeps the explanations that `view` shows up to date. Returns whether one has arrived.
    pub(super) fn explain(&mut self, view: Option<View>, workers: (&Events, usize)) -> bool {
        let shows_importance = match view {
            Some(View::Dashboard) => self.live.is_some() && !self.dashboard.shows_plot,
            other => other == Some(View::Network) && self.network.page == 0,
        };
        let has_importance = if shows_importance && self.has_importance() {
            self.importance.want((), &self.evaluation, workers, |evaluation, (), progress| {
                let Evaluation { network, data, is_at_rest, .. } = evaluation;
                let samples = if data.test.is_empty() { &data.train } else { &data.test };
                Importance::of(
                    network,
                    data,
                    samples,
                    if *is_at_rest { Effort::Full } else { Effort::Quick },
                    progress,
                )
            })
        } else {
            self.importance.rest();
            false
        };
        let Self { review, evaluation, contributions, .. } = self;
        let is_row =
            view == Some(View::Review) && review.is_enlarged && evaluation.data.schema.table().is_some();
        let Some(entry) = review.entry(evaluation, review.cursor).filter(|_| is_row) else {
            contributions.rest();
            return has_importance;
        };
        contributions.want(entry.sample, evaluation, workers, |evaluation, sample, progress| {
            Contributions::of(&evaluation.network, &evaluation.data, sample, progress)
        })
    }

    pub fn network_layout(&self, screen: &Screen) -> NetworkLayout {
        geometry::network(screen, &self.evaluation, self.dashboard.projection.is_some())
    }

    /// A cnn's newest filters, which may be newer than the evaluation.
    pub fn convolutions(&self) -> Option<&Convolutions> {
        let newest = self.live.as_ref().and_then(|live| live.snapshot.convolutions.as_deref());
        newest.or(self.evaluation.network.convolutions.as_ref())
    }

    pub fn network_pages(&self, screen: &Screen) -> usize {
        self.convolutions().map_or_else(
            || usize::from(self.has_importance()) + self.network_layout(screen).pages(),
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
            (View::Threshold, live) => self.threshold.press(action, &self.evaluation, live.as_mut()),
            (View::Dashboard, Some(live)) => self.dashboard.press(action, live),
            (View::Runs, Some(live)) => self.runs.press(action, live),
            (_, None) => Effect::GoHome,
        }
    }
}

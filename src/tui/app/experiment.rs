//! One data set and its runs, with what each view remembers of it.

use std::sync::Arc;

use perceptui::data::Dataset;
use perceptui::store::Model;
use perceptui::store::labelling::Labelling;
use perceptui::train::{Settings, suspects};

use super::job::Job;
use super::{Projection, Review};
use crate::tui::event::Events;
use crate::tui::worker::{Controls, Evaluation, Snapshot, Worker};

pub struct Experiment {
    pub evaluation: Arc<Evaluation>,
    /// `None` for a saved model, which is only looked at.
    pub live: Option<Live>,
    pub review: Review,
    /// For a table with two numeric columns or more.
    pub projection: Option<Projection>,
    pub network_page: usize,
    /// The number of the run under the cursor in Runs, once that has been moved.
    pub marked_run: Option<usize>,
}

pub struct Live {
    pub worker: Worker,
    pub snapshot: Snapshot,
    /// The snapshot's, or the keys' where those are newer.
    pub controls: Controls,
    /// The settings of a run that has been asked for, until a snapshot shows it.
    pub starting: Option<Settings>,
}

impl Experiment {
    fn new(evaluation: Arc<Evaluation>, live: Option<Live>) -> Self {
        let projection = live.as_ref().and_then(|_| Projection::of(&evaluation));
        Self {
            review: Review::new(&evaluation.data),
            projection,
            evaluation,
            live,
            network_page: 0,
            marked_run: None,
        }
    }

    pub fn of_run(worker: Worker, snapshot: Snapshot) -> Self {
        Self::new(
            snapshot.evaluation.clone(),
            Some(Live { worker, controls: snapshot.controls, starting: None, snapshot }),
        )
    }

    pub fn of_model(model: Model, data: Dataset, labelling: Option<Labelling>) -> Self {
        let mut experiment = Self::new(Arc::new(Evaluation::new(&Arc::new(data), model.network, None)), None);
        experiment.review.recall_edits(&experiment.evaluation.data, labelling);
        experiment
    }

    /// Takes in the worker's news and adds any message to `messages`. Returns whether there was any.
    pub(super) fn refresh(&mut self, messages: &mut Vec<String>) -> bool {
        let has_opinions = self.review.finish_judging(messages);
        let Some((snapshot, live)) = self.live.as_mut().and_then(|live| Some((live.worker.fetch()?, live)))
        else {
            return has_opinions;
        };
        if live.worker.has_answered(&snapshot) {
            (live.controls, live.starting) = (snapshot.controls, None);
        }
        if snapshot.message.0 != live.snapshot.message.0 {
            messages.push(snapshot.message.1.clone());
        }
        if snapshot.run().number != live.snapshot.run().number {
            self.marked_run = None;
        }
        if !Arc::ptr_eq(&snapshot.evaluation.data, &self.evaluation.data) {
            self.review = Review::new(&snapshot.evaluation.data);
            self.review.recall_edits(&snapshot.evaluation.data, None);
            self.projection = Projection::of(&snapshot.evaluation);
        }
        self.evaluation = snapshot.evaluation.clone();
        live.snapshot = snapshot;
        true
    }

    /// Sends the training set to be judged by held-out folds, if Review is waiting for that.
    pub(super) fn start_judging(&mut self, events: &Events, threads: usize) {
        if self.review.needs_judging() {
            let data = self.evaluation.data.clone();
            self.review.judging =
                Some(Job::start(events, threads, move |progress| suspects::cross_validate(&data, progress)));
        }
    }

    /// The place among the runs of the one under the cursor.
    pub fn marked_place(&self) -> usize {
        let Some(Live { snapshot, .. }) = &self.live else { return 0 };
        snapshot.runs.iter().position(|run| Some(run.number) == self.marked_run).unwrap_or(snapshot.current)
    }
}

//! Which samples Review shows, and in what order.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use perceptui::dataset::Dataset;
use perceptui::model::{Label, Loss, Prediction};
use perceptui::train::Metrics;
use perceptui::train::suspects::{self, OutOfFold};

use super::edits::Edits;
use super::heat::{Heat, Subject};
use super::job::Job;
use super::recorder::Recorder;
use crate::tui::event::Events;
use crate::tui::worker::Evaluation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    All,
    Mistakes,
    Class(u32),
    /// A true class and a predicted one.
    Cell(u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Number,
    /// The most confident mistake or the largest error first; in the training set, the most suspect label.
    Worst,
    LeastSure,
}

/// One sample as Review shows it.
pub struct Entry {
    /// Its place in its set.
    place: usize,
    pub sample: u32,
    pub prediction: Prediction,
    /// With the user's changes. `None` if it has none or is excluded.
    pub label: Option<Label>,
    pub is_edited: bool,
}

impl Entry {
    /// The predicted amount less the true one.
    pub fn error(&self) -> Option<f64> {
        Some(self.prediction.label.value()? - self.label?.value()?)
    }

    pub fn is_wrong(&self) -> bool {
        self.label.is_some_and(|label| label != self.prediction.label)
    }
}

#[expect(clippy::struct_excessive_bools, reason = "they are independent switches")]
pub struct Review {
    pub shows_training: bool,
    /// Whether the data came with no labels, so that nothing in it is right or wrong.
    pub is_unlabelled: bool,
    pub filter: Filter,
    pub sort: Sort,
    /// A place in `order`.
    pub cursor: usize,
    /// The columns of a table that are scrolled out of view on the left.
    pub first_column: usize,
    pub is_enlarged: bool,
    pub shows_model_view: bool,
    pub heat: Heat,
    /// The row and column under the cursor, while the confusion matrix is open.
    pub matrix: Option<(usize, usize)>,
    pub judging: Option<Job<Vec<OutOfFold>>>,
    /// Places in the set. It stays as it is while the model trains, so that nothing jumps.
    pub order: Vec<u32>,
    ordered_for: Option<Weak<Evaluation>>,
    out_of_fold: Option<Vec<OutOfFold>>,
    pub edits: Edits,
}

impl Review {
    pub fn new(data: &Arc<Dataset>, recorder: &Recorder) -> Self {
        Self {
            shows_training: data.test.is_empty(),
            filter: Filter::All,
            is_unlabelled: !data.test.is_empty()
                && data.test.iter().all(|&sample| data.targets.get(sample).is_none()),
            sort: if data.is_regression()
                && data.test.iter().any(|&sample| data.targets.get(sample).is_some())
            {
                Sort::Worst
            } else {
                Sort::Number
            },
            cursor: 0,
            first_column: 0,
            is_enlarged: false,
            shows_model_view: false,
            heat: Heat::default(),
            matrix: None,
            judging: None,
            order: Vec::new(),
            ordered_for: None,
            out_of_fold: None,
            edits: Edits::new(data, recorder),
        }
    }

    /// With those that the user has made.
    pub fn classes(&self) -> &[String] {
        self.edits.names.classes()
    }

    pub fn samples<'a>(&self, data: &'a Dataset) -> &'a [u32] {
        if self.shows_training { &data.train } else { &data.test }
    }

    /// The sample under the cursor, or the first while there is none.
    pub fn chosen(&self, data: &Dataset) -> u32 {
        self.samples(data)[self.order.get(self.cursor).map_or(0, |&place| place as usize)]
    }

    /// If the training set is on show, has it judged by models that did not see each sample.
    pub(super) fn start_judging(&mut self, data: &Arc<Dataset>, events: &Events, threads: usize) {
        if self.shows_training && self.out_of_fold.is_none() && self.judging.is_none() {
            let data = data.clone();
            self.judging =
                Some(Job::start(events, threads, move |progress| suspects::cross_validate(&data, progress)));
        }
    }

    pub(super) fn finish_judging(&mut self, messages: &mut Vec<String>) -> bool {
        let Some(result) = self.judging.as_ref().and_then(Job::result) else { return false };
        self.out_of_fold = Some(result.map_err(|cause| messages.push(cause.to_string())).unwrap_or_default());
        self.judging = None;
        self.forget_order();
        true
    }

    fn predictions(&self, evaluation: &Evaluation) -> usize {
        if self.shows_training {
            self.out_of_fold.as_ref().map_or(0, Vec::len)
        } else {
            evaluation.test.predictions.len()
        }
    }

    /// The loss of the model whose predictions are on show. Held-out folds never use a perceptron.
    pub fn loss(&self, evaluation: &Evaluation) -> Loss {
        match evaluation.network.loss {
            Loss::Perceptron if self.shows_training => Loss::CrossEntropy,
            loss => loss,
        }
    }

    /// The sample at this place in the set.
    fn entry_at(&self, evaluation: &Evaluation, place: usize) -> Entry {
        let sample = self.samples(&evaluation.data)[place];
        let prediction = match &self.out_of_fold {
            Some(out_of_fold) if self.shows_training => out_of_fold[place].prediction,
            _ => evaluation.test.predictions[place],
        };
        Entry {
            place,
            sample,
            prediction,
            label: self.edits.label(sample),
            is_edited: self.edits.has(sample),
        }
    }

    /// The sample at this place in the order.
    pub fn entry(&self, evaluation: &Evaluation, position: usize) -> Option<Entry> {
        Some(self.entry_at(evaluation, *self.order.get(position)? as usize))
    }

    /// What the heat map is to be of, if one is on show.
    pub fn heat_subject(&self, evaluation: &Evaluation) -> Option<Subject> {
        let is_shown = self.heat.is_on && self.is_enlarged && self.matrix.is_none();
        let entry = self.entry(evaluation, self.cursor).filter(|_| is_shown)?;
        let Label::Class(class) = entry.prediction.label else { return None };
        Some(Subject { sample: entry.sample, class, as_model_sees: self.shows_model_view })
    }

    /// The predicted and the true label of each labelled sample of the set on show.
    pub fn pairs(&self, evaluation: &Evaluation) -> impl Iterator<Item = (Label, Label)> {
        let entries = (0..self.predictions(evaluation)).map(|place| self.entry_at(evaluation, place));
        entries.filter_map(|entry| Some((entry.prediction.label, entry.label?)))
    }

    /// Of the set on show, with the user's changes.
    pub fn metrics(&self, evaluation: &Evaluation) -> Metrics {
        Metrics::of(self.pairs(evaluation), evaluation.network.loss, self.classes().len())
    }

    /// Puts the cursor on the sample at this place in the set.
    pub(super) fn go_to(&mut self, evaluation: &Arc<Evaluation>, place: usize) {
        if !self.order.contains(&(place as u32)) {
            self.filter = Filter::All;
            self.forget_order();
            self.ensure_order(evaluation);
        }
        self.cursor = self.order.iter().position(|&each| each as usize == place).unwrap_or(0);
    }

    pub(super) fn forget_order(&mut self) {
        (self.ordered_for, self.cursor) = (None, 0);
        self.order.clear();
    }

    /// For when the user comes back to Review: an order that depends on older weights is made again.
    pub(super) fn forget_order_if_stale(&mut self, evaluation: &Arc<Evaluation>) {
        let depends_on_weights = !self.shows_training
            && (self.sort != Sort::Number || !matches!(self.filter, Filter::All | Filter::Class(_)));
        if depends_on_weights
            && self.ordered_for.as_ref().is_some_and(|old| !old.ptr_eq(&Arc::downgrade(evaluation)))
        {
            self.forget_order();
        }
    }

    pub(super) fn ensure_order(&mut self, evaluation: &Arc<Evaluation>) {
        if self.ordered_for.is_some() {
            return;
        }
        self.ordered_for = Some(Arc::downgrade(evaluation));
        let passes = |entry: &Entry| match (self.filter, entry.label) {
            (Filter::All, _) => true,
            (Filter::Mistakes, _) => entry.is_wrong(),
            (Filter::Class(class), label) => label.unwrap_or(entry.prediction.label) == Label::Class(class),
            (Filter::Cell(truth, answer), label) => {
                (label, entry.prediction.label) == (Some(Label::Class(truth)), Label::Class(answer))
            }
        };
        let rank = |entry: &Entry| match (self.sort, &self.out_of_fold) {
            (Sort::Number, _) => 0.0,
            (Sort::Worst, Some(out_of_fold)) if self.shows_training => -out_of_fold[entry.place].doubt,
            (Sort::Worst, _) if entry.is_wrong() => {
                -entry.error().map_or(entry.prediction.confidence, |error| error.abs() as f32)
            }
            _ => entry.prediction.confidence,
        };
        let mut entries: Vec<Entry> = (0..self.predictions(evaluation))
            .map(|place| self.entry_at(evaluation, place))
            .filter(passes)
            .collect();
        entries.sort_by(|one, other| rank(one).total_cmp(&rank(other)));
        self.order = entries.iter().map(|entry| entry.place as u32).collect();
    }

    /// The files to have ready, each with whether it is to be large: this page's, then the next's.
    pub(super) fn wanted_pictures(&self, data: &Dataset, page: usize) -> Vec<(PathBuf, bool)> {
        let (first, count) =
            if self.is_enlarged { (self.cursor, 2) } else { (self.cursor / page * page, 2 * page) };
        let paths = self
            .order
            .iter()
            .skip(first)
            .take(count)
            .filter_map(|&place| data.samples.path(self.samples(data)[place as usize]));
        paths.map(|path| (path.to_owned(), self.is_enlarged)).collect()
    }
}

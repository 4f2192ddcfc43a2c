//! Which samples Review shows, in what order, and the labels that the user has changed.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use foldhash::HashMap;
use perceptui::data::{Dataset, UNLABELLED};
use perceptui::model::{ModelKind, Prediction};
use perceptui::store::corrections;
use perceptui::store::labelling::Labelling;
use perceptui::text::{class_key, counted};
use perceptui::train::suspects::OutOfFold;
use perceptui::train::{Assessment, ConfusionMatrix};

use super::job::Job;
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
    /// The most confident mistake first; in the training set, the most suspect label.
    Worst,
    LeastSure,
}

/// One sample as Review shows it.
pub struct Entry {
    /// Its place in its set, from 1.
    pub number: usize,
    pub sample: u32,
    pub prediction: Prediction,
    /// With the user's changes. `None` if it has none or is excluded.
    pub label: Option<u32>,
    pub is_edited: bool,
}

pub struct Review {
    pub shows_training: bool,
    pub filter: Filter,
    pub sort: Sort,
    /// A place in `order`.
    pub cursor: usize,
    pub is_enlarged: bool,
    pub shows_model_view: bool,
    /// The row and column under the cursor, while the confusion matrix is open.
    pub matrix: Option<(usize, usize)>,
    pub judging: Option<Job<Vec<OutOfFold>>>,
    /// Places in the set. It stays as it is while the model trains, so that nothing jumps.
    pub order: Vec<u32>,
    ordered_for: Option<Weak<Evaluation>>,
    out_of_fold: Option<Vec<OutOfFold>>,
    /// Each changed sample's class, or `None` to leave it out.
    edits: HashMap<u32, Option<u32>>,
    /// Each change, newest last: the sample, and the label it had.
    undo: Vec<(u32, Option<u32>)>,
    labelling: Option<Labelling>,
}

impl Review {
    pub fn new(data: &Dataset) -> Self {
        Self {
            shows_training: data.test.is_empty(),
            filter: Filter::All,
            sort: Sort::Number,
            cursor: 0,
            is_enlarged: false,
            shows_model_view: false,
            matrix: None,
            judging: None,
            order: Vec::new(),
            ordered_for: None,
            out_of_fold: None,
            edits: HashMap::default(),
            undo: Vec::new(),
            labelling: None,
        }
    }

    pub fn samples<'a>(&self, data: &'a Dataset) -> &'a [u32] {
        if self.shows_training { &data.train } else { &data.test }
    }

    /// Whether the training set is on show, and has not been judged or sent for judging.
    pub(super) fn needs_judging(&self) -> bool {
        self.shows_training && self.out_of_fold.is_none() && self.judging.is_none()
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

    /// The kind of model whose verdicts are on show. Held-out folds always give probabilities.
    pub fn judge(&self, evaluation: &Evaluation) -> ModelKind {
        if self.shows_training { ModelKind::Logistic } else { evaluation.network.kind }
    }

    /// The sample at this place in the set.
    fn entry_at(&self, evaluation: &Evaluation, place: usize) -> Entry {
        let sample = self.samples(&evaluation.data)[place];
        let prediction = match &self.out_of_fold {
            Some(out_of_fold) if self.shows_training => out_of_fold[place].prediction,
            _ => evaluation.test.predictions[place],
        };
        Entry {
            number: place + 1,
            sample,
            prediction,
            label: self.label(&evaluation.data, sample),
            is_edited: self.edits.contains_key(&sample),
        }
    }

    /// The sample at this place in the order.
    pub fn entry(&self, evaluation: &Evaluation, position: usize) -> Option<Entry> {
        Some(self.entry_at(evaluation, *self.order.get(position)? as usize))
    }

    fn label(&self, data: &Dataset, sample: u32) -> Option<u32> {
        self.edits
            .get(&sample)
            .copied()
            .unwrap_or(Some(data.labels[sample as usize]).filter(|&label| label != UNLABELLED))
    }

    /// Of the set on show, with the user's changes.
    pub fn confusion(&self, evaluation: &Evaluation) -> ConfusionMatrix {
        let entries = (0..self.predictions(evaluation)).map(|place| self.entry_at(evaluation, place));
        let (predictions, labels): (_, Vec<u32>) =
            entries.map(|entry| (entry.prediction, entry.label.unwrap_or(UNLABELLED))).unzip();
        Assessment::from_predictions(predictions, &labels, evaluation.data.classes.len()).confusion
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
            (Filter::Mistakes, label) => label.is_some_and(|label| label != entry.prediction.class),
            (Filter::Class(class), label) => label.unwrap_or(entry.prediction.class) == class,
            (Filter::Cell(truth, answer), label) => (label, entry.prediction.class) == (Some(truth), answer),
        };
        let rank = |entry: &Entry| match (self.sort, &self.out_of_fold) {
            (Sort::Number, _) => 0.0,
            (Sort::Worst, Some(out_of_fold)) if self.shows_training => -out_of_fold[entry.number - 1].doubt,
            (Sort::Worst, _) if entry.label.is_some_and(|label| label != entry.prediction.class) => {
                -entry.prediction.confidence
            }
            _ => entry.prediction.confidence,
        };
        let mut entries: Vec<Entry> = (0..self.predictions(evaluation))
            .map(|place| self.entry_at(evaluation, place))
            .filter(passes)
            .collect();
        entries.sort_by(|one, other| rank(one).total_cmp(&rank(other)));
        self.order = entries.iter().map(|entry| entry.number as u32 - 1).collect();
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

    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Shows the changes made earlier that this data does not hold yet.
    pub(super) fn recall_edits(&mut self, data: &Dataset, labelling: Option<Labelling>) {
        let stored = corrections::attach(data.spec.clone()).map(|spec| spec.corrections).unwrap_or_default();
        self.edits.extend(data.matches(&stored).into_iter().map(|(sample, class, _)| (sample, class)));
        if let Some(labelling) = &labelling {
            let paths = data.test.iter().filter_map(|&sample| data.samples.path(sample));
            for (&sample, label) in data.test.iter().zip(labelling.labels(paths)) {
                let class = label.and_then(|label| {
                    data.classes.iter().position(|class| class_key(class) == class_key(label))
                });
                self.edits.extend(class.map(|class| (sample, Some(class as u32))));
            }
        }
        self.labelling = labelling;
    }

    /// Gives a sample a class, or with `None` leaves it out, and writes that down at once.
    pub(super) fn edit(&mut self, data: &Dataset, sample: u32, class: Option<u32>) -> perceptui::Result<()> {
        let before = self.label(data, sample);
        self.store(data, sample, class)?;
        self.undo.push((sample, before));
        Ok(())
    }

    /// Takes back the newest change, and says of which sample.
    pub(super) fn undo(&mut self, data: &Dataset) -> perceptui::Result<Option<u32>> {
        let Some(&(sample, before)) = self.undo.last() else { return Ok(None) };
        self.store(data, sample, before)?;
        Ok(self.undo.pop().map(|_| sample))
    }

    fn store(&mut self, data: &Dataset, sample: u32, class: Option<u32>) -> perceptui::Result<()> {
        let given = data.labels[sample as usize];
        match (&mut self.labelling, data.samples.path(sample)) {
            (Some(labelling), Some(path)) if given == UNLABELLED => {
                labelling.set(path, class.map(|class| &*data.classes[class as usize]))?;
            }
            _ if given == UNLABELLED => {
                return Err(perceptui::Error::Input(
                    "only pictures can be given their first label here".into(),
                ));
            }
            _ => corrections::record(&corrections::path()?, &data.correction(sample, class))?,
        }
        if class.unwrap_or(UNLABELLED) == given {
            self.edits.remove(&sample);
        } else {
            self.edits.insert(sample, class);
        }
        Ok(())
    }

    /// Where the changes went, for the scrollback.
    pub(super) fn account(&self) -> Option<String> {
        let path = self
            .labelling
            .as_ref()
            .map(|labelling| labelling.path.clone())
            .or_else(|| corrections::path().ok())?;
        let what = counted(self.edits.len(), if self.labelling.is_some() { "label" } else { "correction" });
        (!self.undo.is_empty()).then(|| format!("{} holds {what} for this data", path.display()))
    }
}

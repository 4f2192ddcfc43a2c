//! The labels that the user has changed in Review, and that the data does not hold yet.

use std::sync::Arc;

use foldhash::HashMap;
use perceptui::dataset::{Dataset, Targets, relabel};
use perceptui::model::Label;
use perceptui::store::corrections;
use perceptui::store::labelling::Labelling;
use perceptui::text::counted;

use super::recorder::Recorder;

pub struct Edits {
    data: Arc<Dataset>,
    /// The data's classes and then any that the user has made, with no samples.
    pub names: Targets,
    /// Each changed sample's label, or `None` to leave it out.
    labels: HashMap<u32, Option<Label>>,
    /// Each change, newest last: the sample, and the label it had.
    undo: Vec<(u32, Option<Label>)>,
    /// Where first labels go.
    labelling: Option<Labelling>,
    recorder: Recorder,
}

impl Edits {
    pub fn new(data: &Arc<Dataset>, recorder: &Recorder) -> Self {
        Self {
            data: data.clone(),
            names: data.targets.select(&[]),
            labels: HashMap::default(),
            undo: Vec::new(),
            labelling: None,
            recorder: recorder.clone(),
        }
    }

    /// Takes in the changes that were stored earlier.
    pub fn recall(&mut self, labelling: Option<Labelling>) {
        let data = &self.data;
        let stored = corrections::attach(data.spec.clone(), self.recorder.path.as_deref())
            .map(|spec| spec.corrections)
            .unwrap_or_default();
        let found = relabel::matches(data, &mut self.names, &stored)
            .into_iter()
            .map(|(sample, label, _)| (sample, label));
        self.labels.extend(found.filter(|&(sample, label)| label != data.targets.get(sample)));
        if let Some(labelling) = &labelling {
            let paths = data.test.iter().filter_map(|&sample| data.samples.path(sample));
            let (given, parse) = (data.test.iter().zip(labelling.labels(paths)), data.targets.parser());
            let mut parse = |text| parse(text).or_else(|| self.names.parse_or_add(text));
            self.labels.extend(given.filter_map(|(&sample, label)| Some((sample, Some(parse(label?)?)))));
        }
        self.labelling = labelling;
    }

    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    pub fn has(&self, sample: u32) -> bool {
        self.labels.contains_key(&sample)
    }

    /// With the user's changes. `None` if it has none or is excluded.
    pub fn label(&self, sample: u32) -> Option<Label> {
        self.labels.get(&sample).copied().unwrap_or_else(|| self.data.targets.get(sample))
    }

    /// Gives a sample a label, or with `None` leaves it out.
    pub fn set(&mut self, sample: u32, label: Option<Label>) -> Result<(), &'static str> {
        let before = self.label(sample);
        self.store(sample, label).map(|()| self.undo.push((sample, before)))
    }

    /// Takes back the newest change, and says of which sample.
    pub fn undo(&mut self) -> Option<u32> {
        let (sample, before) = self.undo.pop()?;
        self.store(sample, before).ok().map(|()| sample)
    }

    fn store(&mut self, sample: u32, label: Option<Label>) -> Result<(), &'static str> {
        let (data, text) = (self.data.clone(), label.map(|label| self.names.exact(label)));
        match (data.original_targets().get(sample), self.labelling.clone().zip(data.samples.path(sample))) {
            (None, Some((mut labelling, path))) => {
                let path = path.to_owned();
                self.recorder.write(move || labelling.set(&path, text.as_deref()));
            }
            (None, None) => return Err("Only pictures can be given their first label here."),
            (Some(_), _) => {
                let path =
                    self.recorder.path.clone().ok_or("There is no home folder to keep corrections in.")?;
                self.recorder
                    .write(move || corrections::record(&path, &relabel::correction(&data, sample, text)));
            }
        }
        if label == self.data.targets.get(sample) {
            self.labels.remove(&sample);
        } else {
            self.labels.insert(sample, label);
        }
        Ok(())
    }

    /// Where the changes went, for the scrollback.
    pub fn account(&self) -> Option<String> {
        let path =
            self.labelling.as_ref().map(|labelling| &labelling.path).or(self.recorder.path.as_ref())?;
        let what = counted(self.labels.len(), if self.labelling.is_some() { "label" } else { "correction" });
        (!self.undo.is_empty()).then(|| format!("{} holds {what} for this data", path.display()))
    }
}

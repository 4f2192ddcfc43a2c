//! What a page is about.

use perceptui::dataset::Dataset;
use perceptui::model::{Label, Prediction};
use perceptui::store::ModelFile;
use perceptui::train::{Assessment, Ranking};

pub struct Subject<'a> {
    pub model: &'a ModelFile,
    pub data: &'a Dataset,
    /// Of the data's test set.
    pub assessment: &'a Assessment,
    pub ranking: Option<&'a Ranking>,
}

impl Subject<'_> {
    /// Each test sample that has a label, with its prediction and that label.
    pub fn scored(&self) -> impl Iterator<Item = (u32, Prediction, Label)> {
        let pairs = self.data.test.iter().zip(&self.assessment.predictions);
        pairs.filter_map(|(&sample, &prediction)| Some((sample, prediction, self.data.targets.get(sample)?)))
    }
}

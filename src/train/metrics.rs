//! How well some weights do.

use ndarray::Array2;

use super::State;
use crate::data::{Dataset, UNLABELLED};
use crate::model::cost::{self, Targets};
use crate::model::{Inputs, LossStats, Network, Prediction};

/// The cost and mistakes of `rows`. `labels` holds the label of every row of `inputs`.
pub(super) fn stats(network: &Network, inputs: &dyn Inputs, rows: &[u32], labels: &[u32]) -> LossStats {
    let targets = Targets { labels, class_weights: &vec![1.0; network.outputs().max(2)] };
    let judge = |place: std::ops::Range<usize>, scores: ndarray::ArrayViewMut2<f32>| {
        cost::loss_and_gradient((network.kind, network.outputs()), scores, &rows[place], targets, 1.0)
    };
    network.read_layer(network.layers.len() - 1, inputs, rows, judge).into_iter().sum()
}

/// The 95% Wilson interval of a share.
pub fn interval(right: usize, samples: usize) -> (f64, f64) {
    const Z: f64 = 1.959_964;
    let (count, share) = (samples as f64, right as f64 / samples as f64);
    let half_width = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    let bound = |side: f64| (share + Z * Z / (2.0 * count) + side * half_width) / (1.0 + Z * Z / count);
    (bound(-1.0).max(0.0), bound(1.0).min(1.0))
}

/// Counts with a row for each true class and a column for each predicted one.
#[derive(Clone, Debug, PartialEq)]
pub struct ConfusionMatrix(pub Array2<u32>);

impl ConfusionMatrix {
    pub fn samples(&self) -> usize {
        self.0.sum() as usize
    }

    pub fn right(&self) -> usize {
        self.0.diag().sum() as usize
    }

    pub fn accuracy(&self) -> Option<f64> {
        share(self.right(), self.samples())
    }

    pub fn support(&self, class: usize) -> usize {
        self.0.row(class).sum() as usize
    }

    /// The share of the class that was found.
    pub fn recall(&self, class: usize) -> Option<f64> {
        share(self.0[[class, class]] as usize, self.support(class))
    }

    /// The share of the predictions of the class that were right.
    pub fn precision(&self, class: usize) -> Option<f64> {
        share(self.0[[class, class]] as usize, self.0.column(class).sum() as usize)
    }

    /// The mean recall of the classes that occur.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        let recalls: Vec<f64> = (0..self.0.nrows()).filter_map(|class| self.recall(class)).collect();
        (!recalls.is_empty()).then(|| recalls.iter().sum::<f64>() / recalls.len() as f64)
    }

    /// The commonest class, and the accuracy of always answering it.
    pub fn baseline(&self) -> Option<(usize, f64)> {
        let commonest = (0..self.0.nrows()).rev().max_by_key(|&class| self.support(class))?;
        Some((commonest, share(self.support(commonest), self.samples())?))
    }
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

/// What a network makes of each of some samples.
#[derive(Clone, Debug)]
pub struct Assessment {
    pub predictions: Vec<Prediction>,
    /// Of the samples that have a label.
    pub confusion: ConfusionMatrix,
}

impl Assessment {
    pub fn of(network: &Network, data: &Dataset, samples: &[u32]) -> Self {
        Self::from_predictions(
            network.predictions(&*data.samples, samples),
            &data.labels_of(samples),
            data.classes.len(),
        )
    }

    pub fn from_predictions(predictions: Vec<Prediction>, labels: &[u32], classes: usize) -> Self {
        let mut counts = Array2::zeros((classes, classes));
        for (prediction, &label) in predictions.iter().zip(labels).filter(|(_, label)| **label != UNLABELLED)
        {
            counts[[label as usize, prediction.class as usize]] += 1;
        }
        Self { predictions, confusion: ConfusionMatrix(counts) }
    }
}

/// What to say beside a ranking of runs.
pub const OPTIMISTIC: &str = "the best of many test figures is optimistic: it was picked on that test set";

/// Orders runs from worst to best.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RankKey(bool, [u64; 3]);

impl RankKey {
    pub fn of(state: &State, train: &LossStats, test_accuracy: Option<f64>) -> Self {
        // The bits of numbers that are not negative are in the numbers' own order.
        let [test, accuracy, cost] =
            [test_accuracy.unwrap_or(0.0), train.accuracy(), train.cost.abs()].map(f64::to_bits);
        Self(!state.diverged, [test, accuracy, !cost])
    }
}

/// A network, judged on all of its data.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub network: Network,
    pub train: LossStats,
    /// Empty if nothing is held out.
    pub test: Assessment,
    /// The test accuracy under the labels in the user's files, if corrections changed any.
    pub uncorrected_accuracy: Option<f64>,
}

impl Outcome {
    pub fn of(network: Network, data: &Dataset) -> Self {
        let uncorrected_accuracy = Self::uncorrected_accuracy(&network, data);
        let train = stats(&network, &*data.samples, &data.train, &data.labels);
        Self { train, test: Assessment::of(&network, data, &data.test), uncorrected_accuracy, network }
    }

    pub fn uncorrected_accuracy(network: &Network, data: &Dataset) -> Option<f64> {
        let (samples, labels) = data.uncorrected_test.as_ref()?;
        Assessment::from_predictions(network.predictions(&*data.samples, samples), labels, data.classes.len())
            .confusion
            .accuracy()
    }

    /// Higher for a better run: by test accuracy, then by training accuracy, then by cost.
    pub fn rank_key(&self, state: &State) -> RankKey {
        RankKey::of(state, &self.train, self.test.confusion.accuracy())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        let (low, high) = interval(109, 200);
        assert!((low - 0.475_78).abs() < 1e-4 && (high - 0.612_53).abs() < 1e-4, "{low} {high}");
    }

    #[test]
    fn a_missed_rare_class_shows_in_balanced_accuracy() {
        let confusion = ConfusionMatrix(ndarray::array![[90, 0, 0], [10, 0, 0], [0, 0, 0]]);
        assert_eq!((confusion.accuracy(), confusion.balanced_accuracy()), (Some(0.9), Some(0.5)));
        assert_eq!((confusion.baseline(), confusion.recall(2)), (Some((0, 0.9)), None));
    }
}

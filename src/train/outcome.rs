//! A run's model, scored on all of its data.

use super::metrics::{self, score};
use super::{Assessment, ConfusionMatrix, State, TrainingData};
use crate::model::{LossStats, Network};

#[derive(Clone, Debug)]
pub struct Outcome {
    pub network: Network,
    pub train: LossStats,
    /// With the mean loss that validation chooses by.
    pub validation: Option<(LossStats, f64)>,
    /// Empty if nothing is held out.
    pub test: Assessment,
    /// The test score under the labels in the user's files, if corrections changed any.
    pub uncorrected_score: Option<f64>,
}

/// Orders runs from worst to best. The test set has no part in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RankKey {
    is_sound: bool,
    is_validated: bool,
    /// The error, then the loss, with their bits inverted so that less is more.
    figures: [u64; 2],
}

impl Outcome {
    pub fn of(network: Network, training: &TrainingData, validation: Option<(LossStats, f64)>) -> Self {
        let data = &training.data;
        let mut train = metrics::stats(&network, &*data.samples, &training.train, &data.targets);
        if network.threshold.is_some() {
            let Assessment { metrics, .. } = Assessment::of(&network, data, &training.train);
            train.mistakes = train.samples - metrics.confusion().map_or(0, ConfusionMatrix::right);
        }
        Self {
            train,
            validation,
            test: Assessment::of(&network, data, &data.test),
            uncorrected_score: Assessment::uncorrected_score(&network, data),
            network,
        }
    }

    pub fn train_score(&self) -> f64 {
        score(self.network.loss, self.train)
    }

    pub fn validation_score(&self) -> Option<f64> {
        self.validation.map(|(stats, _)| score(self.network.loss, stats))
    }

    /// By the validation set, or without one by the training set.
    pub fn rank_key(&self, state: &State) -> RankKey {
        let (stats, loss) = self.validation.unwrap_or((self.train, self.train.mean_cost()));
        // The bits of numbers that are not negative are in the numbers' own order.
        let figures = [self.network.loss.error(stats), loss].map(|figure| !figure.abs().to_bits());
        RankKey { is_sound: !state.diverged, is_validated: self.validation.is_some(), figures }
    }
}

//! How well some weights do.

use ndarray::Array2;

use super::{ConfusionMatrix, Ranking};
use crate::dataset::{Dataset, Targets};
use crate::model::{Inputs, Label, Loss, LossStats, Network, Prediction, loss_and_gradient};

/// The cost and the mistakes of `rows`. A sample of a class that the network lacks has no cost, and is
/// a mistake.
pub(super) fn stats(network: &Network, inputs: &dyn Inputs, rows: &[u32], targets: &Targets) -> LossStats {
    let classes = network.outputs().max(2);
    let known = (targets.classes().len() > classes)
        .then(|| rows.iter().copied().filter(|&row| targets.stratum(row) < classes).collect::<Vec<_>>());
    let (all, rows) = (rows.len(), known.as_deref().unwrap_or(rows));
    let of_block = |place: std::ops::Range<usize>, scores: ndarray::ArrayViewMut2<f32>| {
        loss_and_gradient((network.loss, network.outputs()), scores, &rows[place], targets.view(&[]), 1.0)
    };
    let stats: LossStats =
        network.read_layer(network.layers.len() - 1, inputs, rows, of_block).into_iter().sum();
    LossStats { mistakes: stats.mistakes + all - rows.len(), samples: all, ..stats }
}

/// The stats of a validation set, and the sum of the loss that it chooses by.
pub(super) fn validate(
    network: &Network,
    inputs: &dyn Inputs,
    samples: &[u32],
    targets: &Targets,
) -> (LossStats, f64) {
    let of_block = |place: std::ops::Range<usize>, scores: ndarray::ArrayViewMut2<f32>| {
        let (samples, units) = (&samples[place], network.outputs());
        let loss = |(scores, &sample): (&[f32], &u32)| {
            targets.get(sample).map(|label| network.loss.validation_loss(&scores[..units], label))
        };
        let loss: f64 = crate::kernel::rows(scores.view()).zip(samples).filter_map(loss).sum();
        (loss_and_gradient((network.loss, units), scores, samples, targets.view(&[]), 1.0), loss)
    };
    let blocks = network.read_layer(network.layers.len() - 1, inputs, samples, of_block);
    (blocks.iter().map(|block| block.0).sum(), blocks.iter().map(|block| block.1).sum())
}

/// The headline figure: the accuracy, or the root mean squared error.
pub fn score(loss: Loss, stats: LossStats) -> f64 {
    match loss {
        Loss::SquaredError { .. } => loss.error(stats),
        _ => (stats.samples - stats.mistakes) as f64 / stats.samples as f64,
    }
}

/// Sums over the differences between predicted and true amounts, in the label's units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Residuals {
    pub samples: usize,
    squares: f64,
    absolute: f64,
    /// Of the labels less the training mean, and of the squares of that.
    offsets: f64,
    offset_squares: f64,
}

impl Residuals {
    fn mean(&self, sum: f64) -> Option<f64> {
        (self.samples > 0).then(|| sum / self.samples as f64)
    }

    pub fn rmse(&self) -> Option<f64> {
        self.mean(self.squares).map(f64::sqrt)
    }

    pub fn mae(&self) -> Option<f64> {
        self.mean(self.absolute)
    }

    /// The share of these labels' variance that is explained. `None` if they have none.
    pub fn r2(&self) -> Option<f64> {
        let total = self.offset_squares - self.offsets * self.mean(self.offsets)?;
        (total > 1e-12 * self.offset_squares).then(|| 1.0 - self.squares / total)
    }

    /// The RMSE of always answering the training mean.
    pub fn baseline_rmse(&self) -> Option<f64> {
        self.mean(self.offset_squares).map(f64::sqrt)
    }
}

/// How some predictions compare with the labels.
#[derive(Clone, Debug, PartialEq)]
pub enum Metrics {
    Classes(ConfusionMatrix),
    Values(Residuals),
}

impl Metrics {
    /// Of pairs of a predicted and a true label. There are this many `classes`, if any.
    pub fn of(pairs: impl Iterator<Item = (Label, Label)>, loss: Loss, classes: usize) -> Self {
        let Loss::SquaredError { mean, .. } = loss else {
            let mut counts = Array2::zeros((classes, classes));
            for (predicted, truth) in
                pairs.filter_map(|(predicted, truth)| predicted.class().zip(truth.class()))
            {
                counts[[truth as usize, predicted as usize]] += 1;
            }
            return Self::Classes(ConfusionMatrix(counts));
        };
        let mut sums = Residuals::default();
        for (predicted, truth) in pairs.filter_map(|(predicted, truth)| predicted.value().zip(truth.value()))
        {
            sums.samples += 1;
            sums.squares += (predicted - truth).powi(2);
            sums.absolute += (predicted - truth).abs();
            sums.offsets += truth - mean;
            sums.offset_squares += (truth - mean).powi(2);
        }
        Self::Values(sums)
    }

    pub fn samples(&self) -> usize {
        match self {
            Self::Classes(confusion) => confusion.samples(),
            Self::Values(residuals) => residuals.samples,
        }
    }

    /// As [`score`]. `None` if no sample has a label.
    pub fn score(&self) -> Option<f64> {
        match self {
            Self::Classes(confusion) => confusion.accuracy(),
            Self::Values(residuals) => residuals.rmse(),
        }
    }

    pub fn confusion(&self) -> Option<&ConfusionMatrix> {
        if let Self::Classes(confusion) = self { Some(confusion) } else { None }
    }

    pub fn residuals(&self) -> Option<&Residuals> {
        if let Self::Values(residuals) = self { Some(residuals) } else { None }
    }
}

/// What a network makes of each of some samples.
#[derive(Clone, Debug)]
pub struct Assessment {
    pub predictions: Vec<Prediction>,
    /// Of the samples that have a label.
    pub metrics: Metrics,
}

impl Assessment {
    pub fn of(network: &Network, data: &Dataset, samples: &[u32]) -> Self {
        Self::against(network, data, samples, &data.targets)
    }

    fn against(network: &Network, data: &Dataset, samples: &[u32], targets: &Targets) -> Self {
        let predictions = network.predictions(&*data.samples, samples);
        let pairs = predictions
            .iter()
            .zip(samples)
            .filter_map(|(prediction, &sample)| Some((prediction.label, targets.get(sample)?)));
        Self { metrics: Metrics::of(pairs, network.loss, targets.classes().len()), predictions }
    }

    /// For an assessment of the test set, if the model has two classes.
    pub fn ranking(&self, data: &Dataset) -> Option<Ranking> {
        Some(Ranking::of(data.positive()?, &self.predictions, &data.test, &data.targets))
    }

    /// The test score under the labels in the user's files, if corrections changed any.
    pub fn uncorrected_score(network: &Network, data: &Dataset) -> Option<f64> {
        let (samples, targets) = data.uncorrected_test()?;
        Self::against(network, data, samples, targets).metrics.score()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn regression_figures_are_those_of_scikit_learn() {
        let pairs = [(2.5, 3.0), (0.0, -0.5), (2.0, 2.0), (8.0, 7.0)]
            .map(|(predicted, truth)| (Label::Value(predicted), Label::Value(truth)));
        let metrics = Metrics::of(pairs.into_iter(), Loss::SquaredError { mean: 2.0, deviation: 1.0 }, 0);
        let sums = metrics.residuals().unwrap();
        let found = [sums.rmse(), sums.mae(), sums.r2(), sums.baseline_rmse()].map(Option::unwrap);
        assert!(
            found
                .iter()
                .zip([0.612_372, 0.5, 0.948_608, 2.839_454])
                .all(|(found, expected)| (found - expected).abs() < 1e-6),
            "{found:?}"
        );
    }
}

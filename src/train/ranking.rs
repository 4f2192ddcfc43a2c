//! How well a model of two classes ranks samples, whatever its threshold.

use ndarray::Array2;

use super::ConfusionMatrix;
use crate::dataset::Targets;
use crate::model::{Label, Prediction, Threshold};

/// The counts of the samples that score at least as high as `score`.
#[derive(Clone, Copy, Debug, Default)]
struct Cut {
    score: f32,
    true_positives: u32,
    false_positives: u32,
}

#[derive(Clone, Debug)]
pub struct Ranking {
    pub positive: u32,
    /// One for each distinct score, from the most positive down.
    cuts: Vec<Cut>,
}

/// Turns a float's bits into a number that is lower for a higher float, or turns that number back.
fn descending(bits: u32) -> u32 {
    if bits >> 31 == 0 { bits ^ (u32::MAX >> 1) } else { bits }
}

impl Ranking {
    /// Of pairs of a score and a true label. Samples of neither class are left out.
    pub fn new(positive: u32, pairs: impl Iterator<Item = (f32, Option<Label>)>) -> Self {
        let known = |(score, label): (f32, Option<Label>)| {
            let class = label?.class().filter(|&class| class < 2 && !score.is_nan())?;
            // Adding zero turns -0 into 0, so that the two tie.
            let bits = (if positive == 1 { score } else { -score } + 0.0).to_bits();
            Some(u64::from(descending(bits)) << 1 | u64::from(class == positive))
        };
        // Whole numbers sort several times as fast as pairs of a float and a label.
        let mut samples: Vec<u64> = pairs.filter_map(known).collect();
        samples.sort_unstable();
        let mut cut = Cut::default();
        let take = |tied: &[u64]| {
            let positives = tied.iter().map(|&sample| sample as u32 & 1).sum::<u32>();
            cut.score = f32::from_bits(descending((tied[0] >> 1) as u32));
            cut.true_positives += positives;
            cut.false_positives += tied.len() as u32 - positives;
            cut
        };
        Self { positive, cuts: samples.chunk_by(|one, other| one >> 1 == other >> 1).map(take).collect() }
    }

    /// `predictions` are those of `samples`.
    pub fn of(positive: u32, predictions: &[Prediction], samples: &[u32], targets: &Targets) -> Self {
        Self::new(
            positive,
            predictions.iter().zip(samples).map(|(each, &sample)| (each.score, targets.get(sample))),
        )
    }

    /// The positive and the negative samples, if there are some of each.
    pub fn totals(&self) -> Option<(f64, f64)> {
        let all = self.cuts.last().filter(|all| all.true_positives > 0 && all.false_positives > 0)?;
        Some((all.true_positives.into(), all.false_positives.into()))
    }

    /// The share of the samples that are positive, which is the precision of guessing.
    pub fn prevalence(&self) -> Option<f64> {
        self.totals().map(|(positives, negatives)| positives / (positives + negatives))
    }

    /// The recall and the precision at each threshold, from the highest down.
    pub fn precision_recall(&self) -> impl Iterator<Item = [f64; 2]> {
        let point = |cut: &Cut| {
            let found = f64::from(cut.true_positives);
            Some([found / self.totals()?.0, found / (found + f64::from(cut.false_positives))])
        };
        self.cuts.iter().filter_map(point)
    }

    /// The false and the true positive rate at each threshold, from the highest down.
    pub fn roc(&self) -> impl Iterator<Item = [f64; 2]> {
        let point = |cut: &Cut| {
            let (positives, negatives) = self.totals()?;
            Some([f64::from(cut.false_positives) / negatives, f64::from(cut.true_positives) / positives])
        };
        self.cuts.iter().filter_map(point)
    }

    /// The area under the ROC curve, in which a tie counts half.
    pub fn auc(&self) -> Option<f64> {
        let mut before = [0.0; 2];
        let trapezoid = |point: [f64; 2]| {
            let [x, y] = std::mem::replace(&mut before, point);
            (point[0] - x) * point[1].midpoint(y)
        };
        self.roc().map(trapezoid).reduce(|sum, area| sum + area)
    }

    /// The precision at each threshold, weighted by the recall that it adds.
    pub fn average_precision(&self) -> Option<f64> {
        let mut before = 0.0;
        let step =
            |[recall, precision]: [f64; 2]| (recall - std::mem::replace(&mut before, recall)) * precision;
        self.precision_recall().map(step).reduce(|sum, area| sum + area)
    }

    /// The counts if the positive class is predicted from this probability up.
    pub fn confusion(&self, threshold: f64) -> ConfusionMatrix {
        let passed = self.cuts.partition_point(|cut| Threshold::probability_of(1, cut.score) >= threshold);
        let [cut, all] =
            [&self.cuts[..passed], &self.cuts].map(|cuts| cuts.last().copied().unwrap_or_default());
        let (positive, mut counts) = (self.positive as usize, Array2::zeros((2, 2)));
        counts[[positive, positive]] = cut.true_positives;
        counts[[1 - positive, positive]] = cut.false_positives;
        counts[[positive, 1 - positive]] = all.true_positives - cut.true_positives;
        counts[[1 - positive, 1 - positive]] = all.false_positives - cut.false_positives;
        ConfusionMatrix(counts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranking(positive: u32) -> Ranking {
        let scores = [2.0, 1.0, 1.0, 1.0, 0.0, -0.0, -1.0, -1.0, -3.0, 2.0, 0.5];
        let labels = [1, 1, 0, 1, 0, 1, 0, 1, 0, 0, 0];
        Ranking::new(positive, scores.into_iter().zip(labels.map(|class| Some(Label::Class(class)))))
    }

    #[test]
    fn the_areas_are_those_of_scikit_learn_with_ties() {
        for (positive, expected) in
            [(1, [0.616_666_666_667, 0.540_000_000_000]), (0, [0.616_666_666_667, 0.672_390_572_391])]
        {
            let found = [ranking(positive).auc(), ranking(positive).average_precision()];
            assert!(
                found.iter().zip(expected).all(|(found, expected)| (found.unwrap() - expected).abs() < 1e-9),
                "{found:?}"
            );
        }
    }

    #[test]
    fn a_threshold_includes_the_samples_that_meet_it() {
        assert_eq!(ranking(1).confusion(0.5).0, ndarray::array![[2, 4], [1, 4]]);
        assert_eq!(ranking(0).confusion(0.9).0, ndarray::array![[1, 5], [0, 5]]);
        assert_eq!(Ranking::new(1, [(1.0, Some(Label::Class(1)))].into_iter()).auc(), None);
    }
}

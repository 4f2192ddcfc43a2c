//! From output scores `z` and a label `y` to a prediction, a cost and its derivative.
//!
//! | | prediction | cost | `∂cost/∂z` |
//! |---|---|---|---|
//! | one sigmoid unit | 1 if `z > 0` | `ln(1 + eᶻ) − y z` | `σ(z) − y` |
//! | softmax | `argmax z` | `ln Σ eᶻ − z_y` | `softmax(z) − onehot(y)` |
//! | perceptron, one unit | 1 if `z ≥ 0` | `abs(z)` if wrong | |
//! | perceptron, more | `argmax z` | `z_class − z_y` | |
//! | squared error | `mean + deviation × z` | `(z − t)²`, with `t = (y − mean) / deviation` | `2 (z − t)` |
//!
//! Ties go to the lowest class.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    Perceptron,
    CrossEntropy,
    /// The network works on labels that are standardised with these.
    SquaredError {
        mean: f64,
        deviation: f64,
    },
}

/// A class, or an amount in the label's units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label {
    Class(u32),
    Value(f64),
}

impl Label {
    pub fn class(self) -> Option<u32> {
        if let Self::Class(class) = self { Some(class) } else { None }
    }

    pub fn value(self) -> Option<f64> {
        if let Self::Value(value) = self { Some(value) } else { None }
    }
}

/// What a model makes of one sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    pub label: Label,
    /// The probability of the class, or a perceptron's margin over the runner-up. An amount has none.
    pub confidence: f32,
    /// The first output unit's score. With two classes it ranks samples from the first to the second.
    pub score: f32,
}

/// For two classes: `positive` is predicted wherever its probability is at least this.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Threshold {
    pub positive: u32,
    pub probability: f64,
}

impl Threshold {
    /// The probability of the class `positive`, from the one output unit's score.
    pub fn probability_of(positive: u32, score: f32) -> f64 {
        1.0 / (1.0 + f64::from(if positive == 1 { -score } else { score }).exp())
    }

    pub(super) fn predict(self, score: f32) -> Prediction {
        let is_positive = Self::probability_of(self.positive, score) >= self.probability;
        let class = if is_positive { self.positive } else { 1 - self.positive };
        let confidence = probabilities(&[score]).nth(class as usize).unwrap_or(0.0);
        Prediction { label: Label::Class(class), confidence, score }
    }
}

/// The label of every row of some inputs.
#[derive(Clone, Copy)]
pub enum TargetView<'a> {
    /// `class_weights` is what each class counts for. If it is empty, all count the same.
    Classes {
        labels: &'a [u32],
        class_weights: &'a [f32],
    },
    Values(&'a [f64]),
}

/// Cost and mistakes, summed over some samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LossStats {
    pub cost: f64,
    pub mistakes: usize,
    pub samples: usize,
}

impl LossStats {
    pub fn mean_cost(&self) -> f64 {
        self.cost / self.samples as f64
    }
}

impl std::ops::AddAssign for LossStats {
    fn add_assign(&mut self, other: Self) {
        self.cost += other.cost;
        self.mistakes += other.mistakes;
        self.samples += other.samples;
    }
}

impl std::iter::Sum for LossStats {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        let mut total = Self::default();
        all.for_each(|stats| total += stats);
        total
    }
}

#[inline(always)]
pub(super) fn argmax(scores: &[f32]) -> usize {
    let (mut best, mut highest) = (0, scores[0]);
    for (class, &score) in scores.iter().enumerate() {
        best = std::hint::select_unpredictable(score > highest, class, best);
        highest = if score > highest { score } else { highest };
    }
    best
}

/// The score of each class. One unit scores class 1 against a class 0 that scores zero.
#[inline(always)]
fn class_scores(scores: &[f32]) -> impl Iterator<Item = f32> + Clone {
    (scores.len() == 1).then_some(0.0).into_iter().chain(scores.iter().copied())
}

/// The probability of each class.
pub fn probabilities(scores: &[f32]) -> impl Iterator<Item = f32> {
    let highest = class_scores(scores).fold(f32::MIN, f32::max);
    let odds = class_scores(scores).map(move |score| (score - highest).exp());
    let total: f32 = odds.clone().sum();
    odds.map(move |odds| odds / total)
}

/// A perceptron's cost when it answers `class`.
#[inline(always)]
pub(super) fn perceptron_cost(scores: &[f32], class: usize, label: usize) -> f32 {
    match scores {
        // Times zero, so that a score that is not finite still shows.
        [score] => score.abs() * f32::from(u8::from(class != label)),
        _ => scores[class] - scores[label],
    }
}

impl Loss {
    #[inline(always)]
    pub fn class(self, scores: &[f32]) -> usize {
        match scores {
            [score] if matches!(self, Self::Perceptron) => usize::from(*score >= 0.0),
            [score] => usize::from(*score > 0.0),
            _ => argmax(scores),
        }
    }

    pub fn predict(self, scores: &[f32]) -> Prediction {
        let class = self.class(scores);
        let confidence = match self {
            Self::SquaredError { mean, deviation } => {
                return Prediction {
                    label: Label::Value(mean + deviation * f64::from(scores[0])),
                    confidence: 0.0,
                    score: scores[0],
                };
            }
            Self::CrossEntropy => probabilities(scores).nth(class).unwrap_or(0.0),
            Self::Perceptron => {
                let own = class_scores(scores).nth(class).unwrap_or(0.0);
                let others = class_scores(scores).enumerate().filter(|&(other, _)| other != class);
                own - others.fold(f32::MIN, |best, (_, score)| best.max(score))
            }
        };
        Prediction { label: Label::Class(class as u32), confidence, score: scores[0] }
    }

    /// The share of mistakes, or the root mean squared error in the label's units.
    pub fn error(self, stats: LossStats) -> f64 {
        match self {
            Self::SquaredError { deviation, .. } => deviation * stats.mean_cost().sqrt(),
            _ => stats.mistakes as f64 / stats.samples as f64,
        }
    }

    /// What validation chooses by, for one sample: the Brier score of the probabilities, which one
    /// confident mistake cannot sway as it does the cross-entropy; else the squared error or the mistake.
    pub fn validation_loss(self, scores: &[f32], label: Label) -> f64 {
        match (self, label) {
            (Self::SquaredError { mean, deviation }, Label::Value(value)) => {
                (f64::from(scores[0]) - (value - mean) / deviation).powi(2)
            }
            (Self::CrossEntropy, Label::Class(label)) => probabilities(scores)
                .zip(0..)
                .map(|(share, class)| f64::from(share - f32::from(u8::from(class == label))).powi(2))
                .sum(),
            _ => u8::from(self.predict(scores).label != label).into(),
        }
    }
}

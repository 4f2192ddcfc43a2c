//! From output scores `z` and a label `y` to a class, a cost and its derivative.
//!
//! | | class | cost | `∂cost/∂z` |
//! |---|---|---|---|
//! | one sigmoid unit | 1 if `z > 0` | `ln(1 + eᶻ) − y z` | `σ(z) − y` |
//! | softmax | `argmax z` | `ln Σ eᶻ − z_y` | `softmax(z) − onehot(y)` |
//! | perceptron, one unit | 1 if `z ≥ 0` | `abs(z)` if wrong | |
//! | perceptron, more | `argmax z` | `z_class − z_y` | |
//!
//! Ties go to the lowest class.

use ndarray::ArrayViewMut2;
use serde::{Deserialize, Serialize};

use super::ModelKind;
use crate::kernel::{self, PAD, math};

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

    pub fn error(&self) -> f64 {
        self.mistakes as f64 / self.samples as f64
    }

    pub fn accuracy(&self) -> f64 {
        (self.samples - self.mistakes) as f64 / self.samples as f64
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

/// What a model makes of one sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    pub class: u32,
    /// The probability of that class; for a perceptron, its margin over the runner-up.
    pub confidence: f32,
}

#[inline(always)]
fn argmax(scores: &[f32]) -> usize {
    let (mut best, mut highest) = (0, scores[0]);
    for (class, &score) in scores.iter().enumerate() {
        best = std::hint::select_unpredictable(score > highest, class, best);
        highest = if score > highest { score } else { highest };
    }
    best
}

#[inline(always)]
pub fn class(kind: ModelKind, scores: &[f32]) -> usize {
    match scores {
        [score] if kind == ModelKind::Perceptron => usize::from(*score >= 0.0),
        [score] => usize::from(*score > 0.0),
        _ => argmax(scores),
    }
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

pub fn prediction(kind: ModelKind, scores: &[f32]) -> Prediction {
    let class = class(kind, scores);
    let confidence = if kind == ModelKind::Perceptron {
        let own = class_scores(scores).nth(class).unwrap_or(0.0);
        let others = class_scores(scores).enumerate().filter(|&(other, _)| other != class);
        own - others.fold(f32::MIN, |best, (_, score)| best.max(score))
    } else {
        probabilities(scores).nth(class).unwrap_or(0.0)
    };
    Prediction { class: class as u32, confidence }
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

/// The labels of a block of rows, and what each class counts for.
#[derive(Clone, Copy)]
pub struct Targets<'a> {
    /// The label of every row of the inputs.
    pub labels: &'a [u32],
    pub class_weights: &'a [f32],
}

/// Tallies the padded `scores` of `rows`. Unless the model is a perceptron, they are replaced by
/// `scale × ∂cost/∂z`.
pub fn loss_and_gradient(
    (kind, units): (ModelKind, usize),
    mut scores: ArrayViewMut2<f32>,
    rows: &[u32],
    targets: Targets,
    scale: f32,
) -> LossStats {
    let mut stats = LossStats { samples: rows.len(), ..LossStats::default() };
    kernel::vectorised(
        #[inline(always)]
        || {
            for (mut scores, rows) in
                scores.axis_chunks_iter_mut(ndarray::Axis(0), GROUP).zip(rows.chunks(GROUP))
            {
                let mut group = Group::EMPTY;
                for (index, &row) in rows.iter().enumerate() {
                    group.labels[index] = targets.labels[row as usize];
                    group.weights[index] = targets.class_weights[group.labels[index] as usize];
                }
                match (kind, units) {
                    (ModelKind::Perceptron, _) => group.perceptron(scores.view_mut(), units),
                    (_, 1) => group.sigmoid(scores.view_mut(), scale),
                    _ => group.softmax(scores.view_mut(), units, scale),
                }
                // The places past the last row have no weight.
                let weighted: [f32; GROUP] =
                    std::array::from_fn(|index| group.costs[index] * group.weights[index]);
                stats.cost += f64::from(kernel::sum(&weighted));
                stats.mistakes += group.mistakes;
            }
        },
    );
    stats
}

const GROUP: usize = 64;

/// A few samples side by side, so that their logarithms are taken as vectors.
struct Group {
    labels: [u32; GROUP],
    weights: [f32; GROUP],
    costs: [f32; GROUP],
    mistakes: usize,
}

impl Group {
    const EMPTY: Self = Self { labels: [0; GROUP], weights: [0.0; GROUP], costs: [0.0; GROUP], mistakes: 0 };

    #[inline(always)]
    fn perceptron(&mut self, scores: ArrayViewMut2<f32>, units: usize) {
        for (index, row) in kernel::rows_mut(scores).enumerate() {
            let (class, label) = (class(ModelKind::Perceptron, &row[..units]), self.labels[index] as usize);
            self.costs[index] = perceptron_cost(&row[..units], class, label);
            self.mistakes += usize::from(class != label);
        }
    }

    #[inline(always)]
    fn sigmoid(&mut self, scores: ArrayViewMut2<f32>, scale: f32) {
        let mut values = [0.0; GROUP];
        for (value, row) in values.iter_mut().zip(kernel::rows(scores.view())) {
            *value = row[0];
        }
        // `against` is the score of the wrong class, which makes both labels one case. Short loops
        // let the processor overlap their long chains of arithmetic.
        let (mut against, mut small, mut mistakes) = ([0.0; GROUP], [0.0; GROUP], 0);
        for index in 0..GROUP {
            let (score, label) = (values[index], self.labels[index]);
            mistakes += u32::from(u32::from(score > 0.0) != label);
            against[index] = if label == 1 { -score } else { score };
            small[index] = math::exp(-score.abs());
        }
        for index in 0..GROUP {
            // Times zero, so that a score that is not finite still shows.
            self.costs[index] = against[index].max(0.0) + math::ln_1p(small[index]) + 0.0 * against[index];
        }
        for index in 0..GROUP {
            let wrong = if against[index] > 0.0 { 1.0 } else { small[index] } / (1.0 + small[index]);
            values[index] =
                wrong * self.weights[index] * if self.labels[index] == 1 { -scale } else { scale };
        }
        self.mistakes = mistakes as usize;
        for (row, value) in kernel::rows_mut(scores).zip(values) {
            row[0] = value;
        }
    }

    #[inline(always)]
    fn softmax(&mut self, mut scores: ArrayViewMut2<f32>, units: usize, scale: f32) {
        let (mut highest, mut others) = ([0.0; GROUP], [0.0; GROUP]);
        for (index, row) in kernel::rows_mut(scores.view_mut()).enumerate() {
            let (class, label) = (argmax(&row[..units]), self.labels[index] as usize);
            self.mistakes += usize::from(class != label);
            self.costs[index] = row[class] - row[label];
            highest[index] = row[class];
        }
        // Separate loops let the processor overlap the rows' long chains of arithmetic.
        for (index, row) in kernel::rows_mut(scores.view_mut()).enumerate() {
            for (chunk, odds) in row.as_chunks_mut::<PAD>().0.iter_mut().enumerate() {
                let real = (units - chunk * PAD) as i32;
                for (lane, odds) in odds.iter_mut().enumerate() {
                    let value = math::exp(*odds - highest[index]);
                    *odds = if (lane as i32) < real { value } else { 0.0 };
                }
            }
        }
        for (index, row) in kernel::rows_mut(scores).enumerate() {
            let total = kernel::sum(row);
            let weight = scale * self.weights[index];
            others[index] = total - 1.0;
            for odds in row.as_chunks_mut::<PAD>().0 {
                *odds = odds.map(|odds| odds * (weight / total));
            }
            row[self.labels[index] as usize] -= weight;
        }
        for (cost, others) in self.costs.iter_mut().zip(others) {
            *cost += math::ln_1p(others) + 0.0 * others;
        }
    }
}

//! The cost and its derivative for a block of rows at once. `loss.rs` has the formulas.

use ndarray::{ArrayViewMut2, Axis};

use super::loss::{argmax, perceptron_cost};
use super::{Loss, LossStats, TargetView};
use crate::kernel::{self, PAD, math};

/// Sums the costs of the padded `scores` of `rows`. Unless the loss is the perceptron's, the scores
/// are replaced by `scale × ∂cost/∂z`. The scores of one unit need no padding.
pub fn loss_and_gradient(
    (loss, units): (Loss, usize),
    mut scores: ArrayViewMut2<f32>,
    rows: &[u32],
    targets: TargetView,
    scale: f32,
) -> LossStats {
    let mut stats = LossStats { samples: rows.len(), ..LossStats::default() };
    let (labels, class_weights) = match (loss, targets) {
        (Loss::SquaredError { mean, deviation }, TargetView::Values(values)) => {
            for (score, &row) in scores.column_mut(0).into_iter().zip(rows) {
                let residual = *score - ((values[row as usize] - mean) / deviation) as f32;
                stats.cost += f64::from(residual).powi(2);
                *score = 2.0 * scale * residual;
            }
            return stats;
        }
        (_, TargetView::Classes { labels, class_weights }) => (labels, class_weights),
        _ => unreachable!("the settings are checked against the task"),
    };
    kernel::vectorised(
        #[inline(always)]
        || {
            for (mut scores, rows) in scores.axis_chunks_iter_mut(Axis(0), GROUP).zip(rows.chunks(GROUP)) {
                let mut group = Group::EMPTY;
                for (label, &row) in group.labels.iter_mut().zip(rows) {
                    *label = labels[row as usize];
                }
                group.weights = std::array::from_fn(|index| f32::from(u8::from(index < rows.len())));
                if !class_weights.is_empty() {
                    for (weight, &label) in group.weights[..rows.len()].iter_mut().zip(&group.labels) {
                        *weight = class_weights[label as usize];
                    }
                }
                match (loss, units) {
                    (Loss::Perceptron, _) => group.perceptron(scores.view_mut(), units),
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
            let (class, label) = (Loss::Perceptron.class(&row[..units]), self.labels[index] as usize);
            self.costs[index] = perceptron_cost(&row[..units], class, label);
            self.mistakes += usize::from(class != label);
        }
    }

    #[inline(always)]
    fn sigmoid(&mut self, mut scores: ArrayViewMut2<f32>, scale: f32) {
        let (mut values, mut scores) = ([0.0; GROUP], scores.column_mut(0));
        match scores.as_slice() {
            Some(scores) => values[..scores.len()].copy_from_slice(scores),
            None => (0..scores.len()).for_each(|index| values[index] = scores[index]),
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
        match scores.as_slice_mut() {
            Some(scores) => scores.copy_from_slice(&values[..scores.len()]),
            None => (0..scores.len()).for_each(|index| scores[index] = values[index]),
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

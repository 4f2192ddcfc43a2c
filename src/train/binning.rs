//! Choosing the bins of each number from the training samples: quantiles, and further edges where the
//! label jumps.

use ndarray::Array2;
use rayon::prelude::*;

use super::TrainingData;
use crate::model::{BinnedInput, Bins, Inputs, Label};
use crate::schema::TableSchema;

/// The edges come from at most this many samples, and fewer of a very wide table.
const MOST_SAMPLES: usize = 50_000;
/// With fewer samples, bins easily fit noise: they learn more slowly, and the label adds no edge.
const FEW_SAMPLES: usize = 250;
const MOST_SPLITS: usize = 32;
const FEWEST_EACH_SIDE: usize = 5;
/// Without a real jump, a split's gain is about chi-squared with one degree of freedom.
const LEAST_GAIN: f64 = 12.0;

/// `count` quantile bins for each numeric input, or fewer if it has fewer values.
pub fn fit(training: &TrainingData, count: usize) -> Bins {
    let (data, train) = (&training.data, &training.train);
    let inputs = data.schema.table().filter(|_| count > 0).map_or(Vec::new(), TableSchema::numeric_inputs);
    let most = (1_000_000 / inputs.len().max(1)).clamp(FEW_SAMPLES * 4, MOST_SAMPLES);
    let rows: Vec<u32> = train.iter().copied().step_by(train.len().div_ceil(most)).collect();
    // A label is a vector with one number in one place: a class's 1, or the amount itself.
    let target = |&row: &u32| match data.targets.get(row) {
        Some(Label::Class(class)) => (class, 1.0),
        amount => (0, amount.and_then(Label::value).unwrap_or_default()),
    };
    let mut targets: Vec<(u32, f64)> = rows.iter().filter(|_| !inputs.is_empty()).map(target).collect();
    if data.is_regression() {
        let mean = targets.iter().map(|(_, value)| value).sum::<f64>() / targets.len() as f64;
        targets.iter_mut().for_each(|(_, value)| *value -= mean);
    }
    let fit = |&input: &usize| {
        let mut values = Array2::zeros((rows.len(), 1));
        data.samples.gather(&rows, input, values.view_mut());
        let mut pairs: Vec<(f32, u32)> = values.iter().copied().zip(0..).collect();
        pairs.sort_unstable_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
        let (values, targets): (_, Vec<_>) =
            pairs.iter().map(|&(value, row)| (value, targets[row as usize])).unzip();
        fit_one(input, values, &Splitter::new(&targets, data.classes().len().max(1)), count)
    };
    Bins(inputs.par_iter().filter_map(fit).collect())
}

/// `values` are sorted. `None` for an input with two values or fewer, which bins would add nothing to.
fn fit_one(input: usize, mut values: Vec<f32>, splitter: &Splitter, count: usize) -> Option<BinnedInput> {
    let quantile = |share: f32| values[(share * (values.len() - 1) as f32).round() as usize];
    let (middle, is_few) = (quantile(0.75) - quantile(0.25), values.len() < FEW_SAMPLES);
    let spread = if middle > 0.0 { middle } else { ndarray::aview1(&values).std(0.0) };
    let (centre, scale) = (quantile(0.5), if is_few { 0.25 } else { 0.5 });
    let mut binned =
        BinnedInput { input, centre, factor: 2.0 / spread, scale, edges: Vec::new(), means: Vec::new() };
    values.iter_mut().for_each(|value| *value = binned.clip(*value));
    let distinct = values.chunk_by(PartialEq::eq).count();
    if distinct <= 2 || !binned.factor.is_finite() {
        return None;
    }
    // A value that fills many samples counts for one bin at most.
    let most_each = if distinct <= count + 1 { 1 } else { values.len().div_ceil(count) };
    let capped: Vec<f32> =
        values.chunk_by(PartialEq::eq).flat_map(|same| same.iter().take(most_each)).copied().collect();
    let mut edges: Vec<f32> = (0..=count).map(|edge| capped[edge * (capped.len() - 1) / count]).collect();
    if !is_few {
        edges
            .extend(splitter.splits(&values, &edges).into_iter().flat_map(|at| [values[at - 1], values[at]]));
    }
    edges.sort_unstable_by(f32::total_cmp);
    edges.dedup();
    binned.edges = edges;
    let mut sums = vec![0.0; binned.edges.len()];
    for (edge, share) in values.iter().map(|&value| binned.locate(value)) {
        sums[edge] += 1.0 - f64::from(share);
        sums[edge + 1] += f64::from(share);
    }
    binned.means =
        (0..sums.len()).map(|edge| (sums[edge..].iter().sum::<f64>() / values.len() as f64) as f32).collect();
    Some(binned)
}

/// Grows a regression tree on one input, the best split first.
struct Splitter<'a> {
    /// In the order of the input's values.
    targets: &'a [(u32, f64)],
    width: usize,
    variance: f64,
}

impl<'a> Splitter<'a> {
    fn new(targets: &'a [(u32, f64)], width: usize) -> Self {
        let count = targets.len() as f64;
        let squares = targets.iter().map(|(_, value)| value * value).sum::<f64>();
        Self { targets, width, variance: (squares - squared_length(&sum(targets, width)) / count) / count }
    }

    /// The places in `values` before which to split the bins between `edges`.
    fn splits(&self, values: &[f32], edges: &[f32]) -> Vec<usize> {
        let inner =
            edges[..edges.len() - 1].iter().map(|&edge| values.partition_point(|&value| value < edge));
        let starts: Vec<usize> = inner.chain([values.len()]).collect();
        let mut candidates: Vec<_> =
            starts.windows(2).filter_map(|pair| self.best(values, pair[0], pair[1])).collect();
        let mut found = Vec::new();
        while let Some(best) = (0..candidates.len()).max_by_key(|&place| candidates[place].0.to_bits())
            && found.len() < MOST_SPLITS
        {
            let (_, [start, at, end]) = candidates.swap_remove(best);
            candidates
                .extend([self.best(values, start, at), self.best(values, at, end)].into_iter().flatten());
            found.push(at);
        }
        found
    }

    /// The split of a range that most lowers the squared error, if it is worth making: its gain as a
    /// multiple of the label's variance, and the range's start, the split's place and the range's end.
    fn best(&self, values: &[f32], start: usize, end: usize) -> Option<(f64, [usize; 3])> {
        let (mut left, mut right) = (vec![0.0; self.width], sum(&self.targets[start..end], self.width));
        let (mut left_length, mut right_length) = (0.0, squared_length(&right));
        let (whole, mut best) = (right_length / (end - start) as f64, (LEAST_GAIN, None));
        for at in start + 1..=end.saturating_sub(FEWEST_EACH_SIDE) {
            let (place, value) = (self.targets[at - 1].0 as usize, self.targets[at - 1].1);
            left_length += value * (value + 2.0 * left[place]);
            right_length += value * (value - 2.0 * right[place]);
            (left[place], right[place]) = (left[place] + value, right[place] - value);
            let gain = (left_length / (at - start) as f64 + right_length / (end - at) as f64 - whole)
                / self.variance;
            if gain > best.0 && values[at - 1] < values[at] && at - start >= FEWEST_EACH_SIDE {
                best = (gain, Some([start, at, end]));
            }
        }
        Some((best.0, best.1?))
    }
}

fn sum(targets: &[(u32, f64)], width: usize) -> Vec<f64> {
    let mut sums = vec![0.0; width];
    targets.iter().for_each(|&(place, value)| sums[place as usize] += value);
    sums
}

fn squared_length(vector: &[f64]) -> f64 {
    vector.iter().map(|value| value * value).sum()
}

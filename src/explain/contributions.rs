//! Each column's share of one prediction, as sampled Shapley values.
//!
//! A walk starts from another row and takes on this row's cells one at a time, in a random order. A
//! column is credited with what the prediction moves by at its step, averaged over many walks.

use rand::seq::SliceRandom;

use super::mixer::{Mix, Mixer, TYPICAL};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::model::{Label, Loss, Network, Prediction, probabilities};
use crate::progress::Progress;
use crate::random::{Purpose, generator};

/// Fewer rows than this say too little about what is usual.
const FEWEST_ROWS: usize = 20;
const MOST_ROWS: usize = 100_000;

/// What a prediction is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// The average prediction of this many of the table's rows.
    Rows(usize),
    /// The prediction for a row of training means.
    TypicalRow,
}

/// The figures are probabilities of the predicted class, amounts, or a perceptron's scores for the class.
#[derive(Clone, Debug)]
pub struct Contributions {
    pub prediction: Prediction,
    pub value: f64,
    pub average: f64,
    pub reference: Reference,
    /// Each column's place in the schema with its contribution, the largest first. They add up to the
    /// value less the average.
    pub columns: Vec<(usize, f64)>,
}

impl Contributions {
    pub fn of(network: &Network, data: &Dataset, sample: u32, progress: &Progress) -> Result<Self> {
        let (mixer, prediction) =
            (Mixer::new(network, data)?, network.predictions(&*data.samples, &[sample])[0]);
        let read = |_, scores: &[f32]| figure(network.loss, scores, prediction.label);
        let of_samples =
            |samples: &[u32]| mixer.map_scores(samples.len(), |row| Mix::of(samples[row]), read, progress);
        let (others, reference) = match data.samples.count() {
            ..FEWEST_ROWS => (vec![TYPICAL], Reference::TypicalRow),
            count => {
                let others: Vec<u32> = (0..count as u32).step_by(count.div_ceil(MOST_ROWS)).collect();
                let count = others.len();
                (others, Reference::Rows(count))
            }
        };
        let mut others: Vec<(f64, u32)> = of_samples(&others)?.into_iter().zip(others).collect();
        let average = others.iter().map(|other| other.0).sum::<f64>() / others.len() as f64;
        // Starts that are evenly spread over the predictions have nearly the same average as all rows.
        others.sort_by(|one, other| one.0.total_cmp(&other.0));

        let (columns, mut random) = (mixer.table.columns.len(), generator(0, Purpose::Explain, 1));
        let pairs = (2_500_000_000 / ((columns + 1) * mixer.work())).clamp(2, 1000);
        // Each walk is its start, and the order in which it takes the columns. An order and its reverse
        // share a start, which cancels much of the noise.
        let mut walks: Vec<(u32, Vec<usize>)> = Vec::new();
        for pair in 0..pairs {
            let start = others[(2 * pair + 1) * others.len() / (2 * pairs)].1;
            let (mut steps, mut order) = ((0..columns).collect::<Vec<_>>(), vec![0; columns]);
            steps.shuffle(&mut random);
            steps.into_iter().enumerate().for_each(|(column, step)| order[step] = column);
            walks.extend([(start, order.iter().rev().copied().collect()), (start, order)]);
        }
        let pick = |row: usize| {
            let (start, order) = &walks[row / (columns + 1)];
            // Copying a whole row is quick, so a mix starts from the nearer end of its walk.
            match order.split_at(row % (columns + 1)) {
                (taken, left) if taken.len() < left.len() => Mix { base: *start, donor: sample, taken },
                (_, left) => Mix { base: sample, donor: *start, taken: left },
            }
        };
        let figures = mixer.map_scores(walks.len() * (columns + 1), pick, read, progress)?;
        let mut shares = vec![0.0; columns];
        for ((_, order), figures) in walks.iter().zip(figures.chunks(columns + 1)) {
            for (&column, step) in order.iter().zip(figures.windows(2)) {
                shares[column] += (step[1] - step[0]) / walks.len() as f64;
            }
        }

        // What is left between the starts' average and the whole table's is shared out by size.
        let (value, size) = (figures[columns], shares.iter().map(|share| share.abs()).sum::<f64>());
        let left = (value - average - shares.iter().sum::<f64>()) / size.max(f64::MIN_POSITIVE);
        let mut columns: Vec<_> = shares.iter().map(|share| share + left * share.abs()).enumerate().collect();
        columns.sort_by(|one, other| other.1.abs().total_cmp(&one.1.abs()));
        Ok(Self { prediction, value, average, reference, columns })
    }
}

/// How strongly the scores speak for `predicted`, or the amount that they give.
fn figure(loss: Loss, scores: &[f32], predicted: Label) -> f64 {
    match (loss, predicted, scores) {
        (_, Label::Value(_), _) => loss.predict(scores).label.value().unwrap_or_default(),
        (Loss::Perceptron, Label::Class(class), &[score]) => if class == 1 { score } else { -score }.into(),
        (Loss::Perceptron, Label::Class(class), _) => scores[class as usize].into(),
        (_, Label::Class(class), _) => probabilities(scores).nth(class as usize).unwrap_or_default().into(),
    }
}

//! Permutation importance: how much worse a model does when one column is shuffled among the rows.

use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;

use super::mixer::{Mix, Mixer};
use crate::dataset::Dataset;
use crate::error::{Result, refuse};
use crate::model::{Label, Loss, Network};
use crate::progress::Progress;
use crate::random::{Purpose, generator};
use crate::train::Metrics;

const MOST_SHUFFLES: usize = 30;
/// The rows that are scored for each column, over all its shuffles.
const FEWEST_ROWS: usize = 100;
const MOST_ROWS: usize = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For a model that is still changing.
    Quick,
    Full,
}

#[derive(Clone, Debug)]
pub struct ColumnImportance {
    /// Its place among the schema's columns.
    pub place: usize,
    pub name: String,
    /// The fall in R², of the amounts or of the classes' probabilities. Unlike the fall in accuracy, it
    /// also sees what a column does for a rare class.
    pub importance: f64,
    /// The accuracy or the RMSE with this column shuffled.
    pub shuffled_score: f64,
}

#[derive(Clone, Debug)]
pub struct Importance {
    /// The most important first.
    pub columns: Vec<ColumnImportance>,
    /// The rows that it was measured on, and their score as they are.
    pub rows: usize,
    pub score: f64,
}

impl Importance {
    /// Less than this may be noise, which must not fill a bar.
    pub const SLIGHT: f64 = 0.01;
    /// Of as many of the labelled `samples` as the effort allows.
    pub fn of(
        network: &Network,
        data: &Dataset,
        samples: &[u32],
        effort: Effort,
        progress: &Progress,
    ) -> Result<Self> {
        let mixer = Mixer::new(network, data)?;
        let (columns, mut random) = (mixer.table.columns.len(), generator(0, Purpose::Explain, 0));
        let budget = if effort == Effort::Full { 30_000_000_000 } else { 1_000_000_000 };
        let affordable = (budget / (columns * mixer.work())).clamp(FEWEST_ROWS, MOST_ROWS);
        let labelled: Vec<u32> =
            samples.iter().copied().filter(|&sample| data.targets.get(sample).is_some()).collect();
        let mut chosen: Vec<u32> = labelled.sample(&mut random, affordable).copied().collect();
        // In order, they are quicker to fetch.
        chosen.sort_unstable();
        let rows: Vec<(u32, Label)> =
            chosen.iter().filter_map(|&sample| Some((sample, data.targets.get(sample)?))).collect();
        if rows.iter().all(|row| row.1 == rows[0].1) {
            refuse!(
                "{}: the rows all have one label, so no column can matter; give rows with different labels",
                data.spec.source
            );
        }

        let shuffles = (affordable / rows.len()).min(MOST_SHUFFLES);
        let mut donors: Vec<u32> = chosen.repeat(shuffles);
        donors.chunks_mut(rows.len()).for_each(|donors| donors.shuffle(&mut random));
        let repeated = rows.repeat(shuffles);

        progress.begin("Shuffling each column", (columns * donors.len() + rows.len()) as u64, false);
        let measure = |shuffled: Option<usize>| {
            let count = if shuffled.is_some() { repeated.len() } else { rows.len() };
            let pick =
                |row: usize| Mix { base: repeated[row].0, donor: donors[row], taken: shuffled.as_slice() };
            let read = |row: usize, scores: &[f32]| {
                (network.predict(scores).label, network.loss.validation_loss(scores, repeated[row].1))
            };
            let found = mixer.map_scores(count, pick, read, progress)?;
            let pairs = found.iter().zip(&repeated).map(|(found, row)| (found.0, row.1));
            let score = Metrics::of(pairs, network.loss, data.classes().len()).score().unwrap_or_default();
            Ok((score, found.iter().map(|found| found.1).sum::<f64>() / count as f64))
        };
        let ((score, loss), guessing) = (measure(None)?, loss_of_guessing(network.loss, &rows, data));
        let of_column = |(place, column)| {
            let (shuffled_score, shuffled_loss) = measure(Some(place))?;
            let name = mixer.table.name(column).to_owned();
            Ok(ColumnImportance {
                place,
                name,
                importance: (shuffled_loss - loss) / guessing,
                shuffled_score,
            })
        };
        let mut columns: Vec<_> =
            mixer.table.columns.par_iter().enumerate().map(of_column).collect::<Result<_>>()?;
        columns.sort_by(|one, other| other.importance.total_cmp(&one.importance));
        Ok(Self { columns, rows: rows.len(), score })
    }
}

/// The mean validation loss of always answering these rows' mean, or their classes' shares.
fn loss_of_guessing(loss: Loss, rows: &[(u32, Label)], data: &Dataset) -> f64 {
    let count = rows.len() as f64;
    if let Loss::SquaredError { deviation, .. } = loss {
        let values = || rows.iter().filter_map(|row| row.1.value());
        let mean = values().sum::<f64>() / count;
        values().map(|value| ((value - mean) / deviation).powi(2)).sum::<f64>() / count
    } else {
        let counts = data.targets.class_counts(&rows.iter().map(|row| row.0).collect::<Vec<_>>());
        let brier = 1.0 - counts.iter().map(|&each| (each as f64 / count).powi(2)).sum::<f64>();
        // A perceptron's loss is 1 for a mistake, where the Brier score is 2.
        if loss == Loss::Perceptron { brier / 2.0 } else { brier }
    }
}

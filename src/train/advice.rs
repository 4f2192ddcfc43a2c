//! What is wrong with a run, if anything. Each interface words the remedy in its own terms.

use super::{ConfusionMatrix, Metrics, ModelKind, Point, State, interval};
use crate::dataset::Dataset;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// The test accuracy is no better than guessing, though the training accuracy is.
    Memorised,
    Overfits,
    Swings,
    /// Two features, one layer, and an error that stays high.
    NoLine,
    Stalled,
    /// The run ended while the cost was still falling and the error was high.
    Unfinished,
    /// Most of this rare class is missed.
    Misses(usize),
}

impl Advice {
    /// The most pressing first.
    pub fn all(state: &State, data: &Dataset, train_score: f64, test: &Metrics) -> Vec<Self> {
        let costs = state.history.train.cost.points();
        let is_under_way = state.is_finished()
            || (costs.len() >= 8 && 4 * state.position.iteration >= state.settings.iterations);
        if state.diverged || !is_under_way {
            return Vec::new();
        }
        let swings = state.settings.model != ModelKind::Perceptron && swings(costs);
        let (gap, stall, missed) = match test {
            Metrics::Classes(test) => {
                (gap(train_score, test), stall(state, data, 1.0 - train_score), missed(state, test))
            }
            Metrics::Values(test) => {
                let is_wide =
                    test.samples >= 30 && test.rmse() > Some(2.0 * train_score) && test.r2() < Some(0.9);
                (
                    is_wide.then(|| if test.r2() < Some(0.05) { Self::Memorised } else { Self::Overfits }),
                    None,
                    None,
                )
            }
        };
        // Validation has already chosen the iteration, so more or fewer of them would not help.
        let is_open = |advice: &Self| state.best.is_none() || *advice == Self::Memorised;
        [
            gap.filter(is_open),
            swings.then_some(Self::Swings),
            stall.filter(|advice| !swings && is_open(advice)),
            missed,
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

fn gap(train_accuracy: f64, test: &ConfusionMatrix) -> Option<Advice> {
    let (_, baseline) = test.baseline()?;
    let (low, high) = interval(test.right(), test.samples());
    let is_wide = train_accuracy > high + 0.1;
    is_wide.then_some(if low <= baseline + 0.05 { Advice::Memorised } else { Advice::Overfits })
}

fn last_quarter(points: &[Point]) -> &[Point] {
    &points[(points.len() * 3 / 4).min(points.len().saturating_sub(2))..]
}

fn swings(costs: &[Point]) -> bool {
    let [first, .., last] = costs else { return false };
    let recent = last_quarter(costs);
    let jumps = recent.windows(2).filter(|pair| pair[1].high > 1.2 * pair[0].low + 0.05).count();
    last.value > 1.05 * first.value + 0.01 || (jumps >= 2 && 5 * jumps >= recent.len())
}

fn stall(state: &State, data: &Dataset, error: f64) -> Option<Advice> {
    let commonest = data.targets.class_counts(&data.train).into_iter().max()?;
    let guessing = 1.0 - commonest as f64 / data.train.len() as f64;
    let [earlier, .., now] = last_quarter(state.history.train.cost.points()) else { return None };
    let is_flat = state.settings.model == ModelKind::Perceptron || now.value > 0.998 * earlier.value;
    let is_line = !state.settings.model.has_hidden_layers() && data.features() == 2;
    match is_flat {
        true if is_line && error > 0.5 * guessing => Some(Advice::NoLine),
        _ if error < 0.75 * guessing || state.settings.balance => None,
        true => Some(Advice::Stalled),
        false => state.is_finished().then_some(Advice::Unfinished),
    }
}

fn missed(state: &State, test: &ConfusionMatrix) -> Option<Advice> {
    let largest = test.support(test.baseline()?.0);
    let is_missed = |&class: &usize| {
        (3..=largest / 3).contains(&test.support(class))
            && test.recall(class).is_some_and(|recall| recall < 0.5)
    };
    let worst = (0..test.0.nrows()).filter(is_missed).max_by_key(|&class| test.support(class));
    worst.filter(|_| state.is_finished() && !state.settings.balance).map(Advice::Misses)
}

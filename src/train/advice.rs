//! What is wrong with a run, if anything. Each interface words the remedy in its own terms.

use super::{
    ConfusionMatrix, Hyperparameter, Metrics, ModelKind, Overrides, Point, State, defaults, interval,
};
use crate::dataset::Dataset;
use crate::ladder;

/// A rate is blamed for a poor fit once it is this many times the usual one, or as many times less.
const FAR: f64 = 4.9;

const STRONG_L2: f64 = 0.01;
/// A model that leaves this share of the cost of guessing has learnt next to nothing.
const GUESSING: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Advice {
    /// The test accuracy is no better than guessing, though the training accuracy is.
    Memorised,
    Overfits,
    /// The cost swings, or the steps have overshot. This rate would do better.
    LowerRate(f64),
    /// The steps are too small to get anywhere. This rate would do better.
    RaiseRate(f64),
    /// Two features, one layer, and an error that stays high.
    NoLine,
    Stalled,
    /// It is so strong that nothing is learnt. This strength would do better.
    Weaken(Regulariser, f64),
    /// The run ended while the cost was still falling, and near that of guessing.
    Unfinished,
    /// Much of this rare class is missed.
    Misses(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Regulariser {
    L2,
    Dropout,
    WeightDecay,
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
        let (gap, missed) = match test {
            Metrics::Classes(test) => (gap(state, train_score, test), missed(state, test)),
            Metrics::Values(test) => {
                let is_wide =
                    test.samples >= 30 && test.rmse() > Some(2.0 * train_score) && test.r2() < Some(0.9);
                (is_wide.then(|| if test.r2() < Some(0.05) { Self::Memorised } else { Self::Overfits }), None)
            }
        };
        let left = share_left(state, data, train_score);
        // Ranking a rare class fairly well takes little off the cost, and nothing off a perceptron's error.
        let is_hidden = missed.is_some() && (left < 0.99 || state.settings.model == ModelKind::Perceptron);
        let fit = too_strong(state, left)
            .or_else(|| rate(state, data, left))
            .or_else(|| stall(state, data, left).filter(|_| !is_hidden));
        // Validation has already chosen the iteration, so more or fewer of them would not help.
        let is_open = |advice: &Self| {
            state.best.is_none()
                || matches!(
                    advice,
                    Self::Memorised | Self::LowerRate(_) | Self::RaiseRate(_) | Self::Weaken(..)
                )
        };
        let (gap, fit) = (gap.filter(is_open), fit.filter(is_open));
        [gap, fit, missed.filter(|_| fit.is_none())].into_iter().flatten().collect()
    }

    /// An L2 to try against overfitting, unless the run has about that much. Far more stops it learning.
    pub fn stronger_l2(state: &State) -> Option<f64> {
        (state.current(Hyperparameter::L2) < STRONG_L2 / 2.0).then_some(STRONG_L2)
    }
}

/// How much of what guessing gets wrong is still wrong on the training set: 1 if nothing is learnt. It
/// goes by the cost where that has a meaning, since a model may rank a rare class well and never predict it.
fn share_left(state: &State, data: &Dataset, train_score: f64) -> f64 {
    let cost = state.last_pass.map_or(0.0, |pass| pass.mean_cost());
    let counts = data.targets.class_counts(&data.train);
    let shares =
        counts.iter().filter(|&&count| count > 0).map(|&count| count as f64 / data.train.len() as f64);
    match state.settings.model {
        _ if data.is_regression() => cost,
        ModelKind::Perceptron => (1.0 - train_score) / (1.0 - shares.fold(0.0, f64::max)),
        _ if state.settings.balance => cost / (shares.count() as f64).ln(),
        _ => cost / shares.map(|share| -share * share.ln()).sum::<f64>(),
    }
}

/// Dropout and weight decay far past their usual range explain a poor fit, whatever else is set.
fn too_strong(State { settings, .. }: &State, left: f64) -> Option<Advice> {
    let dropout = (settings.dropout > 0.6).then_some(Advice::Weaken(Regulariser::Dropout, 0.1));
    let decay = (settings.weight_decay > 3.0).then_some(Advice::Weaken(Regulariser::WeightDecay, 0.02));
    dropout.or(decay).filter(|_| left >= GUESSING)
}

fn rate(state: &State, data: &Dataset, left: f64) -> Option<Advice> {
    let swings = swings(state.history.train.cost.points());
    // A perceptron's rate only scales its weights.
    if state.settings.model == ModelKind::Perceptron || (left < GUESSING && !swings) {
        return None;
    }
    let usual = defaults::fill(&Overrides { rate: None, ..(&state.settings).into() }, data).rate;
    match state.current(Hyperparameter::Lr) {
        now if now > FAR * usual => Some(Advice::LowerRate(usual)),
        now if now < usual / FAR && left >= GUESSING => Some(Advice::RaiseRate(usual)),
        now => swings.then(|| Advice::LowerRate(ladder::round_down(now / 5.0))),
    }
}

fn gap(state: &State, train_accuracy: f64, test: &ConfusionMatrix) -> Option<Advice> {
    let (_, baseline) = test.baseline()?;
    let (low, high) = interval(test.right(), test.samples());
    let is_wide = train_accuracy > high + 0.1;
    // Balancing gives up accuracy on purpose.
    is_wide.then_some(if low <= baseline + 0.05 && !state.settings.balance {
        Advice::Memorised
    } else {
        Advice::Overfits
    })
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

fn stall(state: &State, data: &Dataset, left: f64) -> Option<Advice> {
    let [earlier, .., now] = last_quarter(state.history.train.cost.points()) else { return None };
    let is_perceptron = state.settings.model == ModelKind::Perceptron;
    let is_flat = is_perceptron || now.value > 0.998 * earlier.value;
    let is_line = !state.settings.model.has_hidden_layers() && data.features() == 2 && !data.is_regression();
    match is_flat {
        true if is_line && left > if is_perceptron { 0.5 } else { 0.85 } => Some(Advice::NoLine),
        _ if left < GUESSING || (is_perceptron && state.settings.balance) => None,
        true if state.current(Hyperparameter::L2) > STRONG_L2 => {
            Some(Advice::Weaken(Regulariser::L2, STRONG_L2 / 10.0))
        }
        true => Some(Advice::Stalled),
        false => state.is_finished().then_some(Advice::Unfinished),
    }
}

fn missed(state: &State, test: &ConfusionMatrix) -> Option<Advice> {
    let is_open = state.is_finished() && !state.settings.balance && state.settings.threshold.is_none();
    let missed = test.rare_classes().filter(|&class| is_open && test.recall(class) < Some(0.6));
    missed.max_by_key(|&class| test.support(class)).map(Advice::Misses)
}

//! A search for better settings: random steps away from the best so far, each judged on validation.

use std::time::{Duration, Instant};

use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::random::{Purpose, generator};
use crate::text::significant;
use crate::train::{BatchSize, Hidden, ModelKind, Overrides, Settings, State};

/// More tries would only fit the validation set's noise.
const MOST_TRIALS: u64 = 40;

pub struct Search {
    /// What the user has chosen stays as it is.
    fixed: Overrides,
    has_numbers: bool,
    deadline: Instant,
    trials: u64,
    /// The validation loss that each run had reached a third of the way through.
    early_losses: Vec<f64>,
}

impl Search {
    pub fn new(fixed: Overrides, has_numbers: bool, time: Duration) -> Self {
        Self { fixed, has_numbers, deadline: Instant::now() + time, trials: 1, early_losses: Vec::new() }
    }

    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Whether a run that has just ended an iteration is worse at a third of its length than most were.
    pub fn is_hopeless(&mut self, state: &State) -> bool {
        let Some(best) =
            state.best.filter(|_| state.position.iteration == state.settings.iterations.div_ceil(3))
        else {
            return false;
        };
        let better = self.early_losses.iter().filter(|&&loss| loss < best.loss).count();
        self.early_losses.push(best.loss);
        better >= 3 && 3 * better >= 2 * self.early_losses.len() && state.is_running()
    }

    pub fn next(&mut self, best: &Settings) -> Option<Settings> {
        (self.trials < MOST_TRIALS && !self.is_out_of_time()).then_some(())?;
        self.trials += 1;
        let mut random = generator(best.seed, Purpose::Search, self.trials);
        (0..100).map(|_| self.near(best, &mut random)).find(|settings| settings != best)
    }

    /// Each setting that is free moves in about a third of the tries.
    fn near(&self, best: &Settings, random: &mut impl RngExt) -> Settings {
        fn pick<T: Clone>(random: &mut impl RngExt, is_free: bool, now: &mut T, options: &[T]) {
            if let Some(option) = options.choose(random).filter(|_| random.random_bool(0.35) && is_free) {
                *now = option.clone();
            }
        }
        let (fixed, mut next) = (&self.fixed, best.clone());
        let (is_mlp, has_gradients) = (best.model.has_hidden_layers(), best.model != ModelKind::Perceptron);
        let rates = [0.3, 0.5, 2.0, 3.0]
            .map(|factor| significant(best.rate * factor, 1).parse().unwrap_or(best.rate));
        pick(random, fixed.rate.is_none(), &mut next.rate, &rates);
        pick(
            random,
            fixed.weight_decay.is_none() && has_gradients,
            &mut next.weight_decay,
            &[0.0, 0.02, 0.1, 0.3, 1.0],
        );
        pick(random, fixed.l2.is_none() && has_gradients && !is_mlp, &mut next.l2, &[0.0, 1e-4, 1e-3, 1e-2]);
        pick(random, fixed.dropout.is_none() && is_mlp, &mut next.dropout, &[0.0, 0.05, 0.1, 0.2, 0.35]);
        pick(
            random,
            fixed.bins.is_none() && has_gradients && self.has_numbers,
            &mut next.bins,
            &[0, 4, 8, 16, 32, 64],
        );
        if let BatchSize::Of(size) = best.batch {
            pick(
                random,
                fixed.batch.is_none() && has_gradients,
                &mut next.batch,
                &[(size / 2).max(16), (2 * size).min(2048)].map(BatchSize::Of),
            );
        }
        if let Some(&width) = best.hidden.0.first() {
            let depth = best.hidden.0.len();
            let shapes = [
                ((width / 2).max(8), depth),
                ((2 * width).min(256), depth),
                (width, (depth - 1).max(1)),
                (width, (depth + 1).min(4)),
            ];
            pick(
                random,
                fixed.hidden.is_none(),
                &mut next.hidden,
                &shapes.map(|(width, depth)| Hidden(vec![width; depth])),
            );
        }
        next
    }
}

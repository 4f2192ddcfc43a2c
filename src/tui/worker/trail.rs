//! The course of the iteration under way, for runs whose iterations are too slow to wait for.

use perceptui::model::LossStats;
use perceptui::train::{ModelKind, Trainer};

/// The multiplications of a forward pass over the training set from which an iteration counts as slow.
const SLOW: usize = 10_000_000_000;
/// The most points of one iteration.
const POINTS: usize = 40;

#[derive(Default)]
pub struct Trail {
    /// The run's number and the iterations that it had finished.
    of: (usize, u64),
    /// How far the run had come, in iterations, and the stats of the pass until then.
    points: Vec<(f64, LossStats)>,
}

impl Trail {
    /// Takes in where the run is now, and gives the points of its present iteration.
    pub fn follow(&mut self, run: usize, trainer: &Trainer) -> &[(f64, LossStats)] {
        let (state, samples) = (trainer.state(), trainer.training().samples());
        if self.of != (run, state.position.iteration) || !state.is_running() {
            *self = Self { of: (run, state.position.iteration), points: Vec::new() };
        }
        // The mean of the first few batches would jump about, so the first point waits longer.
        let due = self.points.last().map_or(samples / 10, |(_, pass)| pass.samples + samples / POINTS);
        // A perceptron's first iterations are paced, so that each update can be seen.
        let is_paced = state.settings.model == ModelKind::Perceptron && state.position.iteration == 0;
        if (is_paced || samples * trainer.weights().network.work() >= SLOW) && state.pass.samples > due {
            self.points.push((state.position.elapsed(samples), state.pass));
        }
        &self.points
    }
}

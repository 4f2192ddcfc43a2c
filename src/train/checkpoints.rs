//! Sparse checkpoints of a run, from which any earlier moment can be replayed.

use super::{History, State, Trainer, Weights};
use crate::Result;

const MOST_BYTES: usize = 64_000_000;
/// Beyond a dozen, more checkpoints are kept only while they take less than this.
const SPARE_BYTES: usize = 8_000_000;
/// About a tenth of a second of multiplications.
const FIRST_SPACING: f64 = 4e9;

pub struct Checkpoints {
    checkpoints: Vec<(State, Vec<Weights>)>,
    /// The work between checkpoints, which doubles whenever they are thinned.
    spacing: f64,
}

impl Default for Checkpoints {
    fn default() -> Self {
        Self { checkpoints: Vec::new(), spacing: FIRST_SPACING }
    }
}

impl Checkpoints {
    /// Keeps the trainer's state if it is far enough past the last. Call it between iterations.
    pub fn offer(&mut self, trainer: &Trainer) {
        let (state, bytes) = (trainer.state(), trainer.bytes());
        let passes =
            state.position.iteration - self.checkpoints.last().map_or(0, |(last, _)| last.position.iteration);
        let work = passes as f64
            * trainer.training().samples() as f64
            * (state.settings.ensemble * trainer.weights().network.work() + 2000) as f64;
        // A cnn runs for few iterations, on data that takes most of the memory.
        let fewest = if state.settings.conv.0.is_empty() { 12 } else { 2 };
        let room = (SPARE_BYTES / bytes).clamp(fewest, 128).min(MOST_BYTES / bytes);
        if work < self.spacing || room == 0 {
            return;
        }
        if self.checkpoints.len() >= room {
            self.checkpoints = std::mem::take(&mut self.checkpoints).into_iter().skip(1).step_by(2).collect();
            self.spacing = 2.0 * self.spacing.max(work);
        }
        let members = trainer.members().map(|member| member.weights().clone()).collect();
        self.checkpoints.push((State { history: History::default(), ..state.clone() }, members));
    }

    /// The iteration of the latest checkpoint that is not after `iteration`.
    pub fn start_for(&self, iteration: u64) -> u64 {
        self.before(iteration).map_or(0, |(state, _)| state.position.iteration)
    }

    fn before(&self, iteration: u64) -> Option<&(State, Vec<Weights>)> {
        self.checkpoints.iter().rfind(|(state, _)| state.position.iteration <= iteration)
    }

    /// A trainer at [`Self::start_for`] that will repeat what `head` did from there.
    pub fn replay(&self, head: &Trainer, iteration: u64) -> Result<Trainer> {
        let (settings, changes) = (head.state().settings.clone(), head.state().changes.clone());
        match self.before(iteration) {
            Some((state, weights)) => Trainer::resume(
                head.training(),
                State { settings, changes, ..state.clone() },
                weights.clone(),
            ),
            None => Ok(head.at_start()),
        }
    }

    /// Forgets what came after `iteration`, where a branch leaves the run.
    pub fn cut(&mut self, iteration: u64) {
        self.checkpoints.retain(|(state, _)| state.position.iteration <= iteration);
    }
}

//! One step of a run: the next batch, and the update that it brings.

use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::model::{Layer, LossStats};
use crate::random::{Purpose, generator};
use crate::train::dual::DualForm;
use crate::train::rule::{Pass, StepSize};
use crate::train::{Hyperparameter, ModelKind, Position};

use super::Trainer;

impl Trainer {
    /// The samples of the next batch; for a perceptron, the next sample.
    pub fn upcoming(&mut self) -> Vec<u32> {
        self.shuffle();
        let rows = self.order.0[self.state.position.sample..].iter().take(self.batch_size());
        rows.map(|&row| self.training.train[row as usize]).collect()
    }

    /// The sample that was shown last.
    pub fn latest_sample(&self) -> u32 {
        let seen = self.state.position.sample.checked_sub(1).unwrap_or(self.order.0.len() - 1);
        self.training.train[self.order.0[seen] as usize]
    }

    fn batch_size(&self) -> usize {
        self.state.settings.batch.size(self.training.samples())
    }

    /// Puts the rows in this iteration's order. Within one full batch the order makes no difference.
    fn shuffle(&mut self) {
        let (settings, iteration) = (&self.state.settings, self.state.position.iteration);
        if settings.shuffle && self.batch_size() < self.training.samples() && self.order.1 != Some(iteration)
        {
            self.order.0.iter_mut().zip(0..).for_each(|(row, place)| *row = place);
            self.order.0.shuffle(&mut generator(settings.seed, Purpose::Shuffle, iteration));
            self.order.1 = Some(iteration);
        }
    }

    /// Does a little work, never past the end of an iteration. Returns whether one ended.
    pub fn step(&mut self, size: StepSize) -> bool {
        if !self.state.is_running() {
            return false;
        }
        if self.others.is_empty() {
            self.learn(size);
        } else {
            self.learn_together(size);
        }
        let state = &mut self.state;
        let has_ended = state.pass.samples == self.training.samples();
        if !state.pass.cost.is_finite()
            || (has_ended && !self.weights.network.trainable().all(Layer::is_finite))
        {
            self.diverge();
            return false;
        }
        state.position.sample = state.pass.samples;
        if has_ended {
            let (pass, iteration) = (std::mem::take(&mut state.pass), state.position.iteration + 1);
            (state.position, state.last_pass) = (Position::after(iteration), Some(pass));
            state.history.train.push(iteration, self.weights.network.loss, pass);
            if state.settings.model == ModelKind::Perceptron && pass.mistakes == 0 {
                state.converged_at.get_or_insert(iteration);
            }
            self.validate();
        }
        has_ended
    }

    /// Each member of the ensemble takes the batch that lies as far through its own samples.
    fn learn_together(&mut self, size: StepSize) {
        let (mut others, lead) = (std::mem::take(&mut self.others), &self.state);
        for Self { state, training, .. } in &mut others {
            state.position = Position {
                sample: lead.position.sample * training.samples() / self.training.samples(),
                ..lead.position
            };
            (state.updates, state.pass) = (lead.updates, LossStats::default());
            for which in [Hyperparameter::Lr, Hyperparameter::L2, Hyperparameter::Iterations] {
                which.set(&mut state.settings, lead.current(which));
            }
        }
        [&mut *self]
            .into_iter()
            .chain(&mut others)
            .collect::<Vec<_>>()
            .into_par_iter()
            .for_each(|member| member.learn(size));
        if others.iter().any(|other| !other.state.pass.cost.is_finite()) {
            self.state.pass.cost = f64::NAN;
        }
        self.others = others;
    }

    fn learn(&mut self, size: StepSize) {
        self.shuffle();
        let dual_rows = self.dual.as_ref().map(DualForm::train);
        let pass = Pass {
            inputs: dual_rows.as_ref().map_or(&*self.training, |rows| rows),
            targets: self.training.targets.view(&self.class_weights),
            order: &self.order.0,
            state: &mut self.state,
            weights: &mut self.weights,
            last_good: &mut self.last_good,
        };
        self.rule.learn(pass, size);
    }
}

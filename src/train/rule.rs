//! The two learning rules: the perceptron's, and gradient descent with its average of the weights.

use super::gradient::{Gradient, Noise};
use super::optimizer::{self, OptimizerStep};
use super::{Hyperparameter, ModelKind, Settings, State, Weights};
use crate::model::backprop::Batch;
use crate::model::perceptron::{Perceptron, PerceptronBatch};
use crate::model::{Form, Inputs, Network, TargetView};

/// How far one step of a trainer goes. Under a gradient rule it is one batch either way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepSize {
    /// A perceptron stops after its next update.
    Update,
    /// A perceptron goes on for about a millisecond.
    Chunk,
}

pub enum Rule {
    Perceptron(Perceptron),
    Gradient(Box<Gradient>, Noise),
}

/// An iteration under way: what a rule reads, and what it changes.
pub struct Pass<'a> {
    pub inputs: &'a dyn Inputs,
    pub targets: TargetView<'a>,
    /// Every training row, in this iteration's order.
    pub order: &'a [u32],
    pub state: &'a mut State,
    pub weights: &'a mut Weights,
    /// The newest weights that are known to give a finite cost.
    pub last_good: &'a mut Network,
}

impl Rule {
    pub fn new(settings: &Settings, network: &Network, form: Form, samples: usize) -> Self {
        if settings.model == ModelKind::Perceptron {
            return Self::Perceptron(Perceptron::new(&network.layers[0], form));
        }
        let gradient = Gradient::new(network, form, settings.batch.size(samples));
        Self::Gradient(Box::new(gradient), Noise::of(settings, 0))
    }

    /// Learns from the next rows, and adds them to the stats of the pass.
    pub fn learn(&mut self, pass: Pass, size: StepSize) {
        match self {
            Self::Perceptron(perceptron) => pass.correct_mistakes(perceptron, size),
            Self::Gradient(gradient, noise) => {
                if noise.iteration != pass.state.position.iteration {
                    *noise = Noise::of(&pass.state.settings, pass.state.position.iteration);
                }
                pass.descend(gradient, *noise);
            }
        }
    }
}

impl Pass<'_> {
    fn correct_mistakes(self, perceptron: &mut Perceptron, size: StepSize) {
        let Self { inputs, targets, order, state, weights: Weights { network, .. }, last_good } = self;
        let TargetView::Classes { labels, class_weights } = targets else {
            unreachable!("the settings are checked against the task")
        };
        let (at, rest) = (state.position, &order[state.position.sample..]);
        if at.sample == 0 {
            last_good.copy_weights(network);
        }
        let change =
            state.changes.iter().find(|change| change.at > at && change.at.iteration == at.iteration);
        let most = ((1 << 23) / (network.work() + 256) + 1).min(rest.len());
        let rows = &rest[..change.map_or(most, |change| most.min(change.at.sample - at.sample))];
        let (rate, one_update) = (state.current(Hyperparameter::Lr) as f32, size == StepSize::Update);
        let batch = PerceptronBatch { inputs, rows, labels, class_weights, rate, one_update };
        let mistakes_before = state.pass.mistakes;
        perceptron.learn(&mut network.layers[0], network.words.as_mut(), batch, &mut state.pass);
        state.updates += (state.pass.mistakes - mistakes_before) as u64;
    }

    fn descend(self, gradient: &mut Gradient, noise: Noise) {
        let Self { inputs, targets, order, state, weights, last_good } = self;
        let Weights { network, moments, average, .. } = weights;
        let (at, samples) = (state.position, order.len());
        let batch_size = state.settings.batch.size(samples);
        let rows = &order[at.sample..samples.min(at.sample + batch_size)];
        let (stats, gradient) =
            gradient.of(Batch { network, inputs, rows, targets, dropout: noise.dropout }, noise);
        state.pass += stats;
        if at.sample == 0 && stats.cost.is_finite() {
            last_good.copy_weights(network);
        }
        state.updates += 1;
        let middle = at.elapsed(samples) + rows.len() as f64 / 2.0 / samples as f64;
        optimizer_step(state, middle).apply(network, gradient, moments);
        if let Some(average) = average
            && let Some(share) = share_of_average(state, samples.div_ceil(batch_size))
        {
            optimizer::blend(average, network, share);
        }
    }
}

/// For the update that comes this many iterations into the run.
fn optimizer_step(state: &State, elapsed: f64) -> OptimizerStep {
    let settings = &state.settings;
    let factor = settings.schedule.factor(elapsed / state.current(Hyperparameter::Iterations));
    let penalties = (state.current(Hyperparameter::L2), settings.weight_decay);
    OptimizerStep::new(
        settings.optimizer,
        state.current(Hyperparameter::Lr) * factor,
        penalties,
        state.updates,
    )
}

/// How far the average moves toward the newest weights, if it does at this update. Neighbouring weights
/// are so alike that every few updates will do.
fn share_of_average(state: &State, batches: usize) -> Option<f32> {
    let window = state.settings.average * batches as f64;
    let stride = ((window.min(batches as f64) / 8.0) as u64).clamp(1, 16);
    let share = (stride as f64 / window.min(state.updates as f64)).min(1.0);
    state.updates.is_multiple_of(stride).then_some(share as f32)
}

//! The one trainer behind the screen and the command line: seeded, steppable, with no clock.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::dual::{self, DualForm};
use super::metrics::{self, Outcome};
use super::optimizer::OptimizerStep;
use super::{Change, History, Hyperparameter, Position, Settings, State, TrainingData};
use crate::Result;
use crate::error::refuse;
use crate::model::backprop::{Backprop, Batch};
use crate::model::cost::Targets;
use crate::model::perceptron::{Perceptron, PerceptronBatch};
use crate::model::{Inputs, Layer, LossStats, ModelKind, Network, Space};
use crate::random::{Purpose, generator};

/// How far one [`Trainer::step`] goes. Under a gradient rule it is one batch either way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepSize {
    /// A perceptron stops after its next update.
    Update,
    /// A perceptron goes on for about a millisecond.
    Chunk,
}

enum Rule {
    Perceptron(Perceptron),
    Gradient(Backprop),
}

pub struct Trainer {
    training: Arc<TrainingData>,
    state: State,
    rule: Rule,
    dual: Option<DualForm>,
    class_weights: Vec<f32>,
    /// The order of the rows, and the iteration it is for.
    order: (Vec<u32>, Option<u64>),
    /// The newest weights that are known to give a finite cost.
    last_good: Vec<Layer>,
}

impl Trainer {
    pub fn new(training: &Arc<TrainingData>, settings: Settings, changes: Vec<Change>) -> Self {
        let space = dual::choose(&settings, &training.data);
        Self::in_space(training, settings, changes, space)
    }

    pub(super) fn in_space(
        training: &Arc<TrainingData>,
        settings: Settings,
        mut changes: Vec<Change>,
        space: Space,
    ) -> Self {
        let (data, samples) = (&training.data, training.samples());
        let mut network = Network::new(
            settings.model,
            settings.activation,
            &settings.sizes(data),
            settings.init,
            settings.seed,
        );
        let dual = (space == Space::Samples).then(|| DualForm::enter(training, &mut network, settings.init));
        let rule = match settings.model {
            ModelKind::Perceptron => Rule::Perceptron(Perceptron::new(&network.layers[0], space)),
            _ => Rule::Gradient(Backprop::new(&network, space, settings.batch.size(samples))),
        };
        let weight = |count: usize| {
            if settings.balance { samples as f32 / (data.classes.len() * count.max(1)) as f32 } else { 1.0 }
        };
        let class_weights = data.class_counts(&data.train).into_iter().map(weight).collect();
        let moments = network
            .layers
            .iter()
            .flat_map(|layer| (0..settings.optimizer.moments()).map(|_| layer.zeros_like()))
            .collect();
        changes.sort_by_key(|change| change.at);
        let last_good = network.layers.clone();
        let state = State {
            settings,
            changes,
            position: Position::default(),
            updates: 0,
            pass: LossStats::default(),
            last_pass: None,
            converged_at: None,
            diverged: false,
            history: History::default(),
            space,
            network,
            moments,
        };
        let order = ((0..samples as u32).collect(), None);
        Self { training: training.clone(), state, rule, dual, class_weights, order, last_good }
    }

    pub fn resume(training: &Arc<TrainingData>, mut state: State) -> Result<Self> {
        let mut trainer = Self::in_space(training, state.settings.clone(), Vec::new(), state.space);
        let shapes = |state: &State| -> Vec<_> {
            state.network.layers.iter().chain(&state.moments).map(|layer| layer.weights().dim()).collect()
        };
        if shapes(&state) != shapes(&trainer.state) || state.position.sample >= training.samples() {
            refuse!(
                "the run's weights {:?} do not fit its data, which needs {:?}",
                shapes(&state),
                shapes(&trainer.state)
            );
        }
        for (layers, models) in [
            (&mut state.network.layers, &trainer.state.network.layers),
            (&mut state.moments, &trainer.state.moments),
        ] {
            *layers =
                layers.drain(..).zip(models).map(|(layer, model)| layer.in_order(model.order())).collect();
        }
        trainer.last_good.clone_from(&state.network.layers);
        trainer.state = state;
        Ok(trainer)
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn into_state(self) -> State {
        self.state
    }

    pub fn training(&self) -> &Arc<TrainingData> {
        &self.training
    }

    /// The current weights, one for each feature.
    pub fn network(&self) -> Network {
        self.dual
            .as_ref()
            .map_or_else(|| self.state.network.clone(), |space| space.leave(&self.state.network))
    }

    /// Changes a setting from here on, and logs it. What was planned for it later is dropped.
    pub fn turn(&mut self, knob: Hyperparameter, value: f64) {
        let state = &mut self.state;
        let at = state.position;
        state.changes.retain(|change| change.knob != knob || change.at < at);
        if at == Position::default() {
            *state.settings.knob(knob) = value;
        } else if state.current(knob).total_cmp(&value).is_ne() {
            state.changes.push(Change { at, knob, value });
            state.changes.sort_by_key(|change| change.at);
        }
    }

    /// The run cannot end before where it already is.
    pub fn set_iterations(&mut self, iterations: u64) {
        self.state.settings.iterations = iterations.max(self.state.position.shown());
    }

    /// Takes over the curves of the run that this one branches from, as far as it has come.
    pub fn inherit(&mut self, history: &History) {
        self.state.history = history.until(self.state.position.iteration);
    }

    /// The samples of the next batch; for a perceptron, the next sample.
    pub fn upcoming(&mut self) -> Vec<u32> {
        self.shuffle();
        let rows = self.order.0[self.state.position.sample..].iter().take(self.batch_size());
        rows.map(|&row| self.training.data.train[row as usize]).collect()
    }

    /// The sample that was shown last.
    pub fn latest_sample(&self) -> u32 {
        let seen = self.state.position.sample.checked_sub(1).unwrap_or(self.order.0.len() - 1);
        self.training.data.train[self.order.0[seen] as usize]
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
    pub fn step(&mut self, reach: StepSize) -> bool {
        if !self.state.is_running() {
            return false;
        }
        self.shuffle();
        let batch_size = self.batch_size();
        let state = &mut self.state;
        let (at, rate, l2) =
            (state.position, state.current(Hyperparameter::Lr), state.current(Hyperparameter::L2));
        let space_rows = self.dual.as_ref().map(DualForm::train);
        let inputs: &dyn Inputs = space_rows.as_ref().map_or(&*self.training, |rows| rows);
        let targets = Targets { labels: &self.training.labels, class_weights: &self.class_weights };
        let (rest, mistakes_before) = (&self.order.0[at.sample..], state.pass.mistakes);
        match &mut self.rule {
            Rule::Perceptron(rule) => {
                if at.sample == 0 {
                    self.last_good.clone_from(&state.network.layers);
                }
                let change =
                    state.changes.iter().find(|change| change.at > at && change.at.iteration == at.iteration);
                let most = ((1 << 23) / (state.network.parameters() + 256) + 1).min(rest.len());
                let rows = &rest[..change.map_or(most, |change| most.min(change.at.sample - at.sample))];
                let batch = PerceptronBatch {
                    inputs,
                    rows,
                    targets,
                    rate: rate as f32,
                    one_update: reach == StepSize::Update,
                };
                rule.learn(&mut state.network.layers[0], batch, &mut state.pass);
                state.updates += (state.pass.mistakes - mistakes_before) as u64;
            }
            Rule::Gradient(rule) => {
                let rows = &rest[..batch_size.min(rest.len())];
                let (stats, gradient) =
                    rule.gradient(Batch { network: &state.network, inputs, rows, targets });
                state.pass += stats;
                if at.sample == 0 && stats.cost.is_finite() {
                    self.last_good.clone_from(&state.network.layers);
                }
                state.updates += 1;
                let update = OptimizerStep::new(state.settings.optimizer, rate, l2, state.updates);
                update.apply(&mut state.network.layers, gradient, &mut state.moments);
            }
        }
        let has_ended = state.pass.samples == self.training.samples();
        if !state.pass.cost.is_finite() || (has_ended && !state.network.layers.iter().all(Layer::is_finite)) {
            self.diverge();
            return false;
        }
        state.position.sample = state.pass.samples;
        if has_ended {
            let pass = std::mem::take(&mut state.pass);
            state.position = Position::after(at.iteration + 1);
            state.history.train.push(at.iteration + 1, pass);
            state.last_pass = Some(pass);
            if state.settings.model == ModelKind::Perceptron && pass.mistakes == 0 {
                state.converged_at.get_or_insert(at.iteration + 1);
            }
        }
        has_ended
    }

    fn diverge(&mut self) {
        self.state.network.layers.clone_from(&self.last_good);
        self.state.pass = LossStats::default();
        self.state.diverged = true;
    }

    /// Scores the test set, if there is one, and adds it to the curves. Call it between iterations.
    pub fn test(&mut self) -> Option<LossStats> {
        let stats = self.test_stats()?;
        self.state.history.test.push(self.state.position.iteration, stats);
        Some(stats)
    }

    /// How the current weights do on the test set, if there is one.
    pub fn test_stats(&self) -> Option<LossStats> {
        let data = Some(&self.training.data).filter(|data| !data.test.is_empty())?;
        Some(match self.dual.as_ref().map(|space| (space, space.test())) {
            Some((_, Some(rows))) => {
                let all: Vec<u32> = (0..data.test.len() as u32).collect();
                metrics::stats(&self.state.network, &rows, &all, &data.labels_of(&data.test))
            }
            Some((space, None)) => {
                metrics::stats(&space.leave(&self.state.network), &*data.samples, &data.test, &data.labels)
            }
            None => metrics::stats(&self.state.network, &*data.samples, &data.test, &data.labels),
        })
    }

    /// The current weights and how they do. The last update of a run may be the one that diverges,
    /// which only this can find out.
    pub fn outcome(&mut self) -> Outcome {
        let outcome = Outcome::of(self.network(), &self.training.data);
        if outcome.train.cost.is_finite() || self.state.diverged {
            return outcome;
        }
        self.diverge();
        self.outcome()
    }
}

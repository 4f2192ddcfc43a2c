//! The one trainer behind the screen and the command line: seeded, steppable, with no clock.

use std::sync::Arc;

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::dual::{self, DualForm};
use super::gradient::{self, Gradient};
use super::optimizer::{self, OptimizerStep};
use super::{
    Best, Change, History, Hyperparameter, ModelKind, Outcome, Position, Schedule, Settings, State,
    TrainingData, Weights, binning, metrics,
};
use crate::error::{Result, refuse};
use crate::model::backprop::Batch;
use crate::model::perceptron::{Perceptron, PerceptronBatch};
use crate::model::{Bins, Form, Inputs, Layer, LossStats, Network, TargetView, merge};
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
    Gradient(Gradient),
}

pub struct Trainer {
    training: Arc<TrainingData>,
    state: State,
    weights: Weights,
    rule: Rule,
    dual: Option<DualForm>,
    class_weights: Vec<f32>,
    /// The order of the rows, and the iteration it is for.
    order: (Vec<u32>, Option<u64>),
    /// The newest weights that are known to give a finite cost.
    last_good: Network,
    /// The further members of an ensemble. They keep step with this one, whose state is the run's.
    others: Vec<Self>,
}

impl Trainer {
    pub fn new(training: &Arc<TrainingData>, settings: Settings, changes: Vec<Change>) -> Self {
        let training = training.for_settings(&settings);
        let (form, bins) = (dual::choose(&settings, &training), binning::fit(&training, settings.bins));
        Self::in_form(&training, settings, changes, form, bins)
    }

    pub(super) fn in_form(
        training: &Arc<TrainingData>,
        settings: Settings,
        mut changes: Vec<Change>,
        form: Form,
        bins: Bins,
    ) -> Self {
        let other = |(training, member): (_, u64)| {
            let settings = Settings { seed: settings.seed ^ member << 56, ..settings.clone() };
            Self::in_form(training, settings, Vec::new(), form, bins.clone())
        };
        let others = training.others.iter().zip(1..).map(other).collect();
        let (schema, samples) = (&training.data.schema, training.samples());
        let mut network = settings.network(schema, settings.init).with_encodings(bins, schema.terms());
        let dual = (form == Form::Dual).then(|| DualForm::enter(training, &mut network, settings.init));
        let rule = match settings.model {
            ModelKind::Perceptron => Rule::Perceptron(Perceptron::new(&network.layers[0], form)),
            _ => Rule::Gradient(Gradient::new(&network, form, settings.batch.size(samples))),
        };
        let weight = |count: usize| {
            if settings.balance {
                samples as f32 / (schema.classes().len() * count.max(1)) as f32
            } else {
                1.0
            }
        };
        let class_weights =
            training.data.targets.class_counts(&training.train).into_iter().map(weight).collect();
        let moments = network
            .trainable()
            .flat_map(|layer| (0..settings.optimizer.moments()).map(|_| layer.zeros_like()))
            .collect();
        changes.sort_by_key(|change| change.at);
        let (last_good, average) = (network.clone(), (settings.average > 0.0).then(|| network.clone()));
        let state = State {
            settings,
            changes,
            position: Position::default(),
            updates: 0,
            pass: LossStats::default(),
            last_pass: None,
            last_validation: None,
            best: None,
            converged_at: None,
            diverged: false,
            history: History::default(),
            form,
        };
        let (weights, order) =
            (Weights { network, moments, average, best: None }, ((0..samples as u32).collect(), None));
        Self {
            training: training.clone(),
            state,
            weights,
            rule,
            dual,
            class_weights,
            order,
            last_good,
            others,
        }
    }

    /// This run as it was before its first update.
    #[must_use]
    pub fn at_start(&self) -> Self {
        Self::like(&self.training, &self.state, &self.weights.network)
    }

    fn like(training: &Arc<TrainingData>, state: &State, network: &Network) -> Self {
        let bins = network.bins.as_ref().map(|(bins, _)| Bins::clone(bins)).unwrap_or_default();
        Self::in_form(training, state.settings.clone(), state.changes.clone(), state.form, bins)
    }

    /// `members` has the weights of each member of the ensemble.
    pub fn resume(training: &Arc<TrainingData>, state: State, mut members: Vec<Weights>) -> Result<Self> {
        let is_whole =
            members.len() == 1 + training.others.len() && members[0].best.is_some() == state.best.is_some();
        if !is_whole || state.position.sample >= training.samples() {
            refuse!("the run's state does not fit its data");
        }
        let mut trainer = Self::like(training, &state, &members[0].network);
        trainer
            .others
            .iter_mut()
            .zip(members.drain(1..))
            .try_for_each(|(other, weights)| other.take_weights(weights))?;
        trainer.take_weights(members.remove(0))?;
        trainer.state = state;
        Ok(trainer)
    }

    fn take_weights(&mut self, mut weights: Weights) -> Result<()> {
        let (best, fresh) = (weights.best.take(), &self.weights);
        let shapes =
            |weights: &Weights| weights.layers().map(|layer| layer.weights().dim()).collect::<Vec<_>>();
        if shapes(&weights) != shapes(fresh) {
            refuse!(
                "the run's weights {:?} do not fit its data, which needs {:?}",
                shapes(&weights),
                shapes(fresh)
            );
        }
        let own = weights
            .network
            .trainable_mut()
            .chain(weights.average.iter_mut().flat_map(Network::trainable_mut));
        for (layer, fresh) in own.chain(&mut weights.moments).zip(fresh.layers()) {
            *layer = Layer::new(layer.weights(), layer.bias(), fresh.order());
        }
        self.last_good.copy_weights(&weights.network);
        self.weights = Weights { best, ..weights };
        Ok(())
    }

    /// This, then each further member of the ensemble.
    pub fn members(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.others)
    }

    /// Of all its weights.
    pub fn bytes(&self) -> usize {
        self.members().map(|member| member.weights.bytes()).sum()
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    pub fn training(&self) -> &Arc<TrainingData> {
        &self.training
    }

    /// The model: that of the best iteration once the run has ended, and until then the newest.
    pub fn network(&self) -> Network {
        self.weights
            .best
            .as_ref()
            .filter(|_| !self.state.is_running())
            .map_or_else(|| self.newest(), Network::clone)
    }

    fn newest(&self) -> Network {
        match self.dual {
            Some(_) => self.updated(),
            None if self.others.is_empty() => self.scored().clone(),
            None => merge(&self.members().map(Self::scored).collect::<Vec<_>>()),
        }
    }

    /// This member's weights as they are scored: their average, if one is kept.
    fn scored(&self) -> &Network {
        self.weights.average.as_ref().unwrap_or(&self.weights.network)
    }

    /// The weights that the updates act on, with one for each feature.
    pub fn updated(&self) -> Network {
        self.dual
            .as_ref()
            .map_or_else(|| self.weights.network.clone(), |dual| dual.leave(&self.weights.network))
    }

    /// Changes a setting from here on, and logs it. What was planned for it later is dropped.
    pub fn change(&mut self, knob: Hyperparameter, value: f64) {
        let state = &mut self.state;
        let at = state.position;
        state.changes.retain(|change| change.knob != knob || change.at < at);
        if at == Position::default() {
            knob.set(&mut state.settings, value);
        } else if state.current(knob).total_cmp(&value).is_ne() {
            state.changes.push(Change { at, knob, value });
            state.changes.sort_by_key(|change| change.at);
        }
    }

    /// The run cannot end before where it already is.
    pub fn set_iterations(&mut self, iterations: u64) {
        let (state, knob) = (&mut self.state, Hyperparameter::Iterations);
        let (iterations, at) = (iterations.max(state.position.shown()), state.position);
        // The old length has shaped the weights so far, so a replay must know it.
        let is_logged = state.settings.schedule != Schedule::Constant || state.settings.patience > 0;
        if is_logged && at > Position::default() && iterations != state.settings.iterations {
            if !state.changes_so_far().any(|change| change.knob == knob) {
                state.changes.insert(0, Change { at: Position::default(), knob, value: state.current(knob) });
            }
            self.change(knob, iterations as f64);
        }
        self.state.settings.iterations = iterations;
    }

    /// For a replay: takes on the length and the later changes of the run that it repeats.
    pub fn follow(&mut self, head: &State) {
        (self.state.settings.iterations, self.state.changes) =
            (head.settings.iterations, head.changes.clone());
    }

    /// Takes over the curves of the run that this one branches from, as far as it has come.
    pub fn inherit(&mut self, history: &History) {
        self.state.history = history.until(self.state.position.iteration);
    }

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
        let (batch_size, samples) = (self.batch_size(), self.training.samples());
        let (state, Weights { network, moments, average, .. }) = (&mut self.state, &mut self.weights);
        let (at, rate) = (state.position, state.current(Hyperparameter::Lr));
        let dual_rows = self.dual.as_ref().map(DualForm::train);
        let inputs: &dyn Inputs = dual_rows.as_ref().map_or(&*self.training, |rows| rows);
        let rest = &self.order.0[at.sample..];
        match (&mut self.rule, self.training.targets.view(&self.class_weights)) {
            (Rule::Perceptron(rule), TargetView::Classes { labels, class_weights }) => {
                if at.sample == 0 {
                    self.last_good.copy_weights(network);
                }
                let change =
                    state.changes.iter().find(|change| change.at > at && change.at.iteration == at.iteration);
                let most = ((1 << 23) / (network.work() + 256) + 1).min(rest.len());
                let rows = &rest[..change.map_or(most, |change| most.min(change.at.sample - at.sample))];
                let batch = PerceptronBatch {
                    inputs,
                    rows,
                    labels,
                    class_weights,
                    rate: rate as f32,
                    one_update: size == StepSize::Update,
                };
                let mistakes_before = state.pass.mistakes;
                rule.learn(&mut network.layers[0], network.words.as_mut(), batch, &mut state.pass);
                state.updates += (state.pass.mistakes - mistakes_before) as u64;
            }
            (Rule::Perceptron(_), TargetView::Values(_)) => {
                unreachable!("the settings are checked against the task")
            }
            (Rule::Gradient(rule), targets) => {
                let (settings, rows) = (&state.settings, &rest[..batch_size.min(rest.len())]);
                let dropout = gradient::dropout(settings, at.iteration);
                let batch = Batch { network, inputs, rows, targets, dropout };
                let (stats, gradient) = rule.of(batch, settings, at.iteration);
                state.pass += stats;
                if at.sample == 0 && stats.cost.is_finite() {
                    self.last_good.copy_weights(network);
                }
                state.updates += 1;
                let done = (at.elapsed(samples) + rows.len() as f64 / 2.0 / samples as f64)
                    / state.current(Hyperparameter::Iterations);
                let penalties = (state.current(Hyperparameter::L2), settings.weight_decay);
                OptimizerStep::new(
                    settings.optimizer,
                    rate * settings.schedule.factor(done),
                    penalties,
                    state.updates,
                )
                .apply(network, gradient, moments);
                if let Some(average) = average {
                    // Neighbouring weights are so alike that every few updates will do.
                    let window = settings.average * samples.div_ceil(batch_size) as f64;
                    let stride =
                        ((window.min(samples.div_ceil(batch_size) as f64) / 8.0) as u64).clamp(1, 16);
                    if state.updates.is_multiple_of(stride) {
                        optimizer::blend(
                            average,
                            network,
                            (stride as f64 / window.min(state.updates as f64)).min(1.0) as f32,
                        );
                    }
                }
            }
        }
    }

    /// How each member does on its own validation set, all together, and the mean loss.
    fn validation(&self) -> Option<(LossStats, f64)> {
        let members: Vec<&Self> =
            self.members().filter(|member| !member.training.validation.is_empty()).collect();
        let of_member = |member: &&Self| {
            metrics::validate(member.scored(), &member.training.data, &member.training.validation)
        };
        let all: Vec<_> = members.par_iter().map(of_member).collect();
        let stats: LossStats = all.iter().map(|each| each.0).sum();
        (stats.samples > 0)
            .then(|| (stats, all.iter().map(|each| each.1).sum::<f64>() / stats.samples as f64))
    }

    /// Scores the validation set, if there is one, and keeps the model if it is the best so far.
    fn validate(&mut self) {
        let Some((stats, loss)) = self.validation() else { return };
        let state = &mut self.state;
        state.history.validation.push(state.position.iteration, self.weights.network.loss, stats);
        state.last_validation = Some(stats).filter(|stats| stats.cost.is_finite());
        if loss.is_finite() && state.best.is_none_or(|best| loss < best.loss) {
            state.best = Some(Best { iteration: state.position.iteration, loss, stats });
            self.weights.best = Some(self.newest());
        }
    }

    fn diverge(&mut self) {
        self.others.iter_mut().for_each(Self::diverge);
        for network in [&mut self.weights.network].into_iter().chain(&mut self.weights.average) {
            network.copy_weights(&self.last_good);
        }
        self.state.pass = LossStats::default();
        self.state.diverged = true;
    }

    /// Scores the test set, if there is one, and adds it to the curves. Call it between iterations.
    pub fn test(&mut self) -> Option<LossStats> {
        let stats = self.test_stats()?;
        self.state.history.test.push(self.state.position.iteration, self.weights.network.loss, stats);
        Some(stats)
    }

    /// How the newest weights do on the test set, if there is one.
    pub fn test_stats(&self) -> Option<LossStats> {
        let data = Some(&self.training.data).filter(|data| !data.test.is_empty())?;
        Some(match self.dual.as_ref().and_then(DualForm::test) {
            Some(rows) => {
                let all: Vec<u32> = (0..data.test.len() as u32).collect();
                metrics::stats(&self.weights.network, &rows, &all, &data.targets.select(&data.test))
            }
            None if self.dual.is_none() && self.others.is_empty() => {
                metrics::stats(self.scored(), &*data.samples, &data.test, &data.targets)
            }
            None => metrics::stats(&self.newest(), &*data.samples, &data.test, &data.targets),
        })
    }

    /// The model and how it does. The last update of a run may be the one that diverges, which only
    /// this can find out.
    pub fn outcome(&mut self) -> Outcome {
        let kept = self.state.best.filter(|_| !self.state.is_running()).map(|best| (best.stats, best.loss));
        let outcome = Outcome::of(self.network(), &self.training, kept.or_else(|| self.validation()));
        if outcome.train.cost.is_finite() || self.state.diverged {
            return outcome;
        }
        self.diverge();
        self.outcome()
    }
}

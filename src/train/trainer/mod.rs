//! The one trainer behind the screen and the command line: seeded, steppable, with no clock.

mod learning;
mod scoring;

use std::sync::Arc;

use super::dual::{self, DualForm};
use super::rule::Rule;
use super::{
    Change, History, Hyperparameter, Position, Schedule, Settings, State, TrainingData, Weights, binning,
};
use crate::error::{Result, refuse};
use crate::model::{Bins, Form, Layer, LossStats, Network, Threshold, merge};

pub struct Trainer {
    training: Arc<TrainingData>,
    state: State,
    weights: Weights,
    rule: Rule,
    dual: Option<DualForm>,
    /// Empty if all classes count the same.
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
        let rule = Rule::new(&settings, &network, form, samples);
        let weight = |count: usize| samples as f32 / (schema.classes().len() * count.max(1)) as f32;
        let counts = settings.balance.then(|| training.data.targets.class_counts(&training.train));
        let class_weights = counts.into_iter().flatten().map(weight).collect();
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
        let mut network = self.merged(self.kept());
        network.threshold = self.state.settings.threshold.and_then(|probability| {
            Some(Threshold { positive: self.training.data.positive()?, probability })
        });
        network
    }

    /// Each member's part of the model.
    fn kept(&self) -> impl Iterator<Item = &Network> {
        let has_ended = !self.state.is_running();
        self.members()
            .map(move |member| member.weights.best.as_ref().filter(|_| has_ended).unwrap_or(member.scored()))
    }

    fn merged<'a>(&self, members: impl Iterator<Item = &'a Network>) -> Network {
        match (&members.collect::<Vec<_>>()[..], &self.dual) {
            ([only], Some(dual)) => dual.leave(only),
            ([only], None) => (*only).clone(),
            (several, _) => merge(several),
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
    pub fn change(&mut self, parameter: Hyperparameter, value: f64) {
        let state = &mut self.state;
        let at = state.position;
        state.changes.retain(|change| change.parameter != parameter || change.at < at);
        if at == Position::default() {
            parameter.set(&mut state.settings, value);
        } else if state.current(parameter).total_cmp(&value).is_ne() {
            state.changes.push(Change { at, parameter, value });
            state.changes.sort_by_key(|change| change.at);
        }
    }

    pub fn set_threshold(&mut self, probability: Option<f64>) {
        self.state.settings.threshold = probability;
    }

    /// The run cannot end before where it already is.
    pub fn set_iterations(&mut self, iterations: u64) {
        let (state, parameter) = (&mut self.state, Hyperparameter::Iterations);
        let (iterations, at) = (iterations.max(state.position.shown()), state.position);
        // The old length has shaped the weights so far, so a replay must know it.
        let is_logged = state.settings.schedule != Schedule::Constant || state.settings.patience > 0;
        if is_logged && at > Position::default() && iterations != state.settings.iterations {
            if !state.changes_so_far().any(|change| change.parameter == parameter) {
                state.changes.insert(
                    0,
                    Change { at: Position::default(), parameter, value: state.current(parameter) },
                );
            }
            self.change(parameter, iterations as f64);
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
}

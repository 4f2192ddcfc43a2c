//! Scoring a run's weights on its validation and test sets.

use rayon::prelude::*;

use crate::model::LossStats;
use crate::train::dual::DualForm;
use crate::train::{Best, Outcome, Ranking, metrics};

use super::Trainer;

impl Trainer {
    /// How each member does on its own validation set, all together, and the mean loss.
    fn validation(&self) -> Option<(LossStats, f64)> {
        let members: Vec<&Self> =
            self.members().filter(|member| !member.training.validation.is_empty()).collect();
        let of_member = |member: &&Self| {
            let (data, samples) = (&member.training.data, &member.training.validation);
            let Some(dual) = &member.dual else {
                return metrics::validate(member.scored(), &*data.samples, samples, &data.targets);
            };
            let rows: Vec<u32> = (0..samples.len() as u32).collect();
            metrics::validate(member.scored(), &dual.validation(), &rows, &data.targets.select(samples))
        };
        let all: Vec<_> = members.par_iter().map(of_member).collect();
        let stats: LossStats = all.iter().map(|each| each.0).sum();
        (stats.samples > 0)
            .then(|| (stats, all.iter().map(|each| each.1).sum::<f64>() / stats.samples as f64))
    }

    /// Scores the validation set, if there is one, and keeps the model if it is the best so far.
    pub(super) fn validate(&mut self) {
        let Some((stats, loss)) = self.validation() else { return };
        let state = &mut self.state;
        state.history.validation.push(state.position.iteration, self.weights.network.loss, stats);
        state.last_validation = Some(stats).filter(|stats| stats.cost.is_finite());
        // A perceptron's loss counts mistakes, so ties are common. Its converged weights win them.
        let wins_ties = state.converged_at == Some(state.position.iteration);
        if loss.is_finite()
            && state.best.is_none_or(|best| loss < best.loss || (wins_ties && loss <= best.loss))
        {
            state.best = Some(Best { iteration: state.position.iteration, loss, stats });
            self.weights.best = Some(self.scored().clone());
            self.others.iter_mut().for_each(|member| member.weights.best = Some(member.scored().clone()));
        }
    }

    /// For two classes: how the model ranks the validation samples, each scored by the member that did
    /// not train on it. `None` if there are none.
    pub fn validation_ranking(&self) -> Option<Ranking> {
        let data = &self.training.data;
        let positive = data.positive().filter(|_| !self.training.validation.is_empty())?;
        let pairs = self.members().zip(self.kept()).flat_map(|(member, network)| {
            let (network, samples) = (self.merged([network].into_iter()), &member.training.validation);
            let scores = network.map_scores(&*data.samples, samples, |scores| scores[0]);
            scores.into_iter().zip(samples.iter().map(|&sample| data.targets.get(sample)))
        });
        Some(Ranking::new(positive, pairs))
    }

    pub(super) fn diverge(&mut self) {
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
            None => metrics::stats(
                &self.merged(self.members().map(Self::scored)),
                &*data.samples,
                &data.test,
                &data.targets,
            ),
        })
    }

    /// The model and how it does. The last update of a run may be the one that diverges, which only
    /// this can find out.
    pub fn outcome(&mut self) -> Outcome {
        let kept = self.state.best.filter(|_| !self.state.is_running()).map(|best| (best.stats, best.loss));
        let mut outcome = Outcome::of(self.network(), &self.training, kept.or_else(|| self.validation()));
        if let (Some(threshold), Some((stats, _))) = (outcome.network.threshold, &mut outcome.validation)
            && let Some(ranking) = self.validation_ranking()
        {
            stats.mistakes = stats.samples - ranking.confusion(threshold.probability).right();
        }
        if outcome.train.cost.is_finite() || self.state.diverged {
            return outcome;
        }
        self.diverge();
        self.outcome()
    }
}

//! One of an experiment's runs.

use std::sync::Arc;

use perceptui::store::Checkpointer;
use perceptui::train::{Checkpoints, RankKey, StepSize, Trainer};

use super::{Evaluation, RunInfo};

/// About how many points the test curves get.
const TEST_POINTS: u64 = 80;

pub struct Run {
    pub trainer: Trainer,
    pub checkpointer: Checkpointer,
    /// As it was when last described.
    pub info: Arc<RunInfo>,
}

impl Run {
    pub fn new(number: usize, parent: Option<usize>, trainer: Trainer, checkpointer: Checkpointer) -> Self {
        let (data, state) = (trainer.training().data.clone(), trainer.state().outline());
        let info = RunInfo {
            number,
            parent,
            data,
            state,
            train_accuracy: 0.0,
            test_accuracy: None,
            rank_key: RankKey::default(),
        };
        Self { trainer, checkpointer, info: Arc::new(info) }
    }

    pub fn step(&mut self, reach: StepSize, checkpoints: &mut Checkpoints) {
        if self.trainer.step(reach) {
            let state = self.trainer.state();
            let (iteration, all) = (state.position.iteration, state.settings.iterations);
            if (iteration - 1).is_multiple_of(all.div_ceil(TEST_POINTS)) || iteration == all {
                self.trainer.test();
            }
            checkpoints.offer(&self.trainer);
        }
    }

    /// Brings `info` up to date, with the accuracies of `look` if that is of this run's newest weights.
    pub fn describe(&mut self, evaluation: Option<&Evaluation>) {
        let (state, info) = (self.trainer.state(), Arc::make_mut(&mut self.info));
        info.state = state.outline();
        if let Some(evaluation) = evaluation {
            (info.train_accuracy, info.test_accuracy) =
                (evaluation.train_accuracy(), evaluation.test.confusion.accuracy());
            info.rank_key = evaluation
                .train
                .map_or(RankKey::default(), |train| RankKey::of(state, &train, info.test_accuracy));
        }
    }

    /// `None` if there was nothing to save.
    pub fn save(&mut self) -> Option<perceptui::Result<()>> {
        let (state, info) = (self.trainer.state(), &self.info);
        self.checkpointer
            .is_behind(state)
            .then(|| self.checkpointer.save(state, self.trainer.network(), &info.data, info.test_accuracy))
    }
}

//! One of an experiment's runs.

use std::sync::Arc;

use perceptui::store::Keeper;
use perceptui::train::{Merit, Reach, Timeline, Trainer};

use super::{Look, RunInfo};

/// About how many points the test curves get.
const TEST_POINTS: u64 = 80;

pub struct Run {
    pub trainer: Trainer,
    pub keeper: Keeper,
    /// As it was when last described.
    pub info: Arc<RunInfo>,
}

impl Run {
    pub fn new(number: usize, parent: Option<usize>, trainer: Trainer, keeper: Keeper) -> Self {
        let (data, state) = (trainer.course().data.clone(), trainer.state().outline());
        let info = RunInfo {
            number,
            parent,
            data,
            state,
            train_accuracy: 0.0,
            test_accuracy: None,
            merit: Merit::default(),
        };
        Self { trainer, keeper, info: Arc::new(info) }
    }

    pub fn step(&mut self, reach: Reach, timeline: &mut Timeline) {
        if self.trainer.step(reach) {
            let state = self.trainer.state();
            let (iteration, all) = (state.position.iteration, state.settings.iterations);
            if (iteration - 1).is_multiple_of(all.div_ceil(TEST_POINTS)) || iteration == all {
                self.trainer.test();
            }
            timeline.offer(&self.trainer);
        }
    }

    /// Brings `info` up to date, with the accuracies of `look` if that is of this run's newest weights.
    pub fn describe(&mut self, look: Option<&Look>) {
        let (state, info) = (self.trainer.state(), Arc::make_mut(&mut self.info));
        info.state = state.outline();
        if let Some(look) = look {
            (info.train_accuracy, info.test_accuracy) =
                (look.train_accuracy(), look.test.confusion.accuracy());
            info.merit =
                look.train.map_or(Merit::default(), |train| Merit::of(state, &train, info.test_accuracy));
        }
    }

    /// `None` if there was nothing to save.
    pub fn save(&mut self) -> Option<perceptui::Result<()>> {
        let (state, info) = (self.trainer.state(), &self.info);
        self.keeper
            .is_behind(state)
            .then(|| self.keeper.save(state, self.trainer.network(), &info.data, info.test_accuracy))
    }
}

//! An experiment's runs, and the work of moving the current one along.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use perceptui::model::Network;
use perceptui::store::Checkpointer;
use perceptui::train::{Checkpoints, Position, Settings, StepSize, Trainer};

use super::pace::Schedule;
use super::run::Run;
use super::{Command, Evaluation, Pace, Update};

/// How long the worker goes without looking for commands.
const SLICE: Duration = Duration::from_millis(8);
/// Older runs leave the screen, though not the disk, beyond this many or this much memory.
const MOST_RUNS: usize = 40;
const MOST_BYTES: usize = 400_000_000;

/// A replay of the current run up to an earlier iteration.
pub(super) struct Rewind {
    pub iteration: u64,
    pub trainer: Trainer,
    /// Commands that wait for the replay to get there.
    pub deferred: Vec<Command>,
}

/// Where a paused run has been told to step to.
pub(super) enum Goal {
    Iteration(u64),
    Update { updates: u64, batch: Vec<u32>, before: Network },
}

pub(super) struct Sweep {
    pub waiting: VecDeque<Settings>,
    /// The number of its first run.
    pub first: usize,
}

pub struct Session {
    pub(super) runs: Vec<Run>,
    pub(super) current: usize,
    pub(super) paused: bool,
    pub(super) pace: Pace,
    pub(super) schedule: Schedule,
    pub(super) checkpoints: Checkpoints,
    pub(super) rewind: Option<Rewind>,
    pub(super) goal: Option<Goal>,
    pub(super) update: Option<Arc<Update>>,
    pub(super) sweep: Option<Sweep>,
    pub(super) saves: bool,
    pub(super) commands_obeyed: u64,
    pub(super) has_news: bool,
    /// Where `--out` wants the model, and the run and place that was last written there.
    pub(super) out: Option<(PathBuf, Option<(usize, Position)>)>,
    /// The newest look, the run and place it is of, and when there will be time for another.
    pub(super) evaluation: Option<(Arc<Evaluation>, (usize, Position), Instant)>,
    pub(super) message: (u64, String),
    pub(super) save_failure: Option<String>,
    pub(super) remarks: Vec<String>,
}

impl Session {
    pub fn new(
        trainer: Trainer,
        checkpointer: Checkpointer,
        out: Option<PathBuf>,
        (paused, saves): (bool, bool),
    ) -> Self {
        Self {
            runs: vec![Run::new(1, None, trainer, checkpointer.for_model_at(out.as_deref()))],
            current: 0,
            paused,
            pace: Pace::USUAL,
            schedule: Schedule::default(),
            checkpoints: Checkpoints::default(),
            rewind: None,
            goal: None,
            update: None,
            sweep: None,
            saves,
            commands_obeyed: 0,
            has_news: true,
            out: out.map(|path| (path, None)),
            evaluation: None,
            message: (0, String::new()),
            save_failure: None,
            remarks: Vec::new(),
        }
    }

    pub(super) fn run(&mut self) -> &mut Run {
        &mut self.runs[self.current]
    }

    /// The trainer whose weights the screen shows.
    pub(super) fn viewed(&self) -> &Trainer {
        self.rewind.as_ref().map_or(&self.runs[self.current].trainer, |rewind| &rewind.trainer)
    }

    pub(super) fn notify(&mut self, message: impl Into<String>) {
        self.message = (self.message.0 + 1, message.into());
    }

    pub fn has_news(&self) -> bool {
        self.has_news
    }

    pub(super) fn is_replaying(&self) -> bool {
        self.rewind.as_ref().is_some_and(|rewind| {
            rewind.trainer.state().is_running()
                && rewind.trainer.state().position.iteration < rewind.iteration
        })
    }

    pub(super) fn is_working(&self) -> bool {
        let is_training = self.rewind.is_none()
            && self.viewed().state().is_running()
            && (!self.paused || self.goal.is_some());
        is_training || self.is_replaying()
    }

    /// Works for a moment. Says how long to wait before the next, or `None` for until a command.
    pub fn work(&mut self) -> Option<Duration> {
        let started = Instant::now();
        while self.is_working() {
            let now = Instant::now();
            if now >= started + SLICE {
                return Some(Duration::ZERO);
            }
            let is_paced = self.rewind.is_none()
                && self.goal.is_none()
                && self.sweep.is_none()
                && self.pace != Pace::UNLIMITED;
            let wait = if is_paced {
                self.schedule.wait(&self.runs[self.current].trainer, self.pace, now)
            } else {
                Duration::ZERO
            };
            if !wait.is_zero() {
                // Waking for each of many small steps would cost more than the steps.
                return Some(wait.max(SLICE));
            }
            self.has_news = true;
            if let Some(rewind) = &mut self.rewind {
                rewind.trainer.step(StepSize::Chunk);
                if !self.is_replaying() {
                    self.obey_deferred();
                }
            } else {
                self.step(is_paced);
            }
        }
        None
    }

    fn step(&mut self, is_paced: bool) {
        let run = &mut self.runs[self.current];
        // After its first few hundred, a perceptron's updates come too fast to be seen one by one.
        let is_watched =
            (is_paced && run.trainer.state().updates < 500) || matches!(self.goal, Some(Goal::Update { .. }));
        run.step(if is_watched { StepSize::Update } else { StepSize::Chunk }, &mut self.checkpoints);
        let state = run.trainer.state();
        match self.goal.take() {
            Some(Goal::Update { updates, batch, before }) if state.updates > updates => {
                let samples = if batch.len() == 1 { vec![run.trainer.latest_sample()] } else { batch };
                self.update = Some(Arc::new(Update { number: state.updates, samples, before }));
            }
            Some(Goal::Update { .. }) if !state.is_learning() => {
                self.notify("no update: every sample is classified correctly");
            }
            Some(Goal::Iteration(iteration)) if state.position.iteration >= iteration => {}
            unreached => self.goal = unreached,
        }
        if !self.viewed().state().is_running() {
            self.ended();
        } else if self.run().checkpointer.is_due() {
            self.save();
        }
    }

    /// The current run has finished or diverged.
    pub(super) fn ended(&mut self) {
        self.goal = None;
        self.put_away();
        let Some(sweep) = &mut self.sweep else { return self.deliver() };
        if let Some(settings) = sweep.waiting.pop_front() {
            let training = self.viewed().training().clone();
            return self.begin(Trainer::new(&training, settings, Vec::new()), None);
        }
        let first = sweep.first;
        let swept = (0..self.runs.len()).filter(|&place| self.runs[place].info.number >= first);
        let best = swept.rev().max_by_key(|&place| self.runs[place].info.rank_key).unwrap_or(self.current);
        self.sweep = None;
        self.switch_to(best);
        self.deliver();
    }

    /// Gives the current run its exact figures, and saves it.
    pub(super) fn put_away(&mut self) {
        self.rewind = None;
        let evaluation = self.evaluation(true);
        self.run().describe(Some(&evaluation));
        self.save();
    }

    /// Which run is on show, and where in it.
    pub(super) fn mark(&self) -> (usize, Position) {
        (self.runs[self.current].info.number, self.viewed().state().position)
    }

    pub(super) fn switch_to(&mut self, place: usize) {
        (self.current, self.checkpoints, self.goal, self.update) =
            (place, Checkpoints::default(), None, None);
        self.schedule.restart();
    }

    /// Makes `trainer` the current run. The one before has been put away.
    pub(super) fn begin(&mut self, trainer: Trainer, parent: Option<usize>) {
        let number = self.runs.last().map_or(1, |run| run.info.number + 1);
        // A run that never moved, or that this one only repeats, is not worth a row.
        let (before, state) = (self.viewed().state(), trainer.state());
        let is_repeated = before.settings == state.settings
            && before.changes == state.changes
            && Arc::ptr_eq(self.viewed().training(), trainer.training());
        let parent = if is_repeated || (before.position == Position::default() && !before.diverged) {
            self.runs.remove(self.current).info.parent
        } else {
            parent
        };
        let bytes = |run: &Run| 3 * run.trainer.state().bytes();
        while self.runs.len() >= MOST_RUNS || self.runs.iter().skip(1).map(bytes).sum::<usize>() > MOST_BYTES
        {
            let worst = (0..self.runs.len()).min_by_key(|&place| self.runs[place].info.rank_key).unwrap_or(0);
            self.runs.remove(worst);
        }
        let unwritten = self.out.as_ref().filter(|(_, written)| written.is_none());
        let checkpointer = Checkpointer::new(self.saves).for_model_at(unwritten.map(|(path, _)| &**path));
        self.runs.push(Run::new(number, parent, trainer, checkpointer));
        self.switch_to(self.runs.len() - 1);
    }
}

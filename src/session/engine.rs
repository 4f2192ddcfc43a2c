//! The session's runs, and the work of moving the current one along.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::sweep::Kind;
use super::{Event, Handover, Run, Sweep, Update};
use crate::dataset::Correction;
use crate::model::Network;
use crate::train::{Checkpoints, Outcome, Position, StepSize, Trainer};

/// Older runs leave the session, though not the disk, beyond this many or this much memory.
const MOST_RUNS: usize = 40;
const MOST_BYTES: usize = 400_000_000;
/// About how many points the test curves get, unless reports are asked for.
const TEST_POINTS: u64 = 80;

#[derive(Clone, Debug, Default)]
pub struct SessionOptions {
    /// Whether new runs are saved.
    pub saves: bool,
    /// Where the model is wanted.
    pub out: Option<PathBuf>,
    /// Reports iteration 1, every so many after it, and the last. Without it the session is being
    /// watched: it keeps the curves fine, and checkpoints to rewind to.
    pub report_every: Option<u64>,
}

pub enum Mode {
    Training,
    Paused,
    /// Training until this iteration has ended, and then paused.
    SteppingTo(u64),
    /// Training until one more update than `updates` has been made, and then paused.
    SteppingOnce {
        updates: u64,
        batch: Vec<u32>,
        before: Box<Network>,
    },
    /// A replay of the current run up to an earlier iteration.
    Rewound {
        iteration: u64,
        replay: Box<Trainer>,
    },
}

/// The models that a session has written.
#[derive(Default)]
pub(super) struct Written {
    /// What the options' `out` holds: the run, its place, and the corrections that it was trained with.
    pub out: Option<(usize, Position, Vec<Correction>)>,
    /// The decision threshold of that model.
    pub threshold: Option<f64>,
    /// These may be replaced without a backup.
    pub digests: Vec<String>,
    pub backups: Vec<(PathBuf, PathBuf)>,
}

pub struct Session {
    pub(super) runs: Vec<Run>,
    pub(super) current: usize,
    pub(super) mode: Mode,
    pub(super) sweep: Option<Sweep>,
    pub(super) checkpoints: Checkpoints,
    pub(super) options: SessionOptions,
    pub(super) written: Written,
    pub(super) handover: Option<Handover>,
    /// When it last looked for requests from other processes.
    pub(super) attended: Instant,
    pub(super) events: Vec<Event>,
}

impl Session {
    /// `sweep` follows the run.
    pub fn new(run: Run, sweep: Option<Sweep>, options: SessionOptions) -> Self {
        let (runs, checkpoints) = (vec![run], Checkpoints::default());
        let mut session = Self {
            runs,
            current: 0,
            mode: Mode::Training,
            sweep,
            checkpoints,
            options,
            written: Written::default(),
            handover: None,
            attended: Instant::now(),
            events: Vec::new(),
        };
        session.take_up_sweep();
        // A resumed run may have nothing left to do but what follows its end.
        if session.run().trainer.state().is_finished() {
            session.ended(false);
        }
        session.publish();
        session
    }

    /// Goes on with the sweep that the newest run was saved in, if there was one.
    pub(super) fn take_up_sweep(&mut self) {
        if let Some((waiting, leaders)) = self.run_mut().sweep.take() {
            let (first, place) = (self.run().info.number, self.current);
            self.current += leaders.len();
            self.runs.splice(place..place, leaders);
            for (run, number) in self.runs[place..].iter_mut().zip(first..) {
                Arc::make_mut(&mut run.info).number = number;
            }
            self.sweep = Some(Sweep::new(waiting.into(), Kind::List, first));
        }
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The place among the runs of the one that commands steer.
    pub fn current(&self) -> usize {
        self.current
    }

    pub fn run(&self) -> &Run {
        &self.runs[self.current]
    }

    pub(super) fn run_mut(&mut self) -> &mut Run {
        &mut self.runs[self.current]
    }

    pub fn mode(&self) -> &Mode {
        &self.mode
    }

    pub fn out(&self) -> Option<&Path> {
        self.options.out.as_deref()
    }

    /// How many runs of a sweep are known to be still to end.
    pub fn sweep_left(&self) -> usize {
        self.sweep.as_ref().map_or(0, |sweep| sweep.waiting.len() + 1)
    }

    /// Whether the current run is the simpler model that follows an `auto` run.
    pub fn is_challenging(&self) -> bool {
        matches!(self.sweep, Some(Sweep { kind: Kind::Challenge, .. }))
    }

    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// The trainer whose weights are on show: the replay's, or else the current run's.
    pub fn viewed(&self) -> &Trainer {
        if let Mode::Rewound { replay, .. } = &self.mode { replay } else { &self.run().trainer }
    }

    /// The viewed weights, scored.
    pub fn outcome(&mut self) -> Arc<Outcome> {
        if let Mode::Rewound { replay, .. } = &mut self.mode {
            Arc::new(replay.outcome())
        } else {
            self.run_mut().evaluate()
        }
    }

    /// Whether [`Self::step`] has anything to do.
    pub fn is_working(&self) -> bool {
        let state = self.viewed().state();
        match self.mode {
            _ if self.handover.is_some() => false,
            Mode::Paused => false,
            Mode::Rewound { iteration, .. } => state.is_running() && state.position.iteration < iteration,
            _ => state.is_running(),
        }
    }

    /// Does a little work.
    pub fn step(&mut self, size: StepSize) {
        if let Mode::Rewound { replay, .. } = &mut self.mode {
            replay.step(StepSize::Chunk);
            return;
        }
        let size = if matches!(self.mode, Mode::SteppingOnce { .. }) { StepSize::Update } else { size };
        let has_ended_an_iteration = self.run_mut().trainer.step(size);
        if has_ended_an_iteration {
            self.after_iteration();
        }
        self.pause_at_goal();
        let run = &mut self.runs[self.current];
        let is_dropped = match &mut self.sweep {
            Some(Sweep { kind: Kind::Search(search), first, .. }) if run.trainer.state().is_running() => {
                let is_hopeless = has_ended_an_iteration && search.is_hopeless(run.trainer.state());
                // There must be a model in the end, so the first run is only cut short.
                if run.info.number == *first && has_ended_an_iteration && search.is_out_of_time() {
                    run.trainer.set_iterations(0);
                }
                run.info.number > *first && (is_hopeless || search.is_out_of_time())
            }
            _ => false,
        };
        if is_dropped || !run.trainer.state().is_running() {
            self.ended(is_dropped);
        } else if run.checkpointer.is_due() {
            self.save();
        }
        self.attend();
    }

    fn after_iteration(&mut self) {
        let trainer = &mut self.runs[self.current].trainer;
        let (state, is_validated) = (trainer.state(), !trainer.training().validation.is_empty());
        let (iteration, train, validation) =
            (state.position.iteration, state.last_pass.unwrap_or_default(), state.last_validation);
        let every =
            self.options.report_every.unwrap_or_else(|| state.settings.iterations.div_ceil(TEST_POINTS));
        let is_due = (iteration - 1).is_multiple_of(every) || !state.is_running();
        match self.options.report_every {
            Some(_) if is_due && self.sweep.is_none() => {
                self.events.push(Event::Report { iteration, train, validation, test: trainer.test() });
            }
            Some(_) => {}
            None => {
                // With a validation set, that is what the curves show.
                if is_due && !is_validated {
                    trainer.test();
                }
                self.checkpoints.offer(trainer);
            }
        }
    }

    fn pause_at_goal(&mut self) {
        let trainer = &self.runs[self.current].trainer;
        let state = trainer.state();
        match std::mem::replace(&mut self.mode, Mode::Paused) {
            Mode::SteppingOnce { updates, batch, before } if state.updates > updates => {
                let samples = if batch.len() == 1 { vec![trainer.latest_sample()] } else { batch };
                self.events.push(Event::Updated(Box::new(Update {
                    number: state.updates,
                    samples,
                    before: *before,
                    after: trainer.updated(),
                })));
            }
            Mode::SteppingOnce { .. } if !state.is_learning() => self.events.push(Event::NoUpdate),
            Mode::SteppingTo(iteration) if state.position.iteration >= iteration || !state.is_running() => {}
            unreached => self.mode = unreached,
        }
    }

    pub(super) fn switch_to(&mut self, place: usize) {
        if place != self.current {
            (self.current, self.checkpoints) = (place, Checkpoints::default());
        }
    }

    /// Makes `run` the current one. The one before has been saved.
    pub(super) fn add(&mut self, mut run: Run, mut parent: Option<usize>) {
        let number = self.runs.last().map_or(1, |run| run.info.number + 1);
        // A run that never moved, or that this one only repeats, is not worth a row.
        let (before, state) = (self.run().trainer.state(), run.trainer.state());
        let is_repeated = before.settings == state.settings
            && before.changes == state.changes
            && Arc::ptr_eq(&self.run().info.data, &run.info.data);
        if is_repeated || (before.position == Position::default() && !before.diverged) {
            parent = self.runs.remove(self.current).info.parent;
        }
        let bytes = |run: &Run| 3 * run.trainer.bytes();
        while self.runs.len() >= MOST_RUNS || self.runs.iter().skip(1).map(bytes).sum::<usize>() > MOST_BYTES
        {
            let worst = (0..self.runs.len()).min_by_key(|&place| {
                (
                    self.runs[place].challenger.is_some(),
                    self.runs[place].trainer.state().is_finished(),
                    self.runs[place].info.rank_key,
                )
            });
            self.runs.remove(worst.unwrap_or(0));
        }
        let info = Arc::make_mut(&mut run.info);
        (info.number, info.parent) = (number, parent);
        self.runs.push(run);
        (self.current, self.checkpoints) = (self.runs.len() - 1, Checkpoints::default());
    }
}

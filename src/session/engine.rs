//! The session's runs, and the work of moving the current one along.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::sweep::Kind;
use super::{Checkpointer, Event, OutFile, Run, Summary, Sweep, Update};
use crate::model::Network;
use crate::store::ModelFile;
use crate::train::{Checkpoints, Outcome, Position, Settings, StepSize, Trainer};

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

pub struct Session {
    pub(super) runs: Vec<Run>,
    pub(super) current: usize,
    pub(super) mode: Mode,
    pub(super) sweep: Option<Sweep>,
    pub(super) checkpoints: Checkpoints,
    pub(super) options: SessionOptions,
    /// The run and the place that were last written to the options' `out`.
    written: Option<(usize, Position)>,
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
            written: None,
            events: Vec::new(),
        };
        // A resumed run may have nothing left to do but what follows its end.
        if session.run().trainer.state().is_finished() {
            session.ended(false);
        }
        session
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

    /// The current run has finished or diverged, or a search has dropped it.
    pub(super) fn ended(&mut self, is_dropped: bool) {
        self.run_mut().evaluate();
        let run = &mut self.runs[self.current];
        if let Some(challenger) = run.challenger.clone().filter(|_| run.trainer.state().is_finished()) {
            self.sweep =
                Some(Sweep { waiting: VecDeque::new(), kind: Kind::Challenge, first: run.info.number });
            self.begin_next(challenger, false);
            // It is over in a moment, so it does not wait for a paused user.
            self.mode = Mode::Training;
            return;
        }
        let Some(mut sweep) = self.sweep.take() else {
            self.save();
            return self.write_out();
        };
        if matches!(sweep.kind, Kind::Challenge) {
            return self.settle_challenge(sweep.first);
        }
        self.save();
        self.events.push(Event::Swept {
            summary: Box::new(Summary::of(&mut self.runs[self.current])),
            was_dropped: is_dropped,
        });
        let is_candidate = |&place: &usize| {
            self.runs[place].info.number >= sweep.first && !self.runs[place].trainer.state().is_running()
        };
        let best = (0..self.runs.len())
            .filter(is_candidate)
            .rev()
            .max_by_key(|&place| self.runs[place].info.rank_key)
            .unwrap_or(self.current);
        // A search makes many runs that nobody asked for, so only its winner is saved.
        let (next, saves) = match &mut sweep.kind {
            Kind::Search(search) if search.is_out_of_time() => (None, false),
            Kind::Search(search) => (
                sweep.waiting.pop_front().or_else(|| search.next(&self.runs[best].trainer.state().settings)),
                false,
            ),
            _ => (sweep.waiting.pop_front(), self.options.saves),
        };
        if let Some(settings) = next {
            self.sweep = Some(sweep);
            return self.begin_next(settings, saves);
        }
        self.keep(best, self.options.saves);
    }

    fn begin_next(&mut self, settings: Settings, saves: bool) {
        let trainer = self.viewed();
        let changes = if matches!(self.sweep, Some(Sweep { kind: Kind::List, .. })) {
            trainer.state().changes.clone()
        } else {
            Vec::new()
        };
        self.add(
            Run::new(Trainer::new(trainer.training(), settings, changes), Checkpointer::new(saves), None),
            None,
        );
    }

    /// Keeps the challenger if its validation loss is as low as that of the run numbered `first`.
    fn settle_challenge(&mut self, first: usize) {
        let Some(place) = self.runs.iter().position(|run| run.info.number == first) else { return };
        let outcomes = [place, self.current].map(|place| self.runs[place].evaluate());
        let [loss, challenger_loss] =
            outcomes.each_ref().map(|outcome| outcome.validation.map_or(f64::INFINITY, |(_, loss)| loss));
        let state = self.run().trainer.state();
        let won = state.is_finished() && challenger_loss <= loss;

        self.events.push(Event::Challenged { challenger: state.settings.model, won });
        let (run, out) = (&mut self.runs[place], self.options.out.as_deref());
        run.challenger = None;
        if won && run.checkpointer.name().is_some() {
            run.save(out);
        }
        let saves = run.checkpointer.is_enabled;
        self.keep(if won { self.current } else { place }, saves);
    }

    /// Makes the winner of a sweep the current run.
    fn keep(&mut self, place: usize, saves: bool) {
        self.switch_to(place);
        self.run_mut().checkpointer.is_enabled |= saves;
        self.save();
        self.write_out();
    }

    pub(super) fn save(&mut self) {
        let out =
            self.options.out.as_deref().filter(|_| {
                self.written.is_none_or(|(number, _)| number == self.runs[self.current].info.number)
            });
        self.events.extend(
            self.runs[self.current]
                .save(out)
                .map(|saved| saved.map_or_else(Event::SaveFailed, |()| Event::Saved)),
        );
    }

    /// Writes the first run that finishes to the place that was asked for. A later one may be worse, so
    /// it takes a command.
    fn write_out(&mut self) {
        let (run, state) = (self.run(), self.run().trainer.state());
        let is_due = self.written.is_none_or(|(number, at)| number == run.info.number && at < state.position);
        if let Some(path) =
            self.options.out.clone().filter(|_| state.is_finished() && run.challenger.is_none() && is_due)
        {
            self.write(path);
        }
    }

    /// Writes the viewed weights as a model.
    pub(super) fn write(&mut self, path: PathBuf) {
        let (trainer, is_out) = (self.viewed(), self.out() == Some(&path));
        let (state, number) = (trainer.state(), self.run().info.number);
        let (position, written) = (
            state.position,
            (!state.diverged)
                .then(|| ModelFile::new(trainer.network(), state, &trainer.training().data).write(&path)),
        );
        if is_out && matches!(written, Some(Ok(()))) {
            self.written = Some((number, position));
        }
        self.events.push(written.map_or(Event::Diverged, |written| {
            written.map_or_else(Event::Failed, |()| Event::Wrote {
                path,
                iteration: position.shown(),
                is_out,
            })
        }));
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

    /// Ends any sweep. If that was a challenge, its first run becomes the current one again.
    pub(super) fn stop_sweep(&mut self) {
        let first =
            self.sweep.take().filter(|sweep| matches!(sweep.kind, Kind::Challenge)).map(|sweep| sweep.first);
        if let Some(place) = self.runs.iter().position(|run| Some(run.info.number) == first) {
            self.runs.remove(self.current);
            (self.current, self.checkpoints) = (place, Checkpoints::default());
        }
    }

    /// Saves the current run, and says how things were left and what has happened since the last events.
    pub fn close(mut self) -> (Summary, Vec<Event>) {
        self.mode = Mode::Paused;
        self.stop_sweep();
        // Scoring a large data set takes a while, and a signal may not wait for it.
        if self.run().trainer.training().samples() * self.run().trainer.weights().network.work() < 1 << 32 {
            self.run_mut().evaluate();
        }
        self.save();
        let summary = Summary::of(self.run_mut());
        let out = self.options.out.map(|path| match self.written {
            Some(written) if written == (summary.number, summary.state.position) => OutFile::Written(path),
            Some((number, at)) => OutFile::HoldsAnother(path, number, at.iteration),
            None => OutFile::NotWritten(path),
        });
        let others = self
            .runs
            .iter()
            .filter(|run| run.info.number != summary.number)
            .filter_map(|run| run.checkpointer.name());
        (Summary { out, others: others.map(str::to_owned).collect(), ..summary }, self.events)
    }
}

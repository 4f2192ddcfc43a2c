//! What a session can be told.

use std::path::PathBuf;

use super::{Checkpointer, Event, Mode, Run, Session, Sweep};
use crate::ladder;
use crate::train::{Hyperparameter, Plan, Settings, Trainer};

pub enum Command {
    Pause(bool),
    StepIteration,
    StepUpdate,
    Change(Hyperparameter, f64),
    Iterations(u64),
    Threshold(Option<f64>),
    /// A new run on the same data, from its first weights.
    Start(Box<Plan>),
    /// A new run on other data, or a saved one.
    Adopt(Box<Run>),
    /// Moves the cursor forward or back. Past the newest point it is gone.
    Seek {
        forward: bool,
    },
    LeaveRewind,
    /// Starts a sweep of the rate, or ends the one under way.
    Sweep,
    /// Makes the run with this number the current one.
    Choose(usize),
    Write(PathBuf),
}

impl Session {
    /// Whether `command` acts on the weights at the cursor, and so must wait for the replay to get there.
    pub fn must_wait(&self, command: &Command) -> bool {
        use Command::{Change, Pause, StepIteration, StepUpdate, Write};
        matches!(self.mode, Mode::Rewound { .. })
            && self.is_working()
            && matches!(command, Pause(false) | StepIteration | StepUpdate | Change(..) | Write(_))
    }

    pub fn handle(&mut self, command: Command) {
        match command {
            Command::Pause(true) if matches!(self.mode, Mode::Rewound { .. }) => {}
            Command::Pause(true) => self.mode = Mode::Paused,
            Command::Pause(false) => {
                self.branch();
                self.mode = Mode::Training;
            }
            Command::StepIteration | Command::StepUpdate => {
                self.step_once(matches!(command, Command::StepUpdate));
            }
            Command::Change(parameter, value) => self.change(parameter, value),
            Command::Iterations(iterations) => self.set_iterations(iterations),
            Command::Threshold(probability) => self.set_threshold(probability),
            Command::Start(plan) => {
                self.start(
                    Trainer::new(self.viewed().training(), plan.settings, Vec::new()),
                    plan.challenger,
                );
            }
            Command::Adopt(run) => {
                self.admit(*run);
                self.take_up_sweep();
            }
            Command::Seek { forward } => self.seek(forward),
            Command::LeaveRewind if matches!(self.mode, Mode::Rewound { .. }) => self.mode = Mode::Paused,
            Command::LeaveRewind => {}
            Command::Sweep => self.toggle_sweep(),
            Command::Choose(number) => self.choose(number),
            Command::Write(path) => self.write(path),
        }
    }

    /// Gives the current run its exact figures and saves it, before another takes its place.
    fn set_aside(&mut self) {
        self.stop_sweep();
        let run = self.run_mut();
        run.challenger.take_if(|_| run.trainer.state().is_finished());
        run.evaluate();
        self.save();
    }

    /// If the run is rewound, a new one goes on from there.
    fn branch(&mut self) {
        let (iteration, mut replay) = match std::mem::replace(&mut self.mode, Mode::Paused) {
            Mode::Rewound { iteration, replay } => (iteration, *replay),
            other => return self.mode = other,
        };
        self.set_aside();
        let mut checkpoints = std::mem::take(&mut self.checkpoints);
        checkpoints.cut(iteration);
        replay.inherit(&self.run().trainer.state().history);
        let (challenger, parent) = (self.run().challenger.clone(), self.run().info.number);
        self.add(Run::new(replay, Checkpointer::new(self.options.saves), challenger), Some(parent));
        self.checkpoints = checkpoints;
    }

    fn start(&mut self, trainer: Trainer, challenger: Option<Settings>) {
        self.admit(Run::new(trainer, Checkpointer::new(self.options.saves), challenger));
    }

    fn admit(&mut self, run: Run) {
        // A run that was paused in order to step through it starts paused too.
        let stays_paused =
            !matches!(self.mode, Mode::Training | Mode::Rewound { .. }) && self.viewed().state().is_running();
        self.mode = if stays_paused { Mode::Paused } else { Mode::Training };
        self.set_aside();
        self.add(run, Some(self.run().info.number));
    }

    fn step_once(&mut self, is_update: bool) {
        self.branch();
        let pending = if let Mode::SteppingTo(iteration) = self.mode { iteration } else { 0 };
        let trainer = &mut self.runs[self.current].trainer;
        self.mode = if !trainer.state().is_running() {
            self.events.push(Event::AlreadyEnded);
            Mode::Paused
        } else if is_update {
            Mode::SteppingOnce {
                updates: trainer.state().updates,
                batch: trainer.upcoming(),
                before: Box::new(trainer.updated()),
            }
        } else {
            Mode::SteppingTo(trainer.state().position.iteration.max(pending) + 1)
        };
    }

    fn change(&mut self, parameter: Hyperparameter, value: f64) {
        self.stop_sweep();
        if !self.viewed().state().is_learning() {
            let mut settings = self.viewed().state().current_settings();
            parameter.set(&mut settings, value);
            self.start(Trainer::new(self.viewed().training(), settings, Vec::new()), None);
            return self.events.push(Event::Restarted(parameter, value));
        }
        if let Mode::Rewound { replay, .. } = &mut self.mode {
            replay.change(parameter, value);
            self.events.push(Event::Branched { iteration: replay.state().position.iteration });
            self.handle(Command::Pause(false));
        } else {
            self.run_mut().trainer.change(parameter, value);
        }
        self.run_mut().checkpointer.is_enabled = self.options.saves;
    }

    fn set_iterations(&mut self, iterations: u64) {
        let run = &mut self.runs[self.current];
        let was_running = run.trainer.state().is_running();
        run.checkpointer.is_enabled = self.options.saves;
        run.trainer.set_iterations(iterations);
        let state = run.trainer.state();
        match &mut self.mode {
            Mode::Rewound { replay, .. } => replay.follow(state),
            _ if was_running && !state.is_running() => self.ended(false),
            mode if !was_running => *mode = Mode::Training,
            _ => {}
        }
    }

    fn set_threshold(&mut self, probability: Option<f64>) {
        if let Mode::Rewound { replay, .. } = &mut self.mode {
            replay.set_threshold(probability);
        }
        let saves = self.options.saves;
        let run = self.run_mut();
        run.set_threshold(probability);
        run.checkpointer.is_enabled = saves;
    }

    fn seek(&mut self, forward: bool) {
        self.stop_sweep();
        let head = self.run().trainer.state();
        let (newest, stride) = (head.position.shown(), ladder::stride(head.settings.iterations, 50));
        let cursor = if let Mode::Rewound { iteration, .. } = self.mode { Some(iteration) } else { None };
        let from = cursor.unwrap_or(newest);
        let iteration =
            if forward { (from / stride + 1) * stride } else { from.saturating_sub(1) / stride * stride };
        if iteration >= newest {
            self.handle(Command::LeaveRewind);
            return self.events.push(Event::AtNewest { was_rewound: cursor.is_some() });
        }
        if iteration == from {
            return self.events.push(Event::AtStart);
        }
        let on_the_way = self.checkpoints.start_for(iteration)..=iteration;
        let replay = match std::mem::replace(&mut self.mode, Mode::Paused) {
            Mode::Rewound { replay, .. } if on_the_way.contains(&replay.state().position.shown()) => {
                Ok(replay)
            }
            _ => self.checkpoints.replay(&self.run().trainer, iteration).map(Box::new),
        };
        match replay {
            Ok(replay) => self.mode = Mode::Rewound { iteration, replay },
            Err(cause) => self.events.push(Event::Failed(cause)),
        }
    }

    fn toggle_sweep(&mut self) {
        if self.sweep.is_some() {
            self.stop_sweep();
            self.mode = Mode::Paused;
            return self.events.push(Event::SweepStopped);
        }
        let training = self.viewed().training().clone();
        match Sweep::rates(&self.viewed().state().current_settings(), &training.data) {
            Ok((settings, sweep)) => {
                self.start(Trainer::new(&training, settings, Vec::new()), None);
                (self.mode, self.sweep) =
                    (Mode::Training, Some(Sweep { first: self.run().info.number, ..sweep }));
            }
            Err(cause) => self.events.push(Event::Failed(cause)),
        }
    }

    fn choose(&mut self, number: usize) {
        if number != self.run().info.number {
            self.mode = Mode::Paused;
            self.set_aside();
            self.switch_to(
                self.runs.iter().position(|run| run.info.number == number).unwrap_or(self.current),
            );
            self.save_in_full(self.options.saves);
        }
    }
}

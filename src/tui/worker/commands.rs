//! What a worker can be told, and how its session obeys.

use std::path::PathBuf;

use perceptui::ladder;
use perceptui::text::exact;
use perceptui::train::{Hyperparameter, Settings, Trainer};

use super::session::{Goal, Rewind, Sweep};
use super::{Pace, Session};

/// How many rates a sweep tries, and how many of them lie below the present one.
const SWEPT_RATES: usize = 10;
const SWEPT_BELOW: usize = 5;

pub enum Command {
    Pause(bool),
    Pace(Pace),
    StepIteration,
    StepUpdate,
    Turn(Hyperparameter, f64),
    Iterations(u64),
    /// A new run on the same data, from its first weights.
    Start(Settings),
    /// A new run on other data.
    Adopt(Box<Trainer>),
    /// Moves the cursor forward or back. Past the newest point it is gone.
    Seek {
        forward: bool,
    },
    LeaveRewind,
    /// Starts a sweep, or ends the one under way.
    Sweep,
    /// Makes the run with this number the current one.
    Choose(usize),
    Write(PathBuf),
}

impl Session {
    pub fn obey(&mut self, command: Command) {
        self.commands_obeyed += 1;
        self.has_news = true;
        self.carry_out(command);
    }

    pub(super) fn obey_deferred(&mut self) {
        let deferred = self.rewind.as_mut().map(|rewind| std::mem::take(&mut rewind.deferred));
        deferred.into_iter().flatten().for_each(|command| self.carry_out(command));
    }

    fn carry_out(&mut self, command: Command) {
        use Command::{Pause, StepIteration, StepUpdate, Turn, Write};
        let acts_at_cursor =
            matches!(command, Pause(false) | StepIteration | StepUpdate | Turn(..) | Write(_));
        if acts_at_cursor && self.is_replaying() {
            self.rewind.as_mut().expect("it is replaying").deferred.push(command);
            return;
        }
        self.schedule.restart();
        if !matches!(command, Command::Pace(_) | Write(_)) {
            self.update = None;
        }
        match command {
            Pause(true) => (self.paused, self.goal) = (true, None),
            Pause(false) => {
                self.branch();
                self.paused = false;
            }
            Command::Pace(pace) => self.pace = pace,
            StepIteration | StepUpdate => self.set_goal(matches!(command, StepUpdate)),
            Turn(knob, value) => self.turn(knob, value),
            Command::Iterations(iterations) => self.set_iterations(iterations),
            Command::Start(settings) => {
                let training = self.viewed().training().clone();
                self.start(Trainer::new(&training, settings, Vec::new()));
            }
            Command::Adopt(trainer) => self.start(*trainer),
            Command::Seek { forward } => self.seek(forward),
            Command::LeaveRewind => self.rewind = None,
            Command::Sweep => self.toggle_sweep(),
            Command::Choose(number) => self.choose(number),
            Write(path) => self.write(&path),
        }
    }

    /// If the run is rewound, a new one goes on from there.
    fn branch(&mut self) {
        let Some(Rewind { mut trainer, iteration, .. }) = self.rewind.take() else { return };
        self.put_away();
        let mut checkpoints = std::mem::take(&mut self.checkpoints);
        checkpoints.cut(iteration);
        trainer.inherit(&self.run().trainer.state().history);
        let parent = self.run().info.number;
        self.begin(trainer, Some(parent));
        self.checkpoints = checkpoints;
    }

    fn start(&mut self, trainer: Trainer) {
        // A run that was paused in order to step through it starts paused too.
        self.paused &= self.rewind.is_none() && self.viewed().state().is_running();
        self.sweep = None;
        self.put_away();
        let parent = self.run().info.number;
        self.begin(trainer, Some(parent));
    }

    fn set_goal(&mut self, is_update: bool) {
        self.branch();
        self.paused = true;
        let pending = if let Some(Goal::Iteration(iteration)) = self.goal { iteration } else { 0 };
        let trainer = &mut self.run().trainer;
        if !trainer.state().is_running() {
            return self.notify("the run has ended: r restarts it");
        }
        self.goal = Some(if is_update {
            Goal::Update {
                updates: trainer.state().updates,
                batch: trainer.upcoming(),
                before: trainer.network(),
            }
        } else {
            Goal::Iteration(trainer.state().position.iteration.max(pending) + 1)
        });
    }

    fn turn(&mut self, knob: Hyperparameter, value: f64) {
        if self.viewed().state().is_learning() {
            self.sweep = None;
            let is_branch = self.rewind.is_some();
            if let Some(rewind) = &mut self.rewind {
                rewind.trainer.turn(knob, value);
                self.branch();
                self.paused = false;
            } else {
                self.run().trainer.turn(knob, value);
            }
            self.run().checkpointer.is_enabled = self.saves;
            if is_branch {
                let iteration = self.viewed().state().position.iteration;
                self.notify(format!("a new run branches off after iteration {iteration}"));
            }
            return;
        }
        let (mut settings, training) =
            (self.viewed().state().current_settings(), self.viewed().training().clone());
        *settings.knob(knob) = value;
        self.start(Trainer::new(&training, settings, Vec::new()));
        let what = if knob == Hyperparameter::Lr { "rate" } else { "L2" };
        self.notify(format!("a new run from the same first weights, with {what} {}", exact(value)));
    }

    fn set_iterations(&mut self, iterations: u64) {
        let saves = self.saves;
        let run = self.run();
        let was_running = run.trainer.state().is_running();
        run.checkpointer.is_enabled = saves;
        run.trainer.set_iterations(iterations);
        let (is_running, iterations) =
            (run.trainer.state().is_running(), run.trainer.state().settings.iterations);
        if let Some(rewind) = &mut self.rewind {
            rewind.trainer.set_iterations(iterations);
        } else if was_running && !is_running {
            self.ended();
        } else if !was_running {
            self.paused = false;
        }
    }

    fn seek(&mut self, forward: bool) {
        let head = self.runs[self.current].trainer.state();
        let (newest, stride) = (head.position.shown(), ladder::stride(head.settings.iterations, 50));
        let from = self.rewind.as_ref().map_or(newest, |rewind| rewind.iteration);
        let iteration =
            if forward { (from / stride + 1) * stride } else { from.saturating_sub(1) / stride * stride };
        if iteration >= newest {
            let message = if self.rewind.take().is_some() {
                "back at the newest point"
            } else {
                "this is the newest point: ← goes back"
            };
            return self.notify(message);
        }
        if iteration == from {
            return self.notify("this is the start of the run");
        }
        (self.paused, self.goal, self.sweep) = (true, None, None);
        let nearest = self.checkpoints.start_for(iteration);
        let on_the_way =
            |trainer: &Trainer| (nearest..=iteration).contains(&trainer.state().position.shown());
        let trainer = self.rewind.take().map(|rewind| rewind.trainer).filter(on_the_way);
        match trainer.map_or_else(|| self.checkpoints.replay(&self.runs[self.current].trainer, iteration), Ok)
        {
            Ok(trainer) => self.rewind = Some(Rewind { iteration, trainer, deferred: Vec::new() }),
            Err(cause) => self.notify(cause.to_string()),
        }
    }

    fn toggle_sweep(&mut self) {
        if self.sweep.take().is_some() {
            self.paused = true;
            return self.notify("the sweep is stopped");
        }
        let (settings, training) =
            (self.viewed().state().current_settings(), self.viewed().training().clone());
        let lowest = (0..SWEPT_BELOW).fold(settings.rate, |rate, _| ladder::step(rate, false));
        let rates =
            std::iter::successors(Some(lowest), |&rate| Some(ladder::step(rate, true))).take(SWEPT_RATES);
        let waiting = rates.skip(1).map(|rate| Settings { rate, ..settings.clone() }).collect();
        self.start(Trainer::new(&training, Settings { rate: lowest, ..settings }, Vec::new()));
        self.paused = false;
        let first = self.run().info.number;
        self.sweep = Some(Sweep { waiting, first });
    }

    fn choose(&mut self, number: usize) {
        if let Some(place) =
            self.runs.iter().position(|run| run.info.number == number).filter(|&place| place != self.current)
        {
            self.sweep = None;
            self.put_away();
            self.switch_to(place);
            self.paused = true;
        }
    }
}

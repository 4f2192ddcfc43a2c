//! Drives a session for the screen: at a pace that can be watched, with snapshots and messages.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use perceptui::session::{Command, Event, Mode, RunInfo, Session, Summary, Update};
use perceptui::text::exact;
use perceptui::train::{Advice, Hyperparameter, ModelKind, Position, StepSize};

use super::pace::Pacer;
use super::snapshot::Cursor;
use super::trail::Trail;
use super::{Controls, Evaluation, Pace, Snapshot};
use crate::wording;

/// How long the worker goes without looking for commands.
const SLICE: Duration = Duration::from_millis(8);

pub enum Request {
    Command(Command),
    Pace(Pace),
    /// The terminal has gone. Training that will leave something goes on at full pace, and all else stops.
    CarryOn,
    /// The screen is about to close. A run that is on show is to go on even if it is paused.
    Detach {
        is_shown: bool,
    },
}

impl From<Command> for Request {
    fn from(command: Command) -> Self {
        Self::Command(command)
    }
}

/// The number of a run, a place in it, and whether it has ended there.
type Moment = (usize, Position, bool);

pub struct Driver {
    session: Session,
    pace: Pace,
    pacer: Pacer,
    /// Commands that wait for a replay to reach the cursor.
    deferred: VecDeque<Command>,
    commands_obeyed: u64,
    has_news: bool,
    /// The newest evaluation, the moment it is of, and when there will be time for another.
    evaluation: Option<(Arc<Evaluation>, Moment, Instant)>,
    trail: Trail,
    told: Told,
}

/// What the session's events have said.
#[derive(Default)]
struct Told {
    update: Option<Arc<Update>>,
    message: (u64, String),
    save_failure: Option<String>,
    /// For the scrollback.
    remarks: Vec<String>,
}

impl Told {
    fn hear(&mut self, event: Event) {
        let message = match event {
            Event::Report { .. } | Event::Swept { .. } => return,
            Event::Updated(update) => return self.update = Some(update.into()),
            Event::Saved => return self.save_failure = None,
            Event::SaveFailed(cause) => {
                return self.save_failure = Some(format!("The run was not saved: {cause}"));
            }
            Event::NoUpdate => "There was no update, since every sample is classified correctly.".into(),
            Event::AlreadyEnded => "The run has ended. Press r to restart it.".into(),
            Event::Branched { iteration } => format!("A new run branches off after iteration {iteration}."),
            Event::Restarted(changed, value) => {
                let name = if changed == Hyperparameter::Lr { "rate" } else { "L2" };
                format!("Started a new run from the same first weights, with {name} {}.", exact(value))
            }
            Event::AtStart => "This is the start of the run.".into(),
            Event::AtNewest { was_rewound: true } => "Back at the newest point.".into(),
            Event::AtNewest { .. } => "This is the newest point. Press ← to go back.".into(),
            Event::SweepStopped => "Stopped the sweep.".into(),
            Event::Challenged { challenger, won } => wording::challenge(challenger, won),
            Event::Wrote { path, iteration, is_out, backup } => {
                let report = format!("{} at iteration {iteration}", path.display());
                self.remarks.extend((!is_out).then(|| format!("wrote {report}")));
                let kept = backup.map(|backup| format!(", and kept the older model as {}", backup.display()));
                format!("Wrote {report}{}.", kept.unwrap_or_default())
            }
            Event::Diverged => "A run that diverged is not written. Press - to try a lower rate.".into(),
            Event::Failed(cause) => wording::error(&cause),
        };
        self.message = (self.message.0 + 1, message);
    }
}

impl Driver {
    pub fn new(mut session: Session, paused: bool) -> Self {
        session.handle(Command::Pause(paused));
        Self {
            session,
            pace: Pace::USUAL,
            pacer: Pacer::default(),
            deferred: VecDeque::new(),
            commands_obeyed: 0,
            has_news: true,
            evaluation: None,
            trail: Trail::default(),
            told: Told::default(),
        }
    }

    pub fn has_news(&self) -> bool {
        self.has_news
    }

    pub fn obey(&mut self, request: Request) {
        (self.commands_obeyed, self.has_news) = (self.commands_obeyed + 1, true);
        self.pacer.restart();
        match request {
            Request::Pace(pace) => self.pace = pace,
            Request::CarryOn => {
                self.pace = Pace::UNLIMITED;
                if !self.session.is_worth_finishing() {
                    [Command::LeaveRewind, Command::Pause(true)]
                        .into_iter()
                        .for_each(|stop| self.handle(stop));
                }
            }
            Request::Detach { is_shown } if is_shown || self.session.is_worth_finishing() => {
                self.session.detach();
            }
            Request::Detach { .. } => {}
            Request::Command(command) if self.session.must_wait(&command) => self.deferred.push_back(command),
            Request::Command(command) => {
                if !matches!(command, Command::Seek { .. } | Command::Iterations(_)) {
                    self.deferred.clear();
                }
                self.handle(command);
            }
        }
    }

    fn handle(&mut self, command: Command) {
        self.told.update.take_if(|_| !matches!(command, Command::Write(_)));
        if matches!(command, Command::Threshold(_))
            && let Some((_, moment, _)) = &mut self.evaluation
        {
            // No run has this number, so the evaluation is made again.
            moment.0 = 0;
        }
        self.session.handle(command);
        self.listen();
    }

    fn listen(&mut self) {
        self.session.take_events().into_iter().for_each(|event| self.told.hear(event));
    }

    fn is_paced(&self) -> bool {
        matches!(self.session.mode(), Mode::Training)
            && self.session.sweep_left() == 0
            && self.pace != Pace::UNLIMITED
    }

    /// Works for a moment. Says how long to wait before the next, or `None` for until a command.
    pub fn work(&mut self) -> Option<Duration> {
        let waits = [self.train(), self.session.attend()];
        self.has_news |= self.session.handover().is_some();
        waits.into_iter().flatten().min()
    }

    fn train(&mut self) -> Option<Duration> {
        let started = Instant::now();
        while self.session.is_working() {
            let (now, is_paced, trainer) = (Instant::now(), self.is_paced(), self.session.viewed());
            if now >= started + SLICE {
                return Some(Duration::ZERO);
            }
            if let Some(wait) =
                is_paced.then(|| self.pacer.wait(trainer, self.pace, now)).filter(|wait| !wait.is_zero())
            {
                // Waking for each of many small steps would cost more than the steps.
                return Some(wait.max(SLICE));
            }
            // After its first few hundred, a perceptron's updates come too fast to be seen one by one.
            let is_watched = is_paced && trainer.state().updates < 500;
            self.session.step(if is_watched { StepSize::Update } else { StepSize::Chunk });
            self.has_news = true;
            self.listen();
            while let Some(command) = self.deferred.pop_front_if(|command| !self.session.must_wait(command)) {
                self.handle(command);
            }
        }
        None
    }

    /// The viewed weights, scored. Unless `at_rest`, an older evaluation serves while a new one would
    /// take more than a few percent of the training's time.
    fn evaluation(&mut self, at_rest: bool) -> Arc<Evaluation> {
        let (state, started) = (self.session.viewed().state(), Instant::now());
        let moment = (self.session.run().info.number, state.position, !state.is_running());
        if let Some((evaluation, of, next)) = &self.evaluation {
            let is_fresh = *of == moment && (evaluation.is_at_rest || !at_rest);
            if is_fresh || (!at_rest && of.0 == moment.0 && started < *next) {
                return evaluation.clone();
            }
        }
        let outcome = at_rest.then(|| self.session.outcome());
        let trainer = self.session.viewed();
        let evaluation = outcome.map_or_else(
            || Evaluation::in_passing(trainer),
            |outcome| Evaluation::at_rest(trainer, &outcome),
        );
        let has_spare_time = self.is_paced() && !self.pacer.wait(trainer, self.pace, started).is_zero();
        // A cnn takes so long to score that its figures would stand for many seconds, the first ones too.
        let patience = match evaluation.model {
            ModelKind::Cnn if trainer.state().updates == 0 => 2,
            _ if has_spare_time => 6,
            ModelKind::Cnn => 12,
            _ => 40,
        };
        let next = Instant::now() + started.elapsed() * patience;
        self.evaluation.insert((Arc::new(evaluation), moment, next)).0.clone()
    }

    pub fn snapshot(&mut self) -> Snapshot {
        // The first snapshot is made on the screen's thread, so it is a quick one and another follows.
        let (is_working, is_first) = (self.session.is_working(), self.evaluation.is_none());
        let evaluation = self.evaluation(!is_working && !is_first && self.session.handover().is_none());
        self.has_news = is_first;
        self.listen();
        let session = &self.session;
        let (state, head) = (session.viewed().state(), session.run().trainer.state());
        let cursor = match *session.mode() {
            Mode::Rewound { iteration, .. } => {
                Some(Cursor { iteration, reached: state.position.iteration, pass: state.last_pass })
            }
            _ => None,
        };
        let mut runs: Vec<_> = session.runs().iter().map(|run| run.info.clone()).collect();
        let info = &mut runs[session.current()];
        let scores = if cursor.is_some() { info.scores } else { evaluation.scores };
        *info = Arc::new(RunInfo {
            state: head.clone(),
            scores,
            name: info.name.clone(),
            data: info.data.clone(),
            ..**info
        });
        let advice = Advice::all(head, &evaluation.data, evaluation.scores.train, &evaluation.test.metrics);
        Snapshot {
            commands_obeyed: self.commands_obeyed,
            controls: Controls {
                rate: state.current(Hyperparameter::Lr),
                iterations: head.settings.iterations,
                paused: !matches!(session.mode(), Mode::Training),
                pace: self.pace,
            },
            runs,
            current: session.current(),
            advice: advice.first().copied().filter(|_| cursor.is_none()),
            evaluation,
            convolutions: session
                .viewed()
                .weights()
                .network
                .convolutions
                .clone()
                .filter(|_| is_working)
                .map(Arc::new),
            trail: self.trail.follow(session.run().info.number, &session.run().trainer).to_vec(),
            cursor,
            update: self.told.update.clone(),
            sweep_left: session.sweep_left(),
            is_challenging: session.is_challenging(),
            is_working,
            handover: session.handover(),
            out: session.out().map(Into::into),
            message: self.told.message.clone(),
            save_failure: self.told.save_failure.clone(),
        }
    }

    /// Saves the current run, and says how things were left.
    pub fn close(mut self) -> (Summary, Vec<String>) {
        let (summary, events) = self.session.close();
        events.into_iter().for_each(|event| self.told.hear(event));
        self.told.remarks.extend(self.told.save_failure);
        (summary, self.told.remarks)
    }
}

//! The thread that trains one experiment. It takes commands and publishes its newest snapshot.

mod driver;
mod evaluation;
mod pace;
mod snapshot;
mod trail;

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use perceptui::session::Summary;

pub use self::driver::{Driver, Request};
pub use self::evaluation::Evaluation;
pub use self::pace::Pace;
pub use self::snapshot::{Controls, Snapshot};
use super::event::Events;

/// It ends with its current run's summary, and other things to say.
pub type Thread = JoinHandle<Option<(Summary, Vec<String>)>>;

pub struct Worker {
    commands: Sender<Request>,
    sent: u64,
    /// A snapshot that nobody has fetched is replaced by the next, so the last is always there.
    newest: Arc<Mutex<Option<Snapshot>>>,
    thread: Thread,
}

impl Worker {
    /// Also gives the first snapshot.
    pub fn start(mut session: Driver, events: &Events, frame_time: Duration) -> (Self, Snapshot) {
        let (commands, inbox) = mpsc::channel();
        let (first, newest) = (session.snapshot(), Arc::new(Mutex::new(None)));
        let outbox = newest.clone();
        let thread = events.spawn("worker", move |events| {
            let (mut published, mut has_commands) = (Instant::now(), false);
            loop {
                // From inside the pool, handing work to the other threads costs no system call.
                let wait = rayon::scope(|_| {
                    let wait = session.work();
                    let is_resting = wait.is_none_or(|wait| wait >= frame_time);
                    if session.has_news() && (has_commands || is_resting || published.elapsed() >= frame_time)
                    {
                        let snapshot = session.snapshot();
                        *outbox.lock().unwrap_or_else(PoisonError::into_inner) = Some(snapshot);
                        published = Instant::now();
                        events.wake();
                    }
                    wait
                });
                let first = wait.map_or_else(
                    || inbox.recv().map_err(RecvTimeoutError::from),
                    |wait| inbox.recv_timeout(wait),
                );
                has_commands = first.is_ok();
                match first {
                    Ok(first) => {
                        [first].into_iter().chain(inbox.try_iter()).for_each(|command| session.obey(command));
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return session.close(),
                }
            }
        });
        (Self { commands, sent: 0, newest, thread }, first)
    }

    pub fn send(&mut self, request: impl Into<Request>) {
        self.sent += 1;
        let _ = self.commands.send(request.into());
    }

    pub fn fetch(&self) -> Option<Snapshot> {
        self.newest.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Whether the snapshot shows the effect of every command sent so far.
    pub fn has_answered(&self, snapshot: &Snapshot) -> bool {
        snapshot.commands_obeyed == self.sent
    }

    /// Lets the thread save and end.
    pub fn dismiss(self) -> Thread {
        self.thread
    }
}

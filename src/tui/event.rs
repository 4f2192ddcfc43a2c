//! Everything that wakes the event loop, and the threads that send it.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Sender;
use std::thread::{self, JoinHandle};

use crossterm::event::KeyEvent;

/// What the user has typed or pasted.
#[derive(Clone, Debug, PartialEq)]
pub enum Typed {
    Key(KeyEvent),
    Edit(Edit),
}

/// Input that only a line of text takes. It is never a command.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// On one line, with no control characters.
    Paste(String),
    WordBack,
    WordForward,
    DeleteWordBack,
    DeleteWordForward,
}

pub enum Event {
    /// Bytes from the terminal: keys, and replies to queries.
    Input(Vec<u8>),
    Signal(c_int),
    TerminalGone,
    /// A worker, a job or the writer has news, which the loop fetches from where it was left.
    Wake,
    Panicked,
}

#[derive(Clone)]
pub struct Events(pub Sender<Event>);

impl Events {
    /// Whether the loop is still there to hear it.
    pub fn send(&self, event: Event) -> bool {
        self.0.send(event).is_ok()
    }

    pub fn wake(&self) {
        self.send(Event::Wake);
    }

    /// Starts a thread whose panic, should there be one, closes the screen in good order.
    pub fn spawn<T: Send + 'static>(
        &self,
        name: &str,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> JoinHandle<Option<T>> {
        let events = self.clone();
        let guarded = move || {
            let result = catch_unwind(AssertUnwindSafe(|| {
                panic_if_asked();
                work(&events)
            }));
            result.inspect_err(|_| _ = events.send(Event::Panicked)).ok()
        };
        thread::Builder::new().name(name.into()).spawn(guarded).expect("the system can start a thread")
    }
}

/// Lets a test of a debug build see what a panic on the named thread does to the terminal.
pub fn panic_if_asked() {
    if cfg!(debug_assertions) {
        let asked = std::env::var("PERCEPTUI_TEST_PANIC").ok();
        assert!(asked.is_none() || asked.as_deref() != thread::current().name(), "asked to panic");
    }
}

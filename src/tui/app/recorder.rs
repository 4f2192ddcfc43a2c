//! The thread that writes label changes to disk, in order, so that no key waits for a lock or a sync.

use std::path::PathBuf;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};

use crate::tui::event::Events;

type Write = Box<dyn FnOnce() -> perceptui::Result<()> + Send>;

#[derive(Clone)]
pub struct Recorder {
    /// The file of corrections.
    pub path: Option<PathBuf>,
    writes: Sender<Write>,
    failures: Arc<Mutex<Vec<String>>>,
}

impl Recorder {
    pub fn start(events: &Events, path: Option<PathBuf>) -> Self {
        let ((writes, inbox), failures) = (mpsc::channel::<Write>(), Arc::<Mutex<Vec<String>>>::default());
        let shared = failures.clone();
        events.spawn("recorder", move |events| {
            for cause in inbox.into_iter().filter_map(|write| write().err()) {
                shared
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .push(format!("The change was not saved: {cause}"));
                events.wake();
            }
        });
        Self { path, writes, failures }
    }

    pub fn write(&self, write: impl FnOnce() -> perceptui::Result<()> + Send + 'static) {
        let _ = self.writes.send(Box::new(write));
    }

    /// Waits until everything so far has been written.
    pub fn flush(&self) {
        let (done, waiting) = mpsc::channel();
        self.write(move || {
            let _ = done.send(());
            Ok(())
        });
        let _ = waiting.recv();
    }

    pub fn take_failures(&self) -> Vec<String> {
        std::mem::take(&mut self.failures.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

//! Work in the background that reports progress, and is cancelled when dropped.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use perceptui::progress::{Progress, Stage};
use perceptui::{Error, Result};

use crate::tui::event::Events;

pub struct Job<T> {
    progress: Arc<Progress>,
    result: Receiver<Result<T>>,
}

impl<T: Send + 'static> Job<T> {
    pub fn start(
        events: &Events,
        threads: usize,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Self {
        let (sender, result) = mpsc::sync_channel(1);
        let progress = Arc::<Progress>::default();
        let shared = progress.clone();
        events.spawn("job", move |events| {
            // In the trainers' pool, a long job would keep them from answering keys.
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
            let pool = pool.map_err(|cause| Error::Failed(cause.to_string()));
            let _ = sender.send(pool.and_then(|pool| pool.install(|| work(&shared))));
            events.wake();
        });
        Self { progress, result }
    }

    pub fn stage(&self) -> Option<Stage> {
        self.progress.stage()
    }

    pub fn result(&self) -> Option<Result<T>> {
        self.result.try_recv().ok()
    }
}

impl<T> Drop for Job<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

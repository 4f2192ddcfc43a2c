//! How far a long job has come. The job writes it; whoever shows it reads it, and may cancel.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, Result};

#[derive(Debug, Default)]
pub struct Progress {
    stage: Mutex<Option<Stage>>,
    done: AtomicU64,
    cancelled: AtomicBool,
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub title: String,
    pub done: u64,
    /// Zero if it is not known.
    pub total: u64,
    /// Photos are being reduced to raw pixels, so there is a better way to offer.
    pub is_raw_photos: bool,
    started: Instant,
}

impl Stage {
    pub fn share(&self) -> f64 {
        (self.done as f64 / self.total.max(1) as f64).min(1.0)
    }

    /// How long is left, once there is enough to go on.
    pub fn time_left(&self) -> Option<Duration> {
        let (elapsed, share) = (self.started.elapsed(), self.share());
        (self.total > 0 && share > 0.0 && elapsed.as_millis() > 500)
            .then(|| elapsed.mul_f64((1.0 - share) / share))
    }
}

impl Progress {
    pub fn begin(&self, title: impl Into<String>, total: u64, is_raw_photos: bool) {
        self.done.store(0, Relaxed);
        let stage = Stage { title: title.into(), done: 0, total, is_raw_photos, started: Instant::now() };
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = Some(stage);
    }

    /// There is nothing to show until the next stage begins.
    pub(crate) fn end(&self) {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    /// Fails once the job has been cancelled.
    pub fn advance(&self, amount: u64) -> Result<()> {
        self.done.fetch_add(amount, Relaxed);
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn stage(&self) -> Option<Stage> {
        let stage = self.stage.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
        Some(Stage { done: self.done.load(Relaxed), ..stage })
    }
}

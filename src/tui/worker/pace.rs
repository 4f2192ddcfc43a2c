//! Slowing a short run so that it can be watched. A run that is behind its schedule never waits.

use std::fmt;
use std::time::{Duration, Instant};

use perceptui::train::{ModelKind, Trainer};

/// How long a whole run takes at the usual pace.
const SECONDS: f64 = 10.0;
const SPEEDS: [f64; 8] = [0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 10.0, f64::INFINITY];

/// A place in [`SPEEDS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pace(usize);

impl Pace {
    pub const USUAL: Self = Self(3);
    pub const UNLIMITED: Self = Self(SPEEDS.len() - 1);

    pub fn step(self, up: bool) -> Self {
        Self(if up { (self.0 + 1).min(Self::UNLIMITED.0) } else { self.0.saturating_sub(1) })
    }
}

impl fmt::Display for Pace {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if *self == Self::UNLIMITED {
            out.write_str("unlimited")
        } else {
            write!(out, "{}×", SPEEDS[self.0])
        }
    }
}

/// How far along its schedule a run is, in seconds at the usual pace.
fn scheduled(trainer: &Trainer) -> f64 {
    let state = trainer.state();
    let elapsed = state.position.elapsed(trainer.training().samples());
    let share = elapsed / state.settings.iterations as f64;
    if state.settings.model != ModelKind::Perceptron {
        return SECONDS * share;
    }
    // A perceptron's line moves only at its mistakes, and nobody knows how many there will be. Each
    // gets a little less time than the one before, out of a fixed total. Only a few count in each
    // iteration, or a first one with a hundred mistakes would take most of that.
    let updates = (state.updates as f64).min(2.0 + 2.0 * elapsed);
    SECONDS * (0.35 * share + 0.8 * updates / (updates + 15.0))
}

/// The moment and the place that the schedule is counted from.
#[derive(Default)]
pub struct Pacer(Option<(Instant, f64)>);

impl Pacer {
    /// For when anything has changed: the run, its length, the pace, or a pause.
    pub fn restart(&mut self) {
        self.0 = None;
    }

    /// How long to wait before the next step.
    pub fn wait(&mut self, trainer: &Trainer, pace: Pace, now: Instant) -> Duration {
        let along = scheduled(trainer);
        let &mut (since, start) = self.0.get_or_insert((now, along));
        (since + Duration::from_secs_f64((along - start).max(0.0) / SPEEDS[pace.0]))
            .saturating_duration_since(now)
    }
}

//! The trainer, what it is told, and what it reports.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]

mod advice;
mod change;
mod course;
mod defaults;
mod history;
mod metrics;
mod optimizer;
mod sample_space;
mod settings;
mod state;
pub mod suspects;
#[cfg(test)]
mod tests;
mod timeline;
mod trainer;

pub use advice::Advice;
pub use change::{Change, Knob, Position};
pub use course::Course;
pub use history::{Curves, History, Point, Series};
pub use metrics::{Assessment, Confusion, Merit, OPTIMISTIC, Outcome, interval};
pub use optimizer::Optimizer;
pub use settings::{Batch, Choices, Hidden, MOST_ITERATIONS, Settings, check_rate};
pub use state::State;
pub use timeline::Timeline;
pub use trainer::{Reach, Trainer};

//! The trainer, what it is told, and what it reports.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]

mod advice;
mod change;
mod checkpoints;
mod defaults;
mod dual;
mod history;
mod metrics;
mod optimizer;
mod settings;
mod state;
pub mod suspects;
#[cfg(test)]
mod tests;
mod trainer;
mod training_data;

pub use advice::Advice;
pub use change::{Change, Hyperparameter, Position};
pub use checkpoints::Checkpoints;
pub use history::{Curves, History, Point, Series};
pub use metrics::{Assessment, ConfusionMatrix, OPTIMISTIC, Outcome, RankKey, interval};
pub use optimizer::Optimizer;
pub use settings::{BatchSize, Hidden, MOST_ITERATIONS, Overrides, Settings, check_rate};
pub use state::State;
pub use trainer::{StepSize, Trainer};
pub use training_data::TrainingData;

//! The trainer, what it is told, and what it reports.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]

mod advice;
mod auto;
mod auto_pictures;
mod binning;
pub mod bootstrap;
mod change;
mod checkpoints;
mod confusion;
mod defaults;
mod dual;
mod gradient;
mod gram;
mod history;
mod metrics;
mod optimizer;
mod outcome;
mod overrides;
mod plan;
mod ranking;
mod rule;
mod settings;
mod state;
pub mod suspects;
#[cfg(test)]
mod tests;
mod trainer;
mod training_data;

pub use advice::{Advice, Regulariser};
pub use auto::validation_share;
pub use change::{Change, Hyperparameter, Position};
pub use checkpoints::Checkpoints;
pub use confusion::{ConfusionMatrix, interval};
pub use history::{Curves, History, Point, Series};
pub use metrics::{Assessment, Metrics, Residuals, score};
pub use optimizer::Optimizer;
pub use outcome::{Outcome, RankKey};
pub use overrides::{MOST_ITERATIONS, Overrides};
pub use plan::Plan;
pub use ranking::Ranking;
pub use rule::StepSize;
pub use settings::{BatchSize, Hidden, ModelKind, Schedule, Settings};
pub use state::{Best, State, Weights};
pub use trainer::Trainer;
pub use training_data::TrainingData;

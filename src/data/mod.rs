//! A [`Dataset`] and where one comes from.
//!
//! `source` finds what a name or path holds, `collect` reads it with its labels, and then either
//! [`load`] splits it and learns the preprocessing, or [`load_for_model`] applies a model's own.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]

mod builtin;
mod collect;
mod correction;
mod dataset;
pub mod download;
mod for_model;
mod for_training;
mod generated;
pub mod idx;
mod labels;
pub mod memory;
pub mod picture;
mod progress;
mod provenance;
mod samples;
mod scaling;
mod source;
mod spec;
mod split;
pub mod table;

pub use builtin::Builtin;
pub use correction::Correction;
pub use dataset::{Dataset, Preprocessing};
pub use for_model::{Known, Selection, load_for_model};
pub use for_training::load;
pub use labels::{MOST_CLASSES, UNLABELLED};
pub use progress::{Progress, Stage};
pub use provenance::Provenance;
pub use samples::{Origin, Samples, Values};
pub use scaling::{Scale, Scaling};
pub use spec::{DataSpec, Source};

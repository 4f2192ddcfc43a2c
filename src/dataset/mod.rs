//! Samples with their targets and their split, and what a model remembers of them.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]

mod correction;
mod gather;
mod labels;
pub mod near_duplicates;
mod packed;
mod provenance;
pub mod relabel;
mod row_hashes;
mod samples;
mod set;
mod spec;
pub mod split;
mod targets;

pub use correction::Correction;
pub use labels::{Labels, MOST_CLASSES, UNLABELLED, retain};
pub use packed::Bits;
pub use provenance::{Hashed, Provenance};
pub use row_hashes::{Role, RowHashes};
pub use samples::{Origin, Samples, SparseRows, Transform, Values};
pub use set::Dataset;
pub use spec::{Auto, ColumnOverrides, DataSpec, Generated, PictureOverrides, SplitOptions};
pub use targets::Targets;

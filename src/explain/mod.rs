//! What a model relies on: a table's columns, and pictures like those that it was trained on.

mod contributions;
mod familiarity;
mod importance;
mod mixer;

pub use contributions::{Contributions, Reference};
pub use familiarity::Familiarity;
pub use importance::{ColumnImportance, Effort, Importance};

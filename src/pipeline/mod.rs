//! From a source to a data set.
//!
//! - Training, in `fit`: read, split, fit the schema, apply it.
//! - Everything else, in `apply` and `predict`: read, apply the stored schema.
//!
//! Every guess at what the data means is in `infer`.

mod apply;
mod cache;
mod collect;
mod encode;
mod fit;
mod infer;
mod listing;
mod occlusion;
mod open;
mod pictures;
mod predict;

pub use apply::{Selection, load_for_model, load_for_run};
pub use fit::load;
pub use occlusion::{HeatMap, Occluder};
pub use predict::{Batch, BatchReader, Input};

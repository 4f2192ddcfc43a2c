//! Pictures that are copies of each other: resized, saved again, brightened, cropped, mirrored or turned.

mod pattern;
mod search;
mod sketch;
mod union_find;

pub use pattern::{Signature, signature};
pub use search::pairs;
pub use sketch::Sketches;
pub use union_find::UnionFind;

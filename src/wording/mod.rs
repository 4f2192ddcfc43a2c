//! The words that both front ends give to the library's notes, errors and figures.

mod errors;
mod figures;
mod notes;

pub use errors::{candidate, error};
pub use figures::{amount, challenge, score, score_name};
pub use notes::{note, notes};

pub const PRETRAINED_OFFER: &str = "pretrained features do far better on photos (15 MB download)";

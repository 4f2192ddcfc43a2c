//! The words that both front ends give to the library's notes, errors and figures.

mod differences;
mod errors;
mod figures;
mod notes;
mod runs;

pub use differences::{Differences, UNSET, describe_run, phrase_lines};
pub use errors::{candidate, error};
pub use figures::{
    amount, challenge, confidence, contribution_format, contributions, fraction, importance, regulariser,
    score, score_name, signed, threshold,
};
pub use notes::{note, notes};
pub use runs::{ago, passed_over, run_state};

pub const IMPORTANCE: &str =
    "Importance is the drop in R² when a column is shuffled. At 0, the model does not rely on it.";

pub const PRETRAINED_OFFER: &str = "pretrained features do far better on photos (15 MB download)";

//! What can go wrong, sorted by who can put it right.

use std::fmt::Display;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Bad arguments or data. The text names the place and the remedy.
    #[error("{0}")]
    Input(String),
    /// Several columns could be the label, so someone must choose.
    #[error("{file}: cannot tell which column is the label; choose one with --label: {}", list(.candidates))]
    NeedsLabel { file: String, candidates: Vec<LabelCandidate> },
    /// The machine or the network let us down.
    #[error("{0}")]
    Failed(String),
    #[error("cancelled")]
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct LabelCandidate {
    pub column: String,
    pub values: usize,
}

fn list(candidates: &[LabelCandidate]) -> String {
    let described = candidates.iter().map(|each| format!("{} ({} values)", each.column, each.values));
    crate::text::some_of(described, 12)
}

impl Error {
    pub fn unreadable(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("cannot read {}: {cause}", path.display()))
    }

    pub fn unwritable(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("cannot write {}: {cause}", path.display()))
    }
}

/// Returns from the function with an [`Error::Input`].
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::Error::Input(format!($($message)+)))
    };
}
pub(crate) use refuse;

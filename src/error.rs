//! What can go wrong, sorted by who can put it right.

use std::fmt::Display;
use std::path::Path;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Bad arguments or data. The text names the place and the remedy.
    #[error("{0}")]
    Input(String),
    /// Bad arguments or data that a setting would put right. A front end words the remedy.
    #[error("{0}")]
    Fixable(String, Remedy),
    /// Several columns could be the label, so someone must choose.
    #[error("{file}: cannot tell which column is the label")]
    NeedsLabel {
        /// The table.
        file: String,
        /// The columns that could be the label, the likeliest first.
        candidates: Vec<LabelCandidate>,
    },
    /// The machine or the network failed.
    #[error("{0}")]
    Failed(String),
    /// The caller cancelled the job.
    #[error("cancelled")]
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct LabelCandidate {
    pub column: String,
    /// How many different values it has. `None` for a continuous column.
    pub values: Option<usize>,
}

/// The change of settings that would put an error right.
#[derive(Clone, Debug, PartialEq)]
pub enum Remedy {
    ChooseLabel,
    ChooseDecimal,
    ChooseDateOrder,
    ChooseEncoding,
    ChooseSheet,
    /// Write the value in the column's unit, or read the column as categories.
    SameUnit,
    KeepColumn,
    IgnoreColumns,
    IgnoreCorrections,
    GroupByFolder,
    NameTestSet,
    /// Fetch the pretrained weights from this address, and name the file.
    NameWeights(String),
    /// Score the samples that the model was trained on as well.
    ScoreAll,
    Classify,
    Regress,
    UseLogistic,
    UseMlp,
    UseCnn,
    /// Train a model with no convolutions.
    NoCnn,
    UsePixels,
    /// The pictures allow this many layers.
    FewerConvolutions(usize),
    SmallerModel,
    SmallerCnn,
    /// Either of these would fit in memory.
    FewerPixels {
        size: Option<u64>,
        per_class: Option<u64>,
    },
    /// The setting has no meaning here.
    LeaveOut(Setting),
}

/// The settings that an error can be about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Setting {
    Balance,
    Bins,
    Categorical,
    Classes,
    Draw,
    Ensemble,
    Features,
    Group,
    Ignore,
    Init,
    Inputs,
    Keep,
    Names,
    Noise,
    PerClass,
    Resample,
    Sheet,
    Size,
    Split,
    Task,
    Test,
    Text,
    Threshold,
    Time,
    Use,
}

impl Error {
    pub(crate) fn unreadable(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::Input(format!("cannot read {}: {cause}", path.as_ref().display()))
    }

    pub(crate) fn unwritable(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("cannot write {}: {cause}", path.display()))
    }

    /// Whether the arguments or the data are at fault, and not the machine.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Failed(_) | Self::Cancelled)
    }
}

/// Returns from the function with an [`Error::Input`], or with an [`Error::Fixable`] if a remedy and `=>`
/// come first.
macro_rules! refuse {
    ($remedy:expr => $($message:tt)+) => {
        return Err($crate::error::Error::Fixable(format!($($message)+), $remedy))
    };
    ($($message:tt)+) => {
        return Err($crate::error::Error::Input(format!($($message)+)))
    };
}
pub(crate) use refuse;

//! What a session has to tell. The front ends put each event into words.

use std::path::PathBuf;

use super::Summary;
use crate::error::Error;
use crate::model::{LossStats, Network};
use crate::train::{Hyperparameter, ModelKind};

/// One update, for showing its arithmetic.
#[derive(Debug)]
pub struct Update {
    pub number: u64,
    pub samples: Vec<u32>,
    pub before: Network,
    pub after: Network,
}

#[derive(Debug)]
pub enum Event {
    /// An iteration that is to be reported has ended.
    Report {
        iteration: u64,
        train: LossStats,
        validation: Option<LossStats>,
        test: Option<LossStats>,
    },
    Updated(Box<Update>),
    /// A step of one update found no mistake to learn from.
    NoUpdate,
    /// A step was asked of a run that has ended.
    AlreadyEnded,
    Branched {
        iteration: u64,
    },
    /// The run had stopped learning, so a new value began a new one.
    Restarted(Hyperparameter, f64),
    AtStart,
    AtNewest {
        was_rewound: bool,
    },
    /// A run of a sweep has come to its end, or was dropped as hopeless.
    Swept {
        summary: Box<Summary>,
        was_dropped: bool,
    },
    SweepStopped,
    /// The challenger has been tried.
    Challenged {
        challenger: ModelKind,
        won: bool,
    },
    Saved,
    SaveFailed(Error),
    Wrote {
        path: PathBuf,
        iteration: u64,
        is_out: bool,
        /// Where the unrelated model that was there is now.
        backup: Option<PathBuf>,
    },
    /// A diverged run was to be written.
    Diverged,
    Failed(Error),
}

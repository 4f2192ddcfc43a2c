//! The life of runs on one data set: stepping, evaluating, rewinding, sweeping and saving. The screen and
//! the command line drive the same [`Session`].

mod checkpointer;
mod commands;
mod ending;
mod engine;
mod event;
mod handover;
mod resume;
mod run;
mod saving;
mod search;
mod summary;
mod sweep;

pub use checkpointer::Checkpointer;
pub use commands::Command;
pub use engine::{Mode, Session, SessionOptions};
pub use event::{Event, Update};
pub use resume::SavedRun;
pub use run::{Run, RunInfo, Scores};
pub use summary::{Handover, OutFile, Summary};
pub use sweep::Sweep;

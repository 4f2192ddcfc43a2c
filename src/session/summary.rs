//! How a run ended, and what became of it.

use std::path::PathBuf;
use std::sync::Arc;

use super::Run;
use crate::train::{Outcome, State, TrainingData};

/// The file that the model was asked for in.
#[derive(Clone, Debug, PartialEq)]
pub enum OutFile {
    Written(PathBuf),
    NotWritten(PathBuf),
    /// It holds the session's run of this number, at this iteration.
    HoldsAnother(PathBuf, usize, u64),
}

/// Why a session let go of its run before the user quit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handover {
    /// Another process asked it to stop.
    Stopped,
    /// Another process goes on with the run.
    TakenOver,
    /// The run is saved for a process in the background, which is still to be started.
    Detached,
}

#[derive(Clone, Debug)]
pub struct Summary {
    /// The run's number in its session.
    pub number: usize,
    pub training: Arc<TrainingData>,
    pub state: State,
    pub outcome: Arc<Outcome>,
    /// The name it is saved under.
    pub name: Option<String>,
    /// Whether it has come to its end, with no simpler model still to be tried.
    pub is_complete: bool,
    pub out: Option<OutFile>,
    /// Each file whose unrelated model was replaced, and where that model is now.
    pub backups: Vec<(PathBuf, PathBuf)>,
    pub handover: Option<Handover>,
    /// The names of the session's other saved runs.
    pub others: Vec<String>,
}

impl Summary {
    pub(super) fn of(run: &mut Run) -> Self {
        let (outcome, state) = (run.evaluate(), run.trainer.state().clone());
        Self {
            number: run.info.number,
            training: run.trainer.training().clone(),
            is_complete: state.is_finished() && run.challenger.is_none(),
            name: run.checkpointer.name().map(str::to_owned),
            state,
            outcome,
            out: None,
            backups: Vec::new(),
            handover: None,
            others: Vec::new(),
        }
    }
}

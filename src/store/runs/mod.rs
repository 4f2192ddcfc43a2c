//! Saved runs. Each is one model file that also holds the trainer's state, and is replaced atomically.
//!
//! While a process has a run open, three small files may stand beside it: the lock, the holder's account
//! of its progress, and another process's request that it let go. The holder looks for that request
//! itself, so no process is ever sent a signal, and the two may be on different hosts.

mod file;
mod folder;
mod handover;
mod holder;
mod record;

pub use file::{Content, Saved};
pub use folder::{Listed, Runs};
pub use holder::{Activity, Holder, Request, RunLock};
pub use record::{DataKeys, OutRecord, Record, SweepRecord};

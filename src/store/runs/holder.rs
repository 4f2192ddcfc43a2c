//! The process that has a run open: what it tells the others, and what they can ask of it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Content, Record, file};
use crate::error::{Error, Result};
use crate::files;
use crate::store::lock::{self, Lock};

pub(super) const LOCK: &str = "lock";
const LIVE: &str = "live";
const REQUEST: &str = "request";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    /// Reading the run's data, in order to go on with it.
    Loading,
    Training,
    /// The run is the best so far of a search that is still going on.
    Searching,
    /// The run is paused, or has ended.
    Idle,
    /// Saving, in order to let go.
    Closing,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    /// Tells this holding of the run from every other, even by a process of the same number.
    pub token: String,
    pub process: u32,
    pub host: String,
    pub activity: Activity,
    /// The iteration under way and the last one, which may be ahead of the saved run's.
    pub progress: Option<(u64, u64)>,
}

/// Why a holder is to save the run and let go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Request {
    Stop,
    TakeOver,
}

/// The right to write one run, for as long as this lives.
#[derive(Debug)]
pub struct RunLock {
    pub name: String,
    pub(super) path: PathBuf,
    /// As it was last published.
    holder: Option<Holder>,
    token: String,
    lock: Lock,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn read_request(run: &Path, holder: &str) -> Option<Request> {
    let (token, request): (String, _) = read_json(&run.with_extension(REQUEST))?;
    (token == holder).then_some(request)
}

impl Holder {
    /// Of the run in this file. After `kill -9` it is out of date, so it counts only while the lock is held.
    pub(super) fn read(run: &Path) -> Option<Self> {
        read_json(&run.with_extension(LIVE))
    }

    /// The request names this holder, so no later one obeys it.
    pub(super) fn ask(&self, run: &Path, request: Request) -> io::Result<()> {
        if read_request(run, &self.token).is_some() {
            return Ok(());
        }
        fs::write(run.with_extension(REQUEST), serde_json::to_vec(&(&self.token, request))?)
    }

    pub(super) fn withdraw_request(run: &Path) {
        let _ = fs::remove_file(run.with_extension(REQUEST));
    }
}

impl RunLock {
    /// Clears what a holder that was killed has left.
    pub(super) fn new(name: &str, path: PathBuf, lock: Lock) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let token = format!("{}-{}", std::process::id(), now.as_nanos());
        let run = Self { name: name.to_owned(), path, holder: None, token, lock };
        run.clear_messages();
        let prefix = files::draft_prefix(&run.path);
        for draft in files::names_in(files::folder_of(&run.path)).filter(|file| file.starts_with(&prefix)) {
            let _ = fs::remove_file(run.path.with_file_name(draft));
        }
        run
    }

    fn clear_messages(&self) {
        let _ = fs::remove_file(self.path.with_extension(LIVE));
        Holder::withdraw_request(&self.path);
    }

    /// Tells other processes how the run stands. If that fails they only know less, so training goes on.
    pub fn publish(&mut self, activity: Activity, progress: Option<(u64, u64)>) {
        self.lock.renew();
        let (token, process) = (self.token.clone(), std::process::id());
        let holder = Holder { token, process, host: lock::host(), activity, progress };
        let write = || {
            let draft = self.path.with_file_name(files::draft_prefix(&self.path) + LIVE);
            fs::write(&draft, serde_json::to_vec(&holder)?)?;
            fs::rename(draft, self.path.with_extension(LIVE))
        };
        if self.holder.as_ref() != Some(&holder) && write().is_ok() {
            self.holder = Some(holder);
        }
    }

    /// What another process has asked of this one.
    pub fn request(&self) -> Option<Request> {
        read_request(&self.path, &self.token)
    }

    /// With no `content`, only the record is kept.
    pub fn save(&self, record: &Record, content: Option<Content>) -> Result<()> {
        file::write(&self.path, record, content)
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_file(&self.path).map_err(|cause| Error::unwritable(&self.path, cause))
    }
}

impl Drop for RunLock {
    fn drop(&mut self) {
        self.clear_messages();
    }
}

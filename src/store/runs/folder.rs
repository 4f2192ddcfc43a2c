//! The folder of saved runs: naming, listing and tidying them.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::holder::LOCK;
use super::{Activity, DataKeys, Holder, Record, RunLock, Saved, file};
use crate::dataset::Dataset;
use crate::error::{Error, Result, refuse};
use crate::files;
use crate::store::lock::Lock;

const EXTENSION: &str = "safetensors";

#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    pub saved: SystemTime,
    pub bytes: u64,
    pub record: Record,
    /// The process that has it open.
    pub holder: Option<Holder>,
}

impl Listed {
    /// `training`, `stopped`, `finished` or `diverged`.
    pub fn status(&self) -> &'static str {
        match self.holder.as_ref().map(|holder| holder.activity) {
            Some(Activity::Training | Activity::Searching) => "training",
            Some(Activity::Loading) if self.record.is_unfinished() => "training",
            _ if self.record.is_unfinished() => "stopped",
            _ => self.record.state.status(),
        }
    }

    /// The iteration that it has reached, and its last.
    pub fn progress(&self) -> (u64, u64) {
        let state = &self.record.state;
        let live = self.holder.as_ref().and_then(|holder| holder.progress);
        live.unwrap_or((state.position.shown(), state.settings.iterations))
    }

    /// On the training, validation and test sets. There are none once training has left the save behind.
    pub fn scores(&self) -> [Option<f64>; 3] {
        let Record { train_score, validation_score, test_score, state, .. } = &self.record;
        let is_moving = state.is_running() && self.status() == "training";
        let is_current = !is_moving && self.progress().0 == state.position.shown();
        [train_score, validation_score, test_score].map(|score| score.filter(|_| is_current))
    }
}

#[derive(Clone, Debug)]
pub struct Runs {
    pub folder: PathBuf,
}

impl Runs {
    pub fn of_user() -> Result<Self> {
        Ok(Self { folder: files::state()?.join("runs") })
    }

    /// The file of the run with this name, if there is one.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        Some(self.path(name)).filter(|path| !name.contains('/') && path.is_file())
    }

    pub(super) fn require(&self, name: &str) -> Result<PathBuf> {
        let Some(path) = self.find(name) else {
            refuse!("there is no saved run \"{name}\"; `perceptui runs` lists them")
        };
        Ok(path)
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.{EXTENSION}"))
    }

    /// The newest first.
    pub fn names(&self) -> Vec<String> {
        let dated = |file: String| {
            let name = file.strip_suffix(EXTENSION)?.strip_suffix('.')?;
            Some((fs::metadata(self.path(name)).ok()?.modified().ok()?, name.len(), name.to_owned()))
        };
        let all: BTreeSet<_> = files::names_in(&self.folder).filter_map(dated).collect();
        all.into_iter().rev().map(|(_, _, name)| name).collect()
    }

    /// Reads all but the weights.
    pub fn describe(&self, name: &str) -> Result<Listed> {
        // The holder comes first: if it has gone, its last save is there to be read.
        let (path, holder) = (self.require(name)?, self.holder(name));
        let dated = fs::metadata(&path).and_then(|file| Ok((file.modified()?, file.len())));
        let (saved, bytes) = dated.map_err(|cause| Error::unreadable(&path, cause))?;
        Ok(Listed { name: name.to_owned(), saved, bytes, record: file::read_record(&path)?, holder })
    }

    /// The readable runs on this data, the newest first.
    pub fn on(&self, data: &Dataset) -> impl Iterator<Item = Listed> {
        let names = self.names();
        let identity = (!names.is_empty()).then(|| (data.spec.anchored(), DataKeys::of(data)));
        let readable = names.into_iter().filter_map(|name| self.describe(&name).ok());
        readable.filter(move |run| identity.as_ref().is_some_and(|(spec, keys)| run.record.is_on(spec, keys)))
    }

    /// It needs no lock, since a save replaces the file in one step.
    pub fn read(&self, name: &str) -> Result<Saved> {
        file::read(&self.require(name)?)
    }

    /// The space that the folder's files take.
    pub fn bytes(&self) -> u64 {
        let size = |file: String| Some(fs::metadata(self.folder.join(file)).ok()?.len());
        files::names_in(&self.folder).filter_map(size).sum()
    }

    pub fn holder(&self, name: &str) -> Option<Holder> {
        let path = self.path(name);
        Holder::read(&path).filter(|_| Lock::is_held(&path.with_extension(LOCK)))
    }

    /// `None` if another process holds it.
    pub(super) fn try_lock(&self, name: &str) -> Result<Option<RunLock>> {
        let path = self.path(name);
        let lock = Lock::try_take(&path.with_extension(LOCK));
        let lock = lock.map_err(|cause| Error::unwritable(&self.folder, cause))?;
        Ok(lock.map(|lock| RunLock::new(name, path, lock)))
    }

    /// Clears the drafts and the locks of processes that were killed.
    pub fn tidy(&self) {
        let owner = |file: String| {
            let name = match file.strip_prefix('.') {
                Some(draft) => draft.rsplit_once(&format!(".{EXTENSION}."))?.0,
                None if file.ends_with(EXTENSION) => return None,
                None => [".lock", ".live", ".request"].iter().find_map(|end| file.rsplit_once(end))?.0,
            };
            Some(name.to_owned())
        };
        for name in files::names_in(&self.folder).filter_map(owner).collect::<BTreeSet<_>>() {
            if self.holder(&name).is_none() {
                drop(self.try_lock(&name));
            }
        }
    }

    /// A new run, named after its data with the next free number.
    pub fn claim(&self, data_name: &str) -> Result<RunLock> {
        files::create_private_folder(&self.folder)?;
        self.tidy();
        let words = data_name.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = words.collect::<Vec<_>>().join("-").chars().take(32).collect();
        let stem = if stem.is_empty() { "run-".into() } else { format!("{stem}-") };
        let taken = |file: String| {
            file.strip_prefix(&stem)?.strip_suffix(EXTENSION)?.strip_suffix('.')?.parse::<u32>().ok()
        };
        let mut number = u64::from(files::names_in(&self.folder).filter_map(taken).max().unwrap_or(0));
        loop {
            number += 1;
            if let Some(lock) = self.try_lock(&format!("{stem}{number}"))?.filter(|lock| !lock.path.exists())
            {
                return Ok(lock);
            }
        }
    }
}

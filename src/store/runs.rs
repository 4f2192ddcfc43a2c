//! Saved runs. Each is one model file that also holds the trainer's state, replaced atomically,
//! beside a lock that the process working on it holds.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Model;
use super::tensors::Header;
use crate::data::DataSpec;
use crate::error::refuse;
use crate::model::Space;
use crate::train::State;
use crate::{Error, Result, files};

pub(super) const RUN_KEY: &str = "run";
const EXTENSION: &str = "safetensors";

/// What a run's file holds beyond its model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record<S = State> {
    pub spec: DataSpec,
    pub fingerprint: String,
    pub test_accuracy: Option<f64>,
    /// Where `--out` asked for the model.
    pub out: Option<PathBuf>,
    pub state: S,
}

pub struct Listed {
    pub name: String,
    pub saved: SystemTime,
    /// Without its weights.
    pub record: Result<Record>,
    pub is_live: bool,
}

/// The folder of saved runs.
#[derive(Clone, Debug)]
pub struct Runs {
    folder: PathBuf,
}

/// The right to write one run, for as long as this lives.
#[derive(Debug)]
pub struct RunLock {
    pub name: String,
    path: PathBuf,
    _lock: File,
}

impl Runs {
    pub fn of_user() -> Result<Self> {
        Ok(Self { folder: files::state()?.join("runs") })
    }

    /// The file of the run with this name, if there is one.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        Some(self.path(name)).filter(|path| !name.contains('/') && path.is_file())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.{EXTENSION}"))
    }

    fn file_names(&self) -> impl Iterator<Item = String> {
        fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
    }

    /// Each run and when it was saved, the newest first.
    pub fn names(&self) -> Vec<(String, SystemTime)> {
        let dated = |file: String| {
            let name = file.strip_suffix(EXTENSION)?.strip_suffix('.')?;
            Some((name.to_owned(), fs::metadata(self.path(name)).ok()?.modified().ok()?))
        };
        let mut names: Vec<_> = self.file_names().filter_map(dated).collect();
        names.sort_by(|one, other| (other.1, other.0.len(), &other.0).cmp(&(one.1, one.0.len(), &one.0)));
        names
    }

    pub fn list(&self) -> Vec<Listed> {
        let describe = |(name, saved): (String, SystemTime)| {
            let path = self.path(&name);
            let lock = File::open(path.with_extension("lock"));
            let is_live =
                lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)));
            Listed {
                record: Header::read(&path).and_then(|header| header.json(RUN_KEY)),
                name,
                saved,
                is_live,
            }
        };
        self.names().into_iter().map(describe).collect()
    }

    /// `None` if another process holds it.
    fn lock(&self, name: &str) -> Result<Option<RunLock>> {
        let path = self.path(name);
        let lock = files::lock_file(&path).map_err(|cause| Error::unwritable(&self.folder, cause))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(Error::unwritable(&self.folder, cause)),
        }
        // A process that was killed while saving leaves its draft.
        for draft in self.file_names().filter(|file| file.starts_with(&files::draft_prefix(&path))) {
            let _ = fs::remove_file(self.folder.join(draft));
        }
        Ok(Some(RunLock { name: name.to_owned(), path, _lock: lock }))
    }

    /// A new run, named after its data with the next free number.
    pub fn claim(&self, data_name: &str) -> Result<RunLock> {
        files::create_private_folder(&self.folder)?;
        let words = data_name.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty());
        let stem: String = words.collect::<Vec<_>>().join("-").chars().take(32).collect();
        let stem = if stem.is_empty() { "run-".into() } else { format!("{stem}-") };
        let taken = |file: String| {
            file.strip_prefix(&stem)?.strip_suffix(EXTENSION)?.strip_suffix('.')?.parse::<u32>().ok()
        };
        let mut number = u64::from(self.file_names().filter_map(taken).max().unwrap_or(0));
        loop {
            number += 1;
            if let Some(lock) = self.lock(&format!("{stem}{number}"))?.filter(|lock| !lock.path.exists()) {
                return Ok(lock);
            }
        }
    }

    /// Takes hold of a saved run.
    pub fn open(&self, name: &str) -> Result<RunLock> {
        if self.find(name).is_none() {
            refuse!("there is no saved run \"{name}\"; `perceptui runs` lists them");
        }
        self.lock(name)?.ok_or_else(|| {
            Error::Input(format!("the run {name} is open in another perceptui; quit that one first"))
        })
    }
}

impl RunLock {
    pub(super) fn save(&self, model: &Model, record: &Record<&State>) -> Result<()> {
        let (mut writer, state) = (model.writer(), record.state);
        if state.space == Space::Samples {
            writer.layers("state.layers", &state.network.layers);
        }
        writer.layers("state.moments", &state.moments);
        writer.json(RUN_KEY, record);
        writer.write(&self.path)
    }

    pub fn read(&self) -> Result<Record> {
        let header = Header::read(&self.path)?;
        let mut record: Record = header.json(RUN_KEY)?;
        record.spec.reads_as_version_1 |= header.version() == Some(1);
        let own = if record.state.space == Space::Samples { "state.layers" } else { "layers" };
        [record.state.network.layers, record.state.moments] = header.layers([own, "state.moments"])?;
        Ok(record)
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_file(&self.path).map_err(|cause| Error::unwritable(&self.path, cause))?;
        let _ = fs::remove_file(self.path.with_extension("lock"));
        Ok(())
    }
}

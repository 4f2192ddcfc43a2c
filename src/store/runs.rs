//! Saved runs. Each is one model file that also holds the trainer's state, replaced atomically,
//! beside a lock that the process working on it holds.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::ModelFile;
use super::model_file::RUN_KEY;
use super::tensors::Header;
use crate::dataset::{Bits, DataSpec};
use crate::error::{Error, Result, refuse};
use crate::files;
use crate::train::{Settings, State, Weights};

const EXTENSION: &str = "safetensors";

/// What a run's file holds beyond its model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub spec: DataSpec,
    pub fingerprint: String,
    /// The accuracy or the RMSE.
    pub test_score: Option<f64>,
    #[serde(default)]
    pub is_regression: bool,
    /// Where the run's model is wanted.
    pub out: Option<PathBuf>,
    /// The validation set of each member of the ensemble.
    #[serde(default)]
    pub validation: Vec<Bits>,
    /// The simpler model that is still to be tried.
    pub challenger: Option<Settings>,
    pub state: State,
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
                record: Header::read(&path).and_then(|header| header.without_tensors()?.json(RUN_KEY)),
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

/// How the names of each member's tensors begin.
fn prefixes() -> impl Iterator<Item = String> {
    ["state.".into()].into_iter().chain((1..).map(|member| format!("state.members.{member}.")))
}

impl RunLock {
    pub fn save(&self, model: &ModelFile, record: &Record, members: &[&Weights]) -> Result<()> {
        let mut writer = model.writer();
        for (weights, prefix) in members.iter().zip(prefixes()) {
            let networks = [
                ("", Some(&weights.network)),
                ("average.", weights.average.as_ref()),
                ("best.", weights.best.as_ref()),
            ];
            for (name, network) in networks {
                // Most runs' own weights are the model's, and are stored once.
                if let Some(network) = network.filter(|network| **network != model.network) {
                    writer.network(&format!("{prefix}{name}"), network);
                }
            }
            for (index, layer) in weights.moments.iter().enumerate() {
                writer.layer(&format!("{prefix}moments.{index}"), layer);
            }
        }
        writer.json(RUN_KEY, record);
        writer.write(&self.path)
    }

    pub fn read(&self) -> Result<(ModelFile, Record, Vec<Weights>)> {
        let file = Header::read(&self.path)?.with_tensors()?;
        let (model, record): (_, Record) = (ModelFile::of_contents(&file)?, file.json(RUN_KEY)?);
        let (state, network) = (&record.state, |prefix: &str| {
            file.network(prefix, &model.network).unwrap_or_else(|| model.network.clone())
        });
        let weights = |prefix: String| Weights {
            network: network(&prefix),
            moments: (0..)
                .map_while(|index| file.layer(&format!("{prefix}moments.{index}")).cloned())
                .collect(),
            average: (state.settings.average > 0.0).then(|| network(&format!("{prefix}average."))),
            best: state.best.map(|_| network(&format!("{prefix}best."))),
        };
        let members = prefixes().take(state.settings.ensemble).map(weights).collect();
        Ok((model, record, members))
    }

    pub fn remove(self) -> Result<()> {
        fs::remove_file(&self.path).map_err(|cause| Error::unwritable(&self.path, cause))?;
        let _ = fs::remove_file(self.path.with_extension("lock"));
        Ok(())
    }
}

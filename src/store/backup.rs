//! Writing a model over another without losing that one.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use super::ModelFile;
use crate::error::{Error, Result};
use crate::files;

pub struct Replacement {
    /// The [`digest`] of the new file.
    pub digest: String,
    /// Where the model that was there is now.
    pub backup: Option<PathBuf>,
}

/// A hash by which a written model is known again. `None` if there is no such file.
pub fn digest(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read(path).ok()).flatten().map(|bytes| digest_of(&bytes))
}

fn digest_of(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

/// Writes `model` to `path`. Another model there is kept as a backup, unless its digest is one of `own`.
pub fn replace(model: &ModelFile, path: &Path, own: &[String]) -> Result<Replacement> {
    ModelFile::check_destination(path)?;
    let bytes = model.writer().bytes(path)?;
    let new = digest_of(&bytes);
    let unrelated = digest(path).filter(|old| *old != new && !own.contains(old));
    let backup = unrelated.map(|old| back_up(path, &old)).transpose()?;
    files::write_atomically(path, &bytes)?;
    Ok(Replacement { digest: new, backup })
}

/// Copies to `NAME.bak`, or `NAME.bak2` and so on, so that no backup replaces another.
fn back_up(path: &Path, old: &str) -> Result<PathBuf> {
    let numbered = |number: u32| {
        path.with_added_extension(if number == 1 { "bak".into() } else { format!("bak{number}") })
    };
    let serves = |backup: &PathBuf| {
        fs::symlink_metadata(backup).is_err() || digest(backup).is_some_and(|held| held == old)
    };
    let backup = (1..u32::MAX).map(numbered).find(serves).expect("some name is free");
    let copy = || {
        let draft = files::draft(&backup)?;
        // This takes the permissions along, so that a private model stays private.
        fs::copy(path, draft.path())?;
        files::publish(draft, &backup)
    };
    copy().map_err(|cause| Error::unwritable(&backup, cause))?;
    Ok(backup)
}

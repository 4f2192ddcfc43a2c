//! The user's label corrections: one small CSV for all data sets, keyed by each sample's content.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::migrate;
use crate::dataset::{Correction, DataSpec};
use crate::text::{escape_formula, unescape_formula};
use crate::{Error, Result, files};

pub fn path() -> Result<PathBuf> {
    Ok(files::state()?.join("corrections.csv"))
}

fn respell(correction: Correction, spell: impl Fn(&str) -> String) -> Correction {
    let Correction { key, name, was, label, line } = correction;
    Correction { key, line, name: spell(&name), was: spell(&was), label: label.as_deref().map(spell) }
}

pub fn read(path: &Path) -> Result<Vec<Correction>> {
    let (header, rows) = read_rows(path)?;
    Ok(migrate::corrections_file(rows, &header)
        .into_iter()
        .map(|row| respell(row, |text| unescape_formula(text).into()))
        .collect())
}

/// Records a correction in place of any earlier one. One that restores the label only removes that,
/// unless it may have to overrule one that knows its row by a line.
pub fn record(path: &Path, correction: &Correction) -> Result<()> {
    files::create_private_folder(files::folder_of(path))?;
    let lock = files::lock_file(path).and_then(|lock| lock.lock().map(|()| lock));
    let _lock = lock.map_err(|cause| Error::unwritable(path, cause))?;
    let mut all = read(path)?;
    all.retain(|earlier| (&earlier.key, &earlier.was) != (&correction.key, &correction.was));
    if correction.label.as_ref() != Some(&correction.was) || all.iter().any(|earlier| earlier.line.is_some())
    {
        all.push(correction.clone());
    }
    write_rows(path, all.into_iter().map(|row| respell(row, |text| escape_formula(text).into())))
}

/// The header and the rows of a CSV file that perceptui wrote. A file that is not there has none.
pub(super) fn read_rows<T: DeserializeOwned>(path: &Path) -> Result<(csv::StringRecord, Vec<T>)> {
    let file = match File::open(path) {
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok((csv::StringRecord::new(), Vec::new()));
        }
        opened => opened.map_err(|cause| Error::unreadable(path, cause))?,
    };
    let mut reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(file);
    let header = reader.headers().cloned();
    header
        .and_then(|header| Ok((header, reader.into_deserialize().collect::<Result<_, _>>()?)))
        .map_err(|cause| Error::unreadable(path, format!("{cause}; mend that line, or move the file away")))
}

pub(super) fn write_rows(path: &Path, mut rows: impl Iterator<Item = impl Serialize>) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.try_for_each(|row| writer.serialize(row)).map_err(|cause| Error::unwritable(path, cause))?;
    files::write_atomically(path, &writer.into_inner().map_err(|cause| Error::unwritable(path, cause))?)
}

/// The spec with the corrections in the file at `path` as they stand now, unless it ignores them.
pub fn attach(spec: DataSpec, path: Option<&Path>) -> Result<DataSpec> {
    match path {
        Some(path) if !spec.ignores_corrections => Ok(DataSpec { corrections: read(path)?, ..spec }),
        _ => Ok(spec),
    }
}

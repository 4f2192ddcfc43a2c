//! Finding out what a name or a path holds.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

use super::idx::{self, IdxSet};
use super::picture::{self, Listing, manifest};
use super::table::{Dialect, Table, TableReader};
use super::{DataSpec, Progress, Source};
use crate::error::refuse;
use crate::{Error, Result, files};

pub enum Part {
    Table(Table),
    Files(Listing),
    Idx(IdxSet),
}

/// A source's samples, and the test set that comes with it.
pub struct Found {
    pub main: Part,
    pub test: Option<Part>,
    pub notes: Vec<String>,
}

impl Found {
    pub(super) fn whole(main: Part) -> Self {
        Self { main, test: None, notes: Vec::new() }
    }
}

/// Opens the spec's source, with its `test` in place of any test set that the source has.
pub(super) fn open(spec: &DataSpec, progress: &Progress) -> Result<Found> {
    let mut found = open_one(&spec.source, spec, progress)?;
    if let Some(source) = &spec.test {
        if source.anchored() == spec.source.anchored() && found.test.is_none() {
            refuse!("--test names the training data itself; leave it out to hold out a share instead");
        }
        let given = open_one(source, spec, progress)?;
        found.test = Some(given.test.unwrap_or(given.main));
        found.notes.extend(given.notes);
    }
    Ok(found)
}

fn open_one(source: &Source, spec: &DataSpec, progress: &Progress) -> Result<Found> {
    let (reader, folder) = match source {
        Source::Builtin(builtin) => return builtin.open(spec, progress),
        Source::Path(path) if path.is_dir() => return open_folder(path),
        Source::Path(path) if idx::holds_pictures(path) => {
            return Ok(Found::whole(Part::Idx(IdxSet::beside(path)?)));
        }
        Source::Path(path) if picture::is_picture(path) => {
            refuse!("{source} is one picture; give a folder of pictures, or use `perceptui predict`")
        }
        Source::Path(path) => (open_table(path, &spec.dialect)?, files::folder_of(path)),
        Source::Stdin => {
            (TableReader::new("stdin", Box::new(whole_stdin()?), &spec.dialect)?, Path::new("."))
        }
    };
    let table = reader.read_all(progress)?;
    match manifest::Manifest::recognise(&table, folder, &spec.ignore) {
        Some(manifest) => manifest.open(&table, spec),
        None => Ok(Found::whole(Part::Table(table))),
    }
}

pub fn open_table(path: &Path, dialect: &Dialect) -> Result<TableReader> {
    let file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    Ok(TableReader::new(&path.display().to_string(), Box::new(file), dialect)?.of_size(size))
}

pub(super) fn open_folder(folder: &Path) -> Result<Found> {
    if let Some((main, test)) = idx::find(folder)? {
        return Ok(Found { main: Part::Idx(main), test: test.map(Part::Idx), notes: Vec::new() });
    }
    let mut notes = Vec::new();
    let (main, test) = picture::folder::list(folder, &mut notes)?;
    Ok(Found { main: Part::Files(main), test: test.map(Part::Files), notes })
}

/// Kept, because the screen reads it again after asking for the label.
fn whole_stdin() -> Result<&'static [u8]> {
    static PIPED: OnceLock<io::Result<Vec<u8>>> = OnceLock::new();
    let piped = PIPED.get_or_init(|| {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    });
    piped.as_deref().map_err(|cause| Error::unreadable(Path::new("stdin"), cause))
}

//! Finding out what a name or a path holds.

use std::path::Path;

use super::idx::{self, IdxSet};
use super::picture::{self, Listing, manifest};
use super::table::{Table, TableReader};
use super::{DataSpec, Progress, Source};
use crate::error::refuse;
use crate::{Result, files};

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
/// `classes` are those that are known already, as a model's are.
pub(super) fn open(spec: &DataSpec, classes: &[String], progress: &Progress) -> Result<Found> {
    let mut found = open_one(&spec.source, spec, classes, progress)?;
    if let Some(source) = &spec.test {
        if source.anchored() == spec.source.anchored() && found.test.is_none() {
            refuse!("--test names the training data itself; leave it out to hold out a share instead");
        }
        let classes = match &found.main {
            Part::Files(listing) if !spec.reads_as_version_1 => &listing.labels.names,
            _ => classes,
        };
        let given = open_one(source, spec, classes, progress)?;
        found.test = Some(given.test.unwrap_or(given.main));
        found.notes.extend(given.notes);
    }
    Ok(found)
}

fn open_one(source: &Source, spec: &DataSpec, classes: &[String], progress: &Progress) -> Result<Found> {
    let folder = match source {
        Source::Builtin(builtin) => return builtin.open(spec, progress),
        Source::Path(path) if path.is_dir() => {
            let mut found = open_folder(path)?;
            if let Part::Files(listing) = &mut found.main {
                found.notes.extend(listing.label_as_folder(&source.title(), classes));
            }
            return Ok(found);
        }
        Source::Path(path) if idx::holds_pictures(path) => {
            return Ok(Found::whole(Part::Idx(IdxSet::beside(path)?)));
        }
        Source::Path(path) if picture::is_picture(path) => {
            refuse!("{source} is one picture; give a folder of pictures, or use `perceptui predict`")
        }
        Source::Path(path) => files::folder_of(path),
        Source::Stdin => Path::new("."),
    };
    let table = TableReader::of(source, &spec.dialect)?.read_all(progress)?;
    let manifest = manifest::Manifest::recognise(&table, folder, &spec.ignore);
    match manifest.filter(|manifest| spec.reads_as_version_1 || !manifest.is_coincidence(&table)) {
        Some(manifest) => manifest.open(&table, spec, classes),
        None => Ok(Found::whole(Part::Table(table))),
    }
}

pub(super) fn open_folder(folder: &Path) -> Result<Found> {
    if let Some((main, test)) = idx::find(folder)? {
        return Ok(Found { main: Part::Idx(main), test: test.map(Part::Idx), notes: Vec::new() });
    }
    let mut notes = Vec::new();
    let (main, test) = picture::folder::list(folder, &mut notes)?;
    Ok(Found { main: Part::Files(main), test: test.map(Part::Files), notes })
}

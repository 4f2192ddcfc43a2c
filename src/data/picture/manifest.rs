//! A table with a column of picture paths.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::file::EXTENSIONS;
use super::folder::{TEST_WORDS, TRAINING_WORDS};
use super::{Listing, has_picture_extension, is_picture};
use crate::data::labels::Labels;
use crate::data::source::{Found, Part};
use crate::data::table::{Table, label};
use crate::data::{DataSpec, UNLABELLED};
use crate::text::unescape_formula;
use crate::{Error, Result};

pub struct Manifest {
    pub column: usize,
    /// What the paths start from.
    base: PathBuf,
}

impl Manifest {
    /// Looks for a column whose first few cells mostly name pictures. `folder` holds the table.
    pub fn recognise(table: &Table, folder: &Path, ignored: &[String]) -> Option<Self> {
        let stem = Path::new(&table.name).file_stem().unwrap_or_default();
        // Class folders are no bases: they may all hold a `1.jpg`.
        let suits = |name: &OsStr| {
            let (name, stem) = (name.to_string_lossy().to_lowercase(), stem.to_string_lossy().to_lowercase());
            let is_training = !TEST_WORDS.iter().any(|word| stem.contains(word)) && name.starts_with("train");
            name.starts_with(&stem) || is_training || ["images", "img", "photos"].contains(&&*name)
        };
        let inner = std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| suits(&entry.file_name()));
        let mut bases: Vec<PathBuf> = inner.map(|entry| entry.path()).filter(|base| base.is_dir()).collect();
        bases.sort_by_key(|base| (base.file_name() != Some(stem), base.clone()));
        bases.insert(0, folder.to_owned());
        bases.push(".".into());
        let ignored = table.columns(ignored, "--ignore").unwrap_or_default();
        let rows = table.rows().min(12);
        let mostly = |column: usize, test: &dyn Fn(&str) -> bool| {
            2 * (0..rows).filter(|&row| test(&table.text(row, column))).count() > rows
        };
        // Numbers can name pictures too, but only beside a label or two.
        let could_name = |&column: &usize| {
            !ignored.contains(&column) && (table.width() <= 3 || table.number(0, column).is_none())
        };
        let columns = || (0..table.width()).filter(|_| rows > 0).filter(could_name);
        let mut candidates =
            columns().flat_map(|column| bases.iter().map(move |base| Self { column, base: base.clone() }));
        candidates.find(|each| mostly(each.column, &|cell| each.find(cell).is_some())).or_else(|| {
            // With little else in the table, the pictures are the data even if they cannot be found.
            let column = columns().find(|&column| {
                table.width() <= 3 && mostly(column, &|cell| has_picture_extension(cell.as_ref()))
            })?;
            Some(Self { column, base: folder.to_owned() })
        })
    }

    fn find(&self, cell: &str) -> Option<PathBuf> {
        let spellings = [self.base.join(unescape_formula(cell)), self.base.join(cell.replace('\\', "/"))];
        let as_written = spellings.iter().find(|path| path.is_file() && is_picture(path));
        as_written.cloned().or_else(|| {
            let extensions =
                EXTENSIONS.iter().map(|&each| each.to_owned()).chain(EXTENSIONS.map(str::to_uppercase));
            extensions
                .map(|extension| spellings[1].with_added_extension(extension))
                .find(|path| path.is_file())
        })
    }

    /// The picture of a row. One that cannot be found is named as written.
    pub fn path(&self, table: &Table, row: usize) -> PathBuf {
        let cell = table.text(row, self.column);
        self.find(&cell).unwrap_or_else(|| self.base.join(&*cell))
    }

    /// Whether the column holds a few categories, which some pictures happen to be named after.
    pub(crate) fn is_coincidence(&self, table: &Table) -> bool {
        let names = table.labels(self.column).names;
        10 * names.len() < table.rows() && !names.iter().any(|name| has_picture_extension(name.as_ref()))
    }

    /// `classes` are those that are known already, if any are.
    pub(crate) fn open(&self, table: &Table, spec: &DataSpec, classes: &[String]) -> Result<Found> {
        let parts = (0..table.width()).find_map(|column| Some((column, parts_in(table, column)?)));
        let group =
            spec.group.as_deref().filter(|&name| name != "folder" || table.heading.find(name).is_some());
        let group = group.map(|name| table.column(name, "--group")).transpose()?;
        let mut passed_over = table.columns(&spec.ignore, "--ignore")?;
        passed_over.extend([self.column].into_iter().chain(group).chain(parts.as_ref().map(|parts| parts.0)));
        let others: Vec<usize> = (0..table.width()).filter(|column| !passed_over.contains(column)).collect();
        let column = match (&spec.label, &others[..]) {
            (None, []) => None,
            (None, &[only]) => Some(only),
            (named, _) => match label::choose(table, named.as_deref(), &passed_over) {
                // A class number beside its name is one label, not two.
                Err(Error::NeedsLabel { .. })
                    if others.len() == 2 && names_for(table, others[0], &others).is_some() =>
                {
                    Some(others[0])
                }
                chosen => Some(chosen?),
            },
        };
        let mut notes = table.notes.clone();
        let labels = match column {
            Some(column) => {
                notes.push(format!("{}: the label is \"{}\"", table.name, table.heading.names[column]));
                let mut labels = if classes.is_empty() {
                    label::read(table, column, spec)?
                } else {
                    table.labels_among(column, classes)
                };
                let words =
                    names_for(table, column, &others).filter(|words| words.len() == labels.names.len());
                labels.names = words.unwrap_or(labels.names);
                labels.names = labels.names.iter().map(|name| unescape_formula(name).to_owned()).collect();
                labels
            }
            None => Labels::none(table.rows()),
        };
        let paths = (0..table.rows()).map(|row| self.path(table, row)).collect();
        let all = Listing { paths, labels, groups: group.map(|column| table.groups(column)) };
        let Some((column, marks)) = parts else {
            return Ok(Found { main: Part::Files(all), test: None, notes });
        };
        notes.push(format!("{}: \"{}\" gives the split", table.name, table.heading.names[column]));
        let [main, test] = marks.map(|keep| {
            let mut part = all.clone();
            part.retain(&keep);
            Part::Files(part)
        });
        Ok(Found { main, test: Some(test), notes })
    }
}

/// Which rows are for training and which for testing, if that is all that `column` says.
fn parts_in(table: &Table, column: usize) -> Option<[Vec<bool>; 2]> {
    let parts = table.labels(column);
    let place = |word: &&str| parts.names.iter().position(|name| name.eq_ignore_ascii_case(word));
    let (train, test) = (TRAINING_WORDS.iter().find_map(place)?, TEST_WORDS.iter().find_map(place)?);
    let is_only_parts =
        TRAINING_WORDS.iter().chain(&TEST_WORDS).filter_map(place).count() == parts.names.len();
    is_only_parts
        .then(|| [train, test].map(|part| parts.codes.iter().map(|&code| code as usize == part).collect()))
}

/// The names of the class numbers in `column`, if one of `others` pairs a word with each.
fn names_for(table: &Table, column: usize, others: &[usize]) -> Option<Vec<String>> {
    let numbers = table.labels(column);
    let is_numeric = |labels: &Labels| labels.names.iter().all(|name| name.parse::<f64>().is_ok());
    let paired = |&other: &usize| {
        let words = Some(table.labels(other))
            .filter(|words| words.names.len() == numbers.names.len() && !is_numeric(words))?;
        let mut partners = vec![UNLABELLED; numbers.names.len()];
        for (&number, &word) in
            numbers.codes.iter().zip(&words.codes).filter(|(number, word)| **number.max(word) != UNLABELLED)
        {
            if ![UNLABELLED, word].contains(&std::mem::replace(&mut partners[number as usize], word)) {
                return None;
            }
        }
        partners.iter().map(|&word| words.names.get(word as usize).cloned()).collect()
    };
    others.iter().filter(|_| is_numeric(&numbers)).find_map(paired)
}

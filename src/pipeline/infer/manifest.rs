//! The labels and the split that a table of picture paths gives.

use std::path::Path;

use foldhash::HashMap;

use super::{groups, label};
use crate::dataset::{DataSpec, Labels, UNLABELLED};
use crate::error::{Error, Result};
use crate::files;
use crate::note::Note;
use crate::pipeline::encode;
use crate::pipeline::listing::{Listing, Parts};
use crate::progress::Progress;
use crate::read::Source;
use crate::read::picture::{Manifest, TEST_WORDS, TRAINING_WORDS, VALIDATION_WORDS};
use crate::read::table::{ReadOptions, Table, TableReader};
use crate::schema::Vocabulary;
use crate::text::unescape_formula;

/// Roboflow's name for the manifest in each part's folder.
pub const PART_MANIFEST: &str = "_classes.csv";

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub spec: &'a DataSpec,
    /// Those that are known already, as a model's are.
    pub classes: &'a [String],
    /// The label's column in the manifest that the model was trained on.
    pub trained_label: Option<&'a str>,
    pub progress: &'a Progress,
}

impl Reader<'_> {
    /// The pictures that a part's own manifest lists, if `folder` has one.
    pub fn in_folder(self, folder: &Path, notes: &mut Vec<Note>) -> Result<Option<Listing>> {
        let path = folder.join(PART_MANIFEST);
        if !path.is_file() {
            return Ok(None);
        }
        let table = TableReader::of(&Source::Path(path), ReadOptions::default())?.read_all(self.progress)?;
        Manifest::recognise(&table, folder, &[])
            .map(|manifest| self.listing(&table, &manifest, &[], notes))
            .transpose()
    }

    pub fn parts(
        self,
        table: &Table,
        manifest: &Manifest,
        source: &Source,
        notes: &mut Vec<Note>,
    ) -> Result<Parts<Listing>> {
        notes.extend(table.notes.clone());
        let split = (0..table.width()).find_map(|column| Some((column, parts_in(table, column)?)));
        let all =
            self.listing(table, manifest, &Vec::from_iter(split.as_ref().map(|split| split.0)), notes)?;
        if let Some((column, parts)) = split {
            notes.push(Note::ManifestSplit {
                file: table.name.clone(),
                column: table.header.names[column].clone(),
            });
            return Ok(parts.map(|keep| {
                let mut part = all.clone();
                part.retain(&keep);
                part
            }));
        }
        let mut parts = Parts::whole(all);
        let Source::Path(path) = source else { return Ok(parts) };
        let folder = files::folder_of(path);
        if path.ends_with(PART_MANIFEST) && TRAINING_WORDS.iter().any(|word| folder.ends_with(word)) {
            let sibling = |words: &[&str]| {
                words
                    .iter()
                    .find_map(|word| {
                        self.in_folder(&folder.with_file_name(word), &mut Vec::new()).transpose()
                    })
                    .transpose()
            };
            (parts.test, parts.validation) = (sibling(TEST_WORDS)?, sibling(VALIDATION_WORDS)?);
            parts.test = parts.test.take().or_else(|| parts.validation.take());
        }
        Ok(parts)
    }

    fn listing(
        self,
        table: &Table,
        manifest: &Manifest,
        passed_over: &[usize],
        notes: &mut Vec<Note>,
    ) -> Result<Listing> {
        let group = self
            .spec
            .split
            .group
            .column()
            .filter(|&name| name != "folder" || table.header.find(name).is_some());
        let group = group.map(|name| table.column(name)).transpose()?;
        let passed_over =
            [&table.columns(&self.spec.columns.ignore)?, passed_over, &[manifest.column], group.as_slice()]
                .concat();
        let others: Vec<usize> = (0..table.width()).filter(|column| !passed_over.contains(column)).collect();
        let named = self
            .spec
            .columns
            .label
            .as_deref()
            .or(self.trained_label.filter(|name| table.header.find(name).is_some()));
        let (mut labels, columns) = match one_hot(table, &others).filter(|_| named.is_none()) {
            Some(labels) => (labels, others),
            None => match self.label_column(table, named, &others, &passed_over)? {
                Some(column) => (self.labels(table, column, &others)?, vec![column]),
                None => (Labels::none(table.rows()), Vec::new()),
            },
        };
        labels.names = labels.names.iter().map(|name| unescape_formula(name).to_owned()).collect();
        let columns: Vec<String> =
            columns.into_iter().map(|column| table.header.names[column].clone()).collect();
        let label_column = columns.first().filter(|_| columns.len() == 1 && table.header.has_header).cloned();
        notes
            .extend((!columns.is_empty()).then(|| Note::ManifestLabel { file: table.name.clone(), columns }));
        let mut first_seen = HashMap::default();
        let groups = group.map(|column| {
            groups::column_keys(table, column)
                .zip(0..)
                .map(|(key, row)| *first_seen.entry(key).or_insert(row))
                .collect()
        });
        Ok(Listing {
            paths: (0..table.rows()).map(|row| manifest.path(table, row)).collect(),
            labels,
            groups,
            label_column,
        })
    }

    fn label_column(
        self,
        table: &Table,
        named: Option<&str>,
        others: &[usize],
        passed_over: &[usize],
    ) -> Result<Option<usize>> {
        Ok(match (named, others) {
            (None, []) => None,
            (None, &[only]) => Some(only),
            _ => match label::choose(table, named, passed_over, &self.spec.columns) {
                // A class number beside its name is one label, not two.
                Err(Error::NeedsLabel { .. })
                    if others.len() == 2
                        && others.iter().any(|&column| names_for(table, column, others).is_some()) =>
                {
                    Some(others[0])
                }
                chosen => Some(chosen?),
            },
        })
    }

    fn labels(self, table: &Table, column: usize, others: &[usize]) -> Result<Labels> {
        let literal = table.columns(&self.spec.columns.categorical)?.contains(&column);
        let (labels, known) = (label::classes(table, column, literal), Vocabulary::new(self.classes));
        // A model that was trained on the numbers keeps them.
        let is_known = labels.names.iter().any(|name| known.find(name, None).is_some());
        match names_for(table, column, others).filter(|names| names.len() == labels.names.len() && !is_known)
        {
            Some(names) => Ok(Labels { names, ..labels }),
            None if self.classes.is_empty() => Ok(labels),
            None => encode::labels(self.classes, table, column),
        }
    }
}

/// One label from a column of 0 or 1 for each class. A row with no 1, or with several, has none.
fn one_hot(table: &Table, columns: &[usize]) -> Option<Labels> {
    let class = |row: usize| {
        let marks: Option<Vec<bool>> = columns
            .iter()
            .map(|&column| {
                table.number(row, column).filter(|&mark| mark * (1.0 - mark) == 0.0).map(|mark| mark > 0.0)
            })
            .collect();
        let marks = marks?;
        let first =
            marks.iter().position(|&is_set| is_set).filter(|&first| !marks[first + 1..].contains(&true));
        Some(first.map(|place| &*table.header.names[columns[place]]))
    };
    let classes: Vec<Option<&str>> = (0..table.rows()).map(class).collect::<Option<_>>()?;
    let is_one_each = 10 * classes.iter().flatten().count() >= 9 * classes.len();
    (columns.len() > 1 && table.header.has_header && is_one_each)
        .then(|| Labels::from_values(classes.into_iter(), str::to_owned, str::to_owned))
}

/// Which rows are of which part, if that is all that `column` says.
fn parts_in(table: &Table, column: usize) -> Option<Parts<Vec<bool>>> {
    let all = || TRAINING_WORDS.iter().chain(TEST_WORDS).chain(VALIDATION_WORDS);
    all().find(|word| word.eq_ignore_ascii_case(&table.text(0, column)))?;
    let parts = label::classes(table, column, false);
    let place = |word: &&str| parts.names.iter().position(|name| name.eq_ignore_ascii_case(word));
    let [main, test, validation] =
        [TRAINING_WORDS, TEST_WORDS, VALIDATION_WORDS].map(|words| words.iter().find_map(place));
    let found = Parts { main: main?, test: Some(test.or(validation)?), validation: test.and(validation) };
    (all().filter_map(place).count() == parts.names.len())
        .then(|| found.map(|part| parts.codes.iter().map(|&code| code as usize == part).collect()))
}

/// The names of the class numbers in `column`, if one of `others` pairs a word with each.
fn names_for(table: &Table, column: usize, others: &[usize]) -> Option<Vec<String>> {
    let numbers = label::classes(table, column, false);
    let is_numeric = |labels: &Labels| labels.names.iter().all(|name| name.parse::<f64>().is_ok());
    let paired = |&other: &usize| {
        let words = Some(label::classes(table, other, false))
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

//! Finding out what a name or a path holds.

use std::path::Path;

use super::infer::{folder, manifest};
use super::listing::{Listing, Parts};
use crate::dataset::{DataSpec, Labels};
use crate::error::{Remedy, Result, Setting, refuse};
use crate::files;
use crate::note::Note;
use crate::progress::Progress;
use crate::read::archive::Archive;
use crate::read::idx::{self, IdxSet};
use crate::read::picture::{self, Manifest};
use crate::read::table::{Dialect, ReadOptions, Table, TableReader};
use crate::read::{Builtin, Source, generated};
use crate::schema::{Preprocessing, Schema};

pub enum Part {
    Table(Table),
    Files(Listing),
    Idx(IdxSet, Labels),
}

/// What a source is opened with.
pub struct Opener<'a> {
    pub spec: &'a DataSpec,
    /// `None` while it is still to be fitted.
    pub schema: Option<&'a Schema>,
    pub progress: &'a Progress,
    pub notes: Vec<Note>,
}

impl Opener<'_> {
    /// The spec's source, without the test set that the spec names.
    pub fn open_main(&mut self) -> Result<Parts<Part>> {
        let spec = self.spec;
        let mut parts = self.open(&spec.source, self.schema.map_or(&[], Schema::classes))?;
        if spec.test.as_ref().is_some_and(|test| test.anchored() == spec.source.anchored())
            && parts.test.is_none()
        {
            refuse!(Remedy::LeaveOut(Setting::Test) => "the test set is the training data itself");
        }
        if spec.test.is_some() || spec.split.test_share == Some(0.0) {
            parts.test = None;
        }
        Ok(parts)
    }

    /// Puts the test set that the spec names into `test`. `classes` are those of training.
    pub fn open_test(&mut self, test: &mut Option<Part>, classes: &[String]) -> Result<()> {
        if let Some(source) = &self.spec.test {
            let parts = self.open(source, classes)?;
            *test = Some(parts.test.unwrap_or(parts.main));
        }
        Ok(())
    }

    fn open(&mut self, source: &Source, classes: &[String]) -> Result<Parts<Part>> {
        let path = match source {
            Source::Builtin(builtin) => return self.builtin(*builtin),
            Source::Path(path) => path,
            Source::Stdin => return self.table(source, Path::new("."), classes),
        };
        let unpacked =
            Archive::of_pictures(path)?.map(|archive| archive.unpack(path, self.progress)).transpose()?;
        if let Some(folder) = unpacked.as_ref().or(path.is_dir().then_some(path)) {
            let mut parts = self.folder(folder, &self.spec.pictures.classes, classes)?;
            if let Part::Files(listing) = &mut parts.main {
                self.notes.extend(listing.label_as_folder(&source.title(), classes));
            }
            Ok(parts)
        } else if idx::holds_pictures(path) {
            Ok(Parts::whole(idx_part(IdxSet::beside(path)?, &self.spec.pictures.classes)?))
        } else if picture::is_picture(path) {
            refuse!("{source} is one picture; give a folder of pictures, or use `perceptui predict`")
        } else {
            self.table(source, files::folder_of(path), classes)
        }
    }

    fn options(&self) -> ReadOptions {
        let columns = &self.spec.columns;
        let mut template = self.schema.and_then(Schema::template);
        if let Some((template, name)) = template.as_mut().zip(columns.label.as_ref()) {
            // The label may have a new name. A number is a place in the table at hand, and is looked up there.
            if template.header.find(name).is_none() && name.parse::<usize>().is_err() {
                template.header.names[template.label].clone_from(name);
            }
        }
        ReadOptions {
            dialect: self.spec.dialect.clone(),
            template,
            verbatim: columns.verbatim.clone(),
            labels: columns.label.iter().chain(&columns.categorical).cloned().collect(),
            ..ReadOptions::default()
        }
    }

    fn table(&mut self, source: &Source, folder: &Path, classes: &[String]) -> Result<Parts<Part>> {
        let table = TableReader::of(source, self.options())?.read_all(self.progress)?;
        let is_possible = self.schema.is_none_or(|schema| schema.table().is_none());
        let manifest =
            is_possible.then(|| Manifest::recognise(&table, folder, &self.spec.columns.ignore)).flatten();
        let Some(manifest) =
            manifest.filter(|manifest| self.schema.is_some() || !manifest.is_coincidence(&table))
        else {
            return Ok(Parts::whole(Part::Table(table)));
        };
        let trained_label = match self.schema.map(|schema| &schema.preprocessing) {
            Some(Preprocessing::Pictures { label, .. }) => label.as_deref(),
            _ => None,
        };
        let reader = manifest::Reader { spec: self.spec, classes, trained_label, progress: self.progress };
        Ok(reader.parts(&table, &manifest, source, &mut self.notes)?.map(Part::Files))
    }

    fn folder(&mut self, path: &Path, idx_names: &[String], classes: &[String]) -> Result<Parts<Part>> {
        if let Some((main, test)) = idx::find(path)? {
            let test = test.map(|test| idx_part(test, idx_names)).transpose()?;
            return Ok(Parts { main: idx_part(main, idx_names)?, test, validation: None });
        }
        let reader =
            manifest::Reader { spec: self.spec, classes, trained_label: None, progress: self.progress };
        Ok(folder::list(path, reader, &mut self.notes)?.map(Part::Files))
    }

    fn builtin(&mut self, builtin: Builtin) -> Result<Parts<Part>> {
        let both = |[main, test]: [Part; 2]| Parts { main, test: Some(test), validation: None };
        let names = match &self.spec.pictures.classes[..] {
            [] => builtin.class_names().iter().map(|&name| name.to_owned()).collect(),
            given => given.to_vec(),
        };
        Ok(match (builtin, builtin.fetch(self.progress)?) {
            (_, Some(folder)) => self.folder(&folder, &names, &[])?,
            (Builtin::Clothes, _) => {
                let [main, test] = Builtin::clothes()?;
                both([idx_part(main, &names)?, idx_part(test, &names)?])
            }
            (Builtin::Penguins, _) => {
                let options = ReadOptions { dialect: Dialect::default(), ..self.options() };
                let reader = TableReader::of_stream("penguins", Builtin::PENGUINS.as_bytes(), options)?;
                Parts::whole(Part::Table(reader.read_all(self.progress)?))
            }
            _ => {
                let mut tables =
                    generated::draw(builtin, self.spec.draw(), self.spec.generated.noise.unwrap_or(0.0));
                if let Some(template) = self.options().template {
                    tables.iter_mut().try_for_each(|table| template.find_in(table))?;
                }
                both(tables.map(Part::Table))
            }
        })
    }
}

/// `names` are those of the classes 0, 1 and so on.
fn idx_part(set: IdxSet, names: &[String]) -> Result<Part> {
    let Some(codes) = &set.labels else {
        let labels = Labels::none(set.count);
        return Ok(Part::Idx(set, labels));
    };
    let mut labels = Labels::from_values(codes.iter().map(Some), u8::to_string, str::to_owned);
    // Some sets count their classes from 1.
    let (first, last) = (codes.iter().min().copied().unwrap_or(0), codes.iter().max().copied().unwrap_or(0));
    let first = usize::from(first > 0 && usize::from(last) == names.len());
    if !names.is_empty() {
        if usize::from(last) >= first + names.len()
            || names.iter().collect::<foldhash::HashSet<_>>().len() < names.len()
        {
            refuse!(
                "the IDX files have classes up to {last}; give a different name for each, from class 0 on"
            );
        }
        labels.names = labels
            .names
            .iter()
            .map(|name| names[name.parse::<usize>().unwrap_or(first) - first].clone())
            .collect();
    }
    Ok(Part::Idx(set, labels))
}

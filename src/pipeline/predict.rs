//! Applying a schema to a source a part at a time, in constant memory.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::encode::{ImputationStats, TableEncoder};
use super::pictures::PictureEncoder;
use super::{Selection, load_for_model};
use crate::dataset::{DataSpec, Origin, Provenance, Samples, Transform, retain};
use crate::error::{Error, Remedy, Result, Setting, refuse};
use crate::files;
use crate::note::Note;
use crate::progress::Progress;
use crate::read::archive::Archive;
use crate::read::picture::{self, Manifest};
use crate::read::table::{ReadOptions, Table, TableReader};
use crate::read::{Source, idx};
use crate::schema::{Preprocessing, Schema};

/// The memory that the pictures of one batch take.
const BATCH_BYTES: usize = 4_000_000;

/// Where a sample came from.
pub enum Input<'a> {
    Row {
        file: &'a str,
        line: u64,
    },
    /// `shown` is where the user knows it to be, which for a picture from a zip is not where `file` is.
    Picture {
        file: &'a Path,
        shown: &'a Path,
    },
    /// A sample of a built-in or of IDX files.
    Named(String),
}

/// Some samples, ready for a model.
pub struct Batch<'a> {
    pub samples: &'a Samples,
    /// Those that are wanted, in order.
    pub wanted: Vec<u32>,
    /// For each sample, where it came from and its cells of the columns that were to be kept.
    pub describe: &'a (dyn Fn(u32) -> (Input<'a>, Vec<String>) + Sync),
}

impl<'a> Batch<'a> {
    fn of_all(samples: &'a Samples, describe: &'a (dyn Fn(u32) -> (Input<'a>, Vec<String>) + Sync)) -> Self {
        Self { samples, wanted: (0..samples.count() as u32).collect(), describe }
    }
}

/// Reads sources and hands their samples to `visit`.
pub struct BatchReader<'a, V> {
    schema: &'a Arc<Schema>,
    provenance: &'a Provenance,
    /// Only its way of reading counts, not its source.
    spec: &'a DataSpec,
    kept: &'a [String],
    progress: &'a Progress,
    visit: V,
    /// Made when the first picture comes, since it may load a network.
    encoder: Option<PictureEncoder>,
    /// Pictures that wait for their batch to fill: each file, the path it is shown as, and its kept cells.
    waiting: Vec<(PathBuf, PathBuf, Vec<String>)>,
    notes: Vec<Note>,
}

impl<'a, E: From<Error>, V: FnMut(Batch) -> Result<(), E>> BatchReader<'a, V> {
    pub fn new(
        (schema, provenance): (&'a Arc<Schema>, &'a Provenance),
        spec: &'a DataSpec,
        kept: &'a [String],
        progress: &'a Progress,
        visit: V,
    ) -> Self {
        Self {
            schema,
            provenance,
            spec,
            kept,
            progress,
            visit,
            encoder: None,
            waiting: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Hands over what is still waiting, and gives the notes on all that was read.
    pub fn finish(mut self) -> Result<Vec<Note>, E> {
        self.flush()?;
        Ok(self.notes)
    }

    pub fn read(&mut self, source: &Source) -> Result<(), E> {
        let path = match source {
            Source::Stdin => return self.read_stream("stdin", std::io::stdin()),
            Source::Path(path) if !idx::is_idx(path) => path,
            _ => return self.read_part(source, Selection::All),
        };
        let unpacked =
            Archive::of_pictures(path)?.map(|archive| archive.unpack(path, self.progress)).transpose()?;
        if unpacked.is_none() && !path.is_dir() && !picture::is_picture(path) {
            return self.read_table(TableReader::of(source, self.options())?, files::folder_of(path));
        }
        self.check_has_no_columns(source)?;
        if self.schema.table().is_some() {
            return Err(Error::Input(format!(
                "{source} is not a table, and the model reads tables; give a CSV file"
            ))
            .into());
        }
        let (root, mut notes) = (unpacked.as_ref().unwrap_or(path), Vec::new());
        picture::walk(root, &mut notes).try_for_each(|file| {
            let inner = file.strip_prefix(root).ok().filter(|_| unpacked.is_some());
            let shown = inner.map_or_else(|| file.clone(), |inner| path.join(inner));
            self.add_picture(file, shown, Vec::new())
        })?;
        self.notes.extend(notes);
        Ok(())
    }

    pub fn read_stream(&mut self, name: &str, table: impl Read + Send + 'static) -> Result<(), E> {
        self.read_table(TableReader::of_stream(name, table, self.options())?, Path::new("."))
    }

    fn options(&self) -> ReadOptions {
        ReadOptions {
            dialect: self.spec.dialect.clone(),
            template: self.schema.template(),
            verbatim: self.kept.to_vec(),
            keeps_empty_rows: self.schema.table().is_some(),
            labels: Vec::new(),
        }
    }

    fn check_has_no_columns(&self, source: &Source) -> Result<()> {
        if let Some(name) = self.kept.first() {
            refuse!(Remedy::LeaveOut(Setting::Keep) => "{source} is read as pictures here, so there is no column \"{name}\" to keep");
        }
        Ok(())
    }

    /// Reads the source whole, as telling its parts apart takes. So must built-ins and IDX files be read.
    pub fn read_part(&mut self, source: &Source, selection: Selection) -> Result<(), E> {
        self.flush()?;
        let mut spec = DataSpec { source: source.clone(), ..self.spec.clone() };
        spec.columns.verbatim = self.kept.to_vec();
        let data = load_for_model(&spec, self.schema, self.provenance, Some(selection), self.progress)?;
        let (samples, mut wanted) = (&*data.samples, data.test);
        wanted.sort_unstable();
        match &samples.origin {
            Origin::Rows(tables) => tables.iter().try_for_each(|table| table.columns(self.kept).map(drop))?,
            _ => self.check_has_no_columns(source)?,
        }
        let describe = |sample| match (samples.table_row(sample), samples.path(sample)) {
            (Some((table, row)), _) => {
                let kept = table.columns(self.kept).unwrap_or_default();
                let cells = kept.into_iter().map(|column| table.text(row, column).into_owned()).collect();
                let is_file = !matches!(source, Source::Builtin(_));
                let row = Input::Row { file: &table.name, line: table.line(row) };
                (if is_file { row } else { Input::Named(samples.name(sample)) }, cells)
            }
            (_, Some(file)) => (Input::Picture { file, shown: file }, Vec::new()),
            _ => (Input::Named(samples.name(sample)), Vec::new()),
        };
        self.notes
            .extend(data.notes.iter().filter(|note| matches!(note, Note::UnreadablePictures(_))).cloned());
        (self.visit)(Batch { samples, wanted, describe: &describe })
    }

    fn read_table(&mut self, mut reader: TableReader, folder: &Path) -> Result<(), E> {
        let encoder = self.schema.table().map(TableEncoder::new);
        let (mut stats, mut manifest) = (ImputationStats::default(), None);
        while let parts = reader.next_parts()?
            && !parts.is_empty()
        {
            for part in parts.into_iter().filter(|part| part.rows() > 0) {
                let kept = part.columns(self.kept)?;
                let cells = |table: &Table, row: usize| {
                    kept.iter().map(|&column| table.text(row, column).into_owned()).collect()
                };
                if let Some(encoder) = &encoder {
                    let (samples, found) = encoder.encode(vec![part])?;
                    found.check_units()?;
                    stats.merge(found);
                    let describe = |sample| {
                        let (table, row) = samples.table_row(sample).expect("the samples are rows");
                        (Input::Row { file: &table.name, line: table.line(row) }, cells(table, row))
                    };
                    (self.visit)(Batch::of_all(&samples, &describe))?;
                    continue;
                }
                manifest = manifest.or_else(|| Manifest::recognise(&part, folder, &[]));
                let Some(manifest) = &manifest else {
                    return Err(Error::Input(format!(
                        "{} is a table with no picture paths, but the model reads pictures",
                        part.name
                    ))
                    .into());
                };
                for row in 0..part.rows() {
                    let path = manifest.path(&part, row);
                    self.add_picture(path.clone(), path, cells(&part, row))?;
                }
            }
        }
        self.notes.extend(reader.notes().into_iter().chain(stats.notes()));
        Ok(())
    }

    fn add_picture(&mut self, file: PathBuf, shown: PathBuf, kept: Vec<String>) -> Result<(), E> {
        self.waiting.push((file, shown, kept));
        let is_full = self.waiting.len() >= (BATCH_BYTES / self.schema.features()).clamp(2, 256);
        if is_full { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), E> {
        let Preprocessing::Pictures { format, scaling, .. } = &self.schema.preprocessing else {
            return Ok(());
        };
        let mut waiting = std::mem::take(&mut self.waiting);
        let files: Vec<PathBuf> = waiting.iter().map(|(file, ..)| file.clone()).collect();
        let encoder = match &mut self.encoder {
            _ if files.is_empty() => return Ok(()),
            Some(encoder) => encoder,
            none => none.insert(PictureEncoder::new(
                format,
                self.spec.pictures.weights.as_deref().into(),
                self.progress,
            )?),
        };
        self.progress.end();
        let read = encoder.read(&files, &Progress::default())?;
        let failures = read.failures.iter().map(|(index, why)| (waiting[*index].1.clone(), why.clone()));
        self.notes.extend((!read.failures.is_empty()).then(|| Note::UnreadablePictures(failures.collect())));
        retain(&mut waiting, &read.kept(files.len()));
        let samples =
            Samples::new(read.values, Transform::Scale(scaling.clone()), Origin::Packed { second: 0 });
        let describe = |sample: u32| {
            let (file, shown, kept) = &waiting[sample as usize];
            (Input::Picture { file, shown }, kept.clone())
        };
        (self.visit)(Batch::of_all(&samples, &describe))
    }
}

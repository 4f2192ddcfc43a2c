//! `perceptui predict`: CSV on stdout, a part of the input at a time.

use std::io::{self, StdoutLock};
use std::path::{Path, PathBuf};

use anyhow::Result;
use perceptui::Error;
use perceptui::data::picture::manifest::Manifest;
use perceptui::data::picture::{self, Decoder};
use perceptui::data::table::{ImputationStats, Table, TableReader};
use perceptui::data::{self, Origin, Preprocessing, Progress, Samples, Selection, Source, idx};
use perceptui::model::{Inputs, ModelKind, cost};
use perceptui::store::Model;
use perceptui::text::{counted, escape_formula};

use super::{args, output, watch};

/// The memory that the pictures of one part take.
const PART_BYTES: usize = 4_000_000;

struct Predictor<'a> {
    args: &'a args::Predict,
    model: &'a Model,
    /// Made when the first picture comes, since it may load a network.
    decoder: Option<Decoder>,
    /// Pictures that wait for their part to fill, each with its kept cells.
    waiting: Vec<(PathBuf, Vec<String>)>,
    csv: csv::Writer<StdoutLock<'static>>,
    written: usize,
    skipped: usize,
}

fn refusal(message: String) -> anyhow::Error {
    Error::Input(message).into()
}

pub fn run(args: &args::Predict) -> Result<()> {
    let model = &super::open_model(&args.model)?;
    if args.probabilities && model.network.kind == ModelKind::Perceptron {
        return Err(refusal(
            "a perceptron has no probabilities; leave out --probabilities, or train --model logistic".into(),
        ));
    }
    let sources =
        args.inputs.iter().map(|input| Source::named(input)).collect::<perceptui::Result<Vec<_>>>()?;
    let csv = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(io::stdout().lock());
    let mut predictor =
        Predictor { args, model, decoder: None, waiting: Vec::new(), csv, written: 0, skipped: 0 };
    for (source, input) in sources.iter().zip(&args.inputs) {
        predictor.read(source, input)?;
    }
    predictor.flush_pictures()?;
    predictor.csv.flush()?;
    match (predictor.written, predictor.skipped) {
        (0, _) => {
            return Err(refusal("there was nothing to predict: no picture or row could be read".into()));
        }
        (_, 0) => {}
        (_, skipped) => output::note(format!("skipped {}", counted(skipped, "picture"))),
    }
    Ok(())
}

impl Predictor<'_> {
    fn read(&mut self, source: &Source, input: &Path) -> Result<()> {
        let dialect = self.args.read.dialect();
        let is_table = matches!(source, Source::Stdin)
            || (input.exists() && !input.is_dir() && !picture::is_picture(input) && !idx::is_idx(input));
        if !is_table && !self.args.keep.is_empty() {
            return Err(refusal(format!("{source} has no columns for --keep; leave it out")));
        }
        match source {
            Source::Stdin => {
                self.table(TableReader::new("stdin", Box::new(io::stdin()), &dialect)?, Path::new("."))
            }
            Source::Path(path) if is_table => {
                self.table(TableReader::of(source, &dialect)?, perceptui::files::folder_of(path))
            }
            Source::Path(_) if matches!(self.model.preprocessing, Preprocessing::Table(_)) => {
                Err(refusal(format!("{source} is not a table, and the model reads tables; give a CSV file")))
            }
            Source::Path(path) if !idx::is_idx(path) => {
                let mut notes = Vec::new();
                picture::folder::walk(path, &mut notes)
                    .try_for_each(|picture| self.add_picture(picture, Vec::new()))?;
                output::notes(notes);
                Ok(())
            }
            _ => self.packed(input),
        }
    }

    /// A built-in or IDX files, which can only be read whole.
    fn packed(&mut self, input: &Path) -> Result<()> {
        self.flush_pictures()?;
        let spec = self.args.read.spec(input)?;
        let data =
            data::load_for_model(&spec, self.model.known(), Some(Selection::All), &Progress::default())?;
        self.write(&*data.samples, data.samples.count(), |row| (data.samples.name(row as u32), Vec::new()))
    }

    fn table(&mut self, mut reader: TableReader, folder: &Path) -> Result<()> {
        let kept = self.args.keep.iter().map(|name| reader.column(name, "--keep"));
        let kept = kept.collect::<perceptui::Result<Vec<_>>>()?;
        for &column in &kept {
            reader.keep_verbatim(column);
        }
        let cells = |table: &Table, row: usize| {
            kept.iter().map(|&column| table.text(row, column).into_owned()).collect()
        };
        let (mut oddities, mut manifest) = (ImputationStats::default(), None);
        while let parts = reader.next_parts()?
            && !parts.is_empty()
        {
            for part in parts.iter().filter(|part| part.rows() > 0) {
                if let Preprocessing::Table(encoding) = &self.model.preprocessing {
                    encoding.check_fits(part, &self.model.classes)?;
                    let (inputs, found) = encoding.encode(std::slice::from_ref(part))?;
                    oddities.merge(found);
                    let file =
                        if self.args.inputs.len() > 1 { format!("{}:", part.name) } else { String::new() };
                    self.write(&inputs, part.rows(), |row| {
                        (format!("{file}{}", part.line(row)), cells(part, row))
                    })?;
                    continue;
                }
                manifest = manifest.or_else(|| Manifest::recognise(part, folder, &[]));
                let Some(manifest) = &manifest else {
                    return Err(refusal(format!(
                        "{} is a table with no picture paths, but the model reads pictures",
                        part.name
                    )));
                };
                (0..part.rows())
                    .try_for_each(|row| self.add_picture(manifest.path(part, row), cells(part, row)))?;
            }
        }
        output::notes(reader.notes().into_iter().chain(oddities.notes()));
        Ok(())
    }

    fn add_picture(&mut self, path: PathBuf, kept: Vec<String>) -> Result<()> {
        self.waiting.push((path, kept));
        let is_full = self.waiting.len() >= (PART_BYTES / self.model.network.inputs()).clamp(2, 256);
        if is_full { self.flush_pictures() } else { Ok(()) }
    }

    fn flush_pictures(&mut self) -> Result<()> {
        let Preprocessing::Pictures { format, scaling } = &self.model.preprocessing else { return Ok(()) };
        let (paths, kept): (Vec<PathBuf>, Vec<Vec<String>>) =
            std::mem::take(&mut self.waiting).into_iter().unzip();
        let decoder = match &mut self.decoder {
            _ if paths.is_empty() => return Ok(()),
            Some(decoder) => decoder,
            none => none.insert(watch::with_bar(|progress| {
                Decoder::new(format, self.args.read.weights.as_deref(), progress)
            })?),
        };
        let read = decoder.read(&paths, &Progress::default())?;
        output::notes(
            read.failures.iter().map(|(index, why)| format!("skipped {} ({why})", paths[*index].display())),
        );
        self.skipped += read.failures.len();
        let places: Vec<usize> = (0..)
            .zip(read.kept(paths.len()))
            .filter(|(_, is_kept)| *is_kept)
            .map(|(place, _)| place)
            .collect();
        let samples =
            Samples { values: read.values, scaling: scaling.clone(), origin: Origin::Packed { second: 0 } };
        self.write(&samples, places.len(), |row| (name_of(&paths[places[row]]), kept[places[row]].clone()))?;
        Ok(self.csv.flush()?)
    }

    /// `describe` gives each row's name and its kept cells.
    fn write(
        &mut self,
        inputs: &dyn Inputs,
        count: usize,
        describe: impl Fn(usize) -> (String, Vec<String>),
    ) -> Result<()> {
        let (Model { network, classes, .. }, wants_all) = (self.model, self.args.probabilities);
        if self.written == 0 && count > 0 {
            let each = classes.iter().filter(|_| wants_all).map(|class| format!("probability_{class}"));
            let header = ["input", "predicted", "probability"]
                .map(String::from)
                .into_iter()
                .chain(self.args.keep.clone())
                .chain(each);
            self.csv.write_record(header.map(|name| escape_formula(&name).into_owned()))?;
        }
        let answer = |scores: &[f32]| {
            let prediction = cost::prediction(network.kind, scores);
            let probability =
                (network.kind != ModelKind::Perceptron).then(|| format!("{:.6}", prediction.confidence));
            let all: Vec<String> = if wants_all {
                cost::probabilities(scores).map(|each| format!("{each:.6}")).collect()
            } else {
                Vec::new()
            };
            (prediction.class as usize, probability.unwrap_or_default(), all)
        };
        let classes: Vec<_> = classes.iter().map(|class| escape_formula(class)).collect();
        let rows: Vec<u32> = (0..count as u32).collect();
        for (row, (class, probability, all)) in
            network.map_scores(inputs, &rows, answer).into_iter().enumerate()
        {
            let (name, kept) = describe(row);
            for cell in [&escape_formula(&name), &classes[class], &probability.into()]
                .into_iter()
                .cloned()
                .chain(kept.iter().map(|cell| escape_formula(cell)))
            {
                self.csv.write_field(cell.as_bytes())?;
            }
            self.csv.write_record(all)?;
        }
        self.written += count;
        Ok(())
    }
}

/// `./` in front keeps a path that looks like a formula both a path and plain text.
fn name_of(path: &Path) -> String {
    let name = path.to_string_lossy();
    if name.starts_with(['=', '+', '-', '@']) { format!("./{name}") } else { name.into_owned() }
}

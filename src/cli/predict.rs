//! `perceptui predict`: CSV on stdout, a part of the input at a time.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use perceptui::Error;
use perceptui::model::{Label, Loss, Prediction, probabilities};
use perceptui::pipeline::{Batch, BatchReader, Input};
use perceptui::read::Source;
use perceptui::store::ModelFile;
use perceptui::store::sorting::SortedFolder;
use perceptui::text::{counted, escape_formula, grouped, significant};
use rayon::prelude::*;

use super::{args, model, output, watch};
use crate::wording;

/// The rows that one thread turns into text at a time.
const PART_ROWS: usize = 2048;
const REASONS: [&str; 2] = ["unsure", "unfamiliar"];

/// What comes of some samples.
#[derive(Default)]
struct Part {
    csv: Vec<u8>,
    /// How many were set aside for each of [`REASONS`].
    set_aside: [usize; 2],
    /// Each picture to copy, with its place among the classes and then the reasons.
    copies: Vec<(PathBuf, usize)>,
}

/// A probability as `{:.6}` writes it, in a third of the time.
struct Millionths(f32);

impl std::fmt::Display for Millionths {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (f64::from(self.0) * 1e6).round_ties_even() {
            count @ 0.0..1e6 => write!(out, "0.{:06}", count as u32),
            _ => write!(out, "{:.6}", self.0),
        }
    }
}

pub fn run(args: &args::Predict) -> Result<()> {
    crate::allocator::keep_freed_memory();
    let mut model = model::open(&args.model)?;
    model::apply_threshold(&mut model, &args.threshold)?;
    let sources =
        args.inputs.iter().map(|input| Source::named(input)).collect::<perceptui::Result<Vec<_>>>()?;
    let (model, spec) = (&model, args.read.spec(Source::default()));
    check_flags(args, model)?;
    let names = model.schema.classes().iter().map(String::as_str).chain(REASONS);
    let folder = args.copy_to.as_deref().map(|path| SortedFolder::new(path, names)).transpose()?;
    let (mut written, mut all) = (0, Part::default());
    let notes = watch::with_bar(|progress| {
        let write = |batch: Batch| -> Result<()> {
            let mut out = io::stdout().lock();
            let parts: Vec<_> = batch
                .wanted
                .par_chunks(PART_ROWS)
                .map(|samples| rows(args, model, &batch, samples))
                .collect();
            for part in parts {
                let part = part?;
                let header = if written == 0 { header(args, model)? } else { Vec::new() };
                written += 1;
                let printed = out.write_all(&header).and_then(|()| out.write_all(&part.csv));
                // The copies are still wanted when nobody reads on, as after `| head`.
                printed.or_else(|cause| {
                    if folder.is_some() && cause.kind() == io::ErrorKind::BrokenPipe {
                        Ok(())
                    } else {
                        Err(cause)
                    }
                })?;
                all.set_aside = [0, 1].map(|reason| all.set_aside[reason] + part.set_aside[reason]);
                all.copies.extend(part.copies);
            }
            Ok(())
        };
        let mut reader =
            BatchReader::new((&model.schema, &model.provenance), &spec, &args.keep, progress, write);
        for source in &sources {
            match args.split {
                Some(selection) => reader.read_part(source, selection),
                None => reader.read(source),
            }?;
        }
        reader.finish()
    })?;
    output::notes(wording::notes(&notes));
    output::notes(wording::threshold(&model.network, model.schema.classes()));
    if written == 0 {
        return Err(
            Error::Input("there was nothing to predict: no picture or row could be read".into()).into()
        );
    }
    if args.min_probability.is_some() {
        let [unsure, unfamiliar] = all.set_aside.map(grouped);
        output::note(match (&model.familiarity, model.schema.picture_format()) {
            (Some(_), _) => format!("set aside {unsure} as unsure and {unfamiliar} as unfamiliar"),
            (_, Some(_)) => format!(
                "set aside {unsure} as unsure; to find unfamiliar pictures too, train again with --features mobilenet"
            ),
            _ => format!("set aside {unsure} as unsure"),
        });
    }
    // Only now, since the folder may lie inside one that was being read.
    if let Some(folder) = folder {
        let copied = watch::with_bar(|progress| folder.copy(&all.copies, progress))?;
        let known = all.copies.len() - copied;
        let rest = if known > 0 { format!("; it had {} already", grouped(known)) } else { String::new() };
        output::note(format!("copied {} into {}{rest}", counted(copied, "picture"), folder.path.display()));
    }
    Ok(())
}

fn check_flags(args: &args::Predict, model: &ModelFile) -> Result<(), Error> {
    let flag =
        [(args.probabilities, "--probabilities"), (args.min_probability.is_some(), "--min-probability")]
            .into_iter()
            .find_map(|(is_given, flag)| is_given.then_some(flag));
    Err(Error::Input(match (flag, model.network.loss) {
        (Some(flag), Loss::Perceptron) => {
            format!("a perceptron has no probabilities; leave out {flag}, or train --model logistic")
        }
        (Some(flag), Loss::SquaredError { .. }) => {
            format!("this model predicts amounts, which have no probabilities; leave out {flag}")
        }
        _ if args.copy_to.is_some() && model.schema.table().is_some() => {
            "this model reads tables, so there are no pictures to copy; leave out --copy-to".into()
        }
        _ => return Ok(()),
    }))
}

fn header(args: &args::Predict, model: &ModelFile) -> Result<Vec<u8>> {
    let classes = model.schema.classes();
    let own = ["input", "predicted", "probability"].into_iter().take(if classes.is_empty() { 2 } else { 3 });
    let each = classes.iter().filter(|_| args.probabilities).map(|class| format!("probability_{class}"));
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(
        own.chain(args.min_probability.map(|_| "reason"))
            .map(String::from)
            .chain(args.keep.clone())
            .chain(each)
            .map(|name| escape_formula(&name).into_owned()),
    )?;
    Ok(csv.into_inner()?)
}

fn rows(args: &args::Predict, model: &ModelFile, batch: &Batch, samples: &[u32]) -> Result<Part> {
    let (network, classes, mut part) = (&model.network, model.schema.classes(), Part::default());
    let (mut csv, mut cell) = (csv::Writer::from_writer(Vec::new()), String::new());
    let mut number = |csv: &mut csv::Writer<_>, text: std::fmt::Arguments| {
        cell.clear();
        let _ = cell.write_fmt(text);
        csv.write_field(&cell)
    };
    let answer = |scores: &[f32]| {
        (
            network.predict(scores),
            if args.probabilities { probabilities(scores).collect() } else { Vec::new() },
        )
    };
    let reason = |sample: u32, prediction: Prediction| {
        let is_unsure = f64::from(prediction.confidence) < args.min_probability?;
        let is_unfamiliar =
            model.familiarity.as_ref().is_some_and(|known| !known.knows(batch.samples, sample));
        [is_unsure, is_unfamiliar].iter().rposition(|&is_so| is_so)
    };
    for (&sample, (prediction, all)) in samples.iter().zip(network.map_scores(batch.samples, samples, answer))
    {
        let ((input, kept), reason) = ((batch.describe)(sample), reason(sample, prediction));
        match (&input, prediction.label) {
            _ if args.copy_to.is_none() => {}
            (Input::Picture { file, .. }, Label::Class(class)) => {
                part.copies
                    .push((file.into(), reason.map_or(class as usize, |reason| classes.len() + reason)));
            }
            _ => {
                return Err(
                    Error::Input("these pictures are not files to copy; leave out --copy-to".into()).into()
                );
            }
        }
        match input {
            Input::Row { line, .. } if args.inputs.len() == 1 => number(&mut csv, format_args!("{line}")),
            other => csv.write_field(&*escape_formula(&name(other))),
        }?;
        match prediction.label {
            // More than the network's own seven digits, for amounts that lie far from zero.
            Label::Value(value) => csv.write_field(significant(value, 10))?,
            Label::Class(class) => {
                csv.write_field(&*escape_formula(if reason.is_some() {
                    ""
                } else {
                    &classes[class as usize]
                }))?;
                match network.loss {
                    Loss::Perceptron => csv.write_field(""),
                    _ => number(&mut csv, format_args!("{}", Millionths(prediction.confidence))),
                }?;
            }
        }
        if args.min_probability.is_some() {
            reason.into_iter().for_each(|reason| part.set_aside[reason] += 1);
            csv.write_field(reason.map_or("", |reason| REASONS[reason]))?;
        }
        kept.iter().try_for_each(|cell| csv.write_field(&*escape_formula(cell)))?;
        all.iter().try_for_each(|share| number(&mut csv, format_args!("{}", Millionths(*share))))?;
        csv.write_record(None::<&[u8]>)?;
    }
    Ok(Part { csv: csv.into_inner()?, ..part })
}

fn name(input: Input) -> String {
    match input {
        Input::Row { file, line } => format!("{file}:{line}"),
        Input::Named(name) => name,
        // `./` in front keeps a path that looks like a formula both a path and plain text.
        Input::Picture { shown, .. } if shown.to_string_lossy().starts_with(['=', '+', '-', '@']) => {
            format!("./{}", shown.display())
        }
        Input::Picture { shown, .. } => shown.display().to_string(),
    }
}

//! `perceptui predict`: CSV on stdout, a part of the input at a time.

use std::fmt::Write as _;
use std::io::{self, Write};

use anyhow::Result;
use perceptui::Error;
use perceptui::model::{Label, Loss, probabilities};
use perceptui::pipeline::{Batch, BatchReader, Input};
use perceptui::read::Source;
use perceptui::store::ModelFile;
use perceptui::text::{escape_formula, significant};
use rayon::prelude::*;

use super::{args, eval, output, watch};
use crate::wording;

/// The rows that one thread turns into text at a time.
const PART_ROWS: usize = 2048;

pub fn run(args: &args::Predict) -> Result<()> {
    let model = &eval::open_model(&args.model)?;
    let lacking = match model.network.loss {
        Loss::Perceptron => {
            Some("a perceptron has no probabilities; leave out --probabilities, or train --model logistic")
        }
        Loss::SquaredError { .. } => {
            Some("this model predicts amounts, which have no probabilities; leave out --probabilities")
        }
        Loss::CrossEntropy => None,
    };
    if let Some(problem) = lacking.filter(|_| args.probabilities) {
        return Err(Error::Input(problem.into()).into());
    }
    let sources =
        args.inputs.iter().map(|input| Source::named(input)).collect::<perceptui::Result<Vec<_>>>()?;
    let (spec, mut written) = (args.read.spec(Source::default()), 0);
    let notes = watch::with_bar(|progress| {
        let write = |batch: Batch| -> Result<()> {
            let (all, mut out): (Vec<u32>, _) =
                ((0..batch.samples.count() as u32).collect(), io::stdout().lock());
            if written == 0 && !all.is_empty() {
                out.write_all(&header(args, model)?)?;
            }
            written += all.len();
            let parts: Vec<_> =
                all.par_chunks(PART_ROWS).map(|samples| rows(args, model, &batch, samples)).collect();
            parts.into_iter().try_for_each(|part| Ok(out.write_all(&part?)?))
        };
        let mut reader =
            BatchReader::new((&model.schema, &model.provenance), &spec, &args.keep, progress, write);
        sources.iter().try_for_each(|source| reader.read(source))?;
        reader.finish()
    })?;
    output::notes(wording::notes(&notes));
    if written == 0 {
        return Err(
            Error::Input("there was nothing to predict: no picture or row could be read".into()).into()
        );
    }
    Ok(())
}

fn header(args: &args::Predict, model: &ModelFile) -> Result<Vec<u8>> {
    let classes = model.schema.classes();
    let own = ["input", "predicted", "probability"].into_iter().take(if classes.is_empty() { 2 } else { 3 });
    let each = classes.iter().filter(|_| args.probabilities).map(|class| format!("probability_{class}"));
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(
        own.map(String::from)
            .chain(args.keep.clone())
            .chain(each)
            .map(|name| escape_formula(&name).into_owned()),
    )?;
    Ok(csv.into_inner()?)
}

fn rows(
    args: &args::Predict,
    ModelFile { network, schema, .. }: &ModelFile,
    batch: &Batch,
    samples: &[u32],
) -> Result<Vec<u8>> {
    let (mut csv, mut cell) = (csv::Writer::from_writer(Vec::new()), String::new());
    let mut number = |csv: &mut csv::Writer<_>, text: std::fmt::Arguments| {
        cell.clear();
        let _ = cell.write_fmt(text);
        csv.write_field(&cell)
    };
    let answer = |scores: &[f32]| {
        (
            network.loss.predict(scores),
            if args.probabilities { probabilities(scores).collect() } else { Vec::new() },
        )
    };
    for (&sample, (prediction, all)) in samples.iter().zip(network.map_scores(batch.samples, samples, answer))
    {
        let (input, kept) = (batch.describe)(sample);
        match input {
            Input::Row { line, .. } if args.inputs.len() == 1 => number(&mut csv, format_args!("{line}")),
            other => csv.write_field(&*escape_formula(&name(other))),
        }?;
        match prediction.label {
            // More than the network's own seven digits, for amounts that lie far from zero.
            Label::Value(value) => csv.write_field(significant(value, 10))?,
            Label::Class(class) => {
                csv.write_field(&*escape_formula(&schema.classes()[class as usize]))?;
                match network.loss {
                    Loss::Perceptron => csv.write_field(""),
                    _ => number(&mut csv, format_args!("{:.6}", prediction.confidence)),
                }?;
            }
        }
        kept.iter().try_for_each(|cell| csv.write_field(&*escape_formula(cell)))?;
        all.iter().try_for_each(|share| number(&mut csv, format_args!("{share:.6}")))?;
        csv.write_record(None::<&[u8]>)?;
    }
    Ok(csv.into_inner()?)
}

fn name(input: Input) -> String {
    match input {
        Input::Row { file, line } => format!("{file}:{line}"),
        Input::Named(name) => name,
        // `./` in front keeps a path that looks like a formula both a path and plain text.
        Input::Picture(path) if path.to_string_lossy().starts_with(['=', '+', '-', '@']) => {
            format!("./{}", path.display())
        }
        Input::Picture(path) => path.display().to_string(),
    }
}

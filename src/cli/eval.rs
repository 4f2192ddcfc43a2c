//! `perceptui eval`: how a saved model does on labelled data.

use std::path::Path;

use anyhow::Result;
use perceptui::dataset::Dataset;
use perceptui::read::Source;
use perceptui::store::ModelFile;
use perceptui::store::runs::Runs;
use perceptui::text::{counted, grouped, percent};
use perceptui::train::{Assessment, ConfusionMatrix, Metrics};
use perceptui::{Error, pipeline};
use serde_json::{Value, json};

use super::{args, output, report, watch};
use crate::wording;

/// More classes than this are listed by their commonest confusions, not as a matrix.
const WIDEST_MATRIX: usize = 20;

/// The model in a file, or else in the saved run of that name.
pub fn open_model(name: &Path) -> perceptui::Result<ModelFile> {
    match Runs::of_user().ok().and_then(|runs| runs.find(name.to_str()?)) {
        Some(run) if !name.is_file() => ModelFile::read(&run),
        _ if name.exists() => ModelFile::read(name),
        _ => {
            let remedy = "`perceptui train --out` writes a model, and `perceptui runs` lists the runs";
            Err(Error::Input(format!(
                "{}: there is no such model file or saved run; {remedy}",
                name.display()
            )))
        }
    }
}

pub fn load(args: &args::ModelAndData) -> Result<(ModelFile, Dataset)> {
    let (model, mut spec) = (open_model(&args.model)?, args.read.spec(Source::named(&args.data)?));
    spec.columns.label.clone_from(&args.label);
    let data = watch::with_bar(|progress| {
        pipeline::load_for_model(&spec, &model.schema, &model.provenance, args.split, progress)
    })?;
    output::notes(wording::notes(&data.notes));
    Ok((model, data))
}

fn json(metrics: &Metrics, data: &Dataset, uncorrected: Option<f64>) -> Value {
    let confusion = metrics.confusion();
    let mut fields = json!({
        "accuracy": confusion.and_then(ConfusionMatrix::accuracy),
        "samples": metrics.samples(),
        "classes": confusion.map(|_| data.classes()),
        "confusion": confusion.map(|all| all.0.outer_iter().map(|row| row.to_vec()).collect::<Vec<_>>()),
        "skipped": data.skipped,
        "duplicates": data.duplicates.len(),
    });
    let amounts = metrics.residuals().map(|sums| {
        [
            ("rmse", sums.rmse()),
            ("mae", sums.mae()),
            ("r2", sums.r2()),
            ("baseline_rmse", sums.baseline_rmse()),
        ]
    });
    let name = if data.is_regression() { "uncorrected_rmse" } else { "uncorrected_accuracy" };
    let more = amounts.into_iter().flatten().chain(uncorrected.map(|score| (name, Some(score))));
    for (name, value) in
        report::class_fields(confusion).into_iter().chain(more.map(|(name, value)| (name, value.into())))
    {
        fields[name] = value;
    }
    fields
}

pub fn run(args: &args::Eval) -> Result<()> {
    let (model, data) = load(&args.inputs)?;
    let metrics = Assessment::of(&model.network, &data, &data.test).metrics;
    let Some(score) = report::score_line(&metrics, &data) else {
        let remedy = "`perceptui predict` and `perceptui review` need no labels";
        return Err(Error::Input(format!("{}: nothing in it has a label; {remedy}", data.spec.source)).into());
    };
    if let unscored @ 1.. = data.test.len() - metrics.samples() {
        output::note(format!("skipped {} with no label", counted(unscored, &data.kind().to_string())));
    }
    let uncorrected = Assessment::uncorrected_score(&model.network, &data);
    if args.json {
        return Ok(output::line(json(&metrics, &data, uncorrected))?);
    }
    output::line(score)?;
    output::lines(uncorrected.map(|before| {
        format!("before your corrections it is {}", wording::score(before, data.is_regression()))
    }))?;
    let (Some(confusion), classes) = (metrics.confusion(), data.classes()) else { return Ok(()) };
    output::lines(
        confusion.balanced_accuracy().map(|balanced| format!("balanced accuracy {}", percent(balanced))),
    )?;
    let mistakes = if classes.len() <= WIDEST_MATRIX {
        (matrix(confusion, classes), 1)
    } else {
        (commonest(confusion, classes), 2)
    };
    for (rows, words) in [(per_class(confusion, classes), 1), mistakes] {
        output::line("")?;
        output::lines(output::table(&rows, words))?;
    }
    Ok(())
}

fn per_class(confusion: &ConfusionMatrix, classes: &[String]) -> Vec<Vec<String>> {
    let share = |share: Option<f64>| share.map_or("-".into(), percent);
    let row = |(class, name): (usize, &String)| {
        vec![
            name.clone(),
            grouped(confusion.support(class)),
            share(confusion.recall(class)),
            share(confusion.precision(class)),
        ]
    };
    let header = ["class", "samples", "recall", "precision"].map(String::from).to_vec();
    [header].into_iter().chain(classes.iter().enumerate().map(row)).collect()
}

fn matrix(confusion: &ConfusionMatrix, classes: &[String]) -> Vec<Vec<String>> {
    let header = ["true \\ predicted".to_owned()].into_iter().chain(classes.iter().cloned()).collect();
    let rows = classes.iter().zip(confusion.0.outer_iter());
    let rows = rows
        .map(|(name, counts)| [name.clone()].into_iter().chain(counts.iter().map(u32::to_string)).collect());
    [header].into_iter().chain(rows).collect()
}

fn commonest(confusion: &ConfusionMatrix, classes: &[String]) -> Vec<Vec<String>> {
    let mut mistakes: Vec<_> = confusion
        .0
        .indexed_iter()
        .filter(|&((truth, answer), &count)| truth != answer && count > 0)
        .collect();
    mistakes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let rows = mistakes.into_iter().take(WIDEST_MATRIX);
    let rows = rows.map(|((truth, answer), count)| {
        vec![classes[truth].clone(), classes[answer].clone(), count.to_string()]
    });
    [["true", "predicted", "commonest mistakes"].map(String::from).to_vec()].into_iter().chain(rows).collect()
}

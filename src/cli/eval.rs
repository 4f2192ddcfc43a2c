//! `perceptui eval`: how a saved model does on labelled data.

use anyhow::Result;
use perceptui::Error;
use perceptui::data::{self, DataSpec, Dataset};
use perceptui::store::Model;
use perceptui::text::{counted, grouped, percent};
use perceptui::train::{ConfusionMatrix, Outcome};
use serde_json::json;

use super::{args, output, report, watch};

/// More classes than this are listed by their commonest confusions, not as a matrix.
const WIDEST_MATRIX: usize = 20;

pub fn load(args: &args::ModelAndData) -> Result<(Model, Dataset)> {
    let model = super::open_model(&args.model)?;
    let spec = DataSpec { label: args.label.clone(), ..args.read.spec(&args.data)? };
    let data = watch::with_bar(|progress| data::load_for_model(&spec, model.known(), args.split, progress))?;
    output::notes(&data.notes);
    Ok((model, data))
}

pub fn run(args: &args::Eval) -> Result<()> {
    let (model, data) = load(&args.inputs)?;
    let data = Dataset { train: Vec::new(), ..data };
    let outcome = Outcome::of(model.network, &data);
    let (confusion, classes) = (&outcome.test.confusion, &data.classes);
    let Some(accuracy) = report::accuracy_line(confusion, classes) else {
        let remedy = "`perceptui predict` and `perceptui review` need no labels";
        return Err(Error::Input(format!(
            "{}: nothing in it is labelled with one of the model's classes; {remedy}",
            data.spec.source
        ))
        .into());
    };
    if let unscored @ 1.. = data.test.len() - confusion.samples() {
        output::note(format!("skipped {} with no label that the model knows", counted(unscored, "sample")));
    }
    if args.json {
        let rows: Vec<Vec<u32>> = confusion.0.outer_iter().map(|row| row.to_vec()).collect();
        let mut fields = json!({
            "accuracy": confusion.accuracy(),
            "samples": confusion.samples(),
            "classes": classes,
            "confusion": rows,
        });
        let uncorrected =
            outcome.uncorrected_accuracy.map(|accuracy| ("uncorrected_accuracy", accuracy.into()));
        for (name, value) in report::confusion_fields(confusion)
            .into_iter()
            .chain([("skipped", data.skipped.into())])
            .chain(uncorrected)
        {
            fields[name] = value;
        }
        return Ok(output::line(fields)?);
    }
    output::line(format!("accuracy {accuracy}"))?;
    output::lines(
        outcome
            .uncorrected_accuracy
            .map(|before| format!("before your corrections it is {}", percent(before))),
    )?;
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

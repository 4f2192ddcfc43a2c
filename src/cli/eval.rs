//! `perceptui eval`: how a saved model does on labelled data.

use anyhow::Result;
use perceptui::Error;
use perceptui::dataset::Dataset;
use perceptui::text::{counted, grouped, percent};
use perceptui::train::{Assessment, ConfusionMatrix, Metrics, Ranking};
use serde_json::{Value, json};

use super::{args, json, model, output, report, summary};
use crate::wording;

/// More classes than this are listed by their commonest confusions, not as a matrix.
const WIDEST_MATRIX: usize = 20;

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
        json::class_fields(confusion).into_iter().chain(more.map(|(name, value)| (name, value.into())))
    {
        fields[name] = value;
    }
    fields
}

pub fn run(args: &args::Eval) -> Result<()> {
    args.report.as_deref().map(report::check_destination).transpose()?;
    let mut model = model::open(&args.inputs.model)?;
    let data = model::load_data(&model, &args.inputs, args.inputs.split)?;
    model.positive = model.positive.or_else(|| data.positive());
    model::apply_threshold(&mut model, &args.threshold)?;
    output::notes(wording::notes(&data.notes));
    let assessment = Assessment::of(&model.network, &data, &data.test);
    let Assessment { metrics, predictions } = &assessment;
    let ranking =
        model.positive.map(|positive| Ranking::of(positive, predictions, &data.test, &data.targets));
    let Some(score) = summary::score_line(metrics, &data) else {
        let remedy = "`perceptui predict` and `perceptui review` need no labels";
        return Err(Error::Input(format!("{}: nothing in it has a label; {remedy}", data.spec.source)).into());
    };
    if let unscored @ 1.. = data.test.len() - metrics.samples() {
        output::note(format!("skipped {} with no label", counted(unscored, &data.kind().to_string())));
    }
    let uncorrected = Assessment::uncorrected_score(&model.network, &data);
    if let Some(path) = &args.report {
        report::write(
            path,
            &report::Subject {
                model: &model,
                data: &data,
                assessment: &assessment,
                ranking: ranking.as_ref(),
            },
        )?;
        output::note(format!("wrote {}", path.display()));
    }
    if args.json {
        let mut fields = json(metrics, &data, uncorrected);
        json::add_ranking(&mut fields, ranking.as_ref(), &model.network, &data);
        return Ok(output::line(fields)?);
    }
    output::lines(wording::threshold(&model.network, data.classes()))?;
    output::line(score)?;
    output::lines(uncorrected.map(|before| {
        format!("before your corrections it is {}", wording::score(before, data.is_regression()))
    }))?;
    let (Some(confusion), classes) = (metrics.confusion(), data.classes()) else { return Ok(()) };
    output::lines(
        confusion.balanced_accuracy().map(|balanced| format!("balanced accuracy {}", percent(balanced))),
    )?;
    output::lines(ranking.and_then(|ranking| summary::ranking_line(&ranking, classes)))?;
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
    let rows = confusion.commonest_mistakes(WIDEST_MATRIX).into_iter().map(|((truth, answer), count)| {
        vec![classes[truth].clone(), classes[answer].clone(), count.to_string()]
    });
    [["true", "predicted", "commonest mistakes"].map(String::from).to_vec()].into_iter().chain(rows).collect()
}

//! The page's charts: ranking, residuals, importance and learning.

use std::ops::Range;

use anyhow::Result;
use maud::{Markup, html};
use perceptui::explain::Importance;
use perceptui::ladder;
use perceptui::text::{counted, significant};
use perceptui::train::{Curves, Ranking};

use super::plot::{Axis, BLUE, GREY, Mark, ORANGE, Series, bars, card, plot};
use super::subject::Subject;
use crate::wording;

const MOST_BARS: usize = 14;

pub fn all(subject: &Subject, importance: Option<&Importance>) -> Result<Markup> {
    let ranking = subject.ranking.filter(|ranking| ranking.totals().is_some());
    let charts = [
        ranking.map(|ranking| ranking_curves(subject, ranking)),
        subject.data.is_regression().then(|| residuals(subject)),
        importance.map(columns),
        (subject.model.history.train.error.points().len() > 1).then(|| learning(subject)),
    ];
    let charts = charts.into_iter().flatten().collect::<Result<Vec<_>>>()?;
    Ok(html! { @for chart in charts { (chart) } })
}

fn series(
    name: &str,
    mark: Mark,
    colour: plotters::style::RGBColor,
    points: impl IntoIterator<Item = [f64; 2]>,
) -> Series {
    Series { name: name.into(), mark, colour, points: points.into_iter().collect() }
}

fn percent(share: f64) -> String {
    format!("{}%", significant(100.0 * share, 4))
}

fn number(value: f64) -> String {
    significant(value, 8)
}

fn share_axis(name: &str) -> Axis<'_> {
    Axis { name, range: 0.0..1.0, format: percent }
}

/// Round numbers on either side of the values.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let step = ladder::round_up((high - low).max(1e-6 * high.abs()).max(1e-30) / 20.0);
    (low / step).floor() * step..((high / step).floor() + 1.0) * step
}

fn ranking_curves(Subject { data, assessment, .. }: &Subject, ranking: &Ranking) -> Result<Markup> {
    let (positive, prevalence) = (ranking.positive as usize, ranking.prevalence().unwrap_or_default());
    let (class, confusion) = (&data.classes()[positive], assessment.metrics.confusion());
    let now = confusion.and_then(|all| {
        Some([all.recall(positive)?, all.precision(positive)?, 1.0 - all.recall(1 - positive)?])
    });
    let marker = |at: Option<[f64; 2]>| series("at its threshold", Mark::Marker, ORANGE, at);
    let start = ranking.precision_recall().next().map(|[_, precision]| [0.0, precision]);
    let precision_recall = [
        series("the model", Mark::Line, BLUE, start.into_iter().chain(ranking.precision_recall())),
        marker(now.map(|[recall, precision, _]| [recall, precision])),
        series("guessing", Mark::Dashes, GREY, [[0.0, prevalence], [1.0, prevalence]]),
    ];
    let roc = [
        series("the model", Mark::Line, BLUE, [[0.0; 2]].into_iter().chain(ranking.roc())),
        marker(now.map(|[recall, _, false_rate]| [false_rate, recall])),
        series("guessing", Mark::Dashes, GREY, [[0.0; 2], [1.0; 2]]),
    ];
    Ok(html! {
        (card(
            "Precision and recall",
            &format!("A lower threshold finds more of \"{class}\", and is wrong more often when it says so."),
            false,
            &plot([share_axis("recall"), share_axis("precision")], &precision_recall)?,
        ))
        (card(
            "ROC curve",
            &format!("How much of \"{class}\" each threshold finds, against its false alarms."),
            false,
            &plot([share_axis("false positive rate"), share_axis("true positive rate")], &roc)?,
        ))
    })
}

fn residuals(subject: &Subject) -> Result<Markup> {
    let pairs: Vec<[f64; 2]> = subject
        .scored()
        .filter_map(|(_, prediction, truth)| Some([truth.value()?, prediction.label.value()?]))
        .collect();
    let (label, range) =
        (subject.data.label_name().unwrap_or_default(), span(pairs.iter().flatten().copied()));
    let errors = || pairs.iter().map(|[truth, predicted]| predicted - truth);
    let largest = errors().map(f64::abs).fold(1e-30, f64::max);
    let width = ladder::round_up(largest / (pairs.len() as f64).sqrt().clamp(4.0, 30.0));
    let side = (largest / width) as usize + 1;
    // The last point only ends the last bar.
    let mut counts: Vec<[f64; 2]> =
        (0..=2 * side).map(|bin| [(bin as f64 - side as f64) * width, 0.0]).collect();
    errors().for_each(|error| counts[(error / width + side as f64) as usize][1] += 1.0);
    let (names, edge) = (["true", "predicted"].map(|side| format!("{side} {label}")), side as f64 * width);
    let axis = |name, range| Axis { name, range, format: number };
    let heights = 0.0..span(counts.iter().map(|bin| bin[1])).end.max(6.0);
    Ok(html! {
        (card(
            "Predicted against true",
            "Each point is a row. The nearer to the line, the smaller its error.",
            false,
            &plot(
                [axis(&names[0], range.clone()), axis(&names[1], range.clone())],
                &[
                    series("", Mark::Dots, BLUE, pairs.iter().copied()),
                    series("a perfect fit", Mark::Dashes, ORANGE, [[range.start; 2], [range.end; 2]]),
                ],
            )?,
        ))
        (card(
            "Residuals",
            "How many rows have an error of each size.",
            false,
            &plot(
                [axis("predicted minus true", -edge..edge), axis("rows", heights)],
                &[series("", Mark::Bars, BLUE, counts)],
            )?,
        ))
    })
}

fn columns(Importance { columns, .. }: &Importance) -> Result<Markup> {
    let shown: Vec<_> = columns
        .iter()
        .take(MOST_BARS)
        .map(|each| (&*each.name, each.importance, wording::importance(each.importance)))
        .collect();
    let rest = match columns.len() - shown.len() {
        0 => String::new(),
        more => format!(" Not shown: {}.", counted(more, "lesser column")),
    };
    Ok(card("Which columns matter", &format!("{}{rest}", wording::IMPORTANCE), false, &bars(&shown)?))
}

fn learning(Subject { model, data, .. }: &Subject) -> Result<Markup> {
    let points = |curves: &Curves| -> Vec<[f64; 2]> {
        curves.error.points().iter().map(|point| [point.iteration as f64, point.value.into()]).collect()
    };
    let mut curves = vec![
        series("training", Mark::Line, BLUE, points(&model.history.train)),
        series("validation", Mark::Dashes, ORANGE, points(&model.history.validation)),
    ];
    curves.retain(|curve| !curve.points.is_empty());
    let along =
        |axis: usize| curves.iter().flat_map(move |curve| curve.points.iter().map(move |point| point[axis]));
    let whole = |value: f64| if value.fract() == 0.0 { number(value) } else { String::new() };
    let (name, format): (_, fn(f64) -> String) =
        if data.is_regression() { ("RMSE", number) } else { ("error", percent) };
    let axes = [
        Axis { name: "iteration (epoch)", range: 0.0..along(0).fold(1.0, f64::max), format: whole },
        Axis { name, range: span(along(1)), format },
    ];
    Ok(card(
        "How it learnt",
        &format!("The {name} while it was trained on {}.", model.provenance.name),
        false,
        &plot(axes, &curves)?,
    ))
}

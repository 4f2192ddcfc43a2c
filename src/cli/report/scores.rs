//! The page's figures: the headline scores, the confusion matrix and each class's scores.

use maud::{Markup, html};
use perceptui::text::{grouped, percent, printable};
use perceptui::train::{ConfusionMatrix, Metrics, Ranking, Residuals, bootstrap, interval};

use super::plot::card;
use super::subject::Subject;
use crate::wording::{amount, fraction};

/// More classes than this are listed by their commonest confusions, not as a matrix.
const WIDEST_MATRIX: usize = 30;

struct Score {
    name: &'static str,
    value: Option<f64>,
    interval: Option<(f64, f64)>,
    /// What a model that has learnt nothing scores.
    baseline: Option<f64>,
    format: fn(f64) -> String,
}

pub fn headline(subject: &Subject) -> Markup {
    let (scored, data): (Vec<_>, _) = (subject.scored().collect(), subject.data);
    let metrics = |places: &[usize]| {
        let pairs = places.iter().map(|&place| (scored[place].1.label, scored[place].2));
        Metrics::of(pairs, subject.model.network.loss, data.classes().len())
    };
    let score = |name, value, interval, baseline, format| Score { name, value, interval, baseline, format };
    let mut scores = match &subject.assessment.metrics {
        Metrics::Classes(all) => {
            let [balanced] = bootstrap::intervals(scored.len(), |places| {
                [metrics(places).confusion().and_then(ConfusionMatrix::balanced_accuracy)]
            });
            let present = (0..all.0.nrows()).filter(|&class| all.support(class) > 0).count();
            let (wilson, baseline) =
                (interval(all.right(), all.samples()), all.baseline().map(|best| best.1));
            vec![
                score("Accuracy", all.accuracy(), Some(wilson), baseline, percent),
                score(
                    "Balanced accuracy",
                    all.balanced_accuracy(),
                    balanced,
                    Some(1.0 / present as f64),
                    percent,
                ),
            ]
        }
        Metrics::Values(all) => {
            let [rmse, mae, r2] = bootstrap::intervals(scored.len(), |places| {
                let drawn = metrics(places);
                [Residuals::rmse, Residuals::mae, Residuals::r2]
                    .map(|figure| drawn.residuals().and_then(figure))
            });
            vec![
                score("RMSE", all.rmse(), rmse, all.baseline_rmse(), amount),
                score("Mean absolute error", all.mae(), mae, None, amount),
                score("R²", all.r2(), r2, Some(0.0), fraction),
            ]
        }
    };
    if let Some(ranking) = subject.ranking {
        let [auc, average] = bootstrap::intervals(scored.len(), |places| {
            let pairs = places.iter().map(|&place| (scored[place].1.score, Some(scored[place].2)));
            let drawn = Ranking::new(ranking.positive, pairs);
            [drawn.auc(), drawn.average_precision()]
        });
        scores.push(score("AUC", ranking.auc(), auc, Some(0.5), fraction));
        scores.push(score(
            "Average precision",
            ranking.average_precision(),
            average,
            ranking.prevalence(),
            fraction,
        ));
    }
    html! {
        div.scores {
            @for Score { name, value, interval, baseline, format } in scores {
                @if let Some(value) = value {
                    div {
                        (name)
                        b { (format(value)) }
                        @if let Some((low, high)) = interval.filter(|_| scored.len() > 1) { span { "95% interval " (format(low)) " to " (format(high)) } }
                        @if let Some(baseline) = baseline { span { "baseline " (format(baseline)) } }
                    }
                }
            }
        }
    }
}

pub fn classes(Subject { data, assessment, .. }: &Subject) -> Markup {
    let Some(all) = assessment.metrics.confusion() else { return Markup::default() };
    let names: Vec<_> = data.classes().iter().map(|name| printable(name)).collect();
    let share = |part: u32, whole: usize| {
        let (low, high) = interval(part as usize, whole.max(part as usize).max(1));
        html! { @if whole > 0 {
            (percent(f64::from(part) / whole as f64)) " " small { (format!("{:.0}–{:.0}", 100.0 * low, 100.0 * high)) }
        } @else { "–" } }
    };
    let each = html! {
        table.list {
            thead { tr { th { "class" } @for name in ["samples", "recall", "precision"] { th.number { (name) } } } }
            tbody { @for (class, name) in names.iter().enumerate() { tr {
                td { (name) }
                td.number { (grouped(all.support(class))) }
                td.number { (share(all.0[[class, class]], all.support(class))) }
                td.number { (share(all.0[[class, class]], all.0.column(class).sum() as usize)) }
            } } }
        }
    };
    let shade = |truth: usize, answer: usize| {
        let strength = (f64::from(all.0[[truth, answer]]) / all.support(truth).max(1) as f64).sqrt();
        let (hue, ink) = (
            if truth == answer { "0,114,178" } else { "213,94,0" },
            if strength > 0.7 { ";color:#fff" } else { "" },
        );
        format!("background:rgba({hue},{:.2}){ink}", 0.9 * strength)
    };
    let confusion = if names.len() <= WIDEST_MATRIX {
        let matrix = html! {
            table.matrix style=(format!("--side:{}px", (220 / names.len()).clamp(34, 76))) {
                thead { tr { th { "true ↓ predicted →" } @for name in &names { th title=(name) { (name) } } } }
                tbody { @for (truth, name) in names.iter().enumerate() { tr {
                    th title=(name) { (name) }
                    @for (answer, &count) in all.0.row(truth).iter().enumerate() {
                        td style=(shade(truth, answer)) { @if count > 0 { (grouped(count)) } @else { small { "·" } } }
                    }
                } } }
            }
        };
        card(
            "Confusion matrix",
            "The diagonal counts the right answers, and every other cell a kind of mistake.",
            names.len() > 6,
            &matrix,
        )
    } else {
        let list = html! {
            table.list {
                thead { tr { th { "true" } th { "predicted" } th.number { "samples" } } }
                tbody { @for ((truth, answer), count) in all.commonest_mistakes(WIDEST_MATRIX) {
                    tr { td { (names[truth]) } td { (names[answer]) } td.number { (grouped(count)) } }
                } }
            }
        };
        card("Commonest confusions", "Which classes are taken for which.", false, &list)
    };
    let meaning = "Recall is how much of a class is found, and precision how often predicting it is right. The small figures are 95% intervals.";
    html! { (confusion) (card("Each class", meaning, false, &each)) }
}

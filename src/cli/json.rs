//! The JSON of a run's summary, and the fields that `eval` shares with it.

use perceptui::dataset::Dataset;
use perceptui::model::{Network, Threshold};
use perceptui::session::Summary;
use perceptui::train::{ConfusionMatrix, Ranking, Settings, interval};
use serde_json::{Value, json};

/// The further figures of some samples, as JSON fields. They are null where they do not apply.
pub fn class_fields(confusion: Option<&ConfusionMatrix>) -> [(&'static str, Value); 5] {
    let tested = confusion.filter(|confusion| confusion.samples() > 0);
    let each = |figure: fn(&ConfusionMatrix, usize) -> Option<f64>| {
        json!(tested.map(|all| (0..all.0.nrows()).map(|class| figure(all, class)).collect::<Vec<_>>()))
    };
    [
        ("interval", json!(tested.map(|all| interval(all.right(), all.samples())))),
        (
            "baseline_accuracy",
            json!(tested.and_then(ConfusionMatrix::baseline).map(|(_, accuracy)| accuracy)),
        ),
        ("balanced_accuracy", json!(tested.and_then(ConfusionMatrix::balanced_accuracy))),
        ("recall", each(ConfusionMatrix::recall)),
        ("precision", each(ConfusionMatrix::precision)),
    ]
}

/// With the same names as the flags have.
pub fn settings(settings: &Settings) -> Value {
    let mut fields = json!(settings);
    fields["lr"] = fields.as_object_mut().and_then(|all| all.shift_remove("rate")).into();
    fields
}

/// Adds the JSON fields for two classes. They are null where they do not apply.
pub fn add_ranking(fields: &mut Value, ranking: Option<&Ranking>, network: &Network, data: &Dataset) {
    let positive = ranking.map(|ranking| ranking.positive);
    let for_positive = |threshold: Threshold| {
        if Some(threshold.positive) == positive { threshold.probability } else { 1.0 - threshold.probability }
    };
    fields["positive"] = json!(positive.map(|class| &data.classes()[class as usize]));
    fields["threshold"] = json!(network.threshold.map(for_positive));
    fields["auc"] = json!(ranking.and_then(Ranking::auc));
    fields["average_precision"] = json!(ranking.and_then(Ranking::average_precision));
}

pub fn summary(summary: &Summary, [load_seconds, train_seconds]: [f64; 2]) -> Value {
    let (Summary { training, state, outcome, .. }, data) = (summary, &summary.training.data);
    let accuracy = |score: Option<f64>| score.filter(|_| !data.is_regression());
    let count = |samples: &[u32]| (!samples.is_empty()).then_some(samples.len());
    let mut fields = json!({
        "event": if state.is_finished() { "done" } else { state.status() },
        "task": data.schema.task(),
        "iterations": state.position.iteration,
        "best_iteration": state.best.map(|best| best.iteration),
        "cost": outcome.train.mean_cost(),
        "train_accuracy": accuracy(Some(outcome.train_score())),
        "validation_accuracy": accuracy(outcome.validation_score()),
        "test_accuracy": accuracy(outcome.test.metrics.score()),
        "classes": (!data.is_regression()).then(|| data.classes()),
        "train_samples": training.samples(),
        "validation_samples": count(&training.validation),
        "test_samples": count(&data.test),
        "features": data.features(),
        "skipped": data.skipped,
        "load_seconds": load_seconds,
        "train_seconds": train_seconds,
        "run": summary.name,
        "settings": settings(&state.settings),
    });
    let amounts = outcome.test.metrics.residuals().map(|sums| {
        [
            ("train_rmse", Some(outcome.train_score())),
            ("validation_rmse", outcome.validation_score()),
            ("test_rmse", sums.rmse()),
            ("test_mae", sums.mae()),
            ("test_r2", sums.r2()),
            ("baseline_rmse", sums.baseline_rmse()),
        ]
    });
    let uncorrected =
        if data.is_regression() { "uncorrected_test_rmse" } else { "uncorrected_test_accuracy" };
    let more = amounts
        .into_iter()
        .flatten()
        .chain(outcome.uncorrected_score.map(|score| (uncorrected, Some(score))));
    for (name, value) in class_fields(outcome.test.metrics.confusion())
        .into_iter()
        .chain(more.map(|(name, value)| (name, value.into())))
    {
        fields[name] = value;
    }
    add_ranking(&mut fields, outcome.test.ranking(data).as_ref(), &outcome.network, data);
    fields
}

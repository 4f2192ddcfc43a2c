//! The summary of a run, in words and as JSON.

use anyhow::{Result, bail};
use perceptui::data::picture::mobilenet::OFFER;
use perceptui::ladder;
use perceptui::model::ModelKind;
use perceptui::store::Summary;
use perceptui::text::{cost, counted, exact, grouped, percent, some_of};
use perceptui::train::{Advice, ConfusionMatrix, Hyperparameter, interval};
use serde_json::{Value, json};

use super::repeat;

/// Accuracy with its interval, beside what guessing would give.
pub fn accuracy_line(confusion: &ConfusionMatrix, classes: &[String]) -> Option<String> {
    let (commonest, baseline) = confusion.baseline()?;
    let (low, high) = interval(confusion.right(), confusion.samples());
    Some(format!(
        "{} of {} (95% interval {} to {}); always \"{}\" gives {}",
        percent(confusion.accuracy()?),
        grouped(confusion.samples()),
        percent(low),
        percent(high),
        classes[commonest],
        percent(baseline),
    ))
}

/// The figures of a test set, as JSON fields. All are null if it is empty.
pub fn confusion_fields(confusion: &ConfusionMatrix) -> [(&'static str, Value); 4] {
    let is_tested = confusion.samples() > 0;
    let recalls = (0..confusion.0.nrows()).map(|class| confusion.recall(class));
    [
        ("interval", json!(is_tested.then(|| interval(confusion.right(), confusion.samples())))),
        ("baseline_accuracy", json!(confusion.baseline().map(|(_, accuracy)| accuracy))),
        ("balanced_accuracy", json!(confusion.balanced_accuracy())),
        ("recall", json!(is_tested.then(|| recalls.collect::<Vec<_>>()))),
    ]
}

pub fn json(summary: &Summary, [load_seconds, train_seconds]: [f64; 2]) -> Value {
    let Summary { data, state, outcome, .. } = summary;
    let mut fields = json!({
        "event": if state.is_finished() { "done" } else { state.status() },
        "iterations": state.position.iteration,
        "cost": outcome.train.mean_cost(),
        "train_accuracy": outcome.train.accuracy(),
        "test_accuracy": outcome.test.confusion.accuracy(),
        "classes": data.classes,
        "train_samples": data.train.len(),
        "test_samples": (!data.test.is_empty()).then_some(data.test.len()),
        "features": data.features(),
        "skipped": data.skipped,
        "load_seconds": load_seconds,
        "train_seconds": train_seconds,
        "run": summary.name,
    });
    for (name, value) in confusion_fields(&outcome.test.confusion) {
        fields[name] = value;
    }
    if let Some(accuracy) = outcome.uncorrected_accuracy {
        fields["uncorrected_test_accuracy"] = accuracy.into();
    }
    fields
}

pub fn text(summary: &Summary) -> Vec<String> {
    let Summary { data, state, outcome, .. } = summary;
    let (test, place) = (
        &outcome.test.confusion,
        format!("iteration {}/{}", state.position.shown(), state.settings.iterations),
    );
    let mut lines = vec![
        format!("{} · {} · {} at {place}", data.name, state.settings.model, state.status()),
        format!(
            "train accuracy {}, final cost {}",
            percent(outcome.train.accuracy()),
            cost(outcome.train.mean_cost())
        ),
    ];
    lines.extend(accuracy_line(test, &data.classes).map(|line| format!("test accuracy {line}")));
    lines.extend(
        outcome
            .uncorrected_accuracy
            .map(|before| format!("before your corrections to the test set it is {}", percent(before))),
    );
    if let Some(balanced) = test.balanced_accuracy() {
        let mut recalls: Vec<_> = (0..data.classes.len())
            .filter_map(|class| Some((&data.classes[class], test.recall(class)?)))
            .collect();
        if recalls.len() > 12 {
            recalls.sort_by(|one, other| one.1.total_cmp(&other.1));
        }
        let recalls =
            some_of(recalls.iter().map(|(class, recall)| format!("{class} {}", percent(*recall))), 12);
        lines.push(format!("recall: {recalls}; balanced accuracy {}", percent(balanced)));
    }
    lines.extend(remarks(summary));
    lines.extend(next_steps(summary));
    lines
}

/// What the figures mean, if they need a word.
pub fn remarks(summary: &Summary) -> Vec<String> {
    let Summary { data, state, outcome, .. } = summary;
    let advice = Advice::all(state, data, outcome.train.accuracy(), &outcome.test.confusion);
    let lower = exact(ladder::step(state.current(Hyperparameter::Lr), false));
    let remedy = match () {
        () if data.is_raw_photos() => "",
        () if state.settings.model == ModelKind::Perceptron => "; try more samples, or --model logistic",
        () => "; try more samples, or a higher --l2",
    };
    let word = |advice: &Advice| match advice {
        Advice::Memorised => {
            format!("The model has only memorised: on new samples it hardly beats guessing{remedy}.")
        }
        Advice::Overfits => {
            format!("The model does much better on what it has seen than on new samples{remedy}.")
        }
        Advice::Swings => format!("The cost swings or has risen; try --lr {lower}."),
        Advice::NoLine => "No line separates these classes; try --model mlp.".into(),
        Advice::Stalled if state.settings.model == ModelKind::Mlp => {
            "Learning has stalled; try another --lr or a larger --hidden.".into()
        }
        Advice::Stalled => "Learning has stalled near guessing; try --model mlp.".into(),
        Advice::Unfinished => "The model was still learning; try more --iterations or a higher --lr.".into(),
        Advice::Misses(class) => format!(
            "The model misses most of the rare class \"{}\"; --balance weights the classes.",
            data.classes[*class]
        ),
    };
    let converged = state.converged_at.map(|at| {
        format!("Converged in iteration {at}, after {}.", counted(state.updates as usize, "update"))
    });
    let offer = data.is_raw_photos().then(|| format!("--features mobilenet: {OFFER}."));
    converged.into_iter().chain(advice.iter().map(word)).chain(offer).collect()
}

/// Where things were put, and the commands that go on from here.
pub fn next_steps(summary: &Summary) -> Vec<String> {
    let mut lines = Vec::new();
    let unwritten =
        summary.out.as_ref().filter(|(_, is_written)| !is_written).map(|(path, _)| path.as_path());
    match &summary.out {
        Some((path, true)) => lines.push(format!("wrote {}", path.display())),
        Some((path, false)) if !summary.state.is_finished() => {
            lines.push(format!("did not write {}: the run did not finish", path.display()));
        }
        _ => {}
    }
    match &summary.name {
        Some(name) if !summary.state.diverged && (summary.state.is_running() || unwritten.is_some()) => {
            lines.push(format!("saved as {name}; go on with: {}", repeat::resume_command(name, unwritten)));
        }
        Some(name) => lines.push(format!("saved as {name}")),
        None => {}
    }
    lines.push(format!("repeat with: {}", repeat::train_command(&summary.data, &summary.state)));
    lines
}

/// Fails if the run diverged, or finished without leaving the model that was asked for.
pub fn check_outcome(summary: &Summary) -> Result<()> {
    let state = &summary.state;
    if state.diverged {
        let scale = if summary.data.spec.scale.is_some() { ", or --scale standard" } else { "" };
        let rate = exact(state.current(Hyperparameter::Lr));
        bail!(
            "the run diverged in iteration {} at rate {rate}; try a much lower --lr{scale}",
            state.position.iteration + 1
        );
    }
    match &summary.out {
        Some((path, false)) if state.is_finished() => {
            bail!("the model was not written to {}", path.display())
        }
        _ => Ok(()),
    }
}

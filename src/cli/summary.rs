//! The summary of a run, in words.

use anyhow::{Result, bail};
use perceptui::dataset::Dataset;

use perceptui::session::{OutFile, Summary};
use perceptui::text::{cost, counted, exact, grouped, percent, some_of};
use perceptui::train::{Advice, Hyperparameter, Metrics, ModelKind, Ranking, interval};

use super::repeat;
use crate::wording::{self, PRETRAINED_OFFER, amount};

/// The score of some samples, beside what guessing would give. `None` if none of them has a label.
pub fn score_line(metrics: &Metrics, data: &Dataset) -> Option<String> {
    let samples = grouped(metrics.samples());
    Some(match metrics {
        Metrics::Classes(confusion) => {
            let (commonest, baseline) = confusion.baseline()?;
            let (low, high) = interval(confusion.right(), confusion.samples());
            let [accuracy, low, high, baseline] = [confusion.accuracy()?, low, high, baseline].map(percent);
            let class = &data.classes()[commonest];
            format!(
                "accuracy {accuracy} of {samples} (95% interval {low} to {high}); always \"{class}\" gives {baseline}"
            )
        }
        Metrics::Values(sums) => {
            let [rmse, mae, baseline] = [sums.rmse()?, sums.mae()?, sums.baseline_rmse()?].map(amount);
            let r2 = sums.r2().map_or(String::new(), |r2| format!(", R² {}", wording::fraction(r2)));
            format!("RMSE {rmse} on {samples} (MAE {mae}{r2}); always the mean gives {baseline}")
        }
    })
}

/// How well the model ranks the samples of two classes, if there are some of each.
pub fn ranking_line(ranking: &Ranking, classes: &[String]) -> Option<String> {
    Some(format!(
        "AUC {:.3}; average precision {:.3} for \"{}\", where guessing gives {:.3}",
        ranking.auc()?,
        ranking.average_precision()?,
        classes[ranking.positive as usize],
        ranking.prevalence()?,
    ))
}

pub fn text(summary: &Summary) -> Vec<String> {
    let (Summary { state, outcome, .. }, data) = (summary, &summary.training.data);
    let (name, score) =
        (wording::score_name(data.is_regression()), |value| wording::score(value, data.is_regression()));
    let place = format!("iteration {}/{}", state.position.shown(), state.settings.iterations);
    let kept = state.kept_iteration().map(|iteration| format!(", keeping iteration {iteration}"));
    let mut lines = vec![
        format!(
            "{} · {} · {} at {place}{}",
            data.name,
            state.settings.model,
            state.status(),
            kept.unwrap_or_default()
        ),
        format!(
            "train {name} {}, final cost {}",
            score(outcome.train_score()),
            cost(outcome.train.mean_cost())
        ),
    ];
    lines.extend(outcome.validation_score().map(|value| {
        format!(
            "validation {name} {} on {}",
            score(value),
            grouped(summary.training.members().map(|member| member.validation.len()).sum::<usize>())
        )
    }));
    lines.extend(wording::threshold(&outcome.network, data.classes()));
    lines.extend(score_line(&outcome.test.metrics, data).map(|line| format!("test {line}")));
    lines.extend(
        outcome
            .uncorrected_score
            .map(|before| format!("before your corrections to the test set it is {}", score(before))),
    );
    if let Some(test) = outcome.test.metrics.confusion() {
        let recalls = by_class(data.classes(), |class| test.recall(class));
        lines.extend(
            test.balanced_accuracy()
                .map(|mean| format!("recall: {recalls}; balanced accuracy {}", percent(mean))),
        );
        lines.extend(
            (test.samples() > 0)
                .then(|| format!("precision: {}", by_class(data.classes(), |class| test.precision(class)))),
        );
    }
    lines.extend(outcome.test.ranking(data).and_then(|ranking| ranking_line(&ranking, data.classes())));
    lines.extend(remarks(summary));
    lines.extend(next_steps(summary));
    lines
}

/// Each class with its share, or of many classes the lowest.
fn by_class(classes: &[String], share: impl Fn(usize) -> Option<f64>) -> String {
    const MOST: usize = 12;
    let mut shares: Vec<_> =
        classes.iter().enumerate().filter_map(|(class, name)| Some((name, share(class)?))).collect();
    if shares.len() > MOST {
        shares.sort_by(|one, other| one.1.total_cmp(&other.1));
    }
    some_of(shares.iter().map(|(class, share)| format!("{class} {}", percent(*share))), MOST)
}

/// What the figures mean, if they need a word.
pub fn remarks(summary: &Summary) -> Vec<String> {
    let (Summary { state, outcome, .. }, data) = (summary, &summary.training.data);
    let advice = Advice::all(state, data, outcome.train_score(), &outcome.test.metrics);
    let model = state.settings.model;
    let remedy = match model {
        _ if data.overlooks_pretrained() => String::new(),
        _ if data.is_raw_photos() => " Try --features mobilenet.".into(),
        ModelKind::Perceptron => " Try more samples, or --model logistic.".into(),
        ModelKind::Cnn if state.settings.augment.is_on() => {
            " Try more samples, or a higher --dropout.".into()
        }
        ModelKind::Cnn => " Try more samples, or --augment shift.".into(),
        _ => Advice::stronger_l2(state).map_or(" More samples would help most.".into(), |l2| {
            format!(" Try more samples, or --l2 {l2}.")
        }),
    };
    let word = |advice: &Advice| match *advice {
        Advice::Memorised => {
            format!("The model has only memorised, and hardly beats guessing on new samples.{remedy}")
        }
        Advice::Overfits => {
            format!("The model does much better on its training samples than on new ones.{remedy}")
        }
        Advice::LowerRate(rate) => {
            format!("The rate is too high for the cost to settle. Try --lr {}.", exact(rate))
        }
        Advice::RaiseRate(rate) => format!("The rate is too low to learn much. Try --lr {}.", exact(rate)),
        Advice::Weaken(which, strength) => {
            let (name, flag) = wording::regulariser(which);
            format!("{name} is so strong that little is learnt. Try {flag} {strength}.")
        }
        Advice::NoLine => "No line separates these classes. Try --model mlp.".into(),
        Advice::Stalled if model.has_hidden_layers() => {
            "Learning has stalled near guessing. Try a larger --hidden, or other inputs.".into()
        }
        Advice::Stalled => "Learning has stalled near guessing. Try --model mlp.".into(),
        Advice::Unfinished => {
            format!("The model was still learning. Try --iterations {}.", 10 * state.settings.iterations)
        }
        Advice::Misses(class) => format!(
            "The model misses much of the rare class \"{}\". To find more, with more false alarms, try {}.",
            data.classes()[class],
            if outcome.network.takes_threshold() { "--threshold 0.2" } else { "--balance" }
        ),
    };
    let converged = state.converged_at.map(|at| {
        format!("Converged in iteration {at}, after {}.", counted(state.updates as usize, "update"))
    });
    let offer = data.overlooks_pretrained().then(|| format!("--features mobilenet: {PRETRAINED_OFFER}."));
    converged.into_iter().chain(advice.iter().map(word)).chain(offer).collect()
}

/// Where things were put, and the commands that go on from here.
pub fn next_steps(summary: &Summary) -> Vec<String> {
    let (mut lines, mut unwritten) = (Vec::new(), None);
    match &summary.out {
        Some(OutFile::Written(path)) => lines.push(format!("wrote {}", path.display())),
        Some(OutFile::NotWritten(path)) => {
            unwritten = Some(path.as_path());
            lines.extend(
                (!summary.is_complete)
                    .then(|| format!("did not write {}: the run did not finish", path.display())),
            );
        }
        Some(OutFile::HoldsAnother(path, number, iteration)) => {
            lines.push(format!(
                "{} holds run {number} of this screen, at iteration {iteration}, not the one above",
                path.display()
            ));
        }
        None => {}
    }
    lines.extend(summary.backups.iter().map(|(path, backup)| {
        format!("kept the model that was in {} as {}", path.display(), backup.display())
    }));
    match &summary.name {
        Some(name) if !summary.state.diverged && (!summary.is_complete || unwritten.is_some()) => {
            lines.push(format!("saved as {name}; go on with: {}", repeat::resume_command(name, unwritten)));
        }
        Some(name) => lines.push(format!("saved as {name}")),
        None => {}
    }
    lines.extend(
        (!summary.others.is_empty()).then(|| format!("also saved: {}", some_of(&summary.others, 12))),
    );
    lines.push(format!("repeat with: {}", repeat::train_command(&summary.training.data, &summary.state)));
    lines
}

/// Fails if the run diverged, or finished without leaving the model that was asked for.
pub fn check_outcome(summary: &Summary) -> Result<()> {
    let state = &summary.state;
    if state.diverged {
        let scale = if summary.training.data.spec.scale.is_some() { ", or --scale standard" } else { "" };
        let rate = exact(state.current(Hyperparameter::Lr));
        bail!(
            "the run diverged in iteration {} at rate {rate}; try a much lower --lr{scale}",
            state.position.iteration + 1
        );
    }
    match &summary.out {
        Some(OutFile::NotWritten(path)) if summary.is_complete => {
            bail!("the model was not written to {}", path.display())
        }
        _ => Ok(()),
    }
}

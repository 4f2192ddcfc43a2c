//! The one quiet line above the footer: what a key did, or what would help the run.

use perceptui::text::{counted, exact};
use perceptui::train::{Advice, Hyperparameter, ModelKind, State};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::tui::app::{App, Experiment, Live};
use crate::tui::keymap::View;
use crate::tui::widget::clip;
use crate::wording;

pub fn draw(app: &App, area: Rect, buffer: &mut Buffer) {
    let standing = || app.experiment().and_then(|experiment| standing(app, experiment));
    if let Some((text, style)) =
        app.message().map(|message| (message.to_owned(), Style::new())).or_else(standing)
    {
        buffer.set_string(area.x + 1, area.y, clip(&text, usize::from(area.width) - 1), style);
    }
}

fn standing(app: &App, experiment: &Experiment) -> Option<(String, Style)> {
    let theme = app.screen.theme;
    let run = experiment.live.as_ref().map(|live| (&live.snapshot, &live.snapshot.run().state));
    match (app.view, run) {
        (_, Some((snapshot, _))) if snapshot.save_failure.is_some() => {
            Some((snapshot.save_failure.clone()?, theme.wrong()))
        }
        (_, Some((snapshot, state))) if state.diverged && snapshot.cursor.is_none() => {
            let rate = exact(state.current(Hyperparameter::Lr));
            Some((format!("The run diverged at rate {rate}. Press - to try a lower rate."), theme.wrong()))
        }
        (View::Threshold, _) if experiment.evaluation.ranking.is_none() => None,
        (View::Threshold, Some(_)) => Some((
            "The threshold is saved with the model. The test set has no part in choosing it.".into(),
            theme.muted(),
        )),
        (View::Threshold, None) => {
            Some(("To use a threshold, give it to predict or eval with --threshold.".into(), theme.muted()))
        }
        (View::Review, _) => Some((super::review::remark(experiment)?, theme.muted())),
        (View::Runs, Some((snapshot, _))) if snapshot.runs.len() == 1 => Some((
            "Each run gets a row. Press S to sweep the rate, or m to try another model.".into(),
            theme.muted(),
        )),
        (View::Runs, Some((snapshot, _))) => {
            let is_validated = snapshot.runs.iter().any(|run| run.scores.validation.is_some());
            let text = if is_validated {
                "Runs are ranked on the validation set, never on the test set."
            } else {
                "Ranking runs takes a validation set. Press S for a sweep with one."
            };
            Some((text.into(), theme.muted()))
        }
        _ => {
            let live = experiment.live.as_ref()?;
            let advice = live
                .snapshot
                .advice
                .map(|advice| (advise(advice, experiment, &live.snapshot.run().state), theme.notice()));
            let data = &experiment.evaluation.data;
            let offer =
                || data.spec.builtin().is_none().then(|| "Press i to see how the data was read.".into());
            advice.or_else(|| Some((explain(live).or_else(offer)?, theme.muted())))
        }
    }
}

fn advise(advice: Advice, experiment: &Experiment, state: &State) -> String {
    let (data, model) = (&experiment.evaluation.data, experiment.evaluation.model);
    let to_mlp = if model.next(&data.schema) == ModelKind::Mlp { "press m" } else { "press m twice" };
    match advice {
        Advice::Memorised | Advice::Overfits if data.is_raw_photos() => {
            "Overfitting to pixels: try pretrained features (press F).".into()
        }
        Advice::Memorised | Advice::Overfits if model == ModelKind::Perceptron => {
            "Overfitting: try a logistic model with L2 (press o for settings).".into()
        }
        Advice::Memorised | Advice::Overfits if model == ModelKind::Cnn => {
            let remedy = if state.settings.augment.is_on() { "more dropout" } else { "augmentation" };
            format!("Overfitting: try {remedy} (press o for settings).")
        }
        Advice::Memorised | Advice::Overfits => match Advice::stronger_l2(state) {
            Some(l2) => format!("Overfitting: try an L2 of {l2} (press o for settings)."),
            None => "Overfitting, even with L2: more samples would help most.".into(),
        },
        Advice::Weaken(which, strength) => {
            format!(
                "{} is so strong that little is learnt: try {strength} (press o).",
                wording::regulariser(which).0
            )
        }
        Advice::LowerRate(rate) => {
            format!("The rate is too high for the cost to settle: try {} (press -).", exact(rate))
        }
        Advice::RaiseRate(rate) => {
            format!("The rate is too low to learn much: try {} (press +).", exact(rate))
        }
        Advice::NoLine => format!("No line separates these classes: try a hidden layer ({to_mlp})."),
        Advice::Stalled if model.has_hidden_layers() => {
            "Learning has stalled: add hidden units (press o for settings).".into()
        }
        Advice::Stalled => format!("Learning has stalled: try a hidden layer ({to_mlp})."),
        Advice::Unfinished => "The model was still learning: carry on (press ]).".into(),
        Advice::Misses(class) => format!(
            "Much of the rare class \"{}\" is missed: {}.",
            clip(&data.classes()[class], 10),
            if experiment.evaluation.ranking.is_some() {
                "lower the threshold (press 5)"
            } else {
                "balance the classes (press o)"
            }
        ),
    }
}

fn explain(Live { snapshot, .. }: &Live) -> Option<String> {
    let state = &snapshot.run().state;
    match (snapshot.cursor, state.converged_at) {
        (Some(cursor), _) if cursor.reached < cursor.iteration => {
            Some(format!("Replaying {} of {}. Press esc to cancel.", cursor.reached, cursor.iteration))
        }
        (Some(_), _) => {
            Some("Press space to go on from here, + or - to branch a new run, or esc to return.".into())
        }
        (None, Some(_)) => Some(format!(
            "Converged after {}. It learns only from mistakes, and now makes none.",
            counted(state.updates as usize, "update")
        )),
        (None, None) => state.kept_iteration().map(|iteration| {
            let why =
                if state.has_stopped_early() { "Ended early, with no more gain on validation. " } else { "" };
            format!("{why}Kept the best iteration, {iteration}.")
        }),
    }
}

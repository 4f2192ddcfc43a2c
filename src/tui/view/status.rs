//! The one quiet line above the footer: what a key did, or what would help the run.

use perceptui::model::ModelKind;
use perceptui::text::{counted, exact};
use perceptui::train::{Advice, Hyperparameter, OPTIMISTIC};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::tui::app::{App, Experiment, Live};
use crate::tui::keymap::View;
use crate::tui::widget::clip;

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
            Some((
                format!("diverged at rate {rate}, keeping the last good weights: - tries a lower rate"),
                theme.wrong(),
            ))
        }
        (View::Review, _) => Some((super::review::remark(experiment)?, theme.muted())),
        (View::Runs, Some((snapshot, _))) if snapshot.runs.len() == 1 => Some((
            "S sweeps the rate and m tries another model; each run gets a row here".into(),
            theme.muted(),
        )),
        (View::Runs, _) => (!experiment.evaluation.data.test.is_empty() && run.is_some())
            .then(|| (OPTIMISTIC.into(), theme.muted())),
        _ => {
            let live = experiment.live.as_ref()?;
            let advice = live.snapshot.advice.map(|advice| (advise(advice, experiment), theme.notice()));
            advice.or_else(|| Some((explain(live)?, theme.muted())))
        }
    }
}

fn advise(advice: Advice, experiment: &Experiment) -> String {
    let (data, kind) = (&experiment.evaluation.data, experiment.evaluation.network.kind);
    let to_mlp = if kind.next() == ModelKind::Mlp { "m tries" } else { "m, twice, tries" };
    match advice {
        Advice::Memorised | Advice::Overfits if data.is_raw_photos() => {
            "it has only memorised pixels: F tries pretrained features instead".into()
        }
        Advice::Memorised | Advice::Overfits if kind == ModelKind::Perceptron => {
            "it does far worse on the test set: o chooses logistic, with L2".into()
        }
        Advice::Memorised | Advice::Overfits => {
            "it does far worse on the test set, so it overfits: o raises L2".into()
        }
        Advice::Swings => "the cost swings: - lowers the rate".into(),
        Advice::NoLine => format!("no line separates these classes: {to_mlp} a hidden layer"),
        Advice::Stalled if kind == ModelKind::Mlp => {
            "learning has stalled: S sweeps the rate, o adds hidden units".into()
        }
        Advice::Stalled => format!("learning has stalled: {to_mlp} a hidden layer"),
        Advice::Unfinished => "it was still learning: ] carries it on, + raises the rate".into(),
        Advice::Misses(class) => {
            format!("it misses most of the rare class {}: o balances the classes", data.classes[class])
        }
    }
}

fn explain(Live { snapshot, .. }: &Live) -> Option<String> {
    let state = &snapshot.run().state;
    match (snapshot.cursor, state.converged_at) {
        (Some(cursor), _) if cursor.reached < cursor.iteration => {
            Some(format!("replaying {} of {}: esc cancels", cursor.reached, cursor.iteration))
        }
        (Some(_), _) => Some("space goes on from here, +/- branches a new run, esc returns".into()),
        (None, Some(_)) => Some(format!(
            "converged after {}: a rate only scales the weights, not the line",
            counted(state.updates as usize, "update")
        )),
        _ => None,
    }
}

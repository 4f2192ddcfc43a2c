//! The Dashboard's panel of the run's figures.

use perceptui::text::exact;
use perceptui::train::{Hyperparameter, ModelKind, Settings};
use ratatui::text::{Line, Span};

use crate::tui::app::Live;
use crate::tui::theme::Theme;
use crate::tui::widget::{clip, gauge};
use crate::tui::worker::{Evaluation, Pace};
use crate::wording;

/// The settings that are not shown on their own, in a few words.
fn recipe(settings: &Settings, l2: f64) -> String {
    if settings.model == ModelKind::Perceptron {
        return format!("Rosenblatt's rule, {}", if settings.shuffle { "shuffled" } else { "in order" });
    }
    let members = if settings.ensemble > 1 { format!("{} × ", settings.ensemble) } else { String::new() };
    let parts = [
        (settings.model == ModelKind::Cnn).then(|| format!("conv {}", settings.conv)),
        (settings.model == ModelKind::Mlp)
            .then(|| format!("{members}{} {}", settings.hidden, settings.activation)),
        Some(format!("{} · batch {}", settings.optimizer, settings.batch)),
        (l2 > 0.0).then(|| format!("L2 {}", exact(l2))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// The scores on one line if there are two and they fit, and otherwise under their names.
fn scores(
    theme: Theme,
    evaluation: &Evaluation,
    is_validated: bool,
    (width, is_cramped): (usize, bool),
) -> Vec<Line<'static>> {
    let (scores, is_regression) = (evaluation.scores, evaluation.data.is_regression());
    let text = |score: Option<f64>| score.map_or("–".into(), |score| wording::score(score, is_regression));
    let held_out = if is_validated { theme.muted().bold() } else { theme.test() };
    let all = [
        Some((
            "train",
            format!("{}{}", if evaluation.is_exact { "" } else { "~" }, text(Some(scores.train))),
            theme.train(),
        )),
        (is_validated && !is_cramped).then(|| ("validation", text(scores.validation), theme.test())),
        scores.test.map(|_| ("test", text(scores.test), held_out)),
    ];
    let all: Vec<_> = all.into_iter().flatten().collect();
    let (name, muted) =
        (if is_regression { "RMSE" } else { "Accuracy" }, |text: String| Span::styled(text, theme.muted()));
    let has_room = width >= 35;
    if is_cramped || (has_room && !is_validated) {
        let lead = |place: usize| {
            if place > 0 {
                ", ".into()
            } else if has_room {
                format!("{name}: ")
            } else {
                String::new()
            }
        };
        let pair = |(place, (set, score, style))| {
            [muted(format!("{}{set} ", lead(place))), Span::styled(score, style)]
        };
        return vec![all.into_iter().enumerate().flat_map(pair).collect()];
    }
    let margin = if has_room || all.len() < 3 { 10 } else { 0 };
    let mut lines = [name, ""].map(|text| Line::from(muted(format!("{text:<margin$.margin$}"))));
    for (set, score, style) in all {
        let column = (set.len() + 1).max(score.chars().count().max(6) + 2);
        lines[0].push_span(muted(format!("{set:<column$}")));
        lines[1].push_span(Span::styled(format!("{score:<column$}"), style));
    }
    (margin == 0).then(|| Line::from(muted(name.into()))).into_iter().chain(lines).collect()
}

/// If it `is_cramped`, only the three lines that are most needed.
pub fn lines(
    theme: Theme,
    evaluation: &Evaluation,
    Live { snapshot, controls, .. }: &Live,
    room: (usize, bool),
) -> Vec<Line<'static>> {
    let (run, (width, is_cramped)) = (snapshot.run(), room);
    let (state, label) = (&run.state, |text: &'static str| Span::styled(text, theme.muted()));
    let iteration = snapshot.cursor.map_or(state.position.shown(), |cursor| cursor.iteration);
    let elapsed =
        snapshot.cursor.map_or(state.position.elapsed(run.samples), |cursor| cursor.iteration as f64);
    // The bar keeps its length as the count gains digits.
    let count = format!(
        "{:<1$} ",
        format!("{iteration}/{}", controls.iterations),
        2 * controls.iterations.to_string().len() + 1
    );
    let bar = gauge(theme, elapsed / controls.iterations as f64, width.saturating_sub(10 + count.len()));
    let mut rate = Line::from_iter([label("rate "), Span::raw(exact(controls.rate))]);
    if controls.pace != Pace::USUAL {
        rate.extend([label("   speed "), Span::raw(controls.pace.to_string())]);
    }
    let mut lines = vec![[label("iteration "), Span::raw(count)].into_iter().chain(bar).collect(), rate];
    lines.extend(scores(theme, evaluation, state.settings.is_validated(), room));
    lines.extend((!is_cramped).then(|| {
        Line::styled(clip(&recipe(&state.settings, state.current(Hyperparameter::L2)), width), theme.muted())
    }));
    lines
}

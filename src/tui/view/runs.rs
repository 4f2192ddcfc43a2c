//! Runs: the settings in which they differ, their figures, and their curves laid over each other.

use perceptui::session::RunInfo;
use perceptui::text::{cost, exact};
use perceptui::train::Hyperparameter;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Padding, Paragraph, Widget};

use super::curves::{Measure, held_out};
use super::{chrome, rows};
use crate::tui::app::{App, Experiment, Live};
use crate::tui::widget::{Chart, Curve, TimeAxis, caption, panel};
use crate::{settings, wording};

/// Everything that was set for a run, by name. A changed rate shows where it ended.
fn settings(run: &RunInfo) -> Vec<(&'static str, String)> {
    let (state, spec) = (&run.state, &run.data.spec);
    let with_changes = |(setting, mut value): (&'static settings::Setting, String)| {
        let changed = setting
            .flag
            .parse()
            .ok()
            .filter(|&which: &Hyperparameter| state.changes_so_far().any(|change| change.knob == which));
        value.extend(changed.map(|which| format!("→{}", exact(state.current(which)))));
        (if setting.flag == "lr" { "rate" } else { setting.flag }, value)
    };
    // The other columns tell the count, and whether there is a validation set.
    let is_wanted = |(setting, _): &(&settings::Setting, _)| {
        !setting.label.is_empty() && !["iterations", "validation-share"].contains(&setting.flag)
    };
    let mut all: Vec<_> =
        settings::describe(&state.settings).into_iter().filter(is_wanted).map(with_changes).collect();
    all.extend(run.data.schema.picture_format().map(|format| ("features", format.features.to_string())));
    all.push(("inputs", run.data.features().to_string()));
    all.push(("noise", exact(spec.generated.noise.unwrap_or(0.0))));
    all.extend(spec.is_generated().then(|| ("draw", spec.draw().to_string())));
    all.push(("corrections", spec.corrections.len().to_string()));
    all
}

pub fn draw(app: &App, experiment: &Experiment, live: &Live, area: Rect, buffer: &mut Buffer) {
    let (theme, runs, marked) =
        (app.screen.theme, &live.snapshot.runs, experiment.runs.place(&live.snapshot));
    let height = (runs.len() as u16 + 3).min((area.height * 5 / 8).min(area.height - 8).max(5));
    let [table, charts] = area.layout(&Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]));
    let block = panel(theme, "Runs")
        .padding(Padding::horizontal(1))
        .title(caption(Line::styled("▶ current  ★ best finished", theme.muted())).right_aligned());
    let inner = block.inner(table);
    let mut lines = rows::align(&cells(app, live), inner.width.into());
    let top = (marked + 2).saturating_sub(inner.height.into());
    lines.drain(1..=top);
    Paragraph::new(lines).block(block).render(table, buffer);
    buffer.set_style(Rect { y: inner.y + 1 + (marked - top) as u16, height: 1, ..inner }, theme.selected());

    let iterations = runs.iter().map(|run| run.state.settings.iterations).max().unwrap_or(1);
    let time_axis = TimeAxis { iterations, ..TimeAxis::default() };
    let is_validated = runs[marked].state.settings.is_validated();
    let has_held_out = is_validated || !experiment.evaluation.data.test.is_empty();
    let halves: [Rect; 2] = charts.layout(&Layout::horizontal([Constraint::Fill(1); 2]));
    for (measure, area) in Measure::both(experiment.evaluation.network.loss).into_iter().zip(halves) {
        let set = |place: usize| match &runs[place].state {
            state if measure != Measure::Cost && has_held_out => held_out(state, is_validated),
            state => ("training", &state.history.train),
        };
        let points = |place: usize| measure.of(set(place).1);
        // One wild run would flatten the others, so the scale is that of the marked run and the calmer half.
        let mut by_peak: Vec<usize> = (0..runs.len()).collect();
        by_peak.sort_by_key(|&place| points(place).iter().map(|point| point.high.to_bits()).max());
        let scaled: Vec<_> =
            by_peak[..=runs.len() / 2].iter().chain([&marked]).map(|&place| points(place)).collect();
        let order = (0..runs.len()).filter(|&place| place != marked).chain([marked]);
        let curves = order
            .map(|place| Curve {
                trail: &[],
                points: points(place),
                style: if place == marked {
                    Style::new().bold()
                } else {
                    theme.class(runs[place].number - 1)
                },
                is_dotted: place != marked,
            })
            .collect();
        let title = format!("{}, {}", measure.name(app), set(marked).0);
        let block =
            panel(theme, title).title(caption(format!("─ run {}", runs[marked].number)).right_aligned());
        Chart { curves, range: measure.range(app, &scaled), time_axis: &time_axis, theme }
            .render(block.inner(area), buffer);
        block.render(area, buffer);
    }
}

/// The header, then a row for each run.
fn cells(app: &App, live: &Live) -> Vec<Vec<(String, Style)>> {
    let (theme, snapshot) = (app.screen.theme, &live.snapshot);
    let all: Vec<_> = snapshot.runs.iter().map(|run| settings(run)).collect();
    let value =
        |run: usize, name: &str| all[run].iter().find(|(own, _)| *own == name).map(|(_, value)| value);
    let mut names: indexmap::IndexSet<&str> =
        ["model", "rate"].into_iter().chain(all.iter().flatten().map(|(name, _)| *name)).collect();
    names.retain(|name| {
        let mut values = (0..all.len()).filter_map(|run| value(run, name));
        values.next().is_some_and(|first| values.any(|other| other != first))
    });
    if names.is_empty() {
        names.extend(["model", "rate"]);
    }
    let finished = snapshot.runs.iter().filter(|run| run.state.is_finished() && snapshot.runs.len() > 1);
    let best = finished.rev().max_by_key(|run| run.rank_key).map(|run| run.number);
    let is_validated = snapshot.runs.iter().any(|run| run.scores.validation.is_some());
    let sets = &["validation", "  test", " train"][usize::from(!is_validated)..];
    let row = |(place, run): (usize, &std::sync::Arc<RunInfo>)| {
        let (state, is_current) = (&run.state, place == snapshot.current);
        let number = format!(
            "{} {:<2} {}",
            if is_current { '▶' } else { ' ' },
            run.number,
            if best == Some(run.number) { '★' } else { ' ' }
        );
        let status = if is_current && snapshot.sweep_left == 0 {
            chrome::activity(live)
        } else if is_current {
            "training".into()
        } else {
            state.status().into()
        };
        let plain = names.iter().map(|name| value(place, name).cloned().unwrap_or("–".into())).chain([
            state.last_pass.filter(|_| !state.diverged).map_or("–".into(), |pass| cost(pass.mean_cost())),
            format!("{}/{}", state.position.shown(), state.settings.iterations),
            status,
        ]);
        let scores =
            [run.scores.validation, run.scores.test, Some(run.scores.train)].into_iter().skip(3 - sets.len());
        let figures = scores.zip(sets).map(|(score, set)| {
            format!(
                "{:>1$}",
                score.map_or("–".into(), |score| wording::score(score, run.data.is_regression())),
                set.len()
            )
        });
        let plain = figures.chain(plain).map(|text| (text, Style::new()));
        [(number, theme.class(run.number - 1))].into_iter().chain(plain).collect()
    };
    let header = ["  run"].into_iter().chain(sets.iter().copied()).chain(names.iter().copied()).chain([
        "cost",
        "iteration",
        "state",
    ]);
    [header.map(|name| (name.to_owned(), theme.muted())).collect()]
        .into_iter()
        .chain(snapshot.runs.iter().enumerate().map(row))
        .collect()
}

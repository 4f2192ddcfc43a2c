//! Runs: the settings in which they differ, their figures, and their curves laid over each other.

use perceptui::text::{cost, exact, percent};
use perceptui::train::Hyperparameter;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Padding, Paragraph, Widget};

use super::curves::Measure;
use super::{chrome, rows};
use crate::tui::app::{App, Experiment, Live};
use crate::tui::widget::{Chart, Curve, TimeAxis, caption, panel};
use crate::tui::worker::RunInfo;

/// Everything that was set for a run, by name. A changed rate shows where it ended.
fn settings(run: &RunInfo) -> Vec<(&'static str, String)> {
    let (state, spec) = (&run.state, &run.data.spec);
    let mut all = state.settings.describe();
    all.retain(|(flag, _)| !["iterations", "init"].contains(flag));
    for (flag, value) in &mut all {
        let knob = flag.parse::<Hyperparameter>().ok().filter(|&knob| {
            state.changes.iter().any(|change| change.knob == knob && change.at <= state.position)
        });
        value.extend(knob.map(|knob| format!("→{}", exact(state.current(knob)))));
        *flag = if *flag == "lr" { "rate" } else { flag };
    }
    all.push(("balance", if state.settings.balance { "yes" } else { "no" }.into()));
    all.extend(run.data.picture_format().map(|format| ("features", format.features.to_string())));
    all.push(("inputs", run.data.features().to_string()));
    all.push(("noise", exact(spec.noise.unwrap_or(0.0))));
    all.extend(spec.is_generated().then(|| ("draw", spec.draw.unwrap_or(spec.seed).to_string())));
    all.push(("corrections", spec.corrections.len().to_string()));
    all
}

pub fn draw(app: &App, experiment: &Experiment, live: &Live, area: Rect, buffer: &mut Buffer) {
    let (theme, runs, marked) = (app.screen.theme, &live.snapshot.runs, experiment.marked_place());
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
    let has_test = !experiment.evaluation.data.test.is_empty();
    let halves: [Rect; 2] = charts.layout(&Layout::horizontal([Constraint::Fill(1); 2]));
    for ((measure, is_test), area) in
        [(Measure::Cost, false), (Measure::Error, has_test)].into_iter().zip(halves)
    {
        let points = |place: usize| {
            measure.of(if is_test {
                &runs[place].state.history.test
            } else {
                &runs[place].state.history.train
            })
        };
        // One wild run would flatten the others, so the scale is that of the marked run and the calmer half.
        let mut by_peak: Vec<usize> = (0..runs.len()).collect();
        by_peak.sort_by_key(|&place| points(place).iter().map(|point| point.high.to_bits()).max());
        let scaled: Vec<_> =
            by_peak[..=runs.len() / 2].iter().chain([&marked]).map(|&place| points(place)).collect();
        let order = (0..runs.len()).filter(|&place| place != marked).chain([marked]);
        let curves = order
            .map(|place| Curve {
                points: points(place),
                style: if place == marked {
                    Style::new().bold()
                } else {
                    theme.class(runs[place].number - 1)
                },
                is_dotted: place != marked,
            })
            .collect();
        let title = format!("{}, {}", measure.name(app), if is_test { "test" } else { "training" });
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
        let figures = [run.test_accuracy.map_or("–".into(), percent), percent(run.train_accuracy)]
            .map(|text| format!("{text:>6}"));
        let plain = figures.into_iter().chain(plain).map(|text| (text, Style::new()));
        [(number, theme.class(run.number - 1))].into_iter().chain(plain).collect()
    };
    let header = ["  run", "  test", " train"].into_iter().chain(names.iter().copied()).chain([
        "cost",
        "iteration",
        "state",
    ]);
    [header.map(|name| (name.to_owned(), theme.muted())).collect()]
        .into_iter()
        .chain(snapshot.runs.iter().enumerate().map(row))
        .collect()
}

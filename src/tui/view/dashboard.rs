//! The Dashboard: the data large on the left, and the run's figures on the right.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Padding, Paragraph, Widget};

use super::curves::{Measure, MetricSeries};
use super::{figures, fit, plot, update};
use crate::tui::app::{App, Experiment, Live};
use crate::tui::widget::{Matrix, caption, panel};
use crate::wording::PRETRAINED_OFFER;

/// The lines that a pair of sparklines can use well.
const ROOMY_SPARKLINE: u16 = 16;

pub fn draw(app: &App, experiment: &Experiment, live: &Live, area: Rect, buffer: &mut Buffer) {
    let narrowest = match area.width {
        ..80 => 30,
        80..110 => 33,
        _ => 39,
    };
    let side_width = (area.width * 3 / 10).clamp(narrowest, 56);
    let [main, side] =
        area.layout(&Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]));
    let both_series = Measure::both(experiment.evaluation.network.loss)
        .map(|measure| MetricSeries::new(app, live, measure));
    let theme = app.screen.theme;

    let worked = live
        .snapshot
        .update
        .as_ref()
        .map(|update| update::lines(theme, experiment, live, update, usize::from(side.width) - 4));
    let is_cramped = side.height < 18 || (worked.is_some() && side.height < 28);
    let figures =
        figures::lines(theme, &experiment.evaluation, live, (usize::from(side.width) - 4, is_cramped));
    let run_height = 2 + figures.len() as u16;
    let worked_height =
        worked.as_ref().map_or(0, |(_, lines)| (lines.len() as u16 + 2).min(side.height - run_height));
    // On a large screen the confusion matrix takes the room that would stretch the sparklines.
    let classes = experiment.evaluation.data.classes().len() as u16;
    let spare = (side.height - run_height).saturating_sub(2 * ROOMY_SPARKLINE);
    let is_beside = classes > 0 && classes + 3 <= spare && 4 * classes + 12 <= side.width;
    let matrix_height = if is_beside { matrix_height(classes, spare) } else { 0 };
    let spark_height = (side.height - run_height - worked_height).saturating_sub(matrix_height) / 2;
    let heights = [
        Constraint::Length(worked_height),
        Constraint::Fill(1),
        Constraint::Length(if spark_height >= 2 { spark_height } else { 0 }),
        Constraint::Length(matrix_height),
        Constraint::Length(run_height),
    ];
    let [arithmetic, cost, error, matrix, run] = side.layout(&Layout::vertical(heights));
    match (&experiment.dashboard.projection, &experiment.dashboard.fit) {
        (Some(projection), _) => plot::draw(app, experiment, projection, main, buffer),
        (_, Some(axes)) => fit::draw(theme, &experiment.evaluation, axes, main, buffer),
        _ => charts(app, experiment, &both_series, !is_beside, main, buffer),
    }
    if !matrix.is_empty() {
        confusion(app, experiment, matrix, buffer);
    }
    for (series, area) in both_series.iter().zip([cost, error]).filter(|(_, area)| area.height >= 2) {
        series.sparklines(area, buffer);
    }
    let boxed = |title: String| panel(theme, title).padding(Padding::horizontal(1));
    if let Some((title, lines)) = worked {
        Paragraph::new(lines).block(boxed(title)).render(arithmetic, buffer);
    }
    let title = if live.snapshot.run().number > 1 || live.snapshot.runs.len() > 1 {
        format!("Run {}", live.snapshot.run().number)
    } else {
        "Run".into()
    };
    Paragraph::new(figures).block(boxed(title)).render(run, buffer);
}

/// Three lines to a class if they fit in `room`, else one.
fn matrix_height(classes: u16, room: u16) -> u16 {
    3 + if 3 * classes + 3 <= room { 3 * classes } else { classes }
}

fn charts(
    app: &App,
    experiment: &Experiment,
    both_series: &[MetricSeries; 2],
    has_matrix: bool,
    area: Rect,
    buffer: &mut Buffer,
) {
    let classes = experiment.evaluation.data.classes().len() as u16;
    let matrix_height = if has_matrix {
        matrix_height(classes, area.height / 3).min(area.height.saturating_sub(7))
    } else {
        0
    };
    let error_height = Some((area.height - matrix_height) / 2).filter(|&height| height >= 10).unwrap_or(0);
    let [cost, error, matrix] = area.layout(&Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length(error_height),
        Constraint::Length(matrix_height),
    ]));
    for (series, area) in both_series.iter().zip([cost, error]) {
        series.chart(area, buffer);
    }
    if !matrix.is_empty() {
        confusion(app, experiment, matrix, buffer);
    }
}

fn confusion(app: &App, Experiment { evaluation, .. }: &Experiment, area: Rect, buffer: &mut Buffer) {
    let theme = app.screen.theme;
    let (set, assessment) = if evaluation.data.test.is_empty() {
        ("training", &evaluation.of_shown)
    } else {
        ("test", &evaluation.test)
    };
    let Some(confusion) = assessment.metrics.confusion() else { return };
    let mut offer = Line::default();
    if evaluation.data.overlooks_pretrained() {
        let words = if usize::from(area.width) >= PRETRAINED_OFFER.len() + 6 {
            PRETRAINED_OFFER
        } else {
            "pretrained features (15 MB download)"
        };
        offer.extend([Span::styled("F ", theme.accent()), Span::styled(words, theme.muted())]);
    }
    let block = panel(theme, format!("Confusion, {set}"))
        .title(caption(Line::styled("predicted →", theme.muted())).right_aligned())
        .title_bottom(caption(offer));
    Matrix { confusion, classes: evaluation.data.classes(), cursor: None, theme }
        .render(block.inner(area), buffer);
    block.render(area, buffer);
}

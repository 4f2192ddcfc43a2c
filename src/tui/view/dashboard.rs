//! The Dashboard: the data large on the left, and the run's figures on the right.

use perceptui::data::picture::mobilenet::{OFFER, SHORT_OFFER};
use perceptui::model::ModelKind;
use perceptui::text::{exact, percent};
use perceptui::train::{Hyperparameter, Settings};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Padding, Paragraph, Widget};

use super::curves::{Measure, MetricSeries};
use super::{plot, update};
use crate::tui::app::{App, Experiment, Live};
use crate::tui::widget::{Matrix, caption, clip, gauge, panel};
use crate::tui::worker::Pace;

/// The lines that a pair of sparklines can use well.
const ROOMY_SPARKLINE: u16 = 16;

pub fn draw(app: &App, experiment: &Experiment, live: &Live, area: Rect, buffer: &mut Buffer) {
    let side_width = (area.width * 3 / 10).clamp(if area.width < 80 { 30 } else { 33 }, 56);
    let [main, side] =
        area.layout(&Layout::horizontal([Constraint::Fill(1), Constraint::Length(side_width)]));
    let both_series = [Measure::Cost, Measure::Error].map(|measure| MetricSeries::new(app, live, measure));
    let theme = app.screen.theme;
    let figures = figures(app, experiment, live, usize::from(side.width) - 4);
    let worked = live
        .snapshot
        .update
        .as_ref()
        .map(|update| update::lines(theme, experiment, live, update, usize::from(side.width) - 4));
    let run_height =
        2 + if side.height < 18 || (worked.is_some() && side.height < 28) { 3 } else { figures.len() as u16 };
    let worked_height =
        worked.as_ref().map_or(0, |(_, lines)| (lines.len() as u16 + 2).min(side.height - run_height));
    // On a large screen the confusion matrix takes the room that would stretch the sparklines.
    let classes = experiment.evaluation.data.classes.len() as u16;
    let spare = (side.height - run_height).saturating_sub(2 * ROOMY_SPARKLINE);
    let is_beside = classes + 3 <= spare && 4 * classes + 12 <= side.width;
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
    match &experiment.projection {
        Some(projection) => plot::draw(app, experiment, projection, main, buffer),
        None => charts(app, experiment, &both_series, !is_beside, main, buffer),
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
    let title = if live.snapshot.runs.len() > 1 {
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
    let classes = experiment.evaluation.data.classes.len() as u16;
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
    let mut offer = Line::default();
    if evaluation.data.is_raw_photos() {
        let words = if usize::from(area.width) >= OFFER.len() + 6 { OFFER } else { SHORT_OFFER };
        offer.extend([Span::styled("F ", theme.accent()), Span::styled(words, theme.muted())]);
    }
    let block = panel(theme, format!("Confusion, {set}"))
        .title(caption(Line::styled("predicted →", theme.muted())).right_aligned())
        .title_bottom(caption(offer));
    Matrix { confusion: &assessment.confusion, classes: &evaluation.data.classes, cursor: None, theme }
        .render(block.inner(area), buffer);
    block.render(area, buffer);
}

/// The settings that are not shown on their own, in a few words.
fn recipe(settings: &Settings, l2: f64) -> String {
    let layers =
        (settings.model == ModelKind::Mlp).then(|| format!("{} {}", settings.hidden, settings.activation));
    let l2 = (l2 > 0.0).then(|| format!("L2 {}", exact(l2)));
    match settings.model {
        ModelKind::Perceptron => {
            format!("Rosenblatt's rule, {}", if settings.shuffle { "shuffled" } else { "in order" })
        }
        _ => layers
            .into_iter()
            .chain([settings.optimizer.to_string(), format!("batch {}", settings.batch)])
            .chain(l2)
            .collect::<Vec<_>>()
            .join(" · "),
    }
}

/// The most needed lines first, since a small screen shows only three.
fn figures(
    app: &App,
    experiment: &Experiment,
    Live { snapshot, controls, .. }: &Live,
    width: usize,
) -> Vec<Line<'static>> {
    let (theme, evaluation, state) = (app.screen.theme, &experiment.evaluation, &snapshot.run().state);
    let label = |text: &'static str| Span::styled(text, theme.muted());
    let iteration = snapshot.cursor.map_or(state.position.shown(), |cursor| cursor.iteration);
    let elapsed = snapshot
        .cursor
        .map_or(state.position.elapsed(evaluation.data.train.len()), |cursor| cursor.iteration as f64);
    let count = format!("{iteration}/{}", controls.iterations);
    // The bar keeps its length as the count gains digits.
    let count = format!("{count:<0$} ", 2 * controls.iterations.to_string().len() + 1);
    let bar = gauge(theme, elapsed / controls.iterations as f64, width.saturating_sub(10 + count.len()));
    let mut rate = Line::from_iter([label("rate "), Span::raw(exact(controls.rate))]);
    if controls.pace != Pace::USUAL {
        rate.extend([label("   speed "), Span::raw(controls.pace.to_string())]);
    }
    let roughly = if evaluation.is_train_accuracy_exact() { "" } else { "~" };
    let mut accuracy = Line::from_iter([
        label("train "),
        Span::styled(format!("{roughly}{}", percent(evaluation.train_accuracy())), theme.train()),
    ]);
    accuracy.extend(
        evaluation
            .test
            .confusion
            .accuracy()
            .into_iter()
            .flat_map(|test| [label("  test "), Span::styled(percent(test), theme.test())]),
    );
    let mut lines =
        vec![[label("iteration "), Span::raw(count)].into_iter().chain(bar).collect(), rate, accuracy];
    if width >= 35 {
        lines[2].spans.insert(0, label("accuracy "));
    } else if app.screen.area.height >= 21 && snapshot.update.is_none() {
        lines.insert(2, Line::from(label("accuracy of the weights now")));
    }
    lines.push(Line::styled(
        clip(&recipe(&state.settings, state.current(Hyperparameter::L2)), width),
        theme.muted(),
    ));
    lines
}

//! The Dashboard: the data or the run's curves large on the left, and the run's figures on the right.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};

use ratatui::text::Line;
use ratatui::widgets::{Padding, Paragraph, Widget};

use super::curves::{Measure, MetricSeries};
use super::window::wrap;
use super::{columns, figures, fit, plot, scores, update};
use crate::tui::app::{App, Experiment, Live, geometry};
use crate::tui::widget::{caption, panel};
use crate::wording;

/// The lines that a pair of sparklines needs, and the lines that it can use well.
const SPARKLINES: (u16, u16) = (6, 14);
/// The width that the top columns need.
const COLUMNS: u16 = 34;

pub fn draw(app: &App, experiment: &Experiment, live: &Live, area: Rect, buffer: &mut Buffer) {
    let (theme, evaluation, [main, side]) =
        (app.screen.theme, &experiment.evaluation, geometry::dashboard(area));
    let [cost, error] =
        Measure::both(evaluation.network.loss).map(|measure| MetricSeries::new(app, live, measure));
    let (width, snapshot) = (usize::from(side.width) - 4, &live.snapshot);
    let worked = snapshot.update.as_ref().map(|update| update::lines(theme, experiment, live, update, width));
    let is_cramped = side.height < 20 || (worked.is_some() && side.height < 28);
    let figures = figures::lines(theme, evaluation, live, (width, is_cramped));
    let worked_height = worked.as_ref().map_or(0, |(_, lines)| lines.len() as u16 + 2);
    let [upper, run] =
        side.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(2 + figures.len() as u16)]));
    let [arithmetic, rest] =
        upper.layout(&Layout::vertical([Constraint::Length(worked_height), Constraint::Fill(1)]));

    let boxed = |title: String| panel(theme, title).padding(Padding::horizontal(1));
    if let Some((title, lines)) = worked {
        Paragraph::new(lines).block(boxed(title)).render(arithmetic, buffer);
    }
    let is_numbered = snapshot.run().number > 1 || snapshot.runs.len() > 1;
    let number = Line::styled(
        if is_numbered { format!("Run {}", snapshot.run().number) } else { String::new() },
        theme.muted(),
    );
    let block = boxed(figures::title(&evaluation.data, width)).title_bottom(caption(number).right_aligned());
    Paragraph::new(figures).block(block).render(run, buffer);

    match (experiment.dashboard.shows_plot, &experiment.dashboard.projection, &experiment.dashboard.fit) {
        (true, Some(projection), _) => plot::draw(app, experiment, projection, main, buffer),
        (true, _, Some(axes)) => fit::draw(theme, evaluation, axes, main, buffer),
        // The cost of an amount is only its error squared, and would repeat that chart.
        _ if evaluation.data.is_regression() => {
            let curves = if rest.height > 40 { [None, Some(&error)] } else { [Some(&error), None] };
            return overview(app, experiment, curves, [main, rest], buffer);
        }
        _ => return overview(app, experiment, [Some(&cost), Some(&error)], [main, rest], buffer),
    }
    // On a large screen the confusion matrix takes the room that would stretch the sparklines.
    let (needed, classes) = (scores::matrix_width(app, evaluation), evaluation.data.classes().len() as u16);
    let spare = rest.height.saturating_sub(2 * SPARKLINES.1);
    let is_beside = classes > 0 && classes + 3 <= spare && needed <= rest.width;
    let matrix = if is_beside { matrix_height(classes, spare) } else { 0 };
    let half = Some((rest.height - matrix) / 2).filter(|&half| half >= 3).unwrap_or(0);
    let [upper, lower, matrix] = rest.layout(&Layout::vertical([
        Constraint::Fill(1),
        Constraint::Length(half),
        Constraint::Length(matrix),
    ]));
    for (series, area) in [(cost, upper), (error, lower)].iter().filter(|(_, area)| area.height >= 2) {
        series.sparklines(*area, buffer);
    }
    scores::matrix(app, evaluation, matrix, buffer);
}

/// As many lines to a class as fit in `room`.
fn matrix_height(classes: u16, room: u16) -> u16 {
    3 + classes * [5, 3].into_iter().find(|tall| tall * classes + 3 <= room).unwrap_or(1)
}

/// For data that no plot can show: one curve over the results, and at the side the other curve and
/// whatever else there is room for.
fn overview(
    app: &App,
    experiment: &Experiment,
    [first, second]: [Option<&MetricSeries>; 2],
    [main, side]: [Rect; 2],
    buffer: &mut Buffer,
) {
    let (theme, evaluation) = (app.screen.theme, &experiment.evaluation);
    let (data, classes) = (&evaluation.data, evaluation.data.classes().len() as u16);
    let column_count = data
        .schema
        .table()
        .filter(|_| experiment.has_importance())
        .map_or(0, |table| table.columns.len().min(99) as u16);
    let is_matrix = scores::matrix_width(app, evaluation) <= main.width && classes + 3 + 8 <= main.height;
    let results_width = if is_matrix { scores::matrix_width(app, evaluation) } else { COLUMNS };
    let are_columns_below = column_count > 0 && classes > 0 && results_width + COLUMNS <= main.width;
    let results_height = if first.is_none() {
        main.height
    } else if data.is_regression() {
        main.height * 11 / 20
    } else if !is_matrix {
        main.height * 3 / 7
    } else {
        let listed = if are_columns_below { (column_count + 2).min(main.height * 2 / 5) } else { 0 };
        matrix_height(classes, main.height * 3 / 7).max(listed)
    };
    let [chart, results] =
        main.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(results_height)]));
    first.inspect(|first| first.chart(chart, buffer));
    let below_width =
        if are_columns_below { (main.width * 9 / 20).clamp(COLUMNS, main.width - results_width) } else { 0 };
    let [results, below] =
        results.layout(&Layout::horizontal([Constraint::Fill(1), Constraint::Length(below_width)]));
    match &experiment.dashboard.fit {
        Some(axes) => fit::held_out(theme, evaluation, axes, results, buffer),
        None if !is_matrix => scores::commonest_mistakes(theme, evaluation, results, buffer),
        None => scores::matrix(app, evaluation, results, buffer),
    }

    // Each panel at the side takes what it needs, if that is left after the ones before it.
    let (lowest, tallest) = if second.is_some() { SPARKLINES } else { (0, 0) };
    let mut left = side.height.saturating_sub(lowest);
    let mut take = |least: u16, most: u16, spared: u16| {
        let height =
            Some(most.min(left.saturating_sub(spared))).filter(|&height| height >= least).unwrap_or(0);
        left -= height;
        height
    };
    let beside = if are_columns_below || column_count == 0 {
        0
    } else {
        take(3, (column_count * if side.height > 40 { 2 } else { 1 } + 2).min(side.height / 2 + 1), 0)
    };
    let each = scores::each_class_height(evaluation);
    let each = take(each, each, 2);
    let notes: Vec<Line> = wording::notes(&data.notes)
        .iter()
        .flat_map(|note| wrap(note, usize::from(side.width) - 4, theme.muted()))
        .collect();
    let notes_height = take(5, notes.len().min(99) as u16 + 2, tallest - lowest);
    // What is left goes to the second curve, or else to the columns.
    let (curve, beside) =
        if second.is_some() || beside == 0 { (lowest + left, beside) } else { (0, beside + left) };
    let [curve, beside, each, about] = side.layout(&Layout::vertical([curve, beside, each, notes_height]));
    match second.filter(|_| curve.height >= 2) {
        Some(second) if curve.height <= tallest => second.sparklines(curve, buffer),
        Some(second) => second.chart(curve, buffer),
        None => {}
    }
    columns::top(theme, experiment, if are_columns_below { below } else { beside }, buffer);
    scores::each_class(theme, evaluation, each, buffer);
    let more = if notes.len() + 2 > about.height.into() { "i shows the rest" } else { "" };
    let block =
        panel(theme, "How the data was read").title_bottom(caption(Line::styled(more, theme.muted())));
    Paragraph::new(notes).block(block.padding(Padding::horizontal(1))).render(about, buffer);
}

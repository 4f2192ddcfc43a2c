//! Runs: the settings in which they differ, their figures, and their curves laid over each other.

use perceptui::dataset::DataSpec;
use perceptui::text::cost;
use perceptui::train::{Point, State};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{Padding, Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::curves::{Measure, held_out};
use super::{chrome, rows};
use crate::tui::app::{App, Experiment, Live};
use crate::tui::widget::{Chart, Curve, TimeAxis, caption, clip, panel};
use crate::wording::{self, Differences};

/// Of the saved runs, only the newest and the marked one are drawn. More would hide each other.
const MOST_EARLIER_CURVES: usize = 6;

/// A run of this screen, or a saved one.
struct Row<'a> {
    /// Its cell in the first column.
    label: String,
    /// What a chart calls it.
    title: String,
    style: Style,
    state: &'a State,
    spec: &'a DataSpec,
    /// On the training, validation and test sets.
    scores: [Option<f64>; 3],
    progress: (u64, u64),
    status: String,
    /// When an earlier run was saved.
    saved: Option<String>,
}

struct Column {
    name: &'static str,
    cells: Vec<String>,
    /// Where not all fit, the columns with the lowest numbers stay.
    rank: usize,
}

pub fn draw(app: &App, experiment: &Experiment, live: &Live, area: Rect, buffer: &mut Buffer) {
    let (theme, marked) = (app.screen.theme, experiment.runs.place(&live.snapshot));
    let all = all_rows(app, experiment, live);
    // Where a long list would leave the charts too low to read, the one that ranks the runs stands beside it.
    let is_beside = area.width >= 96 && usize::from(area.height) < all.len() + 20 && area.height < 32;
    let beside = Constraint::Length(if is_beside { area.width * 9 / 20 } else { 0 });
    let [area, beside] = area.layout(&Layout::horizontal([Constraint::Fill(1), beside]));
    let width = usize::from(area.width - 4);
    let differences = Differences::of(all.iter().map(|row| (row.state, row.spec)));
    let columns = fitting(columns(&all, &differences, experiment.evaluation.data.is_regression()), width);
    let unlisted = |run: usize| {
        let is_listed =
            |name| name == "iterations" || columns.iter().any(|column| column.name == heading(name));
        let phrases = differences.phrases(run, differences.names().filter(|&name| !is_listed(name)));
        footnote(&all[run].title, phrases, width)
    };
    // As high as any run needs, so that the charts hold still while the cursor moves.
    let footnote_height = (0..all.len()).map(|run| unlisted(run).len()).max().unwrap_or(0) as u16;
    let most = (area.height * 5 / 8).min(area.height - 8).max(5 + footnote_height);
    let height = (all.len() as u16 + 3 + footnote_height).min(most);
    let [table, charts] = area.layout(&Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]));

    let has_best = all.iter().any(|row| row.label.contains('★'));
    let best = if all.len() > live.snapshot.runs.len() {
        "  ★ best of this screen"
    } else {
        "  ★ best on validation"
    };
    let mut block = panel(theme, "Runs").padding(Padding::horizontal(1)).title(
        caption(Line::styled(format!("▶ current{}", if has_best { best } else { "" }), theme.muted()))
            .right_aligned(),
    );
    let [list, below] = block
        .inner(table)
        .layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(footnote_height)]));
    if all.len() >= usize::from(list.height) {
        let place = Line::styled(format!("{} of {}", marked + 1, all.len()), theme.muted());
        block = block.title_bottom(caption(place).right_aligned());
    }
    block.render(table, buffer);
    let header = columns.iter().map(|column| (column.name.to_owned(), theme.muted())).collect();
    let cells = |(run, row): (usize, &Row)| {
        let styles = [row.style].into_iter().chain(std::iter::repeat(Style::new()));
        columns.iter().map(|column| column.cells[run].clone()).zip(styles).collect()
    };
    let cells: Vec<_> = [header].into_iter().chain(all.iter().enumerate().map(cells)).collect();
    let (mut lines, top) = (rows::align(&cells, width), (marked + 2).saturating_sub(list.height.into()));
    lines.drain(1..=top);
    Paragraph::new(lines).render(list, buffer);
    buffer.set_style(Rect { y: list.y + 1 + (marked - top) as u16, height: 1, ..list }, theme.selected());
    Paragraph::new(unlisted(marked).join("\n")).style(theme.muted()).render(below, buffer);

    let is_drawn =
        |&(place, _): &(usize, _)| place != marked && place < live.snapshot.runs.len() + MOST_EARLIER_CURVES;
    let others: Vec<&Row> = all.iter().enumerate().filter(is_drawn).map(|(_, row)| row).collect();
    let areas = if is_beside {
        [charts, beside]
    } else {
        charts.layout(&Layout::horizontal([Constraint::Fill(1); 2]))
    };
    curves(app, experiment, (&all[marked], &others), areas, buffer);
}

/// A run's settings that have no column, in at most two lines.
fn footnote(title: &str, mut phrases: Vec<String>, width: usize) -> Vec<String> {
    phrases.iter_mut().take(1).for_each(|first| *first = format!("Also in {title}: {first}"));
    wording::phrase_lines(&phrases, width, 2).iter().map(|line| clip(line, width)).collect()
}

fn curves<'a>(
    app: &App,
    experiment: &Experiment,
    (marked, others): (&Row<'a>, &[&Row<'a>]),
    areas: [Rect; 2],
    buffer: &mut Buffer,
) {
    let theme = app.screen.theme;
    // A run that is far longer than the marked one would squeeze it into a corner.
    let length =
        |state: &State| if state.is_finished() { state.position.shown() } else { state.settings.iterations };
    let own = length(marked.state);
    let lengths = others.iter().map(|row| length(row.state).min(own.saturating_mul(3)));
    let time_axis = TimeAxis { iterations: lengths.fold(own, u64::max), ..TimeAxis::default() };
    let is_validated = marked.state.settings.is_validated();
    let has_held_out = is_validated || !experiment.evaluation.data.test.is_empty();
    for (measure, area) in Measure::both(experiment.evaluation.network.loss).into_iter().zip(areas) {
        let set = |state| match measure {
            Measure::Error | Measure::Rmse if has_held_out => held_out(state, is_validated),
            _ => ("training", &state.history.train),
        };
        let points = |state| measure.of(set(state).1);
        // One wild run would flatten the others, so the scale leaves out those that go far above the median.
        let peak = |points: &[Point]| points.iter().map(|point| point.high).fold(0.0, f32::max);
        let mut scaled: Vec<_> = others.iter().chain([&marked]).map(|row| points(row.state)).collect();
        scaled.retain(|points| !points.is_empty());
        scaled.sort_by(|one, other| peak(one).total_cmp(&peak(other)));
        let median = scaled.get(scaled.len().saturating_sub(1) / 2).map_or(0.0, |points| peak(points));
        scaled.retain(|points| peak(points) <= 3.0 * median || measure == Measure::Error);
        scaled.push(points(marked.state));
        let curve = |row: &Row<'a>, style| {
            let name = row.title.strip_prefix("run ").unwrap_or_default().to_owned();
            Curve { trail: &[], points: points(row.state), name, style, is_dotted: false }
        };
        let curves = others.iter().map(|row| curve(row, row.style));
        let curves = curves.chain([curve(marked, Style::new().bold())]).collect();
        let title = format!("{}, {}", measure.name(app), set(marked.state).0);
        let legend =
            clip(&format!("─ {}", marked.title), usize::from(area.width).saturating_sub(title.width() + 7));
        let block = panel(theme, title).title(caption(legend).right_aligned());
        Chart { curves, range: measure.range(app, &scaled), time_axis: &time_axis, theme }
            .render(block.inner(area), buffer);
        block.render(area, buffer);
    }
}

/// This screen's runs, then the saved ones.
fn all_rows<'a>(app: &App, experiment: &'a Experiment, live: &'a Live) -> Vec<Row<'a>> {
    let (theme, snapshot) = (app.screen.theme, &live.snapshot);
    // By its training score, the run that overfits most would be the best.
    let finished =
        snapshot.runs.iter().filter(|run| run.state.is_finished() && run.scores.validation.is_some());
    let finished = finished.filter(|_| snapshot.runs.len() > 1);
    let best = finished.rev().max_by_key(|run| run.rank_key).map(|run| run.number);
    let own = snapshot.runs.iter().enumerate().map(|(place, run)| {
        let (state, is_current) = (&run.state, place == snapshot.current);
        let marks = [if is_current { '▶' } else { ' ' }, if best == Some(run.number) { '★' } else { ' ' }];
        Row {
            label: format!("{} {:<2} {}", marks[0], run.number, marks[1]),
            title: format!("run {}", run.number),
            style: theme.class(run.number - 1),
            state,
            spec: &run.data.spec,
            scores: [Some(run.scores.train), run.scores.validation, run.scores.test],
            progress: (state.position.shown(), state.settings.iterations),
            status: match is_current {
                true if snapshot.sweep_left == 0 => chrome::activity(live),
                true => "training".into(),
                false => state.status().into(),
            },
            saved: None,
        }
    });
    let next_colour = snapshot.runs.last().map_or(0, |run| run.number);
    let earlier = experiment.runs.earlier(snapshot).into_iter().zip(next_colour..).map(|(run, colour)| {
        // The number at its end is what tells a name from the others.
        let (stem, number) = run.name.split_at(run.name.rfind('-').unwrap_or(run.name.len()));
        let title = clip(stem, 12) + &clip(number, 6);
        Row {
            label: format!("  {title}"),
            title,
            style: theme.class(colour),
            state: &run.record.state,
            spec: &run.record.spec,
            scores: run.scores(),
            progress: run.progress(),
            status: wording::run_state(run).into(),
            saved: Some(wording::ago(run.saved)),
        }
    });
    own.chain(earlier).collect()
}

/// The screen's word for a setting.
fn heading(flag: &'static str) -> &'static str {
    if flag == "lr" { "rate" } else { flag }
}

fn columns(all: &[Row], differences: &Differences, is_regression: bool) -> Vec<Column> {
    let column = |name, rank, cell: &dyn Fn(usize) -> Option<String>| {
        let cells: Vec<_> = (0..all.len()).map(cell).collect();
        let has_any = cells.iter().any(Option::is_some);
        has_any.then(|| Column {
            name,
            rank,
            cells: cells.into_iter().map(|cell| cell.unwrap_or("–".into())).collect(),
        })
    };
    let scores = [("validation", 1, 1), ("  test", 2, 1), (" train", 0, 7)].map(|(name, set, rank)| {
        let text = |run: usize| all[run].scores[set].map(|score| wording::score(score, is_regression));
        let mut column = column(name, rank, &text)?;
        let width = column.cells.iter().map(|cell| cell.width()).fold(name.len(), usize::max);
        column.cells.iter_mut().for_each(|cell| *cell = format!("{cell:>width$}"));
        Some(column)
    });
    // A column of validation scores says most of what the share would, and the header names a lone model.
    let is_main = |name: &&str| !["iterations", "validation-share"].contains(name);
    let main = differences.main.iter().copied().filter(is_main).zip([2, 2, 4, 6].into_iter().chain(8..));
    let lone_model = (!differences.main.contains(&"model")).then_some(("model", 100));
    let settings = lone_model.into_iter().chain(main);
    let settings = settings.map(|(name, rank)| {
        column(heading(name), rank, &|run| differences.value(run, name).map(String::from))
    });
    let last_cost = |State { last_pass, diverged, .. }: &State| {
        last_pass.filter(|_| !diverged).map(|pass| cost(pass.mean_cost()))
    };
    let rest = [
        column("cost", 99, &|run| last_cost(all[run].state)),
        column("iteration", 5, &|run| Some(format!("{}/{}", all[run].progress.0, all[run].progress.1))),
        column("state", 3, &|run| Some(all[run].status.clone())),
        column("saved", 4, &|run| all[run].saved.clone()),
    ];
    let first = column("  run", 0, &|run| Some(all[run].label.clone()));
    [first].into_iter().chain(scores).chain(settings).chain(rest).flatten().collect()
}

/// The columns that matter most, of those that fit in `width`, in their order.
fn fitting(columns: Vec<Column>, width: usize) -> Vec<Column> {
    let mut by_rank: Vec<(usize, Column)> = columns.into_iter().enumerate().collect();
    by_rank.sort_by_key(|(_, column)| column.rank);
    let mut left = width + 2;
    by_rank.retain(|(_, column)| {
        let needed = 2 + column.cells.iter().map(|cell| cell.width()).fold(column.name.len(), usize::max);
        left.checked_sub(needed).map(|rest| left = rest).is_some()
    });
    by_rank.sort_by_key(|(place, _)| *place);
    by_rank.into_iter().map(|(_, column)| column).collect()
}

//! Which columns of a table matter, as bars.

use perceptui::explain::{ColumnImportance, Importance};
use perceptui::text::counted;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Padding, Widget};
use unicode_width::UnicodeWidthStr;

use super::window::{say, wrap};
use crate::tui::app::Experiment;
use crate::tui::theme::Theme;
use crate::tui::widget::{bar, caption, clip, pad, panel};
use crate::wording;

/// Draws the frame, and gives the room inside it with the importance, if that is ready.
fn framed<'a>(
    theme: Theme,
    experiment: &'a Experiment,
    block: Block,
    area: Rect,
    buffer: &mut Buffer,
) -> Option<(Rect, &'a Importance)> {
    let block = block.padding(Padding::horizontal(1));
    let inner = block.inner(area);
    block.render(area, buffer);
    let text = match experiment.importance.result(()) {
        Some(Ok(importance)) => return Some((inner, importance)),
        Some(Err(_)) => "This needs rows with different labels.",
        None => "Shuffling each column…",
    };
    say(text, theme.muted(), inner, buffer);
    None
}

/// A line for each column: its name, its bar and `figures` for it.
fn lines(
    theme: Theme,
    columns: &[ColumnImportance],
    width: usize,
    figures: impl Fn(&ColumnImportance) -> String,
) -> Vec<Line<'static>> {
    let room = width.saturating_sub(columns.iter().map(|each| figures(each).width()).max().unwrap_or(0) + 2);
    let names = columns.iter().map(|each| each.name.width()).max().unwrap_or(0).min(room * 3 / 5).min(32);
    let largest = columns.first().map_or(1.0, |first| first.importance.max(Importance::SLIGHT));
    let line = |each: &ColumnImportance| {
        Line::from_iter([
            Span::raw(pad(&each.name, names) + " "),
            Span::styled(pad(&bar(each.importance / largest, room - names), room - names + 1), theme.right()),
            Span::styled(figures(each), theme.muted()),
        ])
    };
    columns.iter().map(line).collect()
}

/// The Dashboard's panel.
pub fn top(theme: Theme, experiment: &Experiment, area: Rect, buffer: &mut Buffer) {
    let block = panel(theme, "Columns that matter most");
    let Some((inner, importance)) = framed(theme, experiment, block, area, buffer) else { return };
    let shown = &importance.columns[..importance.columns.len().min(inner.height.into())];
    let lines = lines(theme, shown, inner.width.into(), |each| {
        format!("{:>6}", wording::importance(each.importance))
    });
    spread(lines, inner, buffer);
}

/// Draws the lines in the middle of `area`, with a blank one between them if there is room.
fn spread(lines: Vec<Line>, area: Rect, buffer: &mut Buffer) {
    let pitch = if 2 * lines.len() <= usize::from(area.height) + 1 { 2 } else { 1 };
    let rows = area
        .centered_vertically(Constraint::Length((pitch * lines.len().saturating_sub(1) + 1) as u16))
        .rows();
    lines.into_iter().zip(rows.step_by(pitch)).for_each(|(line, row)| line.render(row, buffer));
}

/// Network's first page.
pub fn all(theme: Theme, experiment: &Experiment, paging: Line, area: Rect, buffer: &mut Buffer) {
    let block = panel(theme, "Which columns matter").title(caption(paging).right_aligned());
    let Some((inner, Importance { columns, rows, score })) = framed(theme, experiment, block, area, buffer)
    else {
        return;
    };
    let (evaluation, inner) = (&experiment.evaluation, inner.centered_horizontally(Constraint::Max(130)));
    let is_regression = evaluation.data.is_regression();
    let (name, text) = (wording::score_name(is_regression), |score| wording::score(score, is_regression));
    let (width, set) = (usize::from(inner.width), evaluation.assessment().0);
    let about = format!(
        "{} Unshuffled, the {name} on {} is {}.",
        wording::IMPORTANCE,
        counted(*rows, &format!("{set} row")),
        text(*score)
    );
    let about = wrap(&about, width, theme.muted());
    let room = usize::from(inner.height).saturating_sub(about.len() + 2);
    let (shown, heading) = (columns.len().min(room), format!("{name} if shuffled"));
    let figures = |importance: &str, score: &str| format!("{importance:>10}  {score:>0$}", heading.len());
    let lines = lines(theme, &columns[..shown], width, |each| {
        figures(&wording::importance(each.importance), &text(each.shuffled_score))
    });
    let pitch = if 2 * shown <= room { 2 } else { 1 };
    let height = (pitch * shown + about.len() + 2) as u16;
    let [header, list, more, footer] =
        inner.centered_vertically(Constraint::Length(height)).layout(&Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
            Constraint::Length(about.len() as u16),
        ]));
    Line::styled(figures("importance", &heading), theme.muted()).right_aligned().render(header, buffer);
    spread(lines, list, buffer);
    if shown < columns.len() {
        let rest = format!(
            "and {}; perceptui explain lists them all",
            counted(columns.len() - shown, "lesser column")
        );
        Line::styled(clip(&rest, width), theme.muted()).render(more, buffer);
    }
    Text::from(about).render(footer, buffer);
}

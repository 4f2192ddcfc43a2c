//! Review's list of a table's rows.

use perceptui::text::brief;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Padding, Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::tiles;
use crate::tui::app::{App, Entry, Experiment};
use crate::tui::widget::{caption, clip, pad, panel};

/// Each column but the label: its name, and this entry's cell.
fn cells<'a>(experiment: &'a Experiment, entry: &Entry) -> impl Iterator<Item = (&'a str, String)> + use<'a> {
    let data = &experiment.evaluation.data;
    let found = data.samples.table_row(entry.sample).zip(data.schema.table());
    found.into_iter().flat_map(|((table, row), schema)| {
        let label = table.place_of(schema.label);
        (0..table.width()).filter(move |&column| Some(column) != label).map(move |column| {
            let text = table.text(row, column);
            let shortened =
                table.number(row, column).filter(|number| text.len() > 8 && number.fract() != 0.0);
            (
                &*table.header.names[column],
                shortened.map_or_else(|| text.into_owned(), |number| brief(number, 4)),
            )
        })
    })
}

/// Lines of cells as aligned columns, as many as fit in `width`.
pub fn align(rows: &[Vec<(String, Style)>], width: usize) -> Vec<Line<'static>> {
    let widest =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|(text, _)| text.width()).max();
    let mut used = 0;
    let fits = |own: &usize| {
        used += own + 2;
        used <= width + 2
    };
    let widths: Vec<usize> = (0..).map_while(widest).map(|own| own.min(26)).take_while(fits).collect();
    let spare = (width + 2 - widths.iter().map(|own| own + 2).sum::<usize>()) / widths.len().max(1);
    let cell = |((text, style), &own): (&(String, Style), &usize)| {
        Span::styled(pad(&clip(text, own), own + 2 + spare.min(6)), *style)
    };
    rows.iter().map(|row| row.iter().zip(&widths).map(cell).collect()).collect()
}

pub fn list(
    app: &App,
    experiment: &Experiment,
    entries: &[Entry],
    cursor: usize,
    area: Rect,
    buffer: &mut Buffer,
) {
    const MOST_COLUMNS: usize = 40;
    let (theme, evaluation) = (app.screen.theme, &experiment.evaluation);
    let names =
        ["#", "row", "  predicted", if evaluation.data.is_regression() { "error" } else { "" }, "true"]
            .into_iter()
            .chain(cells(experiment, &entries[0]).take(MOST_COLUMNS).map(|(name, _)| name));
    let header = names.map(|name| (name.to_owned(), theme.muted())).collect();
    let row = |entry: &Entry| {
        let (sign, style) = tiles::sign(entry, theme);
        let own = [
            (entry.number.to_string(), theme.muted()),
            (evaluation.data.samples.name(entry.sample), theme.muted()),
            (format!("{sign} {}", evaluation.data.targets.brief(entry.prediction.label)), style),
            (tiles::detail(entry, experiment), theme.muted()),
            (tiles::truth(entry, experiment), if entry.is_edited { theme.notice() } else { Style::new() }),
        ];
        own.into_iter()
            .chain(cells(experiment, entry).take(MOST_COLUMNS).map(|(_, text)| (text, Style::new())))
            .collect()
    };
    let rows: Vec<_> = [header].into_iter().chain(entries.iter().map(row)).collect();
    let title = if experiment.review.shows_training { "Training rows" } else { "Test rows" };
    let block = panel(theme, title).padding(Padding::horizontal(1));
    let inner = block.inner(area);
    Paragraph::new(align(&rows, inner.width.into())).block(block).render(area, buffer);
    buffer.set_style(Rect { y: inner.y + 1 + cursor as u16, height: 1, ..inner }, theme.selected());
}

/// One row, with a line for each column.
pub fn enlarged(app: &App, experiment: &Experiment, entry: &Entry, area: Rect, buffer: &mut Buffer) {
    const WIDTH: usize = 50;
    let theme = app.screen.theme;
    let all: Vec<_> = cells(experiment, entry).collect();
    let (height, columns) = (usize::from(area.height) - 5, (usize::from(area.width) - 4) / WIDTH);
    let columns = all.len().div_ceil(height).clamp(1, columns.max(1));
    let height = all.len().div_ceil(columns).min(height);
    let pair = |(name, text): &(&str, String)| {
        [Span::styled(pad(name, 22) + " ", theme.muted()), Span::raw(pad(text, WIDTH - 24) + " ")]
    };
    let lines =
        (0..height).map(|row| all.iter().skip(row).step_by(height).take(columns).flat_map(pair).collect());
    let lines: Vec<Line> = tiles::labels(entry, experiment, theme, WIDTH)
        .into_iter()
        .chain([Line::default()])
        .chain(lines)
        .collect();
    let hidden = all.len().saturating_sub(height * columns);
    let block = panel(
        theme,
        format!("#{} · {}", entry.number, experiment.evaluation.data.samples.name(entry.sample)),
    )
    .title_bottom(caption(if hidden > 0 { format!("and {hidden} more columns") } else { String::new() }))
    .padding(Padding::horizontal(1));
    let card = area.centered(
        Constraint::Length((columns * WIDTH + 4) as u16),
        Constraint::Length(lines.len() as u16 + 2),
    );
    Paragraph::new(lines).block(block).render(card, buffer);
}

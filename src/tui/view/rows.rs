//! Review's list of a table's rows.

use perceptui::text::{brief, counted};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Padding, Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::tiles;
use super::window::wrap;
use crate::tui::app::{App, Entry, Experiment};
use crate::tui::widget::{caption, clip, pad, panel, signed_bar};
use crate::wording;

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
    const MOST_COLUMNS: usize = 60;
    let (theme, Experiment { evaluation, review, .. }) = (app.screen.theme, experiment);
    let (is_regression, is_labelled) = (evaluation.data.is_regression(), !review.is_unlabelled);
    let in_view = |entry| cells(experiment, entry).skip(review.first_column).take(MOST_COLUMNS);
    // Without labels there is no truth to show, and no error.
    let own_columns = if is_labelled {
        4
    } else if is_regression {
        2
    } else {
        3
    };
    let names = ["line", "  predicted", if is_regression { "error" } else { "" }, "true"]
        .into_iter()
        .take(own_columns);
    let header = names
        .chain(in_view(&entries[0]).map(|(name, _)| name))
        .map(|name| (name.to_owned(), theme.muted()))
        .collect();
    let row = |entry| {
        let (sign, style) = tiles::sign(entry, theme);
        let line = evaluation.data.samples.table_row(entry.sample).map(|(table, row)| table.line(row));
        let own = [
            (line.unwrap_or_default().to_string(), theme.muted()),
            (format!("{sign} {}", evaluation.data.brief(entry.prediction.label)), style),
            (tiles::detail(entry, experiment), theme.muted()),
            (tiles::truth(entry, experiment), if entry.is_edited { theme.notice() } else { Style::new() }),
        ];
        own.into_iter()
            .take(own_columns)
            .chain(in_view(entry).map(|(_, text)| (text, Style::new())))
            .collect()
    };
    let rows: Vec<_> = [header].into_iter().chain(entries.iter().map(row)).collect();
    let title = match (review.shows_training, is_labelled) {
        (true, _) => "Training rows",
        (_, true) => "Test rows",
        _ => "Rows",
    };
    let block = panel(theme, title).padding(Padding::horizontal(1));
    let inner = block.inner(area);
    let lines = align(&rows, inner.width.into());
    let (shown, count) =
        (lines[0].spans.len().saturating_sub(own_columns), cells(experiment, &entries[0]).count());
    let place =
        format!("← columns {} to {} of {count} →", review.first_column + 1, review.first_column + shown);
    let place = Line::styled(if shown < count { place } else { String::new() }, theme.muted());
    Paragraph::new(lines).block(block.title(caption(place).right_aligned())).render(area, buffer);
    buffer.set_style(Rect { y: inner.y + 1 + cursor as u16, height: 1, ..inner }, theme.selected());
}

/// One row with a line for each column: its cell, and its contribution to the prediction.
pub fn enlarged(app: &App, experiment: &Experiment, entry: &Entry, area: Rect, buffer: &mut Buffer) {
    const WIDTH: usize = 74;
    let (theme, evaluation) = (app.screen.theme, &experiment.evaluation);
    let (data, format) = (&evaluation.data, wording::contribution_format(evaluation.network.loss));
    let found = experiment.contributions.result(entry.sample).and_then(|found| found.as_ref().ok());
    let mut all: Vec<_> = cells(experiment, entry).map(|(name, text)| (name, text, None)).collect();
    if let Some((found, schema)) = found.zip(data.schema.table()) {
        let shares: foldhash::HashMap<&str, f64> = found
            .columns
            .iter()
            .map(|&(place, share)| (schema.name(&schema.columns[place]), share))
            .collect();
        all.iter_mut().for_each(|(name, _, share)| *share = shares.get(name).copied());
        let size = |share: Option<f64>| share.map_or(-1.0, f64::abs);
        all.sort_by(|one, other| size(other.2).total_cmp(&size(one.2)));
    }
    let (width, largest) =
        (WIDTH.min(usize::from(area.width) - 4), all[0].2.map_or(1.0, |share| share.abs().max(1e-12)));
    let (height, columns) = (usize::from(area.height) - 7, (usize::from(area.width) - 4) / width);
    let columns = all.len().div_ceil(height).clamp(1, columns);
    let (height, words) = (all.len().div_ceil(columns).min(height), (width - 34) / 2);
    let spans = |(name, text, share): &(&str, String, Option<f64>)| {
        let effect = match share {
            Some(share) => [Span::raw(format!("{:>8} ", wording::signed(*share, format)))]
                .into_iter()
                .chain(signed_bar(share / largest, 11, theme))
                .collect(),
            None => {
                vec![Span::styled(pad(if found.is_some() { " not used" } else { "" }, 32), theme.faint())]
            }
        };
        [Span::styled(pad(name, words) + " ", theme.muted()), Span::raw(pad(text, words) + " ")]
            .into_iter()
            .chain(effect)
    };
    let reason = found.map_or("Working out each column's contribution…".into(), |found| {
        wording::contributions(found, evaluation.network.loss, data)
    });
    let mut reason = wrap(&reason, columns * width, theme.muted());
    reason.resize(2, Line::default());
    let lines =
        (0..height).map(|row| all.iter().skip(row).step_by(height).take(columns).flat_map(spans).collect());
    let lines: Vec<Line> = tiles::labels(entry, experiment, theme, width)
        .into_iter()
        .chain(reason)
        .chain([Line::default()])
        .chain(lines)
        .collect();
    let hidden = all.len().saturating_sub(height * columns);
    let block = panel(theme, data.samples.name(entry.sample))
        .title_bottom(caption(if hidden > 0 {
            format!("and {}", counted(hidden, "more column"))
        } else {
            String::new()
        }))
        .padding(Padding::horizontal(1));
    let card = area.centered(
        Constraint::Length((columns * width + 4) as u16),
        Constraint::Length(lines.len() as u16 + 2),
    );
    Paragraph::new(lines).block(block).render(card, buffer);
}

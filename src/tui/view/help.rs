//! The help, which is the keymap in columns.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::popup;
use crate::tui::app::geometry;
use crate::tui::keymap::{BINDINGS, Binding, section};
use crate::tui::theme::Theme;
use crate::tui::widget::pad;

const KEYS: usize = 10;
const WORDS: usize = 26;
const SECTIONS: [&str; 5] = ["Anywhere", "Dashboard", "Review", "Network", "Runs"];

enum Row {
    Heading(&'static str),
    Key(&'static Binding),
    Gap,
}

/// Whole sections, dealt in order into as many columns as fit.
fn columns(body: Rect) -> Vec<Vec<Row>> {
    let section = |name: &'static str| {
        let keys = BINDINGS.iter().filter(move |binding| section(binding.scope) == name).map(Row::Key);
        [Row::Heading(name)].into_iter().chain(keys).chain([Row::Gap])
    };
    let groups: &[&[usize]] = match usize::from(body.width.saturating_sub(4)) / (KEYS + WORDS) {
        0 | 1 => &[&[0, 1, 2, 3, 4]],
        2 => &[&[0, 3, 4], &[1, 2]],
        _ => &[&[0], &[1, 3, 4], &[2]],
    };
    groups.iter().map(|group| group.iter().flat_map(|&place| section(SECTIONS[place])).collect()).collect()
}

fn height(columns: &[Vec<Row>]) -> usize {
    columns.iter().map(|column| column.len() - 1).max().unwrap_or(0)
}

/// How far the help can scroll on a screen of this size.
pub fn hidden_rows(screen: Rect) -> usize {
    let body = geometry::bands(screen)[1];
    height(&columns(body)).saturating_sub(body.height.saturating_sub(2).into())
}

pub fn draw(theme: Theme, scroll: usize, body: Rect, buffer: &mut Buffer) {
    let (columns, hidden) = (columns(body), hidden_rows(buffer.area));
    let spans = |row: Option<&Row>| match row {
        Some(Row::Heading(name)) => {
            [Span::styled(pad(name, KEYS), Style::new().bold()), Span::raw(pad("", WORDS))]
        }
        Some(Row::Key(binding)) => {
            [Span::styled(pad(binding.label, KEYS), theme.accent()), Span::raw(pad(binding.help, WORDS))]
        }
        _ => [Span::raw(pad("", KEYS)), Span::raw(pad("", WORDS))],
    };
    let line = |row: usize| columns.iter().flat_map(|column| spans(column.get(row))).collect::<Line>();
    let lines = (scroll.min(hidden)..height(&columns)).map(line).collect();
    let more = if scroll < hidden { "↓ more" } else { "" };
    popup::window(theme, ["Keys", more], columns.len() * (KEYS + WORDS), lines, body, buffer);
}

//! The help, which is the keymap in columns.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::window::window;
use crate::tui::app::help::{KEYS, Row, WORDS, columns, height, hidden_rows};
use crate::tui::theme::Theme;
use crate::tui::widget::pad;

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
    window(theme, ["Keys", more], columns.len() * (KEYS + WORDS), lines, body, buffer);
}

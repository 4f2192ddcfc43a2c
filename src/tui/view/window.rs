//! The frames that lie over a view, and a sentence in the middle of one.

use indicatif::HumanDuration;
use perceptui::progress::Stage;
use perceptui::text::printable;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Padding, Paragraph, Widget, Wrap};
use unicode_width::UnicodeWidthStr;

use crate::tui::theme::Theme;
use crate::tui::widget::{caption, clip, gauge, panel};
use crate::wording::PRETRAINED_OFFER;

/// The room for text in a window.
pub fn text_width(body: Rect) -> usize {
    72.min(usize::from(body.width) - 4)
}

/// A box in the middle of `body`, with a title above and a hint below.
pub fn window(
    theme: Theme,
    [title, hint]: [&str; 2],
    width: usize,
    lines: Vec<Line>,
    body: Rect,
    buffer: &mut Buffer,
) {
    let area =
        body.centered(Constraint::Length(width as u16 + 4), Constraint::Length(lines.len() as u16 + 2));
    // A wide character that began just outside would cover the border.
    for row in (area.top()..area.bottom()).filter(|_| area.x > 0) {
        let neighbour = &mut buffer[(area.x - 1, row)];
        if neighbour.symbol().width() > 1 {
            neighbour.set_char(' ');
        }
    }
    Clear.render(area, buffer);
    let hint = caption(Line::styled(clip(hint, width), theme.muted()));
    let block = panel(theme, clip(title, width))
        .border_style(theme.accent())
        .title_bottom(hint)
        .padding(Padding::horizontal(1));
    Paragraph::new(lines).block(block).render(area, buffer);
}

pub fn wrap(text: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    textwrap::wrap(&printable(text), width)
        .into_iter()
        .map(|line| Line::styled(line.into_owned(), style))
        .collect()
}

pub fn progress(theme: Theme, stage: Option<&Stage>, hint: &str, body: Rect, buffer: &mut Buffer) {
    let (width, share) = (text_width(body), stage.map_or(0.0, Stage::share));
    let left = stage
        .and_then(Stage::time_left)
        .map_or(String::new(), |left| format!("{} left", HumanDuration(left)));
    let figures = Span::styled(format!(" {:>3.0}%  {left}", 100.0 * share), theme.muted());
    let mut lines = vec![gauge(theme, share, width - 23).into_iter().chain([figures]).collect()];
    if stage.is_some_and(|stage| stage.is_raw_photos) {
        lines.extend(wrap(&format!("then F: {PRETRAINED_OFFER}"), width, theme.muted()));
    }
    window(theme, [stage.map_or("Loading", |stage| &stage.title), hint], width, lines, body, buffer);
}

/// A sentence in the middle of `area`.
pub fn say(text: &str, style: Style, area: Rect, buffer: &mut Buffer) {
    let lines = (text.len() as u16).div_ceil(area.width.max(1)) + 1;
    let middle = area.centered_vertically(Constraint::Length(lines));
    Paragraph::new(text).style(style).centered().wrap(Wrap { trim: true }).render(middle, buffer);
}

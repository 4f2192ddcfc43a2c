//! Things to draw. They know nothing of the app.

mod axes;
mod canvas;
mod chart;
mod cloud;
mod matrix;
pub mod picture;
mod scatter;
mod sparkline;

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub use self::axes::Range;
pub use self::chart::{Chart, Curve, TimeAxis};
pub use self::cloud::Cloud;
pub use self::matrix::Matrix;
pub use self::scatter::{Dot, Scatter, marker};
pub use self::sparkline::Sparkline;
use super::theme::Theme;

/// A quiet frame with a title.
pub fn panel<'a>(theme: Theme, title: impl Into<Line<'a>>) -> Block<'a> {
    Block::bordered().border_type(BorderType::Rounded).border_style(theme.faint()).title(caption(title))
}

/// Text to stand in a border, in the terminal's own colour unless it has one.
pub fn caption<'a>(text: impl Into<Line<'a>>) -> Line<'a> {
    let text = text.into();
    if text.width() == 0 {
        return text;
    }
    [Span::raw(" ")]
        .into_iter()
        .chain(text.spans)
        .chain([Span::raw(" ")])
        .collect::<Line>()
        .style(Style::reset().patch(text.style))
}

/// Users' text in at most `width` cells, with an ellipsis if it had to be cut.
pub fn clip(text: &str, width: usize) -> String {
    let text = perceptui::text::printable(text);
    if text.width() <= width {
        return text.into_owned();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

/// As [`clip`], filled out with spaces on the right.
pub fn pad(text: &str, width: usize) -> String {
    let text = clip(text, width);
    let gap = " ".repeat(width.saturating_sub(text.width()));
    text + &gap
}

/// A bar that is `share` full.
pub fn gauge(theme: Theme, share: f64, width: usize) -> [Span<'static>; 2] {
    let filled = ((share * width as f64).round() as usize).min(width);
    [
        Span::styled("━".repeat(filled), theme.accent()),
        Span::styled("─".repeat(width - filled), theme.faint()),
    ]
}

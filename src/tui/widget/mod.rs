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
use unicode_width::UnicodeWidthStr;

pub use perceptui::text::clip;

pub use self::axes::Range;
pub use self::axes::draw as axes;
pub use self::canvas::Canvas;
pub use self::chart::{Chart, Curve, TimeAxis};
pub use self::cloud::Cloud;
pub use self::matrix::Matrix;
pub use self::scatter::{Dot, Scatter, TEST_MARKERS, marker};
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

/// As [`clip`], filled out with spaces on the right.
pub fn pad(text: &str, width: usize) -> String {
    let text = clip(text, width);
    let gap = " ".repeat(width.saturating_sub(text.width()));
    text + &gap
}

/// Cells that leave a gap to the bar above, and one for the last half cell.
fn halves(share: f64, width: usize, half: &str) -> [String; 2] {
    let halves = (share.clamp(0.0, 1.0) * 2.0 * width as f64).round() as usize;
    ["▆".repeat(halves / 2), half.repeat(halves % 2)]
}

/// A bar of at most `width` cells that grows to the right.
pub fn bar(share: f64, width: usize) -> String {
    halves(share, width, "▖").concat()
}

/// Bars of at most `arm` cells on either side of a line: to the left of it for a negative share.
pub fn signed_bar(share: f64, arm: usize, theme: Theme) -> [Span<'static>; 3] {
    let [whole, half] = halves(-share, arm, "▗");
    let left = half + &whole;
    [
        Span::styled(format!("{left:>arm$}"), theme.class(0)),
        Span::styled("│", theme.faint()),
        Span::styled(format!("{:<arm$}", bar(share, arm)), theme.class(1)),
    ]
}

/// The first of the texts that fits in `width`, or else the last, cut short.
pub fn fitting(texts: &[String], width: usize) -> String {
    texts
        .iter()
        .find(|text| text.width() <= width)
        .or(texts.last())
        .map_or(String::new(), |text| clip(text, width))
}

/// A bar that is `share` full.
pub fn gauge(theme: Theme, share: f64, width: usize) -> [Span<'static>; 2] {
    let filled = ((share * width as f64).round() as usize).min(width);
    [
        Span::styled("━".repeat(filled), theme.accent()),
        Span::styled("─".repeat(width - filled), theme.faint()),
    ]
}

//! Points in braille, with a line through them.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::widgets::Widget;

use super::axes::{self, Range};
use super::canvas::Canvas;
use crate::tui::theme::Theme;

pub struct Cloud<'a> {
    pub ranges: [Range; 2],
    pub points: Vec<[f64; 2]>,
    pub style: Style,
    /// The line's height at each of some places.
    pub line: &'a dyn Fn(&[f64]) -> Vec<f64>,
    /// Whether the line is only there to compare with, and so lies behind the points.
    pub is_reference: bool,
    pub theme: Theme,
}

impl Cloud<'_> {
    pub fn line_style(&self) -> Style {
        if self.is_reference { self.theme.muted() } else { Style::new().fg(Color::Reset) }
    }
}

impl Widget for Cloud<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let ([x, y], inner) = (self.ranges, axes::draw(buffer, area, self.ranges, self.theme));
        if inner.is_empty() {
            return;
        }
        let (mut canvas, mut line) = (Canvas::new(inner), Canvas::new(inner));
        let (width, height) = canvas.size();
        for point in &self.points {
            let (left, top) = canvas.locate(x.share(point[0]), y.share(point[1]));
            // Points are drawn large while there is room for that.
            let corners = if 2 * self.points.len() <= inner.area() as usize { 4 } else { 1 };
            for corner in 0..corners {
                canvas.dot(
                    ((left + corner % 2).min(width - 1), (top + corner / 2).min(height - 1)),
                    self.style,
                );
            }
        }
        let shares: Vec<f64> = (0..width).map(|dot| (dot as f64 + 0.5) / width as f64).collect();
        let heights = (self.line)(&shares.iter().map(|&share| x.at(share)).collect::<Vec<_>>());
        let place = |(&across, &value): (&f64, &f64)| {
            Some(y.share(value)).filter(|up| (0.0..=1.0).contains(up)).map(|up| canvas.locate(across, up))
        };
        let dots: Vec<_> = shares.iter().zip(&heights).map(place).collect();
        for (from, to) in dots.windows(2).filter_map(|pair| pair[0].zip(pair[1])) {
            line.line(from, to, self.line_style(), false);
        }
        for layer in if self.is_reference { [line, canvas] } else { [canvas, line] } {
            layer.render(buffer);
        }
    }
}

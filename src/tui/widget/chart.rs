//! Curves over the iterations of a run, with axes.

use perceptui::train::Point;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::Widget;

use super::axes::{self, Range};
use super::canvas::Canvas;
use crate::tui::theme::Theme;

/// The horizontal axis that every curve of a run shares, and the moments marked on it.
#[derive(Clone, Default)]
pub struct TimeAxis {
    pub iterations: u64,
    /// Where a setting was changed.
    pub changes: Vec<f64>,
    pub cursor: Option<u64>,
    /// The iteration that did best on the validation set.
    pub best: Option<u64>,
}

impl TimeAxis {
    fn column(&self, iteration: f64, width: u16) -> u16 {
        ((iteration / self.iterations.max(1) as f64 * f64::from(width)) as u16).min(width.saturating_sub(1))
    }

    /// Draws the changes, the cursor and the best iteration in the cells of `area` that are still blank.
    /// An iteration's value is drawn `lead` before its end: a bar spans it, and a curve's point ends it.
    pub(super) fn mark(&self, buffer: &mut Buffer, area: Rect, lead: f64, theme: Theme) {
        let changes = self.changes.iter().map(|&at| (at, "┊", theme.notice()));
        let cursor = self.cursor.map(|iteration| ((iteration as f64 - 0.5).max(0.0), "│", theme.accent()));
        for (at, symbol, style) in cursor.into_iter().chain(changes).filter(|_| !area.is_empty()) {
            for row in area.top()..area.bottom() {
                let cell = &mut buffer[(area.x + self.column(at, area.width), row)];
                if cell.symbol() == " " {
                    cell.set_symbol(symbol);
                }
                cell.set_style(style);
            }
        }
        if let Some(best) = self.best.filter(|_| !area.is_empty()) {
            let column = area.x + self.column(best as f64 - lead, area.width);
            for row in (area.top() + 1..area.bottom())
                .filter(|&row| buffer[(column, row)].symbol() == " ")
                .collect::<Vec<_>>()
            {
                buffer.set_string(column, row, "┊", theme.faint());
            }
            buffer.set_string(column, area.y, "★", theme.right());
        }
    }
}

pub struct Curve<'a> {
    pub points: &'a [Point],
    /// Places after the last point, in iterations, with their values.
    pub trail: &'a [(f64, f32)],
    pub style: Style,
    pub is_dotted: bool,
    /// Written at its end, so that colour is not all that tells it from the others.
    pub name: String,
}

/// Later curves lie over earlier ones.
pub struct Chart<'a> {
    pub curves: Vec<Curve<'a>>,
    pub range: Range,
    pub time_axis: &'a TimeAxis,
    pub theme: Theme,
}

impl Widget for Chart<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let time = Range::iterations(self.time_axis.iterations);
        let inner = axes::draw(buffer, area, [time, self.range], self.theme);
        let mut canvas = Canvas::new(inner);
        let mut names = Vec::new();
        for Curve { points, trail, style, is_dotted, name } in self.curves {
            let place = |at: f64, value: f32| [time.share(at), self.range.share(value.into())];
            let mut previous = None;
            for point in points.iter().take_while(|point| point.iteration <= self.time_axis.iterations) {
                let [low, high, last] =
                    [point.low, point.high, point.value].map(|value| place(point.iteration as f64, value));
                canvas.segment(previous.replace(last).unwrap_or(last), last, style, is_dotted);
                canvas.segment(low, high, style, is_dotted);
            }
            for next in trail.iter().map(|&(at, value)| place(at, value)) {
                canvas.segment(previous.replace(next).unwrap_or(next), next, style, is_dotted);
            }
            let end = previous.filter(|end| end[1] <= 1.0 && !name.is_empty() && inner.width > 4);
            names.extend(end.map(|[x, y]| (canvas.locate(x, y), format!("{name:>2}"), style)));
        }
        canvas.render(buffer);
        // Names that would fall on each other stand side by side, with the uppermost curve's last.
        let mut taken: Vec<Rect> = Vec::new();
        for ((x, y), name, style) in names.into_iter().rev() {
            let (end, width) = (inner.x + (x / 2) as u16 + 1, name.len() as u16 + 1);
            let places = (1..=5).filter_map(|step| end.checked_sub(step * width).filter(|&x| x >= inner.x));
            let mut places = places.map(|x| Rect::new(x, inner.y + (y / 4) as u16, width, 1));
            if let Some(place) = places.find(|place| taken.iter().all(|other| !other.intersects(*place))) {
                buffer.set_string(place.x, place.y, format!(" {name}"), Style::reset().patch(style));
                taken.push(place);
            }
        }
        self.time_axis.mark(buffer, inner, 0.0, self.theme);
    }
}

//! A whole run as a row of bars, with the ends of its range labelled.

use perceptui::train::Point;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::widgets::{self, Widget};

use super::canvas::Canvas;
use super::{Range, TimeAxis};
use crate::tui::theme::Theme;

pub struct Sparkline<'a> {
    pub points: &'a [Point],
    /// Places after the last point, in iterations, with their values.
    pub trail: &'a [(f64, f32)],
    /// The run before, drawn faintly where the bars leave room.
    pub earlier: &'a [Point],
    pub range: Range,
    /// The room for the labels, which sparklines that stand together share.
    pub margin: u16,
    pub time_axis: &'a TimeAxis,
    pub style: Style,
    pub theme: Theme,
}

impl Sparkline<'_> {
    /// For each of `count` columns that the run has reached, its highest value as a share of the range.
    fn heights(&self, points: &[Point], trail: &[(f64, f32)], count: usize) -> Vec<f64> {
        let reach = |column: usize| column as f64 * self.time_axis.iterations as f64 / count as f64;
        let height = |column: usize| {
            let rest = &points[points.partition_point(|point| point.iteration as f64 <= reach(column))..];
            let within = rest.iter().skip(1).take_while(|point| point.iteration as f64 <= reach(column + 1));
            Some(self.range.share(within.fold(rest.first()?.high, |high, point| high.max(point.high)).into()))
        };
        let under_way = |column: usize| {
            trail
                .iter()
                .find(|&&(at, _)| at > reach(column))
                .map(|&(_, value)| self.range.share(value.into()))
        };
        (0..count).map_while(|column| height(column).or_else(|| under_way(column))).collect()
    }
}

impl Widget for Sparkline<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let [labels, area] =
            area.layout(&Layout::horizontal([Constraint::Length(self.margin), Constraint::Fill(1)]));
        if area.is_empty() {
            return;
        }
        for (row, value) in [(labels.bottom() - 1, self.range.low), (labels.y, self.range.high)] {
            let label = format!("{:>1$} ", self.range.label(value), usize::from(self.margin) - 1);
            buffer.set_stringn(labels.x, row, label, self.margin.into(), self.theme.muted());
        }
        let mut canvas = Canvas::new(area);
        for (column, height) in self
            .heights(self.earlier, &[], canvas.size().0)
            .into_iter()
            .enumerate()
            .filter(|(_, height)| *height <= 1.0)
        {
            canvas.dot((column, canvas.locate(0.0, height).1), self.theme.muted());
        }
        let eighths = 8 * u64::from(area.height);
        // Even zero gets a sliver, so that the bars always show how far the run has come.
        let heights = self.heights(self.points, self.trail, area.width.into());
        let bars = heights.iter().map(|height| ((height * eighths as f64).round() as u64).max(1));
        let mut own = Buffer::empty(area);
        widgets::Sparkline::default()
            .data(bars.collect::<Vec<_>>())
            .max(eighths)
            .style(self.style)
            .render(area, &mut own);
        canvas.render(buffer);
        for position in area.positions().filter(|&position| own[position].symbol() != " ") {
            buffer[position] = own[position].clone();
        }
        for (_, column) in heights.iter().zip(area.x..).filter(|(height, _)| **height > 1.001) {
            buffer.set_string(column, area.y, "▲", self.style);
        }
        self.time_axis.mark(buffer, area, 0.5, self.theme);
    }
}

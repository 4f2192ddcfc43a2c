//! Ranges with round ends, and axes with round ticks.

use perceptui::ladder::round_up;
use perceptui::text::significant;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::tui::theme::Theme;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Plain,
    Whole,
    Percent,
    Logarithmic,
}

impl Range {
    /// Round numbers on either side of these.
    pub fn around(low: f64, high: f64) -> Self {
        let margin =
            if high - low > 1e-9 * high.abs().max(1e-30) { 0.0 } else { high.abs().max(1.0) / 100.0 };
        let (low, high) = (low - margin, high + margin);
        let step = round_up((high - low) / 12.0);
        Self { low: (low / step).floor() * step, high: (high / step).ceil() * step, kind: Kind::Plain }
    }

    /// Round numbers on either side of all these values.
    pub fn holding(values: impl Iterator<Item = f64>) -> Self {
        let ends =
            values.map(|value| (value, value)).reduce(|all, each| (all.0.min(each.0), all.1.max(each.1)));
        ends.map_or(Self::around(0.0, 1.0), |(low, high)| Self::around(low, high))
    }

    pub fn iterations(count: u64) -> Self {
        Self { low: 0.0, high: count.max(1) as f64, kind: Kind::Whole }
    }

    pub fn shares() -> Self {
        Self { low: 0.0, high: 1.0, kind: Kind::Percent }
    }

    /// For the errors of these values.
    pub fn of_errors(values: impl Iterator<Item = f32>) -> Self {
        let (low, high) = focus(values).unwrap_or((0.0, 0.5));
        Self { kind: Kind::Percent, ..Self::coarse(low, high.max(low + 0.002).min(1.0)) }
    }

    pub fn of_costs(values: impl Iterator<Item = f32> + Clone, is_logarithmic: bool) -> Self {
        if !is_logarithmic {
            let (low, high) = focus(values).filter(|&(_, high)| high > 0.0).unwrap_or((0.0, 1.0));
            return Self::coarse(low, high.max(1.01 * low));
        }
        let positive = values.map(f64::from).filter(|&value| value > 0.0);
        let high = positive.clone().reduce(f64::max).unwrap_or(1.0);
        let low = positive.fold(high / 2.0, f64::min).max(high / 1e8);
        Self { low: 10_f64.powf(low.log10().floor()), high: round_up(high), kind: Kind::Logarithmic }
    }

    /// With ends so round that they seldom move as a curve grows. It starts at zero if that is near.
    fn coarse(low: f64, high: f64) -> Self {
        let step = round_up((high - low) / 6.0);
        let low = if low < high / 4.0 { 0.0 } else { (low / step + 1e-6).floor() * step };
        Self { low, high: ((high / step - 1e-6).ceil() * step).max(low + step), kind: Kind::Plain }
    }

    pub fn label(self, value: f64) -> String {
        match self.kind {
            Kind::Percent => format!("{}%", significant(value * 100.0, 4)),
            _ => significant(value, 11),
        }
    }

    /// How far along the range `value` lies, from 0 to 1 if it is inside.
    pub fn share(self, value: f64) -> f64 {
        match self.kind {
            Kind::Logarithmic => (value.max(self.low) / self.low).ln() / (self.high / self.low).ln(),
            _ => (value - self.low) / (self.high - self.low),
        }
    }

    pub fn at(self, share: f64) -> f64 {
        self.low + share * (self.high - self.low)
    }

    /// About `count` round values, at most, with their labels.
    fn ticks(self, count: usize) -> Vec<(f64, String)> {
        let count = count.max(2) as f64;
        let values: Vec<f64> = if self.kind == Kind::Logarithmic {
            let powers = self.low.log10().round() as i32..=(self.high.log10() + 1e-9).floor() as i32;
            let stride = (powers.clone().count() as f64 / count).ceil() as usize;
            powers.step_by(stride.max(1)).map(|power| 10_f64.powi(power)).collect()
        } else {
            let step = round_up((self.high - self.low) / count).max(if self.kind == Kind::Whole {
                1.0
            } else {
                0.0
            });
            let (first, last) =
                ((self.low / step - 1e-6).ceil() as i64, (self.high / step + 1e-6).floor() as i64);
            (first..=last).take(50).map(|multiple| multiple as f64 * step).collect()
        };
        values.into_iter().map(|value| (value, self.label(value))).collect()
    }
}

/// The least of the values, and the highest that is worth showing: a few far above the rest are left
/// out, since they would flatten it.
fn focus(values: impl Iterator<Item = f32>) -> Option<(f64, f64)> {
    let mut values: Vec<f64> = values.map(f64::from).collect();
    values.sort_by(f64::total_cmp);
    let (low, usual, high) = (*values.first()?, values[values.len() * 17 / 20], *values.last()?);
    Some((low, if usual > low { high.min(low + 4.0 * (usual - low)) } else { high }))
}

/// Draws the axes along the left and the bottom of `area`, and returns the room inside them.
pub fn draw(buffer: &mut Buffer, area: Rect, [x, y]: [Range; 2], theme: Theme) -> Rect {
    let height = area.height.saturating_sub(2);
    let y_ticks = y.ticks((usize::from(height) * 4 / 7).min(10));
    // Wide enough for most labels, so that the plot does not shift when they change.
    let margin = y_ticks.iter().map(|(_, label)| label.len() as u16).max().unwrap_or(0).max(4);
    let inner = Rect::new(area.x + margin + 1, area.y, area.width.saturating_sub(margin + 2), height);
    if inner.is_empty() {
        return Rect::default();
    }
    let (left, bottom) = (inner.x - 1, inner.bottom());
    for row in inner.top()..bottom {
        buffer.set_string(left, row, "│", theme.faint());
    }
    buffer.set_string(left, bottom, format!("└{}", "─".repeat(inner.width.into())), theme.faint());
    let cell = |share: f64, cells: u16| ((share * f64::from(cells)) as u16).min(cells - 1);
    for (value, label) in y_ticks {
        let share = y.share(value);
        let (row, mark) =
            if share < 1e-6 { (bottom, "┴") } else { (inner.y + cell(1.0 - share, height), "┤") };
        buffer.set_string(left - label.len() as u16, row, label, theme.muted());
        buffer.set_string(left, row, mark, theme.faint());
    }
    let mut free_from = area.x;
    for (value, label) in x.ticks((usize::from(inner.width) / 7).min(12)) {
        let share = x.share(value);
        let column = if share < 1e-6 { left } else { inner.x + cell(share, inner.width) };
        let start = column
            .saturating_sub(label.len() as u16 / 2)
            .min(area.right().saturating_sub(label.len() as u16));
        let crossing = if buffer[(column, bottom)].symbol() == "┴" { "┼" } else { "├" };
        buffer.set_string(column, bottom, if column == left { crossing } else { "┬" }, theme.faint());
        if start >= free_from {
            buffer.set_string(start, bottom + 1, &label, theme.muted());
            free_from = start + label.len() as u16 + 1;
        }
    }
    inner
}

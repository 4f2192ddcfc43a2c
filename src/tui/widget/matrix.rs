//! A confusion matrix, which scrolls to keep its cursor in view.

use perceptui::train::ConfusionMatrix;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::Line;
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use super::{clip, pad};
use crate::tui::theme::Theme;

const CORNER: &str = "true ↓";

pub struct Matrix<'a> {
    pub confusion: &'a ConfusionMatrix,
    pub classes: &'a [String],
    pub cursor: Option<(usize, usize)>,
    pub theme: Theme,
}

impl Matrix<'_> {
    /// The width that shows every class, with a few letters of its name.
    pub fn width(&self) -> u16 {
        let longest = self.classes.iter().map(|class| class.width()).max().unwrap_or(0);
        (longest.clamp(CORNER.width(), 12)
            + 2
            + self.classes.len() * self.narrowest().max(longest.min(4) + 1)) as u16
    }

    fn narrowest(&self) -> usize {
        self.confusion.0.iter().max().map_or(1, |most| most.to_string().len()).max(2) + 1
    }
}

impl Widget for Matrix<'_> {
    fn render(self, area: Rect, buffer: &mut Buffer) {
        let Self { confusion, classes, cursor, theme } = self;
        let (count, (width, height)) = (classes.len(), (usize::from(area.width), usize::from(area.height)));
        let longest = classes.iter().map(|class| class.width()).max().unwrap_or(0);
        let narrowest = self.narrowest();
        let margin =
            longest.max(CORNER.width()).min(width.saturating_sub(count * narrowest + 1).clamp(7, 20)) + 1;
        let room = (width.saturating_sub(margin), height.saturating_sub(1));
        let tall = (room.1 / count).clamp(1, 5);
        // An odd height has a middle line for the count.
        let tall = if tall == 4 { 3 } else { tall };
        let wide = (room.0 / count)
            .clamp(narrowest, (longest + 2).clamp(4 * tall + 1, 4 * tall + 12).max(narrowest));
        let (rows, columns) = (count.min(room.1 / tall), count.min(room.0 / wide));
        if rows == 0 || columns == 0 {
            return;
        }
        let (row, column) = cursor.unwrap_or_default();
        let (top, left) = (
            row.saturating_sub(rows / 2).min(count - rows),
            column.saturating_sub(columns / 2).min(count - columns),
        );
        let area = area.centered(
            Constraint::Length((margin + columns * wide) as u16),
            Constraint::Length((1 + rows * tall) as u16),
        );
        let x = |column: usize| area.x + (margin + (column - left) * wide) as u16;
        let heading =
            |is_chosen: bool| if is_chosen && cursor.is_some() { theme.accent() } else { theme.muted() };

        buffer.set_string(area.x, area.y, CORNER, theme.muted());
        // Say so where classes are out of view.
        if left + columns < count {
            buffer.set_stringn(area.right(), area.y, "…", 1, theme.notice());
        }
        if top + rows < count {
            buffer.set_string(area.x + margin as u16 - 1, area.bottom() - 1, "…", theme.notice());
        }
        for (answer, name) in classes.iter().enumerate().skip(left).take(columns) {
            // An ellipsis would take a third of so short a name.
            let name = clip(name, wide).trim_end_matches('…').to_owned();
            let name = if name.width() < wide {
                name
            } else {
                name.chars().take(name.chars().count() - 1).collect()
            };
            Line::styled(name, heading(answer == column))
                .centered()
                .render(Rect::new(x(answer), area.y, wide as u16, 1), buffer);
        }
        for (truth, name) in classes.iter().enumerate().skip(top).take(rows) {
            let y = area.y + (1 + (truth - top) * tall) as u16;
            let middle = y + (tall as u16 - 1) / 2;
            buffer.set_string(area.x, middle, pad(name, margin - 1), heading(truth == row));
            let support = confusion.support(truth).max(1) as f32;
            for answer in left..left + columns {
                let samples = confusion.0[[truth, answer]];
                let style = match samples {
                    _ if cursor == Some((truth, answer)) => theme.selected(),
                    0 => theme.faint(),
                    _ => theme.heat(truth == answer, (samples as f32 / support).sqrt()),
                };
                buffer.set_style(Rect::new(x(answer), y, wide as u16, tall as u16), style);
                let text = if samples == 0 { "·".into() } else { samples.to_string() };
                Line::raw(text).centered().render(Rect::new(x(answer), middle, wide as u16, 1), buffer);
            }
        }
    }
}

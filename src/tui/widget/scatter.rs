//! Points in braille over shaded decision regions, with the boundary between those.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier, Style};
use ratatui::widgets::Widget;

use super::axes::{self, Range};
use super::canvas::{Canvas, braille};
use crate::tui::theme::Theme;

/// Each class has its own shape of dots, so that colour is never the only sign.
const SHAPES: [&[(usize, usize)]; 7] = [
    &[(0, 0), (1, 0), (0, 1), (1, 1)],
    &[(0, 0), (1, 1), (0, 2)],
    &[(0, 0), (0, 1), (0, 2)],
    &[(0, 0), (1, 0)],
    &[(0, 0), (0, 1), (1, 1)],
    &[(0, 0)],
    &[(0, 0), (1, 0), (0, 2), (1, 2)],
];
const LETTERS: [char; 7] = ['o', '*', '#', 'v', '=', '%', '&'];

/// Whole characters, which can be seen from the back of a room.
const BOLD: [char; 7] = ['●', '■', '▲', '◆', '▼', '◀', '▬'];
/// For a test sample that is predicted right, and one that is not.
pub const TEST_MARKERS: [char; 2] = ['○', '⊗'];

/// A class's mark, as near as it can be to this dot of its cell.
fn marker_at(class: usize, (x, y): (usize, usize), is_bold: bool, theme: Theme) -> char {
    let shape = SHAPES[class % SHAPES.len()];
    let (right, bottom) = shape.iter().fold((0, 0), |(right, bottom), &(x, y)| (right.max(x), bottom.max(y)));
    let (left, top) = ((x % 2).min(1 - right), (y % 4).min(3 - bottom));
    if theme.ascii {
        LETTERS[class % LETTERS.len()]
    } else if is_bold {
        BOLD[class % BOLD.len()]
    } else {
        braille(shape.iter().map(|&(x, y)| (left + x, top + y)))
    }
}

pub fn marker(class: usize, is_bold: bool, theme: Theme) -> char {
    marker_at(class, (0, 1), is_bold, theme)
}

pub struct Dot {
    pub at: [f64; 2],
    pub class: usize,
    pub is_wrong: bool,
    pub is_test: bool,
    /// Part of the update on show.
    pub is_lit: bool,
}

pub struct Scatter<'a> {
    pub ranges: [Range; 2],
    pub dots: Vec<Dot>,
    pub is_bold: bool,
    pub classify: &'a dyn Fn(&[[f64; 2]]) -> Vec<usize>,
    /// A star, its class and the words beside it.
    pub probe: Option<([f64; 2], usize, String)>,
    pub theme: Theme,
}

impl Scatter<'_> {
    fn point(&self, canvas: &Canvas, (x, y): (usize, usize)) -> [f64; 2] {
        let (width, height) = canvas.size();
        [
            self.ranges[0].at((x as f64 + 0.5) / width as f64),
            self.ranges[1].at(1.0 - (y as f64 + 0.5) / height as f64),
        ]
    }

    /// Classifies the corners of every cell, then every dot of the cells whose corners differ.
    fn regions(&self, area: Rect, canvas: &mut Canvas, buffer: &mut Buffer) {
        let (columns, rows) = (usize::from(area.width), usize::from(area.height));
        let corners = (0..=rows).flat_map(|row| (0..=columns).map(move |column| (2 * column, 4 * row)));
        let corners = (self.classify)(&corners.map(|dot| self.point(canvas, dot)).collect::<Vec<_>>());
        let mut crossed = Vec::new();
        let mut shade = |(column, row): (usize, usize), class: usize| {
            let cell = &mut buffer[(area.x + column as u16, area.y + row as u16)];
            match self.theme.region(class) {
                Some(colour) => cell.set_bg(colour),
                // With no faint colour to be had, a thin sprinkling tells the regions apart.
                None if class > 0 && row % 2 == 0 && column % 4 == (class + row) % 4 => {
                    cell.set_char('·').set_style(self.theme.class(class).add_modifier(Modifier::DIM))
                }
                None => cell,
            };
        };
        for (column, row) in (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row))) {
            let [first, others @ ..] =
                [0, 1, columns + 1, columns + 2].map(|step| corners[row * (columns + 1) + column + step]);
            if others == [first; 3] { shade((column, row), first) } else { crossed.push((column, row)) }
        }
        // Three dots by five: the cell's own, and their neighbours to the right and below.
        let dots = |&(column, row): &(usize, usize)| {
            (0..15).map(move |dot| (2 * column + dot % 3, 4 * row + dot / 3))
        };
        let classes = (self.classify)(
            &crossed.iter().flat_map(dots).map(|dot| self.point(canvas, dot)).collect::<Vec<_>>(),
        );
        for (cell, classes) in crossed.iter().zip(classes.chunks(15)) {
            shade(*cell, classes[7]);
            for (index, dot) in dots(cell).enumerate().take(12).filter(|(index, _)| index % 3 < 2) {
                if classes[index] != classes[index + 1] || classes[index] != classes[index + 3] {
                    canvas.dot(dot, Style::new().fg(Color::Reset).remove_modifier(Modifier::DIM));
                }
            }
        }
    }
}

impl Widget for Scatter<'_> {
    fn render(mut self, area: Rect, buffer: &mut Buffer) {
        let theme = self.theme;
        let inner = axes::draw(buffer, area, self.ranges, theme);
        if inner.is_empty() {
            return;
        }
        let mut canvas = Canvas::new(inner);
        self.regions(inner, &mut canvas, buffer);
        canvas.render(buffer);
        let locate = |[x, y]: [f64; 2]| {
            let dot = canvas.locate(self.ranges[0].share(x), self.ranges[1].share(y));
            (dot, Position::new(inner.x + (dot.0 / 2) as u16, inner.y + (dot.1 / 4) as u16))
        };
        // A few mistakes go on top. Hundreds there would hide everything else.
        let are_few = self.dots.iter().filter(|dot| dot.is_wrong).count() <= 100;
        self.dots.sort_by_key(|dot| (dot.is_lit, dot.is_wrong && are_few, dot.is_test));
        for Dot { at, class, is_wrong, is_test, is_lit } in &self.dots {
            let (dot, position) = locate(*at);
            let cell = &mut buffer[position];
            cell.modifier = if *is_lit { Modifier::REVERSED } else { Modifier::empty() };
            cell.modifier.set(Modifier::BOLD, self.is_bold);
            let mark = match (is_test, is_wrong) {
                (true, _) => TEST_MARKERS[usize::from(*is_wrong)],
                (_, true) => '✗',
                _ => marker_at(*class, dot, self.is_bold, theme),
            };
            cell.set_char(mark).set_style(theme.class(*class));
        }
        if let Some((at, class, words)) = &self.probe {
            let (star, words) =
                (locate(*at).1, super::clip(words, usize::from(inner.width / 2).saturating_sub(2)));
            let width = unicode_width::UnicodeWidthStr::width(&*words) as u16;
            let start = if star.x + 2 + width <= inner.right() {
                star.x + 2
            } else {
                star.x.saturating_sub(width + 1)
            };
            let style = theme.class(*class).remove_modifier(Modifier::all()).add_modifier(Modifier::BOLD);
            buffer.set_string(start, star.y, words, style);
            buffer[star].set_char('★').set_style(style);
        }
    }
}

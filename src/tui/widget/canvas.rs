//! A grid of braille dots, two by four to a cell.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;

/// The bit of each dot, by row and then by column.
const BITS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

pub fn braille(dots: impl IntoIterator<Item = (usize, usize)>) -> char {
    from_bits(dots.into_iter().fold(0, |bits, (x, y)| bits | BITS[y % 4][x % 2]))
}

fn from_bits(bits: u8) -> char {
    char::from_u32(0x2800 + u32::from(bits)).unwrap_or(' ')
}

pub struct Canvas {
    area: Rect,
    cells: Vec<(u8, Style)>,
}

impl Canvas {
    pub fn new(area: Rect) -> Self {
        Self { area, cells: vec![(0, Style::new()); area.area() as usize] }
    }

    /// Across and down.
    pub fn size(&self) -> (usize, usize) {
        (2 * usize::from(self.area.width), 4 * usize::from(self.area.height))
    }

    /// The dot at these shares of the way from the left and from the bottom.
    pub fn locate(&self, across: f64, up: f64) -> (usize, usize) {
        let place = |share: f64, dots: usize| ((share * dots as f64) as usize).min(dots.saturating_sub(1));
        (place(across, self.size().0), place(1.0 - up, self.size().1))
    }

    /// A cell has one colour, so a dot of another replaces what the cell held.
    pub fn dot(&mut self, (x, y): (usize, usize), style: Style) {
        if let Some(cell) = self.cells.get_mut(y / 4 * usize::from(self.area.width) + x / 2) {
            *cell = (BITS[y % 4][x % 2] | if cell.1 == style { cell.0 } else { 0 }, style);
        }
    }

    /// A line between places that are given as shares. What lies above the top is cut off.
    pub fn segment(&mut self, from: [f64; 2], to: [f64; 2], style: Style, is_dotted: bool) {
        let [low, high] = if from[1] <= to[1] { [from, to] } else { [to, from] };
        if low[1] <= 1.0 + 1e-6 {
            let inside = if high[1] > 1.0 + 1e-6 { (1.0 - low[1]) / (high[1] - low[1]) } else { 1.0 };
            let end = self.locate(low[0] + inside * (high[0] - low[0]), high[1]);
            self.line(self.locate(low[0], low[1]), end, style, is_dotted);
        }
    }

    pub fn line(&mut self, from: (usize, usize), to: (usize, usize), style: Style, is_dotted: bool) {
        let steps = from.0.abs_diff(to.0).max(from.1.abs_diff(to.1)).max(1);
        let between =
            |from: usize, to: usize, step: usize| (from * (steps - step) + to * step + steps / 2) / steps;
        let is_steep = from.1.abs_diff(to.1) > from.0.abs_diff(to.0) + 1;
        for step in 0..=steps {
            let (x, y) = (between(from.0, to.0, step), between(from.1, to.1, step));
            if !is_dotted || if is_steep { y % 4 < 3 } else { x % 6 < 4 } {
                self.dot((x, y), style);
            }
        }
    }

    pub fn render(&self, buffer: &mut Buffer) {
        for (position, &(bits, style)) in
            self.area.positions().zip(&self.cells).filter(|(_, cell)| cell.0 != 0)
        {
            buffer[position].set_char(from_bits(bits)).set_style(style);
        }
    }
}

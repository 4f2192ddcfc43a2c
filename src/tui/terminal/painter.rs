//! Turning a drawn buffer into the bytes that bring the terminal up to date.

use crossterm::queue;
use crossterm::terminal::{Clear, ClearType};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::style::Color;
use unicode_width::UnicodeWidthStr;

use super::Screen;
use super::graphics::{Placement, Print};
use super::writer::Output;
use crate::tui::Images;

const DELETE_KITTY_PICTURES: &[u8] = b"\x1b_Ga=d,d=A,q=2\x1b\\";
/// On a slow link a frame holds no more picture cells than this, about a fifth of a second's worth.
const SLOW_CELLS: usize = 220;

#[derive(Default)]
pub struct Painter {
    /// What the terminal shows, if that is known.
    shown: Option<Buffer>,
    placed: Vec<Placement>,
    has_cells_left: bool,
}

impl Painter {
    pub fn forget(&mut self) {
        self.shown = None;
    }

    pub fn is_behind(&self) -> bool {
        self.has_cells_left || self.shown.is_none()
    }

    /// What removes the pictures that clearing the screen would leave.
    pub fn clear_pictures(&mut self) -> Vec<u8> {
        let has_kitty = self.placed.drain(..).any(|placement| placement.images == Images::Kitty);
        if has_kitty { DELETE_KITTY_PICTURES.to_vec() } else { Vec::new() }
    }

    /// `None` if nothing has changed.
    pub fn paint(&mut self, buffer: Buffer, placements: Vec<Placement>, screen: &Screen) -> Option<Output> {
        let (mut bytes, mut pictures) = (Vec::new(), Vec::new());
        if placements != self.placed && !self.placed.is_empty() {
            self.forget();
        }
        let mut shown = self.shown.take().unwrap_or_else(|| {
            bytes = self.clear_pictures();
            let _ = queue!(bytes, Clear(ClearType::All));
            Buffer::empty(buffer.area)
        });
        if placements != self.placed {
            pictures = placements.iter().map(|placement| Print::new(placement, screen.cell)).collect();
            self.placed = placements;
        }

        // Text goes first, and the cells of block pictures follow as the link allows.
        let (mut coloured, most) = (0, if screen.is_slow { SLOW_CELLS } else { usize::MAX });
        let mut changes = shown.diff(&buffer);
        changes.retain(|(_, _, cell)| {
            let is_picture = cell.bg != Color::Reset && cell.fg != Color::Reset;
            coloured += usize::from(is_picture);
            !is_picture || coloured <= most
        });
        self.has_cells_left = coloured > most;
        if !changes.is_empty() {
            let _ = CrosstermBackend::new(&mut bytes).draw(changes.iter().copied());
        }
        for (x, y, cell) in changes {
            // A wide character covers its neighbour.
            for x in (x..buffer.area.right()).take(cell.symbol().width().max(1)) {
                shown[(x, y)] = buffer[(x, y)].clone();
            }
        }
        self.shown = Some(if self.has_cells_left { shown } else { buffer });
        let has_news = !bytes.is_empty() || !pictures.is_empty();
        has_news.then(|| Output { pictures, is_frame: true, ..Output::of(bytes) })
    }
}

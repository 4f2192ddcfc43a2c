//! Real pictures, which `viuer` prints in the Kitty, iTerm or sixel protocol.

use std::sync::Arc;

use image::RgbImage;
use perceptui::read::picture::{Resample, resize};
use ratatui::layout::Rect;

use super::viuer_setup;
use crate::tui::Images;

/// `viuer` draws sixel as if every cell had this many pixels, and no wider than 1000.
const SIXEL_CELL: (u32, u32) = (6, 12);
const SIXEL_WIDEST: u32 = 996;

/// A picture over some blank cells, which have its proportions.
#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub area: Rect,
    pub picture: Arc<RgbImage>,
    pub images: Images,
}

/// A placement with the size it will be sent at.
pub struct Print {
    placement: Placement,
    pixels: (u32, u32),
}

impl Print {
    pub fn new(placement: &Placement, cell: (u16, u16)) -> Self {
        let (area, (width, height)) = (placement.area, placement.picture.dimensions());
        let room = (u32::from(area.width) * u32::from(cell.0), u32::from(area.height) * u32::from(cell.1));
        let pixels = if placement.images == Images::Sixel {
            let shrink = |side: u32| side * SIXEL_WIDEST / room.0.max(SIXEL_WIDEST);
            (
                (shrink(room.0) / SIXEL_CELL.0).max(1) * SIXEL_CELL.0,
                (shrink(room.1) / SIXEL_CELL.1).max(1) * SIXEL_CELL.1,
            )
        } else if width.max(height) < 128 {
            // The terminal would blur a small picture, and Kitty never shows a tiny one.
            let zoom = (128 / width.max(height)).max(32_u32.div_ceil(width.min(height)));
            (width * zoom, height * zoom)
        } else {
            // The pixels are sent raw and the terminal scales them, so a few less than fit will do.
            let sent = width.min(room.0 * 4 / 5).max(32);
            (sent, (height * sent / width).max(32))
        };
        Self { placement: placement.clone(), pixels }
    }

    /// Roughly how much it sends.
    pub fn bytes(&self) -> usize {
        (self.pixels.0 * self.pixels.1) as usize * if self.placement.images == Images::Kitty { 5 } else { 2 }
    }

    pub fn sized(&self) -> RgbImage {
        let picture = &self.placement.picture;
        let is_enlarged_much = self.pixels.0 >= 2 * picture.width();
        resize(picture, self.pixels, if is_enlarged_much { Resample::Nearest } else { Resample::Smooth })
    }

    /// A picture that cannot be printed leaves its cells blank.
    pub fn print(&self) {
        let Placement { area, images, .. } = &self.placement;
        let cells = match images {
            Images::Sixel => (self.pixels.0 / SIXEL_CELL.0, self.pixels.1 / SIXEL_CELL.1),
            _ => (area.width.into(), area.height.into()),
        };
        let config = viuer::Config {
            absolute_offset: true,
            x: area.x,
            y: area.y as i16,
            width: Some(cells.0),
            height: Some(cells.1),
            use_kitty: *images == Images::Kitty,
            use_iterm: *images == Images::Iterm,
            use_sixel: *images == Images::Sixel,
            ..viuer::Config::default()
        };
        if viuer_setup::force_protocol(*images) {
            let _ = viuer::print(&self.sized().into(), &config);
        }
    }
}

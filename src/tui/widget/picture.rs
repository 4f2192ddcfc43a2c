//! Pictures out of characters, for terminals with no graphics.

use image::RgbImage;
use perceptui::read::picture::{Resample, resize};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Color;

use crate::tui::theme::{Depth, Theme, brightness};

/// Each way to part a cell's four pixels in two: those of the foreground, as bits from top left to
/// bottom right, and the character. The half block is first, and wins ties.
const PARTINGS: [(u8, char); 7] =
    [(0b0011, '▀'), (0b0101, '▌'), (0b0001, '▘'), (0b0010, '▝'), (0b0100, '▖'), (0b1000, '▗'), (0b1001, '▚')];
const RAMP: &[u8] = b" .:-=+*#%@";

/// The largest part of `area` that has the proportions of `size`, in its middle.
pub fn fit(area: Rect, (width, height): (u32, u32), cell: (u16, u16)) -> Rect {
    let columns_a_row = f64::from(width) / f64::from(height) * f64::from(cell.1) / f64::from(cell.0);
    let rows = f64::from(area.height).min(f64::from(area.width) / columns_a_row);
    let length = |cells: f64| Constraint::Length((cells.round() as u16).max(1));
    area.centered(length(rows * columns_a_row), length(rows))
}

fn sampled(picture: &RgbImage, size: (u32, u32)) -> RgbImage {
    let is_enlarged = size.0 >= picture.width() && size.1 >= picture.height();
    resize(picture, size, if is_enlarged { Resample::Nearest } else { Resample::Smooth })
}

/// Four pixels to a cell, in the two colours and the shape that come closest.
pub fn blocks(picture: &RgbImage, area: Rect, buffer: &mut Buffer) {
    if area.is_empty() {
        return;
    }
    let pixels = sampled(picture, (2 * u32::from(area.width), 2 * u32::from(area.height)));
    for position in area.positions() {
        let (x, y) = (2 * u32::from(position.x - area.x), 2 * u32::from(position.y - area.y));
        let four = [(0, 0), (1, 0), (0, 1), (1, 1)]
            .map(|(right, down)| pixels.get_pixel(x + right, y + down).0.map(i32::from));
        let fitted = |(bits, symbol): (u8, char)| {
            let side = |pixel: usize| usize::from(bits >> pixel & 1);
            let means = [0, 1].map(|wanted| {
                let members = (0..4).filter(|&pixel| side(pixel) == wanted);
                [0, 1, 2].map(|channel| {
                    members.clone().map(|pixel| four[pixel][channel]).sum::<i32>()
                        / members.clone().count() as i32
                })
            });
            let gaps = (0..4).flat_map(|pixel| {
                [0, 1, 2].map(|channel| four[pixel][channel] - means[side(pixel)][channel])
            });
            (
                gaps.map(|gap| gap * gap).sum::<i32>(),
                symbol,
                means.map(|mean| Color::from(mean.map(|channel| channel as u8))),
            )
        };
        let (_, symbol, [back, fore]) =
            PARTINGS.into_iter().map(fitted).min_by_key(|fit| fit.0).expect("there are partings");
        buffer[position].set_char(symbol).set_fg(fore).set_bg(back);
    }
}

/// One pixel to a cell, as a character with that much ink.
pub fn ramp(picture: &RgbImage, area: Rect, buffer: &mut Buffer, theme: Theme) {
    if area.is_empty() {
        return;
    }
    let pixels = sampled(picture, (area.width.into(), area.height.into()));
    for (position, pixel) in area.positions().zip(pixels.pixels()) {
        let ink = if theme.is_light() { 1.0 - brightness(pixel.0) } else { brightness(pixel.0) };
        let cell =
            buffer[position].set_char(RAMP[((ink * RAMP.len() as f32) as usize).min(RAMP.len() - 1)].into());
        if theme.depth >= Depth::Indexed {
            cell.set_fg(pixel.0.into());
        }
    }
}

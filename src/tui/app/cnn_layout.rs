//! Where Network puts a cnn's picture, its filters and its feature maps, and how many make a page.

use perceptui::model::{Convolutions, Shape};
use ratatui::layout::{Constraint, Layout, Rect};

/// A frame's borders and two lines of small maps.
const LOWEST_PANEL: u16 = 5;

/// A panel with a tile for each filter of a layer.
#[derive(Clone, Copy)]
pub struct Sheet {
    pub panel: Rect,
    pub count: usize,
    columns: usize,
    rows: usize,
    /// The width and height of a tile, without the gap after it.
    tile: (u16, u16),
}

impl Sheet {
    /// The largest tiles that fit on one page, unless those would be lower than `lowest` cells.
    fn new(panel: Rect, shape: Shape, lowest: u16) -> Self {
        let (count, width, height) =
            (shape.channels, panel.width.saturating_sub(2), panel.height.saturating_sub(2));
        let of_height = |tall: u16| {
            let wide =
                (2 * usize::from(tall) * shape.width / shape.height).clamp(1, width.max(1).into()) as u16;
            let most_columns = usize::from((width + 1) / (wide + 1)).clamp(1, count);
            let rows = usize::from((height + 1) / (tall + 1)).clamp(1, count.div_ceil(most_columns));
            Self { panel, count, columns: most_columns.min(count.div_ceil(rows)), rows, tile: (wide, tall) }
        };
        let lowest = lowest.min(height).max(1);
        // Past four cells to a pixel, a larger tile shows nothing more.
        let highest = height.min(width / 2).min(2 * shape.height as u16);
        // A filter's three rows blur unless each gets as many cells as the others.
        let is_sharp = |tall: &u16| shape.height != 3 || tall.is_multiple_of(3);
        let whole = (lowest..=highest).rev().filter(is_sharp).map(of_height).find(|sheet| sheet.pages() == 1);
        whole.unwrap_or_else(|| of_height(lowest))
    }

    pub fn pages(self) -> usize {
        self.count.div_ceil(self.columns * self.rows)
    }

    /// The filters of a page, each with its tile. A sheet with fewer pages stays on its last.
    pub fn tiles(self, page: usize) -> impl Iterator<Item = (usize, Rect)> {
        let ((wide, tall), room) = (self.tile, self.columns * self.rows);
        let inner = self.panel.inner(ratatui::layout::Margin::new(1, 1));
        let all = inner.centered(
            Constraint::Length((wide + 1) * self.columns as u16 - 1),
            Constraint::Length((tall + 1) * self.rows as u16 - 1),
        );
        let tile = move |place: usize| {
            let (x, y) =
                ((place % self.columns) as u16 * (wide + 1), (place / self.columns) as u16 * (tall + 1));
            Rect::new(all.x + x, all.y + y, wide, tall).intersection(inner)
        };
        (page.min(self.pages() - 1) * room..self.count).zip((0..room).map(tile))
    }
}

pub struct CnnLayout {
    pub diagram: Rect,
    pub picture: Rect,
    pub filters: Sheet,
    /// Each layer's maps. Layers that do not fit on the screen together take turns.
    groups: Vec<Vec<(usize, Sheet)>>,
}

impl CnnLayout {
    pub fn new(body: Rect, convolutions: &Convolutions) -> Self {
        let shapes = convolutions.shapes();
        let [diagram, rest] = body.layout(&Layout::vertical([Constraint::Length(3), Constraint::Fill(1)]));
        let side_width = (rest.width * 26 / 100).clamp(21, 56);
        let [side, main] =
            rest.layout(&Layout::horizontal([Constraint::Length(side_width), Constraint::Fill(1)]));
        let picture_height = (side.height * 9 / 20).min(side_width / 2 + 1);
        let [picture, filters] =
            side.layout(&Layout::vertical([Constraint::Length(picture_height), Constraint::Fill(1)]));
        let layers: Vec<usize> = (0..convolutions.layers.len()).collect();
        let turns = layers.len().div_ceil(usize::from(main.height / (LOWEST_PANEL + 2)).max(1));
        let of_group = |layers: &[usize]| {
            let panels = Layout::vertical(layers.iter().map(|_| Constraint::Fill(1))).split(main);
            let sheet = |(&layer, &panel): (&usize, &Rect)| {
                let shape = shapes[layer + 1];
                (layer, Sheet::new(panel, shape, (shape.height as u16).div_ceil(4).clamp(2, 5)))
            };
            layers.iter().zip(panels.iter()).map(sheet).collect()
        };
        Self {
            diagram,
            picture,
            filters: Sheet::new(filters, Shape { height: 3, width: 3, channels: shapes[1].channels }, 3),
            groups: layers.chunks(layers.len().div_ceil(turns)).map(of_group).collect(),
        }
    }

    fn pages_of(group: &[(usize, Sheet)]) -> usize {
        group.iter().map(|(_, sheet)| sheet.pages()).max().unwrap_or(1)
    }

    pub fn pages(&self) -> usize {
        self.groups.iter().map(|group| Self::pages_of(group)).sum::<usize>().max(self.filters.pages())
    }

    /// The layers whose maps are on a page, and which of their own pages that is.
    pub fn maps(&self, mut page: usize) -> (&[(usize, Sheet)], usize) {
        let (last, earlier) = self.groups.split_last().expect("a cnn has a convolution");
        for group in earlier {
            if page < Self::pages_of(group) {
                return (group, page);
            }
            page -= Self::pages_of(group);
        }
        (last, page)
    }
}

//! The measurements that keys need as well as drawing: how many things make a row and a page.

use perceptui::dataset::Dataset;
use perceptui::schema::Features;
use ratatui::layout::{Constraint, Layout, Rect};

use crate::tui::terminal::Screen;
use crate::tui::worker::Evaluation;

/// The header, the body, the status line and the footer.
pub fn bands(area: Rect) -> [Rect; 4] {
    area.layout(&Layout::vertical([
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(1),
        Constraint::Length(1),
    ]))
}

/// The Dashboard's main panel and its side, which is also where the form opens.
pub fn dashboard(body: Rect) -> [Rect; 2] {
    let narrowest = match body.width {
        ..80 => 30,
        80..110 => 35,
        _ => 41,
    };
    let side = (body.width * 3 / 10).clamp(narrowest, 56);
    body.layout(&Layout::horizontal([Constraint::Fill(1), Constraint::Length(side)]))
}

#[derive(Clone, Copy)]
pub struct Grid {
    pub columns: usize,
    pub rows: usize,
    /// The width and height of a tile.
    tile: (u16, u16),
}

impl Grid {
    pub fn page(self) -> usize {
        self.columns * self.rows
    }

    /// The tiles of a page, in the middle of `area`.
    pub fn tiles(self, area: Rect) -> impl Iterator<Item = Rect> {
        let (width, height) = self.tile;
        let all = area.centered(
            Constraint::Length(width * self.columns as u16),
            Constraint::Length(height * self.rows as u16),
        );
        let corner = move |place: usize| {
            ((place % self.columns) as u16 * width, (place / self.columns) as u16 * height)
        };
        (0..self.page())
            .map(corner)
            .map(move |(x, y)| Rect::new(all.x + x, all.y + y, width, height).intersection(area))
    }
}

/// A tile's borders and its two lines of words.
const TILE_CHROME: u16 = 4;

/// For a table, one column of rows.
pub fn review_grid(screen: &Screen, data: &Dataset) -> Grid {
    let body = bands(screen.area)[1];
    if data.schema.picture_format().is_none() {
        return Grid {
            columns: 1,
            rows: usize::from(body.height.saturating_sub(3)).max(1),
            tile: (body.width, 1),
        };
    }
    // Real pixels can be read at a size where blocks cannot.
    let rows = (body.height / 16)
        .max(if screen.grid_images.is_graphic() && body.height >= 20 { 2 } else { 1 })
        .min(4);
    let height = body.height / rows;
    let columns = (body.width / (2 * height.saturating_sub(TILE_CHROME) + 4).max(26))
        .max((body.width / 26).min(3))
        .max(1);
    let width = body.width / columns;
    Grid {
        columns: columns.into(),
        rows: rows.into(),
        tile: (width, height.min(width / 2 + TILE_CHROME + 2)),
    }
}

/// How Network shows the units.
#[derive(Clone, Copy, PartialEq)]
pub enum UnitView {
    /// Each first-layer unit's weights as a picture.
    Pictures,
    /// What each unit of every layer gives across the plane.
    Responses,
    /// For pretrained features, the pictures that each class is surest of.
    Examples,
    Bars,
}

pub struct NetworkLayout {
    pub unit_view: UnitView,
    pub layers: Rect,
    /// For a network that is small enough to draw.
    pub diagram: Option<Rect>,
    pub panel: Rect,
    pub grid: Grid,
    pub units: usize,
}

impl NetworkLayout {
    pub fn pages(&self) -> usize {
        self.units.div_ceil(if self.unit_view == UnitView::Examples {
            self.grid.rows
        } else {
            self.grid.page()
        })
    }
}

pub const BAR_NAMES: u16 = 22;

pub fn network(
    screen: &Screen,
    Evaluation { data, network, .. }: &Evaluation,
    has_scatter: bool,
) -> NetworkLayout {
    let [layers_area, mut panel] =
        bands(screen.area)[1].layout(&Layout::vertical([Constraint::Length(3), Constraint::Fill(1)]));
    let unit_view = match (data.schema.picture_format(), data.schema.table()) {
        (Some(format), _) if format.features == Features::Pixels => UnitView::Pictures,
        (Some(_), _) => UnitView::Examples,
        (_, Some(table)) if table.is_plane() && has_scatter => UnitView::Responses,
        _ => UnitView::Bars,
    };
    let layers = if unit_view == UnitView::Responses { &network.layers[..] } else { &network.layers[..1] };
    let units = match unit_view {
        UnitView::Examples => data.schema.classes().len(),
        _ => layers.iter().map(perceptui::model::Layer::units).sum(),
    };
    let is_small = |size: usize| size + 4 <= usize::from(panel.height).min(36);
    let is_drawn = (unit_view == UnitView::Responses
        || (unit_view == UnitView::Bars && network.layers.len() > 1))
        && network.trainable().count() == network.layers.len()
        && 8 * network.layers.len() + 16 <= usize::from(panel.width / 2)
        && network.layers.iter().all(|layer| is_small(layer.inputs()) && is_small(layer.units()));
    let diagram = is_drawn.then(|| {
        let [left, right] = panel.layout(&Layout::horizontal([Constraint::Fill(1); 2]));
        panel = right;
        left
    });
    let (width, height) = (panel.width.saturating_sub(2), panel.height.saturating_sub(2));
    let grid = if unit_view == UnitView::Bars {
        let columns = usize::from(width.saturating_sub(BAR_NAMES) / 18).clamp(1, units);
        Grid { columns, rows: 1, tile: (width.saturating_sub(BAR_NAMES) / columns as u16, height) }
    } else if unit_view == UnitView::Examples {
        // Real pixels can be read at a size where blocks cannot.
        let smallest = if screen.grid_images.is_graphic() { 5 } else { 9 };
        let rows = usize::from(height / smallest).clamp(1, units);
        let tall = (height / rows as u16).min(24);
        let columns = (width / (2 * tall + 4)).max(1);
        Grid { columns: columns.into(), rows, tile: (width / columns, tall) }
    } else {
        // The largest squares that fit on one page, unless those are too small to read.
        let of_height = |rows: u16| {
            let columns = usize::from(width / (2 * rows + 2)).clamp(1, units);
            let down = usize::from(height / (rows + 1)).clamp(1, units.div_ceil(columns));
            Grid { columns: columns.min(units.div_ceil(down)), rows: down, tile: (2 * rows + 2, rows + 1) }
        };
        let smallest = if unit_view == UnitView::Pictures { 7 } else { 4 }.min(height.saturating_sub(1));
        let tallest = height.saturating_sub(1).min(width.saturating_sub(2) / 2);
        (smallest..=tallest)
            .rev()
            .map(of_height)
            .find(|grid| grid.page() >= units)
            .unwrap_or_else(|| of_height(smallest))
    };
    NetworkLayout { unit_view, layers: layers_area, diagram, panel, grid, units }
}

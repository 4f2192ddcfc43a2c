//! Network for pretrained features. Their weights mean nothing to a person, so pictures stand for them.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::tiles;
use crate::tui::app::geometry::Grid;
use crate::tui::app::{App, Experiment};
use crate::tui::terminal::Placement;
use crate::tui::widget::{caption, clip, panel};

pub fn draw(
    app: &App,
    experiment: &Experiment,
    paging: Line,
    (area, grid): (Rect, Grid),
    buffer: &mut Buffer,
) -> Vec<Placement> {
    let (theme, evaluation, data) = (app.screen.theme, &experiment.evaluation, &experiment.evaluation.data);
    let title = format!("The {} pictures that it is surest of", evaluation.assessment().0);
    let block = panel(theme, title).title(caption(paging).right_aligned());
    let places: Vec<Rect> = grid.tiles(block.inner(area)).collect();
    block.render(area, buffer);
    let mut pictures = Vec::new();
    for ((class, samples), row) in experiment.network.examples(grid).zip(places.chunks(grid.columns)) {
        let heading = Rect { height: 1, ..row[0].union(row[row.len() - 1]) };
        let mut name = Line::styled(format!(" {}", clip(&data.classes()[class], 40)), theme.accent());
        name.extend(
            samples.is_empty().then(|| ratatui::text::Span::styled(" is never predicted", theme.muted())),
        );
        name.render(heading, buffer);
        pictures.extend(samples.iter().zip(row).map(|(&sample, tile)| {
            let frame = Rect::new(
                tile.x + 1,
                tile.y + 1,
                tile.width.saturating_sub(2),
                tile.height.saturating_sub(1),
            );
            (app.gallery.image(data, sample, false, false), frame)
        }));
    }
    tiles::pictures(app, app.screen.grid_images, pictures, buffer)
}

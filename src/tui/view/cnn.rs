//! Network for a cnn: its layers, its first filters, and what each layer makes of one picture.

use image::{Rgb, RgbImage};
use ndarray::{Array3, ArrayView1, Axis};
use perceptui::model::{Convolutions, Shape};
use perceptui::text::{counted, grouped};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use crate::tui::app::cnn_layout::{CnnLayout, Sheet};
use crate::tui::app::{App, Experiment, geometry};
use crate::tui::theme::Theme;
use crate::tui::widget::{caption, clip, panel, picture};
use crate::tui::worker::Evaluation;

/// `output` names what the last layer does.
pub fn draw(
    app: &App,
    experiment: &Experiment,
    convolutions: &Convolutions,
    output: &str,
    buffer: &mut Buffer,
) {
    let (theme, evaluation) = (app.screen.theme, &*experiment.evaluation);
    let layout = CnnLayout::new(geometry::bands(app.screen.area)[1], convolutions);
    let (shapes, page) = (convolutions.shapes(), experiment.network.page.min(layout.pages() - 1));
    let size = Line::styled(counted(evaluation.network.parameter_count(), "weight"), theme.muted());
    let room = usize::from(layout.diagram.width.saturating_sub(2));
    let full = layers(evaluation, &shapes, output, true, theme);
    Paragraph::new(if full.width() <= room {
        full
    } else {
        layers(evaluation, &shapes, output, false, theme)
    })
    .centered()
    .block(panel(theme, "Layers").title(caption(size).right_aligned()))
    .render(layout.diagram, buffer);

    let sample = experiment.review.chosen(&evaluation.data);
    chosen_picture(evaluation, sample, layout.picture, theme, buffer);

    let key = match () {
        () if convolutions.picture.channels == 3 => Line::styled("grey is zero", theme.muted()),
        () if !theme.has_blocks() => Line::styled(". against  @ for", theme.muted()),
        () => Line::from_iter([Span::styled("█ − ", theme.class(0)), Span::styled("█ +", theme.class(1))]),
    };
    let weights = convolutions.layers[0].weights();
    let filter = |index: usize| filter_picture(&weights.row(index), theme);
    sheet(layout.filters, page, ("Filters".into(), key), filter, theme, buffer);

    let (all_maps, (shown, page)) =
        (convolutions.feature_maps(&evaluation.data.samples.inputs(sample)), layout.maps(page));
    for &(layer, tiles) in shown {
        let (maps, Shape { height, width, .. }) = (&all_maps[layer], shapes[layer + 1]);
        let title = format!("Feature maps of layer {}, {width}×{height}", layer + 1);
        let key = if layer == 0 { "where each filter finds its pattern" } else { "" };
        let highest = maps.fold(0.0, |highest: f32, &value| highest.max(value));
        let map = |index: usize| map_picture(maps, index, highest, theme);
        sheet(tiles, page, (title, Line::styled(key, theme.muted())), map, theme, buffer);
    }
}

/// With `has_room`, it also says what each layer does.
fn layers(
    evaluation: &Evaluation,
    shapes: &[Shape],
    output: &str,
    has_room: bool,
    theme: Theme,
) -> Line<'static> {
    let network = &evaluation.network;
    let of_shape = |(index, shape): (usize, &Shape)| {
        let kind = if index == 0 { "pixels" } else { "conv, pool" };
        (format!("{}×{}×{}", shape.width, shape.height, shape.channels), kind.to_owned())
    };
    let dense = network.layers.iter().enumerate().map(|(index, layer)| {
        let is_last = index + 1 == network.layers.len();
        (grouped(layer.units()), if is_last { output.into() } else { network.activation.to_string() })
    });
    let mut line = Line::default();
    for (index, (size, kind)) in shapes.iter().enumerate().map(of_shape).chain(dense).enumerate() {
        line.extend((index > 0).then(|| Span::styled(if has_room { " ──▶ " } else { " ▶ " }, theme.faint())));
        line.push_span(Span::styled(size, theme.accent()));
        line.extend((has_room || index >= shapes.len()).then(|| Span::raw(format!(" {kind}"))));
    }
    line
}

fn chosen_picture(
    Evaluation { data, .. }: &Evaluation,
    sample: u32,
    area: Rect,
    theme: Theme,
    buffer: &mut Buffer,
) {
    let name = data.targets.get(sample).map_or_else(|| data.samples.name(sample), |label| data.brief(label));
    let hint =
        Line::from_iter([Span::styled("2 ", theme.accent()), Span::styled("choose another", theme.muted())]);
    let block =
        panel(theme, clip(&name, usize::from(area.width.saturating_sub(4)))).title_bottom(caption(hint));
    let pixels = data.schema.picture_format().and_then(|format| data.samples.pixels(sample, format));
    if let Some(pixels) = pixels.filter(|_| !block.inner(area).is_empty()) {
        paint(&pixels, picture::fit(block.inner(area), pixels.dimensions(), (1, 2)), theme, buffer);
    }
    block.render(area, buffer);
}

fn sheet(
    sheet: Sheet,
    page: usize,
    (title, key): (String, Line),
    picture_of: impl Fn(usize) -> RgbImage,
    theme: Theme,
    buffer: &mut Buffer,
) {
    let tiles: Vec<(usize, Rect)> = sheet.tiles(page).collect();
    let span = match tiles[..] {
        _ if sheet.pages() == 1 => String::new(),
        [(first, _), .., (last, _)] => format!("{}-{}/{}", first + 1, last + 1, sheet.count),
        _ => format!("{}/{}", tiles[0].0 + 1, sheet.count),
    };
    // The two captions share the border, and the page matters more.
    let has_room = key.width() + span.len() + 6 <= usize::from(sheet.panel.width) || span.is_empty();
    panel(theme, title)
        .title_bottom(caption(if has_room { key } else { Line::default() }))
        .title_bottom(caption(Line::styled(span, theme.muted())).right_aligned())
        .render(sheet.panel, buffer);
    for (index, tile) in tiles {
        paint(&picture_of(index), tile, theme, buffer);
    }
}

fn paint(pixels: &RgbImage, area: Rect, theme: Theme, buffer: &mut Buffer) {
    if theme.has_blocks() {
        picture::blocks(pixels, area, buffer);
    } else {
        picture::ramp(pixels, area, buffer, theme);
    }
}

/// Each filter is scaled by its own largest weight.
fn filter_picture(weights: &ArrayView1<f32>, theme: Theme) -> RgbImage {
    let largest = weights.fold(1e-20, |largest: f32, weight| largest.max(weight.abs()));
    let shares = weights.iter().map(|weight| weight / largest);
    let colours = if weights.len() == 9 {
        shares.flat_map(|share| theme.signed(share)).collect()
    } else {
        shares.map(|share| (127.5 + 127.5 * share) as u8).collect()
    };
    RgbImage::from_raw(3, 3, colours).expect("a weight for each pixel")
}

/// A map is scaled mostly by its own highest value and a little by the layer's, so that a weak one can
/// be read and still looks weak.
fn map_picture(maps: &Array3<f32>, index: usize, highest: f32, theme: Theme) -> RgbImage {
    let map = maps.index_axis(Axis(2), index);
    let own = map.fold(0.0, |own: f32, &value| own.max(value));
    let full = (0.9 * own + 0.1 * highest).max(1e-20);
    RgbImage::from_fn(map.ncols() as u32, map.nrows() as u32, |x, y| {
        let share = map[[y as usize, x as usize]] / full;
        // In characters, zero is to be blank and not half inked.
        Rgb(theme.signed(if theme.has_blocks() { share.powf(0.7) } else { 2.0 * share - 1.0 }))
    })
}

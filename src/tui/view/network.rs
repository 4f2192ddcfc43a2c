//! Network: the layers, and what each unit has learnt.

use image::RgbImage;
use perceptui::dataset::Dataset;
use perceptui::model::{Layer, Loss, Network};
use perceptui::schema::TableSchema;
use perceptui::text::{counted, grouped, significant};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};

use crate::tui::app::geometry::{BAR_NAMES, NetworkLayout, UnitView};
use crate::tui::app::{App, Experiment};
use crate::tui::terminal::Placement;
use crate::tui::theme::Theme;
use crate::tui::widget::{caption, clip, panel, picture, signed_bar};
use crate::tui::worker::Evaluation;

pub fn input_names(data: &Dataset) -> Vec<String> {
    let noun = if data.is_raw_photos() || !data.has_files() { "pixel" } else { "feature" };
    data.schema.table().map_or_else(
        || (1..=data.features()).map(|number| format!("{noun} {number}")).collect(),
        TableSchema::input_names,
    )
}

fn unit_name(Evaluation { network, data, .. }: &Evaluation, (layer, unit): (usize, usize)) -> String {
    match network.layers.len() - layer {
        1 if data.is_regression() => data.label_name().unwrap_or_default().to_owned(),
        1 if network.outputs() == 1 => data.classes()[1].clone(),
        1 => data.classes()[unit].clone(),
        _ if network.layers.len() == 2 => format!("unit {}", unit + 1),
        _ => format!("unit {}.{}", layer + 1, unit + 1),
    }
}

pub fn draw(app: &App, experiment: &Experiment, area: Rect, buffer: &mut Buffer) -> Vec<Placement> {
    let (theme, evaluation) = (app.screen.theme, &*experiment.evaluation);
    if let Some(convolutions) = experiment.convolutions() {
        super::cnn::draw(app, experiment, convolutions, output_name(&evaluation.network), buffer);
        return Vec::new();
    }
    let layout = experiment.network_layout(&app.screen);
    let size = caption(Line::styled(counted(evaluation.network.parameter_count(), "weight"), theme.muted()))
        .right_aligned();
    let title = match evaluation.ensemble {
        1 => "Layers".into(),
        count => format!("Layers of {count} networks, side by side"),
    };
    Paragraph::new(layers(evaluation, theme))
        .centered()
        .block(panel(theme, title).title(size))
        .render(layout.layers.intersection(area), buffer);

    let pages = experiment.network_pages(&app.screen);
    let page = experiment.network.page.min(pages - 1);
    let paging = Line::styled(
        if pages > 1 { format!("page {}/{pages}", page + 1) } else { String::new() },
        theme.muted(),
    );
    match page.checked_sub(experiment.has_importance().into()) {
        _ if layout.unit_view == UnitView::Examples => {
            return super::examples::draw(app, experiment, paging, (layout.panel, layout.grid), buffer);
        }
        Some(page) => units(theme, experiment, &layout, (page, paging), buffer),
        None => {
            let area = layout.diagram.map_or(layout.panel, |diagram| diagram.union(layout.panel));
            super::columns::all(theme, experiment, paging, area, buffer);
        }
    }
    Vec::new()
}

/// A page of units, beside the diagram if there is one.
fn units(
    theme: Theme,
    experiment: &Experiment,
    layout: &NetworkLayout,
    (page, paging): (usize, Line),
    buffer: &mut Buffer,
) {
    let (evaluation, &NetworkLayout { unit_view, diagram, panel: main, grid, units, .. }) =
        (&*experiment.evaluation, layout);
    if let Some(area) = diagram {
        let last = evaluation.network.layers.len() - 1;
        let outputs =
            (0..evaluation.network.outputs()).map(|unit| unit_name(evaluation, (last, unit))).collect();
        super::diagram::draw(theme, evaluation, [input_names(&evaluation.data), outputs], area, buffer);
    }
    let all = evaluation
        .network
        .layers
        .iter()
        .enumerate()
        .flat_map(|(layer, each)| (0..each.units()).map(move |unit| (layer, unit)));
    let shown: Vec<(usize, usize)> = all.take(units).skip(page * grid.page()).take(grid.page()).collect();
    let title = match unit_view {
        UnitView::Pictures => "Each unit's weights as a picture",
        UnitView::Responses => "What each unit responds to",
        _ => "Weights of the scaled inputs",
    };
    let is_colour = evaluation.data.schema.picture_format().is_some_and(|format| format.channels == 3)
        && unit_view == UnitView::Pictures;
    let key = if is_colour {
        Line::styled("grey is zero; a colour counts for the unit, and its opposite against", theme.muted())
    } else if unit_view != UnitView::Bars && !theme.has_blocks() {
        Line::styled(". against   + zero   @ for", theme.muted())
    } else {
        Line::from_iter([
            Span::styled("█ − against  ", theme.class(0)),
            Span::styled("█ + for", theme.class(1)),
        ])
    };
    let block = panel(theme, title).title(caption(paging).right_aligned()).title_bottom(caption(key));
    let inner = block.inner(main);
    block.render(main, buffer);
    if unit_view == UnitView::Bars {
        return bars(evaluation, &shown, inner, theme, buffer);
    }
    let tiles: Vec<Rect> = grid.tiles(inner).collect();
    let frame = |tile: Rect| Rect {
        x: tile.x + 1,
        y: tile.y,
        width: tile.width.saturating_sub(2),
        height: tile.height.saturating_sub(1),
    };
    let pictures = if unit_view == UnitView::Pictures {
        weight_pictures(evaluation, &shown, theme)
    } else {
        responses(experiment, &shown, frame(tiles[0]), theme)
    };
    for ((&unit, tile), picture) in shown.iter().zip(tiles).zip(pictures) {
        if theme.has_blocks() {
            picture::blocks(&picture, frame(tile), buffer);
        } else {
            picture::ramp(&picture, frame(tile), buffer, theme);
        }
        let is_output = unit.0 + 1 == evaluation.network.layers.len();
        let name = Line::styled(
            clip(&unit_name(evaluation, unit), tile.width.into()),
            if is_output { ratatui::style::Style::new() } else { theme.muted() },
        );
        name.centered().render(Rect { y: tile.bottom().saturating_sub(1), height: 1, ..tile }, buffer);
    }
}

/// What turns the last layer's scores into an answer.
fn output_name(network: &Network) -> &'static str {
    match (network.loss, network.outputs()) {
        (Loss::SquaredError { .. }, _) => "linear",
        (Loss::Perceptron, 1) => "step",
        (Loss::Perceptron, _) => "argmax",
        (_, 1) => "sigmoid",
        _ => "softmax",
    }
}

fn layers(Evaluation { network, data, .. }: &Evaluation, theme: Theme) -> Line<'static> {
    let last = output_name(network);
    let arrow = Span::styled(" ──▶ ", theme.faint());
    let mut line = Line::default();
    if let Some(pretrained) = data.schema.picture_format().and_then(|format| format.features.pretrained()) {
        line.extend([Span::raw(format!("{}, pretrained", pretrained.name)), arrow.clone()]);
    }
    line.extend([Span::styled(grouped(data.features()), theme.accent()), Span::raw(" inputs")]);
    line.extend(
        network
            .bins
            .as_ref()
            .map(|(bins, _)| Span::raw(format!(" and {}", counted(bins.rows() - bins.0.len(), "bin")))),
    );
    for (index, layer) in network.layers.iter().enumerate() {
        let kind =
            if index + 1 == network.layers.len() { last.into() } else { network.activation.to_string() };
        line.extend([
            arrow.clone(),
            Span::styled(grouped(layer.units()), theme.accent()),
            Span::raw(format!(" {kind}")),
        ]);
    }
    line
}

fn weight_pictures(evaluation: &Evaluation, units: &[(usize, usize)], theme: Theme) -> Vec<RgbImage> {
    let Some(format) = evaluation.data.schema.picture_format() else { return Vec::new() };
    let unit_view = |&(_, unit): &(usize, usize)| {
        let weights = evaluation.network.layers[0].weights().row(unit).to_vec();
        let strength = 3.0
            * (weights.iter().map(|weight| weight * weight).sum::<f32>() / weights.len() as f32)
                .sqrt()
                .max(1e-20);
        let shares = weights.iter().map(|weight| weight / strength);
        let colours = if format.channels == 1 {
            shares.flat_map(|share| theme.signed(share)).collect()
        } else {
            shares.map(|share| (127.5 + 127.5 * share) as u8).collect()
        };
        RgbImage::from_raw(format.width, format.height, colours).expect("a weight for each pixel")
    };
    units.iter().map(unit_view).collect()
}

fn responses(
    Experiment { evaluation, dashboard, .. }: &Experiment,
    units: &[(usize, usize)],
    frame: Rect,
    theme: Theme,
) -> Vec<RgbImage> {
    let Some((projection, table)) = dashboard.projection.as_ref().zip(evaluation.data.schema.table()) else {
        return Vec::new();
    };
    let (slice, [x, y]) =
        (projection.slice(&evaluation.network, table), projection.axes().map(|column| column.range));
    let (width, height) = (2 * u32::from(frame.width.max(1)), 2 * u32::from(frame.height.max(1)));
    let share = |pixel: u32, pixels: u32| (f64::from(pixel) + 0.5) / f64::from(pixels);
    let points: Vec<_> = (0..width * height)
        .map(|pixel| [x.at(share(pixel % width, width)), y.at(1.0 - share(pixel / width, height))])
        .collect();
    let (inputs, rows) = slice.inputs(&points);
    let of_layer = |units: &[(usize, usize)]| {
        let blocks = slice.network.read_layer(units[0].0, &inputs, &rows, |_, outputs| outputs.to_owned());
        let is_output = units[0].0 + 1 == slice.network.layers.len();
        let unit_view = |&(_, unit): &(usize, usize)| {
            let values: Vec<f32> = blocks.iter().flat_map(|block| block.column(unit)).copied().collect();
            let largest = values.iter().fold(1e-20, |largest: f32, value| largest.max(value.abs()));
            let strength = |value: f32| {
                if is_output && slice.network.loss != Loss::Perceptron {
                    (value / 2.0).tanh()
                } else {
                    value / largest
                }
            };
            RgbImage::from_raw(
                width,
                height,
                values.iter().flat_map(|&value| theme.signed(strength(value))).collect(),
            )
            .expect("a value for each pixel")
        };
        units.iter().map(unit_view).collect::<Vec<_>>()
    };
    units.chunk_by(|one, other| one.0 == other.0).flat_map(of_layer).collect()
}

/// A row for each input and a column for each unit. Of too many inputs, those with the largest weights.
fn bars(evaluation: &Evaluation, units: &[(usize, usize)], area: Rect, theme: Theme, buffer: &mut Buffer) {
    let layer: &Layer = &evaluation.network.layers[0];
    let (weights, names) = (layer.weights(), input_names(&evaluation.data));
    let largest_of = |input: usize| {
        units.iter().fold(0.0, |largest: f32, &(_, unit)| largest.max(weights[[unit, input]].abs()))
    };
    let room = usize::from(area.height).saturating_sub(2);
    let mut inputs: Vec<usize> = (0..layer.inputs()).collect();
    if inputs.len() > room {
        inputs.sort_by(|&one, &other| largest_of(other).total_cmp(&largest_of(one)));
        inputs.truncate(room);
    }
    let largest_bias =
        units.iter().fold(1e-20, |largest: f32, &(_, unit)| largest.max(layer.bias()[unit].abs()));
    let largest = inputs.iter().fold(largest_bias, |largest: f32, &input| largest.max(largest_of(input)));
    let rows = inputs
        .iter()
        .map(|&input| (&*names[input], weights.column(input)))
        .chain([("bias", ndarray::aview1(layer.bias()))]);
    let pitch = (area.height / (inputs.len() as u16 + 2)).clamp(1, 3);
    let area = area.centered_vertically(Constraint::Length(pitch * (inputs.len() as u16 + 1) + 1));
    let margin = BAR_NAMES.min(area.width * 2 / 5);
    let width = (area.width - margin) / units.len() as u16;
    let (middle, arm) = (
        |column: usize| area.x + margin + column as u16 * width + width / 2,
        usize::from(width.saturating_sub(2) / 2),
    );
    for (column, &unit) in units.iter().enumerate() {
        Line::raw(clip(&unit_name(evaluation, unit), usize::from(width) - 1))
            .centered()
            .render(Rect::new(middle(column) - width / 2, area.y, width, 1), buffer);
    }
    for (y, (name, values)) in (area.y + pitch..area.bottom()).step_by(pitch.into()).zip(rows) {
        Line::styled(clip(name, usize::from(margin) - 1), theme.muted())
            .right_aligned()
            .render(Rect::new(area.x, y, margin, 1), buffer);
        for (column, &(_, unit)) in units.iter().enumerate() {
            let (value, middle) = (values[unit], middle(column));
            let number = clip(&significant(value.into(), 2), arm);
            let number_start = if value < 0.0 { middle + 1 } else { middle - number.chars().count() as u16 };
            let bar = Line::from_iter(signed_bar((value / largest).into(), arm, theme));
            buffer.set_line(middle - arm as u16, y, &bar, width);
            buffer.set_string(number_start, y, number, theme.muted());
        }
    }
}

//! The plots of regression: the fitted curve through the points, and predicted against true.

use ndarray::Array2;
use perceptui::model::Label;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::tui::app::Fit;
use crate::tui::theme::Theme;
use crate::tui::widget::{Cloud, Range, caption, clip, panel};
use crate::tui::worker::Evaluation;

pub fn draw(theme: Theme, evaluation: &Evaluation, fit: &Fit, area: Rect, buffer: &mut Buffer) {
    let Evaluation { data, network, shown, of_shown, .. } = evaluation;
    let truths = shown.iter().map(|&sample| data.targets.get(sample));
    let Some(input) = &fit.input else {
        let pairs = of_shown
            .predictions
            .iter()
            .zip(truths)
            .filter_map(|(prediction, truth)| Some((prediction.label, truth?)));
        return against_truth(theme, (evaluation, true), pairs, fit.range, area, buffer);
    };
    let points =
        input.values.iter().zip(truths).filter_map(|(&x, truth)| Some([x?, truth?.value()?])).collect();
    let line = |places: &[f64]| {
        let scaled =
            |(row, column): (usize, usize)| if column == 0 { input.encoder.scaled(places[row]) } else { 0.0 };
        let (inputs, rows) =
            (Array2::from_shape_fn((places.len(), network.inputs()), scaled), 0..places.len() as u32);
        network
            .predictions(&inputs, &rows.collect::<Vec<_>>())
            .iter()
            .filter_map(|each| each.label.value())
            .collect()
    };
    let title = format!("{} by {}", data.label_name().unwrap_or_default(), input.name);
    let cloud = Cloud { ranges: [input.range, fit.range], points, style: theme.train(), line: &line, theme };
    framed(cloud, [&title, "training rows", "the model"], area, buffer);
}

/// `pairs` are predicted and true labels, of the training set or else of the test set.
pub fn against_truth(
    theme: Theme,
    (evaluation, is_training): (&Evaluation, bool),
    pairs: impl Iterator<Item = (Label, Label)>,
    range: Range,
    area: Rect,
    buffer: &mut Buffer,
) {
    let points = pairs.filter_map(|(predicted, truth)| Some([truth.value()?, predicted.value()?])).collect();
    let (rows, style) =
        if is_training { ("training rows", theme.train()) } else { ("test rows", theme.test()) };
    let title = format!("Predicted {} by its true value", evaluation.data.label_name().unwrap_or_default());
    framed(
        Cloud { ranges: [range; 2], points, style, line: &<[f64]>::to_vec, theme },
        [&title, rows, "a perfect fit"],
        area,
        buffer,
    );
}

fn framed(cloud: Cloud, [title, points, line]: [&str; 3], area: Rect, buffer: &mut Buffer) {
    let legend =
        Line::from_iter([Span::styled(format!("⠶ {points}  "), cloud.style), Span::raw(format!("─ {line}"))]);
    let block =
        panel(cloud.theme, clip(title, usize::from(area.width) - 4)).title_bottom(caption(legend).centered());
    cloud.render(block.inner(area), buffer);
    block.render(area, buffer);
}

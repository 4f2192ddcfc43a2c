//! The plots of regression: the fitted curve through the points, and predicted against true.

use ndarray::Array2;
use perceptui::model::Label;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::tui::app::Fit;
use crate::tui::theme::Theme;
use crate::tui::widget::{Cloud, Range, caption, clip, fitting, panel};
use crate::tui::worker::Evaluation;

const MOST_POINTS: usize = 2000;

pub fn draw(theme: Theme, evaluation: &Evaluation, fit: &Fit, area: Rect, buffer: &mut Buffer) {
    let Evaluation { data, network, shown, .. } = evaluation;
    let Some(input) = &fit.input else { return held_out(theme, evaluation, fit, area, buffer) };
    let truths = shown.iter().map(|&sample| data.targets.get(sample));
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
    let cloud = Cloud {
        ranges: [input.range, fit.range],
        points,
        style: theme.train(),
        line: &line,
        is_reference: false,
        theme,
    };
    framed(cloud, [&title, "training rows", "the model"], area, buffer);
}

/// Predicted against true, for the test set or else for the training set.
pub fn held_out(theme: Theme, evaluation: &Evaluation, fit: &Fit, area: Rect, buffer: &mut Buffer) {
    let (data, predictions) = (&evaluation.data, &evaluation.assessment().1.predictions);
    let samples = evaluation.assessed();
    let some = predictions.iter().zip(samples).step_by(samples.len().div_ceil(MOST_POINTS).max(1));
    let pairs = some.filter_map(|(prediction, &sample)| Some((prediction.label, data.targets.get(sample)?)));
    against_truth(theme, (evaluation, data.test.is_empty()), pairs, fit.range, area, buffer);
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
    let label = evaluation.data.label_name().unwrap_or_default();
    let titles = [format!("Predicted {label} by its true value"), "Predicted by true".into()];
    let title = fitting(&titles, usize::from(area.width).saturating_sub(4));
    framed(
        Cloud { ranges: [range; 2], points, style, line: &<[f64]>::to_vec, is_reference: true, theme },
        [&title, rows, "a perfect fit"],
        area,
        buffer,
    );
}

fn framed(cloud: Cloud, [title, points, line]: [&str; 3], area: Rect, buffer: &mut Buffer) {
    let legend = Line::from_iter([
        Span::styled(format!("⠶ {points}  "), cloud.style),
        Span::styled(format!("─ {line}"), cloud.line_style()),
    ]);
    let block =
        panel(cloud.theme, clip(title, usize::from(area.width) - 4)).title_bottom(caption(legend).centered());
    cloud.render(block.inner(area), buffer);
    block.render(area, buffer);
}

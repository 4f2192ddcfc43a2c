//! A small network, drawn as its units and the weights between them.

use perceptui::text::significant;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use unicode_width::UnicodeWidthStr;

use crate::tui::theme::Theme;
use crate::tui::widget::{Canvas, caption, clip, panel};
use crate::tui::worker::Evaluation;

/// A layer with no more weights than this has each written on its line.
const MOST_NUMBERED: usize = 8;

/// `names` are those of the inputs and of the output units.
pub fn draw(
    theme: Theme,
    Evaluation { network, .. }: &Evaluation,
    [mut inputs, outputs]: [Vec<String>; 2],
    area: Rect,
    buffer: &mut Buffer,
) {
    let key = [("─ − against  ", theme.class(0)), ("─ + for  ", theme.class(1)), ("╌ weaker", theme.muted())];
    let key: Line = key.into_iter().map(|(text, style)| Span::styled(text, style)).collect();
    let block = panel(theme, "Weights").title_bottom(caption(key));
    let inner = block.inner(area);
    block.render(area, buffer);
    // A single layer's bias is a weight like the others, of an input that is always 1.
    let has_bias = network.layers.len() == 1;
    inputs.extend(has_bias.then(|| "bias".into()));
    let [left, right] = [&inputs, &outputs].map(|names| {
        names.iter().map(|name| name.width()).max().unwrap_or(0).min(usize::from(inner.width) / 5) as u16 + 1
    });
    let (span, layers) = (inner.width.saturating_sub(left + right + 1), network.layers.len() as u16);
    let sizes: Vec<usize> =
        [inputs.len()].into_iter().chain(network.layers.iter().map(perceptui::model::Layer::units)).collect();
    // A unit's cell, counted from the corner of `inner`.
    let cell = |column: usize, unit: usize| {
        let (count, height) = (sizes[column] as u16, inner.height);
        let pitch = (height / count).clamp(1, 8);
        (
            left + span * column as u16 / layers,
            (height - 1).saturating_sub(pitch * (count - 1)) / 2 + pitch * unit as u16,
        )
    };
    let dot = |(x, y): (u16, u16)| (2 * usize::from(x) + 1, 4 * usize::from(y) + 2);
    let (mut canvas, mut numbers) = (Canvas::new(inner), Vec::new());
    for (column, layer) in network.layers.iter().enumerate() {
        let biases = layer
            .bias()
            .iter()
            .enumerate()
            .filter(|_| has_bias)
            .map(|(unit, &bias)| ((unit, layer.inputs()), bias));
        let mut weights: Vec<_> =
            layer.weights().indexed_iter().map(|(place, &weight)| (place, weight)).chain(biases).collect();
        weights.sort_by(|one, other| one.1.abs().total_cmp(&other.1.abs()));
        let largest = weights.last().map_or(0.0, |last| last.1.abs()).max(1e-20);
        // The strongest lie on top, and of many only they are drawn.
        for &((unit, input), weight) in
            &weights[weights.len().saturating_sub(usize::from(inner.height) * 3 / 2)..]
        {
            let (from, to, strength) = (cell(column, input), cell(column + 1, unit), weight.abs() / largest);
            let style = theme.class(usize::from(weight >= 0.0));
            let faded = if strength < 0.15 { theme.faint() } else { style };
            canvas.line(dot(from), dot(to), faded, strength < 0.4);
            if strength >= 0.7 {
                canvas.line((dot(from).0, dot(from).1 - 1), (dot(to).0, dot(to).1 - 1), style, false);
            }
            if has_bias && weights.len() <= MOST_NUMBERED {
                numbers.push((((2 * from.0 + to.0) / 3, (2 * from.1 + to.1 + 1) / 3), weight, style));
            }
        }
    }
    canvas.render(buffer);
    let mut write = |(x, y): (u16, u16), text: &str, style: Style| {
        buffer.set_stringn(inner.x + x, inner.y + y, text, inner.width.saturating_sub(x).into(), style);
    };
    for ((x, y), weight, style) in numbers {
        let text = format!(" {} ", significant(weight.into(), 2));
        write((x.saturating_sub(text.len() as u16 / 2), y), &text, style.add_modifier(Modifier::BOLD));
    }
    for (column, &size) in sizes.iter().enumerate() {
        (0..size).for_each(|unit| write(cell(column, unit), "●", Style::reset()));
    }
    for (unit, name) in inputs.iter().map(|name| clip(name, usize::from(left) - 1)).enumerate() {
        write((left - 1 - name.width() as u16, cell(0, unit).1), &name, theme.muted());
    }
    for (unit, name) in outputs.iter().enumerate() {
        write(
            (left + span + 2, cell(sizes.len() - 1, unit).1),
            &clip(name, usize::from(right) - 1),
            Style::reset(),
        );
    }
}

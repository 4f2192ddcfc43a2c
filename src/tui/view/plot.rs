//! The Dashboard's scatter of a table, with its legend and probe.

use perceptui::model::{Label, Loss, Prediction};
use perceptui::text::{brief, significant};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::tui::app::{App, Experiment, Projection};
use crate::tui::widget::{Dot, Scatter, caption, clip, marker, panel};

/// How sure the model is: a probability, or a perceptron's margin.
pub fn confidence_text(loss: Loss, prediction: Prediction) -> String {
    match loss {
        Loss::SquaredError { .. } => String::new(),
        Loss::Perceptron => format!("margin {}", significant(prediction.confidence.into(), 2)),
        Loss::CrossEntropy => format!("{:.0}%", 100.0 * prediction.confidence),
    }
}

pub fn draw(app: &App, experiment: &Experiment, projection: &Projection, area: Rect, buffer: &mut Buffer) {
    let (theme, evaluation) = (app.screen.theme, &experiment.evaluation);
    let (data, loss, [x, y]) = (&evaluation.data, evaluation.network.loss, projection.axes());
    let Some(table) = data.schema.table() else { return };
    let room = usize::from(area.width) - 4;
    let mut block = panel(theme, clip(&format!("{} by {}", y.name, x.name), room));
    if !table.is_plane() {
        let held: Vec<String> = projection
            .others()
            .take(8)
            .map(|(name, value)| format!(", {name} {}", brief(value, 3)))
            .collect();
        let text = format!("a slice: the other columns at their means{}", held.concat());
        block = block.title_bottom(caption(Line::styled(clip(&text, room), theme.muted())));
    }
    let lines = legend(app, experiment, room);
    let [plot, key] = block
        .inner(area)
        .layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(lines.len() as u16)]));
    block.render(area, buffer);
    ratatui::text::Text::from(lines).centered().render(key, buffer);

    let slice = projection.slice(&evaluation.network, table);
    let classify = |points: &[[f64; 2]]| {
        let (inputs, rows) = slice.inputs(points);
        slice.network.map_scores(&inputs, &rows, |scores| loss.class(scores))
    };
    let lit = experiment
        .live
        .as_ref()
        .and_then(|live| live.snapshot.update.as_ref())
        .map_or(&[][..], |update| &update.samples);
    let lit: foldhash::HashSet<u32> = lit.iter().copied().collect();
    let dot = |(place, (&sample, prediction)): (usize, (&u32, &Prediction))| {
        let class = data.targets.stratum(sample);
        Dot {
            at: [x.values[place], y.values[place]],
            class,
            is_wrong: prediction.label != Label::Class(class as u32),
            is_lit: lit.contains(&sample),
        }
    };
    let dots = evaluation.shown.iter().zip(&evaluation.of_shown.predictions).enumerate().map(dot).collect();
    let probe = projection.probe.map(|at| {
        let (inputs, rows) = slice.inputs(&[at]);
        let prediction = slice.network.predictions(&inputs, &rows)[0];
        let class = prediction.label.class().unwrap_or_default() as usize;
        let words = format!("{} {}", data.classes()[class], confidence_text(loss, prediction));
        let [x, y] = at.map(|value| brief(value, 5));
        let reading =
            Line::styled(clip(&format!("★ at {x}, {y}: predicted {words}"), room), theme.class(class));
        let top = Rect { height: 1, ..key };
        ratatui::widgets::Clear.render(top, buffer);
        reading.centered().render(top, buffer);
        (at, class, words)
    });
    Scatter { ranges: [x.range, y.range], dots, classify: &classify, probe, theme }.render(plot, buffer);
}

/// One or two lines. The probe's reading takes the place of the first, so that the plot holds still.
fn legend(app: &App, experiment: &Experiment, width: usize) -> Vec<Line<'static>> {
    let theme = app.screen.theme;
    let class = |(class, name): (usize, &String)| {
        Span::styled(format!(" {} {} ", marker(class, theme), clip(name, 16)), theme.class(class))
    };
    let signs = [Span::styled(" ✗ wrong ", theme.muted()), Span::styled(" ─ boundary ", theme.muted())];
    let mut lines = vec![Line::default()];
    for (place, span) in
        experiment.evaluation.data.classes().iter().enumerate().map(class).chain(signs).enumerate()
    {
        let is_full = lines[lines.len() - 1].width() + span.width() > width + 2;
        match (is_full, lines.len()) {
            // The boundary speaks for itself, and is not worth a line.
            (true, _) if place > experiment.evaluation.data.classes().len() => {}
            (true, 2..) => break,
            (true, _) => lines.push(span.into()),
            (false, count) => lines[count - 1].push_span(span),
        }
    }
    lines
}

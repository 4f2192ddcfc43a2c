//! The Dashboard's scatter of a table, with its legend and probe.

use perceptui::model::{Label, Prediction};
use perceptui::text::brief;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::tui::app::{App, Experiment, Projection};
use crate::tui::widget::{Dot, Scatter, TEST_MARKERS, caption, clip, marker, panel};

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
        slice.network.map_scores(&inputs, &rows, |scores| match slice.network.threshold {
            Some(_) => slice.network.predict(scores).label.class().unwrap_or_default() as usize,
            None => loss.class(scores),
        })
    };
    let lit = experiment
        .live
        .as_ref()
        .and_then(|live| live.snapshot.update.as_ref())
        .map_or(&[][..], |update| &update.samples);
    let lit: foldhash::HashSet<u32> = lit.iter().copied().collect();
    let dots = |samples: &[u32], predictions: &[Prediction], is_test: bool| {
        let [x, y] = [x, y].map(|column| if is_test { &column.test_values } else { &column.values });
        let dot = |((&sample, prediction), (&x, &y)): ((&u32, &Prediction), (&f64, &f64))| {
            let class = data.targets.stratum(sample);
            let is_wrong = prediction.label != Label::Class(class as u32);
            Dot { at: [x, y], class, is_wrong, is_test, is_lit: lit.contains(&sample) }
        };
        samples.iter().zip(predictions).zip(x.iter().zip(y)).map(dot).collect::<Vec<_>>()
    };
    let tested = if app.plots.shows_test_points { &data.test[..] } else { &[] };
    let mut all = dots(tested, &evaluation.test.predictions, true);
    all.retain(|dot| [x, y].iter().zip(dot.at).all(|(axis, at)| (0.0..=1.0).contains(&axis.range.share(at))));
    all.extend(dots(&evaluation.shown, &evaluation.of_shown.predictions, false));
    let probe = projection.probe.map(|at| {
        let (inputs, rows) = slice.inputs(&[at]);
        let prediction = slice.network.predictions(&inputs, &rows)[0];
        let class = prediction.label.class().unwrap_or_default() as usize;
        let words = format!("{} {}", data.classes()[class], crate::wording::confidence(loss, prediction));
        let [x, y] = at.map(|value| brief(value, 5));
        let reading =
            Line::styled(clip(&format!("★ at {x}, {y}: predicted {words}"), room), theme.class(class));
        let top = Rect { height: 1, ..key };
        ratatui::widgets::Clear.render(top, buffer);
        reading.centered().render(top, buffer);
        (at, class, words)
    });
    Scatter {
        ranges: [x.range, y.range],
        dots: all,
        is_bold: app.plots.has_bold_points,
        classify: &classify,
        probe,
        theme,
    }
    .render(plot, buffer);
}

/// One or two lines. The probe's reading takes the place of the first, so that the plot holds still.
fn legend(app: &App, experiment: &Experiment, width: usize) -> Vec<Line<'static>> {
    let theme = app.screen.theme;
    let class = |(class, name): (usize, &String)| {
        Span::styled(
            format!(" {} {} ", marker(class, app.plots.has_bold_points, theme), clip(name, 16)),
            theme.class(class),
        )
    };
    let [right, wrong] = TEST_MARKERS;
    let signs = if app.plots.shows_test_points {
        format!(" ✗ wrong  {right} test  {wrong} wrong test ")
    } else {
        " ✗ wrong ".into()
    };
    let signs = [Span::styled(signs, theme.muted()), Span::styled(" ─ boundary ", theme.muted())];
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

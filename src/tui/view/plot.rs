//! The Dashboard's scatter of a table, with its legend and probe.

use perceptui::model::{ModelKind, Verdict, cost};
use perceptui::text::{brief, significant};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::tui::app::{App, Experiment, Plane};
use crate::tui::widget::{Dot, Scatter, caption, clip, marker, panel};

/// How sure the model is: a probability, or a perceptron's margin.
pub fn sureness(kind: ModelKind, verdict: Verdict) -> String {
    match kind {
        ModelKind::Perceptron => format!("margin {}", significant(verdict.confidence.into(), 2)),
        _ => format!("{:.0}%", 100.0 * verdict.confidence),
    }
}

pub fn draw(app: &App, experiment: &Experiment, plane: &Plane, area: Rect, buffer: &mut Buffer) {
    let (theme, look) = (app.screen.theme, &experiment.look);
    let (data, kind, [x, y]) = (&look.data, look.network.kind, plane.axes());
    let Some(encoding) = data.encoding() else { return };
    let room = usize::from(area.width) - 4;
    let mut block = panel(theme, clip(&format!("{} by {}", y.name, x.name), room));
    if !encoding.is_plane() {
        let held: Vec<String> =
            plane.others().take(8).map(|(name, value)| format!(", {name} {}", brief(value, 3))).collect();
        let text = format!("a slice: the other columns at their means{}", held.concat());
        block = block.title_bottom(caption(Line::styled(clip(&text, room), theme.muted())));
    }
    let lines = legend(app, experiment, room);
    let [plot, key] = block
        .inner(area)
        .layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(lines.len() as u16)]));
    block.render(area, buffer);
    ratatui::text::Text::from(lines).centered().render(key, buffer);

    let slice = plane.slice(&look.network, encoding);
    let classify = |points: &[[f64; 2]]| {
        let (inputs, rows) = slice.inputs(points);
        slice.network.map_scores(&inputs, &rows, |scores| cost::class(kind, scores))
    };
    let lit = experiment
        .live
        .as_ref()
        .and_then(|live| live.snapshot.update.as_ref())
        .map_or(&[][..], |update| &update.samples);
    let lit: foldhash::HashSet<u32> = lit.iter().copied().collect();
    let dot = |(place, (&sample, verdict)): (usize, (&u32, &Verdict))| {
        let class = data.labels[sample as usize];
        Dot {
            at: [x.values[place], y.values[place]],
            class: class as usize,
            is_wrong: verdict.class != class,
            is_lit: lit.contains(&sample),
        }
    };
    let dots = look.shown.iter().zip(&look.of_shown.verdicts).enumerate().map(dot).collect();
    let probe = plane.probe.map(|at| {
        let (inputs, rows) = slice.inputs(&[at]);
        let verdict = slice.network.verdicts(&inputs, &rows)[0];
        let words = format!("{} {}", data.classes[verdict.class as usize], sureness(kind, verdict));
        let [x, y] = at.map(|value| brief(value, 5));
        let reading = Line::styled(
            clip(&format!("★ at {x}, {y}: predicted {words}"), room),
            theme.class(verdict.class as usize),
        );
        let top = Rect { height: 1, ..key };
        ratatui::widgets::Clear.render(top, buffer);
        reading.centered().render(top, buffer);
        (at, verdict.class as usize, words)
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
    for (place, span) in experiment.look.data.classes.iter().enumerate().map(class).chain(signs).enumerate() {
        let is_full = lines[lines.len() - 1].width() + span.width() > width + 2;
        match (is_full, lines.len()) {
            // The boundary speaks for itself, and is not worth a line.
            (true, _) if place > experiment.look.data.classes.len() => {}
            (true, 2..) => break,
            (true, _) => lines.push(span.into()),
            (false, count) => lines[count - 1].push_span(span),
        }
    }
    lines
}

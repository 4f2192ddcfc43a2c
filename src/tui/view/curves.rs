//! The cost and the error of the current run, small as sparklines or large as charts.

use perceptui::model::Loss;
use perceptui::text::{cost, grouped};
use perceptui::train::{Curves, Point, State};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::tui::app::{App, Live};
use crate::tui::theme::Theme;
use crate::tui::widget::{Chart, Curve, Range, Sparkline, TimeAxis, caption, fitting, panel};
use crate::wording;

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Cost,
    Error,
    /// The error of regression.
    Rmse,
}

impl Measure {
    pub fn both(loss: Loss) -> [Self; 2] {
        [Self::Cost, if matches!(loss, Loss::SquaredError { .. }) { Self::Rmse } else { Self::Error }]
    }

    pub fn of(self, curves: &Curves) -> &[Point] {
        if self == Self::Cost { curves.cost.points() } else { curves.error.points() }
    }

    pub fn name(self, app: &App) -> &'static str {
        match self {
            Self::Cost if app.plots.log_scale => "Cost (log)",
            Self::Cost => "Cost",
            Self::Error => "Error",
            Self::Rmse => "RMSE",
        }
    }

    /// A range that holds all these curves.
    pub fn range(self, app: &App, curves: &[&[Point]]) -> Range {
        let values = curves.iter().copied().flatten().flat_map(|point| [point.low, point.high]);
        match self {
            Self::Error => Range::of_errors(values),
            _ => Range::of_costs(values, app.plots.log_scale && self == Self::Cost),
        }
    }

    fn format(self, value: f64) -> String {
        if self == Self::Cost { cost(value) } else { wording::score(value, self == Self::Rmse) }
    }
}

/// The curves to set beside the training ones, with their name: validation if there is any, else test.
pub fn held_out(state: &State, is_validated: bool) -> (&'static str, &Curves) {
    if is_validated { ("validation", &state.history.validation) } else { ("test", &state.history.test) }
}

/// One measure of the current run, ready to draw.
pub struct MetricSeries<'a> {
    measure: Measure,
    name: &'static str,
    /// Training, then held out.
    curves: [&'a [Point]; 2],
    /// The same of the run that this one took over from.
    earlier: [&'a [Point]; 2],
    /// How the training curve goes on in the iteration under way.
    trail: Vec<(f64, f32)>,
    /// The newest values, or those at the cursor.
    values: [String; 2],
    /// For the error: the mistakes of the newest pass, and its samples.
    mistakes: Option<(usize, usize)>,
    /// Of the training curves alone, and of the held-out ones.
    own_ranges: [Range; 2],
    /// The name of the second set, if there is one.
    held_out: Option<&'static str>,
    range: Range,
    time_axis: TimeAxis,
    theme: Theme,
}

impl<'a> MetricSeries<'a> {
    pub fn new(app: &App, Live { snapshot, controls, .. }: &'a Live, measure: Measure) -> Self {
        let run = snapshot.run();
        let (state, samples, loss) = (&run.state, run.samples, snapshot.evaluation.network.loss);
        let is_validated = state.settings.is_validated();
        let both = |state: &'a State| {
            [&state.history.train, held_out(state, is_validated).1].map(|curves| measure.of(curves))
        };
        let value = |stats: perceptui::model::LossStats| {
            if measure == Measure::Cost { stats.mean_cost() } else { loss.error(stats) }
        };
        let of_stats = |stats| measure.format(value(stats));
        let trail: Vec<_> = snapshot.trail.iter().map(|&(at, stats)| (at, value(stats) as f32)).collect();
        let in_range: Vec<Point> = trail.iter().map(|&(_, value)| (0, value, value, value).into()).collect();
        let newest = snapshot.trail.last().map(|&(_, stats)| stats).or(state.last_pass);
        // Costs under different rules are not on one scale.
        let parent = snapshot.runs.iter().find(|other| {
            Some(other.number) == run.parent && other.state.settings.model == state.settings.model
        });
        let (curves, earlier) = (
            both(state),
            parent.filter(|parent| !parent.state.diverged).map_or([&[][..]; 2], |parent| both(&parent.state)),
        );
        let pass = snapshot
            .cursor
            .map_or(newest, |cursor| cursor.pass.filter(|_| cursor.reached == cursor.iteration));
        let test = match snapshot.evaluation.held_out.filter(|_| !snapshot.is_working) {
            Some(stats) => Some(of_stats(stats)),
            None if snapshot.cursor.is_some() => None,
            None => curves[1].last().map(|point| measure.format(point.value.into())),
        };
        let reached = state.changes.iter().filter(|change| change.at <= state.position);
        Self {
            measure,
            name: measure.name(app),
            values: [pass.map(of_stats), test].map(|value| value.unwrap_or("–".into())),
            mistakes: pass.filter(|_| measure == Measure::Error).map(|pass| (pass.mistakes, pass.samples)),
            own_ranges: [
                measure.range(app, &[curves[0], earlier[0], &in_range]),
                measure.range(app, &[curves[1], earlier[1]]),
            ],
            held_out: (is_validated || !run.data.test.is_empty()).then_some(held_out(state, is_validated).0),
            range: measure.range(app, &[curves[0], curves[1], earlier[0], earlier[1], &in_range]),
            time_axis: TimeAxis {
                // A run that ended early would leave most of the chart empty.
                iterations: if state.is_finished() { state.position.shown() } else { controls.iterations },
                changes: reached.map(|change| change.at.elapsed(samples)).collect(),
                cursor: snapshot.cursor.map(|cursor| cursor.iteration),
                best: state.best.map(|best| best.iteration),
            },
            theme: app.screen.theme,
            trail,
            curves,
            earlier,
        }
    }

    /// The training error is counted during a pass, while the weights move. It says so, since the
    /// accuracy of the weights afterwards can differ.
    fn title(&self, width: u16) -> Line<'static> {
        let value = &self.values[0];
        let (lead, texts) = match self.mistakes {
            Some((mistakes, samples)) => {
                let count = format!("{} of {}", grouped(mistakes), grouped(samples));
                let short = if samples <= 100 { count.clone() } else { value.clone() };
                ("Error while learning ".into(), vec![format!("{value}, {count}"), short, value.clone()])
            }
            None if self.measure == Measure::Rmse => ("RMSE while learning ".into(), vec![value.clone()]),
            None => (format!("{} ", self.name), vec![value.clone()]),
        };
        let text = fitting(&texts, usize::from(width).saturating_sub(4 + lead.len()));
        Line::from_iter([Span::raw(lead), Span::styled(text, self.theme.train())])
    }

    pub fn sparklines(&self, area: Rect, buffer: &mut Buffer) {
        let theme = self.theme;
        let has_second = self.held_out.is_some() && area.height >= 6;
        let mut block = panel(theme, self.title(area.width));
        if let Some(name) = self.held_out {
            let mut below = Line::from_iter([
                Span::styled(format!("{name} "), theme.muted()),
                Span::styled(&self.values[1], theme.test()),
            ]);
            let best = self.time_axis.best.map(|best| [format!("  ★ best at {best}"), format!(" ★ {best}")]);
            let best = best
                .into_iter()
                .flatten()
                .find(|text| below.width() + text.chars().count() + 4 <= usize::from(area.width));
            below.extend(best.map(|text| Span::styled(text, theme.right())));
            block = block.title_bottom(caption(below));
        }
        let inner = block.inner(area);
        block.render(area, buffer);
        let gap = u16::from(has_second && inner.height >= 7);
        let test_rows = if has_second { (inner.height - gap) / 2 } else { 0 };
        let strips: [Rect; 2] = inner
            .layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(test_rows)]).spacing(gap));
        let labels = self
            .own_ranges
            .iter()
            .flat_map(|range| [range.low, range.high].map(|end| range.label(end).len()));
        let margin = 1 + labels.max().unwrap_or(0).max(4) as u16;
        // The best iteration is marked on the curve that chose it.
        let time_axes = [&TimeAxis { best: None, ..self.time_axis.clone() }, &self.time_axis];
        for (part, style) in [theme.train(), theme.test()].into_iter().enumerate() {
            let (points, earlier) = (self.curves[part], self.earlier[part]);
            let trail = if part == 0 { &self.trail[..] } else { &[] };
            Sparkline {
                points,
                trail,
                earlier,
                range: self.own_ranges[part],
                margin,
                time_axis: time_axes[part],
                style,
                theme,
            }
            .render(strips[part], buffer);
        }
    }

    pub fn chart(&self, area: Rect, buffer: &mut Buffer) {
        let theme = self.theme;
        let mut legend = Line::styled("─ train", theme.train());
        legend.extend(
            self.held_out.map(|name| Span::styled(format!("  ╌ {name} {}", self.values[1]), theme.test())),
        );
        let extras = [
            self.time_axis.best.map(|best| Span::styled(format!("  ★ best at {best}"), theme.right())),
            (!self.earlier[0].is_empty()).then(|| Span::styled("  ─ run before", theme.faint())),
        ];
        for extra in extras.into_iter().flatten() {
            legend.extend((legend.width() + extra.width() + 4 <= usize::from(area.width)).then_some(extra));
        }
        let title = self.title(area.width);
        let along = if title.width() + 22 <= usize::from(area.width) { "by iteration" } else { "" };
        let block = panel(theme, title)
            .title(caption(Line::styled(along, theme.muted())).right_aligned())
            .title_bottom(caption(legend));
        let curves = [
            (self.earlier[0], &[][..], theme.faint(), false),
            (self.curves[1], &[], theme.test(), true),
            (self.curves[0], &self.trail, theme.train(), false),
        ];
        let curves = curves
            .map(|(points, trail, style, is_dotted)| Curve {
                points,
                trail,
                style,
                is_dotted,
                name: String::new(),
            })
            .into();
        Chart { curves, range: self.range, time_axis: &self.time_axis, theme }
            .render(block.inner(area), buffer);
        block.render(area, buffer);
    }
}

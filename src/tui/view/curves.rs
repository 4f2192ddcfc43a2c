//! The cost and the error of the current run, small as sparklines or large as charts.

use perceptui::model::LossStats;
use perceptui::text::{cost, counted, percent};
use perceptui::train::{Curves, Point};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use crate::tui::app::{App, Live};
use crate::tui::theme::Theme;
use crate::tui::widget::{Chart, Curve, Range, Sparkline, TimeAxis, caption, panel};

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Cost,
    Error,
}

impl Measure {
    pub fn of(self, curves: &Curves) -> &[Point] {
        if self == Self::Cost { curves.cost.points() } else { curves.error.points() }
    }

    pub fn name(self, app: &App) -> &'static str {
        match self {
            Self::Cost if app.log_scale => "Cost (log)",
            Self::Cost => "Cost",
            Self::Error => "Error",
        }
    }

    /// A range that holds all these curves.
    pub fn range(self, app: &App, curves: &[&[Point]]) -> Range {
        let values = curves.iter().copied().flatten().flat_map(|point| [point.low, point.high]);
        if self == Self::Cost { Range::of_costs(values, app.log_scale) } else { Range::of_errors(values) }
    }

    fn format(self, value: f64) -> String {
        if self == Self::Cost { cost(value) } else { percent(value) }
    }

    fn of_tally(self, stats: LossStats) -> String {
        self.format(if self == Self::Cost { stats.mean_cost() } else { stats.error() })
    }
}

/// One measure of the current run, ready to draw.
pub struct MetricSeries<'a> {
    name: &'static str,
    /// Training, then test.
    curves: [&'a [Point]; 2],
    /// The same of the run that this one took over from.
    earlier: [&'a [Point]; 2],
    /// The newest values, or those at the cursor.
    values: [String; 2],
    detail: Option<String>,
    has_test: bool,
    range: Range,
    time_axis: TimeAxis,
    theme: Theme,
}

impl<'a> MetricSeries<'a> {
    pub fn new(app: &App, Live { snapshot, controls, .. }: &'a Live, measure: Measure) -> Self {
        let run = snapshot.run();
        let (state, samples) = (&run.state, run.data.train.len());
        let both = |state: &'a perceptui::train::State| {
            [&state.history.train, &state.history.test].map(|curves| measure.of(curves))
        };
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
            .map_or(state.last_pass, |cursor| cursor.pass.filter(|_| cursor.reached == cursor.iteration));
        let test = match snapshot.evaluation.test_stats.filter(|_| !snapshot.is_working) {
            Some(stats) => Some(measure.of_tally(stats)),
            None if snapshot.cursor.is_some() => None,
            None => curves[1].last().map(|point| measure.format(point.value.into())),
        };
        let reached = state.changes.iter().filter(|change| change.at <= state.position);
        Self {
            name: measure.name(app),
            values: [pass.map(|stats| measure.of_tally(stats)), test]
                .map(|value| value.unwrap_or("–".into())),
            detail: pass.filter(|_| measure == Measure::Error).map(|pass| counted(pass.mistakes, "mistake")),
            has_test: !run.data.test.is_empty(),
            range: measure.range(app, &[curves, earlier].concat()),
            time_axis: TimeAxis {
                iterations: controls.iterations,
                changes: reached.map(|change| change.at.elapsed(samples)).collect(),
                cursor: snapshot.cursor.map(|cursor| cursor.iteration),
            },
            theme: app.screen.theme,
            curves,
            earlier,
        }
    }

    pub fn sparklines(&self, area: Rect, buffer: &mut Buffer) {
        let theme = self.theme;
        let mut title = Line::from_iter([
            Span::raw(format!("{} ", self.name)),
            Span::styled(&self.values[0], theme.train()),
        ]);
        let fits = |detail: &&String| title.width() + detail.len() + 7 <= usize::from(area.width);
        title.extend(
            self.detail
                .as_ref()
                .filter(fits)
                .map(|detail| Span::styled(format!(" · {detail}"), theme.muted())),
        );
        let test = Line::from_iter([
            Span::styled("test ", theme.muted()),
            Span::styled(&self.values[1], theme.test()),
        ]);
        let mut block = panel(theme, title);
        if self.has_test {
            block = block.title_bottom(caption(test));
        }
        let inner = block.inner(area);
        block.render(area, buffer);
        let gap = u16::from(self.has_test && inner.height >= 7);
        let test_rows = if self.has_test { (inner.height - gap) / 2 } else { 0 };
        let strips: [Rect; 2] = inner
            .layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(test_rows)]).spacing(gap));
        for (part, style) in [theme.train(), theme.test()].into_iter().enumerate() {
            let (points, earlier) = (self.curves[part], self.earlier[part]);
            Sparkline { points, earlier, range: self.range, time_axis: &self.time_axis, style, theme }
                .render(strips[part], buffer);
        }
    }

    pub fn chart(&self, area: Rect, buffer: &mut Buffer) {
        let theme = self.theme;
        let mut legend = Line::styled("─ train", theme.train());
        legend.extend(self.has_test.then(|| Span::styled("  ╌ test", theme.test())));
        legend.extend(
            (!self.earlier[0].is_empty() && area.width >= 47)
                .then(|| Span::styled("  ─ run before", theme.faint())),
        );
        let block = panel(
            theme,
            if area.width >= 56 { format!("{} by iteration", self.name) } else { self.name.to_owned() },
        )
        .title(caption(legend).right_aligned());
        let curves = [
            (self.earlier[0], theme.faint(), false),
            (self.curves[1], theme.test(), true),
            (self.curves[0], theme.train(), false),
        ];
        let curves = curves.map(|(points, style, is_dotted)| Curve { points, style, is_dotted }).into();
        Chart { curves, range: self.range, time_axis: &self.time_axis, theme }
            .render(block.inner(area), buffer);
        block.render(area, buffer);
    }
}

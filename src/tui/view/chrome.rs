//! The header and the footer.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;

use unicode_width::UnicodeWidthStr;

use crate::tui::app::{App, Experiment, Live, Popup};
use crate::tui::keymap::{Action, BINDINGS, Binding, ReviewAction, RunAction, Scope, View};
use crate::tui::widget::clip;

/// Where the run stands, in a word or two.
pub fn activity(Live { snapshot, controls, .. }: &Live) -> String {
    let state = &snapshot.run().state;
    match snapshot.cursor {
        _ if snapshot.is_challenging && !controls.paused => "trying one layer".into(),
        _ if snapshot.sweep_left > 0 && !controls.paused => {
            format!("sweeping, {} to go", snapshot.sweep_left)
        }
        Some(_) => "rewound".into(),
        None if !state.is_running() => state.status().into(),
        None if controls.paused && snapshot.controls.paused && snapshot.is_working => "stepping".into(),
        None if controls.paused => "paused".into(),
        None if state.converged_at.is_some() => "converged".into(),
        None => "training".into(),
    }
}

pub fn header(app: &App, area: Rect, buffer: &mut Buffer) {
    let theme = app.screen.theme;
    let parts = app.experiment().map_or(Vec::new(), |experiment| summary(app, experiment));
    let wanted = parts.iter().map(|part| part.width().min(24) + 3).sum::<usize>();
    // The other views' names go, from the last, until the summary has room.
    let named_width = |count: usize| {
        let views = app.views().iter().enumerate();
        views
            .map(
                |(place, &view)| {
                    if place < count || view == app.view { view.to_string().len() + 4 } else { 3 }
                },
            )
            .sum::<usize>()
    };
    let named =
        (0..=app.views().len()).rfind(|&count| named_width(count) + wanted <= area.width.into()).unwrap_or(0);
    let tab = |(&view, number): (&View, usize)| match view == app.view {
        true => Span::styled(format!(" {number} {view} "), theme.selected()),
        false if number > named => Span::styled(format!(" {number} "), theme.muted()),
        false => Span::styled(format!(" {number} {view} "), theme.muted()),
    };
    let tabs: Line = app.views().iter().zip(1..).map(tab).collect();
    let room = usize::from(area.width).saturating_sub(tabs.width() + 2);
    tabs.render(area, buffer);
    if let [name, rest @ ..] = &parts[..] {
        let rest = format!(" · {}", rest.join(" · "));
        let name = clip(name, room.saturating_sub(rest.width()).max(8));
        let rest =
            Span::styled(format!("{} ", clip(&rest, room.saturating_sub(name.width()))), theme.muted());
        Line::from_iter([Span::raw(name), rest]).right_aligned().render(area, buffer);
    }
}

fn summary(app: &App, experiment: &Experiment) -> Vec<String> {
    let evaluation = &experiment.evaluation;
    let mut parts = vec![evaluation.data.name.clone()];
    if app.view == View::Review {
        parts.extend(super::review::summary(app, experiment));
    } else {
        parts.extend([
            evaluation.model.to_string(),
            experiment.live.as_ref().map_or("saved model".into(), activity),
        ]);
    }
    parts
}

pub fn footer(app: &App, area: Rect, buffer: &mut Buffer) {
    let (theme, scope) = (app.screen.theme, app.scope());
    let experiment = app.experiment();
    let live = experiment.and_then(|each| each.live.as_ref());
    let is_regression = experiment.is_some_and(|each| each.evaluation.data.is_regression());
    let is_table = experiment.is_some_and(|each| each.evaluation.data.schema.table().is_some());
    let has_scatter =
        experiment.is_some_and(|each| each.dashboard.projection.is_some() && each.dashboard.shows_plot);
    let word = |binding: &Binding| match binding.action() {
        Action::Run(_) if live.is_none() => None,
        Action::Run(RunAction::Pause) if live.is_some_and(|live| live.controls.paused) => Some("go on"),
        Action::Enter
            if app.view == View::Review && experiment.is_some_and(|each| each.review.matrix.is_some()) =>
        {
            (!is_regression).then_some("show these")
        }
        Action::Review(ReviewAction::OtherSet)
            if experiment.is_some_and(|each| each.review.shows_training) =>
        {
            Some("test set")
        }
        Action::Move(_)
            if app.view == View::Network
                && experiment.is_none_or(|each| each.network_pages(&app.screen) == 1) =>
        {
            None
        }
        Action::Probe | Action::TestPoints if !has_scatter => None,
        Action::Scatter => experiment.filter(|each| each.has_importance()).and_then(|each| {
            let can_plot = each.dashboard.projection.is_some() || each.dashboard.fit.is_some();
            can_plot.then_some(if each.dashboard.shows_plot { "curves" } else { "scatter" })
        }),
        Action::Review(ReviewAction::OtherSet)
            if experiment.is_some_and(|each| each.evaluation.data.train.is_empty()) =>
        {
            None
        }
        Action::Review(ReviewAction::Confusion | ReviewAction::Exclude)
            if experiment.is_some_and(|each| each.review.is_unlabelled) =>
        {
            None
        }
        Action::Review(ReviewAction::ModelView | ReviewAction::HeatMap) if is_table => None,
        Action::Move(_)
            if is_table
                && app.view == View::Review
                && experiment
                    .is_some_and(|each| !each.review.is_enlarged && each.review.matrix.is_none()) =>
        {
            Some("rows, columns")
        }
        Action::Review(ReviewAction::Filter) if is_regression => None,
        Action::Review(ReviewAction::Confusion) if is_regression => Some("plot"),
        _ => Some(binding.footer.0),
    };
    let in_scope = |scope| {
        BINDINGS
            .iter()
            .filter(move |each| each.footer.1.contains(&scope))
            .filter_map(|each| Some((each.label, word(each)?)))
    };
    let (some, always): (Vec<_>, Vec<_>) = match &app.popup {
        Some(Popup::Help { .. }) => (vec![("↑/↓", "scroll")], vec![("esc", "close")]),
        Some(Popup::Notice { .. }) => (vec![], vec![("esc", "close")]),
        Some(Popup::Replace(_)) => (vec![("y", "replace")], vec![("n", "keep")]),
        Some(Popup::Prompt(_)) => (vec![("enter", "accept")], vec![("esc", "back")]),
        Some(Popup::Form(_)) => {
            (vec![("↑/↓", "field"), ("←/→", "change, or type"), ("enter", "apply")], vec![("esc", "back")])
        }
        None => (in_scope(scope).collect(), in_scope(Scope::Anywhere).collect()),
    };
    let width = |(key, word): &(&str, &str)| key.width() + word.len() + 3;
    let mut used = always.iter().map(width).sum::<usize>();
    let fitting = some.into_iter().take_while(|hint| {
        used += width(hint);
        used <= usize::from(area.width)
    });
    let spans = |(key, word)| {
        [Span::styled(format!(" {key} "), theme.accent()), Span::styled(format!("{word} "), theme.muted())]
    };
    fitting.chain(always).flat_map(spans).collect::<Line>().render(area, buffer);
}

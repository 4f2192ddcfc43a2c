//! The Dashboard's state and keys.

use perceptui::schema::TableSchema;
use perceptui::session::Command;

use super::effect::{Effect, notify};
use super::{Fit, Live, Popup, Projection, Prompt};
use crate::tui::keymap::{Action, Move};
use crate::tui::worker::Evaluation;

#[derive(Default)]
pub struct Dashboard {
    /// For classes in a table with two numeric columns or more.
    pub projection: Option<Projection>,
    /// For regression.
    pub fit: Option<Fit>,
    /// Whether the main panel plots the rows, and not the curves and the scores.
    pub shows_plot: bool,
}

impl Dashboard {
    pub fn of(evaluation: &Evaluation) -> Self {
        let (projection, fit) = (Projection::of(evaluation), Fit::of(&evaluation.data, &evaluation.shown));
        let is_plane =
            projection.is_some() && evaluation.data.schema.table().is_some_and(TableSchema::is_plane);
        Self { shows_plot: is_plane || fit.as_ref().is_some_and(|fit| fit.input.is_some()), projection, fit }
    }

    /// Returns whether there is a scatter of classes to show.
    pub fn show_scatter(&mut self) -> bool {
        self.shows_plot |= self.projection.is_some();
        self.projection.is_some()
    }

    pub fn has_probe(&self) -> bool {
        self.projection.as_ref().is_some_and(|projection| projection.probe.is_some())
    }

    pub fn press(&mut self, action: Action, live: &mut Live) -> Effect {
        match (action, self.has_probe(), &mut self.projection) {
            (Action::Scatter, _, projection) if projection.is_some() || self.fit.is_some() => {
                projection.iter_mut().for_each(|projection| projection.probe = None);
                self.shows_plot = !self.shows_plot;
            }
            (Action::Probe | Action::Back, true, Some(projection)) => projection.probe = None,
            (Action::Probe, _, Some(projection)) => {
                projection.open_probe();
                self.shows_plot = true;
            }
            (Action::NextColumn(_), _, Some(_)) if !self.shows_plot => self.shows_plot = true,
            (Action::Move(step), true, Some(projection)) => projection.move_probe(step),
            (Action::Enter, _, Some(projection)) => {
                return Effect::Open(Popup::prompt(Prompt::probe(projection)));
            }
            (Action::NextColumn(axis), _, Some(projection)) => projection.next_column(axis),
            (
                Action::Probe
                | Action::NextColumn(_)
                | Action::Scatter
                | Action::TestPoints
                | Action::BoldPoints,
                _,
                None,
            ) => {
                return notify("That key needs a table of classes with two numeric columns.");
            }
            (Action::Move(step), ..) => live.worker.send(Command::Seek { forward: step == Move::Right }),
            (Action::Back, ..) if live.snapshot.cursor.is_some() => live.worker.send(Command::LeaveRewind),
            _ => return Effect::GoHome,
        }
        Effect::None
    }
}

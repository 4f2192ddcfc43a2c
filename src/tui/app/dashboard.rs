//! The Dashboard's state and keys.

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
}

impl Dashboard {
    pub fn of(evaluation: &Evaluation) -> Self {
        Self { projection: Projection::of(evaluation), fit: Fit::of(&evaluation.data, &evaluation.shown) }
    }

    pub fn has_probe(&self) -> bool {
        self.projection.as_ref().is_some_and(|projection| projection.probe.is_some())
    }

    pub fn press(&mut self, action: Action, live: &mut Live) -> Effect {
        match (action, self.has_probe(), &mut self.projection) {
            (Action::Probe | Action::Back, true, Some(projection)) => projection.probe = None,
            (Action::Probe, _, Some(projection)) => projection.open_probe(),
            (Action::Move(step), true, Some(projection)) => projection.move_probe(step),
            (Action::Enter, _, Some(projection)) => {
                return Effect::Open(Popup::prompt(Prompt::probe(projection)));
            }
            (Action::NextColumn(axis), _, Some(projection)) => projection.next_column(axis),
            (Action::Probe | Action::NextColumn(_), _, None) => {
                return notify(
                    "That key is for the scatter of classes, which needs a table with two numeric columns.",
                );
            }
            (Action::Move(step), ..) => live.worker.send(Command::Seek { forward: step == Move::Right }),
            (Action::Back, ..) if live.snapshot.cursor.is_some() => live.worker.send(Command::LeaveRewind),
            _ => return Effect::GoHome,
        }
        Effect::None
    }
}

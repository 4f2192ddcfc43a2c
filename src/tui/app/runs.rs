//! The state and keys of Runs.

use perceptui::session::Command;

use super::Live;
use super::effect::{Effect, notify, unless};
use crate::tui::keymap::Action;
use crate::tui::worker::Snapshot;

#[derive(Default)]
pub struct RunsView {
    /// The number of the run under the cursor, once that has been moved.
    marked: Option<usize>,
}

impl RunsView {
    /// The place among the runs of the one under the cursor.
    pub fn place(&self, snapshot: &Snapshot) -> usize {
        snapshot.runs.iter().position(|run| Some(run.number) == self.marked).unwrap_or(snapshot.current)
    }

    /// Makes the run under the cursor the current one.
    pub fn choose(&self, live: &mut Live) {
        self.marked.into_iter().for_each(|number| live.worker.send(Command::Choose(number)));
    }

    pub fn press(&mut self, action: Action, live: &mut Live) -> Effect {
        let (runs, place) = (&live.snapshot.runs, self.place(&live.snapshot));
        match action {
            Action::Move(step) => {
                let next = step.apply(place, runs.len(), (1, 10));
                self.marked = Some(runs[next].number);
                unless(
                    next != place,
                    "There are no more runs that way. Press S to sweep, or m for another model.",
                )
            }
            Action::Enter => {
                let (number, more) = (
                    runs[place].number,
                    if runs[place].state.is_running() { "" } else { "] to carry it on, " },
                );
                self.choose(live);
                live.worker.send(Command::Pause(false));
                notify(format!("Chose run {number}. Press {more}2 to review it, or w to write it."))
            }
            _ => Effect::GoHome,
        }
    }
}

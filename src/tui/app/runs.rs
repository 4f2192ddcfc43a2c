//! The state and keys of Runs, which lists this screen's runs and then the saved ones on the same data.

use std::sync::Arc;

use perceptui::dataset::Dataset;
use perceptui::read::Source;
use perceptui::read::table::TableReader;
use perceptui::session::Command;
use perceptui::store::runs::{Listed, Runs};

use super::Live;
use super::effect::{Effect, notify, unless};
use super::job::Job;
use crate::tui::RunRequest;
use crate::tui::event::Events;
use crate::tui::keymap::Action;
use crate::tui::worker::Snapshot;

/// Only the newest saved runs are listed.
const MOST_EARLIER: usize = 100;

enum Mark {
    /// A run of this screen, by its number.
    Own(usize),
    Earlier(String),
}

#[derive(Default)]
pub struct RunsView {
    /// The run under the cursor, once that has been moved.
    marked: Option<Mark>,
    earlier: Vec<Listed>,
    listing: Option<Job<Vec<Listed>>>,
    is_listed: bool,
}

impl RunsView {
    /// The saved runs that are not among this screen's, the newest first.
    pub fn earlier(&self, snapshot: &Snapshot) -> Vec<&Listed> {
        let is_own = |name: &String| snapshot.runs.iter().any(|run| run.name.as_ref() == Some(name));
        self.earlier.iter().filter(|run| !is_own(&run.name)).collect()
    }

    /// The row under the cursor.
    pub fn place(&self, snapshot: &Snapshot) -> usize {
        let found = self.marked.as_ref().and_then(|mark| match mark {
            Mark::Own(number) => snapshot.runs.iter().position(|run| run.number == *number),
            Mark::Earlier(name) => {
                Some(snapshot.runs.len() + self.earlier(snapshot).iter().position(|run| run.name == *name)?)
            }
        });
        found.unwrap_or(snapshot.current)
    }

    /// Puts the cursor back on the current run.
    pub(super) fn unmark(&mut self) {
        self.marked = None;
    }

    /// Has the saved runs read again when the view is next on show.
    pub(super) fn forget_listing(&mut self) {
        self.is_listed = false;
    }

    /// Reads the saved runs in the background, if that is due. Returns whether they have just come.
    pub(super) fn list(&mut self, runs: &Runs, data: &Arc<Dataset>, events: &Events) -> bool {
        if !std::mem::replace(&mut self.is_listed, true) {
            let (runs, data) = (runs.clone(), data.clone());
            let is_open_here =
                |run: &Listed| run.holder.as_ref().is_some_and(|holder| holder.process == std::process::id());
            self.listing = Some(Job::start(events, 1, move |_| {
                Ok(runs.on(&data).filter(|run| !is_open_here(run)).take(MOST_EARLIER).collect())
            }));
        }
        let Some(listed) = self.listing.as_ref().and_then(Job::result) else { return false };
        (self.earlier, self.listing) = (listed.unwrap_or_default(), None);
        true
    }

    /// Makes the run under the cursor the current one. False if it is a saved run, which must be loaded.
    pub fn choose(&self, live: &mut Live) -> bool {
        if let Some(Mark::Own(number)) = self.marked {
            live.worker.send(Command::Choose(number));
        }
        self.place(&live.snapshot) < live.snapshot.runs.len()
    }

    pub fn press(&mut self, action: Action, live: &mut Live) -> Effect {
        let (runs, earlier) = (&live.snapshot.runs, self.earlier(&live.snapshot));
        let place = self.place(&live.snapshot);
        match action {
            Action::Move(step) => {
                let next = step.apply(place, runs.len() + earlier.len(), (1, 10));
                self.marked = Some(match runs.get(next) {
                    Some(run) => Mark::Own(run.number),
                    None => Mark::Earlier(earlier[next - runs.len()].name.clone()),
                });
                unless(
                    next != place,
                    "There are no more runs that way. Press S to sweep, or m for another model.",
                )
            }
            Action::Enter if place >= runs.len() => open(earlier[place - runs.len()]),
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

fn open(Listed { name, record, holder, .. }: &Listed) -> Effect {
    let is_piped = record.spec.source == Source::Stdin || record.spec.test == Some(Source::Stdin);
    if record.lacks_weights {
        notify(format!("{name} has no weights: a sweep keeps those of its best runs only."))
    } else if holder.is_some() {
        notify(format!("{name} is open elsewhere. Take it over with: perceptui resume {name}"))
    } else if is_piped && TableReader::piped().is_none() {
        notify(format!("{name} read its table from stdin. Pipe that into: perceptui resume {name}"))
    } else {
        let request =
            RunRequest { spec: record.spec.clone(), saved: Some(name.clone()), ..RunRequest::default() };
        Effect::Reload { request: Box::new(request), sweeps: false }
    }
}

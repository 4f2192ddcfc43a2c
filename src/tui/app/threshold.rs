//! The Threshold view's state and keys.

use perceptui::session::Command;

use super::Live;
use super::effect::{Effect, notify};
use crate::tui::keymap::{Action, Move};
use crate::tui::worker::Evaluation;

/// Where the likelier of two classes is predicted.
const USUAL: f64 = 0.5;

#[derive(Default)]
pub struct ThresholdView {
    /// What the keys have set for the run on show, ahead of its worker.
    chosen: Option<f64>,
}

/// The thresholds that the keys go through: twentieths, and finer steps toward either end.
fn steps() -> Vec<f64> {
    let low = [1, 2, 5, 10, 20, 30].into_iter().chain((50..500).step_by(50));
    let all = low.clone().chain([500]).chain(low.rev().map(|step| 1000 - step));
    all.map(|thousandths| f64::from(thousandths) / 1000.0).collect()
}

impl ThresholdView {
    pub fn probability(&self, evaluation: &Evaluation) -> f64 {
        self.chosen.or(evaluation.network.threshold.map(|threshold| threshold.probability)).unwrap_or(USUAL)
    }

    pub fn press(&mut self, action: Action, evaluation: &Evaluation, live: Option<&mut Live>) -> Effect {
        let (Action::Move(step), Some(_)) = (action, &evaluation.ranking) else { return Effect::GoHome };
        let (now, mut steps) = (self.probability(evaluation), steps().into_iter());
        let next = match step {
            Move::Right | Move::Up | Move::PageUp => steps.find(|&step| step > now),
            Move::Left | Move::Down | Move::PageDown => steps.rfind(|&step| step < now),
            Move::First | Move::Last => Some(USUAL),
        };
        let Some(next) = next else { return notify("The threshold goes no further that way.") };
        self.chosen = Some(next);
        if let Some(live) = live {
            live.worker.send(Command::Threshold(Some(next).filter(|next| next.total_cmp(&USUAL).is_ne())));
        }
        Effect::None
    }
}

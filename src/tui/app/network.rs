//! Network's state and keys.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use perceptui::dataset::Dataset;
use perceptui::model::Label;

use super::effect::{Effect, unless};
use super::geometry::Grid;
use crate::tui::keymap::Action;
use crate::tui::worker::Evaluation;

#[derive(Default)]
pub struct NetworkView {
    pub page: usize,
    /// For pretrained features: the pictures that are predicted as each class, the surest first.
    examples: Vec<Vec<u32>>,
    chosen_for: Weak<Evaluation>,
}

impl NetworkView {
    pub fn press(&mut self, action: Action, pages: usize) -> Effect {
        let (Action::Move(step), before) = (action, self.page.min(pages - 1)) else { return Effect::GoHome };
        self.page = step.apply(before, pages, (1, 1));
        unless(self.page != before, "There are no more pages that way.")
    }

    /// The examples stay as they are while the model trains, since pictures are slow to send.
    pub(super) fn choose_examples(&mut self, evaluation: &Arc<Evaluation>) {
        let newest = Arc::downgrade(evaluation);
        if self.chosen_for.ptr_eq(&newest) || (!evaluation.is_at_rest && !self.examples.is_empty()) {
            return;
        }
        self.chosen_for = newest;
        let mut ranked: Vec<_> =
            evaluation.assessment().1.predictions.iter().zip(evaluation.assessed()).collect();
        ranked.sort_by(|one, other| other.0.confidence.total_cmp(&one.0.confidence));
        self.examples = vec![Vec::new(); evaluation.data.schema.classes().len()];
        for (prediction, &sample) in ranked {
            if let Label::Class(class) = prediction.label {
                self.examples[class as usize].push(sample);
            }
        }
    }

    /// The classes of the page on show, each with a row of its examples.
    pub fn examples(&self, grid: Grid) -> impl Iterator<Item = (usize, &[u32])> {
        let page = self.page.min(self.examples.len().saturating_sub(1) / grid.rows);
        let rows = self.examples.iter().map(move |samples| &samples[..samples.len().min(grid.columns)]);
        rows.enumerate().skip(page * grid.rows).take(grid.rows)
    }

    pub(super) fn wanted_pictures(&self, data: &Dataset, grid: Grid) -> Vec<(PathBuf, bool)> {
        let samples = self.examples(grid).flat_map(|(_, samples)| samples);
        samples.filter_map(|&sample| Some((data.samples.path(sample)?.to_owned(), false))).collect()
    }
}

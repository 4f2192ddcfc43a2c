//! The keys of Review.

use perceptui::data::UNLABELLED;

use super::{App, Experiment, Filter, Popup, Prompt, Sort, geometry};
use crate::tui::keymap::{Action, Move, ReviewAction};

impl App {
    pub(super) fn inspect(&mut self, inspect: ReviewAction) {
        let Some(Experiment { review, evaluation, .. }) = self.experiment_mut() else { return };
        let (data, entry) = (&evaluation.data, review.entry(evaluation, review.cursor));
        let classes = data.classes.len() as u32;
        let had_matrix = review.matrix.take().is_some();
        match (inspect, entry) {
            (ReviewAction::Confusion, _) => review.matrix = (!had_matrix).then_some((0, 0)),
            (ReviewAction::Filter, _) => {
                review.filter = match review.filter {
                    Filter::All => Filter::Mistakes,
                    Filter::Mistakes => Filter::Class(0),
                    Filter::Class(class) if class + 1 < classes => Filter::Class(class + 1),
                    _ => Filter::All,
                };
                review.forget_order();
            }
            (ReviewAction::Sort, _) => {
                review.sort = match review.sort {
                    Sort::Number => Sort::Worst,
                    Sort::Worst => Sort::LeastSure,
                    Sort::LeastSure => Sort::Number,
                };
                review.forget_order();
            }
            (ReviewAction::OtherSet, _) if data.test.is_empty() => {
                self.notify("nothing is held out, so there is only the training set");
            }
            (ReviewAction::OtherSet, _) if data.train.is_empty() => {
                self.notify("the model was not trained on this data, so there is only one set");
            }
            (ReviewAction::OtherSet, _) => {
                review.shows_training = !review.shows_training;
                review.sort = if review.shows_training { Sort::Worst } else { Sort::Number };
                (review.filter, review.judging) = (Filter::All, None);
                review.forget_order();
            }
            (ReviewAction::ModelView, _) if !data.has_files() => {
                self.notify("this is already what the model sees")
            }
            (ReviewAction::ModelView, _) => review.shows_model_view = !review.shows_model_view,
            (ReviewAction::GoTo, _) => self.popup = Some(Popup::Prompt(Prompt::go_to())),
            (ReviewAction::Undo, _) => {
                let undone = review.undo(data).map(|sample| {
                    sample.map(|sample| format!("took back the change to {}", data.samples.name(sample)))
                });
                self.notify(undone.map_or_else(
                    |cause| cause.to_string(),
                    |undone| undone.unwrap_or("there is nothing to undo".into()),
                ));
            }
            (_, None) => self.notify("there is no sample here: f changes the filter"),
            (_, Some(_)) if had_matrix => self.notify("that key is for the sample under the cursor"),
            (ReviewAction::SetLabel, Some(entry)) => {
                self.popup = Some(Popup::Prompt(Prompt::class(data, &entry)))
            }
            (ReviewAction::Exclude, Some(entry)) if entry.label.is_none() => {
                self.notify("it has no label, so training leaves it out already");
            }
            (ReviewAction::Exclude, Some(entry)) => self.relabel(entry.sample, None),
        }
    }

    pub(super) fn relabel(&mut self, sample: u32, class: Option<u32>) {
        let Some(Experiment { review, evaluation, live, .. }) = self.experiment_mut() else { return };
        let data = &evaluation.data;
        let change =
            class.map_or("excluded".into(), |class| format!("labelled {}", data.classes[class as usize]));
        let next = if live.is_some() { ", r trains with it" } else { "" };
        let edited = review
            .edit(data, sample, class)
            .map(|()| format!("{} is {change}: u undoes that{next}", data.samples.name(sample)));
        // Labelling goes from one picture to the next.
        if edited.is_ok() && data.labels[sample as usize] == UNLABELLED {
            review.cursor = Move::Right.apply(review.cursor, review.order.len(), (1, 1));
        }
        self.notify(edited.unwrap_or_else(|cause| cause.to_string()));
    }

    /// Puts the cursor on the sample with this number, or else the best match for this name.
    pub(super) fn go_to(&mut self, wanted: &str) -> Result<(), String> {
        let Some(Experiment { review, evaluation, .. }) = self.experiment_mut() else { return Ok(()) };
        let (samples, wanted) =
            (review.samples(&evaluation.data), wanted.trim_start_matches('#').to_lowercase());
        let by_name = || {
            let names: Vec<String> =
                samples.iter().map(|&sample| evaluation.data.samples.name(sample).to_lowercase()).collect();
            let is_stem = |name: &String| {
                name.strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            names.iter().position(is_stem).or_else(|| names.iter().position(|name| name.contains(&wanted)))
        };
        let by_number = wanted
            .parse()
            .ok()
            .filter(|number| (1..=samples.len()).contains(number))
            .map(|number| number - 1);
        let place = by_number
            .or_else(by_name)
            .ok_or(format!("no such name, and the numbers run from 1 to {}", samples.len()))?;
        if !review.order.contains(&(place as u32)) {
            review.filter = Filter::All;
            review.forget_order();
            review.ensure_order(evaluation);
        }
        review.cursor = review.order.iter().position(|&each| each as usize == place).unwrap_or(0);
        Ok(())
    }

    pub(super) fn act_in_review(&mut self, action: Action) {
        let screen = self.screen;
        let Some(Experiment { review, evaluation, .. }) = self.experiment_mut() else { return };
        let (grid, classes) =
            (geometry::review_grid(&screen, &evaluation.data), evaluation.data.classes.len());
        match (action, review.matrix) {
            (Action::Move(step), Some((row, column))) => {
                let moved = |place| step.apply(place, classes, (1, 10));
                let next = if matches!(step, Move::Left | Move::Right) {
                    (row, moved(column))
                } else {
                    (moved(row), column)
                };
                if review.matrix.replace(next) == Some(next) {
                    self.notify("this is the edge of the matrix");
                }
            }
            (Action::Enter, Some((row, column))) => {
                (review.filter, review.matrix, review.is_enlarged) =
                    (Filter::Cell(row as u32, column as u32), None, false);
                review.forget_order();
            }
            (Action::Back, Some(_)) => review.matrix = None,
            (Action::Move(step), None) => {
                let strides = if review.is_enlarged { (1, grid.page()) } else { (grid.columns, grid.page()) };
                let before = review.cursor;
                review.cursor = step.apply(before, review.order.len(), strides);
                if review.cursor == before {
                    self.notify("there are no more samples that way");
                }
            }
            (Action::Enter, None) if review.order.is_empty() => {
                self.notify("there is no sample here: f changes the filter");
            }
            (Action::Enter, None) => review.is_enlarged = !review.is_enlarged,
            (Action::Back, None) if review.is_enlarged => review.is_enlarged = false,
            (Action::Back, None) if review.filter != Filter::All => {
                if let Filter::Cell(row, column) = std::mem::replace(&mut review.filter, Filter::All) {
                    review.matrix = Some((row as usize, column as usize));
                }
                review.forget_order();
            }
            _ => self.go_home(),
        }
    }
}

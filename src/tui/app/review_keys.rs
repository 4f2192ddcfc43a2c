//! The keys of Review.

use perceptui::dataset::Dataset;

use super::effect::{Effect, notify, unless};
use super::{Filter, Popup, Prompt, Review, Sort, geometry};
use crate::tui::keymap::{Action, Move, ReviewAction};
use crate::tui::terminal::Screen;
use crate::tui::worker::Evaluation;

const NO_SAMPLE: &str = "There is no sample here. Press f to change the filter.";

/// `is_live` says whether there is a run, which could be trained again.
pub fn press(
    review: &mut Review,
    action: Action,
    evaluation: &Evaluation,
    screen: &Screen,
    is_live: bool,
) -> Effect {
    let (grid, classes) = (geometry::review_grid(screen, &evaluation.data), review.classes().len());
    match (action, review.matrix) {
        (Action::Review(action), _) => return act(review, action, evaluation, is_live),
        (Action::Back, Some(_)) => review.matrix = None,
        (_, Some(_)) if classes == 0 => return notify("Press c to go back to the rows."),
        (Action::Move(step), Some((row, column))) => {
            let moved = |place| step.apply(place, classes, (1, 10));
            let next = if matches!(step, Move::Left | Move::Right) {
                (row, moved(column))
            } else {
                (moved(row), column)
            };
            return unless(review.matrix.replace(next) != Some(next), "This is the edge of the matrix.");
        }
        (Action::Enter, Some((row, column))) => {
            (review.filter, review.matrix, review.is_enlarged) =
                (Filter::Cell(row as u32, column as u32), None, false);
            review.forget_order();
        }
        (Action::Move(step @ (Move::Left | Move::Right)), None)
            if !review.is_enlarged
                && let Some((table, _)) = evaluation.data.samples.table_row(0) =>
        {
            let (before, label) = (
                review.first_column,
                evaluation.data.schema.table().and_then(|schema| table.place_of(schema.label)),
            );
            review.first_column = step.apply(before, table.width() - usize::from(label.is_some()), (1, 1));
            return unless(review.first_column != before, "There are no more columns that way.");
        }
        (Action::Move(step), None) => {
            let (strides, before) =
                ((if review.is_enlarged { 1 } else { grid.columns }, grid.page()), review.cursor);
            review.cursor = step.apply(before, review.order.len(), strides);
            return unless(review.cursor != before, "There are no more samples that way.");
        }
        (Action::Enter, None) if review.order.is_empty() => return notify(NO_SAMPLE),
        (Action::Enter, None) => review.is_enlarged = !review.is_enlarged,
        (Action::Back, None) if review.is_enlarged => review.is_enlarged = false,
        (Action::Back, None) if review.filter != Filter::All => {
            if let Filter::Cell(row, column) = std::mem::replace(&mut review.filter, Filter::All) {
                review.matrix = Some((row as usize, column as usize));
            }
            review.forget_order();
        }
        _ => return Effect::GoHome,
    }
    Effect::None
}

fn act(review: &mut Review, action: ReviewAction, evaluation: &Evaluation, is_live: bool) -> Effect {
    let (data, entry) = (&evaluation.data, review.entry(evaluation, review.cursor));
    let had_matrix = review.matrix.take().is_some();
    match (action, entry) {
        (ReviewAction::Confusion, _) if review.is_unlabelled && review.edits.is_empty() => {
            return notify("Nothing here has a label to compare its prediction with.");
        }
        (ReviewAction::Confusion, _) => review.matrix = (!had_matrix).then_some((0, 0)),
        (ReviewAction::Filter, _) if data.is_regression() => {
            return notify("An amount has no classes to filter by. Press s to sort.");
        }
        (ReviewAction::Filter, _) => {
            review.filter = match review.filter {
                Filter::All if !review.is_unlabelled => Filter::Mistakes,
                Filter::All | Filter::Mistakes => Filter::Class(0),
                Filter::Class(class) if class + 1 < review.classes().len() as u32 => Filter::Class(class + 1),
                _ => Filter::All,
            };
            review.forget_order();
        }
        (ReviewAction::Sort, _) => {
            review.sort = match review.sort {
                Sort::Number if !review.is_unlabelled => Sort::Worst,
                Sort::Number | Sort::Worst if !data.is_regression() => Sort::LeastSure,
                _ => Sort::Number,
            };
            review.forget_order();
        }
        (ReviewAction::OtherSet, _) if data.test.is_empty() => {
            return notify("Nothing is held out, so there is only the training set.");
        }
        (ReviewAction::OtherSet, _) if data.train.is_empty() => {
            return notify("The model was not trained on this data, so there is only one set.");
        }
        (ReviewAction::OtherSet, _) => {
            review.shows_training = !review.shows_training;
            review.sort =
                if review.shows_training || data.is_regression() { Sort::Worst } else { Sort::Number };
            (review.filter, review.judging) = (Filter::All, None);
            review.forget_order();
        }
        (ReviewAction::ModelView, _) if !data.has_files() => {
            return notify("This is already what the model sees.");
        }
        (ReviewAction::ModelView, _) => review.shows_model_view = !review.shows_model_view,
        (ReviewAction::HeatMap, _) if data.schema.picture_format().is_none() => {
            return notify("A heat map is for pictures. Press enter to see this row in full.");
        }
        (ReviewAction::GoTo, _) => return Effect::Open(Popup::prompt(Prompt::go_to(data))),
        (ReviewAction::Undo, _) => {
            let undone = review
                .edits
                .undo()
                .map(|sample| format!("Took back the change to {}.", data.samples.name(sample)));
            return notify(undone.unwrap_or("There is nothing to undo.".into()));
        }
        (_, None) if review.judging.is_some() => return notify("The labels are still being ranked."),
        (_, None) => return notify(NO_SAMPLE),
        (_, Some(_)) if had_matrix => return notify("That key is for the sample under the cursor."),
        (ReviewAction::HeatMap, Some(_)) => {
            (review.heat.is_on, review.is_enlarged) = (!(review.heat.is_on && review.is_enlarged), true);
        }
        (ReviewAction::SetLabel, Some(entry)) => {
            return Effect::Open(Popup::prompt(Prompt::label(data, review.classes(), &entry)));
        }
        (ReviewAction::Exclude, Some(entry)) if entry.label.is_none() => {
            return notify("It has no label, so training leaves it out already.");
        }
        (ReviewAction::Exclude, Some(entry)) => return relabel(review, data, (entry.sample, None), is_live),
    }
    Effect::None
}

/// Gives a sample a label, or with `None` leaves it out.
pub fn relabel(
    review: &mut Review,
    data: &Dataset,
    (sample, text): (u32, Option<&str>),
    is_live: bool,
) -> Effect {
    let label = text.and_then(|text| review.edits.names.parse_or_add(text));
    if text.is_some() && label.is_none() {
        return notify("There are too many classes to make another.");
    }
    if let Err(problem) = review.edits.set(sample, label) {
        return notify(problem);
    }
    // Labelling goes from one picture to the next.
    if data.original_targets().get(sample).is_none() {
        review.cursor = Move::Right.apply(review.cursor, review.order.len(), (1, 1));
    }
    let name = data.samples.name(sample);
    let (done, retrain) = match label {
        Some(label) => {
            (format!("Labelled {name} as {}", review.edits.names.exact(label)), "r to retrain with it, or ")
        }
        None => (format!("Excluded {name}"), "r to retrain without it, or "),
    };
    notify(format!("{done}. Press {}u to undo.", if is_live { retrain } else { "" }))
}

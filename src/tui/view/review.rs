//! Review: samples beside their predicted and true labels, or the confusion matrix.

use perceptui::text::{counted, grouped};
use perceptui::train::Metrics;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::Widget;

use super::window::{progress, say};
use super::{fit, rows, tiles};
use crate::tui::app::{App, Entry, Experiment, Filter, Sort, geometry};
use crate::tui::terminal::Placement;
use crate::tui::widget::{Matrix, Range, caption, clip, panel};
use crate::wording;

pub fn draw(app: &App, experiment: &Experiment, area: Rect, buffer: &mut Buffer) -> Vec<Placement> {
    let Experiment { review, evaluation, .. } = experiment;
    let grid = geometry::review_grid(&app.screen, &evaluation.data);
    let first = if review.is_enlarged { review.cursor } else { review.cursor / grid.page() * grid.page() };
    let count = if review.is_enlarged { 1 } else { grid.page() };
    let entries: Vec<Entry> =
        (first..first + count).map_while(|position| review.entry(evaluation, position)).collect();
    match (&review.judging, review.matrix, evaluation.data.schema.picture_format()) {
        (Some(job), ..) => progress(app.screen.theme, job.stage().as_ref(), "t goes back", area, buffer),
        (_, Some(cursor), _) => matrix(app, experiment, cursor, area, buffer),
        _ if entries.is_empty() => {
            say("No sample fits this filter. Press f to change it.", app.screen.theme.muted(), area, buffer);
        }
        (_, _, Some(_)) => {
            let places: Vec<Rect> = if review.is_enlarged { vec![area] } else { grid.tiles(area).collect() };
            return tiles::draw(app, experiment, &entries, &places, review.cursor - first, buffer);
        }
        _ if review.is_enlarged => rows::enlarged(app, experiment, &entries[0], area, buffer),
        _ => rows::list(app, experiment, &entries, review.cursor - first, area, buffer),
    }
    Vec::new()
}

fn matrix(
    app: &App,
    Experiment { review, evaluation, .. }: &Experiment,
    (truth, answer): (usize, usize),
    area: Rect,
    buffer: &mut Buffer,
) {
    let (theme, classes) = (app.screen.theme, review.classes());
    let Metrics::Classes(confusion) = review.metrics(evaluation) else {
        let range = Range::holding(review.pairs(evaluation).filter_map(|(_, truth)| truth.value()));
        return fit::against_truth(
            theme,
            (evaluation, review.shows_training),
            review.pairs(evaluation),
            range,
            area,
            buffer,
        );
    };
    let reading = format!(
        "true {}, predicted {}: {} of {}",
        clip(&classes[truth], 24),
        clip(&classes[answer], 24),
        grouped(confusion.0[[truth, answer]]),
        grouped(confusion.support(truth)),
    );
    let block = panel(theme, "Confusion")
        .title(caption(Line::styled("predicted →", theme.muted())).right_aligned())
        .title_bottom(caption(reading));
    Matrix { confusion: &confusion, classes, cursor: Some((truth, answer)), theme }
        .render(block.inner(area), buffer);
    block.render(area, buffer);
}

/// For the header.
pub fn summary(app: &App, Experiment { review, evaluation, .. }: &Experiment) -> Vec<String> {
    let (data, metrics) = (&evaluation.data, review.metrics(evaluation));
    let samples = review.samples(data);
    let score = match (&metrics, metrics.score()) {
        _ if review.is_unlabelled && !data.has_files() => counted(samples.len(), &data.kind().to_string()),
        _ if review.is_unlabelled => {
            format!("{} of {} labelled", grouped(metrics.samples()), grouped(samples.len()))
        }
        (_, None) => counted(samples.len(), "sample"),
        (Metrics::Classes(all), _) => format!("{} of {} right", grouped(all.right()), grouped(all.samples())),
        (_, Some(rmse)) => format!("RMSE {}", wording::amount(rmse)),
    };
    let name = |class: u32| clip(&review.classes()[class as usize], 12);
    let filter = match review.filter {
        Filter::All => None,
        Filter::Mistakes => Some("mistakes".into()),
        Filter::Class(class) => Some(name(class)),
        Filter::Cell(truth, answer) => Some(format!("{} as {}", name(truth), name(answer))),
    };
    let page = geometry::review_grid(&app.screen, data).page();
    let place = match review.order.len() {
        count if review.is_enlarged => format!("{}/{count}", review.cursor + 1),
        count => format!("page {}/{}", review.cursor / page + 1, count.div_ceil(page).max(1)),
    };
    [Some(score), filter, review.matrix.is_none().then_some(place)].into_iter().flatten().collect()
}

/// For the status line: which set this is, and in what order.
pub fn remark(Experiment { review, evaluation, live, .. }: &Experiment) -> Option<String> {
    let order = match review.sort {
        Sort::Number => "unsorted",
        Sort::Worst if review.shows_training => "most suspect label first",
        Sort::Worst if evaluation.data.is_regression() => "largest error first",
        Sort::Worst => "most confident mistake first",
        Sort::LeastSure => "least sure first",
    };
    let set = match (review.shows_training, live) {
        (true, _) => "training set, judged by held-out folds",
        _ if review.is_unlabelled => "new data with no labels",
        (false, Some(_)) => "test set",
        (false, None) => "a saved model's predictions",
    };
    let view = if review.shows_model_view { " · as the model sees it" } else { "" };
    let (now, before) = (review.metrics(evaluation), evaluation.uncorrected_score.or(evaluation.scores.test));
    let is_changed =
        !review.shows_training && (evaluation.uncorrected_score.is_some() || now != evaluation.test.metrics);
    let changed = before.zip(now.score()).filter(|_| is_changed).map_or(String::new(), |scores| {
        let [before, after] =
            <[f64; 2]>::from(scores).map(|score| wording::score(score, evaluation.data.is_regression()));
        format!(" · {before} before your changes, {after} after")
    });
    review.judging.is_none().then(|| format!("{set}, {order}{view}{changed}"))
}

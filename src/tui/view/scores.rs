//! The Dashboard's panels on the classes: the confusion matrix, and each one's recall and precision.

use perceptui::text::percent;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Padding, Paragraph, Widget};

use crate::tui::app::App;
use crate::tui::theme::Theme;
use crate::tui::widget::{Matrix, caption, fitting, pad, panel};
use crate::tui::worker::Evaluation;
use crate::wording::PRETRAINED_OFFER;

fn widget<'a>(app: &App, evaluation: &'a Evaluation) -> Option<Matrix<'a>> {
    let confusion = evaluation.assessment().1.metrics.confusion()?;
    Some(Matrix { confusion, classes: evaluation.data.classes(), cursor: None, theme: app.screen.theme })
}

/// With its frame and its captions.
pub fn matrix_width(app: &App, evaluation: &Evaluation) -> u16 {
    widget(app, evaluation).map_or(0, |matrix| (matrix.width() + 2).max(33))
}

pub fn matrix(app: &App, evaluation: &Evaluation, area: Rect, buffer: &mut Buffer) {
    let (theme, Some(matrix)) = (app.screen.theme, widget(app, evaluation).filter(|_| !area.is_empty()))
    else {
        return;
    };
    let mut offer = Line::default();
    if evaluation.data.overlooks_pretrained() {
        let words = [PRETRAINED_OFFER, "pretrained features (15 MB download)"].map(String::from);
        let words = fitting(&words, usize::from(area.width).saturating_sub(6));
        offer.extend([Span::styled("F ", theme.accent()), Span::styled(words, theme.muted())]);
    }
    let block = panel(theme, format!("Confusion, {}", evaluation.assessment().0))
        .title(
            caption(Line::styled(if area.width >= 32 { "predicted →" } else { "" }, theme.muted()))
                .right_aligned(),
        )
        .title_bottom(caption(offer));
    matrix.render(block.inner(area), buffer);
    block.render(area, buffer);
}

/// Zero if there are no classes.
pub fn each_class_height(evaluation: &Evaluation) -> u16 {
    match evaluation.data.classes().len() {
        0 => 0,
        classes => 3 + classes as u16,
    }
}

pub fn each_class(theme: Theme, evaluation: &Evaluation, area: Rect, buffer: &mut Buffer) {
    let ((set, assessment), data) = (evaluation.assessment(), &evaluation.data);
    let Some(confusion) = assessment.metrics.confusion().filter(|_| !area.is_empty()) else { return };
    let names = usize::from(area.width).saturating_sub(4 + 18).min(24);
    let line = |name: &str, [recall, precision]: [String; 2]| {
        format!("{}{recall:>7}{precision:>11}", pad(name, names))
    };
    let row = |(class, name): (usize, &String)| {
        Line::raw(line(
            name,
            [confusion.recall(class), confusion.precision(class)]
                .map(|share| share.map_or("–".into(), percent)),
        ))
    };
    let header = Line::styled(line("", ["recall", "precision"].map(String::from)), theme.muted());
    let lines: Vec<Line> = [header].into_iter().chain(data.classes().iter().enumerate().map(row)).collect();
    let auc = evaluation.test_auc.map_or(String::new(), |auc| format!("AUC {auc:.3}"));
    let block = panel(theme, format!("Each class, {set}")).title_bottom(caption(auc).right_aligned());
    Paragraph::new(lines).block(block.padding(Padding::horizontal(1))).render(area, buffer);
}

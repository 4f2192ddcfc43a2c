//! Threshold: the precision-recall curve of two classes, and the counts at the chosen point of it.

use perceptui::text::{exact, grouped, percent};
use perceptui::train::{ConfusionMatrix, Ranking};
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Padding, Paragraph, Widget};

use super::window::{say, wrap};
use crate::tui::app::{App, Experiment, geometry};
use crate::tui::theme::Theme;
use crate::tui::widget::{Canvas, Matrix, Range, axes, caption, clip, fitting, panel};

pub fn draw(app: &App, experiment: &Experiment, area: Rect, buffer: &mut Buffer) {
    let (theme, evaluation) = (app.screen.theme, &experiment.evaluation);
    let Some((ranking, set)) = evaluation.ranking.as_ref().filter(|(ranking, _)| ranking.totals().is_some())
    else {
        let text = "A threshold needs labelled samples of two classes, and a model that gives probabilities.";
        return say(text, theme.muted(), area, buffer);
    };
    let (threshold, classes) =
        (experiment.threshold.probability(evaluation), evaluation.data.schema.classes());
    let (confusion, [main, side]) = (ranking.confusion(threshold), geometry::dashboard(area));
    let (positive, width) = (ranking.positive as usize, usize::from(side.width) - 4);
    let titles =
        [format!("Precision by recall of {}, {set}", classes[positive]), "Precision by recall".into()];
    let title = fitting(&titles, usize::from(main.width) - 4);
    let now = confusion.recall(positive).zip(confusion.precision(positive));
    curve(theme, ranking, (title, now.map(Into::into)), main, buffer);

    let lines =
        figures(theme, ranking, &confusion, (&classes[positive], threshold), (width, side.height >= 26));
    let matrix_height = side.height.saturating_sub(lines.len() as u16 + 2).min(15);
    let [upper, lower] =
        side.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(matrix_height)]));
    let block = panel(
        theme,
        Line::from_iter([Span::raw("Threshold "), Span::styled(exact(threshold), theme.accent())]),
    );
    let inner = block
        .clone()
        .padding(Padding::horizontal(1))
        .inner(upper)
        .centered_vertically(Constraint::Length(lines.len() as u16));
    block.render(upper, buffer);
    Paragraph::new(lines).render(inner, buffer);
    let along = if side.width >= 38 { "predicted →" } else { "" };
    let block = panel(theme, format!("Confusion, {set}"))
        .title(caption(Line::styled(along, theme.muted())).right_aligned());
    Matrix { confusion: &confusion, classes, cursor: None, theme }.render(block.inner(lower), buffer);
    block.render(lower, buffer);
}

/// `now` is the recall and the precision at the threshold.
fn curve(
    theme: Theme,
    ranking: &Ranking,
    (title, now): (String, Option<[f64; 2]>),
    area: Rect,
    buffer: &mut Buffer,
) {
    let legend =
        [("─ the model", theme.right()), ("  ● threshold", theme.accent()), ("  ╌ guessing", theme.muted())];
    let legend: Line = legend.into_iter().map(|(text, style)| Span::styled(text, style)).collect();
    let block = panel(theme, title).title_bottom(caption(legend));
    let inner = axes(buffer, block.inner(area), [Range::shares(); 2], theme);
    block.render(area, buffer);
    let (mut canvas, mut previous) = (Canvas::new(inner), None);
    let guessing = ranking.prevalence().unwrap_or_default();
    canvas.segment([0.0, guessing], [1.0, guessing], theme.muted(), true);
    for point in ranking.precision_recall() {
        canvas.segment(previous.replace(point).unwrap_or([0.0, point[1]]), point, theme.right(), false);
    }
    canvas.render(buffer);
    if let Some((x, y)) = now.filter(|_| !inner.is_empty()).map(|[x, y]| canvas.locate(x, y)) {
        buffer.set_string(inner.x + (x / 2) as u16, inner.y + (y / 4) as u16, "●", theme.accent());
    }
}

fn figures(
    theme: Theme,
    ranking: &Ranking,
    confusion: &ConfusionMatrix,
    (class, threshold): (&str, f64),
    (width, is_roomy): (usize, bool),
) -> Vec<Line<'static>> {
    let (positive, class) = (ranking.positive as usize, clip(class, 20));
    let (track, found) = (width - 5, grouped(confusion.0[[positive, positive]]));
    let before = (threshold * track as f64).round() as usize;
    let slider = [
        Span::styled(format!("0 {}", "─".repeat(before)), theme.muted()),
        Span::styled("●", theme.accent()),
        Span::styled(format!("{} 1", "─".repeat(track - before)), theme.muted()),
    ];
    let figure = |name: &str, value: Option<String>, remark: String| {
        let value = Span::raw(format!("{:>6} ", value.unwrap_or("–".into())));
        let remark = if 17 + remark.len() <= width { remark } else { String::new() };
        Line::from_iter([
            Span::styled(format!("{name:<10}"), theme.muted()),
            value,
            Span::styled(remark, theme.muted()),
        ])
    };
    let of = |whole: usize| format!("{found} of {}", grouped(whole));
    let mut lines = vec![Line::from_iter(slider)];
    lines.extend(wrap(
        &format!("Predict {class} when its probability is {} or more.", exact(threshold)),
        width,
        Style::new(),
    ));
    lines.extend(is_roomy.then(Line::default));
    lines.extend([
        figure("recall", confusion.recall(positive).map(percent), of(confusion.support(positive))),
        figure(
            "precision",
            confusion.precision(positive).map(percent),
            of(confusion.0.column(positive).sum() as usize),
        ),
        figure("accuracy", confusion.accuracy().map(percent), String::new()),
    ]);
    let areas = ranking.auc().zip(ranking.average_precision());
    let areas = areas.map(|(auc, average)| {
        ["average", "avg."].map(|word| format!("AUC {auc:.3}, {word} precision {average:.3}"))
    });
    lines.extend(areas.map(|texts| Line::styled(fitting(&texts, width), theme.muted())));
    if is_roomy {
        let meaning = format!(
            "Recall is how much of {class} is found. Precision is how often predicting {class} is right. A lower threshold finds more, with more false alarms."
        );
        lines.push(Line::default());
        lines.extend(wrap(&meaning, width, theme.muted()));
    }
    lines
}

//! The Dashboard's panel of the run's figures.

use perceptui::dataset::Dataset;
use perceptui::text::{counted, exact, grouped, percent};
use perceptui::train::{Hyperparameter, Metrics, ModelKind, Settings};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::tui::app::Live;
use crate::tui::theme::Theme;
use crate::tui::widget::{clip, fitting, gauge};
use crate::tui::worker::{Evaluation, Pace};
use crate::wording;

/// The settings that are not shown on their own, in a few words.
fn recipe(settings: &Settings, l2: f64) -> String {
    if settings.model == ModelKind::Perceptron {
        return format!("Rosenblatt's rule, {}", if settings.shuffle { "shuffled" } else { "in order" });
    }
    let members = if settings.ensemble > 1 { format!("{} × ", settings.ensemble) } else { String::new() };
    let parts = [
        (settings.model == ModelKind::Cnn).then(|| format!("conv {}", settings.conv)),
        (settings.model == ModelKind::Mlp)
            .then(|| format!("{members}{} {}", settings.hidden, settings.activation)),
        (l2 > 0.0).then(|| format!("L2 {}", exact(l2))),
        Some(format!("{} · batch {}", settings.optimizer, settings.batch)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// What the model predicts, as the title of the figures.
pub fn title(data: &Dataset, width: usize) -> String {
    let subject = match (data.label_name().filter(|_| !data.spec.is_generated()), data.schema.classes()) {
        (Some(label), _) => vec![label.to_owned()],
        (_, [one, other]) => vec![format!("{one} or {other}"), "2 classes".into()],
        (_, classes) => vec![counted(classes.len(), "class")],
    };
    fitting(&subject.iter().map(|subject| format!("Predicting {subject}")).collect::<Vec<_>>(), width)
}

/// The scores of each set and of guessing, two to a line, under a heading.
fn scores(
    theme: Theme,
    evaluation: &Evaluation,
    (is_validated, kept): (bool, Option<u64>),
    width: usize,
) -> Vec<Line<'static>> {
    let (scores, is_regression) = (evaluation.scores, evaluation.data.is_regression());
    let text = |score: Option<f64>| score.map_or("–".into(), |score| wording::score(score, is_regression));

    let baseline = match &evaluation.assessment().1.metrics {
        Metrics::Classes(all) => all.baseline().map(|(_, accuracy)| accuracy),
        Metrics::Values(sums) => sums.baseline_rmse(),
    };
    let all = [
        Some((
            "train",
            format!("{}{}", if evaluation.is_exact { "" } else { "~" }, text(Some(scores.train))),
            theme.train(),
        )),
        is_validated.then(|| {
            (if width < 30 { "valid." } else { "validation" }, text(scores.validation), theme.test())
        }),
        scores.test.map(|_| {
            ("test", text(scores.test), if is_validated { Style::new().bold() } else { theme.test() })
        }),
        Some(("baseline", text(baseline), Style::new())),
    ];
    let all: Vec<_> = all.into_iter().flatten().collect();
    let names =
        [0, 1].map(|side| all.iter().skip(side).step_by(2).map(|score| score.0.len()).max().unwrap_or(0));
    let figure = (width.saturating_sub(names[0] + names[1] + 3) / 2).min(10);
    let pair = |(side, (name, score, style)): (usize, &(&str, String, Style))| {
        [
            Span::styled(format!("{name:<0$} ", names[side]), theme.muted()),
            Span::styled(format!("{score:<figure$} "), *style),
        ]
    };
    let name = if is_regression { "RMSE" } else { "Accuracy" };
    let heading = match (kept, evaluation.network.threshold) {
        (_, Some(threshold)) => format!("{name} at threshold {}", exact(threshold.probability)),
        (Some(iteration), _) => format!("{name} after iteration {iteration}"),
        _ => format!("{name} now"),
    };
    let lines = all.chunks(2).map(|scores| scores.iter().enumerate().flat_map(pair).collect());
    [Line::raw(heading)].into_iter().chain(lines).collect()
}

/// The recall of a rare class, which the accuracy can hide.
fn rare_recall(theme: Theme, evaluation: &Evaluation, width: usize) -> Option<Line<'static>> {
    let confusion = evaluation.assessment().1.metrics.confusion()?;
    let class = confusion.rare_class()?;
    let (recall, name) =
        (confusion.recall(class)?, clip(&evaluation.data.classes()[class], width.saturating_sub(19)));
    let count =
        format!(" ({} of {})", grouped(confusion.0[[class, class]]), grouped(confusion.support(class)));
    let mut line = Line::from_iter([
        Span::styled(format!("recall of \"{name}\" "), theme.muted()),
        Span::styled(percent(recall), if recall < 0.7 { theme.notice() } else { Style::new() }),
    ]);
    line.extend((line.width() + count.len() <= width).then(|| Span::styled(count, theme.muted())));
    Some(line)
}

/// If it `is_cramped`, only the lines that are most needed.
pub fn lines(
    theme: Theme,
    evaluation: &Evaluation,
    Live { snapshot, controls, .. }: &Live,
    room: (usize, bool),
) -> Vec<Line<'static>> {
    let (run, (width, is_cramped)) = (snapshot.run(), room);
    let (state, label) = (&run.state, |text: &'static str| Span::styled(text, theme.muted()));
    let iteration = snapshot.cursor.map_or(state.position.shown(), |cursor| cursor.iteration);
    let elapsed =
        snapshot.cursor.map_or(state.position.elapsed(run.samples), |cursor| cursor.iteration as f64);
    // The bar keeps its length as the count gains digits.
    let count = format!(
        "{:<1$} ",
        format!("{iteration}/{}", controls.iterations),
        2 * controls.iterations.to_string().len() + 1
    );
    let bar = gauge(theme, elapsed / controls.iterations as f64, width.saturating_sub(10 + count.len()));
    let mut rate = Line::from_iter([label("rate "), Span::raw(exact(controls.rate))]);
    if controls.pace != Pace::USUAL {
        rate.extend([label("   speed "), Span::raw(controls.pace.to_string())]);
    }
    let room = width.saturating_sub(rate.width() + 3);
    let recipe = recipe(&state.settings, state.current(Hyperparameter::L2));
    let is_beside = is_cramped || recipe.chars().count() <= room;
    rate.extend(is_beside.then(|| Span::styled(format!(" · {}", clip(&recipe, room)), theme.muted())));
    let mut lines = vec![[label("iteration "), Span::raw(count)].into_iter().chain(bar).collect(), rate];
    lines.extend((!is_beside).then(|| Line::styled(clip(&recipe, width), theme.muted())));
    let kept = state.kept_iteration().filter(|_| snapshot.cursor.is_none());
    lines.extend(
        scores(theme, evaluation, (state.settings.is_validated(), kept), width)
            .into_iter()
            .skip(is_cramped.into()),
    );
    lines.extend(rare_recall(theme, evaluation, width));

    lines
}

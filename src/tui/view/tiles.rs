//! Review's pictures, each in a tile with its labels.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{BorderType, Widget};
use unicode_width::UnicodeWidthStr;

use super::window::say;
use crate::tui::Images;
use crate::tui::app::{App, Entry, Experiment, HeatState, ImageState};
use crate::tui::terminal::Placement;
use crate::tui::theme::{Theme, heat_colour};
use crate::tui::widget::{caption, clip, panel, picture};
use crate::wording;

/// The sign for right, wrong or not known, and its colour.
pub fn sign(entry: &Entry, theme: Theme) -> (char, Style) {
    match entry.label {
        Some(_) if entry.error().is_some() => (' ', Style::new()),
        Some(_) if !entry.is_wrong() => ('✓', theme.right()),
        Some(_) => ('✗', theme.wrong()),
        None => (' ', Style::new()),
    }
}

/// How sure the model is of a class, or how far off it is with an amount.
pub fn detail(entry: &Entry, Experiment { review, evaluation, .. }: &Experiment) -> String {
    let signed = |error| wording::signed(error, wording::amount);
    entry.error().map_or_else(|| wording::confidence(review.loss(evaluation), entry.prediction), signed)
}

/// The true label, or why there is none.
pub fn truth(entry: &Entry, experiment: &Experiment) -> String {
    let data = &experiment.evaluation.data;
    // The user may have made a class that the data lacks.
    let name = |label| {
        if data.is_regression() { data.brief(label) } else { experiment.review.edits.names.exact(label) }
    };
    match (entry.label, data.original_targets().get(entry.sample)) {
        (Some(label), Some(given)) if label != given => format!("{} (was {})", name(label), name(given)),
        (Some(label), _) => name(label),
        (None, Some(given)) => format!("{} (excluded)", name(given)),
        (None, None) => "not labelled".into(),
    }
}

pub fn labels(entry: &Entry, experiment: &Experiment, theme: Theme, width: usize) -> [Line<'static>; 2] {
    let (evaluation, (sign, style)) = (&experiment.evaluation, sign(entry, theme));
    let (detail_text, class) = (detail(entry, experiment), &evaluation.data.brief(entry.prediction.label));
    let detail_text = if entry.error().is_some() { format!("(error {detail_text})") } else { detail_text };
    // Where there is no room for both, a margin goes down to the second line.
    let is_below = class.width().min(8) + detail_text.len() + 13 > width;
    let (first, second) = if is_below {
        (String::new(), format!(" {detail_text}"))
    } else {
        (format!(" {detail_text}"), String::new())
    };
    let predicted = clip(class, width.saturating_sub(12 + first.len()));
    let is_known = entry.label.is_some() || evaluation.data.original_targets().get(entry.sample).is_some();
    let truth = clip(&truth(entry, experiment), width.saturating_sub(7 + second.len()));
    let truth = Span::styled(
        truth,
        if entry.is_edited {
            theme.notice()
        } else if is_known {
            Style::new()
        } else {
            theme.muted()
        },
    );
    let muted = |text: String| Span::styled(text, theme.muted());
    [
        Line::from_iter([
            Span::styled(format!("{sign} "), style),
            muted("predicted ".into()),
            Span::styled(predicted, style),
            muted(first),
        ]),
        Line::from_iter([muted(if is_known { "  true " } else { "  " }.into()), truth, muted(second)]),
    ]
}

/// What the heat map's colours mean, or why there are none.
fn heat_legend(state: &HeatState, class: &str, theme: Theme, width: usize) -> Line<'static> {
    let (class, mut scale) = (clip(class, 20), Vec::new());
    let words = match state {
        HeatState::Coming => "working out the heat map…".into(),
        HeatState::Blank => format!("no single part supports {class}"),
        HeatState::Failed(why) => format!("no heat map: {why}"),
        HeatState::Ready(_) if theme.has_blocks() => {
            scale.extend(
                (1..=8_u8).map(|step| Span::styled("█", Color::from(heat_colour(f32::from(step) / 8.0)))),
            );
            format!(" the brightest parts most support {class}")
        }
        HeatState::Ready(_) => format!("the brightest parts most support {class}"),
    };
    let words = clip(&words, width.saturating_sub(scale.len() + 4));
    scale.into_iter().chain([Span::raw(words)]).collect()
}

pub fn draw(
    app: &App,
    experiment: &Experiment,
    entries: &[Entry],
    places: &[Rect],
    cursor: usize,
    buffer: &mut Buffer,
) -> Vec<Placement> {
    let (screen, data, review) = (&app.screen, &experiment.evaluation.data, &experiment.review);
    let theme = screen.theme;
    let heat = review.heat_subject(&experiment.evaluation).map(|subject| review.heat.state(subject));
    let mut shown = Vec::new();
    for (place, (entry, &area)) in entries.iter().zip(places).enumerate() {
        let path = data.samples.path(entry.sample).filter(|_| review.is_enlarged);
        let name = path.map_or_else(|| data.samples.name(entry.sample), |path| path.display().to_string());
        let mut block = panel(theme, clip(&name, usize::from(area.width).saturating_sub(4)));
        if place == cursor && !review.is_enlarged {
            block = block.border_type(BorderType::Thick).border_style(theme.accent());
        }
        if let Some(state) = heat {
            let class = data.brief(entry.prediction.label);
            block =
                block.title_bottom(caption(heat_legend(state, &class, theme, area.width.into())).centered());
        } else if review.is_enlarged {
            let offer = [Span::styled("H ", theme.accent()), Span::styled("heat map", theme.muted())];
            block = block.title_bottom(caption(Line::from_iter(offer)).centered());
        }
        let [frame, words] =
            block.inner(area).layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(2)]));
        block.render(area, buffer);
        let labels = Text::from_iter(labels(entry, experiment, theme, usize::from(words.width)));
        let indent = if review.is_enlarged {
            words.width.saturating_sub(labels.width() as u16) / 2
        } else {
            u16::from(words.width >= 28)
        };
        labels.render(Rect { x: words.x + indent, width: words.width - indent, ..words }, buffer);

        let image = match heat {
            Some(HeatState::Ready(picture)) => ImageState::Ready(picture.clone()),
            _ => app.gallery.image(data, entry.sample, review.is_enlarged, review.shows_model_view),
        };
        shown.push((image, frame));
    }
    pictures(app, if review.is_enlarged { screen.images } else { screen.grid_images }, shown, buffer)
}

/// Draws each picture in its frame as text, or returns it to be printed as real graphics.
pub fn pictures(
    app: &App,
    images: Images,
    shown: Vec<(ImageState, Rect)>,
    buffer: &mut Buffer,
) -> Vec<Placement> {
    let (screen, theme) = (&app.screen, app.screen.theme);
    // Real pictures would show through anything drawn over them.
    let images = if images.is_graphic() && (app.popup.is_some() || app.is_waiting()) {
        Images::as_text(theme)
    } else {
        images
    };
    let (mut placements, mut is_complete) = (Vec::new(), true);
    for (image, frame) in shown {
        match image {
            ImageState::Ready(picture) => {
                let area = picture::fit(frame, picture.dimensions(), screen.cell);
                match images {
                    Images::Blocks => picture::blocks(&picture, area, buffer),
                    Images::Ascii => picture::ramp(&picture, area, buffer, theme),
                    _ => placements.extend((!area.is_empty()).then_some(Placement { area, picture, images })),
                }
            }
            ImageState::Coming => is_complete = false,
            ImageState::Failed(why) => say(&why, theme.muted(), frame, buffer),
        }
    }
    // A page is printed once, when all of it is there.
    if is_complete { placements } else { Vec::new() }
}

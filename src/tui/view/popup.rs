//! What lies over the view: prompts, the form, notices and progress.

use indicatif::HumanDuration;
use perceptui::data::Stage;
use perceptui::data::picture::mobilenet::OFFER;
use perceptui::text::printable;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Padding, Paragraph, Widget};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::help;
use crate::tui::app::{self, App, Form, Popup, Prompt};
use crate::tui::theme::Theme;
use crate::tui::widget::{caption, clip, gauge, pad, panel};

const WIDTH: usize = 72;
const MOST_CHOICES: usize = 12;

pub fn draw(app: &App, body: Rect, buffer: &mut Buffer) {
    let (theme, width) = (app.screen.theme, WIDTH.min(usize::from(body.width) - 4));
    if let Some(loading) = app.loading.iter().find(|loading| !loading.request.is_demo) {
        progress(app, loading.stage().as_ref(), "esc cancels", body, buffer);
    }
    let sentences = |all: &[String]| all.iter().flat_map(|text| wrap(text, width, Style::new())).collect();
    match &app.popup {
        None => {}
        Some(Popup::Help { scroll }) => help::draw(theme, *scroll, body, buffer),
        Some(Popup::Notice { title, lines }) => {
            window(theme, [title, ""], width, sentences(lines), body, buffer);
        }
        Some(Popup::Replace(path)) => {
            let lines = sentences(&[format!("{} holds a model already. Replace it?", path.display())]);
            window(
                theme,
                ["Write the model", "y replaces it · any other key keeps it"],
                width,
                lines,
                body,
                buffer,
            );
        }
        Some(Popup::Prompt(prompt)) => self::prompt(theme, prompt, body, buffer),
        Some(Popup::Form(form)) => self::form(theme, form, body, buffer),
    }
}

/// A box in the middle of `body`, with a title above and a hint below.
pub fn window(
    theme: Theme,
    [title, hint]: [&str; 2],
    width: usize,
    lines: Vec<Line>,
    body: Rect,
    buffer: &mut Buffer,
) {
    let area =
        body.centered(Constraint::Length(width as u16 + 4), Constraint::Length(lines.len() as u16 + 2));
    // A wide character that began just outside would cover the border.
    for row in (area.top()..area.bottom()).filter(|_| area.x > body.x) {
        let neighbour = &mut buffer[(area.x - 1, row)];
        if neighbour.symbol().width() > 1 {
            neighbour.set_char(' ');
        }
    }
    Clear.render(area, buffer);
    let hint = caption(Line::styled(clip(hint, width), theme.muted()));
    let block = panel(theme, clip(title, width))
        .border_style(theme.accent())
        .title_bottom(hint)
        .padding(Padding::horizontal(1));
    Paragraph::new(lines).block(block).render(area, buffer);
}

fn wrap(text: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    textwrap::wrap(&printable(text), width)
        .into_iter()
        .map(|line| Line::styled(line.into_owned(), style))
        .collect()
}

pub fn progress(app: &App, stage: Option<&Stage>, hint: &str, body: Rect, buffer: &mut Buffer) {
    let (theme, width) = (app.screen.theme, WIDTH.min(usize::from(body.width) - 4));
    let left = stage
        .and_then(Stage::time_left)
        .map_or(String::new(), |left| format!("{} left", HumanDuration(left)));
    let share = stage.map_or(0.0, Stage::share);
    let figures = Span::styled(format!(" {:>3.0}%  {left}", 100.0 * share), theme.muted());
    let mut lines = vec![gauge(theme, share, width - 23).into_iter().chain([figures]).collect()];
    if stage.is_some_and(|stage| stage.is_raw_photos) {
        lines.extend(wrap(&format!("then F: {OFFER}"), width, theme.muted()));
    }
    window(theme, [stage.map_or("Loading", |stage| &stage.title), hint], width, lines, body, buffer);
}

/// The text with its cursor, scrolled so that the cursor shows.
fn typed(line: &app::Line, width: usize, theme: Theme) -> Vec<Span<'static>> {
    let text: Vec<char> = printable(line.input.value()).chars().chain([' ']).collect();
    if line.is_fresh && text.len() > 1 {
        return vec![Span::styled(clip(line.input.value(), width), theme.selected())];
    }
    let (before, rest) = text.split_at(line.input.cursor().min(text.len() - 1));
    let mut used = 2;
    let hidden = before.iter().rposition(|character| {
        used += character.width().unwrap_or(0);
        used > width
    });
    let before: String = before[hidden.map_or(0, |last| last + 1)..].iter().collect();
    let after = clip(&rest[1..].iter().collect::<String>(), width.saturating_sub(before.width() + 1));
    vec![Span::raw(before), Span::styled(rest[0].to_string(), theme.selected()), Span::raw(after)]
}

fn prompt(theme: Theme, prompt: &Prompt, body: Rect, buffer: &mut Buffer) {
    let width = WIDTH.min(usize::from(body.width) - 4);
    let mut lines = vec![
        [Span::styled("› ", theme.accent())]
            .into_iter()
            .chain(typed(&prompt.line, width - 2, theme))
            .collect(),
    ];
    lines.extend(prompt.error.iter().flat_map(|error| wrap(error, width, theme.wrong())));
    let room = MOST_CHOICES.min(usize::from(body.height).saturating_sub(2 + lines.len()));
    let top = (prompt.selected.unwrap_or(0) + 1).saturating_sub(room);
    let shown = prompt.matches.iter().enumerate().skip(top).take(room);
    let names = shown.clone().map(|(_, (name, _))| name.width()).max().unwrap_or(0).min(width - 2);
    for (place, (name, remark)) in shown {
        let remark = pad(&format!("  {remark}"), width - 2 - names);
        let styles = if prompt.selected == Some(place) {
            [theme.selected(); 2]
        } else {
            [Style::new(), theme.muted()]
        };
        lines.push(Line::from_iter([
            Span::styled(format!("  {}", pad(name, names)), styles[0]),
            Span::styled(remark, styles[1]),
        ]));
    }
    window(theme, [&prompt.title, &prompt.hint], width, lines, body, buffer);
}

fn form(theme: Theme, form: &Form, body: Rect, buffer: &mut Buffer) {
    const LABELS: usize = 19;
    const WIDTH: usize = 54;
    let error: Vec<Line> = form.error.iter().flat_map(|error| wrap(error, WIDTH, theme.wrong())).collect();
    let room = usize::from(body.height).saturating_sub(2 + error.len()).max(1);
    let mut lines = Vec::new();
    for (place, field) in form.fields().enumerate().skip((form.selected + 1).saturating_sub(room)).take(room)
    {
        if place == form.selected {
            let label = Span::styled(pad(&format!("› {}", field.label), LABELS), theme.accent());
            lines.push([label].into_iter().chain(typed(&field.line, WIDTH - LABELS, theme)).collect());
            lines.extend(error.clone());
        } else {
            let label = Span::styled(pad(&format!("  {}", field.label), LABELS), theme.muted());
            lines.push(Line::from_iter([label, Span::raw(clip(field.line.text(), WIDTH - LABELS))]));
        }
    }
    let options = form.fields().nth(form.selected).map_or(String::new(), |field| field.options.join(" · "));
    let title =
        if form.fields().count() > room.max(form.selected + 1) { "Settings (↓ more)" } else { "Settings" };
    window(theme, [title, &options], WIDTH, lines, body, buffer);
}

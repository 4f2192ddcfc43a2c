//! What lies over the view: prompts, the form, notices and progress.

use perceptui::text::printable;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::help;
use super::window::{progress, text_width, window, wrap};
use crate::tui::app::{self, App, Form, Popup, Prompt, geometry};
use crate::tui::theme::Theme;
use crate::tui::widget::{clip, pad};

const MOST_CHOICES: usize = 12;

pub fn draw(app: &App, body: Rect, buffer: &mut Buffer) {
    let (theme, width) = (app.screen.theme, text_width(body));
    if let Some(loading) = app.loader.awaited() {
        let hint = match app.loader.awaited_features(app.shown()) {
            Some(features) => format!("esc cancels · F goes on to {}", features.next()),
            None => "esc cancels".into(),
        };
        progress(theme, loading.stage().as_ref(), &hint, body, buffer);
    }
    let sentences = |all: &[String]| all.iter().flat_map(|text| wrap(text, width, Style::new())).collect();
    match &app.popup {
        None => {}
        Some(Popup::Help { scroll }) => help::draw(theme, *scroll, body, buffer),
        Some(Popup::Notice { title, lines, scroll }) => {
            let lines: Vec<Line> = sentences(&lines[*scroll..]);
            let more = if lines.len() + 2 > body.height.into() { "↓ more" } else { "" };
            window(theme, [title, more], width, lines, body, buffer);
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
    let width = text_width(body);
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

/// At the side, where it leaves the plot in view.
fn form(theme: Theme, form: &Form, body: Rect, buffer: &mut Buffer) {
    const LABELS: usize = 19;
    let side = geometry::dashboard(body)[1];
    let width = usize::from(side.width) - 4;
    let options = form.fields().nth(form.selected).map_or(String::new(), |field| field.options.join(" · "));
    let remark = form
        .error
        .as_ref()
        .map_or_else(|| wrap(&options, width, theme.muted()), |error| wrap(error, width, theme.wrong()));
    let room = usize::from(side.height).saturating_sub(3 + remark.len().max(2)).max(1);
    let mut lines = Vec::new();
    for (place, field) in form.fields().enumerate().skip((form.selected + 1).saturating_sub(room)).take(room)
    {
        if place == form.selected {
            let label = Span::styled(pad(&format!("› {}", field.label), LABELS), theme.accent());
            lines.push([label].into_iter().chain(typed(&field.line, width - LABELS, theme)).collect());
        } else {
            let label = Span::styled(pad(&format!("  {}", field.label), LABELS), theme.muted());
            lines.push(Line::from_iter([label, Span::raw(clip(field.line.text(), width - LABELS))]));
        }
    }
    lines.extend([Line::default()].into_iter().chain(remark));
    lines.resize(usize::from(side.height) - 2, Line::default());
    let title =
        if form.fields().count() > room.max(form.selected + 1) { "Settings (↓ more)" } else { "Settings" };
    window(theme, [title, ""], width, lines, side, buffer);
}

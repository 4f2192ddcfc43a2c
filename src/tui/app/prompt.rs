//! A question with a line to type in, and perhaps a list to choose from.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use perceptui::data::{Builtin, Dataset};
use perceptui::error::LabelCandidate;
use perceptui::text::counted;
use strum::VariantArray;
use tui_input::{Input, InputRequest};

use super::{Entry, Projection};
use crate::tui::RunRequest;

const MOST_COMPLETIONS: usize = 500;

/// A line of text. What it starts with is replaced by the first character typed.
#[derive(Clone, Default)]
pub struct Line {
    pub input: Input,
    pub is_fresh: bool,
}

impl Line {
    pub fn holding(text: impl Into<String>) -> Self {
        Self { input: Input::new(text.into()), is_fresh: true }
    }

    pub fn text(&self) -> &str {
        self.input.value().trim()
    }

    /// Returns whether the text changed.
    pub fn edit(&mut self, key: KeyEvent) -> bool {
        let request = match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char('u'), true) => InputRequest::DeleteLine,
            (KeyCode::Char('w'), true) => InputRequest::DeletePrevWord,
            (KeyCode::Char('a'), true) | (KeyCode::Home, _) => InputRequest::GoToStart,
            (KeyCode::Char('e'), true) | (KeyCode::End, _) => InputRequest::GoToEnd,
            (KeyCode::Char(character), false) => InputRequest::InsertChar(character),
            (KeyCode::Backspace, _) => InputRequest::DeletePrevChar,
            (KeyCode::Delete, _) => InputRequest::DeleteNextChar,
            (KeyCode::Left, _) => InputRequest::GoToPrevChar,
            (KeyCode::Right, _) => InputRequest::GoToNextChar,
            _ => return false,
        };
        if std::mem::take(&mut self.is_fresh) && matches!(request, InputRequest::InsertChar(_)) {
            self.input.reset();
        }
        self.input.handle(request).is_some_and(|changed| changed.value)
    }
}

pub(super) enum Purpose {
    OpenData,
    LabelColumn(Box<RunRequest>),
    Class { sample: u32 },
    GoTo,
    Write,
    Probe,
}

pub struct Prompt {
    pub title: String,
    pub hint: String,
    pub line: Line,
    /// Each choice that fits what has been typed, with a few words on it.
    pub matches: Vec<(String, String)>,
    pub selected: Option<usize>,
    pub error: Option<String>,
    pub(super) purpose: Purpose,
    choices: Vec<(String, String)>,
}

/// A typed path, with `~` for the home directory.
pub(super) fn path_of(text: &str) -> PathBuf {
    match (
        text.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')),
        std::env::home_dir(),
    ) {
        (Some(rest), Some(home)) => home.join(rest.trim_start_matches('/')),
        _ => text.into(),
    }
}

impl Prompt {
    fn new(
        purpose: Purpose,
        title: impl Into<String>,
        hint: impl Into<String>,
        choices: Vec<(String, String)>,
    ) -> Self {
        let (title, hint, selected) = (title.into(), hint.into(), (!choices.is_empty()).then_some(0));
        Self {
            title,
            hint,
            line: Line::default(),
            matches: choices.clone(),
            selected,
            error: None,
            purpose,
            choices,
        }
    }

    pub fn data() -> Self {
        let describe = |each: &Builtin| {
            (
                each.to_string(),
                format!("{} · {}", each.about(), each.availability()).replace(" · built in", ""),
            )
        };
        Self::new(
            Purpose::OpenData,
            "Open data",
            "a name or a path · tab completes",
            Builtin::VARIANTS.iter().map(describe).collect(),
        )
    }

    pub fn label_column(request: RunRequest, candidates: &[LabelCandidate]) -> Self {
        let choices =
            candidates.iter().map(|each| (each.column.clone(), counted(each.values, "value"))).collect();
        let title = format!("Which column of {} is the label?", request.spec.source.title());
        Self::new(
            Purpose::LabelColumn(Box::new(request)),
            title,
            "choose one, or type any column's name",
            choices,
        )
    }

    pub fn class(data: &Dataset, entry: &Entry) -> Self {
        let remark = |class| {
            if class == entry.prediction.class {
                "predicted"
            } else if Some(class) == entry.label {
                "now"
            } else {
                ""
            }
        };
        let choices = data
            .classes
            .iter()
            .zip(0..)
            .map(|(name, class)| (name.clone(), remark(class).to_owned()))
            .collect();
        let title = format!("Label of {}", data.samples.name(entry.sample));
        let prompt = Self::new(
            Purpose::Class { sample: entry.sample },
            title,
            "choose a class, or type its start",
            choices,
        );
        Self { selected: Some(entry.prediction.class as usize), ..prompt }
    }

    pub fn go_to() -> Self {
        Self::new(Purpose::GoTo, "Go to", "a sample's number, or part of its name", Vec::new())
    }

    pub fn write(suggestion: String) -> Self {
        Self {
            line: Line::holding(suggestion),
            ..Self::new(Purpose::Write, "Write the model to", "a file name", Vec::new())
        }
    }

    pub fn probe(projection: &Projection) -> Self {
        let [x, y] = projection.axes().map(|column| &column.name);
        Self::new(Purpose::Probe, "Probe", format!("two numbers: {x}, then {y}"), Vec::new())
    }

    /// The selected choice, or else what was typed.
    pub(super) fn answer(&self) -> &str {
        self.selected.map_or(self.line.text(), |place| &self.matches[place].0)
    }

    pub(super) fn edit(&mut self, key: KeyEvent) {
        let count = self.matches.len();
        self.error = None;
        match key.code {
            KeyCode::Down if count > 0 => {
                self.selected = Some(self.selected.map_or(0, |place| (place + 1) % count));
            }
            KeyCode::Up if count > 0 => {
                self.selected = Some((self.selected.unwrap_or(0) + count - 1) % count);
            }
            KeyCode::Tab if count > 0 => {
                // The choice itself if there is one, else as much as all the matches share.
                let (first, names) =
                    (&self.matches[self.selected.unwrap_or(0)].0, self.matches.iter().map(|(name, _)| name));
                let is_shared = |&end: &usize| {
                    self.selected.is_some() || names.clone().all(|name| name.starts_with(&first[..end]))
                };
                let end = (0..=first.len())
                    .rev()
                    .filter(|&end| first.is_char_boundary(end))
                    .find(is_shared)
                    .unwrap_or(0);
                if end >= self.line.text().len() {
                    self.line = Line { is_fresh: false, ..Line::holding(&first[..end]) };
                    self.search();
                }
            }
            _ if self.line.edit(key) => self.search(),
            _ => {}
        }
    }

    fn search(&mut self) {
        let typed = self.line.text().to_lowercase();
        self.matches = self
            .choices
            .iter()
            .filter(|(name, _)| name.to_lowercase().starts_with(&typed))
            .cloned()
            .collect();
        let exact = self.matches.iter().position(|(name, _)| name.to_lowercase() == typed);
        self.selected = exact.or((!self.matches.is_empty()).then_some(0));
        if matches!(self.purpose, Purpose::OpenData) && !typed.is_empty() {
            let paths = completions(self.line.text());
            // A path that exists wins, and Enter must not open some other that merely starts alike.
            if !paths.is_empty() || path_of(self.line.text()).exists() {
                self.selected = None;
            }
            self.matches.extend(paths);
        }
    }
}

fn completions(typed: &str) -> Vec<(String, String)> {
    let (folder, start) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let entries = std::fs::read_dir(path_of(if folder.is_empty() { "." } else { folder }))
        .into_iter()
        .flatten()
        .flatten();
    let complete = |entry: std::fs::DirEntry| {
        let name =
            entry.file_name().into_string().ok().filter(|name| {
                name.starts_with(start) && (start.starts_with('.') || !name.starts_with('.'))
            })?;
        Some((format!("{folder}{name}{}", if entry.path().is_dir() { "/" } else { "" }), String::new()))
    };
    let mut found: Vec<_> = entries.filter_map(complete).take(MOST_COMPLETIONS).collect();
    found.sort();
    found
}

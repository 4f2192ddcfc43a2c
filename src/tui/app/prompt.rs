//! A question with a line to type in, and perhaps a list to choose from.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent};
use perceptui::dataset::{DataSpec, Dataset};
use perceptui::error::LabelCandidate;
use perceptui::model::Label;
use perceptui::note::SampleKind;
use perceptui::read::{Builtin, Source};
use perceptui::store::ModelFile;
use perceptui::train::Overrides;
use strum::VariantArray;

use super::{Entry, Line, Projection};
use crate::tui::RunRequest;
use crate::tui::event::Edit;
use crate::wording;

const MOST_COMPLETIONS: usize = 500;

/// What the user has said in a popup.
pub enum Answer {
    Load(Box<RunRequest>),
    Settings(Box<(Overrides, DataSpec)>),
    /// A sample, and its class or amount. The class may be a new one.
    Label(u32, String),
    /// A place in the set that Review shows.
    GoTo(usize),
    Write(PathBuf),
    /// This file is not to be replaced.
    Keep(PathBuf),
    Probe([f64; 2]),
}

enum Purpose {
    OpenData,
    LabelColumn(Box<RunRequest>),
    Label { sample: u32 },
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
    purpose: Purpose,
    choices: Vec<(String, String)>,
}

/// A typed path, with `~` for the home directory.
fn path_of(text: &str) -> PathBuf {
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
        let choices = candidates.iter().map(|each| (each.column.clone(), wording::candidate(each))).collect();
        let title = format!("Which column of {} is the label?", request.spec.source.title());
        Self::new(
            Purpose::LabelColumn(Box::new(request)),
            title,
            "choose one, or type any column's name",
            choices,
        )
    }

    pub fn label(data: &Dataset, classes: &[String], entry: &Entry) -> Self {
        let remark = |class| match Label::Class(class) {
            class if Some(class) == entry.label => "now",
            class if class == entry.prediction.label => "predicted",
            _ => "",
        };
        let choices =
            classes.iter().zip(0..).map(|(name, class)| (name.clone(), remark(class).to_owned())).collect();
        let title = format!("Label of {}", data.samples.name(entry.sample));
        let hint = if data.is_regression() { "a number" } else { "choose a class, or type a new one" };
        // Enter alone must not overwrite a label with the prediction.
        let selected = entry.label.unwrap_or(entry.prediction.label).class().map(|class| class as usize);
        Self { selected, ..Self::new(Purpose::Label { sample: entry.sample }, title, hint, choices) }
    }

    pub fn go_to(data: &Dataset) -> Self {
        let hint = match data.kind() {
            SampleKind::Row => "the row's line in the file",
            SampleKind::Picture => "the picture's name, or a part of it",
        };
        Self::new(Purpose::GoTo, "Go to", hint, Vec::new())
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

    /// What the selected choice, or else the typed text, comes to. The error is shown in the prompt.
    pub(super) fn answer(&self, reviewed: Option<(&Dataset, bool)>) -> Result<Answer, String> {
        let text = self.selected.map_or(self.line.text(), |place| &self.matches[place].0);
        if text.is_empty() {
            return Err("Type something, or press esc to go back.".into());
        }
        Ok(match (&self.purpose, reviewed) {
            (Purpose::OpenData, _) => {
                let source = Source::named(&path_of(text)).ok().filter(|source| *source != Source::Stdin);
                let mut spec = DataSpec::of(source.ok_or("There is no such built-in, file or folder.")?);
                spec.pictures.is_auto = true;
                Answer::Load(Box::new(RunRequest { spec, ..RunRequest::default() }))
            }
            (Purpose::LabelColumn(request), _) => {
                let mut request = request.clone();
                request.spec.columns.label = Some(text.to_owned());
                Answer::Load(request)
            }
            (Purpose::Write, _) => {
                ModelFile::check_destination(&path_of(text)).map_err(|cause| cause.to_string())?;
                Answer::Write(path_of(text))
            }
            (Purpose::Probe, _) => {
                let words = text.split([' ', ',', ';']).filter(|word| !word.is_empty());
                let numbers: Option<Vec<f64>> =
                    words.map(|word| word.parse().ok().filter(|number: &f64| number.is_finite())).collect();
                Answer::Probe(
                    numbers
                        .and_then(|numbers| numbers.try_into().ok())
                        .ok_or("Give two numbers, such as 1.5 6.")?,
                )
            }
            (Purpose::Label { .. }, Some((data, _)))
                if data.is_regression() && data.targets.parser()(text).is_none() =>
            {
                return Err("Give a number, such as 12.5.".into());
            }
            (&Purpose::Label { sample }, _) => Answer::Label(sample, text.to_owned()),
            (Purpose::GoTo, Some((data, is_training))) => {
                Answer::GoTo(find(data, if is_training { &data.train } else { &data.test }, text)?)
            }
            (_, None) => return Err("There is no data yet.".into()),
        })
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

    pub(super) fn apply(&mut self, edit: &Edit) {
        self.error = None;
        if self.line.apply(edit) {
            self.search();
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
        if matches!(self.purpose, Purpose::Label { .. })
            && !self.choices.is_empty()
            && exact.is_none()
            && !typed.is_empty()
        {
            self.matches.push((self.line.text().to_owned(), "a new class".into()));
        }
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

/// The place among `samples` of the one whose name fits best. A number must be a whole word of it, so
/// that 7 finds "line 7" or "cat.7.jpg" and never "line 70".
fn find(data: &Dataset, samples: &[u32], wanted: &str) -> Result<usize, String> {
    let (lower, is_number) = (wanted.to_lowercase(), wanted.bytes().all(|byte| byte.is_ascii_digit()));
    let fit = |(place, &sample): (usize, &u32)| {
        let name = data.samples.name(sample).to_lowercase();
        let is_stem = name.strip_prefix(&lower).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let is_word = name.split(|character: char| !character.is_ascii_digit()).any(|word| word == lower);
        let is_part = !is_number && data.has_files() && name.contains(&lower);
        Some(([is_stem, is_word, is_part].iter().position(|&fits| fits)?, place))
    };
    let best = samples.iter().enumerate().filter_map(fit).min();
    best.map(|(_, place)| place).ok_or(match data.kind() {
        SampleKind::Row => {
            format!("Line {wanted} is not in this set. Try another, or press esc and t for the other set.")
        }
        SampleKind::Picture => format!("No picture in this set has {wanted} in its name."),
    })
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

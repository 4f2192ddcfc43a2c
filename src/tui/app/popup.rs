//! What lies over the view and takes the keys.

use std::path::PathBuf;

use crossterm::event::{KeyCode, KeyEvent};
use perceptui::dataset::Dataset;
use ratatui::layout::Rect;

use super::prompt::Answer;
use super::{Form, Prompt, help};
use crate::tui::event::Edit;
use crate::wording;

pub enum Popup {
    Help {
        scroll: usize,
    },
    Notice {
        title: &'static str,
        lines: Vec<String>,
        /// The lines that lie above the window.
        scroll: usize,
    },
    Prompt(Box<Prompt>),
    Form(Box<Form>),
    /// Asks before a model is replaced.
    Replace(PathBuf),
}

/// What comes of a key in a popup.
pub enum Reply {
    Stay(Popup),
    Close,
    /// It closes, and the key does its usual work.
    PassOn,
    Answer(Answer),
}

impl Popup {
    pub fn prompt(prompt: Prompt) -> Self {
        Self::Prompt(Box::new(prompt))
    }

    pub fn notes(data: &Dataset) -> Self {
        Self::Notice { title: "How the data was read", lines: wording::notes(&data.notes), scroll: 0 }
    }

    pub fn apply(&mut self, edit: &Edit) {
        match self {
            Self::Prompt(prompt) => prompt.apply(edit),
            Self::Form(form) => form.apply(edit),
            _ => {}
        }
    }

    /// `reviewed` is the data on show, and whether Review is showing its training set.
    pub fn press(self, key: KeyEvent, screen: Rect, reviewed: Option<(&Dataset, bool)>) -> Reply {
        match (self, key.code) {
            (_, KeyCode::Esc)
            | (Self::Help { .. }, KeyCode::Char('?'))
            | (Self::Notice { .. }, KeyCode::Char('i'))
            | (Self::Help { .. } | Self::Notice { .. }, KeyCode::Enter) => Reply::Close,
            (Self::Help { scroll }, KeyCode::Up | KeyCode::PageUp) => {
                Reply::Stay(Self::Help { scroll: scroll.saturating_sub(5) })
            }
            (Self::Help { scroll }, KeyCode::Down | KeyCode::PageDown) => {
                Reply::Stay(Self::Help { scroll: (scroll + 5).min(help::hidden_rows(screen)) })
            }
            (Self::Notice { title, lines, scroll }, KeyCode::Up | KeyCode::Down) => {
                let scroll = if key.code == KeyCode::Up { scroll.saturating_sub(1) } else { scroll + 1 };
                Reply::Stay(Self::Notice { title, scroll: scroll.min(lines.len().saturating_sub(1)), lines })
            }

            (Self::Help { .. } | Self::Notice { .. }, _) => Reply::PassOn,
            (Self::Replace(path), KeyCode::Char('y' | 'Y')) => Reply::Answer(Answer::Write(path)),
            (Self::Replace(path), _) => Reply::Answer(Answer::Keep(path)),
            (Self::Prompt(mut prompt), KeyCode::Enter) => match prompt.answer(reviewed) {
                Ok(Answer::Write(path)) if path.exists() => Reply::Stay(Self::Replace(path)),
                Ok(answer) => Reply::Answer(answer),
                Err(error) => {
                    prompt.error = Some(error);
                    Reply::Stay(Self::Prompt(prompt))
                }
            },
            (Self::Prompt(mut prompt), _) => {
                prompt.edit(key);
                Reply::Stay(Self::Prompt(prompt))
            }
            (Self::Form(mut form), _) => match form.press(key) {
                Some(chosen) => Reply::Answer(Answer::Settings(Box::new(chosen))),
                None => Reply::Stay(Self::Form(form)),
            },
        }
    }
}

//! A line of text that is being typed.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use tui_input::{Input, InputRequest};

use crate::tui::event::Edit;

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
        self.handle(request)
    }

    /// Returns whether the text changed.
    pub fn apply(&mut self, edit: &Edit) -> bool {
        match edit {
            Edit::Paste(text) => {
                text.chars().for_each(|character| _ = self.handle(InputRequest::InsertChar(character)));
                !text.is_empty()
            }
            Edit::WordBack => self.handle(InputRequest::GoToPrevWord),
            Edit::WordForward => self.handle(InputRequest::GoToNextWord),
            Edit::DeleteWordBack => self.handle(InputRequest::DeletePrevWord),
            Edit::DeleteWordForward => self.handle(InputRequest::DeleteNextWord),
        }
    }

    fn handle(&mut self, request: InputRequest) -> bool {
        if std::mem::take(&mut self.is_fresh) && matches!(request, InputRequest::InsertChar(_)) {
            self.input.reset();
        }
        self.input.handle(request).is_some_and(|changed| changed.value)
    }
}

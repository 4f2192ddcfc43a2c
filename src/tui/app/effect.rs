//! What a key asks of the app, beyond the view that handled it.

use super::Popup;
use crate::tui::RunRequest;

pub enum Effect {
    None,
    Notify(String),
    Open(Popup),
    /// Loads the data again for a new run of the experiment on show, and perhaps sweeps from there.
    Reload {
        request: Box<RunRequest>,
        sweeps: bool,
    },
    CancelLoading,
    /// What Esc does when the view has nothing to close.
    GoHome,
}

pub fn notify(text: impl Into<String>) -> Effect {
    Effect::Notify(text.into())
}

/// A message, unless the cursor has `moved`.
pub fn unless(moved: bool, text: &str) -> Effect {
    if moved { Effect::None } else { notify(text) }
}

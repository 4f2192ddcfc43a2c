//! The screen. Keys become actions, actions change the [`app`], and [`view`] draws it. Training
//! happens in a [`worker`] for each experiment, and the screen never waits for one.

mod app;
mod event;
mod event_loop;
mod keymap;
mod options;
mod start;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod view;
mod widget;
mod worker;

pub use event_loop::run;
pub use options::{Images, Options};
pub use start::{Exit, RunRequest, Start};
pub use terminal::{allow_iterm, has_keyboard};

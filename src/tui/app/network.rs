//! Network's state and keys.

use super::effect::{Effect, unless};
use crate::tui::keymap::Action;

#[derive(Default)]
pub struct NetworkView {
    pub page: usize,
}

impl NetworkView {
    pub fn press(&mut self, action: Action, pages: usize) -> Effect {
        let (Action::Move(step), before) = (action, self.page.min(pages - 1)) else { return Effect::GoHome };
        self.page = step.apply(before, pages, (1, 1));
        unless(self.page != before, "There are no more pages that way.")
    }
}

//! The keymap dealt into the help's columns, which scrolling needs as well as drawing.

use ratatui::layout::Rect;

use super::geometry;
use crate::tui::keymap::{BINDINGS, Binding, section};

pub const KEYS: usize = 10;
pub const WORDS: usize = 26;
const SECTIONS: [&str; 6] = ["Anywhere", "Dashboard", "Review", "Network", "Runs", "Threshold"];

pub enum Row {
    Heading(&'static str),
    Key(&'static Binding),
    Gap,
}

/// Whole sections, dealt in order into as many columns as fit.
pub fn columns(body: Rect) -> Vec<Vec<Row>> {
    let section = |name: &'static str| {
        let keys = BINDINGS.iter().filter(move |binding| section(binding.scope) == name).map(Row::Key);
        [Row::Heading(name)].into_iter().chain(keys).chain([Row::Gap])
    };
    let groups: &[&[usize]] = match usize::from(body.width.saturating_sub(4)) / (KEYS + WORDS) {
        0 | 1 => &[&[0, 1, 2, 3, 4, 5]],
        2 => &[&[0, 3, 4], &[1, 2, 5]],
        _ => &[&[0], &[1, 3, 4], &[2, 5]],
    };
    groups.iter().map(|group| group.iter().flat_map(|&place| section(SECTIONS[place])).collect()).collect()
}

pub fn height(columns: &[Vec<Row>]) -> usize {
    columns.iter().map(|column| column.len() - 1).max().unwrap_or(0)
}

/// How far the help can scroll on a screen of this size.
pub fn hidden_rows(screen: Rect) -> usize {
    let body = geometry::bands(screen)[1];
    height(&columns(body)).saturating_sub(body.height.saturating_sub(2).into())
}

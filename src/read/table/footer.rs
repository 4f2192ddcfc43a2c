//! The rows that a spreadsheet ends with and that are no samples: empty ones, and totals.

use super::{Cell, ColumnKind, Table, Template};
use crate::note::Note;
use crate::text::fold;

const TOTALS: [&str; 5] = ["total", "totals", "grand total", "sum", "subtotal"];
/// These are also ordinary words, so the rest of the row must look like a summary too.
const AVERAGES: [&str; 2] = ["mean", "average"];

/// Drops them from the end of `table`, and returns the line of the totals if there were any.
pub fn drop(table: &mut Table, template: Option<&Template>, notes: &mut Vec<Note>) -> Option<u64> {
    let is_filled = |&row: &usize| table.row(row).iter().any(|&cell| cell != Cell::EMPTY);
    let last = (0..table.rows()).rfind(is_filled)?;
    notes.extend((last + 1 < table.rows()).then(|| Note::EmptyLastRows(table.rows() - last - 1)));
    let summary = is_summary(table, last, template).then(|| table.line(last));
    let end = if summary.is_some() { (0..last).rfind(is_filled).map_or(0, |row| row + 1) } else { last + 1 };
    table.keep_rows(0..end);
    summary
}

fn is_summary(table: &Table, row: usize, template: Option<&Template>) -> bool {
    let cells = table.row(row);
    let Some(column) = cells.iter().position(|&cell| cell != Cell::EMPTY) else { return false };
    let text = table.spell(cells[column]);
    let word = fold(text.trim_end_matches(':'));
    if !TOTALS.contains(&&*word) && !AVERAGES.contains(&&*word) {
        return false;
    }
    let (is_a_value, is_among_numbers) = match template {
        Some(template) => match (0..template.kinds.len()).find(|&own| table.place_of(own) == Some(column)) {
            Some(own) => (template.knows(own, &text), template.kinds[own] == ColumnKind::Numbers),
            None => (false, false),
        },
        None => (
            table.cells_of(column).take(row).any(|cell| cell == cells[column]),
            table.number(0, column).is_some(),
        ),
    };
    !is_a_value && (TOTALS.contains(&&*word) || is_among_numbers || cells.contains(&Cell::EMPTY))
}

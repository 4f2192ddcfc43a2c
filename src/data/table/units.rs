//! Columns of numbers that are written with their unit, such as `8.4 kg`.

use foldhash::HashMap;

use super::cell::{Cell, Meaning, meaning, plain_number};
use super::sheet::Table;
use crate::data::scaling::Spread;

/// The number's text and the unit's, if `text` is one and then the other.
fn split(text: &str) -> Option<(&str, &str)> {
    let digits = text.rfind(|each: char| each.is_ascii_digit())? + 1;
    let (number, unit) = (&text[..digits], text[digits..].trim().trim_end_matches('.'));
    let is_letter = |each: char| each.is_alphabetic() || "°²³/".contains(each);
    // `12B` is a seat or a flat.
    let is_code = text.len() == digits + unit.len() && unit.bytes().all(|byte| byte.is_ascii_uppercase());
    (!unit.is_empty() && unit.chars().all(is_letter) && !is_code).then_some((number, unit))
}

/// What the spellings of a unit share: `year` for `Years`.
fn key(unit: &str) -> String {
    unit.strip_suffix(['s', 'S'])
        .filter(|stem| stem.len() > 1 && !stem.ends_with('/'))
        .unwrap_or(unit)
        .to_lowercase()
}

impl Table {
    /// The number in a cell that is one, bare or followed by `unit`.
    pub(super) fn amount(&self, cell: Cell, unit: Option<&str>) -> Option<f64> {
        match (self.meaning(cell), unit) {
            (Meaning::Number(number), _) => Some(number),
            (Meaning::Text, Some(unit)) => {
                let text = self.spell(cell);
                let (number, _) = split(&text).filter(|(_, own)| key(own) == unit)?;
                plain_number(number.as_bytes(), self.decimal)
                    .or_else(|| meaning(number, self.decimal).number())
            }
            _ => None,
        }
    }

    /// The unit and the numbers of a column in which nearly every word has the same unit. If most
    /// have none, a unit on a few may well be another one.
    pub(super) fn measured(&self, column: usize, rows: &[u32]) -> Option<(String, Spread)> {
        const LOOKED_AT: usize = 200;
        let cells = || {
            let cells = rows.iter().map(|&row| self.row(row as usize)[column]);
            cells.filter(|&cell| matches!(self.meaning(cell), Meaning::Text | Meaning::Number(_)))
        };
        let (filled, mut units) = (cells().count(), HashMap::<String, usize>::default());
        let stride = filled.div_ceil(LOOKED_AT).max(1);
        for cell in cells().step_by(stride) {
            if let Some((_, unit)) = split(&self.spell(cell)) {
                *units.entry(key(unit)).or_default() += 1;
            }
        }
        let (unit, _) = units.into_iter().find(|&(_, count)| 2 * count > filled.div_ceil(stride))?;
        let mut amounts = cells().filter_map(|cell| self.amount(cell, Some(&unit))).peekable();
        let mut spread = Spread::about(*amounts.peek()?);
        amounts.for_each(|amount| spread.add(amount));
        (20 * spread.count >= 19 * filled).then_some((unit, spread))
    }
}

//! Columns of numbers that are written with their unit, such as `8.4 kg`.

use foldhash::{HashMap, HashSet};

use super::cell::{Cell, Meaning, meaning, plain_number, with_unit};
use super::sheet::Table;
use crate::data::scaling::RunningStats;
use crate::{Error, Result};

/// What the spellings of a unit share: `year` for `Years`. `mW` is still not `MW`.
fn key(unit: &str) -> String {
    let singular = unit.strip_suffix(['s', 'S']).filter(|stem| stem.len() > 1 && !stem.ends_with('/'));
    let is_milli = matches!(unit.as_bytes(), [b'm', b'A'..=b'K' | b'M'..=b'Z', ..]);
    if is_milli { unit.to_owned() } else { singular.unwrap_or(unit).to_lowercase() }
}

pub(super) fn is_same(unit: &str, other: &str) -> bool {
    unit == other || key(unit) == key(other)
}

impl Table {
    /// The number in a cell that is one, bare or followed by `unit`.
    pub(super) fn amount(&self, cell: Cell, unit: Option<&str>) -> Option<f64> {
        match (self.meaning(cell), unit) {
            (Meaning::Number(number), _) => Some(number),
            (Meaning::Text, Some(unit)) => {
                let text = self.spell(cell);
                let (number, _) = with_unit(&text).filter(|(_, own)| is_same(own, unit))?;
                // A mark in doubt is refused later, once it is known that the column needs it.
                let mark = self.unit_decimal.as_ref().map_or(Some(super::Decimal::Point), |&mark| mark);
                plain_number(number.as_bytes(), mark).or_else(|| meaning(number, mark).number())
            }
            _ => None,
        }
    }

    pub(super) fn check_unit_decimal(&self) -> Result<()> {
        self.unit_decimal.clone().map(drop).map_err(Error::Input)
    }

    /// The cells of `rows` that are not missing.
    fn filled(&self, column: usize, rows: &[u32]) -> impl Iterator<Item = Cell> {
        let cells = rows.iter().map(move |&row| self.row(row as usize)[column]);
        cells.filter(|&cell| matches!(self.meaning(cell), Meaning::Text | Meaning::Number(_)))
    }

    /// The unit that most of a column's words have, in its commonest spelling.
    pub(super) fn usual_unit(&self, column: usize, rows: &[u32]) -> Option<String> {
        const LOOKED_AT: usize = 200;
        let words = || self.filled(column, rows).filter(|&cell| self.meaning(cell) == Meaning::Text);
        let stride = words().count().div_ceil(LOOKED_AT).max(1);
        let (mut spellings, mut seen) = (HashMap::<String, usize>::default(), 0);
        for cell in words().step_by(stride) {
            seen += 1;
            if let Some((_, unit)) = with_unit(&self.spell(cell)) {
                *spellings.entry(unit.to_owned()).or_default() += 1;
            }
        }
        let (unit, _) = spellings.iter().max_by_key(|&(unit, count)| (count, unit))?;
        let alike: usize =
            spellings.iter().filter(|(other, _)| is_same(unit, other)).map(|(_, count)| count).sum();
        (2 * alike > seen).then(|| unit.clone())
    }

    /// The unit and the numbers of a column that has a unit. `bare` are its numbers without one.
    pub(super) fn measured(
        &self,
        column: usize,
        rows: &[u32],
        bare: &RunningStats,
    ) -> Option<(String, RunningStats)> {
        const FEW_VALUES: usize = 20;
        let unit = self.usual_unit(column, rows)?;
        let cells = || self.filled(column, rows);
        let mut amounts = cells().filter_map(|cell| self.amount(cell, Some(&unit))).peekable();
        let mut all = RunningStats::about(*amounts.peek()?);
        amounts.for_each(|amount| all.add(amount));

        let (filled, marked) = (cells().count(), all.count - bare.count);
        // Among bare numbers, those with a unit may be in another one.
        let gap = (all.mean() - bare.mean()).abs() * all.count as f64 / marked as f64;
        let agrees = marked > bare.count || (20 * marked > filled && gap <= bare.deviation());
        // As categories, a few values lose nothing, whereas one in another unit would be missing.
        let is_whole = all.count == filled
            || (20 * all.count >= 19 * filled && cells().collect::<HashSet<_>>().len() > FEW_VALUES);
        (agrees && is_whole).then_some((unit, all))
    }
}

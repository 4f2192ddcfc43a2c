//! Which mark is the decimal mark. Most numbers show it; `1,234` and `1.234` do not.

use serde::{Deserialize, Serialize};

use super::Decimal;
use super::cell::{readings, with_unit};
use super::sample::Record;
use crate::error::{Error, Remedy, Result};

/// How a training table wrote its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NumberFormat {
    pub decimal: Decimal,
    pub has_thousands_marks: bool,
    pub separator: char,
}

/// What the first rows show of the decimal mark.
#[derive(Default)]
pub struct Evidence<'a> {
    file: &'a str,
    /// The cells that can only have a decimal point, and those that can only have a decimal comma.
    clear: [Vec<Found<'a>>; 2],
    /// The cells that could have either.
    ambiguous: Vec<Found<'a>>,
    /// The columns that have whole numbers of three digits.
    hundreds: foldhash::HashSet<usize>,
}

#[derive(Clone, Copy)]
struct Found<'a> {
    text: &'a str,
    line: u64,
    column: usize,
}

impl<'a> Evidence<'a> {
    /// A number before a unit counts only where no bare number has a mark, since it may be a word.
    pub fn of(file: &'a str, rows: &'a [Record], is_wanted: impl Fn(usize) -> bool) -> Self {
        const MOST_CELLS: usize = 50_000;
        let [mut bare, mut with_units] = [file; 2].map(|file| Self { file, ..Self::default() });
        let cells = rows
            .iter()
            .flat_map(|row| row.cells.iter().enumerate().map(|(column, cell)| (row.line, column, cell)));
        for (line, column, cell) in cells.filter(|&(_, column, _)| is_wanted(column)).take(MOST_CELLS) {
            let (evidence, text) =
                with_unit(cell).map_or((&mut bare, &**cell), |(number, _)| (&mut with_units, number));
            let found = Found { text, line, column };
            match if text.contains(['.', ',']) { readings(text) } else { [None; 2] } {
                [Some(_), None] => evidence.clear[0].push(found),
                [None, Some(_)] => evidence.clear[1].push(found),
                [Some(_), Some(_)] => evidence.ambiguous.push(found),
                _ if text.len() == 3 && text.parse::<u16>().is_ok() => _ = evidence.hundreds.insert(column),
                _ => {}
            }
        }
        if bare.clear.iter().all(Vec::is_empty) {
            bare.clear = with_units.clear;
        }
        bare.ambiguous.extend(with_units.ambiguous);
        bare.hundreds.extend(with_units.hundreds);
        bare
    }

    /// The mark that nearly all the clear cells have.
    pub fn mark(&self) -> Option<Decimal> {
        let [points, commas] = self.clear.each_ref().map(Vec::len);
        (points > 10 * commas).then_some(Decimal::Point).or((commas > 10 * points).then_some(Decimal::Comma))
    }

    fn question(&self, found: Found, reason: &str) -> Error {
        let [point, comma] = readings(found.text).map(Option::unwrap_or_default);
        let Found { text, line, .. } = found;
        let problem = format!("{}, line {line}: \"{text}\" could be {point} or {comma}{reason}", self.file);
        Error::Fixable(problem, Remedy::ChooseDecimal)
    }

    /// The columns that cannot be read as numbers until the mark is known, each with the question.
    pub fn doubts(&self, separator: u8) -> Vec<(usize, Error)> {
        // A point is a decimal point, unless semicolons or a neighbour such as 574 hint otherwise.
        let is_doubtful = |found: &&Found| {
            found.text.contains(',') || separator == b';' || self.hundreds.contains(&found.column)
        };
        let mut columns = foldhash::HashSet::default();
        let first = self.ambiguous.iter().filter(is_doubtful).filter(|found| columns.insert(found.column));
        first.map(|&found| (found.column, self.question(found, ""))).collect()
    }

    pub fn format(&self, decimal: Decimal, separator: u8) -> NumberFormat {
        let other = if decimal == Decimal::Point { ',' } else { '.' };
        let mut cells = self.ambiguous.iter().chain(&self.clear[decimal as usize]);
        NumberFormat {
            decimal,
            has_thousands_marks: cells.any(|found| found.text.contains(other)),
            separator: separator.into(),
        }
    }

    /// The mark to read another table with: that of training. It never depends on the table's rows,
    /// which can only have the table refused, if they contradict it and some number needs it.
    pub fn mark_as_trained(&self, trained: NumberFormat, separator: u8) -> Result<Option<Decimal>> {
        // A spreadsheet in another country changes the separator together with the mark.
        let is_resaved = char::from(separator) != trained.separator
            && !trained.has_thousands_marks
            && matches!((trained.decimal, separator), (Decimal::Point, b';') | (Decimal::Comma, b','));
        let mark = (!is_resaved).then_some(trained.decimal);
        for &found in &self.ambiguous {
            let read_with = mark.map_or(usize::from(found.text.contains(',')), |mark| mark as usize);
            let (agreeing, contrary) = (&self.clear[read_with], &self.clear[1 - read_with]);
            if contrary.len() > agreeing.len() {
                let Found { text, line, .. } = contrary[0];
                let reason =
                    format!(", since \"{text}\" in line {line} has another decimal mark than expected");
                return Err(self.question(found, &reason));
            }
        }
        Ok(mark)
    }
}

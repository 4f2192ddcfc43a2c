//! The first records of a table, from which its layout is worked out.

use foldhash::HashMap;

use super::CellValue;
use super::blocks::{Separator, each_record, trimmed, whole_records};
use super::cell::plain_number;

pub struct Record {
    pub line: u64,
    pub cells: Vec<String>,
}

impl Record {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub fn value(&self, column: usize) -> CellValue {
        let text = self.cell(column);
        plain_number(text.as_bytes(), None).map_or_else(|| CellValue::of(text, None), CellValue::Number)
    }

    /// Its cells that are not empty, in an order that does not depend on that of the columns.
    pub fn contents(&self) -> Vec<String> {
        let mut cells: Vec<String> = self.cells.iter().filter(|cell| !cell.is_empty()).cloned().collect();
        cells.sort();
        cells
    }
}

/// The start of a table's text.
#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub text: &'a [u8],
    /// The number of the first line.
    pub first_line: u64,
    /// Earlier lines are left out.
    pub from_line: u64,
}

impl Sample<'_> {
    /// The first records that are not blank: at most `most`, and fewer of a wide table.
    pub fn records(self, separator: Separator, most: usize) -> Vec<Record> {
        let mut text = self.text.to_vec();
        let (end, _) = whole_records(&mut text, separator.byte);
        let (mut records, mut cells) = (Vec::new(), 0);
        let _ = each_record(&text[..end], separator, |line, record| {
            let line = self.first_line + line - 1;
            let record = Record { line, cells: record.iter().map(|cell| trimmed(cell).to_owned()).collect() };
            if record.filled() > 0 && line >= self.from_line {
                cells += record.cells.len();
                records.push(record);
            }
            Ok(records.len() < 20 || (records.len() < most && cells < 20 * most))
        });
        records
    }

    /// The separator that gives the most regular records.
    pub fn guess_separator(self) -> Separator {
        // Commas and spaces also occur inside cells, so the rarer marks win when it is close. Tabs
        // merge only if that makes the rows agree, since an empty cell looks the same.
        let merged_tabs = Separator { byte: b'\t', merges: true };
        let plain = [(b' ', 0.3), (b'|', 0.85), (b';', 1.0), (b'\t', 1.0), (b',', 0.9)];
        let candidates =
            [(merged_tabs, 1.0)].into_iter().chain(plain.map(|(byte, weight)| (Separator::of(byte), weight)));
        let regularity = |(separator, weight): (Separator, f64)| {
            let is_present = memchr::memchr(separator.byte, self.text).is_some();
            let (width, share) =
                if is_present { usual_width(&self.records(separator, 100)) } else { (0, 0.0) };
            (
                if width > 1 && (separator != merged_tabs || share >= 0.98) { share * weight } else { 0.0 },
                separator,
            )
        };
        let best = candidates.map(regularity).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or(Separator::of(b','), |(_, separator)| separator)
    }
}

/// The commonest number of cells in a record, and the share of records that have it.
pub fn usual_width(records: &[Record]) -> (usize, f64) {
    let mut counts = HashMap::<usize, usize>::default();
    for record in records {
        *counts.entry(record.cells.len()).or_default() += 1;
    }
    // Titles and comments have one cell, and may outnumber a short table's rows.
    let likeliest =
        counts.into_iter().max_by_key(|&(width, count)| (if width > 1 { 3 * count } else { count }, width));
    likeliest.map_or((0, 0.0), |(width, count)| (width, count as f64 / records.len() as f64))
}

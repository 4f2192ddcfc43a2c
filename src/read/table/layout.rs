//! Guessing from its first records where a table's header is, and where its rows begin.

use foldhash::HashSet;

use super::sample::{Record, usual_width};
use super::{CellValue, Header};
use crate::error::{Result, refuse};
use crate::read::picture::has_picture_extension;

/// Where the parts of a table are among its first records.
pub struct Layout {
    pub header: Header,
    /// The place of the header's record.
    pub header_at: Option<usize>,
    /// The place of the first row.
    pub data_at: usize,
}

/// `has_header` overrules the guess.
pub fn guess(file: &str, records: &[Record], has_header: Option<bool>) -> Result<Layout> {
    let (width, _) = usual_width(records);
    let start = first_data_record(records, width);
    let (header_at, data_at) = match (has_header, orange_rows(records)) {
        (Some(false), _) => {
            (None, records.iter().position(|record| record.cells.len() == width).unwrap_or(start))
        }
        (_, Some(rows)) => (Some(0), rows),
        _ => match header_among(&records[..start], width) {
            Some(header) => (Some(header), start),
            None if has_header == Some(true) || names_columns(&records[start..], width) => {
                (Some(start), start + 1)
            }
            None => (None, start),
        },
    };
    if data_at >= records.len() {
        refuse!("{file}: it has a header but no rows; export it again");
    }
    Ok(Layout::new(records, header_at, data_at))
}

impl Layout {
    pub fn new(records: &[Record], header_at: Option<usize>, data_at: usize) -> Self {
        let rows = &records[data_at..];
        let mut names = header_at.map_or(Vec::new(), |at| records[at].cells.clone());
        let width = usual_width(rows).0;
        // NumPy writes its header as a comment.
        if names.len() > width
            && width > 0
            && names[0] == "#"
            && names.last().is_some_and(|last| !last.is_empty())
        {
            names.remove(0);
        }
        if let Some(first) =
            names.first_mut().filter(|first| first.starts_with("# ") && !first[2..].contains(' '))
        {
            first.drain(..2);
        }
        if header_at.is_some()
            && names.len() + 1 == width
            && rows.iter().all(|row| !row.cell(width - 1).is_empty())
        {
            // R writes no name above its row names.
            names.insert(0, String::new());
        }
        let width = width.max(names.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        Self { header: Header::new(&names, width), header_at, data_at }
    }
}

/// The records above the data of one of Orange's `.tab` files: the names, the types and the roles.
pub fn orange_rows(records: &[Record]) -> Option<usize> {
    let has_only = |at: usize, words: &[&str]| {
        records.get(at).is_some_and(|record| record.cells.iter().all(|cell| words.contains(&&**cell)))
    };
    let has_types = has_only(1, &["c", "d", "s", "t", "continuous", "discrete", "string", "time"]);
    (has_types && has_only(2, &["", "class", "meta", "ignore", "weight"])).then_some(3)
}

fn is_number(record: &Record, column: usize) -> bool {
    matches!(record.value(column), CellValue::Number(_) | CellValue::Limit(_))
}

fn is_word(record: &Record, column: usize) -> bool {
    matches!(record.value(column), CellValue::Text | CellValue::Quantity(_))
}

/// The first record that is like those further down. Titles, names and units come before it.
fn first_data_record(records: &[Record], width: usize) -> usize {
    type Test = fn(&Record, usize) -> bool;
    let full: Vec<&Record> = records.iter().filter(|record| record.cells.len() == width).collect();
    let body = &full[full.len() / 2..];
    let count = |column: usize, test: Test| body.iter().filter(|record| test(record, column)).count();
    let numeric: Vec<usize> =
        (0..width).filter(|&column| count(column, is_number) > 4 * count(column, is_word)).collect();
    let sparsest = body.iter().map(|record| record.filled()).min().unwrap_or(0);
    let found = |record: &Record, test: Test| numeric.iter().filter(|&&column| test(record, column)).count();
    let is_header = |record: &Record| {
        !numeric.is_empty()
            && found(record, is_word) == numeric.len()
            && record.filled() >= sparsest
            && record.cells.len() + 1 >= width
    };
    // Under a header, a row that shares a common value with the body is part of it, however sparse.
    let shares_a_value = |record: &Record| {
        let is_common = |column: usize| {
            20 * body.iter().filter(|row| row.cell(column) == record.cell(column)).count()
                > body.len().max(40)
        };
        (0..width).any(|column| !record.cell(column).is_empty() && is_common(column))
    };
    let is_data = |at: usize| {
        let record = &records[at];
        let is_filled = 2 * record.filled() > sparsest && (record.filled() > 1 || width == 1);
        let (words, gaps) =
            (found(record, is_word), found(record, |record, column| record.value(column) == CellValue::Gap));
        record.cells.len() + 1 >= width
            && ((is_filled && (found(record, is_number) > words || words + gaps == 0))
                || (at > 0 && is_header(&records[at - 1]) && words < 2 && shares_a_value(record)))
    };
    // Export details can look like data, but the header still comes after them.
    let starts_with_details = records[0].filled() <= 2 && records[0].filled() < sparsest;
    let header = records.iter().take(20).position(is_header).filter(|_| starts_with_details).unwrap_or(0);
    (header..records.len()).find(|&at| is_data(at)).unwrap_or(0)
}

/// Which of the records above the data names the columns: the one with the most different names.
fn header_among(above: &[Record], width: usize) -> Option<usize> {
    let names =
        |record: &Record| record.cells.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len();
    let is_units =
        |record: &Record| record.cells.iter().any(|cell| cell.starts_with(['(', '[']) || cell == "%");
    let is_wide = |record: &Record| record.cells.len() + 1 >= width && (record.cells.len() > 1 || width == 1);
    let fitting =
        above.iter().enumerate().filter(|(_, record)| is_wide(record) && 2 * names(record) >= width);
    // Among equals, names run longer than the units below them.
    let length = |record: &Record| record.cells.iter().map(String::len).min();
    fitting
        .max_by_key(|&(at, record)| (!is_units(record), names(record), length(record), at))
        .map(|(at, _)| at)
}

/// Whether the first record is a header although nothing in it stands out from the rest by type:
/// every column is text, or the names are numbers.
fn names_columns(records: &[Record], width: usize) -> bool {
    let (first, body) = (&records[0], &records[1..]);
    let recurs = |column: usize| {
        body.iter().any(|record| record.cell(column).eq_ignore_ascii_case(first.cell(column)))
    };
    let is_new = |column: &usize| !first.cell(*column).is_empty() && !recurs(*column);
    // pandas names its columns 0, 1, 2 and so on. So few cells could be a row, unless the last never recurs.
    let names = first.cells.iter().skip_while(|cell| cell.is_empty());
    let counted = names.zip(0..).take_while(|(cell, number)| **cell == number.to_string()).count();
    let is_numbered =
        counted >= (width - 1).max(4) || (counted == width && body.len() >= 10 && is_new(&(width - 1)));
    let names_label = |column: usize| {
        ["label", "target", "class"].iter().any(|name| first.cell(column).eq_ignore_ascii_case(name))
            && !recurs(column)
    };
    let is_all_text = !(0..width)
        .any(|column| is_number(first, column) || has_picture_extension(first.cell(column).as_ref()));
    // One name may also be a value, as `smoker` is, if more columns repeat their values and not their names.
    let repeats = |column: &usize| {
        2 * body.iter().map(|record| record.cell(*column)).collect::<HashSet<_>>().len() < body.len()
    };
    let stands_out = || {
        let recurring = (0..width).filter(|&column| !first.cell(column).is_empty() && recurs(column)).count();
        recurring == 0 || (0..width).filter(is_new).filter(repeats).count() > recurring
    };
    is_numbered || (0..width).any(names_label) || (is_all_text && stands_out())
}

//! Working out from its first records how a table is laid out: separator, header, decimal mark.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::blocks::{each_record, trimmed, whole_records};
use super::cell::{Decimal, Meaning, meaning, plain_number, readings, with_unit};
use super::sheet::Header;
use crate::Result;
use crate::error::refuse;
use crate::text::counted;

/// What the user has said of a table's form, in place of each guess.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dialect {
    pub separator: Option<u8>,
    pub header: Option<bool>,
    pub decimal: Option<Decimal>,
}

#[derive(Clone, Debug)]
pub struct Layout {
    pub separator: u8,
    /// `None` if no number in the sample says.
    pub decimal: Option<Decimal>,
    /// The same for numbers before a unit, or the refusal that is due if those are read.
    pub unit_decimal: Result<Option<Decimal>, String>,
    pub heading: Header,
    /// The header as written, to know it when it comes again in joined files.
    pub header_cells: Vec<String>,
    pub first_data_line: u64,
    pub notes: Vec<String>,
}

struct Record {
    line: u64,
    cells: Vec<String>,
}

impl Record {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }
}

pub fn detect(name: &str, text: &[u8], dialect: &Dialect) -> Result<Layout> {
    let declared = match text {
        [b's', b'e', b'p', b'=', separator, ..] | [b'"', b's', b'e', b'p', b'=', separator, ..] => {
            Some(*separator)
        }
        _ => None,
    };
    let separator =
        dialect.separator.or(declared.filter(u8::is_ascii)).unwrap_or_else(|| guess_separator(text));
    let mut records = sample(text, separator, 1000);
    records.retain(|record| !(declared.is_some() && record.line == 1));
    if records.is_empty() {
        refuse!("{name}: there are no rows in it; is a quote left open, or did the export fail?");
    }
    let (mut width, _) = usual_width(&records);
    let start = first_data_record(&records, width);
    let header = match dialect.header {
        Some(false) => None,
        Some(true) => header_among(&records[..start], width).or(Some(start)),
        None => header_among(&records[..start], width)
            .or(names_columns(&records[start..], width).then_some(start)),
    };
    let start = match (dialect.header, header) {
        (Some(false), _) => records.iter().position(|record| record.cells.len() == width).unwrap_or(start),
        (_, Some(header)) => start.max(header + 1),
        _ => start,
    };
    let Some(first) = records.get(start) else {
        refuse!("{name}: it has a header but no rows; export it again")
    };

    let mut header_cells = header.map_or(Vec::new(), |header| records[header].cells.clone());
    width = usual_width(&records[start..]).0;
    if header.is_some()
        && header_cells.len() + 1 == width
        && records[start..].iter().all(|row| !row.cell(width - 1).is_empty())
    {
        // R writes no name above its row names.
        header_cells.insert(0, String::new());
    }
    width = width.max(header_cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    let passed: Vec<u64> = (0..start).filter(|&at| Some(at) != header).map(|at| records[at].line).collect();
    let notes = passed.first().map(|line| {
        format!("passed over {} above the data, from line {line}", counted(passed.len(), "line"))
    });
    let cells =
        || records[start..].iter().flat_map(|record| record.cells.iter().map(|cell| (record.line, &**cell)));
    let decimal =
        dialect.decimal.map_or_else(|| guess_decimal(name, cells(), separator), |mark| Ok(Some(mark)))?;
    let before_units = cells().filter_map(|(line, cell)| Some((line, with_unit(cell)?.0)));
    let unit_decimal =
        decimal.map_or_else(|| guess_decimal(name, before_units, separator), |mark| Ok(Some(mark)));
    Ok(Layout {
        separator,
        decimal,
        unit_decimal: unit_decimal.map_err(|doubt| doubt.to_string()),
        heading: Header::new(&header_cells, width),
        header_cells,
        first_data_line: first.line,
        notes: notes.into_iter().collect(),
    })
}

/// The first records that are not blank.
fn sample(text: &[u8], separator: u8, most: usize) -> Vec<Record> {
    let mut text = text.to_vec();
    let (end, _) = whole_records(&mut text, separator);
    let (mut records, mut cells) = (Vec::new(), 0);
    let _ = each_record(&text[..end], separator, |line, record| {
        let record = Record { line, cells: record.iter().map(|cell| trimmed(cell).to_owned()).collect() };
        cells += record.cells.len();
        if record.filled() > 0 {
            records.push(record);
        }
        Ok(records.len() < 20 || (records.len() < most && cells < 20 * most))
    });
    records
}

/// The commonest number of cells in a record, and the share of records that have it.
fn usual_width(records: &[Record]) -> (usize, f64) {
    let mut counts = HashMap::<usize, usize>::default();
    for record in records {
        *counts.entry(record.cells.len()).or_default() += 1;
    }
    // Titles and comments have one cell, and may outnumber a short table's rows.
    let likeliest =
        counts.into_iter().max_by_key(|&(width, count)| (if width > 1 { 3 * count } else { count }, width));
    likeliest.map_or((0, 0.0), |(width, count)| (width, count as f64 / records.len() as f64))
}

fn guess_separator(text: &[u8]) -> u8 {
    let regularity = |separator: u8| {
        let (width, share) = usual_width(&sample(text, separator, 100));
        // Commas and spaces also occur inside cells, so the rarer marks win when it is close.
        let handicap = match separator {
            b',' => 0.9,
            b' ' => 0.3,
            b'|' => 0.85,
            _ => 1.0,
        };
        (if width > 1 { share * handicap } else { 0.0 }, separator)
    };
    let best = [b' ', b'|', b';', b'\t', b','].map(regularity).into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(b',', |(_, separator)| separator)
}

fn is_number(cell: &str) -> bool {
    plain_number(cell.as_bytes(), None).is_some() || readings(cell).iter().any(Option::is_some)
}

fn is_gap(cell: &str) -> bool {
    meaning(cell, None) == Meaning::Gap
}

fn is_word(cell: &str) -> bool {
    !is_number(cell) && meaning(cell, None) == Meaning::Text
}

/// The first record that is like those further down. Titles, names and units come before it.
fn first_data_record(records: &[Record], width: usize) -> usize {
    let full: Vec<&Record> = records.iter().filter(|record| record.cells.len() == width).collect();
    let body = &full[full.len() / 2..];
    let count = |column: usize, test: fn(&str) -> bool| {
        body.iter().filter(|record| test(record.cell(column))).count()
    };
    let numeric: Vec<usize> =
        (0..width).filter(|&column| count(column, is_number) > 4 * count(column, is_word)).collect();
    let sparsest = body.iter().map(|record| record.filled()).min().unwrap_or(0);
    let is_data = |record: &Record| {
        let found =
            |test: fn(&str) -> bool| numeric.iter().filter(|&&column| test(record.cell(column))).count();
        let is_filled = 2 * record.filled() > sparsest && (record.filled() > 1 || width == 1);
        record.cells.len() + 1 >= width
            && is_filled
            && (found(is_number) > found(is_word) || found(is_word) + found(is_gap) == 0)
    };
    // Export details can look like data, but the header still comes after them.
    let is_header = |record: &Record| {
        let words = numeric.iter().filter(|&&column| is_word(record.cell(column))).count();
        words == numeric.len() && words > 0 && record.filled() >= sparsest && record.cells.len() + 1 >= width
    };
    let starts_with_details = records[0].filled() <= 2 && records[0].filled() < sparsest;
    let header = records.iter().take(20).position(is_header).filter(|_| starts_with_details).unwrap_or(0);
    (header..records.len()).find(|&at| is_data(&records[at])).unwrap_or(0)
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
    let counts_up = |from: usize| {
        let names = first.cells.iter().skip_while(|cell| cell.is_empty());
        names.zip(from..).take_while(|(cell, number)| **cell == number.to_string()).count()
            >= (width - 1).max(4)
    };
    let names_label = |column: usize| {
        ["label", "target", "class"].iter().any(|name| first.cell(column).eq_ignore_ascii_case(name))
            && !recurs(column)
    };
    let is_all_text = !first.cells.iter().any(|cell| is_number(cell));
    let is_path = |cell: &String| crate::data::picture::has_picture_extension(cell.as_ref());
    counts_up(0)
        || (0..width).any(names_label)
        || (is_all_text
            && !first.cells.iter().any(is_path)
            && !(0..width).any(|column| !first.cell(column).is_empty() && recurs(column)))
}

/// Each of `cells` comes with its line.
fn guess_decimal<'a>(
    name: &str,
    cells: impl Iterator<Item = (u64, &'a str)>,
    separator: u8,
) -> Result<Option<Decimal>> {
    let (mut points, mut commas, mut doubtful) = (0, 0, None);
    for (line, cell) in cells {
        match if cell.contains(['.', ',']) { readings(cell) } else { [None; 2] } {
            [Some(_), None] => points += 1,
            [None, Some(_)] => commas += 1,
            // A point is a decimal point, unless semicolons hint at a country where it may not be.
            [Some(point), Some(comma)] if cell.contains(',') || separator == b';' => {
                doubtful.get_or_insert((line, cell, point, comma));
            }
            _ => {}
        }
    }
    match doubtful {
        _ if points > 10 * commas => Ok(Some(Decimal::Point)),
        _ if commas > 10 * points => Ok(Some(Decimal::Comma)),
        Some((line, cell, point, comma)) => refuse!(
            "{name}, line {line}: \"{cell}\" could be {point} or {comma}; say which with --decimal point or --decimal comma"
        ),
        None => Ok(None),
    }
}

//! A table in memory.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::cell::{Cell, Decimal, Meaning, meaning};
use super::layout::Dialect;
use crate::Result;
use crate::data::Source;
use crate::data::labels::Labels;
use crate::error::refuse;
use crate::text::{exact, some_of, tidy};

/// The names of a table's columns.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub names: Vec<String>,
    /// Without a header the names are `column 1` and so on.
    pub has_header: bool,
}

/// What two spellings of a column's name share.
fn name_key(name: &str) -> String {
    tidy(name).chars().filter(|each| each.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Header {
    pub(super) fn new(header: &[String], width: usize) -> Self {
        let mut taken = foldhash::HashSet::default();
        let name = |column: usize| match header.get(column).filter(|name| !name.is_empty()) {
            Some(name) if taken.insert(name) => name.clone(),
            Some(name) => format!("{name} ({})", column + 1),
            None => format!("column {}", column + 1),
        };
        Self { names: (0..width).map(name).collect(), has_header: !header.is_empty() }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own == name).or_else(|| {
            let key = name_key(name);
            self.names.iter().position(|own| !key.is_empty() && name_key(own) == key)
        })
    }

    /// The column that a flag names, by name or by number from 1.
    pub fn column(&self, file: &str, name: &str, flag: &str) -> Result<usize> {
        let by_number = || name.trim().parse().ok().filter(|number| (1..=self.names.len()).contains(number));
        match self.find(name).or_else(|| by_number().map(|number| number - 1)) {
            Some(column) => Ok(column),
            None => refuse!(
                "{file}: there is no column \"{name}\" for {flag}; its columns are {}",
                some_of(&self.names, 15)
            ),
        }
    }

    pub(super) fn is_unnamed(&self, column: usize) -> bool {
        self.names[column] == format!("column {}", column + 1)
    }
}

#[derive(Debug)]
pub struct Table {
    pub name: String,
    pub heading: Header,
    /// What reading passed over.
    pub notes: Vec<String>,
    /// Row after row.
    pub(super) cells: Vec<Cell>,
    pub(super) words: IndexMap<Box<str>, Meaning, foldhash::fast::RandomState>,
    /// Where each row starts in the file.
    pub(super) lines: Vec<u64>,
    pub(super) unit_decimal: Result<Option<Decimal>, String>,
    /// How to read it again, unless it came from a named pipe.
    pub(super) origin: Option<(Source, Dialect)>,
}

impl Table {
    pub(super) fn empty(name: &str, heading: Header) -> Self {
        let words = [(Box::from(""), Meaning::Missing)].into_iter().collect();
        Self {
            name: name.to_owned(),
            heading,
            notes: Vec::new(),
            cells: Vec::new(),
            words,
            lines: Vec::new(),
            unit_decimal: Ok(None),
            origin: None,
        }
    }

    pub(crate) fn of_points(
        name: &str,
        columns: [&str; 2],
        classes: &[&str],
        points: impl Iterator<Item = ([f64; 2], usize)>,
    ) -> Self {
        let mut table =
            Self::empty(name, Header::new(&[columns[0], columns[1], "label"].map(String::from), 3));
        for (([x, y], class), line) in points.zip(1..) {
            let label = table.intern(classes[class], None);
            table.cells.extend([Cell::number(x), Cell::number(y), label]);
            table.lines.push(line);
        }
        table
    }

    pub(super) fn intern(&mut self, text: &str, decimal: Option<Decimal>) -> Cell {
        let known = self.words.get_index_of(text);
        Cell::word(known.unwrap_or_else(|| self.words.insert_full(text.into(), meaning(text, decimal)).0))
    }

    pub(super) fn append(&mut self, other: Self) {
        let places: Vec<Cell> = other
            .words
            .into_iter()
            .map(|(text, meaning)| Cell::word(self.words.insert_full(text, meaning).0))
            .collect();
        self.cells
            .extend(other.cells.iter().map(|&cell| cell.unpack().map_or_else(|word| places[word], |_| cell)));
        self.lines.extend(other.lines);
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn width(&self) -> usize {
        self.heading.names.len()
    }

    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[Cell] {
        &self.cells[row * self.width()..][..self.width()]
    }

    pub(super) fn cells_of(&self, column: usize) -> impl Iterator<Item = Cell> {
        self.cells.iter().skip(column).step_by(self.width()).copied()
    }

    #[inline]
    pub(super) fn meaning(&self, cell: Cell) -> Meaning {
        cell.unpack().map_or_else(|word| self.words[word], Meaning::Number)
    }

    pub(super) fn spell(&self, cell: Cell) -> Cow<'_, str> {
        match cell.unpack() {
            Ok(number) => exact(number).into(),
            Err(word) => self.words.get_index(word).map_or("", |(text, _)| text).into(),
        }
    }

    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.spell(self.row(row)[column])
    }

    pub fn number(&self, row: usize, column: usize) -> Option<f64> {
        self.meaning(self.row(row)[column]).number()
    }

    /// The number in a cell of a column that may be written with a `unit`.
    pub fn amount_at(&self, row: usize, column: usize, unit: Option<&str>) -> Option<f64> {
        self.amount(self.row(row)[column], unit)
    }

    pub(crate) fn row_text(&self, row: usize) -> String {
        self.row(row).iter().map(|&cell| self.spell(cell)).collect::<Vec<_>>().join(",")
    }

    pub fn column(&self, name: &str, flag: &str) -> Result<usize> {
        self.heading.column(&self.name, name, flag)
    }

    pub fn columns(&self, names: &[String], flag: &str) -> Result<Vec<usize>> {
        names.iter().map(|name| self.column(name, flag)).collect()
    }

    /// The column here that is `column` of another table: by name, or with no header by position.
    pub fn matching(&self, other: &Header, column: usize) -> Option<usize> {
        if self.heading.names.get(column) == other.names.get(column) && self.heading.has_header {
            return Some(column);
        }
        if self.heading.has_header && other.has_header {
            return self.heading.find(&other.names[column]);
        }
        (self.width() == other.names.len()).then_some(column)
    }

    pub(crate) fn labels(&self, column: usize) -> Labels {
        self.labels_where(column, |cell| self.meaning(cell) != Meaning::Missing)
    }

    pub(super) fn labels_where(&self, column: usize, is_label: impl Fn(Cell) -> bool) -> Labels {
        let present = self.cells_of(column).map(|cell| is_label(cell).then_some(cell));
        Labels::from_values(present, |cell| self.spell(cell).into_owned())
    }

    /// A number for each row, shared by the rows that have the same value in `column`.
    pub(crate) fn groups(&self, column: usize) -> Vec<u32> {
        let labels = self.labels(column);
        let own_numbers = labels.names.len() as u32..;
        labels.codes.iter().zip(own_numbers).map(|(&code, own)| code.min(own)).collect()
    }
}

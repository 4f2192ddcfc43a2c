//! A table in memory: eight bytes a cell, and each different word once.

use std::borrow::Cow;
use std::ops::Range;

use string_interner::backend::StringBackend;
use string_interner::symbol::SymbolU32;
use string_interner::{StringInterner, Symbol};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Cell, CellValue, DateOrder, Decimal, Header, NumberFormat};
use crate::error::{Error, Result};
use crate::note::Note;
use crate::text::exact;

#[derive(Clone, Debug)]
pub struct Table {
    pub name: String,
    pub header: Header,
    /// What reading passed over.
    pub notes: Vec<Note>,
    pub numbers: NumberFormat,
    /// The order that the user gave.
    pub date_order: Option<DateOrder>,
    /// The rows of units or types under the header.
    pub subheaders: Vec<Vec<String>>,
    /// The columns whose decimal mark is in doubt, each with the question to ask if it is needed.
    pub(super) doubts: Vec<(usize, Error)>,
    /// Where each column of the training table is, unless this is that table.
    pub(super) places: Option<Vec<Option<usize>>>,
    /// Row after row.
    pub(super) cells: Vec<Cell>,
    /// Where each row starts in the file.
    pub(super) lines: Vec<u64>,
    words: StringInterner<StringBackend<SymbolU32>, foldhash::fast::RandomState>,
    /// One for each word.
    values: Vec<CellValue>,
    word_bytes: usize,
    has_quantities: bool,
}

impl Table {
    pub(super) fn empty(name: &str, header: Header) -> Self {
        let mut table = Self {
            name: name.to_owned(),
            header,
            notes: Vec::new(),
            numbers: NumberFormat { decimal: Decimal::Point, has_thousands_marks: false, separator: ',' },
            date_order: None,
            subheaders: Vec::new(),
            doubts: Vec::new(),
            places: None,
            cells: Vec::new(),
            lines: Vec::new(),
            words: StringInterner::new(),
            values: Vec::new(),
            word_bytes: 0,
            has_quantities: false,
        };
        table.intern("", || CellValue::Missing);
        table
    }

    pub fn of_points(
        name: &str,
        columns: [&str; 2],
        classes: &[&str],
        points: impl Iterator<Item = ([f64; 2], usize)>,
    ) -> Self {
        let mut table =
            Self::empty(name, Header::new(&[columns[0], columns[1], "label"].map(String::from), 3));
        for (([x, y], class), line) in points.zip(1..) {
            let label = table.intern(classes[class], || CellValue::Text);
            table.cells.extend([Cell::number(x), Cell::number(y), label]);
            table.lines.push(line);
        }
        table
    }

    pub(super) fn intern(&mut self, text: &str, value: impl FnOnce() -> CellValue) -> Cell {
        let index = self.words.get_or_intern(text).to_usize();
        if index == self.values.len() {
            self.values.push(value());
            self.word_bytes += text.len();
            self.has_quantities |= matches!(self.values[index], CellValue::Quantity(_));
        }
        Cell::word(index)
    }

    pub(super) fn append(&mut self, other: &Self) {
        let words = other.words.iter().zip(&other.values);
        let places: Vec<Cell> = words.map(|((_, text), &value)| self.intern(text, || value)).collect();
        self.cells
            .extend(other.cells.iter().map(|&cell| cell.unpack().map_or_else(|word| places[word], |_| cell)));
        self.lines.extend(&other.lines);
    }

    /// Whether any cell is a number with a unit.
    pub fn has_quantities(&self) -> bool {
        self.has_quantities
    }

    /// The memory that its words take.
    pub(super) fn word_memory(&self) -> usize {
        self.word_bytes + self.values.len() * (size_of::<CellValue>() + size_of::<usize>() + 8)
    }

    pub fn keep_rows(&mut self, rows: Range<usize>) {
        let width = self.width();
        self.cells.truncate(rows.end * width);
        self.cells.drain(..rows.start * width);
        self.lines.truncate(rows.end);
        self.lines.drain(..rows.start);
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn width(&self) -> usize {
        self.header.names.len()
    }

    pub fn line(&self, row: usize) -> u64 {
        self.lines[row]
    }

    /// The row that starts on this line, or else the next.
    pub fn row_at(&self, line: u64) -> usize {
        self.lines.partition_point(|&own| own < line)
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Cell] {
        &self.cells[row * self.width()..][..self.width()]
    }

    pub fn cells_of(&self, column: usize) -> impl Iterator<Item = Cell> + Clone {
        self.cells.iter().skip(column).step_by(self.width()).copied()
    }

    #[inline]
    pub fn value(&self, cell: Cell) -> CellValue {
        cell.unpack().map_or_else(|word| self.values[word], CellValue::Number)
    }

    pub fn spell(&self, cell: Cell) -> Cow<'_, str> {
        match cell.unpack() {
            Ok(number) => exact(number).into(),
            Err(word) => {
                SymbolU32::try_from_usize(word).and_then(|word| self.words.resolve(word)).unwrap_or("").into()
            }
        }
    }

    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.spell(self.row(row)[column])
    }

    pub fn number(&self, row: usize, column: usize) -> Option<f64> {
        self.value(self.row(row)[column]).number()
    }

    /// A hash of a row's values, which the spelling of numbers and the order of the columns do not change.
    pub fn row_hash(&self, row: usize) -> u64 {
        let hash = |(&cell, name): (&Cell, &String)| match self.value(cell) {
            CellValue::Missing => 0,
            CellValue::Number(number) => xxh3_64_with_seed(name.as_bytes(), number.to_bits()),
            _ => xxh3_64_with_seed(name.as_bytes(), xxh3_64(self.spell(cell).as_bytes())),
        };
        self.row(row).iter().zip(&self.header.names).map(hash).fold(0, u64::wrapping_add)
    }

    pub fn column(&self, name: &str) -> Result<usize> {
        self.header.column(&self.name, name)
    }

    pub fn columns(&self, names: &[String]) -> Result<Vec<usize>> {
        names.iter().map(|name| self.column(name)).collect()
    }

    /// The place here of a column of the training table.
    pub fn place_of(&self, column: usize) -> Option<usize> {
        self.places.as_ref().map_or(Some(column), |places| places[column])
    }

    /// Refuses to go on if the numbers of `column` depend on a decimal mark that nothing shows.
    pub fn check_decimal(&self, column: usize) -> Result<()> {
        self.doubts
            .iter()
            .find(|(own, _)| *own == column)
            .map_or(Ok(()), |(_, question)| Err(question.clone()))
    }
}

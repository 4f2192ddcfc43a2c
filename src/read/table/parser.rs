//! Turning a block of a table's text into rows, and passing over what is no row.

use memchr::{memchr, memchr_iter, memrchr};
use rayon::prelude::*;

use super::blocks::{Block, Separator, each_record, trimmed};
use super::cell::plain_number;
use super::plain_cells::PlainCells;
use super::{Cell, CellValue, Decimal, Table};
use crate::error::{Result, refuse};
use crate::text::counted;

/// How much of a number's spelling a column keeps.
#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    None,
    /// Enough to tell the labels `1.1` and `1.10` apart.
    TrailingZeros,
    Whole,
}

pub struct Parser {
    /// The table without its rows.
    pub blank: Table,
    pub separator: Separator,
    pub decimal: Option<Decimal>,
    /// The header as written, to know it when it comes again in joined files.
    pub header_cells: Vec<String>,
    pub first_data_line: u64,
    /// One for each column.
    pub spellings: Vec<Spelling>,
    pub keeps_empty_rows: bool,
}

/// A block's rows, and the lines that were no rows.
pub type Parsed = (Table, Vec<u64>);

impl Parser {
    pub fn parse_all(&self, blocks: &[Block]) -> Result<Vec<Parsed>> {
        let parts: Vec<_> = blocks.par_iter().with_max_len(1).map(|block| self.parse(block)).collect();
        parts.into_iter().collect()
    }

    fn parse(&self, block: &Block) -> Result<Parsed> {
        let (mut table, mut passed) = (self.blank.clone(), Vec::new());
        let width = table.width();
        table.cells.reserve((block.text.len() / 6).min(1 << 19));
        let (rest, first_line) = self.parse_plain(block, &mut table);
        each_record(rest, self.separator, |line, record| {
            let (line, start) = (first_line + line - 1, table.cells.len());
            let mut numbers = 0;
            if line < self.first_data_line {
                return Ok(true);
            }
            for (text, &spelling) in record.iter().zip(&self.spellings) {
                let cell = self.cell(text, spelling, &mut table);
                numbers += usize::from(cell.unpack().is_ok());
                table.cells.push(cell);
            }
            if (numbers > 0 && record.len() == width) || self.is_row(line, record, &mut passed)? {
                table.cells.resize(start + width, Cell::EMPTY);
                table.lines.push(line);
            } else {
                table.cells.truncate(start);
            }
            Ok(true)
        })?;
        Ok((table, passed))
    }

    /// Takes rows for as long as each is a line of unquoted cells with a number among them, and returns
    /// the rest with its first line.
    fn parse_plain<'a>(&self, block: &'a Block, table: &mut Table) -> (&'a [u8], u64) {
        /// The bytes that are cut into cells at a time, so that those stay in the cache.
        const PIECE: usize = 1 << 14;
        let (text, width) = (&block.text[..], table.width());
        let unquoted = if self.separator.merges { 0 } else { memchr(b'"', text).unwrap_or(text.len()) };
        let plain = &text[..memrchr(b'\n', &text[..unquoted]).map_or(0, |last| last + 1)];
        let point = if self.decimal == Some(Decimal::Comma) { b',' } else { b'.' };
        let (mut start, mut line, mut cells) = (0, block.first_line, PlainCells::default());
        while start < plain.len() {
            let least = (start + PIECE).min(plain.len() - 1);
            let piece = &plain[start..=least + memchr(b'\n', &plain[least..]).expect("it is whole lines")];
            cells.read(piece, self.separator.byte, point);
            let mut first = 0;
            for end in memchr_iter(b'\n', piece) {
                let bounds = &cells.bounds[first..];
                if line < self.first_data_line {
                    first += bounds.partition_point(|&bound| bound as usize <= end);
                } else if bounds.get(width) == Some(&(end as u32 + 1))
                    && self.push_row(piece, (&bounds[..=width], &cells.numbers[first..][..width]), table)
                {
                    table.lines.push(line);
                    first += width;
                } else {
                    return (&text[start + bounds[0] as usize..], line);
                }
                line += 1;
            }
            start += piece.len();
        }
        (&text[start..], line)
    }

    /// Returns whether the line has a number, without which it may be no row and is not added.
    fn push_row(&self, text: &[u8], (bounds, numbers): (&[u32], &[f64]), table: &mut Table) -> bool {
        let start = table.cells.len();
        table.cells.extend(numbers.iter().map(|&number| Cell::number(number)));
        let mut words = 0;
        for (column, (&number, &spelling)) in numbers.iter().zip(&self.spellings).enumerate() {
            let text = || &text[bounds[column] as usize..bounds[column + 1] as usize - 1];
            if number.is_nan() || (spelling != Spelling::None && keeps(spelling, number, text())) {
                let cell = self.cell(text(), spelling, table);
                words += usize::from(number.is_nan() && cell.unpack().is_err());
                table.cells[start + column] = cell;
            }
        }
        if words == numbers.len() {
            table.cells.truncate(start);
        }
        words < numbers.len()
    }

    fn cell(&self, text: &[u8], spelling: Spelling, table: &mut Table) -> Cell {
        let bare = text.trim_ascii();
        match plain_number(bare, self.decimal) {
            Some(number) if !keeps(spelling, number, bare) => Cell::number(number),
            Some(number) => table.intern(trimmed(text), || CellValue::Number(number + 0.0)),
            None => {
                let text = trimmed(text);
                table.intern(text, || CellValue::of(text, self.decimal))
            }
        }
    }

    fn repeats_header(&self, record: &csv::ByteRecord) -> bool {
        // In one column, a value that equals the name is just a value.
        self.header_cells.len() > 1
            && record.iter().zip(&self.header_cells).all(|(cell, name)| cell.trim_ascii() == name.as_bytes())
    }

    /// Looks closely at a record that is not plainly a row of numbers.
    fn is_row(&self, line: u64, record: &csv::ByteRecord, passed: &mut Vec<u64>) -> Result<bool> {
        let (width, header) = (self.spellings.len(), &self.blank.header);
        let Some(blank_tail) = record.iter().rev().position(|cell| !trimmed(cell).is_empty()) else {
            let is_blank_line = record.len() == 1 && !record[0].is_empty();
            return Ok(self.keeps_empty_rows && record.len() >= width && !is_blank_line);
        };
        let first = trimmed(&record[0]);
        let is_remark = record.len() == 1 && width > 2 && plain_number(first.as_bytes(), None).is_none();
        let is_comment = record.len() != width && (first.starts_with('#') || first.starts_with("```"));
        if is_remark || is_comment || self.repeats_header(record) {
            passed.push(line);
            return Ok(false);
        }
        let lacks_a_named_cell =
            (record.len()..width).any(|column| column + 1 < width || !header.is_unnamed(column));
        let is_cut_short = record.len() < width && (lacks_a_named_cell || !header.has_header);
        if record.len() - blank_tail > width || is_cut_short {
            refuse!(
                "{}, line {line}: it has {} where the other rows have {width}; {}",
                self.blank.name,
                counted(record.len(), "cell"),
                if is_cut_short {
                    "complete the row or remove it"
                } else {
                    "put quotes round a cell that holds the separator"
                },
            );
        }
        Ok(true)
    }
}

/// Whether `number` must be kept as it is written.
#[inline]
fn keeps(spelling: Spelling, number: f64, text: &[u8]) -> bool {
    match spelling {
        Spelling::None => false,
        Spelling::TrailingZeros => text.ends_with(b"0") && text.len() <= 8 && number.fract() != 0.0,
        Spelling::Whole => true,
    }
}

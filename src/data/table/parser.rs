//! Turning a block of a table's text into rows, and passing over what is no row.

use rayon::prelude::*;

use super::blocks::{Block, each_record, trimmed};
use super::cell::{Cell, Decimal, leading_number, plain_number};
use super::layout::Layout;
use super::sheet::Table;
use crate::Result;
use crate::error::refuse;
use crate::text::{class_key, counted};

/// What the first cell of a spreadsheet's last row says when that row is no sample.
const SUMMARIES: [&str; 7] = ["total", "totals", "grand total", "sum", "mean", "average", "subtotal"];

pub struct Parser {
    pub name: String,
    pub layout: Layout,
    /// The columns whose numbers keep their spelling.
    pub verbatim: Vec<bool>,
}

impl Parser {
    pub fn empty_table(&self) -> Table {
        Table {
            unit_decimal: self.layout.unit_decimal.clone(),
            ..Table::empty(&self.name, self.layout.heading.clone())
        }
    }

    pub fn parse_all(&self, blocks: &[Block], ends_the_file: bool) -> Vec<Result<(Table, Vec<u64>)>> {
        let parse = |(index, block)| self.parse(block, ends_the_file && index + 1 == blocks.len());
        blocks.par_iter().enumerate().with_max_len(1).map(parse).collect()
    }

    /// The block's rows, and the lines that were no rows.
    fn parse(&self, block: &Block, ends_the_file: bool) -> Result<(Table, Vec<u64>)> {
        let layout = &self.layout;
        let (mut table, mut passed) = (self.empty_table(), Vec::new());
        let width = table.width();
        table.cells.reserve(block.text.len() / 6);
        let rest = self.parse_plain(block, &mut table);
        let lines_before = block.lines_before + table.rows() as u64;
        each_record(rest, layout.separator, |line, record| {
            let line = lines_before + line;
            let start = table.cells.len();
            let mut numbers = 0;
            if line < layout.first_data_line {
                return Ok(true);
            }
            for (text, &verbatim) in record.iter().zip(&self.verbatim) {
                let cell = self.cell(text, verbatim, &mut table);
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
        if let Some(last) =
            table.rows().checked_sub(1).filter(|&last| ends_the_file && is_summary(&table, last))
        {
            passed.extend(table.lines.pop());
            table.cells.truncate(last * width);
        }
        Ok((table, passed))
    }

    /// Takes rows for as long as each is a line of unquoted cells with a number among them, and
    /// returns the rest. A number then finds its own end, which halves the time of a numeric table.
    fn parse_plain<'a>(&self, block: &'a Block, table: &mut Table) -> &'a [u8] {
        let (layout, width, mut text) = (&self.layout, table.width(), &block.text[..]);
        let is_plain = layout.decimal != Some(Decimal::Comma)
            && layout.separator != b' '
            && !self.verbatim.contains(&true);
        if !is_plain || block.lines_before + 1 < layout.first_data_line {
            return text;
        }
        loop {
            let (mut rest, mut has_number) = (text, false);
            let is_row = (1..=width).all(|column| {
                let end = if column < width { layout.separator } else { b'\n' };
                let number = leading_number(rest).filter(|&(_, length)| rest.get(length) == Some(&end));
                has_number |= number.is_some();
                let cell = number.map(|(number, length)| (Cell::number(number), length)).or_else(|| {
                    let length = memchr::memchr3(layout.separator, b'\n', b'"', rest)
                        .filter(|&length| rest[length] == end)?;
                    Some((self.cell(&rest[..length], false, table), length))
                });
                cell.inspect(|&(cell, length)| {
                    table.cells.push(cell);
                    rest = &rest[length + 1..];
                })
                .is_some()
            });
            if !(is_row && has_number) {
                table.cells.truncate(table.rows() * width);
                return text;
            }
            table.lines.push(block.lines_before + table.rows() as u64 + 1);
            text = rest;
        }
    }

    fn cell(&self, text: &[u8], is_verbatim: bool, table: &mut Table) -> Cell {
        let number = if is_verbatim { None } else { plain_number(text.trim_ascii(), self.layout.decimal) };
        number.map_or_else(|| table.intern(trimmed(text), self.layout.decimal), Cell::number)
    }

    fn repeats_header(&self, record: &csv::ByteRecord) -> bool {
        let header = &self.layout.header_cells;
        !header.is_empty()
            && record.iter().zip(header).all(|(cell, name)| cell.trim_ascii() == name.as_bytes())
    }

    /// Looks closely at a record that is not plainly a row of numbers.
    fn is_row(&self, line: u64, record: &csv::ByteRecord, passed: &mut Vec<u64>) -> Result<bool> {
        let width = self.verbatim.len();
        let Some(blank_tail) = record.iter().rev().position(|cell| !trimmed(cell).is_empty()) else {
            return Ok(false);
        };
        let first = trimmed(&record[0]);
        let is_remark = record.len() == 1 && width > 2 && plain_number(first.as_bytes(), None).is_none();
        let is_comment = record.len() != width && (first.starts_with('#') || first.starts_with("```"));
        if is_remark || is_comment || self.repeats_header(record) {
            passed.push(line);
            return Ok(false);
        }
        let lacks_a_named_cell =
            (record.len()..width).any(|column| column + 1 < width || !self.layout.heading.is_unnamed(column));
        let is_cut_short = record.len() < width && (lacks_a_named_cell || !self.layout.heading.has_header);
        if record.len() - blank_tail > width || is_cut_short {
            refuse!(
                "{}, line {line}: it has {} where the other rows have {width}; {}",
                self.name,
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

fn is_summary(table: &Table, row: usize) -> bool {
    let first = table.row(row).iter().enumerate().find(|(_, cell)| **cell != Cell::EMPTY);
    first.is_some_and(|(column, &cell)| {
        SUMMARIES.contains(&class_key(&table.spell(cell)).trim_end_matches(':'))
            && table.cells_of(column).filter(|&other| other == cell).count() == 1
    })
}

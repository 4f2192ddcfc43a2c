//! Reading a table, whole or a part at a time.

use std::io::Read;

use rayon::prelude::*;

use super::blocks::{Block, Blocks, each_record, trimmed};
use super::cell::{Cell, Decimal, leading_number, plain_number};
use super::layout::{self, Dialect, Layout};
use super::sheet::{Heading, Table};
use crate::Result;
use crate::data::{Progress, memory};
use crate::error::refuse;
use crate::text::{class_key, counted, some_of};

/// What the first cell of a spreadsheet's last row says when that row is no sample.
const SUMMARIES: [&str; 7] = ["total", "totals", "grand total", "sum", "mean", "average", "subtotal"];

pub struct TableReader {
    blocks: Blocks,
    parser: Parser,
    /// The file's bytes, or zero if that is not known.
    size: u64,
    passed_lines: Vec<u64>,
}

struct Parser {
    name: String,
    layout: Layout,
    /// The columns whose numbers keep their spelling.
    verbatim: Vec<bool>,
}

impl TableReader {
    pub fn new(name: &str, source: Box<dyn Read + Send>, dialect: &Dialect) -> Result<Self> {
        let mut blocks = Blocks::new(name, source);
        let layout = layout::detect(name, blocks.peek()?, dialect)?;
        let verbatim = vec![false; layout.heading.names.len()];
        Ok(Self {
            blocks,
            parser: Parser { name: name.to_owned(), layout, verbatim },
            size: 0,
            passed_lines: Vec::new(),
        })
    }

    #[must_use]
    pub fn of_size(self, size: u64) -> Self {
        Self { size, ..self }
    }

    pub fn heading(&self) -> &Heading {
        &self.parser.layout.heading
    }

    /// The column that `flag` names. Its cells will keep their spelling, numbers included.
    pub fn keep_verbatim(&mut self, name: &str, flag: &str) -> Result<usize> {
        let column = self.heading().column(&self.parser.name, name, flag)?;
        self.parser.verbatim[column] = true;
        Ok(column)
    }

    /// What has been passed over so far.
    pub fn notes(&self) -> Vec<String> {
        let lines = &self.passed_lines;
        let passed = (!lines.is_empty()).then(|| {
            format!(
                "passed over {} of comments, totals or repeated headers: line {}",
                counted(lines.len(), "line"),
                some_of(lines, 5)
            )
        });
        self.parser.layout.notes.iter().cloned().chain(passed).collect()
    }

    /// The next few megabytes of rows.
    pub fn next_parts(&mut self) -> Result<Vec<Table>> {
        let blocks = next_blocks(&mut self.blocks, self.parser.layout.separator)?;
        let parts = self.parser.parse_all(&blocks, self.blocks.is_finished());
        parts.into_iter().map(|part| self.accept(part)).collect()
    }

    fn accept(&mut self, part: Result<(Table, Vec<u64>)>) -> Result<Table> {
        let (table, passed) = part?;
        self.passed_lines.extend(passed);
        Ok(table)
    }

    pub fn read_all(mut self, progress: &Progress) -> Result<Table> {
        progress.begin(format!("Reading {}", self.parser.name), self.size, false);
        let separator = self.parser.layout.separator;
        let mut table = Table::empty(&self.parser.name, self.heading().clone());
        let mut blocks = next_blocks(&mut self.blocks, separator)?;
        if let Some(first) = blocks.first() {
            let cells_a_byte =
                memchr::memchr2_iter(separator, b'\n', &first.text).count() as f64 / first.text.len() as f64;
            let cells = (cells_a_byte * self.size as f64) as u64;
            // Eight bytes for a cell, and four for the input that it becomes.
            memory::require(&table.name, 12 * cells, |_| "use fewer rows or columns".into())?;
            table.cells.reserve((cells + cells / 50) as usize);
            crate::kernel::prefer_large_pages(&mut table.cells);
        }
        let mut parsed: Vec<Table> = Vec::new();
        while !blocks.is_empty() {
            progress.advance(blocks.iter().map(|block| block.text.len() as u64).sum())?;
            let is_last = self.blocks.is_finished();
            let tidy_and_read_on = || {
                parsed.drain(..).for_each(|part| table.append(part));
                next_blocks(&mut self.blocks, separator)
            };
            let (following, parts) =
                rayon::join(tidy_and_read_on, || self.parser.parse_all(&blocks, is_last));
            parsed = parts.into_iter().map(|part| self.accept(part)).collect::<Result<_>>()?;
            blocks = following?;
        }
        for part in parsed {
            table.append(part);
        }
        table.notes = self.notes();
        drop_trailing_blank_column(&mut table);
        Ok(table)
    }
}

fn next_blocks(blocks: &mut Blocks, separator: u8) -> Result<Vec<Block>> {
    let most = (3 * rayon::current_num_threads()).min(24);
    std::iter::from_fn(|| blocks.next(separator).transpose()).take(most).collect()
}

/// A separator at the end of each row makes a last column that is not there.
fn drop_trailing_blank_column(table: &mut Table) {
    while let last @ 1.. = table.width() - 1
        && table.heading.is_unnamed(last)
        && table.cells_of(last).all(|cell| cell == Cell::EMPTY)
    {
        let mut columns = (0..=last).cycle();
        table.cells.retain(|_| columns.next() != Some(last));
        table.heading.names.pop();
    }
}

impl Parser {
    fn parse_all(&self, blocks: &[Block], ends_the_file: bool) -> Vec<Result<(Table, Vec<u64>)>> {
        let parse = |(index, block)| self.parse(block, ends_the_file && index + 1 == blocks.len());
        blocks.par_iter().enumerate().with_max_len(1).map(parse).collect()
    }

    /// The block's rows, and the lines that were no rows.
    fn parse(&self, block: &Block, ends_the_file: bool) -> Result<(Table, Vec<u64>)> {
        let layout = &self.layout;
        let (mut table, mut passed) = (Table::empty(&self.name, layout.heading.clone()), Vec::new());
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

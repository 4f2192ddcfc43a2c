//! Reading a table, whole or a part at a time.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::OnceLock;

use super::blocks::{Block, Blocks};
use super::cell::Cell;
use super::layout::{self, Dialect};
use super::parser::Parser;
use super::sheet::{Header, Table};
use crate::data::{Progress, Source, memory};
use crate::text::{counted, some_of};
use crate::{Error, Result};

pub struct TableReader {
    blocks: Blocks,
    parser: Parser,
    /// The file's bytes, or zero if that is not known.
    size: u64,
    origin: Option<(Source, Dialect)>,
    passed_lines: Vec<u64>,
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
            origin: None,
            passed_lines: Vec::new(),
        })
    }

    /// A file, or else all of stdin.
    pub fn of(source: &Source, dialect: &Dialect) -> Result<Self> {
        let (bytes, size, can_repeat): (Box<dyn Read + Send>, _, _) = if let Source::Path(path) = source {
            let file = File::open(path).map_err(|cause| Error::unreadable(path, cause))?;
            let size = file.metadata().map_or(0, |metadata| metadata.len());
            (Box::new(file), size, path.is_file())
        } else {
            (Box::new(whole_stdin()?), 0, true)
        };
        let origin = can_repeat.then(|| (source.clone(), dialect.clone()));
        Ok(Self { size, origin, ..Self::new(&source.to_string(), bytes, dialect)? })
    }

    pub fn heading(&self) -> &Header {
        &self.parser.layout.heading
    }

    /// The column that `flag` names.
    pub fn column(&self, name: &str, flag: &str) -> Result<usize> {
        self.heading().column(&self.parser.name, name, flag)
    }

    /// Lets the numbers in a column keep their spelling.
    pub fn keep_verbatim(&mut self, column: usize) {
        if let Some(is_verbatim) = self.parser.verbatim.get_mut(column) {
            *is_verbatim = true;
        }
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
        let mut table = self.parser.empty_table();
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
        (table.notes, table.origin) = (self.notes(), self.origin);
        drop_trailing_blank_column(&mut table);
        Ok(table)
    }
}

/// Kept, because it may be read again: the screen does so after asking for the label.
fn whole_stdin() -> Result<&'static [u8]> {
    static PIPED: OnceLock<io::Result<Vec<u8>>> = OnceLock::new();
    let piped = PIPED.get_or_init(|| {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    });
    piped.as_deref().map_err(|cause| Error::unreadable(Path::new("stdin"), cause))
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

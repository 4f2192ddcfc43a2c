//! Reading a table, whole or a part at a time.

use std::io::Read;
use std::sync::OnceLock;

use super::blocks::{Block, Blocks, Separator};
use super::container::{self, Input, Meter};
use super::parser::{Parsed, Parser};
use super::{Cell, ReadOptions, Table, Template, footer};
use crate::error::{Error, Remedy, Result};
use crate::note::Note;
use crate::progress::Progress;
use crate::read::Source;
use crate::{kernel, memory};

pub struct TableReader {
    blocks: Blocks,
    /// The blocks that were read while the last parts were parsed.
    ahead: Option<Result<Vec<Block>>>,
    meter: Meter,
    parser: Parser,
    template: Option<Template>,
    notes: Vec<Note>,
    passed_lines: Vec<u64>,
}

/// Kept, because the screen reads it again after asking for the label, and a detached run needs it too.
static PIPED: OnceLock<std::io::Result<Vec<u8>>> = OnceLock::new();

impl TableReader {
    /// What came from stdin, if that has been read.
    pub fn piped() -> Option<&'static [u8]> {
        PIPED.get()?.as_deref().ok()
    }

    /// A file, or else all of stdin.
    pub fn of(source: &Source, options: ReadOptions) -> Result<Self> {
        let input = if let Source::Path(path) = source {
            Input::of_file(path)?
        } else {
            let piped = PIPED.get_or_init(|| {
                let mut bytes = Vec::new();
                std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)
            });
            let bytes = piped.as_deref().map_err(|cause| Error::unreadable("stdin", cause))?;
            Input::of_stream(bytes, bytes.len() as u64)
        };
        Self::open(&source.to_string(), input, options)
    }

    pub fn of_stream(name: &str, bytes: impl Read + Send + 'static, options: ReadOptions) -> Result<Self> {
        Self::open(name, Input::of_stream(bytes, 0), options)
    }

    fn open(name: &str, input: Input, options: ReadOptions) -> Result<Self> {
        let container::Text { bytes, meter, first_line, dialect, mut notes } =
            container::open(name, input, options.dialect)?;
        let encoding = dialect.encoding.as_ref().map(|label| {
            let unknown =
                || Error::Fixable(format!("there is no encoding \"{label}\""), Remedy::ChooseEncoding);
            let label = label
                .to_lowercase()
                .replace("cp932", "shift_jis")
                .replace("cp949", "euc-kr")
                .replace("latin-", "latin");
            encoding_rs::Encoding::for_label(label.as_bytes()).ok_or_else(unknown)
        });
        let mut blocks = Blocks::new(name, bytes, encoding.transpose()?, first_line);
        let options = ReadOptions { dialect, ..options };
        let (parser, note) = options.parser(name, blocks.peek()?, first_line)?;
        notes.extend(note);
        Ok(Self {
            blocks,
            ahead: None,
            meter,
            parser,
            template: options.template,
            notes,
            passed_lines: Vec::new(),
        })
    }

    /// What has been found and passed over so far.
    pub fn notes(&self) -> Vec<Note> {
        let (file, encoding) = (self.parser.blank.name.clone(), self.blocks.encoding());
        let encoding =
            (encoding != encoding_rs::UTF_8).then(|| Note::Encoding { file, encoding: encoding.name() });
        let passed =
            (!self.passed_lines.is_empty()).then(|| Note::LinesPassedOver(self.passed_lines.clone()));
        encoding.into_iter().chain(self.notes.iter().cloned()).chain(passed).collect()
    }

    /// The next few megabytes of rows, or none at the end.
    pub fn next_parts(&mut self) -> Result<Vec<Table>> {
        let separator = self.parser.separator;
        let blocks = self.ahead.take().unwrap_or_else(|| next_blocks(&mut self.blocks, separator))?;
        // A stream has no size. Its next rows may be long in coming, and must not hold these up.
        let (is_finished, has_size) = (self.blocks.is_finished(), self.meter.size > 0);
        let read_on = || has_size.then(|| next_blocks(&mut self.blocks, separator));
        let (ahead, parts) = rayon::join(read_on, || self.parser.parse_all(&blocks));
        self.ahead = ahead;
        let mut parts = self.accept(parts?);
        if let Some(last) = parts.last_mut().filter(|_| is_finished) {
            self.passed_lines.extend(footer::drop(last, self.template.as_ref(), &mut self.notes));
        }
        Ok(parts)
    }

    fn accept(&mut self, parts: Vec<Parsed>) -> Vec<Table> {
        let (tables, passed): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        self.passed_lines.extend(passed.concat());
        tables
    }

    pub fn read_all(mut self, progress: &Progress) -> Result<Table> {
        let (mut table, separator) = (self.parser.blank.clone(), self.parser.separator);
        progress.begin(format!("Reading {}", table.name), self.meter.size, false);
        let (mut parsed, mut counted) = (Vec::new(), 0);
        let mut blocks = next_blocks(&mut self.blocks, separator)?;
        while !blocks.is_empty() {
            let (read, share) =
                (self.meter.read(), if self.blocks.is_finished() { Some(1.0) } else { self.meter.share() });
            progress.advance(read - std::mem::replace(&mut counted, read))?;
            let append_and_read_on = || {
                parsed.drain(..).for_each(|part| table.append(&part));
                next_blocks(&mut self.blocks, separator)
            };
            let (following, parts) = rayon::join(append_and_read_on, || self.parser.parse_all(&blocks));
            parsed = self.accept(parts?);
            make_room(&mut table, &parsed, share)?;
            blocks = following?;
        }
        for part in parsed {
            table.append(&part);
        }
        self.passed_lines.extend(footer::drop(&mut table, self.template.as_ref(), &mut self.notes));
        table.notes = self.notes();
        if self.template.is_none() {
            drop_trailing_blank_column(&mut table);
        }
        Ok(table)
    }
}

fn next_blocks(blocks: &mut Blocks, separator: Separator) -> Result<Vec<Block>> {
    let most = (3 * rayon::current_num_threads()).min(24);
    std::iter::from_fn(|| blocks.next(separator.byte).transpose()).take(most).collect()
}

/// Makes room for all of the table, of which `share` is in `table` and `parts`, or refuses it if it
/// would not fit in memory together with what training makes of it.
fn make_room(table: &mut Table, parts: &[Table], share: Option<f64>) -> Result<()> {
    const INPUT: usize = size_of::<f32>();
    /// A label, hashes and a place in the split.
    const FOR_A_ROW: usize = 48;
    /// A profile, a name and an encoder.
    const FOR_A_COLUMN: usize = 800;
    let rows = table.rows() + parts.iter().map(Table::rows).sum::<usize>();
    let words = table.word_memory() + parts.iter().map(Table::word_memory).sum::<usize>();
    let whole = |amount: usize| (amount as f64 / share.unwrap_or(0.5)) as usize;
    let (all_rows, width) = (whole(rows), table.width());
    let more_rows = if rows > table.lines.capacity() { all_rows + all_rows / 50 - table.rows() } else { 0 };
    // The lists of words grow by doubling.
    let bytes = more_rows * size_of::<Cell>() * (width + 1) + 2 * whole(words) - table.word_memory()
        + all_rows * (INPUT * width + FOR_A_ROW)
        + FOR_A_COLUMN * width;
    memory::require(&table.name, bytes as u64, |_| None)?;
    if more_rows > 0 {
        table.cells.reserve_exact(more_rows * width);
        table.lines.reserve_exact(more_rows);
        kernel::prefer_large_pages(&mut table.cells);
    }
    Ok(())
}

/// A separator at the end of each row makes a last column that is not there.
fn drop_trailing_blank_column(table: &mut Table) {
    while let last @ 1.. = table.width() - 1
        && table.header.is_unnamed(last)
        && table.cells_of(last).all(|cell| cell == Cell::EMPTY)
    {
        let mut columns = (0..=last).cycle();
        table.cells.retain(|_| columns.next() != Some(last));
        table.header.names.pop();
    }
}

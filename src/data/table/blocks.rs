//! Cutting a table's text into blocks of whole records, which can be parsed side by side.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memmem, memrchr};

use crate::error::refuse;
use crate::{Error, Result};

const BLOCK: usize = 1 << 20;
const LONGEST_RECORD: usize = 1 << 26;

pub struct Block {
    /// UTF-8, with every line ended by `\n`.
    pub text: Vec<u8>,
    /// How many lines come before.
    pub lines_before: u64,
}

pub struct Blocks {
    name: String,
    source: Box<dyn Read + Send>,
    pending: Vec<u8>,
    lines: u64,
    at_end: bool,
}

impl Blocks {
    pub fn new(name: &str, source: Box<dyn Read + Send>) -> Self {
        let mut decoding = DecodeReaderBytesBuilder::new();
        let source = decoding
            .encoding(Some(encoding_rs::UTF_8))
            .bom_override(true)
            .build_with_buffer(source, vec![0; 1 << 16]);
        let source = Box::new(source.expect("the buffer is large enough"));
        Self { name: name.to_owned(), source, pending: Vec::new(), lines: 0, at_end: false }
    }

    pub fn is_finished(&self) -> bool {
        self.at_end && self.pending.is_empty()
    }

    /// The start of the text, without using it up.
    pub fn peek(&mut self) -> Result<&[u8]> {
        self.fill()?;
        while !self.at_end
            && self.pending.len() < LONGEST_RECORD
            && memchr_iter(b'\n', &self.pending).count() < 10
        {
            self.fill()?;
        }
        let whole_lines = memrchr(b'\n', &self.pending).map_or(0, |last| last + 1);
        Ok(&self.pending[..whole_lines])
    }

    pub fn next(&mut self, separator: u8) -> Result<Option<Block>> {
        loop {
            if self.pending.len() < BLOCK {
                self.fill()?;
            }
            let (end, open_quote) = whole_records(&mut self.pending, separator);
            if end > 0 {
                let rest = self.pending.split_off(end);
                let block =
                    Block { text: std::mem::replace(&mut self.pending, rest), lines_before: self.lines };
                self.lines += memchr_iter(b'\n', &block.text).count() as u64;
                return Ok(Some(block));
            }
            if !self.at_end && self.pending.len() < LONGEST_RECORD {
                self.fill()?;
                continue;
            }
            match open_quote {
                Some(at) => {
                    refuse!("{}: a quote opens and never closes; close it or remove it", self.place(at))
                }
                None if self.pending.is_empty() => return Ok(None),
                None => refuse!("{}: the line is over the limit of 64 MB; is this a table?", self.place(0)),
            }
        }
    }

    fn place(&self, offset: usize) -> String {
        format!(
            "{}, line {}",
            self.name,
            self.lines + 1 + memchr_iter(b'\n', &self.pending[..offset]).count() as u64
        )
    }

    fn fill(&mut self) -> Result<()> {
        if self.at_end {
            return Ok(());
        }
        // A line end or a character may straddle two reads.
        let start = self.pending.len().saturating_sub(2);
        let wanted = BLOCK.max(self.pending.len());
        self.pending.reserve(wanted + 1);
        let read = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
        self.at_end = read.map_err(|cause| Error::unreadable(self.name.as_ref(), cause))? < wanted;
        if self.at_end && self.pending.last().is_some_and(|&last| last != b'\n') {
            self.pending.push(b'\n');
        }
        let mut from = start;
        while let Some(at) = memchr(b'\r', &self.pending[from..]).map(|found| from + found) {
            match self.pending.get(at + 1) {
                Some(b'\n') => self.pending[at] = b' ',
                Some(_) => self.pending[at] = b'\n',
                None => {}
            }
            from = at + 1;
        }
        let fresh = &self.pending[start..];
        let mostly_nul = (memchr_iter(0, &fresh[..fresh.len().min(64)]).count() > 8).then_some(0);
        if let Some(at) = memmem::find(fresh, "\u{fffd}".as_bytes()).or(mostly_nul) {
            refuse!("{}: this is not UTF-8 text; save the table as \"CSV UTF-8\"", self.place(start + at));
        }
        Ok(())
    }
}

/// Where the last whole record of `text` ends, and where a quote opens that has not closed.
///
/// It also moves each opening quote ahead of any spaces before it, where the parser looks for it.
pub fn whole_records(text: &mut [u8], separator: u8) -> (usize, Option<usize>) {
    let (mut end, mut at) = (0, 0);
    loop {
        let quote = memchr(b'"', &text[at..]).map(|found| at + found);
        if let Some(last) = memrchr(b'\n', &text[at..quote.unwrap_or(text.len())]) {
            end = at + last + 1;
        }
        let Some(quote) = quote else { return (end, None) };
        at = quote + 1;
        let before = text[..quote].iter().rposition(|&byte| byte != b' ' || byte == separator);
        // A quote in the middle of a cell, as in 5" nail, is only a character.
        if before.is_some_and(|before| text[before] != separator && text[before] != b'\n') {
            continue;
        }
        text.swap(before.map_or(0, |before| before + 1), quote);
        loop {
            let Some(found) = memchr(b'"', &text[at..]) else { return (end, Some(quote)) };
            at += found + 1;
            if text.get(at) != Some(&b'"') {
                break;
            }
            at += 1;
        }
    }
}

/// Calls `visit` with each record's first line within `text`, from 1, and its cells.
pub fn each_record(
    text: &[u8],
    separator: u8,
    mut visit: impl FnMut(u64, &csv::ByteRecord) -> Result<bool>,
) -> Result<()> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).terminator(csv::Terminator::Any(b'\n'));
    let mut reader = builder.buffer_capacity(1 << 15).from_reader(text);
    let has_quotes = memchr(b'"', text).is_some();
    let mut record = csv::ByteRecord::new();
    while reader.read_byte_record(&mut record).is_ok_and(|more| more) {
        let breaks_inside = if has_quotes { memchr_iter(b'\n', record.as_slice()).count() as u64 } else { 0 };
        if separator == b' ' {
            record = record.iter().filter(|cell| !cell.trim_ascii().is_empty()).collect();
        }
        if !visit(reader.position().line().saturating_sub(1 + breaks_inside), &record)? {
            break;
        }
    }
    Ok(())
}

/// A cell's text, without the space and padding around it.
pub fn trimmed(cell: &[u8]) -> &str {
    let is_padding = |each: char| each.is_whitespace() || matches!(each, '\0' | '\u{200b}' | '\u{feff}');
    std::str::from_utf8(cell).expect("decoded text, cut at ASCII").trim_matches(is_padding)
}

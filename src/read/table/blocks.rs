//! Cutting a table's text into blocks of whole records, which can be parsed side by side.

use std::io::Read;

use encoding_rs::{Decoder, DecoderResult, Encoding};
use memchr::{memchr, memchr_iter, memrchr};

use crate::error::{Error, Remedy, Result, refuse};
use crate::text::guess_encoding;

/// What divides a line into cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separator {
    pub byte: u8,
    /// Whether several in a row count as one, as in text that is lined up.
    pub merges: bool,
}

impl Separator {
    pub fn of(byte: u8) -> Self {
        Self { byte, merges: byte == b' ' }
    }
}

const BLOCK: usize = 1 << 20;
const LONGEST_RECORD: usize = 1 << 26;

pub struct Block {
    /// UTF-8, with every line ended by `\n`.
    pub text: Vec<u8>,
    pub first_line: u64,
}

pub struct Blocks {
    name: String,
    source: Box<dyn Read + Send>,
    /// `None` for as long as the text has been ASCII, which is the same in every encoding.
    decoder: Option<Decoder>,
    pending: Vec<u8>,
    /// The number of the first line that is pending.
    line: u64,
    at_end: bool,
}

impl Blocks {
    pub fn new(
        name: &str,
        source: Box<dyn Read + Send>,
        encoding: Option<&'static Encoding>,
        line: u64,
    ) -> Self {
        let decoder = encoding.map(Encoding::new_decoder);
        Self { name: name.to_owned(), source, decoder, pending: Vec::new(), line, at_end: false }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.decoder.as_ref().map_or(encoding_rs::UTF_8, Decoder::encoding)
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
                let block = Block { text: std::mem::replace(&mut self.pending, rest), first_line: self.line };
                self.line += memchr_iter(b'\n', &block.text).count() as u64;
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
            self.line + memchr_iter(b'\n', &self.pending[..offset]).count() as u64
        )
    }

    fn fill(&mut self) -> Result<()> {
        if self.at_end {
            return Ok(());
        }
        // A line end may straddle two reads.
        let start = self.pending.len().saturating_sub(1);
        let (before, wanted) = (self.pending.len(), BLOCK.max(self.pending.len()));
        self.pending.reserve(wanted + 1);
        let read = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
        self.at_end = read.map_err(|cause| Error::unreadable(&self.name, cause))? < wanted;
        self.decode(before)?;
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
        if memchr_iter(0, &fresh[..fresh.len().min(64)]).count() > 8 {
            refuse!(Remedy::ChooseEncoding => "{}: this is not text, or its encoding is unknown", self.place(start));
        }
        Ok(())
    }

    /// Turns what is pending from `start` on into UTF-8.
    fn decode(&mut self, start: usize) -> Result<()> {
        /// Guessing is slow, and this much text is plenty.
        const ENOUGH: usize = 1 << 15;
        let decoder = match &mut self.decoder {
            Some(decoder) => decoder,
            None if self.pending[start..].is_ascii() => return Ok(()),
            none => {
                let first = start + Encoding::ascii_valid_up_to(&self.pending[start..]);
                let end = self.pending.len().min(first + ENOUGH);
                none.insert(
                    guess_encoding(&self.pending[start..end], self.at_end && end == self.pending.len())
                        .new_decoder(),
                )
            }
        };
        let bytes = self.pending.split_off(start);
        self.pending
            .resize(start + decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0), 0);
        let (result, _, length) =
            decoder.decode_to_utf8_without_replacement(&bytes, &mut self.pending[start..], self.at_end);
        self.pending.truncate(start + length);
        if result != DecoderResult::InputEmpty {
            let encoding = self.encoding().name();
            refuse!(Remedy::ChooseEncoding => "{}: this is not {encoding} text", self.place(self.pending.len()));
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
    separator: Separator,
    mut visit: impl FnMut(u64, &csv::ByteRecord) -> Result<bool>,
) -> Result<()> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(separator.byte)
        .terminator(csv::Terminator::Any(b'\n'));
    let mut reader = builder.buffer_capacity(1 << 15).from_reader(text);
    let has_quotes = memchr(b'"', text).is_some();
    let mut record = csv::ByteRecord::new();
    while reader.read_byte_record(&mut record).is_ok_and(|more| more) {
        let breaks_inside = if has_quotes { memchr_iter(b'\n', record.as_slice()).count() as u64 } else { 0 };
        if separator.merges {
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

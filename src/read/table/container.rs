//! Getting a table's text out of the file or archive that it comes in.

use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::read::MultiGzDecoder;

use super::convert::{self, Rows};
use super::format::Format;
use super::{Decimal, Dialect};
use crate::error::{Error, Remedy, Result, Setting, refuse};
use crate::note::Note;
use crate::read::archive::Archive;
use crate::{files, memory};

/// How much of a file has been read.
#[derive(Clone, Default)]
pub struct Meter {
    read: Arc<AtomicU64>,
    /// Zero if it is not known.
    pub size: u64,
}

impl Meter {
    pub fn read(&self) -> u64 {
        self.read.load(Relaxed)
    }

    pub fn share(&self) -> Option<f64> {
        (self.size > 0).then(|| (self.read().max(1) as f64 / self.size as f64).min(1.0))
    }
}

struct Metered<R>(R, Meter);

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&length| _ = self.1.read.fetch_add(length as u64, Relaxed))
    }
}

pub struct Input {
    bytes: Box<dyn Read + Send>,
    meter: Meter,
    /// The same bytes, if they can be read in any order.
    file: Option<File>,
}

impl Input {
    pub fn of_stream(bytes: impl Read + Send + 'static, size: u64) -> Self {
        let meter = Meter { size, ..Meter::default() };
        Self { bytes: Box::new(Metered(bytes, meter.clone())), meter, file: None }
    }

    pub fn of_file(path: &Path) -> Result<Self> {
        File::open(path).and_then(Self::of_open).map_err(|cause| Error::unreadable(path, cause))
    }

    fn of_open(mut file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Ok(Self::of_stream(file, 0));
        }
        file.rewind()?;
        Ok(Self { file: Some(file.try_clone()?), ..Self::of_stream(file, metadata.len()) })
    }

    /// The first bytes, without using them up.
    fn peek(&mut self) -> io::Result<Vec<u8>> {
        let mut start = Vec::new();
        self.bytes.by_ref().take(1 << 14).read_to_end(&mut start)?;
        let rest = std::mem::replace(&mut self.bytes, Box::new(io::empty()));
        self.bytes = Box::new(Cursor::new(start.clone()).chain(rest));
        Ok(start)
    }

    fn into_file(mut self, name: &str) -> Result<File> {
        const STEP: u64 = 1 << 24;
        let unreadable = |cause| Error::unreadable(name, cause);
        let is_stream = self.file.is_none();
        let (mut file, mut size) = (self.file.map_or_else(files::temporary, Ok)?, 0);
        while is_stream
            && io::copy(&mut self.bytes.by_ref().take(STEP), &mut file).map_err(unreadable)? == STEP
        {
            size += STEP;
            let whole = size as f64 / self.meter.share().unwrap_or(1.0);
            memory::require(&format!("unpacking {name}"), whole as u64, |_| None)?;
        }
        file.rewind().map_err(unreadable)?;
        Ok(file)
    }
}

/// A table as delimited text.
pub struct Text {
    pub bytes: Box<dyn Read + Send>,
    pub meter: Meter,
    /// The number of its first line, which is 0 for a header that the file does not hold as a line.
    pub first_line: u64,
    /// The user's, with what the format settles.
    pub dialect: Dialect,
    pub notes: Vec<Note>,
}

pub fn open(name: &str, mut input: Input, dialect: Dialect) -> Result<Text> {
    const MOST_WRAPPINGS: usize = 4;
    let unreadable = |cause| Error::unreadable(name, cause);
    for _ in 0..MOST_WRAPPINGS {
        let format = Format::of(&input.peek().map_err(unreadable)?);
        if dialect.sheet.is_some() && !matches!(format, Format::Gzip | Format::Zip | Format::Workbook) {
            refuse!(Remedy::LeaveOut(Setting::Sheet) => "{name} is not a workbook");
        }
        let convert: fn(&str, File, &Dialect, &mut Rows) -> Result<Vec<Note>> = match format {
            Format::Delimited => {
                return Ok(Text {
                    bytes: input.bytes,
                    meter: input.meter,
                    first_line: 1,
                    dialect,
                    notes: Vec::new(),
                });
            }
            Format::Other(what, remedy) => refuse!("{name}: it is {what}, which is not read; {remedy}"),
            Format::Gzip => {
                input = Input {
                    bytes: Box::new(MultiGzDecoder::new(input.bytes)),
                    meter: input.meter,
                    file: None,
                };
                continue;
            }
            Format::Zip => {
                let file = input.into_file(name)?;
                let archive = Archive::open(name, file.try_clone().map_err(unreadable)?)?;
                let is_workbook = archive.is_workbook();
                input = Input::of_open(if is_workbook { file } else { archive.into_table()? })
                    .map_err(unreadable)?;
                if !is_workbook {
                    continue;
                }
                convert::workbook
            }
            Format::Workbook => convert::workbook,
            Format::Parquet => convert::parquet,
            Format::JsonLines => convert::json_lines,
            Format::Arff => convert::arff,
        };
        let mut rows = Rows::new(BufWriter::new(files::temporary()?));
        let notes = convert(name, input.into_file(name)?, &dialect, &mut rows)?;
        let text = Input::of_open(rows.finish()?).map_err(unreadable)?;
        let adds_header = matches!(format, Format::Parquet | Format::JsonLines);
        let dialect = Dialect {
            separator: Some(b','),
            header: (adds_header || format == Format::Arff).then_some(true).or(dialect.header),
            decimal: Some(Decimal::Point),
            encoding: Some("utf-8".into()),
            ..dialect
        };
        return Ok(Text {
            bytes: text.bytes,
            meter: text.meter,
            first_line: u64::from(!adds_header),
            dialect,
            notes,
        });
    }
    refuse!("{name}: it is an archive within archives; unpack it first")
}

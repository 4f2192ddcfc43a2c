//! The user's label corrections: one small CSV for all data sets, keyed by each sample's content.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use csv::StringRecord;

use super::lock::Lock;
use super::migrate;
use crate::dataset::{Correction, DataSpec};
use crate::note::Note;
use crate::text::{escape_formula, unescape_formula};
use crate::{Error, Result, files};

const COLUMNS: [&str; 5] = ["key", "name", "was", "label", "line"];

#[derive(Default)]
struct Contents {
    corrections: Vec<Correction>,
    /// Each line that is no correction, with its number.
    damaged: Vec<(usize, Vec<u8>)>,
}

pub fn path() -> Result<PathBuf> {
    Ok(files::state()?.join("corrections.csv"))
}

fn respell(correction: Correction, spell: impl Fn(&str) -> String) -> Correction {
    let Correction { key, name, was, label, line } = correction;
    Correction { key, line, name: spell(&name), was: spell(&was), label: label.as_deref().map(spell) }
}

/// A file that is not there is empty.
fn read(path: &Path) -> Result<Contents> {
    match fs::read(path) {
        Ok(bytes) => Ok(parse(&bytes)),
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(Contents::default())
        }
        Err(cause) => Err(Error::unreadable(path, cause)),
    }
}

/// The first record of `bytes`, and its length. A quote that is never closed makes none.
fn first_record(bytes: &[u8]) -> Option<(StringRecord, usize)> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).trim(csv::Trim::All).from_reader(bytes);
    let record = reader.records().next()?.ok()?;
    let length = reader.position().byte() as usize;
    memchr::memchr_iter(b'"', &bytes[..length]).count().is_multiple_of(2).then_some((record, length))
}

/// Goes a record at a time, so that damage takes no more than its own line.
fn parse(bytes: &[u8]) -> Contents {
    let (mut contents, mut header, mut start) = (Contents::default(), StringRecord::from(&COLUMNS[..]), 0);
    while let Some(line) = bytes[start..].split_inclusive(|&byte| byte == b'\n').next() {
        let mut take = |(record, length): (StringRecord, usize)| {
            if COLUMNS[..4].iter().all(|name| record.iter().any(|cell| cell == *name)) {
                header = record;
                return Some(length);
            }
            let row: Correction = record.deserialize(Some(&header)).ok()?;
            (record.len() == header.len() && u64::from_str_radix(&row.key, 16).is_ok()).then(|| {
                let row = migrate::corrections_row(row, &header);
                contents.corrections.push(respell(row, |text| unescape_formula(text).into()));
                length
            })
        };
        let is_blank = line.trim_ascii().is_empty();
        let taken =
            if is_blank { Some(line.len()) } else { first_record(&bytes[start..]).and_then(&mut take) };
        if taken.is_none() {
            let number = 1 + memchr::memchr_iter(b'\n', &bytes[..start]).count();
            contents.damaged.push((number, line.trim_ascii_end().to_vec()));
        }
        start += taken.unwrap_or(line.len());
    }
    contents
}

/// Damaged lines are written back as they were, at the end, for the user to mend.
fn format(Contents { corrections, damaged }: Contents) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
    writer.write_record(COLUMNS)?;
    for row in corrections {
        writer.serialize(respell(row, |text| escape_formula(text).into()))?;
    }
    let mut bytes = writer.into_inner().map_err(csv::IntoInnerError::into_error)?;
    bytes.extend(damaged.into_iter().flat_map(|(_, line)| line.into_iter().chain(*b"\n")));
    Ok(bytes)
}

/// Records a correction in place of any earlier one. One that restores the label only removes that,
/// unless it may have to overrule one that knows its row by a line.
pub fn record(path: &Path, correction: &Correction) -> Result<()> {
    files::create_private_folder(files::folder_of(path))?;
    let _lock = Lock::take(&path.with_extension("lock"), Duration::from_mins(1))
        .map_err(|cause| Error::unwritable(path, cause))?
        .ok_or_else(|| Error::unwritable(path, "another perceptui keeps it locked"))?;
    let mut contents = read(path)?;
    let all = &mut contents.corrections;
    all.retain(|earlier| (&earlier.key, &earlier.was) != (&correction.key, &correction.was));
    if correction.label.as_ref() != Some(&correction.was) || all.iter().any(|earlier| earlier.line.is_some())
    {
        all.push(correction.clone());
    }
    files::write_atomically(path, &format(contents).map_err(|cause| Error::unwritable(path, cause))?)
}

/// The spec with the corrections in the file at `path` as they stand now, unless it ignores them.
pub fn attach(spec: DataSpec, path: Option<&Path>) -> Result<DataSpec> {
    match path {
        Some(path) if !spec.ignores_corrections => {
            Ok(DataSpec { corrections: read(path)?.corrections, ..spec })
        }
        _ => Ok(spec),
    }
}

/// A note on the lines that [`attach`] passes over, if there are any.
pub fn damage(spec: &DataSpec, path: Option<&Path>) -> Option<Note> {
    let file = path.filter(|_| !spec.ignores_corrections)?.to_owned();
    let lines: Vec<usize> = read(&file).ok()?.damaged.iter().map(|(number, _)| *number).collect();
    (!lines.is_empty()).then_some(Note::DamagedCorrections { file, lines })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_takes_only_its_own_line_and_survives_a_write() {
        let damaged: [&[u8]; 3] = [b"0b,\"open quote,cat,dog,", b"0d,cut sho", b"\xff\xfe,x,cat,dog,"];
        let lines: [&[u8]; 8] = [
            b"key,name,was,label,line",
            b"0a,\"two\nlines\",cat,dog,",
            damaged[0],
            b"0c,\"c, d\",cat,,\r",
            damaged[1],
            b"",
            damaged[2],
            b"0e,e,dog,cat,",
        ];
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("corrections.csv");
        fs::write(&path, lines.join(&b'\n')).unwrap();
        let before = read(&path).unwrap();
        assert_eq!(before.damaged.iter().map(|(number, _)| *number).collect::<Vec<_>>(), [4, 6, 8]);

        record(&path, &Correction { key: "0f".into(), ..before.corrections[0].clone() }).unwrap();
        let after = read(&path).unwrap();
        assert_eq!(
            after.corrections.iter().map(|row| &*row.key).collect::<Vec<_>>(),
            ["0a", "0c", "0e", "0f"]
        );
        assert_eq!(after.damaged.iter().map(|(_, line)| &line[..]).collect::<Vec<_>>(), damaged);
    }
}

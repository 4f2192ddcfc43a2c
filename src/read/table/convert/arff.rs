//! Weka's ARFF files: `@attribute` lines that name the columns, then `@data` and the rows.

use std::fs::File;
use std::io::Read;

use encoding_rs::Encoding;

use super::Rows;
use crate::error::{Error, Result, refuse};
use crate::memory;
use crate::note::Note;
use crate::read::table::Dialect;
use crate::text::guess_encoding;

pub fn arff(name: &str, mut file: File, dialect: &Dialect, rows: &mut Rows) -> Result<Vec<Note>> {
    memory::require(name, 2 * file.metadata().map_or(0, |file| file.len()), |_| None)?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|cause| Error::unreadable(name, cause))?;
    let named = dialect.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes()));
    let (text, encoding, _) = named.unwrap_or_else(|| guess_encoding(&bytes, true)).decode(&bytes);
    let (mut columns, mut is_data) = (Vec::new(), false);
    for (line, number) in text.lines().map(str::trim).zip(1_u64..) {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        if is_data && line.starts_with('{') {
            refuse!("{name}, line {number}: sparse ARFF is not read; save it with a value in every column");
        } else if is_data && !line.is_empty() && !line.starts_with('%') {
            let separator = if line.contains(',') { ',' } else { '\t' };
            rows.write(split(line, |letter| letter == separator))?;
        } else if keyword.eq_ignore_ascii_case("@data") {
            is_data = true;
            rows.write(&columns)?;
        } else {
            if keyword.eq_ignore_ascii_case("@attribute") {
                columns.extend(
                    split(rest.trim(), |letter| letter.is_whitespace() || letter == '{').into_iter().take(1),
                );
            }
            rows.skip_line()?;
        }
    }
    let note = (encoding != encoding_rs::UTF_8)
        .then(|| Note::Encoding { file: name.to_owned(), encoding: encoding.name() });
    Ok(Vec::from_iter(note))
}

/// The values of a line, which may be in either kind of quotes, with `\` as the escape.
fn split(line: &str, is_separator: impl Fn(char) -> bool) -> Vec<String> {
    let (mut values, mut value, mut quote) = (Vec::new(), String::new(), None);
    let mut letters = line.chars();
    while let Some(letter) = letters.next() {
        match (letter, quote) {
            ('\\', Some(_)) => value.extend(letters.next()),
            (_, Some(open)) if letter == open => quote = None,
            ('\'' | '"', None) if value.trim().is_empty() => quote = Some(letter),
            (_, None) if is_separator(letter) => values.push(std::mem::take(&mut value)),
            _ => value.push(letter),
        }
    }
    values.push(value);
    values
}

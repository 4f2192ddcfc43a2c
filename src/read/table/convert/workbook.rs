//! Excel and `OpenDocument` workbooks.

use std::fs::File;
use std::io::{Cursor, Read};

use calamine::{Data, DataType, Range, Reader};

use super::Rows;
use crate::error::{Error, Remedy, Result, refuse};
use crate::note::Note;
use crate::read::table::{CellValue, Decimal, Dialect};
use crate::text::{exact, some_of};

/// Converts the named sheet, or else the first that holds a table.
pub fn workbook(name: &str, mut file: File, dialect: &Dialect, rows: &mut Rows) -> Result<Vec<Note>> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::unreadable(name, format!("{cause}; save it again, without a password"))
    };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|cause| damaged(&cause))?;
    let mut book =
        calamine::open_workbook_auto_from_rs(Cursor::new(&bytes[..])).map_err(|cause| damaged(&cause))?;
    let sheets = book.sheet_names();
    let is_named = |sheet: &&String| {
        dialect.sheet.as_ref().is_none_or(|wanted| wanted.to_lowercase() == sheet.to_lowercase())
    };
    // A cover or a page of notes has few rows of two cells or more. If no sheet has ten, the longest is taken.
    let mut best: Option<(usize, &String, Range<Data>)> = None;
    for sheet in sheets.iter().filter(is_named) {
        let cells = book.worksheet_range(sheet).map_err(|cause| damaged(&cause))?;
        let length = cells
            .rows()
            .filter(|row| row.iter().filter(|cell| !cell.is_empty()).nth(1).is_some())
            .take(10)
            .count();
        if best
            .as_ref()
            .is_none_or(|(longest, _, longest_cells)| length > *longest || longest_cells.is_empty())
        {
            best = Some((length, sheet, cells));
        }
        if length == 10 {
            break;
        }
    }
    let Some((_, sheet, cells)) = best else {
        refuse!(Remedy::ChooseSheet => "{name}: it has no such sheet, only {}", some_of(&sheets, 12))
    };
    (0..cells.start().map_or(0, |(top, _)| top)).try_for_each(|_| rows.skip_line())?;
    cells.rows().try_for_each(|row| rows.write(row.iter().map(|cell| text(cell, dialect.decimal))))?;
    let others = sheets.len() - 1;
    Ok(Vec::from_iter((others > 0).then(|| Note::Sheet {
        file: name.to_owned(),
        sheet: sheet.clone(),
        others,
    })))
}

fn text(cell: &Data, decimal: Option<Decimal>) -> String {
    match cell {
        Data::DateTime(moment) if moment.is_duration() => exact(moment.as_f64() * 86_400.0),
        Data::DateTime(moment) => moment.as_datetime().map_or(String::new(), |time| {
            if moment.as_f64() < 1.0 { time.time().to_string() } else { time.to_string() }
        }),
        // Only a number that was typed as text has a mark of its own.
        Data::String(text) if decimal == Some(Decimal::Comma) => {
            CellValue::of(text, decimal).number().map_or_else(|| text.clone(), exact)
        }
        other => other.to_string(),
    }
}

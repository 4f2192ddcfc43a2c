//! Parquet files.

use std::fmt;
use std::fs::File;

use chrono::DateTime;
use parquet::basic::LogicalType;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::Rows;
use crate::error::{Error, Result, refuse};
use crate::memory;
use crate::note::Note;
use crate::read::table::Dialect;

pub fn parquet(name: &str, file: File, _: &Dialect, rows: &mut Rows) -> Result<Vec<Note>> {
    let damaged = |cause| Error::unreadable(name, format!("{cause}; export it again"));
    let reader = SerializedFileReader::new(file).map_err(damaged)?;
    let columns = reader.metadata().file_metadata().schema().get_fields();
    // A small file can hold any number of equal rows.
    let cells =
        (reader.metadata().file_metadata().num_rows().max(0) as u64).saturating_mul(columns.len() as u64);
    memory::require(&format!("unpacking {name}"), cells.saturating_mul(2), |_| None)?;
    if let Some(nested) = columns.iter().find(|column| column.is_group()) {
        refuse!("{name}: the column \"{}\" holds lists or records; flatten it or drop it", nested.name());
    }
    // pandas stores its index as a column, which must not become an input.
    rows.write(
        columns
            .iter()
            .map(|column| if column.name().starts_with("__index_level_") { "id" } else { column.name() }),
    )?;
    let is_time: Vec<bool> = columns
        .iter()
        .map(|column| {
            matches!(column.get_basic_info().logical_type_ref(), Some(LogicalType::Timestamp { .. }))
        })
        .collect();
    for row in reader.get_row_iter(None).map_err(damaged)? {
        let row = row.map_err(damaged)?;
        rows.write(
            row.get_column_iter().zip(&is_time).map(|((_, field), &is_time)| Plain { field, is_time }),
        )?;
    }
    Ok(Vec::new())
}

/// A value as a CSV file would hold it.
struct Plain<'a> {
    field: &'a Field,
    is_time: bool,
}

impl fmt::Display for Plain<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.field {
            Field::Null => Ok(()),
            Field::Str(text) => out.write_str(text),
            Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).fmt(out),
            Field::Float(number) => number.fmt(out),
            Field::Double(number) => number.fmt(out),
            // The library leaves nanoseconds as a plain number.
            Field::Long(nanoseconds) if self.is_time => {
                DateTime::from_timestamp_nanos(*nanoseconds).naive_utc().fmt(out)
            }
            other => other.fmt(out),
        }
    }
}

//! Columns that name a sample or its owner, and so say nothing of a new one.

use foldhash::HashSet;

use super::profile::{ColumnView, Profile};
use crate::read::table::{CellValue, Table};

fn words(name: &str) -> Vec<String> {
    name.split(|each: char| !each.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

pub fn is_id_name(name: &str) -> bool {
    const NAMES: [&str; 6] = ["id", "key", "uuid", "idx", "rowid", "userid"];
    const WHOLE_NAMES: [&str; 7] = ["index", "no", "nr", "row", "#", "unnamed: 0", "serial"];
    let is_camel = name.ends_with("Id") || (name.ends_with("ID") && name.chars().any(char::is_lowercase));
    is_camel
        || WHOLE_NAMES.contains(&name.to_lowercase().trim_end_matches('.'))
        || words(name).iter().any(|word| NAMES.contains(&&**word))
}

/// `patient`, `customer_no`, `SUBJECTID` and the like.
fn is_owner_name(name: &str) -> bool {
    const OWNERS: [&str; 12] = [
        "patient",
        "customer",
        "client",
        "subject",
        "participant",
        "person",
        "user",
        "member",
        "account",
        "student",
        "speaker",
        "household",
    ];
    let name = words(name).concat();
    let is_numbering = |rest: &str| ["", "id", "no", "nr", "num", "number", "code", "name"].contains(&rest);
    OWNERS.iter().any(|owner| name.strip_prefix(owner).is_some_and(is_numbering))
}

/// Whether a column is an id by its name and has many values of a few rows each, as a patient's does.
pub fn is_repeated_id(table: &Table, column: usize) -> bool {
    let name = &table.header.names[column];
    if !is_id_name(name) && !is_owner_name(name) {
        return false;
    }
    let filled = table.cells_of(column).filter(|&cell| table.value(cell) != CellValue::Missing);
    let is_code = filled
        .clone()
        .take(100)
        .all(|cell| table.value(cell).number().is_none_or(|number| number.fract() == 0.0));
    let (rows, values) = (filled.clone().count(), filled.collect::<HashSet<_>>().len());
    is_code && (20..rows).contains(&values) && rows / values <= values.max(50)
}

/// A row counter, or whole numbers that are a key by their name or by leaving no gap.
pub fn is_numeric_id(view: ColumnView, profile: &Profile) -> bool {
    let (table, numbers) = (view.table, &profile.numbers);
    let span = numbers.high - numbers.low + 1.0;
    // pandas and R write their row index first, with no name.
    let is_index = view.column == 0 && table.header.has_header && table.header.is_unnamed(0);
    let is_named = is_index || is_id_name(view.name());
    let is_dense = span <= table.rows() as f64 && span >= numbers.count as f64;
    if !profile.is_whole || !(is_named || is_dense) {
        return false;
    }
    let values = || {
        view.rows.iter().filter_map(|&row| Some((f64::from(row), table.number(row as usize, view.column)?)))
    };
    let mut offsets = values().map(|(row, value)| (value - row) as i64);
    let counts_rows = offsets.next().is_some_and(|first| offsets.all(|offset| offset == first));
    let distinct = || values().map(|(_, value)| value.to_bits()).collect::<HashSet<_>>().len();
    (counts_rows && numbers.count >= 8) || {
        let distinct = distinct();
        (is_named && 10 * distinct >= 9 * numbers.count)
            || (is_dense && distinct == numbers.count && distinct >= 40)
    }
}

//! JSON Lines: one object a line. The keys of an inner object become `outer.inner`.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::Rows;
use crate::error::{Error, Result, refuse};
use crate::note::Note;
use crate::read::table::Dialect;

type Cells = IndexMap<String, String>;

pub fn json_lines(name: &str, mut file: File, _: &Dialect, rows: &mut Rows) -> Result<Vec<Note>> {
    // Any line may bring a new key, so the file is read twice.
    let mut keys = IndexSet::new();
    each_object(name, &mut file, |cells| {
        keys.extend(cells.into_iter().flat_map(IndexMap::into_keys));
        Ok(())
    })?;
    rows.write(&keys)?;
    each_object(name, &mut file, |cells| match cells {
        Some(cells) => rows.write(keys.iter().map(|key| cells.get(key).map_or("", String::as_str))),
        None => rows.skip_line(),
    })?;
    Ok(Vec::new())
}

/// Visits each line: with its cells, or with `None` if it is blank.
fn each_object(
    name: &str,
    file: &mut File,
    mut visit: impl FnMut(Option<Cells>) -> Result<()>,
) -> Result<()> {
    file.rewind().map_err(|cause| Error::unreadable(name, cause))?;
    for (line, number) in BufReader::new(file).split(b'\n').zip(1_u64..) {
        let line = line.map_err(|cause| Error::unreadable(name, cause))?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        match serde_json::from_slice(line) {
            Ok(object) => {
                let mut cells = Cells::new();
                flatten("", object, &mut cells);
                visit(Some(cells))?;
            }
            Err(_) if line.is_empty() => visit(None)?,
            Err(cause) => refuse!(
                "{name}, line {number}: this is not a JSON object from character {} on; write one whole object a line, with null for a missing value",
                cause.column()
            ),
        }
    }
    Ok(())
}

fn flatten(prefix: &str, object: Map<String, Value>, cells: &mut Cells) {
    for (key, value) in object {
        let text = match value {
            Value::Object(inner) => {
                flatten(&format!("{prefix}{key}."), inner, cells);
                continue;
            }
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        cells.insert(format!("{prefix}{key}"), text);
    }
}

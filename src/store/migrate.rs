//! Bringing what earlier releases stored up to date as it is read. No other code knows of versions.
//!
//! Versions 1 and 2 have one layout. A field that they lack is given the value that means what they did.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::dataset::Correction;

pub const VERSION: u32 = 3;

pub type Metadata = BTreeMap<String, String>;

type Step = fn(&mut Value) -> Option<()>;

/// Whether a file's checksum covers its metadata as well as its tensors.
pub fn checksum_covers_metadata(version: u32) -> bool {
    version >= 3
}

/// `None` if the metadata is not what that version wrote.
pub fn metadata(metadata: &mut Metadata, version: u32) -> Option<()> {
    if version == VERSION {
        return Some(());
    }
    let steps: [(&str, Step); 3] = [("preprocessing", preprocessing), ("data", provenance), ("run", run)];
    for (key, step) in steps {
        if let Some(text) = metadata.get_mut(key) {
            let mut value: Value = serde_json::from_str(text).ok().filter(Value::is_object)?;
            step(&mut value)?;
            *text = value.to_string();
        }
    }
    Some(())
}

fn set(object: &mut Value, key: &str, value: impl Into<Value>) -> Option<()> {
    object.as_object_mut()?.insert(key.into(), value.into());
    Some(())
}

/// Transparency was always white, and `<5` was missing.
fn preprocessing(value: &mut Value) -> Option<()> {
    if let Some(format) = value.get_mut("format") {
        return set(format, "background", "white");
    }
    value
        .get_mut("columns")?
        .as_array_mut()?
        .iter_mut()
        .try_for_each(|column| set(column, "reads_limits", false))
}

/// Rows were hashed by their inputs, and the split's bits did not cover a given test table.
fn provenance(value: &mut Value) -> Option<()> {
    corrections(value)?;
    let split = value.get_mut("split")?;
    match split.get("count").cloned() {
        Some(count) => set(split, "covered", count).and(set(split, "hashed", "inputs")),
        None => Some(()),
    }
}

fn corrections(holder: &mut Value) -> Option<()> {
    let all: Vec<Correction> = serde_json::from_value(holder.get("corrections")?.clone()).ok()?;
    set(holder, "corrections", json!(all.into_iter().map(correction).collect::<Vec<_>>()))
}

/// A row's key was seeded with its line, which only the correction's name gave.
fn correction(old: Correction) -> Correction {
    Correction { line: old.name.strip_prefix("line ").and_then(|line| line.parse().ok()), ..old }
}

/// A row of a corrections file with this header.
pub fn corrections_row(row: Correction, header: &csv::StringRecord) -> Correction {
    if header.iter().any(|name| name == "line") { row } else { correction(row) }
}

fn run(value: &mut Value) -> Option<()> {
    let spec = value.get_mut("spec")?;
    corrections(spec)?;
    // The options were one flat list. Each group now takes its own and ignores the rest.
    let group = spec["group"].as_str().map_or(json!("detect"), |name| json!({ "column": name }));
    let mut flat = spec.clone();
    set(&mut flat, "group", group)?;
    set(&mut flat, "time", "off")?;
    set(&mut flat, "task", "classify")?;
    ["columns", "pictures", "generated", "split"].iter().try_for_each(|key| set(spec, key, flat.clone()))?;

    let score = value["test_accuracy"].clone();
    set(value, "test_score", score)?;
    let state = value.get_mut("state")?;
    let form = if state["space"] == "samples" { "dual" } else { "primal" };
    set(state, "form", form)
}

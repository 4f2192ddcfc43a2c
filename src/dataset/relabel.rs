//! Making corrections, and finding the samples that they are for.

use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Correction, Dataset, Origin, Targets};
use crate::model::Label;
use crate::note::Note;
use crate::read::table::Table;

/// Each sample's key. Equal rows are numbered, so that a correction is for one of them.
fn keys(data: &Dataset) -> &[u64] {
    let samples = &data.samples;
    samples.keys.get_or_init(|| match &samples.origin {
        Origin::Files { keys, .. } => keys.clone(),
        Origin::Packed { .. } => {
            (0..samples.count()).map(|sample| xxh3_64(samples.values.raw(sample..sample + 1))).collect()
        }
        Origin::Rows(tables) => {
            let mut seen = HashMap::<u64, u64>::default();
            let hashes = tables.iter().flat_map(|table| (0..table.rows()).map(|row| table.row_hash(row)));
            hashes
                .map(|hash| {
                    xxh3_64_with_seed(
                        &hash.to_le_bytes(),
                        *seen.entry(hash).and_modify(|count| *count += 1).or_default(),
                    )
                })
                .collect()
        }
    })
}

/// The correction that would give `sample` this label, or leave it out.
pub fn correction(data: &Dataset, sample: u32, label: Option<String>) -> Correction {
    let was = data.original_targets().get(sample).map(|was| data.targets.exact(was)).unwrap_or_default();
    Correction {
        key: format!("{:016x}", keys(data)[sample as usize]),
        name: data.samples.name(sample),
        was,
        label,
        line: None,
    }
}

/// The corrections that fit a sample here, each with the sample and its new label. Of two for one
/// sample, the later stands. `names` has the data's classes, and gains any that a correction makes.
pub fn matches<'a>(
    data: &Dataset,
    names: &mut Targets,
    corrections: &'a [Correction],
) -> Vec<(u32, Option<Label>, &'a Correction)> {
    let (targets, parse) = (data.original_targets(), data.targets.parser());
    let resolve = |correction: &'a Correction| {
        Some((u64::from_str_radix(&correction.key, 16).ok()?, parse(&correction.was)?, correction))
    };
    let wanted: Vec<_> = corrections.iter().filter_map(resolve).collect();
    let mut places: HashMap<u64, Vec<u32>> =
        wanted.iter().filter(|each| each.2.line.is_none()).map(|each| (each.0, Vec::new())).collect();
    if !places.is_empty() {
        for (key, sample) in keys(data).iter().zip(0..) {
            places.entry(*key).and_modify(|samples| samples.push(sample));
        }
    }
    let mut found = std::collections::BTreeMap::new();
    for (key, was, correction) in wanted {
        let samples = match (correction.line, &data.samples.origin) {
            (None, _) => places[&key].clone(),
            (Some(line), Origin::Rows(tables)) => Vec::from_iter(find_by_line(tables, key, line)),
            _ => Vec::new(),
        };
        found.extend(
            samples
                .into_iter()
                .filter(|&sample| targets.get(sample) == Some(was))
                .map(|sample| (sample, correction)),
        );
    }
    let with_label = |(sample, correction): (u32, &'a Correction)| {
        let new = |text| parse(text).or_else(|| names.parse_or_add(text)).map(Some);
        Some((sample, correction.label.as_deref().map_or(Some(None), new)?, correction))
    };
    found.into_iter().filter_map(with_label).collect()
}

/// The sample nearest to `line` whose text gives `key`.
fn find_by_line(tables: &[Table], key: u64, line: u64) -> Option<u32> {
    /// How many rows may have been added or removed above it.
    const REACH: usize = 500;
    let mut before = 0;
    tables.iter().find_map(|table| {
        let (first, near) = (before, table.row_at(line));
        before += table.rows();
        let text =
            |row: usize| table.row(row).iter().map(|&cell| table.spell(cell)).collect::<Vec<_>>().join(",");
        let rows = (near.saturating_sub(REACH)..table.rows().min(near + REACH)).into_par_iter();
        let found = rows.filter(|&row| xxh3_64_with_seed(text(row).as_bytes(), line) == key);
        found.min_by_key(|row| row.abs_diff(near)).map(|row| (first + row) as u32)
    })
}

/// Applies the spec's corrections, and forgets those that belong to other data.
pub fn apply(data: &mut Dataset) {
    let corrections = std::mem::take(&mut data.spec.corrections);
    let mut names = data.targets.select(&[]);
    let mut matches = matches(data, &mut names, &corrections);
    matches.retain(|&(sample, new, _)| new != data.targets.get(sample));
    if matches.is_empty() {
        return;
    }
    data.targets.extend(&names);
    data.uncorrected = Some((data.test.clone(), data.targets.clone()));
    for &(sample, label, correction) in &matches {
        data.targets.set(sample, label);
        data.spec.corrections.push(correction.clone());
    }
    let excluded: foldhash::HashSet<u32> =
        matches.iter().filter(|each| each.1.is_none()).map(|each| each.0).collect();
    for part in [&mut data.train, &mut data.validation, &mut data.test] {
        part.retain(|sample| !excluded.contains(sample));
    }
    data.notes.push(Note::Corrections { changed: matches.len() - excluded.len(), excluded: excluded.len() });
}

//! Columns of free text, as against those of names and ids.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use unicode_segmentation::UnicodeSegmentation;
use xxhash_rust::xxh3::xxh3_64;

use super::profile::ColumnView;
use crate::schema::{TextEncoder, each_term};

const MOST_TERMS: usize = 50_000;
/// The vocabulary of a longer table comes from this many rows.
const MOST_ROWS: usize = 100_000;

/// Whether the cells are phrases. A name or an address is a few words, and nearly all of them start
/// with a capital; an id is one word.
pub fn is_free_text(view: ColumnView) -> bool {
    let (sample, mut words, mut lower) = (view.sample(), 0.0, 0.0);
    for &cell in &sample {
        for word in view.table.spell(cell).split_whitespace().take(100) {
            let is_caseless =
                |letter: char| letter.is_alphabetic() && !letter.is_lowercase() && !letter.is_uppercase();
            // Chinese and Thai have no spaces, and about two characters to a word.
            let count = if word.contains(is_caseless) {
                (word.unicode_words().count() as f64 / 2.0).max(1.0)
            } else {
                1.0
            };
            words += count;
            lower += if word.starts_with(|letter: char| letter.is_lowercase() || is_caseless(letter)) {
                count
            } else {
                0.0
            };
        }
    }
    let (length, is_prose) = (words / sample.len().max(1) as f64, lower > 0.4 * words);
    length >= 7.0 || (is_prose && length >= 2.5 && !view.name().to_lowercase().ends_with("name"))
}

/// The commonest terms that are in two training rows or more.
pub fn encoder(view: ColumnView) -> TextEncoder {
    let cells: Vec<_> = view.filled().step_by(view.rows.len().div_ceil(MOST_ROWS).max(1)).collect();
    // Most terms are rare, so they are counted by their hashes, and only the kept ones are spelt out.
    let hashes = |&cell: &_| {
        let mut hashes = Vec::new();
        each_term(&view.table.spell(cell), |term| hashes.push(xxh3_64(term.as_bytes())));
        hashes.sort_unstable();
        hashes.dedup();
        hashes
    };
    let mut counts = HashMap::<u64, u32>::default();
    for part in cells.chunks(4096) {
        part.par_iter()
            .map(hashes)
            .collect::<Vec<_>>()
            .into_iter()
            .flatten()
            .for_each(|hash| *counts.entry(hash).or_default() += 1);
    }
    let mut kept: Vec<(u32, u64)> =
        counts.iter().filter(|(_, count)| **count >= 2).map(|(&hash, &count)| (count, hash)).collect();
    kept.sort_unstable_by(|one, other| other.cmp(one));
    let mut wanted: HashSet<u64> = kept.iter().take(MOST_TERMS).map(|&(_, hash)| hash).collect();
    let mut terms = Vec::new();
    for &cell in &cells {
        each_term(&view.table.spell(cell), |term| {
            terms.extend(wanted.remove(&xxh3_64(term.as_bytes())).then(|| term.to_owned()));
        });
        if wanted.is_empty() {
            break;
        }
    }
    terms.sort_unstable();
    let weight = |term: &String| {
        1.0 + ((1 + cells.len()) as f32 / (1 + counts[&xxh3_64(term.as_bytes())]) as f32).ln()
    };
    TextEncoder { weights: terms.iter().map(weight).collect(), terms }
}

//! What the training rows of each column look like.

use rayon::prelude::*;

use super::cell::Meaning;
use super::sheet::Table;
use crate::data::scaling::RunningStats;

#[derive(Clone, Copy)]
pub struct Profile {
    pub numbers: RunningStats,
    pub is_whole: bool,
    pub words: usize,
    pub gaps: usize,
}

pub fn of_columns(table: &Table, rows: &[u32]) -> Vec<Profile> {
    let blank = |column| {
        let first = rows.iter().find_map(|&row| table.number(row as usize, column));
        Profile { numbers: RunningStats::about(first.unwrap_or(0.0)), is_whole: true, words: 0, gaps: 0 }
    };
    let blank: Vec<Profile> = (0..table.width()).map(blank).collect();
    // Parts of a fixed size, added in order, give the same sums on any number of threads.
    let part = |rows: &[u32]| {
        let mut profiles = blank.clone();
        for &row in rows {
            for (profile, &cell) in profiles.iter_mut().zip(table.row(row as usize)) {
                match table.meaning(cell) {
                    Meaning::Number(number) => {
                        profile.numbers.add(number);
                        profile.is_whole = profile.is_whole && number.fract() == 0.0;
                    }
                    Meaning::Text => profile.words += 1,
                    Meaning::Gap => profile.gaps += 1,
                    Meaning::Missing => {}
                }
            }
        }
        profiles
    };
    let parts: Vec<_> = rows.par_chunks(((1 << 18) / table.width()).max(256)).map(part).collect();
    let mut whole = blank;
    for part in parts {
        for (whole, part) in whole.iter_mut().zip(part) {
            whole.numbers.merge(&part.numbers);
            whole.is_whole &= part.is_whole;
            whole.words += part.words;
            whole.gaps += part.gaps;
        }
    }
    whole
}

/// Whether these values, each with its label, give the labels away almost without fail.
pub fn gives_away(mut pairs: Vec<(f64, u32)>, classes: usize) -> bool {
    let commonest = |pairs: &[(f64, u32)]| {
        let runs = pairs.chunk_by(|a, b| a.1 == b.1);
        runs.map(|run| (run.len(), run[0].1)).max().unwrap_or_default()
    };
    pairs.sort_unstable_by_key(|pair| pair.1);
    let guessing_mistakes = pairs.len() - commonest(&pairs).0;
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    // A value that occurs once can only be judged by its neighbour.
    let (mut mistakes, mut previous) = (0, None);
    for same in pairs.chunk_by(|a, b| a.0.total_cmp(&b.0).is_eq()) {
        let (count, label) = commonest(same);
        mistakes +=
            same.len() - count + usize::from(count == 1 && previous.is_some_and(|other| other != label));
        previous = Some(label);
    }
    let mistakes = mistakes.saturating_sub(classes.saturating_sub(1));
    classes > 1
        && pairs.len() >= 10 * classes
        && 50 * mistakes <= pairs.len()
        && 10 * mistakes < guessing_mistakes
}

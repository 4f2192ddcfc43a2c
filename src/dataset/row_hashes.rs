//! The hashes of a table's training rows, by which they are known after an edit or a sort.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::packed::Packed;

/// More hashes would swell the model's file.
const MOST_ROWS: u64 = 100_000;

/// What a sample was to a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Train,
    Test,
    /// A copy of a training sample.
    Duplicate,
    /// It was there at training, and was neither trained nor tested on.
    Unused,
    New,
    /// A row of a long table that has been edited or sorted.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowHashes {
    #[serde(default)]
    rows: Packed<u32>,
    /// Of a long table, only the hashes up to this are kept.
    #[serde(default)]
    highest_row: Option<u32>,
    /// The share of them that equal another row without being its copy, as two passengers of one age and
    /// class do. Older models have none, and hold each hash only once.
    #[serde(default)]
    coincidence: Option<f64>,
}

/// How some rows relate to the table of training.
#[derive(Clone, Copy, PartialEq)]
pub enum Relation {
    /// They follow all of it.
    Appended,
    /// There are as many, so they may be its rows in another order.
    SameCount,
    Other,
}

impl RowHashes {
    /// Copies have the same number in `groups`.
    pub fn of(rows: &[u32], hash: impl Fn(u32) -> u32 + Sync, groups: Option<&[u32]>) -> Self {
        let count = rows.len() as u64;
        let highest_row = (count > MOST_ROWS).then(|| ((MOST_ROWS << 32) / count) as u32);
        let mut kept: Vec<(u32, u32)> = rows
            .par_iter()
            .map(|&row| {
                (hash(row), groups.and_then(|groups| groups.get(row as usize).copied()).unwrap_or(row))
            })
            .filter(|&(hash, _)| hash <= highest_row.unwrap_or(u32::MAX))
            .collect();
        kept.sort_unstable();
        let equal = kept.chunk_by(|one, other| one.0 == other.0);
        let by_chance: usize = equal.filter(|equal| equal.first() != equal.last()).map(<[_]>::len).sum();
        Self {
            coincidence: Some(by_chance as f64 / kept.len().max(1) as f64),
            rows: Packed(kept.into_iter().map(|(hash, _)| hash).collect()),
            highest_row,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.0.is_empty()
    }

    /// Whether each row with these hashes was trained on, is new, or cannot be told.
    pub fn roles(&self, hashes: &[u32], relation: Relation) -> Vec<Role> {
        let mut left = HashMap::<u32, u32>::default();
        self.rows.0.iter().for_each(|&hash| *left.entry(hash).or_default() += 1);
        // In a sorted table, a held-out row is one more than training had of its kind.
        let is_counted = relation == Relation::SameCount && self.coincidence.is_some();
        let role = |hash: &u32| {
            if self.highest_row.is_some_and(|highest| *hash > highest) {
                return Role::Unknown;
            }
            match left.get_mut(hash) {
                Some(left @ 1..) => {
                    *left -= u32::from(is_counted);
                    Role::Train
                }
                _ => Role::New,
            }
        };
        let mut roles: Vec<Role> = hashes.iter().map(role).collect();
        let [matched, new] =
            [Role::Train, Role::New].map(|wanted| roles.iter().filter(|&&role| role == wanted).count());
        if !is_counted && self.is_coincidence(matched, matched + new) {
            roles.fill(Role::New);
        } else if relation == Relation::Appended || 100 * matched <= new {
            // If hardly any of the rows that can be checked were trained on, the others are new as well.
            roles.iter_mut().filter(|role| **role == Role::Unknown).for_each(|role| *role = Role::New);
        }
        roles
    }

    /// Whether some rows with these hashes may equal training rows, but no more than chance explains.
    pub fn is_chance(&self, hashes: &[u32]) -> bool {
        self.coincidence > Some(0.0) && !self.roles(hashes, Relation::Other).contains(&Role::Train)
    }

    /// Whether new rows would equal this many training rows by chance, within three standard errors.
    fn is_coincidence(&self, matched: usize, checked: usize) -> bool {
        /// A few rows say little, and must not pass for new on that account.
        const WIDEST_MARGIN: f64 = 0.2;
        let (expected, checked) = (self.coincidence.unwrap_or(0.0), checked as f64);
        let variance = expected * (1.0 - expected) * (1.0 / checked + 2.0 / self.rows.0.len() as f64);
        matched as f64 / checked <= expected + (3.0 * variance.sqrt()).min(WIDEST_MARGIN)
    }
}

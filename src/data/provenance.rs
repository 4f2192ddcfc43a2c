//! What a model remembers of its data, so that it is never scored on what it was trained on.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Correction, Dataset, Origin, Samples};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub name: String,
    /// The seed that generated data was drawn from.
    pub draw: u64,
    pub noise: Option<f64>,
    pub corrections: Vec<Correction>,
    split: Split,
}

/// Each part is in base 64.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "lowercase")]
enum Split {
    /// The hashes of picture files, so that adding, moving or renaming files does no harm.
    Content { train: String, test: String },
    /// One bit for each of the first `count` samples, whose inputs hash to `fingerprint`.
    Position {
        fingerprint: String,
        count: usize,
        train: String,
        test: String,
        /// The hashes of a table's training rows, by which they are known after an edit or a sort.
        #[serde(default)]
        rows: String,
        /// Of a long table, only the hashes up to this are kept.
        #[serde(default)]
        highest_row: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Train,
    Test,
    New,
    /// A row of a long table that has been edited or sorted.
    Unknown,
}

fn fingerprint(samples: &Samples, count: usize) -> String {
    format!("{:016x}", xxh3_64(samples.values.raw(0..count)))
}

fn row_hash(samples: &Samples, row: usize) -> u32 {
    xxh3_64(samples.values.raw(row..row + 1)) as u32
}

/// The hashes of a table's training rows, and the highest that is kept if all would swell the file.
/// There are none if the rows mostly repeat.
fn row_hashes(data: &Dataset) -> (String, Option<u32>) {
    const MOST_ROWS: u64 = 100_000;
    let rows = if data.encoding().is_some() { &data.train[..] } else { &[] };
    let highest = (rows.len() as u64 > MOST_ROWS).then(|| ((MOST_ROWS << 32) / rows.len() as u64) as u32);
    let hashes = rows.par_iter().map(|&row| row_hash(&data.samples, row as usize));
    let mut hashes: Vec<u32> = hashes.filter(|&hash| hash <= highest.unwrap_or(u32::MAX)).collect();
    hashes.par_sort_unstable();
    hashes.dedup();
    if 5 * hashes.len() < rows.len().min(MOST_ROWS as usize) {
        return (String::new(), None);
    }
    (BASE64_STANDARD.encode(hashes.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>()), highest)
}

impl Provenance {
    pub fn of(data: &Dataset) -> Self {
        let before = data.uncorrected_test.as_ref().map_or(&data.test, |(samples, _)| samples);
        let parts = [&data.train, before];
        let split = if let Origin::Files { keys, .. } = &data.samples.origin {
            let hashes = |part: &Vec<u32>| {
                part.iter().flat_map(|&sample| keys[sample as usize].to_le_bytes()).collect()
            };
            let [train, test] = parts.map(hashes).map(|bytes: Vec<u8>| BASE64_STANDARD.encode(bytes));
            Split::Content { train, test }
        } else {
            let count = match &data.samples.origin {
                Origin::Rows(tables) => tables[0].rows(),
                _ => data.samples.count(),
            };
            let [train, test] = parts.map(|part| {
                let mut bits = vec![0_u8; count.div_ceil(8)];
                for &sample in part.iter().filter(|&&sample| (sample as usize) < count) {
                    bits[sample as usize / 8] |= 1 << (sample % 8);
                }
                BASE64_STANDARD.encode(bits)
            });
            let (rows, highest_row) = row_hashes(data);
            Split::Position {
                fingerprint: fingerprint(&data.samples, count),
                count,
                train,
                test,
                rows,
                highest_row,
            }
        };
        let spec = &data.spec;
        let draw = spec.draw.unwrap_or(spec.seed);
        Self {
            name: data.name.clone(),
            draw,
            noise: spec.noise,
            corrections: spec.corrections.clone(),
            split,
        }
    }

    /// What each sample was to the model, and whether its whole test set is among them.
    pub(super) fn roles(&self, samples: &Samples) -> (Vec<Role>, bool) {
        let decode = |text: &str| BASE64_STANDARD.decode(text).unwrap_or_default();
        let role = |is_test, is_train| match (is_test, is_train) {
            (true, _) => Role::Test,
            (_, true) => Role::Train,
            _ => Role::New,
        };
        match (&self.split, &samples.origin) {
            (Split::Content { train, test }, Origin::Files { keys, .. }) => {
                let [train, test] = [train, test].map(|part| {
                    decode(part)
                        .as_chunks()
                        .0
                        .iter()
                        .copied()
                        .map(u64::from_le_bytes)
                        .collect::<HashSet<u64>>()
                });
                let whole = !test.is_empty() && test.is_subset(&keys.iter().copied().collect());
                (keys.iter().map(|key| role(test.contains(key), train.contains(key))).collect(), whole)
            }
            (Split::Position { fingerprint: expected, count, train, test, .. }, _)
                if *count <= samples.count() && fingerprint(samples, *count) == *expected =>
            {
                let [train, test] = [train, test].map(|part| decode(part));
                let has =
                    |bits: &[u8], at: usize| bits.get(at / 8).is_some_and(|byte| byte >> (at % 8) & 1 == 1);
                let roles: Vec<Role> =
                    (0..samples.count()).map(|at| role(has(&test, at), has(&train, at))).collect();
                let whole = roles.contains(&Role::Test);
                (roles, whole)
            }
            (Split::Position { rows, highest_row, .. }, Origin::Rows(_)) if !rows.is_empty() => {
                let trained: HashSet<u32> =
                    decode(rows).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
                let hashes: Vec<u32> = (0..samples.count()).map(|row| row_hash(samples, row)).collect();
                // A few equal rows in another table are only a coincidence.
                let is_same_table =
                    2 * trained.intersection(&hashes.iter().copied().collect()).count() > trained.len();
                let of_hash = |hash: u32| match highest_row {
                    Some(highest) if is_same_table && hash > *highest => Role::Unknown,
                    _ => role(false, is_same_table && trained.contains(&hash)),
                };
                (hashes.into_iter().map(of_hash).collect(), false)
            }
            _ => (vec![Role::New; samples.count()], false),
        }
    }
}

//! What a model remembers of its data, so that it is never scored on what it was trained on, and so
//! that its run can go on with the same samples.

use std::ops::Range;

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

use super::near_duplicates::Sketches;
use super::packed::{Bits, Packed};
use super::row_hashes::{Relation, Role, RowHashes};
use super::{Correction, Dataset, Origin, Samples, Targets, UNLABELLED};
use crate::model::{Inputs, Label};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub name: String,
    /// The seed that generated data was drawn from.
    pub draw: u64,
    pub noise: Option<f64>,
    pub corrections: Vec<Correction>,
    split: Split,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "by", rename_all = "lowercase")]
enum Split {
    /// The hashes of picture files, so that adding, moving or renaming files does no harm.
    Content {
        train: Packed<u64>,
        test: Packed<u64>,
        /// Of a given test set.
        #[serde(default)]
        duplicates: Packed<u64>,
        #[serde(default)]
        sketches: Sketches,
    },
    Position(Positions),
}

/// The split as one bit for each of the first `covered` samples. The first `count` of them are the
/// main table or the IDX files, and hash to `fingerprint`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Positions {
    fingerprint: String,
    hashed: Hashed,
    count: usize,
    covered: usize,
    train: Bits,
    test: Bits,
    #[serde(flatten)]
    rows: RowHashes,
}

/// What stands for a sample in a hash.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Hashed {
    /// A row's inputs, with its categories expanded.
    Inputs,
    /// Its stored values and its words. A row's own hash also covers its label.
    Values,
}

impl Hashed {
    /// A hasher that has taken in these samples.
    fn of_samples(self, samples: &Samples, range: Range<usize>) -> Xxh3 {
        if self == Self::Inputs && matches!(samples.origin, Origin::Rows(_)) {
            let mut hasher = Xxh3::new();
            range.for_each(|sample| hasher.update(bytemuck::cast_slice(&samples.inputs(sample as u32))));
            return hasher;
        }
        let mut hasher = samples.hash_values(range.clone());
        for sample in range.take(samples.words.ends.len()) {
            samples.words(sample as u32).iter().for_each(|(term, _)| hasher.update(&term.to_le_bytes()));
        }
        hasher
    }

    fn fingerprint(self, samples: &Samples, range: Range<usize>) -> String {
        format!("{:016x}", self.of_samples(samples, range).digest())
    }

    pub fn row(self, samples: &Samples, targets: &Targets, sample: u32) -> u64 {
        if self == Self::Inputs {
            return xxh3_64(bytemuck::cast_slice(&samples.inputs(sample)));
        }
        let label = match targets.get(sample) {
            Some(Label::Class(class)) => class.into(),
            Some(Label::Value(value)) => value.to_bits(),
            None => u64::MAX,
        };
        let seed = samples
            .words(sample)
            .iter()
            .fold(label, |seed, (term, _)| xxh3_64_with_seed(&term.to_le_bytes(), seed));
        xxh3_64_with_seed(samples.values.raw(sample as usize..sample as usize + 1), seed)
    }

    /// Changes if any sample, label or part of the split does. A given validation set is left out.
    pub fn of_dataset(self, data: &Dataset) -> String {
        let count = data.validation.first().map_or(data.samples.count(), |&first| first as usize);
        let mut hasher = Xxh3::new();
        match &data.samples.origin {
            // Decoders and instruction sets may differ by a level, so the files stand for the pixels.
            Origin::Files { keys, .. } => hasher.update(bytemuck::cast_slice(&keys[..count])),
            _ => hasher = self.of_samples(&data.samples, 0..count),
        }
        match &data.targets {
            Targets::Classes(labels) => {
                let known = |&code: &u32| {
                    if (code as usize) < data.schema.classes().len() { code } else { UNLABELLED }
                };
                hasher.update(bytemuck::cast_slice(
                    &labels.codes[..count].iter().map(known).collect::<Vec<_>>(),
                ));
            }
            Targets::Values(values) => hasher.update(bytemuck::cast_slice(&values[..count])),
        }
        for part in [&data.train, &data.test] {
            hasher.update(bytemuck::cast_slice(part));
        }
        format!("{:016x}", hasher.digest())
    }
}

impl Positions {
    fn of(data: &Dataset, train: &[u32], test: &[u32]) -> Self {
        let (samples, hashed) = (&data.samples, Hashed::Values);
        let count = samples.main_count();
        // Where rows repeat by chance, an equal row is no sign of having been trained on.
        let known = if data.grouping.are_distinctive { train } else { &[] };
        let hash = |row| hashed.row(samples, data.original_targets(), row) as u32;
        Self {
            rows: RowHashes::of(known, hash, data.grouping.groups.as_deref()),
            fingerprint: hashed.fingerprint(samples, 0..count),
            hashed,
            count,
            covered: samples.count(),
            train: Bits::of(train),
            test: Bits::of(test),
        }
    }

    /// Where the samples of training are among the first `count`. A few may have come before them.
    fn locate(&self, samples: &Samples, count: usize) -> Option<Range<usize>> {
        let mut ranges = (0..=count.checked_sub(self.count)?.min(3)).map(|first| first..first + self.count);
        ranges.find(|range| self.hashed.fingerprint(samples, range.clone()) == self.fingerprint)
    }

    fn role_at(&self, place: usize) -> Role {
        match (self.test.has(place), self.train.has(place)) {
            (true, _) => Role::Test,
            (_, true) => Role::Train,
            _ => Role::Unused,
        }
    }

    fn roles(&self, samples: &Samples, targets: &Targets) -> Vec<Role> {
        let known = self.locate(samples, samples.count());
        let relation = match known {
            Some(_) => Relation::Appended,
            None if samples.count() == self.count => Relation::SameCount,
            None => Relation::Other,
        };
        let known = known.unwrap_or_default();
        let mut roles = if self.rows.is_empty() || !matches!(samples.origin, Origin::Rows(_)) {
            vec![Role::New; samples.count() - known.len()]
        } else {
            let hash = |other: usize| {
                let row = if other < known.start { other } else { other + known.len() };
                self.hashed.row(samples, targets, row as u32) as u32
            };
            let hashes: Vec<u32> = (0..samples.count() - known.len()).into_par_iter().map(hash).collect();
            self.rows.roles(&hashes, relation)
        };
        roles.splice(known.start..known.start, (0..known.len()).map(|place| self.role_at(place)));
        roles
    }
}

impl Provenance {
    pub fn of(data: &Dataset) -> Self {
        let (train, test) = (
            [&data.train[..], &data.validation].concat(),
            data.uncorrected.as_ref().map_or(&data.test, |(test, _)| test),
        );
        let split = if let Origin::Files { keys, signatures, .. } = &data.samples.origin {
            let sketches = Sketches::of(signatures, data.original_targets(), &train);
            let [train, test, duplicates] = [&train, test, &data.duplicates]
                .map(|part| Packed(part.iter().map(|&sample| keys[sample as usize]).collect()));
            Split::Content { train, test, duplicates, sketches }
        } else {
            Split::Position(Positions::of(data, &train, test))
        };
        let spec = &data.spec;
        Self {
            name: data.name.clone(),
            draw: spec.draw(),
            noise: spec.generated.noise,
            corrections: spec.corrections.clone(),
            split,
        }
    }

    pub fn hashed(&self) -> Hashed {
        if let Split::Position(positions) = &self.split { positions.hashed } else { Hashed::Values }
    }

    /// What each sample was to the model.
    pub fn roles(&self, samples: &Samples, targets: &Targets) -> Vec<Role> {
        match (&self.split, &samples.origin) {
            (
                Split::Content { train, test, duplicates, sketches },
                Origin::Files { keys, signatures, .. },
            ) => {
                let parts = [(train, Role::Train), (duplicates, Role::Duplicate), (test, Role::Test)];
                let known: HashMap<u64, Role> =
                    parts.iter().flat_map(|(keys, role)| keys.0.iter().map(|&key| (key, *role))).collect();
                let index = sketches.index();
                let role = |(sample, key): (usize, &u64)| match known.get(key) {
                    Some(&role) => role,
                    None if index.has_copy_of(&signatures[sample], targets.stratum(sample as u32)) => {
                        Role::Duplicate
                    }
                    None => Role::New,
                };
                keys.par_iter().enumerate().map(role).collect()
            }
            (Split::Position(positions), Origin::Rows(_) | Origin::Packed { .. }) => {
                positions.roles(samples, targets)
            }
            _ => vec![Role::New; samples.count()],
        }
    }

    /// The rows of training among the `rows` of its table, if they are still there, together and in order.
    pub fn locate(&self, samples: &Samples, rows: usize) -> Option<Range<usize>> {
        if let Split::Position(positions) = &self.split { positions.locate(samples, rows) } else { None }
    }

    /// The training and the test samples as they were. The first `main` samples are not of a given test
    /// set, and `is_known` says whether a sample has a label that the model could give.
    pub fn split(
        &self,
        samples: &Samples,
        main: usize,
        is_known: impl Fn(u32) -> bool,
    ) -> (Vec<u32>, Vec<u32>) {
        let roles: Vec<Role> = match (&self.split, &samples.origin) {
            (Split::Content { train, test, .. }, Origin::Files { keys, .. }) => {
                let [mut train, mut test] = [train, test].map(|part| {
                    let mut counts = HashMap::<u64, usize>::default();
                    part.0.iter().for_each(|&key| *counts.entry(key).or_default() += 1);
                    counts
                });
                let take = |counts: &mut HashMap<u64, usize>, key: &u64| {
                    counts.get_mut(key).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
                };
                let role = |(sample, key): (usize, &u64)| match () {
                    () if sample < main && take(&mut train, key) => Role::Train,
                    () if (sample >= main || main == keys.len()) && take(&mut test, key) => Role::Test,
                    () => Role::Unused,
                };
                keys.iter().enumerate().map(role).collect()
            }
            (Split::Position(positions), _) => {
                let role = |sample: usize| match sample < positions.covered {
                    true => positions.role_at(sample),
                    false if is_known(sample as u32) => Role::Test,
                    false => Role::Unused,
                };
                (0..samples.count()).map(role).collect()
            }
            _ => Vec::new(),
        };
        [Role::Train, Role::Test]
            .map(|wanted| {
                roles.iter().zip(0..).filter(|(role, _)| **role == wanted).map(|(_, sample)| sample).collect()
            })
            .into()
    }
}

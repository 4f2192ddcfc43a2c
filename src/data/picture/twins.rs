//! The pictures that a split must not separate: copies, and the user's own groups.

use std::path::Path;

use foldhash::HashMap;

use super::Listing;
use super::look_alikes;
use super::pattern::Signature;
use crate::Result;
use crate::data::DataSpec;
use crate::error::refuse;

/// Sets of samples that grow by joining.
struct Sets(Vec<u32>);

impl Sets {
    fn root(&mut self, mut sample: u32) -> u32 {
        while self.0[sample as usize] != sample {
            self.0[sample as usize] = self.0[self.0[sample as usize] as usize];
            sample = self.0[sample as usize];
        }
        sample
    }

    /// Whether they were apart.
    fn join(&mut self, one: u32, other: u32) -> bool {
        let (one, other) = (self.root(one), self.root(other));
        self.0[one.max(other) as usize] = one.min(other);
        one != other
    }

    /// Joins the samples that share a key, and counts the joins.
    fn join_by<K: Eq + std::hash::Hash>(&mut self, keys: impl Iterator<Item = K>) -> usize {
        let mut first_seen = HashMap::default();
        keys.zip(0..)
            .map(|(key, sample)| usize::from(self.join(*first_seen.entry(key).or_insert(sample), sample)))
            .sum()
    }
}

/// A group number for each picture, with twins and `--group` joined, and how many are twins.
pub fn groups(
    listing: &Listing,
    keys: &[u64],
    signatures: &[Signature],
    spec: &DataSpec,
) -> Result<(Vec<u32>, usize)> {
    let mut sets = Sets((0..keys.len() as u32).collect());
    let mut twins = sets.join_by(keys.iter());
    twins += sets.join_by(listing.paths.iter().map(|path| without_picture_extension(path)));
    twins += look_alikes::pairs(signatures, &listing.labels.codes, !spec.reads_as_version_1)
        .into_iter()
        .filter(|&(one, other)| sets.join(one, other))
        .count();
    match (&listing.groups, spec.group.as_deref()) {
        (Some(groups), _) => sets.join_by(groups.iter()),
        (None, Some("folder")) => sets.join_by(listing.paths.iter().map(|path| path.parent())),
        (None, Some(other)) => {
            refuse!("{} has no column \"{other}\"; for folders of pictures use --group folder", spec.source)
        }
        (None, None) => 0,
    };
    Ok(((0..keys.len() as u32).map(|sample| sets.root(sample)).collect(), twins))
}

fn without_picture_extension(path: &Path) -> std::path::PathBuf {
    if super::has_picture_extension(path) { path.with_extension("") } else { path.to_owned() }
}

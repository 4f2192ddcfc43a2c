//! Sets of samples that grow by joining.

use foldhash::HashMap;

pub struct UnionFind(Vec<u32>);

impl UnionFind {
    pub fn new(samples: usize) -> Self {
        Self((0..samples as u32).collect())
    }

    /// The first sample of the set.
    pub fn root(&mut self, mut sample: u32) -> u32 {
        while self.0[sample as usize] != sample {
            self.0[sample as usize] = self.0[self.0[sample as usize] as usize];
            sample = self.0[sample as usize];
        }
        sample
    }

    pub fn join(&mut self, one: u32, other: u32) {
        let (one, other) = (self.root(one), self.root(other));
        self.0[one.max(other) as usize] = one.min(other);
    }

    /// Joins the samples that share a key.
    pub fn join_by<K: Eq + std::hash::Hash>(&mut self, keys: impl Iterator<Item = K>) {
        let mut first_seen = HashMap::default();
        for (key, sample) in keys.zip(0..) {
            self.join(*first_seen.entry(key).or_insert(sample), sample);
        }
    }

    pub fn roots(&mut self) -> Vec<u32> {
        (0..self.0.len() as u32).map(|sample| self.root(sample)).collect()
    }
}

//! Holding samples out, and thinning them: stratified and seeded, with groups kept whole.

use std::sync::Arc;

use foldhash::HashSet;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Targets;
use crate::random::{Purpose, generator};

/// What a split must respect. The lists cover the samples that can be split.
#[derive(Clone, Debug, Default)]
pub struct Grouping {
    /// Samples with the same number stay on one side.
    pub groups: Option<Arc<[u32]>>,
    /// If there are any, the latest samples are held out.
    pub times: Option<Arc<[i64]>>,
    /// Whether the samples vary so much that two equal ones must be copies.
    pub are_distinctive: bool,
}

fn strata(targets: &Targets, samples: &[u32]) -> Vec<usize> {
    let mut counts = vec![0; targets.classes().len() + 1];
    samples.iter().for_each(|&sample| counts[targets.stratum(sample)] += 1);
    counts
}

impl Grouping {
    /// The groups that `sorted` falls into, once this has sorted it.
    fn members<'a>(&self, samples: &'a mut [u32]) -> Vec<&'a [u32]> {
        let Some(groups) = &self.groups else { return samples.chunks(1).collect() };
        samples.sort_by_key(|&sample| groups[sample as usize]);
        samples.chunk_by(|&a, &b| groups[a as usize] == groups[b as usize]).collect()
    }

    /// Divides `samples` into those to train on and about `share` of them to hold out. Each `round`
    /// of a seed gives another division.
    pub fn hold_out(
        &self,
        samples: &[u32],
        targets: &Targets,
        share: f64,
        (seed, round): (u64, u64),
    ) -> (Vec<u32>, Vec<u32>) {
        let mut order = samples.to_vec();
        let mut is_held = vec![false; samples.iter().max().map_or(0, |&last| last as usize + 1)];
        let mut hold = |members: &[u32]| members.iter().for_each(|&member| is_held[member as usize] = true);
        let (mut random, mut quota) =
            (generator(seed, Purpose::Split, round), Quota::new(targets, samples, share));
        if let Some(times) = &self.times {
            latest(self.members(&mut order), times, (samples.len() as f64 * share).round() as usize)
                .into_iter()
                .for_each(hold);
        } else if self.groups.is_some() {
            let mut groups = self.members(&mut order);
            groups.shuffle(&mut random);
            let mut chosen: Vec<&[u32]> = groups.iter().copied().filter(|group| quota.take(group)).collect();
            // With a few large groups none may come near the share, yet one is better than nothing.
            if chosen.is_empty() && share > 0.0 {
                chosen.extend(
                    groups
                        .into_iter()
                        .filter(|group| quota.spares_every_class(group))
                        .min_by_key(|group| group.len()),
                );
            }
            chosen.into_iter().for_each(hold);
        } else {
            order.shuffle(&mut random);
            let wanted = quota.wanted.iter().sum::<i64>() as usize;
            order.chunks(1).filter(|sample| quota.take(sample)).take(wanted).for_each(&mut hold);
        }
        samples.iter().partition(|&&sample| !is_held[sample as usize])
    }

    /// Deals `samples` into folds, each with whole groups and about its share of each class.
    pub fn folds(&self, samples: &[u32], targets: &Targets, count: usize) -> Vec<Vec<u32>> {
        let (mut order, mut folds) = (samples.to_vec(), vec![Vec::new(); count]);
        let mut groups = self.members(&mut order);
        groups.sort_by_key(|group| (targets.stratum(group[0]), group.len()));
        for (group, fold) in groups.into_iter().zip((0..count).cycle()) {
            folds[fold].extend(group);
        }
        folds
    }
}

/// The groups that begin last, with about `wanted` samples in all. Those that begin together stay
/// together, and the first are never taken.
fn latest<'a>(mut groups: Vec<&'a [u32]>, times: &[i64], wanted: usize) -> Vec<&'a [u32]> {
    let start = |group: &[u32]| group.iter().map(|&sample| times[sample as usize]).min();
    groups.sort_by_cached_key(|group| std::cmp::Reverse(start(group)));
    let moments: Vec<_> = groups.chunk_by(|one, other| start(one) == start(other)).collect();
    let mut taken = 0;
    let is_wanted = |moment: &&&[&[u32]]| {
        let size: usize = moment.iter().map(|group| group.len()).sum();
        let is_nearer = taken + size / 2 < wanted || (taken == 0 && wanted > 0);
        taken += size;
        is_nearer
    };
    moments[..moments.len().saturating_sub(1)]
        .iter()
        .take_while(is_wanted)
        .flat_map(|moment| *moment)
        .copied()
        .collect()
}

/// How many samples of each class are still to be held out, and how many are left to train on.
struct Quota<'a> {
    targets: &'a Targets,
    wanted: Vec<i64>,
    left: Vec<usize>,
}

impl<'a> Quota<'a> {
    fn new(targets: &'a Targets, samples: &[u32], share: f64) -> Self {
        let left = strata(targets, samples);
        Self {
            targets,
            wanted: left.iter().map(|&size| (size as f64 * share).round() as i64).collect(),
            left,
        }
    }

    /// Holds the group out if that brings the classes nearer their shares and empties none.
    fn take(&mut self, group: &[u32]) -> bool {
        let (mut gain, mut empties_a_class) = (0, false);
        for class in group.iter().map(|&member| self.targets.stratum(member)) {
            gain += if self.wanted[class] > 0 { 1 } else { -1 };
            self.wanted[class] -= 1;
            self.left[class] -= 1;
            empties_a_class |= self.left[class] == 0;
        }
        let is_taken = gain > 0 && !empties_a_class;
        for class in group.iter().filter(|_| !is_taken).map(|&member| self.targets.stratum(member)) {
            self.wanted[class] += 1;
            self.left[class] += 1;
        }
        is_taken
    }

    fn spares_every_class(&self, group: &[u32]) -> bool {
        strata(self.targets, group).iter().zip(&self.left).all(|(&taken, &left)| taken == 0 || taken < left)
    }
}

/// Divides `given` into the samples that share a key with one of `train`, and the others.
pub fn part_copies<K: Eq + std::hash::Hash + Send + Sync>(
    given: &[u32],
    train: &[u32],
    key: impl Fn(u32) -> K + Sync,
) -> (Vec<u32>, Vec<u32>) {
    // A test set is the smaller as a rule, so its keys are the ones to keep.
    let keys: Vec<K> = given.par_iter().map(|&sample| key(sample)).collect();
    let known: HashSet<&K> = keys.iter().collect();
    let shared: HashSet<&K> =
        train.par_iter().filter_map(|&sample| known.get(&key(sample)).copied()).collect();
    let part = |are_copies: bool| {
        let pairs = given.iter().zip(&keys).filter(|(_, key)| shared.contains(key) == are_copies);
        pairs.map(|(&sample, _)| sample).collect()
    };
    (part(true), part(false))
}

/// At most `most` of `samples` from each class, in their order.
pub fn thin(samples: &[u32], targets: &Targets, most: usize, seed: u64) -> Vec<u32> {
    let mut chosen = samples.to_vec();
    chosen.shuffle(&mut generator(seed, Purpose::Subset, 0));
    let mut taken = vec![0; targets.classes().len() + 1];
    chosen.retain(|&sample| {
        let taken = &mut taken[targets.stratum(sample)];
        *taken += 1;
        *taken <= most
    });
    chosen.sort_unstable();
    chosen
}

/// Takes samples that lie sorted by class from each class in turn, so that the first page of a
/// review shows them all. Samples that are mixed already keep their order.
pub fn interleave(samples: &mut [u32], targets: &Targets, classes: usize) {
    let mut runs = samples.chunk_by(|&one, &other| targets.stratum(one) == targets.stratum(other));
    if runs.nth(2 * classes).is_some() {
        return;
    }
    let mut seen = vec![0_u32; targets.classes().len() + 1];
    samples.sort_by_cached_key(|&sample| {
        let turn = &mut seen[targets.stratum(sample)];
        *turn += 1;
        *turn
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Labels;

    fn classes(codes: Vec<u32>) -> (Vec<u32>, Targets) {
        let names = (0..=*codes.iter().max().unwrap()).map(|class| class.to_string()).collect();
        ((0..codes.len() as u32).collect(), Targets::Classes(Labels { names, codes }))
    }

    #[test]
    fn each_class_gives_its_share_and_keeps_a_training_sample() {
        let (all, targets) = classes([vec![0; 100], vec![1; 10], vec![2]].concat());
        let (train, test) = Grouping::default().hold_out(&all, &targets, 0.2, (0, 0));
        assert_eq!([&train, &test].map(|part| targets.class_counts(part)), [[80, 8, 1], [20, 2, 0]]);
        let (train, _) = Grouping::default().hold_out(&all, &targets, 0.99, (0, 0));
        assert_eq!(targets.class_counts(&train), [1, 1, 1]);
    }

    #[test]
    fn groups_stay_whole_in_a_split_and_in_folds() {
        let (all, targets) = classes((0..120).map(|sample| sample % 2).collect());
        for (seed, size) in (0..20).zip([3, 7, 60].into_iter().cycle()) {
            let grouping = Grouping {
                groups: Some((0..120).map(|sample| sample / size).collect()),
                ..Grouping::default()
            };
            let (train, test) = grouping.hold_out(&all, &targets, 0.2, (seed, 0));
            let are_apart =
                |one: &[u32], other: &[u32]| one.iter().all(|a| other.iter().all(|b| a / size != b / size));
            assert!(!test.is_empty() && test.len() <= 60 && are_apart(&train, &test));
            let folds = grouping.folds(&all, &targets, 5);
            assert!(folds.concat().len() == 120 && are_apart(&folds[0], &folds[1..].concat()));
        }
    }

    #[test]
    fn the_latest_whole_days_are_held_out() {
        let (all, targets) = classes((0..100).map(|sample| sample % 2).collect());
        let grouping =
            Grouping { times: Some((0..100).map(|sample| -sample / 7).collect()), ..Grouping::default() };
        assert_eq!(grouping.hold_out(&all, &targets, 0.2, (0, 0)).1, (0..21).collect::<Vec<_>>());
    }
}

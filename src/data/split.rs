//! Holding samples out, and thinning them: stratified and seeded.

use rand::seq::SliceRandom;

use super::UNLABELLED;
use super::labels::count;
use crate::random::{Purpose, generator};
use crate::text::counted;

/// The samples in `range` that have a label.
pub fn labelled(labels: &[u32], range: std::ops::Range<usize>) -> Vec<u32> {
    range.filter(|&sample| labels[sample] != UNLABELLED).map(|sample| sample as u32).collect()
}

/// Divides `samples` into training and test, with about `share` of each class in the test set.
/// Samples of one group stay together, and no class loses its last training sample.
pub fn hold_out(
    samples: &[u32],
    (labels, classes): (&[u32], usize),
    groups: Option<&[u32]>,
    share: f64,
    seed: u64,
) -> (Vec<u32>, Vec<u32>) {
    let mut in_training = count(classes, labels, samples);
    let mut wanted: Vec<i64> = in_training.iter().map(|&size| (size as f64 * share).round() as i64).collect();
    let mut is_test = vec![false; labels.len()];
    let mut consider = |members: &[u32]| {
        // Move the group, and move it back unless that brought the classes nearer their shares.
        let (mut gain, mut empties_a_class) = (0, false);
        for &member in members {
            let class = labels[member as usize] as usize;
            gain += if wanted[class] > 0 { 1 } else { -1 };
            wanted[class] -= 1;
            in_training[class] -= 1;
            empties_a_class |= in_training[class] == 0;
        }
        for &member in members {
            if gain > 0 && !empties_a_class {
                is_test[member as usize] = true;
            } else {
                wanted[labels[member as usize] as usize] += 1;
                in_training[labels[member as usize] as usize] += 1;
            }
        }
    };

    let mut generator = generator(seed, Purpose::Split, 0);
    let mut order = samples.to_vec();
    if let Some(groups) = groups {
        order.sort_by_key(|&sample| groups[sample as usize]);
        let mut members: Vec<&[u32]> =
            order.chunk_by(|&a, &b| groups[a as usize] == groups[b as usize]).collect();
        members.shuffle(&mut generator);
        for group in &members {
            consider(group);
        }
        // With a few large groups none may come near the share, yet one is better than nothing.
        if share > 0.0 && !is_test.contains(&true) {
            let spares_every_class = |group: &&&[u32]| {
                count(classes, labels, group).iter().zip(&in_training).all(|(taken, size)| taken < size)
            };
            let smallest = members.iter().filter(spares_every_class).min_by_key(|group| group.len());
            for &member in smallest.copied().unwrap_or_default() {
                is_test[member as usize] = true;
            }
        }
    } else {
        order.shuffle(&mut generator);
        order.chunks(1).for_each(consider);
    }
    samples.iter().partition(|&&sample| !is_test[sample as usize])
}

pub fn kept_together(duplicates: usize) -> String {
    format!("found {}: the split keeps each with its twin", counted(duplicates, "duplicate"))
}

/// A remark, if a test set that was given repeats the training set. Samples are known by their keys.
pub fn overlap(
    train: impl Iterator<Item = u64>,
    test: impl Iterator<Item = u64>,
    noun: &str,
) -> Option<String> {
    let train: foldhash::HashSet<u64> = train.collect();
    let shared = test.filter(|key| train.contains(key)).count();
    let shared = (shared > 0).then(|| counted(shared, &format!("test {noun}")))?;
    Some(format!("the training set also holds {shared}, which flatters the test figures"))
}

/// At most `most` of `samples` from each class, in their order.
pub fn thin(samples: &[u32], (labels, classes): (&[u32], usize), most: usize, seed: u64) -> Vec<u32> {
    let mut chosen = samples.to_vec();
    chosen.shuffle(&mut generator(seed, Purpose::Subset, 0));
    let mut taken = vec![0; classes];
    chosen.retain(|&sample| {
        let taken = &mut taken[labels[sample as usize] as usize];
        *taken += 1;
        *taken <= most
    });
    chosen.sort_unstable();
    chosen
}

/// Deals samples that lie sorted by class out one class at a time, so that the first page of a
/// review shows them all. Samples that are mixed already keep their order.
pub fn interleave(samples: &mut [u32], (labels, classes): (&[u32], usize)) {
    let runs = samples.chunk_by(|&one, &other| labels[one as usize] == labels[other as usize]).count();
    if runs > 2 * classes {
        return;
    }
    let mut dealt = vec![0_u32; classes + 1];
    samples.sort_by_cached_key(|&sample| {
        let turn = &mut dealt[(labels[sample as usize] as usize).min(classes)];
        *turn += 1;
        *turn
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_class_gives_its_share_and_keeps_a_training_sample() {
        let labels = [vec![0; 100], vec![1; 10], vec![2]].concat();
        let (train, test) = hold_out(&labelled(&labels, 0..111), (&labels, 3), None, 0.2, 0);
        assert_eq!((count(3, &labels, &train), count(3, &labels, &test)), (vec![80, 8, 1], vec![20, 2, 0]));
        let (train, _) = hold_out(&labelled(&labels, 0..111), (&labels, 3), None, 0.99, 0);
        assert_eq!(count(3, &labels, &train), [1, 1, 1]);
    }

    #[test]
    fn groups_stay_whole() {
        let labels: Vec<u32> = (0..120).map(|sample| sample % 2).collect();
        for (seed, size) in (0..20).zip([3, 7, 60].into_iter().cycle()) {
            let groups: Vec<u32> = (0..120).map(|sample| sample / size).collect();
            let (train, test) = hold_out(&labelled(&labels, 0..120), (&labels, 2), Some(&groups), 0.2, seed);
            assert!(!test.is_empty() && test.len() <= 60);
            assert!(test.iter().all(|&held| train.iter().all(|&kept| held / size != kept / size)));
        }
    }
}

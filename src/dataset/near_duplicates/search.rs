//! Finding pictures that look like copies of each other.
//!
//! Two are alike if their patterns correlate closely, and far more closely than two pictures of their
//! class usually do, perhaps once one is cropped a little, mirrored or turned. Random hyperplanes sort
//! likely pairs next to each other, so that the search takes `n log n` steps.

use foldhash::HashMap;
use ndarray::Array2;
use rand::RngExt;
use rayon::prelude::*;

use super::pattern::{LENGTH, OddWave, PLAIN_LIMIT, Pattern, Signature};
use crate::random::{Purpose, generator};

/// The most that copies differ by, as one less their correlation, and the most that is worth cropping for.
const CLOSE: f32 = 0.05;
const PROMISING: f32 = 0.4;
const SORTINGS: usize = 16;
const PLANES: usize = 24;
const NEIGHBOURS: usize = 16;

/// Pairs of pictures that are alike: enough of them to join each family of copies.
pub fn pairs(signatures: &[Signature], labels: &[u32]) -> Vec<(u32, u32)> {
    let patterns: Vec<Pattern> = signatures.par_iter().map(Pattern::of).collect();
    let limits = limits(&patterns, labels);
    let is_plain = |near: &Near| patterns[near.one].is_plain() || patterns[near.other].is_plain();
    let limit = |near: &Near| {
        limits[&labels[near.one]].min(limits[&labels[near.other]]).min(if is_plain(near) {
            PLAIN_LIMIT
        } else {
            1.0
        })
    };

    let found = search(&patterns, SORTINGS);
    // Cropping is slow, so only each picture's nearest is tried that way.
    let is_alike = |&(place, near): &(usize, &Near)| {
        let is_nearest = place == 0 || found[place - 1].one != near.one;
        let is_crop = |whole: usize, part: usize| patterns[whole].is_cropped_to(&patterns[part], limit(near));
        near.distance <= limit(near)
            || (is_nearest
                && !is_plain(near)
                && (is_crop(near.one, near.other) || is_crop(near.other, near.one)))
    };
    let mut alike: Vec<Near> = found.par_iter().enumerate().filter(is_alike).map(|(_, &near)| near).collect();
    // A product near zero has no reliable sign, so three waves are tried.
    for waves in [0.5, 1.0, 1.5] {
        let wave = OddWave::new(waves);
        let turned: Vec<Pattern> = patterns.par_iter().map(|pattern| pattern.canonical(&wave)).collect();
        alike.extend(search(&turned, SORTINGS / 4).into_iter().filter(|near| near.distance <= limit(near)));
    }
    alike.into_iter().map(|near| (near.one as u32, near.other as u32)).collect()
}

#[derive(Clone, Copy, PartialEq)]
struct Near {
    one: usize,
    other: usize,
    distance: f32,
}

/// From each sorting, each pattern's nearest among those that follow it. In order, the nearest first.
fn search(patterns: &[Pattern], sortings: usize) -> Vec<Near> {
    let keys = sort_keys(patterns, sortings);
    let search = |sorting: usize| {
        let mut order: Vec<usize> = (0..patterns.len()).collect();
        order.sort_by_key(|&sample| keys[sample][sorting]);
        let nearest = |at: usize| {
            let one = order[at];
            let near =
                |&other: &usize| Near { one, other, distance: patterns[one].distance(&patterns[other]) };
            let others = order[at + 1..].iter().take(NEIGHBOURS).map(near);
            others.min_by(|a, b| a.distance.total_cmp(&b.distance)).filter(|near| near.distance < PROMISING)
        };
        (0..order.len()).filter_map(nearest).collect::<Vec<_>>()
    };
    let mut found: Vec<Near> = (0..sortings).into_par_iter().flat_map_iter(search).collect();
    found.par_sort_unstable_by(|a, b| {
        a.one.cmp(&b.one).then(a.distance.total_cmp(&b.distance)).then(a.other.cmp(&b.other))
    });
    found.dedup();
    found
}

/// For each class, the distance within which two pictures are copies. Where all look alike, as
/// X-rays or a fixed camera's do, it is small.
pub(super) fn limits(patterns: &[Pattern], labels: &[u32]) -> HashMap<u32, f32> {
    let mut random = generator(0, Purpose::NearDuplicates, 0);
    let mut by_class: Vec<usize> = (0..labels.len()).collect();
    by_class.sort_by_key(|&sample| labels[sample]);
    let limit = |class: &[usize]| {
        let pairs = (0..99).map(|_| [0; 2].map(|_| class[random.random_range(0..class.len())]));
        let distances = pairs
            .filter(|[one, other]| one != other)
            .map(|[one, other]| patterns[one].distance(&patterns[other]));
        let mut usual: Vec<f32> = distances.collect();
        usual.sort_by(f32::total_cmp);
        (labels[class[0]], usual.get(usual.len() * 3 / 4).map_or(CLOSE, |usual| CLOSE.min(usual / 8.0)))
    };
    by_class.chunk_by(|&a, &b| labels[a] == labels[b]).map(limit).collect()
}

/// For each sorting, the side of each of its planes that a pattern lies on.
fn sort_keys(patterns: &[Pattern], sortings: usize) -> Vec<[u32; SORTINGS]> {
    let mut random = generator(0, Purpose::NearDuplicates, 1);
    let planes =
        Array2::from_shape_simple_fn((sortings * PLANES, LENGTH), || random.random_range(-1.0..1.0_f32));
    patterns.par_iter().map(|pattern| pattern.sides::<PLANES, SORTINGS>(&planes)).collect()
}

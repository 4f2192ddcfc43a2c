//! Finding pictures that look like copies of each other.
//!
//! Each picture is reduced to 16×16 greys. Two are alike if those correlate closely, and far more
//! closely than two pictures of their class usually do, perhaps once one is cropped a little. Random
//! hyperplanes sort likely pairs next to each other, so that the search takes `n log n` steps.

use foldhash::HashMap;
use ndarray::{Array2, Axis};
use rand::RngExt;
use rayon::prelude::*;

use crate::kernel;
use crate::random::{Purpose, generator};

const SIDE: usize = 16;
const LENGTH: usize = SIDE * SIDE;
/// The most that copies differ by, as one less their correlation, and the most that is worth cropping for.
const CLOSE: f32 = 0.05;
const PROMISING: f32 = 0.4;
/// The share of each side that a cropped copy is tried with.
const CROPS: [f32; 3] = [0.95, 0.89, 0.8];
const SORTINGS: usize = 16;
const PLANES: usize = 24;
const NEIGHBOURS: usize = 16;

pub type Signature = Vec<u8>;

/// `shrunk` gives the upright picture at a size.
pub(super) fn signature(shrunk: impl FnOnce((u32, u32)) -> image::RgbImage) -> Signature {
    image::imageops::grayscale(&shrunk((SIDE as u32, SIDE as u32))).into_raw()
}

/// Greys, with their mean and the length of what is left without it.
struct Pattern {
    greys: [u8; LENGTH],
    mean: f32,
    length: f32,
}

fn dot(one: &[u8; LENGTH], other: &[u8; LENGTH]) -> f64 {
    one.iter().zip(other).map(|(&one, &other)| u32::from(one) * u32::from(other)).sum::<u32>().into()
}

impl Pattern {
    fn new(greys: [u8; LENGTH]) -> Self {
        let mean = dot(&greys, &[1; LENGTH]) / LENGTH as f64;
        Self {
            greys,
            mean: mean as f32,
            length: (dot(&greys, &greys) - LENGTH as f64 * mean * mean).max(0.0).sqrt() as f32,
        }
    }

    fn distance(&self, other: &Self) -> f32 {
        let covariance =
            dot(&self.greys, &other.greys) - LENGTH as f64 * f64::from(self.mean) * f64::from(other.mean);
        // Flat pictures have no pattern to share, and unlike contrast or brightness makes no copy.
        let is_comparable = self.length.min(other.length) > 0.6 * self.length.max(other.length).max(40.0)
            && (self.mean - other.mean).abs() < 60.0;
        if is_comparable { 1.0 - covariance as f32 / (self.length * other.length) } else { 1.0 }
    }

    /// The pattern of a part that is `share` of each side, and these shares of the way across and down.
    fn cropped(&self, share: f32, places: [f32; 2]) -> Self {
        let [columns, rows] = places.map(|place| {
            std::array::from_fn::<_, SIDE, _>(|pixel| {
                let source =
                    ((1.0 - share) * place * SIDE as f32 + (pixel as f32 + 0.5) * share - 0.5).max(0.0);
                let before = (source as usize).min(SIDE - 2);
                (before, (source - before as f32).min(1.0))
            })
        });
        Self::new(std::array::from_fn(|pixel| {
            let ((x, across), (y, down)) = (columns[pixel % SIDE], rows[pixel / SIDE]);
            let line = |y: usize| {
                f32::from(self.greys[y * SIDE + x]) * (1.0 - across)
                    + f32::from(self.greys[y * SIDE + x + 1]) * across
            };
            (line(y) * (1.0 - down) + line(y + 1) * down) as u8
        }))
    }

    fn is_cropped_to(&self, other: &Self, limit: f32) -> bool {
        let places =
            [0.5, 0.0, 1.0].into_iter().flat_map(|across| [0.5, 0.0, 1.0].map(|down| [across, down]));
        places
            .flat_map(|place| CROPS.map(|share| (share, place)))
            .any(|(share, place)| self.cropped(share, place).distance(other) <= limit)
    }
}

/// Pairs of pictures that are alike: enough of them to join each family of copies.
pub fn pairs(signatures: &[Signature], labels: &[u32]) -> Vec<(u32, u32)> {
    let pattern = |signature: &Signature| Pattern::new(signature[..].try_into().unwrap_or([0; LENGTH]));
    let patterns: Vec<Pattern> = signatures.par_iter().map(pattern).collect();
    let limits = limits(&patterns, labels);
    let limit = |one: usize, other: usize| limits[&labels[one]].min(limits[&labels[other]]);
    let keys = sort_keys(&patterns);

    // In each sorting, each picture's nearest among those that follow it.
    let search = |sorting: usize| {
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by_key(|&sample| keys[sample][sorting]);
        let nearest = |at: usize| {
            let others = order[at + 1..].iter().take(NEIGHBOURS);
            let distances =
                others.map(|&other| (order[at], patterns[order[at]].distance(&patterns[other]), other));
            distances.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|found| found.1 < PROMISING)
        };
        (0..order.len()).filter_map(nearest).collect::<Vec<_>>()
    };
    let mut found: Vec<(usize, f32, usize)> = (0..SORTINGS).into_par_iter().flat_map_iter(search).collect();
    found.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(a.2.cmp(&b.2)));
    found.dedup();
    // Cropping is slow, so only each picture's nearest is tried that way.
    let is_alike = |&(place, &(one, distance, other)): &(usize, &(usize, f32, usize))| {
        let (limit, is_nearest) = (limit(one, other), place == 0 || found[place - 1].0 != one);
        let is_crop = |whole: usize, part: usize| patterns[whole].is_cropped_to(&patterns[part], limit);
        distance <= limit || (is_nearest && (is_crop(one, other) || is_crop(other, one)))
    };
    found
        .par_iter()
        .enumerate()
        .filter(is_alike)
        .map(|(_, &(one, _, other))| (one as u32, other as u32))
        .collect()
}

/// For each class, the distance within which two pictures are copies. Where all look alike, as
/// X-rays or a fixed camera's do, it is small.
fn limits(patterns: &[Pattern], labels: &[u32]) -> HashMap<u32, f32> {
    let mut random = generator(0, Purpose::Twins, 0);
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
fn sort_keys(patterns: &[Pattern]) -> Vec<[u32; SORTINGS]> {
    let mut random = generator(0, Purpose::Twins, 1);
    let planes =
        Array2::from_shape_simple_fn((SORTINGS * PLANES, LENGTH), || random.random_range(-1.0..1.0_f32));
    let keys = |pattern: &Pattern| {
        let (centred, mut heights) =
            (pattern.greys.map(|grey| f32::from(grey) - pattern.mean), [[0.0; PLANES]; SORTINGS]);
        let out = ndarray::aview_mut1(heights.as_flattened_mut()).insert_axis(Axis(0));
        kernel::dots(ndarray::aview1(&centred).insert_axis(Axis(0)), planes.view(), kernel::Start::Zero, out);
        heights.map(|heights| heights.iter().fold(0, |bits, &height| bits << 1 | u32::from(height > 0.0)))
    };
    patterns.par_iter().map(keys).collect()
}

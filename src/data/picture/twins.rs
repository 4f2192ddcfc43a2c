//! Finding pictures that are copies of each other, so that a split never separates them.
//!
//! Each picture is reduced to 16×16 greys. Two are twins if those correlate closely, and far more
//! closely than two pictures of their class usually do. Random hyperplanes sort likely twins next
//! to each other, so that the search takes `n log n` steps.

use std::path::Path;

use foldhash::HashMap;
use ndarray::{Array2, Axis};
use rand::RngExt;
use rayon::prelude::*;

use super::file::Opened;
use super::{Listing, Resample};
use crate::data::DataSpec;
use crate::error::refuse;
use crate::random::{Purpose, generator};
use crate::{Result, kernel};

const SIDE: u32 = 16;
const LENGTH: usize = (SIDE * SIDE) as usize;
/// The most that twins differ by, as one less their correlation.
const CLOSE: f32 = 0.05;
const SORTINGS: usize = 16;
const PLANES: usize = 24;
const NEIGHBOURS: usize = 16;

pub type Signature = Vec<u8>;

pub(super) fn signature(picture: &Opened) -> Signature {
    image::imageops::grayscale(&picture.at_size((SIDE, SIDE), Resample::Smooth)).into_raw()
}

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
    twins += look_alikes(signatures, &listing.labels.codes)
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

/// A signature's mean, and the length of what is left without it.
fn moments(signature: &[u8]) -> (f32, f32) {
    let mean = signature.iter().map(|&grey| f32::from(grey)).sum::<f32>() / LENGTH as f32;
    (mean, signature.iter().map(|&grey| (f32::from(grey) - mean).powi(2)).sum::<f32>().sqrt())
}

fn look_alikes(signatures: &[Signature], labels: &[u32]) -> Vec<(u32, u32)> {
    let moments: Vec<(f32, f32)> = signatures.par_iter().map(|signature| moments(signature)).collect();
    let distance = |one: usize, other: usize| {
        let product: u32 =
            signatures[one].iter().zip(&signatures[other]).map(|(&a, &b)| u32::from(a) * u32::from(b)).sum();
        let ((mean, length), (other_mean, other_length)) = (moments[one], moments[other]);
        let covariance = f64::from(product) - LENGTH as f64 * f64::from(mean) * f64::from(other_mean);
        // Flat pictures have no pattern to share, and unlike contrast or brightness makes no twin.
        let is_comparable = length.min(other_length) > 0.6 * length.max(other_length).max(40.0)
            && (mean - other_mean).abs() < 60.0;
        if is_comparable { 1.0 - covariance as f32 / (length * other_length) } else { 1.0 }
    };

    let mut random = generator(0, Purpose::Twins, 0);
    let mut by_class: Vec<usize> = (0..labels.len()).collect();
    by_class.sort_by_key(|&sample| labels[sample]);
    let mut limits = HashMap::default();
    for class in by_class.chunk_by(|&a, &b| labels[a] == labels[b]) {
        let pairs = (0..99).map(|_| [0; 2].map(|_| class[random.random_range(0..class.len())]));
        let mut usual: Vec<f32> =
            pairs.filter(|[one, other]| one != other).map(|[one, other]| distance(one, other)).collect();
        usual.sort_by(f32::total_cmp);
        limits.insert(
            labels[class[0]],
            usual.get(usual.len() * 3 / 4).map_or(CLOSE, |usual| CLOSE.min(usual / 8.0)),
        );
    }

    let planes =
        Array2::from_shape_simple_fn((SORTINGS * PLANES, LENGTH), || random.random_range(-1.0..1.0_f32));
    let sides = |(signature, (mean, _)): (&Signature, &(f32, f32))| {
        let centred = signature
            .iter()
            .map(|&grey| f32::from(grey) - mean)
            .collect::<ndarray::Array1<f32>>()
            .insert_axis(Axis(0));
        let mut heights = Array2::zeros((SORTINGS, PLANES));
        let flat = heights.view_mut().into_shape_with_order((1, SORTINGS * PLANES)).expect("the same size");
        kernel::dots(centred.view(), planes.view(), kernel::Start::Zero, flat);
        std::array::from_fn(|sorting| {
            heights.row(sorting).fold(0, |bits, &height| bits << 1 | u32::from(height > 0.0))
        })
    };
    let sides: Vec<[u32; SORTINGS]> = signatures.par_iter().zip(&moments).map(sides).collect();
    let search = |sorting: usize| {
        let mut order: Vec<usize> = (0..labels.len()).collect();
        order.sort_by_key(|&sample| sides[sample][sorting]);
        let mut pairs = Vec::new();
        for (at, &one) in order.iter().enumerate() {
            let is_twin =
                |&&other: &&usize| distance(one, other) <= limits[&labels[one]].min(limits[&labels[other]]);
            pairs.extend(
                order[at + 1..]
                    .iter()
                    .take(NEIGHBOURS)
                    .filter(is_twin)
                    .take(2)
                    .map(|&other| (one as u32, other as u32)),
            );
        }
        pairs
    };
    (0..SORTINGS).into_par_iter().flat_map_iter(search).collect()
}

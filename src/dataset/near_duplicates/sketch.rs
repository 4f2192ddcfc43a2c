//! What a model keeps of its training pictures in order to know copies of them: 256 bits each, far too
//! few to show the picture. Each bit is the side of a random hyperplane that the pattern lies on, so
//! two sketches differ in a share of their bits that is the angle between the patterns over π.

use base64::prelude::{BASE64_STANDARD, Engine};
use foldhash::HashMap;
use ndarray::Array2;
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::pattern::{LENGTH, PLAIN_LIMIT, Pattern, Signature};
use super::search::limits;
use crate::dataset::Targets;
use crate::random::{Purpose, generator};

const BITS: usize = 256;
const WORDS: usize = BITS / 16;
/// A sketch, then its class and the most bits that a copy differs by.
type Entry = [u16; WORDS + 2];

/// The entries' little-endian bytes, in base 64.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sketches(String);

fn hyperplanes() -> Array2<f32> {
    let mut random = generator(0, Purpose::NearDuplicates, 2);
    Array2::from_shape_simple_fn((BITS, LENGTH), || if random.next_u32() & 1 == 1 { 1.0 } else { -1.0 })
}

fn sketch(pattern: &Pattern, planes: &Array2<f32>) -> [u16; WORDS] {
    pattern.sides::<16, WORDS>(planes).map(|bits| bits as u16)
}

impl Sketches {
    pub fn of(signatures: &[Signature], targets: &Targets, samples: &[u32]) -> Self {
        let patterns: Vec<Pattern> =
            samples.iter().map(|&sample| Pattern::of(&signatures[sample as usize])).collect();
        let classes: Vec<u32> = samples.iter().map(|&sample| targets.stratum(sample) as u32).collect();
        let (limits, planes) = (limits(&patterns, &classes), hyperplanes());
        let entry = |(pattern, class): (&Pattern, &u32)| {
            let limit = limits[class].min(if pattern.is_plain() { PLAIN_LIMIT } else { 1.0 });
            // With fewer differences than words, some word is the same, which is what the index needs.
            let radius = ((1.0 - limit).acos() / std::f32::consts::PI * BITS as f32).min(WORDS as f32 - 1.0);
            let mut entry: Entry = [*class as u16; _];
            entry[..WORDS].copy_from_slice(&sketch(pattern, &planes));
            entry[WORDS + 1] = radius as u16;
            entry
        };
        let entries: Vec<Entry> =
            patterns.par_iter().zip(&classes).filter(|(pattern, _)| !pattern.is_flat()).map(entry).collect();
        Self(BASE64_STANDARD.encode(bytemuck::cast_slice::<u16, u8>(entries.as_flattened())))
    }

    pub fn index(&self) -> Index {
        let words: Vec<u16> =
            bytemuck::pod_collect_to_vec(&BASE64_STANDARD.decode(&self.0).unwrap_or_default());
        let entries: Vec<Entry> = words.as_chunks().0.to_vec();
        let mut places = HashMap::<_, Vec<usize>>::default();
        for (place, entry) in entries.iter().enumerate() {
            (0..WORDS).for_each(|word| {
                places.entry((entry[WORDS], word as u8, entry[word])).or_default().push(place);
            });
        }
        Index { entries, places, planes: hyperplanes() }
    }
}

pub struct Index {
    entries: Vec<Entry>,
    /// The entries of each class that have each value of each word.
    places: HashMap<(u16, u8, u16), Vec<usize>>,
    planes: Array2<f32>,
}

impl Index {
    /// Whether the picture, in any orientation, is a copy of a training picture of this class.
    pub fn has_copy_of(&self, signature: &Signature, class: usize) -> bool {
        let pattern = Pattern::of(signature);
        let is_known = |own: [u16; WORDS]| {
            let candidates =
                (0..WORDS).filter_map(|word| self.places.get(&(class as u16, word as u8, own[word])));
            candidates.flatten().map(|&place| &self.entries[place]).any(|entry| {
                own.iter().zip(entry).map(|(one, other)| (one ^ other).count_ones()).sum::<u32>()
                    <= entry[WORDS + 1].into()
            })
        };
        let orientations = if pattern.is_plain() { 1 } else { 8 };
        !pattern.is_flat()
            && (0..orientations).any(|turn| {
                is_known(sketch(&pattern.oriented([1, 2, 4].map(|bit| turn & bit != 0)), &self.planes))
            })
    }
}

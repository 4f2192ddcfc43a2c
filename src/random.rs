//! Every random choice derives from the seed and its purpose, so none depends on an earlier one.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// The numbers are part of what a seed means: a saved run relies on them.
#[derive(Clone, Copy)]
pub enum Purpose {
    Generate = 1,
    Split = 2,
    Subset = 3,
    Weights = 4,
    Shuffle = 5,
    NearDuplicates = 6,
    Dropout = 7,
    Search = 8,
    Filters = 9,
    Augment = 10,
    Explain = 11,
    Bootstrap = 12,
}

/// `ChaCha8` by name, because `StdRng` may change between releases of `rand`.
pub fn generator(seed: u64, purpose: Purpose, round: u64) -> ChaCha8Rng {
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_exact_mut(8).zip([seed, purpose as u64, round]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    ChaCha8Rng::from_seed(key)
}

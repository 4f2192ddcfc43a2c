//! Lists of numbers and sets of samples, in a form that keeps a model's metadata small.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::Pod;
use serde::{Deserialize, Serialize};

/// Numbers that are stored as little-endian bytes in base 64.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String", bound = "T: Pod")]
pub struct Packed<T>(pub Vec<T>);

impl<T: Pod> From<Packed<T>> for String {
    fn from(packed: Packed<T>) -> Self {
        BASE64_STANDARD.encode(bytemuck::cast_slice::<T, u8>(&packed.0))
    }
}

impl<T: Pod> TryFrom<String> for Packed<T> {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(|bytes| Self(bytemuck::pod_collect_to_vec(&bytes)))
    }
}

/// A set of samples.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bits(Packed<u8>);

impl Bits {
    pub fn of(samples: &[u32]) -> Self {
        let mut bits = vec![0_u8; samples.iter().max().map_or(0, |&last| last as usize / 8 + 1)];
        samples.iter().for_each(|&sample| bits[sample as usize / 8] |= 1 << (sample % 8));
        Self(Packed(bits))
    }

    pub fn has(&self, sample: usize) -> bool {
        self.0.0.get(sample / 8).is_some_and(|byte| byte >> (sample % 8) & 1 == 1)
    }
}

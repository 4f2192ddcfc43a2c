//! Dropout: in training, each hidden unit gives 0 with some probability, and its output over one less
//! that probability otherwise.

/// Which units are dropped depends on the key, the row, the layer and the unit alone, and so not on
/// how a batch is shared among threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dropout {
    pub rate: f32,
    /// It differs for each iteration.
    pub key: u32,
}

/// A hash whose every output bit depends on every input bit, in operations that vectorise.
#[inline(always)]
pub(super) fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(0x7feb_352d);
    (bits ^ bits >> 15).wrapping_mul(0x846c_a68b)
}

impl Dropout {
    /// Multiplies each of a row's outputs, or their gradients, by its unit's factor.
    #[inline(always)]
    pub(super) fn apply(self, values: &mut [f32], row: u32, layer: usize) {
        if self.rate > 0.0 {
            let first = mix(mix(row ^ self.key).wrapping_add(layer as u32));
            let (threshold, factor) =
                ((f64::from(self.rate) * 2_f64.powi(32)) as u32, 1.0 / (1.0 - self.rate));
            for (unit, value) in values.iter_mut().enumerate() {
                *value *= if mix(first.wrapping_add(unit as u32)) < threshold { 0.0 } else { factor };
            }
        }
    }
}

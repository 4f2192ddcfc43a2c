//! The dot products between samples, which the dual form trains on.

use ndarray::{Array2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use crate::dataset::{Samples, Transform, Values};
use crate::kernel::{self, Start, aligned_zeros, byte_pairs};
use crate::model::Inputs;
use crate::schema::Scaling;

/// The floats of each sample that are laid out at a time.
const STRIP: usize = 1024;
/// The rows that one thread takes at a time.
const BAND: usize = 24;

/// The dot product of each of `left` with each of `right`, which for the same list is symmetric.
pub fn gram(samples: &Samples, left: &[u32], right: &[u32]) -> Array2<f32> {
    // Pixels that are all scaled alike are multiplied as they are stored, and scaled afterwards.
    let (bytes, factor) = match (&samples.values, &samples.transform) {
        (Values::Bytes(bytes), &Transform::Scale(Scaling::All { factor })) => (Some(bytes), factor),
        _ => (None, 1.0),
    };
    let multiply = if bytes.is_some() { kernel::matmul_nt_of_bytes } else { kernel::matmul_nt };
    let (is_symmetric, in_a_float) = (std::ptr::eq(left, right), if bytes.is_some() { 2 } else { 1 });
    let mut products = aligned_zeros(left.len(), right.len());
    let both = if is_symmetric { right.to_vec() } else { [right, left].concat() };
    let mut memory = aligned_zeros(both.len(), STRIP | kernel::PAD);
    for first in (0..samples.features()).step_by(STRIP * in_a_float) {
        let length = (STRIP * in_a_float).min(samples.features() - first);
        let mut strip = memory.slice_mut(s![.., ..kernel::padded(length.div_ceil(in_a_float))]);
        let lay_out = |(mut out, part): (ArrayViewMut2<f32>, &[u32])| {
            let Some(bytes) = bytes else {
                out.slice_mut(s![.., length..]).fill(0.0);
                return samples.gather(part, first, out);
            };
            for (out, &sample) in kernel::rows_mut(out).zip(part) {
                let row = bytes.row(sample as usize).to_slice().expect("rows are contiguous");
                byte_pairs::pack(&row[first..first + length], out);
            }
        };
        let parts: Vec<_> = strip.axis_chunks_iter_mut(Axis(0), BAND).zip(both.chunks(BAND)).collect();
        parts.into_par_iter().for_each(lay_out);
        let lefts = strip.slice(s![both.len() - left.len().., ..]);
        let bands = products.axis_chunks_iter_mut(Axis(0), BAND).zip(lefts.axis_chunks_iter(Axis(0), BAND));
        // The longest bands come first, so that the threads finish together.
        let bands: Vec<_> = bands.enumerate().collect();
        bands.into_par_iter().rev().with_max_len(1).for_each(|(band, (out, lefts))| {
            let columns = if is_symmetric { band * BAND + lefts.nrows() } else { right.len() };
            // Reading fresh pages before writing them would fault each twice.
            let start = if first == 0 { Start::Zero } else { Start::Keep };
            multiply(lefts, strip.slice(s![..columns, ..]), start, out);
        });
    }
    for row in (0..left.len()).filter(|_| is_symmetric) {
        for column in row + 1..right.len() {
            products[[row, column]] = products[[column, row]];
        }
    }
    products * (factor * factor)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Origin;

    #[test]
    fn the_products_of_pixels_are_those_of_their_inputs() {
        let pixels = Array2::from_shape_fn((40, 4099), |(row, column)| ((row + 3) * column % 257) as u8);
        let (values, scaling) = (Values::Bytes(pixels.clone()), Scaling::All { factor: 1.0 / 255.0 });
        let samples = Samples::new(values, Transform::Scale(scaling), Origin::Packed { second: 0 });
        let inputs = pixels.mapv(|pixel| f64::from(pixel) / 255.0);
        let (plain, train, test) = (inputs.dot(&inputs.t()), (9..40).collect::<Vec<_>>(), [4, 0, 2]);
        for left in [&train[..], &test] {
            for ((row, column), &found) in gram(&samples, left, &train).slice(s![.., ..31]).indexed_iter() {
                let expected = plain[[left[row] as usize, train[column] as usize]];
                assert!((f64::from(found) / expected - 1.0).abs() < 1e-6, "{found} {expected}");
            }
        }
    }
}

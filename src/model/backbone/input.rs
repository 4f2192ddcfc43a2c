//! Colours as the pretrained networks were trained to read them.

use crate::kernel;

/// The mean and deviation of each colour in `ImageNet`.
pub const COLOURS: [(f32, f32); 3] = [(0.485, 0.229), (0.456, 0.224), (0.406, 0.225)];

/// A run of whole pixels that is also a run of whole vectors.
const RUN: usize = 3 * kernel::PAD;

/// Standardises each line of red, green and blue bytes into its line of floats.
pub fn normalise<'a>(lines: impl Iterator<Item = (&'a mut [f32], &'a [u8])>) {
    let scales: [f32; RUN] = std::array::from_fn(|place| 1.0 / (255.0 * COLOURS[place % 3].1));
    let shifts: [f32; RUN] = std::array::from_fn(|place| COLOURS[place % 3].0 / COLOURS[place % 3].1);
    kernel::vectorised(
        #[inline(always)]
        || {
            for (line, bytes) in lines {
                let ((runs, rest), (byte_runs, last_bytes)) =
                    (line.as_chunks_mut::<RUN>(), bytes.as_chunks::<RUN>());
                for (colours, bytes) in runs.iter_mut().zip(byte_runs) {
                    for place in 0..RUN {
                        colours[place] = f32::from(bytes[place]) * scales[place] - shifts[place];
                    }
                }
                for (place, (colour, &byte)) in rest.iter_mut().zip(last_bytes).enumerate() {
                    *colour = f32::from(byte) * scales[place] - shifts[place];
                }
            }
        },
    );
}

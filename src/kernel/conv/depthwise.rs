//! A convolution of each channel by itself, a vector of channels and a short row of pixels at a time.

#![expect(unsafe_code, reason = "the shapes are checked once, so that the rows need no bounds checks")]
#![expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]

use ndarray::Array2;
use pulp::Simd;

use super::{FeatureMap, Filter, Finish, Shape};
use crate::kernel::tile::vector;
use crate::kernel::{PAD, aligned_zeros};

/// The pixels that are summed together.
const ROW: usize = 7;

pub struct Depthwise {
    input: Shape,
    pub(super) output: Shape,
    size: usize,
    stride: usize,
    floor: f32,
    /// For each [`PAD`] channels in turn, a row for the bias and then one for each tap.
    weights: Array2<f32>,
}

impl Depthwise {
    pub fn new(filter: &Filter, input: Shape) -> Self {
        let (size, stride, output) = (filter.size(), filter.stride, filter.output(input));
        assert!(
            filter.weights.dim() == (input.channels, 1, size, size) && output.channels == input.channels,
            "shapes differ"
        );
        assert!(
            input.channels.is_multiple_of(PAD) && input.side.is_multiple_of(ROW * stride),
            "rows must be whole"
        );
        assert!(matches!((size, stride), (3 | 5, 1 | 2)), "no kernel has this size and stride");
        assert!(filter.finish != Finish::Add, "only a full convolution adds");
        let height = 1 + size * size;
        let mut weights = aligned_zeros(height * input.channels / PAD, PAD);
        for (channel, (taps, bias)) in filter.weights.outer_iter().zip(&filter.bias).enumerate() {
            for (row, &weight) in std::iter::once(bias).chain(taps).enumerate() {
                weights[[channel / PAD * height + row, channel % PAD]] = weight;
            }
        }
        let floor = if filter.finish == Finish::Relu { 0.0 } else { f32::NEG_INFINITY };
        Self { input, output, size, stride, floor, weights }
    }

    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, input: &mut FeatureMap, output: &mut FeatureMap) {
        let (input, output) = (&*input.floats(self.input), output.floats(self.output));
        match (self.size, self.stride) {
            (3, 1) => self.in_rows::<S, 3, 1>(simd, input, output),
            (3, 2) => self.in_rows::<S, 3, 2>(simd, input, output),
            (5, 1) => self.in_rows::<S, 5, 1>(simd, input, output),
            _ => self.in_rows::<S, 5, 2>(simd, input, output),
        }
    }

    #[inline(always)]
    fn in_rows<S: Simd, const SIZE: usize, const STRIDE: usize>(
        &self,
        simd: S,
        input: &[f32],
        output: &mut [f32],
    ) {
        let (pitch, margin, floor) = (self.input.pitch(), SIZE / 2, simd.splat_f32s(self.floor));
        for y in 0..self.output.side {
            // Taps that fall outside the picture are left out.
            let lines = margin.saturating_sub(y * STRIDE)..SIZE.min(self.input.side + margin - y * STRIDE);
            for x in (0..self.output.side).step_by(ROW) {
                let (is_first, is_last) = (x == 0, x + ROW == self.output.side);
                let is_outside =
                    |column| is_first && column < margin || is_last && column >= ROW * STRIDE + margin;
                for channel in (0..self.input.channels).step_by(S::F32_LANES) {
                    // SAFETY: the planes have the shapes that `new` checked, only pixels inside the
                    // picture are read, and `channel` starts a vector within a row of the weights.
                    unsafe {
                        let bias = self
                            .weights
                            .as_ptr()
                            .add(channel / PAD * (1 + SIZE * SIZE) * PAD + channel % PAD);
                        let mut sums = [vector::<S>(bias, 0); ROW];
                        for line in lines.clone() {
                            let taps = bias.add((1 + line * SIZE) * PAD);
                            let centre = self.input.place(y * STRIDE + line - margin, x * STRIDE) + channel;
                            let first = input.as_ptr().add(centre - margin * pitch);
                            for i in 0..ROW {
                                for tap in 0..SIZE {
                                    let column = i * STRIDE + tap;
                                    if !is_outside(column) {
                                        let value = vector::<S>(first.add(column * pitch), 0);
                                        let weight = vector::<S>(taps.add(tap * PAD), 0);
                                        sums[i] = simd.mul_add_e_f32s(value, weight, sums[i]);
                                    }
                                }
                            }
                        }
                        let out = output.as_mut_ptr().add(self.output.place(y, x) + channel);
                        for i in 0..ROW {
                            out.add(i * pitch)
                                .cast::<S::f32s>()
                                .write_unaligned(simd.max_f32s(sums[i], floor));
                        }
                    }
                }
            }
        }
    }
}

//! A convolution with batch norm folded in: `y = (conv(x) − mean) γ / √(variance + ε) + β`.

use ndarray::{Array2, ArrayViewMut2, s};
use safetensors::SafeTensors;

use crate::kernel::{self, PAD, Start, aligned_zeros};

const EPSILON: f32 = 1e-5;

/// A square picture with one row of channels a pixel.
pub struct Plane {
    pub side: usize,
    pub values: Array2<f32>,
}

pub struct Conv {
    /// One row for each tap and input channel, and one column an output channel. A depthwise
    /// convolution has one row a tap.
    weights: Array2<f32>,
    bias: Vec<f32>,
    size: usize,
    stride: usize,
    is_depthwise: bool,
    has_relu: bool,
}

impl Conv {
    pub fn read(
        tensors: &SafeTensors,
        conv: &str,
        norm: &str,
        stride: usize,
        has_relu: bool,
    ) -> Option<Self> {
        let floats = |name: String| {
            let tensor = tensors.tensor(&name).ok()?;
            Some((bytemuck::pod_collect_to_vec::<u8, f32>(tensor.data()), tensor.shape().to_vec()))
        };
        let (stored, shape) = floats(format!("{conv}.weight"))?;
        let [outputs, inputs, size, _] = shape[..] else { return None };
        let [gamma, beta, mean, variance] =
            ["weight", "bias", "running_mean", "running_var"].map(|part| floats(format!("{norm}.{part}")));
        let (gamma, beta, mean, variance) = (gamma?.0, beta?.0, mean?.0, variance?.0);

        let taps = size * size;
        let gain: Vec<f32> =
            (0..outputs).map(|output| gamma[output] / (variance[output] + EPSILON).sqrt()).collect();
        // An odd number of cache lines to a row, so that a strip of columns is spread over the cache.
        let mut weights = aligned_zeros(taps * inputs, outputs | PAD).slice_move(s![.., ..outputs]);
        for (index, row) in kernel::rows_mut(weights.view_mut()).enumerate() {
            let (tap, input) = (index / inputs, index % inputs);
            for (output, weight) in row.iter_mut().enumerate() {
                *weight = stored[(output * inputs + input) * taps + tap] * gain[output];
            }
        }
        let bias = (0..outputs).map(|output| beta[output] - mean[output] * gain[output]).collect();
        Some(Self { weights, bias, size, stride, is_depthwise: inputs == 1, has_relu })
    }

    pub fn apply(&self, input: &Plane) -> Plane {
        let side = input.side.div_ceil(self.stride);
        let mut values = aligned_zeros(side * side, self.bias.len());
        // A few dozen pixels at a time stay in the first cache until the activation has seen them.
        let lines = (96 / side).max(1);
        let mut patches = Array2::zeros((
            if self.is_depthwise || self.size == 1 { 0 } else { lines * side },
            self.weights.nrows(),
        ));
        for (band, mut out) in values.axis_chunks_iter_mut(ndarray::Axis(0), lines * side).enumerate() {
            let (first, count) = (band * lines * side, out.nrows());
            if self.is_depthwise {
                self.depthwise(input, (band * lines, side), out.view_mut());
            } else {
                let factors = if self.size == 1 {
                    input.values.slice(s![first..first + count, ..])
                } else {
                    self.copy_patches(input, (band * lines, side), patches.slice_mut(s![..count, ..]));
                    patches.slice(s![..count, ..])
                };
                kernel::combine(factors, self.weights.view(), Start::Bias(&self.bias), out.view_mut());
            }
            if self.has_relu {
                let out = out.as_slice_mut().expect("rows are contiguous");
                kernel::vectorised(
                    #[inline(always)]
                    || out.iter_mut().for_each(|value| *value = if *value > 0.0 { *value } else { 0.0 }),
                );
            }
        }
        Plane { side, values }
    }

    /// The taps along one axis that fall inside the input, and where the first of them falls.
    #[inline(always)]
    fn reach(&self, position: usize, input_side: usize) -> (std::ops::Range<usize>, usize) {
        let (centre, margin) = (position * self.stride, self.size / 2);
        (
            margin.saturating_sub(centre)..self.size.min(input_side + margin - centre),
            centre.saturating_sub(margin),
        )
    }

    /// Lays each output pixel's patch of the input out as a row, from output line `top` on.
    fn copy_patches(&self, input: &Plane, (top, side): (usize, usize), patches: ArrayViewMut2<f32>) {
        let (values, channels) =
            (input.values.as_slice().expect("rows are contiguous"), input.values.ncols());
        let pixels = (top..).flat_map(|y| (0..side).map(move |x| (y, x)));
        for (patch, (y, x)) in kernel::rows_mut(patches).zip(pixels) {
            let ((down, first_y), (across, first_x)) = (self.reach(y, input.side), self.reach(x, input.side));
            if down.len() * across.len() < self.size * self.size {
                patch.fill(0.0);
            }
            for (tap, y) in down.zip(first_y..) {
                let line = &values[(y * input.side + first_x) * channels..][..across.len() * channels];
                patch[(tap * self.size + across.start) * channels..][..line.len()].copy_from_slice(line);
            }
        }
    }

    fn depthwise(&self, input: &Plane, (top, side): (usize, usize), out: ArrayViewMut2<f32>) {
        /// Every depthwise layer has a multiple of this many channels.
        const STRIP: usize = 32;
        let values = input.values.as_slice().expect("rows are contiguous").as_chunks::<STRIP>().0;
        let taps: Vec<&[[f32; STRIP]]> =
            kernel::rows(self.weights.view()).map(|row| row.as_chunks().0).collect();
        let (bias, strips) = (self.bias.as_chunks::<STRIP>().0, self.bias.len() / STRIP);
        let pixels = (top..).flat_map(|y| (0..side).map(move |x| (y, x)));
        kernel::vectorised(
            #[inline(always)]
            || {
                for (out, (y, x)) in kernel::rows_mut(out).zip(pixels) {
                    let ((down, first_y), (across, first_x)) =
                        (self.reach(y, input.side), self.reach(x, input.side));
                    for (strip, out) in out.as_chunks_mut::<STRIP>().0.iter_mut().enumerate() {
                        let mut sums = bias[strip];
                        for (tap_y, y) in down.clone().zip(first_y..) {
                            for (tap_x, x) in across.clone().zip(first_x..) {
                                let (weights, values) = (
                                    &taps[tap_y * self.size + tap_x][strip],
                                    &values[(y * input.side + x) * strips + strip],
                                );
                                for lane in 0..STRIP {
                                    sums[lane] += weights[lane] * values[lane];
                                }
                            }
                        }
                        *out = sums;
                    }
                }
            },
        );
    }
}

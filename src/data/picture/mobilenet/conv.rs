//! A convolution with batch norm folded in: `y = (conv(x) − mean) γ / √(variance + ε) + β`.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use safetensors::SafeTensors;

use crate::kernel::{self, PAD, Start, aligned_zeros};

const EPSILON: f32 = 1e-5;

/// A square picture with one row of channels a pixel, in memory that is used again and again.
pub struct Plane {
    side: usize,
    channels: usize,
    memory: Array2<f32>,
}

impl Plane {
    /// Room for the largest: the first layer's output.
    pub fn new() -> Self {
        Self { side: 0, channels: 0, memory: aligned_zeros(1, 112 * 112 * 32) }
    }

    /// Takes a new shape, holding whatever was there.
    pub fn reshape(&mut self, side: usize, channels: usize) -> ArrayViewMut2<'_, f32> {
        (self.side, self.channels) = (side, channels);
        let memory = self.memory.as_slice_mut().expect("one row is contiguous");
        ArrayViewMut2::from_shape((side * side, channels), memory).expect("there is room")
    }

    pub fn view(&self) -> ArrayView2<'_, f32> {
        ArrayView2::from_shape((self.side * self.side, self.channels), self.flat()).expect("there is room")
    }

    /// The values, and then the unused memory.
    fn flat(&self) -> &[f32] {
        self.memory.as_slice().expect("one row is contiguous")
    }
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

    /// Adds `residual` to the output, if there is one.
    pub fn apply(&self, input: &Plane, output: &mut Plane, patches: &mut Plane, residual: Option<&Plane>) {
        let side = input.side.div_ceil(self.stride);
        let mut values = output.reshape(side, self.bias.len());
        // A few dozen pixels at a time stay in the first cache until the activation has seen them.
        let lines = if self.size == 1 && side <= 14 { side } else { (96 / side).max(1) };
        for (band, mut out) in values.axis_chunks_iter_mut(Axis(0), lines * side).enumerate() {
            let (first, count) = (band * lines * side, out.nrows());
            if self.is_depthwise {
                self.depthwise(input, (band * lines, side), out.view_mut());
            } else {
                let factors = if self.size == 1 {
                    input.view().slice_move(s![first..first + count, ..])
                } else {
                    // The spare columns take the excess of the last copy.
                    let room = patches.reshape(count.isqrt() + 1, self.weights.nrows() + PAD);
                    self.copy_patches(input, (band * lines, side), room.slice_move(s![..count, ..]));
                    patches.view().slice_move(s![..count, ..self.weights.nrows()])
                };
                kernel::combine(factors, self.weights.view(), Start::Bias(&self.bias), out.view_mut());
            }
            let out = out.as_slice_mut().expect("rows are contiguous");
            kernel::vectorised(
                #[inline(always)]
                || match residual {
                    Some(residual) => {
                        kernel::add_scaled(out, 1.0, &residual.flat()[first * residual.channels..]);
                    }
                    None if self.has_relu => out.iter_mut().for_each(|value| *value = value.max(0.0)),
                    None => {}
                },
            );
        }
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
    fn copy_patches(&self, input: &Plane, (top, side): (usize, usize), mut patches: ArrayViewMut2<f32>) {
        let (values, channels) = (input.flat(), input.channels);
        for (y, patches) in (top..).zip(patches.axis_chunks_iter_mut(Axis(0), side)) {
            let (down, first_y) = self.reach(y, input.side);
            for (x, patch) in kernel::rows_mut(patches).enumerate() {
                let (across, first_x) = self.reach(x, input.side);
                let (length, is_whole) =
                    (across.len() * channels, down.len() * across.len() == self.size * self.size);
                if !is_whole {
                    patch.fill(0.0);
                }
                for (tap, y) in down.clone().zip(first_y..) {
                    let line = &values[(y * input.side + first_x) * channels..];
                    let place = &mut patch[(tap * self.size + across.start) * channels..];
                    // A copy of a fixed size needs no call, and the next line overwrites its excess.
                    if is_whole && length <= PAD {
                        place[..PAD].copy_from_slice(&line[..PAD]);
                    } else {
                        place[..length].copy_from_slice(&line[..length]);
                    }
                }
            }
        }
    }

    fn depthwise(&self, input: &Plane, (top, side): (usize, usize), mut out: ArrayViewMut2<f32>) {
        kernel::vectorised(
            #[inline(always)]
            || {
                let mut taps = Vec::with_capacity(self.size * self.size);
                let weights: Vec<&[f32]> = kernel::rows(self.weights.view()).collect();
                for (y, out) in (top..).zip(out.axis_chunks_iter_mut(Axis(0), side)) {
                    let (down, first_y) = self.reach(y, input.side);
                    for (x, out) in kernel::rows_mut(out).enumerate() {
                        let (across, first_x) = self.reach(x, input.side);
                        taps.clear();
                        for (tap_y, y) in down.clone().zip(first_y..) {
                            let pixels = input.flat()[(y * input.side + first_x) * input.channels..]
                                .chunks_exact(input.channels);
                            taps.extend(
                                weights[tap_y * self.size..][across.clone()].iter().copied().zip(pixels),
                            );
                        }
                        // Every depthwise layer has a multiple of 96 channels, or of 64.
                        if out.len().is_multiple_of(96) {
                            weigh::<96>(&taps, &self.bias, out);
                        } else {
                            weigh::<64>(&taps, &self.bias, out);
                        }
                    }
                }
            },
        );
    }
}

/// `out = bias + Σ weights ⊙ values`, summed in registers a strip at a time.
#[inline(always)]
fn weigh<const STRIP: usize>(taps: &[(&[f32], &[f32])], bias: &[f32], out: &mut [f32]) {
    for (strip, (out, bias)) in
        out.as_chunks_mut::<STRIP>().0.iter_mut().zip(bias.as_chunks::<STRIP>().0).enumerate()
    {
        let mut sums = *bias;
        for (weights, values) in taps {
            let (weights, values) = (&weights[strip * STRIP..][..STRIP], &values[strip * STRIP..][..STRIP]);
            for lane in 0..STRIP {
                sums[lane] += weights[lane] * values[lane];
            }
        }
        *out = sums;
    }
}

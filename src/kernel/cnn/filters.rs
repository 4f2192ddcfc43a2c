//! A layer's weights, copied into the orders that the kernels read them in.

use ndarray::{Array2, ArrayView2};

use super::maps::Shape;
use crate::kernel::{self, PAD, aligned_zeros, padded};

/// The pixels under a filter.
pub const TAPS: usize = 9;

/// Two rows and two columns of scores, of which pooling keeps the highest. Both places count pixels
/// of a plane.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// The top left of the 4×4 inputs that it reads.
    pub corner: usize,
    /// Where its output goes.
    pub place: usize,
}

pub struct Filters {
    pub(super) input: Shape,
    pub(super) output: Shape,
    /// The channels of a plane of the input.
    pub(super) depth: usize,
    pub(super) windows: Vec<Window>,
    /// A row for each plane of the output: by plane of the input, tap, channel, then filter.
    pub(super) by_input: Array2<f32>,
    /// A row for each plane of the input: by filter, tap, then channel. A picture needs no gradient, so
    /// for the first layer it is empty.
    pub(super) by_filter: Array2<f32>,
    pub(super) bias: Vec<f32>,
}

impl Filters {
    /// `weights` has a row for each filter, which goes by tap and then by channel.
    pub fn new(weights: ArrayView2<f32>, bias: &[f32], input: Shape, reads_picture: bool) -> Self {
        assert!(weights.dim() == (bias.len(), TAPS * input.channels), "shapes differ");
        let (output, depth) = (input.pooled(bias.len()), if reads_picture { input.channels } else { PAD });
        let planes = input.channels.div_ceil(depth);
        let mut by_input = aligned_zeros(bias.len().div_ceil(PAD), planes * TAPS * depth * PAD);
        let mut by_filter = aligned_zeros(if reads_picture { 0 } else { planes }, bias.len() * TAPS * PAD);
        let width = by_input.ncols();
        let (across, along) = (flat_mut(&mut by_input), flat_mut(&mut by_filter));
        for (filter, weights) in kernel::rows(weights).enumerate() {
            for (tap, weights) in weights.chunks_exact(input.channels).enumerate() {
                for (plane, weights) in weights.chunks(depth).enumerate() {
                    let first = filter / PAD * width + (plane * TAPS + tap) * depth * PAD;
                    for (lanes, &weight) in across[first..].as_chunks_mut::<PAD>().0.iter_mut().zip(weights) {
                        lanes[filter % PAD] = weight;
                    }
                    if !reads_picture {
                        let first = ((plane * bias.len() + filter) * TAPS + tap) * PAD;
                        along[first..][..weights.len()].copy_from_slice(weights);
                    }
                }
            }
        }
        let window =
            |y, x| Window { corner: 2 * (y * input.stride() + x), place: (y + 1) * output.stride() + x + 1 };
        let windows = (0..output.height).flat_map(|y| (0..output.width).map(move |x| window(y, x))).collect();
        let mut bias = bias.to_vec();
        bias.resize(padded(bias.len()), 0.0);
        Self { input, output, depth, windows, by_input, by_filter, bias }
    }

    /// How far each pixel of a window is from its first.
    pub(super) fn offsets(&self) -> [u32; 4] {
        let stride = self.input.stride() as u32;
        [0, 1, stride, stride + 1]
    }
}

#[inline(always)]
pub(super) fn flat(matrix: &Array2<f32>) -> &[f32] {
    matrix.as_slice().expect("the matrix is contiguous")
}

#[inline(always)]
pub(super) fn flat_mut(matrix: &mut Array2<f32>) -> &mut [f32] {
    matrix.as_slice_mut().expect("the matrix is contiguous")
}

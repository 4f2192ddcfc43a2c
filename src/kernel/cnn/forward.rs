//! `output = max(0, the highest of a window's four scores)`, vectorised along the filters.

use pulp::{Simd, WithSimd};

use super::filters::{Filters, Window, flat};
use super::maps::{Maps, Shape};
use crate::kernel::PAD;

/// The winner of a window whose scores are all cut off by the `ReLU`.
pub(super) const NO_WINNER: u32 = u32::MAX;

/// A layer's output, and what its derivative needs.
pub struct Pooled {
    pub maps: Maps,
    /// As whole numbers, how far into its window each output came from.
    pub(super) winners: Maps,
}

impl Pooled {
    pub fn new(shape: Shape) -> Self {
        Self { maps: Maps::features(shape), winners: Maps::features(shape) }
    }
}

pub fn forward(filters: &Filters, input: &Maps, output: &mut Pooled) {
    pulp::Arch::new().dispatch(Forward { filters, input, output });
}

pub(super) struct Forward<'a> {
    pub filters: &'a Filters,
    pub input: &'a Maps,
    pub output: &'a mut Pooled,
}

impl WithSimd for Forward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (filters, input) = (self.filters, self.input);
        let shapes = (input.shape, input.depth, self.output.maps.shape);
        assert!(shapes == (filters.input, filters.depth, filters.output), "shapes differ");
        match filters.depth {
            1 => self.strips::<S, 1>(simd),
            3 => self.strips::<S, 3>(simd),
            _ => self.strips::<S, PAD>(simd),
        }
    }
}

impl Forward<'_> {
    #[inline(always)]
    fn strips<S: Simd, const DEPTH: usize>(&mut self, simd: S) {
        let vectors = self.filters.bias.len() / S::F32_LANES;
        for first in (0..vectors).step_by(2) {
            if S::F32_LANES == PAD && first + 1 == vectors {
                self.strip::<S, DEPTH, 4, 1>(simd, first);
            } else if S::REGISTER_COUNT >= 32 {
                self.strip::<S, DEPTH, 3, 2>(simd, first);
            } else {
                self.strip::<S, DEPTH, 1, 2>(simd, first);
            }
        }
    }

    /// `WIDE` vectors of filters from vector `first` on, for `TALL` windows at a time.
    #[inline(always)]
    fn strip<S: Simd, const DEPTH: usize, const TALL: usize, const WIDE: usize>(
        &mut self,
        simd: S,
        first: usize,
    ) {
        let (filters, input, per_pixel) = (self.filters, self.input.values(), PAD / S::F32_LANES);
        let (stride, area) = (filters.input.stride(), filters.input.area());
        let planes = filters.input.channels.div_ceil(DEPTH);
        let all_weights = S::as_simd_f32s(flat(&filters.by_input)).0;
        let outputs = S::as_mut_simd_f32s(self.output.maps.values_mut()).0;
        let winners = S::as_mut_simd_u32s(bytemuck::cast_slice_mut(self.output.winners.values_mut())).0;
        let (mut bias, mut weights, mut origins) =
            ([simd.splat_f32s(0.0); WIDE], [all_weights; WIDE], [0; WIDE]);
        for j in 0..WIDE {
            let (plane, part) = ((first + j) / per_pixel, (first + j) % per_pixel);
            bias[j] = S::as_simd_f32s(&filters.bias).0[first + j];
            weights[j] = &all_weights[plane * filters.by_input.ncols() / S::F32_LANES + part..];
            origins[j] = plane * filters.output.area() * per_pixel + part;
        }
        let offsets = filters.offsets();

        for group in filters.windows.chunks(TALL) {
            // A short last group repeats its first window.
            let mut windows = [group[0]; TALL];
            for i in 1..TALL {
                windows[i] = *group.get(i).unwrap_or(&group[0]);
            }
            let mut sums = [[bias; 4]; TALL];
            for plane in 0..planes {
                for down in 0..3 {
                    let mut runs = weights;
                    for j in 0..WIDE {
                        let run = &weights[j][(3 * plane + down) * 3 * DEPTH * per_pixel..];
                        runs[j] = &run[..=(3 * DEPTH - 1) * per_pixel];
                    }
                    let rows = &input[(plane * area + down * stride) * DEPTH..];
                    add_row::<S, DEPTH, TALL, WIDE>(simd, &mut sums, (rows, stride), &windows, runs);
                }
            }
            for i in 0..TALL {
                for j in 0..WIDE {
                    let (mut best, mut winner) = (simd.splat_f32s(0.0), simd.splat_u32s(NO_WINNER));
                    for pixel in 0..4 {
                        let wins = simd.greater_than_f32s(sums[i][pixel][j], best);
                        winner = simd.select_u32s(wins, simd.splat_u32s(offsets[pixel]), winner);
                        best = simd.max_f32s(best, sums[i][pixel][j]);
                    }
                    let place = origins[j] + windows[i].place * per_pixel;
                    (outputs[place], winners[place]) = (best, winner);
                }
            }
        }
    }
}

/// Adds what one row of the filters gives. Its three taps lie together, as do the pixels under them.
#[inline(always)]
fn add_row<S: Simd, const DEPTH: usize, const TALL: usize, const WIDE: usize>(
    simd: S,
    sums: &mut [[[S::f32s; WIDE]; 4]; TALL],
    (input, stride): (&[f32], usize),
    windows: &[Window; TALL],
    weights: [&[S::f32s]; WIDE],
) {
    let mut rows = [[input; 2]; TALL];
    for i in 0..TALL {
        let both = &input[windows[i].corner * DEPTH..][..(stride + 4) * DEPTH];
        rows[i] = [&both[..4 * DEPTH], &both[both.len() - 4 * DEPTH..]];
    }
    for step in 0..3 * DEPTH {
        for i in 0..TALL {
            for pixel in 0..4 {
                let value = simd.splat_f32s(rows[i][pixel / 2][step + pixel % 2 * DEPTH]);
                for j in 0..WIDE {
                    let weight = weights[j][step * (PAD / S::F32_LANES)];
                    sums[i][pixel][j] = simd.mul_add_e_f32s(value, weight, sums[i][pixel][j]);
                }
            }
        }
    }
}

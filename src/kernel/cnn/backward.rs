//! The derivatives of a layer, given `δ = ∂cost/∂output`.
//!
//! Only the score that won its window, and was above zero, has a gradient. For each such score,
//! `∂cost/∂filter += δ × patch` and `∂cost/∂patch += δ × filter`, where the patch is the 3×3 inputs
//! under it. So at least three quarters of the products are never made. A picture has too few channels
//! to fill a vector, so the first layer is vectorised along the filters instead, with the losers masked.

use ndarray::{Array2, ArrayViewMut2};
use pulp::{Simd, WithSimd};

use super::filters::{Filters, TAPS, flat, flat_mut};
use super::forward::{NO_WINNER, Pooled};
use super::maps::Maps;
use crate::kernel::{self, PAD, aligned_zeros};

/// The gradient of a layer's weights and biases, summed over some pictures.
pub struct FilterGradient {
    /// Laid out as the filters are by input for the first layer, and by filter for the others.
    weights: Array2<f32>,
    bias: Vec<f32>,
    /// For each filter, room for the corner of each winner's patch and its `δ`.
    winners: Vec<(u32, f32)>,
    counts: Vec<usize>,
}

impl FilterGradient {
    pub fn new(filters: &Filters) -> Self {
        let (like, lists) = if filters.depth == PAD {
            (&filters.by_filter, filters.output.channels)
        } else {
            (&filters.by_input, 0)
        };
        Self {
            weights: aligned_zeros(like.nrows(), like.ncols()),
            bias: vec![0.0; filters.bias.len()],
            winners: vec![(0, 0.0); lists * filters.windows.len()],
            counts: vec![0; lists],
        }
    }

    pub fn clear(&mut self) {
        flat_mut(&mut self.weights).fill(0.0);
        self.bias.fill(0.0);
    }

    pub fn add(&mut self, other: &Self) {
        kernel::vectorised(
            #[inline(always)]
            || {
                kernel::add_scaled(flat_mut(&mut self.weights), 1.0, flat(&other.weights));
                kernel::add_scaled(&mut self.bias, 1.0, &other.bias);
            },
        );
    }

    pub fn bias(&self) -> &[f32] {
        &self.bias
    }

    /// Writes the weights' gradient in the order that [`Filters::new`] takes.
    pub fn store(&self, filters: &Filters, out: ArrayViewMut2<f32>) {
        let (channels, sums) = (filters.input.channels, flat(&self.weights));
        for (filter, out) in kernel::rows_mut(out).enumerate() {
            for (tap, out) in out.chunks_exact_mut(channels).enumerate() {
                for (plane, out) in out.chunks_mut(PAD).enumerate() {
                    if filters.depth == PAD {
                        let first = ((plane * filters.output.channels + filter) * TAPS + tap) * PAD;
                        out.copy_from_slice(&sums[first..][..out.len()]);
                    } else {
                        let first = (filter / PAD * TAPS + tap) * channels * PAD + filter % PAD;
                        out.iter_mut()
                            .zip(sums[first..].iter().step_by(PAD))
                            .for_each(|(out, sum)| *out = *sum);
                    }
                }
            }
        }
    }
}

/// Adds one picture's share to `gradient`. Unless the input is the picture, it also fills
/// `input_deltas` with `∂cost/∂input`.
pub fn backward(
    filters: &Filters,
    (input, output): (&Maps, &Pooled),
    (input_deltas, deltas): (Option<&mut Maps>, &Maps),
    gradient: &mut FilterGradient,
) {
    pulp::Arch::new().dispatch(Backward { filters, input, output, input_deltas, deltas, gradient });
}

pub(super) struct Backward<'a> {
    pub filters: &'a Filters,
    pub input: &'a Maps,
    pub output: &'a Pooled,
    pub input_deltas: Option<&'a mut Maps>,
    pub deltas: &'a Maps,
    pub gradient: &'a mut FilterGradient,
}

impl WithSimd for Backward<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let shapes = (self.input.shape, self.deltas.shape);
        assert!(shapes == (self.filters.input, self.filters.output), "shapes differ");
        self.of_bias(simd);
        match self.filters.depth {
            1 => self.of_first_layer::<S, 1>(simd),
            3 => self.of_first_layer::<S, 3>(simd),
            _ => {
                self.list_winners();
                self.of_later_layer(simd);
            }
        }
    }
}

impl<'a> Backward<'a> {
    /// The winners and the `δ` of one vector of filters, from its first pixel on.
    #[inline(always)]
    fn of_vector<S: Simd>(&self, vector: usize) -> (&'a [S::u32s], &'a [S::f32s]) {
        let per_pixel = PAD / S::F32_LANES;
        let first = vector / per_pixel * self.filters.output.area() * per_pixel + vector % per_pixel;
        let winners = S::as_simd_u32s(bytemuck::cast_slice(self.output.winners.values())).0;
        (&winners[first..], &S::as_simd_f32s(self.deltas.values()).0[first..winners.len()])
    }

    #[inline(always)]
    fn of_bias<S: Simd>(&mut self, simd: S) {
        for vector in 0..self.gradient.bias.len() / S::F32_LANES {
            let ((winners, deltas), zero) = (self.of_vector::<S>(vector), simd.splat_f32s(0.0));
            let mut sum = zero;
            for window in &self.filters.windows {
                let place = window.place * (PAD / S::F32_LANES);
                let is_cut_off = simd.equal_u32s(winners[place], simd.splat_u32s(NO_WINNER));
                sum = simd.add_f32s(sum, simd.select_f32s(is_cut_off, zero, deltas[place]));
            }
            let total = &mut S::as_mut_simd_f32s(&mut self.gradient.bias).0[vector];
            *total = simd.add_f32s(*total, sum);
        }
    }

    #[inline(always)]
    fn of_first_layer<S: Simd, const DEPTH: usize>(&mut self, simd: S) {
        let (filters, input, per_pixel) = (self.filters, self.input.values(), PAD / S::F32_LANES);
        let (stride, offsets, zero) = (filters.input.stride(), filters.offsets(), simd.splat_f32s(0.0));
        for vector in 0..filters.bias.len() / S::F32_LANES {
            let (winners, deltas) = self.of_vector::<S>(vector);
            for channel in 0..DEPTH {
                let mut sums = [zero; TAPS];
                for window in &filters.windows {
                    let (winner, delta) =
                        (winners[window.place * per_pixel], deltas[window.place * per_pixel]);
                    let mut rows = [input; 4];
                    for down in 0..4 {
                        rows[down] =
                            &input[(window.corner + down * stride) * DEPTH + channel..][..=3 * DEPTH];
                    }
                    for pixel in 0..4 {
                        let has_won = simd.equal_u32s(winner, simd.splat_u32s(offsets[pixel]));
                        let delta = simd.select_f32s(has_won, delta, zero);
                        for tap in 0..TAPS {
                            let value = rows[pixel / 2 + tap / 3][(pixel % 2 + tap % 3) * DEPTH];
                            sums[tap] = simd.mul_add_e_f32s(simd.splat_f32s(value), delta, sums[tap]);
                        }
                    }
                }
                let totals = S::as_mut_simd_f32s(flat_mut(&mut self.gradient.weights)).0;
                for tap in 0..TAPS {
                    let row = (vector / per_pixel * TAPS + tap) * DEPTH + channel;
                    let total = &mut totals[row * per_pixel + vector % per_pixel];
                    *total = simd.add_f32s(*total, sums[tap]);
                }
            }
        }
    }

    /// Every window is written and only a winner is counted, since a branch here could not be foreseen.
    #[inline(always)]
    fn list_winners(&mut self) {
        let (windows, area) = (&self.filters.windows, self.filters.output.area());
        let winners = bytemuck::cast_slice::<f32, u32>(self.output.winners.values()).as_chunks::<PAD>().0;
        let deltas = self.deltas.values().as_chunks::<PAD>().0;
        let lists = self.gradient.winners.chunks_exact_mut(windows.len()).zip(&mut self.gradient.counts);
        for (filter, (list, length)) in lists.enumerate() {
            let (first, lane) = (filter / PAD * area, filter % PAD);
            let (winners, deltas, mut count) = (&winners[first..][..area], &deltas[first..][..area], 0);
            for window in windows {
                let winner = winners[window.place][lane];
                list[count] = ((window.corner as u32).wrapping_add(winner), deltas[window.place][lane]);
                count += usize::from(winner != NO_WINNER);
            }
            *length = count;
        }
    }

    /// One vector of channels at a time, so that its plane stays in the first cache for all the filters.
    #[inline(always)]
    fn of_later_layer<S: Simd>(&mut self, simd: S) {
        let (filters, per_pixel) = (self.filters, PAD / S::F32_LANES);
        let (stride, area) = (filters.input.stride() * per_pixel, filters.input.area() * per_pixel);
        let input_deltas = self.input_deltas.as_mut().expect("a later layer passes back").values_mut();
        input_deltas.fill(0.0);
        let input_deltas = S::as_mut_simd_f32s(input_deltas).0;
        let (input, weights) =
            (S::as_simd_f32s(self.input.values()).0, S::as_simd_f32s(flat(&filters.by_filter)).0);
        let FilterGradient { weights: totals, winners, counts, .. } = &mut *self.gradient;
        let totals = S::as_mut_simd_f32s(flat_mut(totals)).0;
        for vector in 0..filters.input.channels.div_ceil(S::F32_LANES) {
            let (plane, part) = (vector / per_pixel, vector % per_pixel);
            let input = &input[plane * area + part..][..area - part];
            let input_deltas = &mut input_deltas[plane * area + part..][..area - part];
            for (filter, (list, &count)) in
                winners.chunks_exact(filters.windows.len()).zip(&*counts).enumerate()
            {
                let first = (plane * counts.len() + filter) * TAPS * per_pixel + part;
                let weights = &weights[first..][..=(TAPS - 1) * per_pixel];
                let totals = &mut totals[first..][..=(TAPS - 1) * per_pixel];
                let (mut taps, mut sums) = ([weights[0]; TAPS], [totals[0]; TAPS]);
                for tap in 1..TAPS {
                    (taps[tap], sums[tap]) = (weights[tap * per_pixel], totals[tap * per_pixel]);
                }
                for &(corner, delta) in &list[..count] {
                    let delta = simd.splat_f32s(delta);
                    for down in 0..3 {
                        let start = corner as usize * per_pixel + down * stride;
                        let row = start..start + 2 * per_pixel + 1;
                        let (values, slopes) = (&input[row.clone()], &mut input_deltas[row]);
                        for across in 0..3 {
                            let (tap, at) = (3 * down + across, across * per_pixel);
                            sums[tap] = simd.mul_add_e_f32s(delta, values[at], sums[tap]);
                            slopes[at] = simd.mul_add_e_f32s(delta, taps[tap], slopes[at]);
                        }
                    }
                }
                for tap in 0..TAPS {
                    totals[tap * per_pixel] = sums[tap];
                }
            }
        }
    }
}

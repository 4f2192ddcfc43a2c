//! The piecewise-linear encoding of numbers (Gorishniy, Rubachev and Babenko, 2022), as a part of the
//! first layer.
//!
//! A number `x` is first softly clipped: `z = (x − centre) × factor` and `c = z / √(1 + (z/6)²)`, which
//! is what the dense layer reads in its place. Each bin `j` adds `scale (pⱼ − meanⱼ) Wⱼ` to the scores,
//! where `pⱼ` rises from 0 to 1 as `c` crosses the bin. Those `p` are ones, one fraction, then zeros, so
//! their whole sum is a blend of two rows of the running sum of `W`, and no bin is ever an input in
//! memory. Going back, each `∂cost/∂Wⱼ` is the running sum from the other end.

use ndarray::{ArrayView2, ArrayViewMut2};
use pulp::{Simd, WithSimd};
use serde::{Deserialize, Serialize};

use super::Layer;
use crate::kernel;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BinnedInput {
    pub input: usize,
    pub centre: f32,
    pub factor: f32,
    /// The smaller it is, the more slowly the bins learn beside the number itself.
    pub scale: f32,
    /// Two or more, rising, of the clipped value. Each has a row of weights: that of the bin below it.
    pub edges: Vec<f32>,
    /// The mean of each bin's `p` in training. For the first edge, which has no bin, it is 1.
    pub means: Vec<f32>,
}

impl BinnedInput {
    /// Of `z`, so that its square stays finite.
    pub const LIMIT: f32 = 1e6;
    /// What the clipped value tends to.
    pub const BOUND: f32 = 6.0;

    #[inline(always)]
    pub fn clip(&self, value: f32) -> f32 {
        let scaled = ((value - self.centre) * self.factor).clamp(-Self::LIMIT, Self::LIMIT);
        scaled / (1.0 + scaled * scaled / (Self::BOUND * Self::BOUND)).sqrt()
    }

    /// The edge at or below a clipped value, and how far the value is toward the next.
    #[inline(always)]
    pub fn locate(&self, clipped: f32) -> (usize, f32) {
        let edges = &self.edges[..];
        let below = edges[1..edges.len() - 1].partition_point(|&edge| edge <= clipped);
        (below, ((clipped - edges[below]) / (edges[below + 1] - edges[below])).clamp(0.0, 1.0))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bins(pub Vec<BinnedInput>);

impl Bins {
    /// The rows of weights.
    pub fn rows(&self) -> usize {
        self.0.iter().map(|each| each.edges.len()).sum()
    }

    pub fn is_sound(&self, inputs: usize) -> bool {
        self.0
            .iter()
            .all(|each| each.input < inputs && each.edges.len() >= 2 && each.edges.len() == each.means.len())
    }

    /// Each binned input, with the number of its first row of weights.
    #[inline(always)]
    pub(super) fn places(&self) -> impl Iterator<Item = (usize, &BinnedInput)> {
        self.0.iter().scan(0, |next, each| Some((std::mem::replace(next, *next + each.edges.len()), each)))
    }

    pub(super) fn clip(&self, inputs: ArrayViewMut2<f32>) {
        kernel::vectorised(
            #[inline(always)]
            || {
                for row in kernel::rows_mut(inputs) {
                    for each in &self.0 {
                        row[each.input] = each.clip(row[each.input]);
                    }
                }
            },
        );
    }

    /// Fills `sums` with what a value at each edge adds to the scores.
    pub(super) fn running_sums(&self, weights: &Layer, sums: &mut Layer) {
        let width = weights.padded.ncols();
        let (weights, [sums, _]) = (weights.parts()[0], sums.parts_mut());
        kernel::vectorised(
            #[inline(always)]
            || {
                for (first, each) in self.places() {
                    let range = first * width..(first + each.edges.len()) * width;
                    let (weights, sums) = (&weights[range.clone()], &mut sums[range]);
                    sums[..width].fill(0.0);
                    for (weights, mean) in weights.chunks_exact(width).zip(&each.means).skip(1) {
                        kernel::add_scaled(&mut sums[..width], -mean * each.scale, weights);
                    }
                    for start in (width..sums.len()).step_by(width) {
                        let (before, rest) = sums[start - width..].split_at_mut(width);
                        for ((sum, before), weight) in rest.iter_mut().zip(&*before).zip(&weights[start..]) {
                            *sum = before + each.scale * weight;
                        }
                    }
                }
            },
        );
    }

    /// Adds the bins' share to the `scores` of some clipped `inputs`.
    pub(super) fn add_scores(&self, sums: &Layer, inputs: ArrayView2<f32>, scores: ArrayViewMut2<f32>) {
        pulp::Arch::new().dispatch(AddScores { bins: self, sums, inputs, scores });
    }

    /// Adds a block's `∂cost/∂sums` to `gradient`.
    pub(super) fn add_gradient(
        &self,
        inputs: ArrayView2<f32>,
        deltas: ArrayView2<f32>,
        gradient: &mut Layer,
    ) {
        let width = gradient.padded.ncols();
        let [gradient, _] = gradient.parts_mut();
        kernel::vectorised(
            #[inline(always)]
            || {
                // One input at a time, so that its rows stay in the first cache.
                for (first, each) in self.places() {
                    for (inputs, deltas) in kernel::rows(inputs).zip(kernel::rows(deltas)) {
                        let (edge, share) = each.locate(inputs[each.input]);
                        let (low, high) = gradient[(first + edge) * width..][..2 * width].split_at_mut(width);
                        for ((low, high), deltas) in chunks_mut(low).zip(chunks_mut(high)).zip(chunks(deltas))
                        {
                            let deltas = *deltas;
                            *low = std::array::from_fn(|lane| low[lane] + (1.0 - share) * deltas[lane]);
                            *high = std::array::from_fn(|lane| high[lane] + share * deltas[lane]);
                        }
                    }
                }
            },
        );
    }

    /// Turns `∂cost/∂sums` into `∂cost/∂W`.
    pub(super) fn finish_gradient(&self, gradient: &mut Layer) {
        let width = gradient.padded.ncols();
        let [gradient, _] = gradient.parts_mut();
        kernel::vectorised(
            #[inline(always)]
            || {
                for (first, each) in self.places() {
                    let rows = &mut gradient[first * width..][..each.edges.len() * width];
                    for start in (width..rows.len()).step_by(width).rev() {
                        let (before, rest) = rows[start - width..].split_at_mut(width);
                        kernel::add_scaled(before, 1.0, rest);
                    }
                    let (total, rows) = rows.split_at_mut(width);
                    for (row, mean) in rows.chunks_exact_mut(width).zip(&each.means[1..]) {
                        row.iter_mut()
                            .zip(&*total)
                            .for_each(|(sum, total)| *sum = each.scale * (*sum - mean * total));
                    }
                    total.fill(0.0);
                }
            },
        );
    }
}

/// The work of [`Bins::add_scores`]. Its vectors are spelt out, because the compiler turns a loop over
/// chunks of a wide row into gathers and scatters, which take ten times as long.
struct AddScores<'a, 'b, 'c> {
    bins: &'a Bins,
    sums: &'a Layer,
    inputs: ArrayView2<'b, f32>,
    scores: ArrayViewMut2<'c, f32>,
}

impl WithSimd for AddScores<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (width, sums) =
            (self.sums.padded.ncols() / S::F32_LANES, S::as_simd_f32s(self.sums.parts()[0]).0);
        for (inputs, scores) in kernel::rows(self.inputs).zip(kernel::rows_mut(self.scores)) {
            let scores = S::as_mut_simd_f32s(scores).0;
            for (first, each) in self.bins.places() {
                let (edge, share) = each.locate(inputs[each.input]);
                let (low, high) = sums[(first + edge) * width..][..2 * width].split_at(width);
                for ((score, &low), &high) in scores.iter_mut().zip(low).zip(high) {
                    let rise = simd.mul_f32s(simd.splat_f32s(share), simd.sub_f32s(high, low));
                    *score = simd.add_f32s(simd.add_f32s(*score, low), rise);
                }
            }
        }
    }
}

#[inline(always)]
fn chunks(row: &[f32]) -> impl Iterator<Item = &[f32; kernel::PAD]> {
    row.as_chunks().0.iter()
}

#[inline(always)]
fn chunks_mut(row: &mut [f32]) -> impl Iterator<Item = &mut [f32; kernel::PAD]> {
    row.as_chunks_mut().0.iter_mut()
}

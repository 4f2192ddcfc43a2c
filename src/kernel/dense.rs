//! A dense layer whose weights never change: `y = W x + bias`, for each row `x`.
//!
//! A pretrained network is far larger than the caches, so its weights are laid out once, in the order
//! that they are read, and each panel is fetched while the one before it is in use.

#![expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use pulp::{Simd, WithSimd};

use super::{aligned_zeros, prefetch, rows};

/// The outputs of a panel.
const STRIP: usize = 64;
/// The most inputs of a panel. Two panels and the rows that they serve fit in the second cache.
const DEPTH: usize = 384;
/// The rows of a tile.
const TALL: usize = 6;
/// A tile fetches this many floats of the next panel each time it has summed over this many inputs.
const FETCHED: usize = 256;
const BETWEEN_FETCHES: usize = 64;

pub struct Dense {
    inputs: usize,
    /// For each run of inputs, a panel for each strip; in a panel, a row for each input.
    weights: Array2<f32>,
    bias: Vec<f32>,
}

impl Dense {
    /// `weights` has a row for each output.
    pub fn new(weights: ArrayView2<f32>, bias: Vec<f32>) -> Self {
        let (outputs, inputs) = weights.dim();
        assert!(outputs == bias.len() && outputs.is_multiple_of(STRIP), "strips must be whole");
        let (mut packed, mut first) = (aligned_zeros(inputs * outputs / STRIP, STRIP), 0);
        for run in weights.axis_chunks_iter(Axis(1), DEPTH) {
            for panel in run.axis_chunks_iter(Axis(0), STRIP) {
                packed.slice_mut(s![first..first + panel.ncols(), ..]).assign(&panel.t());
                first += panel.ncols();
            }
        }
        Self { inputs, weights: packed, bias }
    }

    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn apply(&self, input: ArrayView2<f32>, out: ArrayViewMut2<f32>) {
        pulp::Arch::new().dispatch(Product { layer: self, input, out, adds: false });
    }

    /// Adds the outputs to what `out` holds.
    pub fn add_to(&self, input: ArrayView2<f32>, out: ArrayViewMut2<f32>) {
        pulp::Arch::new().dispatch(Product { layer: self, input, out, adds: true });
    }
}

struct Product<'a, 'b, 'c> {
    layer: &'a Dense,
    input: ArrayView2<'b, f32>,
    out: ArrayViewMut2<'c, f32>,
    adds: bool,
}

impl WithSimd for Product<'_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        // Each tile fills the registers that vectors of its width come with.
        if S::REGISTER_COUNT >= 32 { self.in_tiles::<S, 4>(simd) } else { self.in_tiles::<S, 2>(simd) }
    }
}

impl Product<'_, '_, '_> {
    #[inline(always)]
    fn in_tiles<S: Simd, const WIDE: usize>(self, simd: S) {
        let Self { layer, input, out, adds } = self;
        assert!(
            input.ncols() == layer.inputs && out.dim() == (input.nrows(), layer.outputs()),
            "shapes differ"
        );
        let (input, mut out): (Vec<_>, Vec<_>) = (rows(input).collect(), super::rows_mut(out).collect());
        let mut weights = layer.weights.as_slice().expect("rows are contiguous");
        for first in (0..layer.inputs).step_by(DEPTH) {
            let depth = DEPTH.min(layer.inputs - first);
            for strip in (0..layer.outputs()).step_by(STRIP) {
                let panel = weights.split_off(..depth * STRIP).expect("there is a panel for each strip");
                let mut ahead = weights[..weights.len().min(DEPTH * STRIP)].chunks(FETCHED);
                for (input, out) in input.chunks(TALL).zip(out.chunks_mut(TALL)) {
                    // With too few rows, the last is repeated and its further sums are dropped.
                    let last = input.len() - 1;
                    let input = std::array::from_fn(|i| &input[i.min(last)][first..first + depth]);
                    for part in 0..STRIP / (WIDE * S::F32_LANES) {
                        let column = strip + part * WIDE * S::F32_LANES;
                        let mut sums = [[simd.splat_f32s(0.0); WIDE]; TALL];
                        if first == 0 {
                            sums = [vectors::<S, WIDE>(&layer.bias[column..]); TALL];
                        }
                        weigh(simd, &mut sums, input, (panel.as_chunks().0, part), &mut ahead);
                        for i in 0..TALL {
                            let Some(out) = out.get_mut(i) else { break };
                            let out = &mut S::as_mut_simd_f32s(&mut out[column..]).0[..WIDE];
                            for j in 0..WIDE {
                                let is_added = adds || first > 0;
                                out[j] =
                                    if is_added { simd.add_f32s(out[j], sums[i][j]) } else { sums[i][j] };
                            }
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn vectors<S: Simd, const WIDE: usize>(floats: &[f32]) -> [S::f32s; WIDE] {
    *S::as_simd_f32s(floats).0.first_chunk().expect("a strip is whole vectors")
}

/// Adds each input, times this part of its row of the panel, to the sums.
#[inline(always)]
fn weigh<S: Simd, const WIDE: usize>(
    simd: S,
    sums: &mut [[S::f32s; WIDE]; TALL],
    input: [&[f32]; TALL],
    (panel, part): (&[[f32; STRIP]], usize),
    ahead: &mut std::slice::Chunks<f32>,
) {
    for (number, panel) in panel.chunks(BETWEEN_FETCHES).enumerate() {
        if let Some(ahead) = ahead.next() {
            prefetch(ahead);
        }
        // Slices of one known length need no bounds checks in the loop.
        let mut run = input;
        for i in 0..TALL {
            run[i] = &input[i][number * BETWEEN_FETCHES..][..panel.len()];
        }
        for k in 0..panel.len() {
            let weights = vectors::<S, WIDE>(&panel[k][part * WIDE * S::F32_LANES..]);
            for i in 0..TALL {
                let factor = simd.splat_f32s(run[i][k]);
                for j in 0..WIDE {
                    sums[i][j] = simd.mul_add_e_f32s(factor, weights[j], sums[i][j]);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;

    /// Small whole numbers, whose sums are exact in any order.
    fn numbers(shape: (usize, usize), step: usize) -> Array2<f32> {
        Array2::from_shape_fn(shape, |(row, column)| ((row * 31 + column * step) % 13) as f32 - 6.0)
    }

    fn check(run: impl Fn(Product)) {
        for (count, inputs, outputs) in [(1, 5, 64), (6, 64, 128), (11, 2 * DEPTH + 70, 192)] {
            let (weights, input) = (numbers((outputs, inputs), 7), numbers((count, inputs), 5));
            let (bias, before) = (Array1::range(0.0, outputs as f32, 1.0), numbers((count, outputs), 3));
            let (layer, plain) = (Dense::new(weights.view(), bias.to_vec()), input.dot(&weights.t()) + bias);
            for (adds, expected) in [(true, &plain + &before), (false, plain)] {
                let mut out = before.clone();
                run(Product { layer: &layer, input: input.view(), out: out.view_mut(), adds });
                assert_eq!(out, expected);
            }
        }
    }

    #[test]
    fn every_instruction_set_gives_the_plain_product() {
        check(|product| pulp::Arch::new().dispatch(product));
        check(|product| product.with_simd(pulp::Scalar::new()));
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            check(|product| Simd::vectorize(simd, product));
        }
    }
}

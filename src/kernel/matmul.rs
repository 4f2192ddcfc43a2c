//! `out[i] = start + Σₖ factors[i, k] × rows[k]`: the product `F R`, vectorised along the rows.
//!
//! Where most factors are zero, as for digits on black or after a `ReLU`, the rows that a whole tile
//! would multiply by zero are skipped. The sums keep their order, so the result is the same.

#![expect(unsafe_code, reason = "the shapes are checked once, so that the tiles need no bounds checks")]

use ndarray::{ArrayView2, ArrayViewMut2, Axis};
use pulp::{Simd, WithSimd};

use super::skipping::{GROUP, MOST_STEPS, Marks, TILE};
use super::tile::Tile;
use super::{PAD, Start, row_stride};

/// `factors` may have any strides, so a transposed view costs nothing.
pub fn matmul(factors: ArrayView2<f32>, rows: ArrayView2<f32>, start: Start, out: ArrayViewMut2<f32>) {
    pulp::Arch::new().dispatch(Matmul { factors, rows, start, out });
}

pub(super) struct Matmul<'a, 'b, 'c, 'd> {
    pub factors: ArrayView2<'a, f32>,
    pub rows: ArrayView2<'b, f32>,
    pub start: Start<'c>,
    pub out: ArrayViewMut2<'d, f32>,
}

/// The corner of a tile in each matrix, and the strides from there.
#[derive(Clone, Copy)]
struct Corner {
    factors: (*const f32, usize, usize),
    rows: (*const f32, usize),
    start: Option<(*const f32, usize)>,
    out: (*mut f32, usize),
}

impl Corner {
    /// The corner that is `down` rows and `across` columns further into the result.
    #[inline(always)]
    fn moved(mut self, down: usize, across: usize) -> Self {
        self.factors.0 = self.factors.0.wrapping_add(down * self.factors.1);
        self.rows.0 = self.rows.0.wrapping_add(across);
        self.start = self.start.map(|(start, stride)| (start.wrapping_add(down * stride + across), stride));
        self.out.0 = self.out.0.wrapping_add(down * self.out.1 + across);
        self
    }
}

impl WithSimd for Matmul<'_, '_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { factors, rows, start, mut out } = self;
        let ((height, depth), width) = (factors.dim(), rows.ncols());
        assert!(depth > 0 && rows.nrows() == depth && out.dim() == (height, width), "shapes differ");
        let [down, across] =
            [0, 1].map(|axis| usize::try_from(factors.strides()[axis]).expect("factors run forwards"));
        let out = (out.as_mut_ptr(), row_stride(out.dim(), out.strides()));
        let kept = Some((out.0.cast_const(), out.1));
        let mut at = Corner {
            factors: (factors.as_ptr(), down, across),
            rows: (rows.as_ptr(), row_stride(rows.dim(), rows.strides())),
            start: match start {
                Start::Zero => None,
                Start::Keep => kept,
                Start::Bias(bias) => Some((bias[..width].as_ptr(), 0)),
            },
            out,
        };
        let could_skip = height >= 2 * TILE && width >= 32 && depth >= 32 && (down == 1 || across == 1);
        let most_steps = match width {
            // Rows that are used only once are best read along, which the processor can foresee.
            257.. if height == 1 => 16,
            // A tile that skips does less arithmetic for each row that it reads, so its rows must stay
            // in the first cache.
            128.. if could_skip => 64,
            _ => MOST_STEPS,
        };
        let mut list = [0; MOST_STEPS + 8];
        for factors in factors.axis_chunks_iter(Axis(1), most_steps) {
            let (depth, middle) = (factors.ncols(), height / 2);
            let is_wanted =
                |&step: &usize| (middle..middle + TILE).any(|row| factors[[row, step]].to_bits() != 0);
            let skips =
                could_skip && 4 * (0..depth).step_by(5).filter(is_wanted).count() < 3 * depth.div_ceil(5);
            let sparse_rows = if skips { height - height % TILE } else { 0 };
            // SAFETY: from `at` there are `height × depth` factors, `depth × width` of the rows and
            // `height × width` of the result and its start, by the checks above. No step is marked
            // beyond `depth`.
            unsafe {
                for first in (0..sparse_rows).step_by(GROUP) {
                    let group = first..sparse_rows.min(first + GROUP);
                    let marks = Marks::of(simd, factors.slice_axis(Axis(0), group.clone().into()));
                    for i in group.step_by(TILE) {
                        sparse(simd, at.moved(i, 0), width, marks.steps(i - first, depth, &mut list));
                    }
                }
                dense(simd, at.moved(sparse_rows, 0), (height - sparse_rows, width), depth);
            }
            at.factors.0 = at.factors.0.wrapping_add(depth * across);
            at.rows.0 = at.rows.0.wrapping_add(depth * at.rows.1);
            at.start = kept;
        }
    }
}

/// # Safety
/// As for [`tile`], with [`TILE`] rows and `width` columns.
#[inline(always)]
unsafe fn sparse<S: Simd>(simd: S, at: Corner, width: usize, wanted: &[u8]) {
    let mut column = 0;
    while column < width {
        let (at, steps) = (at.moved(0, column), wanted.iter().map(|&k| usize::from(k)));
        // SAFETY: each arm takes no more vectors than remain.
        let (_, vectors) = unsafe {
            match (width - column) / S::F32_LANES {
                8.. if S::REGISTER_COUNT >= 32 => tile::<S, TILE, 8>(simd, at, steps),
                4.. => tile::<S, TILE, 4>(simd, at, steps),
                2.. => tile::<S, TILE, 2>(simd, at, steps),
                _ => tile::<S, TILE, 1>(simd, at, steps),
            }
        };
        column += vectors * S::F32_LANES;
    }
}

/// # Safety
/// As for [`tile`], with this many rows, columns and steps.
#[inline(always)]
unsafe fn dense<S: Simd>(simd: S, at: Corner, (height, width): (usize, usize), depth: usize) {
    let mut column = 0;
    while column < width {
        // With few rows of output, only a wide strip gives enough independent sums.
        let vectors = match (width - column) / S::F32_LANES {
            8.. if height <= 2 => 8,
            4.. if height <= 3 || S::REGISTER_COUNT >= 32 => 4,
            2.. => 2,
            _ => 1,
        };
        let mut i = 0;
        while i < height {
            let (at, steps) = (at.moved(i, column), 0..depth);
            // SAFETY: each arm takes no more rows or vectors than remain.
            let (rows, _) = unsafe {
                match (vectors, height - i) {
                    (8, _) => tile::<S, 1, 8>(simd, at, steps),
                    (4, 6..) if S::REGISTER_COUNT >= 32 => tile::<S, 6, 4>(simd, at, steps),
                    (4, 3..) => tile::<S, 3, 4>(simd, at, steps),
                    (4, _) => tile::<S, 1, 4>(simd, at, steps),
                    (2, 4 | 7 | 8) => tile::<S, 4, 2>(simd, at, steps),
                    (2, 6..) => tile::<S, 6, 2>(simd, at, steps),
                    (2, 3..) => tile::<S, 3, 2>(simd, at, steps),
                    (2, _) => tile::<S, 1, 2>(simd, at, steps),
                    (_, 6..) => tile::<S, 6, 1>(simd, at, steps),
                    _ => tile::<S, 1, 1>(simd, at, steps),
                }
            };
            i += rows;
        }
        column += vectors * S::F32_LANES;
    }
}

/// `TALL` rows by `WIDE` vectors of the result, summed in registers over each `k` of `steps`.
/// Returns those two sizes.
///
/// # Safety
/// That part of the result must exist, with its start, and the factors and the row of each step.
#[inline(always)]
unsafe fn tile<S: Simd, const TALL: usize, const WIDE: usize>(
    simd: S,
    at: Corner,
    steps: impl Iterator<Item = usize>,
) -> (usize, usize) {
    const { assert!(PAD.is_multiple_of(S::F32_LANES)) };
    // SAFETY: the caller's promise.
    unsafe {
        let mut tile: Tile<S, TALL, WIDE> = match at.start {
            Some((start, stride)) => Tile::read(simd, |i| start.add(i * stride)),
            None => Tile::zeros(simd),
        };
        for k in steps {
            tile.add(
                |i| *at.factors.0.add(k * at.factors.2 + i * at.factors.1),
                at.rows.0.add(k * at.rows.1),
            );
        }
        tile.write(|i| at.out.0.add(i * at.out.1));
    }
    (TALL, WIDE)
}

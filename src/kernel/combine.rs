//! `out[i] = start + Σₖ factors[i, k] × rows[k]`: the product `F R`, vectorised along the rows.

#![expect(unsafe_code, reason = "the shapes are checked once, so that the tiles need no bounds checks")]

use ndarray::{ArrayView2, ArrayViewMut2};
use pulp::{Simd, WithSimd};

use super::{PAD, row_stride};

/// How many rows are summed at a time, so that their strip stays in the first cache.
const DEPTH: usize = 256;

/// What each row of the result starts from.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Zero,
    /// What the result held before.
    Keep,
    Bias(&'a [f32]),
}

/// `factors` may have any strides, so a transposed view costs nothing.
pub fn combine(factors: ArrayView2<f32>, rows: ArrayView2<f32>, start: Start, out: ArrayViewMut2<f32>) {
    pulp::Arch::new().dispatch(Combine { factors, rows, start, out });
}

pub(super) struct Combine<'a, 'b, 'c, 'd> {
    pub factors: ArrayView2<'a, f32>,
    pub rows: ArrayView2<'b, f32>,
    pub start: Start<'c>,
    pub out: ArrayViewMut2<'d, f32>,
}

/// The corner of a tile in each matrix, and the strides from there.
#[derive(Clone, Copy)]
struct Corner {
    factors: (*const f32, isize, isize),
    rows: (*const f32, usize),
    start: Option<(*const f32, usize)>,
    out: (*mut f32, usize),
    depth: usize,
}

impl WithSimd for Combine<'_, '_, '_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { factors, rows, start, mut out } = self;
        let ((height, depth), width) = (factors.dim(), rows.ncols());
        assert!(depth > 0 && rows.nrows() == depth && out.dim() == (height, width), "shapes differ");
        assert!(!matches!(start, Start::Bias(bias) if bias.len() < width), "the bias is short");
        let rows_stride = row_stride(rows.dim(), rows.strides());
        let out_stride = row_stride(out.dim(), out.strides());
        let (down, across) = (factors.strides()[0], factors.strides()[1]);
        let out = out.as_mut_ptr();

        for first in (0..depth).step_by(DEPTH) {
            let mut column = 0;
            while column < width {
                // With few rows of output, only a wide strip gives enough independent sums.
                let vectors = match (width - column) / S::F32_LANES {
                    8.. if height == 1 => 8,
                    4.. if height <= 3 || S::REGISTER_COUNT >= 32 => 4,
                    2.. => 2,
                    _ => 1,
                };
                let mut i = 0;
                while i < height {
                    // SAFETY: row i, row `first` and this column exist by the loop bounds and the
                    // checks above, and each arm takes no more rows or vectors than remain.
                    i += unsafe {
                        let out = out.add(i * out_stride + column);
                        let corner = factors.as_ptr().offset(i as isize * down + first as isize * across);
                        let at = Corner {
                            factors: (corner, down, across),
                            rows: (rows.as_ptr().add(first * rows_stride + column), rows_stride),
                            start: match start {
                                Start::Zero if first == 0 => None,
                                Start::Bias(bias) if first == 0 => Some((bias.as_ptr().add(column), 0)),
                                _ => Some((out.cast_const(), out_stride)),
                            },
                            out: (out, out_stride),
                            depth: DEPTH.min(depth - first),
                        };
                        match (vectors, height - i) {
                            (8, _) => tile::<S, 1, 8>(simd, at),
                            (4, 6..) => tile::<S, 6, 4>(simd, at),
                            (4, 3..) => tile::<S, 3, 4>(simd, at),
                            (4, _) => tile::<S, 1, 4>(simd, at),
                            (2, 4 | 7 | 8) => tile::<S, 4, 2>(simd, at),
                            (2, 6..) => tile::<S, 6, 2>(simd, at),
                            (2, 3..) => tile::<S, 3, 2>(simd, at),
                            (2, _) => tile::<S, 1, 2>(simd, at),
                            (_, 6..) => tile::<S, 6, 1>(simd, at),
                            _ => tile::<S, 1, 1>(simd, at),
                        }
                    };
                }
                column += vectors * S::F32_LANES;
            }
        }
    }
}

/// `TALL` rows by `WIDE` vectors of the result, summed in registers. Returns `TALL`.
///
/// # Safety
/// That part of the result must exist, with its `at.depth` factors and rows.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
unsafe fn tile<S: Simd, const TALL: usize, const WIDE: usize>(simd: S, at: Corner) -> usize {
    const { assert!(PAD.is_multiple_of(S::F32_LANES)) };
    let mut sums = [[simd.splat_f32s(0.0); WIDE]; TALL];
    // SAFETY: the caller's promise.
    unsafe {
        if let Some((start, stride)) = at.start {
            for i in 0..TALL {
                for j in 0..WIDE {
                    sums[i][j] = start.add(i * stride).cast::<S::f32s>().add(j).read_unaligned();
                }
            }
        }
        for k in 0..at.depth {
            let mut row = [simd.splat_f32s(0.0); WIDE];
            for j in 0..WIDE {
                row[j] = at.rows.0.add(k * at.rows.1).cast::<S::f32s>().add(j).read_unaligned();
            }
            let factors = at.factors.0.offset(k as isize * at.factors.2);
            for i in 0..TALL {
                let factor = simd.splat_f32s(*factors.offset(i as isize * at.factors.1));
                for j in 0..WIDE {
                    sums[i][j] = simd.mul_add_e_f32s(factor, row[j], sums[i][j]);
                }
            }
        }
        for i in 0..TALL {
            for j in 0..WIDE {
                at.out.0.add(i * at.out.1).cast::<S::f32s>().add(j).write_unaligned(sums[i][j]);
            }
        }
    }
    TALL
}

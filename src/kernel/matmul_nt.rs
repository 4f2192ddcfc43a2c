//! `out[i, j] = start + left[i] · right[j]`: the product `L Rᵀ`, vectorised along the rows.

#![expect(unsafe_code, reason = "the shapes are checked once, so that the tiles need no bounds checks")]

use ndarray::{ArrayView2, ArrayViewMut2};
use pulp::{Simd, WithSimd};

use super::tile::vector;
use super::{Start, byte_pairs, row_stride};

/// How much of each row is multiplied at a time, so that a tile's rows stay in the first cache. The
/// products of this many pairs of bytes also fit in 32 bits.
const SPAN: usize = 1024;
/// How many rows of `right` are passed over before moving on, so that they stay in the second.
const BAND: usize = 48;

/// Fills the first `right.nrows()` columns of `out`.
pub fn matmul_nt(left: ArrayView2<f32>, right: ArrayView2<f32>, start: Start, out: ArrayViewMut2<f32>) {
    pulp::Arch::new().dispatch(MatmulNt::<false> { left, right, start, out });
}

/// [`matmul_nt`] for rows that [`super::byte_pairs::pack`] has filled, which takes half the time.
pub fn matmul_nt_of_bytes(
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
    start: Start,
    out: ArrayViewMut2<f32>,
) {
    pulp::Arch::new().dispatch(MatmulNt::<true> { left, right, start, out });
}

/// With `BYTES`, each float's place holds a pair of bytes.
pub(super) struct MatmulNt<'a, 'b, 'c, 'd, const BYTES: bool> {
    pub left: ArrayView2<'a, f32>,
    pub right: ArrayView2<'b, f32>,
    pub start: Start<'c>,
    pub out: ArrayViewMut2<'d, f32>,
}

/// The corner of a tile in each matrix, and the strides between their rows.
#[derive(Clone, Copy)]
struct Corner {
    left: (*const f32, usize),
    right: (*const f32, usize),
    out: (*mut f32, usize),
    start: Option<(*const f32, usize)>,
    length: usize,
}

impl<const BYTES: bool> WithSimd for MatmulNt<'_, '_, '_, '_, BYTES> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { left, right, start, mut out } = self;
        let ((height, length), width) = (left.dim(), right.nrows());
        assert!(right.ncols() == length && out.nrows() == height && out.ncols() >= width, "shapes differ");
        assert!(out.ncols() <= 1 || height == 0 || out.strides()[1] == 1, "rows are not contiguous");
        let left_stride = row_stride(left.dim(), left.strides());
        let right_stride = row_stride(right.dim(), right.strides());
        let out_stride = usize::try_from(out.strides()[0]).expect("rows run forwards");
        let out = out.as_mut_ptr();

        for first in (0..length).step_by(SPAN) {
            let start = match start {
                Start::Zero if first == 0 => None,
                Start::Bias(bias) if first == 0 => Some((bias[..width].as_ptr(), 0)),
                _ => Some((out.cast_const(), out_stride)),
            };
            for band in (0..width).step_by(BAND) {
                let band_end = width.min(band + BAND);
                let mut i = 0;
                while i < height {
                    let tall = match height - i {
                        8.. if width == 1 => 8,
                        6 | 7 | 10.. if S::REGISTER_COUNT >= 32 && width >= 8 => 6,
                        4.. => 4,
                        _ => 1,
                    };
                    let mut j = band;
                    while j < band_end {
                        // SAFETY: row i, row j and column `first` exist by the loop bounds and the
                        // checks above, and each arm takes no more rows than remain.
                        j += unsafe {
                            let at = Corner {
                                left: (left.as_ptr().add(i * left_stride + first), left_stride),
                                right: (right.as_ptr().add(j * right_stride + first), right_stride),
                                out: (out.add(i * out_stride + j), out_stride),
                                length: SPAN.min(length - first),
                                start: start.map(|(start, stride)| (start.add(i * stride + j), stride)),
                            };
                            match (tall, band_end - j) {
                                (8, _) => tile::<S, 8, 1, BYTES>(simd, at),
                                (6, 4..) => tile::<S, 6, 4, BYTES>(simd, at),
                                (6, 2..) => tile::<S, 6, 2, BYTES>(simd, at),
                                (6, _) => tile::<S, 6, 1, BYTES>(simd, at),
                                (4, 2 | 4) => tile::<S, 4, 2, BYTES>(simd, at),
                                (4, 3..) => tile::<S, 4, 3, BYTES>(simd, at),
                                (4, _) => tile::<S, 4, 1, BYTES>(simd, at),
                                (_, 10..) => tile::<S, 1, 10, BYTES>(simd, at),
                                (_, 4..) => tile::<S, 1, 4, BYTES>(simd, at),
                                (_, 3) => tile::<S, 1, 3, BYTES>(simd, at),
                                _ => tile::<S, 1, 1, BYTES>(simd, at),
                            }
                        };
                    }
                    i += tall;
                }
            }
        }
    }
}

/// The dot products of `TALL` left rows with `WIDE` right rows, in registers. Returns `WIDE`.
///
/// # Safety
/// Those rows must exist, with `at.length` floats each from the corner, and so must their results.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]
unsafe fn tile<S: Simd, const TALL: usize, const WIDE: usize, const BYTES: bool>(
    simd: S,
    at: Corner,
) -> usize {
    let mut sums = [[simd.splat_f32s(0.0); WIDE]; TALL];
    // SAFETY: the caller's promise; the length is a multiple of every vector's width.
    unsafe {
        for step in 0..at.length / S::F32_LANES {
            let mut rights = [simd.splat_f32s(0.0); WIDE];
            for j in 0..WIDE {
                rights[j] = vector::<S>(at.right.0.add(j * at.right.1), step);
            }
            for i in 0..TALL {
                let left = vector::<S>(at.left.0.add(i * at.left.1), step);
                for j in 0..WIDE {
                    sums[i][j] = if BYTES {
                        byte_pairs::mul_add(simd, left, rights[j], sums[i][j])
                    } else {
                        simd.mul_add_e_f32s(left, rights[j], sums[i][j])
                    };
                }
            }
        }
        for i in 0..TALL {
            for j in 0..WIDE {
                let start = at.start.map_or(0.0, |(start, stride)| *start.add(i * stride + j));
                let lanes = if BYTES { byte_pairs::as_floats::<S>(sums[i][j]) } else { sums[i][j] };
                *at.out.0.add(i * at.out.1 + j) = simd.reduce_sum_f32s(lanes) + start;
            }
        }
    }
    WIDE
}

//! The products and vector loops that everything else is built on.
//!
//! Each kernel is written once, over `pulp`, and compiled for AVX-512, AVX2, NEON and plain code.
//! Rows are padded with zeros to a multiple of [`PAD`], so no kernel has a tail. The order of each
//! sum depends on the length of the sum alone, so a result is the same however the rows are shared
//! among threads.

// A function is compiled for the instruction set only if it is inlined into the dispatch.
#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]

mod combine;
mod dots;
pub mod math;
#[cfg(test)]
mod tests;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, s};

pub use combine::{Start, combine};
pub use dots::{add_dots, dots};

/// The floats in the widest vector, and in a cache line.
pub const PAD: usize = 16;

pub fn padded(width: usize) -> usize {
    width.next_multiple_of(PAD)
}

/// Zeros, `padded(width)` to a row, with each row starting on a cache line.
pub fn aligned_zeros(rows: usize, width: usize) -> Array2<f32> {
    let shape = (rows, padded(width));
    let floats = Array1::<f32>::zeros(shape.0 * shape.1 + PAD);
    let first = floats.as_ptr().align_offset(PAD * size_of::<f32>()).min(PAD);
    let aligned = floats.slice_move(s![first..first + shape.0 * shape.1]);
    aligned.into_shape_with_order(shape).expect("the slice is contiguous and of this size")
}

/// Runs `work` compiled for the best instruction set. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// The rows of a matrix as plain slices, which the compiler can vectorise over.
#[inline(always)]
pub fn rows(matrix: ArrayView2<'_, f32>) -> impl Iterator<Item = &[f32]> {
    matrix.into_outer_iter().map(|row| row.to_slice().expect("rows are contiguous"))
}

#[inline(always)]
pub fn rows_mut(matrix: ArrayViewMut2<'_, f32>) -> impl Iterator<Item = &mut [f32]> {
    matrix.into_outer_iter_mut().map(|row| row.into_slice().expect("rows are contiguous"))
}

/// `sum += factor × addend`
#[inline(always)]
pub fn add_scaled(sum: &mut [f32], factor: f32, addend: &[f32]) {
    for (sum, addend) in sum.iter_mut().zip(addend) {
        *sum += factor * addend;
    }
}

/// A dot product of padded rows in 64 bits, which is exact for whole numbers of ordinary size.
#[inline(always)]
pub fn precise_dot(left: &[f32], right: &[f32]) -> f64 {
    let mut lanes = [0.0; PAD];
    for (left, right) in left.as_chunks::<PAD>().0.iter().zip(right.as_chunks::<PAD>().0) {
        for lane in 0..PAD {
            lanes[lane] += f64::from(left[lane]) * f64::from(right[lane]);
        }
    }
    let quarters: [f64; 4] =
        std::array::from_fn(|i| (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]));
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}

/// Asks the processor to start fetching `values`, which a shuffled pass cannot foresee.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V2::try_new() {
        // The processor follows a longer row by itself.
        for line in values.chunks(64 / size_of::<T>()).take(16) {
            simd.sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(line.as_ptr().cast());
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box(values.first());
}

/// The distance between rows, having checked that each row is contiguous and padded.
fn row_stride(shape: (usize, usize), strides: &[isize]) -> usize {
    assert!(shape.1.is_multiple_of(PAD), "a row of {} is not padded", shape.1);
    assert!(strides[1] == 1 || shape.0 * shape.1 == 0, "rows are not contiguous");
    usize::try_from(strides[0]).expect("rows run forwards")
}

/// The sum of a padded row.
#[inline(always)]
pub fn sum(row: &[f32]) -> f32 {
    let mut lanes = [0.0; 4];
    for chunk in row.as_chunks::<PAD>().0 {
        for (i, lane) in lanes.iter_mut().enumerate() {
            *lane += (chunk[i] + chunk[i + 8]) + (chunk[i + 4] + chunk[i + 12]);
        }
    }
    (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
}

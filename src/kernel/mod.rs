//! The products and vector loops that everything else is built on.
//!
//! Each kernel is written once, over `pulp`, and compiled for AVX-512, AVX2, NEON and plain code.
//! Rows are padded with zeros to a multiple of [`PAD`], so no kernel has a tail. The order of each
//! sum depends on the length of the sum alone, so a result is the same however the rows are shared
//! among threads.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]
#![expect(clippy::needless_pass_by_value, reason = "an array view is itself a reference")]

pub mod byte_pairs;
pub mod cnn;
pub mod conv;
pub mod dense;
pub mod math;
mod matmul;
mod matmul_nt;
pub mod row_group;
mod skipping;
#[cfg(test)]
mod tests;
mod tile;
pub mod transformer;

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, s};

pub use matmul::matmul;
pub use matmul_nt::{matmul_nt, matmul_nt_of_bytes};

/// The floats in the widest vector, and in a cache line.
pub const PAD: usize = 16;

/// What the sums of a product start from.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Zero,
    /// What the result held before.
    Keep,
    /// This, for each row.
    Bias(&'a [f32]),
}

pub fn padded(width: usize) -> usize {
    width.next_multiple_of(PAD)
}

/// Asks for large pages under a large allocation: they are quicker to fill and to read at random.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "madvise has no safe wrapper")]
pub fn prefer_large_pages<T>(memory: &mut Vec<T>) {
    use rustix::mm::{Advice, madvise};
    const LARGE_PAGE: usize = 1 << 21;
    let (start, bytes) = (memory.as_mut_ptr().cast::<u8>(), memory.capacity() * size_of::<T>());
    let skipped = start.align_offset(LARGE_PAGE);
    if let Some(length @ 1..) = bytes.checked_sub(skipped).map(|rest| rest - rest % LARGE_PAGE) {
        // SAFETY: the range lies inside the allocation, and this advice leaves its contents alone.
        let _ = unsafe { madvise(start.add(skipped).cast(), length, Advice::LinuxHugepage) };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn prefer_large_pages<T>(_: &mut Vec<T>) {}

pub fn zeros<T: bytemuck::Zeroable>(count: usize) -> Vec<T> {
    let mut zeros = bytemuck::zeroed_vec(count);
    prefer_large_pages(&mut zeros);
    zeros
}

/// Zeros, `padded(width)` to a row, with each row starting on a cache line.
pub fn aligned_zeros(rows: usize, width: usize) -> Array2<f32> {
    let shape = (rows, padded(width));
    let floats = Array1::from(zeros::<f32>(shape.0 * shape.1 + PAD));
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

/// Adds every row of a padded matrix to `sum`.
pub fn add_rows(sum: &mut [f32], matrix: ArrayView2<f32>) {
    vectorised(
        #[inline(always)]
        || {
            for (strip, sum) in sum.as_chunks_mut::<PAD>().0.iter_mut().enumerate() {
                // Two sums take turns, so that neither waits for its last addition.
                let (mut one, mut other) = (*sum, [0.0; PAD]);
                for row in rows(matrix) {
                    add_scaled(&mut one, 1.0, &row.as_chunks::<PAD>().0[strip]);
                    (one, other) = (other, one);
                }
                add_scaled(&mut one, 1.0, &other);
                *sum = one;
            }
        },
    );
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
#[cfg_attr(target_arch = "x86_64", expect(unsafe_code, reason = "the instruction has no safe wrapper"))]
pub fn prefetch<T>(values: &[T]) {
    // The processor follows a longer row by itself.
    let (start, bytes) = (values.as_ptr().cast::<i8>(), size_of_val(values).min(1024));
    #[cfg(target_arch = "x86_64")]
    for line in 0..=bytes.div_ceil(64) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every such processor has the instruction, and it reads nothing.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add((64 * line).min(bytes.saturating_sub(1)))) };
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::hint::black_box((start, bytes));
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

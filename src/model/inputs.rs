//! What the first layer reads, and how its weights move with it.

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::kernel::{self, Start};

/// Numbered rows for the first layer.
pub trait Inputs: Sync {
    /// Writes the given rows, from input `first` on, into `out`. Its padding stays zero.
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>);

    /// Says which rows will be gathered soon.
    fn prefetch(&self, _rows: &[u32]) {}

    /// The terms of a row's text, with their weights.
    fn words(&self, _row: u32) -> &[(u32, f32)] {
        &[]
    }

    /// One row where it lies, if the rows need no conversion.
    fn stored(&self, _row: u32) -> Option<&[f32]> {
        None
    }

    /// The rows where they lie, if they lie together and need no conversion.
    fn in_place(&self, _rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        None
    }

    /// The rows transposed, with a padded row for each input, if they are kept that way. The padding may
    /// hold further samples.
    fn by_input(&self, _rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        None
    }
}

/// What the first layer's weights are weights of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    /// One weight a feature. Moving toward a sample adds its row.
    Primal,
    /// One weight a training sample. Moving toward a sample adds to that weight alone.
    Dual,
}

impl Form {
    /// `weights += amount ×` the sample that is numbered `row` and reads `input`.
    #[inline(always)]
    pub(super) fn add_sample(self, weights: &mut [f32], amount: f32, row: u32, input: &[f32]) {
        match self {
            Self::Primal => kernel::add_scaled(weights, amount, input),
            Self::Dual => weights[row as usize] += amount,
        }
    }
}

/// [`Form::add_sample`] for a batch in the dual form, with a row of `amounts` for each of `rows`.
pub(super) fn add_samples(
    mut weights: ArrayViewMut2<f32>,
    start: Start,
    amounts: ArrayView2<f32>,
    rows: &[u32],
) {
    if matches!(start, Start::Zero) {
        weights.fill(0.0);
    }
    for (unit, weights) in kernel::rows_mut(weights).enumerate() {
        for (amounts, &row) in kernel::rows(amounts).zip(rows) {
            weights[row as usize] += amounts[unit];
        }
    }
}

/// Rows that are ready as they are, such as the points of a plot.
impl Inputs for ndarray::Array2<f32> {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        let (all, width) = (self.as_slice().expect("rows are contiguous"), self.ncols());
        let length = out.ncols().min(width - first);
        for (out, &row) in kernel::rows_mut(out).zip(rows) {
            out[..length].copy_from_slice(&all[row as usize * width + first..][..length]);
        }
    }

    fn stored(&self, row: u32) -> Option<&[f32]> {
        self.row(row as usize).to_slice()
    }

    fn in_place(&self, rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        let range = consecutive(rows).filter(|_| self.ncols().is_multiple_of(kernel::PAD))?;
        Some(self.slice_axis(ndarray::Axis(0), range.into()))
    }
}

/// The range that `rows` counts through, if it does.
pub fn consecutive(rows: &[u32]) -> Option<std::ops::Range<usize>> {
    let (first, last) = (*rows.first()?, *rows.last()?);
    // No early exit, so that the loop is vectorised.
    let has_no_gaps =
        || rows.iter().zip(&rows[1..]).fold(0, |gaps, (row, next)| gaps | (next.wrapping_sub(*row) ^ 1)) == 0;
    (last.wrapping_sub(first) as usize == rows.len() - 1 && has_no_gaps())
        .then_some(first as usize..last as usize + 1)
}

//! What the first layer reads, and how its weights move with it.

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::kernel::{self, Start};

/// Numbered rows for the first layer.
pub trait Inputs: Sync {
    /// Writes the given rows into `out`, leaving its padding alone.
    fn gather(&self, rows: &[u32], out: ArrayViewMut2<f32>);

    /// Says which rows will be gathered soon.
    fn prefetch(&self, _rows: &[u32]) {}

    /// The rows where they lie, if they lie together and need no conversion.
    fn in_place(&self, _rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        None
    }
}

/// What the first layer's weights are weights of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Space {
    /// One weight a feature. Moving toward a sample adds its row.
    Features,
    /// One weight a training sample. Moving toward a sample adds to that weight alone.
    Samples,
}

impl Space {
    /// `weights += amount ×` the sample that is numbered `row` and reads `input`.
    #[inline(always)]
    pub(super) fn add_sample(self, weights: &mut [f32], amount: f32, row: u32, input: &[f32]) {
        match self {
            Self::Features => kernel::add_scaled(weights, amount, input),
            Self::Samples => weights[row as usize] += amount,
        }
    }

    /// [`Self::add_sample`] for a batch: `amounts` is `units × rows`.
    pub(super) fn add_samples(
        self,
        mut weights: ArrayViewMut2<f32>,
        start: Start,
        amounts: ArrayView2<f32>,
        rows: &[u32],
        inputs: ArrayView2<f32>,
    ) {
        if self == Self::Features {
            return kernel::combine(amounts, inputs, start, weights);
        }
        if matches!(start, Start::Zero) {
            weights.fill(0.0);
        }
        for (weights, amounts) in kernel::rows_mut(weights).zip(amounts.outer_iter()) {
            for (index, &row) in rows.iter().enumerate() {
                weights[row as usize] += amounts[index];
            }
        }
    }
}

/// Rows that are ready as they are, such as the points of a plot.
impl Inputs for ndarray::Array2<f32> {
    fn gather(&self, rows: &[u32], out: ArrayViewMut2<f32>) {
        let (all, width) = (self.as_slice().expect("rows are contiguous"), self.ncols());
        for (out, &row) in kernel::rows_mut(out).zip(rows) {
            out[..width].copy_from_slice(&all[row as usize * width..][..width]);
        }
    }

    fn in_place(&self, rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        let first = *rows.first()?;
        let together = rows.iter().zip(first..).fold(true, |all, (&row, expected)| all & (row == expected));
        let range = first as usize..first as usize + rows.len();
        (together && self.ncols().is_multiple_of(kernel::PAD))
            .then(|| self.slice_axis(ndarray::Axis(0), range.into()))
    }
}

//! A data set as runs read it, with what they can share.

use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::dual::Gram;
use crate::data::{Dataset, Samples};
use crate::kernel;
use crate::model::{Inputs, consecutive};

#[derive(Debug)]
pub struct TrainingData {
    pub data: Arc<Dataset>,
    /// The label of each training sample, in the training set's order.
    pub(super) labels: Vec<u32>,
    pub(super) gram: Gram,
    /// A narrow training set as padded rows, made once it is read in order.
    laid_out: OnceLock<Array2<f32>>,
}

impl TrainingData {
    pub fn new(data: Dataset) -> Arc<Self> {
        Arc::new(Self {
            labels: data.labels_of(&data.train),
            data: Arc::new(data),
            gram: Gram::default(),
            laid_out: OnceLock::new(),
        })
    }

    pub fn samples(&self) -> usize {
        self.labels.len()
    }
}

/// Rows are numbered by their place in the training set.
impl Inputs for TrainingData {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        let train = &self.data.train[..];
        let samples: Vec<u32> = rows.iter().map(move |&row| train[row as usize]).collect();
        self.data.samples.gather(&samples, first, out);
    }

    /// Gathering a short row costs more than multiplying it, so a copy pays if it is small.
    fn in_place(&self, rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        let width = kernel::padded(self.data.features());
        let is_worth_it = width <= 64 && width * self.samples() <= 4_000_000 && rows.len() >= 16;
        let range = consecutive(rows).filter(|_| is_worth_it)?;
        let all = self.laid_out.get_or_init(|| {
            let mut all = kernel::aligned_zeros(self.samples(), width);
            self.data.samples.gather(&self.data.train, 0, all.view_mut());
            all
        });
        Some(all.slice_axis(Axis(0), range.into()))
    }

    fn prefetch(&self, rows: &[u32]) {
        for &row in rows {
            self.data.samples.prefetch(self.data.train[row as usize]);
        }
    }
}

/// Rows are numbered as samples.
impl Inputs for Samples {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        self.gather(rows, first, out);
    }
}

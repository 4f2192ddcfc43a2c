//! A data set as runs read it, with what they can share.

use std::sync::Arc;

use ndarray::ArrayViewMut2;

use super::sample_space::Gram;
use crate::data::{Dataset, Samples};
use crate::model::Inputs;

#[derive(Debug)]
pub struct Course {
    pub data: Arc<Dataset>,
    /// The label of each training sample, in the training set's order.
    pub(super) labels: Vec<u32>,
    pub(super) gram: Gram,
}

impl Course {
    pub fn new(data: Dataset) -> Arc<Self> {
        Arc::new(Self { labels: data.labels_of(&data.train), data: Arc::new(data), gram: Gram::default() })
    }

    pub fn samples(&self) -> usize {
        self.labels.len()
    }
}

/// Rows are numbered by their place in the training set.
impl Inputs for Course {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        let train = &self.data.train[..];
        let samples: Vec<u32> = rows.iter().map(move |&row| train[row as usize]).collect();
        self.data.samples.gather(&samples, first, out);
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

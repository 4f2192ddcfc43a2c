//! A data set as runs read it: with its validation set cut, and with what runs can share.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::Settings;
use crate::dataset::{Bits, Dataset, Targets};
use crate::kernel;
use crate::model::{Inputs, consecutive};

#[derive(Debug)]
pub struct TrainingData {
    pub data: Arc<Dataset>,
    /// The samples that the weights are fitted to.
    pub train: Vec<u32>,
    pub validation: Vec<u32>,
    /// The validation share and the seed that they were cut with.
    cut: (u64, u64),
    /// Of the samples of `train`, in their order.
    pub(super) targets: Targets,
    pub(super) gram: Gram,
    /// A narrow training set as padded rows, made once it is read in order.
    laid_out: OnceLock<Array2<f32>>,
}

/// The dual form's products for the training set and for the test set, each made when first needed.
#[derive(Debug, Default)]
pub(super) struct Gram {
    pub train: OnceLock<Array2<f32>>,
    pub test: OnceLock<Array2<f32>>,
    pub tests: AtomicUsize,
}

fn cut(settings: &Settings) -> (u64, u64) {
    if settings.validation_share > 0.0 {
        (settings.validation_share.to_bits(), settings.seed)
    } else {
        (0, 0)
    }
}

impl TrainingData {
    /// With no validation set.
    pub fn new(data: Dataset) -> Arc<Self> {
        let train = data.train.clone();
        Self::of_parts(Arc::new(data), train, Vec::new(), (0, 0))
    }

    fn of_parts(data: Arc<Dataset>, train: Vec<u32>, validation: Vec<u32>, cut: (u64, u64)) -> Arc<Self> {
        let targets = data.targets.select(&train);
        Arc::new(Self {
            data,
            train,
            validation,
            cut,
            targets,
            gram: Gram::default(),
            laid_out: OnceLock::new(),
        })
    }

    /// With the validation set that a saved run had.
    pub fn with_validation(data: Dataset, settings: &Settings, samples: &Bits) -> Arc<Self> {
        let is_held = |sample: &u32| samples.has(*sample as usize);
        let (mut validation, train): (Vec<u32>, _) = data.train.iter().copied().partition(is_held);
        validation.extend(data.validation.iter().copied().filter(is_held));
        Self::of_parts(Arc::new(data), train, validation, cut(settings))
    }

    /// The same data with the validation set that `settings` ask for.
    pub fn for_settings(self: &Arc<Self>, settings: &Settings) -> Arc<Self> {
        let (data, share) = (&self.data, settings.validation_share);
        let (train, validation) = match share > 0.0 {
            _ if cut(settings) == self.cut => return self.clone(),
            true if data.validation.is_empty() => {
                data.grouping.hold_out(&data.train, &data.targets, share, (settings.seed, 1))
            }
            true => (data.train.clone(), data.validation.clone()),
            false => (data.train.clone(), Vec::new()),
        };
        Self::of_parts(data.clone(), train, validation, cut(settings))
    }

    pub fn samples(&self) -> usize {
        self.train.len()
    }
}

/// Rows are numbered by their place in the training set.
impl Inputs for TrainingData {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        let samples: Vec<u32> = rows.iter().map(|&row| self.train[row as usize]).collect();
        self.data.samples.gather(&samples, first, out);
    }

    /// Gathering a short row costs more than multiplying it, so a copy pays if it is small.
    fn in_place(&self, rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        let width = kernel::padded(self.data.samples.features());
        let is_worth_it = width <= 64 && width * self.samples() <= 4_000_000 && rows.len() >= 16;
        let range = consecutive(rows).filter(|_| is_worth_it)?;
        let all = self.laid_out.get_or_init(|| {
            let mut all = kernel::aligned_zeros(self.samples(), width);
            self.data.samples.gather(&self.train, 0, all.view_mut());
            all
        });
        Some(all.slice_axis(Axis(0), range.into()))
    }

    fn prefetch(&self, rows: &[u32]) {
        rows.iter().for_each(|&row| self.data.samples.prefetch(&[self.train[row as usize]]));
    }

    fn words(&self, row: u32) -> &[(u32, f32)] {
        self.data.samples.words(self.train[row as usize])
    }
}

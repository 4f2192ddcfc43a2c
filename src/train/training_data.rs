//! A data set as runs read it: with its validation set cut, and with what runs can share.

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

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
    /// The same for each further member of an ensemble.
    pub others: Vec<Arc<Self>>,
    cut: Cut,
    /// Of the samples of `train`, in their order.
    pub(super) targets: Targets,
    pub(super) gram: Gram,
    /// A narrow training set as padded rows, made once it is read in order.
    laid_out: OnceLock<Array2<f32>>,
    /// The same with a row for each feature, for a model of one unit.
    transposed: OnceLock<Array2<f32>>,
}

/// The dual form's products for each set, each made when first needed.
#[derive(Debug, Default)]
pub(super) struct Gram {
    pub train: OnceLock<Array2<f32>>,
    pub validation: OnceLock<Array2<f32>>,
    pub test: OnceLock<Array2<f32>>,
    pub tests: AtomicUsize,
}

/// What validation sets are cut with.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Cut {
    share: f64,
    seed: u64,
    others: usize,
}

impl Cut {
    fn of(settings: &Settings) -> Self {
        let share = settings.validation_share;
        Self {
            share,
            seed: if share > 0.0 { settings.seed } else { 0 },
            others: settings.ensemble.saturating_sub(1),
        }
    }
}

impl TrainingData {
    /// With no validation set.
    pub fn new(data: Dataset) -> Arc<Self> {
        let data = Arc::new(data);
        Self::of_parts(&data, Cut::default(), |_| (data.train.clone(), Vec::new()))
    }

    /// `parts` gives each member's training and validation samples.
    fn of_parts(data: &Arc<Dataset>, cut: Cut, parts: impl Fn(usize) -> (Vec<u32>, Vec<u32>)) -> Arc<Self> {
        let make = |member, others| {
            let (train, validation) = parts(member);
            Arc::new(Self {
                data: data.clone(),
                targets: data.targets.select(&train),
                train,
                validation,
                others,
                cut,
                gram: Gram::default(),
                laid_out: OnceLock::new(),
                transposed: OnceLock::new(),
            })
        };
        make(0, (1..=cut.others).map(|member| make(member, Vec::new())).collect())
    }

    /// With the validation sets that a saved run had.
    pub fn with_validation(data: Dataset, settings: &Settings, sets: &[Bits]) -> Arc<Self> {
        let data = Arc::new(data);
        Self::of_parts(&data, Cut::of(settings), |member| {
            let is_held = |sample: &u32| sets.get(member).is_some_and(|set| set.has(*sample as usize));
            let (mut validation, train): (Vec<u32>, _) = data.train.iter().copied().partition(is_held);
            validation.extend(data.validation.iter().copied().filter(is_held));
            (train, validation)
        })
    }

    /// The same data with the validation sets that `settings` ask for.
    pub fn for_settings(self: &Arc<Self>, settings: &Settings) -> Arc<Self> {
        let (data, cut) = (&self.data, Cut::of(settings));
        if cut == self.cut {
            return self.clone();
        }
        Self::of_parts(data, cut, |member| match cut.share > 0.0 {
            true if data.validation.is_empty() => {
                data.grouping.hold_out(&data.train, &data.targets, cut.share, (cut.seed, 1 + member as u64))
            }
            true => (data.train.clone(), data.validation.clone()),
            false => (data.train.clone(), Vec::new()),
        })
    }

    /// This, then that of each further member of the ensemble.
    pub fn members(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.others.iter().map(Arc::as_ref))
    }

    pub fn samples(&self) -> usize {
        self.train.len()
    }

    /// Gathering a short row costs more than multiplying it, so a copy of this width pays if it is small.
    fn is_worth_a_copy(&self, width: usize) -> bool {
        width <= 64 && width * self.samples() <= 4_000_000
    }
}

/// Rows are numbered by their place in the training set.
impl Inputs for TrainingData {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        let samples: Vec<u32> = rows.iter().map(|&row| self.train[row as usize]).collect();
        self.data.samples.gather(&samples, first, out);
    }

    fn stored(&self, row: u32) -> Option<&[f32]> {
        self.data.samples.stored(self.train[row as usize])
    }

    fn in_place(&self, rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        let width = kernel::padded(self.data.samples.features());
        let range = consecutive(rows).filter(|_| self.is_worth_a_copy(width) && rows.len() >= 16)?;
        let all = self.laid_out.get_or_init(|| {
            let mut all = kernel::aligned_zeros(self.samples(), width);
            self.data.samples.gather(&self.train, 0, all.view_mut());
            all
        });
        Some(all.slice_axis(Axis(0), range.into()))
    }

    fn by_input(&self, rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        const BLOCK: usize = 256;
        let features = self.data.samples.features();
        let range = consecutive(rows).filter(|_| self.is_worth_a_copy(features))?;
        let all = self.transposed.get_or_init(|| {
            let mut all = kernel::aligned_zeros(features, self.samples() + kernel::PAD);
            let mut block = kernel::aligned_zeros(BLOCK, features);
            for (mut out, samples) in all.axis_chunks_iter_mut(Axis(1), BLOCK).zip(self.train.chunks(BLOCK)) {
                self.data.samples.gather(samples, 0, block.view_mut());
                out.slice_mut(s![.., ..samples.len()])
                    .assign(&block.slice(s![..samples.len(), ..features]).t());
            }
            all
        });
        Some(all.slice(s![.., range.start..range.start + kernel::padded(range.len())]))
    }

    fn prefetch(&self, rows: &[u32]) {
        rows.iter().for_each(|&row| self.data.samples.prefetch(&[self.train[row as usize]]));
    }

    fn words(&self, row: u32) -> &[(u32, f32)] {
        self.data.samples.words(self.train[row as usize])
    }
}

//! `input = (value − centre) × factor`, learnt from the training samples alone.

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scale {
    None,
    /// From 0 to 1.
    Unit,
    /// Mean 0 and deviation 1.
    Standard,
}

/// The sums behind a mean and a deviation. They are taken about the first value, so that large
/// numbers that lie close together, such as timestamps, keep their differences.
#[derive(Clone, Copy, Debug)]
pub struct RunningStats {
    pub count: usize,
    pub low: f64,
    pub high: f64,
    origin: f64,
    sum: f64,
    squares: f64,
}

impl RunningStats {
    pub fn about(origin: f64) -> Self {
        Self { count: 0, low: f64::INFINITY, high: f64::NEG_INFINITY, origin, sum: 0.0, squares: 0.0 }
    }

    #[inline]
    pub fn add(&mut self, value: f64) {
        let offset = value - self.origin;
        self.count += 1;
        self.low = if value < self.low { value } else { self.low };
        self.high = if value > self.high { value } else { self.high };
        self.sum += offset;
        self.squares += offset * offset;
    }

    /// Takes in the statistics of other values about the same origin.
    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.low = self.low.min(other.low);
        self.high = self.high.max(other.high);
        self.sum += other.sum;
        self.squares += other.squares;
    }

    pub fn mean(&self) -> f64 {
        self.origin + self.sum / self.count.max(1) as f64
    }

    pub fn deviation(&self) -> f64 {
        let count = self.count.max(1) as f64;
        (self.squares / count - (self.sum / count).powi(2)).max(0.0).sqrt()
    }

    /// The centre and the factor. A constant scales to 0.
    pub fn affine(&self, scale: Scale) -> (f64, f64) {
        let inverse = |width: f64| if width > 0.0 { 1.0 / width } else { 0.0 };
        match scale {
            Scale::None => (0.0, 1.0),
            Scale::Unit => (self.low, inverse(self.high - self.low)),
            Scale::Standard => (self.mean(), inverse(self.deviation())),
        }
    }
}

/// The scaling of pixels or pretrained features, applied as they are read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Scaling {
    Each { centre: Vec<f32>, factor: Vec<f32> },
    All { factor: f32 },
}

impl Scaling {
    pub const NONE: Self = Self::All { factor: 1.0 };

    pub fn fits(&self, features: usize) -> bool {
        !matches!(self, Self::Each { centre, factor } if centre.len() != features || factor.len() != features)
    }

    /// A centre and a factor for each column of `values`, from the rows that `train` names.
    pub fn fit<T: Copy + Into<f64> + Sync>(scale: Scale, values: &Array2<T>, train: &[u32]) -> Self {
        let spreads = spreads(values, train);
        let narrow = |(centre, factor): (f64, f64)| (centre as f32, factor as f32);
        let (centre, factor) = spreads.iter().map(|spread| narrow(spread.affine(scale))).unzip();
        Self::Each { centre, factor }
    }

    /// `values` are the features from number `first` on.
    #[inline(always)]
    pub fn apply<T: Copy + Into<f32>>(&self, values: &[T], first: usize, out: &mut [f32]) {
        match self {
            &Self::All { factor } => {
                for (out, &value) in out.iter_mut().zip(values) {
                    *out = value.into() * factor;
                }
            }
            Self::Each { centre, factor } => {
                for (((out, &value), centre), factor) in
                    out.iter_mut().zip(values).zip(&centre[first..]).zip(&factor[first..])
                {
                    *out = (value.into() - centre) * factor;
                }
            }
        }
    }
}

fn spreads<T: Copy + Into<f64> + Sync>(values: &Array2<T>, train: &[u32]) -> Vec<RunningStats> {
    use rayon::prelude::*;
    const STRIP: usize = 256;
    let row = |sample: u32| values.row(sample as usize).to_slice().expect("rows are contiguous");
    let mut spreads: Vec<_> = row(train[0]).iter().map(|&first| RunningStats::about(first.into())).collect();
    spreads.par_chunks_mut(STRIP).enumerate().for_each(|(strip, spreads)| {
        for &sample in train {
            for (spread, &value) in spreads.iter_mut().zip(&row(sample)[strip * STRIP..]) {
                spread.add(value.into());
            }
        }
    });
    spreads
}

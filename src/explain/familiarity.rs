//! Telling pictures that are like the training ones from those that are not, by the cosine between
//! their pretrained features and the nearest class's mean.

use ndarray::{Array2, ArrayView1, Axis};
use rayon::prelude::*;

use crate::dataset::{Dataset, Samples, Values};
use crate::model::{Layer, Order};

/// The share of the training pictures that would count as unfamiliar if they were new.
const SET_ASIDE: f64 = 0.03;
/// The training pictures that are enough to find that share.
const MOST_TRIED: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct Familiarity {
    /// A unit for each class, whose weights are the class's mean features at length 1.
    pub means: Layer,
    pub least_cosine: f32,
}

#[expect(clippy::needless_pass_by_value, reason = "an array view is itself a reference")]
fn cosine(one: ArrayView1<f32>, other: ArrayView1<f32>) -> f32 {
    one.dot(&other) / (one.dot(&one) * other.dot(&other)).sqrt().max(f32::MIN_POSITIVE)
}

impl Familiarity {
    /// `None` unless the data is pretrained features.
    pub fn of(data: &Dataset) -> Option<Self> {
        data.schema.picture_format()?.features.pretrained()?;
        let Values::Floats(features) = &data.samples.values else { return None };
        let mut sums = Array2::<f32>::zeros((data.schema.classes().len(), features.ncols()));
        for &sample in &data.train {
            sums.row_mut(data.targets.stratum(sample)).scaled_add(1.0, &features.row(sample as usize));
        }
        // Each picture is left out of its own class's mean, as a new one would be.
        let as_if_new = |&sample: &u32| {
            let (own, class) = (features.row(sample as usize), data.targets.stratum(sample));
            let to_class = |(place, sum): (usize, ArrayView1<f32>)| {
                if place == class { cosine(own, (&sum - &own).view()) } else { cosine(own, sum) }
            };
            sums.outer_iter().enumerate().map(to_class).fold(-1.0, f32::max)
        };
        let tried = data.train.par_iter().step_by(data.train.len().div_ceil(MOST_TRIED).max(1));
        let mut cosines: Vec<f32> = tried.map(as_if_new).collect();
        cosines.sort_by(f32::total_cmp);
        let least_cosine = *cosines.get((SET_ASIDE * cosines.len() as f64) as usize)?;
        for mut sum in sums.axis_iter_mut(Axis(0)) {
            sum /= sum.dot(&sum).sqrt().max(f32::MIN_POSITIVE);
        }
        Some(Self { means: Layer::new(sums.view(), &vec![0.0; sums.nrows()], Order::ByUnit), least_cosine })
    }

    pub fn knows(&self, samples: &Samples, sample: u32) -> bool {
        let Values::Floats(features) = &samples.values else { return true };
        let own = features.row(sample as usize);
        self.means.weights().outer_iter().any(|mean| cosine(own, mean) >= self.least_cosine)
    }
}

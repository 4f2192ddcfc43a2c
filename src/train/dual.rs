//! Training in the dual form, for data with fewer samples than features.
//!
//! The perceptron rule, SGD and momentum only ever add multiples of samples to the first layer, and
//! L2 only shrinks it, so its weights stay `W = A X + diag(c) W₀`. Its scores are then
//! `K Aᵀ + Z₀ diag(c)`, with `K = X Xᵀ` and `Z₀ = X W₀ᵀ` computed once. That is an ordinary layer
//! with weights `[A | diag(c)]` and inputs `[K | Z₀]`, so nothing else needs to know. Adam scales
//! each feature on its own, which this form cannot express.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::gram::gram;
use super::{Optimizer, Settings, TrainingData};
use crate::kernel::{self, Start, aligned_zeros};
use crate::model::{Form, Init, Inputs, Layer, Network, Order};
use crate::schema::Scale;

/// `K` is then 64 MB.
const MOST_SAMPLES: usize = 4000;
/// The features that are converted to floats at a time.
const STRIP: usize = 1024;
/// After this many tests by way of the real weights, the test set's own `K` would have been cheaper.
const TESTS_WORTH_A_GRAM: usize = 24;

/// Depends on nothing that can change during a run, the number of iterations included.
pub fn choose(settings: &Settings, training: &TrainingData) -> Form {
    let data = &training.data;
    let (samples, features, units) = (training.samples(), data.features(), settings.sizes(&data.schema)[1]);
    // `K` costs about this many ordinary iterations. Full batches are run for far more of them, and those of
    // pictures for most.
    let price = samples / (4 * units + 8);
    let affordable = match (settings.batch.size(samples) == samples, data.schema.table()) {
        (true, None) => 400,
        (true, Some(_)) => 150,
        (false, _) => 60,
    };
    // Unscaled numbers may be large, and 32 bits would lose their differences in `K`.
    let suits = settings.optimizer != Optimizer::Adam
        && data.scale != Scale::None
        && settings.conv.0.is_empty()
        && features >= 256
        && (settings.bins, data.schema.terms()) == (0, 0)
        && settings.average == 0.0
        && settings.ensemble == 1;
    if suits && 2 * (samples + units) <= features && samples <= MOST_SAMPLES && price <= affordable {
        Form::Dual
    } else {
        Form::Primal
    }
}

/// Not `get_or_init`: a pool thread that waits there may be the one the first caller is waiting for.
fn cached(cell: &OnceLock<Array2<f32>>, make: impl FnOnce() -> Array2<f32>) -> &Array2<f32> {
    cell.get().unwrap_or_else(|| {
        let products = make();
        cell.get_or_init(|| products)
    })
}

/// One run's view of the dual form.
pub struct DualForm {
    training: Arc<TrainingData>,
    /// `None` if the run starts from zeros.
    initial: Option<InitialLayer>,
}

/// `W₀`, and `Z₀` for the training, the test and the validation set.
struct InitialLayer {
    layer: Layer,
    scores: [Array2<f32>; 3],
}

/// Rows of `[K | Z₀]`.
pub struct Rows<'a> {
    gram: &'a Array2<f32>,
    samples: usize,
    scores: Option<&'a Array2<f32>>,
}

impl Inputs for Rows<'_> {
    fn gather(&self, rows: &[u32], first: usize, mut out: ArrayViewMut2<f32>) {
        assert_eq!(first, 0, "the dual form is not read in bands");
        self.gram.gather(rows, 0, out.view_mut());
        if let Some(scores) = self.scores {
            scores.gather(rows, 0, out.slice_mut(s![.., self.samples..]));
        }
    }

    fn in_place(&self, rows: &[u32]) -> Option<ArrayView2<'_, f32>> {
        if self.scores.is_none() { self.gram.in_place(rows) } else { None }
    }
}

impl DualForm {
    /// Takes a run's first network, and leaves it with the same first layer in the dual form.
    pub fn enter(training: &Arc<TrainingData>, network: &mut Network, init: Init) -> Self {
        let (data, units) = (&training.data, network.layers[0].units());
        let mut weights = Layer::zeros(
            units,
            training.samples() + if init == Init::Zeros { 0 } else { units },
            Order::ByUnit,
        );
        weights.weights_mut().slice_mut(s![.., training.samples()..]).diag_mut().fill(1.0);
        let mut layer = std::mem::replace(&mut network.layers[0], weights);
        layer.bias_mut().swap_with_slice(network.layers[0].bias_mut());
        let initial = (init != Init::Zeros).then(|| {
            let mut alone =
                Network { layers: vec![layer], bins: None, words: None, convolutions: None, ..*network };
            let scores = [&training.train, &data.test, &training.validation].map(|part| {
                let scores = alone.map_scores(&*data.samples, part, <[f32]>::to_vec).concat();
                Array2::from_shape_vec((part.len(), units), scores).expect("a score for each unit")
            });
            InitialLayer { layer: alone.layers.remove(0).in_order(Order::ByUnit), scores }
        });
        Self { training: training.clone(), initial }
    }

    fn rows<'a>(&'a self, gram: &'a Array2<f32>, part: usize) -> Rows<'a> {
        Rows {
            gram,
            samples: self.training.samples(),
            scores: self.initial.as_ref().map(|initial| &initial.scores[part]),
        }
    }

    pub fn train(&self) -> Rows<'_> {
        let TrainingData { data, train, gram: shared, .. } = &*self.training;
        self.rows(cached(&shared.train, || gram(&data.samples, train, train)), 0)
    }

    pub fn validation(&self) -> Rows<'_> {
        let TrainingData { data, train, validation, gram: shared, .. } = &*self.training;
        self.rows(cached(&shared.validation, || gram(&data.samples, validation, train)), 2)
    }

    /// The test set's rows, once it is being tested often enough to be worth them.
    pub fn test(&self) -> Option<Rows<'_>> {
        let (data, shared) = (&self.training.data, &self.training.gram);
        let is_worth_it =
            shared.tests.fetch_add(1, Relaxed) >= TESTS_WORTH_A_GRAM && data.test.len() <= MOST_SAMPLES / 2;
        is_worth_it.then(|| {
            self.rows(cached(&shared.test, || gram(&data.samples, &data.test, &self.training.train)), 1)
        })
    }

    /// The network with one weight a feature again.
    pub fn leave(&self, network: &Network) -> Network {
        const DEPTH: usize = 32;
        let (TrainingData { data, train, .. }, first) =
            (&*self.training, network.layers[0].clone().in_order(Order::ByUnit));
        let mut layer = Layer::zeros(first.units(), data.features(), Order::ByUnit);
        layer.bias_mut().copy_from_slice(first.bias());
        if let Some(initial) = &self.initial {
            let kept = first.weights().slice_move(s![.., train.len()..]).into_diag().insert_axis(Axis(1));
            layer.weights_mut().assign(&initial.layer.weights());
            layer.padded *= &kept;
        }
        let strips: Vec<_> = layer.padded.axis_chunks_iter_mut(Axis(1), STRIP).enumerate().collect();
        strips.into_par_iter().for_each(|(strip, mut out)| {
            let mut memory = aligned_zeros(DEPTH, out.ncols() | kernel::PAD);
            for (part, samples) in train.chunks(DEPTH).enumerate() {
                let mut rows = memory.slice_mut(s![..samples.len(), ..out.ncols()]);
                data.samples.gather(samples, strip * STRIP, rows.view_mut());
                let factors = first.padded.slice(s![.., part * DEPTH..part * DEPTH + samples.len()]);
                kernel::matmul(factors, rows.view(), Start::Keep, out.view_mut());
            }
        });
        network.with_first(layer)
    }
}

//! Costs against plain 64-bit arithmetic, and gradients against finite differences of that.

use ndarray::{Array1, Array2, ArrayViewMut2};
use rand::RngExt;

use super::backprop::{Backprop, Batch};
use super::*;
use crate::random::{Purpose, generator};

const TERMS: usize = 30;
const REGRESSION: usize = 0;

struct Rows(Array2<f32>, Vec<Vec<(u32, f32)>>);

impl Inputs for Rows {
    fn gather(&self, rows: &[u32], first: usize, out: ArrayViewMut2<f32>) {
        self.0.gather(rows, first, out);
    }

    fn stored(&self, row: u32) -> Option<&[f32]> {
        self.0.stored(row)
    }

    fn words(&self, row: u32) -> &[(u32, f32)] {
        &self.1[row as usize]
    }
}

/// The bins are written out as inputs here, by their definition.
fn plain_scores(network: &Network, rows: &Rows, row: usize, dropout: Dropout) -> Array1<f64> {
    let times = |layer: &Layer, inputs: &Array1<f64>| layer.weights().mapv(f64::from).dot(inputs);
    let affine = |layer: &Layer, inputs: &Array1<f64>| {
        times(layer, inputs) + ndarray::aview1(layer.bias()).mapv(f64::from)
    };
    let (mut inputs, mut encoded) = (rows.0.row(row).mapv(f64::from), Vec::new());
    for each in network.bins.iter().flat_map(|(bins, _)| &bins.0) {
        let scaled = (inputs[each.input] - f64::from(each.centre)) * f64::from(each.factor);
        let clipped = scaled / (1.0 + (scaled / 6.0).powi(2)).sqrt();
        let share = |edges: &[f32]| {
            ((clipped - f64::from(edges[0])) / f64::from(edges[1] - edges[0])).clamp(0.0, 1.0)
        };
        let shares = [1.0].into_iter().chain(each.edges.windows(2).map(share));
        encoded.extend(
            shares.zip(&each.means).map(|(share, &mean)| f64::from(each.scale) * (share - f64::from(mean))),
        );
        inputs[each.input] = clipped;
    }
    let mut scores = affine(&network.layers[0], &inputs);
    if let Some((_, weights)) = &network.bins {
        scores += &times(weights, &encoded.into());
    }
    for (words, &(term, value)) in
        network.words.iter().flat_map(|words| rows.1[row].iter().map(move |entry| (words, entry)))
    {
        scores += &words.weights().column(term as usize).mapv(|weight| f64::from(weight) * f64::from(value));
    }
    for (index, layer) in network.layers[1..].iter().enumerate() {
        let mut factors = vec![1.0; scores.len()];
        dropout.apply(&mut factors, row as u32, index);
        let outputs = scores.mapv(|z| match network.activation {
            Activation::Relu => z.max(0.0),
            Activation::Tanh => z.tanh(),
            Activation::Sigmoid => 1.0 / (1.0 + (-z).exp()),
        });
        scores = affine(layer, &(outputs * Array1::from(factors).mapv(f64::from)));
    }
    scores
}

fn plain_cost(network: &Network, rows: &Rows, targets: TargetView, dropout: Dropout) -> f64 {
    let cost = |row: usize| {
        let scores = plain_scores(network, rows, row, dropout);
        match targets {
            TargetView::Values(values) => (scores[0] - (values[row] - 3.0) / 2.0).powi(2),
            TargetView::Classes { labels, class_weights } => {
                let (scores, label) = (
                    if scores.len() == 1 { vec![0.0, scores[0]] } else { scores.to_vec() },
                    labels[row] as usize,
                );
                (scores.iter().map(|score| score.exp()).sum::<f64>().ln() - scores[label])
                    * f64::from(class_weights[label])
            }
        }
    };
    (0..rows.0.nrows()).map(cost).sum::<f64>() / rows.0.nrows() as f64
}

/// With `extras` the network has bins and words, and trains under dropout.
fn example(
    activation: Activation,
    samples: usize,
    sizes: &[usize],
    classes: usize,
    extras: bool,
) -> (Network, Rows) {
    let mut random = generator(1, Purpose::Generate, 0);
    let inputs = Array2::from_shape_simple_fn((samples, sizes[0]), || random.random_range(-1.0..1.0));
    let words = (0..samples)
        .map(|row| (0..row % 4).map(|_| (random.random_range(0..TERMS as u32), 0.7)).collect())
        .collect();
    let loss = if classes == REGRESSION {
        Loss::SquaredError { mean: 3.0, deviation: 2.0 }
    } else {
        Loss::CrossEntropy
    };
    let mut network = Network::new(
        loss,
        activation,
        &[sizes, &[if classes > 2 { classes } else { 1 }]].concat(),
        Init::Random,
        3,
    );
    if extras {
        let binned = |input| BinnedInput {
            input,
            centre: 0.1,
            scale: 0.5,
            factor: 2.0,
            edges: vec![-1.5, -0.4, 0.0, 1.2],
            means: vec![1.0, 0.8, 0.5, 0.2],
        };
        network = network.with_encodings(Bins(vec![binned(0), binned(2)]), TERMS);
        for layer in network.trainable_mut().skip(sizes.len()) {
            layer.weights_mut().mapv_inplace(|_| random.random_range(-0.3..0.3));
        }
    }
    (network, Rows(inputs, words))
}

fn check(activation: Activation, samples: usize, sizes: &[usize], classes: usize, extras: bool) {
    let ((network, inputs), mut random) =
        (example(activation, samples, sizes, classes, extras), generator(2, Purpose::Generate, 0));
    let rows: Vec<u32> = (0..samples as u32).collect();
    let labels: Vec<u32> = rows.iter().map(|row| row % classes.max(1) as u32).collect();
    let values: Vec<f64> = rows.iter().map(|row| f64::from(row % 7)).collect();
    let class_weights: Vec<f32> = (0..classes).map(|class| 1.0 + class as f32 / 10.0).collect();
    let targets = if classes == REGRESSION {
        TargetView::Values(&values)
    } else {
        TargetView::Classes { labels: &labels, class_weights: &class_weights }
    };
    let dropout = Dropout { rate: if extras { 0.25 } else { 0.0 }, key: 9 };
    let mut backprop = Backprop::new(&network, Form::Primal, samples);
    let (stats, gradient) =
        backprop.gradient(Batch { network: &network, inputs: &inputs, rows: &rows, targets, dropout });
    assert!((stats.mean_cost() - plain_cost(&network, &inputs, targets, dropout)).abs() < 2e-5);

    for (index, layer) in gradient.iter().enumerate() {
        for probe in 0..4 {
            let (at, is_bias) = (
                [random.random_range(0..layer.units()), random.random_range(0..layer.inputs())],
                probe == 0 && index < sizes.len(),
            );
            let place = if layer.order() == Order::ByUnit { at } else { [at[1], at[0]] };
            let cost_at = |nudge: f32| {
                let mut nudged = network.clone();
                let layer = nudged.trainable_mut().nth(index).unwrap();
                let value = if is_bias { &mut layer.bias_mut()[at[0]] } else { &mut layer.padded[place] };
                *value += nudge;
                (f64::from(*value), plain_cost(&nudged, &inputs, targets, dropout))
            };
            let (high, low) = (cost_at(1e-5), cost_at(-1e-5));
            let (expected, found) = (
                (high.1 - low.1) / (high.0 - low.0),
                if is_bias { layer.bias()[at[0]] } else { layer.weights()[at] },
            );
            assert!(
                (f64::from(found) - expected).abs() < 5e-5,
                "{sizes:?} {activation}, layer {index}: {found} {expected}"
            );
        }
    }
}

#[test]
fn gradients_match_finite_differences() {
    for (classes, extras) in
        [REGRESSION, 2, 3, 19].into_iter().flat_map(|classes| [(classes, false), (classes, true)])
    {
        check(Activation::Relu, 7, &[5], classes, extras);
        for activation in [Activation::Relu, Activation::Tanh, Activation::Sigmoid] {
            check(activation, 37, &[3, 17, 6], classes, extras);
        }
    }
}

#[test]
fn gradients_hold_when_threads_share_the_work() {
    for extras in [false, true] {
        check(Activation::Tanh, 5000, &[13], 3, extras);
        check(Activation::Tanh, 40, &[300, 120], 2, extras);
        check(Activation::Relu, 40, &[9000], 3, extras);
        check(Activation::Relu, 70, &[5003], 2, extras);
        check(Activation::Relu, 3, &[300], REGRESSION, extras);
        check(Activation::Tanh, 50, &[20, 130, 130], REGRESSION, extras);
    }
}

#[test]
fn dropout_drops_its_share_and_keeps_the_mean() {
    let mut values = vec![[1.0; 100]; 1000];
    values.iter_mut().zip(0..).for_each(|(values, row)| Dropout { rate: 0.2, key: 1 }.apply(values, row, 0));
    assert!((values.as_flattened().iter().sum::<f32>() / 1e5 - 1.0).abs() < 0.01);
    assert!((0..100).all(|unit| (150..250).contains(&values.iter().filter(|row| row[unit] == 0.0).count())));
}

#[test]
fn a_slice_scores_as_the_whole_network_does() {
    let (network, Rows(inputs, _)) = example(Activation::Relu, 1, &[5, 20], 3, true);
    let (held, free) = (inputs.row(0).to_vec(), ndarray::array![[0.4, -0.6]]);
    let moved = ndarray::array![[held[0], held[1], -0.6, held[3], 0.4]];
    let [whole, sliced] = [(&network, &moved), (&network.slice(&[4, 2], &held), &free)]
        .map(|(network, inputs)| network.map_scores(inputs, &[0], <[f32]>::to_vec).concat());
    assert!(whole.iter().zip(&sliced).all(|(one, other)| (one - other).abs() < 1e-5), "{whole:?} {sliced:?}");
}

//! A cnn's cost against plain 64-bit arithmetic, and its gradient against finite differences of that.

use ndarray::{Array1, Array2, Array3};
use rand::RngExt;

use super::*;
use crate::model::backprop::Batch;
use crate::model::{Activation, Dropout, Init, Layer, Loss, Network, Order, Shape, TargetView};
use crate::random::{Purpose, generator};

fn plain_layer(layer: &Layer, input: &Array3<f64>) -> Array3<f64> {
    let ((height, width, channels), weights) = (input.dim(), layer.weights());
    let score = |y: usize, x: usize, filter: usize| {
        let term = |weight: usize| {
            let (y, x) =
                ((y + weight / channels / 3).wrapping_sub(1), (x + weight / channels % 3).wrapping_sub(1));
            f64::from(weights[[filter, weight]]) * input.get([y, x, weight % channels]).unwrap_or(&0.0)
        };
        f64::from(layer.bias()[filter]) + (0..layer.inputs()).map(term).sum::<f64>()
    };
    Array3::from_shape_fn((height / 2, width / 2, layer.units()), |(y, x, filter)| {
        (0..4).map(|pixel| score(2 * y + pixel / 2, 2 * x + pixel % 2, filter)).fold(0.0, f64::max)
    })
}

fn plain_scores(network: &Network, picture: &[f32]) -> Array1<f64> {
    let Convolutions { picture: shape, layers } = network.convolutions.as_ref().unwrap();
    let pixels = picture.iter().copied().map(f64::from).collect();
    let pixels = Array3::from_shape_vec((shape.height, shape.width, shape.channels), pixels).unwrap();
    let features = layers.iter().fold(pixels, |maps, layer| plain_layer(layer, &maps)).into_iter().collect();
    network.layers.iter().enumerate().fold(features, |values: Array1<f64>, (index, layer)| {
        let inputs = if index == 0 { values } else { values.mapv(f64::tanh) };
        layer.weights().mapv(f64::from).dot(&inputs) + ndarray::aview1(layer.bias()).mapv(f64::from)
    })
}

fn plain_cost(network: &Network, pictures: &Array2<f32>, labels: &[u32]) -> f64 {
    let cost = |(picture, &label): (&[f32], &u32)| {
        let scores = plain_scores(network, picture);
        scores.mapv(f64::exp).sum().ln() - scores[label as usize]
    };
    crate::kernel::rows(pictures.view()).zip(labels).map(cost).sum::<f64>() / labels.len() as f64
}

#[test]
fn the_gradient_matches_finite_differences() {
    // The last batch is longer than a block, and the second is shorter than it was planned for.
    let cases: [(_, &[usize], _); 3] =
        [((8, 9, 1), &[18, 3, 5], (3, 3)), ((5, 6, 3), &[4, 17], (7, 32)), ((4, 4, 1), &[2], (150, 150))];
    for ((height, width, channels), filters, (samples, planned)) in cases {
        let (shape, mut random) = (Shape { height, width, channels }, generator(1, Purpose::Generate, 0));
        let convolutions = Convolutions::new(shape, filters, Init::Random, 2);
        let sizes = [convolutions.shapes()[filters.len()].size(), 20, 3];
        let mut network = Network::new(Loss::CrossEntropy, Activation::Tanh, &sizes, Init::Random, 2)
            .with_convolutions(convolutions.clone());
        for layer in network.trainable_mut() {
            layer.bias_mut().fill_with(|| random.random_range(-0.1..0.1));
        }
        let pictures =
            Array2::from_shape_simple_fn((samples, shape.size()), || random.random_range(-1.0..1.0));
        let rows: Vec<u32> = (0..samples as u32).collect();
        let labels: Vec<u32> = rows.iter().map(|row| row % 3).collect();
        let targets = TargetView::Classes { labels: &labels, class_weights: &[1.0; 3] };
        let batch =
            Batch { network: &network, inputs: &pictures, rows: &rows, targets, dropout: Dropout::default() };
        let mut backprop = CnnBackprop::new(&network, &convolutions, planned);
        // Nothing of an earlier batch may be left over.
        backprop.gradient(batch, Augmentation::default());
        let (stats, gradient) = backprop.gradient(batch, Augmentation::default());
        assert!((stats.mean_cost() - plain_cost(&network, &pictures, &labels)).abs() < 1e-5);
        let scores = network.map_scores(&pictures, &[1], <[f32]>::to_vec).remove(0);
        let plain = plain_scores(&network, pictures.row(1).as_slice().unwrap());
        assert!(scores.iter().zip(plain).all(|(&found, plain)| (f64::from(found) - plain).abs() < 1e-5));

        for (index, slopes) in gradient.iter().enumerate() {
            for check in 0..12 {
                let place = [random.random_range(0..slopes.units()), random.random_range(0..slopes.inputs())];
                let is_bias = check < 3;
                let moved = |step: f32| {
                    let mut network = network.clone();
                    let layer = network.trainable_mut().nth(index).unwrap();
                    let ([weights, bias], at) = {
                        let width = layer.padded.ncols();
                        let by_unit = layer.order() == Order::ByUnit;
                        (
                            layer.parts_mut(),
                            if by_unit { place[0] * width + place[1] } else { place[1] * width + place[0] },
                        )
                    };
                    let value = if is_bias { &mut bias[place[0]] } else { &mut weights[at] };
                    *value += step;
                    (f64::from(*value), plain_cost(&network, &pictures, &labels))
                };
                let (above, below) = (moved(1e-6), moved(-1e-6));
                let expected = (above.1 - below.1) / (above.0 - below.0);
                let found = if is_bias { slopes.bias()[place[0]] } else { slopes.weights()[place] };
                assert!((f64::from(found) - expected).abs() < 1e-5, "{shape:?} {index}: {found} {expected}");
            }
        }
    }
}

#[test]
fn augmentation_mirrors_and_moves_whole_pixels_by_key_and_row() {
    let shape = Shape { height: 12, width: 24, channels: 3 };
    let picture: Vec<f32> = (0..shape.size()).map(|value| value as f32).collect();
    // Where the pixel at row 6, column 5 came from.
    let source = |augment: &str, key: u32, row: u32| {
        let mut out = vec![0.0; shape.size()];
        Augmentation { augment: augment.parse().unwrap(), key }.apply(row, shape, &picture, &mut out);
        let pixel = out.as_chunks::<3>().0[6 * 24 + 5].map(|value| value as usize);
        assert_eq!(pixel.map(|value| value % 3), [0, 1, 2]);
        (pixel[0] / 3 / 24, pixel[0] / 3 % 24)
    };
    let all =
        |augment| (0..400).map(|row| source(augment, 7, row)).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(all("none"), [(6, 5)].into());
    assert_eq!(all("flip"), [(6, 5), (6, 18)].into());
    assert_eq!(all("shift"), (5..=7).flat_map(|y| (3..=7).map(move |x| (y, x))).collect());
    assert_eq!(all("flip,shift").len(), 30);
    assert!((0..9).any(|row| source("shift", 7, row) != source("shift", 99, row)));
}

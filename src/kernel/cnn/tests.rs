//! The fused kernels against a plain convolution, on every instruction set at hand.

use ndarray::{Array2, Array3};
use rand::RngExt;

use super::backward::Backward;
use super::forward::Forward;
use super::*;
use crate::kernel::tests::instruction_sets;
use crate::random::{Purpose, generator};

/// The output, then the gradients of the input, the weights and the biases.
fn plain(input: &Array3<f32>, weights: &Array2<f32>, bias: &[f32], deltas: &Array3<f32>) -> [Vec<f32>; 4] {
    let (height, width, channels) = input.dim();
    let mut output = Array3::zeros(deltas.dim());
    let (mut of_input, mut of_weights) =
        (Array3::<f32>::zeros(input.dim()), Array2::<f32>::zeros(weights.dim()));
    let mut of_bias = vec![0.0; bias.len()];
    // Each weight of a filter centred on (y, x), with the input under it.
    let patch = |(y, x): (usize, usize)| {
        (0..TAPS * channels).filter_map(move |weight| {
            let (y, x) =
                ((y + weight / channels / 3).checked_sub(1)?, (x + weight / channels % 3).checked_sub(1)?);
            (y < height && x < width).then_some((weight, [y, x, weight % channels]))
        })
    };
    for ((y, x, filter), &delta) in deltas.indexed_iter() {
        let score = |at| {
            bias[filter]
                + patch(at).map(|(weight, under)| weights[[filter, weight]] * input[under]).sum::<f32>()
        };
        let window = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(down, across)| (2 * y + down, 2 * x + across));
        let scored = window.map(|at| (score(at), at));
        let (best, at) = scored.into_iter().max_by(|one, other| one.0.total_cmp(&other.0)).unwrap();
        if best > 0.0 {
            output[[y, x, filter]] = best;
            of_bias[filter] += delta;
            for (weight, under) in patch(at) {
                of_weights[[filter, weight]] += delta * input[under];
                of_input[under] += delta * weights[[filter, weight]];
            }
        }
    }
    [output.into_iter().collect(), of_input.into_iter().collect(), of_weights.into_iter().collect(), of_bias]
}

#[test]
fn a_layer_and_its_derivatives_match_the_plain_ones() {
    let mut random = generator(1, Purpose::Generate, 0);
    let mut draw = || random.random_range(-1.0..1.0);
    let pictures = [(2, 2, 1, 1), (9, 6, 1, 16), (6, 11, 3, 37), (8, 8, 3, 5)].map(|case| (case, true));
    let later = [(2, 3, 1, 4), (4, 4, 3, 20), (7, 10, 16, 32), (5, 4, 35, 48)].map(|case| (case, false));
    for ((height, width, channels, count), is_first) in pictures.into_iter().chain(later) {
        let shape = Shape { height, width, channels };
        let values = Array3::from_shape_simple_fn((height, width, channels), &mut draw);
        let weights = Array2::from_shape_simple_fn((count, TAPS * channels), &mut draw);
        let slopes = Array3::from_shape_simple_fn((height / 2, width / 2, count), &mut draw);
        let bias: Vec<f32> = (0..count).map(|_| draw() - 1.0).collect();
        let expected = plain(&values, &weights, &bias, &slopes);

        let filters = &Filters::new(weights.view(), &bias, shape, is_first);
        let mut input = if is_first { Maps::picture(shape) } else { Maps::features(shape) };
        let mut deltas = Maps::features(shape.pooled(count));
        input.load(values.as_slice().unwrap());
        deltas.load(slopes.as_slice().unwrap());
        for set in instruction_sets() {
            let (mut output, mut below) = (Pooled::new(shape.pooled(count)), Maps::features(shape));
            let mut gradient = FilterGradient::new(filters);
            set.dispatch(Forward { filters, input: &input, output: &mut output });
            set.dispatch(Backward {
                filters,
                input: &input,
                output: &output,
                input_deltas: (!is_first).then_some(&mut below),
                deltas: &deltas,
                gradient: &mut gradient,
            });
            let (mut found, mut of_weights) = (expected.clone(), Array2::zeros(weights.dim()));
            output.maps.store(&mut found[0]);
            if !is_first {
                below.store(&mut found[1]);
            }
            gradient.store(filters, of_weights.view_mut());
            (found[2], found[3]) = (of_weights.into_iter().collect(), gradient.bias()[..count].to_vec());
            for (part, (found, expected)) in found.iter().zip(&expected).enumerate() {
                let is_close = found.iter().zip(expected).all(|(one, other)| (one - other).abs() < 1e-4);
                assert!(is_close, "{set:?} is off in part {part} at {shape:?}");
            }
        }
    }
}

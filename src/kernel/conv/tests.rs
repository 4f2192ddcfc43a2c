//! The convolutions against their definition, at every width of vector.

use ndarray::{Array3, Array4};
use pulp::{Scalar128b, Scalar512b, WithSimd};
use rand::RngExt;

use super::*;
use crate::kernel::tests::instruction_sets;
use crate::random::{Purpose, generator};

fn by_definition(filter: &Filter, input: &Array3<f32>, before: &Array3<f32>) -> Array3<f32> {
    let (_, depth, size, _) = filter.weights.dim();
    Array3::from_shape_fn(before.dim(), |(y, x, output)| {
        let mut sum = filter.bias[output];
        for (channel, down, across) in ndarray::indices((depth, size, size)) {
            let [y, x] =
                [(y, down), (x, across)].map(|(at, tap)| (at * filter.stride + tap).wrapping_sub(size / 2));
            let value = input.get((y, x, if depth == 1 { output } else { channel }));
            sum += filter.weights[[output, channel, down, across]] * value.unwrap_or(&0.0);
        }
        match filter.finish {
            Finish::Store => sum,
            Finish::Relu => sum.max(0.0),
            Finish::Add => sum + before[[y, x, output]],
        }
    })
}

/// Whatever reads outside the picture shows as NaN.
fn map_of(values: &Array3<f32>, shape: Shape) -> FeatureMap {
    let mut map = FeatureMap::default();
    map.floats(shape).fill(f32::NAN);
    map.pixels(shape).assign(values);
    map
}

fn check(input: Shape, dimensions: (usize, usize, usize, usize), stride: usize, finish: Finish) {
    let mut generator = generator(input.side as u64, Purpose::Generate, dimensions.0 as u64);
    let mut random = || generator.random_range(-1.0..1.0_f32);
    let weights = Array4::from_shape_simple_fn(dimensions, &mut random);
    let filter = Filter {
        weights: weights.view(),
        bias: (0..dimensions.0).map(|_| random()).collect(),
        stride,
        finish,
    };
    let conv = Conv::new(&filter, input);
    let [values, before] = [input, conv.output()]
        .map(|shape| Array3::from_shape_simple_fn((shape.side, shape.side, shape.channels), &mut random));
    let values = values.mapv(|value| if input.is_sparse && value < 0.3 { 0.0 } else { value });
    let expected = by_definition(&filter, &values, &before);

    let agrees = |name: &str, run: &dyn Fn(Apply)| {
        let (mut from, mut to) = (map_of(&values, input), map_of(&before, conv.output()));
        run(Apply { conv: &conv, input: &mut from, output: &mut to });
        let gaps = &to.pixels(conv.output()) - &expected;
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-4), "{name}: {input:?} by {dimensions:?}, {finish:?}");
    };
    for set in instruction_sets() {
        agrees(&format!("{set:?}"), &|apply| set.dispatch(apply));
    }
    agrees("4 lanes", &|apply| apply.with_simd(Scalar128b));
    agrees("16 lanes", &|apply| apply.with_simd(Scalar512b));
}

#[test]
fn full_convolutions_match_the_definition() {
    let layers =
        [(20, 3, 32, 3, 2), (10, 32, 32, 3, 2), (5, 32, 96, 3, 1), (10, 96, 128, 1, 1), (1, 448, 32, 1, 1)];
    for (side, channels, outputs, size, stride) in layers {
        for is_sparse in [false, channels > 3] {
            for finish in [Finish::Store, Finish::Relu, Finish::Add] {
                check(Shape { side, channels, is_sparse }, (outputs, channels, size, size), stride, finish);
            }
        }
    }
}

#[test]
fn depthwise_convolutions_match_the_definition() {
    for (size, stride) in [(3, 1), (3, 2), (5, 1), (5, 2)] {
        for (side, channels, finish) in [(7 * stride, 128, Finish::Relu), (21 * stride, 16, Finish::Store)] {
            check(Shape { side, channels, is_sparse: false }, (channels, 1, size, size), stride, finish);
        }
    }
}

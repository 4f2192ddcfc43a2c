//! A tiny transformer with random weights, against plain arithmetic in 64 bits.

use std::collections::BTreeMap;

use image::RgbImage;
use ndarray::{Array1, Array2, ArrayD, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::{VisionTransformer, positions};
use crate::model::backbone::input::COLOURS;

const WIDTH: usize = 64;
const HIDDEN: usize = 128;
const HEADS: usize = 2;
const BLOCKS: usize = 3;
const PATCH: usize = 3;
const ACROSS: usize = 4;

struct Weights(BTreeMap<String, ArrayD<f32>>);

impl Weights {
    fn random(random: &mut ChaCha8Rng) -> Self {
        let mut shapes = vec![
            ("cls_token".to_owned(), vec![1, 1, WIDTH]),
            ("pos_embed".to_owned(), vec![1, 1 + ACROSS * ACROSS, WIDTH]),
        ];
        let mut layers = vec![
            ("patch_embed.proj".to_owned(), vec![WIDTH, 3, PATCH, PATCH]),
            ("norm".to_owned(), vec![WIDTH]),
        ];
        for block in 0..BLOCKS {
            let parts = [
                ("norm1", vec![WIDTH]),
                ("attn.qkv", vec![3 * WIDTH, WIDTH]),
                ("attn.proj", vec![WIDTH, WIDTH]),
                ("norm2", vec![WIDTH]),
                ("mlp.fc1", vec![HIDDEN, WIDTH]),
                ("mlp.fc2", vec![WIDTH, HIDDEN]),
            ];
            layers.extend(parts.map(|(part, shape)| (format!("blocks.{block}.{part}"), shape)));
            shapes.extend([1, 2].map(|half| (format!("blocks.{block}.ls{half}.gamma"), vec![WIDTH])));
        }
        for (name, shape) in layers {
            shapes.extend([(format!("{name}.bias"), vec![shape[0]]), (format!("{name}.weight"), shape)]);
        }
        let fill = |(name, shape)| (name, ArrayD::from_shape_fn(shape, |_| random.random_range(-0.7..0.7)));
        Self(shapes.into_iter().map(fill).collect())
    }

    fn file(&self) -> Vec<u8> {
        let views = self.0.iter().map(|(name, array)| {
            let bytes = bytemuck::cast_slice(array.as_slice().unwrap());
            (name, TensorView::new(Dtype::F32, array.shape().to_vec(), bytes).unwrap())
        });
        safetensors::serialize(views, None).unwrap()
    }

    fn flat(&self, name: &str) -> Array1<f64> {
        self.0[name].iter().map(|&value| f64::from(value)).collect()
    }

    fn linear(&self, name: &str, x: &Array2<f64>) -> Array2<f64> {
        let bias = self.flat(&format!("{name}.bias"));
        let weights = self.flat(&format!("{name}.weight")).into_shape_with_order((bias.len(), x.ncols()));
        x.dot(&weights.unwrap().t()) + bias
    }

    fn norm(&self, name: &str, x: &Array2<f64>) -> Array2<f64> {
        let mean = x.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
        let deviation = (x.var_axis(Axis(1), 0.0) + 1e-6).sqrt().insert_axis(Axis(1));
        (x - mean) / deviation * self.flat(&format!("{name}.weight")) + self.flat(&format!("{name}.bias"))
    }

    fn features(&self, picture: &RgbImage) -> Array1<f64> {
        let patches = Array2::from_shape_fn((ACROSS * ACROSS, 3 * PATCH * PATCH), |(patch, place)| {
            let (x, y) =
                (patch % ACROSS * PATCH + place % PATCH, patch / ACROSS * PATCH + place / PATCH % PATCH);
            let colour = place / (PATCH * PATCH);
            let value = f32::from(picture.get_pixel(x as u32, y as u32)[colour]) / 255.0;
            f64::from((value - COLOURS[colour].0) / COLOURS[colour].1)
        });
        let class = self.flat("cls_token").insert_axis(Axis(0));
        let mut x = ndarray::concatenate![Axis(0), class, self.linear("patch_embed.proj", &patches)];
        x += &self.flat("pos_embed").into_shape_with_order(x.dim()).unwrap();
        for block in 0..BLOCKS {
            let name = |part: &str| format!("blocks.{block}.{part}");
            let mixed = attention(&self.linear(&name("attn.qkv"), &self.norm(&name("norm1"), &x)));
            x += &(self.linear(&name("attn.proj"), &mixed) * self.flat(&name("ls1.gamma")));
            let hidden = self.linear(&name("mlp.fc1"), &self.norm(&name("norm2"), &x)).mapv(gelu);
            x += &(self.linear(&name("mlp.fc2"), &hidden) * self.flat(&name("ls2.gamma")));
        }
        self.norm("norm", &x).row(0).to_owned()
    }
}

fn attention(qkv: &Array2<f64>) -> Array2<f64> {
    let (mut mixed, width) = (Array2::zeros((qkv.nrows(), WIDTH)), WIDTH / HEADS);
    for first in (0..WIDTH).step_by(width) {
        let [queries, keys, values] =
            [0, WIDTH, 2 * WIDTH].map(|part| qkv.slice(s![.., part + first..part + first + width]));
        let odds = (queries.dot(&keys.t()) / (width as f64).sqrt()).exp();
        let shares = &odds / &odds.sum_axis(Axis(1)).insert_axis(Axis(1));
        mixed.slice_mut(s![.., first..first + width]).assign(&shares.dot(&values));
    }
    mixed
}

/// With the normal density summed by the midpoint rule.
fn gelu(x: f64) -> f64 {
    let step = x / 1000.0;
    let area: f64 = (0..1000).map(|i| (-0.5 * ((f64::from(i) + 0.5) * step).powi(2)).exp() * step).sum();
    x * (0.5 + area / std::f64::consts::TAU.sqrt())
}

#[test]
fn the_features_are_those_of_plain_arithmetic() {
    let (mut random, side) = (ChaCha8Rng::seed_from_u64(1), PATCH * ACROSS);
    let weights = Weights::random(&mut random);
    let file = weights.file();
    let network = VisionTransformer::read(&SafeTensors::deserialize(&file).unwrap(), side, HEADS).unwrap();
    // The second picture is worked out in the memory that the first left.
    for _ in 0..2 {
        let picture = RgbImage::from_fn(side as u32, side as u32, |_, _| random.random::<[u8; 3]>().into());
        let found = Array1::from(network.features(network.class_token(&picture).view())).mapv(f64::from);
        let errors = (found - weights.features(&picture)).abs();
        assert!(errors.iter().all(|&error| error < 1e-4), "{errors}");
    }
}

#[test]
fn resampled_positions_keep_a_slope_away_from_the_edges() {
    let coordinates =
        Array2::from_shape_fn((24 * 24, 2), |(place, axis)| [place / 24, place % 24][axis] as f32);
    let resampled = positions::resample(coordinates.view(), 8);
    // The place in line 3 and column 4 covers lines 9 to 11 and columns 12 to 14.
    assert!(
        (&resampled.row(3 * 8 + 4) - &ndarray::array![10.0, 13.0]).iter().all(|error| error.abs() < 1e-4)
    );
}

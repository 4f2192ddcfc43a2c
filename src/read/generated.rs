//! Points in the plane, drawn from a seed.

use std::f64::consts::{PI, TAU};

use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::Builtin;
use super::table::Table;
use crate::random::{Purpose, generator};

/// The training and the test set. `noise` scatters the points by a share of half the plot's width.
pub fn draw(kind: Builtin, seed: u64, noise: f64) -> [Table; 2] {
    let (sizes, columns, classes) = match kind {
        Builtin::Birds => ([100, 50], ["Wingspan (m)", "Weight (kg)"], ["Golden Eagle", "Horned Owl"]),
        Builtin::Xor => ([200, 200], ["x", "y"], ["opposite signs", "same signs"]),
        Builtin::Circles => ([200, 200], ["x", "y"], ["inside", "outside"]),
        _ => ([400, 200], ["x", "y"], ["first arm", "second arm"]),
    };
    // Half the width of each axis, which is what noise is a share of.
    let reach = if kind == Builtin::Birds { [1.0, 5.0] } else { [1.0, 1.0] };
    [0, 1].map(|part| {
        let mut random = generator(seed, Purpose::Generate, part as u64);
        let rows = (0..sizes[part]).map(|index| {
            let class = usize::from(index >= sizes[part] / 2);
            let point = point(kind, class, &mut random);
            ([0, 1].map(|axis| point[axis] + noise * reach[axis] * normal(&mut random)), class)
        });
        Table::of_points(&kind.to_string(), columns, &classes, rows)
    })
}

fn normal(random: &mut ChaCha8Rng) -> f64 {
    random.sample(StandardNormal)
}

fn point(kind: Builtin, class: usize, random: &mut ChaCha8Rng) -> [f64; 2] {
    let polar = |radius: f64, angle: f64| [radius * angle.cos(), radius * angle.sin()];
    match (kind, class) {
        (Builtin::Birds, 0) => [f64::from(random.random_range(170..230)) / 100.0, 10.0 + normal(random)],
        (Builtin::Birds, _) => [f64::from(random.random_range(60..100)) / 100.0, normal(random).abs() + 1.0],
        (Builtin::Xor, _) => {
            let sign = if random.random() { 1.0 } else { -1.0 };
            let signs = [sign, if class == 1 { sign } else { -sign }];
            signs.map(|sign| sign * random.random_range(0.1..0.95))
        }
        (Builtin::Circles, 0) => polar(0.45 * random.random::<f64>().sqrt(), random.random_range(0.0..TAU)),
        (Builtin::Circles, _) => polar(random.random_range(0.65..0.95), random.random_range(0.0..TAU)),
        _ => {
            let along = random.random_range(0.01..1.0_f64).sqrt();
            polar(0.9 * along + random.random_range(-0.04..0.04), 1.75 * TAU * along + PI * class as f64)
        }
    }
}

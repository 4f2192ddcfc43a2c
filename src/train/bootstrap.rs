//! Confidence intervals for figures that have no formula for one.

use std::iter::repeat_n;

use rand::RngExt;
use rayon::prelude::*;

use crate::random::{Purpose, generator};

/// The 95% percentile interval of each figure. `figures` is given the places of `count` samples, drawn
/// with replacement.
pub fn intervals<const N: usize>(
    count: usize,
    figures: impl Fn(&[usize]) -> [Option<f64>; N] + Sync,
) -> [Option<(f64, f64)>; N] {
    let draw = |round: usize| {
        let mut random = generator(0, Purpose::Bootstrap, round as u64);
        let mut times = vec![0_u8; count];
        (0..count).for_each(|_| times[random.random_range(0..count)] += 1);
        // In order, so that a large set is read along and not at random.
        let mut places = Vec::with_capacity(count);
        times.iter().enumerate().for_each(|(place, &times)| places.extend(repeat_n(place, times.into())));
        figures(&places)
    };
    let rounds = (10_000_000 / count.max(1)).clamp(80, 1000);
    let drawn: Vec<_> = (0..rounds).into_par_iter().map(draw).collect();
    std::array::from_fn(|figure| {
        let mut values: Vec<f64> = drawn.iter().filter_map(|round| round[figure]).collect();
        values.sort_by(f64::total_cmp);
        Some((*values.get(values.len() / 40)?, values[values.len() - 1 - values.len() / 40]))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_interval_of_a_mean_is_that_of_the_normal_approximation() {
        let mean =
            |places: &[usize]| [Some(places.iter().map(|place| (place % 2) as f64).sum::<f64>() / 400.0)];
        let (low, high) = super::intervals(400, mean)[0].unwrap();
        assert!((low - 0.451).abs() < 0.006 && (high - 0.549).abs() < 0.006, "{low} {high}");
    }
}

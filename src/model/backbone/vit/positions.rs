//! Position embeddings for another size of picture, resampled as timm does: bicubic, with antialiasing.

use ndarray::{Array1, Array2, ArrayView2};

/// `stored` has a row for each place of a square grid. The result has one for each of `side` × `side`.
pub fn resample(stored: ArrayView2<f32>, side: usize) -> Array2<f32> {
    let old_side = stored.nrows().isqrt();
    let shares: Vec<_> = (0..side).map(|place| shares(place, old_side, side)).collect();
    let mut resampled = Array2::zeros((side * side, stored.ncols()));
    for (place, mut row) in resampled.outer_iter_mut().enumerate() {
        for (old, stored) in stored.outer_iter().enumerate() {
            let share = shares[place / side][old / old_side] * shares[place % side][old % old_side];
            if share != 0.0 {
                row.scaled_add(share, &stored);
            }
        }
    }
    resampled
}

/// How much each old place along one axis counts for a new one.
fn shares(place: usize, old_side: usize, side: usize) -> Array1<f32> {
    let scale = old_side as f32 / side as f32;
    let centre = (place as f32 + 0.5) * scale;
    let shares = Array1::from_shape_fn(old_side, |old| cubic((old as f32 + 0.5 - centre) / scale.max(1.0)));
    &shares / shares.sum()
}

/// Keys's kernel with a = −0.5.
fn cubic(distance: f32) -> f32 {
    match distance.abs() {
        x @ ..1.0 => (1.5 * x - 2.5) * x * x + 1.0,
        x @ ..2.0 => ((-0.5 * x + 2.5) * x - 4.0) * x + 2.0,
        _ => 0.0,
    }
}

//! Products with a few rows that lie anywhere and have no padding, so that they need not be copied.

use pulp::{Simd, WithSimd};

/// The rows that are read side by side. Fewer would leave the processor waiting for memory.
pub const GROUP: usize = 8;

pub type Rows<'a> = [&'a [f32]; GROUP];

/// The dot product of `weights` with each row.
pub fn dots(weights: &[f32], rows: Rows) -> [f32; GROUP] {
    pulp::Arch::new().dispatch(Dots { weights, rows })
}

/// Adds each row, times its factor, to `sum`.
pub fn add(sum: &mut [f32], factors: [f32; GROUP], rows: Rows) {
    pulp::Arch::new().dispatch(Add { sum, factors, rows });
}

pub(super) struct Dots<'a> {
    pub weights: &'a [f32],
    pub rows: Rows<'a>,
}

pub(super) struct Add<'a> {
    pub sum: &'a mut [f32],
    pub factors: [f32; GROUP],
    pub rows: Rows<'a>,
}

/// The first `count` vectors of each row. Cutting them to one length spares the loops their bounds checks.
#[inline(always)]
fn vectors<S: Simd>(rows: Rows<'_>, count: usize) -> [&[S::f32s]; GROUP] {
    let mut vectors = [&[][..]; GROUP];
    for (vectors, row) in vectors.iter_mut().zip(rows) {
        *vectors = &S::as_simd_f32s(row).0[..count];
    }
    vectors
}

impl WithSimd for Dots<'_> {
    type Output = [f32; GROUP];

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let (weights, rest) = S::as_simd_f32s(self.weights);
        let (rows, mut lanes) = (vectors::<S>(self.rows, weights.len()), [simd.splat_f32s(0.0); GROUP]);
        for (place, &weight) in weights.iter().enumerate() {
            for (lanes, row) in lanes.iter_mut().zip(rows) {
                *lanes = simd.mul_add_e_f32s(weight, row[place], *lanes);
            }
        }
        let mut dots = [0.0; GROUP];
        for ((dot, lanes), row) in dots.iter_mut().zip(lanes).zip(self.rows) {
            let rest = rest.iter().zip(&row[weights.len() * S::F32_LANES..]);
            *dot = rest.fold(simd.reduce_sum_f32s(lanes), |dot, (weight, value)| dot + weight * value);
        }
        dots
    }
}

impl WithSimd for Add<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (sums, rest) = S::as_mut_simd_f32s(self.sum);
        let rows = vectors::<S>(self.rows, sums.len());
        for (place, sum) in sums.iter_mut().enumerate() {
            let mut total = *sum;
            for (&factor, row) in self.factors.iter().zip(rows) {
                total = simd.mul_add_e_f32s(simd.splat_f32s(factor), row[place], total);
            }
            *sum = total;
        }
        for (factor, row) in self.factors.into_iter().zip(self.rows) {
            super::add_scaled(rest, factor, &row[sums.len() * S::F32_LANES..]);
        }
    }
}

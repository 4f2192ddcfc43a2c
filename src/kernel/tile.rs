//! A small block of a product's result, summed in registers.

#![expect(unsafe_code, reason = "a product checks its shapes once, so that its tiles need no bounds checks")]
#![expect(clippy::needless_range_loop, reason = "constant indices keep the sums in registers")]

use pulp::Simd;

/// `TALL` rows of `WIDE` vectors.
pub struct Tile<S: Simd, const TALL: usize, const WIDE: usize> {
    simd: S,
    sums: [[S::f32s; WIDE]; TALL],
}

impl<S: Simd, const TALL: usize, const WIDE: usize> Tile<S, TALL, WIDE> {
    #[inline(always)]
    pub fn zeros(simd: S) -> Self {
        Self { simd, sums: [[simd.splat_f32s(0.0); WIDE]; TALL] }
    }

    /// # Safety
    /// `row(i)` must lead to `WIDE` vectors, for each row of the tile.
    #[inline(always)]
    pub unsafe fn read(simd: S, row: impl Fn(usize) -> *const f32) -> Self {
        let mut tile = Self::zeros(simd);
        for i in 0..TALL {
            for j in 0..WIDE {
                // SAFETY: the caller's promise.
                tile.sums[i][j] = unsafe { vector::<S>(row(i), j) };
            }
        }
        tile
    }

    /// Adds `factor(i) × row` to each row `i`.
    ///
    /// # Safety
    /// `row` must lead to `WIDE` vectors.
    #[inline(always)]
    pub unsafe fn add(&mut self, factor: impl Fn(usize) -> f32, row: *const f32) {
        let Self { simd, sums } = self;
        // SAFETY: the caller's promise.
        let row = |j: usize| unsafe { vector::<S>(row, j) };
        // The shorter side is held in registers, which just fit beside the sums.
        if TALL < WIDE {
            let mut factors = [simd.splat_f32s(0.0); TALL];
            for i in 0..TALL {
                factors[i] = simd.splat_f32s(factor(i));
            }
            for j in 0..WIDE {
                for i in 0..TALL {
                    sums[i][j] = simd.mul_add_e_f32s(factors[i], row(j), sums[i][j]);
                }
            }
        } else {
            for i in 0..TALL {
                for j in 0..WIDE {
                    sums[i][j] = simd.mul_add_e_f32s(simd.splat_f32s(factor(i)), row(j), sums[i][j]);
                }
            }
        }
    }

    #[inline(always)]
    pub fn raise_to(&mut self, floor: f32) {
        for i in 0..TALL {
            for j in 0..WIDE {
                self.sums[i][j] = self.simd.max_f32s(self.sums[i][j], self.simd.splat_f32s(floor));
            }
        }
    }

    /// # Safety
    /// `row(i)` must lead to room for `WIDE` vectors, for each row of the tile.
    #[inline(always)]
    pub unsafe fn write(&self, row: impl Fn(usize) -> *mut f32) {
        for i in 0..TALL {
            for j in 0..WIDE {
                // SAFETY: the caller's promise.
                unsafe { row(i).cast::<S::f32s>().add(j).write_unaligned(self.sums[i][j]) };
            }
        }
    }
}

/// # Safety
/// `row` must lead to more than `index` vectors.
#[inline(always)]
pub unsafe fn vector<S: Simd>(row: *const f32, index: usize) -> S::f32s {
    // SAFETY: the caller's promise.
    unsafe { row.cast::<S::f32s>().add(index).read_unaligned() }
}

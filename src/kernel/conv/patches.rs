//! The parts of the input that one tile of a full convolution reads.

#![expect(unsafe_code, reason = "the convolution checks the shapes once")]

use pulp::Simd;

use crate::kernel::skipping::{WORD, nonzero};
use crate::kernel::tile::Tile;

/// The most pieces in a pass.
pub const MOST_PIECES: usize = 6;

/// Where a pixel's patch starts in the input, and its place in the output.
#[derive(Clone, Copy, Default)]
pub struct Pixel {
    pub patch: usize,
    pub place: usize,
}

/// Values of a patch that lie together. Where zeros are skipped, they are one or two [`WORD`]s.
#[derive(Clone, Copy)]
pub struct Piece {
    pub offset: usize,
    pub length: usize,
}

#[derive(Clone, Copy)]
pub struct Patches<const TALL: usize> {
    pub pixels: [Pixel; TALL],
    /// For each piece of the pass, a bit for each value that is not zero in every patch.
    masks: Option<[u64; MOST_PIECES]>,
}

impl<const TALL: usize> Patches<TALL> {
    pub fn new() -> Self {
        Self { pixels: [Pixel::default(); TALL], masks: None }
    }

    /// With too few pixels, the last is repeated, which gives the same sums again.
    #[inline(always)]
    pub fn move_to(&mut self, pixels: &[Pixel]) {
        self.pixels = std::array::from_fn(|i| pixels[i.min(pixels.len() - 1)]);
    }

    #[inline(always)]
    pub fn find_zeros<S: Simd>(&mut self, simd: S, input: &[f32], pass: &[Piece]) {
        for (piece, mask) in pass.iter().zip(self.masks.get_or_insert_default()) {
            *mask = 0;
            for first in [0, WORD] {
                if first < piece.length {
                    let mut any = [0; WORD];
                    for pixel in &self.pixels {
                        let values = &input[pixel.patch + piece.offset + first..][..WORD];
                        any.iter_mut().zip(values).for_each(|(any, value)| *any |= value.to_bits());
                    }
                    *mask |= u64::from(nonzero(simd, &any)) << first;
                }
            }
        }
    }

    /// Adds each value of the pass, times its row of weights, to the tile.
    ///
    /// # Safety
    /// Each piece of each patch must lie in `input`, and from `rows` on there must be a row of `WIDE`
    /// vectors for each value of the pass, `stride` floats apart.
    #[inline(always)]
    pub unsafe fn weigh<S: Simd, const WIDE: usize>(
        &self,
        tile: &mut Tile<S, TALL, WIDE>,
        input: &[f32],
        pass: &[Piece],
        (mut rows, stride): (*const f32, usize),
    ) {
        for (index, piece) in pass.iter().enumerate() {
            // SAFETY: the caller's promise. No bit of a mask lies beyond its piece.
            unsafe {
                let values: [_; TALL] =
                    std::array::from_fn(|i| input.as_ptr().add(self.pixels[i].patch + piece.offset));
                if let Some(masks) = &self.masks {
                    let mut mask = masks[index];
                    while mask != 0 {
                        let k = mask.trailing_zeros() as usize;
                        tile.add(|i| *values[i].add(k), rows.add(k * stride));
                        mask &= mask - 1;
                    }
                } else {
                    for k in 0..piece.length {
                        tile.add(|i| *values[i].add(k), rows.add(k * stride));
                    }
                }
            }
            rows = rows.wrapping_add(piece.length * stride);
        }
    }
}

//! A convolution over every input channel: the product of the patches, read where they lie, and the
//! weights. After a `ReLU`, the steps that would multiply by zero are skipped.

#![expect(unsafe_code, reason = "the shapes are checked once, so that the tiles need no bounds checks")]

use ndarray::{Array2, s};
use pulp::Simd;

use super::patches::{MOST_PIECES, Patches, Piece, Pixel};
use super::{FeatureMap, Filter, Finish, Shape};
use crate::kernel::skipping::WORD;
use crate::kernel::tile::Tile;
use crate::kernel::{aligned_zeros, prefetch};

/// The pixels that a panel of weights serves while it is in the first cache: whole tiles of any height.
const BAND: usize = 84;

pub struct Full {
    input: Shape,
    pub(super) output: Shape,
    reads_border: bool,
    finish: Finish,
    /// The output channels that are summed together.
    strip: usize,
    pixels: Vec<Pixel>,
    /// The patch, in parts that are each summed without leaving the registers.
    passes: Vec<Vec<Piece>>,
    /// For each pass, a panel for each strip; in a panel, a row for each value of the pass.
    weights: Array2<f32>,
    bias: Vec<f32>,
}

impl Full {
    pub fn new(filter: &Filter, input: Shape) -> Self {
        let (size, output) = (filter.size(), filter.output(input));
        assert!(filter.weights.dim() == (output.channels, input.channels, size, size), "shapes differ");
        assert!(size == 1 || size == 3 && input.pitch() == input.channels, "patches must fit the border");
        assert!(output.channels.is_multiple_of(32), "strips must be whole");
        assert!(!input.is_sparse || input.channels.is_multiple_of(WORD), "masks must be whole");

        // One pixel at a time skips the most, but only a wide strip then gives enough independent sums.
        let fits = |strip: &usize| input.is_sparse && output.channels.is_multiple_of(*strip);
        let strip = [96, 64].into_iter().find(fits).unwrap_or(32);
        let run = size * input.channels;
        let longest = if input.is_sparse { u64::BITS as usize } else { run };
        let piece =
            |line, first| Piece { offset: line * input.line() + first, length: longest.min(run - first) };
        let pieces: Vec<_> = (0..size)
            .flat_map(|line| (0..run).step_by(longest).map(move |first| piece(line, first)))
            .collect();
        let passes: Vec<_> =
            pieces.chunks(if strip == 32 { MOST_PIECES } else { 1 }).map(<[_]>::to_vec).collect();

        let mut weights = aligned_zeros(size * run * output.channels / strip, strip);
        let mut rows = weights.rows_mut().into_iter();
        for pass in &passes {
            for first in (0..output.channels).step_by(strip) {
                let offsets = pass.iter().flat_map(|piece| piece.offset..piece.offset + piece.length);
                for (offset, mut row) in offsets.zip(&mut rows) {
                    let (y, across) = (offset / input.line(), offset % input.line());
                    let (x, channel) = (across / input.channels, across % input.channels);
                    row.assign(&filter.weights.slice(s![first..first + strip, channel, y, x]));
                }
            }
        }

        let to_corner = size / 2 * (input.line() + input.pitch());
        let pixel = |(y, x): (usize, usize)| Pixel {
            patch: input.place(y * filter.stride, x * filter.stride) - to_corner,
            place: output.place(y, x),
        };
        let pixels = ndarray::indices((output.side, output.side)).into_iter().map(pixel).collect();
        let (finish, bias) = (filter.finish, filter.bias.clone());
        Self { input, output, reads_border: size > 1, finish, strip, pixels, passes, weights, bias }
    }

    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, input: &mut FeatureMap, output: &mut FeatureMap) {
        if self.reads_border {
            input.clear_border(self.input);
        }
        let (input, output) = (&*input.floats(self.input), output.floats(self.output));
        // Each tile fills the registers that vectors of its width come with.
        match (S::F32_LANES, self.strip) {
            (16, 96) => self.in_tiles::<S, 2, 6, 96>(simd, input, output),
            (16, 64) => self.in_tiles::<S, 2, 4, 64>(simd, input, output),
            (16, _) => self.in_tiles::<S, 7, 2, 32>(simd, input, output),
            (4, 32) => self.in_tiles::<S, 3, 8, 32>(simd, input, output),
            (_, 96) => self.in_tiles::<S, 1, 12, 96>(simd, input, output),
            (_, 64) => self.in_tiles::<S, 1, 8, 64>(simd, input, output),
            (_, _) => self.in_tiles::<S, 3, 4, 32>(simd, input, output),
        }
    }

    #[inline(always)]
    fn in_tiles<S: Simd, const TALL: usize, const WIDE: usize, const STRIP: usize>(
        &self,
        simd: S,
        input: &[f32],
        output: &mut [f32],
    ) {
        assert!(STRIP == self.strip && STRIP.is_multiple_of(WIDE * S::F32_LANES));
        let mut tiles = [Patches::<TALL>::new(); BAND];
        for band in self.pixels.chunks(BAND) {
            let tiles = &mut tiles[..band.len().div_ceil(TALL)];
            for (patches, pixels) in tiles.iter_mut().zip(band.chunks(TALL)) {
                patches.move_to(pixels);
            }
            let mut weights = self.weights.as_slice().expect("rows are contiguous");
            for (index, pass) in self.passes.iter().enumerate() {
                if self.input.is_sparse {
                    for patches in &mut *tiles {
                        patches.find_zeros(simd, input, pass);
                    }
                }
                let length = STRIP * pass.iter().map(|piece| piece.length).sum::<usize>();
                let (is_first, is_last) = (index == 0, index + 1 == self.passes.len());
                let share = length / tiles.len();
                let mut panel = weights;
                for channel in (0..self.output.channels).step_by(WIDE * S::F32_LANES) {
                    if channel.is_multiple_of(STRIP) {
                        (panel, weights) = weights.split_at(length);
                    }
                    let (bias, output) = (self.bias[channel..].as_ptr(), output[channel..].as_mut_ptr());
                    for (number, patches) in tiles.iter().enumerate() {
                        // The network is larger than the near caches, so each tile fetches its share
                        // of the next panel.
                        if let Some(ahead) = weights.get(number * share..(number + 1) * share) {
                            prefetch(ahead);
                        }
                        // SAFETY: the planes have the shapes that `new` placed the pixels and pieces
                        // in, the strip has `WIDE` vectors from `channel` on, and a panel has a row
                        // for each value of its pass.
                        unsafe {
                            let place = |i: usize| output.add(patches.pixels[i].place);
                            let mut tile: Tile<S, TALL, WIDE> = if is_first && self.finish != Finish::Add {
                                Tile::read(simd, |_| bias)
                            } else {
                                Tile::read(simd, |i| place(i).cast_const())
                            };
                            if is_first && self.finish == Finish::Add {
                                tile.add(|_| 1.0, bias);
                            }
                            patches.weigh(&mut tile, input, pass, (panel[channel % STRIP..].as_ptr(), STRIP));
                            if is_last && self.finish == Finish::Relu {
                                tile.raise_to(0.0);
                            }
                            tile.write(place);
                        }
                    }
                }
            }
        }
    }
}

//! Finding the steps of a product that are not multiplications by zero, without branches.

use ndarray::{ArrayView2, Axis};
use pulp::Simd;

/// The rows of factors that skip a step together. More would seldom all be zero.
pub const TILE: usize = 3;
/// The rows that are looked at in one go.
pub const GROUP: usize = 16 * TILE;
pub const MOST_STEPS: usize = 256;
pub const WORD: usize = u32::BITS as usize;

/// For each byte, the places of its set bits, one to a byte.
const PLACES: [u64; 256] = {
    let (mut table, mut byte) = ([0; 256], 1);
    while byte < 256 {
        table[byte] = table[byte & (byte - 1)] << 8 | byte.trailing_zeros() as u64;
        byte += 1;
    }
    table
};

const BITS: [u32; WORD] = {
    let (mut bits, mut place) = ([0; WORD], 0);
    while place < WORD {
        bits[place] = 1 << place;
        place += 1;
    }
    bits
};

/// A bit for each step of each row of a group, set wherever the factor may not be zero.
pub struct Marks([[u32; GROUP]; MOST_STEPS / WORD]);

/// `bits` in the lanes where `factors` are not zero.
#[inline(always)]
fn marked<S: Simd>(simd: S, factors: S::u32s, bits: S::u32s) -> S::u32s {
    let zero = simd.splat_u32s(0);
    simd.select_u32s(simd.equal_u32s(factors, zero), zero, bits)
}

/// A bit for each value that is not zero.
#[inline(always)]
pub fn nonzero<S: Simd>(simd: S, values: &[u32; WORD]) -> u32 {
    let mut lanes = simd.splat_u32s(0);
    for (&values, &bits) in S::as_simd_u32s(values).0.iter().zip(S::as_simd_u32s(&BITS).0) {
        lanes = simd.or_u32s(lanes, marked(simd, values, bits));
    }
    bytemuck::cast_slice::<_, u32>(&[lanes]).iter().fold(0, |word, lane| word | lane)
}

impl Marks {
    /// `factors` has at most [`GROUP`] rows and [`MOST_STEPS`] columns, and one of its axes is contiguous.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, factors: ArrayView2<f32>) -> Self {
        let mut marks = [[0; GROUP]; MOST_STEPS / WORD];
        if factors.stride_of(Axis(1)) == 1 {
            for (row, factors) in super::rows(factors).enumerate() {
                let (words, tail) = bytemuck::cast_slice::<f32, u32>(factors).as_chunks::<WORD>();
                for (marks, factors) in marks.iter_mut().zip(words) {
                    marks[row] = nonzero(simd, factors);
                }
                // A short last word is not worth looking into.
                if !tail.is_empty() {
                    marks[words.len()][row] = (1 << tail.len()) - 1;
                }
            }
        } else {
            for (step, factors) in super::rows(factors.reversed_axes()).enumerate() {
                let (marks, bit) = (&mut marks[step / WORD][..factors.len()], 1 << (step % WORD));
                let (marks, tail) = S::as_mut_simd_u32s(marks);
                for (marks, &factors) in
                    marks.iter_mut().zip(S::as_simd_u32s(bytemuck::cast_slice(factors)).0)
                {
                    *marks = simd.or_u32s(*marks, marked(simd, factors, simd.splat_u32s(bit)));
                }
                for marks in tail {
                    *marks |= bit;
                }
            }
        }
        Self(marks)
    }

    /// The steps that the tile from `row` on cannot skip, out of `count`.
    #[inline(always)]
    pub fn steps<'a>(&self, row: usize, count: usize, list: &'a mut [u8; MOST_STEPS + 8]) -> &'a [u8] {
        let (mut length, mut offsets) = (0, 0_u64);
        for marks in &self.0[..count.div_ceil(WORD)] {
            for byte in marks[row..row + TILE].iter().fold(0, |any, word| any | word).to_le_bytes() {
                list[length..length + 8]
                    .copy_from_slice(&(PLACES[usize::from(byte)] | offsets).to_le_bytes());
                length += byte.count_ones() as usize;
                offsets = offsets.wrapping_add(0x0808_0808_0808_0808);
            }
        }
        &list[..length]
    }
}

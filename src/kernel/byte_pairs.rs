//! Pixels as whole numbers of 16 bits, two in the place of a float. One instruction multiplies both, so
//! their dot products take half the time, and the sums in registers are exact.

use bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::Simd;

/// Fills `out` with `bytes`, and then zeros.
#[inline(always)]
pub fn pack(bytes: &[u8], out: &mut [f32]) {
    let (used, rest) = cast_slice_mut::<f32, u16>(out).split_at_mut(bytes.len());
    used.iter_mut().zip(bytes).for_each(|(out, &byte)| *out = byte.into());
    rest.fill(0);
}

/// Adds both products of each lane to its sum, which is a whole number of 32 bits.
#[inline(always)]
#[cfg_attr(
    target_arch = "x86_64",
    expect(unsafe_code, reason = "pulp has no portable form of the instruction")
)]
pub(super) fn mul_add<S: Simd>(simd: S, left: S::f32s, right: S::f32s, sums: S::f32s) -> S::f32s {
    let add = |products: S::u32s| cast(simd.add_u32s(cast(sums), products));
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_mm256_madd_epi16, _mm512_madd_epi16};
        // SAFETY: `pulp` uses vectors of these widths only where there is AVX-512BW, or AVX2.
        match S::F32_LANES {
            16 => return add(cast(unsafe { _mm512_madd_epi16(cast(left), cast(right)) })),
            8 => return add(cast(unsafe { _mm256_madd_epi16(cast(left), cast(right)) })),
            _ => {}
        }
    }
    // The product of two bytes fits in 16 bits.
    let mut lanes = [left];
    for (left, right) in cast_slice_mut::<_, u16>(&mut lanes).iter_mut().zip(cast_slice(&[right])) {
        *left = left.wrapping_mul(*right);
    }
    for lane in cast_slice_mut::<_, u32>(&mut lanes) {
        *lane = (*lane & 0xffff) + (*lane >> 16);
    }
    add(cast(lanes[0]))
}

#[inline(always)]
pub(super) fn as_floats<S: Simd>(sums: S::f32s) -> S::f32s {
    let mut lanes = [sums];
    cast_slice_mut::<_, f32>(&mut lanes).iter_mut().for_each(|lane| *lane = lane.to_bits() as i32 as f32);
    lanes[0]
}

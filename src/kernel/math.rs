//! `exp` and `ln` without branches or calls, so that a loop over them is vectorised.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

/// Within 3e-7 of `eˣ`, relatively. Beyond ±60 it levels off, which keeps subnormal numbers, slow
/// on many processors, out of the gradients.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // Adding 1.5 × 2²³ rounds to a whole number and leaves that number in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts, the first with few enough bits that its multiples are exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = -2.121_944_4e-4;
    let x = x.clamp(-60.0, 60.0);
    let shifted = x * LOG2_E + ROUNDER;
    let twos = shifted - ROUNDER;
    let r = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let series = 1.0
        + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0))))));
    series * f32::from_bits(shifted.to_bits().wrapping_add(127) << 23)
}

/// `ln(1 + x)` for `x ≥ 0`, accurate for tiny `x` too.
#[inline(always)]
pub fn ln_1p(x: f32) -> f32 {
    // 1 + x = 2ᵗ m with m near 1, and ln m = 2 artanh((m − 1) / (m + 1)).
    let bits = (1.0 + x).to_bits();
    let twos = bits.wrapping_sub(FRAC_1_SQRT_2.to_bits()) >> 23;
    let excess = if twos == 0 { x } else { f32::from_bits(bits.wrapping_sub(twos << 23)) - 1.0 };
    let ratio = excess / (excess + 2.0);
    // The floor keeps the square from being subnormal.
    let square = ratio.abs().max(1e-8) * ratio.abs().max(1e-8);
    let series = 2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0 + square * (2.0 / 9.0))));
    twos as i32 as f32 * LN_2 + ratio * series
}

#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + exp(-x))
}

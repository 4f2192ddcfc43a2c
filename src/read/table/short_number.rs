//! Parsing a number of up to eight characters with all its bytes in one word. No branch depends on its
//! sign or its length, which the processor cannot guess, so it takes half the time of a general parser.

/// A one in each byte.
const ONES: u64 = u64::MAX / 255;
const POWERS_OF_TEN: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];

/// Sets the top bit of each byte that is not from `low` to `high`. It may be wrong past a byte that is not ASCII.
#[inline]
fn outside(word: u64, low: u8, high: u8) -> u64 {
    let below = !word.wrapping_add(ONES * u64::from(0x80 - low));
    let above = word.wrapping_add(ONES * u64::from(0x7f - high));
    (below | above | word) & (ONES * 0x80)
}

/// The number that `text` starts with and its length, if it is as plain as `-12.5` and some text follows.
#[expect(clippy::inline_always, reason = "a call for each cell costs as much as parsing it")]
#[inline(always)]
pub fn parse(text: &[u8]) -> Option<(f64, usize)> {
    let text: &[u8; 10] = text.first_chunk()?;
    let word = |first: usize| u64::from_le_bytes(std::array::from_fn(|place| text[first + place]));
    // The next cell waits only for the length, so that is found without waiting for the sign.
    let length = 1 + outside(word(1), b'.', b'9').trailing_zeros() as usize / 8;
    let sign = usize::from(text[0] == b'-');
    let characters = length - sign;
    if !(1..=8).contains(&characters) || matches!(text[length], b'.'..=b'9' | b'e' | b'E') {
        return None;
    }
    // Each byte becomes its digit, and the last digit moves to the top.
    let digits = (word(sign) ^ (ONES * u64::from(b'0'))) << (8 * (8 - characters));
    let point = outside(digits, 0, 9) >> 7;
    let is_sound =
        point & point.wrapping_sub(1) == 0 && digits & (point * 0xff) == point * u64::from(b'.' ^ b'0');
    if !is_sound || (point == 1 << 56 && characters == 1) {
        return None;
    }
    // The digits before the point move up into its place. Then neighbours are joined, three times over.
    let (before, after) = (point.saturating_sub(1), !(point << 8).wrapping_sub(u64::from(point != 0)));
    let digits = (digits & before) << 8 | digits & after;
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let whole = (fours.wrapping_mul(10_000) + (fours >> 32)) as u32;
    // Both numbers are exact, so their quotient is the nearest float.
    let size = f64::from(whole) / POWERS_OF_TEN[point.leading_zeros() as usize / 8 % 8];
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), length))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use crate::random::{Purpose, generator};

    #[test]
    fn what_it_reads_is_what_the_general_parser_reads() {
        const BYTES: &[u8] = b"01234567890123456789999...--,,,\n /+:eEx\x00\xae\xb5\xff";
        let (mut random, mut read) = (generator(0, Purpose::Generate, 0), 0);
        for _ in 0..300_000 {
            let text: [u8; 12] = std::array::from_fn(|_| BYTES[random.random_range(0..BYTES.len())]);
            let Some((value, length)) = super::parse(&text) else { continue };
            let (expected, its_length) = fast_float2::parse_partial::<f64, _>(text).unwrap();
            assert_eq!(
                (value.to_bits(), length),
                (expected.to_bits(), its_length),
                "{}",
                text.escape_ascii()
            );
            read += 1;
        }
        assert!(read > 50_000 && super::parse(b"-99999999,1").is_some());
    }
}

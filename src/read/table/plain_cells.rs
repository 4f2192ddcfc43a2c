//! Cutting unquoted text into cells, and reading the short numbers among them many at a time.
//!
//! All the cells' ends are found first, as simdjson does. No cell then waits for the one before it, and a
//! number of up to eight characters is one word that the same branchless arithmetic turns into a float.

#![expect(clippy::inline_always, reason = "inlining is what selects the instruction set")]
#![expect(clippy::needless_bitwise_bool, reason = "a branch would keep a loop from being vectorised")]

use crate::kernel::vectorised;

/// A one in each byte.
const ONES: u64 = u64::MAX / 255;
/// The bytes that are searched at a time, one for each bit of a mask.
const CHUNK: usize = 64;

#[derive(Default)]
pub struct PlainCells {
    /// Cell `i` is the text from `bounds[i]` up to the separator before `bounds[i + 1]`.
    pub bounds: Vec<u32>,
    /// NaN for a cell that is not as plain as `-12.5`.
    pub numbers: Vec<f64>,
    /// Each cell's last eight bytes, and its length above its first byte.
    words: Vec<u64>,
    heads: Vec<u32>,
}

impl PlainCells {
    /// `text` is whole lines. `point` is the decimal mark.
    pub fn read(&mut self, text: &[u8], separator: u8, point: u8) {
        vectorised(
            #[inline(always)]
            || {
                self.find_bounds(text, separator);
                let count = self.bounds.len() - 1;
                self.words.resize(count, 0);
                self.heads.resize(count, 0);
                self.numbers.resize(count, 0.0);
                for ((cell, word), head) in self.bounds.windows(2).zip(&mut self.words).zip(&mut self.heads) {
                    let (start, end) = (cell[0] as usize, cell[1] as usize - 1);
                    *word = text[..end].last_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
                    *head = ((end - start).min(255) as u32) << 8 | u32::from(text[start]);
                }
                for ((number, &word), &head) in self.numbers.iter_mut().zip(&self.words).zip(&self.heads) {
                    *number = short_number(word, (head >> 8).into(), (head & 0xff).into(), point);
                }
            },
        );
    }

    #[inline(always)]
    fn find_bounds(&mut self, text: &[u8], separator: u8) {
        /// Writing this many at once, some of them in vain, spares a branch that cannot be predicted.
        const GROUP: usize = 16;
        let (whole, rest) = text.as_chunks::<CHUNK>();
        let mut last = [!separator; CHUNK];
        last[..rest.len()].copy_from_slice(rest);
        self.bounds.clear();
        self.bounds.push(0);
        for (chunk, first) in whole.iter().chain([&last]).zip((1..).step_by(CHUNK)) {
            let is_end = |place: usize| (chunk[place] == separator) | (chunk[place] == b'\n');
            let mut ends = (0..CHUNK).fold(0_u64, |ends, place| ends | u64::from(is_end(place)) << place);
            let count = self.bounds.len() + ends.count_ones() as usize;
            while ends != 0 {
                self.bounds.extend((0..GROUP).map(|_| {
                    let place = ends.trailing_zeros();
                    ends &= ends.wrapping_sub(1);
                    first + place
                }));
            }
            self.bounds.truncate(count);
        }
    }
}

/// The number in the last `length` bytes of `word`, of which `first` is the first; a minus sign may lie
/// before the word. A code with a leading zero gives NaN, as anything else does.
#[inline(always)]
fn short_number(word: u64, length: u64, first: u64, point: u8) -> f64 {
    let sign = u64::from(first == u64::from(b'-'));
    let characters = length - sign;
    let skipped = 8_u64.wrapping_sub(characters).wrapping_mul(8) % 64;
    // Each byte becomes its digit, and `other` has a one in each byte that is no digit.
    let digits = (word ^ (ONES * u64::from(b'0'))) & (u64::MAX << skipped);
    let other = (digits.wrapping_add(ONES * 0x76) | digits) >> 7 & ONES;
    let is_point = (digits ^ (ONES * u64::from(point ^ b'0'))) & (other << 8).wrapping_sub(other) == 0;
    let is_code = (first == u64::from(b'0')) & (characters > 1) & (other != 0x100 << skipped);
    let has_digits = (characters > u64::from(other != 0)) & (characters <= 8);
    let is_number = has_digits & is_point & (other & other.wrapping_sub(1) == 0) & !is_code;

    // The digits before the point move up into its place. Then neighbours are joined, three times over.
    let (before, after) = (other.saturating_sub(1), !(other << 8).wrapping_sub(u64::from(other != 0)));
    let digits = (digits & before) << 8 | digits & after;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_ffff_0000_ffff;
    let whole = ((fours & 0xffff) * 10_000 + (fours >> 32)) as i32;
    // Each mask holds the places of the point that set one bit of the number of decimals.
    let factor = |places: u64, factor: f64| if other & places == 0 { 1.0 } else { factor };
    let scale = factor(0x0001_0001_0001_0001, 1e1) * factor(0x0101_0000_0101, 1e2) * factor(0x0101_0101, 1e4);
    // Both numbers are exact, so their quotient is the nearest float.
    let number = f64::from_bits((f64::from(whole) / scale).to_bits() | sign << 63);
    if is_number { number } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::Decimal;
    use super::super::cell::plain_number;
    use super::*;
    use crate::random::{Purpose, generator};

    #[test]
    fn what_it_reads_is_what_the_general_parser_reads() {
        const BYTES: &[u8] = b"00123456789012345678999...--,,;;;;\n /+:eEx\x00\xae\xb5\xff";
        let mut random = generator(0, Purpose::Generate, 0);
        let mut text: Vec<u8> = (0..1_000_000).map(|_| BYTES[random.random_range(0..BYTES.len())]).collect();
        text.extend(b";-99999999\n");
        for (point, decimal) in [(b'.', Decimal::Point), (b',', Decimal::Comma)] {
            let mut cells = PlainCells::default();
            cells.read(&text, b';', point);
            let texts: Vec<_> = text[..text.len() - 1].split(|byte| b";\n".contains(byte)).collect();
            assert_eq!(cells.numbers.len(), texts.len());
            // The first cells have no eight bytes before their ends.
            for (text, number) in texts.into_iter().zip(&cells.numbers).skip(8) {
                let is_short = text.strip_prefix(b"-").unwrap_or(text).len() <= 8;
                let is_plain = is_short && !text.iter().any(|byte| b"+eE".contains(byte));
                let expected = plain_number(text, Some(decimal)).filter(|_| is_plain);
                let found = Some(*number).filter(|number| !number.is_nan());
                assert_eq!(found.map(f64::to_bits), expected.map(f64::to_bits), "{}", text.escape_ascii());
            }
        }
    }
}

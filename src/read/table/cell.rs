//! What the text of one cell means.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Decimal {
    Point,
    Comma,
}

/// A number, or a place in the table's list of words, which is kept in the spare bits of a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell(u64);

impl Cell {
    const NAN: u64 = 0x7ff8 << 48;
    /// The first word of every table is the empty one.
    pub const EMPTY: Self = Self::word(0);

    pub fn number(value: f64) -> Self {
        // Adding zero turns -0 into 0, so that equal numbers are equal cells.
        Self((value + 0.0).to_bits())
    }

    pub const fn word(index: usize) -> Self {
        Self(Self::NAN | index as u64)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    /// The number, or else the word's place.
    #[inline]
    pub fn unpack(self) -> Result<f64, usize> {
        if self.0 >> 48 == Self::NAN >> 48 {
            Err((self.0 ^ Self::NAN) as usize)
        } else {
            Ok(f64::from_bits(self.0))
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellValue {
    Number(f64),
    /// The bound in `<5` or `>100`.
    Limit(f64),
    /// The number in `8.4 kg`.
    Quantity(f64),
    Missing,
    /// Missing among numbers, but a fair category among words: `-`, `none`.
    Gap,
    Text,
}

impl CellValue {
    #[inline]
    pub fn number(self) -> Option<f64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    /// Whether it is a number of any kind.
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number(_) | Self::Limit(_) | Self::Quantity(_))
    }

    /// `decimal` settles a number such as `1,234`. With `None`, its one mark is the decimal mark.
    pub fn of(text: &str, decimal: Option<Decimal>) -> Self {
        let number = |text: &str| match readings(text) {
            [Some(_), Some(comma)] if decimal.map_or(text.contains(','), |mark| mark == Decimal::Comma) => {
                Some(comma)
            }
            [point, comma] => point.or(comma),
        };
        let is_among =
            |words: &[&str]| text.len() < 8 && words.iter().any(|word| word.eq_ignore_ascii_case(text));
        let bound = text.strip_prefix(['<', '>', '≤', '≥']).map(|rest| rest.trim_start_matches('='));
        let numeric = number(text)
            .map(Self::Number)
            .or_else(|| number(bound?).map(Self::Limit))
            .or_else(|| number(with_unit(text)?.0).map(Self::Quantity));
        match numeric {
            Some(value) => value,
            None if is_among(&MISSING) || is_among(&SPREADSHEET_ERRORS) => Self::Missing,
            None if is_among(&GAPS) => Self::Gap,
            None => Self::Text,
        }
    }
}

pub const MISSING: [&str; 7] = ["", "?", "na", "n/a", "nan", "null", "<na>"];
pub const SPREADSHEET_ERRORS: [&str; 7] =
    ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"];
const GAPS: [&str; 8] = ["-", "--", "–", "—", ".", "none", "missing", "unknown"];

/// The number in a cell that needs nothing but parsing. Codes with leading zeros and long ids are left to
/// be words, so that they keep their spelling.
#[inline]
pub fn plain_number(text: &[u8], decimal: Option<Decimal>) -> Option<f64> {
    let whole = |text: &[u8]| {
        let is_code = matches!(text, [b'0', b'0'..=b'9', ..]);
        fast_float2::parse(text).ok().filter(|value: &f64| value.abs() < 1e15 && !is_code)
    };
    if decimal != Some(Decimal::Comma) {
        return whole(text);
    }
    let mut swapped = [0; 32];
    let swapped = swapped.get_mut(..text.len())?;
    for (out, &byte) in swapped.iter_mut().zip(text) {
        *out = match byte {
            b'.' => return None,
            b',' => b'.',
            other => other,
        };
    }
    whole(swapped)
}

/// Whether two spellings name one unit, as `year` and `Years` do. `mW` is still not `MW`.
pub fn is_same_unit(unit: &str, other: &str) -> bool {
    let key = |unit: &str| {
        let singular = unit.strip_suffix(['s', 'S']).filter(|stem| stem.len() > 1 && !stem.ends_with('/'));
        let is_milli = matches!(unit.as_bytes(), [b'm', b'A'..=b'K' | b'M'..=b'Z', ..]);
        if is_milli { unit.to_owned() } else { singular.unwrap_or(unit).to_lowercase() }
    };
    unit == other || key(unit) == key(other)
}

/// The number's text and the unit's, if `text` is one and then the other.
pub fn with_unit(text: &str) -> Option<(&str, &str)> {
    let is_letter = |each: char| each.is_alphabetic() || "°\"".contains(each);
    let (number, rest) = text.split_at(text.find(is_letter)?);
    let unit = rest.trim_end_matches('.');
    let is_unit = unit
        .trim_end_matches(['2', '3', '²', '³'])
        .chars()
        .all(|each| is_letter(each) || " /".contains(each));
    // `12B` is a seat or a flat, and 12 pm comes before 1 pm.
    let is_code = !number.ends_with(' ')
        && !unit.contains(|each: char| !each.is_ascii() || each.is_lowercase() || each == '"');
    let is_time = ["am", "pm"].iter().any(|half| unit.eq_ignore_ascii_case(half));
    let number = number.trim_end();
    (number.ends_with(|each: char| each.is_ascii_digit()) && is_unit && !is_code && !is_time)
        .then_some((number, unit))
}

/// `text` as a number with a decimal point, and as one with a decimal comma.
pub fn readings(text: &str) -> [Option<f64>; 2] {
    const SIGNS: [char; 6] = ['$', '€', '£', '¥', '%', ' '];
    if text.len() > 400
        || text.bytes().any(|byte| byte.is_ascii_alphabetic() && !byte.eq_ignore_ascii_case(&b'e'))
    {
        return [None; 2];
    }
    let plain: Cow<str> = if text.is_ascii() {
        text.into()
    } else {
        text.nfkc().map(|each| if matches!(each, '−' | '–') { '-' } else { each }).collect()
    };
    let plain = plain.trim_matches(SIGNS);
    // Accountants put a loss in brackets.
    let negated = plain.strip_prefix('-').or_else(|| plain.strip_prefix('(')?.strip_suffix(')'));
    let digits = negated.unwrap_or(plain).trim_matches(SIGNS);
    [('.', ','), (',', '.')].map(|(mark, other)| {
        let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
        let groups: Vec<&str> = whole.split([other, ' ', '\'', '’']).collect();
        let is_grouped = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
        if groups.len() > 1 && !(is_grouped && groups[1..].iter().all(|group| group.len() == 3)) {
            return None;
        }
        let point = if digits.contains(mark) { "." } else { "" };
        let value: f64 = format!("{}{point}{fraction}", groups.concat()).parse().ok()?;
        // Squares of larger numbers overflow.
        (value.abs() < 1e100).then_some(if negated.is_some() { -value } else { value })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_people_write_them() {
        let cases =
            [("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234,5", 1234.5), ("12,5", 12.5), ("−3", -3.0)];
        let more = [
            ("-$1.50", -1.5),
            ("(20)", -20.0),
            ("45 %", 45.0),
            ("２２", 22.0),
            ("007", 7.0),
            ("1,5E+2", 150.0),
        ];
        for (text, value) in cases.into_iter().chain(more) {
            assert_eq!(CellValue::of(text, None), CellValue::Number(value), "{text}");
        }
        for text in ["1,2,3", "2020-01-05", "1.2.3", "inf", "e", "12 34"] {
            assert_eq!(CellValue::of(text, None), CellValue::Text, "{text}");
        }
    }

    #[test]
    fn the_decimal_mark_settles_what_is_ambiguous() {
        assert_eq!(CellValue::of("<0,5", None), CellValue::Limit(0.5));
        assert_eq!(CellValue::of("1.617 cc", Some(Decimal::Comma)), CellValue::Quantity(1617.0));
        assert_eq!(CellValue::of("1,234", Some(Decimal::Point)), CellValue::Number(1234.0));
        assert_eq!(CellValue::of("1,234", Some(Decimal::Comma)), CellValue::Number(1.234));
        assert_eq!(CellValue::of("1.234", Some(Decimal::Comma)), CellValue::Number(1234.0));
    }
}

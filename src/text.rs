//! Numbers and users' words as text.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether a terminal would act on this character instead of showing it.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text that is safe to show: escape sequences and line breaks lose their effect.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let tame = |character: char| if character.is_whitespace() { ' ' } else { '\u{fffd}' };
    text.chars().map(|each| if is_unprintable(each) { tame(each) } else { each }).collect()
}

/// Users' text in at most `width` cells, with an ellipsis if it had to be cut.
pub fn clip(text: &str, width: usize) -> String {
    let text = printable(text);
    if text.width() <= width {
        return text.into_owned();
    }
    let mut used = 1;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain((width > 0).then_some('…')).collect()
}

/// Text for a CSV cell, with a quote in front if a spreadsheet would run it as a formula.
pub fn escape_formula(text: &str) -> Cow<'_, str> {
    let text = printable(text);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}").into() } else { text }
}

/// Undoes the quote of [`escape_formula`].
pub fn unescape_formula(text: &str) -> &str {
    text.strip_prefix("'").filter(|rest| rest.starts_with(['=', '+', '-', '@'])).unwrap_or(text)
}

/// One spelling for words that differ in width, accent form, spacing or final full stops.
pub fn tidy(word: &str) -> String {
    let normal: Cow<str> = if word.is_ascii() { word.into() } else { word.nfkc().collect() };
    let mut tidy = String::with_capacity(normal.len());
    for part in normal.split_whitespace() {
        tidy.push_str(if tidy.is_empty() { "" } else { " " });
        tidy.push_str(part);
    }
    // All of them, so that tidying twice changes nothing.
    while tidy.len() > 1 && tidy.ends_with(['.', ' ']) {
        tidy.pop();
    }
    tidy
}

/// What the spellings of one class or category share. Case is folded, except in genotypes such as
/// `Aa`, and `01` and `1.0` are both `1`.
pub fn fold(word: &str) -> String {
    let word = tidy(word);
    let (pairs, odd) = word.as_bytes().as_chunks();
    let is_alleles = |[one, other]: &[u8; 2]| one.is_ascii_alphabetic() && one.eq_ignore_ascii_case(other);
    if odd.is_empty() && pairs.iter().all(is_alleles) {
        return word;
    }
    let whole = |number: &f64| number.fract() == 0.0 && number.abs() < 1e15;
    word.parse().ok().filter(whole).map_or_else(|| word.to_lowercase(), |number| (number + 0.0).to_string())
}

pub const YES: [&str; 5] = ["1", "t", "true", "y", "yes"];
pub const NO: [&str; 5] = ["0", "f", "false", "n", "no"];

/// The value of a word for yes or no.
pub fn truth(word: &str) -> Option<bool> {
    let [is_yes, is_no] = [YES, NO].map(|words| words.iter().any(|each| each.eq_ignore_ascii_case(word)));
    (is_yes || is_no).then_some(is_yes)
}

/// The encoding that `bytes` are most likely in.
pub fn guess_encoding(bytes: &[u8], is_whole: bool) -> &'static encoding_rs::Encoding {
    let mut detector = chardetng::EncodingDetector::new(chardetng::Iso2022JpDetection::Deny);
    detector.feed(bytes, is_whole);
    detector.guess(None, chardetng::Utf8Detection::Allow)
}

/// `1234567` as `1,234,567`.
pub fn grouped(count: impl TryInto<u64>) -> String {
    indicatif::HumanCount(count.try_into().unwrap_or(u64::MAX)).to_string()
}

/// `1 row`, `2 rows`, `3 classes`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", grouped(count))
}

/// The first `most` items with commas between, then how many were left out.
pub fn some_of(items: impl IntoIterator<Item = impl ToString>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {} more", grouped(more)),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", grouped(bytes.div_ceil(1_000_000)))
}

/// `value` rounded to `digits` significant digits, without trailing zeros.
pub fn significant(value: f64, digits: usize) -> String {
    let rounded: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if rounded == 0.0 || (1e-5..1e10).contains(&rounded.abs()) {
        // Adding zero turns -0 into 0.
        (rounded + 0.0).to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// As [`significant`], but with the whole part as it is: the year 2008 is not 2010.
pub fn brief(value: f64, digits: usize) -> String {
    let whole = if value.abs() < 1e10 { value.abs().log10() as usize + 1 } else { 0 };
    significant(value, digits.max(whole).min(17))
}

/// The shortest text that reads back as exactly `value`.
pub fn exact(value: f64) -> String {
    significant(value, 17)
}

/// A cost, at a steady width while it falls.
pub fn cost(value: f64) -> String {
    if value == 0.0 || (1e-4..100.0).contains(&value) { format!("{value:.4}") } else { significant(value, 3) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_and_formulas_stay_text() {
        assert_eq!(printable("a\x1b[31mb\nc"), "a\u{fffd}[31mb c");
        assert_eq!(escape_formula("=SUM(A1)"), "'=SUM(A1)");
        assert_eq!(unescape_formula(&escape_formula("@cat")), "@cat");
        assert_eq!(escape_formula("-1.5"), "-1.5");
    }

    #[test]
    fn spellings_of_one_label_share_a_key() {
        assert_eq!(fold(" Café  Noir."), fold("cafe\u{301} noir"));
        assert_eq!([tidy("etc..."), tidy(&tidy("etc . ."))], ["etc", "etc"]);
        assert_eq!(["01", "1.0", "Y", "No"].map(fold), ["1", "1", "y", "no"]);
        assert_eq!(["C+", "1.10", "AA", "AaBb"].map(fold), ["c+", "1.10", "AA", "AaBb"]);
    }

    #[test]
    fn numbers_read_well() {
        assert_eq!(significant(0.000_123_456, 3), "0.000123");
        assert_eq!([2008.03, -17.151, 0.0].map(|value| brief(value, 3)), ["2008", "-17.2", "0"]);
        assert_eq!(exact(0.1), "0.1");
        assert_eq!(exact(2e-9), "2e-9");
        assert_eq!(counted(1200, "class"), "1,200 classes");
        assert_eq!(some_of(1..=5, 2), "1, 2 and 3 more");
    }
}

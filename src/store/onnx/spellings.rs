//! The spellings that [`Vocabulary`] takes for each category, as regular expressions in RE2's syntax.
//!
//! ONNX's own operator for lower case depends on the locales that a machine has installed, and does
//! nothing about spacing or accents. `RegexFullMatch` works the same everywhere.

use std::sync::LazyLock;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::read::table::{CellValue, MISSING, SPREADSHEET_ERRORS};
use crate::schema::Vocabulary;
use crate::text::{NO, YES, exact, fold, truth};

const SPACE: &str = r"[\s\pZ]";

/// The characters beyond ASCII that fold to each text, such as `²` for `2`.
static VARIANTS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let mut variants = HashMap::<_, String>::default();
    for character in '\u{80}'..='\u{ffff}' {
        let folded = character.nfkc().collect::<String>().to_lowercase();
        if folded.chars().ne([character]) {
            variants.entry(folded).or_default().push(character);
        }
    }
    variants
});

/// A pattern for each of `names`.
pub fn patterns(names: &[String]) -> Vec<String> {
    let keys: Vec<String> = names.iter().map(|name| fold(name)).collect();
    let numbers: Vec<Option<f64>> = names.iter().map(|name| name.parse().ok()).collect();
    let spell = |((name, key), &number): ((&String, &String), &Option<f64>)| {
        let mut spellings = vec![literal(name)];
        // What could mean two categories means neither.
        if keys.iter().filter(|other| *other == key).count() == 1 {
            spellings.push(word(key));
        }
        if numbers.iter().filter(|other| **other == number).count() == 1 {
            spellings.extend(number.filter(|number| number.abs() < 1e15).map(digits));
        }
        spellings
    };
    let mut spellings: Vec<_> = names.iter().zip(&keys).zip(&numbers).map(spell).collect();

    let known = Vocabulary::new(names);
    // These words may stand for a category of another name.
    for synonym in [&YES[..], &NO, &MISSING[1..], &SPREADSHEET_ERRORS].concat() {
        let value = CellValue::of(synonym, None);
        let missing = || known.find("", None).filter(|_| value == CellValue::Missing);
        if let Some(place) = known.find(synonym, value.number()).or_else(missing) {
            let spelling = match value.number() {
                Some(number) => digits(number),
                None if truth(synonym).is_some() => word(synonym),
                None => format!("(?i:{})", literal(synonym)),
            };
            spellings[place as usize].push(spelling);
        }
    }
    spellings.iter().map(|spellings| format!("{SPACE}*(?:{}){SPACE}*", spellings.join("|"))).collect()
}

fn literal(text: &str) -> String {
    let escape = |character: char| match character {
        _ if character.is_ascii_punctuation() => format!(r"\{character}"),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

/// What [`fold`] turns into `key`.
fn word(key: &str) -> String {
    // A genotype such as `Aa` keeps its case.
    let keeps_case = fold(&key.to_ascii_uppercase()) != fold(&key.to_ascii_lowercase());
    match key {
        "" => String::new(),
        _ if keeps_case => format!(r"{}[. ]*", literal(key)),
        _ => format!(r"(?i:{})[. ]*", key.graphemes(true).map(letter).collect::<String>()),
    }
}

/// A letter with its accents, joined to it or apart.
fn letter(letter: &str) -> String {
    let any_of = |text: &str| match VARIANTS.get(text) {
        Some(variants) => format!("(?:{}|[{variants}])", literal(text)),
        None => literal(text),
    };
    let parts: Vec<String> = letter.nfd().map(|part| any_of(&part.to_string())).collect();
    match parts.len() {
        _ if letter == " " => format!("{SPACE}+"),
        1 => any_of(letter),
        _ => format!("(?:{}|{})", any_of(letter), parts.concat()),
    }
}

/// A number, with any zeros before and after it and either decimal mark.
fn digits(number: f64) -> String {
    let (sign, text) = (if number < 0.0 { "-" } else { r"\+?" }, exact(number.abs()));
    match text.split_once('.') {
        _ if text.contains('e') => format!("{sign}{}", literal(&text)),
        Some((whole, fraction)) => format!("{sign}0*{}[.,]{fraction}0*", whole.trim_start_matches('0')),
        None => format!(r"{sign}0*{text}(?:\.0*|,00?)?"),
    }
}

//! A column of free text: its words and word pairs, weighted by TF-IDF.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextEncoder {
    /// Words, and pairs of words with a space between.
    pub terms: Vec<String>,
    /// The inverse document frequency of each.
    pub weights: Vec<f32>,
}

/// Calls `visit` with each word of `text` in lower case, and with each pair of neighbours. Words end
/// where Unicode says they do, so a sign is a word, and so is each character of Chinese.
pub fn each_term(text: &str, mut visit: impl FnMut(&str)) {
    let text = if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkc().collect::<String>().to_lowercase()
    };
    let (mut pair, mut previous) = (String::new(), None);
    for word in text.split_word_bounds().filter(|word| !word.trim_start().is_empty()) {
        visit(word);
        if let Some(previous) = previous.replace(word) {
            pair.clear();
            pair.extend([previous, " ", word]);
            visit(&pair);
        }
    }
}

impl TextEncoder {
    /// The length of a text's vector. At 1, its weights would have to grow far larger than the others.
    const NORM: f32 = 4.0;

    /// Appends each known term of `text` with `(1 + ln count) × weight`, and gives the one dense input,
    /// which grows with the text's length. `find` gives a term's place in `terms`.
    pub fn encode(&self, text: &str, find: impl Fn(&str) -> Option<u32>, out: &mut Vec<(u32, f32)>) -> f32 {
        let (mut found, mut all) = (Vec::new(), 0_u32);
        each_term(text, |term| {
            all += 1;
            found.extend(find(term));
        });
        found.sort_unstable();
        let start = out.len();
        let weigh =
            |same: &[u32]| (same[0], (1.0 + (same.len() as f32).ln()) * self.weights[same[0] as usize]);
        out.extend(found.chunk_by(PartialEq::eq).map(weigh));
        let length = out[start..].iter().map(|(_, value)| value * value).sum::<f32>().sqrt();
        out[start..].iter_mut().for_each(|(_, value)| *value *= Self::NORM / length);
        (all as f32).ln_1p() - 3.0
    }
}

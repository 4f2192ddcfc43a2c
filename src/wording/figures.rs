//! Scores as text.

use perceptui::text::{brief, percent};
use perceptui::train::ModelKind;

/// An amount in the label's units.
pub fn amount(value: f64) -> String {
    brief(value, 4)
}

/// An accuracy, or for regression an RMSE.
pub fn score(value: f64, is_regression: bool) -> String {
    if is_regression { amount(value) } else { percent(value) }
}

pub fn score_name(is_regression: bool) -> &'static str {
    if is_regression { "RMSE" } else { "accuracy" }
}

/// What came of trying one layer after the mlp. `scores` are the mlp's and its own.
pub fn challenge(challenger: ModelKind, won: bool, scores: [f64; 2], is_regression: bool) -> String {
    let [mlp, own] = scores.map(|each| score(each, is_regression));
    let (name, kept) =
        (score_name(is_regression), if won { format!("the {challenger} model") } else { "the mlp".into() });
    format!("Kept {kept}. Validation {name}: mlp {mlp}, {challenger} {own}.")
}

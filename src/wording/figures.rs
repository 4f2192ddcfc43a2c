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

/// What came of trying one layer after the mlp.
pub fn challenge(challenger: ModelKind, won: bool) -> String {
    if won {
        format!("Kept the {challenger} model, whose validation loss is as low as the mlp's.")
    } else {
        format!("Kept the mlp, whose validation loss is lower than a {challenger} model's.")
    }
}

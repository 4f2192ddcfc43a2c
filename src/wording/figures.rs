//! Scores as text.

use perceptui::explain::Reference;
use perceptui::model::{Loss, Network, Prediction, Threshold};
use perceptui::text::{brief, counted, exact, percent, significant};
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

/// How sure the model is: a probability, or a perceptron's margin.
pub fn confidence(loss: Loss, prediction: Prediction) -> String {
    match loss {
        Loss::SquaredError { .. } => String::new(),
        Loss::Perceptron => format!("margin {}", significant(prediction.confidence.into(), 2)),
        Loss::CrossEntropy => format!("{:.0}%", 100.0 * prediction.confidence),
    }
}

/// The model's threshold, if it has one.
pub fn threshold(network: &Network, classes: &[String]) -> Option<String> {
    let Threshold { positive, probability } = network.threshold?;
    Some(format!(
        "threshold: predicts \"{}\" at a probability of {} or more",
        classes[positive as usize],
        exact(probability)
    ))
}

/// What the figures of some contributions are, and how to write one.
pub fn contribution_unit(loss: Loss) -> (&'static str, fn(f64) -> String) {
    match loss {
        Loss::CrossEntropy => ("probability", percent),
        Loss::Perceptron => ("score", amount),
        Loss::SquaredError { .. } => ("prediction", amount),
    }
}

pub fn importance(value: f64) -> String {
    // Adding zero turns -0 into 0.
    format!("{:.3}", (value * 1000.0).round() / 1000.0 + 0.0)
}

/// A difference, with its sign.
pub fn signed(value: f64, format: fn(f64) -> String) -> String {
    let text = format(value.abs());
    let is_zero = !text.contains(|digit| ('1'..='9').contains(&digit));
    format!(
        "{}{text}",
        if is_zero {
            ""
        } else if value > 0.0 {
            "+"
        } else {
            "-"
        }
    )
}

/// What a prediction is compared with.
pub fn reference(reference: Reference) -> String {
    match reference {
        Reference::Rows(count) => format!("on average over {}", counted(count, "row")),
        Reference::TypicalRow => "for a typical training row".into(),
    }
}

/// What came of trying one layer after the mlp.
pub fn challenge(challenger: ModelKind, won: bool) -> String {
    if won {
        format!("Kept the {challenger} model, whose validation loss is as low as the mlp's.")
    } else {
        format!("Kept the mlp, whose validation loss is lower than a {challenger} model's.")
    }
}

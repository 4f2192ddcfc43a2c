//! Scores as text.

use perceptui::dataset::Dataset;
use perceptui::explain::{Contributions, Reference};
use perceptui::model::{Label, Loss, Network, Prediction, Threshold};
use perceptui::text::{brief, counted, exact, percent, significant};
use perceptui::train::{ModelKind, Regulariser};

/// An amount in the label's units.
pub fn amount(value: f64) -> String {
    brief(value, 4)
}

/// An AUC or an R². That of a run that went wrong can be very far below zero.
pub fn fraction(value: f64) -> String {
    if value.abs() < 1000.0 { format!("{value:.3}") } else { significant(value, 3) }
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

/// How to write a figure of some contributions.
pub fn contribution_format(loss: Loss) -> fn(f64) -> String {
    if loss == Loss::CrossEntropy { percent } else { amount }
}

/// What a row's contributions add up to.
pub fn contributions(found: &Contributions, loss: Loss, data: &Dataset) -> String {
    let (class, format) = (data.brief(found.prediction.label), contribution_format(loss));
    let subject = match loss {
        Loss::CrossEntropy => format!("probability of {class}"),
        Loss::Perceptron => format!("score for {class}"),
        Loss::SquaredError { .. } => "prediction".into(),
    };
    let reference = match found.reference {
        Reference::Rows(count) => format!("on average over {}", counted(count, "row")),
        Reference::TypicalRow => "for a typical training row".into(),
    };
    let [value, average] = [found.value, found.average]
        .map(|value| if data.is_regression() { data.brief(Label::Value(value)) } else { format(value) });
    format!(
        "The model's {subject} is {value} here, and {average} {reference}. The columns add up to the difference."
    )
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

/// Its name at the start of a sentence, and its flag.
pub fn regulariser(which: Regulariser) -> (&'static str, &'static str) {
    match which {
        Regulariser::L2 => ("L2", "--l2"),
        Regulariser::Dropout => ("Dropout", "--dropout"),
        Regulariser::WeightDecay => ("Weight decay", "--weight-decay"),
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

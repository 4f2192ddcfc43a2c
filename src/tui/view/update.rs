//! The arithmetic of one update, in a few lines.

use perceptui::model::{Label, Layer, Loss, Network};
use perceptui::session::Update;
use perceptui::text::{exact, significant};
use ratatui::text::{Line, Span};

use super::network::input_names;
use crate::tui::app::{Experiment, Live};
use crate::tui::theme::Theme;
use crate::tui::widget::{clip, pad};

const SHOWN_WEIGHTS: usize = 2;

fn without_unit(name: &str) -> &str {
    name.split_once(" (").map_or(name, |(bare, _)| bare)
}

fn first_layer(network: &Network) -> &Layer {
    network.convolutions.as_ref().map_or(&network.layers[0], |convolutions| &convolutions.layers[0])
}

/// Where each weight of a first filter lies.
fn tap_names(channels: usize) -> Vec<String> {
    let colours: &[&str] = if channels == 1 { &["w"] } else { &["red", "green", "blue"] };
    let of_tap =
        |tap: usize| colours.iter().map(move |colour| format!("{colour} {},{}", tap / 3 + 1, tap % 3 + 1));
    (0..9).flat_map(of_tap).collect()
}

/// The panel's title and its lines.
pub fn lines(
    theme: Theme,
    experiment: &Experiment,
    live: &Live,
    update: &Update,
    width: usize,
) -> (String, Vec<Line<'static>>) {
    let (data, Update { number, samples, before, after }) = (&experiment.evaluation.data, update);
    let (old, new) = (first_layer(before), first_layer(after));
    let figure = |value: f32| significant(value.into(), 3);
    let margin = width.saturating_sub(21).clamp(9, 14);
    let row = |name: &str, text: String| {
        Line::from_iter([
            Span::styled(pad(name, margin) + " ", theme.muted()),
            Span::raw(clip(&text, width - margin - 1)),
        ])
    };

    // Of a batch, the sample that the model was most wrong about.
    let all_scores = before.map_scores(&*data.samples, &samples[..samples.len().min(512)], <[f32]>::to_vec);
    let truth = |sample: u32| data.targets.get(sample).unwrap_or(Label::Class(0));
    // A perceptron's scores are ranked as if they gave probabilities.
    let ranking = if before.loss == Loss::Perceptron { Loss::CrossEntropy } else { before.loss };
    let error = |&(&sample, scores): &(&u32, &Vec<f32>)| ranking.validation_loss(scores, truth(sample));
    let (&sample, scores) = samples
        .iter()
        .zip(&all_scores)
        .max_by(|one, other| error(one).total_cmp(&error(other)))
        .expect("an update has samples");
    let (predicted, truth) = (before.loss.predict(scores).label, truth(sample));
    let [class, label] = [predicted, truth].map(|each| each.class().unwrap_or(0) as usize);
    let inputs = data.samples.inputs(sample);

    // Of many weights, those that moved most.
    let moves = (&new.weights() - &old.weights()).mapv(f32::abs);
    let unit = (0..old.units())
        .max_by(|&one, &other| moves.row(one).sum().total_cmp(&moves.row(other).sum()))
        .unwrap_or(0);
    let mut shown: Vec<usize> = (0..old.inputs()).collect();
    shown.sort_by(|&one, &other| moves[[unit, other]].total_cmp(&moves[[unit, one]]));
    shown.truncate(SHOWN_WEIGHTS);
    shown.sort_unstable();

    let (rate, optimizer) = (exact(live.controls.rate), live.snapshot.run().state.settings.optimizer);
    let rule = match (before.loss, scores.len()) {
        (Loss::Perceptron, 1) => format!("w += {rate} × ({label} − {class}) × x"),
        (Loss::Perceptron, _) => format!("w {}= {rate} × x", if unit == label { '+' } else { '−' }),
        _ => format!(
            "w −= {rate} × {}",
            if optimizer.moments() == 0 { "mean gradient".into() } else { format!("{optimizer}'s step") }
        ),
    };
    // A filter's weight meets every pixel, so it has no one input to show.
    let (names, unit_noun, x) = if let Some(convolutions) = &before.convolutions {
        (tap_names(convolutions.picture.channels), "filter", data.samples.name(sample))
    } else {
        let values: Vec<_> = shown.iter().map(|&input| figure(inputs[input])).collect();
        (input_names(data), "unit", values.join(", "))
    };
    // With as many digits as it takes to see the step.
    let change = |from: f32, to: f32| {
        let pair = |digits| [from, to].map(|value| significant(value.into(), digits));
        (3..=6).map(pair).find(|[from, to]| from != to).unwrap_or_else(|| pair(3)).join(" → ")
    };
    let mut lines = vec![
        row(if samples.len() == 1 { "x" } else { "hardest x" }, x),
        row("score", figure(scores[class.min(scores.len() - 1)])),
        row(
            "predicted",
            data.brief(predicted)
                + predicted.class().map_or("", |_| if class == label { " ✓" } else { " ✗" }),
        ),
        row("true", data.brief(truth)),
        Line::styled(clip(&rule, width), theme.accent()),
    ];
    lines.extend(shown.iter().map(|&input| {
        row(without_unit(&names[input]), change(old.weights()[[unit, input]], new.weights()[[unit, input]]))
    }));
    lines.push(row("bias", change(old.bias()[unit], new.bias()[unit])));
    let batch = (samples.len() > 1).then(|| format!(" · {} rows", samples.len()));
    let which = (old.units() > 1).then(|| format!(" · {unit_noun} {}", unit + 1));
    (
        clip(&format!("Update {number}{}{}", batch.unwrap_or_default(), which.unwrap_or_default()), width),
        lines,
    )
}

//! The settings that suit a data set, for whatever the user has not chosen.

use super::{BatchSize, Hidden, ModelKind, Optimizer, Overrides, Schedule, Settings};
use crate::dataset::Dataset;
use crate::ladder::round_down;
use crate::model::{Activation, Init, Shape};
use crate::read::Builtin;
use crate::schema::Features;

/// The kinds of data that train differently.
#[derive(Clone, Copy, PartialEq)]
enum Profile {
    Birds,
    Shapes,
    /// `cats-dogs` as pixels, which the classic recipe is for.
    Classic,
    Pixels,
    Pretrained,
    Table,
}

impl Profile {
    fn of(data: &Dataset) -> Self {
        match (data.spec.builtin(), data.schema.picture_format().map(|format| format.features)) {
            (_, Some(Features::Mobilenet | Features::Dinov2)) => Self::Pretrained,
            (Some(Builtin::Birds), _) => Self::Birds,
            (Some(Builtin::Xor | Builtin::Circles | Builtin::Spiral), _) => Self::Shapes,
            (Some(Builtin::CatsDogs), _) => Self::Classic,
            (_, Some(Features::Pixels)) => Self::Pixels,
            (_, None) => Self::Table,
        }
    }
}

pub fn fill(overrides: &Overrides, data: &Dataset) -> Settings {
    let (profile, samples) = (Profile::of(data), data.train.len());
    let usual = match profile {
        _ if overrides.is_for_cnn() => ModelKind::Cnn,
        _ if overrides.is_for_mlp() => ModelKind::Mlp,
        Profile::Birds if !overrides.is_for_gradients() => ModelKind::Perceptron,
        Profile::Shapes if data.spec.columns.derived.is_empty() => ModelKind::Mlp,
        // With this many small pictures, a hidden layer is both affordable and much better.
        Profile::Pixels if samples >= 10_000 && data.features() <= 4096 => ModelKind::Mlp,
        _ => ModelKind::one_layer(data.schema.task()),
    };
    let model = overrides.model.unwrap_or(usual);
    let (is_mlp, is_perceptron) = (model.has_hidden_layers(), model == ModelKind::Perceptron);
    let picture = data.schema.pixels().filter(|_| model == ModelKind::Cnn);
    let hidden = overrides.hidden.clone().unwrap_or(Hidden(match (profile, data.spec.builtin()) {
        _ if !is_mlp => vec![],
        (_, Some(Builtin::Spiral)) => vec![24, 24],
        (Profile::Birds | Profile::Shapes, _) => vec![8],
        (Profile::Table, _) => vec![32],
        _ => vec![128],
    }));
    let is_classic = profile == Profile::Classic && model == ModelKind::Logistic;
    let is_plain = is_perceptron || is_classic || (profile == Profile::Birds && !is_mlp);
    let optimizer = overrides.optimizer.unwrap_or(if is_plain { Optimizer::Sgd } else { Optimizer::Adam });
    let batch = overrides.batch.unwrap_or(match profile {
        _ if is_perceptron => BatchSize::Of(1),
        _ if is_classic => BatchSize::Full,
        Profile::Birds | Profile::Shapes => BatchSize::Of(20),
        Profile::Table if samples * (data.samples.features() + 50) <= 2_000_000 && !is_mlp => BatchSize::Full,
        Profile::Table => BatchSize::Of((samples / 64).next_power_of_two().clamp(32, 2048)),
        _ => BatchSize::Of(if samples >= 10_000 { 128 } else { 32 }),
    });
    let updates_a_pass = samples.div_ceil(batch.size(samples));
    let l2 = overrides.l2.unwrap_or(match profile {
        _ if is_perceptron => 0.0,
        // A little weaker than scikit-learn's 1 / samples; a hidden layer needs more restraint.
        Profile::Table => round_down(if is_mlp { 4.0 } else { 0.4 } / samples as f64),
        Profile::Pretrained => 0.01,
        _ => 0.0,
    });
    let rate = overrides.rate.unwrap_or_else(|| match (profile, optimizer) {
        _ if is_perceptron => 0.1,
        (Profile::Birds, Optimizer::Sgd) => 0.1,
        (Profile::Classic, Optimizer::Sgd) if is_classic => 0.005,
        (_, Optimizer::Adam) if model == ModelKind::Cnn => 0.002,
        (_, Optimizer::Adam) => adam_rate(profile, data, is_mlp, updates_a_pass),
        (_, Optimizer::Sgd) => descent_rate(data, updates_a_pass),
        (_, Optimizer::Momentum) => round_down(descent_rate(data, updates_a_pass) / 5.0),
    });
    let passes_for = |updates: usize, fewest: usize, most: usize| {
        round_down((updates / updates_a_pass).clamp(fewest, most) as f64) as u64
    };
    let iterations = overrides.iterations.unwrap_or_else(|| match profile {
        Profile::Birds => 50,
        _ if is_classic => 2000,
        _ if is_perceptron => (1_000_000 / samples).clamp(5, 50) as u64,
        _ if model == ModelKind::Cnn => passes_for(2500, 5, 20),
        Profile::Shapes => 100,
        Profile::Table => passes_for(2000, 2, if updates_a_pass == 1 { 200 } else { 50 }),
        _ => passes_for(5000, 5, if updates_a_pass == 1 { 200 } else { 50 }),
    });
    Settings {
        model,
        hidden,
        activation: overrides.activation.unwrap_or(
            if data.spec.is_generated() && data.spec.builtin() != Some(Builtin::Spiral) {
                Activation::Tanh
            } else {
                Activation::Relu
            },
        ),
        optimizer,
        batch,
        l2,
        rate,
        iterations,
        init: overrides.init.unwrap_or(if is_mlp || is_perceptron { Init::Random } else { Init::Zeros }),
        shuffle: overrides.shuffle.unwrap_or(profile != Profile::Birds || !is_perceptron),
        seed: overrides.seed,
        balance: overrides.balance,
        schedule: overrides.schedule.unwrap_or_default(),
        dropout: overrides.dropout.unwrap_or(0.0),
        weight_decay: overrides.weight_decay.unwrap_or(0.0),
        bins: overrides.bins.unwrap_or(0),
        average: overrides.average.unwrap_or(0.0),
        validation_share: overrides.validation_share.unwrap_or(0.0),
        patience: overrides.patience.unwrap_or(0),
        conv: overrides.conv.clone().or(picture.map(filters)).unwrap_or_default(),
        augment: overrides.augment.unwrap_or_default(),
        ensemble: overrides.ensemble.unwrap_or(1),
        threshold: overrides.threshold,
    }
}

/// Enough layers to pool the picture down to about 8×8, with more filters as the maps shrink.
pub fn filters(picture: Shape) -> Hidden {
    let side = picture.height.min(picture.width);
    let layers =
        (1..usize::BITS).find(|layers| side >> layers <= 8).unwrap_or(1).max(if side >= 8 { 2 } else { 1 });
    Hidden((0..layers).map(|layer| 16 << layer.min(2)).collect())
}

/// What `auto` chooses for pretrained features, where `user` has not. `None` for other data.
pub fn pretrained_preset(user: &Overrides, data: &Dataset) -> Option<Overrides> {
    // One layer with L2 settles, so there is no iteration to choose, and no photo is set aside for that.
    let share = if data.validation.is_empty() { 0.0 } else { 0.1 };
    let l2 = round_down((100.0 / data.train.len() as f64).clamp(0.01, 0.1));
    (Profile::of(data) == Profile::Pretrained).then(|| Overrides {
        auto: false,
        l2: user.l2.or(Some(l2)),
        schedule: user.schedule.or(Some(Schedule::Linear)),
        validation_share: user.validation_share.or(Some(share)),
        ..user.clone()
    })
}

/// Adam moves every weight by about the rate, so the more inputs there are the lower it must be.
fn adam_rate(profile: Profile, data: &Dataset, is_mlp: bool, updates_a_pass: usize) -> f64 {
    let (most, in_all) = match profile {
        Profile::Birds | Profile::Shapes => return 0.01,
        Profile::Table if updates_a_pass == 1 && !is_mlp => (0.5, 5.0),
        Profile::Table if is_mlp => (0.005, 2.0),
        Profile::Table => (0.02, 2.0),
        _ => (0.002, 2.0),
    };
    round_down(f64::min(most, in_all / data.samples.features() as f64))
}

/// Plain descent overshoots once the rate passes a few times one over a sample's squared length.
fn descent_rate(data: &Dataset, updates_a_pass: usize) -> f64 {
    let some: Vec<u32> = data.train.iter().copied().step_by(data.train.len().div_ceil(32)).collect();
    let squared_length =
        |&sample: &u32| data.samples.inputs(sample).iter().map(|&x| f64::from(x).powi(2)).sum::<f64>();
    let mean = some.iter().map(squared_length).sum::<f64>() / some.len() as f64;
    // The squared error curves far more sharply than the cross-entropy, and its gradient has no bound.
    let sharpness = if data.is_regression() { 16.0 } else { 1.0 };
    round_down((10.0 / (1.0 + mean)).min(if updates_a_pass == 1 { 1.0 } else { 0.1 }) / sharpness)
}

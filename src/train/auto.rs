//! The `auto` preset: ordinary settings that follow from a table's shape. Whatever the user has chosen
//! takes their place.

use super::{BatchSize, Hidden, ModelKind, Optimizer, Overrides, Schedule, auto_pictures};
use crate::dataset::Dataset;
use crate::model::Init;
use crate::text::significant;

/// With fewer training samples, none can be spared for validation.
const FEWEST_TO_VALIDATE: usize = 300;

/// With more, a few passes of a narrower network with little restraint do as well.
const MANY_SAMPLES: usize = 250_000;

fn rounded(value: f64, digits: usize) -> f64 {
    significant(value, digits).parse().unwrap_or(value)
}

/// A tenth of the training part, but up to a fifth to reach 150 samples, and no more than about 10,000.
pub fn validation_share(data: &Dataset) -> f64 {
    let rows = data.train.len() as f64;
    rounded((150.0 / rows).clamp(0.1, 0.2).min(10_000.0 / rows), 2)
}

/// The overrides of the model to train, and of one layer to try after it.
pub fn presets(user: &Overrides, data: &Dataset) -> (Overrides, Option<Overrides>) {
    if let Some(cnn) = auto_pictures::preset(user, data) {
        return (cnn, None);
    }
    let rows = data.train.len();
    let (is_small, is_large, is_regression) =
        (rows < FEWEST_TO_VALIDATE, rows >= MANY_SAMPLES, data.is_regression());
    let share = user.validation_share.unwrap_or(if is_small { 0.0 } else { validation_share(data) });
    let user = Overrides { auto: false, validation_share: Some(share), ..user.clone() };
    let Some(table) = data.schema.table() else { return (user, None) };
    // On a short table, the rows that one member validates on are too precious for all to go without.
    let user = Overrides {
        ensemble: user.ensemble.or(Some(if rows < 10_000 && table.terms() == 0 { 4 } else { 1 })),
        ..user
    };
    let batch = if is_large {
        1024
    } else {
        (1 << (rows as f64 / 64.0).log2().round().max(0.0) as u32).clamp(32, 256)
    };
    // Each update moves a weight for every term and every unit of the first layer, so both are fewer.
    let has_words = table.terms() > 0;
    let hidden = match () {
        () if has_words => vec![32, 64],
        () if is_large => vec![64, 64],
        () => vec![128, 128],
    };
    let iterations = match () {
        // About 100 updates.
        () if is_small => (100 / rows.div_ceil(batch)).max(20),
        () if is_large => (2_400_000 / rows).max(3),
        () if has_words => (1500 * batch / rows).clamp(4, 30),
        () => (4000 * batch / rows).clamp(10, 60),
    } as u64;
    let rate = match () {
        () if is_large => 0.006,
        () if is_regression => 0.003,
        () => rounded(0.003 * (batch as f64 / 32.0).powf(0.75), 2),
    };
    let (dropout, decay) = if is_large {
        (0.0, 0.02)
    } else if is_regression {
        (0.05, 0.2)
    } else {
        (0.1, 0.1)
    };
    let bins =
        if is_small || rows >= 10_000 { 8 } else { (160 / table.numeric_inputs().len().max(1)).clamp(8, 24) };
    let is_adam = user.optimizer.is_none_or(|optimizer| optimizer == Optimizer::Adam);
    let mlp = Overrides {
        model: Some(ModelKind::Mlp),
        hidden: user.hidden.clone().or(Some(Hidden(hidden))),
        batch: user.batch.or(Some(BatchSize::Of(batch))),
        l2: user.l2.or(Some(0.0)),
        init: user.init.or(Some(Init::Uniform)),
        rate: user.rate.or(is_adam.then_some(rate)),
        iterations: user.iterations.or(Some(iterations)),
        schedule: user.schedule.or(Some(Schedule::Linear)),
        dropout: user.dropout.or(Some(dropout)),
        weight_decay: user.weight_decay.or(Some(decay)),
        bins: user.bins.or(Some(bins)),
        average: user.average.or(Some(if is_large { 0.2 } else { 1.0 })),
        patience: user.patience.or(Some(if rows < 2000 { 12 } else { (iterations / 2).max(10) })),
        ..user.clone()
    };
    let one_layer = Overrides { model: Some(ModelKind::one_layer(data.schema.task())), ..user.clone() };
    (mlp, (share > 0.0 && !user.is_for_mlp()).then_some(one_layer))
}

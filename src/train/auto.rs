//! The `auto` preset: ordinary settings that follow from a table's shape. Whatever the user has chosen
//! takes their place.

use super::{BatchSize, Hidden, ModelKind, Optimizer, Overrides, Schedule, auto_pictures, defaults};
use crate::dataset::Dataset;
use crate::model::Init;
use crate::schema::TableSchema;
use crate::text::significant;

/// With fewer training samples, none can be spared for validation.
const FEWEST_TO_VALIDATE: usize = 300;
/// With fewer, it pays to train an ensemble, whose members validate on different rows.
const LONG: usize = 10_000;
/// With more, a few passes of a narrower network with little restraint do as well.
const HUGE: usize = 250_000;
/// With more inputs, words included, the first layer is narrow, since each update moves all its weights.
const WIDE: usize = 2000;
/// With more numeric columns there are no bins, which would multiply the weights.
const MOST_BINNED: usize = 300;

fn rounded(value: f64) -> f64 {
    significant(value, 2).parse().unwrap_or(value)
}

/// A tenth of the training part, but up to a fifth to reach 150 samples, and no more than about 10,000.
pub fn validation_share(data: &Dataset) -> f64 {
    let rows = data.train.len() as f64;
    rounded((150.0 / rows).clamp(0.1, 0.2).min(10_000.0 / rows))
}

/// Whether `auto` was asked for by name, or is this data's default and no other model was named.
pub fn applies(user: &Overrides, data: &Dataset) -> bool {
    let is_default = match data.schema.pixels() {
        // Full batches suit one layer, as in the classic recipe, and would take a cnn hours.
        Some(_) => auto_pictures::is_default(data) && user.batch != Some(BatchSize::Full),
        None => data.spec.builtin().is_none(),
    };
    user.auto || (user.is_auto() && is_default)
}

/// The overrides of the model to train, and of one layer to try after it.
pub fn presets(user: &Overrides, data: &Dataset) -> (Overrides, Option<Overrides>) {
    if let Some(preset) = defaults::pretrained_preset(user, data) {
        return (preset, None);
    }
    if let Some(cnn) = auto_pictures::preset(user, data) {
        return (cnn, None);
    }
    let rows = data.train.len();
    let share =
        user.validation_share.unwrap_or(if rows < FEWEST_TO_VALIDATE { 0.0 } else { validation_share(data) });
    let user = Overrides { auto: false, validation_share: Some(share), ..user.clone() };
    let Some(table) = data.schema.table() else { return (user, None) };
    let members = if rows < LONG && data.features() < WIDE / 2 { 4 } else { 1 };
    let user = Overrides { ensemble: user.ensemble.or(Some(members)), ..user };
    let one_layer = Overrides { model: Some(ModelKind::one_layer(data.schema.task())), ..user.clone() };
    match (share > 0.0, user.is_for_mlp()) {
        (true, false) => (mlp(user, data, table), Some(one_layer)),
        // Nothing could tell which is better, and with far more inputs than rows it is usually one layer.
        (false, false) if data.features() > (2 * rows).max(200) => (one_layer, None),
        _ => (mlp(user, data, table), None),
    }
}

fn mlp(user: Overrides, data: &Dataset, table: &TableSchema) -> Overrides {
    let (rows, numbers) = (data.train.len(), table.numeric_inputs().len());
    let (is_short, is_huge, is_wide) = (rows < FEWEST_TO_VALIDATE, rows >= HUGE, data.features() > WIDE);
    let batch = if is_huge { 1024 } else { (1 << (rows as f64 / 64.0).log2().round() as u32).clamp(32, 256) };
    let iterations = match () {
        () if is_short => (100 / rows.div_ceil(batch)).max(20),
        () if is_huge => (2_400_000 / rows).max(3),
        () if is_wide => (1500 * batch / rows).clamp(4, 30),
        () => (4000 * batch / rows).clamp(10, 60),
    } as u64;
    let hidden = match () {
        () if is_wide => [32, 64],
        () if is_huge => [64, 64],
        () => [128, 128],
    };
    let (rate, dropout, decay) = match () {
        () if is_huge => (0.006, 0.0, 0.02),
        () if data.is_regression() => (0.003, 0.05, 0.2),
        () => (rounded(0.003 * (batch as f64 / 32.0).powf(0.75)), 0.1, 0.1),
    };
    let bins = match () {
        () if numbers > MOST_BINNED => 0,
        () if is_short || rows >= LONG => 8,
        () => (160 / numbers.max(1)).clamp(8, 24),
    };
    let patience = if rows < 2000 { 12 } else { (iterations / 2).max(10) };
    let is_adam = user.optimizer.is_none_or(|optimizer| optimizer == Optimizer::Adam);
    Overrides {
        model: Some(ModelKind::Mlp),
        hidden: user.hidden.or(Some(Hidden(hidden.into()))),
        batch: user.batch.or(Some(BatchSize::Of(batch))),
        l2: user.l2.or(Some(0.0)),
        init: user.init.or(Some(Init::Uniform)),
        rate: user.rate.or(is_adam.then_some(rate)),
        iterations: user.iterations.or(Some(iterations)),
        schedule: user.schedule.or(Some(Schedule::Linear)),
        dropout: user.dropout.or(Some(dropout)),
        weight_decay: user.weight_decay.or(Some(decay)),
        bins: user.bins.or(Some(bins)),
        average: user.average.or(Some(if is_huge { 0.2 } else { 1.0 })),
        patience: user.patience.or((user.validation_share > Some(0.0)).then_some(patience)),
        ..user
    }
}

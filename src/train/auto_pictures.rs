//! The `auto` preset for pictures that are read as pixels: a cnn, trained for as long as their number
//! and size allow.

use super::{BatchSize, ModelKind, Optimizer, Overrides, Schedule, defaults};
use crate::dataset::Dataset;
use crate::model::{Augment, Convolutions, Init, Shape};
use crate::read::Builtin;

/// The multiplications of a whole run's forward passes, which take well under a minute on two cores.
const BUDGET: usize = 800_000_000_000;

/// With fewer samples, a pass has too few updates for a large batch.
const MANY_SAMPLES: usize = 10_000;

/// With fewer, the samples do more good in training: the falling rate leaves the last weights best,
/// and a small validation set would often choose earlier ones.
const FEWEST_TO_VALIDATE: usize = 5_000;

/// Whether `auto` is what this data trains when no model is named.
pub fn is_default(data: &Dataset) -> bool {
    ModelKind::Cnn.suits(&data.schema)
        && matches!(data.spec.builtin(), None | Some(Builtin::Mnist | Builtin::FashionMnist))
}

/// `user` with the preset's choices wherever it has none, if the data suits a cnn.
pub fn preset(user: &Overrides, data: &Dataset) -> Option<Overrides> {
    let picture = data.schema.pixels().filter(|_| ModelKind::Cnn.suits(&data.schema))?;
    let (samples, conv) = (data.train.len(), user.conv.clone().unwrap_or_else(|| defaults::filters(picture)));
    let work = Convolutions::work_of(&Convolutions::shapes_of(picture, &conv.0));
    let iterations = (BUDGET / (samples * work).max(1)).clamp(2, 60);
    let is_large = samples >= MANY_SAMPLES;
    // A moved picture is harder to learn, which pays only once there is time to memorise.
    let shift = iterations >= 20 && picture.height.min(picture.width) >= 16;
    let is_adam = user.optimizer.is_none_or(|optimizer| optimizer == Optimizer::Adam);
    let validates = samples >= FEWEST_TO_VALIDATE || !data.validation.is_empty();
    Some(Overrides {
        auto: false,
        model: Some(ModelKind::Cnn),
        conv: Some(conv),
        augment: user.augment.or_else(|| Some(Augment { flip: can_mirror(data, picture), shift })),
        batch: user.batch.or(Some(BatchSize::Of(if is_large { 128 } else { 32 }))),
        init: user.init.or(Some(Init::Random)),
        rate: user.rate.or(is_adam.then_some(if is_large { 0.005 } else { 0.003 })),
        iterations: user.iterations.or(Some(iterations as u64)),
        schedule: user.schedule.or(Some(Schedule::Linear)),
        dropout: user.dropout.or(Some(if is_large { 0.25 } else { 0.4 })),
        weight_decay: user.weight_decay.or(Some(if is_large { 0.05 } else { 0.1 })),
        validation_share: user.validation_share.or(Some(if validates { 0.1 } else { 0.0 })),
        ..user.clone()
    })
}

/// Whether a mirrored picture would pass for one of its class. That holds for most photos, but not for
/// drawings, which have flat areas, nor for classes that lean one way, such as road signs.
fn can_mirror(data: &Dataset, picture: Shape) -> bool {
    const MOST_PICTURES: usize = 600;
    let Some(format) = data.schema.picture_format().filter(|_| !data.is_regression()) else { return false };
    let (mut flat, mut pairs, half) = (0, 0, picture.width / 2);
    // For each class and pixel, the sum of left less right, and the sum of its squares.
    let mut sums = foldhash::HashMap::<usize, Vec<[f64; 2]>>::default();
    for &sample in data.train.iter().step_by(data.train.len().div_ceil(MOST_PICTURES).max(1)) {
        let Some(pixels) = data.samples.pixels(sample, format) else { return false };
        let sums =
            sums.entry(data.targets.stratum(sample)).or_insert_with(|| vec![[0.0; 2]; picture.height * half]);
        for (place, [sum, squares]) in sums.iter_mut().enumerate() {
            let (x, y) = ((place % half) as u32, (place / half) as u32);
            let light = |x: u32| pixels.get_pixel(x, y).0.map(f64::from).iter().sum::<f64>();
            let lean = light(x) - light(format.width - 1 - x);
            (*sum, *squares) = (*sum + lean, *squares + lean * lean);
            flat += usize::from(pixels.get_pixel(x, y) == pixels.get_pixel(x + 1, y));
            pairs += 1;
        }
    }
    // Where either side is as likely to be the lighter, the square of the sum is about the sum of squares.
    let is_even = |sums: &Vec<[f64; 2]>| {
        sums.iter().map(|[sum, squares]| sum * sum - 4.0 * squares).sum::<f64>() <= 0.0
    };
    4 * flat < pairs && sums.values().all(is_even)
}

//! How suspect each training label is, judged by models that never saw it or its copies.

use foldhash::HashMap;

use super::{ModelKind, Overrides, StepSize, Trainer, TrainingData};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::model::{Label, Prediction, probabilities};
use crate::progress::Progress;

const FOLDS: usize = 5;

/// What a model trained on the other folds makes of a sample.
#[derive(Clone, Copy, Debug)]
pub struct OutOfFold {
    pub prediction: Prediction,
    /// One less the probability that it gives the sample's own class, or its error for an amount.
    pub doubt: f32,
}

/// One for each training sample, in order. One layer judges, or for one or two inputs an mlp, since a
/// larger model would take long and a wrong label sways it more.
pub fn cross_validate(data: &Dataset, progress: &Progress) -> Result<Vec<OutOfFold>> {
    let model = if data.features() <= 2 { ModelKind::Mlp } else { ModelKind::one_layer(data.schema.task()) };
    let settings =
        Overrides { model: Some(model), seed: data.spec.split.seed, ..Overrides::default() }.resolve(data)?;
    let (folds, mut found) = (data.grouping.folds(&data.train, &data.targets, FOLDS), HashMap::default());
    progress.begin("Judging each label by held-out folds", FOLDS as u64 * settings.iterations, false);
    for (fold, held) in folds.iter().enumerate().filter(|(_, held)| !held.is_empty()) {
        let others = [&folds[..fold], &folds[fold + 1..]].concat().concat();
        // With a single group there is nothing else to learn from.
        let training = TrainingData::new(Dataset {
            train: if others.is_empty() { held.clone() } else { others },
            ..data.clone()
        });
        let mut trainer = Trainer::new(&training, settings.clone(), Vec::new());
        while trainer.state().is_running() {
            progress.advance(trainer.step(StepSize::Chunk).into())?;
        }
        let network = trainer.network();
        for (&sample, scores) in held.iter().zip(network.map_scores(&*data.samples, held, <[f32]>::to_vec)) {
            let prediction = network.loss.predict(&scores);
            let doubt = match (data.targets.get(sample), prediction.label) {
                (Some(Label::Value(truth)), Label::Value(predicted)) => (truth - predicted).abs() as f32,
                (label, _) => probabilities(&scores)
                    .zip(0..)
                    .filter(|&(_, class)| label != Some(Label::Class(class)))
                    .map(|(share, _)| share)
                    .sum(),
            };
            found.insert(sample, OutOfFold { prediction, doubt });
        }
    }
    Ok(data.train.iter().map(|sample| found[sample]).collect())
}

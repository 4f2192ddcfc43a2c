//! How suspect each training label is, judged by models that never saw it.

use super::{Overrides, Trainer, TrainingData};
use crate::Result;
use crate::data::{Dataset, Progress};
use crate::model::{ModelKind, Prediction, cost};

const FOLDS: usize = 5;

/// What a model trained on the other folds makes of a sample.
#[derive(Clone, Copy, Debug)]
pub struct OutOfFold {
    pub prediction: Prediction,
    /// One less the probability that it gives the sample's own label.
    pub doubt: f32,
}

/// One for each training sample, in order. One layer judges, or for points in a plane an mlp, since
/// a larger model would take long and a wrong label sways it more.
pub fn cross_validate(data: &Dataset, progress: &Progress) -> Result<Vec<OutOfFold>> {
    let model = if data.features() == 2 { ModelKind::Mlp } else { ModelKind::Logistic };
    let settings =
        Overrides { model: Some(model), seed: data.spec.seed, ..Overrides::default() }.resolve(data)?;
    let mut order: Vec<usize> = (0..data.train.len()).collect();
    order.sort_by_key(|&row| data.labels[data.train[row] as usize]);
    let mut out_of_fold =
        vec![OutOfFold { prediction: Prediction { class: 0, confidence: 0.0 }, doubt: 0.0 }; order.len()];
    progress.begin("Judging each label by held-out folds", FOLDS as u64 * settings.iterations, false);
    for fold in (0..FOLDS).filter(|_| order.len() > 1) {
        let held: Vec<usize> = order.iter().copied().skip(fold).step_by(FOLDS).collect();
        let others = order.iter().enumerate().filter(|(place, _)| place % FOLDS != fold);
        let training = TrainingData::new(Dataset {
            train: others.map(|(_, &row)| data.train[row]).collect(),
            ..data.clone()
        });
        let mut trainer = Trainer::new(&training, settings.clone(), Vec::new());
        while trainer.state().is_running() {
            progress.advance(trainer.step(super::StepSize::Chunk).into())?;
        }
        let samples: Vec<u32> = held.iter().map(|&row| data.train[row]).collect();
        let scores = trainer.network().map_scores(&*data.samples, &samples, <[f32]>::to_vec);
        for ((row, label), scores) in held.into_iter().zip(data.labels_of(&samples)).zip(scores) {
            let others = cost::probabilities(&scores).zip(0..).filter(|&(_, class)| class != label);
            out_of_fold[row] = OutOfFold {
                prediction: cost::prediction(model, &scores),
                doubt: others.map(|(share, _)| share).sum(),
            };
        }
    }
    Ok(out_of_fold)
}

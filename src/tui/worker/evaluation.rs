//! Some weights, and what they make of the data.

use std::sync::Arc;

use perceptui::dataset::Dataset;
use perceptui::model::{LossStats, Network};
use perceptui::session::Scores;
use perceptui::train::{Assessment, ModelKind, Outcome, Trainer, score};

/// The training samples that the scatter shows, and that stand for a larger set while it trains.
const MOST_SHOWN: usize = 2000;

#[derive(Debug)]
pub struct Evaluation {
    pub data: Arc<Dataset>,
    pub model: ModelKind,
    pub network: Network,
    /// All of a small training part, or some of a large one.
    pub shown: Vec<u32>,
    pub of_shown: Assessment,
    pub test: Assessment,
    pub scores: Scores,
    /// Whether the training score is of every training sample.
    pub is_exact: bool,
    /// Whether it is of a run at rest, when there is time for every figure.
    pub is_at_rest: bool,
    /// Of a paused or rewound run, whose validation or test curve may have no point here.
    pub held_out: Option<LossStats>,
    /// The test score under the labels in the user's files, if corrections changed any.
    pub uncorrected_score: Option<f64>,
}

fn some_of(samples: &[u32]) -> Vec<u32> {
    samples.iter().copied().step_by(samples.len().div_ceil(MOST_SHOWN).max(1)).collect()
}

impl Evaluation {
    fn new(data: &Arc<Dataset>, model: ModelKind, network: Network, test: Assessment) -> Self {
        let shown = some_of(&data.train);
        let of_shown = Assessment::of(&network, data, &shown);
        Self {
            data: data.clone(),
            scores: Scores {
                train: of_shown.metrics.score().unwrap_or_default(),
                validation: None,
                test: test.metrics.score(),
            },
            is_exact: shown.len() == data.train.len(),
            is_at_rest: false,
            held_out: None,
            uncorrected_score: Assessment::uncorrected_score(&network, data),
            model,
            network,
            shown,
            of_shown,
            test,
        }
    }

    pub fn of_model(data: &Arc<Dataset>, model: ModelKind, network: Network) -> Self {
        let test = Assessment::of(&network, data, &data.test);
        Self::new(data, model, network, test)
    }

    /// A quick one, of a run that is going on.
    pub fn in_passing(trainer: &Trainer) -> Self {
        let (training, state) = (trainer.training(), trainer.state());
        let mut evaluation = Self::of_model(&training.data, state.settings.model, trainer.network());
        if !training.validation.is_empty() {
            let Self { network, data, scores, .. } = &mut evaluation;
            scores.train =
                Assessment::of(network, data, &some_of(&training.train)).metrics.score().unwrap_or_default();
            scores.validation = state.last_validation.map(|stats| score(network.loss, stats));
        }
        evaluation
    }

    pub fn at_rest(trainer: &Trainer, outcome: &Outcome) -> Self {
        let (training, state) = (trainer.training(), trainer.state());
        // The last point of a finished run's test curve is of these weights already.
        let test = || state.is_running().then(|| trainer.test_stats()).flatten();
        Self {
            scores: Scores::of(outcome),
            is_exact: true,
            is_at_rest: true,
            held_out: outcome.validation.map(|(stats, _)| stats).or_else(test),
            ..Self::new(&training.data, state.settings.model, outcome.network.clone(), outcome.test.clone())
        }
    }
}

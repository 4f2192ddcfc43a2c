//! Some weights, and what they make of the data.

use std::sync::Arc;

use perceptui::dataset::Dataset;
use perceptui::model::{LossStats, Network};
use perceptui::session::Scores;
use perceptui::store::ModelFile;
use perceptui::train::{Assessment, ModelKind, Outcome, Ranking, Settings, Trainer, score};

/// The training samples that the scatter shows, and that stand for a larger set while it trains.
const MOST_SHOWN: usize = 2000;

#[derive(Debug)]
pub struct Evaluation {
    pub data: Arc<Dataset>,
    pub model: ModelKind,
    /// How many networks stand side by side in `network`.
    pub ensemble: usize,
    pub network: Network,
    /// All of a small training part, or some of a large one.
    pub shown: Vec<u32>,
    pub of_shown: Assessment,
    pub test: Assessment,
    /// For a model that takes a threshold: the samples to choose one by, and the name of their set.
    pub ranking: Option<(Ranking, &'static str)>,
    pub test_auc: Option<f64>,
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

fn some_of(samples: &[u32], most: usize) -> Vec<u32> {
    samples.iter().copied().step_by(samples.len().div_ceil(most).max(1)).collect()
}

impl Evaluation {
    fn new(data: &Arc<Dataset>, settings: &Settings, network: Network, test: Assessment) -> Self {
        let shown = some_of(&data.train, MOST_SHOWN);
        let of_shown = Assessment::of(&network, data, &shown);
        let ranking = data.positive().filter(|_| network.takes_threshold());
        Self {
            ranking: ranking.map(|positive| {
                (Ranking::of(positive, &of_shown.predictions, &shown, &data.targets), "training")
            }),
            data: data.clone(),
            scores: Scores {
                train: of_shown.metrics.score().unwrap_or_default(),
                validation: None,
                test: test.metrics.score(),
            },
            test_auc: test.ranking(data).and_then(|ranking| ranking.auc()),
            is_exact: shown.len() == data.train.len(),
            is_at_rest: false,
            held_out: None,
            uncorrected_score: Assessment::uncorrected_score(&network, data),
            model: settings.model,
            ensemble: settings.ensemble,
            network,
            shown,
            of_shown,
            test,
        }
    }

    /// Of a saved model, whose threshold can only be tried on the data at hand.
    pub fn of_model(data: &Arc<Dataset>, model: ModelFile) -> Self {
        let test = Assessment::of(&model.network, data, &data.test);
        let positive = model.positive.or_else(|| data.positive()).filter(|_| model.network.takes_threshold());
        let ranking = positive
            .map(|positive| (Ranking::of(positive, &test.predictions, &data.test, &data.targets), "test"));
        Self { ranking, is_at_rest: true, ..Self::new(data, &model.settings, model.network, test) }
    }

    /// The test set's, or without one that of the shown samples, with the name of its set.
    pub fn assessment(&self) -> (&'static str, &Assessment) {
        if self.data.test.is_empty() { ("training", &self.of_shown) } else { ("test", &self.test) }
    }

    /// The samples of [`Self::assessment`].
    pub fn assessed(&self) -> &[u32] {
        if self.data.test.is_empty() { &self.shown } else { &self.data.test }
    }

    /// Ranks the validation set if there is one. A rare class needs more of a table's rows than are shown.
    fn rank(&mut self, trainer: &Trainer) {
        let Self { ranking: Some((ranking, set)), data, network, is_at_rest, .. } = self else { return };
        if let Some(validation) = trainer.validation_ranking() {
            (*ranking, *set) = (validation, "validation");
        } else if *is_at_rest && data.schema.table().is_some() {
            let samples = some_of(&data.train, 50 * MOST_SHOWN);
            *ranking = Ranking::of(
                ranking.positive,
                &network.predictions(&*data.samples, &samples),
                &samples,
                &data.targets,
            );
        }
    }

    /// A quick one, of a run that is going on.
    pub fn in_passing(trainer: &Trainer) -> Self {
        let (training, state) = (trainer.training(), trainer.state());
        let (data, network) = (&training.data, trainer.network());
        let test = Assessment::of(&network, data, &data.test);
        let mut evaluation = Self::new(data, &state.settings, network, test);
        evaluation.rank(trainer);
        if !training.validation.is_empty() {
            let Self { network, data, scores, .. } = &mut evaluation;
            scores.train = Assessment::of(network, data, &some_of(&training.train, MOST_SHOWN))
                .metrics
                .score()
                .unwrap_or_default();
            scores.validation = state.last_validation.map(|stats| score(network.loss, stats));
        }
        evaluation
    }

    pub fn at_rest(trainer: &Trainer, outcome: &Outcome) -> Self {
        let (training, state) = (trainer.training(), trainer.state());
        // The last point of a finished run's test curve is of these weights already.
        let test = || state.is_running().then(|| trainer.test_stats()).flatten();
        let mut evaluation = Self {
            scores: Scores::of(outcome),
            is_exact: true,
            is_at_rest: true,
            held_out: outcome.validation.map(|(stats, _)| stats).or_else(test),
            ..Self::new(&training.data, &state.settings, outcome.network.clone(), outcome.test.clone())
        };
        evaluation.rank(trainer);
        evaluation
    }
}

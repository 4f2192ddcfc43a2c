//! The trainer against plain 64-bit arithmetic, and against itself when paused, resumed or replayed.

use std::fmt::Write;
use std::sync::Arc;

use rand::RngExt;

use super::*;
use crate::dataset::DataSpec;
use crate::model::{Bins, Form, Init, Label};
use crate::pipeline;
use crate::progress::Progress;
use crate::random::{Purpose, generator};
use crate::read::{Builtin, Source};
use crate::schema::Scale;

fn builtin(builtin: Builtin, seed: u64) -> Arc<TrainingData> {
    let mut spec = DataSpec::of(Source::Builtin(builtin));
    spec.split.seed = seed;
    TrainingData::new(pipeline::load(&spec, &Progress::default()).unwrap())
}

/// Whole numbers below `range`, with labels that no model fits exactly.
fn table((rows, columns): (usize, usize), classes: u32, range: i32, scale: Scale) -> Arc<TrainingData> {
    let (mut random, mut text) = (generator(7, Purpose::Generate, 0), String::new());
    for row in 0..rows as u32 {
        for column in 0..columns as u32 {
            let lift = if column % classes == row % classes { range / 4 } else { 0 };
            write!(text, "{},", random.random_range(-range..range) + lift).unwrap();
        }
        writeln!(text, "{}", row % classes).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let mut spec = DataSpec { scale: Some(scale), ..DataSpec::of(Source::Path(file.path().into())) };
    spec.columns.label = Some((columns + 1).to_string());
    TrainingData::new(pipeline::load(&spec, &Progress::default()).unwrap())
}

fn start(training: &Arc<TrainingData>, overrides: &Overrides) -> Trainer {
    Trainer::new(training, overrides.resolve(&training.data).unwrap(), Vec::new())
}

fn finished(mut trainer: Trainer) -> Trainer {
    while trainer.state().is_running() {
        trainer.step(StepSize::Chunk);
    }
    trainer
}

fn model(model: ModelKind, rate: f64, iterations: u64) -> Overrides {
    Overrides { model: Some(model), rate: Some(rate), iterations: Some(iterations), ..Overrides::default() }
}

/// Each training sample with a 1 after it for the bias, and its label.
fn plain_samples(training: &TrainingData) -> Vec<(Vec<f64>, usize)> {
    let data = &training.data;
    let inputs = |sample| data.samples.inputs(sample).into_iter().map(f64::from).chain([1.0]).collect();
    data.train.iter().map(|&sample| (inputs(sample), data.targets.stratum(sample))).collect()
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn curve(series: &Series) -> Vec<f64> {
    series.points().iter().map(|point| point.value.into()).collect()
}

#[test]
fn the_perceptron_makes_the_mistakes_of_the_plain_rule() {
    for (columns, classes, range) in [(2, 2, 5), (19, 2, 20_000), (5, 4, 9)] {
        let training = table((150, columns), classes, range, Scale::None);
        let overrides = Overrides {
            init: Some(Init::Zeros),
            shuffle: Some(false),
            ..model(ModelKind::Perceptron, 1.0, 40)
        };
        let found = curve(&finished(start(&training, &overrides)).state().history.train.error);

        let samples = plain_samples(&training);
        let mut rows = vec![vec![0.0; columns + 1]; classes as usize];
        for error in found {
            let mut mistakes = 0;
            for (inputs, label) in &samples {
                let best = (0..rows.len())
                    .rev()
                    .max_by(|&a, &b| (dot(&rows[a], inputs) + 0.0).total_cmp(&(dot(&rows[b], inputs) + 0.0)));
                let class =
                    if classes == 2 { usize::from(dot(&rows[1], inputs) >= 0.0) } else { best.unwrap() };
                mistakes += usize::from(class != *label);
                for (row, sign) in [(*label, 1.0), (class, -1.0)] {
                    rows[row].iter_mut().zip(inputs).for_each(|(weight, input)| *weight += sign * input);
                }
            }
            assert_eq!((error * samples.len() as f64).round() as usize, mistakes, "{columns} columns");
        }
    }
}

#[test]
fn each_optimiser_follows_its_formula() {
    // The gradient of a long table is taken along the samples.
    [90, 3001].into_iter().for_each(check_optimisers);
}

fn check_optimisers(rows: usize) {
    let training = table((rows, 6), 2, 50, Scale::Standard);
    let samples = plain_samples(&training);
    for optimizer in [Optimizer::Sgd, Optimizer::Momentum, Optimizer::Adam] {
        let overrides = Overrides {
            optimizer: Some(optimizer),
            batch: Some(BatchSize::Full),
            l2: Some(0.05),
            ..model(ModelKind::Logistic, 0.05, 30)
        };
        let [mut weights, mut mean, mut square] = [[0.0; 7]; 3];
        for (step, found) in
            (1..).zip(curve(&finished(start(&training, &overrides)).state().history.train.cost))
        {
            let (mut cost, mut gradient) = (0.0, [0.0; 7]);
            for (inputs, label) in &samples {
                let (score, label, count) = (dot(&weights, inputs), *label as f64, samples.len() as f64);
                cost += (score.exp().ln_1p() - label * score) / count;
                gradient.iter_mut().zip(inputs).for_each(|(slope, input)| {
                    *slope += (1.0 / (1.0 + (-score).exp()) - label) * input / count;
                });
            }
            // Adam blows up the rounding in the first gradient of the bias, which is all but zero.
            assert!(
                (found - cost).abs() < if optimizer == Optimizer::Adam { 2e-3 } else { 1e-5 },
                "{optimizer} at {step}: {found} {cost}"
            );
            for index in 0..7 {
                let slope = gradient[index] + if index < 6 { 0.05 * weights[index] } else { 0.0 };
                mean[index] = 0.9 * mean[index] + slope;
                square[index] = 0.999 * square[index] + 0.001 * slope * slope;
                weights[index] -= 0.05
                    * match optimizer {
                        Optimizer::Sgd => slope,
                        Optimizer::Momentum => mean[index],
                        Optimizer::Adam => {
                            0.1 * mean[index]
                                / (1.0 - 0.9_f64.powi(step))
                                / ((square[index] / (1.0 - 0.999_f64.powi(step))).sqrt() + 1e-8)
                        }
                    };
            }
        }
    }
}

#[test]
fn the_birds_converge_for_every_seed() {
    for seed in 0..100 {
        let overrides = Overrides { seed, ..model(ModelKind::Perceptron, 0.1, 200) };
        assert!(
            finished(start(&builtin(Builtin::Birds, seed), &overrides)).state().converged_at.is_some(),
            "seed {seed}"
        );
    }
}

#[test]
fn the_defaults_solve_the_built_ins_and_a_line_does_not() {
    let accuracy = |training: &Arc<TrainingData>, overrides: &Overrides| {
        finished(start(training, overrides)).outcome().test.metrics.score().unwrap()
    };
    for (shape, seed) in [Builtin::Xor, Builtin::Circles, Builtin::Spiral]
        .into_iter()
        .flat_map(|shape| [0, 1, 2].map(|seed| (shape, seed)))
    {
        let (training, usual) = (builtin(shape, seed), Overrides { seed, ..Overrides::default() });
        assert!(accuracy(&training, &usual) >= 0.97, "{shape} {seed}");
        assert!(
            accuracy(&training, &Overrides { model: Some(ModelKind::Perceptron), ..usual }) < 0.75,
            "{shape} {seed}"
        );
    }
    assert!(accuracy(&builtin(Builtin::Clothes, 0), &Overrides::default()) >= 0.8);
    assert!(accuracy(&builtin(Builtin::Penguins, 0), &Overrides::default()) >= 0.97);
}

#[test]
fn the_dual_form_does_the_same_arithmetic() {
    let training = table((50, 300), 3, 100, Scale::Standard);
    let gradient = |kind, optimizer| Overrides {
        optimizer: Some(optimizer),
        batch: Some(BatchSize::Of(16)),
        l2: Some(0.1),
        ..model(kind, 0.001, 30)
    };
    let all = [
        model(ModelKind::Perceptron, 0.001, 30),
        gradient(ModelKind::Logistic, Optimizer::Sgd),
        Overrides { hidden: Some(Hidden(vec![20])), ..gradient(ModelKind::Mlp, Optimizer::Momentum) },
        Overrides { validation_share: Some(0.25), ..gradient(ModelKind::Mlp, Optimizer::Sgd) },
    ];
    for overrides in all {
        let settings = overrides.resolve(&training.data).unwrap();
        let (mut chosen, mut direct) = (
            finished(start(&training, &overrides)),
            finished(Trainer::in_form(
                &training.for_settings(&settings),
                settings,
                Vec::new(),
                Form::Primal,
                Bins::default(),
            )),
        );
        assert_eq!(chosen.state().form, Form::Dual);
        let [one, other] = [&chosen, &direct].map(|run| run.state().best.map_or(0.0, |best| best.loss));
        assert!((one - other).abs() < 1e-4);
        for (one, other) in chosen.network().layers.iter().zip(&direct.network().layers) {
            assert!((&one.weights() - &other.weights()).iter().all(|gap| gap.abs() < 1e-5), "{overrides:?}");
        }
        // Often enough to pass from the real weights to the test set's own products.
        for _ in 0..30 {
            assert!((chosen.test().unwrap().cost - direct.test().unwrap().cost).abs() < 1e-3);
        }
    }
}

#[test]
fn the_weights_do_not_depend_on_the_threads() {
    let (clothes, table) = (builtin(Builtin::Clothes, 0), table((3000, 12), 3, 1000, Scale::Standard));
    let auto =
        |batch| Overrides { batch: Some(BatchSize::Of(batch)), iterations: Some(2), ..Overrides::default() };
    let all = [
        Overrides { batch: Some(BatchSize::Full), ..model(ModelKind::Logistic, 0.01, 2) },
        Overrides {
            batch: Some(BatchSize::Of(100)),
            hidden: Some(Hidden(vec![40, 20])),
            ..model(ModelKind::Mlp, 0.01, 1)
        },
    ];
    for (training, overrides) in
        all.map(|each| (&clothes, each)).into_iter().chain([(&table, auto(64)), (&table, auto(2048))])
    {
        let on = |threads| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| finished(start(training, &overrides)).weights().clone())
        };
        assert!(on(1) == on(5));
    }
}

#[test]
fn a_run_ends_the_same_when_stepped_resumed_or_replayed_from_its_log() {
    let training = table((120, 4), 3, 20, Scale::Standard);
    let of_kind = |kind| Overrides {
        batch: (kind != ModelKind::Perceptron).then_some(BatchSize::Of(7)),
        ..model(kind, 0.01, 9)
    };
    let auto = Overrides { auto: true, model: None, validation_share: Some(0.2), ..of_kind(ModelKind::Mlp) };
    for overrides in
        [ModelKind::Perceptron, ModelKind::Logistic, ModelKind::Mlp].map(of_kind).into_iter().chain([auto])
    {
        let mut stepped = start(&training, &overrides);
        for step in 1..60 {
            stepped.step(StepSize::Update);
            if step % 17 == 0 {
                stepped.change(Hyperparameter::Lr, 0.001 * f64::from(step));
            }
            stepped = Trainer::resume(
                stepped.training(),
                stepped.state().clone(),
                stepped.members().map(|member| member.weights().clone()).collect(),
            )
            .unwrap();
        }
        let stepped = finished(stepped);
        let log: Vec<Change> =
            stepped.state().changes.iter().map(|change| change.to_string().parse().unwrap()).collect();
        assert!(log.len() == 3 && log.iter().any(|change| change.at.sample > 0));
        let replayed = finished(Trainer::new(&training, stepped.state().settings.clone(), log));
        assert_eq!((replayed.state(), replayed.weights()), (stepped.state(), stepped.weights()));
    }
}

#[test]
fn a_replay_from_a_checkpoint_ends_on_the_same_weights() {
    let training = builtin(Builtin::Birds, 0);
    let overrides = Overrides { batch: Some(BatchSize::Full), ..model(ModelKind::Logistic, 0.01, 30_000) };
    let (mut head, mut checkpoints) = (start(&training, &overrides), Checkpoints::default());
    while head.step(StepSize::Chunk) {
        checkpoints.offer(&head);
        if head.state().position.iteration == 29_000 {
            head.change(Hyperparameter::Lr, 0.1);
        }
    }
    let replay = checkpoints.replay(&head, 28_000).unwrap();
    assert!((1..=28_000).contains(&replay.state().position.iteration));
    assert_eq!(finished(replay).network(), head.network());
}

#[test]
fn a_diverged_run_keeps_weights_that_work() {
    for iterations in [1, 20] {
        let overrides =
            Overrides { batch: Some(BatchSize::Full), ..model(ModelKind::Logistic, 1e38, iterations) };
        let mut trainer = finished(start(&builtin(Builtin::Birds, 0), &overrides));
        assert!(trainer.outcome().train.cost.is_finite() && trainer.state().diverged);
    }
}

#[test]
fn held_out_folds_find_flipped_labels() {
    let mut data = (*builtin(Builtin::Penguins, 0).data).clone();
    let flipped: Vec<usize> = (0..data.train.len()).step_by(23).collect();
    for &row in &flipped {
        let sample = data.train[row];
        data.targets.set(sample, Some(Label::Class((data.targets.stratum(sample) as u32 + 1) % 3)));
    }
    let out_of_fold = suspects::cross_validate(&data, &Progress::default()).unwrap();
    let mut ranked: Vec<usize> = (0..out_of_fold.len()).collect();
    ranked.sort_by(|&one, &other| out_of_fold[other].doubt.total_cmp(&out_of_fold[one].doubt));
    assert!(flipped.iter().all(|row| ranked[..flipped.len() + 4].contains(row)));
}

#[test]
fn a_run_that_stops_improving_ends_early_with_its_best_weights() {
    let overrides = Overrides { patience: Some(3), ensemble: Some(1), ..Overrides::default() };
    let mut trainer = finished(start(&table((500, 30), 2, 1000, Scale::Standard), &overrides));
    let (state, outcome) = (trainer.state().clone(), trainer.outcome());
    let best = state.best.unwrap();
    assert!(state.has_stopped_early() && state.position.iteration == best.iteration + 3);
    let training = trainer.training();
    let (stats, sum) = metrics::validate(
        &outcome.network,
        &*training.data.samples,
        &training.validation,
        &training.data.targets,
    );
    assert!((sum / stats.samples as f64 - best.loss).abs() < 1e-12);
}

#[test]
fn the_linear_schedule_warms_up_and_falls_to_zero() {
    let factors = [0.0, 0.025, 0.05, 0.525, 1.0].map(|done| Schedule::Linear.factor(done));
    assert!(
        factors
            .iter()
            .zip([0.0, 0.5, 1.0, 0.5, 0.0])
            .all(|(found, expected)| (found - expected).abs() < 1e-12)
    );
}

//! The real networks. These download 103 MB once, so they run only with `--include-ignored`.

use std::process::Command;

use image::RgbImage;
use perceptui::model::backbone::{Backbone, DINOV2, MOBILENET, Pretrained, WeightsFrom};
use perceptui::progress::Progress;

use crate::home::{Home, Ran, large_photo};
use crate::pty::{PLAIN, Pty};

/// This also puts the weights in the user's cache.
fn open(pretrained: &Pretrained) -> Backbone {
    Backbone::open(pretrained, WeightsFrom::Hub, &Progress::default()).unwrap()
}

/// The program, with the user's own cache of weights.
fn with_weights(home: &Home, arguments: &str) -> Command {
    let hub = std::env::vars().filter(|(name, _)| name.starts_with("HF_"));
    let mut command = home.command(arguments);
    command.env("HF_HOME", perceptui::files::user_cache().unwrap().join("huggingface")).envs(hub);
    command
}

#[test]
#[ignore = "needs the pretrained weights"]
fn the_features_are_timms() {
    for (pretrained, expected) in [
        (MOBILENET, include_str!("../fixtures/features.txt")),
        (DINOV2, include_str!("../fixtures/features-dinov2.txt")),
    ] {
        let (network, side) = (open(&pretrained), pretrained.side);
        // `tests/fixtures/make_features.py` draws the same picture.
        let picture = RgbImage::from_fn(side, side, |x, y| {
            let (ring, check) =
                ((x.abs_diff(90).pow(2) + y.abs_diff(120).pow(2)) / 40, (x / 28 + y / 16) % 2);
            [ring % 256, x + 30 * check, y * check].map(|value| value as u8).into()
        });
        let found = network.features(&[network.pool(&picture)]).remove(0);
        let batch = network.features(&[network.pool(&RgbImage::new(side, side)), network.pool(&picture)]);
        assert!(batch[1] == found && batch[0] != found);
        let expected: Vec<f32> = expected.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_eq!([found.len(), expected.len()], [pretrained.features; 2]);
        assert!(found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 0.001));
    }
}

#[test]
#[ignore = "needs the pretrained weights"]
fn auto_reads_photos_with_mobilenet_and_the_screen_goes_on_to_dinov2() {
    let (home, _) = (Home::new(), [&MOBILENET, &DINOV2].map(open));
    home.pictures("p/CLASS/N.png", 10, large_photo);
    let run = |arguments: &str| Ran::of(&mut with_weights(&home, arguments)).succeeded();
    run("train p").says(&["MobileNetV4 features", "--features mobilenet", "--model logistic"]);
    assert_eq!(run("resume --iterations 500 --json").json()["features"], 1280);
    run("train p --features dinov2 --out model").says(&["DINOv2 features"]);
    run("predict model p/red/0.png").says(&["p/red/0.png,red,"]);

    let mut pty = Pty::open(with_weights(&home, "train p --paused"), PLAIN);
    pty.shows("paused")
        .send("3")
        .shows("that it is surest of")
        .send("F")
        .shows("384 inputs")
        .send("2H")
        .shows("support");
    pty.send("3F").shows("12,288 inputs").send("F").shows("1,280 inputs").send("q").ends_with(0);
}

#[test]
#[ignore = "needs the pretrained weights"]
fn features_are_cached_and_older_runs_still_work() {
    let (home, _) = (Home::new(), open(&MOBILENET));
    home.photos("p/CLASS/N.png", 10);
    let run = |arguments: &str| Ran::of(&mut with_weights(&home, arguments)).succeeded();
    let first = run("train p --features mobilenet --json --out model").json();
    assert_eq!((&first["features"], &first["train_accuracy"]), (&1280.into(), &1.0.into()));
    let entries: Vec<_> =
        walkdir::WalkDir::new(home.path(".cache/perceptui")).min_depth(3).into_iter().flatten().collect();
    assert_eq!(entries.len(), 20);
    std::fs::write(entries[0].path(), "an entry that was cut short").unwrap();
    assert_eq!(run("train p --features mobilenet --json").json()["cost"], first["cost"]);
    run("predict model p/red/0.png").says(&["p/red/0.png,red,"]);

    // A run that version 0.2.0 saved, with the figures that it gives.
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/v2");
    Ran::of(
        &mut home
            .shell(&format!("cp -r {fixtures}/* . && mv mobilenet.safetensors .local/state/perceptui/runs")),
    )
    .succeeded();
    let expected = Ran { code: None, stdout: home.text("mobilenet.predictions.csv"), stderr: String::new() };
    let shares = |ran: &Ran| ran.column(2).iter().map(|share| share.parse().unwrap()).collect::<Vec<f64>>();
    let predicted = run("predict mobilenet photos");
    assert_eq!(predicted.column(1), expected.column(1));
    assert!(
        shares(&predicted)
            .iter()
            .zip(shares(&expected))
            .all(|(found, expected)| (found - expected).abs() < 1e-4)
    );
    assert!((run("resume mobilenet --iterations 5 --json").figure("cost") - 0.265_446_4).abs() < 1e-4);
}

#[test]
#[ignore = "needs the pretrained weights"]
fn pictures_unlike_the_training_ones_are_set_aside() {
    let (home, _) = (Home::new(), open(&MOBILENET));
    home.pictures("p/CLASS/N.png", 40, large_photo).pictures("like/CLASSN.png", 10, large_photo);
    home.pictures("unlike/CLASSN.png", 5, |_, seed| {
        RgbImage::from_fn(96, 72, |x, y| [(x * x + y * y) as u8 / (1 + seed as u8 % 3); 3].into())
    });
    let run = |arguments: &str| Ran::of(&mut with_weights(&home, arguments)).succeeded();
    run("train p --out model");
    let [like, unlike] = ["like", "unlike"].map(|folder| {
        let reasons = run(&format!("predict model {folder} --min-probability 0")).column(3);
        reasons.iter().filter(|reason| *reason == "unfamiliar").count()
    });
    assert!(like <= 3 && unlike == 10, "{like} {unlike}");
}

//! The real network. These download 15 MB once, so they run only with `--include-ignored`.

use image::RgbImage;
use perceptui::model::backbone::mobilenet::MobileNet;
use perceptui::progress::Progress;

use crate::home::{Home, Ran};

#[test]
#[ignore = "needs the pretrained weights"]
fn the_features_are_timms() {
    // `tests/fixtures/make_features.py` draws the same picture.
    let picture = RgbImage::from_fn(224, 224, |x, y| {
        let (ring, check) = ((x.abs_diff(90).pow(2) + y.abs_diff(120).pow(2)) / 40, (x / 28 + y / 16) % 2);
        [ring % 256, x + 30 * check, y * check].map(|value| value as u8).into()
    });
    let network = MobileNet::open(None, &Progress::default()).unwrap();
    let found = network.features(&[network.pool(&picture)]).remove(0);
    let batch = network.features(&[network.pool(&RgbImage::new(224, 224)), network.pool(&picture)]);
    assert!(batch[1] == found && batch[0] != found);
    let expected: Vec<f32> = include_str!("../fixtures/features.txt")
        .split_whitespace()
        .map(|word| word.parse().unwrap())
        .collect();
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(&expected).all(|(found, expected)| (found - expected).abs() < 0.001));

    // In the same test, so that the weights are in the user's cache by now.
    let home = Home::new();
    home.photos("p/CLASS/N.png", 10);
    let run = |arguments: &str| {
        let hub = std::env::vars().filter(|(name, _)| name.starts_with("HF_"));
        let cache = perceptui::files::user_cache().unwrap().join("huggingface");
        Ran::of(home.command(arguments).env("HF_HOME", cache).envs(hub).env("HF_HUB_OFFLINE", "1"))
            .succeeded()
    };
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

//! Models and runs that earlier releases stored.

use serde_json::json;

use crate::home::{Home, Ran, penguins_with_units};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn home_with_runs() -> Home {
    let home = Home::new();
    let script = format!("mkdir -p .local/state/perceptui/runs && cp {FIXTURES}/run-* $_");
    Ran::of(&mut home.shell(&script)).succeeded();
    home.write("units.csv", penguins_with_units());
    home
}

#[test]
fn models_open_whole() {
    let home = home_with_runs();
    for (version, data, confusion) in [
        (1, "penguins", [[30, 0, 0], [0, 14, 0], [0, 0, 25]]),
        (2, "units.csv", [[29, 1, 0], [0, 14, 0], [1, 0, 24]]),
    ] {
        let judged = home.run(&format!("eval {FIXTURES}/model-v{version}.safetensors {data} --json"));
        let judged = judged.says(&["held out in training"]).json();
        assert_eq!(judged["confusion"], json!(confusion));
    }
}

#[test]
fn a_run_that_stopped_within_an_iteration_after_a_change_goes_on_exactly() {
    let home = home_with_runs();
    let cost = |arguments: &str| home.run(arguments).json()["cost"].as_f64().unwrap();
    let whole = cost("train xor --lr 0.02 --iterations 5 --change 2:lr=0.05 --json --no-save");
    assert!((cost("resume run-v1 --json") - whole).abs() < 1e-4);
}

#[test]
fn a_run_goes_on_reading_its_table_as_it_began() {
    let home = home_with_runs();
    // Version 1 took the units for words. The second round opens what the first one saved.
    for (version, features) in [(1, 97), (2, 10)] {
        for iterations in [3, 4] {
            let script =
                format!("perceptui resume run-v{version}-units --json --iterations {iterations} < units.csv");
            let summary = Ran::of(&mut home.shell(&script)).succeeded().json();
            assert_eq!(
                (&summary["features"], &summary["iterations"]),
                (&json!(features), &json!(iterations))
            );
        }
    }
}

#[test]
fn runs_and_corrections_of_version_2_give_the_same_predictions_and_go_on_with_the_same_samples() {
    let home = Home::new();
    let script = format!(
        "cp -r {FIXTURES}/v2/* . && mkdir -p .local/state/perceptui/runs && mv *.safetensors $_ && mv corrections.csv $_/.."
    );
    Ran::of(&mut home.shell(&script)).succeeded();
    home.run("runs").says(&["3 runs", "gaps  ", "pixels  "]);
    assert!(home.run("runs show gaps --json").figure("test_accuracy") > 0.0);
    // The figures are those that 0.2.0 gives.
    for (run, new, cost, samples) in
        [("pixels", "photos", 0.657_334_4, (11, 3)), ("gaps", "gaps.new.csv", 0.803_515_1, (46, 11))]
    {
        let predicted = home.run(&format!("predict {run} {new}")).stdout;
        let expected = home.text(&format!("{run}.predictions.csv"));
        assert!(
            expected.lines().all(|line| predicted.lines().any(|own| own == line)),
            "{predicted}{expected}"
        );
        let ran = home.run(&format!("resume {run} --iterations 5 --json"));
        assert_eq!((ran.figure("train_samples") as u32, ran.figure("test_samples") as u32), samples);
        assert!((ran.figure("cost") - cost).abs() < 1e-5, "{ran:?}");
    }
    home.run("train gaps.csv --categorical mass").says(&["1 label changed, 2 samples excluded"]);
    home.run("train photos --model logistic").says(&["2 samples excluded"]);
}

//! Thresholds, the areas under the curves, and what `predict` sets aside and sorts.

use std::fs;

use rand::RngExt;

use crate::home::{Home, Ran, photo};
use crate::pty::{PLAIN, Pty};

/// A tenth of the rows are `sick`, and the few values of `x` give many tied scores.
fn with_rare_class() -> Home {
    let home = Home::new();
    home.table("t.csv", "x,y,label", 2000, |_, random| {
        let (x, y) = (random.random_range(0..10), random.random_range(0..3));
        format!("{x},{y},{}", if random.random_range(0..300) < x * x { "sick" } else { "well" })
    });
    home
}

fn numbers(ran: &Ran, column: usize) -> Vec<f64> {
    ran.column(column).iter().map(|text| text.parse().unwrap()).collect()
}

#[test]
fn the_areas_follow_their_definitions_on_tied_scores() {
    let home = with_rare_class();
    let summary = home.run("train t.csv --model logistic --json --out model");
    let predicted = home.run("predict model t.csv --split test --keep label --probabilities");
    assert_eq!(predicted.column(0).len() as f64 as u64, summary.figure("test_samples") as u64);
    for (positive, column) in [("sick", 4), ("well", 5)] {
        let rows: Vec<_> = numbers(&predicted, column).into_iter().zip(predicted.column(3)).collect();
        let (ones, others): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row.1 == positive);
        let at_least =
            |rows: &[&(f64, String)], least: f64| rows.iter().filter(|row| row.0 >= least).count() as f64;
        let mean = |figure: &dyn Fn(f64) -> f64| {
            ones.iter().map(|row| figure(row.0)).sum::<f64>() / ones.len() as f64
        };
        let auc = mean(&|own| {
            1.0 - at_least(&others, own).midpoint(at_least(&others, own + 1e-9)) / others.len() as f64
        });
        let average = mean(&|own| at_least(&ones, own) / (at_least(&ones, own) + at_least(&others, own)));
        let ran = home.run(&format!("eval model t.csv --json --positive {positive}"));
        assert!((ran.figure("auc") - auc).abs() + (ran.figure("average_precision") - average).abs() < 1e-9);
    }
    let ran = home.run("eval model t.csv --json").json();
    for field in ["positive", "auc", "average_precision", "precision"] {
        assert_eq!(ran[field], summary.json()[field]);
    }
    assert_eq!(ran["positive"], "sick");
}

#[test]
fn a_threshold_decides_alike_in_every_command() {
    let home = with_rare_class();
    home.run("train t.csv --model logistic --out plain");
    let summary = home.run("train t.csv --model logistic --threshold 0.2 --json --out model");
    assert_eq!(home.weights("plain"), home.weights("model"));
    let saved = home.run("predict model t.csv --probabilities");
    assert_eq!(saved.stdout, home.run("predict plain t.csv --probabilities --threshold 0.2").stdout);
    assert_eq!(saved.column(1), home.run("predict plain t.csv --threshold 0.8 --positive WELL").column(1));
    assert!(saved.column(1).contains(&"sick".into()));
    assert!(
        saved
            .column(1)
            .iter()
            .zip(numbers(&saved, 3))
            .all(|(class, share)| (class == "sick") == (share >= 0.2))
    );
    for command in ["eval model t.csv --json", "eval plain t.csv --json --threshold 0.2"] {
        let ran = home.run(command).json();
        assert_eq!((&ran["accuracy"], &ran["threshold"]), (&summary.json()["test_accuracy"], &0.2.into()));
    }
    home.refuses("predict model t.csv --positive ill", &["\"ill\"", "\"sick\" or \"well\""]);
    home.refuses("predict model t.csv --threshold 20", &["from 0 to 1"]);
    home.refuses("train penguins --threshold 0.2", &["two classes", "leave out --threshold"]);
    home.run("train t.csv --model perceptron --out hard");
    home.refuses("eval hard t.csv --threshold 0.2", &["probabilities"]);
}

#[test]
fn a_threshold_that_is_chosen_on_the_screen_is_saved_and_repeated() {
    let home = with_rare_class();
    let mut pty = Pty::open(home.command("train t.csv --iterations 5 --out model"), PLAIN);
    pty.send(">>>>")
        .until("the model", |_| home.path("model").exists())
        .send("5")
        .shows("Confusion, validation");
    pty.send("\x1b[D\x1b[D\x1b[D").shows("Threshold 0.35").send("q").ends_with(0).shows("--threshold 0.35");
    for model in ["model", "t-1"] {
        assert_eq!(home.run(&format!("eval {model} t.csv --json")).json()["threshold"], 0.35);
    }
}

#[test]
fn doubtful_rows_are_set_aside_with_their_reason() {
    let home = with_rare_class();
    home.run("train t.csv --model logistic --out model");
    let ran = home.run("predict model t.csv --min-probability 0.9 --keep x");
    assert!(ran.stdout.starts_with("input,predicted,probability,reason,x\n"));
    let mut unsure = 0;
    for ((class, share), reason) in ran.column(1).iter().zip(numbers(&ran, 2)).zip(ran.column(3)) {
        assert_eq!((&**class, &*reason), if share < 0.9 { ("", "unsure") } else { ("well", "") });
        unsure += usize::from(share < 0.9);
    }
    assert!((100..1000).contains(&unsure));
    ran.says(&[&format!("set aside {unsure} as unsure")]);
    home.refuses("predict model t.csv --copy-to sorted", &["no pictures to copy"]);
}

#[test]
fn copies_stay_inside_their_folder_and_replace_nothing() {
    let home = Home::new();
    home.photos("p/CLASS/N.png", 8);
    let row = |number| format!("p/red/{number}.png,../up\np/blue/{number}.png,/tmp\n");
    home.write("list.csv", "file,label\n".to_owned() + &(0..8).map(row).collect::<String>());
    home.run("train list.csv --model logistic --out model");
    home.save("new/a/1.png", &photo(true, 1));
    home.save("new/b/1.png", &photo(true, 2));
    home.save("new/2.png", &photo(false, 3));
    home.write("new/sorted/_tmp/2.png", "mine");
    let files = || {
        let all = walkdir::WalkDir::new(home.path("new/sorted")).sort_by_file_name().into_iter().flatten();
        all.filter(|entry| entry.path().is_file())
            .map(|entry| fs::read(entry.path()).unwrap())
            .collect::<Vec<_>>()
    };
    home.run("predict model new --copy-to new/sorted").says(&["copied 3 pictures"]);
    let expected =
        [home.read("new/b/1.png"), home.read("new/a/1.png"), home.read("new/2.png"), b"mine".into()];
    assert!(
        files() == expected
            && home.path("new/sorted/_.._up/1-2.png").exists()
            && !home.path("new/up").exists()
    );
    home.run("predict model new --copy-to new/sorted").says(&["copied 0 pictures"]);
    assert!(files() == expected);
    home.run("predict model new/2.png --min-probability 1 --copy-to doubts").says(&["unsure"]);
    assert!(home.path("doubts/unsure/2.png").exists());
    let long = format!("{}.png", "é".repeat(125));
    home.save(&long, &photo(false, 4));
    home.run(&format!("predict model {long} --copy-to long")).says(&["copied 1 picture"]);
    std::os::unix::fs::symlink(home.path("p"), home.path("doubts/_tmp")).unwrap();
    home.refuses("predict model new --copy-to doubts", &["doubts/_tmp", "link"]);
}

#[test]
fn a_class_that_is_made_in_review_is_trained_on() {
    let home = Home::new();
    home.photos("p/train/CLASS/N.png", 10).photos("p/test/CLASS/N.png", 3);
    let mut pty = Pty::open(home.command("train p --model logistic --out model"), PLAIN);
    pty.send(">>>>").shows("finished").send("2t").shows("most suspect");
    pty.send("Lre").shows("a new class").send("\x1b[B\r").shows("true re (was").send("q").ends_with(0);
    let summary = home.run("train p --model logistic --json --out model").says(&["1 label changed"]).json();
    assert_eq!(summary["classes"], serde_json::json!(["blue", "red", "re"]));
    assert_eq!(home.run("resume --iterations 999 --json").json()["classes"], summary["classes"]);
    assert_eq!(
        home.run("eval model p --split train --json").json()["confusion"][2],
        serde_json::json!([0, 0, 1])
    );
}

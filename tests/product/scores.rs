//! Data on which nothing can be learnt scores no better than guessing.

use perceptui::dataset::DataSpec;
use perceptui::progress::Progress;
use perceptui::read::Source;
use perceptui::train::suspects;
use rand::RngExt;
use serde_json::json;

use crate::home::{Home, PENGUINS, photo};

/// A fixed random number below 1000 for each pair.
fn noise(row: usize, column: usize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(format!("{row} {column}").as_bytes()) % 1000
}

/// Random numbers and a random label, the same for the same `row`.
fn random_row(row: usize, columns: usize) -> String {
    (1..=columns).map(|column| format!("{}.5,", noise(row, column))).collect::<Vec<_>>().concat()
        + ["a", "b"][noise(row, 0) as usize % 2]
}

#[test]
fn repeated_rows_stay_on_one_side() {
    let home = Home::new();
    let ran = home
        .table("t.csv", "", 1200, |row, _| random_row(row % 300, 16))
        .run("train t.csv --model mlp --json");
    assert!(ran.says(&["900 duplicates"]).figure("test_accuracy") < 0.68);
}

#[test]
fn a_copy_is_found_however_its_numbers_are_spelt() {
    let home = Home::new();
    home.table("t.csv", "price,size,label", 200, |number, _| {
        let (sign, item) = (if number < 100 { "" } else { "$" }, number % 100);
        format!("{sign}{item}.5,{}.25,{}", item * 7 % 100, item % 2)
    });
    home.run("train t.csv --model logistic").says(&["found 100 duplicates"]);
}

#[test]
fn rows_of_few_combinations_may_repeat_on_both_sides() {
    let home = Home::new();
    home.table("t.csv", "a,b,label", 400, |row, _| {
        format!("{},{},{}", ["x", "y"][row % 2], ["x", "y"][row / 2 % 2], (row + row / 2) % 2)
    });
    let summary = home.run("train t.csv --json").json();
    assert_eq!((&summary["test_samples"], &summary["test_accuracy"]), (&json!(80), &json!(1.0)));
}

#[test]
fn a_repeated_id_groups_the_split_and_is_no_input() {
    let home = Home::new();
    home.table("t.csv", "patient_id,height,weight,label", 1000, |row, random| {
        let measure = |column| noise(row / 5, column) as f32;
        format!(
            "P{},{:.2},{:.2},{}",
            row / 5,
            measure(1) + random.random::<f32>(),
            measure(2),
            noise(row / 5, 0) % 2
        )
    });
    let ran = home.run("train t.csv --json").says(&["patient_id (used to group the split)", "--group none"]);
    assert!(ran.figure("test_accuracy") < 0.7 && ran.json()["features"] == 2);
    assert!(
        home.run("train t.csv --json --group none --categorical patient_id").figure("test_accuracy") > 0.9
    );
}

#[test]
fn rows_in_date_order_are_tested_on_the_latest() {
    let home = Home::new();
    home.table("t.csv", "date,pressure,label", 1200, |row, random| {
        let day = chrono::NaiveDate::from_yo_opt(2023, row as u32 / 6 + 1).unwrap();
        format!("{day},{:.2},{}", noise(row / 6, 1) as f32 + random.random::<f32>(), noise(row / 6, 0) % 2)
    });
    let ran = home.run("train t.csv --json --out model").says(&["the latest 20% by \"date\"", "--time none"]);
    assert!(ran.figure("test_accuracy") < 0.7);
    let lines: Vec<String> = home.text("t.csv").lines().map(String::from).collect();
    home.write("late.csv", [&lines[..1], &lines[961..]].concat().join("\n"));
    assert_eq!(home.run("eval model late.csv --json").json()["samples"], 240);
    assert!(home.run("train t.csv --json --time none").says(&["at random"]).figure("test_accuracy") > 0.7);
}

#[test]
fn training_photos_that_were_saved_again_are_counted_and_not_scored() {
    let home = Home::new();
    for number in 0..20 {
        let (picture, class) = (photo(number < 10, number), number / 10);
        home.save(&format!("train/{class}/{number}.png"), &picture);
        home.save(
            &format!("test/{class}/{number}.jpg"),
            &if number % 10 < 7 { picture } else { photo(number < 10, 99 + number) },
        );
    }
    let note = ["left 14 pictures out of the score"];
    assert_eq!(home.run("train train --test test --json").says(&note).json()["test_samples"], 6);
    home.run("train train --test-share 0 --out model");
    assert_eq!(home.run("eval model test --json").says(&note).json()["samples"], 6);
}

#[test]
fn a_class_that_the_model_lacks_counts_as_wrong() {
    let home = Home::new();
    let only = |is_gentoo: bool| {
        PENGUINS.lines().skip(1).filter(move |line| line.starts_with("Gentoo") == is_gentoo)
    };
    let file = |rows: Vec<&str>| format!("{}\n{}", PENGUINS.lines().next().unwrap(), rows.join("\n"));
    home.write("two.csv", file(only(false).skip(10).collect()))
        .write("new.csv", file(only(false).take(3).chain(only(true).take(27)).collect()));
    home.run("train two.csv --label species --out model");
    let judged = home.run("eval model new.csv --json").says(&["27 rows as wrong", "\"Gentoo\""]).json();
    assert_eq!((&judged["samples"], &judged["accuracy"]), (&json!(30), &json!(0.1)));
}

#[test]
fn a_copy_does_not_vouch_for_a_wrong_label() {
    let home = Home::new();
    // Wide enough for one layer to memorise any row whose copy it sees.
    home.table("t.csv", "", 240, |row, _| random_row(row % 60, 100));
    let data =
        perceptui::pipeline::load(&DataSpec::of(Source::Path(home.path("t.csv"))), &Progress::default())
            .unwrap();
    let judged = suspects::cross_validate(&data, &Progress::default()).unwrap();
    let agreed = judged
        .iter()
        .zip(&data.train)
        .filter(|(each, sample)| Some(each.prediction.label) == data.targets.get(**sample));
    assert!(agreed.count() * 10 < data.train.len() * 8);
}

#[test]
fn other_test_labels_give_the_same_weights_in_train_and_in_sweep() {
    let home = Home::new();
    home.table("t.csv", "", 400, |row, _| random_row(row, 5))
        .table("one.csv", "", 100, |row, _| random_row(row + 400, 5));
    home.write("other.csv", home.text("one.csv").replace('a', "c").replace('b', "a").replace('c', "b"));
    for command in ["train", "sweep --lr 0.0001,0.003,0.03 --dropout 0,0.2"] {
        let [one, other] = ["one", "other"].map(|name| {
            let ran = home.run(&format!("{command} t.csv --test {name}.csv --json --out {name}"));
            serde_json::from_str::<serde_json::Value>(
                ran.stdout.lines().find(|line| line.contains("\"done\"")).unwrap(),
            )
            .unwrap()["test_accuracy"]
                .as_f64()
                .unwrap()
        });
        assert!(
            home.weights("one") == home.weights("other") && (one + other - 1.0).abs() < 1e-9,
            "{command}"
        );
    }
}

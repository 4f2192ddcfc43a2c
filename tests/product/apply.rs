//! A model applied to new data reads it as training did, and guesses nothing.

use rand::RngExt;

use crate::home::{Home, PENGUINS};

/// Trains `model` on `t.csv`, and gives its predictions for `new`.
fn predicted(home: &Home, new: &str) -> Vec<String> {
    home.run("train t.csv --out model");
    home.write("new.csv", new).run("predict model new.csv").column(1)
}

#[test]
fn a_number_keeps_the_decimal_mark_of_training() {
    let home = Home::new();
    home.table("t.csv", "price\tlabel", 200, |row, random| match row % 2 {
        0 => format!("{},50\tcheap", random.random_range(5..900)),
        _ => format!("{}.{},50\tdear", random.random_range(4..20), random.random_range(100..999)),
    });
    assert_eq!(predicted(&home, "price\tnote\n8.234\ta\n"), ["dear"]);
}

#[test]
fn every_data_row_gives_a_prediction() {
    let home = Home::new();
    home.table("t.csv", "quality,size,label", 90, |row, _| {
        format!("{},{row}.5,{}", ["good", "average", "poor"][row % 3], row % 3)
    });
    assert_eq!(predicted(&home, "quality,size\ngood,1\npoor,2\naverage,3\n"), ["0", "2", "1"]);
    let with_blank = predicted(&home, "quality,size\ngood,1\n,\npoor,2\n");
    assert_eq!((with_blank.len(), &*with_blank[2]), (3, "2"));

    let (header, rows) =
        (PENGUINS.lines().next().unwrap(), PENGUINS.lines().skip(1).take(2).collect::<Vec<_>>());
    home.write("new.csv", format!("{header}\n,Dream,,,,,,\n{}\n", rows.join("\n")))
        .run("train penguins --out model");
    assert_eq!(home.run("predict model new.csv").column(0), ["2", "3", "4"]);
}

#[test]
fn a_model_reads_its_own_training_file_with_trailing_commas() {
    let home = Home::new();
    home.table("t.csv", "", 150, |row, _| {
        format!("{}.5,{}.25,{},", row % 31, row % 3, ["a", "b", "c"][row % 3])
    });
    assert_eq!(predicted(&home, &home.text("t.csv")).len(), 150);
}

#[test]
fn a_similar_name_does_not_stand_in_for_a_missing_column() {
    let home = Home::new();
    home.table("t.csv", "CD4+,CD4-,label", 60, |row, _| format!("{}.5,{}.5,{}", row % 7, row % 11, row % 2));
    home.write("new.csv", "CD4-,other\n1,2\n").run("train t.csv --out model");
    home.refuses("predict model new.csv", &["new.csv", "\"CD4+\""]);
}

#[test]
fn a_header_whose_names_are_also_values_is_still_the_header() {
    let home = Home::new();
    home.table("t.csv", "colour,smoker,label", 80, |row, _| {
        format!("{},{},{}", ["red", "colour"][row / 40], ["never", "smoker"][row % 2], ["n", "y"][row % 2])
    });
    assert_eq!(predicted(&home, "smoker,colour\nnever,red\nsmoker,red\n"), ["n", "y"]);
}

#[test]
fn another_unit_is_refused_with_its_line() {
    let home = Home::new();
    home.table("t.csv", "weight,label", 80, |row, _| {
        format!("{}.5 kg,{}", row * 37 % 80, u8::from(row * 37 % 80 > 30))
    });
    home.write("new.csv", "weight,label\n2 kg,0\n50 kg,1\n500 g,0\n").run("train t.csv --out model");
    for command in ["predict model new.csv", "eval model new.csv", "train t.csv --test new.csv"] {
        home.refuses(command, &["new.csv, line 4", "\"500 g\"", "kg"]);
    }
}

#[test]
fn with_no_header_a_row_that_is_one_short_is_refused() {
    let home = Home::new();
    home.table("t.csv", "", 60, |row, _| {
        format!("{}.5,{}.5,{row}.25,{}", row % 7, row % 11, ["rose", "iris"][row % 2])
    });
    home.write("new.csv", "1.5,2.5,iris\n3.5,4.5,rose\n").run("train t.csv --out model");
    home.refuses("predict model new.csv", &["line 1", "a column is missing"]);
}

#[test]
fn one_and_zero_stand_for_true_and_false() {
    let home = Home::new();
    for (name, words) in [("t.csv", ["False", "True"]), ("new.csv", ["0", "1"])] {
        home.table(name, "member,size,label", 40, |row, random| {
            format!("{},{:.3},{}", words[row % 2], random.random::<f32>(), row % 2)
        });
    }
    home.run("train t.csv --out model");
    assert_eq!(home.run("eval model new.csv --json").json()["accuracy"], 1.0);
}

#[test]
fn eval_scores_held_out_and_new_rows_and_no_training_row() {
    let home = Home::new();
    let row = |row: usize, random: &mut rand_chacha::ChaCha8Rng| {
        (0..20).map(|_| format!("{:.4},", random.random::<f32>())).collect::<Vec<_>>().concat()
            + ["M", "R"][row % 2]
    };
    home.table("t.csv", "", 200, row).table("more.csv", "", 30, row).run("train t.csv --out model");
    let (text, samples) = (home.text("t.csv"), |name: &str| {
        home.run(&format!("eval model {name} --json")).figure("samples") as usize
    });
    let (first, second) = text.split_at(text.len() / 2);
    home.write("first.csv", first)
        .write("second.csv", second)
        .write("longer.csv", text.clone() + &home.text("more.csv"));
    assert_eq!(
        (samples("t.csv"), samples("first.csv") + samples("second.csv"), samples("longer.csv")),
        (40, 40, 70)
    );
}

#[test]
fn twenty_thousand_columns_are_found_in_another_case_and_order() {
    let home = Home::new();
    let line = |cell: &dyn Fn(usize) -> String, backwards: bool| {
        (0..20_000)
            .map(|column| cell(if backwards { 19_999 - column } else { column }))
            .collect::<Vec<_>>()
            .join(",")
    };
    let row =
        |row: usize, backwards| line(&|column| ((row * 7 + 1) * (column + 3) % 101).to_string(), backwards);
    home.table("t.csv", &(line(&|column| format!("gene{column}"), false) + ",label"), 10, |number, _| {
        format!("{},{}", row(number, false), number % 2)
    });
    home.table("new.csv", &line(&|column| format!("GENE{column}"), true), 10, |number, _| row(number, true));
    home.run("train t.csv --model logistic --iterations 2 --out model");
    assert_eq!(home.run("predict model new.csv").stdout, home.run("predict model t.csv").stdout);
}

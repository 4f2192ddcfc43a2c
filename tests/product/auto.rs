//! The default model for tables: validation, regression, dates, text and sweeps.

use rand::RngExt;
use serde_json::{Value, json};

use crate::home::{Home, PENGUINS, Ran};

/// Prices of about 100,000, which depend on a product and a category.
fn houses(home: &Home) -> &Home {
    home.table("t.csv", "width,depth,town,target", 800, |row, random| {
        let (width, depth) = (random.random_range(5.0..20.0), random.random_range(5.0..20.0_f64));
        format!(
            "{width:.2},{depth:.2},{},{:.0}",
            ["north", "south"][row % 2],
            500.0 * width * depth + 40_000.0 * (row % 2) as f64
        )
    })
}

#[test]
fn auto_learns_what_one_layer_cannot_and_its_command_repeats_it() {
    let home = Home::new();
    home.table("t.csv", "x,y,label", 1000, |_, random| {
        let (x, y) = (random.random_range(-1.0..1.0), random.random_range(-1.0..1.0_f64));
        format!("{x:.3},{y:.3},{}", u8::from(x * y > 0.0))
    });
    let ran = home.run("train t.csv --json --out first");
    let summary = ran.json();
    assert!(
        ran.figure("test_accuracy") > 0.95
            && ran.figure("validation_accuracy") > 0.95
            && ran.figure("best_iteration") > 1.0
    );
    assert_eq!((&summary["task"], &summary["settings"]["model"]), (&json!("classify"), &json!("mlp")));
    assert_eq!((ran.figure("train_samples") + ran.figure("validation_samples")) as u32, 800);
    let command = ran.stderr.lines().find_map(|line| line.strip_prefix("repeat with: ")).unwrap();
    Ran::of(&mut home.shell(&format!("{command} --threads 3 --out second"))).succeeded();
    assert!(home.weights("first") == home.weights("second"));

    let named = home.run("train t.csv --model logistic --json").json();
    assert_eq!(
        (&named["validation_samples"], &named["settings"]["schedule"]),
        (&Value::Null, &json!("constant"))
    );
    assert!(named["test_accuracy"].as_f64() < Some(0.7));
}

#[test]
fn one_layer_is_kept_where_it_does_better_on_validation() {
    let home = Home::new();
    home.table("t.csv", "a,b,c,target", 600, |_, random| {
        let [a, b, c]: [f64; 3] = random.random();
        format!("{a:.3},{b:.3},{c:.3},{:.3}", 3.0 * a - 2.0 * b + c)
    });
    let ran = home.run("train t.csv --json --out model").says(&["Kept the linear model"]);
    assert!(ran.json()["settings"]["model"] == "linear" && ran.figure("test_r2") > 0.9999);
    assert_eq!(home.run("eval model t.csv --json").json()["rmse"], ran.json()["test_rmse"]);
}

#[test]
fn regression_works_through_every_command() {
    let home = Home::new();
    let ran = houses(&home).run("train t.csv --json --out model");
    assert_eq!((&ran.json()["task"], &ran.json()["test_accuracy"]), (&json!("regress"), &Value::Null));
    assert!(ran.figure("test_r2") > 0.99 && ran.figure("test_mae") < ran.figure("test_rmse"));
    assert!((30_000.0..50_000.0).contains(&ran.figure("baseline_rmse")));
    let judged = home.run("eval model t.csv --json").json();
    assert_eq!(
        ["rmse", "mae", "r2"].map(|name| judged[name].clone()),
        ["rmse", "mae", "r2"].map(|name| ran.json()[format!("test_{name}")].clone())
    );
    let predicted = home.write("new.csv", "town,depth,width\nsouth,10,12\n").run("predict model new.csv");
    assert!(
        predicted.stdout.starts_with("input,predicted\n2,")
            && (predicted.column(1)[0].parse::<f64>().unwrap() - 100_000.0).abs() < 3000.0
    );
    home.run("resume --iterations 70").says(&["test RMSE", "always the mean gives"]);
    home.run("runs").says(&["RMSE"]);
    home.run("sweep t.csv --lr 0.00001,0.003 --iterations 9").says(&["--lr 0.003", "validation"]);
}

#[test]
fn an_impossible_task_gets_one_line() {
    let home = Home::new();
    houses(&home).write("p.csv", PENGUINS).table("one.csv", "x,target", 30, |row, _| format!("{row}.5,2.5"));
    let cases = [
        ("train one.csv", "only one"),
        ("train one.csv --task regress", "only one value"),
        ("train p.csv --label species --task regress", "needs numbers"),
        ("train t.csv --model perceptron", "--model linear"),
        ("train t.csv --model perceptron --task regress", "--model linear"),
    ];
    for (arguments, phrase) in cases {
        assert_eq!(home.refuses(arguments, &[phrase]).stderr.lines().count(), 1, "{arguments}");
    }
}

#[test]
fn a_date_gives_its_weekday_and_hour() {
    let home = Home::new();
    home.table("t.csv", "when,label", 1500, |_, random| {
        let (day, hour) = (random.random_range(0..700), random.random_range(0..24));
        // The first of January 2024 was a Monday.
        let date = chrono::NaiveDate::from_yo_opt(2024, 1).unwrap() + chrono::Days::new(day);
        format!("{date} {hour:02}:30:00,{}", u8::from(day % 7 < 5 && (8..17).contains(&hour)))
    });
    assert!(home.run("train t.csv --json").says(&["the dates of when"]).figure("test_accuracy") > 0.95);
}

#[test]
fn free_text_gives_words_and_pairs_in_any_script_and_names_do_not() {
    let home = Home::new();
    let scripts = [
        (" ", ["not", "good", "bad", "very", "the", "film", "was", "and", "so", "it"]),
        ("", ["不", "好", "坏", "很", "这", "片", "是", "和", "也", "它"]),
    ];
    for (space, words) in scripts {
        home.table("t.csv", "name,review,label", 600, |row, random| {
            let mut filler = || {
                (0..random.random_range(2..7))
                    .map(|_| words[random.random_range(4..10)])
                    .collect::<Vec<_>>()
                    .join(space)
            };
            // Only the pair tells the label, not either word.
            let text = [&*filler(), words[3 * (row % 2)], words[1 + row / 2 % 2], &filler()].join(space);
            format!("Ann{row} Smith{},{text},{}", row * 7, (row + row / 2) % 2)
        });
        let ran = home.run("train t.csv --json").says(&["the words of review", "name ("]);
        assert!(ran.figure("test_accuracy") > 0.95, "{ran:?}");
    }
}

#[test]
fn a_sweep_tries_every_combination_or_searches_by_itself() {
    let home = Home::new();
    let ran = houses(&home)
        .run("sweep t.csv --hidden 4 --hidden 16,8 --batch 32,64 --weight-decay 0,0.1 --iterations 3 --json");
    let runs: Vec<Value> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let tried: std::collections::HashSet<String> =
        runs.iter().map(|run| run["settings"].to_string()).collect();
    assert!(tried.len() == 8 && runs.is_sorted_by_key(|run| run["validation_rmse"].as_f64()));

    let ran = home
        .run("sweep t.csv --seconds 100 --iterations 3 --hidden 8 --json --out best")
        .says(&["tried 40 settings"]);
    let best: Value = serde_json::from_str(ran.stdout.lines().next().unwrap()).unwrap();
    assert_eq!(
        (&best["settings"]["hidden"], &home.run("eval best t.csv --json").json()["rmse"]),
        (&json!([8]), &best["test_rmse"])
    );
}

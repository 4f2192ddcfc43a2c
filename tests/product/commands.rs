//! Output, exit codes and refusals of the command line.

use serde_json::{Value, json};

use crate::home::{Home, PENGUINS, Ran};

#[test]
fn json_reports_the_first_every_nth_and_the_last_iteration() {
    let ran =
        Home::new().run("train birds --model logistic --batch full --iterations 10 --report-every 4 --json");
    let lines: Vec<Value> = ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        lines.iter().map(|line| line["iteration"].clone()).collect::<Value>(),
        json!([1, 5, 9, 10, null])
    );
    assert!((lines[0]["cost"].as_f64().unwrap() - 2_f64.ln()).abs() < 1e-6);
    assert_eq!((&lines[0]["event"], &lines[0]["error"]), (&json!("progress"), &json!(0.5)));
    let expected = json!({"event": "done", "iterations": 10, "classes": ["Golden Eagle", "Horned Owl"], "train_samples": 100,
        "test_samples": 50, "features": 2, "skipped": 0, "baseline_accuracy": 0.5});
    assert!(
        expected.as_object().unwrap().iter().all(|(field, value)| lines[4][field] == *value),
        "{}",
        lines[4]
    );
}

#[test]
fn test_fields_are_null_with_nothing_held_out() {
    let ran = Home::new().run("train penguins --test-share 0 --json");
    assert!(ran.stdout.contains(r#""test_cost":null,"test_error":null"#));
    assert_eq!((&ran.json()["test_accuracy"], &ran.json()["train_samples"]), (&Value::Null, &json!(344)));
}

#[test]
fn with_no_terminal_the_demo_prints_plain_text_and_saves_nothing() {
    let home = Home::new();
    assert!(!home.run("").says(&["iteration 50/50", "test accuracy 100.0%"]).stdout.contains('\x1b'));
    home.run("runs").says(&["no saved runs"]);
}

#[test]
fn bad_arguments_get_one_line_and_exit_2() {
    let home = Home::new();
    home.write("empty/.keep", "").write("single.csv", "x,label\n1,a\n2,a\n3,a\n");
    let cases = [
        ("train nowhere", "no such file"),
        ("train empty", "no pictures"),
        ("train single.csv", "only one class"),
        ("train birds --lr 0", "above 0"),
        ("train birds --lr -1", "above 0"),
        ("train birds --lr NaN", "above 0"),
        ("train birds --lr fast", "--lr"),
        ("train birds --model forest", "perceptron, logistic, mlp"),
        ("train birds --iterations 0", "from 1"),
        ("train birds --model perceptron --optimizer adam", "no optimiser"),
        ("train birds --test-share 1", "below 1"),
        ("train birds --size 10", "is a table"),
        ("train birds --change 3", "12:lr=0.2"),
        ("sweep birds --lr 0.1,0", "above 0"),
        ("--seed 3 train birds", "after `train`"),
        ("resume", "no saved runs"),
        ("eval nothing birds", "no such model"),
    ];
    for (arguments, phrase) in cases {
        assert_eq!(home.refuses(arguments, &[phrase]).stderr.lines().count(), 1, "{arguments}");
    }
    home.refuses(
        "train birds --hidden 65536,65536,65536,65536,65536,65536,65536,65536",
        &["of memory", "--hidden"],
    );
}

#[test]
fn a_diverged_run_exits_1_and_replaces_no_model() {
    let home = Home::new();
    home.run("train birds --out model");
    let before = home.read("model");
    assert_eq!(
        home.try_run("train birds --model logistic --lr 1e38 --out model").says(&["diverged", "--lr"]).code,
        Some(1)
    );
    assert_eq!(home.read("model"), before);
}

#[test]
fn a_closed_pipe_ends_quietly_and_with_out_stops_only_the_printing() {
    let home = Home::new();
    let piped = |more: &str| {
        Ran::of(
            &mut home
                .shell(&format!("set -o pipefail; perceptui train birds --report-every 1 {more} | head -1")),
        )
        .succeeded()
    };
    assert!(!piped("--iterations 1000000000").stderr.contains("perceptui:"));
    piped("--iterations 5000 --out model");
    home.run("eval model birds");
}

#[test]
fn the_printed_command_repeats_the_run() {
    let home = Home::new();
    home.write("it's $my table.csv", PENGUINS);
    let flags = "--label species --ignore year --hidden 5 --optimizer momentum --batch 9 --seed 3 --change 2+18:lr=0.3 --iterations 4";
    let first = home.run(&format!("train \"it's \\$my table.csv\" {flags} --out first"));
    let command = first.stdout.lines().find_map(|line| line.strip_prefix("repeat with: ")).unwrap();
    Ran::of(&mut home.shell(&format!("{command} --threads 1 --out second"))).succeeded();
    assert!(home.read("first") == home.read("second"));
}

#[test]
fn a_sweep_ranks_its_runs_and_writes_the_best() {
    let home = Home::new();
    let ran = home.run("sweep spiral --lr 0.00001,0.02,0.0001 --json --out best");
    let best: Value = serde_json::from_str(ran.stdout.lines().next().unwrap()).unwrap();
    assert_eq!((ran.stdout.lines().count(), &best["lr"]), (3, &json!(0.02)));
    assert_eq!(home.run("eval best spiral --json").json()["accuracy"], best["test_accuracy"]);
}

#[test]
fn a_missed_rare_class_is_named_and_balance_finds_it() {
    let home = Home::new();
    let rows = (0..1000).map(|row| {
        format!(
            "{},{}\n",
            f64::from(row * 37 % 100) / 100.0 + if row % 20 == 0 { 0.3 } else { 0.0 },
            u8::from(row % 20 == 0)
        )
    });
    home.write("rare.csv", "x,label\n".to_owned() + &rows.collect::<String>());
    let recall = |ran: Ran| ran.json()["recall"][1].as_f64().unwrap();
    assert!(
        recall(
            home.run("train rare.csv --model logistic --json").says(&["rare class \"1\"", "--threshold 0.2"])
        ) < 0.3
    );
    assert!(recall(home.run("train rare.csv --model logistic --json --balance")) >= 0.4);
}

#[test]
fn completions_know_the_flags_and_their_values() {
    Home::new().run("completions bash").says(&["--per-class", "perceptron logistic mlp"]);
}
